"""From the constructor's checked parameters to an empty learner, with its summary."""

from datetime import timedelta
from math import inf
from typing import Any

import numpy as np

from chc_ref.points import in_range
from chc_stream.choice import Constraints
from chc_stream.inputs.features import Features
from chc_stream.inputs.metrics import METRICS
from chc_stream.inputs.scaling import Scaling
from chc_stream.inputs.space import Space
from chc_stream.learner import Learner
from chc_stream.live_learner import LiveLearner
from chc_stream.paper_learner import PaperLearner
from chc_stream.paper_rule import PaperSummary
from chc_stream.state import State
from chc_stream.summary.folding import FoldingSummary
from chc_stream.summary.sub_clusters import SubClusters
from chc_stream.summary.summary import Fading, Summary

AUTOMATIC_CAP, GROWN_CAP, GIVEN_CAP, LARGEST_CAP = 1500, 6000, 10_000, 100_000
AUTOMATIC_WINDOW, GIVEN_WINDOW, LARGEST_WINDOW = 8192, 4096, 10_000_000
MOST_CLUSTERS = 1000


def whole(value: Any, name: str, low: int, high: int) -> int:
    if not (number := in_range(value, name, low, high)).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value}")
    return int(number)


def checked(**given: Any) -> dict[str, Any]:
    """Return the parameters of `CHC` as plain values, or raise an error that names one."""
    p = dict(given)
    for name in "sparse", "relative", "scale":
        p[name] = bool(p[name])
    p["reach"] = in_range(p["reach"], "reach")
    if p["eps"] is not None:
        p["eps"] = in_range(p["eps"], "eps")
    if p["threshold"] is not None:
        p["threshold"] = in_range(p["threshold"], "threshold", low=0)
    if isinstance(p["half_life"], np.timedelta64):
        p["half_life"] = p["half_life"].astype("timedelta64[us]").item() or timedelta(0)
    if isinstance(p["half_life"], timedelta):
        p["half_life"] = timedelta(seconds=in_range(p["half_life"].total_seconds(), "half_life"))
    elif p["half_life"] is not None:
        p["half_life"] = in_range(p["half_life"], "half_life")
    if p["window"] is None:
        p["window"] = AUTOMATIC_WINDOW if p["eps"] is None else GIVEN_WINDOW
    p["window"] = whole(p["window"], "window", 1, LARGEST_WINDOW)
    if p["max_sub_clusters"] is not None:
        p["max_sub_clusters"] = whole(p["max_sub_clusters"], "max_sub_clusters", 10, LARGEST_CAP)
    if p["k"] is not None:
        p["k"] = whole(p["k"], "k", 1, min(_cap(p) // 2, MOST_CLUSTERS))

    if p["k"] is not None and p["threshold"] is not None:
        raise ValueError("give k or threshold, not both: each decides the merge")
    if not p["relative"] and (p["eps"] is None or p["threshold"] is None):
        raise ValueError("relative=False needs both eps and threshold")
    if not isinstance(p["metric"], str) or p["metric"] not in METRICS:
        raise ValueError(f"metric must be one of {', '.join(METRICS)}, not {p['metric']!r}")
    if p["scale"] and p["metric"] != "euclidean":
        raise ValueError(f"scale=True would distort metric={p['metric']!r}: give one or the other")
    if p["sparse"] and p["metric"] == "haversine":
        raise ValueError('metric="haversine" needs both its features, so it cannot be sparse')
    return p


def _cap(p: dict[str, Any]) -> int:
    return p["max_sub_clusters"] or (AUTOMATIC_CAP if p["eps"] is None else GIVEN_CAP)


def empty_learner(p: dict[str, Any]) -> Learner:
    features, metric = Features([], p["sparse"]), METRICS[p["metric"]]
    space = Space(features, metric, Scaling.empty().pad(features.width) if p["scale"] else None)
    half_life = p["half_life"]
    timed = isinstance(half_life, timedelta)
    common: dict[str, Any] = {
        "cap": _cap(p),
        "window_size": p["window"],
        "fading": Fading(half_life.total_seconds() if timed else half_life or inf, timed),
        "flushed": SubClusters.empty(np.arange(0), np.empty((0, space.width)), 0, np.arange(0)),
    }
    eps = metric.chord(p["eps"] or 0)
    summary: Summary = FoldingSummary(**common, largest_cap=p["max_sub_clusters"] or GROWN_CAP)
    if eps:
        summary = PaperSummary(**common, largest_cap=_cap(p), eps=eps, reach=p["reach"])
    state = State.empty(space, summary)
    if eps and p["threshold"] is not None:
        return PaperLearner(state, p["threshold"], p["relative"], p["reach"])
    return LiveLearner(state, Constraints(p["k"], p["threshold"], p["reach"], eps))
