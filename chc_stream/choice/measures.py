"""What the judge is told about each merge of a lighter group A with a heavier group B.

No measure has units. Most are logs of ratios, and `arcsinh` squeezes the differences of logs.
"""

import numpy as np
from scipy.special import entr

from chc_stream.arrays import Floats, max_by, median, quantile, squared_norms, sum_by
from chc_stream.choice import dips
from chc_stream.choice.graph import Graph
from chc_stream.choice.judge import Measures
from chc_stream.choice.tree import Tree

FAMILIES = {
    "neck": {
        "neck": "the link between them, over all links of A",
        "only neck": "the link between them, over all links that leave A",
        "neck by chance": "the link between them, over what random links would give",
    },
    "valley": {
        "valley": "A's density, over that at the best crossing",
        "border": "the sparser side's density, over that along the border",
    },
    "gap": {
        "gap by spacing": "the shortest gap, over the spacing in A",
        "gap by spread": "the shortest gap, over the spread of both sides",
        "gap by data": "the shortest gap, over the spread of all data",
    },
    "dip": {
        "spread of A": "A's spread, over the distance between the means",
        "spread of B": "B's spread, over the distance between the means",
        "two bells": "how much better two bell curves fit the line through the means than one",
        "dip": "the fall in weight between the means, in standard errors",
    },
    "likeness": {
        "balance": "A's weight, over B's",
        "density against B": "A's density, over B's",
        "density against all": "A's density, over that of all data",
        "evenness": "how evenly A's sub-clusters are spaced",
        "thinness": "how fast neighbours recede in A, as they do on a curve",
        "tightness": "the spread of A's sub-clusters, over their spacing",
        "fullness": "the points in A's sub-clusters, over those in a typical one",
    },
    "inside": {
        "necks inside": "the necks of the merges inside A and B",
        "valleys inside": "the valleys of the merges inside A and B",
        "spreads inside": "how far the merges inside A and B overlap",
    },
}
MEANINGS = {name: meaning for family in FAMILIES.values() for name, meaning in family.items()}

FLOOR = 1e-4  # a smaller ratio is as good as 0
LARGE_SIDE = 30  # sub-clusters: with as many, the measures of a merge are steady
CLEAREST = 0.9  # a quantile


def log_ratio(above: Floats, below: Floats | float = 1.0) -> Floats:
    return np.log(np.clip(above / np.maximum(below, 1e-200), 0, 1 / FLOOR) + FLOOR)


class _Merges:
    """What the families share. Each vote belongs to the one merge at which its ends meet."""

    def __init__(self, graph: Graph, tree: Tree) -> None:
        self.graph, self.tree, self.a, self.b = graph, tree, tree.light, tree.heavy
        self.count = graph.size - 1
        self.meeting = tree.meetings(graph.voters, graph.rivals)
        self.link = sum_by(self.meeting, graph.gains, self.count)
        gaps = np.log(graph.near.squares[:, 0]) / 2
        self.height, self.nearest = tree.means(np.column_stack([graph.fine.height, gaps])).T
        means = tree.means(graph.points)
        self.distance = squared_norms(means[self.a] - means[self.b])
        self.profile = dips.profile(graph, tree, means)
        # A node's variance is that inside its sub-clusters, and between the sides of its merges.
        between = self.distance / (1 / tree.weights[self.a] + 1 / tree.weights[self.b])
        squares = tree.gathered(np.r_[graph.near.variances * graph.weights, between])
        self.variance = squares / tree.weights


def _neck(merges: _Merges) -> Measures:
    graph, tree, link = merges.graph, merges.tree, merges.link
    of_leaves = sum_by(np.r_[graph.voters, graph.rivals], np.tile(graph.gains, 2), graph.size)
    degrees = tree.totals(of_leaves)
    every, by_chance = degrees[merges.a], degrees[merges.a] * degrees[merges.b] / degrees[-1]
    leaving = every - 2 * tree.inner_totals(link)[merges.a]
    return {
        "neck": log_ratio(link, every),
        # A bridge is the only way out, but rounding hides that.
        "only neck": log_ratio(link, leaving + 1e-9 * every),
        "neck by chance": log_ratio(link, by_chance),
    }


