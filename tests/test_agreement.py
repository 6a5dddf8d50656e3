"""The stream learner against the reference."""

from math import dist

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import chc_ref
from chc_ref.scores import adjusted_rand
from chc_stream import CHC, validity
from tests.samples import SHAPES, dicts, learned, shape
from tests.strategies import grid_points, radii, thresholds


def assert_same_sub_clusters(model, result):
    assert list(model.sub_counts.items()) == list(enumerate(result.sub_counts))
    centers = [list(center.values()) for center in model.sub_centers.values()]
    np.testing.assert_allclose(centers, result.sub_centers, rtol=1e-14, atol=1e-12)


def assert_same(model, points, result):
    assert_same_sub_clusters(model, result)
    assert model.links == pytest.approx(result.links, rel=1e-6)
    limits = [
        model.threshold * (result.sub_counts[x] + result.sub_counts[y]) for x, y in result.links
    ]
    if not np.isclose(list(result.links.values()), limits, rtol=1e-9, atol=0).any():
        assert adjusted_rand(result.labels, model.predict_many(points)) == 1
        assert model.n_clusters == result.n_clusters


@given(grid_points(), radii, thresholds, st.sampled_from([0, 2.0**30]))
def test_equal_at_every_prefix(points, eps, threshold, shift):
    points, model = np.add(points, shift), CHC(eps, threshold)
    for n, x in enumerate(dicts(points), 1):
        model.learn_one(x)
        assert_same(model, points[:n], chc_ref.cluster(points[:n], eps, threshold))


@given(grid_points(), radii, st.integers(1, 9))
def test_sub_clusters_are_equal_past_the_window(points, eps, window):
    model = learned(points, eps=eps, threshold=0.3, window=window)
    assert_same_sub_clusters(model, chc_ref.cluster(points, eps))


@pytest.mark.parametrize(("width", "eps"), [(1, 0.01), (2, 0.15), (3, 0.6), (8, 2.6), (64, 10)])
@pytest.mark.parametrize("apart", [0, 1e7])
def test_equal_on_many_sub_clusters_even_far_apart(width, eps, apart):
    points = np.random.default_rng(width).normal(size=(1000, width))
    points[::2] += apart
    result = chc_ref.cluster(points, eps, 0.2)
    assert_same(learned(points, eps=eps, threshold=0.2), points, result)


def test_decimal_distances_of_exactly_eps_fall_as_in_the_reference():
    points = np.random.default_rng(0).integers(0, 150, (2000, 2)) / 10
    result = chc_ref.cluster(points, 0.5)
    assert any(abs(dist(a, b) - 0.5) < 1e-12 for a in result.leaders for b in result.leaders)
    assert_same_sub_clusters(learned(points, eps=0.5, threshold=0.45), result)


def test_equal_at_exactly_one_window_with_other_options():
    points, _ = shape("moons", 4096)
    options = {"eps": 0.2, "threshold": 30, "reach": 1.2, "relative": False}
    model, result = learned(points, **options), chc_ref.cluster(points, **options)
    assert model.links == pytest.approx(result.links)
    assert adjusted_rand(result.labels, model.predict_many(points)) == 1


def test_close_past_the_window():
    points, _ = shape("spirals", 50_000)
    model, result = learned(points, eps=0.1, threshold=0.2), chc_ref.cluster(points, 0.1, 0.2)
    links = model.links
    error = sum(abs(links.get(p, 0) - result.links.get(p, 0)) for p in {*links, *result.links})
    assert 0 < error < 0.1 * sum(result.links.values())
    assert adjusted_rand(result.labels, model.predict_many(points)) > 0.9


@pytest.mark.parametrize("name", SHAPES)
def test_dsv_gives_both_the_same_verdict(name):
    points, _ = shape(name, 200)
    sweep = [(eps, threshold) for eps in (0.15, 0.3) for threshold in (0.1, 0.3, 0.5)]
    slow = chc_ref.dsv.evaluate(points, [chc_ref.cluster(points, *s).labels for s in sweep])
    streams = [learned(points, eps=eps, threshold=threshold) for eps, threshold in sweep]
    fast = validity.evaluate(points, [model.predict_many(points) for model in streams])
    assert (fast.best, fast.wsvf_best) == (slow.best, slow.wsvf_best)
    assert fast.support == pytest.approx(slow.support)
