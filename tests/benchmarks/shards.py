"""Score learners that were trained on shards and merged, against one learner."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np

from chc_stream import CHC
from tests.benchmarks.common import arguments, markdown, publish, suite
from tests.samples import learned

SHARDS = 4


def scores(data):
    data = data.shuffled(0)
    by_cluster = data.points[data.references[0].argsort(kind="stable")]
    models = [learned(data.points)]
    for points in data.points, by_cluster:
        models.append(CHC.merge(map(learned, np.array_split(points, SHARDS))))
    return [data.score(model.predict_many(data.points)) for model in models]


def main():
    options = arguments(__doc__).parse_args()
    with ProcessPoolExecutor() as pool:
        means = np.mean(list(pool.map(scores, suite(options.data)[0].values())), axis=0)
    header = ["One learner", f"{SHARDS} random shards", f"{SHARDS} shards of different clusters"]
    publish(options, "shards", markdown(header, [means]))


if __name__ == "__main__":
    main()
