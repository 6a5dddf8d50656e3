"""The hierarchy: sub-clusters merged along their links, and the ways to cut it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chc_stream.arrays import Bools, Floats, Ints, first_rows, follow, renumber, sum_by
from chc_stream.summary.links import RIVALS, Links
from chc_stream.summary.neighbors import Neighbors
from chc_stream.summary.sub_clusters import SubClusters


@dataclass(frozen=True)
class Tree:
    """Nodes below `leaves` are sub-clusters. Merge `i` makes node `leaves + i`."""

    leaves: int
    left: Ints
    right: Ints

    @staticmethod
    def of_meetings(a: Ints, b: Ints, leaves: int) -> "Tree":
        """Merge the pieces that hold `a[i]` and `b[i]`, in order."""
        above, sides = list(range(leaves + len(a))), []
        for node, ends in enumerate(zip(a.tolist(), b.tolist(), strict=True), leaves):
            for end in ends:
                while (up := above[end]) != end:
                    above[end], end = node, up
                above[end] = node
                sides.append(end)
        return Tree(leaves, *np.array(sides, np.int64).reshape(-1, 2).T)

    @cached_property
    def _sides(self) -> tuple[list[int], list[int]]:
        return self.left.tolist(), self.right.tolist()

    def _merges(self) -> Iterator[tuple[int, int, int]]:
        return zip(count(self.leaves), *self._sides)

    @cached_property
    def _parents(self) -> Ints:
        """Return the node above each; a root is its own."""
        above = np.arange(self.leaves + len(self.left))
        above[self.left] = above[self.right] = np.arange(self.leaves, len(above))
        return above

    def totals(self, values: Floats) -> Floats:
        """Add up the leaves' values, for every node."""
        totals = values.tolist()
        for a, b in zip(*self._sides, strict=True):
            totals.append(totals[a] + totals[b])
        return np.array(totals)

    @property
    def tops(self) -> Ints:
        return np.flatnonzero(self._parents == np.arange(len(self._parents)))

    def up_to(self, ends: Ints) -> Ints:
        """Return, for each node, the first of these at or above it."""
        parents = self._parents.copy()
        parents[ends] = ends
        return follow(parents)

    def largest(self, values: NDArray[Any]) -> NDArray[Any]:
        """Find the largest value at or below each node."""
        largest = values.tolist()
        for node, a, b in self._merges():
            below = largest[a] if largest[a] > largest[b] else largest[b]
            if below > largest[node]:
                largest[node] = below
        return np.array(largest)

    def best_nodes(self, values: Floats) -> Ints:
        """Pick the disjoint nodes of most value. Return, for each node, the one that it is in."""
        best, whole = values.tolist(), []
        for node, a, b in self._merges():
            if best[node] >= best[a] + best[b]:
                whole.append(node)
            else:
                best[node] = best[a] + best[b]
        kept = np.zeros(len(best), bool)
        kept[whole] = True
        return self.inside(kept)

    def inside(self, kept: Bools) -> Ints:
        """Return, for each node, the highest kept node above it; itself if there is none."""
        nodes = np.arange(len(kept))
        top, above = np.where(kept, nodes, -1), self._parents
        while True:
            top = np.maximum(top, top[above])
            if ((further := above[above]) == above).all():
                return np.where(top < 0, nodes, top)
            above = further


