"""Families of shapes in a plane: thin curves, and solid figures that nearly touch."""

import numpy as np
from scipy.spatial import KDTree

from tests.fitting.clouds import cloud, stretched
from tests.fitting.draws import stacked


def _polar(radius, angle):
    return np.c_[radius * np.cos(angle), radius * np.sin(angle)]


def _curves(rng):
    """Return curves as functions of 0..1, with about 1 between each and the next."""
    kind, k = rng.one_of("rings", "spirals", "arcs", "waves"), rng.one_of(1, 2, 2, 2, 3, 3, 4, 5)
    if kind == "rings":
        inner, turn = rng.uniform(0.5, 2), rng.one_of(1, 1, rng.uniform(0.4, 1))
        return [lambda t, i=i: _polar(inner + i, 2 * np.pi * turn * t) for i in range(k)]
    if kind == "spirals":
        turns, k = rng.uniform(0.6, 2.5), min(k, 3)
        return [
            lambda t, i=i: _polar(0.6 + k * turns * t, 2 * np.pi * (turns * t + i / k))
            for i in range(k)
        ]
    if kind == "arcs":
        size, overlap = rng.uniform(1.5, 2.5), rng.uniform(0, 0.6)
        shifts = [(size * (i + i // 2 * 1.1), size * overlap * (i % 2)) for i in range(k)]
        return [lambda t, i=i: _polar(size, np.pi * (t + i)) + shifts[i] for i in range(k)]
    length, waves, height = rng.log_uniform(2, 15), rng.uniform(0, 12), rng.uniform(0, 0.15)
    return [
        lambda t, i=i: np.c_[length * t, 1.3 * i + height * length * np.sin(waves * t) / 2]
        for i in range(k)
    ]


def curves(rng):
    """Rings, spirals, arcs and waves, thin or thick, sampled at random or at even steps."""
    paths, thickness = _curves(rng), rng.log_uniform(0.01, 0.2)
    per_unit = rng.log_uniform(6, rng.one_of(20, 60, 400))
    even, alike, by_length, drawn = rng.chance(0.25), rng.chance(0.5), rng.chance(0.6), []
    lengths = [np.linalg.norm(np.diff(p(np.linspace(0, 1, 200)), axis=0), axis=1) for p in paths]
    for path, steps in zip(paths, lengths, strict=True):
        length = max(map(sum, lengths)) if alike else steps.sum() * rng.log_uniform(1, 3)
        n = int(np.clip(per_unit * length / (2 if even else 1), 25, 20_000))
        along = np.linspace(0, 1, n, endpoint=False) if even else rng.random(n)
        if by_length:  # so that the outer turns are no sparser
            along = np.interp(along, np.r_[0, steps.cumsum()] / steps.sum(), np.linspace(0, 1, 200))
        elif not even:  # or thinner towards an end
            along = rng.beta(*rng.uniform(1, 2, 2), n)
        drawn.append(path(along) + thickness * cloud(rng, n, 2, "normal"))
    return stacked(drawn)


def _figure(rng, n):
    """Draw one figure, about 2 across."""
    kind = rng.one_of("box", "ball", "normal", "band", "band", "ring")
    if kind in ("box", "ball", "normal"):
        return stretched(rng, cloud(rng, n, 2, kind), rng.one_of(1, 2, 6)) * rng.uniform(0.15, 0.6)
    along, across = rng.random(n), cloud(rng, n, 2, rng.one_of("ball", "normal"))
    if kind == "band":
        line = np.c_[2 * along - 1, rng.uniform(0, 0.6) * np.sin(rng.uniform(1, 10) * along)]
    else:
        line = _polar(1, rng.one_of(2 * np.pi, rng.uniform(2, 6)) * along)
    return (line + rng.log_uniform(0.01, 0.1) * across) @ rng.rotation(2)


def figures(rng):
    """Figures of all kinds, each slid towards the others until it nearly touches one."""
    k, each = rng.count(2, 12), rng.count(60, rng.one_of(400, 2000))
    gap, unlike, placed = rng.log_uniform(0.7, 4), rng.one_of(1.2, 3, 8), []
    for _ in range(k):
        new = _figure(rng, int(each * rng.log_uniform(1, unlike))) * rng.log_uniform(0.5, 1.5)
        if placed:
            others, way = KDTree(np.concatenate(placed)), rng.direction(2)
            sample = new[:300]
            spacing = max(
                np.median(tree.query(tree.data[:100], 4)[0][:, -1])
                for tree in (others, KDTree(new))
            )
            # Start anywhere among the others, so that some end up inside a ring or a bend.
            shift = others.data.mean(axis=0) + rng.normal(0, 0.5, 2)
            while np.quantile(others.query(sample + shift)[0], 0.005) < gap * spacing:
                shift += way * max(spacing, 0.05)
            new = new + shift
        placed.append(new)
    points, labels = stacked(placed)
    if rng.chance(0.3):  # a thin thread across them
        ends = points[rng.integers(len(points), size=2)]
        thread = ends[0] + rng.random((each // rng.count(3, 12), 1)) * (ends[1] - ends[0])
        thread += rng.normal(0, 0.01, thread.shape)
        points, labels = np.r_[points, thread], np.r_[labels, np.full(len(thread), -1)]
    return points, labels


def tiles(rng):
    """A filled square cut by narrow lanes, or discs that touch, each of its own density."""
    k, n = rng.count(2, 9), rng.count(400, 10_000)
    centers = rng.packed_centers(radii := rng.log_uniform(1, 2, k), rng.uniform(0.95, 1.1, k), 2)
    points = rng.uniform(centers.min(axis=0) - 2, centers.max(axis=0) + 2, (2 * n, 2))
    if rng.chance(0.4):  # more even than chance, as drawn by hand
        step = (np.ptp(points, axis=0).prod() / len(points)) ** 0.5
        points = np.unique((points / step / 1.5).round(), axis=0) * step * 1.5
        points += rng.normal(0, step * rng.uniform(0.1, 0.5), points.shape)
    distances = np.linalg.norm(points[:, None] - centers, axis=2) / radii
    labels, (nearest, second) = distances.argmin(axis=1), np.sort(distances)[:, :2].T
    lane = rng.uniform(2, 6) * (np.ptp(points, axis=0).prod() / len(points)) ** 0.5
    inside = nearest < 1 if rng.chance(0.5) else second - nearest > lane
    inside &= rng.random(len(points)) < rng.log_uniform(rng.one_of(1, 0.3), 1, k)[labels]
    inside[:10] = True
    return points[inside], labels[inside]


def spokes(rng):
    """Long clusters that meet at a hub, as mixtures of straight trends do."""
    k, each, thickness = rng.count(3, 8), rng.count(60, 1000), rng.log_uniform(0.01, 0.12)
    angles, drawn = (np.arange(k) + rng.uniform(0, 0.4, k)) * 2 * np.pi / k, []
    form = rng.one_of("box", "normal")
    for way in _polar(rng.uniform(0.7, 1.3, k), angles):
        along, across = cloud(rng, int(each * rng.log_uniform(1, 2)), 2, form).T[:, :, None]
        drawn.append((0.5 + along / 3.6) * way + thickness * across * way[::-1] * (1, -1))
    return stacked(drawn)


def bananas(rng):
    """Thick arcs of few points, with a blob or another arc in their bend."""
    n, thickness = rng.count(60, 600), rng.log_uniform(0.04, 0.16)

    def arc(count):
        along = rng.beta(*rng.uniform(1, 2, 2), count)
        across = cloud(rng, count, 2, rng.one_of("normal", "ball"))
        return _polar(1, np.pi * (0.5 + rng.uniform(0.6, 1.3) * (along - 0.5))) + thickness * across

    count = int(n * rng.log_uniform(0.3, 2)) + 20
    if rng.chance(0.5):
        other = (rng.uniform(0.9, 1.1), rng.uniform(0, 0.5)) - arc(count)
    else:
        radius = rng.uniform(0.15, 0.3)
        blob = radius * cloud(rng, count, 2, rng.one_of("normal", "ball"))
        other = blob + np.array([0, 1 - rng.uniform(2.2, 3.5) * (radius + thickness)])
    return stacked([arc(n), other])


def shells(rng):
    """A core inside a ring or a shell, in up to four features."""
    width, n = rng.one_of(2, 2, 3, 4), rng.count(80, 2000)
    core = cloud(rng, int(n * rng.log_uniform(0.3, 2)), width, rng.one_of("normal", "ball"))
    shell = rng.normal(size=(n, width))
    shell /= np.linalg.norm(shell, axis=1, keepdims=True)
    shell *= 1 + rng.log_uniform(0.02, 0.12) * rng.normal(size=(n, 1))
    return stacked([core * rng.log_uniform(0.03, 0.3) / width**0.5, shell])