def _valley(merges: _Merges) -> Measures:
    graph, height, meeting = merges.graph, merges.height, merges.meeting
    # Along a vote the density is that of its sparser end, or less if the vote is long.
    ends = np.array([graph.voters, graph.rivals])
    spacing = np.maximum(graph.fine.spacing[ends], graph.lengths)
    crossings = (graph.fine.weight[ends] - graph.near.exponent * spacing).min(axis=0)
    best = max_by(meeting, crossings, merges.count)
    border = sum_by(meeting, crossings * graph.gains, merges.count) / merges.link
    return {
        "valley": np.arcsinh(height[merges.a] - best),
        "border": np.arcsinh(np.minimum(height[merges.a], height[merges.b]) - border),
    }


def _gap(merges: _Merges) -> Measures:
    graph = merges.graph
    gap = -max_by(merges.meeting, -graph.lengths, merges.count)
    whole = median(squared_norms(graph.points) + graph.near.variances)
    return {
        "gap by spacing": np.arcsinh(gap - merges.nearest[merges.a]),
        "gap by spread": log_ratio(
            np.exp(gap), (merges.variance[merges.a] + merges.variance[merges.b]) ** 0.5
        ),
        "gap by data": log_ratio(np.exp(gap), whole**0.5),
    }


def _dip(merges: _Merges) -> Measures:
    weights, (variances, counts) = merges.tree.weights, merges.profile
    shares = weights[np.array(merges.tree.sides)] / weights[merges.tree.leaves :]
    # The gain in log likelihood for each point, doubled.
    one_bell = log_ratio((shares * variances).sum(axis=0) + shares.prod(axis=0))
    two_bells = (shares * log_ratio(variances) + 2 * entr(shares)).sum(axis=0)
    # The root of a count has a standard error that does not depend on the count.
    ends, between = np.sqrt([counts[[0, -1]].min(axis=0), counts[1:-1].min(axis=0)])
    return {
        "spread of A": log_ratio(merges.variance[merges.a], merges.distance),
        "spread of B": log_ratio(merges.variance[merges.b], merges.distance),
        "two bells": np.arcsinh(one_bell - two_bells),
        "dip": np.arcsinh(ends - between),
    }


def _likeness(merges: _Merges) -> Measures:
    graph, tree, a, height = merges.graph, merges.tree, merges.a, merges.height
    counts = np.log(graph.table.counts)
    of_leaves = graph.fine.spacing, graph.smooth.spacing, graph.tightness, counts
    fine, smooth, tightness, fullness = tree.means(np.column_stack(of_leaves))[a].T
    return {
        "balance": np.log(tree.weights[a] / tree.weights[merges.b]),
        "density against B": np.arcsinh(height[a] - height[merges.b]),
        "density against all": np.arcsinh(height[a] - height[-1]),
        "evenness": np.arcsinh(merges.nearest[a] - fine),
        "thinness": np.arcsinh(graph.near.dimension * (smooth - fine)),
        "tightness": tightness,
        "fullness": fullness - median(counts),
    }


def _inside(merges: _Merges, own: Measures) -> Measures:
    """Average over the merges below, the large ones counting most. Mixed sides seldom match."""
    tree = merges.tree
    leaves = tree.sizes[merges.a]
    values = {
        "necks inside": log_ratio((np.exp(own["neck"]) - FLOOR) * leaves),
        "valleys inside": own["valley"],
        "spreads inside": log_ratio(merges.profile.variances[1]),
    }
    weights = tree.weights[merges.a] * np.minimum(leaves, LARGE_SIDE)
    weighted = np.column_stack([*values.values(), np.ones(merges.count)]) * weights[:, None]
    totals = tree.inner_totals(weighted)
    below = totals[merges.a] + totals[merges.b] + FLOOR * weighted  # two leaves have only their own
    return dict(zip(values, below.T[:-1] / below.T[-1], strict=True))


def of_merges(graph: Graph, tree: Tree) -> Measures:
    merges, own = _Merges(graph, tree), dict[str, Floats]()
    for family in _neck, _valley, _gap, _dip, _likeness:
        own |= family(merges)
    own |= _inside(merges, own)
    # A faint border means more in data that has no clear one.
    weights = np.sqrt(tree.sizes[merges.a] * tree.weights[merges.a])
    context = graph.context | {
        "narrowest necks": quantile(own["neck"], weights, 1 - CLEAREST),
        "deepest dips": quantile(own["dip"], weights, CLEAREST),
    }
    return own | {name: np.full(merges.count, value) for name, value in context.items()}
