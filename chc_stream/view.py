"""A disposable picture of the clusters at one moment, from which predictions are made."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np

from chc_stream.anomaly import Scorer
from chc_stream.arrays import Floats, Ints, sum_by
from chc_stream.grain import choose
from chc_stream.identity import Clusters
from chc_stream.inputs.batches import Batch
from chc_stream.inputs.features import as_mapping
from chc_stream.partition.choice import Wishes
from chc_stream.state import State
from chc_stream.summary.search import distances_to

LAG_SHARE, MOST_LAG = 0.05, 512


class View:
    """A point takes the label of its leader, or else of the nearest centre within reach."""

    def __init__(self, state: State, clusters: Clusters, is_best: bool) -> None:
        self.state, self.space, self.clusters = state, state.space, clusters
        self.at = state.summary.n_seen
        self.is_best = is_best  # or only brought up to date, for a live loop
        self.lag = min(ceil(self.at * LAG_SHARE) or 1, MOST_LAG)
        self._leaders, self._size = state.summary.leaders(), len(clusters.ids)
        self._labels: list[int] = clusters.labels.tolist()
        self._levels: dict[int, View] = {}
        self.point = self.space.inside_one if self.at else self._any_point

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.state.summary.table, self.clusters.index)

    def at_level(self, k: int, reach: float) -> "View":
        """Return a view of the same summary as `k` clusters."""
        summary = self.state.summary
        if self._size and k not in self._levels:
            choice = choose(summary.table, Wishes(k=k, reach=reach))
            clusters = Clusters().moved(summary.now, summary.table, choice.labels, choice.reaches)
            self._levels = {k: View(self.state, clusters, is_best=True)}
        return self._levels.get(k, self)

    def _any_point(self, x: Mapping[Any, Any]) -> Sequence[float]:
        """Before any point is learned, any names will do."""
        return self.space.including(as_mapping(x)).inside_one(x)

    def points(self, batch: Batch) -> Iterator[tuple[slice, Floats]]:
        if batch.size:
            space = (
                self.space if self.at else self.space.including(batch.names(self.space.features))
            )
            for rows, points in space.checked_blocks(batch):
                yield rows, space.inside(points)

    def _label_by_center(self, row: int, distance: float) -> int:
        return self._labels[row] if distance <= self.clusters.reaches.item(row) else -1

    def label_one(self, point: Sequence[float]) -> int:
        if self._leaders is not None and (row := self._leaders.find(point, self._size)) >= 0:
            return self._labels[row]
        return self._label_by_center(*self.clusters.index.nearest_one(point)) if self._size else -1

    def score_one(self, point: Sequence[float]) -> tuple[float, int]:
        """Return a point's score, and the label that its nearest centre gives it."""
        if not self._size:
            return 0.0, -1
        row, distance = self.clusters.index.nearest_one(point)
        return self.scorer.score_one(point, row, distance), self._label_by_center(row, distance)

    def label_many(self, points: Floats) -> Ints:
        """Label points as `label_one` does."""
        clusters, rows = self.clusters, np.full(len(points), -1)
        if not self._size:
            return rows
        if self._leaders is not None:
            rows = self._leaders.find_many(points)
        unled = np.flatnonzero((rows < 0) | (rows >= self._size))
        if len(unled):
            points = points if len(unled) == len(points) else points[unled]
            nearest = clusters.index.nearest(points)
            reaches = clusters.reaches[nearest]
            distances = distances_to(points, clusters.centers.take(nearest, axis=0), reaches)
            rows[unled] = np.where(distances <= reaches, nearest, -1)
        return np.r_[clusters.labels, -1][rows]

    def explain(self, point: Sequence[float]) -> str:
        """Say in words what `label_one` does."""
        if not self._size:
            return "Nothing has been learned yet, so the label is -1."
        clusters, leaders, show = self.clusters, self._leaders, self.space.metric.distance
        row, lines, within = -1, [], True
        if leaders is not None:
            radius = f"within the radius of {show(leaders.radius):.4g}."
            lines = [f"No leader is {radius}"]
            if (row := leaders.find(point, self._size)) >= 0:
                distance = show(leaders.index.distance(point, row))
                found = f"The leader of sub-cluster {clusters.ids[row]}"
                lines = [f"{found} is {distance:.4g} away, {radius}"]
        if row < 0:
            row, distance = clusters.index.nearest_one(point)
            reach = clusters.reaches[row]
            within = distance <= reach
            lines.append(
                f"The nearest centre, of sub-cluster {clusters.ids[row]}, is {show(distance):.4g} "
                f"away, {'within' if within else 'beyond'} its reach of {show(reach):.4g}."
            )
        label = self.label_one(point)
        if label >= 0:
            members = clusters.labels == label
            lines.append(
                f"That sub-cluster weighs {clusters.counts[row]:.6g}. It is in cluster {label}, "
                f"whose sub-clusters number {members.sum()} and weigh "
                f"{clusters.counts[members].sum():.6g}."
            )
        elif within:
            lines.append("That sub-cluster is a stray or background noise, in no cluster.")
        return "\n".join([*lines, f"The label is {label}."])

    @cached_property
    def centers(self) -> dict[int, dict[Hashable, float]]:
        """The weighted mean of each cluster."""
        clusters = self.clusters
        labels, cluster = np.unique(clusters.labels, return_inverse=True)
        shares = clusters.counts / sum_by(cluster, clusters.counts, 0)[cluster]
        means = sum_by(cluster, clusters.centers, len(labels), shares)
        return {k: mean for k, mean in self.space.named(labels, means).items() if k >= 0}
