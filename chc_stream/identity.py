"""Lasting labels: matching each new partition to the last one, and recording what changed."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from chc_stream.arrays import Floats, Ints, sum_by
from chc_stream.sub_clusters import SubClusters

MOST_EVENTS = 1000
PARENT_SHARE = 0.25  # a new cluster that owes this much of its weight to an old one split off


@dataclass(frozen=True)
class Event:
    """A change in the set of clusters.

    Attributes
    ----------
    kind
        `"birth"`, `"split"`, `"merge"` or `"death"`.
    at
        How many points had been learned when the change was committed.
    label
        The cluster that was born or died; the one that kept its label in a merge or split.
    others
        The labels that a merge ended, or that a split began.
    """

    kind: Literal["birth", "split", "merge", "death"]
    at: int
    label: int
    others: tuple[int, ...] = ()

    def __str__(self) -> str:
        others = ", ".join(map(str, self.others))
        what = {
            "birth": "was born",
            "split": f"split off {others}",
            "merge": f"took in {others}",
            "death": "died",
        }
        return f"At point {self.at:,}, cluster {self.label} {what[self.kind]}."


@dataclass(frozen=True)
class Ledger:
    """The sub-clusters as they were last labelled, and the events that led there."""

    at: int = 0
    next_label: int = 0
    events: tuple[Event, ...] = ()
    ids: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    labels: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    counts: Floats = field(default_factory=lambda: np.empty(0))
    reaches: Floats = field(default_factory=lambda: np.empty(0))
    centers: Floats = field(default_factory=lambda: np.empty((0, 0)))

    def survivors(self, table: SubClusters) -> tuple[Ints, Ints]:
        """Return the rows, here and in `table`, of the sub-clusters that are in both."""
        _, then, now = np.intersect1d(self.ids, table.ids, assume_unique=True, return_indices=True)
        return then, now

    def updated(self, at: int, table: SubClusters, groups: Ints, reaches: Floats) -> "Ledger":
        """Give lasting labels to `groups`, a partition of `table` numbered from 0.

        An old label goes to the group that has most of its weight. Where several
        arrive, the heaviest stays and the others end.
        """
        heirs: dict[int, int] = {}
        label_of: dict[int, int] = {}
        parents: dict[int, tuple[int, float]] = {}
        changes: dict[tuple[Literal["split", "merge"], int], list[int]] = {}
        for old, group, weight in self._overlaps(table, groups):
            parents.setdefault(group, (old, weight))
            if old not in heirs:
                heirs[old] = group
                if label_of.setdefault(group, old) != old:
                    changes.setdefault(("merge", label_of[group]), []).append(old)

        dead = set(self.labels.tolist()) - heirs.keys() - {-1}
        events = [Event("death", at, label) for label in sorted(dead)]
        sizes = sum_by(groups + 1, table.counts, 1)[1:].tolist()
        next_label = self.next_label
        for group, size in enumerate(sizes):
            if group not in label_of:
                label_of[group] = next_label
                parent, weight = parents.get(group, (-1, 0.0))
                if weight >= PARENT_SHARE * size:
                    changes.setdefault(("split", label_of[heirs[parent]]), []).append(next_label)
                else:
                    events.append(Event("birth", at, next_label))
                next_label += 1
        events += [Event(kind, at, label, tuple(rest)) for (kind, label), rest in changes.items()]

        labels = np.array([*map(label_of.get, range(len(sizes))), -1])[groups]
        history = (*self.events, *events)[-MOST_EVENTS:]
        return Ledger(
            at, next_label, history, table.ids, labels, table.counts, reaches, table.centers
        )

    def _overlaps(self, table: SubClusters, groups: Ints) -> list[tuple[int, int, float]]:
        """List (old label, group, weight that they share), the heaviest first."""
        then, now = self.survivors(table)
        both = (self.labels[then] >= 0) & (groups[now] >= 0)
        then, now = then[both], now[both]
        pairs, which = np.unique(self.labels[then] * len(table) + groups[now], return_inverse=True)
        weights = sum_by(which, self.counts[then], len(pairs))
        order = np.argsort(-weights, kind="stable")
        old, new = np.divmod(pairs[order], len(table))
        return list(zip(old.tolist(), new.tolist(), weights[order].tolist(), strict=True))
