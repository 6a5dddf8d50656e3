"""Lasting labels: matching each new partition to the last one, and recording what changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from math import isnan, nan
from typing import Literal

import numpy as np

from chc_ref.points import LARGEST
from chc_stream.arrays import Floats, Ints, sum_by
from chc_stream.summary.sub_clusters import NEW, SubClusters
from chc_stream.summary.summary import Moment

Kind = Literal["birth", "split", "merge", "death"]

MOST_EVENTS = 1000
FADED = 5  # points; a cluster that has faded to fewer is as good as dead
PARENT_SHARE = 0.25  # a new cluster that owes this much of its weight to an old one split off


@dataclass(frozen=True)
class Event:
    """A change in the set of clusters.

    Attributes
    ----------
    kind
        `"birth"`, `"split"`, `"merge"` or `"death"`.
    at
        How many points had been learned when the change was found.
    label
        The cluster that was born or died; the one that kept its label in a merge or split.
    others
        The labels that a merge ended, or that a split began.
    time
        The latest `t` that had been learned then; `None` if there was none.
    """

    kind: Kind
    at: int
    label: int
    others: tuple[int, ...] = ()
    time: datetime | float | None = None

    def __str__(self) -> str:
        others = ", ".join(map(str, self.others))
        what = {
            "birth": "was born",
            "split": f"split off {others}",
            "merge": f"took in {others}",
            "death": "died",
        }
        when = "" if self.time is None else f" ({self.time})"
        return f"At point {self.at:,}{when}, cluster {self.label} {what[self.kind]}."


@dataclass(frozen=True)
class Clusters:
    """The sub-clusters as they were labelled at one moment, and the events that led there."""

    at: Moment = (0, nan)
    events: tuple[Event, ...] = ()
    ids: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    labels: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    weights: Floats = field(default_factory=lambda: np.empty(0))
    counts: Floats = field(default_factory=lambda: np.empty(0))
    reaches: Floats = field(default_factory=lambda: np.empty(0))
    centers: Floats = field(default_factory=lambda: np.empty((0, 0)))
    variances: Floats = field(default_factory=lambda: np.empty(0))
    margin: float = 1.0  # the reaches, over the distances that are usual for members
    dimension: float = 1.0  # of the data, as the choice estimated it
    by_k_means: bool = False  # whether that drew the borders
    next_label: int = 0  # no lower label is ever given again

    def survivors(self, table: SubClusters) -> tuple[Ints, Ints]:
        """Return the rows, here and in `table`, of the sub-clusters that are in both."""
        rows = table.ids.searchsorted(self.ids)
        then = np.flatnonzero(np.append(table.ids, -1)[rows] == self.ids)
        return then, rows[then]

    def labels_in(self, table: SubClusters) -> Ints:
        """Return the label that each row of a newer table had, or `NEW`."""
        labels, (then, now) = np.full(len(table), NEW), self.survivors(table)
        labels[now] = self.labels[then]
        return labels

    def rescale(self, factors: Floats) -> "Clusters":
        """Multiply each feature by its factor, as `SubClusters.rescale` does."""
        typical = float(np.median(factors))
        centers = (self.centers * factors).clip(-LARGEST, LARGEST)
        reaches, variances = self.reaches * typical, self.variances * typical * typical
        return replace(self, centers=centers, reaches=reaches, variances=variances)

    def update(
        self,
        at: Moment,
        table: SubClusters,
        groups: Ints,
        reaches: Floats,
        margin: float,
        dimension: float,
        by_k_means: bool = False,
    ) -> "Clusters":
        """Give lasting labels to `groups`, a partition of `table` numbered from 0.

        An old label goes to the group that has most of its weight. Where several
        arrive, the heaviest stays and the others end.
        """
        successors: dict[int, int] = {}
        label_of: dict[int, int] = {}
        parents: dict[int, tuple[int, float]] = {}
        changes: dict[tuple[Kind, int], list[int]] = {}
        then, now = self.survivors(table)
        faded = self._faded(then, table, now)
        for old, group, weight in self._overlaps(then, groups[now]):
            parents.setdefault(group, (old, weight))
            if old not in successors:
                successors[old] = group
                if label_of.setdefault(group, old) != old and old not in faded:
                    changes.setdefault(("merge", label_of[group]), []).append(old)

        dead = (set(self.labels.tolist()) - successors.keys() | faded) - {-1, *label_of.values()}
        ends: list[tuple[Kind, int]] = [("death", label) for label in sorted(dead)]
        totals = sum_by(groups + 1, table.weights, 1)[1:].tolist()
        new = [group for group in range(len(totals)) if group not in label_of]
        for label, group in enumerate(new, self.next_label):
            label_of[group] = label
            parent, weight = parents.get(group, (-1, 0.0))
            if weight >= PARENT_SHARE * totals[group]:
                changes.setdefault(("split", label_of[successors[parent]]), []).append(label)
            else:
                ends.append(("birth", label))
        time = None if isnan(at[1]) else at[1]
        events = [Event(kind, at[0], label, (), time) for kind, label in ends]
        events += [
            Event(kind, at[0], label, tuple(rest), time) for (kind, label), rest in changes.items()
        ]

        labels = np.array([*map(label_of.get, range(len(totals))), -1])[groups]
        history = (*self.events, *events)[-MOST_EVENTS:]
        clusters = replace(
            self,
            events=history,
            margin=margin,
            dimension=dimension,
            by_k_means=by_k_means,
            next_label=self.next_label + len(new),
        )
        return clusters.on_table(at, table, labels, reaches)

    def on_table(self, at: Moment, table: SubClusters, labels: Ints, reaches: Floats) -> "Clusters":
        """Put the same clusters on a newer table."""
        return replace(
            self,
            at=at,
            ids=table.ids,
            labels=labels,
            weights=table.weights,
            counts=table.counts,
            reaches=reaches,
            centers=table.centers,
            variances=table.variances,
        )

    def relabel(self, numbers: Mapping[int, int]) -> "Clusters":
        """Give clusters these labels from 0, and any others the next. All are born anew."""
        numbers = {-1: -1, **numbers}
        labels = [numbers.setdefault(label, len(numbers) - 1) for label in self.labels.tolist()]
        births = tuple(Event("birth", self.at[0], label) for label in range(len(numbers) - 1))
        return replace(
            self, labels=np.array(labels), events=births[-MOST_EVENTS:], next_label=len(births)
        )

    def _faded(self, then: Ints, table: SubClusters, now: Ints) -> set[int]:
        """Return the labels that have little left. If a neighbour takes that in, it is a death."""
        if (table.weights[now] >= self.weights[then]).all():
            return set()
        labels, which = np.unique(self.labels[then], return_inverse=True)
        before, after = (
            sum_by(which, weights, 0) for weights in (self.weights[then], table.weights[now])
        )
        return set(
            labels[(after < before) & (sum_by(which, table.counts[now], 0) < FADED)].tolist()
        )

    def _overlaps(self, then: Ints, groups: Ints) -> list[tuple[int, int, float]]:
        """List (old label, group, weight that they share) for these rows, the heaviest first."""
        both, count = (self.labels[then] >= 0) & (groups >= 0), groups.max(initial=0) + 1
        then, groups = then[both], groups[both]
        pairs, which = np.unique(self.labels[then] * count + groups, return_inverse=True)
        weights = sum_by(which, self.weights[then], len(pairs))
        order = np.argsort(-weights, kind="stable")
        old, new = np.divmod(pairs[order], count)
        return list(zip(old.tolist(), new.tolist(), weights[order].tolist(), strict=True))
