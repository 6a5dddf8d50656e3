"""From a simulated stream to weighted examples: measures, and the right answer for each."""

from typing import NamedTuple

import numpy as np

from chc_stream.arrays import quantile_by, sum_by
from chc_stream.choice import JudgedTree, noise

MERGES, SUB_CLUSTERS = 100, 150  # about this many of each are kept from a stream
NOISE_WEIGHT = 0.1  # it matters little where noise ends up
WEIGHT_POWER = 0.65  # under 1, so that merges of few pairs count too
FRINGE, SPARSER = 0.1, 3  # e-folds of density, under that of this sparsest share of a cluster
FRAGMENT = 0.02  # a piece with less of its true cluster is better called noise


class Examples(NamedTuple):
    names: list[str]
    measures: np.ndarray
    targets: np.ndarray  # probabilities
    weights: np.ndarray  # for a stream they add up to about 1, times the weight of its family


def _sampled(measures, targets, weights, count):
    """Keep the heavy examples, and a few light ones to stand for the rest."""
    weights = weights / weights.sum()
    chances = np.minimum(count * weights**0.75 / (weights**0.75).sum(), 1)
    kept = np.random.default_rng(len(targets)).random(len(targets)) < chances
    values = np.array(list(measures.values()), np.float32).T
    return Examples(list(measures), values[kept], targets[kept], (weights / chances)[kept])


def of_merges(stream, judged=None):
    """The target is the share of pairs across a merge that are in one true cluster."""
    judged, k = judged or JudgedTree(stream.table), stream.labels.max() + 1
    if judged.size < 2:
        return None
    counts = stream.table.counts * np.where(stream.noise, NOISE_WEIGHT, 1)
    by_class = sum_by(judged.rows * k + stream.labels, counts, judged.size * k).reshape(-1, k)
    by_class = judged.tree.totals(by_class)
    a, b, classes = by_class[judged.tree.light], by_class[judged.tree.heavy], by_class[-1]
    pairs = a.sum(axis=1) * b.sum(axis=1)
    # Half the weight goes by pairs, and half by pairs relative to the sides' own clusters,
    # so that small clusters count.
    shares = [(side.sum(axis=1) ** 2 / (side @ classes)).clip(max=1) for side in (a, b)]
    halves = pairs**WEIGHT_POWER, (shares[0] * shares[1]) ** WEIGHT_POWER
    weights = sum(half / half.sum() for half in halves)
    return _sampled(judged.measures, np.vecdot(a, b) / pairs, weights, MERGES)


def _is_isolated(stream, judged):
    """Find the members that lie far more sparsely than the rest, which anyone calls outliers."""
    labels, heights = stream.labels, judged.graph.fine.height[judged.rows]
    counts = stream.table.counts * np.where(stream.noise, 1e-9, 1)
    is_light = counts < FRAGMENT * sum_by(labels, counts, 0)[labels]
    return is_light & (heights < quantile_by(labels, heights, counts, FRINGE)[labels] - SPARSER)


def of_noise(stream):
    """The target is whether a sub-cluster is noise, isolated, or a fragment of the cut."""
    judged = JudgedTree(stream.table)
    if judged.size < 2:
        return None
    labels, counts = judged.best_cut(), stream.table.counts
    own = labels[judged.rows]
    fragment = (
        sum_by(own, counts, 0)[own] < FRAGMENT * sum_by(stream.labels, counts, 0)[stream.labels]
    )
    totals = sum_by(judged.rows, counts, 0)
    targets = (
        sum_by(judged.rows, counts * (stream.noise | fragment | _is_isolated(stream, judged)), 0)
        / totals
    )
    # Half the weight goes by sub-cluster, and half by cluster, so that lone outliers count.
    weights = 1 / len(labels) + 1 / np.bincount(labels)[labels] / (labels.max() + 1)
    return _sampled(noise.measures(judged.graph, labels), targets, weights, SUB_CLUSTERS)


def stacked(parts):
    parts = [part for part in parts if part]
    _, *columns = zip(*parts, strict=True)
    return Examples(parts[0].names, *map(np.concatenate, columns))
