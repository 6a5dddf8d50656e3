"""Standardising features that arrive in blocks."""

import numpy as np

from chc_stream.arrays import Floats

LOPSIDED = 10  # past this ratio of spreads, the narrower feature counts for next to nothing


class Spreads:
    """The mean and standard deviation of each feature, gathered block by block."""

    def __init__(self, names: list[str]) -> None:
        self._names, self._n = names, 0
        self._origin, self._sums = np.zeros(len(names)), np.zeros((2, len(names)))

    def add(self, points: Floats) -> None:
        if len(points) and not self._n:
            self._origin = points[0].copy()  # keeps the digits of large values
        shifted = points - self._origin
        self._n += len(points)
        self._sums += shifted.sum(axis=0), (shifted**2).sum(axis=0)

    def _mean_and_spread(self) -> tuple[Floats, Floats]:
        mean, mean_square = self._sums / self._n
        return self._origin + mean, np.sqrt(np.maximum(mean_square - mean**2, 0))

    def standardized(self, points: Floats) -> Floats:
        """Give each feature mean 0 and, unless it is constant, spread 1."""
        mean, spread = self._mean_and_spread()
        return (points - mean) / np.where(spread > 0, spread, 1)

    def imbalance(self) -> str | None:
        """Say which feature would swamp which, if one would."""
        _, spread = self._mean_and_spread()
        widest, narrowest = spread.argmax(), np.where(spread > 0, spread, np.inf).argmin()
        if spread[widest] <= LOPSIDED * spread[narrowest]:
            return None
        ratio = spread[widest] / spread[narrowest]
        return (
            f"{self._names[widest]} spreads {ratio:,.0f} times as far as {self._names[narrowest]}"
        )
