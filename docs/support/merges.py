"""One true merge and one false one, drawn for each family of the judge's measures."""

from collections.abc import Callable

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy.special import expit

from chc_stream import CHC, plot
from chc_stream.choice import JudgedTree
from chc_stream.choice.measures import FAMILIES
from docs.support.examples import take_figures
from docs.support.page import table

A, B, MARK = plot.color(1), plot.color(0), "#D00000"


class TopMerge:
    """The last merge of the tree of some points."""

    def __init__(self, title: str, points: np.ndarray) -> None:
        model = CHC()
        model.learn_many(points)
        self.title, self.judged = title, JudgedTree(model.view()[0].summary.table)
        self.graph, self.tree = self.judged.graph, self.judged.tree
        self.merge = int(self.tree.weights[self.tree.light].argmax())  # past any stray points
        self.a, self.b = (self.rows(side[self.merge]) for side in self.tree.sides)
        meets = self.tree.meetings(self.graph.voters, self.graph.rivals)
        self.ends = self.graph.points[np.c_[self.graph.voters, self.graph.rivals]]
        self.across = np.flatnonzero(meets == self.merge)

    def rows(self, node: int) -> np.ndarray:
        starts, stops = self.tree.ranges
        return self.tree.order[starts[node] : stops[node]]

    def dots(self, ax: Axes, colors: list | None = None) -> None:
        for rows, color in zip((self.a, self.b), colors or (A, B), strict=True):
            ax.scatter(*self.graph.points[rows].T, 7, color, linewidths=0, zorder=2)
        ax.set_aspect("equal", adjustable="datalim")


def _points(gap: float) -> np.ndarray:
    rng = np.random.default_rng(0)
    return rng.normal(size=(300, 2)) * [1 if gap else 2, 1] + [[0, 0], [gap, 0]] * 150


MERGES = TopMerge("One blob", _points(0)), TopMerge("Two blobs", _points(4.6))


def neck(merge: TopMerge, ax: Axes) -> None:
    ax.add_collection(LineCollection(merge.ends[merge.across], colors=MARK, linewidths=0.4))
    merge.dots(ax)


def valley(merge: TopMerge, ax: Axes) -> None:
    shades = pyplot.get_cmap("viridis_r")(pyplot.Normalize()(merge.graph.smooth.height))
    merge.dots(ax, [shades[merge.a], shades[merge.b]])


def gap(merge: TopMerge, ax: Axes) -> None:
    merge.dots(ax)
    shortest = merge.ends[merge.across[merge.graph.lengths[merge.across].argmin()]]
    ax.plot(*shortest.T, "o-", color=MARK, markersize=4, zorder=3)
    (x, y), half = shortest.mean(axis=0), 12
    ax.set_aspect("equal", adjustable="box")
    ax.set(xlim=(x - half, x + half), ylim=(y - 0.7 * half, y + 0.7 * half))


def dip(merge: TopMerge, ax: Axes) -> None:
    a, b = merge.graph.points[merge.a], merge.graph.points[merge.b]
    line = b.mean(axis=0) - a.mean(axis=0)
    ax.hist([a @ line, b @ line], 16, stacked=True, color=[A, B])


def likeness(merge: TopMerge, ax: Axes) -> None:
    heights = merge.graph.fine.height
    ax.hist([heights[merge.a], heights[merge.b]], 10, color=[A, B])


def inside(merge: TopMerge, ax: Axes) -> None:
    tree = merge.tree
    for side, color in zip(tree.sides, (A, B), strict=True):
        starts, stops = (ends[side[merge.merge]] for ends in tree.ranges)
        below = (tree.ranges[0][tree.leaves :] >= starts) & (tree.ranges[1][tree.leaves :] <= stops)
        largest = np.where(below, tree.weights[tree.light], 0).argmax()
        meets = tree.meetings(merge.graph.voters, merge.graph.rivals) == largest
        ax.add_collection(LineCollection(merge.ends[meets], colors=color, linewidths=0.4))
    merge.dots(ax)


def family(draw: Callable[[TopMerge, Axes], None], description: str) -> str:
    """Return the family's picture of both merges, and its measures of them."""
    _, axes = pyplot.subplots(1, 2, figsize=(4.7, 1.9), layout="constrained")
    for merge, ax in zip(MERGES, axes, strict=True):
        draw(merge, ax)
        ax.set_title(merge.title, fontsize=10)
        ax.set(xticks=[], yticks=[])
    rows = [
        [name, meaning, *(f"{each.judged.measures[name][each.merge]:.1f}" for each in MERGES)]
        for name, meaning in FAMILIES[draw.__name__].items()
    ]
    header = ["Measure", "Is", *(each.title for each in MERGES)]
    return f"{take_figures([description])}\n\n{table(header, rows)}"


def verdicts() -> list[float]:
    return [float(expit(each.judged.log_odds[each.merge])) for each in MERGES]
