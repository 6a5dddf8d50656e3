"""How unusual a point is, from the summary alone."""

from functools import cached_property

import numpy as np

from chc_stream.arrays import Floats, Ints, blocks, squared_norms
from chc_stream.summary.search import Index
from chc_stream.summary.sub_clusters import SubClusters

SHARE = 0.1  # of all weight: a fault that recurs less often cannot hide among its own kind
SAMPLE = 250  # sub-clusters, drawn evenly by weight, stand for all of it


class Scorer:
    """Adds two distances: to the nearest sub-cluster, which finds what is new, and that
    within which a tenth of the weight lies, which finds what is rare."""

    def __init__(self, table: SubClusters, index: Index) -> None:
        self._table, self._index = table, index

    @cached_property
    def _sample(self) -> tuple[Ints, Index, Floats]:
        below = self._table.counts.cumsum()
        rows = below.searchsorted((np.arange(SAMPLE) + 0.5) / SAMPLE * below[-1])
        return rows, Index(self._table.centers[rows]), self._table.variances[rows]

    @cached_property
    def _typical(self) -> float:
        rows = self._sample[0][::10]
        points = self._table.centers[rows]
        nearest = self._index.nearest(points, skip=rows) if len(self._table) > 1 else rows
        return max(float(np.median(self._remoteness(points, nearest))), 1e-150)

    def _remoteness(self, points: Floats, nearest: Ints) -> Floats:
        (_, sample, variances), rank = self._sample, int(SHARE * SAMPLE)
        squares = sample.squares_from(points) + variances
        squares.partition(rank)
        to_nearest = squared_norms(points - self._table.centers[nearest])
        return np.sqrt(to_nearest + self._table.variances[nearest]) + np.sqrt(squares[:, rank])

    def scores(self, points: Floats, nearest: Ints | None = None) -> Floats:
        """Score from 0 to 1. A point as remote as the typical member scores 0.5."""
        if not len(self._table):
            return np.zeros(len(points))
        nearest = self._index.nearest(points) if nearest is None else nearest
        parts = [self._remoteness(points[b], nearest[b]) for b in blocks(len(points), SAMPLE)]
        remoteness = np.concatenate(parts)
        return remoteness / (remoteness + self._typical)
