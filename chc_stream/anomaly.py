"""How unusual a point is, from the summary alone."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from chc_stream.arrays import Floats, Ints, Values, blocks, median, squared_norms, systematic_sample
from chc_stream.identity import Clusters
from chc_stream.summary.search import Index

SHARE = 0.1  # of all weight: a fault that recurs less often cannot hide among its own kind
SAMPLE = 250  # sub-clusters, drawn by weight, stand for all of it
RANK = int(SHARE * SAMPLE)
ENOUGH = 20  # points; with fewer, what is typical is hardly known, and scores stay nearer to 0.5


class Scorer:
    """A point's *remoteness* adds two distances.

    That to the nearest sub-cluster finds what is new. That within which a tenth of the
    weight lies finds what is rare. The score compares the sum with a typical member's.
    """

    def __init__(self, clusters: Clusters, index: Index) -> None:
        """The index holds the centres, and after them perhaps single points."""
        self._index, self._variances = index, np.append(clusters.variances, 0)
        self._confidence = min(clusters.at[0] / ENOUGH, 1)
        rows = systematic_sample(clusters.weights, SAMPLE)
        # A spread is one more coordinate, 0 for a point, so that it adds to each distance.
        self._sample = np.column_stack([clusters.centers[rows], np.sqrt(clusters.variances[rows])])

        rows, centers = rows[::10], Index(clusters.centers)
        members = clusters.centers[rows]
        others = centers.nearest(members, skip=rows) if centers.size > 1 else rows
        # If all points so far are equal, their own size is the only length there is.
        typical = median(self._remoteness(members, others)) or np.linalg.norm(members[0]) or 1
        # Where rows repeat, a member lies on its own centre. The shift makes up for that.
        own = np.where(clusters.counts[rows] > 1, rows, others)
        self._typical = float(typical)
        self._shift = max(self._typical - float(median(self._remoteness(members, own))), 0)

    def _remoteness(self, points: Floats, nearest: Ints) -> Floats:
        new = squared_norms(points - self._index.targets[nearest])
        new += self._variances.take(nearest, mode="clip")
        rare, padded = np.empty(len(points)), np.column_stack([points, np.zeros(len(points))])
        for block in blocks(len(points), SAMPLE):
            rare[block] = self._rarity(padded[block])
        return np.sqrt(new) + np.sqrt(rare)

    def _rarity(self, padded: Floats | list[Sequence[float]]) -> Floats:
        squares = cdist(padded, self._sample, "sqeuclidean")
        squares.partition(RANK)
        return squares[:, RANK]

    def _score(self, remoteness: Values) -> Values:
        """Score from 0 to 1. A point as remote as the typical member scores 0.5."""
        shifted = remoteness + self._shift
        return 0.5 + self._confidence * (shifted / (shifted + self._typical) - 0.5)

    def score_many(self, points: Floats) -> Floats:
        return self._score(self._remoteness(points, self._index.nearest(points)))

    def score_one(self, point: Sequence[float], nearest: int, distance: float) -> float:
        new = distance * distance + self._variances.item(min(nearest, len(self._variances) - 1))
        return self._score(new**0.5 + self._rarity([(*point, 0.0)]).item() ** 0.5)
