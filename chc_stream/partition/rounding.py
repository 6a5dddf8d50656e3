"""Giving rounded values back the room that they stand for."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from chc_stream.arrays import Bools, Floats, Ints, blocks, max_by, quantile, sum_by
from chc_stream.partition.graph import WORTH
from chc_stream.summary.neighbors import Neighbors
from chc_stream.summary.sub_clusters import SubClusters

IRRATIONALS = (1 + 5**0.5) / 2, 2**0.5, (1 + 13**0.5) / 2  # those furthest from any fraction
CODES = 12  # this few values, all about as frequent, are codes and not rounded readings


def _values(
    values: Floats, sizes: Floats, copies: Bools, tolerance: float
) -> tuple[Ints, Floats, Floats, Bools]:
    """Return each row's distinct value, and for those: the value, its size, and if it recurs."""
    order = values.argsort()
    which = np.empty(len(values), np.int64)
    which[order] = np.r_[
        0, np.diff(values[order]) > tolerance + 1e-12 * abs(values[order][1:])
    ].cumsum()
    # A value recurs if two sub-clusters share it, or one holds copies of it.
    recurs = sum_by(which, np.where(copies, 2.0, 1.0), 0) > 1
    return which, max_by(which, values, len(recurs)), sum_by(which, sizes, 0), recurs


def _step(values: Floats, totals: Floats, recurs: Bools, tolerance: float) -> float:
    """Return the step to which a feature was rounded; 0 if it was not."""
    if not tolerance and len(values) > 2 and np.diff(values).min() == 1:
        return 1.0  # whole numbers
    # The means of a few rounded values recur too, but far less often than their neighbours.
    values, common = values[recurs], totals[recurs]
    gaps = np.diff(values[common > maximum_filter1d(common, 5) / 10]) if recurs.any() else values
    if len(gaps) < 2 or gaps.min() < 5 * tolerance:
        return 0.0
    step = float(np.quantile(gaps, 0.25, method="lower"))
    steps, tails = (abs(gaps / step - 1) < 0.2).sum(), totals.min() < 0.1 * totals.max()
    # Without tails, jittered values on a lattice are clusters on a grid.
    return step if (steps >= 2 and tails) or (not tolerance and steps >= CODES) else 0.0


def _piles(values: Floats, totals: Floats, recurs: Bools) -> Floats:
    """Return the stretch, from and to, that each value stands for if it is a limit.

    Readings pile up at zero or at saturation. They get as much room beyond the others as
    that many of the others take.
    """
    stretches, free = np.zeros((2, len(values))), ~recurs
    for end, sign in (0, -1), (-1, 1):
        if recurs[end] and totals[end] > totals.sum() / 50 and free.sum() > 2 * CODES:
            apart = abs(values[free] - values[end])
            room = quantile(apart, totals[free], min(totals[end] / totals[free].sum(), 0.9))
            stretches[end, end] = sign * room * (np.sort(apart)[2] < room / 5)
    return stretches


def unrounded(table: SubClusters, near: Neighbors, tolerance: float = 0.0) -> SubClusters:
    """Spread out the rounded features. Return the same table if there are none."""
    centers = table.centers
    copies = (table.sizes > 1.5) & (near.variances <= 1e-12 + (tolerance / near.unit) ** 2)
    # A sub-cluster of mixed members is on no step, so only ties are evidence.
    ties = np.concatenate(
        [
            np.isclose(centers[b], centers[near.rows[b, 0]], 1e-12, tolerance)
            for b in blocks(*centers.shape)
        ]
    )
    ties[copies] = True
    if not ties.any():
        return table
    # A step matters only if it is about as long as the way to a neighbour.
    spacing = near.unit * float(np.quantile(near.squares[ties.any(axis=1), 0], 0.1)) ** 0.5
    tied = table.sizes @ ties > min(table.sizes.sum() / 4, 2 * CODES)
    rooms, steps = {}, np.zeros(centers.shape[1])
    for j in np.flatnonzero(tied & (np.ptp(centers, axis=0) >= spacing)).tolist():
        which, values, totals, recurs = _values(centers[:, j], table.sizes, copies, tolerance)
        step = _step(values, totals, recurs, tolerance)
        if step and len(single := centers[table.sizes <= 1, j]) > CODES:
            off = (single - values[totals.argmax()]) / step
            step *= float(np.median(abs(off - off.round())) < 0.05)  # single points lie on steps
        steps[j] = step
        room = np.full((2, len(values)), [[-step / 2], [step / 2]])
        if not (step or tolerance) and centers.shape[1] <= 3:
            room = _piles(values, totals, recurs)
        rooms[j] = room[:, which]
    # On a lattice, equal points fill a cell. Anywhere else they are repeats.
    lattice = table.sizes[copies].sum() > table.sizes.sum() / 4 and steps.max() > spacing / 1.4
    lattice &= bool((steps > 0)[np.ptp(centers, axis=0) > 2 * steps.max()].all())
    moved, blur = centers.copy(), 0.0
    for j, (low, high) in rooms.items():
        if (high - low).max() > 1.4 * spacing:
            # Ties draw stripes. Multiples of an irrational spread each evenly across its room.
            along = np.lexsort(np.roll(centers, -j - 1, axis=1).T).argsort()
            moved[:, j] += low + along * IRRATIONALS[j % 3] % 1 * (high - low)
        elif lattice:
            blur += steps[j] ** 2 / 12
    if np.array_equal(moved, centers) and not blur:
        return table
    return replace(table.placed(moved), variances=table.variances + blur * copies)


def without_spikes(table: SubClusters, near: Neighbors) -> SubClusters:
    """Count a value that is repeated in the thick of other points as just a few of them."""
    copies, rows = (table.sizes > 1.5) & (near.variances < 1e-12), near.rows[:, :CODES]
    around = np.median(table.sizes[rows], axis=1)
    spikes = copies & (table.sizes > WORTH * around) & (near.squares[:, 0] < 16)
    spikes &= copies[rows].mean(axis=1) < 0.25
    if not spikes.any() or table.sizes[spikes].sum() > 0.6 * table.sizes.sum():
        return table  # they are codes, and the others are noise
    kept = np.where(spikes, around / table.sizes, 1)
    return replace(
        table.placed(table.centers), sizes=table.sizes * kept, counts=table.counts * kept
    )
