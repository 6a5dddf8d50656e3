"""Fit the judge without each family of measures in turn, and score it."""

from concurrent.futures import ProcessPoolExecutor
from unittest.mock import patch

import numpy as np

from chc_stream.choice import JudgedTree, judge, measures
from chc_stream.summary.search import Index
from tests.benchmarks.common import arguments, groups, markdown, publish
from tests.fitting import networks
from tests.fitting.__main__ import HIDDEN, drawn, start_worker
from tests.fitting.simulator import summarized

SHARE, TEST_SHARE, ROUNDS, UNSEEN_SEEDS = 0.15, 0.03, 6, 1_000_000


def without(found, names):
    kept = [j for j, name in enumerate(found.names) if name not in names]
    return found._replace(names=[found.names[j] for j in kept], measures=found.measures[:, kept])


def fitted(found):
    fit = networks.fit(found, HIDDEN["merges"], seed=0, rounds=ROUNDS)
    return judge.Network(networks.as_data(found, [fit]))


def log_loss(network, found):
    log_odds = network.log_odds(dict(zip(found.names, found.measures.T, strict=True)))
    return np.average(np.logaddexp(0, log_odds) - found.targets * log_odds, weights=found.weights)


def scores(judges, data):
    """Score each judge's best cut of one set, before noise is taken out."""
    data = data.shuffled(0)
    table, row = summarized(data.points, np.ones(len(data.points))), []
    nearest = Index(table.centers).nearest(data.points)
    for network in judges:
        with patch.object(judge, "fitted", lambda _: network):
            judged = JudgedTree(table)
            row.append(data.score(judged.best_cut()[judged.rows[nearest]]))
    return row


def main():
    options = arguments(__doc__).parse_args()
    with ProcessPoolExecutor(initializer=start_worker) as pool:
        found, _ = drawn(pool, SHARE)
        unseen, _ = drawn(pool, TEST_SHARE, UNSEEN_SEEDS)
        families = {"nothing": [], **measures.FAMILIES}
        families["context"] = [name for name in found.names if name not in measures.MEANINGS]
        judges = list(pool.map(fitted, [without(found, names) for names in families.values()]))
        columns = {"Log loss": [log_loss(network, unseen) for network in judges]}
        for group, sets in groups(options.data).items():
            rows = pool.map(scores, [judges] * len(sets), sets.values())
            columns[group] = np.mean(list(rows), axis=0)
    rows = zip(families, *columns.values(), strict=True)
    publish(options, "ablation", markdown(["Without", *columns], rows))


if __name__ == "__main__":
    main()
