"""How often CHC() gets a generated stream right, beside HDBSCAN on a sample of it."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
from sklearn.cluster import HDBSCAN

from chc_stream import CHC
from tests import streams
from tests.benchmarks.common import arguments, markdown, publish

SEEDS = range(10_000, 10_600)  # the learner was developed on other seeds
SCORED, SAMPLED = 20_000, 3000


def trial(seed):
    stream, model = streams.stream(seed), CHC()
    model.learn_many(stream.points, stream.weights)
    n, width = stream.points.shape
    scored, sample = (np.random.default_rng(0).permutation(n)[:size] for size in (SCORED, SAMPLED))
    ours = stream.is_right(model.predict_many(stream.points[scored]), scored)
    hdbscan = HDBSCAN(min_cluster_size=15, copy=True).fit_predict(stream.points[sample])
    kinds = [
        "all",
        *(stream.kinds or ["no trouble"]),
        "one cluster" if stream.truth.max() == 0 else "several clusters",
        "1 feature" if width == 1 else "2 to 9 features" if width < 10 else "10 to 100 features",
        "under 1,000 rows"
        if n < 1000
        else "1,000 to 100,000 rows"
        if n < 100_000
        else "over 100,000 rows",
    ]
    return (
        kinds,
        ours and model.n_clusters == stream.truth.max() + 1,
        stream.is_right(hdbscan, sample),
    )


def main():
    options = arguments(__doc__, data=False).parse_args()
    with ProcessPoolExecutor() as pool:
        trials = list(pool.map(trial, SEEDS))
    others = sorted({kind for kinds, *_ in trials for kind in kinds} - {"all", *streams.KINDS})
    rows = []
    for kind in "all", *streams.KINDS, *others:
        right = [found for kinds, *found in trials if kind in kinds]
        rows.append(
            [kind, len(right), *(f"{100 * share:.1f} %" for share in np.mean(right, axis=0))]
        )
    publish(options, "robustness", markdown(["Streams", "Count", "`CHC()`", "HDBSCAN"], rows))


if __name__ == "__main__":
    main()
