"""The hierarchy: sub-clusters merged along their links."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chc_stream.arrays import Bools, Floats, Ints, components, renumber
from chc_stream.summary.links import Links, Votes
from chc_stream.summary.search import Index, distances_to

NEGLIGIBLE = 1e-100  # the weight of the shortest bridge
BRIDGE_POWER = 8  # of its length, so that the length outweighs the sizes of the pieces
GOLDEN = 0.6180339887  # its multiples spread evenly between 0 and 1

Round = tuple[slice, Ints, Ints]  # some new nodes, and the lighter and heavier side of each


@dataclass(frozen=True)
class Tree:
    """Nodes below `leaves` are sub-clusters. Merge `i` makes node `leaves + i`, the root last."""

    light: Ints  # the lighter side of each merge
    heavy: Ints
    strengths: Floats  # of each merge: its link, over the product of both sides' weights
    weights: Floats  # of each node
    rounds: list[Round]  # the same merges, in batches of which none is above another

    @classmethod
    def of(cls, links: Links, leaf_weights: Floats) -> "Tree":
        """Merge the two groups of the strongest link, again and again.

        Two groups that are each other's strongest can merge at once, since no other
        merge could come between them. So each round makes many merges.
        """
        n = len(leaf_weights)
        weights, into = np.r_[leaf_weights, np.zeros(n - 1)], np.arange(2 * n - 1)
        (light, heavy), strengths = np.empty((2, n - 1), np.int64), np.empty(n - 1)
        # Equal strengths are told apart by a scatter, or a lattice would take a round a merge.
        scatter = 1 + 1e-12 * (np.arange(len(links.x)) * GOLDEN % 1)
        rounds, done = [], 0
        while len(links.x):
            of_links = links.weights / weights[links.x] / weights[links.y]
            mutual = _strongest_at_both_ends(links, of_links * scatter[: len(of_links)], n + done)
            a, b = links.x[mutual], links.y[mutual]
            a, b = np.where(weights[a] < weights[b], (a, b), (b, a))
            merges, nodes = slice(done, done + len(a)), slice(n + done, n + done + len(a))
            light[merges], heavy[merges], strengths[merges] = a, b, of_links[mutual]
            weights[nodes] = weights[a] + weights[b]
            rounds.append((nodes, a, b))
            into[a] = into[b] = into[nodes]
            links, done = links.renumber(into), merges.stop
        return cls(light, heavy, strengths, weights, rounds)

    @property
    def leaves(self) -> int:
        return len(self.light) + 1

    @property
    def sides(self) -> tuple[Ints, Ints]:
        return self.light, self.heavy

    @cached_property
    def sizes(self) -> Ints:
        """The number of leaves under each node."""
        return self.totals(np.ones(self.leaves)).astype(np.int64)

    @cached_property
    def ranges(self) -> tuple[Ints, Ints]:
        """Where each node starts and stops, with the leaves laid out as in a dendrogram."""
        starts = np.zeros_like(self.sizes)
        for nodes, light, heavy in reversed(self.rounds):
            starts[light], starts[heavy] = starts[nodes], starts[nodes] + self.sizes[light]
        return starts, starts + self.sizes

    @cached_property
    def order(self) -> Ints:
        """The leaves, as they are laid out."""
        return self.ranges[0][: self.leaves].argsort()

    def gathered(self, of_nodes: Floats, combine: np.ufunc = np.add) -> Floats:
        """Combine each node's value, or its row, with those of all nodes below it."""
        values = of_nodes.copy()
        for nodes, light, heavy in self.rounds:
            combine(values[nodes], combine(values[light], values[heavy]), out=values[nodes])
        return values

    def totals(self, of_leaves: Floats) -> Floats:
        """Add up the leaves' values, or their rows, for every node."""
        return self.gathered(np.concatenate([of_leaves, np.zeros_like(of_leaves[1:])]))

    def inner_totals(self, of_merges: Floats) -> Floats:
        """Add up the values of the merges inside every node, its own included."""
        return self.gathered(
            np.concatenate([np.zeros((self.leaves, *of_merges.shape[1:])), of_merges])
        )

    def means(self, of_leaves: Floats) -> Floats:
        """Average the leaves' values, or their rows, by weight, for every node."""
        return (self.totals((of_leaves.T * self.weights[: self.leaves]).T).T / self.weights).T

    def members(self, nodes: Ints, count: int) -> Ints:
        """Pick `count` leaves of each node, at even steps through its weight."""
        starts, stops = (ends[nodes, None] for ends in self.ranges)
        below = np.r_[0, self.weights[self.order].cumsum()]
        marks = below[starts] + self.weights[nodes, None] * (np.arange(count) + 0.5) / count
        return self.order[(below.searchsorted(marks) - 1).clip(starts, stops - 1)]

    def meetings(self, a: Ints, b: Ints) -> Ints:
        """Find the merge at which each two leaves meet: the latest that lies between them."""
        starts, n = self.ranges[0], len(self.light)
        # Row `j` holds the latest merge in each stretch of 2^j places.
        latest = np.empty((n.bit_length(), n), np.int64)
        latest[0, starts[self.heavy] - 1] = np.arange(n)
        for j in range(1, len(latest)):
            half = 1 << (j - 1)
            latest[j, :-half] = np.maximum(latest[j - 1, :-half], latest[j - 1, half:])
        first, last = np.minimum(starts[a], starts[b]), np.maximum(starts[a], starts[b])
        j = np.frexp(last - first)[1] - 1
        return np.maximum(latest[j, first], latest[j, last - (1 << j)])

    def cut(self, kept: Bools) -> Ints:
        """Label the leaves by the highest kept merge above them."""
        tops, is_kept = np.arange(len(self.weights)), np.r_[np.zeros(self.leaves, bool), kept]
        for nodes, light, heavy in reversed(self.rounds):
            whole = is_kept[tops[nodes]]
            for side in light, heavy:
                tops[side[whole]] = tops[nodes][whole]
        return renumber(tops[: self.leaves])

    def linkage(self, leaf_of: Ints) -> Floats:
        """Return SciPy's linkage matrix, over rows of which several may share a leaf.

        A height is the log of how much weaker a merge is than the strongest.
        """
        weakness = np.r_[np.full(self.leaves, -np.inf), -np.log(self.strengths.clip(1e-300))]
        # Rounding must not put a merge below its sides.
        weakness = self.gathered(weakness, np.maximum)[self.leaves :]
        order = weakness.argsort(kind="stable")
        steps = np.diff(weakness[order], prepend=weakness[order[:1]])
        heights = np.where(steps > -np.log(NEGLIGIBLE) / 2, 1, steps).cumsum()  # to the bridges

        matrix: list[list[float]] = []
        made: dict[int, tuple[int, int]] = {}  # for each node: its number in the matrix, and size

        def merge(node: int, a: tuple[int, int], b: tuple[int, int], height: float) -> None:
            made[node] = len(leaf_of) + len(matrix), a[1] + b[1]
            matrix.append([a[0], b[0], height, a[1] + b[1]])

        for row, leaf in enumerate(leaf_of.tolist()):
            if made.setdefault(leaf, (row, 1)) != (row, 1):
                merge(leaf, made[leaf], (row, 1), 0)
        for i, height in zip(order.tolist(), heights.tolist(), strict=True):
            merge(self.leaves + i, made[self.light[i]], made[self.heavy[i]], height)
        return np.array(matrix, float)


