"""Distances to many targets by one matrix product, and how far rounding may have moved them."""

from collections.abc import Sequence
from math import dist, inf
from struct import Struct
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from chc_stream.arrays import Floats, Ints, Values, squared_norms

NARROW = 32  # up to this many features, arrays are faster when stored by column
HUGE = 1e30  # a square that single precision can still work with


def _origin_for(targets: Floats) -> Floats:
    """Return the targets' middle, or zero if that lies among them."""
    if len(sample := targets[:: len(targets) // 16 + 1]):
        middle = np.sort(sample, axis=0)[len(sample) // 2]
        spread = np.sort(squared_norms(sample - middle))[len(sample) // 2]
        if middle @ middle >= spread:
            return np.asarray(middle)
    return np.zeros(targets.shape[1])


class Product:
    """A point's score for a target is |x - t|² - |x|², the product of [x, 1] and [-2t, |t|²].

    That loses digits far from the origin, so the origin is then moved into the data. Single
    precision is twice as fast; what overflows or vanishes in it is left in doubt.
    """

    @np.errstate(over="ignore", invalid="ignore")
    def __init__(self, targets: Floats, single: bool = False) -> None:
        self._size, width = targets.shape
        self._single, precision = single, np.float32 if single else np.float64
        origin = _origin_for(targets)
        self._shift = np.append(origin, 0) if origin.any() else None  # of [x, 1]
        self._origin, self._pack = tuple(origin.tolist()), Struct(f"{width + 1}d").pack
        self._order: Literal["F", "C"] = "F" if width <= NARROW else "C"
        self._terms: NDArray[Any] = np.empty((self._size, width + 1), precision, self._order)
        self._write(targets, self._terms)
        self._error = (2 if single else 16) * (width + 4) * float(np.finfo(precision).eps)
        self._floor = 0.0
        if single:
            self._floor = 1 / HUGE if self._terms[:, -1].max(initial=0) < HUGE else inf

    def _place(self, points: Floats, rows: NDArray[Any]) -> Floats:
        """Write the points, from the origin in use, into all but the last column. Return |x|²."""
        if self._shift is None:
            rows[..., :-1] = points
        else:
            np.subtract(points, self._shift[:-1], out=rows[..., :-1])
        return squared_norms(rows[..., :-1]).astype(float, copy=False)

    def _write(self, targets: Floats, terms: NDArray[Any]) -> None:
        terms[..., -1] = self._place(targets, terms) / -2
        terms *= -2  # whole rows, which is faster than all but the last column

    @np.errstate(over="ignore", invalid="ignore")
    def add(self, target: Floats) -> None:
        if self._size == len(self._terms):
            terms = np.pad(self._terms, ((0, self._size // 8 + 8), (0, 0)))
            terms[self._size :, -1] = np.finfo(terms.dtype).max  # a spare row is near to nothing
            self._terms = np.asarray(terms, order=self._order)
        self._write(target, self._terms[self._size])
        if self._single and not self._terms[self._size, -1] < HUGE:
            self._floor = inf
        self._size += 1

    def scores(self, points: Floats) -> tuple[NDArray[Any], Floats]:
        """Return every point's score for every target, and each |x|²."""
        rows = np.empty((len(points), self._terms.shape[1]), self._terms.dtype, self._order)
        rows[:, -1], norms = 1, self._place(points, rows)
        return rows @ self._terms[: self._size].T, norms

    def squares_among(self, rows: slice | Ints) -> tuple[NDArray[Any], Floats]:
        """Return the squared distances from these targets to all, and each |x|²."""
        doubled, norms = self._terms[: self._size, :-1], self._terms[: self._size, -1].copy()
        squares = doubled[rows] @ doubled.T  # for all rows at once, NumPy does half the work
        squares *= -0.5
        squares += norms
        squares += norms[rows, None]
        return squares, norms[rows].astype(float)

    def scores_one(self, point: Sequence[float]) -> tuple[Floats, float]:
        """Do the same for one point, in the fewest calls of NumPy. Spare rows are scored too."""
        length = dist(point, self._origin)
        row, norm = np.frombuffer(self._pack(*point, 1.0)), length * length
        if self._shift is not None:
            row = row - self._shift
        if not self._single:
            return self._terms.dot(row), norm
        if norm + self._floor < HUGE:
            return self._terms.dot(row.astype(np.float32)), norm
        return np.zeros(self._size), inf

    def slack(self, norms: Values, scores: Values) -> Values:
        """Return how far apart two scores of about this size must be, for their order to hold."""
        return self._error * (2 * norms + abs(scores)) + self._floor
