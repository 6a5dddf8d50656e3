"""What both kinds of summary share: a table of sub-clusters, a window, and fading.

A point is given to a leader as it arrives, and waits in the window. When the window
settles, its points are added to their sub-clusters and forgotten. Since that happens at
places which the points alone decide, the cut into batches cannot change even a rounding.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, nan
from typing import ClassVar, Self

import numpy as np

from chc_stream.arrays import Bools, Floats, Ints, padded
from chc_stream.summary.links import Links
from chc_stream.summary.sub_clusters import SubClusters

IDLE_HALF_LIVES = 5
LEAST_STRIDE = 32  # points
MOST_PIECES = 8  # of a window, which is joined whenever it is read


@dataclass(frozen=True)
class Rows:
    """Points with their weights and times. A time is in seconds, or NaN."""

    points: Floats
    weights: Floats
    times: Floats

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, part: slice) -> "Rows":
        return Rows(self.points[part], self.weights[part], self.times[part])


@dataclass(frozen=True)
class Fading:
    """How weight fades: by the count of points, or if `timed` by their times."""

    half_life: float = inf
    timed: bool = False

    def ages(self, seen: Floats, now: tuple[float, float]) -> Floats:
        """Return how many half-lives ago each (place, time) was."""
        clock = int(self.timed)
        with np.errstate(over="ignore"):
            return np.nan_to_num((now[clock] - seen[..., clock]) / self.half_life)

    def left(self, seen: Floats, now: tuple[float, float]) -> Floats:
        """Return what is left of a weight. It never reaches 0."""
        if self.half_life == inf:
            return np.ones(seen.shape[:-1])
        return np.exp2(-np.minimum(self.ages(seen, now), 200))


@dataclass(frozen=True, kw_only=True)
class Summary(ABC):
    """Points in, sub-clusters and links out. Never changed in place."""

    least_size: ClassVar[float] = 0.0  # in points: a sub-cluster that has faded to less retires

    cap: int
    window_size: int
    fading: Fading
    settled: SubClusters
    settled_at: tuple[int, float] = (0, nan)
    window: tuple[tuple[Rows, Ints], ...] = ()  # with the row of each point's sub-cluster
    now: tuple[int, float] = (0, nan)  # the count of points, and the latest time
    next_id: int = 0

    @abstractmethod
    def _follow(self, points: Floats) -> tuple[Self, Ints]:
        """Find the sub-cluster of as many of the first points as there is room for."""

    @abstractmethod
    def _with_newcomers(self, points: Floats, owners: Ints) -> tuple[SubClusters, Ints]:
        """Add the sub-clusters that the window opened, still empty. Return each point's row."""

    @abstractmethod
    def with_room(self) -> Self:
        """Settle, and get below the cap."""

    @abstractmethod
    def links(self) -> Links:
        """Return the links between the rows of `table`."""

    @abstractmethod
    def restarted(self, table: SubClusters, new_rows: Ints | None = None) -> Self:
        """Take this table as settled. The old row `i` is now `new_rows[i]`, or gone if -1."""

    @abstractmethod
    def of_shards(self, stacked: SubClusters, shards: "list[Summary]") -> Self:
        """Fill this empty summary with the shards, whose tables are `stacked`."""

    @property
    @abstractmethod
    def radius(self) -> float:
        """How far a typical leader reaches."""

    @property
    def n_seen(self) -> int:
        return self.now[0]

    @property
    def width(self) -> int:
        return self.settled.leaders.shape[1]

    @property
    def stride(self) -> int:
        """How often the window settles. What has faded must retire promptly."""
        half_life = inf if self.fading.timed else self.fading.half_life
        return int(min(self.window_size, max(half_life / 2, LEAST_STRIDE)))

    def add(self, rows: Rows) -> Self:
        """Take in some of the first rows, and at least one."""
        summary, owners = self._follow(rows.points)
        if not len(owners):
            return self.with_room().add(rows)
        taken = rows[: len(owners)]
        taken = Rows(taken.points.copy(), taken.weights.copy(), taken.times.copy())
        now = self.n_seen + len(taken), float(np.fmax.reduce(taken.times, initial=self.now[1]))
        earlier = self.window if len(self.window) < MOST_PIECES else (self.unsettled(),)
        return replace(summary, window=(*earlier, (taken, owners)), now=now)

    def unsettled(self) -> tuple[Rows, Ints]:
        """Return the window in one piece."""
        nothing = Rows(np.empty((0, self.width)), np.empty(0), np.empty(0)), np.empty(0, np.int64)
        parts = ((r.points, r.weights, r.times, owners) for r, owners in (nothing, *self.window))
        points, weights, times, owners = map(np.concatenate, zip(*parts, strict=True))
        return Rows(points, weights, times), owners

    def seen(self, rows: Rows) -> Floats:
        """Return the place and time of each of the newest rows."""
        return np.array([np.arange(self.n_seen - len(rows), self.n_seen) + 1, rows.times]).T

    def left_since(self, then: tuple[int, float]) -> float:
        return float(self.fading.left(np.array(then), self.now))

    @cached_property
    def table(self) -> SubClusters:
        """The sub-clusters as they are now, the window included."""
        if not self.window:
            return self.settled
        rows, owners = self.unsettled()
        table, owners = self._with_newcomers(rows.points, owners)
        seen = self.seen(rows)
        left = self.fading.left(seen, self.now)
        table = table.faded(self.left_since(self.settled_at))
        return table.joined(owners, rows.points, rows.weights * left, left, 0.0, seen, seen)

    def _opened(self, leaders: Floats, radius: Floats | float) -> SubClusters:
        if not len(leaders):
            return self.settled
        new = SubClusters.empty(self.next_id + np.arange(len(leaders)), leaders, radius)
        return SubClusters.stack([self.settled, new])

    def _emptied(self) -> Self:
        next_id = self.next_id + len(self.table) - len(self.settled)
        return replace(self, settled=self.table, settled_at=self.now, window=(), next_id=next_id)

    def settle(self) -> Self:
        """Forget the window's points, and retire what has faded."""
        summary, table = self._emptied(), self.table
        idle = self.fading.ages(table.last_seen, self.now) > IDLE_HALF_LIVES
        # With equal weights, whatever is idle is also this light.
        faded = idle & (table.counts < table.counts.sum() / 2**IDLE_HALF_LIVES)
        faded |= table.sizes < self.least_size * min(table.sizes.max(initial=0), 1)
        return summary.keeping(~faded) if faded.any() else summary

    def keeping(self, kept: Bools) -> Self:
        new_rows = np.where(kept, kept.cumsum() - 1, -1)
        return self.restarted(self.settled.take(np.flatnonzero(kept)), new_rows)

    def widened(self, width: int) -> Self:
        """Add features that have been 0 so far."""
        rows, owners = self.unsettled()
        window = ((replace(rows, points=padded(rows.points, width)), owners),) * bool(len(rows))
        return replace(self, window=window).restarted(self.settled.widened(width))

    def stretched(self, factors: Floats) -> Self:
        """Settle, and multiply each feature by its factor."""
        summary = self.settle()
        return summary.restarted(summary.settled.stretched(factors))
