"""Count how often each index, WSVF and DSV finds the true k for k-means."""

import numpy as np
from sklearn.cluster import KMeans

from chc_ref.dsv import RELIABILITY, first_best, fuse
from chc_stream import validity
from tests.benchmarks.common import arguments, load, markdown, publish
from tests.samples import blobs, shape, with_noise

# Dunn's default reliability was chosen on the tuning sets. The fresh ones had no part in that.
TUNING_SEEDS, FRESH_SEEDS = range(20), range(100, 140)
TUNING_KINDS = ["well separated", "noisy", "mixed density", "sub-clusters", "skewed sizes"]
FRESH_KINDS = [*TUNING_KINDS, "stretched", "eight features"]
TUNING_SETS = [
    *(
        f"sipu/{name}"
        for name in ("a1", "a2", "a3", "d31", "r15", "s1", "s2", "s3", "s4", "unbalance")
    ),
    *("fcps/hepta", "fcps/tetra", "fcps/twodiamonds", "wut/mk1", "wut/mk3", "wut/x1"),
]
FRESH_SETS = [
    *("fcps/engytime", "fcps/wingnut", "graves/dense", "other/iris"),
    *("wut/x2", "wut/x3", "wut/z2", "wut/z3"),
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
    if kind == "eight features":
        centers = rng.normal(0, 2.5, (k, 8))
    points, labels = blobs(centers, sizes, 1, seed)
    if kind == "stretched":
        points = centers[labels] + (points - centers[labels]) * (2.5, 0.8)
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
    trusting = fuse(report.raw, {"dunn": RELIABILITY})
    alone = map(first_best, report.normalized.values())
    return [tried[pick] == k for pick in (report.best, trusting.best, report.wsvf_best, *alone)]


def row(name, cases):
    return [name, len(cases), *np.sum([hits(*case) for case in cases], axis=0)]


def main():
    options = arguments(__doc__).parse_args()

    def public(names):
        return [(data.points, data.k) for data in (load(options.data, name) for name in names)]

    rows = [row(kind, [generated(kind, seed) for seed in FRESH_SEEDS]) for kind in FRESH_KINDS]
    rows.append(row("public sets", public(FRESH_SETS)))
    rows.append(["**all fresh sets**", *np.sum([each[1:] for each in rows], axis=0)])
    tuning = [generated(kind, seed) for kind in TUNING_KINDS for seed in TUNING_SEEDS]
    rows.append(row("tuning sets", tuning + public(TUNING_SETS)))
    rows.append(row("two spirals", [(shape("spirals", 600, seed)[0], 2) for seed in range(20)]))
    judges = ["DSV", "DSV, Dunn at 0.9", "WSVF", "Dunn", "Calinski-Harabasz", "I", "Silhouette"]
    publish(options, "choose-k", markdown(["Data", "Sets", *judges], rows))


if __name__ == "__main__":
    main()
