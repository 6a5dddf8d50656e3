"""Filling a point's gaps from the centre that is nearest in its other features."""

from typing import Any

import numpy as np

from chc_stream.arrays import Bools, Floats
from chc_stream.inputs.space import Space
from chc_stream.summary.search import Index


def is_whole(points: Any) -> Bools:
    """Tell which points, of an array or a sparse matrix, have no gap. A gap is NaN."""
    return ~np.isnan(np.ravel(points.sum(axis=1, dtype=float)))


def fill_gaps(points: Floats, space: Space, centers: Floats) -> Floats:
    """The centres are inside the space. A point with nothing to go by keeps its gaps."""
    gaps = np.isnan(points)
    rows = np.flatnonzero(gaps.any(axis=1) & ~gaps.all(axis=1))
    if not (len(rows) and len(centers)):
        return points
    points, centers = points.copy(), space.outside(centers)[:, : points.shape[1]]
    patterns, pattern_of = np.unique(gaps[rows], axis=0, return_inverse=True)
    for n, missing in enumerate(patterns):
        alike = rows[pattern_of == n]
        ours, lengths = space.inside_partly(points[alike], ~missing)
        theirs, their_lengths = space.inside_partly(centers, ~missing)
        # Under the cosine, a centre is stretched to the point's length.
        if (usable := their_lengths[:, 0] > 0).any():
            nearest = np.flatnonzero(usable)[Index(theirs[usable]).nearest(ours)]
            filled = centers[nearest] * lengths / their_lengths[nearest]
            points[alike] = np.where(missing & (lengths > 0), filled, points[alike])
    return points
