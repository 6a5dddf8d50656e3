"""Array types, and the few operations on groups of rows that NumPy lacks."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array
from scipy.sparse.csgraph import connected_components

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

BLOCK_CELLS = 1 << 17  # a megabyte of floats stays in the processor's cache


def blocks(n_rows: int, row_cells: int) -> Iterator[slice]:
    """Cut rows into slices whose work takes a bounded amount of memory."""
    size = max(32, BLOCK_CELLS // max(row_cells, 1))
    return (slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))


def squared_norms(rows: Floats) -> Floats:
    return np.einsum("...j,...j->...", rows, rows)


def sum_by(groups: Ints, values: Floats, n_groups: int) -> Floats:
    """Add up the values, or the rows, of each group."""
    if values.ndim == 1:
        return np.bincount(groups, values, n_groups).astype(np.float64, copy=False)
    n = len(groups)
    return np.asarray(csc_array((np.ones(n), groups, np.arange(n + 1)), (n_groups, n)) @ values)


def max_by(groups: Ints, values: Floats, n_groups: int) -> Floats:
    """Find the largest value of each group; -inf for an empty one."""
    largest = np.full(n_groups, -np.inf)
    np.maximum.at(largest, groups, values)
    return largest


def renumber(labels: Ints) -> Ints:
    """Number the labels from 0 in order of first appearance. -1 stays -1."""
    values, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    rank = np.where(values < 0, len(labels), first).argsort().argsort()
    return np.where(labels < 0, -1, rank[inverse])


def distinct(values: Ints) -> Ints:
    """Sort, and drop repeats. For integers this is several times faster than `np.unique`."""
    ordered = np.sort(values)
    return ordered[np.diff(ordered, prepend=ordered[:1] - 1) > 0]


def follow(parents: Ints) -> Ints:
    """Find the root of every node of a forest. A root is its own parent."""
    while not np.array_equal(further := parents[parents], parents):
        parents = further
    return parents


def graph(a: Ints, b: Ints, weights: Floats, n_nodes: int) -> "csr_array[np.float64]":
    """Make a sparse matrix of the edges from `a` to `b`. `a` must be sorted."""
    return csr_array((weights, b, np.searchsorted(a, np.arange(n_nodes + 1))), (n_nodes, n_nodes))


def components(a: Ints, b: Ints, n_nodes: int) -> Ints:
    """Label the connected nodes, in order of first node. `a` must be sorted."""
    edges = graph(a, b, np.ones(len(a)), n_nodes)
    return connected_components(edges, directed=False)[1].astype(np.int64)


def weighted_median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values)
    below = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(below, below[-1] / 2)]])
