"""A lookup table of nearest targets: in few dimensions, ten times faster than a tree."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from chc_stream.arrays import Bools, Floats, Ints

MOST_CELLS = 1 << 18
MARGIN = 1 + 1e-9


class Raster:
    """A fine grid whose cells list the few targets nearest to their middles.

    Cells are filled when first hit. An answer is marked sure only where no target
    off the list can be nearer, so the grid's place and size affect speed alone.
    """

    def __init__(self, tree: KDTree) -> None:
        targets, width = np.asarray(tree.data), tree.m
        low, high = np.quantile(targets, [0.01, 0.99], axis=0)
        self._low, extent = low - (high - low) / 4, 1.5 * (high - low)
        spacing = np.median(np.asarray(tree.query(targets, 2)[0])[:, 1])
        self._step = np.maximum(extent / MOST_CELLS ** (1 / width), max(spacing / 2, 1e-150))
        self._shape = tuple((extent / self._step).astype(int) + 1)
        cells = int(np.prod(self._shape))
        self._listed = np.zeros((2 * width, cells), np.int32)
        self._clear = np.zeros(cells)  # how far from the middle the list is complete; 0: unfilled
        self._size = tree.n

    def _middles(self, cells: Ints) -> Floats:
        return (
            np.column_stack(np.unravel_index(cells, self._shape)) + 0.5
        ) * self._step + self._low

    def _fill(self, cells: Ints, tree: KDTree) -> None:
        if tree.n > self._size:  # empty the cells whose lists may lack a new target
            filled = np.flatnonzero(self._clear)
            to_new = cdist(np.asarray(tree.data)[self._size :], self._middles(filled)).min(axis=0)
            self._clear[filled[to_new < self._clear[filled]]] = 0
            self._size = tree.n
        empty = np.unique(cells[self._clear[cells] == 0])
        if len(empty):
            distances, found = map(
                np.asarray, tree.query(self._middles(empty), len(self._listed) + 1)
            )
            self._listed[:, empty], self._clear[empty] = found[:, :-1].T, distances[:, -1]

    def nearest(self, points: Floats, tree: KDTree) -> tuple[Ints, Bools]:
        """Return each point's nearest listed target, and whether it is surely the nearest."""
        columns = np.ascontiguousarray(points.T)
        low, step, last = (
            self._low[:, None],
            self._step[:, None],
            np.array(self._shape)[:, None] - 1,
        )
        places = np.clip((columns - low) / step, 0, last).astype(np.int64)
        cells = np.asarray(np.ravel_multi_index(tuple(places), self._shape))
        self._fill(cells, tree)
        listed = self._listed.take(cells, axis=1).astype(np.int64)
        coordinates = zip(np.asarray(tree.data).T.copy(), columns, strict=True)
        squares = np.add.reduce([(of.take(listed) - x) ** 2 for of, x in coordinates])
        least = squares.min(axis=0)
        best = squares <= least * MARGIN
        off_middle = np.sqrt(((columns - ((places + 0.5) * step + low)) ** 2).sum(axis=0))
        alone = best.sum(axis=0) == 1
        covered = (np.sqrt(least) + off_middle) * MARGIN < self._clear.take(cells)
        return (listed * best).max(axis=0), alone & covered
