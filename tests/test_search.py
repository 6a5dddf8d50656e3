"""The neighbour searches against brute force, on every route that they can take."""

from math import dist

import numpy as np
import pytest

from chc_stream.summary.search import Index

KINDS = {
    "spread": lambda rng, size: rng.normal(size=size),
    "ties": lambda rng, size: rng.integers(0, 9, size) / 2,
    "near ties": lambda rng, size: rng.integers(0, 30, size) / 10,
    "far out": lambda rng, size: rng.normal(size=size) + 1e9,
    "far apart": lambda rng, size: rng.normal(size=size) + 1e8 * rng.integers(2, size=(size[0], 1)),
    "tiny": lambda rng, size: rng.normal(size=size) * 1e-140,
    "huge": lambda rng, size: rng.normal(size=size) * 1e140,
}
kinds = pytest.mark.parametrize("kind", KINDS)
shapes = pytest.mark.parametrize(
    ("size", "width"), [(2, 2), (40, 1), (40, 64), (320, 1), (320, 2), (320, 3), (320, 5), (320, 8)]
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
            found = Index(targets).first_within(points, limit)
            assert found.tolist() == first_within(distances, limit)


@pytest.mark.parametrize("kind", ["spread", "ties", "far apart"])
@pytest.mark.parametrize("width", [2, 8])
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
