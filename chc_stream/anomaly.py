"""How unusual a point is, from the summary alone."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from chc_stream.arrays import Floats, Ints, blocks, squared_norms
from chc_stream.summary.search import Index
from chc_stream.summary.sub_clusters import SubClusters

SHARE = 0.1  # of all weight: a fault that recurs less often cannot hide among its own kind
SAMPLE = 250  # sub-clusters, drawn evenly by weight, stand for all of it
RANK = int(SHARE * SAMPLE)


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
        return max(float(np.median(self._remoteness_of(points, nearest))), 1e-150)

    def _remoteness(self, to_sample: Floats, to_nearest: Any, nearest: Ints | int) -> Any:
        """Take the squared distances of one point, or of a row of them for each of many."""
        to_sample += self._sample[2]
        to_sample.partition(RANK)
        return (to_nearest + self._table.variances[nearest]) ** 0.5 + to_sample.T[RANK] ** 0.5

    def _remoteness_of(self, points: Floats, nearest: Ints) -> Floats:
        to_nearest = squared_norms(points - self._table.centers[nearest])
        return self._remoteness(self._sample[1].squares_from(points), to_nearest, nearest)

    def _score(self, remoteness: Any) -> Any:
        """Score from 0 to 1. A point as remote as the typical member scores 0.5."""
        return remoteness / (remoteness + self._typical)

    def score_one(self, point: Sequence[float], nearest: int, distance: float) -> float:
        to_sample = self._sample[1].squares_from(np.array([point]))[0]
        return self._score(float(self._remoteness(to_sample, distance * distance, nearest)))

    def scores(self, points: Floats) -> Floats:
        if not len(self._table):
            return np.zeros(len(points))
        nearest = self._index.nearest(points)
        parts = [self._remoteness_of(points[b], nearest[b]) for b in blocks(len(points), SAMPLE)]
        return self._score(np.concatenate(parts))
