"""Candidate clusterings of the centres, each under a name that says how it was made."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.spatial.distance import cdist

from chc_stream.arrays import Floats, Ints, refine, renumber, sum_by
from chc_stream.choice.terrain import Terrain
from chc_stream.links import compete, merge_strong

Candidate = tuple[str, Ints]

DEPTHS = (1.5, 2.2, 3, 4, 5.5)  # in standard errors of the log density
RADII = (3, 4.5, 7, 10)  # in typical distances between neighbouring centres
THRESHOLDS = (0.05, 0.15, 0.25, 0.35)
LEAST_SHARE = 0.01  # the paper's rule leaves crumbs at a cluster's edge


def propose(
    terrain: Terrain, k: int | None, threshold: float | None, reach: float
) -> list[Candidate]:
    """Make every candidate that the given parameters allow."""
    if threshold is None:
        made = [*valleys(terrain), *paper_rule(terrain, THRESHOLDS, reach)]
    else:
        made = list(paper_rule(terrain, [threshold], reach))
    # No candidate may join two islands. Many are equal, so each is parted only once.
    parted = {labels.tobytes(): labels for _, labels in made}
    for key, labels in parted.items():
        parted[key] = terrain.absorb(refine(labels, terrain.islands))
    made = [(name, parted[labels.tobytes()]) for name, labels in made]
    return made if k is None else [*made, *with_count(terrain, k)]


def significance(terrain: Terrain, smoothing: int) -> Floats:
    """Return the depth of each pass in standard errors; 0 where one side is too light."""
    relief = terrain.reliefs[smoothing]
    heavy = relief.sizes >= max(terrain.least, smoothing / 2)
    # The error is about 1 / √smoothing; fine reliefs have more ripples, so they count for less.
    return relief.depths * smoothing**0.5 * (smoothing / 12) ** 0.1 * heavy


def valleys(terrain: Terrain) -> Iterator[Candidate]:
    """Cut wherever a valley is deep enough."""
    for smoothing, relief in terrain.reliefs.items():
        depths = significance(terrain, smoothing)
        for depth in DEPTHS:
            yield f"valleys {depth:g} deep, smoothing {smoothing}", relief.cut(depths >= depth)


def _means(terrain: Terrain, labels: Ints) -> Floats:
    k, counts = labels.max() + 1, terrain.counts
    return sum_by(labels, terrain.centers * counts[:, None], k) / sum_by(labels, counts, k)[:, None]


def paper_rule(terrain: Terrain, thresholds: Iterable[float], reach: float) -> Iterator[Candidate]:
    """Run both levels of the paper's algorithm on the centres, the densest first."""
    centers, counts = terrain.centers, terrain.counts
    densest_first = np.argsort(-terrain.relief(6).heights, kind="stable").tolist()
    for eps in RADII:
        free, owners, m = np.ones(terrain.size, bool), np.empty(terrain.size, np.int64), 0
        for i in densest_first:
            if free[i]:
                members = (terrain.squares[i] < eps * eps) & free
                owners[members], free[members] = m, False
                m += 1
        sizes = sum_by(owners, counts, m)
        links = compete(centers, counts, owners, _means(terrain, owners), eps, reach)
        for threshold in thresholds:
            labels = merge_strong(links, sizes, threshold)[owners]
            name = f"eps {eps * terrain.scale:.3g}, threshold {threshold:g}"
            yield name, terrain.absorb(labels, LEAST_SHARE * counts.sum())


def with_count(terrain: Terrain, k: int) -> Iterator[Candidate]:
    """Make exactly `k` clusters: cut the strongest valleys, and round the result off."""
    for smoothing, relief in terrain.reliefs.items():
        for name, power in ("deepest", 0.1), ("broadest", 0.5):
            strength = (relief.depths + 0.01) * relief.sizes**power
            labels = renumber(
                relief.cut(np.lexsort((-strength, relief.sizes < terrain.least))[: k - 1])
            )
            yield f"{name} valleys, smoothing {smoothing}", labels
        yield f"k-means from smoothing {smoothing}", _k_means(terrain, labels)


def _k_means(terrain: Terrain, labels: Ints) -> Ints:
    k = labels.max() + 1
    for _ in range(10):
        moved = cdist(terrain.centers, _means(terrain, labels), "sqeuclidean").argmin(axis=1)
        if np.array_equal(moved, labels) or len(np.unique(moved)) < k:
            break
        labels = moved
    return renumber(labels)
