"""The one thing that changes: the state, the points that wait to join it, and the view."""

from collections.abc import Mapping
from math import nan
from typing import Any

import numpy as np

from chc_stream.inputs.batches import Batch
from chc_stream.inputs.features import as_mapping
from chc_stream.inputs.space import Space
from chc_stream.inputs.times import Kind, many_times, one_time
from chc_stream.state import State
from chc_stream.summary.summary import Rows
from chc_stream.view import View


class Learner:
    """Single points wait, and go in as a batch. That is faster, and comes to the same."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._wait_in(state.space)
        self._view: View | None = None
        self._view_expires = 0  # as a count of points

    def _wait_in(self, space: Space) -> None:
        n, state = self._state.summary.n_seen, self._state
        patience = state.rule.patience
        room = min(patience - n % patience, state.next_checkpoint - n)
        # One value, so that an interruption cannot part the points from their place.
        self._queue: tuple[list[list[float]], int, int, Space] = [], n, room, space

    @property
    def n_seen(self) -> int:
        waiting, start, _, _ = self._queue
        return max(start + len(waiting), self._state.summary.n_seen)

    @property
    def state(self) -> State:
        """The state after every point so far."""
        self._catch_up()
        return self._state

    def _catch_up(self) -> None:
        waiting, start, _, space = self._queue
        if rest := waiting[self._state.summary.n_seen - start :]:
            values = np.array(rest)
            self._learn(space, Rows(values[:, :-2], values[:, -2], values[:, -1]))
        if start != self._state.summary.n_seen:
            self._wait_in(self._state.space)

    def _learn(self, space: Space, rows: Rows) -> None:
        while len(rows):
            before = self._state
            if (
                space.features is not before.space.features
                or space.time_kind != before.space.time_kind
            ):
                before = before.within(space)
            after = before.after_some(rows)
            if after.commit.clusters is not self._state.commit.clusters:
                self._view_expires = 0
            self._state = after
            rows = rows[after.summary.n_seen - before.summary.n_seen :]

    def _need_times(self, kind: Kind | None) -> None:
        if kind is None and self._state.summary.fading.timed:
            raise ValueError("half_life is a time span, so each point needs its time: give t")

    def learn_one(self, x: Mapping[Any, Any], w: float, t: Any) -> bool:
        """Learn a point. Return whether the state has moved on."""
        waiting, _, room, space = self._queue
        time, kind = (nan, None) if t is None else one_time(t)
        if not 0 < len(waiting) < room or space.features.sparse or kind != space.time_kind:
            self._need_times(kind)
            x = as_mapping(x)
            # The points that wait together share one space.
            if not 0 < len(waiting) < room or space.including(x, kind) is not space:
                self._wait_in(self.state.space.including(x, kind))
                waiting, _, room, space = self._queue
        point = space.checked(x)
        point += w, time
        waiting.append(point)
        if len(waiting) < room:
            return False
        self._catch_up()
        return True

    def learn_many(self, batch: Batch, w: Any, t: Any) -> None:
        weights, (times, kind) = batch.weights(w), many_times(t, batch.size)
        self._need_times(kind)
        space = self.state.space
        space = space.including(batch.names(space.features), kind)
        space.check(batch)  # every row, before any is learned
        self._view, self._view_expires = None, 0
        for rows, points in batch.points(space.features):
            self._learn(space, Rows(points, weights[rows].astype(float), times[rows]))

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
        view, (waiting, start, _, _) = self._view, self._queue
        n = start + len(waiting)
        if view is not None and n < self._view_expires:
            return view
        if view is None or n > view.at + 2 * view.lag:  # no live loop, then
            return self.current_view()
        state = self.state
        clusters = state.rule.recent(state.summary, state.commit, view.clusters)
        return self._show(View(state, clusters, is_best=False))

    def _show(self, view: View) -> View:
        self._view, self._view_expires = view, view.at + view.lag
        return view
