"""What both kinds of summary share: a table of sub-clusters, a window, and fading.

A point is assigned to a sub-cluster as it arrives, and kept in the window. A flush adds the
window's points to the table, and forgets them. Flushes come at places that the points alone
decide, so the cut into batches cannot change even a rounding.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, nan
from typing import Any, ClassVar, Self

import numpy as np

from chc_stream.arrays import Bools, Floats, Ints, padded
from chc_stream.summary.links import Links
from chc_stream.summary.sub_clusters import SubClusters

IDLE_HALF_LIVES = 5
LEAST_INTERVAL = 32  # points between flushes, however short the half-life
MOST_PIECES = 8  # of a window, which is concatenated whenever it is read

Moment = tuple[int, float]  # a count of points, and the latest time or NaN


@dataclass(frozen=True)
class WeightedPoints:
    """Points with their weights and times. A time is in seconds, or NaN."""

    points: Floats
    weights: Floats
    times: Floats

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, part: slice) -> "WeightedPoints":
        return WeightedPoints(self.points[part], self.weights[part], self.times[part])


@dataclass(frozen=True)
class Fading:
    """Exponential decay of weights: by the count of points, or if `timed` by their times."""

    half_life: float = inf
    timed: bool = False

    def ages(self, moments: Floats, now: Moment) -> Floats:
        """Return how many half-lives ago each moment was."""
        clock = int(self.timed)
        with np.errstate(over="ignore"):
            return np.fmax((now[clock] - moments[..., clock]) / self.half_life, 0)

    def decay(self, moments: Floats | Moment, now: Moment) -> Floats:
        """Return the share of its weight that a point of each moment has left. It is never 0."""
        moments = np.asarray(moments)
        if self.half_life == inf:
            return np.ones(moments.shape[:-1])
        return np.exp2(-np.minimum(self.ages(moments, now), 200))


@dataclass(frozen=True, kw_only=True)
class Summary(ABC):
    """Points in, sub-clusters and links out. Methods return a new summary."""

    least_count: ClassVar[float] = 0.0  # a sub-cluster that has faded to fewer points retires

    cap: int
    largest_cap: int  # a folding summary raises its cap up to here
    window_size: int
    fading: Fading
    flushed: SubClusters  # the table as it was at the last flush
    flushed_at: Moment = (0, nan)
    window: tuple[tuple[WeightedPoints, Ints], ...] = ()  # with each point's row, its "owner"
    now: Moment = (0, nan)
    next_id: int = 0

    @abstractmethod
    def _assign(self, points: Floats) -> tuple[Self, Ints]:
        """Find the owners of the first points, until the cap is reached."""

    @abstractmethod
    def _with_new_leaders(self, points: Floats, owners: Ints) -> tuple[SubClusters, Ints]:
        """Add the sub-clusters that the window opened, still empty. Return each point's row."""

    @abstractmethod
    def links(self) -> Links:
        """Return the links between the rows of `table`."""

    @abstractmethod
    def make_room(self) -> Self:
        """Flush, and get below the cap."""

    @abstractmethod
    def with_table(self, table: SubClusters, new_rows: Ints | None = None) -> Self:
        """Replace the flushed table. The old row `i` is now `new_rows[i]`, or gone if -1."""

    @abstractmethod
    def merge_shards(self, stacked: SubClusters, shards: "list[Summary]") -> Self:
        """Fill this empty summary with the shards, whose tables are `stacked`."""

    @abstractmethod
    def own_parts(self) -> dict[str, Any]:
        """Return, for a saved file, the arrays that only this kind of summary has."""

    @abstractmethod
    def with_own_parts(self, parts: Mapping[str, Any]) -> Self:
        """Undo `own_parts`, or raise a `ValueError` if they do not fit the rest."""

    def warnings(self) -> Iterator[tuple[str, str]]:
        """Yield the kind and the text of each warning about settings that do not suit the data."""
        return iter(())

    @property
    def n_seen(self) -> int:
        return self.now[0]

    @property
    def width(self) -> int:
        return self.flushed.leaders.shape[1]

    @property
    def flush_interval(self) -> int:
        """Under fading it is shorter than the window, so that old sub-clusters retire promptly."""
        half_life = inf if self.fading.timed else self.fading.half_life
        return int(min(self.window_size, max(half_life / 2, LEAST_INTERVAL)))

    def add(self, new: WeightedPoints) -> Self:
        """Put some of the first points in the window, and at least one."""
        summary, owners = self._assign(new.points)
        if not len(owners):
            return self.make_room().add(new)
        new = new[: len(owners)]
        new = WeightedPoints(new.points.copy(), new.weights.copy(), new.times.copy())
        now = self.n_seen + len(new), float(np.fmax.reduce(new.times, initial=self.now[1]))
        earlier = self.window if len(self.window) < MOST_PIECES else (self.whole_window(),)
        return replace(summary, window=(*earlier, (new, owners)), now=now)

    def whole_window(self) -> tuple[WeightedPoints, Ints]:
        """Return the window's points and their owners, in one piece."""
        if len(self.window) == 1:
            return self.window[0]
        nothing = np.empty((0, self.width)), np.empty(0), np.empty(0), np.empty(0, np.int64)
        pieces = ((p.points, p.weights, p.times, owners) for p, owners in self.window)
        points, weights, times, owners = map(np.concatenate, zip(nothing, *pieces, strict=True))
        return WeightedPoints(points, weights, times), owners

    def moments(self, newest: WeightedPoints) -> Floats:
        """Return the place in the stream, from 1, and the time of each of the newest points."""
        return np.array([np.arange(self.n_seen - len(newest), self.n_seen) + 1, newest.times]).T

    def decay_since(self, then: Moment) -> float:
        return float(self.fading.decay(then, self.now))

    @cached_property
    def table(self) -> SubClusters:
        """The sub-clusters as they are now: the flushed ones, with the window's points added."""
        if not self.window:
            return self.flushed
        new, owners = self.whole_window()
        table, owners = self._with_new_leaders(new.points, owners)
        table, moments = table.fade(self.decay_since(self.flushed_at)), self.moments(new)
        left = self.fading.decay(moments, self.now)
        return table.add_members(owners, new.points, new.weights * left, left, 0, moments, moments)

    def _open(self, points: Floats, leading: Ints, radius: float) -> SubClusters:
        """Return the flushed table, and an empty sub-cluster for these of the window's points."""
        if not len(leading):
            return self.flushed
        ids, places = self.next_id + np.arange(len(leading)), self.flushed_at[0] + leading
        opened = SubClusters.empty(ids, points[leading], radius, places)
        return SubClusters.stack([self.flushed, opened])

    def _empty_window(self) -> Self:
        next_id = self.next_id + len(self.table) - len(self.flushed)
        return replace(self, flushed=self.table, flushed_at=self.now, window=(), next_id=next_id)

    def flush(self) -> Self:
        """Forget the window's points, and retire the sub-clusters that have faded."""
        summary, table = self._empty_window(), self.table
        idle = self.fading.ages(table.last_seen, self.now) > IDLE_HALF_LIVES
        # With equal weights, whatever is idle is also this light.
        faded = idle & (table.weights < table.weights.sum() / 2**IDLE_HALF_LIVES)
        faded |= table.counts < self.least_count * min(table.counts.max(initial=0), 1)
        return summary.keep(~faded) if faded.any() else summary

    def keep(self, kept: Bools) -> Self:
        new_rows = np.where(kept, kept.cumsum() - 1, -1)
        return self.with_table(self.flushed.take(np.flatnonzero(kept)), new_rows)

    def pad(self, width: int) -> Self:
        """Add features that have been 0 so far."""
        window = ((replace(p, points=padded(p.points, width)), rows) for p, rows in self.window)
        return replace(self, window=tuple(window)).with_table(self.flushed.pad(width))

    def rescale(self, factors: Floats) -> Self:
        """Flush, and multiply each feature by its factor."""
        summary = self.flush()
        return summary.with_table(summary.flushed.rescale(factors))
