"""What each cluster is, in the caller's terms."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from html import escape
from typing import Any

import numpy as np

from chc_stream.arrays import Floats, Ints
from chc_stream.inputs.space import Space
from chc_stream.inputs.times import as_given
from chc_stream.summary.sub_clusters import SubClusters

TELLING = 3  # features named for each cluster
ALIKE_OVERALL, ALIKE_WITHIN = 0.8, 0.5  # correlations past which two features tell one thing
HEADER = ("label", "weight", "share", "spread", "first seen", "last seen", "set apart by")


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
    """

    label: int
    weight: float
    share: float
    center: dict[Hashable, float]
    spread: float
    first_seen: datetime | float
    last_seen: datetime | float
    features: dict[Hashable, float]

    def _cells(self) -> list[str]:
        telling = (
            f"{name} {self.center[name]:.4g} ({apart:+.1f} sd)"
            for name, apart in self.features.items()
        )
        seen = (
            f"{when:%Y-%m-%d %H:%M:%S}" if isinstance(when, datetime) else f"{when:,.10g}"
            for when in (self.first_seen, self.last_seen)
        )
        numbers = f"{self.weight:,.7g}", f"{self.share:.1%}", f"{self.spread:.3g}"
        return [str(self.label), *numbers, *seen, ", ".join(telling)]


class Description(list[Cluster]):
    """A list of clusters, the heaviest first, that prints as a table."""

    def to_dict(self) -> dict[str, list[Any]]:
        """Return flat columns named by text, as in `polars.DataFrame(description.to_dict())`.

        pandas takes the list itself too. Polars does so only if every feature's name is text.
        """
        fields = "label", "weight", "share", "spread", "first_seen", "last_seen"
        columns = {field: [getattr(cluster, field) for cluster in self] for field in fields}
        columns["set_apart_by"] = [cluster._cells()[-1] for cluster in self]
        for name in dict.fromkeys(name for cluster in self for name in cluster.center):
            columns[f"mean {name}"] = [cluster.center.get(name, 0.0) for cluster in self]
        return columns

    def __repr__(self) -> str:
        rows = [list(HEADER), *(cluster._cells() for cluster in self)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)][:-1]
        return "\n".join(
            "  ".join([*map(str.rjust, row, widths), row[-1]]).rstrip() for row in rows
        )

    def _repr_html_(self) -> str:
        rows = [("th", list(HEADER)), *(("td", cluster._cells()) for cluster in self)]
        lines = ("".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) for tag, row in rows)
        return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def _correlations(offsets: Floats, shares: Floats) -> Callable[[int], Floats]:
    """Return a function for how strongly one feature goes with each, since few are asked for."""
    weighted = offsets * np.sqrt(shares)[:, None]
    unit = weighted / np.linalg.norm(weighted, axis=0).clip(1e-300)
    return cache(lambda i: abs(unit[:, i] @ unit))


def describe(space: Space, table: SubClusters, labels: Ints) -> Description:
    if not len(table):
        return Description()
    names, groups = np.unique(labels, return_inverse=True)
    clusters, whole = table.pooled(groups), table.pooled(groups * 0)
    shares = table.counts / table.counts.sum()
    places, means, middle = (space.outside(each.centers) for each in (table, clusters, whole))
    # A sub-cluster's own spread has no direction, so it is shared out as that of the centres is.
    offsets = space.metric.differences(places, middle)
    between = shares @ offsets**2
    inner = float(shares @ table.variances)
    outer = max(whole.variances[0] - inner, 1e-16 * whole.variances[0], 1e-300)
    deviations = np.sqrt(between / outer * whole.variances[0])
    shifts = space.metric.differences(means, middle)
    apart = np.divide(
        shifts, deviations, np.zeros(means.shape), where=deviations > 1e-13 * abs(middle)
    )
    overall = _correlations(offsets, shares)
    # A trace of the shifts is left in, to decide where each cluster is a single sub-cluster.
    within = _correlations(offsets - 0.99 * shifts[groups], shares)

    def telling(j: int) -> dict[Hashable, float]:
        named: dict[Hashable, float] = {}
        left = abs(apart[j, : len(features)])
        while len(named) < TELLING and left.max(initial=0) > 1e-9:
            i = int(left.argmax())
            named[features[i]], left[i] = float(apart[j, i]), 0
            left[((overall(i) > ALIKE_OVERALL) & (within(i) > ALIKE_WITHIN))[: len(left)]] = 0
        return named

    def when(seen: list[float]) -> datetime | float:
        return int(seen[0]) if np.isnan(seen[1]) else as_given(seen[1], space.time_kind)

    centers, features = space.features.named(names, means), space.features.names
    records = Description()
    for j in np.argsort(-clusters.counts, kind="stable").tolist():
        if (label := int(names[j])) >= 0:
            records.append(
                Cluster(
                    label,
                    float(clusters.counts[j]),
                    float(clusters.counts[j] / whole.counts[0]),
                    centers[label],
                    space.metric.distance(float(np.sqrt(clusters.variances[j]))),
                    when(clusters.first_seen[j].tolist()),
                    when(clusters.last_seen[j].tolist()),
                    telling(j),
                )
            )
    return records
