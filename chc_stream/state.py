"""All that a model has learned, and the step from one such state to the next.

A state is never changed in place. So a step that is cut short, by Ctrl-C or for want of
memory, leaves the model as it was before the step.
"""

from dataclasses import dataclass, replace
from math import inf

import numpy as np

from chc_stream.arrays import Floats, padded
from chc_stream.inputs.space import Space
from chc_stream.rules.rule import Commit, Rule
from chc_stream.summary.summary import LEAST_STRIDE, Rows, Summary

FIRST_CHECKPOINT = 64


@dataclass(frozen=True)
class State:
    space: Space
    summary: Summary
    rule: Rule
    commit: Commit
    next_checkpoint: int
    next_time: float = -inf  # with a half-life in time, a checkpoint is also due after this

    @classmethod
    def empty(cls, space: Space, summary: Summary, rule: Rule) -> "State":
        return cls(space, summary, rule, Commit(), min(FIRST_CHECKPOINT, summary.stride))

    def within(self, space: Space) -> "State":
        """Move to a space that may have more features."""
        if space is self.space:
            return self
        summary, commit = self.summary, self.commit
        if space.width > summary.width:
            summary = summary.widened(space.width)
            commit = commit.mapped(lambda points: padded(points, space.width))
        return replace(self, space=space, summary=summary, commit=commit)

    def under(self, rule: Rule) -> "State":
        """Change the rule, and commit what it makes of the summary."""
        commit = Commit(self.commit.clusters)
        if self.summary.n_seen:
            commit = rule.afresh(self.summary, commit)
        return replace(self, rule=rule, commit=commit)

    def after_some(self, rows: Rows) -> "State":
        """Learn the first rows, up to the next place at which something must be decided."""
        rows = rows[: self._until_stop(rows.times)]
        inside = replace(rows, points=self.space.inside(rows.points))
        summary = self.summary.add(inside)
        commit, alarm = self.rule.watch(summary, self.commit)
        if alarm:
            summary = self.summary.add(inside[:alarm])
            commit = self.rule.announce(summary, commit)
        space, n = self.space, summary.n_seen
        if space.scaling:
            learned = rows.points[: n - self.summary.n_seen]
            space = replace(space, scaling=space.scaling.including(learned))
        state = State(space, summary, self.rule, commit, self.next_checkpoint, self.next_time)
        overdue = (
            summary.fading.timed and n % LEAST_STRIDE == 0 and summary.now[1] >= self.next_time
        )
        if n == self.next_checkpoint or overdue:
            return state.checkpoint(settle=overdue or n % summary.stride == 0)
        return state._rescaled() if n < FIRST_CHECKPOINT and n.bit_count() == 1 else state

    def _until_stop(self, times: Floats) -> int:
        n = self.summary.n_seen
        stop = self.next_checkpoint
        if self.space.scaling and n < FIRST_CHECKPOINT:
            stop = min(stop, 1 << n.bit_length())  # the first scales soon go out of date
        if self.summary.fading.timed:
            due = np.fmax(times[: stop - n], self.summary.now[1]) >= self.next_time
            if due.any():
                stop = min(stop, ((n + int(due.argmax())) // LEAST_STRIDE + 1) * LEAST_STRIDE)
        return stop - n

    def _rescaled(self) -> "State":
        """Renew the scales, for the old points as for those to come."""
        old = self.space.scaling
        if old is None or (new := old.renewed()) is old:
            return self
        factors = old.scales / new.scales
        summary = self.summary.stretched(factors)
        commit = (
            self.rule.afresh(summary, self.commit) if self.commit.clusters.at[0] else self.commit
        )
        return replace(self, space=replace(self.space, scaling=new), summary=summary, commit=commit)

    def checkpoint(self, settle: bool) -> "State":
        """Commit labels and events."""
        state = self._rescaled()
        summary = state.summary.settle() if settle else state.summary
        n, step, next_time = summary.n_seen, summary.stride, self.next_time
        if settle and summary.fading.timed:
            next_time = summary.now[1] + summary.fading.half_life / 2
        next_checkpoint = min(n + max(n // 2, LEAST_STRIDE), n + step - n % step)
        commit = self.rule.checkpoint(summary, state.commit)
        summary = replace(summary)  # lets go of the cached table, which the next point outdates
        return State(state.space, summary, self.rule, commit, next_checkpoint, next_time)
