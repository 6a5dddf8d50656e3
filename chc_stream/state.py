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
from chc_stream.summary.summary import LEAST_STRIDE, Rows, Summary

FIRST_CHECKPOINT = 64


@dataclass(frozen=True)
class State:
    """A checkpoint renews the scales and settles the window. The points alone decide when."""

    space: Space
    summary: Summary
    clusters: Clusters  # as last chosen
    arrivals: Floats  # the points that have come to new places since then
    next_checkpoint: int
    next_time: float = -inf  # with a half-life in time, a checkpoint is also due after this
    next_choice: int = 1
    rest_until: int = -(1 << 30)  # no earlier point can bring a choice forward

    @classmethod
    def empty(cls, space: Space, summary: Summary) -> "State":
        nowhere, first = np.empty((0, summary.width)), min(FIRST_CHECKPOINT, summary.stride)
        return cls(space, summary, Clusters(centers=nowhere), nowhere, first)

    @property
    def n_seen(self) -> int:
        return self.summary.n_seen

    def within(self, space: Space) -> "State":
        """Move to a space that may have more features, or its first times."""
        if space.features is self.space.features and space.time_kind == self.space.time_kind:
            return self
        if space.width == self.summary.width:
            return replace(self, space=space)
        return replace(
            self,
            space=space,
            summary=self.summary.widened(space.width),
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

    def after_some(self, rows: Rows) -> "State":
        """Add the first rows to the summary, at most up to the next checkpoint."""
        rows = rows[: self.next_stop - self.n_seen]
        if self.summary.fading.timed:
            rows = rows[: self._until_overdue(rows.times)]
        summary = self.summary.add(replace(rows, points=self.space.inside(rows.points)))
        space, n = self.space, summary.n_seen
        if space.scaling:
            space = replace(space, scaling=space.scaling.including(rows.points[: n - self.n_seen]))
        state = replace(self, space=space, summary=summary)
        if summary.fading.timed and n % LEAST_STRIDE == 0 and summary.now[1] >= self.next_time:
            return replace(state.checkpoint(settle=True), next_choice=n)
        if n == self.next_checkpoint:
            return state.checkpoint(settle=n % summary.stride == 0)
        return state._rescaled() if n == self.next_stop else state

    def _until_overdue(self, times: Floats) -> int:
        """Count the rows up to the first whole stride that ends after `next_time`."""
        due = np.fmax(times, self.summary.now[1]) >= self.next_time
        first = self.n_seen + (int(due.argmax()) if due.any() else len(times))
        return (first // LEAST_STRIDE + 1) * LEAST_STRIDE - self.n_seen

    def _rescaled(self) -> "State":
        """Renew the scales, for the old points as for those to come. That calls for a choice."""
        old = self.space.scaling
        if old is None or (new := old.renewed()) is old:
            return self
        factors = old.scales / new.scales
        return replace(
            self,
            space=replace(self.space, scaling=new),
            summary=self.summary.stretched(factors),
            clusters=self.clusters.stretched(factors),
            arrivals=self.arrivals[:0],
            next_choice=self.n_seen,
        )

    def checkpoint(self, settle: bool) -> "State":
        state = self._rescaled()
        summary = state.summary.settle() if settle else state.summary
        n, stride, next_time = summary.n_seen, summary.stride, self.next_time
        if settle and summary.fading.timed:
            next_time = summary.now[1] + summary.fading.half_life / 2
        next_checkpoint = min(n + max(n // 2, LEAST_STRIDE), n + stride - n % stride)
        return replace(state, summary=summary, next_checkpoint=next_checkpoint, next_time=next_time)
