"""Each sub-cluster's nearest others, and what their distances say about the data."""

from dataclasses import dataclass

import numpy as np

from chc_stream.arrays import Floats, Ints, components
from chc_stream.summary.others import nearest_others
from chc_stream.summary.search import Index
from chc_stream.summary.sub_clusters import SubClusters

NEIGHBORS = 32  # enough for the smoothest density


@dataclass(frozen=True)
class Neighbors:
    """For each sub-cluster, the nearest first. Lengths are in units of `unit`."""

    rows: Ints
    squares: Floats  # squared distances, with half of both variances: wide sub-clusters are no hubs
    variances: Floats
    unit: float  # the typical distance to the nearest, so that the data's units drop out

    @classmethod
    def of(cls, table: SubClusters, count: int) -> "Neighbors":
        if len(table) < 2:
            none = np.empty((len(table), 0))
            return cls(none.astype(np.int64), none, table.variances, 1.0)
        rows, squares = nearest_others(Index(table.centers), min(count, len(table) - 1))
        squares += (table.variances[:, None] + table.variances[rows]) / 2
        order = squares.argsort(axis=1, kind="stable")
        rows, squares = np.take_along_axis(rows, order, 1), np.take_along_axis(squares, order, 1)
        unit = max(float(np.median(squares[:, 0])), 1e-300)
        # Past these bounds, powers of a distance would overflow.
        low, high = unit * 1e-20, unit * 1e40
        return cls(
            rows, squares.clip(low, high) / unit, table.variances.clip(0, high) / unit, unit**0.5
        )

    def connected(self, squares: Floats | float) -> Ints:
        """Label the groups that steps of at most this squared length connect."""
        a, ranks = (self.squares <= squares).nonzero()
        return components(a, self.rows[a, ranks], len(self.rows))

    def dimension(self, near: int, far: int) -> float:
        """Estimate how many directions the data fills, from how fast neighbours recede."""
        if not 0 < near < far:
            return 1.0
        growth = np.log(self.squares[:, far - 1] / self.squares[:, near - 1]).mean() / 2
        on_a_line = sum(1 / rank for rank in range(near, far))
        return max(on_a_line / max(float(growth), 1e-9), 1.0)
