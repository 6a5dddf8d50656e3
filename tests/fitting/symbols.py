"""Families of things that are named, not measured: topics, log messages, places and codes."""

import numpy as np

from tests.fitting.draws import unit_length


def topics(rng):
    """Embedded texts: topics within fields, of many wordings each, and some texts on none."""
    width, k = rng.count(48, 128), rng.count(3, 180)
    n = int(np.clip(k * rng.count(15, 300), 200, 5000))
    n = rng.count(30, n) if rng.chance(0.25) else n  # a young stream
    labels = rng.ranked_labels(n, k, rng.one_of(0, 0.5, 1, 1.2))

    def directions(count):
        return unit_length(rng.normal(size=(count, width)) * np.arange(3, width + 3) ** -decay)

    decay, fields, wordings = rng.uniform(0, 0.5), rng.count(2, 20), rng.count(1, 20)
    centers = rng.uniform(0, 1.3) * directions(fields)[rng.integers(fields, size=k)]
    centers += rng.log_uniform(0.35, 1.1, (k, 1)) * directions(k)
    wording = labels * wordings + rng.ranked_labels(n, wordings, 1)
    points = centers[labels] + rng.uniform(0.2, 1.1) * directions(k * wordings)[wording]
    # Words that texts share across topics.
    points += rng.uniform(0, 1.1) * directions(200)[rng.ranked_labels(n, 200, 0.5)]
    own = rng.uniform(0.6, 1.6) * rng.lognormal(0, 0.2, k)[labels] * rng.lognormal(0, 0.35, n)
    points += own[:, None] * directions(n) + rng.uniform(0, 1) * directions(1)
    stray = rng.random(n) < rng.one_of(0, 0, 0.03, 0.2)
    points[stray], labels[stray] = directions(stray.sum()), -1
    return unit_length(points), labels


def messages(rng):
    """Word counts of log lines: each template has fixed words, and slots with a few values."""
    k, n, vocabulary = rng.count(3, 300), rng.count(20, 2500), rng.count(80, 300)
    labels, points = rng.ranked_labels(n, k, rng.uniform(0.5, 1.8)), np.zeros((n, vocabulary))
    templates, slotted = [], rng.uniform(0.05, 0.5)
    for label in range(k):
        words = rng.ranked_labels(rng.count(2, 16), vocabulary, 0.6)
        if templates and rng.chance(0.2):  # a close relative of another
            shared = rng.one_of(*templates)
            words = np.r_[shared[: max(1, len(shared) - rng.count(1, 5))], words[: rng.count(2, 5)]]
        templates.append(words)
        rows = np.flatnonzero(labels == label)
        points[rows] = np.bincount(words, minlength=vocabulary)
        for _ in range(rng.chance(slotted) * rng.count(1, 1 + len(words) // 4)):
            values = rng.integers(vocabulary, size=rng.count(2, 15))
            points[rows, values[rng.ranked_labels(len(rows), len(values), 1)]] += 1
    return unit_length(points), labels


def places(rng):
    """Many tight clusters, as of position fixes at shops: at random, in towns, or on a grid."""
    width, k = rng.one_of(2, 2, 2, 3, rng.count(3, 16)), rng.count(12, rng.one_of(400, 400, 3000))
    n = min(k * rng.count(10, 80), 60_000)
    centers = rng.uniform(size=(k, width)) * k ** (1 / width)
    spread = rng.log_uniform(rng.one_of(0.003, 1e-5), 0.05)
    if width <= 3 and rng.chance(0.45):
        side = int(np.ceil(k ** (1 / width)))
        centers = np.column_stack(np.unravel_index(np.arange(k), (side,) * width)).astype(float)
        centers += rng.one_of(0, 0.1) * rng.normal(size=centers.shape)
        spread = rng.log_uniform(rng.one_of(0.01, 0.01, 1e-4), 0.16)
    elif rng.chance(0.25):
        centers = rng.normal(size=(k, width)) * k ** (1 / width) / 3
        if k > 60:  # so many, if tight, would be a sample of one blob that is drawn again
            spread = rng.log_uniform(0.02, 0.18)
    labels = rng.ranked_labels(n, k, rng.one_of(0, 0, 0.5))
    return centers[labels] + spread * rng.normal(size=(n, width)), labels


def lattice(rng):
    """Thousands of tight clusters in rows, often more than the summary can tell apart."""
    k, across = rng.count(500, 8000), rng.count(20, 100)
    labels = rng.integers(k, size=min(k * rng.count(8, 40), 70_000))
    labels = np.sort(labels) if rng.chance(0.4) else labels
    return rng.normal(np.c_[np.divmod(labels, across)], rng.log_uniform(0.015, 0.08)), labels


def codes(rng):
    """A few values that recur exactly, such as settings or one-hot categories."""
    k, width = rng.count(2, rng.one_of(8, 15, 15, 150)), rng.one_of(1, 2, rng.count(2, 12))
    kind = rng.one_of("one-hot", "one-hot", "scattered", "scattered", "steps")
    if kind == "one-hot":
        values = np.eye(k)
    elif kind == "scattered":
        values = rng.uniform(size=(k, width))
    elif k <= 15 and rng.chance(0.5):
        values = np.c_[np.divmod(np.arange(k), rng.count(2, 4))].astype(float)
    else:
        values = rng.uniform(1, 5, (k, 1)).cumsum(axis=0)
    labels = rng.ranked_labels(k * rng.count(8, 400), k, rng.one_of(0, 0, 0.5))[:30_000]
    if k > 2 and rng.chance(0.4):  # the last has only just begun
        labels = np.r_[labels[labels < k - 1], np.full(rng.count(2, 10), k - 1)]
    return values[labels], labels