def _strongest_at_both_ends(links: Links, strengths: Floats, n_nodes: int) -> Ints:
    strongest = np.zeros(n_nodes)
    np.maximum.at(strongest, links.x, strengths)
    np.maximum.at(strongest, links.y, strengths)
    (mutual,) = (strengths == np.maximum(strongest[links.x], strongest[links.y])).nonzero()
    ends = np.concatenate([links.x[mutual], links.y[mutual]])
    return mutual if np.count_nonzero(np.bincount(ends)) == len(ends) else mutual[:1]


def bridges(a: Ints, b: Ints, centers: Floats) -> Votes:
    """Join the pieces that these links leave apart, by their shortest gaps (Prim's algorithm).

    A bridge weighs next to nothing, and far less if it is longer, so those merge last.
    """
    pieces, ends = components(a, b, len(centers)), []
    gaps, across = np.full(len(centers), np.inf), np.zeros(len(centers), np.int64)
    outside, row = np.arange(len(centers)), 0
    while len(outside := outside[pieces[outside] != pieces[row]]):
        joined = np.flatnonzero(pieces == pieces[row])
        nearest = joined[Index(centers[joined]).nearest(centers[outside])]
        distances = distances_to(centers[outside], centers[nearest])
        nearer = distances < gaps[outside]
        gaps[outside[nearer]], across[outside[nearer]] = distances[nearer], nearest[nearer]
        row = outside[gaps[outside].argmin()]
        ends.append(row)
    lengths = gaps[ends].clip(1e-300)
    shares = (lengths.min(initial=np.inf) / lengths) ** BRIDGE_POWER
    return np.array(ends, np.int64), across[ends], NEGLIGIBLE * np.maximum(shares, NEGLIGIBLE)
