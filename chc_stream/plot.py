"""Pictures of a reference result or a model. Each function draws on `ax` and returns it.

A cluster has the same colour in every picture of its source, and up to seven clusters all
differ. More than two features are projected on the two main axes of the sub-clusters' centres.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.cluster import hierarchy

from chc_ref import Result
from chc_ref.report import Report
from chc_stream.arrays import Floats, Ints
from chc_stream.extras import require
from chc_stream.inputs.batches import Batch
from chc_stream.inputs.features import Features
from chc_stream.inputs.metrics import METRICS
from chc_stream.inputs.space import Space
from chc_stream.model import CHC

require("matplotlib", "plot")

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLORS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
MARKERS = "os^DvP"
GREY = "#888888"


def color(label: int) -> str:
    """Return a label's own colour; grey for -1. Labels 0, 7, 14 and so on share one."""
    return GREY if label < 0 else COLORS[label % len(COLORS)]


def palette(labels: Iterable[int]) -> dict[int, str]:
    """Return `{label: colour}` as the pictures have it. A colour repeats only once all are taken.

    A label keeps its own `color`, unless a lower label has that.

    Examples
    --------
    >>> palette([7, 0, 7, -1]) == {-1: color(-1), 0: color(0), 7: color(1)}
    True
    """
    colors: dict[int, str] = {}
    free: list[str] = []
    for label in sorted(set(labels)):
        colors[label] = color(label)
        if label >= 0:
            free = free or list(COLORS)
            colors[label] = free.pop(free.index(color(label)) if color(label) in free else 0)
    return colors


@dataclass(frozen=True)
class _Scene:
    """What a result and a model have in common."""

    space: Space
    leaders: Floats
    centers: Floats
    labels: Ints
    links: dict[tuple[int, int], float]  # by row
    radii: Floats

    @classmethod
    def of(cls, source: Result | CHC) -> "_Scene":
        if not (source.n_seen if isinstance(source, CHC) else source.labels):
            raise ValueError("there is nothing to draw: no point has been clustered")
        if isinstance(source, CHC):
            state, labels = source.view()
            space, summary = state.space, state.summary
            table, links = summary.table, summary.links()
            pairs = zip(links.x.tolist(), links.y.tolist(), strict=True)
            return cls(
                space,
                space.outside(table.leaders),
                space.outside(table.centers),
                labels,
                dict(zip(pairs, links.weights.tolist(), strict=True)),
                table.radii * space.is_plain,  # in other terms, a leader's reach is no circle
            )
        leaders, centers = np.array(source.leaders), np.array(source.sub_centers)
        labels = np.empty(len(leaders), np.int64)
        labels[source.sub_labels] = source.labels
        space = Space(Features(range(leaders.shape[1])), METRICS["euclidean"])
        radii = np.full(len(leaders), source.eps or 0.0)
        return cls(space, leaders, centers, labels, source.links, radii)

    def flat(self, points: Floats) -> Floats:
        if len(self.space.features.names) <= 2:
            return np.pad(points, ((0, 0), (0, 1)))[:, :2]
        centers = self.space.inside(self.centers)  # scaled, or one feature would fill the picture
        middle = centers.mean(axis=0)
        axes = np.linalg.svd(centers - middle, full_matrices=len(centers) < 2)[2]
        return (self.space.inside(points) - middle) @ axes[:2].T

    def frame(self, ax: Axes) -> Axes:
        names = self.space.features.names
        if len(names) > 2:
            names = (f"main axis 1 of {len(names)} features", "main axis 2")
        for name, axis in zip(names, (ax.xaxis, ax.yaxis), strict=False):
            axis.set_label_text(name if isinstance(name, str) else "", parse_math=False)
        if not (self.space.scaling or self.space.preparation):
            ax.set_aspect("equal", adjustable="datalim")
        return ax


