"""The sub-clusters as the choice sees them: their weights, neighbours and links."""

from functools import cached_property

import numpy as np

from chc_stream.arrays import Bools, Floats, Ints, renumber, sum_by
from chc_stream.summary.bunches import FEW
from chc_stream.summary.links import RIVALS, compete_widely
from chc_stream.summary.neighbors import Neighbors
from chc_stream.summary.search import Index
from chc_stream.summary.sub_clusters import SubClusters

LEAST = 5  # points in the smallest cluster
WORTH = 4  # a sub-cluster is evidence of at most this many points: more rows add no detail
CLEAR = 6  # a sub-cluster stands alone if its nearest is this many of its spreads away
FEW_DIMENSIONS = 3.1  # past this, a summary is too sparse to show a density's valleys
MOST_DIMENSIONS = 8  # as a power of the radius, more would blow ripples up into peaks


class Graph:
    """Two or more sub-clusters. Weights are in points, and lengths in `near.unit`."""

    def __init__(self, table: SubClusters, near: Neighbors) -> None:
        self.table, self.near, self.size = table, near, len(table)
        # A value that is stuck must not outweigh all its neighbours.
        weights = _even_weights(table, near)
        self.weights = np.minimum(weights, np.maximum(weights[near.rows].sum(axis=1), FEW))
        # Beside heavy neighbours, a light sub-cluster says little about the density.
        nearest = near.rows[:, : np.clip(self.size // 7, 2, RIVALS)]
        around = np.maximum(table.sizes[nearest].mean(axis=1), table.sizes)
        worth = max(WORTH, FEW * WORTH**2 / self.size)  # a small table's rows must count for more
        self.evidence = table.sizes * np.minimum(worth / around, 1)
        self.least = float(np.clip(table.sizes.sum() / 6, 2, LEAST))

        self.width = max(1, int((table.centers != table.centers[0]).any(axis=0).sum()))
        self.dimension = self.dimension_of(np.arange(self.size), 16)
        self.exponent = min(self.dimension, MOST_DIMENSIONS)
        self.flat = self.dimension <= FEW_DIMENSIONS
        # Fewer rivals show finer structure. With many dimensions, that is where it lies.
        counts = [RIVALS // 4] * (not self.flat) + [RIVALS // 2, RIVALS]
        self.links_by_rivals = {n: compete_widely(near, self.weights, n) for n in counts}
        self.links = self.links_by_rivals[RIVALS]
        self.log_lengths = np.log(near.squares_along(RIVALS))

    def dimension_of(self, rows: Ints, reach: int) -> float:
        """Estimate how many directions some rows fill, out to so many neighbours."""
        far = min(reach, max(len(rows) // 3 if reach > 16 else len(rows) // 6, 4), self.size - 1)
        return min(self.near.dimension(rows, far // 4, far), self.width)

    def _alone(self) -> Bools:
        """Tell which sub-clusters may show a density by the distances of their own members."""
        near, sizes, nearest = self.near, self.table.sizes, self.near.squares[:, 0]
        # Members were picked for being close, so their own distances would fake a peak.
        # They count only where they stand alone, and are many, or far from all else, or
        # too spread out to be the copies of an outlier.
        many = sizes >= np.sort(sizes)[-min(FEW, self.size)]
        far = nearest > CLEAR**2 * nearest[near.rows[:, 0]]
        spread = (near.variances > np.median(near.variances)) & (sizes >= WORTH * LEAST)
        trusted = many | far | (spread & (not self.flat))
        return (nearest > CLEAR**2 * near.variances) & (sizes >= LEAST) & trusted

    @cached_property
    def _outwards(self) -> tuple[Floats, Floats, Floats, Floats]:
        """From each sub-cluster itself outwards: squares, weights, evidence and its running sum."""
        near, sizes, nearest = self.near, self.table.sizes, self.near.squares[:, 0]
        alone, others = self._alone(), np.maximum(sizes - 1, 0)  # a point is not its own neighbour
        squares = np.c_[np.where(alone, near.variances + 1e-20, nearest), near.squares]
        own = np.where(alone, others, np.minimum(others, self.evidence))
        evidence = np.c_[own, self.evidence[near.rows]] + 1e-12
        weights = np.c_[self.weights * others / sizes, self.weights[near.rows]]
        return squares, weights, evidence, evidence.cumsum(axis=1)

    def neighborhoods(self, points: float) -> tuple[Floats, Floats]:
        """Return the mean squared distance to the nearest so many points, and their weight."""
        squares, weights, evidence, so_far = self._outwards
        used = ((points - so_far) / evidence + 1).clip(0, 1)
        mean = np.vecdot(used * evidence, squares) / np.vecdot(used, evidence)
        return mean, np.vecdot(used, weights) + 1e-100

    def absorb(self, labels: Ints, least: float = 0) -> Ints:
        """Dissolve the groups that are too light to be clusters."""
        sizes = sum_by(labels, self.table.sizes, 0)
        return self.dissolve(labels, sizes[labels] < max(least, self.least))

    def dissolve(self, labels: Ints, loose: Bools) -> Ints:
        """Give each loose sub-cluster the label of the nearest that is not."""
        if loose.all():
            return np.zeros_like(labels)
        if loose.any():
            labels, centers = labels.copy(), self.table.centers
            rows, near = np.flatnonzero(loose), self.near.rows[loose]
            labels[rows] = labels[near[np.arange(len(rows)), loose[near].argmin(axis=1)]]
            if len(far := rows[loose[near].all(axis=1)]):
                labels[far] = labels[~loose][Index(centers[~loose]).nearest(centers[far])]
        return renumber(labels)


def _even_weights(table: SubClusters, near: Neighbors) -> Floats:
    """Count in typical points. Weights that jump between neighbours would fake peaks."""
    logs = np.log(table.counts / table.sizes)
    if np.ptp(logs) < 1e-9:
        return np.maximum(table.sizes, 1e-9)
    logs -= np.median(logs)
    local = np.median(np.c_[logs, logs[near.rows[:, :RIVALS]]], axis=1)
    logs = local / (1 + 4 * np.mean((logs - local) ** 2))
    return np.maximum(table.sizes * np.exp(logs.clip(-30, 30)), 1e-9)
