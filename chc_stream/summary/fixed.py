"""The paper's summary: one radius for all leaders, and a vote from every point."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from chc_stream.arrays import Floats, Ints, first_rows, squared_norms, sum_by
from chc_stream.summary.leaders import Leaders
from chc_stream.summary.links import Links, Votes, compete
from chc_stream.summary.sub_clusters import SubClusters
from chc_stream.summary.summary import Summary

BLOCK = 2048  # points searched at once; reaching the cap wastes the rest of a block
RETIRED_SHARE = 0.1  # of the cap, at a time


@dataclass(frozen=True, kw_only=True)
class FixedRadius(Summary):
    """A point follows the first leader within `eps`. At the cap, the lightest retire.

    A vote cast on arrival would name a rival that may not be the true one yet. So the
    window's votes follow the centres, until it settles.
    """

    eps: float
    reach: float
    settled_links: Links = field(default_factory=Links.empty)
    n_evicted: int = 0
    size: int = 0  # the leaders, with those that opened in the window
    shared_leaders: Leaders | None = None  # only ever appended to, so later summaries share it

    @property
    def radius(self) -> float:
        return self.eps

    def leaders(self) -> Leaders:
        # A step that was abandoned may have appended to the shared ones.
        if self.shared_leaders is not None and len(self.shared_leaders) == self.size:
            return self.shared_leaders
        rows, owners = self.unsettled()
        return Leaders(self._with_newcomers(rows.points, owners)[0].leaders.copy(), self.eps)

    def _follow(self, points: Floats) -> tuple[Self, Ints]:
        leaders = self.leaders()
        owners = leaders.find_or_open_many(points[:BLOCK], self.cap)
        return replace(self, shared_leaders=leaders, size=len(leaders)), owners

    def _with_newcomers(self, points: Floats, owners: Ints) -> tuple[SubClusters, Ints]:
        new = np.flatnonzero(owners >= len(self.settled))
        first = new[first_rows(owners[new])]
        return self._opened(points[first], self.eps), owners

    def restarted(self, table: SubClusters, new_rows: Ints | None = None) -> Self:
        links = self.settled_links if new_rows is None else self.settled_links.moved(new_rows)
        table = replace(table, radii=np.full(len(table), self.eps))
        summary = replace(self, settled=table, settled_links=links, shared_leaders=None)
        leaders = summary.leaders()
        return replace(summary, shared_leaders=leaders, size=len(leaders))

    def of_shards(self, stacked: SubClusters, shards: list[Summary]) -> Self:
        # Level 1 again, on the leaders.
        leaders = Leaders(stacked.leaders[:0], self.eps)
        owners = leaders.find_or_open_many(stacked.leaders, len(stacked))
        table = replace(stacked.pooled(owners, leaders.index.targets), ids=np.arange(len(leaders)))
        parts = np.split(owners, np.cumsum([len(shard.table) for shard in shards])[:-1])
        links = Links.sum(
            [
                shard.links().moved(rows).scaled(self.left_since((self.n_seen, shard.now[1])))
                for shard, rows in zip(shards, parts, strict=True)
            ]
        )
        summary = replace(self, settled_links=links, next_id=len(table)).restarted(table)
        return summary.with_room() if len(table) > self.cap else summary

    def with_room(self) -> Self:
        summary = self.settle()
        table = summary.settled
        if len(table) < self.cap:
            return summary
        retired = len(table) - self.cap + max(1, int(RETIRED_SHARE * self.cap))
        kept = np.ones(len(table), bool)
        kept[np.lexsort((table.last_seen[:, 0], table.counts))[:retired]] = False
        return replace(summary.keeping(kept), n_evicted=self.n_evicted + retired)

    def links(self, recast: bool = False) -> Links:
        """Return the settled links and the window's votes.

        Settled votes were cast for older centres. With `recast`, each point in the window
        also stands in for forgotten members of its sub-cluster, and moves their votes.
        """
        if not self.window:
            return self.settled_links
        rows, owners = self.unsettled()
        points, weights = rows.points, rows.weights * self.fading.left(self.seen(rows), self.now)
        left = self.left_since(self.settled_at)
        parts = [self.settled_links.scaled(left)]
        if recast and len(self.settled):
            proxies = weights * self._forgotten_per_kept(weights, owners, left)[owners]
            old = proxies > 0
            parts.append(self._votes(points[old], -proxies[old], owners[old], self.settled))
            weights += proxies
        return Links.sum([*parts, self._votes(points, weights, owners, self.table)])

    def _votes(self, points: Floats, weights: Floats, owners: Ints, table: SubClusters) -> Votes:
        return compete(points, weights, owners, table.centers, self.eps, self.reach)

    def _forgotten_per_kept(self, weights: Floats, owners: Ints, left: float) -> Floats:
        """Return settled over window weight; 0 for a sub-cluster that the window misrepresents."""
        then, now, m = self.settled, self.table, len(self.settled)
        forgotten, kept = then.counts * left, sum_by(owners, weights, m)[:m]
        ratios = np.minimum(
            forgotten / np.maximum(kept, 1e-100), 2 * forgotten.sum() / weights.sum()
        )
        # A fair sample moves a centre by no more than chance would.
        chance = now.variances[:m] * (kept / now.counts[:m]) / np.maximum(then.sizes * left, 1)
        fair = squared_norms(now.centers[:m] - then.centers) <= 9 * chance
        return np.r_[ratios * fair, np.zeros(len(now) - m)]

    def _emptied(self) -> Self:
        links, counts = self.links(recast=True), self.table.counts
        if self.fading.half_life < np.inf:
            alive = links.weights > 1e-6 * np.minimum(counts[links.x], counts[links.y])
            links = Links(links.x[alive], links.y[alive], links.weights[alive])
        return replace(super()._emptied(), settled_links=links)
