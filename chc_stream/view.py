"""The clusters at one moment, as reads see them: labels, scores and centres."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from chc_stream.anomaly import Scorer
from chc_stream.arrays import Floats, Ints, sum_by
from chc_stream.inputs.batches import Batch
from chc_stream.inputs.features import as_mapping
from chc_stream.state import State
from chc_stream.summary.search import Index, distances_to
from chc_stream.summary.sub_clusters import NEW, SubClusters

Nearest = tuple[Sequence[float], int, float]  # a point inside the space, a row, and their distance


class View:
    """A point takes the label of the nearest centre, if it is within that centre's reach.

    The methods for one point take its checked values, and those for many take points that
    are inside the space.
    """

    def __init__(self, state: State) -> None:
        self.space, self.clusters, self.at = state.space, state.clusters, state.n_seen
        self.index = Index(self.clusters.centers)
        self._labels: list[int] = self.clusters.labels.tolist()
        self._reaches: list[float] = self.clusters.reaches.tolist()
        self._asked: tuple[Sequence[float], Nearest] | None = None
        self.checked = self.space.checked if self.at else self._any_point

    def _any_point(self, x: Mapping[Any, Any]) -> Sequence[float]:
        """Before any point is learned, any names will do."""
        return self.space.including(as_mapping(x)).checked(x)

    def points(self, batch: Batch) -> Iterator[tuple[slice, Floats]]:
        if batch.size:
            space = (
                self.space if self.at else self.space.including(batch.names(self.space.features))
            )
            for rows, points in space.checked_blocks(batch):
                yield rows, space.inside(points)

    def nearest(self, values: Sequence[float]) -> Nearest:
        """Find the nearest centre. The answer is kept, since that point is often learned next."""
        asked, values = self._asked, tuple(values)
        if asked is None or asked[0] != values:
            point = self.space.inside_one(values)
            self._asked = asked = values, (point, *self.index.nearest_one(point))
        return asked[1]

    def _label_by_center(self, row: int, distance: float) -> int:
        return self._labels[row] if distance <= self._reaches[row] else -1

    def label_one(self, values: Sequence[float]) -> int:
        if not self._labels:
            return -1
        _, row, distance = self.nearest(values)
        return self._label_by_center(row, distance)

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

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.clusters, self.index)

    def score_one(self, values: Sequence[float]) -> float:
        return self._scorer.score_one(*self.nearest(values)) if self._labels else 0.0

    def score_many(self, points: Floats) -> Floats:
        return self._scorer.scores(points) if self._labels else np.zeros(len(points))

    def debug_one(self, values: Sequence[float]) -> str:
        """Say in words what `label_one` does."""
        if not self._labels:
            return "Nothing has been learned yet, so the label is -1."
        label, lines = self.label_one(values), self._steps(values)
        if label >= 0:
            members = self.clusters.labels == label
            lines.append(
                f"That is in cluster {label}, whose sub-clusters number {members.sum()} and weigh "
                f"{self.clusters.counts[members].sum():.6g}."
            )
        return "\n".join([*lines, f"The label is {label}."])

    def _steps(self, values: Sequence[float]) -> list[str]:
        (_, row, distance), ids = self.nearest(values), self.clusters.ids
        what = f"centre, of sub-cluster {ids[row]}," if row < len(ids) else "recent point"
        within, show = distance <= self._reaches[row], self.space.metric.distance
        line = (
            f"The nearest {what} is {show(distance):.4g} away, "
            f"{'within' if within else 'beyond'} its reach of {show(self._reaches[row]):.4g}."
        )
        is_noise = within and self._labels[row] < 0
        return [line, "That is an outlier or background noise, in no cluster."][: 1 + is_noise]

    @cached_property
    def names(self) -> list[int]:
        """The labels of the clusters, in order."""
        return sorted(set(self.clusters.labels.tolist()) - {-1})

    @cached_property
    def centers(self) -> dict[int, dict[Hashable, float]]:
        """The weighted mean of each cluster."""
        clusters = self.clusters
        labels, cluster = np.unique(clusters.labels, return_inverse=True)
        shares = clusters.counts / sum_by(cluster, clusters.counts, 0)[cluster]
        means = sum_by(cluster, clusters.centers, len(labels), shares)
        return {k: mean for k, mean in self.space.named(labels, means).items() if k >= 0}
