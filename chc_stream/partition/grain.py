"""The way into the choice. Structure finer than the data's rounding or jitter is no structure."""

from dataclasses import replace

import numpy as np

from chc_stream.arrays import Floats, Ints, first_rows, renumber
from chc_stream.partition.choice import SMOOTHINGS, Choice, Wishes, choose_in
from chc_stream.partition.graph import FEW, LEAST, Graph
from chc_stream.partition.rounding import unrounded, without_spikes
from chc_stream.partition.unity import islands
from chc_stream.partition.valleys import Valleys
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
    if (same := _within(near, error := _float_error(table, near))).max() < len(table) - 1:
        merged = table.pooled(same)
        variances = merged.variances * (merged.variances > (error * near.unit) ** 2)
        merged = replace(merged, variances=variances)
        return choose(merged, wishes, _of_first(in_use, same)).take(same)
    table = without_spikes(table, near)
    # Spread out, near-copies would no longer be seen for what they are.
    size, _ = near.grain(table.sizes) or (0, 0)
    jittered = size > 0 and _within(near, size).max() > FEW / 2
    if not jittered and (smooth := unrounded(table, near)) is not table:
        table, near = smooth, Neighbors.of(smooth, NEIGHBORS)
    choice = _by_grains(table, near, wishes, in_use)
    choice = choice or choose_in(Graph(table, near), wishes, in_use)
    handful = len(table) <= 4 * LEAST and (table.sizes <= 1).all()
    if handful and choice.labels.max() < 1 and (table.counts > 1).any():
        # With so few points, their weights are the only evidence: take them for copies.
        return choose(replace(table, sizes=table.counts), wishes, in_use)
    return choice


def _float_error(table: SubClusters, near: Neighbors) -> float:
    """Return the distance within which values differ only in their last digits."""
    magnitude = np.median(abs(table.centers).max(axis=1))
    extent = np.ptp(table.centers, axis=0).max()  # data far from the origin has few digits left
    return max(float(min(1e-12 * magnitude, 1e-9 * extent)) / near.unit, 2e-10)


def _within(near: Neighbors, distance: float) -> Ints:
    """Label the groups that steps of at most this distance connect."""
    return near.connected(distance * distance * (1 + 1e-9))


def _of_first(labels: Ints | None, groups: Ints) -> Ints | None:
    return None if labels is None else labels[first_rows(groups)]


def _by_grains(
    table: SubClusters, near: Neighbors, wishes: Wishes, in_use: Ints | None
) -> Choice | None:
    """If the points come in many tight bunches, count each bunch as one point."""
    # Once most bunches have folded together, those that are left still tell their size.
    left = ((near.variances < EXACT**2) & (table.sizes >= LEAST)).sum()
    if not (grain := near.grain(table.sizes) or (left > FEW and (EXACT, 1.0))):
        return None
    size, apart = grain
    rows = _within(near, size)
    grains = table.pooled(rows)
    if len(grains) > 2 and size > 0:  # they may be rounded values, with a little jitter
        smooth = unrounded(grains, Neighbors.of(grains, NEIGHBORS), size * near.unit)
        if (smooth.variances > grains.variances).any():
            graph = Graph(smooth, Neighbors.of(smooth, NEIGHBORS))
            return choose_in(graph, wishes, _of_first(in_use, rows)).take(rows)
        grains = smooth
    bunched = (grains.sizes > 1.5) & (grains.variances <= (size * near.unit) ** 2)
    copies = grains.sizes[bunched]
    typical = float(np.median(copies)) if len(copies) else 1.0
    if len(grains) <= FEW / 2 or (len(copies) <= FEW and typical >= LEAST):
        return None  # a few codes, each of which the choice will find to be an island

    points = replace(grains, sizes=np.maximum(grains.sizes / typical / 1.5, 1))
    graph = Graph(points, Neighbors.of(points, NEIGHBORS))
    if (in_use := _of_first(in_use, rows)) is not None and len(set(in_use)) > len(grains) / LEAST:
        in_use = None  # the bunches have been the clusters so far
    choice = choose_in(graph, wishes, in_use)
    width = 3 * float(np.median(np.r_[grains.variances[bunched], 0])) ** 0.5 / near.unit / apart
    if wishes.free and typical >= LEAST and _are_clusters(graph, choice, width):
        labels = renumber(np.where(grains.sizes < typical / 8, -1, np.arange(len(grains))))
        reaches = np.full(len(grains), wishes.reach * size * near.unit)
        choice = Choice.only("each tight bunch", labels, reaches)
    return choice.take(rows)


def _are_clusters(bunches: Graph, as_points: Choice, width: float) -> bool:
    """Tell whether bunches, of this width beside their spacing, are the clusters themselves.

    They may instead be one blob, drawn again and again. Such copies are far tighter, and
    lie at random, where many true clusters keep their distance.
    """
    loose = width > 20 * EXACT
    if loose and bunches.size <= 4 * FEW:
        return not islands(bunches, Valleys(bunches, SMOOTHINGS[0]), None).any()
    squares = bunches.near.squares
    if np.allclose(squares, 1):  # no sample has all its points equally far apart, as codes are
        return True
    spaced = np.quantile(squares[:, 0], 0.1) > 0.5
    roomy = loose or (bunches.flat and width > EXACT)
    return bool(as_points.labels.max() < 1 and spaced and roomy)
