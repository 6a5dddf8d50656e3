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
from chc_stream.arrays import Floats, Ints, first_rows, renumber
from chc_stream.choice import cuts, given, judge, kmeans, measures, noise
from chc_stream.choice.graph import Graph, pool_near_copies
from chc_stream.choice.tree import Tree
from chc_stream.summary.links import Links
from chc_stream.summary.sub_clusters import NEW, SubClusters

STEADINESS = 2.0  # log odds that the last choice counts for; more would lock its mistakes in
NOISE_STEADINESS = 1.0  # the same for noise, which the first points of a cluster must outgrow
BORDER = 100  # divides the links across an old border, so that the tree keeps the old clusters
SAMPLED_PAIRS, ENOUGH_PAIRS = 16, 4  # across a merge, to see how the last choice labelled it
NOISE_WEIGHT = 1e-60  # so that no outlier counts towards `k`, or moves a mean
ENOUGH_ROWS = 5  # to estimate a dimension; with fewer, the number of features stands in
RESTARTS = 20  # of k-means
STRAIGHT_BORDER = 6  # a straight border cuts a few times as many links as one that dodges them


@dataclass(frozen=True)
class Constraints:
    """What the caller has fixed."""

    k: int | None = None
    threshold: float | None = None
    reach: float = REACH
    eps: float = 0.0  # if there is none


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
        self.table, self._near, self.rows = pool_near_copies(table, least)
        self.size, self.by_k_means = len(self.table), False
        self.before = np.full(self.size, NEW) if before is None else before[first_rows(self.rows)]

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.table, self._near)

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
        agreement = np.where(a == b, 1, -1).sum(axis=1, where=known)
        prior = STEADINESS * agreement / np.maximum(known.sum(axis=1), ENOUGH_PAIRS)
        return verdicts + prior

    def best_cut(self) -> Ints:
        return cuts.propagate_labels(self.graph, cuts.best_cut(self.tree, expit(self.log_odds)))

    def labels(self, constraints: Constraints, freshness: Floats | None = None) -> Ints:
        """Label the leaves. Noise is -1."""
        if self.size == 1:
            return np.zeros(1, np.int64)
        graph, labels = self.graph, self.best_cut()
        was_noise = np.select([self.before == -1, self.before >= 0], [1.0, -1.0])
        is_noise = noise.find(graph, labels, NOISE_STEADINESS * was_noise)
        weights = graph.weights * np.where(is_noise, NOISE_WEIGHT, 1)
        if constraints.threshold is not None:
            labels = given.at_threshold(graph, constraints.threshold, constraints.reach)
        elif constraints.k:
            labels = self._with_count(min(constraints.k, self.size), weights)
        elif is_noise.any():
            labels = cuts.reassign(graph, labels, is_noise)
        if freshness is not None and constraints.threshold is None:
            labels = self._follow_centers(labels, weights * freshness[first_rows(self.rows)])
        if constraints.k:  # each of the `k` keeps some members
            is_noise &= (np.bincount(labels, ~is_noise) > 0)[labels]
        return renumber(np.where(is_noise, -1, labels))

    def _with_count(self, k: int, weights: Floats) -> Ints:
        """Cut into `k`. Within what the judge calls one cluster, k-means draws the borders."""
        graph, tree = self.graph, self.tree
        labels = cuts.cut_into(k, graph, tree, self.log_odds, weights)
        labels = tidy if (tidy := cuts.propagate_labels(graph, labels)).max() == k - 1 else labels
        regions = cuts.best_cut(tree, expit(self.log_odds))[first_rows(labels)]
        restarts = 0 if (self.before >= 0).any() else RESTARTS  # else keep near the last choice
        return kmeans.segments(graph.points, labels, weights, regions, restarts)

    def _follow_centers(self, labels: Ints, weights: Floats) -> Ints:
        """Follow the last centres by k-means, unless that cuts far more links than the tree does.

        A few hundred points show a border between overlapping clusters poorly, but a mean well.
        """
        graph, known, start = self.graph, self.before >= 0, labels
        if len(np.unique(self.before[known])) == labels.max() + 1:
            start = cuts.reassign(graph, self.before, ~known)
        followed = kmeans.k_means(graph.points, start, weights)
        self.by_k_means = graph.cut_weight(followed) <= STRAIGHT_BORDER * graph.cut_weight(labels)
        return followed if self.by_k_means else labels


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
    labels = judged.labels(constraints, freshness)
    usual, dimension = np.sqrt(judged.table.variances), float(table.leaders.shape[1])
    if judged.size > 1:
        usual = noise.usual_distances(judged.graph, labels)
        dimension = judged.graph.dimension if judged.size >= ENOUGH_ROWS else judged.graph.width
    # The fewer the dimensions, the more the members' distances vary, and the wider the margin.
    margin = 1 + (constraints.reach / dimension) ** 2
    reaches = np.maximum(usual * margin, constraints.reach * constraints.eps)
    return Choice(labels[judged.rows], reaches[judged.rows], margin, dimension, judged.by_k_means)
