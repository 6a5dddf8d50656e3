"""The paper's rule, on the summary."""

from dataclasses import dataclass, replace

from chc_ref import dsv
from chc_ref.report import Report
from chc_stream.arrays import Ints
from chc_stream.identity import Clusters
from chc_stream.rules.rule import ESTIMATES, Commit, Rule, paper_indices
from chc_stream.summary.links import merge_strong
from chc_stream.summary.summary import Summary

OTHER_THRESHOLDS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.8)


@dataclass(frozen=True)
class PaperRule(Rule):
    """Merge where a link is over its limit."""

    threshold: float
    relative: bool
    reach: float

    def afresh(self, summary: Summary, commit: Commit) -> Commit:
        table = summary.table
        groups = merge_strong(summary.links(), table.counts, self.threshold, self.relative)
        reaches = self.reach * table.radii
        clusters = commit.clusters.updated(summary.now, table, groups, reaches, Clusters.in_order)
        return Commit(clusters, summary.now)

    def report(self, summary: Summary, commit: Commit, in_use: Clusters) -> Report:
        """Compare the partition in use with those that other thresholds give."""
        links, counts = summary.links(), summary.table.counts
        settings = [(self.threshold, self.relative), *((t, True) for t in OTHER_THRESHOLDS)]
        distinct: dict[bytes, tuple[str, Ints]] = {}
        for threshold, relative in settings:
            labels = merge_strong(links, counts, threshold, relative)
            name = f"k={labels.max() + 1}: threshold {threshold:g}"
            distinct.setdefault(labels.tobytes(), (name, labels))
        names, labellings = zip(*distinct.values(), strict=True)
        report = dsv.fuse(paper_indices(summary.table, list(labellings)), names=names)
        return replace(report, current=0, notes=(ESTIMATES,))
