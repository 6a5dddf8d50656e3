"""The summary as a landscape: centres, who neighbours whom, and how dense each place is."""

from functools import cached_property

import numpy as np

from chc_stream.arrays import Floats, Ints, components, distinct, max_by, renumber, sum_by
from chc_stream.choice.relief import Relief
from chc_stream.search import Index
from chc_stream.sub_clusters import SubClusters

SMOOTHINGS = (3, 6, 12, 24, 48)  # how many points' worth of neighbours make a density
WORTH = 4  # a sub-cluster is worth at most this many, so heavy ones are smoothed too
EDGES = 8  # neighbours that each centre is joined to
LEAST = 5  # points in the smallest cluster
GAP = 6  # an empty stretch of this many neighbour distances always parts two clusters
FEW = 8  # this few distinct values are places, not a lattice
DMAX = 8


class Terrain:
    """Two or more sub-clusters. Lengths are in units of `scale`, and weights in points."""

    def __init__(self, table: SubClusters) -> None:
        self.size = m = len(table)
        self.counts = np.maximum(table.counts / table.unit, 1e-9)
        self.worth = np.minimum(self.counts, WORTH)
        self.least = float(np.clip(self.counts.sum() / 6, 2, LEAST))

        squares = Index(table.centers).squared_distances()
        np.fill_diagonal(squares, -1)  # so that each centre is its own first neighbour
        kept = min(m, max(SMOOTHINGS) + 1)
        near = np.argpartition(squares, kept - 1, axis=1)[:, :kept]
        order = np.take_along_axis(squares, near, axis=1).argsort(axis=1)
        self.near = np.take_along_axis(near, order, axis=1)
        np.fill_diagonal(squares, 0)
        # The unit is the typical distance to the nearest centre, so the data's units drop out.
        nearest = squares[np.arange(m), self.near[:, 1]]
        unit = max(float(np.median(nearest)), 1e-100 * float(squares.max()), 1e-300)
        self.scale = unit**0.5
        self.squares = np.divide(squares, unit, out=squares)
        self.centers = (table.centers - np.median(table.centers, axis=0)) / self.scale

        # Copies of one value are taken as rounded, and spread over their lattice's cell.
        lattice = m > FEW or (nearest.min() == 1 and self.squares.max() * unit > FEW)
        step = 1 if m > FEW else 1 / unit
        rounding = lattice * step * (1 - 1 / np.maximum(self.counts, 1)) / 8
        exact = table.variances <= 1e-20 * unit
        self.variances = np.where(exact, rounding, table.variances / unit) + 1e-20
        to_near = np.take_along_axis(self.squares, self.near, axis=1)
        # A whole cluster can sit in one sub-cluster: full, and tight beside the gap around it.
        tight = (self.counts >= 2 * LEAST) & (to_near[:, 1] > 100 * self.variances)
        self.lone = tight & ((to_near[:, 1] > 9) | (tight.mean() >= 0.25))
        self.dimension = self._dimension(to_near + self.variances[self.near])
        self._between = to_near + self.variances[self.near] + self.variances[:, None]
        # Members were picked for being close, so their own distances would fake a peak.
        floor = np.minimum(self._between[:, 1], 4 * np.median(self._between[:, 1]))
        self._between[:, 0] = np.maximum(self._between[:, 0], floor)
        self.a, self.b = self._edges()

    def _dimension(self, squares: Floats) -> float:
        """Estimate how many directions the data fills, from how fast neighbours recede."""
        if self.size <= FEW:
            return 1.0
        growth = np.log(squares[:, 8] / squares[:, 2]).mean() / 2
        expected = sum(1 / j for j in range(2, 8))  # for random points on a line
        return float(np.clip(expected / max(growth, 1e-9), 1, min(self.centers.shape[1], DMAX)))

    def _edges(self) -> tuple[Ints, Ints]:
        """Join each centre to its neighbours, and separate groups by their shortest bridges."""
        m = self.size
        neighbors = self.near[:, 1 : EDGES + 1]
        a, b = np.repeat(np.arange(m), neighbors.shape[1]), neighbors.ravel()
        while True:
            a, b = np.divmod(distinct(np.minimum(a, b) * m + np.maximum(a, b)), m)
            groups = components(a, b, m)
            if not groups.any():
                return a, b
            across = np.where(groups[:, None] == groups, np.inf, self.squares)
            other = across.argmin(axis=1)
            closeness = -across[np.arange(m), other]
            ends = np.flatnonzero(closeness == max_by(groups, closeness, m)[groups])
            a, b = np.r_[a, ends], np.r_[b, other[ends]]

    @cached_property
    def reliefs(self) -> dict[int, Relief]:
        """The density at each smoothing that the data is large enough for."""
        a, b = self.a, self.b
        lengths = self.squares[a, b] + self.variances[a] + self.variances[b]
        counts = self.counts[self.near]
        counts[:, 0] = np.maximum(counts[:, 0] - 1, 0)  # a point is not its own neighbour
        worth = np.minimum(counts, WORTH) + 1e-12
        nearer = np.cumsum(worth, axis=1) - worth
        reliefs = {}
        for k in [k for k in SMOOTHINGS if k <= self.worth.sum() / 3] or [1]:
            used = np.clip((k - nearer) / worth, 0, 1)
            squares = (used * worth * self._between).sum(axis=1) / (used * worth).sum(axis=1)
            log_weights = np.log((used * counts).sum(axis=1))
            # Density is weight / radius^dimension. An edge longer than the radius replaces it.
            half = self.dimension / 2
            ends = [log_weights[e] - half * np.log(np.maximum(squares[e], lengths)) for e in (a, b)]
            heights = log_weights - half * np.log(squares)
            reliefs[k] = Relief(np.sqrt(squares), heights, np.minimum(*ends), a, b, self.worth)
        return reliefs

    def relief(self, smoothing: float) -> Relief:
        """Return the relief nearest to `smoothing` that leaves several neighbourhoods."""
        wanted = min(smoothing, self.worth.sum() / 8)
        return self.reliefs[min(self.reliefs, key=lambda k: abs(k - wanted))]

    @cached_property
    def islands(self) -> Ints:
        """The groups that lie so far apart that no candidate may join them."""
        fine = self.relief(6)
        # Between full sub-clusters, a shorter empty stretch is no accident.
        gap = GAP * (1 + np.median(self.counts) ** -0.5) / 2
        wide = fine.mean_depths >= self.dimension * np.log(min(gap, GAP))
        groups = fine.cut(wide & (fine.sizes >= min(self.least, WORTH)))
        return self.absorb(np.where(self.lone, self.size + np.arange(self.size), groups))

    def absorb(self, labels: Ints, least: float = 0) -> Ints:
        """Give the members of groups too light to be clusters to the nearest that is not."""
        light = sum_by(labels, self.counts, 0)[labels] < max(least, self.least)
        if light.all():
            return np.zeros_like(labels)
        if light.any():
            labels = labels.copy()
            labels[light] = labels[np.where(light, np.inf, self.squares[light]).argmin(axis=1)]
        return renumber(labels)
