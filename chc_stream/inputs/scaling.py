"""Bringing features to one scale: as a stream runs, or once for a finished table."""

from dataclasses import dataclass, replace

import numpy as np

from chc_stream.arrays import Bools, Floats

TOLERANCE = 0.05  # scales that are this close to the deviations are left alone
NEXT_TO_ZERO = 0.1  # of the mean; it is added to each amount, since 0 has no log
LONG_TAIL = 2.5, 1.2  # the 90th percentile over the median, and the 99th over the 90th


def varies(deviations: Floats, values: Floats) -> Bools:
    """Tell which features are not constant. A difference in the last digits is no variation."""
    return deviations > 1e-13 * abs(values) + 1e-150


@dataclass(frozen=True)
class Scaling:
    """Running standard deviations, for `scale=True`. Arrays have an entry for each feature."""

    scales: Floats  # the divisors in use, which change only at checkpoints
    origin: Floats  # the first point: measured from there, the sums keep their digits
    sums: Floats
    squares: Floats
    count: int = 0

    @classmethod
    def empty(cls) -> "Scaling":
        nothing = np.empty(0)
        return cls(nothing, nothing, nothing, nothing)

    def pad(self, width: int) -> "Scaling":
        more = 0, width - len(self.scales)
        origin, sums, squares = (np.pad(v, more) for v in (self.origin, self.sums, self.squares))
        scales = np.pad(self.scales, more, constant_values=1)
        return Scaling(scales, origin, sums, squares, self.count)

    def add(self, points: Floats) -> "Scaling":
        origin = self.origin if self.count else points[0].copy()
        apart = points - origin
        # Added up one by one, the sums do not depend on the cut into batches.
        sums = np.concatenate([self.sums[None], apart]).cumsum(axis=0)[-1].copy()
        squares = np.concatenate([self.squares[None], apart**2]).cumsum(axis=0)[-1].copy()
        return Scaling(self.scales, origin, sums, squares, self.count + len(points))

    def merge(self, other: "Scaling") -> "Scaling":
        shift = other.origin - self.origin
        sums = self.sums + other.sums + other.count * shift
        squares = self.squares + other.squares + shift * (2 * other.sums + other.count * shift)
        return replace(self, sums=sums, squares=squares, count=self.count + other.count)

    def update(self) -> "Scaling":
        """Bring the scales up to date. A constant feature keeps its own."""
        deviations = np.sqrt((self.squares / self.count - (self.sums / self.count) ** 2).clip(0))
        scales = np.where(varies(deviations, self.origin), deviations, self.scales)
        outdated = (abs(scales / self.scales - 1) > TOLERANCE).any()
        return replace(self, scales=scales) if outdated else self


def is_long_tailed(column: Floats) -> bool:
    """Test for amounts such as money: never negative, and with a few far above the rest."""
    if (column < 0).any() or not (column > 0).any():
        return False
    percentiles = np.quantile(column[column > 0], [0.5, 0.9, 0.99], method="lower")
    return bool((percentiles[1:] > percentiles[:-1] * LONG_TAIL).all())


def _odd(function: np.ufunc, values: Floats) -> Floats:
    """Mirror a function, so that a later negative amount, such as a refund, still lies far off."""
    return np.copysign(function(abs(values)), values)


@dataclass(frozen=True)
class Preparation:
    """Logs of some features, and then a divisor for each. It is fitted once, and never changes."""

    shifts: Floats  # added before the log is taken; 0 for a feature that is left as it is
    scales: Floats

    @classmethod
    def fit(cls, sample: Floats, logged: Bools, scaled: Bools) -> "Preparation":
        """Standardise the `scaled` features. The sample may have NaN for gaps."""
        shifts = np.where(logged, NEXT_TO_ZERO * np.nanmean(sample, axis=0), 0)
        logs = cls(shifts, np.ones(len(shifts))).apply(sample)
        deviations = np.nanstd(logs, axis=0)
        return cls(
            shifts, np.where(scaled & varies(deviations, np.nanmean(logs, 0)), deviations, 1)
        )

    def apply(self, points: Floats) -> Floats:
        points, logged = points.copy(), self.shifts > 0
        points[:, logged] = _odd(np.log1p, points[:, logged] / self.shifts[logged])
        return points / self.scales

    def undo(self, points: Floats) -> Floats:
        points, logged = points * self.scales, self.shifts > 0
        points[:, logged] = _odd(np.expm1, points[:, logged]) * self.shifts[logged]
        return points
