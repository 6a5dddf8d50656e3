"""Seeded data for tests and benchmarks. Labels count from 0; -1 is noise."""

import numpy as np

from chc_ref.scores import adjusted_rand
from chc_stream import CHC


def blobs(centers, size=100, spread=0.1, seed=0):
    """Gaussian blobs, one after another. A number as a centre lies on the x axis."""
    centers = np.array([(c, 0) if np.isscalar(c) else c for c in centers], float)
    labels = np.repeat(np.arange(len(centers)), size)
    noise = np.random.default_rng(seed).normal(size=(len(labels), centers.shape[1]))
    return centers[labels] + spread * noise, labels


def shuffled(points, labels, seed=0):
    order = np.random.default_rng(seed).permutation(len(points))
    return points[order], labels[order]


def separated(n, k, width, gap=12, seed=0):
    """`k` shuffled blobs of spread 1 at random places, at least `gap` apart."""
    rng = np.random.default_rng(seed)
    centers, side = [], 0.8 * gap * k ** (1 / width)
    while len(centers) < k:
        center = rng.uniform(0, side, width)
        side *= 1.003
        if all(np.linalg.norm(center - other) > gap for other in centers):
            centers.append(center)
    return shuffled(*blobs(centers, n // k, 1, seed), seed)


def shape(name, n, seed=0):
    """Shuffled 2-D shapes, about two units across."""
    rng = np.random.default_rng(seed)
    labels, along = rng.integers(2, size=n), rng.random(n)
    if name == "blobs":
        points, labels = separated(n, 5, 2, seed=seed)
        return points / 12, labels
    if name == "moons":
        sign = 1 - 2 * labels
        x, y = sign * np.cos(np.pi * along) + labels, sign * np.sin(np.pi * along) + labels / 2
        return np.c_[x, y] + rng.normal(0, 0.05, (n, 2)), labels
    if name == "rings":
        radius, angle, spread = 1 - labels / 2, 2 * np.pi * along, 0.035
    else:
        radius = np.sqrt(0.05 + 0.95 * along)
        angle, spread = 9 * radius + np.pi * labels, 0.02
    points = radius[:, None] * np.c_[np.cos(angle), np.sin(angle)]
    return points + rng.normal(0, spread, (n, 2)), labels


SHAPES = ("blobs", "moons", "rings", "spirals")


def with_noise(points, labels, share=0.5, margin=8, seed=0):
    """Add uniform noise, so that it makes up `share` of the rows, and shuffle."""
    n = round(len(points) * share / (1 - share))
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    noise = np.random.default_rng(seed).uniform(low, high, (n, points.shape[1]))
    return shuffled(np.r_[points, noise], np.r_[labels, np.full(n, -1)], seed)


def dicts(points):
    return [dict(enumerate(row)) for row in np.asarray(points).tolist()]


def learned(points, **parameters):
    model = CHC(**parameters)
    model.learn_many(points)
    return model


def assert_right(points, truth, **parameters):
    model = learned(points, **parameters)
    labels, real = model.predict_many(points), truth >= 0
    assert model.n_clusters == truth.max() + 1
    assert adjusted_rand(truth[real].tolist(), labels[real].tolist()) >= 0.95
    return labels


def summary_of(model):
    """The part of `learned_state` that does not depend on where batches end."""
    choices = (
        "clusters",
        "arrivals",
        "labelled",
        "next_choice",
        "earliest",
        "margin",
        "dimension",
        "by_k_means",
        "next_label",
        "events",
    )
    return {
        name: part for name, part in learned_state(model).items() if not name.startswith(choices)
    }


def learned_state(model):
    """What a model has learned, in a form that `==` compares exactly."""
    arrays = model.__getstate__()
    header = arrays.pop("header") | {"warned": None}  # a batch warns only at its end
    return header | {
        name: (array.size and array.shape, array.tobytes()) for name, array in arrays.items()
    }


THREE = np.array([(0, 0), (8, 0), (4, 7.0)])


def three_blobs(n, seed=0):
    """Blobs of spread 0.7 at `THREE`, in random order."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=n)
    return THREE[truth] + 0.7 * rng.normal(size=(n, 2)), truth
