"""One labelled stream for each seed: a family, some troubles, an order, and a way to learn it."""

from typing import NamedTuple

import numpy as np

from chc_stream import CHC
from chc_stream.summary.search import Index
from chc_stream.summary.sub_clusters import SubClusters
from chc_stream.summary.summary import WeightedPoints
from tests.fitting import clouds, recordings, shapes, symbols, troubles
from tests.fitting.draws import Draws

# The chance of each trouble, in the order in which they strike.
MEASURED = {
    troubles.faint_columns: 0.08,
    troubles.flags: 0.05,
    troubles.clipping: 0.1,
    troubles.logs_of_counts: 0.04,
    troubles.repeats: 0.2,
    troubles.background: 0.22,
    troubles.rounding: 0.25,
    troubles.stuck_values: 0.05,
    troubles.a_giant: 0.04,
    troubles.outliers: 0.06,
}
DRAWN = {
    troubles.even_spacing: 0.15,
    troubles.neighbours: 0.15,
    troubles.faint_columns: 0.12,
    troubles.repeats: 0.1,
    troubles.speckle: 0.2,
    troubles.background: 0.1,
    troubles.a_giant: 0.02,
    troubles.outliers: 0.05,
}
MILD = {troubles.rounding: 0.1, troubles.repeats: 0.03, troubles.outliers: 0.05}
TYPED = {troubles.rounding: 0.5, troubles.outliers: 0.1}


class Family(NamedTuple):
    streams: int
    weight: float  # of each stream, in the fit
    troubles: dict


FAMILIES = {
    clouds.one_blob: Family(1750, 1, MEASURED),
    clouds.separate_blobs: Family(2750, 1.5, MEASURED),
    clouds.long_stream: Family(800, 3, MEASURED),
    clouds.sorted_file: Family(300, 3, {}),
    clouds.thin_rain: Family(400, 3, {}),
    clouds.on_a_floor: Family(1200, 1, {}),
    clouds.levels: Family(400, 1, {}),
    clouds.overlapping_blobs: Family(1750, 4.5, DRAWN | MILD),
    clouds.crowded_blobs: Family(1200, 4.5, DRAWN),
    clouds.rare_kind: Family(500, 4, MILD),
    clouds.few_points: Family(1500, 1.5, TYPED),
    clouds.saturated: Family(300, 3, {}),
    clouds.small_blobs: Family(600, 2, {}),
    clouds.typed_numbers: Family(400, 1, {}),
    clouds.coarse_readings: Family(400, 1, {}),
    clouds.stuck_sensors: Family(400, 1, {}),
    clouds.manifold: Family(1100, 4, {troubles.rounding: 0.15}),
    clouds.table: Family(1250, 4, MILD),
    clouds.amounts: Family(700, 0.8, {}),
    clouds.counts: Family(500, 3, {}),
    clouds.replayed: Family(750, 3, {troubles.stuck_values: 0.1}),
    clouds.sensor: Family(250, 1, MILD),
    clouds.regimes: Family(500, 1.5, MILD),
    clouds.tracks: Family(250, 0.8, {}),
    clouds.moving_blobs: Family(1200, 4, {}),
    recordings.handwriting: Family(900, 3, {}),
    recordings.speech: Family(500, 3, {}),
    recordings.turntable: Family(300, 2, {}),
    shapes.curves: Family(1500, 4.5, DRAWN),
    shapes.figures: Family(1500, 4.5, DRAWN),
    shapes.tiles: Family(500, 4.5, DRAWN),
    shapes.spokes: Family(500, 6, DRAWN),
    shapes.bananas: Family(1000, 4.5, DRAWN),
    shapes.shells: Family(250, 4.5, DRAWN),
    symbols.topics: Family(850, 5, {}),
    symbols.messages: Family(750, 1.5, {}),
    symbols.places: Family(900, 1.5, {}),
    symbols.lattice: Family(120, 4, {}),
    symbols.codes: Family(900, 1.5, {}),
}
# The chance that a new cluster begins at the end of a stream.
NEWCOMERS = {clouds.long_stream: 0.5, clouds.on_a_floor: 0.3, clouds.replayed: 0.25}
NEWCOMERS |= {clouds.separate_blobs: 0.15, clouds.moving_blobs: 0.1, clouds.thin_rain: 0.3}
IN_ORDER = (clouds.sorted_file, clouds.sensor, clouds.regimes, clouds.moving_blobs, symbols.lattice)


