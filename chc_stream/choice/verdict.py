"""Put the candidates before DSV, and turn its verdict into labels."""

from dataclasses import dataclass, replace
from math import nan

import numpy as np

from chc_ref import dsv
from chc_ref.report import Report
from chc_stream.arrays import Floats, Ints, renumber
from chc_stream.choice import candidates, noise, sources
from chc_stream.choice.terrain import Terrain
from chc_stream.sub_clusters import SubClusters

RELIABILITIES = {"agreement": 0.25, "prominence": 0.5, "balance": 0.3}
MOST_CENTERS = 2000  # the terrain takes memory and time in the square of this
DECISIVE = 8  # standard errors: no ripple in a single cluster is this deep
AP = 6
B0, B1 = 0.1, 0.28


@dataclass(frozen=True)
class Verdict:
    """A choice, and the grounds for it. Arrays have an entry for each sub-cluster."""

    labels: Ints
    spacing: Floats  # how far off a member's neighbours are
    labellings: list[Ints]  # the report's candidates, before noise is taken out
    report: Report


def _has_clusters(terrain: Terrain, consensus: float) -> bool:
    """Test whether there is more than one cluster, which the other sources cannot judge."""
    # Chance gaps cut a line more easily than a plane, so candidates agree more on a line.
    if consensus >= B0 + B1 / terrain.dimension**2 or terrain.islands.any():
        return True
    return any(candidates.significance(terrain, k).max() >= DECISIVE for k in terrain.reliefs)


def _judge(
    terrain: Terrain, made: list[candidates.Candidate], k: int | None, may_be_one: bool
) -> tuple[list[Ints], Report]:
    # Equal candidates stand once, and vote as often as they were made.
    twins: dict[bytes, list[candidates.Candidate]] = {}
    for name, labels in made:
        twins.setdefault(labels.tobytes(), []).append((name, labels))
    votes = np.array([len(same) for same in twins.values()]) / len(made)
    made = [same[0] for same in twins.values()]
    alike = sources.adjusted_rand(np.array([labels for _, labels in made]), terrain.counts).clip(0)
    agreement = alike**AP @ votes

    rows = [
        (f"k={labels.max() + 1}: {name}", labels, agreement[j])
        for j, (name, labels) in enumerate(made)
        if labels.any() and (k is None or labels.max() + 1 == min(k, terrain.size))
    ]
    values = {
        "agreement": [value for _, _, value in rows],
        "prominence": [sources.prominence(terrain, labels) for _, labels, _ in rows],
        "balance": [sources.balance(terrain, labels) for _, labels, _ in rows],
    }
    names, labellings = [name for name, _, _ in rows], [labels for _, labels, _ in rows]
    if rows and (not may_be_one or _has_clusters(terrain, (alike**2 @ votes).max())):
        return labellings, dsv.fuse(values, RELIABILITIES, names)

    values = {source: [nan, *row] for source, row in values.items()}
    values["one_cluster"] = [1.0] + [0.0] * len(rows)
    report = dsv.fuse(values, {**RELIABILITIES, "one_cluster": 1}, ["k=1", *names])
    why = "k=1 was given." if k == 1 else "No split has enough agreement, or a deep enough valley."
    return [np.zeros(terrain.size, np.int64), *labellings], replace(report, notes=(why,))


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
    labellings, report = _judge(terrain, made, k, may_be_one=k is None and threshold is None)
    labels = labellings[report.best or 0]
    outside = noise.strays(terrain, labels) | noise.background(terrain, labels)
    labels = renumber(np.where(outside, -1, labels))
    spacing = terrain.relief(6).radii * terrain.scale
    return Verdict(labels[rows], spacing[rows], [each[rows] for each in labellings], report)
