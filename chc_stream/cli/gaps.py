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


def sub_centers(model: CHC, names: Sequence[Hashable]) -> Floats:
    centers = [[center[name] for name in names] for center in model.sub_centers.values()]
    return np.array(centers).reshape(-1, len(names))


def completed(points: Floats, centers: Floats) -> Floats:
    """Fill each gap from the centre that is nearest in the row's other features.

    A row keeps its gaps if it has no feature at all, or if there is no centre yet.
    """
    points, gaps = points.copy(), np.isnan(points)
    rows = np.flatnonzero(gaps.any(axis=1) & ~gaps.all(axis=1) & (len(centers) > 0))
    patterns, pattern_of = np.unique(gaps[rows], axis=0, return_inverse=True)
    for n, missing in enumerate(patterns):
        alike = rows[pattern_of == n]
        _, nearest = KDTree(centers[:, ~missing]).query(points[alike][:, ~missing])
        points[alike] = np.where(missing, centers[nearest], points[alike])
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