class Simulated(NamedTuple):
    """A summary, and the truth about each of its sub-clusters."""

    family: str
    table: SubClusters
    labels: np.ndarray  # noise has the label of the nearest cluster
    noise: np.ndarray


def _spread(points, labels):
    """Return the spread in one feature of the tightest large cluster."""
    names, counts = np.unique(labels[labels >= 0], return_counts=True)
    large = names[np.argsort(-counts)[:8]]
    return min(points[labels == name].var(axis=0).mean() ** 0.5 for name in large) or 1.0


def stream(rng, family):
    """Return points, with their labels and weights."""
    points, labels = family(rng)
    spread, n = _spread(points, labels), len(points)
    for trouble, chance in FAMILIES[family].troubles.items():
        if rng.chance(chance):
            points, labels = trouble(rng, points, labels, spread)
    order = rng.permutation(len(points))
    if family in IN_ORDER and len(points) == n:
        order.sort()
    elif rng.chance(0.15):
        order = order[rng.one_of(labels, points[:, 0])[order].argsort(kind="stable")]
    points, labels = points[order], labels[order]
    if rng.chance(NEWCOMERS.get(family, 0)):
        points, labels = troubles.newcomer(rng, points, labels, spread)
    weights = np.ones(len(points))
    if rng.chance(0.08):
        by_cluster = np.append(rng.log_uniform(1, 100, labels.max() + 1), 1)
        weights = by_cluster[labels] * rng.lognormal(0, rng.one_of(0, 1, 2), len(points))
    return points, labels, weights


def _parameters(rng, family, points):
    """Draw the settings that shape a summary."""
    if family is clouds.moving_blobs:
        return {"half_life": rng.log_uniform(60, 400)}
    if family is clouds.rare_kind and rng.chance(0.5):  # as full as a far longer stream's
        return {"max_sub_clusters": rng.count(100, 600)}
    if family is symbols.places and rng.chance(0.2):  # more places than the summary can part
        return {"max_sub_clusters": rng.count(300, 1500)}
    if family is symbols.lattice:
        return {"max_sub_clusters": rng.count(500, 2500)} if rng.chance(0.7) else {}
    if len(points) > 300 and rng.chance(0.15):
        sample = points[:: len(points) // 200]
        spacing = np.median(np.sort(np.linalg.norm(sample[:, None] - sample, axis=2))[:, 1])
        return rng.one_of(
            {"half_life": len(points) * rng.uniform(0.15, 1)},
            {"max_sub_clusters": rng.count(100, 1000)},
            {"eps": (spacing or 1e-3) * rng.log_uniform(0.5, 2), "max_sub_clusters": 3000},
        )
    return {}


def simulated(family, seed):
    rng = Draws([seed, *family.__name__.encode()])
    points, labels, weights = stream(rng, family)
    table = summarized(points, weights, **_parameters(rng, family, points))
    # A sub-cluster is what the point nearest to its centre is.
    own = labels[Index(points).nearest(table.centers)]
    noise = own < 0
    if noise.any():
        real = labels >= 0
        own[noise] = labels[real][Index(points[real]).nearest(table.centers[noise])]
    return Simulated(family.__name__, table, np.unique(own, return_inverse=True)[1], noise)


def summarized(points, weights, **parameters):
    """Return the sub-clusters that a model would hold, without waiting for its choices."""
    summary = CHC(**parameters).view()[0].summary.pad(points.shape[1])
    rows = WeightedPoints(points, weights, np.full(len(points), np.nan))
    while summary.n_seen < len(points):
        n, interval = summary.n_seen, summary.flush_interval
        summary = summary.add(rows[n : n + interval - n % interval])
        if summary.n_seen % interval == 0:
            summary = summary.flush()
    return summary.table
