"""What the learner asks of a way to turn a summary into clusters."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from chc_ref.report import Report
from chc_stream import validity
from chc_stream.arrays import Floats, Ints
from chc_stream.identity import Clusters
from chc_stream.rules.novelty import Watch
from chc_stream.summary.sub_clusters import SubClusters
from chc_stream.summary.summary import Summary

ESTIMATES = "Dunn, I and Silhouette are estimates from the summary; Calinski-Harabasz is exact."


@dataclass(frozen=True)
class Commit:
    """What the last checkpoint decided, and what has been noticed since."""

    clusters: Clusters = field(default_factory=Clusters)
    chosen_at: tuple[int, float] = (0, np.nan)  # when they were last made from scratch
    chosen_weight: float = 0.0  # the summary's weight then
    watch: Watch = field(default_factory=Watch)
    moved_at: tuple[int, float] = (0, np.nan)  # when the stream was last seen to change

    def is_of(self, summary: Summary) -> bool:
        """Test whether the clusters were just made, and no sub-cluster has retired since."""
        fresh = self.chosen_at[0] == summary.n_seen
        return fresh and np.array_equal(self.clusters.ids, summary.table.ids)

    def mapped(self, move: Callable[[Floats], Floats]) -> "Commit":
        """Move every place that is remembered."""
        clusters = replace(self.clusters, centers=move(self.clusters.centers))
        return replace(
            self, clusters=clusters, watch=replace(self.watch, strays=move(self.watch.strays))
        )


class Rule(ABC):
    """Every method only reads, so the same rule serves checkpoints and predictions."""

    # `watch` must see this many waiting points before an answer of -1.
    patience: ClassVar[int] = 512

    @abstractmethod
    def afresh(self, summary: Summary, commit: Commit) -> Commit:
        """Cluster the summary from scratch. Labels carry over."""

    @abstractmethod
    def report(self, summary: Summary, commit: Commit, in_use: Clusters) -> Report:
        """Compare the clusters in use with others."""

    def checkpoint(self, summary: Summary, commit: Commit) -> Commit:
        return self.afresh(summary, commit)

    def current(self, summary: Summary, commit: Commit) -> Clusters:
        """Return the best clusters that can be had now."""
        return (commit if commit.is_of(summary) else self.afresh(summary, commit)).clusters

    def recent(self, summary: Summary, commit: Commit, last: Clusters) -> Clusters:
        """Return clusters that will do in a live loop, which last used `last`."""
        return self.current(summary, commit)

    def watch(self, summary: Summary, commit: Commit) -> tuple[Commit, int | None]:
        """Look at the rows last added. If one calls for `announce`, say how many lead up to it."""
        return commit, None

    def announce(self, summary: Summary, commit: Commit) -> Commit:
        return self.afresh(summary, commit)


def paper_indices(table: SubClusters, labellings: list[Ints]) -> dict[str, list[float]]:
    weights = table.counts / table.typical_weight
    return validity.weighted_indices(table.centers, labellings, weights, table.variances)
