"""Which sub-clusters belong to no cluster, and how far the others reach."""

import numpy as np

from chc_stream.arrays import Bools, Floats, Ints, max_by, quantile, quantile_by, sum_by
from chc_stream.partition.graph import Graph
from chc_stream.partition.valleys import Valleys

LOW = 3  # noise lies this far below the clusters, in log density: a twentieth


def strays(graph: Graph, fine: Valleys, labels: Ints) -> Bools:
    """Find the sub-clusters that are far sparser than their cluster's typical member."""
    typical = quantile_by(labels, fine.heights, graph.weights, 0.5)[labels]
    # The fewer the dimensions, the more the spacing varies inside a cluster.
    return fine.heights < typical - graph.exponent * np.log(2 + 24 / graph.exponent)


def _rise(graph: Graph, valleys: Valleys, labels: Ints) -> Floats:
    """Return how far each cluster's typical member lies above its way out; NaN if it has none."""
    k, a, b = labels.max() + 1, labels[graph.links.x], labels[graph.links.y]
    way_out = max_by(np.r_[a[a != b], b[a != b]], np.tile(valleys.crossings[a != b], 2), k)
    return quantile_by(labels, valleys.heights, graph.weights, 0.5) - way_out


def ripples(graph: Graph, fine: Valleys, smooth: Valleys, labels: Ints) -> Bools:
    """Find the clusters that lie far below the others, and hardly above their own way out."""
    tops = quantile_by(labels, smooth.heights, graph.weights, 0.9)
    top, ripple = quantile(smooth.heights, graph.weights, 0.75), max(1, graph.exponent / 2)
    low = (tops < top - LOW / 2 * ripple) & (_rise(graph, smooth, labels) < ripple)
    # Smoothing flattens a cluster of a few sub-clusters, however far off it is.
    return (low & (_rise(graph, fine, labels) < LOW + 1.5 * ripple))[labels]


def floor(graph: Graph, valleys: Valleys, labels: Ints, ripples: Bools) -> Bools:
    """Find a level floor on which the clusters stand, if there is one.

    A cluster's own tail holds less and less weight at each lower density. A floor holds
    far more than the bands above and below it.
    """
    heights, weights = valleys.heights, graph.weights
    low = ripples | (heights < quantile_by(labels, heights, weights, 0.9)[labels] - LOW)
    if not low.any():
        return low
    above = heights - quantile(heights[low], weights[low], 0.5)
    beside = weights[abs(above - 1.25) < 0.5].sum(), weights[low & (above < -0.5)].sum()
    return low & (above < 1) & (weights[low & (abs(above) < 0.5)].sum() > 2.5 * max(beside))


def reaches(graph: Graph, fine: Valleys, labels: Ints, outside: Bools, reach: float) -> Floats:
    """Return how far from each centre a point may be, and still be like its members."""
    near, sizes, weights = graph.near, graph.table.sizes, graph.weights * np.where(outside, 1e-9, 1)
    margin = (reach / graph.dimension) ** 2
    if graph.flat:
        # Distances vary widely, and more so on a line. A sparse edge reaches further, to a limit.
        radii = np.sqrt(fine.squares + near.variances / 2)
        typical = quantile_by(labels, radii, weights, 0.5)[labels]
        return near.unit * np.minimum(radii * (1 + margin), typical * (1 + 6 * margin))
    # Distances vary little, so those of the members say how far is too far. Each lies about as
    # far from a centre as its sub-cluster's spread, had it not helped to make that centre.
    # The more members, the further off is the furthest.
    spreads = (1 + np.log1p(sizes) / 6) * near.variances * (sizes + 1) / np.maximum(sizes - 1, 1e-9)
    radii = np.sqrt(
        np.minimum(near.squares[:, 0] + near.variances / 2, np.where(sizes > 1.5, spreads, np.inf))
    )
    doubt = np.minimum(sum_by(labels, sizes, 0) ** -0.5, 1 / 6)  # a small cluster's tail is unknown
    own = quantile_by(labels, radii, weights, 1 - 3 * doubt) * (1 + doubt)
    overall = quantile(radii, weights, max(0.93, 1 - 3 / sizes.sum() ** 0.5))
    return near.unit * np.maximum(own, overall)[labels] * (1 + margin / 2)
