"""Learning a finished table: in its own units, standardised, or by the logs of its amounts."""

from collections.abc import Callable, Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np

from chc_ref.scores import adjusted_rand
from chc_stream.arrays import Bools, Floats, Ints
from chc_stream.cli.scaling import Spreads
from chc_stream.cli.spool import Spool
from chc_stream.description import Description, describe
from chc_stream.model import CHC
from chc_stream.summary.search import Index, distances_to

MOST_HELD = 2_000_000  # cells
READABLE = 12  # clusters
APART = 3  # spreads; the cells of an evenly cut plane are 2.7 apart
ALIKE = 0.7  # adjusted Rand index
SEGMENTS = 5
SEGMENT_ROWS = 20_000  # enough to place the segments' centres


class Learned(NamedTuple):
    """The model and its clusters, or the segments in their place. Both take scaled points."""

    scaled: Callable[[Floats], Floats]
    label: Callable[[Floats], Ints]
    clusters: Description


def _clustered(model: CHC, blocks: Iterable[Floats], scaled: Callable[[Floats], Floats]) -> Learned:
    for points in blocks:
        model.learn_many(scaled(points))
    return Learned(scaled, model.predict_many, model.describe())


def _segmented(model: CHC, sample: Floats, scaled: Callable[[Floats], Floats]) -> Learned:
    """Cut by k-means. Where rows shade into each other, means hold still and valleys do not."""
    from scipy.cluster.vq import kmeans, vq  # only here, as it is slow to load

    k = min(model.k or SEGMENTS, len(sample))
    centers, _ = kmeans(scaled(sample), k, iter=30, thresh=1e-7, seed=0)

    def label(points: Floats) -> Ints:
        return vq(points, centers)[0].astype(np.int64)

    state, _ = model.view()
    table = state.summary.table
    return Learned(scaled, label, describe(state.space, table, label(table.centers)))


def _stand_apart(clusters: Description) -> bool:
    """Test that most rows are in clusters much narrower than the way to the next one."""
    if len(clusters) < 2:
        return False
    centers = np.array([list(cluster.center.values()) for cluster in clusters])
    ways = distances_to(centers, centers[Index(centers).nearest(centers, np.arange(len(centers)))])
    pairs = zip(clusters, ways, strict=True)
    return sum(cluster.share for cluster, way in pairs if way > APART * cluster.spread) > 0.5


def _hold_up(found: Learned, model: CHC, points: Floats, often_zero: Bools) -> bool:
    """Test that half the rows give much the same clusters, without the features that have zeros.

    Each pattern of zeros stands apart, so a gap beside them is no sign of a group.
    """
    rest = points * ~often_zero
    again = _clustered(model.clone(), [rest[::2]], np.asarray)
    return len(again.clusters) > 1 and adjusted_rand(found.label(points), again.label(rest)) > ALIKE


def _learn_amounts(model: CHC, spool: Spool, notes: list[str]) -> Learned:
    """Learn the logs of the long-tailed features, whose few large values squeeze the rest."""
    spreads = spool.spreads
    tailed = ", ".join(compress(spreads.names, spreads.tailed()))
    notes.append(f"Logs were taken of the long-tailed {tailed}; --scale only standardises.")
    # Sorted and then mixed, so that the file's order cannot matter if all rows are held.
    step = spool.rows * len(spreads.names) // MOST_HELD + 1
    held = np.concatenate([points[::step].copy() for points in spool.whole_points()])
    held = np.random.default_rng(0).permutation(held[np.lexsort(held.T)])
    of_logs = Spreads(spreads.names, [spreads.logged(held)])

    def scaled(points: Floats) -> Floats:
        return of_logs.standardized(spreads.logged(points))

    found = _clustered(model, [held] if step == 1 else spool.whole_points(), scaled)
    zeros, sample = spreads.often_zero(), held[:SEGMENT_ROWS]
    is_sound = not zeros.any() and len(found.clusters) <= (model.k or READABLE)
    if is_sound or _stand_apart(found.clusters) or _hold_up(found, model, scaled(sample), zeros):
        return found
    notes.append("No clear groups, so k-means cut the rows into segments; --k sets how many.")
    return _segmented(model, sample, scaled)


def learn(model: CHC, spool: Spool, scale: bool | None, notes: list[str]) -> Learned:
    """Have the model learn the table. `notes` is told what was done unasked, and why."""
    spreads = spool.spreads
    # An eps is in the file's own units, and so is a metric, so with either they are left alone.
    is_free = scale is None and model.eps is None and model.metric == "euclidean"
    if is_free and (imbalance := spreads.imbalance()):
        scale = True
        notes.append(f"Standardised, since {imbalance}; --no-scale keeps the units.")
        if model.threshold is None and spreads.are_amounts():
            return _learn_amounts(model, spool, notes)
    return _clustered(model, spool.whole_points(), spreads.standardized if scale else np.asarray)
