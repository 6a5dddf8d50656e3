"""Distances to many targets by one matrix product, and how far rounding may have moved them."""

from collections.abc import Sequence
from math import dist, inf
from struct import Struct
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from chc_stream.arrays import Floats, Values, squared_norms

NARROW = 32  # up to this many features, arrays are faster when stored by column


class Product:
    """A point's score for a target is |x - t|² - |x|², the product of [x, 1] and [-2t, |t|²].

    That loses digits far from the origin, so the origin is moved into the data. Single
    precision is twice as fast; what overflows or vanishes in it is left in doubt.
    """

    def __init__(self, targets: Floats, single: bool = False) -> None:
        self._size, width = targets.shape
        sample = targets[:: self._size // 16 + 1] if self._size else np.zeros((1, width))
        self._shift = np.append(np.sort(sample, axis=0)[len(sample) // 2], 0)  # of [x, 1]
        self._origin, self._pack = tuple(self._shift[:-1].tolist()), Struct(f"{width + 1}d").pack
        precision = np.float32 if single else np.float64
        self._order: Literal["F", "C"] = "F" if width <= NARROW else "C"
        self._terms = np.empty((self._size, width + 1), precision, self._order)
        self._write(targets, self._terms)
        self._error = (2 if single else 16) * (width + 4) * float(np.finfo(precision).eps)
        self._floor = 0.0
        if single:
            self._floor = 1e-30 if self._terms[:, -1].max(initial=0) < 1e30 else inf

    def _write(self, targets: Floats, terms: NDArray[Any]) -> None:
        shifted = np.subtract(targets, self._shift[:-1], out=terms[..., :-1])
        terms[..., -1] = squared_norms(shifted)
        shifted *= -2

    def add(self, target: Floats) -> None:
        if self._size == len(self._terms):
            terms = np.pad(self._terms, ((0, self._size // 8 + 8), (0, 0)))
            terms[self._size :, -1] = np.finfo(terms.dtype).max  # a spare row is near to nothing
            self._terms = np.asarray(terms, order=self._order)
        self._write(target, self._terms[self._size])
        self._size += 1

    def scores(self, points: Floats) -> tuple[NDArray[Any], Floats]:
        """Return every point's score for every target, and each |x|²."""
        rows = np.empty((len(points), len(self._shift)), self._terms.dtype, self._order)
        rows[:, -1] = 1
        shifted = np.subtract(points, self._shift[:-1], out=rows[:, :-1])
        norms = squared_norms(shifted).astype(float, copy=False)
        return rows @ self._terms[: self._size].T, norms

    def scores_one(self, point: Sequence[float]) -> tuple[Floats, float]:
        """Do the same for one point, in the fewest calls of NumPy. Spare rows are scored too."""
        length = dist(point, self._origin)
        row = np.frombuffer(self._pack(*point, 1.0)) - self._shift
        return self._terms.dot(row), length * length

    def slack(self, norms: Values, scores: Values) -> Values:
        """Return how far apart two scores of about this size must be, for their order to hold."""
        return self._error * (2 * norms + abs(scores)) + self._floor
