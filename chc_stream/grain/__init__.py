"""The way into the choice: structure finer than the data's own grain is no structure.

Repeated rows lie in bunches, rounded readings in stripes, and clipped ones in piles. Each would
pass for a cluster, so the summary is first read as the data was before that befell it.
"""

from dataclasses import replace

import numpy as np

from chc_stream.arrays import Ints
from chc_stream.grain import copies, piles, rounding
from chc_stream.grain.reading import Reading
from chc_stream.partition.choice import Choice, Wishes, choose_in
from chc_stream.summary.bunches import FEW
from chc_stream.summary.sub_clusters import SubClusters


def choose(table: SubClusters, wishes: Wishes, in_use: Ints | None = None) -> Choice:
    """Cluster the sub-clusters. `in_use` is how they are labelled so far."""
    read = copies.without_float_error(Reading.of(table))
    if len(read.table) == 1:
        reaches = wishes.reach * np.sqrt(read.table.variances)
        return Choice.only("one sub-cluster", np.zeros(1, np.int64), reaches).take(read.rows)

    read = copies.tight_bunches(read)
    read = rounding.unrounded(read) or piles.without_piles(read)
    if not read.bunches:
        read = copies.loose_bunches(piles.without_spikes(read))
    if read.bunches:
        return copies.choose_among(read, read.bunches, wishes, read.labels(in_use)).take(read.rows)

    choice = choose_in(read.fine, wishes, read.labels(in_use)).take(read.rows)
    handful = len(table) <= FEW and (table.sizes <= 1).all()
    if handful and choice.labels.max() < 1 and (table.counts > 1).any():
        # With so few points, their weights are the only evidence: take them for copies.
        return choose(replace(table, sizes=table.counts), wishes, in_use)
    return choice
