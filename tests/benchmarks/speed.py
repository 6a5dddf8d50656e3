"""Time each interface beside its peers: one thread, whole runs from an empty model."""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import fast_hdbscan
import numpy as np
from genieclust import Genie
from river import cluster
from sklearn import metrics
from sklearn.cluster import HDBSCAN, Birch, KMeans

from chc_stream import CHC, validity
from tests.benchmarks import costs
from tests.benchmarks.common import arguments, machine, markdown, publish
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


def row(interface, workload, n, contenders, sizes=None, shown=()):
    """Race, and compare with the fastest peer that is not only `shown`."""
    times = race(contenders)
    rates = {name: (sizes or {}).get(name, n) / time for name, time in times.items()}
    ours = rates.pop("chc")
    peers = "; ".join(f"{name} " + (f"{r:,.0f}" if r else "cut off") for name, r in rates.items())
    fastest = max(rate for name, rate in rates.items() if name not in shown)
    ratio = f"**{ours / fastest:.{1 if ours > fastest else 2}f}×**" if fastest else "-"
    result = [interface, workload, f"{times['chc']:.2f}", f"{ours:,.0f}", peers, ratio]
    print(*result, sep=" | ", file=sys.stderr, flush=True)
    return result


def one_at_a_time():
    moons, spirals = shape("moons", 100_000)[0], shape("spirals", 100_000)[0]
    workloads = [
        ("moons", moons, 0.14), ("moons", moons, 0.056), ("spirals", spirals, None),
        ("16-D blobs", separated(20_000, 10, 16)[0], 6.0),
        ("64-D blobs", separated(20_000, 10, 64)[0], 11.7),
    ]  # fmt: skip
    for name, points, eps in workloads:
        rows, make = dicts(points), partial(CHC, eps, 0.2 if eps else None)
        wanted = len(learned(points, **make()._get_params()).sub_counts)
        # CHC() has a far finer summary than anyone gives a peer, so the peers keep 500.
        target, prefix, peers = min(wanted, 500), rows[: 10_000 if len(rows[0]) == 2 else 1500], {}
        for label, peer in ("DBSTREAM", dbstream), ("DenStream", denstream):
            radius, count = matched(partial(micro_clusters, peer, prefix), target, eps or 0.05)
            peers[f"{label} ({count})"] = partial(peer, radius)
        workload = f"{len(rows):,} {name}, {'given' if eps else '`CHC()`'} ({wanted})"
        runs = {label: partial(learn, peer, prefix) for label, peer in peers.items()}
        runs["River's KMeans"] = partial(learn, partial(cluster.KMeans, 5, seed=0), prefix)
        sizes = dict.fromkeys(runs, len(prefix))
        runs["chc"] = partial(learn, make, rows)
        yield row("`learn_one`", workload, len(rows), runs, sizes, shown=["River's KMeans"])
        label, short = next(iter(peers)), prefix[: len(prefix) // 5]
        runs = {"chc": partial(predict_then_learn, make, rows)}
        runs[label] = partial(predict_then_learn, peers[label], short)
        yield row("predict, then learn", workload, len(rows), runs, {label: len(short)})


def in_batches():
    workloads = [
        ("moons", shape("moons", 1_000_000)[0], 2), ("blobs", shape("blobs", 1_000_000, 7)[0], 5),
        ("16-D blobs", separated(100_000, 10, 16)[0], 10),
        ("64-D blobs", separated(100_000, 10, 64)[0], 10),
    ]  # fmt: skip
    for name, points, k in workloads:
        model, flat, prefix = learned(points), points.shape[1] == 2, points[:20_000]

        def birch_size(radius, _):
            return len(Birch(threshold=radius, n_clusters=None).fit(prefix).subcluster_centers_)

        radius, count = matched(birch_size, len(model.sub_counts), model.radius)
        birch, small = f"Birch ({count})", points[:100_000] if flat else points[:5000]
        runs = {
            "chc": lambda: learned(points).predict_many(points),
            "Genie": partial(fit, partial(Genie, k), points if flat else prefix),
            birch: partial(fit, partial(Birch, threshold=radius, n_clusters=k), points[:100_000]),
            "k-means": partial(fit, partial(KMeans, k, random_state=0), points),
        }
        if flat:
            fast_hdbscan.HDBSCAN().fit_predict(points[:1000])  # compiled before it is timed
            runs["fast_hdbscan"] = partial(
                fit, partial(fast_hdbscan.HDBSCAN, min_cluster_size=15), small
            )
        else:
            runs["HDBSCAN"] = partial(fit, partial(HDBSCAN, copy=True), small)
        sizes = dict.fromkeys(["fast_hdbscan", "HDBSCAN"], len(small))
        sizes["Genie"] = len(points if flat else prefix)
        workload = f"{len(points):,} {name}, `CHC()` ({len(model.sub_counts)})"
        interface = "`learn_many`, `predict_many`"
        yield row(interface, workload, len(points), runs, sizes | {birch: 100_000}, ["k-means"])
    points = shape("moons", 1000)[0]
    runs = {"chc": lambda: learned(points).predict_many(points)}
    runs["HDBSCAN"] = partial(fit, partial(HDBSCAN, copy=True), points)
    yield row(interface, "1,000 moons, `CHC()`", len(points), runs)


def other_interfaces():
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder, "table.csv"), Path(folder, "out.csv")
        np.savetxt(table, shape("moons", 1_000_000)[0], "%.6f", ",", header="x,y", comments="")
        run = partial(subprocess.run, check=True, capture_output=True)
        runs = {
            "chc": partial(run, [*costs.CHC_COMMAND, "cluster", table, "-o", out]),
            "pandas and Genie": partial(run, [sys.executable, "-c", PANDAS_AND_GENIE, table, out]),
        }
        yield row("`chc cluster`", "1,000,000 moons", 1_000_000, runs)
    points = shape("blobs", 10_000)[0]
    found = [KMeans(k, random_state=0).fit_predict(points) for k in range(2, 22)]

    def scikit_learn():
        for labels in found[::5]:
            metrics.silhouette_score(points, labels)
            metrics.calinski_harabasz_score(points, labels)

    peer = "scikit-learn's two indices"
    runs = {"chc": partial(validity.evaluate, points, found), peer: scikit_learn}
    yield row("`validity.evaluate`", "10,000 blobs, 20 candidates", 10_000, runs, {peer: 2000})


def main():
    options = arguments(__doc__).parse_args()
    costs.require_one_thread()
    warnings.simplefilter("ignore")
    header = [
        "Interface",
        "Workload (sub-clusters)",
        "Seconds",
        "Points a second",
        "Peers",
        "Ratio",
    ]
    table = markdown(header, [*one_at_a_time(), *in_batches(), *other_interfaces()])
    versions = machine("river", "scikit-learn", "genieclust", "fast_hdbscan", "pandas")
    publish(options, "speed", f"{table}\n\n{versions}")
    publish(options, "latency", costs.latency())
    publish(options, "growth", costs.growth())
    publish(options, "costs", costs.odds_and_ends(options.data))


if __name__ == "__main__":
    main()
