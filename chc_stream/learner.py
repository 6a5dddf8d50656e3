"""The one thing that changes: the state, the points that wait to join it, and the view."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import nan
from struct import Struct
from typing import Any

import numpy as np

from chc_stream.inputs.batches import Batch
from chc_stream.inputs.features import as_mapping
from chc_stream.inputs.space import Space
from chc_stream.inputs.times import Kind, many_times, one_time
from chc_stream.state import State
from chc_stream.summary.fixed import FixedRadius
from chc_stream.summary.summary import Rows
from chc_stream.view import MOST_LAG, View

WAITING_CELLS = 1 << 14  # a step costs much the same for any fewer


@dataclass(frozen=True, slots=True)
class Queue:
    """One value, so that an interruption cannot part the waiting points from their place."""

    waiting: list[bytes]
    start: int  # the count of points before them
    room: int
    space: Space
    pack: Callable[..., bytes]  # a point, its weight and its time


class Learner:
    """Single points wait, and go in as a batch. That is faster, and comes to the same."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._wait_in(state.space, [])
        self._view: View | None = None
        self._view_expires = 0  # as a count of points

    def _wait_in(self, space: Space, waiting: list[bytes]) -> None:
        n, patience = self._state.summary.n_seen, self._state.rule.patience
        left, cells = self._state.next_checkpoint - n, space.features.width + 2
        # Few points go in with a checkpoint, so that a fold seldom falls to the same call.
        room = left - patience if left > patience else left
        room = min(room, max(MOST_LAG, min(self._calm_for(), WAITING_CELLS // cells)))
        self._queue = Queue(waiting, n, room, space, Struct(f"{cells}d").pack)

    def _calm_for(self) -> int:
        """Count the points since a step had to stop. As many more are likely to go in at once."""
        summary, commit = self._state.summary, self._state.commit
        if isinstance(summary, FixedRadius):
            return 0  # a warning about `eps` must not wait
        return summary.n_seen - max(summary.settled_at[0], commit.clusters.at[0])

    @property
    def n_seen(self) -> int:
        return max(self._queue.start + len(self._queue.waiting), self._state.summary.n_seen)

    @property
    def state(self) -> State:
        """The state after every point so far."""
        self._catch_up()
        return self._state

    def _catch_up(self) -> None:
        while self._queue.waiting or self._queue.start != self._state.summary.n_seen:
            self._take_waiting()

    def _take_waiting(self) -> None:
        """Learn the points that wait, as far as one step goes."""
        waiting, start, space = self._queue.waiting, self._queue.start, self._queue.space
        if rest := waiting[self._state.summary.n_seen - start :]:
            values = np.frombuffer(b"".join(rest)).reshape(len(rest), -1)
            self._step(space, Rows(values[:, :-2].copy(), values[:, -2], values[:, -1]))
        self._wait_in(self._state.space, waiting[self._state.summary.n_seen - start :])

    def _step(self, space: Space, rows: Rows) -> Rows:
        """Learn the first rows, and return the rest."""
        before = self._state
        if space.features is not before.space.features or space.time_kind != before.space.time_kind:
            before = before.within(space)
        after = before.after_some(rows)
        if after.commit.clusters is not self._state.commit.clusters:
            self._view_expires = 0
        self._state = after
        return rows[after.summary.n_seen - before.summary.n_seen :]

    def _need_times(self, kind: Kind | None) -> None:
        if kind is None and self._state.summary.fading.timed:
            raise ValueError("half_life is a time span, so each point needs its time: give t")

    def learn_one(self, x: Mapping[Any, Any], w: float, t: Any) -> State | None:
        """Learn a point. Return the state if it has moved on."""
        queue = self._queue
        waiting, space = queue.waiting, queue.space
        time, kind = (nan, None) if t is None else one_time(t)
        if not waiting or space.features.sparse or kind != space.time_kind:
            self._need_times(kind)
            x = as_mapping(x)
            # The points that wait together share one space.
            if not waiting or space.including(x, kind) is not space:
                self._wait_in(self.state.space.including(x, kind), [])
                queue = self._queue
        queue.waiting.append(queue.pack(*queue.space.checked(x), w, time))
        if len(queue.waiting) < queue.room:
            return None
        self._take_waiting()  # one step, or a run of alarms would stall this call
        return self._state

    def learn_many(self, batch: Batch, w: Any, t: Any) -> None:
        weights, (times, kind) = batch.weights(w), many_times(t, batch.size)
        self._need_times(kind)
        space = self.state.space
        space = space.including(batch.names(space.features), kind)
        space.check(batch)  # every row, before any is learned
        self._view, self._view_expires = None, 0
        for rows, points in batch.points(space.features):
            rest = Rows(points, weights[rows].astype(float), times[rows])
            while len(rest):
                rest = self._step(space, rest)

    def current_view(self) -> View:
        """Return the best view of every point so far."""
        state, view = self.state, self._view
        if view is None or view.state is not state or not view.is_best:
            clusters = state.commit.clusters
            if state.summary.n_seen:
                clusters = state.rule.current(state.summary, state.commit)
            view = self._show(View(state, clusters, is_best=True))
        return view

    def recent_view(self) -> View:
        """Return a view that may lag a little, so that predicting before each point is cheap."""
        view, queue = self._view, self._queue
        n = queue.start + len(queue.waiting)
        if view is not None and n < self._view_expires:
            return view
        if view is None or n > view.at + 2 * view.lag:  # no live loop, then
            return self.current_view()
        # After a commit the rest may wait, so that the next alarm falls to another call.
        state = self._state if n < view.at + view.lag else self.state
        clusters = state.rule.recent(state.summary, state.commit, view.clusters)
        return self._show(View(state, clusters, is_best=False))

    def prompt_view(self) -> View:
        """Return a recent view that misses no new cluster for long."""
        while len(self._queue.waiting) >= self._state.rule.patience:
            self._take_waiting()
        return self.recent_view()

    def _show(self, view: View) -> View:
        self._view, self._view_expires = view, view.at + view.lag
        return view
