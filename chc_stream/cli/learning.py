"""Learning a finished table: in its own units, standardised, or by the logs of its amounts."""

from collections.abc import Callable, Iterable
from itertools import compress

import numpy as np

from chc_stream.arrays import Floats
from chc_stream.cli.scaling import Spreads
from chc_stream.cli.spool import Spool
from chc_stream.model import CHC

Scaler = Callable[[Floats], Floats]
Blocks = Callable[[], Iterable[Floats]]  # each call reads the table anew

NEARLY_ALL = 0.9  # of the rows: a cluster this large tells nothing
FRAGMENTS = 50  # and nor do more clusters than this
MOST_SEGMENTS = 6
MOST_HELD = 2_000_000  # cells


def _learned(model: CHC, blocks: Blocks, scaled: Scaler) -> CHC:
    model = model.clone()
    for points in blocks():
        model.learn_many(scaled(points))
    return model


def _in_fixed_order(spool: Spool) -> Blocks:
    """Sort and then mix the rows, if memory allows, so that the file's order cannot matter."""
    if spool.rows * len(spool.spreads.names) > MOST_HELD:
        return spool.whole_points
    points = np.concatenate(list(spool.whole_points()))
    points = np.random.default_rng(0).permutation(points[np.lexsort(points.T)])
    return lambda: [points]


def _segmented(
    model: CHC, blocks: Blocks, spreads: Spreads, notes: list[str]
) -> tuple[CHC, Scaler]:
    """Learn the logs of the long-tailed features, whose few large values squeeze the rest."""
    of_logs = Spreads(spreads.names, map(spreads.logged, blocks()))

    def scaled(points: Floats) -> Floats:
        return of_logs.standardized(spreads.logged(points))

    model = _learned(model, blocks, scaled)
    tailed = ", ".join(compress(spreads.names, spreads.long_tailed()))
    notes.append(
        f"That gave no useful clusters, so logs were taken of the long-tailed {tailed}; "
        "--scale only standardises."
    )
    # Among logs, each pattern of zeros stands apart: too many to read, and the small ones fickle.
    if model.k is None and (found := model.n_clusters) > MOST_SEGMENTS:
        model.mutate({"k": MOST_SEGMENTS})
        notes.append(f"{found:,} clusters were joined into {MOST_SEGMENTS}; --k sets the number.")
    return model, scaled


def learn(model: CHC, spool: Spool, scale: bool | None, notes: list[str]) -> tuple[CHC, Scaler]:
    """Return a model that has learned the table, and how it was scaled. `notes` is told why."""
    spreads = spool.spreads
    blocks: Blocks = spool.whole_points
    # An eps is in the file's own units, and so is a metric, so with either they are left alone.
    is_free = scale is None and model.eps is None and model.metric == "euclidean"
    if not is_free or not (imbalance := spreads.imbalance()):
        scaled: Scaler = spreads.standardized if scale else np.asarray
        return _learned(model, blocks, scaled), scaled
    notes.append(f"Standardised, since {imbalance}; --no-scale keeps the units.")
    if model.threshold is None and spreads.long_tailed().any():
        # Amounts seldom have clear gaps, so the order of the rows could sway the cut.
        blocks = _in_fixed_order(spool)
        spreads = Spreads(spreads.names, blocks())
        trial = _learned(CHC(), blocks, spreads.standardized)
        shares = [cluster.share for cluster in trial.describe()]
        if not 0 < len(shares) <= FRAGMENTS or shares[0] > NEARLY_ALL:
            return _segmented(model, blocks, spreads, notes)
        if model.k is None:
            return trial, spreads.standardized
    return _learned(model, blocks, spreads.standardized), spreads.standardized
