"""The paper's rule for a caller who has given `threshold`, and no `eps`."""

import numpy as np

from chc_stream.arrays import Ints, sum_by
from chc_stream.choice.cuts import dissolved
from chc_stream.choice.graph import Graph
from chc_stream.summary.leaders import Leaders
from chc_stream.summary.links import Links, compete, merge_strong

RADIUS = 3  # times the usual distance to the nearest few neighbours
CRUMB = 0.01  # of all weight: the rule leaves lighter pieces at a cluster's edge


def at_threshold(graph: Graph, threshold: float, reach: float) -> Ints:
    """Run both levels on the centres, the densest first. The spacing gives `eps`."""
    centers, weights, order = graph.points, graph.weights, np.argsort(-graph.fine.height)
    eps = float(np.exp(np.median(graph.fine.spacing)) * RADIUS)
    owners = np.empty(graph.size, np.int64)
    owners[order] = Leaders(centers[:0], eps).find_or_open_many(centers[order], graph.size)
    counts = sum_by(owners, weights, 0)
    means = sum_by(owners, centers, len(counts), weights / counts[owners])
    links = Links.total(*compete(centers, weights, owners, means, eps, reach))
    labels = merge_strong(links, counts, threshold)[owners]
    totals = sum_by(labels, weights, 0)
    return dissolved(graph, labels, totals[labels] < min(CRUMB * totals.sum(), totals.max()))
