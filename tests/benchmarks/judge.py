"""How well the judge's probabilities hold, and how steady the clusters are."""

from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise

import numpy as np
from scipy.special import expit

from chc_ref.scores import adjusted_rand
from chc_stream.choice import judge
from chc_stream.summary.search import Index
from tests.benchmarks.ablation import UNSEEN_SEEDS
from tests.benchmarks.common import arguments, groups, markdown, publish
from tests.fitting import examples
from tests.fitting.__main__ import drawn, start_worker
from tests.fitting.simulator import Simulated, summarized
from tests.samples import learned

EDGES = [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1]
PAIRS = 3  # of shuffles


def merges_of(data):
    data = data.shuffled(0)
    table, truth = summarized(data.points, np.ones(len(data.points))), data.references[0]
    nearest = truth[Index(data.points).nearest(table.centers)]
    return examples.of_merges(Simulated("", table, nearest, nearest == 0))


def calibration(found):
    """Return, for each band of the judge's probability, the true share of pairs."""
    measures = dict(zip(found.names, found.measures.T, strict=True))
    bands = np.digitize(expit(judge.fitted("merges").log_odds(measures)), EDGES[1:-1])
    return [
        f"{np.average(found.targets[bands == j], weights=found.weights[bands == j]):.2f}"
        for j in range(len(EDGES) - 1)
    ]


def steadiness(data):
    """Learn two shuffles, each without 1 % of the rows, and compare their labels of all rows."""
    shuffles = (data.shuffled(seed).points for seed in range(2 * PAIRS))
    labels = [learned(rows[len(rows) // 100 :]).predict_many(data.points) for rows in shuffles]
    return np.mean([*map(adjusted_rand, labels[::2], labels[1::2])])


def main():
    options = arguments(__doc__).parse_args()
    with ProcessPoolExecutor(initializer=start_worker) as pool:
        rows = [["Simulated", *calibration(drawn(pool, 0.03, UNSEEN_SEEDS)[0])]]
        steady = {}
        for group, sets in groups(options.data).items():
            rows.append([group, *calibration(examples.stacked(pool.map(merges_of, sets.values())))])
            steady[group] = np.mean(list(pool.map(steadiness, sets.values())))
    bands = [f"{low:g} to {high:g}" for low, high in pairwise(EDGES)]
    publish(options, "calibration", markdown(["The judge says", *bands], rows))
    publish(options, "steadiness", markdown(["", *steady], [["Mean ARI", *steady.values()]]))


if __name__ == "__main__":
    main()
