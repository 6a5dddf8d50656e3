"""The summary that needs no `eps`: when it is full, close neighbours fold into one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from chc_stream.arrays import (
    Floats,
    Ints,
    count_earlier_equals,
    equal_rows,
    first_rows,
    max_by,
    renumber,
    squared_norms,
)
from chc_stream.summary.links import Links
from chc_stream.summary.neighbors import NEIGHBORS, Neighbors
from chc_stream.summary.search import Index
from chc_stream.summary.sub_clusters import SubClusters
from chc_stream.summary.summary import Summary

FOLDED_SHARE = 0.25  # of the sub-clusters, at a time
PARTNERS = 5  # a sub-cluster may fold with this many of its nearest
FULL = 8  # points; with as many, a sub-cluster's spread is known
QUOTA, SURGE = 8, 3  # a leader takes this many points a window, plus this many times its share
APART = 3  # spreads, between two sub-clusters that may be two clusters
TIGHT, COPIES = 1 / 8, 1e-3  # a cluster's width over the way to the next: at most, and at least
TIGHT_SHARE = 0.25  # of the sub-clusters; chance gives half of this on a line
WINDOW_CELLS = 1 << 23  # a flush copies the window twice, so a very wide one is flushed early
OPENS = -1  # the owner of a point that joins no leader


def _tight_cluster_size(near: Neighbors) -> float:
    """Return the size of a cluster, if the data is a great many tight ones; else infinity.

    The sign is that many sub-clusters have a second point far nearer than the next one.
    """
    own = np.where(near.variances > 0, 2 * near.variances, np.inf)
    second_point, beyond = np.sqrt([np.minimum(own, near.squares[:, 0]), near.squares[:, 1]])
    tight = (second_point < TIGHT * beyond) & (second_point > COPIES * beyond)
    if tight.mean() < TIGHT_SHARE:
        return np.inf
    return APART * near.unit * float(np.quantile(second_point[tight], 0.9))


def _cheapest_pairs(partners: Ints, costs: Floats) -> Ints:
    """Match rows greedily with their partners, the cheapest first. Return each row's group."""
    rows = np.arange(len(costs))
    best, cheapest = partners[rows, costs.argmin(axis=1)], costs.min(axis=1)
    count = min(len(rows) * 2 // 3, (cheapest < np.inf).sum())
    candidates, matched = np.argsort(cheapest, kind="stable")[:count], set[int]()
    for a, b in zip(candidates.tolist(), best[candidates].tolist(), strict=True):
        if a not in matched and b not in matched and len(matched) < 2 * FOLDED_SHARE * len(rows):
            rows[max(a, b)] = min(a, b)
            matched.update((a, b))
    return renumber(rows)


def fold(table: SubClusters, may_grow: bool = False) -> tuple[SubClusters, Ints]:
    """Make one sub-cluster of each cheap pair. Return the smaller table, and each row's new row.

    The cost is distance times count. By distance alone a wide cluster would take the
    whole summary, and by count alone a heavy one.
    """
    near, counts = Neighbors.of(table, 2 * PARTNERS), table.counts
    partners, distances = near.rows[:, :PARTNERS], np.sqrt(near.squares[:, :PARTNERS])
    costs = distances / (1 / counts[:, None] + 1 / counts[partners])
    # A lone far point may start a cluster, and two tight sub-clusters far apart may be two.
    spreads = np.where(counts >= FULL, np.sqrt(near.variances), np.inf)
    is_far = distances > 1.5 * distances[:, -1][partners]
    costs[is_far | (distances > APART * (spreads[:, None] + spreads[partners]))] *= 1e6
    tight_size = _tight_cluster_size(near)
    if may_grow:
        costs[distances > tight_size / near.unit] = np.inf
    groups = _cheapest_pairs(partners, costs)
    folded = table.pool(groups)

    # A later point joins at once if it is as near as a neighbour, and would be cheap to fold in.
    spacing = 1.1 * np.sqrt(distances[:, -1] ** 2 + near.variances)
    longest = near.unit * float(np.average(spacing * (counts + 1), weights=counts)) / 2
    spacing = np.where(distances[:, 0] > APART * spreads, APART * spreads, spacing)
    radii = np.maximum(near.unit * spacing, table.radii).clip(max=longest)
    radii = max_by(groups, radii, len(folded))
    radii = np.where(APART**2 * folded.variances < tight_size**2, radii.clip(max=tight_size), radii)
    return replace(folded.centered(), radii=radii), groups


@dataclass(frozen=True, kw_only=True)
class FoldingSummary(Summary):
    """A point joins the nearest leader, if it is within that leader's own radius.

    Otherwise it opens a sub-cluster. Leaders move only in a fold, and only flushed ones
    take points, so a whole batch can be searched at once.
    """

    least_count = 1 / 3  # or the trail of a moving cluster would blur its border

    index: Index | None = None  # of the flushed leaders
    taken: Ints | None = None  # by each leader in this window, and last the points that opened

    def _tallies(self) -> Ints:
        return np.zeros(len(self.flushed) + 1, np.int64) if self.taken is None else self.taken

    def _assign(self, points: Floats) -> tuple[Self, Ints]:
        table, m, taken = self.flushed, len(self.flushed), self._tallies()
        room = self.cap - m - int(taken[OPENS])
        # Search about as many points as will fill the room, going by the window so far.
        points = points[: (room + 32) * (int(taken.sum()) + 1) // (int(taken[OPENS]) + 1)]
        points = points[: max(WINDOW_CELLS // self.width - self.n_seen + self.flushed_at[0], 0)]
        owners, index = np.full(len(points), OPENS), self.index or Index(table.leaders)
        is_copy = np.zeros(len(points), bool)
        if m:
            nearest = index.nearest(points)
            squares = squared_norms(points - table.leaders.take(nearest, axis=0))
            owners = np.where(squares <= table.radii[nearest] ** 2, nearest, OPENS)
            # Points past a leader's quota may be a new cluster, so they open sub-clusters.
            share = table.counts * (self.window_size / table.counts.sum())
            allowed, is_copy = QUOTA + SURGE * share - taken[:m], squares == 0
            over = np.append(np.bincount(owners + 1, minlength=m + 1)[1:] > allowed, False)
            if len(rows := np.flatnonzero(over[owners] & ~is_copy)):
                late = count_earlier_equals(owners[rows]) >= allowed[owners[rows]]
                owners[rows[late]] = OPENS
        owners = owners[: (owners == OPENS).cumsum().searchsorted(room, side="right")]
        counted = owners[~is_copy[: len(owners)]]
        taken = taken + np.bincount(counted % (m + 1), minlength=m + 1)
        return replace(self, index=index, taken=taken), owners

    def _with_new_leaders(self, points: Floats, owners: Ints) -> tuple[SubClusters, Ints]:
        opening, owners = np.flatnonzero(owners == OPENS), owners.copy()
        groups = equal_rows(points[opening])  # copies of a point share its sub-cluster
        owners[opening] = len(self.flushed) + groups
        return self._open(points, opening[first_rows(groups)], 0.0), owners

    def links(self) -> Links:
        """Every sub-cluster votes afresh, since its true rivals may have come after its points."""
        return Links.total(*Neighbors.of(self.table, NEIGHBORS).compete(self.table.weights))

    def _empty_window(self) -> Self:
        summary, index, radii = super()._empty_window(), self.index, self.flushed.radii
        table = summary.flushed
        if len(table) > len(radii) and radii.any():
            # With a smaller radius than its neighbours', a new leader would turn their points away.
            nearest = (index or Index(self.flushed.leaders)).nearest(table.leaders[len(radii) :])
            table = replace(table, radii=np.r_[radii, radii[nearest]])
        if index and len(table) > index.size:
            index = index.extended(table.leaders)
        return replace(summary, flushed=table, index=index, taken=None)

    def with_table(self, table: SubClusters, new_rows: Ints | None = None) -> Self:
        return replace(self, flushed=table, index=None)

    def make_room(self) -> Self:
        """Fold. If too few pairs are cheap, since most lie clearly apart, raise the cap."""
        summary = self.flush()
        while len(summary.flushed) > (1 - FOLDED_SHARE / 2) * summary.cap:
            cap, may_grow = summary.cap, summary.cap < self.largest_cap
            table, new_rows = fold(summary.flushed, may_grow)
            if may_grow and len(table) > (1 - FOLDED_SHARE / 5) * len(summary.flushed):
                cap = min(self.largest_cap, int(cap * (1 + FOLDED_SHARE)))
            summary = replace(summary.with_table(table, new_rows), cap=cap)
        return summary

    def merge_shards(self, stacked: SubClusters, shards: list[Summary]) -> Self:
        table, cap = stacked.pool(equal_rows(stacked.centers)), max(shard.cap for shard in shards)
        table = replace(table, ids=np.arange(len(table)))
        merged = replace(self, flushed=table, next_id=len(table), cap=cap)
        return merged.make_room() if len(table) > cap else merged

    def own_parts(self) -> dict[str, Any]:
        return {"taken": self._tallies()}

    def with_own_parts(self, parts: Mapping[str, Any]) -> Self:
        m, taken, owners = len(self.flushed), parts["taken"], self.whole_window()[1]
        if not len(owners) and not taken.size:  # older formats have no tallies then
            return self
        if not (
            ((owners >= OPENS) & (owners < m)).all()
            and (taken.shape, taken.dtype) == ((m + 1,), np.int64)
            and taken.min() >= 0
            and taken[OPENS] == (owners == OPENS).sum() <= self.cap - m
        ):
            raise ValueError("the window's points do not fit the leaders")
        return replace(self, taken=taken)
