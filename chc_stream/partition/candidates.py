"""Candidate clusterings, each under a name that says how it was made."""

from collections.abc import Iterator

import numpy as np

from chc_stream.arrays import Floats, Ints, renumber
from chc_stream.partition.graph import Graph
from chc_stream.partition.tree import LinkTree
from chc_stream.partition.valleys import Valleys
from chc_stream.summary.links import Links

Candidate = tuple[str, Ints]

# How much a wide neck counts against a node. With few dimensions chance alone makes narrow ones.
STRICT, LENIENT = (2, 4, 8), (0.5, 0.75, 1, 1.5)
DEPTHS = (3, 4, 5.5)  # of a valley, in standard errors of the log density
LASTING = (10, 40)  # points in the smallest piece that counts as a peak


def worths(tree: LinkTree, strictness: float) -> Floats:
    """Value each node as a cluster: by its share's entropy, and less if its neck is wide."""
    shares = tree.weights / tree.weights[: tree.leaves].sum()
    return shares * (0.05 - np.log(shares)) * np.exp(-strictness * tree.necks)


def polish(labels: Ints, links: Links) -> Ints:
    """Let each sub-cluster take the label that it is most linked to, a few times."""
    a, b, weights = links.both_ways
    for _ in range(3):
        k = labels.max() + 1
        pull = np.bincount(a * k + labels[b], weights, len(labels) * k).reshape(-1, k)
        if np.array_equal(moved := renumber(pull.argmax(axis=1)), labels):
            break
        labels = moved
    return labels


def tree_cuts(graph: Graph, trees: dict[int, LinkTree]) -> Iterator[Candidate]:
    """Cut each tree into the nodes of most worth. These find narrow necks, in any dimension."""
    for rivals, tree in trees.items():
        for strictness in STRICT if graph.flat else LENIENT:
            labels = renumber(tree.best_nodes(worths(tree, strictness))[: graph.size])
            name = f"tree of {rivals} rivals, strictness {strictness:g}"
            yield name, polish(labels, graph.links_by_rivals[rivals])


def valley_cuts(graph: Graph, landscapes: list[Valleys]) -> Iterator[Candidate]:
    """Cut along valleys. These part blobs that overlap, and follow thin curves."""
    for valleys in landscapes:
        smoothing, significance = f"smoothing {valleys.smoothing:.3g}", valleys.significance()
        for depth in DEPTHS:
            yield f"valleys {depth:g} deep, {smoothing}", valleys.cut(significance >= depth)
        for least in LASTING:
            closed = valleys.lasting(min(least, graph.evidence.sum() / 8))
            yield f"lasting peaks of {least}, {smoothing}", valleys.cut(closed)
