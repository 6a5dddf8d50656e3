"""Giving rounded values back the room that they stand for."""

from dataclasses import replace

import numpy as np

from chc_stream.arrays import Floats, sum_by
from chc_stream.grain.reading import Reading

IRRATIONALS = (1 + 5**0.5) / 2, 2**0.5, (1 + 13**0.5) / 2  # those furthest from any fraction
CODES = 12  # this few values, all about as frequent, are codes and not rounded readings


def _step(values: Floats, sizes: Floats, tolerance: float) -> float:
    """Return the step to which sorted values were rounded; 0 if they were not."""
    level = np.r_[0, np.diff(values) > tolerance].cumsum()
    if level[-1] < 2:
        return 0.0
    totals = sum_by(level, sizes, 0)
    levels = sum_by(level, values * sizes, 0) / totals
    # Stray values must not hide the step, and one stuck value must not set the standard.
    standard = np.sort(totals)[-3]
    gaps = np.diff(levels[totals > standard / 10])
    step = float(np.quantile(gaps, 0.25, method="lower"))
    errors = abs(gaps / step - 1)
    steps, jitter = (errors < 0.05).sum(), np.average(abs(values - levels[level]), weights=sizes)
    exact = jitter < 1e-5 * step and (errors < 1e-4).sum() == steps
    if exact and abs(gaps.min() - 1) < 1e-9:
        return 1.0  # whole numbers
    if steps < max(2, len(gaps) / 3) or jitter > 0.03 * step:
        return 0.0
    # Readings thin out at their ends. Codes, and clusters on a grid, do not.
    ends = totals[totals > standard / 100][[0, -1]] / totals.max()
    if exact:
        return step * bool(steps >= CODES or ends.prod() < min(steps, 6) / 30)
    return step * bool(steps >= 4 and ends.max() < 0.4)


def _steps(read: Reading, spacing: float) -> Floats:
    """Return each feature's step, if that is about as long as the spacing, or longer; else 0."""
    table, steps = read.table, np.zeros(read.table.leaders.shape[1])
    for j in read.wide_features:
        order = table.examples[:, j].argsort()
        values, sizes = table.examples[order, j], table.sizes[order]
        # Rounded values may have been jittered, and then the spacing is that of the jitter.
        steps[j] = _step(values, sizes, spacing / 30) or _step(values, sizes, 10 * spacing)
    return steps * (steps > spacing / 1.4)


def unrounded(read: Reading) -> Reading | None:
    """Spread out the rounded features, if there are any."""
    table, to_nearest = read.table, read.near.unit * read.near.squares[:, 0] ** 0.5
    spacing = float(np.quantile(to_nearest, 0.1))
    if not (steps := _steps(read, spacing)).any():
        return None
    centers, moved, variances = table.centers, table.centers.copy(), table.variances.copy()
    lattice = (steps > 0)[np.ptp(centers, axis=0) > 2 * steps.max()].all()
    for j in np.flatnonzero(steps):
        if steps[j] > (1.4 if lattice else 1) * spacing:
            # Ties draw stripes. Multiples of an irrational spread each evenly across its step.
            stripes = ((centers[:, j] - table.examples[0, j]) / steps[j]).round()
            along = np.lexsort([*np.delete(centers, j, axis=1).T, stripes]).argsort()
            # A value that nearly all rows have stays: spread out, it would only add noise.
            which = np.unique(stripes, return_inverse=True)[1]
            room = steps[j] * (sum_by(which, table.sizes, 0)[which] < 0.97 * table.sizes.sum())
            moved[:, j] += (along * IRRATIONALS[j % 3] % 1 - 0.5) * room
            variances += (table.variances > 0) * room * np.minimum(room, to_nearest) / 12
        elif lattice:
            variances += steps[j] ** 2 / 12  # that of points which fill the step
    table = replace(table.placed(moved), variances=variances)
    if lattice:
        # Equal points here are no copies. But if even the rarest value has many, all rows repeat.
        table = replace(table, sizes=table.sizes / max(table.sizes.min(), 1))
        read = replace(read, bunches=None)
    return read.moved(table)
