"""The validity indices of Liu, Gao, Guo and Wu (2011), §3. Higher is better for all.

The paper leaves these cases open, so the rules are ours:

- With fewer than two clusters, or with every point alone, an index is undefined: NaN.
- A positive number over zero is infinite, and zero over zero is undefined.
- A point labelled -1 is scored in the cluster of its nearest labelled point, and a
  positive index is then multiplied by the share of points that were labelled. So
  discarding points never scores above keeping them.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import combinations, product
from math import dist, fsum, inf, nan
from statistics import fmean

from chc_ref.points import Point, Rows, as_labels, as_points, mean

NOISE = -1
Clusters = list[list[Point]]
Labels = Iterable[Hashable]


def ratio(top: float, bottom: float) -> float:
    """Divide two numbers that are not negative."""
    if bottom > 0:
        return top / bottom
    return inf if top > 0 else nan


def charge_for_noise(value: float, labelled_share: float) -> float:
    """Lower an index for the points that a clustering discards."""
    return value * labelled_share if value > 0 else value


def _score(formula: Callable[[Clusters], float], rows: Rows, labels: Labels) -> float:
    points = as_points(rows)
    pairs = list(zip(points, as_labels(labels, len(points)), strict=True))
    labelled = [(point, label) for point, label in pairs if label != NOISE]
    clusters: dict[Hashable, list[Point]] = {label: [] for _, label in labelled}
    if not 1 < len(clusters) < len(points):
        return nan
    for point, label in pairs:
        if label == NOISE:
            _, label = min(labelled, key=lambda other: dist(point, other[0]))
        clusters[label].append(point)
    return charge_for_noise(formula(list(clusters.values())), len(labelled) / len(points))


def dunn(points: Rows, labels: Labels) -> float:
    """§3.1: the least distance between clusters, over the largest diameter.

    Examples
    --------
    >>> dunn([[0], [2], [10], [12]], "AABB")
    4.0
    """

    def formula(clusters: Clusters) -> float:
        gap = min(dist(x, y) for a, b in combinations(clusters, 2) for x, y in product(a, b))
        diameter = max(dist(x, y) for members in clusters for x, y in combinations(members, 2))
        return ratio(gap, diameter)

    return _score(formula, points, labels)


def calinski_harabasz(points: Rows, labels: Labels) -> float:
    """§3.2: the variance between clusters, over the variance within them.

    Examples
    --------
    >>> calinski_harabasz([[0], [2], [10], [12]], "AABB")
    50.0
    """

    def formula(clusters: Clusters) -> float:
        everything = [x for members in clusters for x in members]
        n, k, c = len(everything), len(clusters), mean(everything)
        centered = [(members, mean(members)) for members in clusters]
        # [Σ n_i d²(c_i, c) / (k - 1)] / [Σ d²(x, c_i) / (n - k)]
        between = fsum(len(members) * dist(c_i, c) ** 2 for members, c_i in centered)
        within = fsum(dist(x, c_i) ** 2 for members, c_i in centered for x in members)
        return ratio(between / (k - 1), within / (n - k))

    return _score(formula, points, labels)


def i_index(points: Rows, labels: Labels) -> float:
    """§3.3: how much the clusters tighten the data, times how far apart they lie.

    Examples
    --------
    >>> i_index([[0], [2], [10], [12]], "AABB")
    625.0
    """

    def formula(clusters: Clusters) -> float:
        everything = [x for members in clusters for x in members]
        c = mean(everything)
        centered = [(members, mean(members)) for members in clusters]
        # [(1/k) · Σ d(x, c) / Σ d(x, c_i) · max d(c_i, c_j)]^p, with p = 2
        total = fsum(dist(x, c) for x in everything)
        within = fsum(dist(x, c_i) for members, c_i in centered for x in members)
        widest = max(dist(c_i, c_j) for (_, c_i), (_, c_j) in combinations(centered, 2))
        root = ratio(total, within) * widest / len(clusters)
        return root * root

    return _score(formula, points, labels)


def point_silhouette(x: Point, own: Sequence[Point], others: Iterable[Sequence[Point]]) -> float:
    """Return `(b - a) / max(a, b)` for a member `x` of `own`; 0 if it is alone there."""
    if len(own) == 1:
        return 0.0
    a = fsum(dist(x, y) for y in own) / (len(own) - 1)
    b = min(fsum(dist(x, y) for y in other) / len(other) for other in others)
    return (b - a) / max(a, b) if a != b else 0.0


def silhouette(points: Rows, labels: Labels) -> float:
    """§3.4: the mean over clusters of each cluster's mean silhouette.

    scikit-learn averages over points instead.

    Examples
    --------
    >>> round(silhouette([[0], [2], [10], [12]], "AABB"), 4)
    0.798
    """

    def formula(clusters: Clusters) -> float:
        return fmean(
            fmean(point_silhouette(x, own, (c for c in clusters if c is not own)) for x in own)
            for own in clusters
        )

    return _score(formula, points, labels)


PAPER_INDICES: dict[str, Callable[[Rows, Labels], float]] = {
    "dunn": dunn,
    "calinski_harabasz": calinski_harabasz,
    "i_index": i_index,
    "silhouette": silhouette,
}
