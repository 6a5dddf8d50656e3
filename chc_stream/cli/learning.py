"""Learning a finished table: how its features are prepared, and in what order its rows go in."""

from itertools import compress

import numpy as np

from chc_stream.arrays import Floats
from chc_stream.cli.spool import Spool
from chc_stream.imputation import fill_gaps, is_whole
from chc_stream.inputs.features import Features
from chc_stream.inputs.scaling import Preparation, is_long_tailed, varies
from chc_stream.model import CHC

LOPSIDED = 10  # past this ratio of spreads, the narrower feature counts for next to nothing


def _preparation(
    sample: Floats, features: Features, scale: bool | None, notes: list[str]
) -> Preparation | None:
    """If `scale` is `None`, decide from the sample, and say why in `notes`."""
    names, numeric = features.names, features.is_numeric
    logged = np.zeros(len(names), bool)
    if scale is None:
        logged = numeric & [is_long_tailed(column) for column in sample.T]
        spreads = np.nanstd(sample, axis=0)
        spreads[~(numeric & varies(spreads, np.nanmean(sample, axis=0)))] = 0
        wide, narrow = spreads.argmax(), np.where(spreads > 0, spreads, np.inf).argmin()
        if logged.any():
            tailed = ", ".join(compress(map(str, names), logged))
            why = f"after taking logs of the long-tailed {tailed}"
        elif spreads[wide] > LOPSIDED * spreads[narrow]:
            ratio = spreads[wide] / spreads[narrow]
            why = f"since {names[wide]} spreads {ratio:,.0f} times as far as {names[narrow]}"
        elif features.categories and numeric.any():
            why = "to be on a par with the categories"
        else:
            return None
        notes.append(f"Standardised, {why}; --no-scale keeps the units.")
    return None if scale is False else Preparation.fit(sample, logged, numeric)


def learn(model: CHC, spool: Spool, scale: bool | None, notes: list[str]) -> None:
    """Have an empty model learn the table."""
    reader, learner = spool.reader, model._learner
    reader.require_whole_rows(spool.rows)
    # An eps is in the file's own units, and so is a metric, so with either they are left alone.
    if scale is None and (model.eps is not None or model.metric != "euclidean"):
        scale = False
    features = reader.features
    learner.start_with(features, _preparation(spool.sample, features, scale, notes))

    for chunk in spool.read("learning"):
        model.learn_many(chunk.points[is_whole(chunk.points)])
    if reader.rows_with_gaps:
        centers = learner.state.summary.table.centers
        for chunk in spool.read("learning"):
            filled = fill_gaps(chunk.points[~is_whole(chunk.points)], learner.space, centers)
            model.learn_many(filled[is_whole(filled)])
    model.mutate({})  # choose afresh, so that it does not matter where the chunks ended