def _scatter(ax: Axes, places: Floats, labels: Ints, size: float, among: Ints) -> None:
    """`among` holds every cluster's label, so that a colour does not depend on what is shown."""
    colors = palette([*among.tolist(), *np.unique(labels).tolist()])
    ranks = {label: rank for rank, label in enumerate(label for label in colors if label >= 0)}
    for label in np.unique(labels).tolist():
        marker = "x" if label < 0 else MARKERS[ranks[label] // len(COLORS) % len(MARKERS)]
        x, y = places[labels == label].T
        edge = 0.6 if label < 0 else 0
        ax.scatter(
            x, y, size, colors[label], marker=marker, linewidths=edge, label=str(label), zorder=2,
            rasterized=len(places) > 500,
        )  # fmt: skip


def clusters(
    source: Result | CHC, X: Any = None, ax: Axes | None = None, labels: Any = None
) -> Axes:
    """Draw the points `X` by cluster; without them, the sub-clusters' centres.

    For a result, `X` is the points that were clustered. `labels` replaces the
    source's own, to show another algorithm's on the same axes.
    """
    scene = _Scene.of(source)
    points, found = scene.centers, scene.labels
    if X is not None:
        if isinstance(source, CHC):
            features = scene.space.features
            points = np.concatenate([b for _, b in Batch(X, features.categories).points(features)])
            found = np.asarray(source.predict_many(X))
        else:
            points, found = np.asarray(X, float), np.array(source.labels)
    found = found if labels is None else np.asarray(labels)
    if len(found) != len(points):
        raise ValueError(f"got {len(points)} points for {len(found)} labels")
    ax = ax or pyplot.gca()
    size = float(np.clip(6000 / len(points), 4, 36))
    _scatter(ax, scene.flat(points), found, size, scene.labels if labels is None else found)
    return scene.frame(ax)


def sub_clusters(source: Result | CHC, ax: Axes | None = None) -> Axes:
    """Draw each leader with its radius, and the links between centres, thicker by weight."""
    scene, ax = _Scene.of(source), ax or pyplot.gca()
    leaders, centers = scene.flat(scene.leaders), scene.flat(scene.centers)
    labels, across = scene.labels.tolist(), 2 * scene.radii
    colors = list(map(palette(labels).__getitem__, labels))
    discs = EllipseCollection(
        across, across, 0, units="xy", offsets=leaders, offset_transform=ax.transData,
        facecolors=colors, edgecolors=colors, alpha=0.15,
    )  # fmt: skip
    ax.add_collection(discs)
    ax.update_datalim(np.r_[leaders - scene.radii[:, None], leaders + scene.radii[:, None]])
    if scene.links:
        weights = np.array(list(scene.links.values()))
        lines = [centers[list(pair)] for pair in scene.links]
        widths = 0.3 + 3.5 * weights / weights.max()
        ax.add_collection(LineCollection(lines, linewidths=widths, colors="#555555", zorder=1))
    _scatter(ax, leaders, scene.labels, 14, scene.labels)
    return scene.frame(ax)


def report(verdict: Report, ax: Axes | None = None) -> Axes:
    """Draw the leading candidates: DSV's mass as a bar, and each scaled index as a mark."""
    ax, shown = ax or pyplot.gca(), verdict.leading(8)[::-1]
    rows = np.arange(len(shown))
    ax.barh(rows, [verdict.support[j] for j in shown], color="#BBBBBB", label="DSV mass")
    used = [source for source, trust in verdict.reliabilities.items() if trust > 0]
    for i, source in enumerate(used):
        values = [verdict.normalized[source][j] for j in shown]
        beside = rows + 0.5 * ((i + 0.5) / len(used) - 0.5)
        ax.scatter(values, beside, 24, color(i), marker=MARKERS[i % len(MARKERS)], label=source)
    ax.set_yticks(rows, [verdict.names[j] for j in shown], parse_math=False)
    ax.set(xlim=(-0.03, 1.03), xlabel="mass, or index scaled to 0..1")
    for text in ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False).get_texts():
        text.set_parse_math(False)
    return ax


def dendrogram(model: CHC, ax: Axes | None = None, leaves: int = 40) -> Axes:
    """Draw the top of `model.linkage()`, with so many leaves, each in its cluster's colour.

    Count the branches at a height to find a `k` for `predict_many`.
    """
    labels, merges = _Scene.of(model).labels, model.linkage()
    if not len(merges):
        raise ValueError("there is nothing to draw: the model has one sub-cluster")
    # Each node takes the label that most of its weight has.
    tallies = [
        Counter({label: w})
        for label, w in zip(labels.tolist(), model.sub_counts.values(), strict=True)
    ]
    for left, right in merges[:, :2].astype(int).tolist():
        tallies.append(tallies[left] + tallies[right])
    colors = palette(labels.tolist())

    def node_color(node: int) -> str:
        label, weight = tallies[node].most_common(1)[0]
        return colors[label] if weight > 0.9 * tallies[node].total() else GREY

    ax = ax or pyplot.gca()
    drawn = hierarchy.dendrogram(
        merges, leaves, "lastp", ax=ax, no_labels=True, link_color_func=node_color
    )
    shown = drawn["leaves"] or []
    feet = merges[-leaves, 2] if leaves <= len(merges) else 0
    places = 5 + 10 * np.arange(len(shown))
    ax.scatter(
        places,
        np.full(len(places), feet),
        14,
        [*map(node_color, shown)],
        zorder=3,
        clip_on=False,
    )
    ax.set(ylim=(feet, None), xlabel="groups of sub-clusters", ylabel="weakness of the merge")
    return ax


def timeline(model: CHC, ax: Axes | None = None) -> Axes:
    """Draw each cluster's life along the stream, with its merges and splits, from `events`."""
    ax, events = ax or pyplot.gca(), model.events
    alive = set(model.view()[0].clusters.labels.tolist()) - {-1}
    lives = {label: [0, model.n_seen] for label in alive}
    for event in events:
        end = 0 if event.kind in ("birth", "split") else 1
        for label in event.others or (event.label,):
            lives.setdefault(label, [0, model.n_seen])[end] = event.at
    row = {label: j for j, label in enumerate(sorted({*lives, *(e.label for e in events)}))}
    colors = palette(row) | palette(alive)
    for event in events:
        for other in event.others:
            ax.plot([event.at] * 2, [row[event.label], row[other]], ":", color=colors[other])
    for label, span in lives.items():
        ax.plot(span, [row[label]] * 2, color=colors[label], linewidth=6, solid_capstyle="butt")
    named = list(row)[:: len(row) // 15 + 1]
    ax.set_yticks([row[label] for label in named], map(str, named))
    ax.set(xlabel="points learned", ylabel="cluster")
    return ax
