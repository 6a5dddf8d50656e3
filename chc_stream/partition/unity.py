"""What surely lies apart, and what is surely one cluster.

DSV's sources cannot tell: they only compare one split with another.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import entr

from chc_stream.arrays import Floats, Ints, refine, renumber, squared_norms, sum_by
from chc_stream.partition.graph import CLEAR, LEAST, Graph
from chc_stream.partition.noise import strays
from chc_stream.partition.sources import adjusted_rand
from chc_stream.partition.tree import LinkTree
from chc_stream.partition.valleys import Valleys
from chc_stream.summary.bunches import FEW
from chc_stream.summary.neighbors import NEIGHBORS

GAP = 2.5  # a fall in log density that chance does not make between two groups
DECISIVE = 8  # standard errors: ripples in a single cluster are hardly ever this deep
CHANCE_AGREEMENT = 0.1, 0.55  # that chance gives in any dimension, and further on a line
CHANCE_WORTH = 0.19  # that the best cut of one blob's tree reaches, in many dimensions
CHANCE_NECKS = {3: 8, 6: 3.4, 12: 1}  # the same times the dimension, in few; by the rivals

IsChance = Callable[[Ints], bool]


def islands(fine: Valleys, in_use: Ints | None) -> Ints:
    """Label the groups that an empty stretch, far wider than their own spacing, parts.

    Less will do between two clusters that are in use, or they would come and go.
    """
    graph = fine.graph
    gaps = fine.gaps / max(1, graph.exponent / 3.7)
    gaps /= min(1, 0.55 + np.log(graph.size) / 16)  # among few, chance has few tries
    if in_use is not None:
        a, b = in_use[fine.peaks]
        gaps[(a != b) & (a >= 0) & (b >= 0)] *= min(graph.dimension, 2)
    labels, sizes, near = graph.absorb(fine.cut(gaps >= GAP)), graph.table.sizes, graph.near
    if graph.size <= FEW and sizes[sizes >= 2 * LEAST].sum() >= 0.9 * sizes.sum():
        # So few sub-clusters show no density, but full ones know their own spread.
        spreads = np.sqrt(near.variances)
        touching = near.connected((CLEAR / 2 * (spreads[:, None] + spreads[near.rows])) ** 2)
        labels = refine(labels, graph.absorb(touching, 2 * LEAST))
    return labels


def _is_bar(centers: Floats) -> bool:
    """Test whether the centres stretch five times as far along one line as across it."""
    apart = centers - centers.mean(axis=0)
    apart /= abs(apart).max(initial=1e-300)
    squares = squared_norms(apart)
    along = (apart @ apart[squares.argmax()]) ** 2
    return bool(along.sum() > 25 / 26 * squares.sum() * squares.max())


def by_agreement(graph: Graph, labellings: Ints, votes: Floats) -> IsChance:
    """Test whether the candidates split some rows in unrelated ways."""

    def is_chance(rows: Ints) -> bool:
        alike = adjusted_rand(labellings[:, rows], graph.weights[rows]).clip(0)
        # Chance gaps cut a line more easily than a plane, so candidates agree more on a line.
        # The dimension is taken from far off, where a band is a line and a tight spiral a plane.
        anywhere, on_a_line = CHANCE_AGREEMENT
        dimension = 1 if _is_bar(graph.table.centers[rows]) else graph.dimension_of(rows, NEIGHBORS)
        chance = anywhere + on_a_line / dimension**2
        return bool((alike**2 @ votes).max() < chance)

    return is_chance


def has_necks(graph: Graph, tree: LinkTree, rivals: int, rows: Ints) -> bool:
    """Test whether a tree's best cut of some rows is worth more than that of one blob."""
    shares = sum_by(rows, graph.weights[rows] / graph.weights[rows].sum(), graph.size)
    values = entr(tree.totals(shares).clip(max=1)) * np.exp(-tree.necks)
    worth = values[np.unique(tree.best_nodes(values)[: graph.size])].sum()
    return bool(worth > max(CHANCE_WORTH, CHANCE_NECKS[rivals] / graph.dimension))


def by_necks(graph: Graph, trees: dict[int, LinkTree]) -> IsChance:
    """Test whether some rows have no narrow neck, around large groups or small ones."""
    return lambda rows: (
        not any(has_necks(graph, trees[n], n, rows) for n in (max(trees), min(trees)))
    )


def undo_chance_splits(
    graph: Graph, winner: Ints, parts: Ints, landscapes: list[Valleys], is_chance: IsChance
) -> Ints:
    """Join the winner's clusters wherever they share a part that is one cluster.

    The parts are the islands, cut again at decisive valleys.
    """
    for valleys in landscapes if graph.flat else []:
        parts = refine(parts, valleys.cut(valleys.significance() >= DECISIVE))
    parts, mended, sizes = graph.absorb(parts), winner.copy(), sum_by(winner, graph.weights, 0)
    # Any candidate parts a blob from the noise around it, which is no sign of structure.
    kept = ~strays(graph, landscapes[0], parts)
    for part in range(parts.max() + 1):
        rows = np.flatnonzero((parts == part) & kept)
        inside = sum_by(winner[rows], graph.weights[rows], len(sizes)) > sizes / 2
        if inside.sum() > 1 and (graph.evidence[rows].sum() < 4 * graph.least or is_chance(rows)):
            mended[inside[winner]] = inside.argmax()
    return renumber(mended)
