"""Label or score each point before it is learned, beside River's clusterers and detectors."""

import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from river import anomaly, cluster, datasets, preprocessing
from sklearn.metrics import roc_auc_score

from chc_ref.scores import adjusted_rand
from chc_stream import CHC
from tests.benchmarks.common import arguments, load, machine, markdown, publish
from tests.samples import dicts, learned, shape

WARM_UP = 1000  # rows that are learned but not scored by the detectors
RADII = (0.25, 0.5, 1, 2, 4)


def live(model, rows, ask):
    answers = []
    for x in rows:
        answers.append(ask(x))
        model.learn_one(x)
    return answers


def labelling(task):
    warnings.simplefilter("ignore")
    name, points, truth, scale = task
    rows, truth = dicts(points), list(truth)

    def ari(model, rows=rows):
        return adjusted_rand(truth, live(model, rows, model.predict_one))

    def peer(model):
        return ari(preprocessing.StandardScaler() | model if scale else model)

    k, wide = len(set(truth)), len(rows[0]) > 100
    return [
        name,
        ari(CHC(scale=scale)),
        "" if wide else max(peer(cluster.DBSTREAM(radius)) for radius in RADII),
        peer(cluster.KMeans(k, seed=0, sigma=1 / len(rows[0]) ** 0.5 if wide else 1)),
    ]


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


def main():
    options = arguments(__doc__).parse_args()
    segments, kinds = zip(*datasets.ImageSegments(), strict=True)
    tasks = [
        ("moons", *shape("moons", 3000), False),
        ("blobs", *shape("blobs", 3000), False),
        ("ImageSegments, scaled", [[*x.values()] for x in segments], kinds, True),
    ]
    for name in "wide/penbased", "text/tweet89":
        points, (truth,) = load(options.data, name)
        tasks.append((name, points[:3000], truth[:3000].tolist(), name.startswith("wide")))
    with ProcessPoolExecutor() as pool:
        scored = pool.submit(scoring, options.data)
        table = markdown(["ARI", "`CHC()`", "DBSTREAM", "KMeans(k)"], pool.map(labelling, tasks))
    publish(options, "live", f"{table}\n\n{machine('river')}")
    publish(options, "scores", scored.result())


if __name__ == "__main__":
    main()
