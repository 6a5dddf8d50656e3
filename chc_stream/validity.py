"""The four indices of `chc_ref.indices`: vectorised, weighted, and for many candidates at once.

Distances are made once, in blocks, and shared by all candidates. A row of weight `w`
counts as `w` points. A row with a variance stands for points spread around it; then
Calinski-Harabasz is still exact, and the other three are estimates.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import inf, nan
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from chc_ref import dsv
from chc_ref.indices import NOISE, PAPER_INDICES, Labels, charge_for_noise, ratio
from chc_ref.points import as_labels
from chc_ref.report import Report
from chc_stream.arrays import Floats, Ints, blocks, first_rows, squared_norms, sum_by
from chc_stream.inputs.batches import Batch
from chc_stream.inputs.features import Features
from chc_stream.summary.search import Index
from chc_stream.summary.sub_clusters import SubClusters

ESTIMATES = "Dunn, I and Silhouette are estimates from the summary; Calinski-Harabasz is exact."


class _Tally:
    """One candidate's indices, built up as blocks of distances go by."""

    def __init__(self, points: Floats, labels: Ints, weights: Floats) -> None:
        noise = labels == NOISE
        self.labelled_share = float(weights[~noise].sum() / weights.sum())
        if noise.any():
            labels = labels.copy()
            labels[noise] = labels[~noise][Index(points[~noise]).nearest(points[noise])]
        self.labels = np.unique(labels, return_inverse=True)[1]
        self._narrow = self.labels.astype(np.min_scalar_type(self.labels.max()))  # compares faster
        self.weights, self.sizes = weights, sum_by(self.labels, weights, 0)
        self.members: Any = csr_array((weights, (self.labels, np.arange(len(labels)))))
        self.gap, self.diameter = inf, 0.0
        self.silhouettes = np.zeros(len(labels))

    def add_extremes(self, block: slice, nearest: Floats, furthest: Floats) -> None:
        """Take in the distances from the rows up to this block's end, to the block."""
        same = self._narrow[: block.stop, None] == self._narrow[block]
        self.gap = nearest[(nearest < self.gap) & ~same].min(initial=self.gap)
        self.diameter = furthest[(furthest > self.diameter) & same].max(initial=self.diameter)

    def add_silhouettes(self, block: slice, distances: Floats) -> None:
        totals = self.members @ distances
        own = self.labels[block], np.arange(distances.shape[1])
        others = self.sizes[own[0]] - 1
        a = totals[own] / np.maximum(others, 1e-9)
        totals[own] = inf
        b = (totals / self.sizes[:, None]).min(axis=0)
        np.divide(
            b - a, np.maximum(a, b), out=self.silhouettes[block], where=(others > 1e-9) & (a != b)
        )

    def indices(self, points: Floats, variances: Floats) -> list[float]:
        weights, sizes, labels = self.weights, self.sizes, self.labels
        k, n = len(sizes), float(sizes.sum())
        # Measured from one member, the mean of equal points is exact.
        anchors = points[first_rows(labels)]
        means = anchors + self.members @ (points - anchors[labels]) / sizes[:, None]
        overall = means[0] + sizes @ (means - means[0]) / n
        to_own = squared_norms(points - means[labels]) + variances
        to_overall = squared_norms(points - overall) + variances
        between = float(sizes / n @ squared_norms(means - overall))
        widest = max(cdist(means[block], means).max() for block in blocks(k, k))
        root = (
            ratio(float(weights @ to_overall**0.5), float(weights @ to_own**0.5))
            * float(widest)
            / k
        )
        values = (
            ratio(float(self.gap), float(self.diameter)),
            ratio(between / (k - 1), float(weights / n @ to_own) / (n - k)),
            root * root,
            float(np.mean(self.members @ self.silhouettes / sizes)),
        )
        return [charge_for_noise(value, self.labelled_share) for value in values]


def weighted_indices(
    points: Floats, labellings: Sequence[Ints], weights: Floats, variances: Floats
) -> dict[str, list[float]]:
    """Return `{index: its value for each labelling}`. The input is taken as checked."""
    tallies = {
        j: _Tally(points, labels, weights)
        for j, labels in enumerate(labellings)
        if 1 < len(np.unique(labels[labels != NOISE])) < weights.sum() - 1e-9
    }
    spreads = np.sqrt(variances)
    for block in blocks(len(points) if tallies else 0, len(points)):
        distances = cdist(points, points[block])
        nearest = furthest = distances[: block.stop]
        if variances.any():
            # Members reach a spread beyond their centre, and lie this far apart on average.
            margins = spreads[: block.stop, None] + spreads[block]
            nearest, furthest = np.maximum(nearest - 1.5 * margins, nearest / 4), furthest + margins
            distances = np.sqrt(distances**2 + variances[:, None] + variances[block])
        for tally in tallies.values():
            tally.add_extremes(block, nearest, furthest)
            tally.add_silhouettes(block, distances)
    rows = [
        tallies[j].indices(points, variances) if j in tallies else [nan] * len(PAPER_INDICES)
        for j in range(len(labellings))
    ]
    return {name: [row[i] for row in rows] for i, name in enumerate(PAPER_INDICES)}


def compare_cuts(table: SubClusters, cuts: Mapping[str, Ints]) -> Report:
    """Let DSV compare labellings of a summary. The first is the one in use."""
    weights = table.weights / np.median(table.weights / table.counts)
    values = weighted_indices(table.centers, list(cuts.values()), weights, table.variances)
    return replace(dsv.fuse(values, names=list(cuts)), current=0, notes=(ESTIMATES,))


def evaluate(
    X: Any,
    candidates: Iterable[Labels],
    w: Any = None,
    reliabilities: Mapping[str, float] | None = None,
    names: Sequence[str] | None = None,
) -> Report:
    """Judge labellings of an array or frame as `chc_ref.dsv.evaluate` does, only faster.

    A row of weight `w` counts as that many points. Time grows with the square of the
    rows, and memory in proportion to them.

    Examples
    --------
    >>> evaluate([[0], [2], [10], [12]], ["ABAB", "AABB"]).raw["dunn"]
    [0.2, 4.0]
    """
    batch = Batch(X)
    if not batch.size:
        raise ValueError("X has no rows")
    nothing = Features([])
    points = np.concatenate([p for _, p in batch.points(nothing.including(batch.names(nothing)))])
    labellings = []
    for labels in candidates:
        codes: dict[Any, int] = {NOISE: NOISE}
        checked = as_labels(labels, batch.size)
        labellings.append(np.array([codes.setdefault(label, len(codes)) for label in checked]))
    if not labellings:
        raise ValueError("candidates is empty: give at least one labelling")
    values = weighted_indices(
        points, labellings, batch.weights(w).astype(float), np.zeros(batch.size)
    )
    return dsv.fuse(values, reliabilities, names)
