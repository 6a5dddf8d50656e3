"""Time each interface beside its peers: one thread, whole runs from an empty model."""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import fast_hdbscan
import numpy as np
import pandas
import polars
from evoc import EVoC
from genieclust import Genie
from river import anomaly, cluster, datasets, preprocessing
from sklearn import metrics
from sklearn.cluster import HDBSCAN, Birch, KMeans

from chc_stream import CHC, validity
from tests.benchmarks import costs
from tests.benchmarks.common import (
    STREAM_SETTINGS,
    arguments,
    groups,
    machine,
    markdown,
    publish,
    recorded,
)
from tests.benchmarks.live import LeaderLoop
from tests.benchmarks.timing import race
from tests.samples import dicts, learned, separated, shape

SLOW_FADING = 1e-6
PANDAS_AND_GENIE = """
import sys, pandas, genieclust
table = pandas.read_csv(sys.argv[1])
table["cluster"] = genieclust.Genie(2).fit_predict(table.to_numpy())
table.to_csv(sys.argv[2], index=False)
"""


def learn(make, rows):
    model = make()
    for x in rows:
        model.learn_one(x)
    model.predict_one(x)
    return model


def fit(make, points):
    """Fit a new estimator each time: Genie, for one, reuses its tree on the same data."""
    return make().fit_predict(points)


def predict_then_learn(make, rows):
    model = make()
    for x in rows:
        model.predict_one(x)
        model.learn_one(x)


def score_then_learn(make, rows):
    model = make()
    for x in rows:
        model.score_one(x)
        model.learn_one(x)


def matched(count_at, wanted, radius):
    """Bisect for the radius at which a peer keeps about `wanted` micro-clusters."""
    low, high, tried = radius / 5, radius * 2, {}
    for _ in range(6):
        middle = (low * high) ** 0.5
        tried[middle] = count_at(middle, 1.5 * wanted)
        low, high = (middle, high) if tried[middle] > wanted else (low, middle)
    return min(tried.items(), key=lambda each: abs(each[1] - wanted))


def dbstream(radius):
    return cluster.DBSTREAM(radius, fading_factor=SLOW_FADING, cleanup_interval=1000)


def denstream(radius):
    return cluster.DenStream(SLOW_FADING, epsilon=radius, n_samples_init=200)


def micro_clusters(make, rows, radius, most):
    model, count = make(radius), 0
    for x in rows:
        model.learn_one(x)
        kinds = ("micro_clusters", "p_micro_clusters", "o_micro_clusters")
        if (count := sum(len(getattr(model, kind, ())) for kind in kinds)) > most:
            break
    return count


def raced(n, contenders, sizes=None):
    """Return each contender's points a second."""
    return {name: (sizes or {}).get(name, n) / time for name, time in race(contenders).items()}


def row(job, n, contenders, sizes=None):
    """Race, and compare with the fastest peer."""
    rates = raced(n, contenders, sizes)
    return compared(job, rates, max(rates.keys() - {"chc"}, key=rates.get))


def compared(job, rates, peer):
    ours = rates["chc"]
    ratio = ours / rates[peer]
    result = [
        job,
        f"{ours:,.0f}",
        peer,
        f"{rates[peer]:,.0f}",
        f"{ratio:.{1 if ratio > 2 else 2}f}×",
    ]
    print(*result, sep=" | ", file=sys.stderr, flush=True)
    return result


