"""The neighbour searches against brute force, on every route that they can take."""

from math import dist

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from chc_stream.summary.neighbors import nearest_others
from chc_stream.summary.search import Index

KINDS = {
    "spread": lambda rng, size: rng.normal(size=size),
    "ties": lambda rng, size: rng.integers(0, 9, size) / 2,
    "near ties": lambda rng, size: rng.integers(0, 30, size) / 10,
    "far out": lambda rng, size: rng.normal(size=size) + 1e9,
    "far apart": lambda rng, size: rng.normal(size=size) + 1e8 * rng.integers(2, size=(size[0], 1)),
    "tiny": lambda rng, size: rng.normal(size=size) * 1e-140,
    "too small for single": lambda rng, size: rng.normal(size=size) * 1e-21,
    "squares too large for single": lambda rng, size: (
        rng.normal(size=size) * 1.7e19 / size[1] ** 0.5
    ),
    "too large for single": lambda rng, size: rng.normal(size=size) * 3e18,
    "huge": lambda rng, size: rng.normal(size=size) * 1e140,
}
kinds = pytest.mark.parametrize("kind", KINDS)
shapes = pytest.mark.parametrize(
    ("size", "width"), [(2, 2), (40, 1), (40, 64), *((320, width) for width in (1, 2, 3, 5, 8, 40))]
)


def sample(kind, size, width):
    """Return targets, points of which some are targets, and all distances between them."""
    rng = np.random.default_rng(size + width)
    targets = KINDS[kind](rng, (size, width))
    points = np.r_[KINDS[kind](rng, (300, width)), targets[:20], 3 * targets[:20]]
    listed = targets.tolist()
    return targets, points, np.array([[dist(x, t) for t in listed] for x in points.tolist()])


def first_within(distances, radius):
    inside = distances < radius
    return np.where(inside.any(axis=1), inside.argmax(axis=1), -1).tolist()


@kinds
@shapes
def test_nearest(kind, size, width):
    targets, points, distances = sample(kind, size, width)
    index, nearest = Index(targets), distances.argmin(axis=1)
    assert index.nearest(points[:5]).tolist() == nearest[:5].tolist()
    alone = [index.nearest_one(x) for x in points.tolist()]
    assert alone == list(zip(nearest, distances.min(axis=1), strict=True))
    for repeats in 1, 12:  # a busy index takes other routes
        found = index.nearest(np.tile(points, (repeats, 1)))
        assert found.tolist() == nearest.tolist() * repeats
    for skip in nearest, distances.argsort(axis=1)[:, 1], np.arange(len(points)) % size:
        others = np.where(np.arange(size) == skip[:, None], np.inf, distances)
        assert index.nearest(points, skip).tolist() == others.argmin(axis=1).tolist()


@kinds
@shapes
def test_first_within(kind, size, width):
    targets, points, distances = sample(kind, size, width)
    # Each radius is a distance that occurs, so some point lies exactly on the border.
    for radius in np.quantile(distances[distances > 0], [0, 0.003, 0.03, 0.4], method="lower"):
        for limit in radius, np.nextafter(radius, np.inf):
            index, expected = Index(targets), first_within(distances, limit)
            assert index.first_within(points, limit).tolist() == expected
            assert [index.first_one_within(x, limit) for x in points.tolist()] == expected


@kinds
@pytest.mark.parametrize("width", [2, 8, 64])
def test_neighbors_are_good_to_a_few_digits(kind, width):
    targets = KINDS[kind](np.random.default_rng(width), (320, width))
    targets[:10] = targets[10:20] * (1 + np.logspace(-12, -1, 10)[:, None])
    true = cdist(targets, targets, "sqeuclidean") + np.diag(np.full(320, np.inf))
    rows, squares = nearest_others(targets, 7)
    np.testing.assert_allclose(squares, np.take_along_axis(true, rows, 1), 1e-3)
    np.testing.assert_allclose(np.sort(squares), np.sort(true)[:, :7], 1e-3)


def test_neighbors_stay_good_among_many_targets():
    targets = np.random.default_rng(0).normal(size=(9000, 40))
    true = np.sort(cdist(targets[:500], targets, "sqeuclidean"))[:, 1:8]
    np.testing.assert_allclose(np.sort(nearest_others(targets, 7)[1][:500]), true, 1e-4)


@pytest.mark.parametrize("far", [1e14, 1e25, 1e140])
def test_a_point_far_beyond_all_targets_finds_the_nearest(far):
    targets, points, _ = sample("spread", 320, 40)
    index, points = Index(targets), far * points[:20]
    nearest = np.argmin([[dist(x, t) for t in targets.tolist()] for x in points.tolist()], axis=1)
    assert [index.nearest_one(x)[0] for x in points.tolist()] == nearest.tolist()
    assert index.nearest(points).tolist() == nearest.tolist()
    assert index.first_within(points, far).tolist() == [-1] * 20
    assert index.first_within(points, 100 * far).tolist() == [0] * 20


@pytest.mark.parametrize("kind", ["spread", "ties", "far apart"])
@pytest.mark.parametrize("width", [2, 8, 40])
def test_targets_added_between_searches_are_found(kind, width):
    targets, points, distances = sample(kind, 400, width)
    index, radius = Index(targets[:0]), np.quantile(distances[distances > 0], 0.01)
    for n, target in enumerate(targets.tolist(), 1):
        index.add(target)
        if n in (2, 50, 320, 321, 400):
            found = index.nearest(np.tile(points, (12, 1)))
            assert found.tolist() == distances[:, :n].argmin(axis=1).tolist() * 12
            found = index.first_within(points, radius)
            assert found.tolist() == first_within(distances[:, :n], radius)
            assert [index.first_one_within(x, radius) for x in points.tolist()] == found.tolist()
            assert [index.nearest_one(x)[1] for x in points] == distances[:, :n].min(1).tolist()
