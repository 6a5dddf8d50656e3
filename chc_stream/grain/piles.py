"""Values that pile up: at a limit, as a saturated sensor's do, or at one stuck place."""

from dataclasses import replace

import numpy as np

from chc_stream.arrays import Bools
from chc_stream.grain.reading import Reading
from chc_stream.partition.graph import CLEAR, WORTH
from chc_stream.summary.bunches import FEW
from chc_stream.summary.links import RIVALS
from chc_stream.summary.others import nearest_others
from chc_stream.summary.search import Index, distances_to


def _at_a_limit(read: Reading) -> Bools:
    """Find the sub-clusters that touch an extreme which a continuous feature repeats."""
    table, piled = read.table, np.zeros(len(read.table), bool)
    least = max(table.sizes.sum() / 50, WORTH * float(np.median(table.sizes)))
    wide = np.ptp(table.examples, axis=0) > read.near.unit  # the others cannot part anything
    for limits in table.examples.min(axis=0), table.examples.max(axis=0):
        on = table.examples == limits
        for j in np.flatnonzero(wide & (table.sizes @ on > least)):
            if len(np.unique(table.examples[:, j])) > max(FEW, (~on[:, j]).sum() / 2):
                piled |= on[:, j] | ((table.centers[:, j] - limits[j]) ** 2 < table.variances)
    return piled


def without_piles(read: Reading) -> Reading:
    """Let the free values beside a pile stand for it. One that lies apart may be a cluster."""
    piled, centers = _at_a_limit(read), read.table.centers
    free, sizes = np.flatnonzero(~piled), read.table.sizes
    if not piled.any() or len(free) <= FEW or sizes[free].sum() < sizes.sum() / 5:
        return read  # too few are free to stand for the rest
    index, stand_ins = Index(centers[free]), np.arange(len(centers))
    nearest = index.nearest(centers[piled])
    around = nearest_others(index, RIVALS)[1].max(axis=1)[nearest] ** 0.5
    beside = distances_to(centers[piled], index.targets[nearest]) <= 2 * around
    stand_ins[np.flatnonzero(piled)[beside]] = free[nearest[beside]]
    kept, new_rows = np.unique(stand_ins, return_inverse=True)
    return read.moved(read.table.take(kept), new_rows)


def without_spikes(read: Reading) -> Reading:
    """Count a value that is repeated in the thick of other points as just one of them."""
    table, near = read.table, read.near
    nearest, sizes, kept = near.squares[:, 0], table.sizes, np.ones(len(table))
    tight = (sizes > WORTH) & (CLEAR**2 * near.variances < nearest)
    rows = np.flatnonzero(tight & (nearest < CLEAR**2 * nearest[near.rows[:, 0]]))
    around = np.median(sizes[near.rows[rows, :RIVALS]], axis=1)
    kept[rows] = np.where(sizes[rows] > WORTH * around, around / sizes[rows], 1)
    are_codes = not read.bunches and sizes[kept < 1].sum() > 0.6 * sizes.sum()  # in noise
    if are_codes or kept.min() == 1:
        return read
    lighter = replace(table.placed(table.centers), sizes=sizes * kept, counts=table.counts * kept)
    return replace(read, table=lighter)
