"""Points that come in tight bunches: copies of a sample, or a great many small clusters."""

from dataclasses import dataclass

import numpy as np

from chc_stream.arrays import Floats
from chc_stream.summary.neighbors import Neighbors

FEW = 50  # this many repeated places are codes; more are a sample that was drawn again
JUMPS = 3, 9, 27  # a bunch has nothing around it out to so many times its size
TIGHT, LOOSE = 0.001, 0.1  # a bunch's width, over the distance to the next


@dataclass(frozen=True)
class Bunches:
    """What the bunches are like."""

    size: float  # steps this long connect a bunch
    apart: float  # the typical distance from one to the next
    width: float  # of a typical bunch, over `apart`
    evenness: float  # a short distance to the next, over `apart`; 0.4 to 0.6 by chance

    @classmethod
    def of(cls, near: Neighbors, sizes: Floats) -> "Bunches | None":
        own = np.where(sizes > 1.5, 2 * near.variances, np.inf)
        lengths = np.sqrt(np.c_[np.minimum(own, near.squares[:, 0]), near.squares])
        rows, ranks = (lengths[:, 1:] > JUMPS[0] * lengths[:, :-1]).nonzero()
        inner, outer = lengths[rows, ranks], lengths[rows, ranks + 1]
        # Light rows count too, as those are the bunches that folding has spared.
        shares = np.maximum(sizes / sizes.sum(), 1 / len(sizes))
        for jump in JUMPS:
            # Each jump in a row's distances speaks for the sizes that fit into it.
            wide = outer > jump * inner
            rows, inner, outer = rows[wide], inner[wide], outer[wide]
            ends = np.r_[inner, outer / jump]
            order = ends.argsort(kind="stable")
            support = np.r_[shares[rows], -shares[rows]][order].cumsum()
            # Chance gives half this share on a line, and less in a plane.
            if support.max(initial=0) >= 0.75 / np.clip(len(sizes) / FEW, JUMPS[0], jump):
                size = float(ends[order[support.argmax()]])
                fitting = (inner <= size) & (size <= outer / jump)
                return cls.measured(near.unit, size, inner[fitting], outer[fitting])
        return None

    @classmethod
    def measured(cls, unit: float, size: float, across: Floats, between: Floats) -> "Bunches":
        """Describe bunches from lengths in this unit."""
        least, apart = np.quantile(between, [0.1, 0.5]).tolist()
        return cls(size * unit, apart * unit, 2 * float(np.median(across)) / apart, least / apart)

    def look_like_clusters(self, flat: bool, evenness: float = 0.7) -> bool:
        """Copies of a sample lie at random. In many dimensions that is even too, but tight."""
        return self.evenness > evenness and self.width > (TIGHT if flat else LOOSE)
