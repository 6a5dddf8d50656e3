"""From the judge's verdicts to clusters: the best cut of the tree, or the cut into `k`."""

import numpy as np

from chc_stream.arrays import Bools, Floats, Ints, max_by, renumber, sum_by
from chc_stream.choice.graph import Graph
from chc_stream.choice.tree import Tree
from chc_stream.summary.search import Index

EVEN = 0.5  # a merge that is likelier than this counts for keeping its node whole
PAIRS_POWER = 0.7  # under 1, so that one doubtful merge of large groups cannot outvote all below
PROPAGATION_ROUNDS = 3
LARGE_SHARE = 0.2  # of an average cluster
SIZE_BONUS = 1.0  # in log odds, for each e-fold of the lighter side's weight


def best_cut(tree: Tree, probabilities: Floats) -> Ints:
    """Keep whole the nodes whose merges, weighted by their pairs of points, are worth most."""
    pairs = tree.weights[tree.light] * tree.weights[tree.heavy]
    whole = tree.inner_totals(pairs**PAIRS_POWER * (probabilities - EVEN))
    best = whole.copy()
    for nodes, light, heavy in tree.rounds:
        best[nodes] = np.maximum(whole[nodes], best[light] + best[heavy])
    return tree.cut((whole >= best)[tree.leaves :])


def cut_into(k: int, graph: Graph, tree: Tree, log_odds: Floats, weights: Floats) -> Ints:
    """Undo the least likely merges of large groups, and all above them. The heaviest `k` stay."""
    totals = tree.totals(weights)
    lighter = np.minimum(totals[tree.light], totals[tree.heavy])
    doubt = SIZE_BONUS * np.log(lighter) - log_odds
    # Large groups part in the tree's order, so the furthest first. Stragglers must earn a place.
    below = tree.gathered(np.r_[np.full(tree.leaves, -np.inf), doubt], np.maximum)[tree.leaves :]
    doubt = np.where(lighter >= LARGE_SHARE * totals[-1] / k, below, doubt)
    undone = np.zeros(len(doubt))
    undone[doubt.argsort(kind="stable")[::-1][: k - 1]] = 1  # of equals, the higher merge
    labels = tree.cut(tree.inner_totals(undone)[tree.leaves :] == 0)
    ranks = np.argsort(-sum_by(labels, weights, 0), kind="stable").argsort()
    return reassign(graph, labels, ranks[labels] >= k)


def reassign(graph: Graph, labels: Ints, unlabelled: Bools) -> Ints:
    """Give each unlabelled sub-cluster the label of the nearest that is not."""
    labels = labels.copy()
    labels[unlabelled] = labels[~unlabelled][
        Index(graph.points[~unlabelled]).nearest(graph.points[unlabelled])
    ]
    return renumber(labels)


def propagate_labels(graph: Graph, labels: Ints) -> Ints:
    """Label propagation: each sub-cluster takes the label that it is most linked to.

    Its own members vote too, or a row that repeats exactly would join its neighbours.
    """
    rows, counts = np.arange(graph.size), graph.table.counts
    members = graph.weights * np.maximum(1 - 1 / counts, 0)
    own = members / np.sqrt(2 * graph.near.variances + 1e-12)
    a, b = np.r_[graph.voters, graph.rivals, rows], np.r_[graph.rivals, graph.voters, rows]
    gains, k = np.r_[graph.gains, graph.gains, own], labels.max() + 1
    for _ in range(PROPAGATION_ROUNDS):
        on_border = np.zeros(graph.size, bool)
        on_border[a[labels[a] != labels[b]]] = True
        (cast,) = on_border[a].nonzero()
        pairs, which = np.unique(a[cast] * k + labels[b[cast]], return_inverse=True)
        pulls, (row, label) = sum_by(which, gains[cast], 0), np.divmod(pairs, k)
        wins, labels = pulls == max_by(row, pulls, graph.size)[row], labels.copy()
        labels[row[wins]] = label[wins]
    return renumber(labels)
