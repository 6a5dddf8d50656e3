"""Link weights between sub-clusters, and the competition that builds them."""

from dataclasses import dataclass

import numpy as np

from chc_ref.competition import LEAST_DISTANCE, link_weight
from chc_stream.arrays import Floats, Ints, components, distinct_with_places, sum_by
from chc_stream.summary.neighbors import Neighbors
from chc_stream.summary.search import Index, distances_to

RIVALS = 12  # the paper's one rival is enough only with many points to a centre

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
        """Add up weights by pair. Loops, and pairs that name row -1, are dropped."""
        x, y = np.minimum(a, b), np.maximum(a, b)
        (kept,) = ((x >= 0) & (x != y) & (weights != 0)).nonzero()
        pairs, which = distinct_with_places((x << 32 | y)[kept])
        return cls(pairs >> 32, pairs & 0xFFFFFFFF, sum_by(which, weights[kept], len(pairs)))

    @classmethod
    def sum(cls, parts: list[Votes]) -> "Links":
        """Add up votes, some of which may take weight away. Only positive links remain."""
        links = cls.total(*map(np.concatenate, zip(*parts, strict=True)))
        kept = links.weights > 0
        return cls(links.x[kept], links.y[kept], links.weights[kept])

    def scaled(self, factor: float) -> Votes:
        return self.x, self.y, self.weights * factor

    def moved(self, new_rows: Ints) -> "Links":
        """Follow the sub-clusters to their new rows."""
        return Links.total(new_rows[self.x], new_rows[self.y], self.weights)


def compete(
    points: Floats, weights: Floats, owners: Ints, centers: Floats, eps: float, reach: float
) -> Votes:
    """Let each point strengthen the link between its own centre and the nearest other."""
    if len(centers) < 2 or eps == 0:
        return owners[:0], owners[:0], weights[:0]
    rivals = Index(centers).nearest(points, skip=owners)
    limit = reach * eps
    d = np.maximum(
        *(distances_to(points, centers.take(j, axis=0), limit) for j in (owners, rivals))
    )
    gains = weights * link_weight(np.maximum(d, LEAST_DISTANCE * eps), eps)
    return owners, rivals, np.where(d <= limit, gains, 0)


def compete_widely(near: Neighbors, weights: Floats) -> Votes:
    """Let each sub-cluster vote, with its weight, for its nearest rivals in turn.

    The gain is the paper's, with the typical distance between neighbours for `eps`, and
    divided by the rival's rank. The paper's reach is the rival's own: a vote from beyond
    all of its rivals counts for little.
    """
    rivals, distances = near.rows[:, :RIVALS], np.sqrt(near.squares[:, :RIVALS])
    voters, ranks = np.indices(rivals.shape)
    reaches = distances.max(axis=1, initial=0)
    within_reach = np.minimum(reaches[rivals] / distances, 1) ** 2
    gains = weights[:, None] * link_weight(distances, 1.0) * within_reach / (ranks + 1)
    return voters.ravel(), rivals.ravel(), gains.ravel()


def merge_strong(links: Links, counts: Floats, threshold: float, relative: bool = True) -> Ints:
    """Label the sub-clusters by the paper's rule: connected where a link is over its limit."""
    limits = threshold * (counts[links.x] + counts[links.y]) if relative else threshold
    strong = links.weights > limits
    return components(links.x[strong], links.y[strong], len(counts))
