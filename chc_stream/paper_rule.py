"""The paper's rule on a stream, in the order of `chc_ref`: leaders, centres, votes, merging.

The functions are its stages, for many points at once. `PaperSummary` runs them on a stream.
Unlike in `chc_ref.Online`, a point waits in a window, and its vote is final only when that is
flushed. By then the centres have moved, and its true rival may have appeared. So with
`window=1` the links are those of `Online`, and within one window those of `chc_ref.cluster`.
The corrections to old votes, the cap, weights and fading are ours too.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from chc_ref.competition import LEAST_DISTANCE, link_weight
from chc_stream.arrays import Floats, Ints, components, first_rows, squared_norms, sum_by
from chc_stream.summary.leaders import Leaders
from chc_stream.summary.links import Links, Votes
from chc_stream.summary.search import Index, distances_to
from chc_stream.summary.sub_clusters import SubClusters
from chc_stream.summary.summary import Summary

BLOCK = 2048  # points searched at once; reaching the cap wastes the rest of a block
RETIRED_SHARE = 0.1  # of the cap, at a time
FAINT = 1e-6  # of its lighter end: a link that has faded to less is dropped
ENOUGH_TO_WARN = 300  # points


# 1. Leaders
def follow_leaders(points: Floats, leaders: Leaders, cap: int) -> Ints:
    """Return each point's first leader within `eps`. A point with none is added to `leaders`.

    Stop at the point that would take them past `cap`.
    """
    owners = leaders.find_many(points)
    for i in np.flatnonzero(owners < 0).tolist():
        point = points[i].tolist()
        owners[i] = leaders.find(point, len(leaders))  # an earlier one of these points may lead it
        if owners[i] < 0:
            if len(leaders) >= cap:
                return owners[:i]
            owners[i] = len(leaders)
            leaders.index.add(point)
    return owners


# 2. Centres: a leader, plus its members' mean offset. `SubClusters.add_members` adds those up.


# 3. Competition
def compete(
    points: Floats, weights: Floats, owners: Ints, centers: Floats, eps: float, reach: float
) -> Votes:
    """Let each point vote for the link between its own centre and the nearest other."""
    if len(centers) < 2 or eps == 0:
        return owners[:0], owners[:0], weights[:0]
    rivals, limit = Index(centers).nearest(points, skip=owners), reach * eps
    to_own = distances_to(points, centers.take(owners, axis=0), limit)
    to_rival = distances_to(points, centers.take(rivals, axis=0), limit)
    d = np.maximum(to_own, to_rival)
    gains = weights * link_weight(np.maximum(d, LEAST_DISTANCE * eps), eps)
    return owners, rivals, np.where(d <= limit, gains, 0)


# 4. Merging
def merge(links: Links, weights: Floats, threshold: float, relative: bool = True) -> Ints:
    """Label the sub-clusters. Those that a link over its limit connects are one cluster."""
    limits = threshold * (weights[links.x] + weights[links.y]) if relative else threshold
    strong = links.weights > limits
    return components(links.x[strong], links.y[strong], len(weights))


@dataclass(frozen=True, kw_only=True)
class PaperSummary(Summary):
    """The first three stages on a stream. `PaperLearner` runs the fourth, when it is asked."""

    eps: float
    reach: float
    flushed_links: Links = field(default_factory=Links.empty)
    n_retired: int = 0  # because of the cap
    shared_leaders: Leaders | None = None  # only ever appended to, so later summaries share it

    def _assign(self, points: Floats) -> tuple[Self, Ints]:
        leaders = self.leaders()
        owners = follow_leaders(points[:BLOCK], leaders, self.cap)
        return replace(self, shared_leaders=leaders), owners

    def _with_new_leaders(self, points: Floats, owners: Ints) -> tuple[SubClusters, Ints]:
        in_new = np.flatnonzero(owners >= len(self.flushed))
        return self._open(points, in_new[first_rows(owners[in_new])], self.eps), owners

    def links(self) -> Links:
        """Add the window's votes, among the centres as they are now, to the flushed links."""
        if not self.window:
            return self.flushed_links
        points, weights, owners = self._voters()
        votes = compete(points, weights, owners, self.table.centers, self.eps, self.reach)
        return Links.combine(
            [self.flushed_links.as_votes(self.decay_since(self.flushed_at)), votes]
        )

    def _voters(self) -> tuple[Floats, Floats, Ints]:
        new, owners = self.whole_window()
        return new.points, new.weights * self.fading.decay(self.moments(new), self.now), owners

    def _empty_window(self) -> Self:
        """The window's votes join the flushed links."""
        links = Links.combine([self.links().as_votes(), *self._corrections()])
        weights = self.table.weights
        if self.fading.half_life < np.inf:
            links = links.keep(links.weights > FAINT * np.fmin(weights[links.x], weights[links.y]))
        return replace(super()._empty_window(), flushed_links=links)

    def _corrections(self) -> Iterator[Votes]:
        """Bring the votes of forgotten points up to date. This is ours, and not the paper's.

        The window is a sample of each sub-cluster. So take back what the sample would have
        voted among the old centres, and add what it votes among the new, both scaled up.
        """
        (points, weights, owners), old, new = self._voters(), self.flushed, self.table
        m, decay = len(old), self.decay_since(self.flushed_at)
        forgotten, sampled = old.weights * decay, sum_by(owners, weights, m)[:m]
        scales = forgotten / np.maximum(sampled, 1e-100)
        scales = scales.clip(max=2 * forgotten.sum() / max(weights.sum(), 1e-100))
        # A fair sample has several points, and moves its centre no further than chance would.
        chance = new.variances[:m] * sampled / new.weights[:m] / np.maximum(old.counts * decay, 1)
        is_fair = squared_norms(new.centers[:m] - old.centers) <= 9 * chance
        is_fair &= np.bincount(owners, minlength=m)[:m] > 1
        if len(rows := np.flatnonzero(np.isin(owners, np.flatnonzero(is_fair)))):
            points, weights, owners = points[rows], weights[rows], owners[rows]
            for sign, centers in (-1, old.centers), (1, new.centers):
                yield compete(
                    points, sign * weights * scales[owners], owners, centers, self.eps, self.reach
                )

    # The rest is not in the paper: the cap, merging models, saving and warnings.

    @cached_property
    def n_leaders(self) -> int:
        return max([len(self.flushed), *(int(owners.max()) + 1 for _, owners in self.window)])

    def leaders(self) -> Leaders:
        # An interrupted step may have left some in the shared ones that this summary lacks.
        if self.shared_leaders is not None and len(self.shared_leaders) == self.n_leaders:
            return self.shared_leaders
        return Leaders(self.table.leaders.copy(), self.eps)

    def with_table(self, table: SubClusters, new_rows: Ints | None = None) -> Self:
        links = self.flushed_links if new_rows is None else self.flushed_links.renumber(new_rows)
        table = replace(table, radii=np.full(len(table), self.eps))
        return replace(self, flushed=table, flushed_links=links, shared_leaders=None)

    def make_room(self) -> Self:
        """Retire the lightest sub-clusters."""
        summary = self.flush()
        table = summary.flushed
        if len(table) < self.cap:
            return summary
        retired = len(table) - self.cap + max(1, int(RETIRED_SHARE * self.cap))
        kept = np.ones(len(table), bool)
        kept[np.lexsort((table.last_seen[:, 0], table.weights))[:retired]] = False
        return replace(summary.keep(kept), n_retired=self.n_retired + retired)

    def merge_shards(self, stacked: SubClusters, shards: list[Summary]) -> Self:
        """Run the first stage again, on the shards' leaders."""
        leaders = Leaders(stacked.leaders[:0], self.eps)
        owners = follow_leaders(stacked.leaders, leaders, len(stacked))
        table = replace(stacked.pool(owners, leaders.index.targets), ids=np.arange(len(leaders)))
        parts = np.split(owners, np.cumsum([len(shard.table) for shard in shards])[:-1])
        votes = [
            shard.links().renumber(rows).as_votes(self.decay_since((self.n_seen, shard.now[1])))
            for shard, rows in zip(shards, parts, strict=True)
        ]
        merged = replace(self.with_table(table), next_id=len(table))
        merged = replace(merged, flushed_links=Links.combine(votes))
        return merged.make_room() if len(table) > self.cap else merged

    def own_parts(self) -> dict[str, Any]:
        links = {f"links_{name}": array for name, array in vars(self.flushed_links).items()}
        return links | {"n_retired": np.array(self.n_retired)}

    def with_own_parts(self, parts: Mapping[str, Any]) -> Self:
        x, y, owners = parts["links_x"], parts["links_y"], self.whole_window()[1]
        skipped = np.setdiff1d(np.arange(len(self.flushed), self.n_leaders), owners)
        if (
            len(skipped)
            or (owners < 0).any()
            or not ((x >= 0) & (x < y) & (y < len(self.flushed))).all()
        ):
            raise ValueError("a link or a point names a sub-cluster that is not there")
        links = Links(x, y, parts["links_weights"])
        return replace(self, flushed_links=links, n_retired=int(parts["n_retired"]))

    def warnings(self) -> Iterator[tuple[str, str]]:
        advice = "Leave eps out to have the radius chosen from the data."
        ever_opened = self.next_id + self.n_leaders - len(self.flushed)
        if self.n_seen >= ENOUGH_TO_WARN:
            if ever_opened > 0.9 * self.n_seen:
                yield "eps", f"eps is so small that nearly every point leads. {advice}"
            elif ever_opened == 1 and self.table.variances[0] > 0:
                yield "eps", f"eps is so large that one point leads all the others. {advice}"
        if self.n_retired:
            reached = f"The summary reached its cap of {self.cap:,} sub-clusters"
            yield "cap", f"{reached}, so the lightest retire. Raise max_sub_clusters or eps."
