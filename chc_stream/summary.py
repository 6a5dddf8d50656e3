"""The bounded summary of a stream: sub-clusters, their links, and a window of recent points.

A point is given to its leader as it arrives, and from then on counts towards that
centre. Its vote is different: cast once, it would name a rival that may not be the
true one yet. So the newest points wait in a window, where their votes follow the
centres, until the window fills and `settle` makes them final.
"""

from array import array
from dataclasses import replace
from typing import Any

import numpy as np

from chc_stream.arrays import Floats, Ints, squared_norms, sum_by
from chc_stream.leaders import Leaders
from chc_stream.links import Links, compete
from chc_stream.search import distances_to
from chc_stream.sub_clusters import SubClusters

Window = tuple[Floats, Floats, Ints]  # points, their weights, their sub-clusters' rows

BLOCK = 2048  # points searched at once; reaching the cap wastes the rest of a block
GROWTH = 1.02  # the least by which an automatic radius grows at the cap
SAMPLED_AFTER, SAMPLE_STEP = 30_000, 17
CROWDED_SHARE = 0.1  # of a window
IDLE_HALF_LIVES = 5
RETIRED_SHARE = 0.1  # of the cap, at a time


class Summary:
    """Points in, weighted sub-clusters and links out. `table` and `links` only read."""

    def __init__(
        self, width: int, eps: float | None, reach: float, half_life: float | None, cap: int
    ) -> None:
        self.automatic = eps is None
        self.reach, self.half_life, self.cap = reach, half_life, cap
        self.n_seen = self.next_id = self.n_evicted = 0
        nothing = SubClusters.of_points(np.empty((0, width)), np.empty(0), np.empty(0))
        self.restart(nothing, Links.empty(), eps or 0.0)

    def restart(
        self, table: SubClusters, links: Links, radius: float, window: Window | None = None
    ) -> None:
        """Take this as all that is settled, and this, if any, as the window."""
        self._empty_window(table, links)
        positions = table.leaders
        if window is not None:
            self._extend_window(*window)
            # A sub-cluster that opened in the window is led by its first point.
            rows, first = np.unique(window[2], return_index=True)
            positions = np.concatenate([positions, window[0][first[rows >= len(table)]]])
        self.leaders = Leaders(positions, radius, first=not self.automatic)

    def mark(self) -> tuple[Any, ...]:
        """Note the state. Its parts are only ever replaced or appended to, so none is copied."""
        return (
            self.n_seen, self.next_id, self.n_evicted, self.settled, self.settled_links,
            self.leaders, self.points, self.weights, self.owners, len(self.owners),
        )  # fmt: skip

    def return_to(self, mark: tuple[Any, ...]) -> None:
        """Forget all that has happened since `mark`."""
        self.n_seen, self.next_id, self.n_evicted, table, links, leaders, *window, n = mark
        points, weights, owners = map(np.array, window)
        width = table.leaders.shape[1]
        points = points[: n * width].reshape(n, width)
        self.restart(table, links, leaders.radius, (points, weights[:n], owners[:n]))

    def widen(self, width: int) -> None:
        """Add features that have been 0 so far."""
        zeros = ((0, 0), (0, width - self.width))
        table, (points, weights, owners) = self.settled, self.window()
        table = replace(
            table, leaders=np.pad(table.leaders, zeros), offsets=np.pad(table.offsets, zeros)
        )
        self.restart(
            table, self.settled_links, self.radius, (np.pad(points, zeros), weights, owners)
        )

    def _empty_window(self, table: SubClusters, links: Links) -> None:
        self.settled, self.settled_links = table, links
        self.points, self.weights, self.owners = array("d"), array("d"), array("q")
        self._current: tuple[int, SubClusters] | None = None

    @property
    def radius(self) -> float:
        return self.leaders.radius

    @property
    def width(self) -> int:
        return self.leaders.index.width

    def add_one(self, point: list[float], weight: float) -> None:
        while (owner := self.leaders.find_or_open(point, self.cap)) < 0:
            self.make_room()
        self.points.fromlist(point)
        self.weights.append(weight)
        self.owners.append(owner)
        self.n_seen += 1

    def add_many(self, points: Floats, weights: Floats) -> None:
        while len(points):
            owners = self.leaders.find_or_open_many(points[:BLOCK], self.cap)
            taken = len(owners)
            self._extend_window(points[:taken], weights[:taken], owners)
            self.n_seen += taken
            if taken < min(BLOCK, len(points)):
                self.make_room()
            points, weights = points[taken:], weights[taken:]

    def _extend_window(self, points: Floats, weights: Floats, owners: Ints) -> None:
        self.points.frombytes(points.tobytes())
        self.weights.frombytes(weights.tobytes())
        self.owners.frombytes(owners.astype(np.int64).tobytes())

    def window(self) -> Window:
        """Return copies of the window's points, weights and sub-cluster rows."""
        points = np.array(self.points).reshape(len(self.owners), self.width)
        return points, np.array(self.weights), np.array(self.owners)

    def fading(self, age: Floats | int) -> Floats:
        """Return what is left of a weight after `age` points. It never reaches 0."""
        return np.exp2(-np.minimum(age / (self.half_life or np.inf), 200))

    def table(self) -> SubClusters:
        """Return the sub-clusters as they are now, the window included."""
        if not self.owners:
            return self.settled
        if self._current is None or self._current[0] != self.n_seen:
            points, weights, owners = self.window()
            n, m = len(points), len(self.settled)
            places = np.arange(self.n_seen - n + 1, self.n_seen + 1, dtype=np.float64)
            rows = SubClusters.stack([self.settled, SubClusters.of_points(points, weights, places)])
            if self.half_life:
                rows = rows.faded(self.fading(np.r_[np.full(m, n), self.n_seen - places]))
            ids = np.r_[self.settled.ids, self.next_id + np.arange(len(self.leaders) - m)]
            table = rows.pool(np.r_[np.arange(m), owners], ids, self.leaders.index.targets)
            self._current = self.n_seen, table
        return self._current[1]

    def links(self, recast: bool = False) -> Links:
        """Return the links as they are now: the settled ones, and the window's votes.

        Settled votes were cast for older centres. With `recast`, each point in the window
        also stands in for forgotten members of its sub-cluster, and moves their votes.
        """
        if not self.owners:
            return self.settled_links
        points, weights, owners = self.window()
        weights *= self.fading(np.arange(len(points), dtype=float)[::-1])
        fading = float(self.fading(len(points)))
        parts = [self.settled_links.scaled(fading)]
        if self.automatic and self.n_seen > SAMPLED_AFTER:
            # Nothing depends on these links, so on a long stream a sample of points votes.
            voters = slice(None, None, SAMPLE_STEP)
            scale = weights.sum() / weights[voters].sum()
            points, weights, owners = points[voters], weights[voters] * scale, owners[voters]
        elif recast and len(self.settled):
            proxies = weights * self._forgotten_per_kept(weights, owners, fading)[owners]
            old = proxies > 0
            parts.append(self._votes(points[old], -proxies[old], owners[old], self.settled))
            weights += proxies
        return Links.sum([*parts, self._votes(points, weights, owners, self.table())])

    def _votes(self, points: Floats, weights: Floats, owners: Ints, table: SubClusters) -> Links:
        return compete(points, weights, owners, table.centers, self.radius, self.reach)

    def _forgotten_per_kept(self, weights: Floats, owners: Ints, fading: float) -> Floats:
        """Return settled over window weight; 0 for a sub-cluster that the window misrepresents."""
        then, now, m = self.settled, self.table(), len(self.settled)
        forgotten, kept = then.counts * fading, sum_by(owners, weights, m)[:m]
        ratios = np.minimum(
            forgotten / np.maximum(kept, 1e-100), 2 * forgotten.sum() / weights.sum()
        )
        # A fair sample moves a centre by no more than chance would.
        chance = now.variances[:m] * (kept / now.counts[:m]) / np.maximum(then.hits * fading, 1)
        fair = squared_norms(now.centers[:m] - then.centers) <= 9 * chance
        return np.r_[ratios * fair, np.zeros(len(now) - m)]

    def settle(self) -> None:
        """Make the window's votes final, forget its points, and retire what has faded."""
        # Recasting costs a second search, and only the paper's rule depends on the links.
        table, links = self.table(), self.links(recast=not self.automatic)
        finer = self._finer_radius() if self.automatic else None
        self.next_id += len(table) - len(self.settled)
        self._empty_window(table, links)
        if finer:
            self.restart(table, links, finer)
        if self.half_life and len(table):
            self._retire_faded(self.half_life)

    def _finer_radius(self) -> float | None:
        """Return a smaller radius if one sub-cluster is swallowing much finer structure."""
        points, _, owners = self.window()
        if len(owners) < 32:
            return None
        members = points[owners == np.bincount(owners).argmax()]
        if len(members) < max(16, CROWDED_SHARE * len(owners)):
            return None
        apart = float(np.median(distances_to(members[1:], members[:-1])))
        return apart / 8 if 1e-149 < apart < self.radius / 2 else None

    def _retire_faded(self, half_life: float) -> None:
        table, links = self.settled, self.settled_links
        alive = links.weights > 1e-6 * np.minimum(table.counts[links.x], table.counts[links.y])
        self.settled_links = replace(links, weights=links.weights * alive)
        idle = self.n_seen - table.last_seen > IDLE_HALF_LIVES * half_life
        # With equal weights, whatever is idle is also this light.
        faded = idle & (table.counts < table.counts.sum() / 2**IDLE_HALF_LIVES)
        if faded.any():
            # A summary that fading has thinned out can afford a finer radius again.
            roomy = self.automatic and len(table) < self.cap / 2
            self._keep(np.flatnonzero(~faded), self.radius * (0.8 if roomy else 1))

    def _keep(self, rows: Ints, radius: float) -> None:
        new_rows = np.full(len(self.settled), -1)
        new_rows[rows] = np.arange(len(rows))
        self.restart(self.settled.take(rows), self.settled_links.moved(new_rows), radius)

    def make_room(self) -> None:
        """Get below the cap: grow an automatic radius, or retire the lightest sub-clusters."""
        self.settle()
        table = self.settled
        if len(table) < self.cap:
            return
        if self.automatic:
            table, new_rows, merged_at = table.coarsen()
            radius = max(self.radius * GROWTH, merged_at)
            self.restart(table, self.settled_links.moved(new_rows), radius)
        else:
            retired = len(table) - self.cap + max(1, int(RETIRED_SHARE * self.cap))
            self.n_evicted += retired
            self._keep(np.sort(np.lexsort((table.last_seen, table.counts))[retired:]), self.radius)
