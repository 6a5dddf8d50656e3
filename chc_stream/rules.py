"""The two ways to turn a summary into clusters: the paper's rule, and the automatic choice.

Both only read. `label` returns the ledger as it would be if committed now.
"""

from dataclasses import dataclass, replace

import numpy as np

from chc_ref import dsv
from chc_ref.report import Report
from chc_stream import validity
from chc_stream.arrays import Floats, Ints, sum_by
from chc_stream.choice.sources import adjusted_rand
from chc_stream.choice.terrain import LEAST
from chc_stream.choice.verdict import choose
from chc_stream.identity import Ledger
from chc_stream.links import merge_strong
from chc_stream.search import Index, distances_to
from chc_stream.summary import Summary

OTHER_THRESHOLDS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.8)
SHORT_STREAM = 5000  # up to here a few more points may well improve the choice
# Choose again once the weight is this many times what the last choice knew of. A summary
# that has long been full changes little, unless it meets a surprise.
RENEWAL, RENEWAL_WHEN_FULL = 2, 4
SURPRISE = 6  # standard errors
ESTIMATES = "Dunn, I and Silhouette are estimates from the summary; Calinski-Harabasz is exact."


def _paper_indices(summary: Summary, labellings: list[Ints]) -> dict[str, list[float]]:
    table = summary.table()
    return validity.weighted_indices(
        table.centers, labellings, table.counts / table.unit, table.variances
    )


@dataclass(frozen=True)
class PaperRule:
    """Merge where a link is over its limit."""

    threshold: float
    relative: bool

    def label(self, summary: Summary, ledger: Ledger) -> Ledger:
        table = summary.table()
        groups = merge_strong(summary.links(), table.counts, self.threshold, self.relative)
        reaches = np.full(len(table), summary.reach * summary.radius)
        return ledger.updated(summary.n_seen, table, groups, reaches)

    checkpoint = afresh = label

    def report(self, summary: Summary, in_use: Ledger) -> Report:
        """Compare the partition in use with those that other thresholds give."""
        links, counts = summary.links(), summary.table().counts
        settings = [(self.threshold, self.relative), *((t, True) for t in OTHER_THRESHOLDS)]
        distinct: dict[bytes, tuple[str, Ints]] = {}
        for threshold, relative in settings:
            labels = merge_strong(links, counts, threshold, relative)
            name = f"k={labels.max() + 1}: threshold {threshold:g}"
            distinct.setdefault(labels.tobytes(), (name, labels))
        names, labellings = zip(*distinct.values(), strict=True)
        report = dsv.fuse(_paper_indices(summary, list(labellings)), names=names)
        return replace(report, current=0, notes=(ESTIMATES,))


@dataclass(frozen=True)
class AutomaticChoice:
    """Let DSV choose, and keep its choice until the stream gives cause to choose again."""

    k: int | None
    threshold: float | None

    def label(self, summary: Summary, ledger: Ledger) -> Ledger:
        carried = summary.n_seen > SHORT_STREAM and _carried_over(summary, ledger)
        return carried or self.afresh(summary, ledger)

    def checkpoint(self, summary: Summary, ledger: Ledger) -> Ledger:
        kept = ledger.counts.sum() * summary.fading(summary.n_seen - ledger.at)
        due = RENEWAL_WHEN_FULL if ledger.at > SHORT_STREAM else RENEWAL
        renewed = summary.table().counts.sum() >= due * kept
        outgrown = ledger.at <= SHORT_STREAM < summary.n_seen
        if not renewed and not outgrown and _carried_over(summary, ledger):
            return ledger
        return self.afresh(summary, ledger)

    def afresh(self, summary: Summary, ledger: Ledger) -> Ledger:
        table = summary.table()
        verdict = choose(table, self.k, self.threshold, summary.reach)
        reaches = summary.reach * np.maximum(verdict.spacing, summary.radius)
        return ledger.updated(summary.n_seen, table, verdict.labels, reaches)

    def report(self, summary: Summary, in_use: Ledger) -> Report:
        """Choose afresh, and show the paper's indices beside the sources that decide."""
        table = summary.table()
        verdict = choose(table, self.k, self.threshold, summary.reach)
        decided = verdict.report
        paper = _paper_indices(summary, verdict.labellings)
        trust = {**decided.reliabilities, **dict.fromkeys(paper, 0.0)}
        report = dsv.fuse({**decided.raw, **paper}, trust, decided.names)
        outside = table.counts[in_use.labels < 0].sum() / table.counts.sum()
        notes = [*decided.notes, f"{outside:.1%} of the weight is in no cluster.", ESTIMATES]
        current = report.best
        if in_use.at < summary.n_seen:
            inside = in_use.labels >= 0
            used = np.unique(in_use.labels, return_inverse=True)[1]
            every = np.array([used, *verdict.labellings])[:, inside]
            alike = adjusted_rand(every, table.counts[inside])[0, 1:]
            if alike.max() > alike[report.best] + 0.01:
                current = int(alike.argmax())
            notes.append(
                f"The labels in use were chosen at point {in_use.at:,}; "
                "the candidate nearest to them is marked."
            )
        return replace(report, current=current, notes=tuple(notes))


def _carried_over(summary: Summary, ledger: Ledger) -> Ledger | None:
    """Extend the last choice to the newest sub-clusters; `None` if it no longer fits.

    It fits while new weight falls where the old weight lay. A new cluster, however
    late, soon brings more to one place than chance would.
    """
    table = summary.table()
    then, now = ledger.survivors(table)
    if not len(now):
        return None
    m = len(now)

    def cells(centers: Floats, survivors: Ints) -> Ints:
        """Name the nearest surviving sub-cluster, which for a survivor is itself."""
        found = np.full(len(centers), -1)
        found[survivors] = np.arange(m)
        if (found < 0).any():
            found[found < 0] = Index(table.centers[now]).nearest(centers[found < 0])
        return found

    old_centers = np.pad(ledger.centers, ((0, 0), (0, summary.width - ledger.centers.shape[1])))
    before = sum_by(cells(old_centers, then), ledger.counts, m)
    before *= summary.fading(summary.n_seen - ledger.at)
    cell = cells(table.centers, now)
    reaches = ledger.reaches[then][cell]
    within = distances_to(table.centers, table.centers[now[cell]]) <= reaches

    unit, growth = table.unit, max(table.counts.sum() / before.sum(), 1)
    expected = growth * before / unit
    excess = sum_by(cell, table.counts * within, m) / unit - expected
    # Weight also shifts between neighbours as leaders come and go, so a share is allowed.
    allowed = SURPRISE * np.sqrt((growth - 1) * expected + 1) + expected / 2
    apart = sum_by(cell, table.counts * ~within, m) / unit
    if (excess > allowed).any() or apart.max() >= LEAST:
        return None
    labels = np.where(within, ledger.labels[then][cell], -1)
    return replace(
        ledger,
        ids=table.ids,
        labels=labels,
        counts=table.counts,
        reaches=reaches,
        centers=table.centers,
    )
