"""Exact neighbour searches.

A k-d tree or a raster (few features) or one matrix product (many) answers fast, but with
rounding. Whatever they leave in doubt is decided by `math.dist`, as in the
reference, so no answer depends on the route taken.
"""

from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property
from math import dist

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from chc_stream.arrays import Bools, Floats, Ints, blocks, squared_norms
from chc_stream.summary.raster import Raster

TREE_WIDTH, FEW = 5, 300  # with more features, or fewer targets or points, the product is faster
SINGLE_WIDTH = 1000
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
        # The product loses digits far from the origin, so move the origin into the data.
        sample = targets[:: self.size // 16 + 1]
        self._origin = (
            np.sort(sample, axis=0)[len(sample) // 2] if self.size else np.zeros(self.width)
        )
        self._terms = self._terms_of(targets)
        self._searched = 0  # a raster repays its making only after many points
        self._error = 16 * (self.width + 4) * np.finfo(float).eps

    def _terms_of(self, targets: Floats) -> Floats:
        """Return rows [-2t, |t|²], whose product with [x, 1] is |x - t|² - |x|²."""
        terms = np.empty((*targets.shape[:-1], self.width + 1))
        shifted = np.subtract(targets, self._origin, out=terms[..., :-1])
        terms[..., -1] = squared_norms(shifted)
        shifted *= -2
        return terms

    @property
    def targets(self) -> Floats:
        return self._targets[: self.size]

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.targets, leafsize=24, balanced_tree=False, compact_nodes=False)

    @cached_property
    def _raster(self) -> Raster:
        return Raster(self._tree)

    def extended(self, targets: Floats) -> "Index":
        """Return an index of more targets, these first. What the raster has learned is kept."""
        index = Index(targets)
        index._searched = self._searched
        if "_raster" in self.__dict__:
            index._raster = deepcopy(self._raster)
        return index

    def add(self, point: Sequence[float]) -> None:
        if self.size == len(self._terms):
            spare = ((0, self.size + 16), (0, 0))
            self._targets, self._terms = np.pad(self._targets, spare), np.pad(self._terms, spare)
        self._targets[self.size] = point
        if not self.size:
            self._origin = self._targets[0].copy()
        self._terms[self.size] = self._terms_of(self._targets[self.size])
        self.size += 1
        self.__dict__.pop("_tree", None)
        self.__dict__.pop("_single", None)

    def shortlist(self, point: Sequence[float], among: int, radius: float | None) -> list[int]:
        """List those of the first `among` targets that may be within `radius` of a point.

        Without a radius, list those that may be the nearest.
        """
        if not among:
            return []
        shifted = np.array([*point, 1.0])
        shifted[:-1] -= self._origin
        scores = self._terms[:among].dot(shifted)
        norm = float(shifted[:-1].dot(shifted[:-1]))
        bound = float(scores[scores.argmin()]) if radius is None else radius * radius - norm
        return (scores <= bound + self._error * (2 * norm + abs(bound))).nonzero()[0].tolist()

    def _scores(self, points: Floats) -> tuple[Floats, Floats]:
        """Return |x - t|² - |x|² for every point and target, and each |x|²."""
        shifted = np.ones((len(points), self.width + 1))
        np.subtract(points, self._origin, out=shifted[:, :-1])
        return shifted @ self._terms[: self.size].T, squared_norms(shifted[:, :-1])

    @cached_property
    def _single(self) -> tuple[NDArray[np.float32], float]:
        """The terms in single precision, in a unit of length that keeps them within its range."""
        terms = self._terms[: self.size]
        unit = max(float(np.sqrt(terms[:, -1].max())), 1e-150)
        single = np.empty(terms.shape, np.float32)
        np.divide(terms, np.r_[np.full(self.width, unit), unit * unit], out=single)
        return single, unit

    def _is_rough_enough(self, points: Floats) -> bool:
        """Single precision is twice as fast, but its error grows with the features."""
        return TREE_WIDTH < self.width <= SINGLE_WIDTH and len(points) >= 32

    def _rough_scores(self, points: Floats) -> tuple[NDArray[np.floating], Floats]:
        """Return `_scores` in single precision, and in its unit."""
        terms, unit = self._single
        shifted = np.ones((len(points), self.width + 1), np.float32)
        np.clip((points - self._origin) / unit, -1e12, 1e12, out=shifted[:, :-1])
        norms = squared_norms(shifted[:, :-1]).astype(float) + 1e-30
        return shifted @ terms.T, np.where(norms < 1e23, norms, np.inf)  # clipped, so in doubt

    def squares_from(self, points: Floats) -> Floats:
        """Return the squared distance from every point to every target, up to rounding."""
        if self.width <= 4 * TREE_WIDTH:
            return cdist(points, self.targets, "sqeuclidean")
        scores, norms = self._scores(points)
        return np.maximum(scores + norms[:, None], 0)

    def _correct(self, distances: Floats, close: Bools, points: Floats) -> None:
        rows, columns = close.nonzero()
        distances[rows, columns] = true_distances(points[rows], self.targets[columns])

    def nearest(self, points: Floats, skip: Ints | None = None) -> Ints:
        """Find each point's nearest target, leaving out its entry in `skip`."""
        self._searched += len(points)
        if self.width > TREE_WIDTH or min(self.size, self._searched) <= FEW:
            found, sure = self._nearest_by_product(points, skip, self._is_rough_enough(points))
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
            found[block], sure[block] = self._raster.nearest(points[block], self._tree)
        if not sure.all():
            rest = np.flatnonzero(~sure)
            found[rest], sure[rest] = self._nearest_by_tree(points[rest], None)
        return found, sure

    def _nearest_by_tree(self, points: Floats, skip: Ints | None) -> tuple[Ints, Bools]:
        distances, found = map(np.asarray, self._tree.query(points, 2 if skip is None else 3))
        best, least, second = found[:, 0], distances[:, 0], distances[:, 1]
        if skip is not None:
            first_out = best == skip
            best, least = np.where(first_out, found[:, 1], best), np.where(first_out, second, least)
            second = np.where(first_out | (found[:, 1] == skip), distances[:, 2], second)
        return best, second > least * (1 + CLOSE)

    def _nearest_by_product(
        self, points: Floats, skip: Ints | None, rough: bool
    ) -> tuple[Ints, Bools]:
        found, sure = np.empty(len(points), np.int64), np.empty(len(points), bool)
        error = 2 * (self.width + 4) * float(np.finfo(np.float32).eps) if rough else self._error
        for block in blocks(len(points), self.size // 4):
            scores, norms = (self._rough_scores if rough else self._scores)(points[block])
            rows = np.arange(len(scores))
            if skip is not None:
                scores[rows, skip[block]] = np.inf
            found[block] = best = scores.argmin(axis=1)
            least = scores[rows, best]
            scores[rows, best] = np.inf
            sure[block] = scores.min(axis=1) > least + error * (2 * norms + abs(least))
        if rough and len(rest := np.flatnonzero(~sure)):
            rest_skip = None if skip is None else skip[rest]
            found[rest], sure[rest] = self._nearest_by_product(points[rest], rest_skip, False)
        return found, sure

    def first_within(self, points: Floats, radius: float) -> Ints:
        """Find each point's first target that is nearer than `radius`; -1 if none is."""
        search = (
            self._first_by_tree if self.width <= 3 and self.size > FEW else self._first_by_product
        )
        found, sure = search(points, radius)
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
        answer = self._tree.query(points, 2 * self.width + 1, 0, 2, radius * (1 + CLOSE))
        distances, found = map(np.asarray, answer)
        first = found.argmin(axis=1)  # the tree pads its answer with `size`, at infinity
        rows = np.arange(len(points))
        none = found[:, 0] == self.size
        clear = (distances[rows, first] < radius * (1 - CLOSE)) & (found[:, -1] == self.size)
        return np.where(none, -1, found[rows, first]), none | clear

    def _first_by_product(self, points: Floats, radius: float) -> tuple[Ints, Bools]:
        found, sure = np.empty(len(points), np.int64), np.empty(len(points), bool)
        for block in blocks(len(points), self.size):
            scores, norms = self._scores(points[block])
            bound = radius * radius - norms
            slack = self._error * (2 * norms + abs(bound))
            first = (scores <= (bound + slack)[:, None]).argmax(axis=1)
            score = scores[np.arange(len(scores)), first]
            none = score > bound + slack
            found[block], sure[block] = np.where(none, -1, first), none | (score < bound - slack)
        return found, sure

    def neighbors(self, count: int) -> tuple[Ints, Floats]:
        """List each target's `count` nearest others, in any order, with squared distances.

        These only weigh links, so they are good to a few digits and ties fall anywhere.
        """
        rows = np.arange(self.size)
        if self.width <= TREE_WIDTH:
            distances, found = map(np.asarray, self._tree.query(self.targets, count + 1))
            others = found != rows[:, None]
            others[others.all(axis=1), -1] = False  # its twins crowded the target itself out
            return found[others].reshape(-1, count), distances[others].reshape(-1, count) ** 2
        found, squares = np.empty((self.size, count), np.int64), np.empty((self.size, count))
        for block in blocks(self.size, self.size // 4):
            scores, norms = self._scores(self.targets[block])
            scores += norms[:, None]
            own = np.arange(len(scores)), rows[block]
            scores[own] = np.inf
            blurred = scores.min(axis=1) < 1e3 * self._error * norms
            scores[blurred] = cdist(self.targets[block][blurred], self.targets, "sqeuclidean")
            scores[own] = np.inf
            found[block] = np.argpartition(scores, count - 1, axis=1)[:, :count]
            squares[block] = np.take_along_axis(scores, found[block], axis=1)
        return found, squares
