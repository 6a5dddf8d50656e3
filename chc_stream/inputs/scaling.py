"""Running standard deviations, by which the features are divided."""

from dataclasses import dataclass, replace

import numpy as np

from chc_stream.arrays import Floats

TOLERANCE = 0.05  # scales that are this close to the deviations are left alone


@dataclass(frozen=True)
class Scaling:
    """Arrays have an entry for each feature."""

    scales: Floats  # those in use, which change only at checkpoints
    origin: Floats  # the first point: from there, the sums keep their digits
    sums: Floats
    squares: Floats
    count: int = 0

    @classmethod
    def empty(cls) -> "Scaling":
        nothing = np.empty(0)
        return cls(nothing, nothing, nothing, nothing)

    def widened(self, width: int) -> "Scaling":
        more = 0, width - len(self.scales)
        origin, sums, squares = (np.pad(v, more) for v in (self.origin, self.sums, self.squares))
        return Scaling(
            np.pad(self.scales, more, constant_values=1), origin, sums, squares, self.count
        )

    def including(self, points: Floats) -> "Scaling":
        origin = self.origin if self.count else points[0].copy()
        apart = points - origin
        # Added up one by one, the sums do not depend on the cut into batches.
        sums = np.r_[self.sums[None], apart].cumsum(axis=0)[-1].copy()
        squares = np.r_[self.squares[None], apart**2].cumsum(axis=0)[-1].copy()
        return Scaling(self.scales, origin, sums, squares, self.count + len(points))

    def joined(self, other: "Scaling") -> "Scaling":
        shift = other.origin - self.origin
        sums = self.sums + other.sums + other.count * shift
        squares = self.squares + other.squares + shift * (2 * other.sums + other.count * shift)
        return replace(self, sums=sums, squares=squares, count=self.count + other.count)

    def renewed(self) -> "Scaling":
        """Bring the scales up to date. A constant feature keeps its own."""
        deviations = np.sqrt((self.squares / self.count - (self.sums / self.count) ** 2).clip(0))
        scales = np.where(deviations > 1e-13 * abs(self.origin) + 1e-150, deviations, self.scales)
        outdated = (abs(scales / self.scales - 1) > TOLERANCE).any()
        return replace(self, scales=scales) if outdated else self
