"""The learner behind `CHC()`: when it chooses its clusters, and what it does in between.

Only learning chooses. Between two choices, the predictor observes each point that is learned.
The next choice is due when the stream has grown by some share, or sooner if the predictor has
seen something new. Under fading, the labels also follow the summary at each flush.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from chc_ref.report import Report
from chc_stream import validity
from chc_stream.arrays import Floats, renumber
from chc_stream.choice import Constraints, JudgedTree, cluster
from chc_stream.choice.explanation import Explanation, explain
from chc_stream.choice.kmeans import k_means
from chc_stream.inputs.space import Space
from chc_stream.learner import Learner
from chc_stream.live_predictor import LivePredictor
from chc_stream.state import State
from chc_stream.summary.search import Index
from chc_stream.summary.summary import LEAST_INTERVAL, WeightedPoints

LEAST_GROWTH, MOST_GROWTH = 1 / 8, 1  # between choices, as shares of the points so far
LEAST_TURNOVER, MOST_TURNOVER = 1 / 2, 2  # under fading, as shares of the points remembered
OUTGROWN = 3  # a stream this many times as long as at the last choice owes it nothing
MOST_UNLABELLED = 5  # new sub-clusters at a flush; more may be a new cluster
FRESHER = 3  # as a power of what is left of a weight: moving centres are taken from the newest
WAITING_CELLS, LEAST_WAITING = 1 << 14, 512  # to learn fewer at a time is hardly faster


def _is_fading(state: State) -> bool:
    return state.summary.fading.half_life < np.inf


def _freshness(state: State) -> Floats:
    summary = state.summary
    return summary.fading.decay(summary.table.last_seen, summary.now) ** FRESHER


class LiveLearner(Learner):
    _predictor: LivePredictor | None

    def __init__(self, state: State, constraints: Constraints) -> None:
        self.constraints = constraints
        super().__init__(state)

    def choose(self, state: State, afresh: bool = False) -> State:
        table, n, old = state.summary.table, state.n_seen, state.clusters
        afresh = afresh or n > OUTGROWN * old.at[0]
        before = None if afresh else old.labels_in(table)
        freshness = _freshness(state) if _is_fading(state) and not afresh else None
        choice = cluster(table, self.constraints, before, freshness)
        clusters = old.update(state.summary.now, table, *choice)
        # The longer the clusters have stayed as they are, the longer the next choice can wait.
        unchanged_for = n - (clusters.events[-1].at if clusters.events else 0)
        least = min(LEAST_GROWTH * n, LEAST_TURNOVER * table.counts.sum())
        most = min(MOST_GROWTH * n, MOST_TURNOVER * table.counts.sum())
        wait = min(max(unchanged_for, least), most)
        return replace(
            state,
            clusters=clusters,
            arrivals=state.arrivals[:0],
            next_choice=n + max(int(wait), 1),
        )

    def _follow(self, state: State, predictor: LivePredictor) -> State:
        """Carry the labels over to a summary that has faded and moved. No judge is needed."""
        table, old = state.summary.table, state.clusters
        labels = renumber(predictor.labels_of(table))
        inside, is_new = labels >= 0, table.ids > old.ids[-1]
        if np.count_nonzero(is_new & ~inside) > MOST_UNLABELLED or not inside.any():
            return self.choose(state)
        if old.by_k_means:
            points, weights = table.centers[inside], (table.weights * _freshness(state))[inside]
            labels[inside] = k_means(points - points[0], labels[inside], weights)
        reaches = old.reaches[Index(old.centers).nearest(table.centers)]
        rest = reaches, old.margin, old.dimension, old.by_k_means
        clusters = old.update(state.summary.now, table, labels, *rest)
        return replace(state, clusters=clusters, arrivals=state.arrivals[:0])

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

    quick_predictor = predictor  # it is always up to date

    def _learn_waiting(self) -> None:
        queue, stop = self._queue, min(self._next_stop(), self.n_seen)
        state = self._state.with_space(queue.space)
        predictor = self._take_predictor(state)
        predictor.observe_many(queue.between(predictor.at, stop).points, stop_when_due=True)
        state = predictor.saved_in(state)
        while state.n_seen < predictor.at:
            state = state.add(queue.between(state.n_seen, predictor.at))
        if state.n_seen >= state.next_choice:
            state = self.choose(state)
        elif _is_fading(state) and not state.summary.window:
            state = self._follow(state, predictor)
        self._state = state
        self._drop_learned()
        self._predictor = predictor if predictor.matches(state) else None

    def _learn_batch(self, space: Space, blocks: Iterator[WeightedPoints], size: int) -> None:
        """Inside a batch nobody asks, so a choice waits for its end.

        Under fading, though, a cluster may come and go inside it, so it stops at each flush.
        """
        state = self._state.with_space(space)
        end, predictor = state.n_seen + size, self._take_predictor(state)
        ends_in_choice = size >= state.summary.flush_interval or end >= state.next_choice
        for block in blocks:
            while len(block):
                predictor = predictor if predictor.matches(state) else LivePredictor(state)
                start, state = state.n_seen, state.add(block)
                added, block = block[: state.n_seen - start], block[state.n_seen - start :]
                if not ends_in_choice and predictor.matches(state):
                    predictor.observe_many(added.points, stop_when_due=False)
                    state = predictor.saved_in(state)
                is_last, is_due = state.n_seen == end, state.n_seen >= state.next_choice
                stops = _is_fading(state) and not state.summary.window
                if (is_last and ends_in_choice) or (is_due and (is_last or stops)):
                    state = self.choose(state)
                elif stops:
                    state = self._follow(state, predictor)
                self._state = state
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
            cuts[name] = tree.cut(Constraints(count)).labels[tree.rows]
        return validity.compare_cuts(table, cuts)
