"""Score CHC() and its peers on the labelled suite."""

import signal
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from genieclust import Genie
from river import cluster
from scipy.spatial import KDTree
from sklearn.cluster import HDBSCAN, KMeans

from tests.benchmarks.common import arguments, machine, markdown, publish, suite
from tests.samples import dicts, learned

RADII = (0.1, 0.25, 0.5, 2.0)  # on standardised data; River's defaults are tried as well
PREDICTED = 1000  # River labels slowly, so it is scored on this many of the shuffled rows
MOST_SECONDS = 5
COLUMNS = [
    "CHC()", "file order", "CHC(k)", "HDBSCAN", "HDBSCAN 15", "k-means(k)", "Genie(k)",
    "DBSTREAM", "best radius", "DenStream", "best radius",
]  # fmt: skip


def chc(data, **parameters):
    return data.score(learned(data.points, **parameters).predict_many(data.points))


def hdbscan_without_noise(points):
    labels = HDBSCAN(min_cluster_size=15, copy=True).fit_predict(points)
    kept = labels >= 0
    return labels[kept][KDTree(points[kept]).query(points)[1]] if kept.any() else labels


def streamed(model, data):
    """Score a River clusterer; NaN if it is cut off."""

    def cut_off(*_):
        raise TimeoutError

    rows = dicts(data.standardized().points)
    signal.signal(signal.SIGALRM, cut_off)
    signal.alarm(MOST_SECONDS)
    try:
        for x in rows:
            model.learn_one(x)
        labels = [model.predict_one(x) for x in rows[:PREDICTED]]
    except TimeoutError:
        return np.nan
    finally:
        signal.alarm(0)
    return data._replace(references=[truth[:PREDICTED] for truth in data.references]).score(labels)


def scores(data):
    warnings.simplefilter("ignore")
    shuffles = [data.shuffled(seed) for seed in range(3)]
    first = shuffles[0]
    return [
        np.mean([chc(each) for each in shuffles]),
        chc(data),
        np.mean([chc(each, k=data.k) for each in shuffles]),
        first.score(HDBSCAN(copy=True).fit_predict(first.points)),
        first.score(hdbscan_without_noise(first.points)),
        first.score(KMeans(data.k, n_init=10, random_state=0).fit_predict(first.points)),
        first.score(Genie(data.k).fit_predict(first.points)),
        streamed(cluster.DBSTREAM(), first),
        *(streamed(cluster.DBSTREAM(radius), first) for radius in RADII),
        streamed(cluster.DenStream(), first),
        *(streamed(cluster.DenStream(epsilon=radius), first) for radius in RADII),
    ]


def with_best_radius(table):
    """Keep River's defaults, and the one radius with the best mean on these sets."""
    n, columns, radii = len(RADII) + 1, list(range(7)), []
    for start, default in (7, 1.0), (7 + n, 0.02):
        best = int(np.nan_to_num(table[:, start : start + n]).mean(axis=0).argmax())
        columns += start, start + best
        radii.append((default, *RADII)[best])
    return table[:, columns], radii


def main():
    options = arguments(__doc__).parse_args()
    means, rows, notes = [], [], []
    for group, sets in zip(("shape sets", "UCI sets"), suite(options.data), strict=True):
        with ProcessPoolExecutor() as pool:
            table, radii = with_best_radius(np.array(list(pool.map(scores, sets.values()))))
        parts = {f"**{len(sets)} {group}**": table}
        if group == "shape sets":
            parts |= {"development half": table[::2], "check half": table[1::2]}
        means += [[name, *np.nan_to_num(part).mean(axis=0)] for name, part in parts.items()]
        for name, row in zip(sets, table, strict=True):
            rows.append(
                [name, *("cut off" if np.isnan(value) else f"{value:.2f}" for value in row)]
            )
        notes.append(
            f"On the {group}, the best radius is {radii[0]} for DBSTREAM and {radii[1]} for "
            f"DenStream; {np.isnan(table).sum()} of the runs shown were cut off."
        )
    publish(options, "quality-by-set", markdown(["Set", *COLUMNS], rows))
    notes.append(machine("scikit-learn", "genieclust", "river"))
    publish(options, "quality", markdown(["Mean ARI", *COLUMNS], means) + "\n\n" + " ".join(notes))


if __name__ == "__main__":
    main()
