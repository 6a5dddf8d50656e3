"""The summary as a landscape: centres, who neighbours whom, and how dense each place is."""

from functools import cached_property

import numpy as np

from chc_stream.arrays import (
    Bools,
    Floats,
    Ints,
    components,
    distinct,
    max_by,
    refine,
    renumber,
    sum_by,
)
from chc_stream.choice.relief import Relief
from chc_stream.search import Index
from chc_stream.sub_clusters import SubClusters

SMOOTHINGS = (3, 6, 12, 24, 48)  # how many points' worth of neighbours make a density
WORTH = 4  # a sub-cluster is worth at most this many, so heavy ones are smoothed too
EDGES = 8  # neighbours that each centre is joined to
LEAST = 5  # points in the smallest cluster
GAP = 6  # an empty stretch of this many neighbour distances always parts two clusters
FEW = 8  # this few distinct values are places, not a lattice
MOST_DIMENSIONS = 8  # a higher power would blow small ripples up into peaks


def _neighbors(squares: Floats, count: int) -> Ints:
    """List each centre, then its nearest others in order."""
    np.fill_diagonal(squares, -1)
    near = np.argpartition(squares, count - 1, axis=1)[:, :count]
    order = np.take_along_axis(squares, near, axis=1).argsort(axis=1)
    np.fill_diagonal(squares, 0)
    return np.take_along_axis(near, order, axis=1)


def _tempered_counts(table: SubClusters, near: Ints) -> Floats:
    """Count in typical points. Weights that jump between neighbours would fake peaks."""
    logs = np.log(table.counts / table.hits / table.unit)
    if logs.any():
        local = np.median(logs[near[:, : EDGES + 1]], axis=1)
        logs = local / (1 + 4 * np.mean((logs - local) ** 2))
    # If even the rarest values have many copies, the data is being replayed: count it once.
    copies = table.hits[table.variances == 0]
    passes = max(float(np.quantile(copies, 0.1)), 1) if len(copies) >= 4 * FEW else 1
    return np.maximum(table.hits * np.exp(logs) / passes, 1e-9)


def _variances(table: SubClusters, counts: Floats, to_near: Floats, unit: float) -> Floats:
    """Take copies of one value as rounded, and spread them over their lattice's cell."""
    cell = unit
    if len(table) <= FEW:  # a lattice only if some are whole steps apart, and others far
        cell = float(to_near[:, 1].min() == 1 and to_near.max() > FEW)
    rounding = cell * (1 - 1 / np.maximum(counts, 1)) / 8
    return np.where(table.variances <= 1e-20 * unit, rounding, table.variances)


class Terrain:
    """Two or more sub-clusters. Lengths are in units of `scale`, and weights in points."""

    def __init__(self, table: SubClusters) -> None:
        self.size = len(table)
        squares = Index(table.centers).squared_distances()
        self.near = _neighbors(squares, min(self.size, max(SMOOTHINGS) + 1))
        self.counts = _tempered_counts(table, self.near)
        self.worth = np.minimum(self.counts, WORTH)
        self.least = float(np.clip(self.counts.sum() / 6, 2, LEAST))

        to_near = np.take_along_axis(squares, self.near, axis=1)
        # The unit is the typical distance to the nearest centre, so the data's units drop out.
        unit = max(float(np.median(to_near[:, 1])), 1e-300)
        if squares.max() > (furthest := unit * 1e100):  # further would overflow
            squares, to_near = squares.clip(max=furthest), to_near.clip(max=furthest)
        variances = _variances(table, self.counts, to_near, unit)
        self.variances = variances.clip(max=furthest) / unit + 1e-20
        self.scale, self.squares = unit**0.5, np.divide(squares, unit, out=squares)
        self._gaps = to_near[:, 1] / unit
        self._to_members = to_near / unit + self.variances[self.near]

        varying = table.centers[:, np.ptp(table.centers, axis=0) > 0]
        varying = varying if varying.size else table.centers[:, :1]
        edge = furthest**0.5
        self.centers = (varying - np.median(varying, axis=0)).clip(-edge, edge) / self.scale
        self.width = self.centers.shape[1]
        self.dimension = self.dimension_of(np.arange(self.size), 2, 8)
        self.a, self.b = self._edges()

    def dimension_of(self, rows: Ints, near: int, far: int) -> float:
        """Estimate how many directions the data fills, from how fast neighbours recede."""
        if not 0 < near < far < len(rows):
            return 1.0
        ratios = self._to_members[rows, far] / self._to_members[rows, near]
        growth = np.average(np.log(ratios), weights=self.worth[rows]) / 2
        expected = sum(1 / j for j in range(near, far))  # for random points on a line
        return float(np.clip(expected / max(growth, 1e-9), 1, min(self.width, MOST_DIMENSIONS)))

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
        between = self._to_members + self.variances[:, None]
        # Members were picked for being close, so their own distances would fake a peak.
        between[:, 0] = between[:, 0].clip(between[:, 1].clip(max=4 * np.median(between[:, 1])))
        reliefs = {}
        for k in [k for k in SMOOTHINGS if k <= self.worth.sum() / 3] or [1]:
            used = np.clip((k - nearer) / worth, 0, 1)
            squares = (used * worth * between).sum(axis=1) / (used * worth).sum(axis=1)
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
    def wide_gaps(self) -> Bools:
        """Which passes of the fine relief cross an empty stretch far wider than the spacing."""
        return self.relief(6).mean_depths >= self.dimension * np.log(GAP)

    @cached_property
    def islands(self) -> Ints:
        """The groups that lie so far apart that no candidate may join them."""
        fine = self.relief(6)
        groups = fine.cut(self.wide_gaps & (fine.sizes >= min(self.least, WORTH)))
        # A full sub-cluster knows its spread, so it can show a gap without neighbours' help.
        full, spreads, a, b = self.counts >= 2 * LEAST, np.sqrt(self.variances), self.a, self.b
        if self.counts[full].sum() >= 0.9 * self.counts.sum():
            touch = np.sqrt(self.squares[a, b]) <= 5 * (spreads[a] + spreads[b])
            pieces = self.absorb(components(a[touch], b[touch], self.size), 2 * LEAST)
            groups = refine(groups, pieces)
        lone = full & (self._gaps > np.maximum(100 * self.variances, 9))
        return self.absorb(np.where(lone, self.size + np.arange(self.size), groups))

    def absorb(self, labels: Ints, least: float = 0) -> Ints:
        """Give the members of groups too light to be clusters to the nearest that is not."""
        light = sum_by(labels, self.counts, 0)[labels] < max(least, self.least)
        if light.all():
            return np.zeros_like(labels)
        if light.any():
            labels = labels.copy()
            labels[light] = labels[np.where(light, np.inf, self.squares[light]).argmin(axis=1)]
        return renumber(labels)
