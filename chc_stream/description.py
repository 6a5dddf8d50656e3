"""What each cluster is, in the caller's terms."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from html import escape
from itertools import compress
from typing import Any

import numpy as np

from chc_stream.arrays import Bools, Floats, Ints, quantile_by, squared_norms
from chc_stream.inputs.scaling import varies
from chc_stream.inputs.space import Space
from chc_stream.inputs.times import as_given
from chc_stream.summary.neighbors import NEIGHBORS, Neighbors
from chc_stream.summary.sub_clusters import SubClusters

MOST_FEATURES, MOST_EXAMPLES = 3, 3  # for each cluster
EMBEDDING = 30  # with more features, that are only numbered, a single one means nothing
ALIKE_OVERALL, ALIKE_WITHIN = 0.8, 0.5  # correlations past which two features tell one thing
LEAST_APART = 0.2  # standard deviations; a smaller difference sets nothing apart
HEADER = ("label", "weight", "share", "spread", "first seen", "last seen")


@dataclass(frozen=True)
class Cluster:
    """One cluster.

    Attributes
    ----------
    label
        As `predict_one` gives it.
    weight, share
        Its weight after fading, and that as a share of all weight, noise included.
    center
        `{feature: mean}`.
    spread
        The root mean square distance of its members from the centre, as the model measures
        distance: in km under `"haversine"`, and in standard deviations under `scale=True`.
    first_seen, last_seen
        The times of its oldest and newest member. Without times, how many points had been
        learned with each.
    features
        Up to three features that most set it apart: `{feature: how many standard deviations
        its mean lies above that of all points}`. Of features that rise and fall together, both
        overall and within the clusters, only the most telling is named.
    examples
        The places in the stream, from 0, of up to three typical members, the most typical
        first. In a merged model, each shard's points follow those of the shard before.
    """

    label: int
    weight: float
    share: float
    center: dict[Hashable, float]
    spread: float
    first_seen: datetime | float
    last_seen: datetime | float
    features: dict[Hashable, float]
    examples: list[int]


class Description(list[Cluster]):
    """A list of clusters, the heaviest first, that prints as a table.

    A feature that is only 0 or 1 is shown as a percentage. For embeddings, which are over 30
    features that have numbers for names, the table shows examples in place of features.
    """

    flags: frozenset[Hashable] = frozenset()  # the features that are only 0 or 1
    is_embedding = False

    def _set_apart_by(self, cluster: Cluster) -> str:
        def mean(name: Hashable) -> str:
            return format(cluster.center[name], ".0%" if name in self.flags else ".4g")

        return ", ".join(
            f"{name} {mean(name)} ({sd:+.1f} sd)" for name, sd in cluster.features.items()
        )

    def to_dict(self) -> dict[str, list[Any]]:
        """Return flat columns named by text, as in `polars.DataFrame(description.to_dict())`.

        pandas takes the list itself too. Polars does so only if every feature's name is text.
        """
        fields = "label", "weight", "share", "spread", "first_seen", "last_seen"
        columns = {field: [getattr(cluster, field) for cluster in self] for field in fields}
        columns["set_apart_by"] = [self._set_apart_by(cluster) for cluster in self]
        columns["examples"] = [", ".join(map(str, cluster.examples)) for cluster in self]
        for name in dict.fromkeys(name for cluster in self for name in cluster.center):
            columns[f"mean {name}"] = [cluster.center.get(name, 0.0) for cluster in self]
        return columns

    def _rows(self) -> list[list[str]]:
        rows = [[*HEADER, "examples" if self.is_embedding else "set apart by"]]
        for cluster in self:
            seen = (
                f"{when:%Y-%m-%d %H:%M:%S}" if isinstance(when, datetime) else f"{when:,.10g}"
                for when in (cluster.first_seen, cluster.last_seen)
            )
            numbers = f"{cluster.weight:,.7g}", f"{cluster.share:.1%}", f"{cluster.spread:.3g}"
            examples = ", ".join(map(str, cluster.examples))
            last = examples if self.is_embedding else self._set_apart_by(cluster)
            rows.append([str(cluster.label), *numbers, *seen, last])
        return rows

    def __repr__(self) -> str:
        rows = self._rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)][:-1]
        return "\n".join(
            "  ".join([*map(str.rjust, row, widths), row[-1]]).rstrip() for row in rows
        )

    def _repr_html_(self) -> str:
        lines = ""
        for i, row in enumerate(self._rows()):
            tag = "td" if i else "th"
            lines += f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in row)}</tr>"
        return f"<table>{lines}</table>"


def _find_flags(centers: Floats, variances: Floats) -> Bools:
    """Tell which features are only 0 or 1. A sub-cluster with no spread shows its very values."""
    exact = np.minimum(abs(centers), abs(centers - 1)) < 1e-9
    within = (abs(centers - 0.5) < 0.5 + 1e-9).all(axis=0)
    return within & exact.any(axis=0) & exact[variances == 0].all(axis=0)


def _correlations(offsets: Floats, shares: Floats) -> Callable[[int], Floats]:
    """Return a function for how strongly one feature goes with each, since few are asked for."""
    weighted = offsets * np.sqrt(shares)[:, None]
    unit = weighted / np.linalg.norm(weighted, axis=0).clip(1e-300)
    return cache(lambda i: abs(unit[:, i] @ unit))


def _telling_features(
    space: Space, table: SubClusters, clusters: SubClusters, groups: Ints
) -> list[dict[Hashable, float]]:
    """Return `Cluster.features` for each group of sub-clusters."""
    whole, shares = table.pool(groups * 0), table.weights / table.weights.sum()
    offsets = space.metric.differences(table.centers, whole.centers)
    shifts = space.metric.differences(clusters.centers, whole.centers)
    # A sub-cluster's own spread has no direction, so it is shared out as that of the centres is.
    total = whole.variances[0]
    between = max(total - shares @ table.variances, 1e-16 * total, 1e-300)
    deviations = np.sqrt(shares @ offsets**2 / between * total)
    varying = varies(deviations, space.metric.outside(whole.centers)[0])
    apart = np.divide(shifts, deviations, np.zeros(shifts.shape), where=varying)
    overall = _correlations(offsets, shares)
    # A trace of the shifts is left in, to decide where each cluster is a single sub-cluster.
    within = _correlations(offsets - 0.99 * shifts[groups], shares)

    names, found = space.features.names, []
    for row in apart:
        telling, left = dict[Hashable, float](), abs(row[: len(names)])
        while len(telling) < MOST_FEATURES and left.max(initial=0) > LEAST_APART:
            i = int(left.argmax())
            telling[names[i]], left[i] = float(row[i]), 0
            left[((overall(i) > ALIKE_OVERALL) & (within(i) > ALIKE_WITHIN))[: len(left)]] = 0
        found.append(telling)
    return found


def _most_typical_first(table: SubClusters, clusters: SubClusters, groups: Ints) -> Ints:
    """Order by distance to the cluster's centre. That may lie in a hole, so sparse rows go last."""
    near = Neighbors.of(table, NEIGHBORS)
    density = (table.weights + table.weights[near.rows].sum(1)) / (near.squares.sum(1) + 1)
    is_sparse = density < quantile_by(groups, density, table.weights, 0.25)[groups]
    off_center = squared_norms(table.centers - clusters.centers[groups]) + table.variances
    return np.lexsort((off_center, is_sparse))


