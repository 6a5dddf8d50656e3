"""Run the first paper's experiments again. Exits with 1 if its Table 2 is not reached."""

import sys
import timeit
import warnings
from functools import partial

import numpy as np
from sklearn.cluster import DBSCAN, KMeans

import chc_ref
from chc_ref import scores
from chc_stream.scores import accuracy
from tests.benchmarks.common import arguments, load, machine, markdown, publish
from tests.samples import learned

# The paper's accuracy, then eps as a share of the widest range and the threshold.
# The settings were tuned against the labels.
TABLE_2 = {
    "sipu/aggregation": (0.9568, 0.075, 0.25),
    "sipu/spiral": (0.9999, 0.100, 0.45),
    "sipu/r15": (0.9717, 0.050, 0.35),
    "sipu/jain": (0.9946, 0.095, 0.10),
    "other/iris": (0.8000, 0.130, 0.20),
}
RUNS = range(20)


def widest(points):
    return float(np.ptp(points, axis=0).max())


def reference(points, eps, threshold):
    return chc_ref.cluster(points, eps, threshold).labels


def stream(points, eps, threshold):
    return learned(points, eps=eps, threshold=threshold).predict_many(points)


def dbscan(points, eps):
    return DBSCAN(eps, min_samples=4).fit_predict(points)


def k_means(points, k, seed=0):
    return KMeans(k, init="random", n_init=1, random_state=seed).fit_predict(points)


def table_2(folder):
    rows = []
    for name, (published, share, threshold) in TABLE_2.items():
        points, (truth, *_) = load(folder, name).standardized()
        found = [run(points, share * widest(points), threshold) for run in (reference, stream)]
        both = [round(accuracy(truth, labels), 4) for labels in found]
        advised = accuracy(truth, reference(points, 0.1 * widest(points), 0.45))
        figures = [f"{value:.4f}" for value in (published, *both, advised)]
        reached = "yes" if min(both) >= published else "no"
        rows.append([name, f"{share}, {threshold}", len(set(found[0])), *figures, reached])
    return rows


def methods(name, data):
    """Each method at its best settings for this set: all three are tuned against the labels."""
    _, share, threshold = TABLE_2[name]
    span, truth = widest(data.points), data.references[0]
    radii = np.arange(0.01, 0.2, 0.005) * span
    radius = max(radii, key=lambda eps: accuracy(truth, dbscan(data.points, eps)))
    return {
        "CHC": partial(reference, eps=share * span, threshold=threshold),
        "DBSCAN": partial(dbscan, eps=radius),
        "k-means": partial(k_means, k=data.k),
    }


def comparison(name, data):
    for method, run in methods(name, data).items():
        seeded = [partial(run, seed=seed) if method == "k-means" else run for seed in RUNS]
        truth, found = data.references[0], [each(data.points) for each in seeded]
        in_order = [accuracy(truth, labels) for labels in found]
        mixed = [data.shuffled(seed) for seed in RUNS]
        shuffled = [
            accuracy(d.references[0], f(d.points)) for d, f in zip(mixed, seeded, strict=True)
        ]
        spreads = [f"{np.mean(a):.3f} ({min(a):.2f}-{max(a):.2f})" for a in (in_order, shuffled)]
        external = (scores.rand, scores.jaccard, scores.adjusted_rand)
        means = [float(np.mean([score(truth, labels) for labels in found])) for score in external]
        seconds = np.median(timeit.repeat(partial(run, data.points), number=1, repeat=5))
        yield [name, method, *spreads, *means, f"{1000 * seconds:.1f}"]


def under_noise(name, data):
    points, truth = data.points, data.references[0]
    for method, run in methods(name, data).items():
        row = [name, method]
        for percent in range(5, 45, 5):
            size, scored = (len(points) * percent // 100, 2), []
            for seed in range(5):
                noise = np.random.default_rng(seed).uniform(points.min(0), points.max(0), size)
                scored.append(accuracy(truth, run(np.r_[points, noise])[: len(points)]))
            row.append(float(np.mean(scored)))
        yield row


def main():
    options = arguments(__doc__).parse_args()
    warnings.simplefilter("ignore", UserWarning)
    rows = table_2(options.data)
    header = ["Set", "eps / range, threshold", "Clusters", "Paper", "`chc_ref`", "`chc_stream`"]
    publish(options, "table-2", markdown([*header, "At 10 %, 0.45", "Reached"], rows))

    sets = {name: load(options.data, name).standardized() for name in TABLE_2}
    header = ["Set", "Method", "Accuracy, file order", "Shuffled", "Rand", "Jaccard", "ARI", "ms"]
    compared = [row for name, data in sets.items() for row in comparison(name, data)]
    publish(
        options, "paper-comparison", f"{markdown(header, compared)}\n\n{machine('scikit-learn')}"
    )
    noisy = [row for name in ("sipu/spiral", "sipu/jain") for row in under_noise(name, sets[name])]
    header = ["Set", "Method", *(f"{percent} %" for percent in range(5, 45, 5))]
    publish(options, "paper-noise", markdown(header, noisy))

    points, (truth, *_) = sets["sipu/spiral"]
    radii = (0.2, 0.28, 0.36, 0.45, 0.495, 0.52, 0.53, 0.54, 0.55, 0.65)
    runs = {"CHC, threshold 0.45": partial(reference, threshold=0.45), "DBSCAN": dbscan}
    swept = [
        [name, *(accuracy(truth, run(points, r)) for r in radii)] for name, run in runs.items()
    ]
    publish(options, "paper-eps", markdown(["eps", *map(str, radii)], swept))
    sys.exit(any(row[-1] == "no" for row in rows))


if __name__ == "__main__":
    main()
