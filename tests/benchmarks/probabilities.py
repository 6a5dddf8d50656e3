"""How well `predict_proba_many` holds on generated mixtures of overlapping blobs."""

from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise

import numpy as np
from scipy.spatial.distance import pdist

from tests.benchmarks.common import arguments, markdown, publish
from tests.samples import learned

SEEDS = range(1000, 1200)  # the form of the probabilities was picked on others
EDGES = [0, 0.6, 0.7, 0.8, 0.9, 0.99, 1]
WIDTHS = {"1 to 3": (1, 2, 3), "5 and 10": (5, 10), "30": (30,)}


def on_a_mixture(seed, widths=(1, 2, 3)):
    """For new points, return the likeliest cluster's share of the clusters' probability, and
    whether the point came from the blob that most of that cluster came from."""
    rng = np.random.default_rng(seed)
    k, n = rng.integers(2, 5), int(300 * 60 ** rng.random())
    centers = rng.normal(size=(k, rng.choice(widths)))
    centers *= rng.uniform(3, 5) / pdist(centers).min()
    truth = rng.integers(k, size=n + 1000)
    points = rng.normal(centers[truth])
    shares = learned(points[:n], k=k).predict_proba_many(points[n:])[:, 1:]
    best, truth = shares.argmax(axis=1), truth[n:]
    blobs = np.array([np.bincount(truth[best == j], minlength=1).argmax() for j in range(k)])
    return shares.max(axis=1) / shares.sum(axis=1), blobs[best] == truth


def main():
    options, rows = arguments(__doc__, data=False).parse_args(), []
    with ProcessPoolExecutor() as pool:
        for name, widths in WIDTHS.items():
            found = pool.map(on_a_mixture, SEEDS, [widths] * len(SEEDS))
            said, right = map(np.concatenate, zip(*found, strict=True))
            bands = np.digitize(said, EDGES[1:-1])
            rows.append([name, *(f"{right[bands == j].mean():.2f}" for j in range(len(EDGES) - 1))])
    header = ["Features", *(f"{low:g} to {high:g}" for low, high in pairwise(EDGES))]
    publish(options, "probabilities", markdown(header, rows))


if __name__ == "__main__":
    main()
