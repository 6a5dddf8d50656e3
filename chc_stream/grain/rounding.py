"""Giving rounded values back the room that they stand for."""

from dataclasses import dataclass, replace

import numpy as np

from chc_stream.arrays import Floats, equal_rows, first_rows, quantile, sum_by
from chc_stream.grain.reading import Reading
from chc_stream.summary.sub_clusters import SubClusters

IRRATIONALS = (1 + 5**0.5) / 2, 2**0.5, (1 + 13**0.5) / 2  # those furthest from any fraction
CODES = 12  # this few values, all about as frequent, are codes and not rounded readings
ALIKE = 1.4  # two lengths count as about equal up to this ratio
SKIP = 1.8  # a gap this many times the next has skipped a level
JITTER = 0.03  # of a step; more, and the values are clusters in a row


@dataclass(frozen=True)
class Ladder:
    """The values to which a feature was rounded. After a log, say, its steps are uneven."""

    levels: Floats
    rungs: Floats  # how many steps up each level is
    step: float  # the typical one

    @classmethod
    def of(cls, values: Floats, sizes: Floats, tolerance: float) -> "Ladder | None":
        """Find the ladder of some sorted values, if they lie on one."""
        level = np.r_[0, np.diff(values) > tolerance].cumsum()
        if level[-1] < 2:
            return None
        totals = sum_by(level, sizes, 0)
        lowest = values[first_rows(level)]  # far from 0, a plain mean would lose the last digits
        levels = lowest + sum_by(level, (values - lowest[level]) * sizes, 0) / totals
        jitter = np.average(abs(values - levels[level]), weights=sizes)
        # Stray values must not hide the steps, and one stuck value must not set the standard.
        shares = totals / np.sort(totals)[-3]
        gaps = np.diff(common := levels[shares > 0.1])
        exact = jitter < 1e-5 * gaps.min()
        if exact and abs(gaps.min() - 1) < 1e-9:
            return cls(common, common - common[0], 1.0)  # whole numbers

        # A step is about as long as the next. The logs of counts have ever shorter ones.
        changes = np.diff(np.log(gaps))
        shrinking = exact and len(gaps) > 2 and changes.max() < -0.01
        alike, equal = (abs(changes) < np.log(ALIKE)) | shrinking, abs(changes) < 1e-4
        if alike.sum() < len(alike) / 3:
            return None
        no_skip = alike | (abs(changes) < np.log(SKIP))
        is_step = np.r_[no_skip, False] | np.r_[False, no_skip]
        middles, steps = common[1:] - gaps / 2, gaps[is_step]
        local = np.interp(middles, middles[is_step], steps).clip(steps.min())
        rungs = (gaps / local).round().clip(1, 1e12).cumsum()  # past that, a step would be lost
        typical = quantile(steps, shares[shares > 0.1][1:][is_step], 0.5)
        ladder = cls(common, np.r_[0, rungs], typical)

        # Readings thin out at their ends. Codes, and clusters on a grid, do not.
        heights = ladder.height(levels[shares > 0.01]).round()
        weights = totals[shares > 0.01] / totals.max()
        ends = np.array([weights @ (heights == end) for end in heights[[0, -1]]])
        if shrinking or (exact and (equal == alike).all()):
            rounded = equal.sum() >= CODES - 1 or ends.prod() < min(len(steps), 6) / 30
        else:
            rounded = (
                alike.sum() >= 2
                and len(steps) >= 4
                and ends.max() < 0.4
                and jitter < JITTER * ladder.step
            )
        return ladder if rounded else None

    def height(self, values: Floats) -> Floats:
        """Return how many steps up each value is."""
        inside = values.clip(self.levels[0], self.levels[-1])
        first, last = (np.diff(self.levels) / np.diff(self.rungs))[[0, -1]]
        beyond = (values - inside) / np.where(values < inside, first, last)
        return np.interp(inside, self.levels, self.rungs) + beyond


def _ladders(read: Reading, spacing: float) -> dict[int, Ladder]:
    """Find the features whose step is about as long as the spacing, or longer."""
    table, ladders = read.table, {}
    gaps = np.diff(np.sort(table.examples, axis=0), axis=0)
    for j in np.flatnonzero((gaps > spacing / 2).sum(axis=0) >= 2).tolist():
        order = table.examples[:, j].argsort()
        values, sizes = table.examples[order, j], table.sizes[order]
        # Rounded values may have been jittered, and then the spacing is that of the jitter.
        ladder = Ladder.of(values, sizes, spacing / 30) or Ladder.of(values, sizes, 10 * spacing)
        if ladder and ladder.step > spacing / ALIKE:
            ladders[j] = ladder
    return ladders


def unrounded(read: Reading) -> Reading | None:
    """Spread out the rounded features, if there are any."""
    spacing = read.near.unit * float(np.quantile(read.near.squares[:, 0], 0.1)) ** 0.5
    if not (ladders := _ladders(read, spacing)):
        return None
    centers = read.table.centers.copy()
    steps = np.zeros(centers.shape[1])
    for j, ladder in ladders.items():
        centers[:, j], steps[j] = ladder.step * ladder.height(centers[:, j]), ladder.step
    table = read.table.placed(centers)
    if not (steps > 0)[np.ptp(centers, axis=0) > 2 * steps.max()].all():
        return read.moved(_spread(read, table, steps * (steps > spacing)))

    # On a lattice, equal points are no copies: they fill a cell.
    finest = steps[steps > 0].min()
    cells = equal_rows((centers / np.maximum(steps, finest)).round())
    table, coarse = table.pooled(cells), steps > ALIKE * finest
    sizes = table.sizes / max(table.sizes.min(), 1)  # but if even the rarest has many, rows repeat
    table = replace(table, sizes=sizes, variances=table.variances + (steps**2 * ~coarse).sum() / 12)
    read = replace(read, bunches=None).moved(table, cells)
    return read.moved(_spread(read, table, steps * coarse)) if coarse.any() else read


def _spread(read: Reading, table: SubClusters, steps: Floats) -> SubClusters:
    """Ties draw stripes. Multiples of an irrational spread each evenly across its step."""
    centers, moved, variances = table.centers, table.centers.copy(), table.variances.copy()
    to_nearest = read.near.unit * read.near.squares[:, 0] ** 0.5
    for j in np.flatnonzero(steps):
        stripes = np.unique((centers[:, j] / steps[j]).round(), return_inverse=True)[1]
        along = np.lexsort([*np.delete(centers, j, axis=1).T, stripes]).argsort()
        # A value that nearly all rows have stays: spread out, it would only add noise.
        room = steps[j] * (sum_by(stripes, table.sizes, 0)[stripes] < 0.97 * table.sizes.sum())
        moved[:, j] += (along * IRRATIONALS[j % 3] % 1 - 0.5) * room
        variances += (table.variances > 0) * room * np.minimum(room, to_nearest) / 12
    return replace(table.placed(moved), variances=variances)
