"""Parting round lumps that touch. A bridge between them fills the valley that would."""

import numpy as np

from chc_stream.arrays import Bools, Ints
from chc_stream.choice.terrain import LEAST, Terrain

APART = 3.9  # spreads between the lumps; the halves of an even bar lie 3.46 apart
CHANCE = 6  # spreads more, over the square root of the points
ROUND = 5  # a lump's variance along its length, over that across it, at most
MOST_FEATURES = 32  # the test costs the cube of this


def _halves(terrain: Terrain, rows: Ints) -> Bools | None:
    """Cut a cluster across its main axis; `None` unless that leaves two round lumps."""
    counts, worth = terrain.counts[rows], terrain.worth[rows].sum()
    if worth < 4 * LEAST or len(rows) < 2 * LEAST:
        return None
    total = counts.sum()
    centers = terrain.centers[rows] - counts @ terrain.centers[rows] / total
    axis = np.linalg.eigh(centers.T * counts @ centers)[1][:, -1]
    along = centers @ axis
    order = np.argsort(along)
    weights, moments = np.cumsum(counts[order])[:-1], np.cumsum((counts * along)[order])[:-1]
    joint = np.maximum(weights * (total - weights), 1e-18)
    cut = int(np.argmax(moments**2 / joint))  # the cut that explains the most variance
    far = along > along[order[cut]]

    blur = counts @ terrain.variances[rows] / total / terrain.dimension
    spreads = []
    for side in far, ~far:
        if counts[side].sum() < LEAST or side.sum() < 4:
            return None
        covariance = np.cov(centers[side].T, aweights=counts[side], bias=True)
        *_, across, length = np.linalg.eigvalsh(covariance) + blur
        if length > ROUND * across:
            return None
        spreads.append(np.sqrt(axis @ covariance @ axis + blur))
    distance = -moments[cut] * total / joint[cut]
    return far if distance > (APART + CHANCE / np.sqrt(worth)) * np.mean(spreads) else None


def part_lumps(terrain: Terrain, labels: Ints) -> Ints:
    """Split each cluster that is two round lumps, and try its parts again."""
    labels = labels.copy()
    untried = list(range(labels.max() + 1)) if 2 <= terrain.width <= MOST_FEATURES else []
    while untried:
        label = untried.pop()
        rows = np.flatnonzero(labels == label)
        if (far := _halves(terrain, rows)) is not None:
            labels[rows[far]] = new = labels.max() + 1
            untried += label, new
    return labels
