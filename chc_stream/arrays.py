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
    return reduced_into(np.full(n_groups, np.nan), np.fmax, groups, values)


def min_by(groups: Ints, values: Floats, n_groups: int) -> Floats:
    return reduced_into(np.full(n_groups, np.nan), np.fmin, groups, values)


def reduced_into(start: Floats, reduce: np.ufunc, groups: Ints, values: Floats) -> Floats:
    """Combine each group's values, or its rows, with its entry in `start`."""
    result = start.copy()
    for into, column in zip(np.atleast_2d(result.T), np.atleast_2d(values.T), strict=True):
        reduce.at(into, groups, column)  # many times faster than on whole rows
    return result


def first_rows(groups: Ints) -> Ints:
    """Find where each group first appears, in order of group."""
    first = _first_places(groups)
    return first[first < len(groups)]


def _first_places(labels: Ints) -> Ints:
    """Return the first row of each label, or a row past the end. The last entry serves -1."""
    first = np.full(labels.max(initial=-1) + 2, len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    return first


def equal_rows(points: Floats) -> Ints:
    """Number the distinct points in order of first appearance."""
    points = points + 0.0  # -0.0 has other bits
    if len(distinct(points.view(np.int64).sum(axis=1))) == len(points):
        return np.arange(len(points))
    seen: dict[bytes, int] = {}
    return np.array([seen.setdefault(row.tobytes(), len(seen)) for row in points], np.int64)


def earlier_equals(values: Ints) -> Ints:
    """Count, for each value, how often it has come before."""
    order = np.argsort(values, kind="stable")
    counts = np.empty(len(values), np.int64)
    counts[order] = np.arange(len(values)) - values[order].searchsorted(values[order])
    return counts


def renumber(labels: Ints) -> Ints:
    """Number the labels from 0 in order of first appearance. -1 stays -1."""
    if labels.max() >= 4 * len(labels):
        labels = np.where(labels < 0, -1, np.unique(labels, return_inverse=True)[1])
    first = _first_places(labels)
    opens = (first[labels] == np.arange(len(labels))) & (labels >= 0)
    return np.where(labels < 0, -1, opens.cumsum()[first[labels]] - 1)


def distinct(values: Ints) -> Ints:
    """Sort, and drop repeats. For integers this is several times faster than `np.unique`."""
    ordered = np.sort(values)
    return ordered[_differs_from_last(ordered)]


def distinct_with_places(values: Ints) -> tuple[Ints, Ints]:
    """Return the same, and the place of each value in it."""
    order, places = values.argsort(), np.empty(len(values), np.int64)
    first = _differs_from_last(ordered := values[order])
    places[order] = first.cumsum() - 1
    return ordered.compress(first), places


def _differs_from_last(values: Ints) -> Bools:
    differs = np.empty(len(values), bool)
    differs[:1], differs[1:] = True, values[1:] != values[:-1]
    return differs


def follow(parents: Ints) -> Ints:
    """Find the root of every node of a forest. A root is its own parent."""
    while (further := parents[parents]).tobytes() != parents.tobytes():
        parents = further
    return parents


def components(a: Ints, b: Ints, n_nodes: int) -> Ints:
    """Label the nodes that edges connect, in order of first node.

    SciPy's function spends longer on checking graphs this small than this does in all.
    """
    roots = np.arange(n_nodes)
    while len(apart := (a != b).nonzero()[0]):
        a, b = a[apart], b[apart]
        np.minimum.at(roots, np.maximum(a, b), np.minimum(a, b))
        roots = follow(roots)
        a, b = roots[a], roots[b]
    return (np.cumsum(roots == np.arange(n_nodes)) - 1)[roots]


def drawn_evenly(weights: Floats, count: int) -> Ints:
    """Pick rows at even steps through the total weight. A heavy one may come several times."""
    below = weights.cumsum()
    return below.searchsorted((np.arange(count) + 0.5) / count * below[-1])


def quantile(values: Floats, weights: Floats, share: float) -> float:
    return float(quantile_by(np.zeros(len(values), np.int64), values, weights, share)[0])


def quantile_by(groups: Ints, values: Floats, weights: Floats, share: Floats | float) -> Floats:
    """Find the weighted quantile of each group. Groups are numbered from 0, with no gaps."""
    order = np.lexsort((values, groups))
    below = (weights / sum_by(groups, weights, 0)[groups])[order].cumsum()
    return values[order[below.searchsorted(np.arange(groups.max() + 1) + share)]]
