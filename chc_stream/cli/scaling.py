"""Standardising features that arrive in blocks."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from chc_stream.arrays import Floats

LOPSIDED = 10  # past this ratio of spreads, the narrower feature counts for next to nothing
MANY = 1 / 3  # of the features
OFTEN = 0.1  # of the rows
NEXT_TO_ZERO = 0.1  # of the mean; it is added to each amount, since 0 has no log


class Spreads:
    """The mean and standard deviation of each feature, gathered block by block."""

    def __init__(self, names: list[str], blocks: Iterable[Floats] = ()) -> None:
        self.names, self._n = names, 0
        self._negatives, self._zeros = np.zeros((2, len(names)), int)
        self._origin, self._sums = np.zeros(len(names)), np.zeros((2, len(names)))
        for points in blocks:
            self.add(points)

    def add(self, points: Floats) -> None:
        if len(points) and not self._n:
            self._origin = points[0].copy()  # keeps the digits of large values
        shifted = points - self._origin
        self._n += len(points)
        self._sums += shifted.sum(axis=0), (shifted**2).sum(axis=0)
        self._negatives += (points < 0).sum(axis=0)
        self._zeros += (points == 0).sum(axis=0)

    def mean_and_spread(self) -> tuple[Floats, Floats]:
        mean, mean_square = self._sums / self._n
        return self._origin + mean, np.sqrt(np.maximum(mean_square - mean**2, 0))

    def standardized(self, points: Floats) -> Floats:
        """Give each feature mean 0 and, unless it is constant, spread 1."""
        mean, spread = self.mean_and_spread()
        return (points - mean) / np.where(spread > 0, spread, 1)

    def tailed(self) -> NDArray[np.bool_]:
        """Tell which features are long-tailed: never negative, and spread wider than their mean."""
        mean, spread = self.mean_and_spread()
        return (self._negatives == 0) & (spread > mean)

    def are_amounts(self) -> bool:
        """Test for many long tails. That of a flag or a pixel is due to its zeros alone."""
        mean, spread = self.mean_and_spread()
        without_zeros = (1 - self._zeros / self._n) * (mean**2 + spread**2) > 2 * mean**2
        return bool(self.tailed().mean() >= MANY and (self.tailed() & without_zeros).any())

    def often_zero(self) -> NDArray[np.bool_]:
        return self.tailed() & (self._zeros > OFTEN * self._n)

    def logged(self, points: Floats) -> Floats:
        """Take the logs of the long-tailed features."""
        points, tailed = points.copy(), self.tailed()
        shares = points[:, tailed] / self.mean_and_spread()[0][tailed]
        points[:, tailed] = np.log(shares.clip(0) + NEXT_TO_ZERO)
        return points

    def imbalance(self) -> str | None:
        """Say which feature would swamp which, if one would."""
        _, spread = self.mean_and_spread()
        widest, narrowest = spread.argmax(), np.where(spread > 0, spread, np.inf).argmin()
        if spread[widest] <= LOPSIDED * spread[narrowest]:
            return None
        ratio = spread[widest] / spread[narrowest]
        return f"{self.names[widest]} spreads {ratio:,.0f} times as far as {self.names[narrowest]}"
