import dataclasses
import json
import subprocess
import sys
from itertools import combinations
from math import dist, inf, nan

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from chc_ref import Result, cluster, steps, trace
from tests.strategies import grid_points, radii, thresholds

WORKED = [[0], [0.9], [1.5], [2], [9]]


def test_worked_case():
    result = cluster(WORKED, eps=1)
    assert result.sub_labels == [0, 0, 1, 1, 2]
    assert result.sub_centers == [(0.45,), (1.75,), (9,)]
    assert result.sub_counts == [2, 2, 1]
    assert result.links == {(0, 1): pytest.approx(3.34544, abs=1e-5)}
    assert (result.labels, result.n_clusters) == ([0, 0, 0, 0, 1], 2)


def test_a_point_joins_the_first_leader_and_eps_is_exclusive():
    assert cluster([[0], [1], [0.9]], eps=1).sub_labels == [0, 1, 0]


def test_own_centre_wins_and_ties_go_to_the_lowest_index():
    winners = [s for s in trace([[-1], [1], [0]], eps=1) if isinstance(s, steps.WinnersFound)]
    assert (winners[2].own, winners[2].rival) == (2, 0)


def test_reach_is_inclusive_and_the_limit_exclusive():
    assert cluster([[0], [2.5]], eps=1).links == {(0, 1): 0.8}
    assert cluster([[0], [2.5]], eps=1, reach=2).links == {}
    assert cluster([[0], [2]], eps=1, threshold=0.5).n_clusters == 2


def test_constant_limit_and_own_weight_rule():
    assert cluster(WORKED, 1, 3.3, relative=False).n_clusters == 2
    assert cluster(WORKED, 1, 3.4, relative=False).n_clusters == 3
    assert cluster(WORKED, 1, weight=lambda d, eps: 1).links == {(0, 1): 4}


@given(grid_points(), radii)
def test_members_are_near_their_leader_and_leaders_apart(points, eps):
    result = cluster(points, eps)
    for point, j in zip(points, result.sub_labels, strict=True):
        assert dist(point, result.leaders[j]) < eps
    assert all(dist(a, b) >= eps for a, b in combinations(result.leaders, 2))


@given(grid_points(), radii, thresholds, thresholds)
def test_a_higher_threshold_only_splits(points, eps, low, more):
    coarse, fine = cluster(points, eps, low), cluster(points, eps, low + more)
    assert len(set(zip(fine.labels, coarse.labels, strict=True))) == fine.n_clusters


@given(grid_points(), radii, thresholds, st.integers(-40, 40))
def test_scaling_changes_nothing(points, eps, threshold, power):
    plain = cluster(points, eps, threshold)
    scaled = cluster(np.array(points) * 2.0**power, eps * 2.0**power, threshold)
    assert (scaled.labels, scaled.links) == (plain.labels, plain.links)


@given(grid_points(), radii, thresholds, st.integers(-4096, 4096))
def test_shifting_changes_nothing(points, eps, threshold, shift):
    plain, moved = cluster(points, eps, threshold), cluster(np.add(points, shift), eps, threshold)
    assert moved.sub_labels == plain.sub_labels
    # Means off the grid are rounded, which may break a tie either way.
    assume(all((value * 1024).is_integer() for c in plain.sub_centers for value in c))
    assert (moved.labels, moved.links) == (plain.labels, plain.links)


@given(grid_points(), radii, thresholds)
def test_the_merge_is_connected_components(points, eps, threshold):
    result = cluster(points, eps, threshold)
    graph = np.zeros((len(result.leaders),) * 2)
    for (x, y), weight in result.links.items():
        graph[x, y] = weight > threshold * (result.sub_counts[x] + result.sub_counts[y])
    _, components = connected_components(graph, directed=False)
    assert result.labels == components[result.sub_labels].tolist()


@given(grid_points(), radii)
def test_steps_as_json_rebuild_the_result(points, eps):
    def revive(text):
        fields = {k: tuple(v) if isinstance(v, list) else v for k, v in json.loads(text).items()}
        return getattr(steps, fields.pop("step"))(**fields)

    revived = [revive(step.to_json()) for step in trace(points, eps)]
    assert Result.from_steps(revived) == cluster(points, eps)


def test_steps_are_frozen_sentences():
    run = list(trace(WORKED, 1))
    assert "Link (0, 1) weighs 3.345, over L = 1.8: merged." in map(str, run)
    assert all(str(step).endswith(".") for step in [*run, *trace(WORKED, 1, 2)])
    with pytest.raises(dataclasses.FrozenInstanceError):
        run[0].point = 3


def test_no_points_and_one_sub_cluster():
    assert cluster([], 1) == Result()
    assert cluster(np.random.default_rng(0).random((20, 2)), 1000).labels == [0] * 20


@pytest.mark.parametrize(
    "row", [[1], [], [1, nan], [inf, 1], [1, "2"], [None, 1], "12", 3, {0: 1, 1: 2}, [1, 10**400]]
)
def test_a_bad_row_is_named_at_once(row):
    with pytest.raises(ValueError, match="row 1"):
        trace([[0, 0], row], 1)


@pytest.mark.parametrize(
    "bad", [{"eps": 0}, {"eps": "1"}, {"threshold": -1}, {"reach": nan}, {"weight": 2}]
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        cluster(WORKED, **{"eps": 1, **bad})


def test_the_reference_needs_only_the_standard_library():
    without_packages = [sys.executable, "-S", "-c", "import chc_ref"]
    assert subprocess.run(without_packages).returncode == 0
