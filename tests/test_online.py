"""`chc_ref.Online` against the batch run, and the fast learner against both."""

import copy
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import chc_ref
from chc_ref import Online, steps
from chc_ref.scores import adjusted_rand
from chc_stream import CHC
from tests.samples import dicts, learned, shape
from tests.strategies import grid_points, radii, thresholds


def online(points, *settings, **options):
    learner = Online(*settings, **options)
    for point in points:
        learner.learn_one(point)
    return learner


def test_worked_case():
    learner = online([[0], [0.9]], 1)
    opened, moved, winners, vote = learner.learn_one([1.5])
    assert (opened, moved) == (steps.LeaderOpened(2, 1, (1.5,)), steps.CenterUpdated(1, (1.5,), 1))
    assert (winners.own, winners.rival, vote.pair) == (1, 0, (0, 1))
    assert learner.links == {(0, 1): pytest.approx(1 / 1.05)}
    # Points 0 and 1 came before there was a rival, so the link is too light; in a batch it holds.
    assert learner.clusters() == [0, 1] and chc_ref.cluster([[0], [0.9], [1.5]], 1).n_clusters == 1
    assert [learner.predict_one([x]) for x in (0.95, 1, 4, 4.1)] == [0, 1, 1, -1]
    assert Online(1).predict_one([0]) == -1 and Online(1).clusters() == []


@given(grid_points(), radii)
def test_it_has_the_sub_clusters_and_centres_of_the_batch_run_at_every_point(points, eps):
    learner = Online(eps)
    for n, point in enumerate(points, 1):
        first, *_ = learner.learn_one(point)
        result = chc_ref.cluster(points[:n], eps)
        assert (first.point, first.sub_cluster) == (n - 1, result.sub_labels[-1])
        assert (learner.leaders, learner.counts) == (result.leaders, Counter(result.sub_labels))
        np.testing.assert_allclose(learner.centers, result.sub_centers, atol=1e-12)


@given(grid_points(), radii, thresholds, st.booleans())
def test_the_fast_learner_with_a_window_of_one_has_its_links_and_labels(
    points, eps, threshold, batched
):
    learner, model = online(points, eps, threshold), CHC(eps, threshold, window=1)
    if batched:
        model.learn_many(points)
    for x in dicts(points) * (not batched):
        model.learn_one(x)
    assert [tuple(center.values()) for center in model.sub_centers.values()] == learner.centers
    assert model.links == pytest.approx(learner.links, rel=1e-9)
    limits = [threshold * (learner.counts[x] + learner.counts[y]) for x, y in learner.links]
    if not np.isclose([*learner.links.values()], limits, rtol=1e-9, atol=0).any():
        probes = np.r_[points, np.multiply(points, 1.7)]
        ours, theirs = [*map(learner.predict_one, probes)], model.predict_many(probes)
        assert adjusted_rand(ours, theirs) == 1 and (np.equal(ours, -1) == (theirs == -1)).all()


def test_a_longer_window_comes_closer_to_the_batch_run():
    points = shape("moons", 600)[0]
    links = chc_ref.cluster(points, 0.2).links

    def error(window):
        ours = learned(points, eps=0.2, threshold=0.2, window=window).links
        return sum(abs(ours.get(pair, 0) - links.get(pair, 0)) for pair in {*ours, *links})

    assert error(1) > 1.5 * error(200) > 1e-9 > error(600)


@pytest.mark.parametrize("bad", [[1], [1, 2, 3], [1, np.nan], [1, "2"], {0: 1, 1: 2}, "12", 1])
def test_a_bad_point_is_named_and_reads_change_nothing(bad):
    learner = online([[0, 0], [1.5, 0]], 1)
    before = copy.deepcopy(vars(learner))
    for call in learner.learn_one, learner.predict_one:
        with pytest.raises(ValueError, match="row 2"):
            call(bad)
    assert learner.predict_one([0, 0]) == 0 and len(list(learner.merge_steps())) == 3
    assert vars(learner) == before
