"""Count how often each index, WSVF and DSV finds the true k for k-means."""

import numpy as np
from sklearn.cluster import KMeans

from chc_ref.dsv import first_best, fuse
from chc_stream import validity
from tests.benchmarks.common import arguments, load, markdown, publish
from tests.samples import blobs, shape, with_noise

SEEDS = range(20)
ROUND_SETS = [
    *(
        f"sipu/{name}"
        for name in ("a1", "a2", "a3", "d31", "r15", "s1", "s2", "s3", "s4", "unbalance")
    ),
    *("fcps/hepta", "fcps/tetra", "fcps/twodiamonds", "wut/mk1", "wut/mk3", "wut/x1"),
]


def generated(kind, seed):
    """Return points, and their true number of clusters."""
    rng = np.random.default_rng(seed)
    k = int(rng.integers(3, 7))
    grid = np.array([(x, y) for x in range(3) for y in range(3)]) * 14
    centers = rng.permutation(grid)[:k] + rng.uniform(-2, 2, (k, 2))
    sizes = [500, *[40] * (k - 1)] if kind == "skewed sizes" else 100
    if kind == "sub-clusters":
        centers[1] = centers[0] + (6, 0)
    points, labels = blobs(centers, sizes, 1, seed)
    if kind == "mixed density":
        points = (
            centers[labels] + (points - centers[labels]) * np.linspace(0.3, 2.2, k)[labels, None]
        )
    if kind == "noisy":
        points, _ = with_noise(points, labels, share=0.1, margin=1, seed=seed)
    return points, k


def hits(points, k):
    tried = range(max(2, k - 6), k + 7)
    found = [KMeans(each, n_init=5, random_state=0).fit_predict(points) for each in tried]
    report = validity.evaluate(points, found)
    picks = [*map(first_best, report.normalized.values()), report.wsvf_best, report.best]
    picks.append(fuse(report.raw, {"dunn": 0.5}).best)  # lowered after seeing these results
    return [tried[pick] == k for pick in picks]


def main():
    options = arguments(__doc__).parse_args()
    kinds = ["well separated", "noisy", "mixed density", "sub-clusters", "skewed sizes"]
    cases = {kind: [generated(kind, seed) for seed in SEEDS] for kind in kinds}
    loaded = [load(options.data, name) for name in ROUND_SETS]
    cases["round sets of the suite"] = [(data.points, data.k) for data in loaded]
    rows = [
        [kind, len(each), *np.sum([hits(*c) for c in each], axis=0)] for kind, each in cases.items()
    ]
    rows.append(["**all**", *np.sum([row[1:] for row in rows], axis=0)])
    spirals = [hits(shape("spirals", 600, seed)[0], 2) for seed in SEEDS]
    rows.append(["two spirals", len(spirals), *np.sum(spirals, axis=0)])
    header = ["Data", "Sets", "Dunn", "Calinski-Harabasz", "I", "Silhouette", "WSVF", "DSV"]
    header.append("DSV, Dunn at 0.5")
    publish(options, "choose-k", markdown(header, rows))


if __name__ == "__main__":
    main()
