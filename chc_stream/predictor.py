"""Answers about points, from the clusters at one moment: labels, probabilities and scores."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from chc_stream import membership
from chc_stream.anomaly import Scorer
from chc_stream.arrays import Floats, Ints, sum_by
from chc_stream.inputs.batches import Batch
from chc_stream.inputs.features import as_mapping
from chc_stream.state import State
from chc_stream.summary.search import Index, distances_to
from chc_stream.summary.sub_clusters import NEW, SubClusters

Nearest = tuple[Sequence[float], int, float]  # a point inside the space, a row, and their distance


class Predictor:
    """A point takes the label of the nearest centre, if it is within that centre's reach.

    The methods for one point take the values that `read` gives. Those for many take points
    that are inside the space, as `read_blocks` gives them.
    """

    def __init__(self, state: State) -> None:
        self.space, self.clusters, self.at = state.space, state.clusters, state.n_seen
        self.index = Index(self.clusters.centers)
        self._labels: list[int] = self.clusters.labels.tolist()
        self._reaches: list[float] = self.clusters.reaches.tolist()
        self._last_search: tuple[Sequence[float], Nearest] | None = None
        self.read = self.space.read if self.at else self._read_any

    def _read_any(self, x: Mapping[Any, Any]) -> Sequence[float]:
        """Before any point is learned, any names will do."""
        return self.space.including(as_mapping(x)).read(x)

    def read_blocks(self, batch: Batch) -> Iterator[tuple[slice, Floats]]:
        if batch.size:
            space = self.space
            space = space if self.at else space.including(batch.names(space.features))
            for rows, points in space.read_blocks(batch):
                yield rows, space.inside(points)

    def nearest(self, values: Sequence[float]) -> Nearest:
        """Find the nearest centre. The answer is kept, since that point is often learned next."""
        last, values = self._last_search, tuple(values)
        if last is None or last[0] != values:
            point = self.space.inside_one(values)
            self._last_search = last = values, (point, *self.index.nearest_one(point))
        return last[1]

    def label_one(self, values: Sequence[float]) -> int:
        if not self._labels:
            return -1
        _, row, distance = self.nearest(values)
        return self._labels[row] if distance <= self._reaches[row] else -1

    def label_many(self, points: Floats) -> Ints:
        if not (self._labels and len(points)):
            return np.full(len(points), -1)
        rows = self.index.nearest(points)
        reaches = np.array(self._reaches)[rows]
        distances = distances_to(points, self.index.targets.take(rows, axis=0), reaches)
        return np.where(distances <= reaches, np.array(self._labels)[rows], -1)

    def labels_of(self, table: SubClusters) -> Ints:
        """Label a summary that may be newer than the clusters."""
        labels = self.clusters.labels_in(table)
        new = labels == NEW
        labels[new] = self.label_many(table.centers[new])
        return labels

    def probabilities(self, points: Floats) -> Floats:
        """Return a column for -1, and then one for each of `names`."""
        if not self.names:
            return np.ones((len(points), 1))
        known = self.index.targets, np.array(self._labels), np.array(self._reaches)
        return membership.probabilities(points, self.label_many(points), self.clusters, *known)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.clusters, self.index)

    def score_one(self, values: Sequence[float]) -> float:
        return self._scorer.score_one(*self.nearest(values)) if self._labels else 0.0

    def score_many(self, points: Floats) -> Floats:
        return self._scorer.score_many(points) if self._labels else np.zeros(len(points))

    def reasons(self, values: Sequence[float]) -> list[str]:
        """Say in words what `label_one` does."""
        (_, row, distance), ids = self.nearest(values), self.clusters.ids
        what = f"centre, of sub-cluster {ids[row]}," if row < len(ids) else "recent point"
        within, show = distance <= self._reaches[row], self.space.metric.distance
        lines = [
            f"The nearest {what} is {show(distance):.4g} away, "
            f"{'within' if within else 'beyond'} its reach of {show(self._reaches[row]):.4g}."
        ]
        if within and self._labels[row] < 0:
            lines.append("That is an outlier or background noise, in no cluster.")
        return lines

    @cached_property
    def names(self) -> list[int]:
        """The labels of the clusters, in order."""
        return sorted(set(self.clusters.labels.tolist()) - {-1})

    @cached_property
    def centers(self) -> dict[int, dict[Hashable, float]]:
        """The weighted mean of each cluster."""
        clusters = self.clusters
        labels, cluster = np.unique(clusters.labels, return_inverse=True)
        shares = clusters.weights / sum_by(cluster, clusters.weights, 0)[cluster]
        means = sum_by(cluster, clusters.centers, len(labels), shares)
        return {k: mean for k, mean in self.space.named(labels, means).items() if k >= 0}
