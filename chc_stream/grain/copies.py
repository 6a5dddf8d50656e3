"""Rows that come again and again are one point, unless each bunch of them is a cluster."""

from dataclasses import replace

import numpy as np

from chc_stream.arrays import Floats, Ints, quantile, renumber, sum_by
from chc_stream.grain.piles import without_spikes
from chc_stream.grain.reading import Reading
from chc_stream.partition.choice import Choice, Wishes, choose_in
from chc_stream.partition.graph import LEAST
from chc_stream.partition.unity import islands
from chc_stream.partition.valleys import Valleys
from chc_stream.summary.bunches import FEW, LOOSE, TIGHT, Bunches
from chc_stream.summary.links import RIVALS

SHALLOW_GAP = 1.5  # a fall in log density that chance makes now and then, but not by the dozen


def without_float_error(read: Reading) -> Reading:
    """Pool the values that differ only in their last digits."""
    centers = read.table.centers
    magnitude = np.median(abs(centers).max(axis=1))
    extent = np.ptp(centers, axis=0).max()  # data far from the origin has few digits left
    error = max(float(min(1e-12 * magnitude, 1e-9 * extent)), 2e-10 * read.near.unit)
    if (groups := read.within(error)).max() + 1 == len(groups):
        return read
    pooled = read.table.pooled(groups)
    exact = replace(pooled, variances=pooled.variances * (pooled.variances > error * error))
    return without_float_error(read.moved(exact, groups))


def tight_bunches(read: Reading) -> Reading:
    """Pool the bunches that have nothing around them, if there are too many to be codes."""
    if not (bunches := Bunches.of(read.near, read.table.sizes)):
        return read
    groups = read.within(bunches.size)
    pooled = read.table.pooled(groups)
    tight = pooled.variances <= bunches.size**2
    copies = pooled.sizes[tight & (pooled.sizes > 1.5)]
    if len(pooled) <= FEW / 2 or not len(copies):
        return read
    # Codes hold much of the weight. Folding leaves the copies of a large sample only in its tails.
    in_tails = copies.sum() < pooled.sizes.sum() / 10 and bunches.width < LOOSE / 5
    if len(copies) <= FEW / (4 if in_tails else 1) and quantile(copies, copies, 0.5) >= LEAST:
        return read
    # Where points lie closer than a bunch is wide, the steps connect far more than a bunch.
    groups = renumber(np.where(tight[groups], groups, len(groups) + np.arange(len(groups))))
    read = read.moved(read.table.pooled(groups), groups)
    return replace(read, bunches=bunches, copies=float(np.median(copies)))


def loose_bunches(read: Reading) -> Reading:
    """Pool the pieces of the landscape, if it has a great many, each of a few sub-clusters."""
    fine, sizes = read.fine, read.table.sizes
    if not fine.graph.flat:
        return read
    if ((gaps := fine.gaps) > SHALLOW_GAP).sum() <= max(FEW, len(sizes) / 20):
        return read
    pieces = fine.cut(gaps > SHALLOW_GAP / 2)
    pieces = fine.graph.absorb(pieces, float(np.median(sum_by(pieces, sizes, 0))) / 3)
    members = sum_by(pieces, np.ones(len(sizes)), 0)[pieces]
    if not pieces.any() or quantile(members, sizes, 0.5) >= RIVALS:
        return read  # the links can tell such large pieces apart
    read = read.moved(read.table.pooled(pieces), pieces)
    across, between = (2 * read.near.variances) ** 0.5, read.near.squares[:, 0] ** 0.5
    bunches = Bunches.measured(read.near.unit, float(np.median(across)), across, between)
    return replace(read, bunches=bunches, copies=float(np.median(read.table.sizes)))


def choose_among(read: Reading, bunches: Bunches, wishes: Wishes, in_use: Ints | None) -> Choice:
    """Cluster the bunches as points. If that finds nothing, they may be the clusters."""
    table = read.table
    # Bunches differ in size by chance, and one a little above the typical is still one point.
    points = replace(table, sizes=np.maximum(table.sizes / (1.2 * read.copies), 1))
    fine = without_spikes(replace(read, table=points)).fine
    if in_use is not None and len(set(in_use)) > len(table) / LEAST:
        in_use = None  # the bunches have been the clusters so far
    choice = choose_in(fine, wishes, in_use)
    full = quantile(table.sizes, table.sizes, 0.5) >= LEAST
    if not (wishes.free and full and _are_clusters(bunches, fine, choice)):
        return choice
    groups = read.within(min(2 * bunches.size, bunches.apart / 2))  # some came in pieces
    noise = sum_by(groups, table.sizes, 0)[groups] < read.copies / 8
    labels = renumber(np.where(noise, -1, groups))
    reaches = wishes.reach * np.maximum(bunches.size / 2, 1.5 * np.sqrt(table.variances))
    return Choice.only("each tight bunch", labels, reaches)


def _are_clusters(bunches: Bunches, fine: Valleys, as_points: Choice) -> bool:
    """Tell whether the bunches are the clusters themselves, and not one blob drawn again."""
    graph, few = fine.graph, fine.graph.size <= 4 * FEW
    if np.allclose(graph.near.squares, 1):  # no sample is all equally far apart, as codes can be
        return True
    counts = graph.table.counts
    tails = _has_tails(graph.table.centers[counts >= np.median(counts) / 4])
    # With few dimensions a blob shows its tails. With many, so may the places of true clusters.
    loose = few and bunches.width > LOOSE / 5 and not (tails and graph.flat)
    if loose and bunches.width > LOOSE:  # so few points may show structure by chance
        return not islands(fine, None).any()
    sizes = np.bincount(as_points.labels + 1)[1:]
    if sizes.max() <= 0.9 * sizes.sum():
        return False
    # A sample may well fill a square, but seldom a box of many dimensions.
    fill_a_box = not tails and (few or (not graph.flat and bunches.width > TIGHT))
    return loose or fill_a_box or bunches.look_like_clusters(graph.flat)


def _has_tails(points: Floats) -> bool:
    """Test the kurtosis, which is 3 for a Gaussian blob and 1.8 for places that fill a box."""
    apart = points - points.mean(axis=0)
    squares = (apart / abs(apart).max()) ** 2
    return bool((squares**2).mean(axis=0).sum() > 2.2 * (squares.mean(axis=0) ** 2).sum())
