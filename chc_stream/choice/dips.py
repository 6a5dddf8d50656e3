"""Each merge seen along one line: the one through the means of its two sides."""

from typing import NamedTuple

import numpy as np

from chc_stream.arrays import Floats, Ints, blocks, squared_norms, sum_by
from chc_stream.choice.graph import Graph
from chc_stream.choice.tree import Tree

MOST_MEMBERS = 128  # sub-clusters that stand for one side
BANDWIDTH = 0.12  # of the distance between the means


class Profile(NamedTuple):
    """On the line, the lighter side's mean is at 0 and the heavier side's at 1."""

    variances: Floats  # along the line: a row for each side
    counts: Floats  # the weight near 0, 1/4, 1/2, 3/4 and 1: a row for each


def _members(tree: Tree, nodes: Ints) -> tuple[Ints, Ints]:
    """List the leaves of these nodes, or some of them, with the place of their node."""
    starts, stops = (ends[nodes] for ends in tree.ranges)
    taken = np.minimum(stops - starts, MOST_MEMBERS)
    owner = np.repeat(np.arange(len(nodes)), taken)
    rank = np.arange(len(owner)) - (taken.cumsum() - taken)[owner]
    return tree.order[starts[owner] + rank * (stops - starts)[owner] // taken[owner]], owner


def profile(graph: Graph, tree: Tree, means: Floats) -> Profile:
    nodes, n_merges = np.concatenate(tree.sides), len(tree.light)
    rows, owner = _members(tree, nodes)
    side, merge = np.divmod(owner, n_merges)
    weights = graph.weights[rows]
    weights *= (tree.weights[nodes] / sum_by(owner, weights, 0))[owner]

    lines = means[tree.heavy] - means[tree.light]
    squares, places = squared_norms(lines)[merge] + 1e-20, np.empty(len(rows))
    for block in blocks(len(rows), lines.shape[1]):
        places[block] = np.einsum("ij,ij->i", graph.points[rows[block]], lines[merge[block]])
    places = (places - np.vecdot(means[tree.light], lines)[merge]) / squares
    blur = graph.near.variances[rows] / graph.near.dimension / squares  # a sub-cluster's own spread

    variances = sum_by(owner, weights * ((places - side) ** 2 + blur), 0) / tree.weights[nodes]
    widths = np.sqrt(BANDWIDTH**2 + blur)
    apart = (places - np.linspace(0, 1, 5)[:, None]) / widths
    kernels = np.exp(-(apart**2).clip(max=100) / 2) * (weights * BANDWIDTH / widths)
    return Profile(variances.reshape(2, -1), np.array([sum_by(merge, k, 0) for k in kernels]))
