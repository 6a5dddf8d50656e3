"""Put the candidates before DSV, and turn its verdict into labels."""

from dataclasses import dataclass, replace
from math import nan

import numpy as np

from chc_ref import dsv
from chc_ref.report import Report
from chc_stream.arrays import Floats, Ints, renumber
from chc_stream.choice import candidates, lumps, noise, sources, unity
from chc_stream.choice.terrain import Terrain
from chc_stream.sub_clusters import SubClusters

RELIABILITIES = {"agreement": 0.2, "prominence": 0.5, "balance": 0.4}
MOST_CENTERS = 2000  # the terrain takes memory and time in the square of this


@dataclass(frozen=True)
class Verdict:
    """A choice, and the grounds for it. Arrays have an entry for each sub-cluster."""

    labels: Ints
    spacing: Floats  # how far off a member's neighbours are
    labellings: list[Ints]  # the report's candidates, before noise is taken out
    report: Report


def _judge(
    terrain: Terrain, made: list[candidates.Candidate], k: int | None, free: bool
) -> tuple[list[Ints], Report]:
    # Equal candidates stand once, and vote as often as they were made.
    twins: dict[bytes, list[candidates.Candidate]] = {}
    for name, labels in made:
        twins.setdefault(labels.tobytes(), []).append((name, labels))
    votes = np.array([len(same) for same in twins.values()]) / len(made)
    names = [same[0][0] for same in twins.values()]
    every = np.array([same[0][1] for same in twins.values()])
    alike = sources.adjusted_rand(every, terrain.counts).clip(0)

    counts = every.max(axis=1) + 1
    shown = np.flatnonzero(counts == min(k, terrain.size) if k else counts >= 1)
    labellings = list(every[shown])
    values = {
        "agreement": (alike**6 @ votes)[shown].tolist(),  # a high power: only near twins count
        "prominence": [sources.prominence(terrain, labels) for labels in labellings],
        "balance": [sources.balance(terrain, labels) for labels in labellings],
    }
    names = [f"k={counts[j]}: {names[j]}" for j in shown]
    report = dsv.fuse(values, RELIABILITIES, names)
    if not free:
        return labellings, report

    winner = labellings[report.best or 0]
    mended = unity.undo_chance_splits(terrain, winner, every, votes)
    if np.array_equal(mended, winner):
        return labellings, report
    # The test is one more source, fully reliable, and all its mass is on the mended winner.
    if mended.tobytes() not in twins:
        values = {source: [*row, nan] for source, row in values.items()}
        names.append(f"k={mended.max() + 1}: chance splits undone")
        labellings.append(mended)
    values["one_cluster"] = [float(np.array_equal(labels, mended)) for labels in labellings]
    return labellings, dsv.fuse(values, {**RELIABILITIES, "one_cluster": 1}, names)


def choose(table: SubClusters, k: int | None, threshold: float | None, reach: float) -> Verdict:
    """Cluster the sub-clusters, into `k` or at `threshold` if one is given."""
    if len(table) == 1:
        only = np.zeros(1, np.int64)
        report = dsv.fuse({source: [nan] for source in RELIABILITIES}, RELIABILITIES, ["k=1"])
        return Verdict(only, np.sqrt(table.variances), [only], report)
    rows = np.arange(len(table))
    while len(table) > MOST_CENTERS:
        table, new_rows, _ = table.coarsen()
        rows = new_rows[rows]

    terrain = Terrain(table)
    made = candidates.propose(terrain, k, threshold, reach)
    free = k is None and threshold is None
    labellings, report = _judge(terrain, made, k, free)
    labels = labellings[report.best or 0]
    outside = noise.strays(terrain, labels) | noise.background(terrain, labels)
    labels = renumber(np.where(outside, -1, labels))
    if free:
        before, labels = labels.max(), lumps.part_lumps(terrain, labels)
        if labels.max() > before:
            note = f"Touching round lumps were then parted, which gives k={labels.max() + 1}."
            report = replace(report, notes=(*report.notes, note))
    spacing = terrain.relief(6).radii * terrain.scale
    return Verdict(labels[rows], spacing[rows], [each[rows] for each in labellings], report)
