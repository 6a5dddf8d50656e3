"""The learner behind `CHC()`: when it chooses, and what it does in between.

Only learning chooses. Between two choices, each point is shown to the view as it arrives.
The next choice is due when the stream has grown by some share, or sooner if the view has
met something new.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from chc_ref.report import Report
from chc_stream import validity
from chc_stream.arrays import Floats
from chc_stream.arrivals import LiveView
from chc_stream.choice import Constraints, JudgedTree, choose
from chc_stream.choice.explanation import Explanation, explain
from chc_stream.inputs.space import Space
from chc_stream.learner import Learner
from chc_stream.state import State
from chc_stream.summary.summary import LEAST_STRIDE, Rows

LEAST_GROWTH, MOST_GROWTH = 1 / 8, 1 / 2  # between choices, as a share of the points remembered
FRESHER = 3  # as a power of what is left of a weight: moving centres are taken from the newest
WAITING_CELLS, LEAST_WAITING = 1 << 14, 512  # a step costs much the same for any fewer


class LiveLearner(Learner):
    _view: LiveView | None

    def __init__(self, state: State, constraints: Constraints) -> None:
        self.constraints = constraints
        super().__init__(state)

    def chosen(self, state: State, steady: bool = True) -> State:
        table, n, old = state.summary.table, state.n_seen, state.clusters
        before, freshness, fading = None, None, state.summary.fading
        if steady:
            before = old.labels_in(table)
            if fading.half_life < np.inf:
                freshness = fading.left(table.last_seen, state.summary.now) ** FRESHER
        choice = choose(table, self.constraints, before, freshness)
        clusters = old.updated(state.summary.now, table, *choice)
        # The longer the clusters have stayed as they are, the longer the next choice can wait.
        calm = n - (clusters.events[-1].at if clusters.events else 0)
        wait = np.clip(calm, *np.multiply([LEAST_GROWTH, MOST_GROWTH], table.sizes.sum()))
        return replace(
            state,
            clusters=clusters,
            arrivals=state.arrivals[:0],
            next_choice=n + max(int(wait), 1),
        )

    def _next_stop(self) -> int:
        """Return the next count of points at which the clusters or the scales may change."""
        state, n = self._state, self._state.n_seen
        stop = min(state.next_stop, max(state.next_choice, n + 1))
        if state.summary.fading.timed:  # the clock is looked at after every stride
            return min(stop, n + LEAST_STRIDE - n % LEAST_STRIDE)
        return stop

    def _room(self, space: Space) -> int:
        most = max(LEAST_WAITING, WAITING_CELLS // (space.features.width + 2))
        return min(self._next_stop() - self._state.n_seen, most)

    def _take_view(self, state: State) -> LiveView:
        """Take the view away to change it. After an interruption it is then made anew."""
        view, self._view = self._view, None
        return view if view and view.is_of(state) else LiveView(state)

    def view(self) -> LiveView:
        view, queue = self._view, self._queue
        n = queue.start + len(queue.waiting)
        if view and view.at == n - 1 and view.space.features is queue.space.features:
            # A live loop: the view lacks just the last point, which can go on waiting.
            self._view = None
            view.show_one(queue.layout.unpack(queue.waiting[-1])[:-2])
            self._view = view
        if not (view and view.at == n and n < view.next_choice and len(queue.waiting) < queue.room):
            view = self._take_view(self.state)
            self._drop_learned()
            self._view = view
        return view

    def _take_waiting(self) -> None:
        queue, stop = self._queue, min(self._next_stop(), self.n_seen)
        state = self._state.within(queue.space)
        view = self._take_view(state)
        view.show(queue.rows(view.at, stop).points, stop_when_due=True)
        state = view.noted_in(state)
        while state.n_seen < view.at:
            state = state.after_some(queue.rows(state.n_seen, view.at))
        self._state = self.chosen(state) if state.n_seen >= state.next_choice else state
        self._drop_learned()
        self._view = view if view.is_of(self._state) else None

    def _take_batch(self, space: Space, blocks: Iterator[Rows], size: int) -> None:
        state, stride = self._state.within(space), self._state.summary.stride
        end, view = state.n_seen + size, self._take_view(state)
        ends_in_choice = size >= stride or end >= state.next_choice
        for rows in blocks:
            while len(rows):
                before, state = state, state.after_some(rows)
                count = state.n_seen - before.n_seen
                if not ends_in_choice and view.is_of(state):
                    view.show(rows.points[:count], stop_when_due=False)
                    state = view.noted_in(state)
                # Inside a batch nobody reads, so a choice that is due waits for a window's end.
                is_last, is_due = state.n_seen == end, state.n_seen >= state.next_choice
                window_ends = state.n_seen % stride == 0 or state.next_time != before.next_time
                if (is_last and ends_in_choice) or (is_due and (is_last or window_ends)):
                    state = self.chosen(state)
                self._state, rows = state, rows[count:]
        self._drop_learned()
        self._view = view if view.is_of(state) else None

    def _tree(self) -> JudgedTree:
        return JudgedTree(self.state.summary.table, self.constraints.k or 1)

    def linkage(self) -> Floats:
        judged = self._tree()
        return judged.tree.linkage(judged.rows)

    def explain(self, a: int, b: int) -> Explanation:
        return explain(self._tree(), self.view().labels_of(self.state.summary.table), a, b)

    def report(self) -> Report:
        """Compare the cut in use with coarser and finer cuts of the tree."""
        table = self.state.summary.table
        in_use = self.view().labels_of(table)
        k, tree = len(self.view().names), self._tree()
        counts = sorted({k // 2, k - 2, k - 1, k + 1, k + 2, 2 * k} & {*range(1, tree.size + 1)})
        cuts = {f"k={k}: the cut in use": in_use}
        for count in counts:
            name = f"k={count}: {'coarser' if count < k else 'finer'}"
            cuts[name] = tree.labels(Constraints(count))[tree.rows]
        return validity.compare_cuts(table, cuts)
