"""Level 1 on a stream: which leader a point follows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from math import dist, inf

import numpy as np

from chc_stream.arrays import Floats, Ints
from chc_stream.search import CLOSE, Index, distances_to

GRID_WIDTH = 3  # a leader is filed in 3^width cells
CROWDED = 40  # past this many leaders in a cell, the index is faster


class Leaders:
    """Fixed points, each of which takes in the points nearer than `radius`.

    A point follows the first such leader, as in the paper, or else the nearest.
    At radius 0, only copies of a leader follow it.
    """

    def __init__(self, positions: Floats, radius: float, first: bool) -> None:
        self.index = Index(positions)
        self.radius, self.first = radius, first
        self._limit = radius or 5e-324
        # With few features, one dict lookup finds the only leaders worth measuring.
        self._cells: dict[tuple[float, ...], list[tuple[int, list[float]]]] = {}
        self._cell_of: Callable[[float], float] = radius.__rfloordiv__ if radius else float
        self._filed = 0
        # Filing costs about as much as this many lookups, which batches seldom make.
        self._until_filing = len(positions) / 2 if self.index.width <= GRID_WIDTH else inf
        if radius == 0:
            self._until_filing = 0

    def __len__(self) -> int:
        return self.index.size

    def _file_in_cells(self) -> None:
        r = self.radius
        for j, leader in enumerate(self.index.targets[self._filed :].tolist(), self._filed):
            spans = [{(v + s) // r for s in (-r, -r / 2, 0, r / 2, r)} for v in leader if r]
            for cell in product(*spans) if r else [tuple(leader)]:
                self._cells.setdefault(cell, []).append((j, leader))
        self._filed = self.index.size

    def _listed(self, point: Sequence[float], among: int) -> Iterator[tuple[int, list[float]]]:
        for j in self.index.shortlist(point, among, self.radius if self.first else None):
            yield j, self.index.targets[j].tolist()

    def find(self, point: Sequence[float], among: int) -> int:
        """Return the point's leader, out of the first `among`; -1 if it has none."""
        near: Iterable[tuple[int, list[float]]]
        if self._until_filing > 0:
            self._until_filing -= 1
            near = self._listed(point, among)
        else:
            if self._filed < among:
                self._file_in_cells()
            near = cell = self._cells.get(tuple(map(self._cell_of, point)), ())
            if len(cell) > CROWDED:
                near = self._listed(point, among)
        found, least = -1, self._limit
        for j, leader in near:
            distance = dist(point, leader)
            if distance < least and j < among:
                if self.first:
                    return j
                found, least = j, distance
        return found

    def find_many(self, points: Floats) -> Ints:
        """Return what `find` would for each point."""
        if not len(self):
            return np.full(len(points), -1)
        if self.first:
            return self.index.first_within(points, self.radius)
        found = self.index.nearest(points)
        leaders = self.index.targets.take(found, axis=0)
        if self.radius == 0:
            return np.where((points == leaders).all(axis=1), found, -1)
        distances = distances_to(points, leaders, self.radius)
        return np.where(distances < self.radius, found, -1)

    def find_or_open(self, point: Sequence[float], cap: int) -> int:
        """Return the point's leader, itself if it has none; -1 if that would pass `cap`."""
        size = self.index.size
        found = self.find(point, size)
        if found < 0 and size < cap:
            self.index.add(point)
            return size
        return found

    def find_or_open_many(self, points: Floats, cap: int) -> Ints:
        """Return what `find_or_open` would for each point, up to its first -1."""
        before = len(self)
        owners = self.find_many(points)
        joined = owners >= 0
        for i in np.flatnonzero(~joined).tolist():
            owners[i] = owner = self.find_or_open(points[i].tolist(), cap)
            if owner < 0:
                owners = owners[:i]
                break
        rows = np.flatnonzero(joined[: len(owners)])
        if not self.first and len(self) > before and len(rows):
            # A leader that opened earlier in this block may be nearer than the one found.
            known = np.maximum.accumulate(owners).clip(before - 1) + 1
            old, new = self.index.targets.take(owners[rows], axis=0), self.index.targets[before:]
            to_new = distances_to(points[rows], new[Index(new).nearest(points[rows])])
            for i in rows[to_new <= distances_to(points[rows], old) * (1 + CLOSE)].tolist():
                owners[i] = self.find(points[i].tolist(), int(known[i]))
        return owners
