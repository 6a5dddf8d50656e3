"""Measure how far the stream departs from the reference past its window."""

import numpy as np

import chc_ref
from chc_ref.scores import adjusted_rand
from chc_stream import validity
from tests.benchmarks.common import arguments, markdown, publish
from tests.samples import SHAPES, learned, shape

SETTINGS = [(eps, threshold) for eps in (0.12, 0.2, 0.3) for threshold in (0.1, 0.3)]
JUDGED = 4000  # the indices take time in the square of the points


def link_error(model, result):
    links = model.links
    error = sum(abs(links.get(p, 0) - result.links.get(p, 0)) for p in {*links, *result.links})
    return error / sum(result.links.values())


def departures(points):
    results = [chc_ref.cluster(points, *setting) for setting in SETTINGS]
    models = [learned(points, eps=eps, threshold=threshold) for eps, threshold in SETTINGS]
    labels = [result.labels for result in results] + [m.predict_many(points) for m in models]
    n, rows = len(SETTINGS), np.random.default_rng(0).choice(len(points), JUDGED, replace=False)
    support = validity.evaluate(points[rows], [np.asarray(each)[rows] for each in labels]).support
    errors = list(map(link_error, models, results))
    alike = [adjusted_rand(a, b.tolist()) for a, b in zip(labels[:n], labels[n:], strict=True)]
    rating = max(support[n:]) / max(support[:n])
    return [float(np.median(errors)), max(errors), float(np.median(alike)), min(alike), rating]


def votes_on_arrival(n, is_sorted):
    """Compare `Online`, and the fast learner's window, with the batch run."""
    errors, alike, ratings = [], [], []
    for name in SHAPES:
        points = shape(name, n)[0]
        points = points[points[:, 0].argsort()] if is_sorted else points
        for eps, threshold in SETTINGS:
            result, learner = (
                chc_ref.cluster(points, eps, threshold),
                chc_ref.Online(eps, threshold),
            )
            owners = [learner.learn_one(point)[0].sub_cluster for point in points]
            labels = np.take(learner.clusters(), owners)
            errors.append(link_error(learner, result))
            alike.append(adjusted_rand(result.labels, labels))
            theirs, ours = validity.evaluate(points, [result.labels, labels]).support
            ratings.append(np.sign(round(ours - theirs, 9)))
    verdicts = " / ".join(str(ratings.count(sign)) for sign in (-1, 0, 1))
    return [float(np.median(errors)), float(np.mean(alike)), min(alike), verdicts]


def estimate_errors():
    errors = {}
    for name in SHAPES:
        points = shape(name, 6000)[0]
        for eps, threshold in SETTINGS:
            model = learned(points, eps=eps, threshold=threshold)
            exact = validity.evaluate(points, [model.predict_many(points)])
            for index, (estimate, *_) in model.evaluate().raw.items():
                [value] = exact.raw[index]
                if not exact.undefined:
                    scale = 1 if index == "silhouette" else value
                    errors.setdefault(index, []).append(abs(estimate - value) / scale)
    kinds = {index: "absolute" if index == "silhouette" else "relative" for index in errors}
    return [[index, kinds[index], float(np.median(e)), max(e)] for index, e in errors.items()]


def main():
    options, rows = arguments(__doc__, data=False).parse_args(), []
    for name in SHAPES:
        points = shape(name, 50_000)[0]
        rows.append([name, "shuffled", *departures(points)])
        rows.append([name, "sorted by x", *departures(points[points[:, 0].argsort()])])
    header = ["Shape", "Order", "Link error, median", "Worst", "ARI, median", "Worst", "DSV ratio"]
    publish(options, "agreement", markdown(header, rows))
    rows = [
        [f"{n:,}", order, *votes_on_arrival(n, order != "shuffled")]
        for n in (200, 2000)
        for order in ("shuffled", "sorted by x")
    ]
    header = ["Points", "Order", "Link error", "ARI", "Worst", "DSV picks batch / neither / online"]
    publish(options, "on-arrival", markdown(header, rows))
    publish(
        options, "estimates", markdown(["Index", "Error", "Median", "Worst"], estimate_errors())
    )


if __name__ == "__main__":
    main()
