"""A seeded generator of streams with known clusters, and the troubles that real ones have."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist

from chc_ref.scores import adjusted_rand

KINDS = (
    "rounding", "repeats", "heavy tails", "noise", "sorted", "unequal sizes", "unequal spreads",
    "weights",
)  # fmt: skip
MOST_VALUES = 4_000_000  # rows times features
LEAST_ROWS = 25  # in a cluster, not counting repeats


class Stream(NamedTuple):
    points: np.ndarray
    weights: np.ndarray
    truth: np.ndarray  # -1 is noise
    kinds: tuple

    def is_right(self, labels, rows=slice(None)):
        """The count of clusters is the true one, and ARI off the noise is at least 0.9."""
        truth, labels = self.truth[rows], np.asarray(labels)
        if len(set(labels.tolist()) - {-1}) != len(set(truth.tolist()) - {-1}):
            return False
        if self.truth.max() == 0:
            return bool((labels[truth == 0] >= 0).mean() >= 0.9)
        return adjusted_rand(truth[truth >= 0].tolist(), labels[truth >= 0].tolist()) >= 0.9


def stream(seed, most_rows=1_000_000):
    """Draw 1 to 8 round clusters, with each kind of trouble three times in ten."""
    rng = np.random.default_rng(seed)

    def log_uniform(low, high, size=None):
        return np.exp(rng.uniform(np.log(low), np.log(high), size))

    kinds = tuple(kind for kind in KINDS if rng.random() < 0.3)
    width = int(log_uniform(1, 101))
    n = int(log_uniform(100, min(most_rows, MOST_VALUES / width)))
    distinct = max(100, int(n / log_uniform(2, 50))) if "repeats" in kinds else n
    k = int(rng.integers(1, min(8, distinct // (2 * LEAST_ROWS)) + 1))
    shares = log_uniform(1, 50, k) if "unequal sizes" in kinds else np.ones(k)
    sizes = LEAST_ROWS + rng.multinomial(distinct - k * LEAST_ROWS, shares / shares.sum())
    spreads = log_uniform(1, 10, k) if "unequal spreads" in kinds else np.ones(k)

    # The closest two lie 10 to 16 of their mean spread apart, and more in many dimensions.
    centers = rng.uniform(size=(k, width))
    if k > 1:
        a, b = np.triu_indices(k, 1)
        gap = rng.uniform(5, 8) + width**0.5 / 2
        centers *= (gap * (spreads[a] + spreads[b]) / pdist(centers)).max()
    truth = np.repeat(np.arange(k), sizes)
    offsets = rng.normal(size=(distinct, width))
    if "heavy tails" in kinds:  # Student's t, with 5 degrees of freedom
        offsets /= np.sqrt(rng.chisquare(5, (distinct, 1)) / 5)
    points = centers[truth] + offsets * spreads[truth, None]

    if "repeats" in kinds:
        drawn = rng.integers(distinct, size=max(n, distinct))
        jitter = rng.choice([0, 1e-6, 1e-3]) * rng.normal(size=(len(drawn), width))
        points, truth = points[drawn] + jitter, truth[drawn]
    if "noise" in kinds:
        margin, count = 20 * spreads.max(), int(len(points) * log_uniform(0.005, 0.1))
        rain = rng.uniform(centers.min(0) - margin, centers.max(0) + margin, (count, width))
        points, truth = np.r_[points, rain], np.r_[truth, np.full(count, -1)]
    if "rounding" in kinds:
        step, columns = rng.uniform(0.5, 1.5) * spreads.min(), rng.random(width) < 0.6
        columns[rng.integers(width)] = True
        points[:, columns] = (points[:, columns] / step).round() * step
    weights = np.ones(len(points))
    if "weights" in kinds:
        by_cluster = log_uniform(1, 100, k + 1)
        by_cluster[-1] = by_cluster.min()  # that of the noise
        weights = by_cluster[truth] * rng.lognormal(sigma=rng.choice([0, 1]), size=len(points))

    order = rng.permutation(len(points))
    if "sorted" in kinds:  # by cluster, with the noise among them, or by the first feature
        turn = np.where(truth < 0, rng.integers(k, size=len(truth)), truth)
        order = order[
            np.argsort((turn if rng.random() < 0.5 else points[:, 0])[order], kind="stable")
        ]
    return Stream(points[order], weights[order], truth[order], kinds)
