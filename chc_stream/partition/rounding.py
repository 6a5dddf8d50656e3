"""Giving rounded values back the room that they stand for."""

from dataclasses import replace

import numpy as np

from chc_stream.arrays import Bools, Floats
from chc_stream.summary.neighbors import Neighbors
from chc_stream.summary.sub_clusters import SubClusters

CODES = 12  # this few values, all about as frequent, are codes and not rounded readings


def _step(values: Floats, sizes: Floats, copies: Bools) -> float:
    """Return the step to which a feature was rounded; 0 if it was not."""
    order = values.argsort()
    values, sizes = values[order], sizes[order]
    starts = np.flatnonzero(np.diff(values, prepend=-np.inf) > 1e-12 * abs(values))
    totals = np.add.reduceat(sizes, starts)
    # A value recurs if two sub-clusters share it, or one holds copies of it.
    recurs = (np.diff(starts, append=len(values)) > 1) | np.logical_or.reduceat(
        copies[order], starts
    )
    gaps = np.diff(values[starts[recurs]])
    if len(gaps) < 2:
        return 0.0
    step = float(gaps.min())
    steps, tails = (gaps < 1.1 * step).sum(), totals.min() < 0.1 * totals.max()
    return step if step == 1 or (steps >= 2 and (tails or steps >= CODES)) else 0.0


def unrounded(table: SubClusters, near: Neighbors) -> SubClusters:
    """Spread out the rounded features. Return the same table if there are none."""
    centers, copies = table.centers, (table.sizes > 1.5) & (near.variances < 1e-12)
    # A sub-cluster of mixed members is on no step, so only exact ties are evidence.
    ties = np.isclose(centers, centers[near.rows[:, 0]], rtol=1e-12, atol=0) | copies[:, None]
    if not ties.any():
        return table
    # A step matters only if it is about as long as the way to a neighbour.
    spacing = near.unit * float(np.quantile(near.squares[ties.any(axis=1), 0], 0.1)) ** 0.5
    tied = table.sizes @ ties > min(table.sizes.sum() / 4, 2 * CODES)
    moved, blur = centers.copy(), 0.0
    for j in np.flatnonzero(tied & (np.ptp(centers, axis=0) >= spacing)).tolist():
        if (step := _step(centers[:, j], table.sizes, copies)) > 1.4 * spacing:
            # Rounding drew stripes. Multiples of an irrational spread each evenly across its step.
            along = np.lexsort(np.roll(centers, -j - 1, axis=1).T).argsort()
            moved[:, j] += step * (along * (5**0.5 / 2 + 0.5 + j * 2**0.5) % 1 - 0.5)
        else:
            blur += step * step / 12
    if np.array_equal(moved, centers) and not (blur and copies.any()):
        return table
    return replace(table.placed(moved), variances=table.variances + blur * copies)
