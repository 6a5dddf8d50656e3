"""The summary that needs no `eps`: when it is full, close neighbours fold into one."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from chc_stream.arrays import (
    Floats,
    Ints,
    earlier_equals,
    equal_rows,
    first_rows,
    max_by,
    renumber,
    squared_norms,
)
from chc_stream.summary.links import Links, compete_widely
from chc_stream.summary.neighbors import NEIGHBORS, Neighbors
from chc_stream.summary.search import Index
from chc_stream.summary.sub_clusters import SubClusters
from chc_stream.summary.summary import Summary

FOLDED_SHARE = 0.25  # of the sub-clusters, at a time
PARTNERS = 5  # a sub-cluster may fold with this many of its nearest
SLACK, SURGE = 8, 3  # a leader takes this many points a window, and this many times its share
APART = 3  # spreads, between two sub-clusters that may be two clusters
TIGHT, COPIES = 1 / 8, 1e-3  # a cluster's width over the way to the next: at most, and at least
TIGHT_SHARE = 0.25  # of the sub-clusters; chance gives half of this on a line
WINDOW_CELLS = 1 << 23  # settling copies the window twice, so a very wide one settles early
OPENS = -1  # the owner of a point that follows no leader


def _cluster_size(near: Neighbors) -> float:
    """Return the size of a cluster, if the data is a great many tight ones; else infinity.

    The sign is that many sub-clusters have a second point far nearer than the next one.
    """
    own = np.where(near.variances > 0, 2 * near.variances, np.inf)
    second_point, beyond = np.sqrt([np.minimum(own, near.squares[:, 0]), near.squares[:, 1]])
    tight = (second_point < TIGHT * beyond) & (second_point > COPIES * beyond)
    if tight.mean() < TIGHT_SHARE:
        return np.inf
    return APART * near.unit * float(np.quantile(second_point[tight], 0.9))


def fold(table: SubClusters, may_grow: bool = False) -> tuple[SubClusters, Ints]:
    """Fold the cheapest pairs. Return the smaller table, and each row's place in it.

    The cost is distance times size. By distance alone a wide cluster would take the
    whole summary, and by size alone a heavy one.
    """
    near, sizes = Neighbors.of(table, 2 * PARTNERS), table.sizes
    rows, distances = near.rows[:, :PARTNERS], np.sqrt(near.squares[:, :PARTNERS])
    costs = distances / (1 / sizes[:, None] + 1 / sizes[rows])
    # A lone far point may start a cluster, and two tight sub-clusters far apart may be two.
    spreads = np.where(sizes >= SLACK, np.sqrt(near.variances), np.inf)
    unlike = distances > 1.5 * distances[:, -1][rows]
    costs[unlike | (distances > APART * (spreads[:, None] + spreads[rows]))] *= 1e6
    own_size = _cluster_size(near)
    if may_grow:
        costs[distances > own_size / near.unit] = np.inf

    partners, cheapest = rows[np.arange(len(rows)), costs.argmin(axis=1)], costs.min(axis=1)
    willing = np.argsort(cheapest, kind="stable")[
        : min(len(rows) * 2 // 3, (cheapest < np.inf).sum())
    ]
    into, busy, most = np.arange(len(rows)), set[int](), 2 * FOLDED_SHARE * len(rows)
    for a, b in zip(willing.tolist(), partners[willing].tolist(), strict=True):
        if a not in busy and b not in busy and len(busy) < most:
            into[max(a, b)] = min(a, b)
            busy.update((a, b))
    groups = renumber(into)
    folded = table.pooled(groups)

    # A later point joins at once if it is as near as a neighbour, and cheap to fold in.
    spacing = 1.1 * np.sqrt(distances[:, -1] ** 2 + near.variances)
    longest = float(np.average(spacing * (sizes + 1), weights=sizes)) / 2
    spacing = np.where(
        (sizes >= SLACK) & (distances[:, 0] > APART * spreads), APART * spreads, spacing
    )
    radii = max_by(
        groups,
        np.maximum(near.unit * spacing, table.radii).clip(max=near.unit * longest),
        len(folded),
    )
    radii = np.where(APART**2 * folded.variances < own_size**2, radii.clip(max=own_size), radii)
    return replace(folded.placed(folded.centers), radii=radii), groups


@dataclass(frozen=True, kw_only=True)
class Folding(Summary):
    """A point follows the nearest leader, if it is within that leader's own radius.

    Otherwise it opens a sub-cluster. Leaders move only in a fold, and only settled ones
    lead, so a whole batch can be searched at once.
    """

    least_size = 0.2  # or the trail of a moving cluster would blur its border

    largest_cap: int  # the cap grows up to here, rather than fold what lies clearly apart
    index: Index | None = None  # of the settled leaders
    taken: Ints | None = None  # by each leader in this window, and last the points that opened

    @property
    def radius(self) -> float:
        radii = self.settled.radii
        return float(np.median(radii[radii > 0])) if radii.any() else 0.0

    def _follow(self, points: Floats) -> tuple[Self, Ints]:
        table, m = self.settled, len(self.settled)
        taken = np.zeros(m + 1, np.int64) if self.taken is None else self.taken
        room = self.cap - m - int(taken[OPENS])
        # Search about as many points as will fill the room, going by the window so far.
        points = points[: (room + 32) * (int(taken.sum()) + 1) // (int(taken[OPENS]) + 1)]
        points = points[: max(WINDOW_CELLS // self.width - self.n_seen + self.settled_at[0], 0)]
        owners, index = np.full(len(points), OPENS), self.index or Index(table.leaders)
        if m:
            nearest = index.nearest(points)
            squares = squared_norms(points - table.leaders.take(nearest, axis=0))
            owners = np.where(squares <= table.radii[nearest] ** 2, nearest, OPENS)
            # More than a leader's share is something new, and is kept in detail.
            share = table.sizes * (self.window_size / table.sizes.sum())
            allowed = SLACK + SURGE * share - taken[:m]
            over = np.r_[np.bincount(owners + 1, minlength=m + 1)[1:] > allowed, False]
            if len(rows := np.flatnonzero(over[owners] & (squares > 0))):
                late = earlier_equals(owners[rows]) >= allowed[owners[rows]]
                owners[rows[late]] = OPENS
        fitting = int((owners == OPENS).cumsum().searchsorted(room, side="right"))
        owners = owners[:fitting]
        counted = owners[(owners == OPENS) | (squares[:fitting] > 0)] if m else owners
        taken = taken + np.bincount(counted % (m + 1), minlength=m + 1)
        return replace(self, index=index, taken=taken), owners

    def _with_newcomers(self, points: Floats, owners: Ints) -> tuple[SubClusters, Ints]:
        new = np.flatnonzero(owners == OPENS)
        owners = owners.copy()
        owners[new] = equal_rows(points[new])
        first = new[first_rows(owners[new])]
        owners[new] += len(self.settled)
        return self._opened(points[first], 0.0), owners

    def _emptied(self) -> Self:
        summary, index, radii = super()._emptied(), self.index, self.settled.radii
        table = summary.settled
        if len(table) > len(radii) and radii.any():
            # With a smaller radius than its neighbours', a newcomer would turn their points away.
            nearest = (index or Index(self.settled.leaders)).nearest(table.leaders[len(radii) :])
            table = replace(table, radii=np.r_[radii, radii[nearest]])
        if index and len(table) > index.size:
            index = index.extended(table.leaders)
        return replace(summary, settled=table, index=index, taken=None)

    def restarted(self, table: SubClusters, new_rows: Ints | None = None) -> Self:
        return replace(self, settled=table, index=None)

    def of_shards(self, stacked: SubClusters, shards: list[Summary]) -> Self:
        table = stacked.pooled(equal_rows(stacked.centers))
        cap = max(shard.cap for shard in shards)
        summary = replace(
            self, settled=replace(table, ids=np.arange(len(table))), next_id=len(table), cap=cap
        )
        return summary.with_room() if len(table) > cap else summary

    def with_room(self) -> Self:
        summary = self.settle()
        while len(summary.settled) > (1 - FOLDED_SHARE / 2) * summary.cap:
            may_grow = summary.cap < self.largest_cap
            table, new_rows = fold(summary.settled, may_grow)
            cap = summary.cap
            if may_grow and len(table) > (1 - FOLDED_SHARE / 5) * len(summary.settled):
                cap = min(self.largest_cap, int(cap * (1 + FOLDED_SHARE)))
            summary = replace(summary.restarted(table, new_rows), cap=cap)
        return summary

    def links(self) -> Links:
        """Every sub-cluster votes afresh, since its true rivals may have come after its points."""
        return Links.total(*compete_widely(Neighbors.of(self.table, NEIGHBORS), self.table.counts))
