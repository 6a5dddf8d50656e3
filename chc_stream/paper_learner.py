"""The learner behind `CHC(eps, threshold)`: when `paper_rule` merges, and how it predicts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil
from typing import NoReturn, cast

import numpy as np

from chc_ref.report import Report
from chc_stream import paper_rule, validity
from chc_stream.arrays import Floats, Ints
from chc_stream.choice.tree import Tree, bridges
from chc_stream.inputs.space import Space
from chc_stream.learner import Learner
from chc_stream.predictor import Predictor
from chc_stream.state import State
from chc_stream.summary.links import Links
from chc_stream.summary.summary import WeightedPoints

OTHER_THRESHOLDS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.8)
LAG_SHARE, MOST_LAG = 0.05, 512  # how far single predictions may be behind: a share, and points


class LeaderPredictor(Predictor):
    """As in `chc_ref.Online`, a point takes its leader's label. With none, the centres decide."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._leaders = cast(paper_rule.PaperSummary, state.summary).leaders()
        self._size = len(self._labels)  # later points may add leaders, which have no label yet

    def label_one(self, values: Sequence[float]) -> int:
        row = self._leaders.find(self.space.inside_one(values), self._size) if self._size else -1
        return self._labels[row] if row >= 0 else super().label_one(values)

    def label_many(self, points: Floats) -> Ints:
        rows = self._leaders.find_many(points)
        leaderless = (rows < 0) | (rows >= self._size)
        labels = np.append(self.clusters.labels, -1)[np.where(leaderless, -1, rows)]
        labels[leaderless] = super().label_many(points[leaderless])
        return labels

    def reasons(self, values: Sequence[float]) -> list[str]:
        point, show = self.space.inside_one(values), self.space.metric.distance
        radius = f"within the radius of {show(self._leaders.radius):.4g}."
        if (row := self._leaders.find(point, self._size)) < 0:
            return [f"No leader is {radius}", *super().reasons(values)]
        distance = show(self._leaders.index.distance(point, row))
        return [
            f"The leader of sub-cluster {self.clusters.ids[row]} is {distance:.4g} away, {radius}"
        ]


class PaperLearner(Learner):
    """Merges at each checkpoint, for the lasting labels and the events.

    A prediction must equal the reference's at any length, so it merges again, without an event.
    """

    def __init__(self, state: State, threshold: float, relative: bool, reach: float) -> None:
        self.threshold, self.relative, self.reach = threshold, relative, reach
        super().__init__(state)

    def choose(self, state: State, afresh: bool = False) -> State:
        summary, table = state.summary, state.summary.table
        groups = paper_rule.merge(summary.links(), table.weights, self.threshold, self.relative)
        # The margin is the reach over a member's usual distance, which is about half of `eps`.
        reaches, margin = self.reach * table.radii, 2 * self.reach
        clusters = state.clusters.update(summary.now, table, groups, reaches, margin, summary.width)
        return replace(state, clusters=clusters)

    def _capacity(self, space: Space) -> int:
        return min(self._state.next_stop - self._state.n_seen, MOST_LAG)

    def _learn_waiting(self) -> None:
        self._learn(self._queue.space, self._queue.between(self._state.n_seen, self.n_seen))
        self._drop_learned()

    def _learn_batch(self, space: Space, blocks: Iterator[WeightedPoints], size: int) -> None:
        self._predictor = None
        for block in blocks:
            self._learn(space, block)
        self._drop_learned()

    def _learn(self, space: Space, new: WeightedPoints) -> None:
        while len(new):
            before = self._state.with_space(space)
            after = before.add(new)
            if after.next_checkpoint > before.next_checkpoint or after.next_time > before.next_time:
                self._predictor, after = None, self.choose(after)
            self._state, new = after, new[after.n_seen - before.n_seen :]

    def predictor(self) -> Predictor:
        state = self.state
        if self._predictor is None or self._predictor.at != state.n_seen:
            self._predictor = LeaderPredictor(self.choose(state) if state.n_seen else state)
        self._expires_at = state.n_seen + min(ceil(state.n_seen * LAG_SHARE) or 1, MOST_LAG)
        return self._predictor

    def quick_predictor(self) -> Predictor:
        """Merging takes as long as hundreds of predictions, so this one may lag a little."""
        predictor, queue = self._predictor, self._queue
        if predictor is not None and queue.start + len(queue.waiting) < self._expires_at:
            return predictor
        return self.predictor()

    def linkage(self) -> Floats:
        links, table = self.state.summary.links(), self.state.summary.table
        links = Links.combine([links.as_votes(), bridges(links.x, links.y, table.centers)])
        return Tree.of(links, table.weights).linkage(np.arange(len(table)))

    def explain(self, a: int, b: int) -> NoReturn:
        raise ValueError(
            "with both eps and threshold no judge decides: compare model.links with the threshold"
        )

    def report(self) -> Report:
        """Compare the partition in use with those that other thresholds give."""
        links, table = self.state.summary.links(), self.state.summary.table
        settings = [(self.threshold, self.relative), *((t, True) for t in OTHER_THRESHOLDS)]
        distinct: dict[bytes, tuple[str, Ints]] = {}
        for threshold, relative in settings:
            labels = paper_rule.merge(links, table.weights, threshold, relative)
            name = f"k={labels.max() + 1}: threshold {threshold:g}"
            distinct.setdefault(labels.tobytes(), (name, labels))
        return validity.compare_cuts(table, dict(distinct.values()))
