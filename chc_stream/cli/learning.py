"""Learning a finished table: in its own units, standardised, or by the logs of its amounts."""

from collections.abc import Callable
from itertools import compress

import numpy as np

from chc_stream.arrays import Floats
from chc_stream.cli.gaps import is_whole
from chc_stream.cli.scaling import Spreads
from chc_stream.cli.spool import Spool
from chc_stream.model import CHC

Scaler = Callable[[Floats], Floats]

NEARLY_ALL = 0.9  # of the rows: a cluster this large tells nothing
FRAGMENTS = 50  # and nor do more clusters than this
MOST_SEGMENTS = 6


def _learned(model: CHC, spool: Spool, scaled: Scaler) -> CHC:
    model = model.clone()
    for batch in spool.read("learning"):
        model.learn_many(scaled(batch.points[is_whole(batch.points)]))
    return model


def _segmented(model: CHC, spool: Spool, notes: list[str]) -> tuple[CHC, Scaler]:
    """Learn the logs of the long-tailed features, whose few large values squeeze the rest."""
    spreads, logged = Spreads(names := spool.spreads.names), spool.spreads.logged
    for batch in spool.read("scaling"):
        spreads.add(logged(batch.points[is_whole(batch.points)]))

    def scaled(points: Floats) -> Floats:
        return spreads.standardized(logged(points))

    model = _learned(model, spool, scaled)
    tailed = ", ".join(compress(names, spool.spreads.long_tailed()))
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
    # An eps is in the file's own units, and so is a metric, so with either they are left alone.
    is_free = scale is None and model.eps is None and model.metric == "euclidean"
    if not is_free or not (imbalance := spreads.imbalance()):
        scaled: Scaler = spreads.standardized if scale else np.asarray
        return _learned(model, spool, scaled), scaled
    notes.append(f"Standardised, since {imbalance}; --no-scale keeps the units.")
    if model.threshold is None and spreads.long_tailed().any():
        trial = _learned(CHC(), spool, spreads.standardized)
        shares = [cluster.share for cluster in trial.describe()]
        if not 0 < len(shares) <= FRAGMENTS or shares[0] > NEARLY_ALL:
            return _segmented(model, spool, notes)
        if model.k is None:
            return trial, spreads.standardized
    return _learned(model, spool, spreads.standardized), spreads.standardized
