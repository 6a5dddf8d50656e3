"""How unusual a point is, from the summary alone."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from chc_stream.arrays import Floats, Ints, Values, drawn_evenly, squared_norms
from chc_stream.identity import Clusters
from chc_stream.summary.search import Index

SHARE = 0.1  # of all weight: a fault that recurs less often cannot hide among its own kind
SAMPLE = 250  # sub-clusters, drawn evenly by weight, stand for all of it
RANK = int(SHARE * SAMPLE)


class Scorer:
    """Adds two distances: to the nearest sub-cluster, which finds what is new, and that
    within which a tenth of the weight lies, which finds what is rare."""

    def __init__(self, clusters: Clusters, index: Index) -> None:
        """The index holds the centres, and after them perhaps single points."""
        self._table, self._index = clusters, index
        self._variances = np.append(clusters.variances, 0)

    @cached_property
    def _rows(self) -> Ints:
        return drawn_evenly(self._table.counts, SAMPLE)

    @cached_property
    def _sample(self) -> Index:
        """A spread is one more coordinate, 0 for a point, so that it adds to each distance."""
        table, rows = self._table, self._rows
        return Index(np.column_stack([table.centers[rows], np.sqrt(table.variances[rows])]))

    @cached_property
    def _typical(self) -> float:
        rows = self._rows[::10]
        points, centers = self._table.centers[rows], Index(self._table.centers)
        nearest = centers.nearest(points, skip=rows) if centers.size > 1 else rows
        return max(float(np.median(self._remoteness(points, nearest))), 1e-150)

    def _remoteness(self, points: Floats, nearest: Ints) -> Floats:
        new = squared_norms(points - self._index.targets[nearest])
        new += self._variances.take(nearest, mode="clip")
        rare = self._sample.ranked_distances(np.column_stack([points, np.zeros(len(points))]), RANK)
        return np.sqrt(new) + rare

    def _score(self, remoteness: Values) -> Values:
        """Score from 0 to 1. A point as remote as the typical member scores 0.5."""
        return remoteness / (remoteness + self._typical)

    def scores(self, points: Floats) -> Floats:
        return self._score(self._remoteness(points, self._index.nearest(points)))

    def score_one(self, point: Sequence[float], nearest: int, distance: float) -> float:
        new = distance * distance + self._variances.item(min(nearest, len(self._variances) - 1))
        return self._score(new**0.5 + self._sample.ranked_distance((*point, 0.0), RANK))
