"""When to choose: DSV's choice is kept until the stream gives cause to choose again."""

from dataclasses import dataclass, replace

import numpy as np

from chc_ref import dsv
from chc_ref.report import Report
from chc_stream.arrays import Floats, Ints, renumber, sum_by
from chc_stream.grain import choose
from chc_stream.identity import Clusters
from chc_stream.partition.choice import Choice, Wishes
from chc_stream.partition.sources import adjusted_rand
from chc_stream.rules import upkeep
from chc_stream.rules.novelty import NOVEL
from chc_stream.rules.rule import ESTIMATES, Commit, Rule, paper_indices
from chc_stream.summary.summary import Summary

LONG_STREAM = 16_384  # past here the summary gains no detail, so growth alone is no cause
FULL = 10  # but a summary that has grown needs this many points to a sub-cluster
RENEWAL, CONFIRMED = 2, 8  # the growth that calls for a choice; more, if the last changed nothing
REMEMBERED = 8  # half-lives
MOVED_SHARE = 0.002  # of all weight: a smaller shift is no cause


@dataclass(frozen=True)
class AutomaticChoice(Rule):
    wishes: Wishes
    patience = 32

    def _choose(self, summary: Summary, commit: Commit) -> Choice:
        # An early choice has no claim to be kept, but a cluster that came late has.
        steady, in_use = commit.chosen_at[0] >= LONG_STREAM, None
        late = 0 if steady else commit.chosen_at[0] / RENEWAL
        if steady or (commit.clusters.labels >= late).any():
            in_use = upkeep.extended(commit.clusters, summary.table)[0]
            in_use = np.where(in_use < late, in_use.clip(max=0), in_use)
        return choose(summary.table, replace(self.wishes, steady=steady), in_use)

    def _named(self, summary: Summary, commit: Commit, groups: Ints, reaches: Floats) -> Clusters:
        return commit.clusters.updated(
            summary.now, summary.table, groups, reaches, Clusters.by_first_point
        )

    def afresh(self, summary: Summary, commit: Commit) -> Commit:
        choice = self._choose(summary, commit)
        return self._committed(summary, commit, choice.labels, choice.reaches)

    def _committed(self, summary: Summary, commit: Commit, groups: Ints, reaches: Floats) -> Commit:
        clusters = self._named(summary, commit, groups, reaches)
        weight = float(summary.table.counts.sum())
        return Commit(clusters, summary.now, weight, commit.watch.cleared(), commit.moved_at)

    def _has_moved(self, summary: Summary, commit: Commit) -> bool:
        table, chosen_at = summary.table, commit.chosen_at[0]
        if commit.clusters.at[0] > chosen_at:
            # Clusters have been announced, each by a few points. A choice will know better.
            since = table.counts[table.first_seen[:, 0] > chosen_at].sum()
            if since > 10 * MOVED_SHARE * table.counts.sum():
                return True
        # What is small and new is for the watch to find, unless it has had to rest.
        watched = commit.watch.ready_at <= commit.clusters.at[0]
        return upkeep.has_moved(commit.clusters, summary, MOVED_SHARE if watched else 0)

    def checkpoint(self, summary: Summary, commit: Commit) -> Commit:
        due = self._is_due(summary, commit)
        # Without fading, it does not matter later on why a choice was made.
        if (not due or summary.fading.half_life < np.inf) and self._has_moved(summary, commit):
            return self.afresh(summary, replace(commit, moved_at=summary.now))
        if due:
            return self.afresh(summary, commit)
        table = summary.table
        if self.wishes.free and table.counts.sum() >= RENEWAL**2 * commit.chosen_weight:
            return self._with_rare_clusters(summary, commit)
        # Strays are news only if they gather faster than the known points did. Given longer,
        # a dozen fall into any empty place.
        known = commit.clusters.counts.sum() / table.typical_weight
        if summary.n_seen % known < summary.stride:
            return replace(commit, watch=commit.watch.cleared())
        return commit

    def _with_rare_clusters(self, summary: Summary, commit: Commit) -> Commit:
        """Add the clusters that a choice finds among the noise, and leave all others be."""
        table = summary.table
        labels, reaches = upkeep.extended(commit.clusters, table)
        if table.sizes[labels < 0].sum() >= NOVEL:
            choice = self._choose(summary, commit)
            groups = choice.labels + 1
            mostly_noise = sum_by(groups, table.counts * np.where(labels < 0, 1, -1), 0) > 0
            # Where rows repeat, every outlier is a bunch. A cluster must outweigh those.
            tight = (groups == 0) & (table.variances < (np.median(reaches) / 5) ** 2)
            outlier = np.median(np.r_[table.sizes[tight], 1])
            heavy = sum_by(groups, table.sizes, 0) >= NOVEL * outlier
            born = (mostly_noise & heavy)[groups] & (groups > 0)
            labels[born], reaches[born] = labels.max() + groups[born], choice.reaches[born]
        return self._committed(summary, commit, renumber(labels), reaches)

    def _is_due(self, summary: Summary, commit: Commit) -> bool:
        """Test whether a stream that has not moved calls for a new choice all the same."""
        chosen_at, clusters, table = commit.chosen_at[0], commit.clusters, summary.table
        if not commit.chosen_weight:
            return True
        growth = table.counts.sum() / commit.chosen_weight
        # After a change, the clusters go on changing until the past has faded. Then they rest.
        fading_out = summary.left_since(commit.moved_at) > 2.0**-REMEMBERED
        if fading_out and summary.left_since(commit.chosen_at) * RENEWAL <= min(growth, 1):
            return True
        if chosen_at < LONG_STREAM <= summary.n_seen:
            return True
        # With a short half-life nothing folds, and the labelled sub-clusters will soon retire.
        if table.counts[clusters.survivors(table)[1]].sum() < table.counts.sum() / 10:
            return True
        changed = not clusters.events or clusters.events[-1].at >= chosen_at
        confirmed = not changed and len(np.unique(clusters.labels[clusters.labels >= 0])) > 1
        young = chosen_at < max(LONG_STREAM, FULL * len(table))
        return young and bool(growth >= (CONFIRMED if confirmed else RENEWAL))

    def current(self, summary: Summary, commit: Commit) -> Clusters:
        if commit.is_of(summary):
            return commit.clusters
        if commit.chosen_at[0] < LONG_STREAM or self._has_moved(summary, commit):
            return self.afresh(summary, commit).clusters
        return self.recent(summary, commit, commit.clusters)

    def recent(self, summary: Summary, commit: Commit, last: Clusters) -> Clusters:
        # Before the first commit, a live loop chooses each time the points have doubled.
        if not commit.chosen_at[0] and summary.n_seen.bit_length() > last.at[0].bit_length():
            return self.current(summary, commit)
        base = last if last.at[0] > commit.clusters.at[0] else commit.clusters
        return base.moved(summary.now, summary.table, *upkeep.extended(base, summary.table))

    def watch(self, summary: Summary, commit: Commit) -> tuple[Commit, int | None]:
        rows, owners = summary.window[-1]
        clusters, settled = commit.clusters, summary.settled
        if not len(clusters.ids):
            return commit, None
        # A point that has joined a labelled sub-cluster is no stray.
        then, now = clusters.survivors(settled)
        unlabelled = np.ones(len(settled) + 1, bool)  # the last stands for those just opened
        unlabelled[now] = clusters.labels[then] < 0
        unknown = unlabelled[np.minimum(owners, len(settled))]
        unknown[: max(0, commit.watch.ready_at - summary.n_seen + len(rows))] = False
        if not unknown.any():
            return commit, None
        watch, alarm = commit.watch.after(rows.points[unknown], clusters)
        upto = None if alarm is None else int(np.flatnonzero(unknown)[alarm]) + 1
        return replace(commit, watch=watch), upto

    def announce(self, summary: Summary, commit: Commit) -> Commit:
        strays, commit = (
            commit.watch.strays,
            replace(commit, watch=commit.watch.rested(summary.n_seen)),
        )
        if self.wishes.k or self.wishes.threshold is not None:
            return self.afresh(summary, commit)
        labels, reaches = upkeep.extended(commit.clusters, summary.table)
        labels, reaches = upkeep.with_newborn(
            summary.table, labels, reaches, strays, self.wishes.reach
        )
        return replace(commit, clusters=self._named(summary, commit, renumber(labels), reaches))

    def report(self, summary: Summary, commit: Commit, in_use: Clusters) -> Report:
        """Choose afresh, and show the paper's indices beside the sources that decide."""
        table, choice = summary.table, self._choose(summary, commit)
        decided, paper = choice.report, paper_indices(table, list(choice.labellings))
        trust = {**decided.reliabilities, **dict.fromkeys(paper, 0.0)}
        report = dsv.fuse({**decided.raw, **paper}, trust, decided.names)
        inside = in_use.labels >= 0
        outside = table.counts[~inside].sum() / table.counts.sum()
        notes = [*decided.notes, f"{outside:.1%} of the weight is in no cluster.", ESTIMATES]
        current = report.best or 0
        if inside.any():
            every = np.r_[in_use.labels[None], choice.labellings][:, inside]
            alike = adjusted_rand(np.array([*map(renumber, every)]), table.counts[inside])[0, 1:]
            if alike.max() > alike[current] + 0.01:
                current = int(alike.argmax())
                notes.append(
                    "The clusters in use were kept from before; the nearest candidate is marked."
                )
        return replace(report, current=current, notes=tuple(notes))
