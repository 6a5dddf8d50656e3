"""Sources of evidence that suit clusters of any shape. Higher is better for all."""

import numpy as np
from scipy.sparse import csr_array

from chc_stream.arrays import Floats, Ints, max_by, sum_by
from chc_stream.choice.terrain import Terrain


def adjusted_rand(labellings: Ints, weights: Floats) -> Floats:
    """Return the weighted adjusted Rand index of every two rows; 0 if either is one cluster."""
    n = len(labellings)
    # Centres that no labelling tells apart can be counted as one.
    rows = np.ascontiguousarray(labellings.T).view(f"V{8 * n}").ravel()
    _, first, atom = np.unique(rows, return_index=True, return_inverse=True)
    shares = sum_by(atom, weights, len(first)) / weights.sum()
    counts = labellings.max(axis=1) + 1
    columns = (labellings[:, first].T + np.cumsum(counts) - counts).ravel()
    starts = np.arange(len(first) + 1) * n
    member = csr_array((np.repeat(np.sqrt(shares), n), columns, starts), (len(first), counts.sum()))
    overlaps = (member.T @ member).tocoo()
    owner = np.repeat(np.arange(n), counts)
    both = sum_by(owner[overlaps.row] * n + owner[overlaps.col], overlaps.data**2, n * n)
    both = both.reshape(n, n)
    each = np.diag(both)
    chance = np.outer(each, each)
    return (both - chance) / np.maximum((each[:, None] + each) / 2 - chance, 1e-9)


def _shares(terrain: Terrain, labels: Ints) -> Floats:
    return sum_by(labels, terrain.counts, 0) / terrain.counts.sum()


def prominence(terrain: Terrain, labels: Ints) -> float:
    """How much of each cluster stands above its highest way out, summed with -p log p."""
    shares = _shares(terrain, labels)
    if len(shares) == 1:
        return 0.0
    k, a, b = len(shares), labels[terrain.a], labels[terrain.b]
    border = np.flatnonzero(a != b)
    sides, border = np.r_[a[border], b[border]], np.r_[border, border]
    smoothest = list(terrain.reliefs.items())[-3:]
    above = np.zeros(terrain.size)
    for smoothing, relief in smoothest:
        # One standard error is taken off, so that mere ripples earn nothing.
        way_out = max_by(sides, relief.crossings[border], k) + smoothing**-0.5
        above += 1 - np.exp(np.minimum(way_out[labels] - relief.heights, 0))
    excess = sum_by(labels, terrain.counts * above, k) / terrain.counts.sum() / len(smoothest)
    return float(excess @ -np.log(shares))


def balance(terrain: Terrain, labels: Ints) -> float:
    """How equal the clusters' weights are: their entropy, over the most it could be."""
    shares = _shares(terrain, labels)
    return float(shares @ -np.log(shares) / np.log(max(len(shares), 2)))