@dataclass(frozen=True)
class LinkTree(Tree):
    """The merges along the links, the strongest first."""

    strengths: Floats  # of each merge: its link, over the product of both sides' weights
    weights: Floats  # of each node
    necks: Floats  # of each node: the links that leave it, over the heaviest merge inside it

    @classmethod
    def of(cls, links: Links, counts: Floats) -> "LinkTree":
        """Merge the two groups of the strongest link, again and again, while links remain.

        Two groups that are each other's strongest can merge at once, since no other
        merge could come between them. So each round makes many merges.
        """
        m = n = len(counts)
        weights, (leaving, heaviest) = np.r_[counts, np.zeros(m)], np.zeros((2, 2 * m))
        leaving[:m] = sum_by(links.x, links.weights, m) + sum_by(links.y, links.weights, m)
        merges, into = [(links.x[:0], links.y[:0], links.weights[:0])], np.arange(2 * m)
        # Equal strengths are told apart by a scatter, or a lattice would take a round a merge.
        scatter = 1 + 1e-12 * (np.arange(len(links.x)) * 0.6180339887 % 1)
        while len(links.x):
            strengths = links.weights / weights[links.x] / weights[links.y]
            mutual = _strongest_at_both_ends(links, strengths * scatter[: len(strengths)], n)
            a, b, inner = links.x[mutual], links.y[mutual], links.weights[mutual]
            new = slice(n, n + len(mutual))
            weights[new] = weights[a] + weights[b]
            leaving[new] = leaving[a] + leaving[b] - 2 * inner
            heaviest[new] = np.maximum(np.maximum(heaviest[a], heaviest[b]), inner)
            merges.append((a, b, strengths[mutual]))
            into[a] = into[b] = into[new]
            links, n = links.moved(into), new.stop
        left, right, strengths = map(np.concatenate, zip(*merges, strict=True))
        leaving, heaviest = leaving[:n].clip(0), heaviest[:n]
        necks = np.divide(leaving, heaviest, np.full(n, np.inf), where=heaviest > 0)
        return cls(m, left, right, strengths, weights[:n], necks)

    def roots(self) -> Ints:
        """Return, for each sub-cluster, the top of its piece of the tree."""
        return follow(self._parents)[: self.leaves]


def _strongest_at_both_ends(links: Links, strengths: Floats, n_nodes: int) -> Ints:
    strongest = np.zeros(n_nodes)
    np.maximum.at(strongest, links.x, strengths)
    np.maximum.at(strongest, links.y, strengths)
    (mutual,) = (strengths == np.maximum(strongest[links.x], strongest[links.y])).nonzero()
    ends = np.concatenate([links.x[mutual], links.y[mutual]])
    return mutual if np.count_nonzero(np.bincount(ends)) == len(ends) else mutual[:1]


def linkage(tree: LinkTree, table: SubClusters) -> Floats:
    """Return the whole hierarchy as SciPy's linkage matrix.

    A height is the log of how much weaker a merge is than the strongest. Groups that no
    link joins come last, in order of their mean distance.
    """
    m = len(table)
    nodes, sizes = np.arange(m), np.ones(m)
    stages, n, top = [np.empty((0, 4))], m, 0.0
    while True:
        if len(tree.left):
            weakness = -np.log(tree.strengths.clip(1e-300))
            # Rounding must not put a merge below its children.
            weakness = tree.largest(np.r_[np.full(len(table), -np.inf), weakness])[len(table) :]
            order = np.argsort(weakness, kind="stable")
            nodes, sizes = np.r_[nodes, n + np.argsort(order)], tree.totals(sizes)
            heights = top + weakness - weakness.min()
            merges = np.c_[nodes[tree.left], nodes[tree.right], heights, sizes[len(table) :]]
            stages.append(merges[order])
            n, top = n + len(order), heights.max() + 1
        roots = tree.roots()
        groups = renumber(roots)
        if not groups.any():
            return np.concatenate(stages)
        roots = roots[first_rows(groups)]
        table, nodes, sizes = table.pooled(groups), nodes[roots], sizes[roots]
        near = Neighbors.of(table, RIVALS)
        shares = table.counts / table.counts.max()
        gains = table.counts[:, None] * shares[near.rows] / near.squares
        voters = np.repeat(np.arange(len(table)), near.rows.shape[1])
        links = Links.total(voters, near.rows.ravel(), gains.ravel().clip(1e-300))
        tree = LinkTree.of(links, table.counts)
