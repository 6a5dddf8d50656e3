"""Which sub-clusters belong to no cluster, and how far the others reach."""

import numpy as np

from chc_stream.arrays import Bools, Floats, Ints, quantile, quantile_by, sum_by
from chc_stream.choice import judge
from chc_stream.choice.graph import Graph
from chc_stream.choice.measures import log_ratio

DENSE, SPARSE = 0.75, 0.05  # the quantiles of the density that stand for a core and for the floor
CORE, SURE = 0.2, 0.5  # this share of a cluster must lie under these log odds of noise
NOISE = 1.0  # log odds: to lose a member is worse than to keep an outlier
LEAST_REACH = 0.03  # of the way to the next cluster
TAIL = 6  # e-folds of members that double the furthest one's squared distance
SEVERAL = 1.5  # points, after fading
UNUSUAL = 3  # of n members, this many times √n lie unusually far
LEAST_USUAL, LEAST_USUAL_OWN = 0.93, 0.7  # of all members, and of one cluster's


def _capped_weights(graph: Graph) -> Floats:
    """Cap each weight at the sum of its neighbours', or a stuck value would set every quantile."""
    return np.minimum(graph.weights, graph.weights[graph.near.rows].sum(axis=1))


def measures(graph: Graph, labels: Ints) -> judge.Measures:
    """Describe each sub-cluster against its neighbours, its cluster and the whole data."""
    weights, fine, smooth = _capped_weights(graph), graph.fine.height, graph.smooth.height
    gap = np.log(graph.near.squares[:, 0]) / 2
    core, whole = quantile_by(labels, fine, weights, DENSE)[labels], quantile(fine, weights, DENSE)
    own = labels[graph.voters]
    leaving = sum_by(own, graph.gains * (own != labels[graph.rivals]), 0)
    relative = {
        "density against its cluster": fine - core,
        "smooth density against its cluster": smooth
        - quantile_by(labels, smooth, weights, DENSE)[labels],
        "density against its neighbours": fine - fine[graph.near.rows].mean(axis=1),
        "density above the sparsest": smooth - quantile(smooth, weights, SPARSE),
        "cluster's density": core - whole,
        "gap against its cluster": gap - quantile_by(labels, gap, weights, 0.5)[labels],
        "gap": gap,
    }
    return {
        **{name: np.arcsinh(values) for name, values in relative.items()},
        "tightness": graph.tightness,
        "points": np.log(graph.table.counts),
        "cluster's points": np.log(sum_by(labels, graph.table.counts, 0))[labels],
        "cluster's share": np.log(sum_by(labels, graph.weights, 0) / graph.weights.sum())[labels],
        "cluster's leak": log_ratio(leaving, sum_by(own, graph.gains, 0))[labels],
        **{name: np.full(graph.size, value) for name, value in graph.context.items()},
    }


def find(graph: Graph, labels: Ints, prior: Floats) -> Bools:
    """Find the noise. `prior` is added to each sub-cluster's log odds of being that."""
    log_odds = judge.fitted("noise").log_odds(measures(graph, labels)) + prior
    core = quantile_by(labels, log_odds, graph.weights, CORE)
    # However sparse all is, something must stay.
    in_doubt = core > max(SURE, core.min())
    return (log_odds > max(NOISE, core.min())) | in_doubt[labels]


def usual_distances(graph: Graph, labels: Ints) -> Floats:
    """Return how far from each centre its cluster's members usually lie."""
    near, counts, inside = graph.near, graph.table.counts, labels >= 0
    gaps = near.squares[:, 0] + near.variances / 2
    # A member would lie further from its centre, had it not helped to make that centre.
    # And the more members, the further off is the furthest.
    spreads = near.variances * (counts + 1) / (np.maximum(counts, SEVERAL) - 1)
    spreads = np.where(counts > SEVERAL, spreads * (1 + np.log1p(counts) / TAIL), gaps)
    # Between two sub-clusters of one cluster there is no outside.
    least = np.where(labels == labels[near.rows[:, 0]], 1 / 2, LEAST_REACH) ** 2 * gaps
    distances = np.sqrt(spreads.clip(least, gaps))
    weights = _capped_weights(graph) * np.where(inside, 1, 1e-9)
    groups = np.unique(labels, return_inverse=True)[1]
    own = quantile_by(
        groups, distances, weights, _usual(sum_by(groups, counts, 0)).clip(LEAST_USUAL_OWN)
    )
    overall = quantile(distances, weights, float(_usual(counts.sum()).clip(LEAST_USUAL)))
    return near.unit * np.maximum(own[groups], overall)


def _usual(points: Floats) -> Floats:
    """Return the usual share of so many members. The more, the better their tail is known."""
    return 1 - UNUSUAL / np.sqrt(points)
