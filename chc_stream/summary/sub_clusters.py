"""The table of weighted sub-clusters that stands in for the points."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from chc_ref.points import LARGEST
from chc_stream.arrays import Floats, Ints, first_rows, padded, reduce_by, squared_norms, sum_by

NEW = -2  # the previous label of a sub-cluster that has had none; -1 is noise


@dataclass(frozen=True)
class SubClusters:
    """One row for each sub-cluster, the oldest first. Methods return a new table."""

    ids: Ints
    leaders: Floats
    radii: Floats  # a point within this distance may join the leader
    examples: Ints  # one member's place in the stream, from 0
    offsets: Floats  # Σ w (x - leader): far from the origin, Σ w x would lose digits
    weights: Floats  # Σ w, after fading
    counts: Floats  # the number of members, after fading
    variances: Floats  # the members' mean squared distance from the centre
    first_seen: Floats  # the oldest member's place in the stream, from 1, and its time or NaN
    last_seen: Floats  # the same for the newest

    @classmethod
    def empty(
        cls, ids: Ints, leaders: Floats, radii: Floats | float, examples: Ints
    ) -> "SubClusters":
        """Make sub-clusters that have a leader, and no weight yet."""
        zeros, never = np.zeros(len(ids)), np.full((len(ids), 2), np.nan)
        offsets = np.broadcast_to(0.0, leaders.shape)  # takes no memory
        return cls(
            ids, leaders, zeros + radii, examples, offsets, zeros, zeros, zeros, never, never
        )

    @classmethod
    def stack(cls, tables: "list[SubClusters]") -> "SubClusters":
        return cls(*(np.concatenate([getattr(t, f.name) for t in tables]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def centers(self) -> Floats:
        if not self.offsets.any():
            return self.leaders
        centers = self.offsets / self.weights[:, None]
        centers += self.leaders
        return centers

    def centered(self) -> "SubClusters":
        """Move each leader to its centre."""
        return replace(self, leaders=self.centers, offsets=np.broadcast_to(0.0, self.leaders.shape))

    def take(self, rows: Ints) -> "SubClusters":
        return SubClusters(*(getattr(self, f.name)[rows] for f in fields(self)))

    def fade(self, factor: float) -> "SubClusters":
        if factor == 1:
            return self
        weights, counts = self.weights * factor, self.counts * factor
        return replace(self, offsets=self.offsets * factor, weights=weights, counts=counts)

    def pad(self, width: int) -> "SubClusters":
        """Add features that have been 0 so far."""
        leaders, offsets = padded(self.leaders, width), padded(self.offsets, width)
        return replace(self, leaders=leaders, offsets=offsets)

    def rescale(self, factors: Floats) -> "SubClusters":
        """Multiply each feature by its factor. A spread has no direction, and takes the median."""
        typical = float(np.median(factors))
        return replace(
            self,
            leaders=(self.leaders * factors).clip(-LARGEST, LARGEST),
            offsets=self.offsets * factors,
            radii=self.radii * typical,
            variances=self.variances * typical * typical,
        )

    def add_members(
        self,
        rows: Ints,
        centers: Floats,
        weights: Floats,
        counts: Floats,
        variances: Floats | float,
        first_seen: Floats,
        last_seen: Floats,
    ) -> "SubClusters":
        """Add points, or whole sub-clusters: member `i` joins row `rows[i]`."""
        m = len(self)
        apart = self.leaders.take(rows, axis=0)
        np.subtract(centers, apart, out=apart)
        offsets, to_leader = sum_by(rows, apart, m, weights), squared_norms(apart)
        del apart
        offsets += self.offsets
        totals = self.weights + sum_by(rows, weights, m)
        # The variance is the mean square about the leader, less the centre's own.
        before = self.variances + squared_norms(self.offsets / self.weights.clip(1e-300)[:, None])
        squares = sum_by(rows, weights / totals[rows] * (to_leader + variances), m)
        squares += self.weights / totals * before - squared_norms(offsets / totals[:, None])
        return replace(
            self,
            offsets=offsets,
            weights=totals,
            counts=self.counts + sum_by(rows, counts, m),
            variances=squares.clip(0),
            first_seen=reduce_by(np.fmin, rows, first_seen, self.first_seen),
            last_seen=reduce_by(np.fmax, rows, last_seen, self.last_seen),
        )

    def pool(self, groups: Ints, leaders: Floats | None = None) -> "SubClusters":
        """Make one sub-cluster of each group. Groups are numbered from 0.

        It has the id of its oldest row, and that row's centre for a leader, unless `leaders`
        are given. It keeps the example of its heaviest row, which is the most typical.
        """
        oldest, by_weight = first_rows(groups), np.argsort(-self.weights, kind="stable")
        examples = self.examples[by_weight[first_rows(groups[by_weight])]]
        leaders = self.centers[oldest] if leaders is None else leaders
        pooled = SubClusters.empty(self.ids[oldest], leaders, self.radii[oldest], examples)
        members = self.centers, self.weights, self.counts, self.variances
        return pooled.add_members(groups, *members, self.first_seen, self.last_seen)
