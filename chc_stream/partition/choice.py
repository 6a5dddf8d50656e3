"""The choice: make candidates, put them before DSV, and turn its verdict into labels."""

from dataclasses import dataclass
from math import nan

import numpy as np

from chc_ref import dsv
from chc_ref.competition import REACH
from chc_ref.report import Report
from chc_stream.arrays import Floats, Ints, refine, renumber
from chc_stream.partition import candidates, given, noise, sources, unity
from chc_stream.partition.candidates import Candidate
from chc_stream.partition.graph import Graph
from chc_stream.partition.tree import LinkTree
from chc_stream.partition.valleys import SMOOTHINGS, Valleys
from chc_stream.summary.links import RIVALS

RELIABILITIES = {"agreement": 0.4, "balance": 0.25, "cohesion": 0.15}
# With `k` given and only trees to go by, the candidates' agreement says less.
RELIABILITIES_GIVEN_K = {"agreement": 0.4, "balance": 0.45, "cohesion": 0.25}
STEADY = 0.8  # the clusters in use stay while they have this share of the winner's mass


@dataclass(frozen=True)
class Wishes:
    """What the caller has fixed."""

    k: int | None = None
    threshold: float | None = None
    reach: float = REACH
    steady: bool = False  # whether the clusters in use are a candidate

    @property
    def free(self) -> bool:
        return self.k is None and self.threshold is None


@dataclass(frozen=True)
class Choice:
    """A clustering, and the grounds for it. Arrays have an entry for each sub-cluster."""

    labels: Ints
    reaches: Floats
    labellings: Ints  # the report's candidates, a row each, before noise is taken out
    report: Report

    @classmethod
    def only(cls, name: str, labels: Ints, reaches: Floats) -> "Choice":
        """Make a choice that needed no comparison."""
        values = {source: [nan] for source in RELIABILITIES}
        report = dsv.fuse(values, RELIABILITIES, [f"k={labels.max() + 1}: {name}"])
        return cls(labels, reaches, labels[None], report)

    def take(self, rows: Ints) -> "Choice":
        return Choice(self.labels[rows], self.reaches[rows], self.labellings[:, rows], self.report)


def choose_in(fine: Valleys, wishes: Wishes, in_use: Ints | None) -> Choice:
    """Cluster a graph, given with its finest landscape."""
    graph = fine.graph
    # 1. The links give trees and, with few dimensions, landscapes.
    trees = {n: LinkTree.of(links, graph.weights) for n, links in graph.links_by_rivals.items()}
    if not graph.flat and not wishes.k:
        # Few rivals cut any cloud into crumbs, so those trees must stand out from chance.
        rows = np.arange(graph.size)
        trees = {
            n: t for n, t in trees.items() if n == RIVALS or unity.has_necks(graph, t, n, rows)
        }
    landscapes = [fine, *(Valleys(graph, s) for s in SMOOTHINGS[1:])] if graph.flat else []

    # 2. Their cuts are the candidates. None may join two islands.
    if wishes.threshold is None:
        made = [*candidates.tree_cuts(graph, trees), *candidates.valley_cuts(graph, landscapes)]
    else:
        made = [*given.at_threshold(graph, fine, wishes.threshold, wishes.reach)]
    incumbent = in_use if wishes.steady else None
    if incumbent is not None:
        made.insert(0, ("as before", graph.dissolve(incumbent, incumbent < 0)))
    islands = unity.islands(fine, in_use)
    cuts = {labels.tobytes(): labels for _, labels in made}  # many are equal
    cuts = {key: graph.absorb(refine(labels, islands)) for key, labels in cuts.items()}
    made = [(name, cuts[labels.tobytes()]) for name, labels in made]
    if k := wishes.k and min(wishes.k, graph.size):
        made += [*given.with_count(graph, trees, landscapes, k)]

    # 3. DSV picks one.
    names, every, votes = _distinct(made)
    eligible = given.eligible(graph, every, k)
    labellings, report = _judge(graph, names, every, votes, eligible)
    best, defended = report.best or 0, incumbent is not None and eligible[0] == 0
    if defended and report.support[0] >= STEADY * report.support[best]:
        best = 0
    labels = labellings[best]

    # 4. Splits that chance would make are undone, and noise is taken out.
    smooth = landscapes[1] if graph.flat and graph.size > 7 * SMOOTHINGS[1] else fine
    outside = np.zeros(graph.size, bool)
    if wishes.free:
        is_chance = (
            unity.by_agreement(graph, every, votes) if graph.flat else unity.by_necks(graph, trees)
        )
        labels = unity.undo_chance_splits(graph, labels, islands, landscapes or [fine], is_chance)
        if not np.array_equal(labels, labellings[best]):
            labellings, report = np.r_[labellings, labels[None]], _overruled(report, labels)
        outside = noise.ripples(graph, fine, smooth, labels)
    if graph.flat:
        outside |= noise.floor(graph, smooth, labels, outside)
    outside |= noise.strays(graph, fine, labels)
    outside &= not outside.all()
    reaches = noise.reaches(graph, fine, labels, outside, wishes.reach)
    return Choice(renumber(np.where(outside, -1, labels)), reaches, labellings, report)


def _distinct(made: list[Candidate]) -> tuple[list[str], Ints, Floats]:
    """Let equal candidates stand once, and vote as often as they were made."""
    twins: dict[bytes, list[Candidate]] = {}
    for name, labels in made:
        twins.setdefault(labels.tobytes(), []).append((name, labels))
    names, labellings = zip(*(same[0] for same in twins.values()), strict=True)
    votes = np.array([len(same) for same in twins.values()]) / len(made)
    return list(names), np.array(labellings), votes


def _judge(
    graph: Graph, names: list[str], every: Ints, votes: Floats, rows: Ints
) -> tuple[Ints, Report]:
    """All candidates vote, but only those in `rows` can win."""
    counts = every.max(axis=1) + 1
    alike = sources.adjusted_rand(every, graph.weights).clip(0)
    finest = graph.links_by_rivals[min(graph.links_by_rivals)]
    values = {
        "agreement": (alike**4 @ votes)[rows].tolist(),  # a high power: only near twins count
        "balance": [sources.balance(labels, graph.weights) for labels in every[rows]],
        "cohesion": [sources.cohesion(labels, graph.weights, finest) for labels in every[rows]],
    }
    trust = RELIABILITIES_GIVEN_K if len(rows) < len(every) and not graph.flat else RELIABILITIES
    return every[rows], dsv.fuse(values, trust, [f"k={counts[j]}: {names[j]}" for j in rows])


def _overruled(report: Report, labels: Ints) -> Report:
    """Enter the test for one cluster as a source, fully reliable, with all its mass on `labels`."""
    values = {source: [*row, nan] for source, row in report.raw.items()}
    values["one_cluster"] = [0.0] * len(report.names) + [1.0]
    names = [*report.names, f"k={labels.max() + 1}: chance splits undone"]
    return dsv.fuse(values, {**report.reliabilities, "one_cluster": 1}, names)
