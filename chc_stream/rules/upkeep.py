"""Keeping clusters up to date between two choices, at a small part of the cost."""

import numpy as np
from scipy.spatial.distance import cdist

from chc_stream.arrays import Floats, Ints, components, drawn_evenly, quantile_by, sum_by
from chc_stream.identity import Clusters
from chc_stream.rules.novelty import NOVEL
from chc_stream.summary.search import Index, distances_to
from chc_stream.summary.sub_clusters import SubClusters
from chc_stream.summary.summary import Summary

SURPRISE = 6  # standard errors
REGION, MOST_REGIONS = 100, 50  # points in a region, at least


def extended(clusters: Clusters, table: SubClusters) -> tuple[Ints, Floats]:
    """Label a newer table as before. Return the labels and reaches."""
    then, now = clusters.survivors(table)
    labels, reaches = np.full(len(table), -1), np.zeros(len(table))
    labels[now], reaches[now] = clusters.labels[then], clusters.reaches[then]
    new = np.delete(np.arange(len(table)), now)
    _attach(table, labels, reaches, np.flatnonzero(labels >= 0), new)
    return labels, reaches


def _attach(table: SubClusters, labels: Ints, reaches: Floats, front: Ints, loose: Ints) -> None:
    """Give loose rows the label of the nearest in the front that reaches them, and so on."""
    if not (len(front) and len(loose)):
        return
    # A sparse edge reaches far. Handed on, that reach would carry a label through all the noise.
    names, groups = np.unique(labels[front], return_inverse=True)
    typical = quantile_by(groups, reaches[front], table.counts[front], 0.5)
    while len(front) and len(loose):
        nearest = front[Index(table.centers[front]).nearest(table.centers[loose])]
        within = distances_to(table.centers[loose], table.centers[nearest]) <= reaches[nearest]
        front, loose = loose[within], loose[~within]
        labels[front] = labels[nearest[within]]
        reaches[front] = typical[names.searchsorted(labels[front])]


def with_newborn(
    table: SubClusters, labels: Ints, reaches: Floats, strays: Floats, reach: float
) -> tuple[Ints, Floats]:
    """Make clusters of these strays, unless they turn out to continue an old one."""
    labels, reaches, apart = labels.copy(), reaches.copy(), cdist(strays, strays)
    owners = Index(table.centers).nearest(strays)
    near = float(np.median(np.sort(apart)[:, NOVEL // 4]))
    a, b = (apart <= NOVEL / 3 * near).nonzero()
    groups = components(a, b, len(strays))  # several may start at once
    for group in (groups == g for g in np.flatnonzero(np.bincount(groups) > NOVEL // 4)):
        rows, known = owners[group & (labels[owners] < 0)], np.flatnonzero(labels >= 0)
        far = max(float(np.median(apart[group][:, group].max(axis=1))), near)
        gaps = cdist(strays[group], table.centers[known]).min(axis=0)
        continues = gaps.min(initial=np.inf) <= (near * far) ** 0.5
        labels[rows] = labels[known[gaps.argmin()]] if continues else labels.max() + 1
        # The fewer the dimensions, the more the distances vary, and the wider the margin.
        reaches[rows] = far * (far / near if near else 1) ** (reach / 10)
        _attach(table, labels, reaches, np.unique(rows), np.flatnonzero(labels < 0))
    return labels, reaches


def has_moved(clusters: Clusters, summary: Summary, least_share: float) -> bool:
    """Test whether the new weight has fallen otherwise than the old weight did."""
    table = summary.table
    then, now = clusters.survivors(table)
    if not len(now) or not np.isin(clusters.labels, np.r_[clusters.labels[then], -1]).all():
        return True
    index, unit = Index(table.centers[now]), table.typical_weight

    def by_survivor(centers: Floats, counts: Floats, survivors: Ints) -> Floats:
        others = np.delete(np.arange(len(counts)), survivors)
        moved = sum_by(index.nearest(centers[others]), counts[others], len(now))
        return (counts[survivors] + moved) / unit

    old = by_survivor(clusters.centers, clusters.counts, then)
    total = by_survivor(table.centers, table.counts, now)
    growth = total.sum() / old.sum()
    fresh = max(growth - summary.left_since(clusters.at), 0)  # new weight, for each unit of old

    def surprising(old: Floats, total: Floats, shift: float) -> Floats:
        """Return each excess that is beyond chance, and beyond what shifts as neighbours fold."""
        excess, chance = total - growth * old, np.sqrt(fresh * (1 + fresh) * (old + SURPRISE) + 1)
        return excess * (abs(excess) > SURPRISE * chance + shift * growth * old)

    # One sub-cluster can show a gain. A loss, or a slow drift, takes a whole region.
    count = int(np.clip(old.sum() / REGION, 2, MOST_REGIONS))
    middles = np.unique(drawn_evenly(old, count))
    regions = Index(index.targets[middles]).nearest(index.targets)
    gained = surprising(old, total, 1 / 2).clip(0).sum()
    drifted = abs(surprising(sum_by(regions, old, 0), sum_by(regions, total, 0), 1 / 3)).sum()
    return bool(max(gained, drifted) > least_share * total.sum())
