"""The nearest neighbours of each sub-cluster, and its votes for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from chc_ref.competition import link_weight
from chc_stream.arrays import Floats, Ints, blocks, components, median
from chc_stream.summary.links import Votes
from chc_stream.summary.search import TREE_WIDTH, Index
from chc_stream.summary.sub_clusters import SubClusters

NEIGHBORS = 24  # enough for a smooth density
DIMENSION_NEIGHBORS = 16
RIVALS = 12  # the paper's one rival is enough only with many points to a centre
MOST_DIMENSIONS = 8  # as a power of a distance, more would blow ripples up into peaks
PRECISION = 100  # times its rounding error: a neighbour's squared distance needs a few digits


@np.errstate(over="ignore", invalid="ignore")
def nearest_others(centers: Floats, count: int) -> tuple[Ints, Floats]:
    """List each centre's nearest others, in any order, with their squared distances."""
    index, m, rows = Index(centers), len(centers), np.arange(len(centers))
    if index.width <= TREE_WIDTH:
        distances, found = map(np.asarray, index.tree.query(centers, count + 1))
        others = found != rows[:, None]
        others[others.all(axis=1), -1] = False  # copies of it took all the places
        return found[others].reshape(-1, count), distances[others].reshape(-1, count) ** 2

    found, squares = np.empty((m, count), np.int64), np.empty((m, count))

    def keep_nearest(own: Ints, to_all: Floats) -> None:
        to_all[np.arange(len(own)), own] = np.inf
        found[own] = to_all.argpartition(count - 1)[:, :count]
        squares[own] = np.take_along_axis(to_all, found[own], 1)

    # Rows that rounding has blurred are measured again, by a slower and more precise way.
    for single in True, False:
        for own in (rows[block] for block in blocks(len(rows), 2 * m, min(4 * index.width, 2048))):
            keep_nearest(own, index.product(single).squares_among(own))
        if len(rows):
            errors = index.product(single).errors_among(rows)
            rows = rows[~(squares[rows].min(axis=1) > PRECISION * errors)]
    for own in (rows[block] for block in blocks(len(rows), m)):
        keep_nearest(own, cdist(centers[own], centers, "sqeuclidean"))
    return found, squares


@dataclass(frozen=True)
class Neighbors:
    """For each sub-cluster, the nearest first. Lengths are in units of `unit`."""

    rows: Ints
    squares: Floats  # squared distances, plus half of both variances, or wide ones would be hubs
    variances: Floats
    unit: float  # the median distance to the nearest, so that the data's units drop out
    width: int  # the number of features that vary

    @classmethod
    def of(cls, table: SubClusters, count: int) -> "Neighbors":
        if len(table) < 2:
            none = np.empty((len(table), 0))
            return cls(none.astype(np.int64), none, table.variances, 1.0, table.centers.shape[1])
        rows, squares = nearest_others(table.centers, min(count, len(table) - 1))
        squares += (table.variances[:, None] + table.variances[rows]) / 2
        order = squares.argsort(axis=1, kind="stable") + rows.shape[1] * np.c_[: len(rows)]
        rows, squares = rows.take(order), squares.take(order)
        unit = max(float(median(squares[:, 0])), 1e-300)
        # Past these bounds, powers of a distance would overflow.
        low, high = unit * 1e-20, unit * 1e40
        squares, variances = squares.clip(low, high) / unit, table.variances.clip(0, high) / unit
        varying = (table.centers != table.centers[0]).any(axis=0)
        return cls(rows, squares, variances, unit**0.5, max(int(varying.sum()), 1))

    def connected(self, squares: Floats | float) -> Ints:
        """Label the groups that steps of at most this squared length connect."""
        a, ranks = (self.squares <= squares).nonzero()
        return components(a, self.rows[a, ranks], len(self.rows))

    @cached_property
    def dimension(self) -> float:
        """The intrinsic dimension, estimated from how distance grows between two ranks."""
        far = min(max(len(self.rows) // 4, 4), self.rows.shape[1], DIMENSION_NEIGHBORS)
        if not (near := far // 4):  # too few rows to tell
            return float(self.width)
        growth = np.log(self.squares[:, far - 1] / self.squares[:, near - 1]).mean() / 2
        on_a_line = sum(1 / rank for rank in range(near, far))
        return min(max(on_a_line / max(float(growth), 1e-9), 1.0), self.width)

    @property
    def exponent(self) -> float:
        """The power of a radius that gives a volume."""
        return min(self.dimension, MOST_DIMENSIONS)

    def compete(self, weights: Floats) -> Votes:
        """Let each sub-cluster vote, with its weight, for each of its nearest rivals.

        The gain is that of `chc_ref`, with `unit` for `eps`, divided by the rival's rank.
        It is cut down where the voter lies further off than all of the rival's own rivals:
        the more so the more dimensions, since distances then differ less.
        """
        rivals, distances = self.rows[:, :RIVALS], np.sqrt(self.squares[:, :RIVALS])
        voters, ranks = np.indices(rivals.shape)
        reaches = distances.max(axis=1, initial=0)
        within_reach = np.minimum(reaches[rivals] / distances, 1) ** (1 + self.exponent)
        gains = weights[:, None] * link_weight(distances, 1.0) * within_reach / (ranks + 1)
        return voters.ravel(), rivals.ravel(), gains.ravel()
