"""Which sub-clusters belong to no cluster: strays, and a background."""

import numpy as np

from chc_stream.arrays import Bools, Floats, Ints, sum_by, weighted_median
from chc_stream.choice.terrain import Terrain

BACKGROUND_SHARE = 0.1  # of all weight, at least
LEVEL_SHARE = 0.6  # of the background lies within half a band of its median
CONTRAST = 3  # both sides of the background's edge outweigh the edge this many times


def _medians(terrain: Terrain, labels: Ints, values: Floats) -> Floats:
    """Return, for each centre, the median of `values` over its cluster."""
    groups = (labels == label for label in range(labels.max() + 1))
    return np.array([weighted_median(values[g], terrain.counts[g]) for g in groups])[labels]


def strays(terrain: Terrain, labels: Ints) -> Bools:
    """Find centres that are far sparser than their cluster, or light and cut off from it."""
    fine = terrain.relief(6)
    radii, pieces = fine.radii, fine.cut(terrain.wide_gaps)
    weights = sum_by(pieces, terrain.counts, 0)[pieces]
    cut_off = weights < min(terrain.least, weights.max())
    # The fewer the dimensions, the more such distances vary inside a cluster.
    return cut_off | (radii > (2 + 18 / terrain.dimension) * _medians(terrain, labels, radii))


def _filled_between(terrain: Terrain, a: Ints, b: Ints, radius: float) -> bool:
    """Test that there is data midway between centres of `a` and centres of `b`."""
    a, b = (rows[np.linspace(0, len(rows) - 1, 100).astype(int)] for rows in (a, b[::-1]))
    midway = (terrain.squares[a] + terrain.squares[b]) / 2 - terrain.squares[a, b][:, None] / 4
    return bool((midway.min(axis=1) < radius**2).mean() > 0.9)


def background(terrain: Terrain, labels: Ints) -> Bools:
    """Find a low, wide floor on which the clusters stand, if there is one.

    A cluster alone has weight at every density below its peak. A background shows as
    a band of densities that holds little weight, with much both above and below it.
    """
    relief = terrain.relief(24)
    heights = relief.heights
    shares = np.sqrt(terrain.counts * terrain.worth)  # one value, often repeated, is no plateau
    shares /= shares.sum()
    band = max(1, (terrain.dimension / 2) ** 0.5)
    order = np.argsort(heights)
    levels, below = heights[order], np.cumsum(shares[order])
    up_to_top = below[np.searchsorted(levels, levels + band, side="right") - 1]
    contrast = np.minimum(below, 1 - up_to_top) / (up_to_top - below + 0.01)
    edge = levels[contrast.argmax()]
    low, high = heights <= edge, heights > edge + band
    floor, radius = weighted_median(heights[low], shares[low]), float(np.median(relief.radii[low]))
    if (
        contrast.max() < CONTRAST
        or shares[low].sum() < BACKGROUND_SHARE
        # Sparse clusters are low too, but they are not level, or do not fill the space around.
        or shares[abs(heights - floor) < band / 2].sum() < LEVEL_SHARE * shares[low].sum()
        or not _filled_between(terrain, np.flatnonzero(low), np.flatnonzero(low), radius)
        or not _filled_between(terrain, np.flatnonzero(low), np.flatnonzero(high), radius)
    ):
        return np.zeros(terrain.size, bool)
    rises = sum_by(labels, terrain.counts * high, 0)[labels] >= terrain.least
    mainland = sum_by(terrain.islands, shares * low, 0)[terrain.islands] >= BACKGROUND_SHARE / 2
    on_floor = terrain.squares[low & mainland].min(axis=0, initial=np.inf) < (3 * radius) ** 2
    return on_floor & np.where(rises, low, _medians(terrain, labels, heights) < floor + band)
