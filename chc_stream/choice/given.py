"""For a caller who has given `threshold` and no `eps`: the paper's rule, on the centres."""

import numpy as np

from chc_stream.arrays import Ints, sum_by
from chc_stream.choice.cuts import reassign
from chc_stream.choice.graph import Graph
from chc_stream.paper_rule import compete, follow_leaders, merge
from chc_stream.summary.leaders import Leaders
from chc_stream.summary.links import Links

RADIUS = 3  # times the usual distance to the nearest few neighbours
LEAST_SHARE = 0.01  # of all weight: the rule leaves lighter pieces at a cluster's edge


def at_threshold(graph: Graph, threshold: float, reach: float) -> Ints:
    """Run the paper's four stages on the centres, the densest first. The spacing gives `eps`."""
    centers, weights, order = graph.points, graph.weights, np.argsort(-graph.fine.height)
    eps = float(np.exp(np.median(graph.fine.spacing)) * RADIUS)
    owners = np.empty(graph.size, np.int64)
    owners[order] = follow_leaders(centers[order], Leaders(centers[:0], eps), graph.size)
    masses = sum_by(owners, weights, 0)
    means = sum_by(owners, centers, len(masses), weights / masses[owners])
    links = Links.total(*compete(centers, weights, owners, means, eps, reach))
    labels = merge(links, masses, threshold)[owners]
    totals = sum_by(labels, weights, 0)
    return reassign(
        graph, labels, totals[labels] <= min(LEAST_SHARE * totals.sum(), totals.max() / 2)
    )
