"""The sub-clusters as the judge sees them: their neighbours, weights, votes and density.

The judge is fitted to these, so a change here, or to `link_weight`, needs a refit.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from chc_stream.arrays import Floats, Ints, median, quantile, squared_norms
from chc_stream.choice.tree import bridges
from chc_stream.summary.folding import FULL, fold
from chc_stream.summary.neighbors import NEIGHBORS, RIVALS, Neighbors
from chc_stream.summary.sub_clusters import SubClusters

MOST_ROWS = 6000  # with many features, finding neighbours takes time in the square of this
NEAR_COPY = 0.1  # of the longest step from one neighbour's distance to the next's
FEWEST_POOLED = 30  # fewer groups of near-copies are clusters, whose detail is worth keeping
FLOAT_ERROR, FLOAT_ERROR_OF_RANGE = 1e-12, 1e-9  # data far from the origin has few digits left
WORTH_POOLING = 0.1  # of the rows; chance brings a few close together in any data
FEW_POINTS, MOST_POINTS = 50, 100_000
FINE, SMOOTH = 6, NEIGHBORS  # how many neighbours make a density
SAMPLE = 200  # rows that show in how many directions the data spreads
RAREST = 0.03  # a quantile
TINY = 1e-200  # keeps a divisor from 0
FURTHEST = 1e20  # spacings; the fourth power of more would overflow


class Density(NamedTuple):
    """For each sub-cluster with its nearest neighbours, as logs."""

    weight: Floats
    spacing: Floats
    height: Floats  # the density itself: the weight, over the spacing to the power of the dimension


class Graph:
    """Sub-clusters and their votes. Weights are in typical points, and lengths in `near.unit`."""

    def __init__(self, table: SubClusters, near: Neighbors) -> None:
        self.table, self.near, self.size = table, near, len(table)
        middle = median(table.centers[:: self.size // NEIGHBORS + 1])
        self.points = ((table.centers - middle) / near.unit).clip(-FURTHEST, FURTHEST)
        self.weights = _smoothed_weights(table, near)
        self.tightness = np.log(near.variances / near.squares[:, 0] + 1e-6) / 2  # its spread
        self.fine, self.smooth = self._density(FINE), self._density(SMOOTH)

        voters, rivals, gains = near.compete(self.weights)
        a, b, negligible = bridges(voters, rivals, table.centers)
        self.voters, self.rivals = np.append(voters, a), np.append(rivals, b)
        self.gains = np.append(gains, negligible)
        squares = np.r_[
            near.squares[:, :RIVALS].ravel(), squared_norms(self.points[a] - self.points[b])
        ]
        self.lengths = np.log(squares.clip(1 / FURTHEST)) / 2  # of the votes, as logs

    @cached_property
    def context(self) -> dict[str, float]:
        """Measures of the whole summary, which both networks are told."""
        centered, counts = self.points - self.points.mean(axis=0), np.log(self.table.counts)
        squares, sample = centered**2, centered[:: self.size // SAMPLE + 1]
        fourth_moment, products = np.vdot(squares, squares) / self.size, sample @ sample.T
        kurtosis = fourth_moment / (squared_norms(squares.mean(axis=0)) + TINY)
        directions = np.trace(products) ** 2 / (np.vdot(products, products) + TINY)
        return {
            "dimension": np.log(self.near.dimension),
            "features": np.log(self.near.width),
            "directions": np.log(max(directions, 1)),  # the participation ratio
            "tails": 1 / max(kurtosis, 1),
            "range of densities": np.arcsinh(self.near.dimension * self.fine.spacing.std()),
            "sub-clusters": np.log(self.size),
            "copies": quantile(counts, np.ones(self.size), RAREST),
            "typical points": float(median(counts)),
            "typical tightness": float(median(self.tightness)),
        }

    def cut_weight(self, labels: Ints) -> float:
        """Add up the links between sub-clusters of different labels."""
        return float(self.gains @ (labels[self.voters] != labels[self.rivals]))

    def _density(self, count: int) -> Density:
        count = min(count, self.size // 4 + 1)
        around = self.weights[self.near.rows[:, :count]].sum(axis=1)
        weight = np.log((self.weights + around) / (count + 1))
        spacing = np.log(self.near.squares[:, :count].mean(axis=1)) / 2
        return Density(weight, spacing, weight - self.near.exponent * spacing)


def _smoothed_weights(table: SubClusters, near: Neighbors) -> Floats:
    """Return weights in units of the median point's, with a median filter over neighbours.

    Without that, weights that jump from point to point would look like peaks of density.
    """
    logs = np.log(table.weights / table.counts)
    logs -= median(logs)
    if logs.any():
        local = median(np.c_[logs, logs[near.rows[:, :RIVALS]]].T)
        logs = local / (1 + 4 * np.mean((logs - local) ** 2))
    return np.maximum(table.counts * np.exp(logs.clip(-30, 30)), 1e-9)


def _with_familiar_counts(table: SubClusters) -> SubClusters:
    """Bring the number of points within the range of the streams that the judge was fitted on."""
    total = table.counts.sum()
    if total < FEW_POINTS:  # weights are then all the evidence there is, and stand for copies
        copies = table.weights * min(FEW_POINTS / table.weights.sum(), 1)
        return replace(table, counts=np.maximum(table.counts, copies))
    if total > MOST_POINTS:  # as if it were a sample; but a light row may be a new cluster's start
        shares = np.maximum(MOST_POINTS / total, np.minimum(FULL / table.counts, 1))
        counts, weights = table.counts * shares, table.weights * shares
        return replace(table.centered(), counts=counts, weights=weights)
    return table


def pool_near_copies(table: SubClusters, least: int) -> tuple[SubClusters, Neighbors, Ints]:
    """Pool the rows that lie far nearer to each other than to the rest, if `least` remain.

    A row that comes again and again would otherwise have only its own copies for neighbours.
    Return the smaller table, its neighbours, and each old row's place in it.
    """
    table = _with_familiar_counts(table)
    rows = np.arange(len(table))
    while len(table) > MOST_ROWS:
        table, groups = fold(table)
        rows = groups[rows]
    near = Neighbors.of(table, NEIGHBORS)
    if len(table) > 1:
        error = min(
            FLOAT_ERROR * median(abs(table.centers).max(axis=1)),
            FLOAT_ERROR_OF_RANGE * np.ptp(table.centers, axis=0).max(),
        )
        equal = min(error / near.unit, FURTHEST)
        steps = np.diff(np.sqrt(near.squares), prepend=0).max(axis=1)
        close = np.maximum(NEAR_COPY * np.minimum(steps[:, None], steps[near.rows]), equal)
        for limits, fewest in (close, max(least, FEWEST_POOLED)), (equal, 1):
            groups = near.connected(limits**2)
            if fewest <= groups.max() + 1 <= (1 - WORTH_POOLING) * len(table):
                table = table.pool(groups)
                return table, Neighbors.of(table, NEIGHBORS), groups[rows]
    return table, near, rows
