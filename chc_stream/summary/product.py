"""Distances to many targets by one matrix product, with a bound on their rounding error."""

from collections.abc import Sequence
from math import dist, inf
from struct import Struct
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from chc_stream.arrays import Floats, Ints, Values, median, squared_norms

NARROW = 32  # up to this many features, arrays are faster when stored by column
HUGE = 1e30  # a square that single precision can still work with


class Product:
    """A point's score for a target is |x - t|² - |x|², the product of [x, 1] and [-2t, |t|²].

    That loses digits far from the origin, so the origin is moved into the data. Single
    precision is twice as fast; if a value overflows or vanishes in it, the error bound says so.
    """

    @np.errstate(over="ignore", invalid="ignore")
    def __init__(self, targets: Floats, single: bool = False) -> None:
        self._size, width = targets.shape
        precision, sample = np.float32 if single else np.float64, targets[:: self._size // 8 + 1]
        origin = median(sample) if self._size else np.zeros(width)
        # Where zero lies among the targets it will do, which saves each search a subtraction.
        self._is_shifted = bool(
            self._size and origin @ origin > median(squared_norms(sample - origin))
        )
        origin = origin * self._is_shifted
        self._shift, self._origin = np.append(origin, 0), tuple(origin.tolist())
        self._pack = Struct(f"{width + 1}d").pack
        self._order: Literal["F", "C"] = "F" if width <= NARROW else "C"
        self._terms: NDArray[Any] = np.empty((self._size, width + 1), precision, self._order)
        self._write(targets, self._terms)
        self._relative_error = (2 if single else 16) * (width + 4) * float(np.finfo(precision).eps)
        self._least_error = 0.0
        if single:
            self._least_error = 1 / HUGE if self._terms[:, -1].max(initial=0) < HUGE else inf

    def _place(self, points: Floats, rows: NDArray[Any]) -> Floats:
        """Write the points, from the origin in use, into all but the last column. Return |x|²."""
        np.subtract(points, self._shift[:-1], out=rows[..., :-1])
        return squared_norms(rows[..., :-1]).astype(float, copy=False)

    def _write(self, targets: Floats, terms: NDArray[Any]) -> None:
        terms[..., -1] = self._place(targets, terms) / -2
        terms *= -2

    def add(self, target: Floats) -> None:
        """Add a target, in double precision only."""
        if self._size == len(self._terms):
            spare = np.zeros((self._size // 8 + 8, self._terms.shape[1]))
            spare[:, -1] = np.finfo(float).max  # so that a spare row is near to nothing
            self._terms = np.asarray(np.concatenate([self._terms, spare]), order=self._order)
        self._write(target, self._terms[self._size])
        self._size += 1

    def scores(self, points: Floats) -> tuple[NDArray[Any], Floats]:
        """Return every point's score for every target, and each |x|²."""
        rows = np.empty((len(points), self._terms.shape[1]), self._terms.dtype, self._order)
        rows[:, -1], norms = 1, self._place(points, rows)
        return rows @ self._terms[: self._size].T, norms

    def scores_one(self, point: Sequence[float]) -> tuple[Floats, float]:
        """Do the same for one point, in the fewest calls of NumPy. Spare rows are scored too."""
        length = dist(point, self._origin)
        row = np.frombuffer(self._pack(*point, 1.0))
        return self._terms.dot(row - self._shift if self._is_shifted else row), length * length

    def error(self, norms: Values, scores: Values) -> Values:
        """Return how far apart two scores of about this size must be, for their order to hold."""
        return self._relative_error * (2 * norms + abs(scores)) + self._least_error

    def squares_among(self, rows: Ints) -> NDArray[Any]:
        """Return the squared distances from these targets to all."""
        doubled, norms = self._terms[: self._size, :-1], self._terms[: self._size, -1].copy()
        # A matrix times its own transpose takes NumPy half the work.
        squares = (doubled if len(rows) == self._size else doubled[rows]) @ doubled.T
        squares *= -0.5
        squares += norms
        squares += norms[rows, None]
        return squares

    def errors_among(self, rows: Ints) -> Floats:
        """Return the error bound of the small ones among those squares."""
        return self.error(self._terms[rows, -1].astype(float), np.zeros(len(rows)))
