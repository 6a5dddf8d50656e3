"""Weighted k-means, for borders where the data has no gap: segments, and overlapping clusters."""

import numpy as np

from chc_stream.arrays import Floats, Ints, count_earlier_equals, squared_norms, sum_by

ROUNDS = 30


def _means(points: Floats, labels: Ints, weights: Floats) -> Floats:
    return sum_by(labels, points, labels.max() + 1, weights / sum_by(labels, weights, 0)[labels])


def k_means(
    points: Floats,
    labels: Ints,
    weights: Floats,
    regions: Ints | None = None,
    means: Floats | None = None,
) -> Ints:
    """Run Lloyd's algorithm from these labels, or means. Labels change only within a region."""
    regions = np.zeros(labels.max() + 1, np.int64) if regions is None else regions
    for _ in range(ROUNDS):
        means = _means(points, labels, weights) if means is None else means
        nearest = (squared_norms(means) - 2 * points @ means.T).argmin(axis=1)
        moved = np.where(regions[nearest] == regions[labels], nearest, labels)
        if np.array_equal(moved, labels) or not np.bincount(moved, minlength=len(means)).all():
            break
        labels, means = moved, None
    return labels


def segments(points: Floats, labels: Ints, weights: Floats, regions: Ints, restarts: int) -> Ints:
    """Cut each region by k-means, into as many pieces as it has now. Keep the best of some starts.

    Where data has no gaps, the tree's borders are chance, but the best means hold still.
    """
    if len(np.unique(regions)) == len(regions):
        return labels
    rng, tries = np.random.default_rng(0), [k_means(points, labels, weights, regions)]
    for _ in range(restarts):
        # In a weighted shuffle, the first rows of each region become its means.
        shuffled = np.lexsort((rng.exponential(size=len(points)) / weights, regions[labels]))
        firsts = regions[labels][shuffled].searchsorted(regions) + count_earlier_equals(regions)
        tries.append(k_means(points, labels, weights, regions, points[shuffled[firsts]]))
    errors = [weights @ squared_norms(points - _means(points, t, weights)[t]) for t in tries]
    return tries[np.argmin(errors)]
