"""The learner behind `CHC(eps, threshold)`: the paper's rule, on the summary."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil
from typing import NoReturn, cast

import numpy as np

from chc_ref.report import Report
from chc_stream import validity
from chc_stream.arrays import Floats, Ints
from chc_stream.choice.tree import Tree, bridges
from chc_stream.inputs.space import Space
from chc_stream.learner import Learner
from chc_stream.state import State
from chc_stream.summary.fixed import FixedRadius
from chc_stream.summary.links import Links, merge_strong
from chc_stream.summary.summary import Rows
from chc_stream.view import View

OTHER_THRESHOLDS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.8)
LAG_SHARE, MOST_LAG = 0.05, 512


class LeaderView(View):
    """A point takes the label of its leader, as in the paper. Failing that, the centres count."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._leaders, self._size = fixed_radius(state).leaders(), len(self._labels)

    def label_one(self, values: Sequence[float]) -> int:
        if (
            self._size
            and (row := self._leaders.find(self.space.inside_one(values), self._size)) >= 0
        ):
            return self._labels[row]
        return super().label_one(values)

    def label_many(self, points: Floats) -> Ints:
        rows = self._leaders.find_many(points)
        unled = (rows < 0) | (rows >= self._size)
        labels = np.append(self.clusters.labels, -1)[np.where(unled, -1, rows)]
        labels[unled] = super().label_many(points[unled])
        return labels

    def _steps(self, values: Sequence[float]) -> list[str]:
        point, show = self.space.inside_one(values), self.space.metric.distance
        radius = f"within the radius of {show(self._leaders.radius):.4g}."
        if (row := self._leaders.find(point, self._size)) < 0:
            return [f"No leader is {radius}", *super()._steps(values)]
        distance = show(self._leaders.index.distance(point, row))
        return [
            f"The leader of sub-cluster {self.clusters.ids[row]} is {distance:.4g} away, {radius}"
        ]


def fixed_radius(state: State) -> FixedRadius:
    return cast(FixedRadius, state.summary)


class PaperLearner(Learner):
    """Labels and events are committed at checkpoints. A read applies the rule to every point
    so far, since the clusters must equal the reference's at any length."""

    def __init__(self, state: State, threshold: float, relative: bool, reach: float) -> None:
        self.threshold, self.relative, self.reach = threshold, relative, reach
        super().__init__(state)

    def chosen(self, state: State, steady: bool = True) -> State:
        summary, table = state.summary, state.summary.table
        groups = merge_strong(summary.links(), table.counts, self.threshold, self.relative)
        clusters = state.clusters.updated(summary.now, table, groups, self.reach * table.radii)
        return replace(state, clusters=clusters)

    def view(self) -> View:
        state = self.state
        if self._view is None or self._view.at != state.n_seen:
            self._view = LeaderView(self.chosen(state) if state.n_seen else state)
        self._view_expires = state.n_seen + min(ceil(state.n_seen * LAG_SHARE) or 1, MOST_LAG)
        return self._view

    def view_for_one(self) -> View:
        """The rule takes as long as hundreds of predictions, so this view may lag a little."""
        view, queue = self._view, self._queue
        if view is not None and queue.start + len(queue.waiting) < self._view_expires:
            return view
        return self.view()

    def _room(self, space: Space) -> int:
        return min(self._state.next_stop - self._state.n_seen, MOST_LAG)

    def _step(self, space: Space, rows: Rows) -> Rows:
        """Learn the first rows, and return the rest."""
        before = self._state.within(space)
        after = before.after_some(rows)
        if (after.next_checkpoint, after.next_time) != (before.next_checkpoint, before.next_time):
            self._view, after = None, self.chosen(after)
        self._state = after
        return rows[after.n_seen - before.n_seen :]

    def _take_waiting(self) -> None:
        self._step(self._queue.space, self._queue.rows(self._state.n_seen, self.n_seen))
        self._drop_learned()

    def _take_batch(self, space: Space, blocks: Iterator[Rows], size: int) -> None:
        self._view = None
        for rows in blocks:
            while len(rows):
                rows = self._step(space, rows)
        self._drop_learned()

    def linkage(self) -> Floats:
        links, table = self.state.summary.links(), self.state.summary.table
        links = Links.sum([links.scaled(1), bridges(links.x, links.y, table.centers)])
        return Tree.of(links, table.counts).linkage(np.arange(len(table)))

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
            labels = merge_strong(links, table.counts, threshold, relative)
            name = f"k={labels.max() + 1}: threshold {threshold:g}"
            distinct.setdefault(labels.tobytes(), (name, labels))
        return validity.compare_cuts(table, dict(distinct.values()))
