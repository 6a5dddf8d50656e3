"""Score CHC() and its peers on the labelled sets."""

import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import igraph
import leidenalg
import numpy as np
from evoc import EVoC
from genieclust import Genie
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from umap import UMAP

from tests.benchmarks.common import arguments, groups, machine, markdown, publish
from tests.samples import learned


def chc(data, **parameters):
    return data.score(learned(data.points, **parameters).predict_many(data.points))


def shuffles(data, **parameters):
    return np.mean([chc(data.shuffled(seed), **parameters) for seed in range(3)])


def peer(label):
    """Score on one shuffle. Noise is given to the nearest cluster, which favours the peer."""

    def score(data):
        data = data.shuffled(0)
        labels = np.array(label(data.points, data.k))
        if 0 < (kept := labels >= 0).sum() < len(kept):
            nearest = KNeighborsClassifier(1).fit(data.points[kept], labels[kept])
            labels[~kept] = nearest.predict(data.points[~kept])
        return data.score(labels)

    return score


def leiden(points, _):
    graph = igraph.Graph(len(points), np.transpose(kneighbors_graph(points, 15).nonzero()).tolist())
    kind = leidenalg.ModularityVertexPartition
    return leidenalg.find_partition(graph.simplify(), kind, seed=0).membership


def umap_then_hdbscan(points, _):
    flat = UMAP(n_components=5, min_dist=0, random_state=0).fit_transform(points)
    return HDBSCAN(min_cluster_size=10, copy=True).fit_predict(flat)


ALL, DEEP = ("Shapes", "UCI", "Wide", "Text"), ("UCI", "Wide", "Text")
METHODS = {
    "`CHC()`": (ALL, shuffles),
    "`CHC()`, rows as filed": (ALL, chc),
    "HDBSCAN": (ALL, peer(lambda X, _: HDBSCAN(min_cluster_size=15, copy=True).fit_predict(X))),
    "Leiden": (ALL, peer(leiden)),
    "UMAP, then HDBSCAN": (DEEP, peer(umap_then_hdbscan)),
    "EVoC": (DEEP, peer(lambda X, _: EVoC(random_state=0).fit_predict(X.astype(np.float32)))),
    "`CHC(k)`": (ALL, lambda data: shuffles(data, k=data.k)),
    "k-means(k)": (ALL, peer(lambda X, k: KMeans(k, n_init=10, random_state=0).fit_predict(X))),
    "Genie(k)": (ALL, peer(lambda X, k: Genie(k).fit_predict(X))),
}
BY_SET = ["`CHC()`", "HDBSCAN", "Leiden", "`CHC(k)`", "k-means(k)", "Genie(k)"]


def scores(group, data):
    warnings.simplefilter("ignore")
    return {name: score(data) for name, (on, score) in METHODS.items() if group in on}


def main():
    options = arguments(__doc__).parse_args()
    means, rows = {}, []
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:  # OpenMP cannot fork
        for group, sets in groups(options.data).items():
            found = list(pool.map(partial(scores, group), sets.values()))
            means[group] = {m: np.mean([row[m] for row in found]) for m in found[0]}
            for name, row in zip(sets, found, strict=True):
                rows.append([name, *(f"{row[method]:.2f}" for method in BY_SET)])
    table = [[method, *(means[group].get(method, "") for group in means)] for method in METHODS]
    versions = machine("scikit-learn", "genieclust", "leidenalg", "umap-learn", "evoc")
    publish(options, "quality-by-set", markdown(["Set", *BY_SET], rows))
    publish(options, "quality", f"{markdown(['Mean ARI', *means], table)}\n\n{versions}")


if __name__ == "__main__":
    main()
