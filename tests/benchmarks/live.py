"""Label or score each point before it is learned, beside River's clusterers and detectors."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from river import anomaly, cluster, datasets, preprocessing
from sklearn.metrics import roc_auc_score

from chc_stream import CHC
from tests.benchmarks.common import (
    STREAM_SETTINGS,
    arguments,
    by_window_and_whole,
    live,
    load,
    machine,
    markdown,
    publish,
    recorded,
)
from tests.samples import dicts, learned

WARM_UP = 1000  # rows that are learned but not scored by the detectors
PEERS = "Leader loop", "DBSTREAM", "KMeans(k)"
RADII = {"sensors": (0.25, 0.5, 1), "drift": (0.15, 0.3, 0.6)}  # for sensors, times √features


class LeaderLoop:
    """Join the most similar leader if the cosine is over 0.7, or else lead."""

    def __init__(self):
        self.leaders = []

    def predict_one(self, x):
        cosines = np.dot(self.leaders, x) / np.linalg.norm(x) if self.leaders else np.zeros(1)
        return int(cosines.argmax()) if cosines.max() > 0.7 else -1

    def learn_one(self, x):
        if self.predict_one(x) < 0:
            self.leaders.append(x / np.linalg.norm(x))


def methods(group, data):
    """Yield each method's name, its model and the rows that it gets."""
    k, rows = len(set(data.references[0])), dicts(data.points)
    yield "`CHC()`", CHC(**STREAM_SETTINGS[group]), rows
    yield "`CHC(k)`", CHC(k=k, **STREAM_SETTINGS[group]), rows
    if group == "logs":
        yield "Leader loop", LeaderLoop(), data.points
        return
    rows, unit = dicts(data.standardized().points), len(rows[0]) ** 0.5 if group == "sensors" else 1
    for radius in RADII[group]:
        yield f"DBSTREAM {radius}", cluster.DBSTREAM(radius * unit), rows
    for seed in range(3):
        yield f"KMeans(k) {seed}", cluster.KMeans(k, halflife=0.05, seed=seed), rows


def labelling(group, data):
    """Return each method's ARI by window and whole, and its share of -1."""
    found = {}
    for name, model, rows in methods(group, data):
        labels = live(model, rows, model.predict_one)
        found[name] = [
            *by_window_and_whole(data.references[0], labels),
            labels.count(-1) / len(rows),
        ]
    return found


def cell(scores):
    return f"{scores[0]:.2f} / {scores[1]:.2f}"


def tables(pool, folder):
    """Return the means of each group, and the figures of each stream."""
    means, rows = {}, []
    for group in STREAM_SETTINGS:
        streams = recorded(folder, group)
        found = list(pool.map(partial(labelling, group), streams.values()))
        mean = {method: np.mean([each[method] for each in found], axis=0) for method in found[0]}
        tried = {peer: [m for m in mean if m.startswith(peer)] for peer in PEERS}
        best = {peer: max(each, key=lambda m: mean[m][0]) for peer, each in tried.items() if each}
        means[group] = mean | {peer: mean[method] for peer, method in best.items()}
        for name, each in zip(streams, found, strict=True):
            peers = (each[method] for method in best.values())
            ours = cell(each["`CHC()`"]), f"{each['`CHC()`'][2]:.1%}", cell(each["`CHC(k)`"])
            rows.append([f"{group}/{name}", *ours, *[*map(cell, peers), ""][:2]])
    table = [
        [
            method,
            *("" if mean.get(method) is None else cell(mean[method]) for mean in means.values()),
        ]
        for method in ("`CHC()`", "Leader loop", "DBSTREAM", "`CHC(k)`", "KMeans(k)")
    ]
    table.append(
        ["Rows that `CHC()` labels -1", *(f"{m['`CHC()`'][2]:.1%}" for m in means.values())]
    )
    header = ["Stream", "`CHC()`", "Its -1", "`CHC(k)`", "Leader loop or DBSTREAM", "KMeans(k)"]
    return markdown(["ARI by window / whole", *map(str.title, means)], table), markdown(
        header, rows
    )


def detectors():
    return {
        "`CHC()`": CHC(),
        "HalfSpaceTrees": preprocessing.MinMaxScaler() | anomaly.HalfSpaceTrees(seed=0),
        "OneClassSVM": preprocessing.StandardScaler() | anomaly.OneClassSVM(nu=0.1),
    }


def scoring(folder):
    rows, faults = zip(*datasets.Shuttle(), strict=True)
    points, (topics,) = load(folder, "text/clinc150").shuffled(0)
    seen, unseen, outside = *np.split(points[topics > 0], [3600]), points[topics == 0]
    asked, is_outside = dicts(np.r_[unseen, outside]), [0] * len(unseen) + [1] * len(outside)
    table = []
    for (name, first), second in zip(detectors().items(), detectors().values(), strict=True):
        scores = live(first, rows, first.score_one)[WARM_UP:]
        live(second, dicts(seen), lambda _: None)
        on_text = roc_auc_score(is_outside, [second.score_one(x) for x in asked])
        table.append([name, roc_auc_score(faults[WARM_UP:], scores), on_text])
    model = learned(seen)
    shares = [(model.predict_many(each) == -1).mean() for each in (outside, unseen)]
    ends_with = learned([[*x.values()] for x in rows]).n_clusters
    note = (
        f"`CHC()` labels {shares[0]:.0%} of CLINC's out-of-scope rows -1, and {shares[1]:.0%} of "
        f"the unseen ones in scope. It ends Shuttle with {ends_with} clusters."
    )
    return f"{markdown(['ROC AUC', 'Shuttle', 'CLINC'], table)}\n\n{note}"


def waits_for_a_label(folder, seed):
    """Ten large stories start halfway. Count each one's rows before it first gets its usual
    label; infinity if that label mostly goes to other rows."""
    points, (topics,) = load(folder, "text/tweet89").shuffled(seed)
    late = np.argsort(-np.bincount(topics))[:10]
    order = (
        np.random.default_rng(seed).uniform(np.where(np.isin(topics, late), 0.5, 0), 1).argsort()
    )
    model, topics = CHC(metric="cosine"), topics[order]
    labels = np.array(live(model, dicts(points[order]), model.predict_one))
    waits = []
    for topic in late:
        usual = np.bincount(labels[topics == topic] + 1).argmax() - 1
        is_own = usual >= 0 and (topics[labels == usual] == topic).mean() > 0.5
        waits.append((labels[topics == topic] == usual).argmax() if is_own else np.inf)
    return waits


def main():
    options = arguments(__doc__).parse_args()
    with ProcessPoolExecutor() as pool:
        scored = pool.submit(scoring, options.data)
        means, by_stream = tables(pool, options.data)
        waits = np.ravel(list(pool.map(partial(waits_for_a_label, options.data), range(3))))
    found = (
        f"{np.isfinite(waits).sum()} of {len(waits)}",
        *(f"{np.quantile(waits, q, method='lower'):.0f}" for q in (0.5, 0.75)),
    )
    header = ["Stories that get their own label", "Rows before that, median", "Upper quartile"]
    publish(options, "new-topics", markdown(header, [found]))
    publish(options, "live", f"{means}\n\n{machine('river')}")
    publish(options, "live-by-stream", by_stream)
    publish(options, "scores", scored.result())


if __name__ == "__main__":
    main()
