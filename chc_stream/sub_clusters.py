"""The table of weighted sub-clusters that stands in for the points."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from chc_stream.arrays import Floats, Ints, max_by, squared_norms, sum_by
from chc_stream.search import Index

MERGED_SHARE = 0.3  # of the rows may merge in a step; more collapses a summary with many features


@dataclass(frozen=True)
class SubClusters:
    """One row for each sub-cluster, in order of creation. Never changed in place."""

    ids: Ints
    leaders: Floats
    offsets: Floats  # Σ w (x - leader): far from the origin, Σ w x would lose digits
    counts: Floats  # Σ w, faded
    hits: Floats  # the count, had every weight been 1
    variances: Floats  # the members' mean squared distance from the centre
    last_seen: Floats  # the place in the stream of the newest member

    @classmethod
    def of_points(cls, points: Floats, weights: Floats, places: Floats) -> "SubClusters":
        """Make each point a sub-cluster."""
        n = len(points)
        zeros = np.zeros(n)
        return cls(np.arange(n), points, np.zeros_like(points), weights, zeros + 1, zeros, places)

    @classmethod
    def stack(cls, tables: "list[SubClusters]") -> "SubClusters":
        return cls(*(np.concatenate([getattr(t, f.name) for t in tables]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def centers(self) -> Floats:
        counts = self.counts[:, None]
        means = (self.leaders * counts + self.offsets) / counts
        return np.where(self.offsets == 0, self.leaders, means)

    @property
    def unit(self) -> float:
        """The weight of a typical point."""
        return float(np.median(self.counts / self.hits))

    def take(self, rows: Ints) -> "SubClusters":
        return SubClusters(*(getattr(self, f.name)[rows] for f in fields(self)))

    def faded(self, factor: Floats) -> "SubClusters":
        """Scale each row's weight."""
        offsets = self.offsets * factor[:, None]
        return replace(self, offsets=offsets, counts=self.counts * factor, hits=self.hits * factor)

    def pool(self, owners: Ints, ids: Ints, leaders: Floats) -> "SubClusters":
        """Gather the rows into new sub-clusters: row `i` goes to `leaders[owners[i]]`."""
        m = len(ids)
        moved = (self.leaders - leaders.take(owners, axis=0)) * self.counts[:, None] + self.offsets
        offsets, counts = sum_by(owners, moved, m), sum_by(owners, self.counts, m)
        apart = moved / self.counts[:, None] - (offsets / counts[:, None]).take(owners, axis=0)
        shares = self.counts / counts[owners]
        variances = sum_by(owners, shares * (self.variances + squared_norms(apart)), m)
        hits, last_seen = sum_by(owners, self.hits, m), max_by(owners, self.last_seen, m)
        return SubClusters(ids, leaders, offsets, counts, hits, variances, last_seen)

    def coarsen(self) -> tuple["SubClusters", Ints, float]:
        """Merge the cheapest pairs of neighbours, each under its heavier leader.

        Returns the smaller table, each row's place in it, and a typical distance merged.
        """
        rows = np.arange(len(self))
        nearest = Index(self.centers).nearest(self.centers, skip=rows)
        distances = np.sqrt(squared_norms(self.centers - self.centers[nearest]))
        # Ward's cost has the power 0.5. Either way, light sub-clusters merge before heavy ones.
        joint = 1 / (1 / self.counts + 1 / self.counts[nearest])
        costs = distances * joint**0.4
        cheapest = np.argsort(costs, kind="stable")[: max(1, int(MERGED_SHARE * len(self)))]
        into = rows.copy()
        busy: set[int] = set()
        for a, b in zip(cheapest.tolist(), nearest[cheapest].tolist(), strict=True):
            light, heavy = (a, b) if (self.counts[a], b) < (self.counts[b], a) else (b, a)
            if light not in busy and into[heavy] == heavy:
                into[light] = heavy
                busy.update((light, heavy))
        kept, owners = np.unique(into, return_inverse=True)
        typical = float(np.quantile(distances[cheapest], 0.9))
        return self.pool(owners, self.ids[kept], self.leaders[kept]), owners, typical
