"""Sources of evidence that suit clusters of any shape. Higher is better for all."""

import numpy as np
from scipy.sparse import csr_array

from chc_stream.arrays import Floats, Ints, sum_by
from chc_stream.summary.links import Links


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


def balance(labels: Ints, weights: Floats) -> float:
    """How equal the clusters' weights are: their entropy, over the most it could be."""
    shares = sum_by(labels, weights, 0) / weights.sum()
    return float(shares @ -np.log(shares) / np.log(max(len(shares), 2)))


def cohesion(labels: Ints, weights: Floats, links: Links) -> float:
    """The share of a cluster's link weight that stays inside it, on average."""
    k, a, b = labels.max() + 1, labels[links.x], labels[links.y]
    inside = 2 * sum_by(a, links.weights * (a == b), k)
    every = sum_by(a, links.weights, k) + sum_by(b, links.weights, k)
    return float(np.average(inside / every, weights=sum_by(labels, weights, k)))
