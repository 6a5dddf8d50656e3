"""Candidates for a caller who has given `k`, or `threshold` without `eps`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from chc_stream.arrays import Floats, Ints, components, renumber, sum_by
from chc_stream.partition.candidates import Candidate, polish, worths
from chc_stream.partition.graph import Graph
from chc_stream.partition.tree import LinkTree, Tree, linkage
from chc_stream.partition.valleys import Valleys
from chc_stream.summary.leaders import Leaders
from chc_stream.summary.links import RIVALS, Links, compete, merge_strong
from chc_stream.summary.search import Index

CRUMBS = (0.05, 0.4)  # a piece under this share of an average cluster does not count towards k
RADII = (3, 4.5, 7, 10)  # tried for `eps`, in typical distances between neighbouring centres


def with_count(
    graph: Graph, trees: dict[int, LinkTree], landscapes: list[Valleys], k: int
) -> Iterator[Candidate]:
    """Make `k` clusters from each tree and each landscape."""
    table = replace(graph.table.placed(graph.table.centers), counts=graph.weights)
    for rivals, tree in trees.items():
        merges = linkage(tree, table)
        for share in CRUMBS:
            labels = _level(graph, merges, k, max(graph.least, share * graph.weights.sum() / k))
            labels = _polished(labels, graph.links_by_rivals[rivals])
            yield f"level of the tree of {rivals} rivals", labels
        yield f"k-means from the tree of {rivals} rivals", _k_means(graph, labels)
    yield "nodes of most worth", _polished(_best(graph, trees[RIVALS], k), graph.links)
    for valleys in landscapes:
        strength = (valleys.depths + 0.01) * valleys.lighter**0.2 * (valleys.lighter >= graph.least)
        pieces = graph.absorb(valleys.cut(strength < 0)).max() + 1
        labels = graph.absorb(valleys.cut((-strength).argsort().argsort() < k - pieces))
        yield f"strongest valleys, smoothing {valleys.smoothing:.3g}", labels
        yield f"k-means from smoothing {valleys.smoothing:.3g}", _k_means(graph, labels)


def eligible(graph: Graph, labellings: Ints, k: int | None) -> Ints:
    """List the candidates that have `k` clusters, and the most far groups on their own."""
    if not k:
        return np.arange(len(labellings))
    rows = np.flatnonzero(labellings.max(axis=1) == k - 1)
    unlinked = components(graph.links.x, graph.links.y, graph.size)
    groups = graph.absorb(unlinked, CRUMBS[0] * graph.table.sizes.sum() / k)
    n = groups.max() + 1
    shared = (sum_by(groups * k + labels, graph.weights, n * k) for labels in labellings[rows])
    apart = np.array([len(set(each.reshape(n, k).argmax(axis=0))) for each in shared])
    return rows[apart == apart.max()]


def _heaviest(graph: Graph, labels: Ints, k: int) -> Ints:
    rank = np.argsort(-sum_by(labels, graph.weights, 0), kind="stable").argsort()
    return graph.dissolve(labels, rank[labels] >= k)


def _polished(labels: Ints, links: Links) -> Ints:
    polished = polish(labels, links)
    return polished if polished.max() == labels.max() else labels


def _level(graph: Graph, merges: Floats, k: int, least: float) -> Ints:
    """Undo the last merges of a linkage matrix until `k` pieces have `least` weight."""
    tree = Tree(graph.size, *merges[:, :2].astype(np.int64).T)
    weights = tree.totals(graph.weights)
    splits = np.flatnonzero(np.minimum(weights[tree.left], weights[tree.right]) >= least)
    if len(splits) < k - 1:
        splits = np.arange(len(merges))
    first_undone = graph.size + np.r_[splits, len(merges)][-k]
    return _heaviest(
        graph, renumber(tree.inside(np.arange(len(weights)) < first_undone)[: graph.size]), k
    )


def _best(graph: Graph, tree: LinkTree, k: int) -> Ints:
    """Find the nodes of most worth, under the least bonus for each that brings `k` of them."""
    values, low, high = worths(tree, 1), -1.0, 0.5

    def cut(bonus: float) -> tuple[Ints, int]:
        gains = (values + bonus**3).clip(0) * (tree.weights >= 3)
        nodes = tree.best_nodes(gains)[: graph.size]
        return renumber(nodes), int((gains[np.unique(nodes)] > 0).sum())

    for _ in range(12):
        middle = (low + high) / 2
        low, high = (low, middle) if cut(middle)[1] >= k else (middle, high)
    return _heaviest(graph, cut(high)[0], k)


def _k_means(graph: Graph, labels: Ints) -> Ints:
    centers, weights, k = graph.table.centers, graph.weights, labels.max() + 1
    for _ in range(10):
        means = sum_by(labels, centers, k, weights / sum_by(labels, weights, k)[labels])
        moved = Index(means).nearest(centers)
        if np.array_equal(moved, labels) or len(np.unique(moved)) < k:
            break
        labels = moved
    return _polished(renumber(labels), graph.links)


def at_threshold(
    graph: Graph, fine: Valleys, threshold: float, reach: float
) -> Iterator[Candidate]:
    """Run both levels of the paper's algorithm on the centres, the densest first."""
    centers, weights, order = graph.table.centers, graph.weights, np.argsort(-fine.heights)
    for eps in np.multiply(RADII, graph.near.unit).tolist():
        owners = np.empty(graph.size, np.int64)
        owners[order] = Leaders(centers[:0], eps).find_or_open_many(centers[order], graph.size)
        counts = sum_by(owners, weights, 0)
        means = sum_by(owners, centers, len(counts), weights / counts[owners])
        links = Links.total(*compete(centers, weights, owners, means, eps, reach))
        # The rule leaves crumbs at a cluster's edge.
        labels = graph.absorb(
            merge_strong(links, counts, threshold)[owners], graph.table.sizes.sum() / 100
        )
        yield f"eps {eps:.3g}", labels
