"""Link weights between sub-clusters."""

from dataclasses import dataclass

import numpy as np

from chc_stream.arrays import Bools, Floats, Ints, sum_by

Votes = tuple[Ints, Ints, Floats]  # two rows and a weight, not yet added up by pair


@dataclass(frozen=True)
class Links:
    """Weights between rows `x < y` of a table of sub-clusters, sorted by pair."""

    x: Ints
    y: Ints
    weights: Floats

    @classmethod
    def empty(cls) -> "Links":
        return cls(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))

    @classmethod
    def total(cls, a: Ints, b: Ints, weights: Floats) -> "Links":
        """Add up votes by pair. Loops, and pairs that name row -1, are dropped."""
        x, y = np.minimum(a, b), np.maximum(a, b)
        (kept,) = ((x >= 0) & (x != y) & (weights != 0)).nonzero()
        pairs, which = np.unique((x << 32 | y)[kept], return_inverse=True)
        return cls(pairs >> 32, pairs & 0xFFFFFFFF, sum_by(which, weights[kept], len(pairs)))

    @classmethod
    def combine(cls, parts: list[Votes]) -> "Links":
        """Add up several sets of votes, some of which may be negative. Positive links remain."""
        links = cls.total(*map(np.concatenate, zip(*parts, strict=True)))
        return links.keep(links.weights > 0)

    def as_votes(self, factor: float = 1.0) -> Votes:
        return self.x, self.y, self.weights * factor

    def keep(self, kept: Bools) -> "Links":
        return Links(self.x[kept], self.y[kept], self.weights[kept])

    def renumber(self, new_rows: Ints) -> "Links":
        """Follow the sub-clusters to their new rows. Links that come to coincide add up."""
        return Links.total(new_rows[self.x], new_rows[self.y], self.weights)
