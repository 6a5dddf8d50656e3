"""Rows with gaps: they are counted, never learned, and labelled from the features they have."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from chc_stream.arrays import Floats
from chc_stream.model import CHC


def is_whole(points: Floats) -> NDArray[np.bool_]:
    """Tell which rows have no gap."""
    return ~np.isnan(points.sum(axis=1))


class Filler:
    """Fills each gap from the sub-cluster that is nearest, by the model's measure, in the rest."""

    def __init__(self, model: CHC, names: Sequence[Hashable]) -> None:
        centers = [[center[name] for name in names] for center in model.sub_centers.values()]
        self._centers, self._metric = np.array(centers).reshape(-1, len(names)), model.metric
        self._scales = np.ones(len(names))
        if model.scale and centers:  # the weighted centres spread much as the points do
            weights, apart = list(model.sub_counts.values()), self._centers - self._centers[0]
            apart -= np.average(apart, 0, weights)
            spreads = np.sqrt(np.average(apart**2, 0, weights))
            self._scales = np.where(spreads > 1e-13 * abs(self._centers[0]), spreads, 1)

    def _placed(self, points: Floats, known: NDArray[np.bool_]) -> Floats:
        """Put the known features where the Euclidean distance ranks as the model's does."""
        if self._metric == "haversine":  # only one angle is known, and it wraps
            angles = np.radians(points[:, known])
            return np.c_[np.cos(angles), np.sin(angles)]
        return points[:, known] / self._scales[known]

    def _filled(self, points: Floats, known: NDArray[np.bool_]) -> Floats:
        ours, theirs = self._placed(points, known), self._placed(self._centers, known)
        if self._metric == "cosine":  # directions are compared, and lengths then matched
            lengths, their_lengths = (np.linalg.norm(v, axis=1)[:, None] for v in (ours, theirs))
            if not (usable := their_lengths[:, 0] > 0).any():
                return points
            centers = self._centers[usable] / their_lengths[usable]
            _, nearest = KDTree(centers[:, known]).query(ours / np.where(lengths, lengths, 1))
            return np.where(known | (lengths == 0), points, centers[nearest] * lengths)
        return np.where(known, points, self._centers[KDTree(theirs).query(ours)[1]])

    def completed(self, points: Floats) -> Floats:
        """A row keeps its gaps if it has nothing to go by, or if there is no centre yet."""
        points, gaps = points.copy(), np.isnan(points)
        rows = np.flatnonzero(gaps.any(axis=1) & ~gaps.all(axis=1) & (len(self._centers) > 0))
        patterns, pattern_of = np.unique(gaps[rows], axis=0, return_inverse=True)
        for n, missing in enumerate(patterns):
            alike = rows[pattern_of == n]
            points[alike] = self._filled(points[alike], ~missing)
        return points


class GapCount:
    """How many rows have a gap, and in which features."""

    def __init__(self, names: Sequence[str]) -> None:
        self.rows, self._names, self._counts = 0, names, np.zeros(len(names), int)

    def add(self, points: Floats) -> None:
        gaps = np.isnan(points)
        self.rows += int(gaps.any(axis=1).sum())
        self._counts += gaps.sum(axis=0)

    def __str__(self) -> str:
        counts = zip(self._names, self._counts, strict=True)
        where = ", ".join(f"{count:,} in {name}" for name, count in counts if count)
        return f"{self.rows:,} {'row has' if self.rows == 1 else 'rows have'} gaps ({where})"

    def require_whole_rows(self, rows: int) -> None:
        if self.rows == rows:
            raise ValueError(f"no row is whole: {self}; leave a column out with --exclude")
