"""How likely each label is for a point, from its distance to each cluster's nearest centre."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from chc_stream.arrays import Floats, Ints, blocks
from chc_stream.identity import Clusters

SHARPER = 3  # a cluster ends more sharply at its reach than at its border with another
SUREST = 25  # log odds, so that a point far from all clusters still has a likeliest one


def probabilities(
    points: Floats,
    predicted: Ints,
    clusters: Clusters,
    centers: Floats,
    labels: Ints,
    reaches: Floats,
) -> Floats:
    """Return a column for -1, and one for each label in rising order.

    A cluster's density at a point is the nearest-neighbour estimate, 1 / distance ** dimension.
    -1 competes as if it had a centre at the reach, or where noise has one.
    """
    order = labels.argsort(kind="stable")
    names, starts = np.unique(np.append(-1, labels[order]), return_index=True)
    distances, reach = np.empty((len(points), len(names))), np.empty((len(points), 1))
    centers, reaches = centers[order], reaches[order]
    for block in blocks(len(points), len(centers)):
        to_all = cdist(points[block], centers)
        reach[block, 0] = reaches[to_all.argmin(axis=1)]
        distances[block] = np.minimum.reduceat(np.hstack([reach[block], to_all]), starts, axis=1)

    # To be much nearer than the usual distance to a centre says little more.
    softening = reach / clusters.margin * (2 / clusters.dimension) ** 0.5
    softened = np.hypot(distances, softening + 1e-300)
    log_odds = -clusters.dimension * np.log(softened)
    log_odds -= log_odds[:, 1:].max(axis=1, keepdims=True)
    log_odds[:, 0] = np.minimum(SHARPER * log_odds[:, 0], SUREST)
    # Ties, and the leaders of the paper's rule, are decided as `predict_one` decides them.
    log_odds[np.arange(len(points)), names.searchsorted(predicted)] = log_odds.max(axis=1) + 1e-9
    return softmax(log_odds, axis=1)
