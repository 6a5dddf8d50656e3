"""The search for a point's leader under the paper's rule."""

from collections.abc import Sequence
from itertools import product
from math import dist, inf

import numpy as np

from chc_stream.arrays import Floats, Ints
from chc_stream.summary.search import Index

GRID_WIDTH = 3  # a leader is filed in 3^width cells
CROWDED = 40  # past this many leaders in a cell, the index is faster


class Leaders:
    """Does what `chc_ref.leaders.find_leader` does, for one point or for many."""

    def __init__(self, positions: Floats, radius: float) -> None:
        self.index, self.radius = Index(positions), radius
        # A spatial hash: with few features, one lookup finds the only leaders worth measuring.
        self._cells: dict[tuple[float, ...], list[tuple[int, tuple[float, ...]]]] = {}
        self._middle = self.index.width // 2  # a key is the first, middle and last coordinate
        self._filed = 0
        # Filing costs about as much as this many lookups, which batches seldom make.
        self._until_filing = len(positions) / 2 if self.index.width <= GRID_WIDTH else inf

    def __len__(self) -> int:
        return self.index.size

    def _file_in_cells(self) -> None:
        r = self.radius
        for j, leader in enumerate(self.index.targets[self._filed :].tolist(), self._filed):
            spans = [{(v + s) // r for s in (-r, -r / 2, 0, r / 2, r)} for v in leader]
            for cell in product(*spans):
                key = cell[0], cell[self._middle], cell[-1]
                self._cells.setdefault(key, []).append((j, tuple(leader)))
            self._filed = j + 1

    def find(self, point: Sequence[float], among: int) -> int:
        """Return the point's leader, out of the first `among`; -1 if it has none."""
        if self._until_filing > 0:
            self._until_filing -= 1
        else:
            if self._filed < among:
                self._file_in_cells()
            r = self.radius
            cell = self._cells.get((point[0] // r, point[self._middle] // r, point[-1] // r), ())
            if len(cell) <= CROWDED:
                for j, leader in cell:
                    if dist(point, leader) < r and j < among:
                        return j
                return -1
        j = self.index.first_one_within(point, self.radius) if among else -1
        return j if j < among else -1

    def find_many(self, points: Floats) -> Ints:
        """Return what `find` would for each point."""
        if not len(self):
            return np.full(len(points), -1)
        return self.index.first_within(points, self.radius)
