"""All that a model has learned, and the step by which points join its summary.

A state is never changed in place. So a step that is cut short, by Ctrl-C or for want of
memory, leaves the model as it was before the step.
"""

from dataclasses import dataclass, replace
from math import inf

import numpy as np

from chc_stream.arrays import Floats, padded
from chc_stream.identity import Clusters
from chc_stream.inputs.space import Space
from chc_stream.summary.summary import LEAST_INTERVAL, Summary, WeightedPoints

FIRST_CHECKPOINT = 64


@dataclass(frozen=True)
class State:
    """At a checkpoint the scales are updated, and a full window is flushed.

    Checkpoints come each time the stream has grown by half, and at least once a window.
    """

    space: Space
    summary: Summary
    clusters: Clusters  # as last chosen
    arrivals: Floats  # the points since then that lay far from all centres
    next_checkpoint: int
    next_time: float = -inf  # with a half-life in time, a checkpoint is also due after this
    next_choice: int = 1
    earliest_choice: int = -(1 << 30)  # a choice cannot be brought forward to before this

    @classmethod
    def empty(cls, space: Space, summary: Summary) -> "State":
        nowhere, first = np.empty((0, summary.width)), min(FIRST_CHECKPOINT, summary.flush_interval)
        return cls(space, summary, Clusters(centers=nowhere), nowhere, first)

    @property
    def n_seen(self) -> int:
        return self.summary.n_seen

    def with_space(self, space: Space) -> "State":
        """Move to a space that may have more features, or its first times."""
        if space.features is self.space.features and space.time_kind == self.space.time_kind:
            return self
        if space.width == self.summary.width:
            return replace(self, space=space)
        return replace(
            self,
            space=space,
            summary=self.summary.pad(space.width),
            clusters=replace(self.clusters, centers=padded(self.clusters.centers, space.width)),
            arrivals=padded(self.arrivals, space.width),
        )

    @property
    def next_stop(self) -> int:
        """The next count of points at which there may be a checkpoint, or new scales."""
        n, stop = self.n_seen, self.next_checkpoint
        if self.space.scaling and n < FIRST_CHECKPOINT:
            stop = min(stop, 1 << n.bit_length())  # the first scales soon go out of date
        return stop

    def add(self, new: WeightedPoints) -> "State":
        """Add the first points to the summary, at most up to the next checkpoint."""
        new, timed = new[: self.next_stop - self.n_seen], self.summary.fading.timed
        if timed:
            new = new[: self._count_until_next_time(new.times)]
        summary = self.summary.add(replace(new, points=self.space.inside(new.points)))
        space, n = self.space, summary.n_seen
        if space.scaling:
            space = replace(space, scaling=space.scaling.add(new.points[: n - self.n_seen]))
        state = replace(self, space=space, summary=summary)
        if timed and n % LEAST_INTERVAL == 0 and summary.now[1] >= self.next_time:
            return replace(state.checkpoint(flush=True), next_choice=n)
        if n == self.next_checkpoint:
            return state.checkpoint(flush=n % summary.flush_interval == 0)
        return state._rescale() if n == self.next_stop else state

    def _count_until_next_time(self, times: Floats) -> int:
        """The clock is only looked at every `LEAST_INTERVAL` points."""
        due = np.fmax(times, self.summary.now[1]) >= self.next_time
        first = self.n_seen + (int(due.argmax()) if due.any() else len(times))
        return (first // LEAST_INTERVAL + 1) * LEAST_INTERVAL - self.n_seen

    def _rescale(self) -> "State":
        """Update the scales, for the old points as for those to come. That calls for a choice."""
        old = self.space.scaling
        if old is None or (new := old.update()) is old:
            return self
        factors = old.scales / new.scales
        return replace(
            self,
            space=replace(self.space, scaling=new),
            summary=self.summary.rescale(factors),
            clusters=self.clusters.rescale(factors),
            arrivals=self.arrivals[:0],
            next_choice=self.n_seen,
        )

    def checkpoint(self, flush: bool) -> "State":
        state = self._rescale()
        summary = state.summary.flush() if flush else state.summary
        n, interval, next_time = summary.n_seen, summary.flush_interval, self.next_time
        if flush and summary.fading.timed:
            next_time = summary.now[1] + summary.fading.half_life / 2
        next_checkpoint = min(n + max(n // 2, LEAST_INTERVAL), n + interval - n % interval)
        return replace(state, summary=summary, next_checkpoint=next_checkpoint, next_time=next_time)
