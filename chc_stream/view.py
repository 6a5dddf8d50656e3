"""A disposable picture of the clusters at one moment, from which predictions are made."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from math import ceil, dist, inf

import numpy as np

from chc_stream.arrays import Floats, Ints, sum_by
from chc_stream.identity import Ledger
from chc_stream.inputs.features import Features
from chc_stream.search import Index, distances_to
from chc_stream.summary import Summary

LAG_SHARE, MOST_LAG = 0.05, 512


class View:
    """A point takes the label of its leader, or else of the nearest centre within reach."""

    def __init__(self, features: Features, summary: Summary, ledger: Ledger) -> None:
        self.features, self.ledger, self.at = features, ledger, summary.n_seen
        self.expires = self.at + min(ceil(self.at * LAG_SHARE), MOST_LAG)
        # The summary only appends to its leaders, or replaces them, so they can be shared.
        self._leaders, self._size = summary.leaders, len(summary.leaders)
        self._labels: list[int] = ledger.labels.tolist()

    @cached_property
    def _centers(self) -> Index:
        return Index(self.ledger.centers)

    def _nearest_center(self, point: Sequence[float]) -> tuple[float, int]:
        listed = self._centers.shortlist(point, self._size, None)
        distances = ((dist(point, self.ledger.centers[j].tolist()), j) for j in listed)
        return min(distances, default=(inf, -1))

    def label_one(self, point: Sequence[float]) -> int:
        row = self._leaders.find(point, self._size)
        if row < 0:
            distance, row = self._nearest_center(point)
            if row < 0 or distance > self.ledger.reaches[row]:
                return -1
        return self._labels[row]

    def label_many(self, points: Floats) -> Ints:
        """Label points as `label_one` does. The view must be current."""
        if not self._size:
            return np.full(len(points), -1)
        rows = self._leaders.find_many(points)
        unled = np.flatnonzero(rows < 0)
        if len(unled):
            nearest = self._centers.nearest(points[unled])
            reaches = self.ledger.reaches[nearest]
            distances = distances_to(points[unled], self.ledger.centers[nearest], reaches)
            rows[unled] = np.where(distances <= reaches, nearest, -1)
        return np.where(rows < 0, -1, self.ledger.labels[rows])

    def explain(self, point: Sequence[float]) -> str:
        """Say in words what `label_one` does."""
        if not self._size:
            return "Nothing has been learned yet, so the label is -1."
        ledger, radius = self.ledger, self._leaders.radius
        row = self._leaders.find(point, self._size)
        if row >= 0:
            distance = dist(point, self._leaders.index.targets[row].tolist())
            found = f"The leader of sub-cluster {ledger.ids[row]}"
            lines = [f"{found} is {distance:.4g} away, within the radius of {radius:.4g}."]
        else:
            distance, row = self._nearest_center(point)
            within = "within" if distance <= ledger.reaches[row] else "beyond"
            lines = [
                f"No leader is within the radius of {radius:.4g}.",
                f"The nearest centre, of sub-cluster {ledger.ids[row]}, is {distance:.4g} away, "
                f"{within} its reach of {ledger.reaches[row]:.4g}.",
            ]
        label = self.label_one(point)
        if label >= 0:
            members = ledger.labels == label
            lines.append(
                f"That sub-cluster weighs {ledger.counts[row]:.6g}. It is in cluster {label}, "
                f"whose sub-clusters number {members.sum()} and weigh "
                f"{ledger.counts[members].sum():.6g}."
            )
        elif distance <= ledger.reaches[row]:
            lines.append("That sub-cluster is a stray or background noise, in no cluster.")
        return "\n".join([*lines, f"The label is {label}."])

    @cached_property
    def centers(self) -> dict[int, dict[Hashable, float]]:
        """The weighted mean of each cluster."""
        ledger = self.ledger
        labels, cluster = np.unique(ledger.labels, return_inverse=True)
        shares = ledger.counts / sum_by(cluster, ledger.counts, 0)[cluster]
        means = sum_by(cluster, ledger.centers * shares[:, None], len(labels))
        return {k: mean for k, mean in self.features.named(labels, means).items() if k >= 0}
