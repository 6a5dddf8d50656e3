"""Array types, and the few operations on groups of rows that NumPy lacks."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Values = TypeVar("Values", float, Floats)  # for one point, or for each of many

BLOCK_CELLS = 1 << 17  # a megabyte of floats stays in the processor's cache


def blocks(n_rows: int, row_cells: int, least: int = 32) -> Iterator[slice]:
    """Cut rows into slices whose work takes a bounded amount of memory."""
    size = max(least, BLOCK_CELLS // max(row_cells, 1))
    return (slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))


def squared_norms(rows: Floats) -> Floats:
    return np.einsum("...j,...j->...", rows, rows)


def padded(rows: Floats, width: int) -> Floats:
    """Add columns of zeros, up to this width."""
    return np.pad(rows, ((0, 0), (0, width - rows.shape[1])))


def sum_by(groups: Ints, values: Floats, n_groups: int, weights: Floats | None = None) -> Floats:
    """Add up the values of each group, or its rows, which may have weights."""
    if values.ndim == 1:
        return np.bincount(groups, values, n_groups).astype(np.float64, copy=False)
    n = len(groups)
    weights = np.ones(n) if weights is None else weights
    if 0 < values.shape[1] <= 3:  # making a sparse matrix would take longer than the sums
        return np.column_stack([sum_by(groups, weights * each, n_groups) for each in values.T])
    return np.asarray(csc_array((weights, groups, np.arange(n + 1)), (n_groups, n)) @ values)


def max_by(groups: Ints, values: Floats, n_groups: int) -> Floats:
    """Find the largest value of each group. NaN stands for none."""
    return reduce_by(np.fmax, groups, values, np.full(n_groups, np.nan))


def reduce_by(reduce: np.ufunc, groups: Ints, values: Floats, start: Floats) -> Floats:
    """Combine each group's values, or its rows, with its entry in `start`."""
    result = start.copy()
    for into, column in zip(np.atleast_2d(result.T), np.atleast_2d(values.T), strict=True):
        reduce.at(into, groups, column)  # many times faster than on whole rows
    return result


def first_rows(groups: Ints) -> Ints:
    """Find where each group first appears, in order of group."""
    first = np.full(groups.max(initial=-1) + 1, len(groups))
    np.minimum.at(first, groups, np.arange(len(groups)))
    return first[first < len(groups)]


def equal_rows(points: Floats) -> Ints:
    """Number the distinct points in order of first appearance."""
    points = points + 0.0  # -0.0 has other bits
    checksums = np.sort(points.view(np.int64).sum(axis=1))
    if np.diff(checksums).all():
        return np.arange(len(points))
    seen: dict[bytes, int] = {}
    return np.array([seen.setdefault(row.tobytes(), len(seen)) for row in points], np.int64)


def count_earlier_equals(values: Ints) -> Ints:
    """Count, for each value, how often it has come before."""
    order = np.argsort(values, kind="stable")
    counts = np.empty(len(values), np.int64)
    counts[order] = np.arange(len(values)) - values[order].searchsorted(values[order])
    return counts


def renumber(labels: Ints) -> Ints:
    """Number the labels from 0 in order of first appearance. -1 stays -1."""
    in_order = labels[np.sort(first_rows(labels + 1))]
    in_order = in_order[in_order >= 0]
    numbers = np.full(labels.max() + 2, -1)
    numbers[in_order] = np.arange(len(in_order))
    return numbers[labels]


def components(a: Ints, b: Ints, n_nodes: int) -> Ints:
    """Label the connected components of a graph, in order of their first nodes: union-find.

    On graphs this small, SciPy's function spends several times as long on its checks.
    """
    roots = np.arange(n_nodes)
    while len(apart := (a != b).nonzero()[0]):
        a, b = a[apart], b[apart]
        np.minimum.at(roots, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(further := roots[roots], roots):
            roots = further
        a, b = roots[a], roots[b]
    return (np.cumsum(roots == np.arange(n_nodes)) - 1)[roots]


def median(values: Floats) -> Floats:
    """Do what `np.median` does along the first axis. On short arrays, its checks take longest."""
    ordered = np.sort(values, axis=0)
    return (ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def systematic_sample(weights: Floats, count: int) -> Ints:
    """Pick rows at even steps through the total weight. A heavy one may come several times."""
    below = weights.cumsum()
    return below.searchsorted((np.arange(count) + 0.5) / count * below[-1])


def quantile(values: Floats, weights: Floats, share: float) -> float:
    order = values.argsort()
    return float(values[order[(weights[order] / weights.sum()).cumsum().searchsorted(share)]])


def quantile_by(groups: Ints, values: Floats, weights: Floats, share: Floats | float) -> Floats:
    """Find the weighted quantile of each group. Groups are numbered from 0, with no gaps."""
    order = np.lexsort((values, groups))
    below = (weights / sum_by(groups, weights, 0)[groups])[order].cumsum()
    return values[order[below.searchsorted(np.arange(groups.max() + 1) + share)]]
