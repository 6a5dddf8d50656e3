"""Peaks and valleys of the density, along the links."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from chc_stream.arrays import Bools, Floats, Ints, components, sum_by
from chc_stream.partition.graph import WORTH, Graph
from chc_stream.partition.tree import Tree

SMOOTHINGS = (6, 16, 32)  # how many points' worth of neighbours make a density


class Valleys:
    """The log density as a landscape: `heights` at the centres, `crossings` along the links.

    Picture water draining from it. Each time two pieces of land meet, at a pass, they
    merge. Those merges form a tree, and closing some of the passes makes clusters.
    """

    def __init__(self, graph: Graph, smoothing: float) -> None:
        self.graph, self.smoothing = graph, min(smoothing, max(graph.evidence.sum() / 3, 1))
        squares, weights = graph.neighborhoods(self.smoothing)
        # Density is weight / radius^dimension. A link longer than the radius replaces it.
        a, b, half, logs = graph.links.x, graph.links.y, graph.exponent / 2, np.log(weights)
        self.squares, self.heights = squares, logs - half * np.log(squares)
        ends = (np.minimum(self.heights[e], logs[e] - half * graph.log_lengths) for e in (a, b))
        self.crossings = np.minimum(*ends)

        # Among equally high crossings, a centre prefers the one that leads furthest uphill.
        order = np.argsort(-self.crossings - 1e-9 * (self.heights[a] + self.heights[b]))
        passes = order[_spanning(a, b, order, graph.size)]
        self._a, self._b, self._levels = a[passes], b[passes], self.crossings[passes]
        self._tree = tree = Tree.of_meetings(self._a, self._b, graph.size)
        self._sides, self._evidence = np.array([tree.left, tree.right]), tree.totals(graph.evidence)
        self._weights = tree.totals(graph.weights)

        rising = self.heights.argsort(kind="stable")
        summits = tree.largest(np.r_[rising.argsort(), np.zeros(len(passes), np.int64)])
        # Each pass has two sides: their highest sub-clusters, and the lighter one's evidence.
        self.peaks, self.lighter = rising[summits[self._sides]], self._evidence[self._sides].min(0)
        self.depths = self.heights[self.peaks].min(axis=0) - self._levels

    @classmethod
    def finest(cls, graph: Graph) -> "Valleys":
        return cls(graph, min(SMOOTHINGS[0], max(graph.evidence.sum() / 7, 1)))

    def cut(self, closed: Bools) -> Ints:
        """Label the sub-clusters by the piece they are in once these passes are closed."""
        return components(self._a[~closed], self._b[~closed], self.graph.size)

    def significance(self) -> Floats:
        """Return the depth of each pass in standard errors; 0 where one side is too light."""
        return self.depths * self.smoothing**0.5 * (self.lighter >= self.smoothing / 2)

    @cached_property
    def gaps(self) -> Floats:
        """How far each pass lies below both sides' mean height; 0 if a side is a crumb."""
        graph, tree = self.graph, self._tree
        means = tree.totals(graph.weights * self.heights) / self._weights
        large = tree.totals(graph.table.sizes) >= min(graph.least, WORTH)
        return (means[self._sides].min(axis=0) - self._levels) * large[self._sides].all(axis=0)

    def lasting(self, least: float) -> Bools:
        """Close the passes around the pieces that last longest as the water drains.

        A piece earns its weight times the fall in density, from when it has `least` points
        until it meets another that has. It stays whole if it earns more than its parts.
        """
        tree, m = self._tree, self.graph.size
        density = np.exp(self._levels - self._levels.max(initial=0))
        next_density = np.zeros(len(self._weights))
        next_density[self._sides] = density
        large = self._evidence >= least
        meeting = large[self._sides].all(axis=0)
        earned = np.r_[np.zeros(m), density - next_density[m:]] * self._weights * large
        # A piece goes by the node at which it meets another. Only those meetings need a look.
        ends = np.unique(np.r_[self._sides[:, meeting].ravel(), tree.tops])
        pieces = ends.searchsorted(tree.up_to(ends))
        values, made = sum_by(pieces, earned, len(ends)), pieces[m:][meeting]
        if len(meeting) == m - 1 and meeting.any():  # one cluster is for another test to find
            values[-1] = -1
        order = np.r_[np.delete(np.arange(len(ends)), made), made]  # a tree has its leaves first
        small = Tree(len(ends) - len(made), *order.argsort()[pieces[self._sides[:, meeting]]])
        inside = small.best_nodes(values[order])
        meeting[meeting] = inside[small.left] != inside[small.right]
        return meeting


def _spanning(a: Ints, b: Ints, order: Ints, m: int) -> Ints:
    """Return the places in `order` of the edges that join something new."""
    ranks = np.empty(len(a))
    ranks[order] = np.arange(1, len(a) + 1)
    # Before SciPy 1.17.1, the graph functions take 32-bit indices only.
    starts = a.searchsorted(np.arange(m + 1)).astype(np.int32)
    ranked: csr_array[np.float64] = csr_array((ranks, b.astype(np.int32), starts), (m, m))
    return np.sort(minimum_spanning_tree(ranked).data).astype(np.int64) - 1
