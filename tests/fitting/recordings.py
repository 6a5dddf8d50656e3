"""Families of things that are recorded in many features: handwriting, photographs and speech."""

import numpy as np

from tests.fitting.clouds import bent

PEN_STEPS = 24


def _related(rng, k, shape):
    """Draw a form for each class. Some are in part copies of others, as a 9 is of a 4."""
    forms = rng.uniform(-1, 1, (k, *shape))
    for i in range(1, k):
        if rng.chance(0.4):
            copied = rng.random(shape[0]) < 0.65
            forms[i, copied] = forms[rng.integers(i), copied]
    return forms


def _unevenness(rng, labels):
    """Some classes vary more than others, and so do some of their members."""
    by_class = rng.lognormal(0, 0.25, labels.max() + 1)
    return by_class[labels] * rng.lognormal(0, 0.25, len(labels))


def _inked(rng, paths):
    """Draw each path of the pen on a small grid of pixels."""
    side = rng.count(5, 18)
    pen = max(1.2 / side, 0.1) * rng.log_uniform(0.8, 1.4)
    pens = pen * rng.lognormal(0, 0.15, (len(paths), 1, 1))
    apart = paths.transpose(2, 0, 1)[..., None] - np.linspace(-1.1, 1.1, side)
    across, down = np.exp(-((apart / pens) ** 2) / 2)
    return np.tanh(across.mT @ down)


def handwriting(rng):
    """Characters in a few styles each, slanted and shaky: as pixels, or as the pen's path."""
    k, joints, styles = rng.count(4, 30), rng.count(4, 9), rng.count(1, 8)
    labels = rng.integers(k, size=(n := rng.count(max(300, 20 * k), 7000)))
    forms = _related(rng, k, (joints, 2))[:, None].repeat(styles, axis=1)
    forms = rng.normal(forms, rng.uniform(0.05, 0.3))
    shakiness = rng.log_uniform(0.06, 0.2) * _unevenness(rng, labels)
    corners = rng.normal(forms[labels, rng.ranked_labels(n, styles, 1)], shakiness[:, None, None])
    slants = rng.normal(np.eye(2), rng.uniform(0.03, 0.2), (n, 2, 2))

    steps = np.linspace(0, joints - 1, PEN_STEPS)
    blend = np.exp(-((steps[:, None] - np.arange(joints)) ** 2) / 0.4)
    paths = blend / blend.sum(axis=1, keepdims=True) @ corners @ slants
    paths -= paths.mean(axis=1, keepdims=True)
    recorded = paths[:, :: rng.count(1, 4)] if rng.chance(0.25) else _inked(rng, paths)
    return recorded.reshape(n, -1), labels


def speech(rng):
    """Each of some speakers says every word. A voice shifts all its words alike."""
    k, speakers, depth = rng.count(4, 40), rng.count(4, 60), rng.count(8, 40)
    labels = rng.integers(k, size=(n := rng.count(max(200, 10 * k), 5000)))
    voices = rng.uniform(0.05, 0.3) * rng.normal(size=(speakers, depth))
    accents = rng.uniform(0.05, 0.25) * rng.normal(size=(k, speakers, depth))
    own = rng.log_uniform(0.12, 0.35) * _unevenness(rng, labels)
    speaker = rng.integers(speakers, size=n)
    words = _related(rng, k, (depth,))[labels] * np.arange(1, depth + 1) ** -rng.uniform(0, 0.2)
    spoken = rng.normal(words + voices[speaker] + accents[labels, speaker], own[:, None])
    points = bent(rng, spoken, rng.count(depth, 200))
    return rng.normal(points, rng.log_uniform(0.1, 0.9) * points.std(axis=0).mean()), labels


def turntable(rng):
    """Objects that are photographed from all sides, so each is a loop. Some look alike."""
    k, waves, depth = rng.count(3, 40), rng.count(2, 8), rng.count(6, 30)
    labels = np.repeat(np.arange(k), each := rng.count(20, 150))
    turn = np.tile(np.arange(each) / each, k) if rng.chance(0.5) else rng.random(k * each)
    orders = np.arange(1, waves + 1)
    angles = 2 * np.pi * turn[:, None] * orders
    views = np.c_[np.cos(angles) / orders, np.sin(angles) / orders]
    # A round object looks the same from all sides.
    loops = rng.normal(size=(k, 2 * waves, depth)) * rng.log_uniform(0.05, 0.7, (k, 1, 1))
    points = _related(rng, k, (depth,))[labels] + np.einsum("nw,nwd->nd", views, loops[labels])
    return bent(rng, rng.normal(points, rng.log_uniform(0.02, 0.3)), rng.count(30, 200)), labels
