"""How `CHC()` turns sub-clusters into clusters.

1. `graph`: each sub-cluster votes for its nearest rivals, and the votes add up to links.
2. `tree`: groups merge along the links, the strongest first.
3. `measures`, `judge`: a fitted function says how likely each merge is to join one cluster.
4. `cuts`: the tree is cut where that is unlikely.
5. `noise`: sparse sub-clusters are taken out, and the others get a reach.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from chc_ref.competition import REACH
from chc_stream.arrays import Floats, Ints, first_rows, quantile_by, renumber
from chc_stream.choice import cuts, given, judge, kmeans, measures, noise
from chc_stream.choice.graph import Graph, pool_near_copies
from chc_stream.choice.tree import Tree
from chc_stream.summary.links import Links
from chc_stream.summary.sub_clusters import NEW, SubClusters

# The log odds that the last choice adds to a merge, or takes from it. More would lock its
# mistakes in. A border gets less, since the tree favours it already.
TOGETHER, APART = 2.0, 1.5
NOISE_STEADINESS = 1.0  # the same for noise, which the first points of a cluster must outgrow
BORDER = 100  # divides the links across an old border, so that the tree keeps the old clusters
SAMPLED_PAIRS, ENOUGH_PAIRS = 16, 4  # across a merge, to see how the last choice labelled it
NOISE_WEIGHT = 1e-60  # so that no outlier counts towards `k`, or moves a mean
RESTARTS = 20  # of k-means
STRAIGHT_BORDER = 6  # a straight border cuts a few times as many links as one that dodges them


@dataclass(frozen=True)
class Constraints:
    """What the caller has fixed."""

    k: int | None = None
    threshold: float | None = None
    reach: float = REACH
    eps: float = 0.0  # if there is none


class Cut(NamedTuple):
    labels: Ints  # of the leaves
    by_k_means: bool  # whether moving centres drew the borders


class Choice(NamedTuple):
    """Arrays have an entry for each sub-cluster."""

    labels: Ints
    reaches: Floats
    margin: float  # the reaches, over the distances that are usual for members
    dimension: float
    by_k_means: bool  # whether that drew the borders


class JudgedTree:
    """A summary's tree, and the judge's verdicts. The summary's row `i` is leaf `rows[i]`."""

    def __init__(self, table: SubClusters, least: int = 1, before: Ints | None = None) -> None:
        """The tree has at least `least` leaves if it can. `before` is the last choice's labels."""
        self.table, self.near, self.rows = pool_near_copies(table, least)
        self.size = len(self.table)
        self.before = np.full(self.size, NEW) if before is None else before[first_rows(self.rows)]

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.table, self.near)

    @cached_property
    def tree(self) -> Tree:
        if self.size == 1:
            return Tree.of(Links.empty(), self.table.counts)
        graph = self.graph
        a, b = self.before[graph.voters], self.before[graph.rivals]
        gains = graph.gains / np.where((a != b) & (a >= 0) & (b >= 0), BORDER, 1)
        return Tree.of(Links.total(graph.voters, graph.rivals, gains), graph.weights)

    @cached_property
    def measures(self) -> judge.Measures:
        return measures.of_merges(self.graph, self.tree)

    @cached_property
    def log_odds(self) -> Floats:
        """That each merge joins one cluster: the judge's verdict, and the last choice's."""
        verdicts = judge.fitted("merges").log_odds(self.measures)
        if self.before.max() < 0:
            return verdicts
        a, b = (self.before[self.tree.members(side, SAMPLED_PAIRS)] for side in self.tree.sides)
        known = (a >= 0) & (b >= 0)
        prior = np.where(a == b, TOGETHER, -APART).sum(axis=1, where=known)
        return verdicts + prior / np.maximum(known.sum(axis=1), ENOUGH_PAIRS)

    def best_cut(self) -> Ints:
        return cuts.propagate_labels(self.graph, cuts.best_cut(self.tree, expit(self.log_odds)))

    def cut(self, constraints: Constraints, freshness: Floats | None = None) -> Cut:
        """Label the leaves. Noise is -1."""
        if self.size == 1:
            return Cut(np.zeros(1, np.int64), by_k_means=False)
        graph, labels, by_k_means = self.graph, self.best_cut(), False
        was_noise = np.select([self.before == -1, self.before >= 0], [1.0, -1.0])
        is_noise = noise.find(graph, labels, NOISE_STEADINESS * was_noise)
        weights = graph.weights * np.where(is_noise, NOISE_WEIGHT, 1)
        if constraints.threshold is not None:
            labels = given.at_threshold(graph, constraints.threshold, constraints.reach)
        elif constraints.k:
            labels = self._cut_into(min(constraints.k, self.size), labels, weights)
        elif is_noise.any():
            labels = cuts.reassign(graph, labels, is_noise)
        if freshness is not None and constraints.threshold is None:
            followed = self._follow_centers(labels, weights * freshness[first_rows(self.rows)])
            by_k_means = graph.cut_weight(followed) <= STRAIGHT_BORDER * graph.cut_weight(labels)
            labels = followed if by_k_means else labels
        if constraints.k:  # each of the `k` keeps some members
            is_noise &= (np.bincount(labels, ~is_noise) > 0)[labels]
        return Cut(renumber(np.where(is_noise, -1, labels)), by_k_means)

    def _cut_into(self, k: int, own: Ints, weights: Floats) -> Ints:
        """Cut into `k`. Within one of the judge's `own` clusters, k-means draws the borders."""
        graph = self.graph
        labels = cuts.cut_into(k, graph, self.tree, self.log_odds, weights)
        labels = tidy if (tidy := cuts.propagate_labels(graph, labels)).max() == k - 1 else labels
        # A piece belongs to the cluster that has most of its weight.
        regions = quantile_by(labels, own.astype(float), weights, 0.5).astype(np.int64)
        restarts = 0 if (self.before >= 0).any() else RESTARTS  # else keep near the last choice
        return kmeans.segments(graph.points, labels, weights, regions, restarts)

    def _follow_centers(self, labels: Ints, weights: Floats) -> Ints:
        """Move the last centres by k-means, if there are still as many clusters.

        A few hundred points show a border between overlapping clusters poorly, but a mean well.
        """
        known = self.before >= 0
        if len(np.unique(self.before[known])) == labels.max() + 1:
            labels = cuts.reassign(self.graph, self.before, ~known)
        return kmeans.k_means(self.graph.points, labels, weights)


def cluster(
    table: SubClusters,
    constraints: Constraints,
    before: Ints | None = None,
    freshness: Floats | None = None,
) -> Choice:
    """Cluster a summary.

    `before` is how the last choice labelled its rows. If the model forgets, `freshness` says
    from 0 to 1 how lately each has had a point.
    """
    # The paper's rule takes every value as it is, so it pools none.
    least = constraints.k or (1 if constraints.threshold is None else len(table))
    judged = JudgedTree(table, least, before)
    labels, by_k_means = judged.cut(constraints, freshness)
    usual, dimension = np.sqrt(judged.table.variances), judged.near.dimension
    if judged.size > 1:
        usual = noise.usual_distances(judged.graph, labels)
    # The fewer the dimensions, the more the members' distances vary, and the wider the margin.
    margin = 1 + (constraints.reach / dimension) ** 2
    reaches = np.maximum(usual * margin, constraints.reach * constraints.eps)
    return Choice(labels[judged.rows], reaches[judged.rows], margin, dimension, by_k_means)
