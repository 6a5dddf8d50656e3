"""The summary on its way into the choice."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from chc_stream.arrays import Ints, first_rows
from chc_stream.partition.graph import Graph
from chc_stream.partition.valleys import Valleys
from chc_stream.summary.bunches import Bunches
from chc_stream.summary.folding import fold
from chc_stream.summary.neighbors import NEIGHBORS, Neighbors
from chc_stream.summary.sub_clusters import SubClusters

MOST_CENTERS = 6000  # with many features, finding neighbours takes time in the square of this


@dataclass(frozen=True)
class Reading:
    """A table that stands for the summary's, whose row `i` is `rows[i]` here."""

    table: SubClusters
    near: Neighbors
    rows: Ints
    bunches: Bunches | None = None  # if the rows here are bunches of points
    copies: float = 1.0  # the points in a typical one

    @classmethod
    def of(cls, table: SubClusters) -> "Reading":
        rows = np.arange(len(table))
        while len(table) > MOST_CENTERS:
            table, groups = fold(table)
            rows = groups[rows]
        return cls(table, Neighbors.of(table, NEIGHBORS), rows)

    @cached_property
    def fine(self) -> Valleys:
        return Valleys.finest(Graph(self.table, self.near))

    def moved(self, table: SubClusters, new_rows: Ints | None = None) -> "Reading":
        """Go on to a table with other centres. The old row `i` is now `new_rows[i]`."""
        rows = self.rows if new_rows is None else new_rows[self.rows]
        return replace(self, table=table, near=Neighbors.of(table, NEIGHBORS), rows=rows)

    def within(self, distance: float) -> Ints:
        """Label the groups that steps of at most this distance connect."""
        return self.near.connected(min(distance / self.near.unit, 1e30) ** 2 * (1 + 1e-9))

    def labels(self, of_summary: Ints | None) -> Ints | None:
        return None if of_summary is None else of_summary[first_rows(self.rows)]
