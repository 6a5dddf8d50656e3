"""The learner behind `CHC()`: when it chooses its clusters, and what it does in between.

Only learning chooses. Between two choices, the predictor observes each point that is learned.
The next choice is due when the stream has grown by some share, or sooner if the predictor has
seen something new.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from chc_ref.report import Report
from chc_stream import validity
from chc_stream.arrays import Floats
from chc_stream.choice import Constraints, JudgedTree, cluster
from chc_stream.choice.explanation import Explanation, explain
from chc_stream.inputs.space import Space
from chc_stream.learner import Learner
from chc_stream.live_predictor import LivePredictor
from chc_stream.state import State
from chc_stream.summary.summary import LEAST_INTERVAL, WeightedPoints

LEAST_GROWTH, MOST_GROWTH = 1 / 8, 1 / 2  # between choices, as a share of the points remembered
FRESHER = 3  # as a power of what is left of a weight: moving centres are taken from the newest
WAITING_CELLS, LEAST_WAITING = 1 << 14, 512  # a step costs much the same for any fewer


class LiveLearner(Learner):
    _predictor: LivePredictor | None

    def __init__(self, state: State, constraints: Constraints) -> None:
        self.constraints = constraints
        super().__init__(state)

    def choose(self, state: State, afresh: bool = False) -> State:
        table, n, old = state.summary.table, state.n_seen, state.clusters
        before, freshness, fading = None, None, state.summary.fading
        if not afresh:
            before = old.labels_in(table)
            if fading.half_life < np.inf:
                freshness = fading.decay(table.last_seen, state.summary.now) ** FRESHER
        choice = cluster(table, self.constraints, before, freshness)
        clusters = old.update(state.summary.now, table, *choice)
        # The longer the clusters have stayed as they are, the longer the next choice can wait.
        unchanged_for = n - (clusters.events[-1].at if clusters.events else 0)
        remembered = table.counts.sum()
        wait = min(max(unchanged_for, LEAST_GROWTH * remembered), MOST_GROWTH * remembered)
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
        if state.summary.fading.timed:  # the clock, too, may call for a choice
            return min(stop, n + LEAST_INTERVAL - n % LEAST_INTERVAL)
        return stop

    def _capacity(self, space: Space) -> int:
        most = max(LEAST_WAITING, WAITING_CELLS // (space.features.width + 2))
        return min(self._next_stop() - self._state.n_seen, most)

    def _take_predictor(self, state: State) -> LivePredictor:
        """Take the predictor out to change it. If that is interrupted, a new one is made."""
        predictor, self._predictor = self._predictor, None
        return predictor if predictor and predictor.matches(state) else LivePredictor(state)

    def predictor(self) -> LivePredictor:
        predictor, queue = self._predictor, self._queue
        n = queue.start + len(queue.waiting)
        if predictor and predictor.at == n - 1 and predictor.space.features is queue.space.features:
            # A live loop: the predictor lacks just the last point, which can go on waiting.
            self._predictor = None
            predictor.observe_one(queue.layout.unpack(queue.waiting[-1])[:-2])
            self._predictor = predictor
        if not (
            predictor
            and predictor.at == n
            and n < predictor.next_choice
            and len(queue.waiting) < queue.capacity
        ):
            predictor = self._take_predictor(self.state)
            self._drop_learned()
            self._predictor = predictor
        return predictor

    def _learn_waiting(self) -> None:
        queue, stop = self._queue, min(self._next_stop(), self.n_seen)
        state = self._state.with_space(queue.space)
        predictor = self._take_predictor(state)
        predictor.observe_many(queue.between(predictor.at, stop).points, stop_when_due=True)
        state = predictor.saved_in(state)
        while state.n_seen < predictor.at:
            state = state.add(queue.between(state.n_seen, predictor.at))
        self._state = self.choose(state) if state.n_seen >= state.next_choice else state
        self._drop_learned()
        self._predictor = predictor if predictor.matches(self._state) else None

    def _learn_batch(self, space: Space, blocks: Iterator[WeightedPoints], size: int) -> None:
        state, interval = self._state.with_space(space), self._state.summary.flush_interval
        end, predictor = state.n_seen + size, self._take_predictor(state)
        ends_in_choice = size >= interval or end >= state.next_choice
        for rows in blocks:
            while len(rows):
                before, state = state, state.add(rows)
                count = state.n_seen - before.n_seen
                if not ends_in_choice and predictor.matches(state):
                    predictor.observe_many(rows.points[:count], stop_when_due=False)
                    state = predictor.saved_in(state)
                # Inside a batch nobody reads. Only under fading may a cluster come and go there.
                is_last, is_due = state.n_seen == end, state.n_seen >= state.next_choice
                flushed = state.n_seen % interval == 0 or state.next_time != before.next_time
                window_ends = flushed and state.summary.fading.half_life < np.inf
                if (is_last and ends_in_choice) or (is_due and (is_last or window_ends)):
                    state = self.choose(state)
                self._state, rows = state, rows[count:]
        self._drop_learned()
        self._predictor = predictor if predictor.matches(state) else None

    def _tree(self) -> JudgedTree:
        return JudgedTree(self.state.summary.table, self.constraints.k or 1)

    def linkage(self) -> Floats:
        judged = self._tree()
        return judged.tree.linkage(judged.rows)

    def explain(self, a: int, b: int) -> Explanation:
        return explain(self._tree(), self.predictor().labels_of(self.state.summary.table), a, b)

    def report(self) -> Report:
        """Compare the cut in use with coarser and finer cuts of the tree."""
        table = self.state.summary.table
        in_use = self.predictor().labels_of(table)
        k, tree = len(self.predictor().names), self._tree()
        counts = sorted({k // 2, k - 2, k - 1, k + 1, k + 2, 2 * k} & {*range(1, tree.size + 1)})
        cuts = {f"k={k}: the cut in use": in_use}
        for count in counts:
            name = f"k={count}: {'coarser' if count < k else 'finer'}"
            cuts[name] = tree.labels(Constraints(count))[tree.rows]
        return validity.compare_cuts(table, cuts)