def one_at_a_time():
    moons, spirals = shape("moons", 100_000)[0], shape("spirals", 100_000)[0]
    workloads = [
        ("moons", moons, 0.14), ("spirals", spirals, None),
        ("16-D blobs", separated(20_000, 10, 16)[0], 6.0),
        ("64-D blobs", separated(20_000, 10, 64)[0], 11.7),
    ]  # fmt: skip
    for name, points, eps in workloads:
        rows, make = dicts(points), partial(CHC, eps, 0.2 if eps else None)
        # CHC() has a far finer summary than anyone gives a peer.
        wanted = len(learned(points, eps=eps).sub_counts) if eps else 100
        prefix, peers = rows[: 10_000 if len(rows[0]) == 2 else 1500], {}
        for label, peer in ("DBSTREAM", dbstream), ("DenStream", denstream):
            radius, count = matched(partial(micro_clusters, peer, prefix), wanted, eps or 0.12)
            peers[f"{label} ({count})"] = partial(peer, radius)
        kind = f"{name}, {'given' if eps else '`CHC()`'}"
        runs = {label: partial(learn, peer, prefix) for label, peer in peers.items()}
        sizes = dict.fromkeys(runs, len(prefix))
        runs["chc"] = partial(learn, make, rows)
        rates = raced(len(rows), runs, sizes)
        for label in peers:
            job = f"`learn_one` beside {label.split()[0]}: {len(rows):,} {kind}"
            yield compared(job, rates, label)
        label, short = next(iter(peers)), prefix[: len(prefix) // 5]
        for ours, theirs in [(rows, prefix if len(rows[0]) == 2 else short), (short, short)][
            : 1 if eps else 2
        ]:
            runs = {"chc": partial(predict_then_learn, make, ours)}
            runs[label] = partial(predict_then_learn, peers[label], theirs)
            yield row(
                f"Predict, then learn: {len(ours):,} {kind}", len(ours), runs, {label: len(theirs)}
            )
    rows = [x for x, _ in datasets.Shuttle()]

    def trees():
        return preprocessing.MinMaxScaler() | anomaly.HalfSpaceTrees(seed=0)

    runs = {
        "chc": partial(score_then_learn, CHC, rows),
        "HalfSpaceTrees": partial(score_then_learn, trees, rows),
    }
    yield row("Score, then learn: Shuttle", len(rows), runs)


def on_streams(streams):
    for make, rows in streams:
        predict_then_learn(make, rows)


def on_recorded_streams(folder):
    """Both take every row of every stream in a group."""
    for group, settings in STREAM_SETTINGS.items():
        ours, theirs = [], []
        for data in recorded(folder, group).values():
            rows, width = dicts(data.standardized().points), data.points.shape[1]
            if group == "logs":
                ours.append((partial(CHC, **settings), dicts(data.points)))
                theirs.append((LeaderLoop, data.points))
            else:
                ours.append((partial(CHC, **settings if group == "drift" else {}), rows))
                radius = 0.6 if group == "drift" else 0.5 * width**0.5
                theirs.append((partial(cluster.DBSTREAM, radius), rows))
        if ours:
            peer = "Leader loop" if group == "logs" else "DBSTREAM"
            runs = {"chc": partial(on_streams, ours), peer: partial(on_streams, theirs)}
            yield row(
                f"Predict, then learn: the {group} streams", sum(len(r) for _, r in ours), runs
            )


def learn_and_label(points):
    return learned(points).predict_many(points)


def on_each(job, sets):
    return [*map(job, sets)]


def in_batches(folder):
    workloads = [
        ("moons", shape("moons", 1_000_000)[0], 2), ("blobs", shape("blobs", 1_000_000, 7)[0], 5),
        ("16-D blobs", separated(100_000, 10, 16)[0], 10),
        ("64-D blobs", separated(100_000, 10, 64)[0], 10),
    ]  # fmt: skip
    for name, points, k in workloads:
        model, flat, prefix = learned(points), points.shape[1] == 2, points[:20_000]

        def birch_size(radius, _):
            return len(Birch(threshold=radius, n_clusters=None).fit(prefix).subcluster_centers_)

        radius, count = matched(birch_size, len(model.sub_counts), model.radius / 2)
        birch, sizes = f"Birch ({count})", {"fast_hdbscan": 100_000}
        runs = {
            "chc": partial(learn_and_label, points),
            birch: partial(fit, partial(Birch, threshold=radius, n_clusters=k), points[:100_000]),
        }
        if flat:
            runs["Genie"] = partial(fit, partial(Genie, k), points)
            fast_hdbscan.HDBSCAN().fit_predict(points[:1000])  # compiled before it is timed
            runs["fast_hdbscan"] = partial(
                fit, partial(fast_hdbscan.HDBSCAN, min_cluster_size=15), points[:100_000]
            )
        yield row(
            f"Learn and label: {len(points):,} {name}", len(points), runs, sizes | {birch: 100_000}
        )
    for n in 1000, 5000, 50_000:
        points = shape("moons", n)[0]
        runs = {
            "chc": partial(learn_and_label, points),
            "HDBSCAN": partial(fit, partial(HDBSCAN, copy=True), points),
        }
        yield row(f"Learn and label: {n:,} moons", n, runs)
    points = shape("moons", 20_000)[0]
    runs = {
        "chc": partial(costs.in_small_batches, points, 100),
        "chc, point by point": partial(predict_then_learn, CHC, dicts(points)),
    }
    yield row("Predict, then learn: 20,000 moons by hundreds", len(points), runs)

    if texts := [
        data.points.astype(np.float32) for data in groups(folder).get("Text", {}).values()
    ]:
        EVoC().fit_predict(texts[0])  # compiled before it is timed
        shuffled = [np.random.default_rng(0).permutation(each) for each in texts]
        for order, sets in ("as filed", texts), ("shuffled", shuffled):
            runs = {
                "chc": partial(on_each, learn_and_label, sets),
                "EVoC": partial(on_each, partial(fit, EVoC), sets),
            }
            yield row(f"Learn and label: the text sets, {order}", sum(map(len, sets)), runs)
    points = separated(10_000, 10, 384)[0]
    for library in pandas, polars:
        frame = library.DataFrame({f"x{j}": column for j, column in enumerate(points.T)})
        runs = {
            "chc": partial(learn_and_label, frame),
            "chc on an array": partial(learn_and_label, points),
        }
        yield row(f"Learn and label: a {library.__name__} frame of 384 columns", len(points), runs)


def other_interfaces():
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder, "table.csv"), Path(folder, "out.csv")
        np.savetxt(table, shape("moons", 1_000_000)[0], "%.6f", ",", header="x,y", comments="")
        run = partial(subprocess.run, check=True, capture_output=True)
        runs = {
            "chc": partial(run, [*costs.CHC_COMMAND, "cluster", table, "-o", out]),
            "pandas and Genie": partial(run, [sys.executable, "-c", PANDAS_AND_GENIE, table, out]),
        }
        yield row("`chc cluster`: 1,000,000 moons", 1_000_000, runs)
    points = shape("blobs", 10_000)[0]
    found = [KMeans(k, random_state=0).fit_predict(points) for k in range(2, 22)]

    def scikit_learn():
        for labels in found[::5]:
            metrics.silhouette_score(points, labels)
            metrics.calinski_harabasz_score(points, labels)

    peer = "scikit-learn's two indices"
    runs = {"chc": partial(validity.evaluate, points, found), peer: scikit_learn}
    yield row("`validity.evaluate`: 10,000 blobs, 20 candidates", 10_000, runs, {peer: 2000})


def main():
    options = arguments(__doc__).parse_args()
    costs.require_one_thread()
    warnings.simplefilter("ignore")
    header = ["Job", "Points a second", "Peer", "Its points a second", "Ratio"]
    live = [*on_recorded_streams(options.data), *one_at_a_time()]
    table = markdown(header, [*live, *in_batches(options.data), *other_interfaces()])
    versions = machine("river", "scikit-learn", "genieclust", "fast_hdbscan", "evoc", "pandas")
    publish(options, "speed", f"{table}\n\n{versions}")
    publish(options, "latency", costs.latency())
    publish(options, "growth", costs.growth())
    publish(options, "costs", costs.odds_and_ends(options.data))


if __name__ == "__main__":
    main()
