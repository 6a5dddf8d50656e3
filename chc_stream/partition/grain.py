"""The way into the choice. Structure finer than the data's rounding or jitter is no structure."""

from dataclasses import replace

import numpy as np

from chc_stream.arrays import Floats, Ints, components, renumber
from chc_stream.partition.choice import Choice, Wishes, choose_in
from chc_stream.partition.graph import FEW, LEAST, Graph
from chc_stream.partition.rounding import unrounded
from chc_stream.summary.folding import fold
from chc_stream.summary.neighbors import EXACT, NEIGHBORS, Neighbors
from chc_stream.summary.sub_clusters import SubClusters

MOST_CENTERS = 6000  # with many features, finding neighbours takes time in the square of this


def choose(table: SubClusters, wishes: Wishes, in_use: Ints | None = None) -> Choice:
    """Cluster the sub-clusters. `in_use` is how they are labelled so far."""
    if len(table) == 1:
        reaches: Floats = wishes.reach * np.sqrt(table.variances)
        return Choice.only("one sub-cluster", np.zeros(1, np.int64), reaches)
    if len(table) > MOST_CENTERS:
        smaller, rows = fold(table)
        return choose(smaller, wishes, _of_first(in_use, rows)).take(rows)
    near = Neighbors.of(table, NEIGHBORS)
    if (smooth := unrounded(table, near)) is not table:
        table, near = smooth, Neighbors.of(smooth, NEIGHBORS)
    choice = _by_grains(table, near, wishes, in_use) or choose_in(
        Graph(table, near), wishes, in_use
    )
    if (
        choice.labels.max() < 1
        and len(table) <= 4 * LEAST
        and (table.sizes <= 1).all()
        and (table.counts >= LEAST).all()
    ):
        # With so few points, their weights are the only evidence: take them for copies.
        return choose(replace(table, sizes=table.counts), wishes, in_use)
    return choice


def _of_first(labels: Ints | None, groups: Ints) -> Ints | None:
    return None if labels is None else labels[np.unique(groups, return_index=True)[1]]


def _by_grains(
    table: SubClusters, near: Neighbors, wishes: Wishes, in_use: Ints | None
) -> Choice | None:
    """If the points come in many tight bunches, count each bunch as one point."""
    # Once most bunches have folded together, those that are left still tell their size.
    left = ((near.variances < EXACT**2) & (table.sizes >= LEAST)).sum()
    if not (grain := near.grain(table.sizes) or (left > FEW and (EXACT, 1.0))):
        return None
    size, apart = grain
    a, ranks = (near.squares <= size * size * (1 + 1e-9)).nonzero()
    rows = components(a, near.rows[a, ranks], len(table))
    grains = table.pooled(rows)
    copies = grains.sizes[(grains.sizes > 1.5) & (grains.variances <= (size * near.unit) ** 2)]
    typical = float(np.median(copies)) if len(copies) else 1.0
    if len(grains) < 2 or (len(copies) <= FEW and typical >= LEAST):
        return None  # a few codes, each of which the choice will find to be an island

    points = replace(grains, sizes=np.maximum(grains.sizes / typical / 1.5, 1))
    graph = Graph(points, Neighbors.of(points, NEIGHBORS))
    choice = choose_in(graph, wishes, _of_first(in_use, rows))
    if wishes.free and choice.labels.max() < 1 and typical >= LEAST:
        # They form nothing larger. So they are one blob, drawn again and again, or the
        # clusters themselves: these are not mere copies, and keep their distance if many.
        spaced = np.quantile(graph.near.squares[:, 0], 0.1) > 0.5
        loose = size > 20 * EXACT * apart
        if (loose and (spaced or len(copies) <= 4 * FEW)) or (
            spaced and graph.flat and size > EXACT * apart
        ):
            labels = renumber(np.where(grains.sizes < typical / 8, -1, np.arange(len(grains))))
            reaches = np.full(len(grains), wishes.reach * size * near.unit)
            choice = Choice.only("each tight bunch", labels, reaches)
    return choice.take(rows)
