"""Exact neighbour searches.

A k-d tree or a lookup grid (few features) or one matrix product (many) answers fast, but with
rounding. Each says which answers are sure. The others are decided by `math.dist`, as in the
reference, so no answer depends on the method.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import cached_property, partial
from math import dist, inf

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from chc_stream.arrays import BLOCK_CELLS, Bools, Floats, Ints, blocks, squared_norms
from chc_stream.summary.product import NARROW, Product
from chc_stream.summary.raster import Raster

TREE_WIDTH, FEW = 5, 300  # with more features, or fewer targets, the product is faster
CLOSE = 1e-12  # distances that differ by less than this share may be equal


def true_distances(points: Floats, targets: Floats) -> list[float]:
    """Measure from each point to the target in the same row, as the reference does."""
    return list(map(dist, points.tolist(), targets.tolist()))


def distances_to(points: Floats, targets: Floats, limit: float | Floats | None = None) -> Floats:
    """Measure from each point to the target in the same row; exactly, near `limit`."""
    distances = np.sqrt(squared_norms(points - targets))
    if limit is not None:
        close = np.flatnonzero(abs(distances - limit) <= CLOSE * limit)
        distances[close] = true_distances(points[close], targets[close])
    return distances


class Index:
    """Searches among a list of targets, which may grow. Ties go to the lowest index."""

    def __init__(self, targets: Floats) -> None:
        self.size, self.width = targets.shape
        self._targets = targets
        self._searched = 0  # a raster repays its making only after many points

    @property
    def targets(self) -> Floats:
        return self._targets[: self.size]

    @cached_property
    def _double(self) -> Product:
        return Product(self.targets)

    @cached_property
    def _single(self) -> Product:
        return Product(self.targets, single=True)

    def product(self, single: bool) -> Product:
        return self._single if single else self._double

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.targets, leafsize=24, balanced_tree=False, compact_nodes=False)

    @cached_property
    def _raster(self) -> Raster:
        return Raster(self.tree)

    def extended(self, targets: Floats) -> "Index":
        """Return an index of more targets, these first. What the raster has learned is kept."""
        index = Index(targets)
        index._searched = self._searched
        if "_raster" in self.__dict__:
            index._raster = deepcopy(self._raster)
        return index

    def add(self, point: Sequence[float]) -> None:
        if self.size == len(self._targets):
            self._targets = np.concatenate([self._targets, np.zeros((self.size + 16, self.width))])
        self._targets[self.size] = point
        self.size += 1
        if "_double" in self.__dict__:
            self._double.add(self.targets[-1])
        for outdated in "tree", "_single":
            self.__dict__.pop(outdated, None)

    def distance(self, point: Sequence[float], row: int) -> float:
        return dist(point, self._targets[row].tolist())

    def nearest_one(self, point: Sequence[float]) -> tuple[int, float]:
        """Return what `nearest` would for one point, and the distance."""
        scores, norm = self._double.scores_one(point)
        best = int(scores.argmin())
        least, scores[best] = scores.item(best), inf
        bound = least + self._double.error(norm, least)
        if scores.item(scores.argmin()) <= bound:
            close = sorted([best, *np.flatnonzero(scores <= bound).tolist()])
            best = min(close, key=partial(self.distance, point))
        return best, self.distance(point, best)

    def first_one_within(self, point: Sequence[float], radius: float) -> int:
        """Return what `first_within` would for one point."""
        scores, norm = self._double.scores_one(point)
        bound = radius * radius - norm
        error = self._double.error(norm, bound)
        possible, row = (scores <= bound + error).tobytes(), -1  # bytes are the quickest to search
        while (row := possible.find(1, row + 1)) >= 0:
            if scores.item(row) < bound - error or self.distance(point, row) < radius:
                break
        return row

    def _blocks(self, n_points: int) -> Iterator[slice]:
        """A narrow product is fastest within the cache, and a wide one on many points."""
        return blocks(n_points, self.size * 2 if self.width <= NARROW else self.size // 4)

    def _correct(self, distances: Floats, close: Bools, points: Floats) -> None:
        rows, columns = close.nonzero()
        distances[rows, columns] = true_distances(points[rows], self.targets[columns])

    def nearest(self, points: Floats, skip: Ints | None = None) -> Ints:
        """Find each point's nearest target, leaving out its entry in `skip`."""
        self._searched += len(points)
        if self.width > TREE_WIDTH or self.size <= FEW or self.size * len(points) <= BLOCK_CELLS:
            found, sure = self._nearest_by_product(points, skip, single=self.width > TREE_WIDTH)
        elif self.width <= 3 and skip is None and self._searched > 10 * self.size:
            found, sure = self._nearest_by_raster(points)
        else:
            found, sure = self._nearest_by_tree(points, skip)
        doubtful = np.flatnonzero(~sure)
        for block in blocks(len(doubtful), self.size):
            rows = doubtful[block]
            distances = cdist(points[rows], self.targets)
            if skip is not None:
                distances[np.arange(len(rows)), skip[rows]] = np.inf
            least = distances.min(axis=1, keepdims=True)
            self._correct(distances, distances <= least * (1 + CLOSE), points[rows])
            found[rows] = distances.argmin(axis=1)
        return found

    def _nearest_by_raster(self, points: Floats) -> tuple[Ints, Bools]:
        found, sure = np.empty(len(points), np.int64), np.empty(len(points), bool)
        for block in blocks(len(points), 32):
            found[block], sure[block] = self._raster.nearest(points[block], self.tree)
        if not sure.all():
            rest = np.flatnonzero(~sure)
            found[rest], sure[rest] = self._nearest_by_tree(points[rest], None)
        return found, sure

    def _nearest_by_tree(self, points: Floats, skip: Ints | None) -> tuple[Ints, Bools]:
        distances, found = map(np.asarray, self.tree.query(points, 2 if skip is None else 3))
        best, least, second = found[:, 0], distances[:, 0], distances[:, 1]
        if skip is not None:
            first_out = best == skip
            best, least = np.where(first_out, found[:, 1], best), np.where(first_out, second, least)
            second = np.where(first_out | (found[:, 1] == skip), distances[:, 2], second)
        return best, second > least * (1 + CLOSE)

    @np.errstate(over="ignore", invalid="ignore")
    def _nearest_by_product(
        self, points: Floats, skip: Ints | None, single: bool
    ) -> tuple[Ints, Bools]:
        found, (least, second, norms) = np.empty(len(points), np.int64), np.empty((3, len(points)))
        product = self.product(single)
        for block in self._blocks(len(points)):
            scores, norms[block] = product.scores(points[block])
            flat, starts = scores.ravel(), np.arange(0, scores.size, self.size)
            if skip is not None:
                flat[starts + skip[block]] = np.inf
            best = starts + scores.argmin(axis=1, out=found[block])
            least[block], flat[best] = flat[best], np.inf
            second[block] = np.minimum.reduceat(flat, starts)  # faster than `min` by row
        sure = second > least + product.error(norms, least)
        if single and len(rest := np.flatnonzero(~sure)):
            rest_skip = None if skip is None else skip[rest]
            found[rest], sure[rest] = self._nearest_by_product(points[rest], rest_skip, False)
        return found, sure

    def first_within(self, points: Floats, radius: float) -> Ints:
        """Find each point's first target that is nearer than `radius`; -1 if none is."""
        if self.width <= 3 and self.size > FEW:
            found, sure = self._first_by_tree(points, radius)
        else:
            found, sure = self._first_by_product(points, radius)
        doubtful = np.flatnonzero(~sure)
        for block in blocks(len(doubtful), self.size):
            rows = doubtful[block]
            distances = cdist(points[rows], self.targets)
            self._correct(distances, abs(distances - radius) <= CLOSE * radius, points[rows])
            inside = distances < radius
            found[rows] = np.where(inside.any(axis=1), inside.argmax(axis=1), -1)
        return found

    def _first_by_tree(self, points: Floats, radius: float) -> tuple[Ints, Bools]:
        # Leaders lie a radius apart, so only a few can be this near to one point.
        answer = self.tree.query(points, 2 * self.width + 1, 0, 2, radius * (1 + CLOSE))
        distances, found = map(np.asarray, answer)
        first = found.argmin(axis=1)  # the tree pads its answer with `size`, at infinity
        rows = np.arange(len(points))
        none = found[:, 0] == self.size
        clear = (distances[rows, first] < radius * (1 - CLOSE)) & (found[:, -1] == self.size)
        return np.where(none, -1, found[rows, first]), none | clear

    def _first_by_product(self, points: Floats, radius: float) -> tuple[Ints, Bools]:
        found, sure = np.empty(len(points), np.int64), np.empty(len(points), bool)
        for block in self._blocks(len(points)):
            scores, norms = self._double.scores(points[block])
            bound = radius * radius - norms
            error = self._double.error(norms, bound)
            beyond = scores > (bound + error)[:, None]
            first = beyond.argmin(axis=1)
            at_first = np.arange(len(first)), first
            none, inside = beyond[at_first], scores[at_first] < bound - error
            found[block], sure[block] = np.where(none, -1, first), none | inside
        return found, sure
