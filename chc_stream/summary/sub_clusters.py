"""The table of weighted sub-clusters that stands in for the points."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from chc_ref.points import LARGEST
from chc_stream.arrays import (
    Floats,
    Ints,
    first_rows,
    padded,
    reduced_into,
    squared_norms,
    sum_by,
)

NEW = -2  # the last label of a sub-cluster that has had none; -1 is noise


@dataclass(frozen=True)
class SubClusters:
    """One row for each sub-cluster, the oldest first. Never changed in place."""

    ids: Ints
    leaders: Floats
    radii: Floats  # how far off a point may be, and still follow the leader
    offsets: Floats  # Σ w (x - leader): far from the origin, Σ w x would lose digits
    counts: Floats  # Σ w, faded
    sizes: Floats  # the count, had every weight been 1
    variances: Floats  # the members' mean squared distance from the centre
    first_seen: Floats  # the oldest member's place in the stream, and its time or NaN
    last_seen: Floats  # the same for the newest

    @classmethod
    def empty(cls, ids: Ints, leaders: Floats, radius: Floats | float = 0.0) -> "SubClusters":
        """Make sub-clusters that have a leader, and no members yet."""
        zeros, never = np.zeros(len(ids)), np.full((len(ids), 2), np.nan)
        offsets = np.broadcast_to(0.0, leaders.shape)  # takes no memory
        return cls(ids, leaders, zeros + radius, offsets, zeros, zeros, zeros, never, never)

    @classmethod
    def stack(cls, tables: "list[SubClusters]") -> "SubClusters":
        return cls(*(np.concatenate([getattr(t, f.name) for t in tables]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def centers(self) -> Floats:
        if not self.offsets.any():
            return self.leaders
        centers = self.offsets / self.counts[:, None]
        centers += self.leaders
        return centers

    @property
    def typical_weight(self) -> float:
        return float(np.median(self.counts / self.sizes))

    def take(self, rows: Ints) -> "SubClusters":
        return SubClusters(*(getattr(self, f.name)[rows] for f in fields(self)))

    def placed(self, centers: Floats) -> "SubClusters":
        """Put the centres here, and the leaders on them."""
        return replace(self, leaders=centers, offsets=np.broadcast_to(0.0, centers.shape))

    def faded(self, factor: float) -> "SubClusters":
        if factor == 1:
            return self
        counts, sizes = self.counts * factor, self.sizes * factor
        return replace(self, offsets=self.offsets * factor, counts=counts, sizes=sizes)

    def widened(self, width: int) -> "SubClusters":
        """Add features that have been 0 so far."""
        leaders, offsets = padded(self.leaders, width), padded(self.offsets, width)
        return replace(self, leaders=leaders, offsets=offsets)

    def stretched(self, factors: Floats) -> "SubClusters":
        """Multiply each feature by its factor. A spread has no direction, and takes the median."""
        typical = float(np.median(factors))
        return replace(
            self,
            leaders=(self.leaders * factors).clip(-LARGEST, LARGEST),
            offsets=self.offsets * factors,
            radii=self.radii * typical,
            variances=self.variances * typical * typical,
        )

    def joined(
        self,
        rows: Ints,
        places: Floats,
        counts: Floats,
        sizes: Floats,
        variances: Floats | float,
        first_seen: Floats,
        last_seen: Floats,
    ) -> "SubClusters":
        """Add members, which are points or whole sub-clusters: member `i` joins `rows[i]`."""
        m = len(self)
        apart = self.leaders.take(rows, axis=0)
        np.subtract(places, apart, out=apart)
        offsets, to_leader = sum_by(rows, apart, m, counts), squared_norms(apart)
        del apart
        offsets += self.offsets
        totals = self.counts + sum_by(rows, counts, m)
        # The variance is the mean square about the leader, less the centre's own.
        before = self.variances + squared_norms(self.offsets / self.counts.clip(1e-300)[:, None])
        squares = sum_by(rows, counts / totals[rows] * (to_leader + variances), m)
        squares += self.counts / totals * before - squared_norms(offsets / totals[:, None])
        return replace(
            self,
            offsets=offsets,
            counts=totals,
            sizes=self.sizes + sum_by(rows, sizes, m),
            variances=squares.clip(0),
            first_seen=reduced_into(self.first_seen, np.fmin, rows, first_seen),
            last_seen=reduced_into(self.last_seen, np.fmax, rows, last_seen),
        )

    def pooled(self, groups: Ints, leaders: Floats | None = None) -> "SubClusters":
        """Make each group, numbered from 0, one sub-cluster with the id of its oldest row.

        It is led from that row's centre, unless `leaders` says otherwise.
        """
        oldest = first_rows(groups)
        leaders = self.centers[oldest] if leaders is None else leaders
        pooled = SubClusters.empty(self.ids[oldest], leaders, self.radii[oldest])
        members = self.centers, self.counts, self.sizes, self.variances
        return pooled.joined(groups, *members, self.first_seen, self.last_seen)