def describe(space: Space, table: SubClusters, labels: Ints) -> Description:
    description, names = Description(), space.features.names
    if not len(table):
        return description
    is_flag = _find_flags(space.outside(table.centers), table.variances)
    description.flags = frozenset(compress(names, is_flag))
    patterns = {re.sub(r"\d+", "", str(name)) for name in names}
    description.is_embedding = len(names) > EMBEDDING and len(patterns) == 1 and not is_flag.all()

    def when(seen: list[float]) -> datetime | float:
        return int(seen[0]) if np.isnan(seen[1]) else as_given(seen[1], space.time_kind)

    present, groups = np.unique(labels, return_inverse=True)
    clusters = table.pool(groups)
    centers = space.named(present, clusters.centers)
    features = _telling_features(space, table, clusters, groups)
    typical_first = _most_typical_first(table, clusters, groups)
    for j in np.argsort(-clusters.weights, kind="stable").tolist():
        if (label := int(present[j])) >= 0:
            typical = typical_first[groups[typical_first] == j][:MOST_EXAMPLES]
            cluster = Cluster(
                label,
                weight=float(clusters.weights[j]),
                share=float(clusters.weights[j] / clusters.weights.sum()),
                center=centers[label],
                spread=space.metric.distance(float(np.sqrt(clusters.variances[j]))),
                first_seen=when(clusters.first_seen[j].tolist()),
                last_seen=when(clusters.last_seen[j].tolist()),
                features=features[j],
                examples=table.examples[typical].tolist(),
            )
            description.append(cluster)
    return description
