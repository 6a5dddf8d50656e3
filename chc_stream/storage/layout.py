"""The current format: a header of plain values, and named arrays."""

from dataclasses import astuple, fields, replace
from datetime import timedelta
from math import inf, isfinite, nan
from typing import Any

from chc_stream.identity import Clusters, Event
from chc_stream.inputs.features import Features
from chc_stream.inputs.metrics import Haversine
from chc_stream.inputs.scaling import Preparation, Scaling
from chc_stream.inputs.space import Space
from chc_stream.state import State
from chc_stream.summary.sub_clusters import SubClusters
from chc_stream.summary.summary import Moment, WeightedPoints

FORMAT, VERSION = "chc-model", 4
Saved = dict[str, Any]

ARRAYS = {
    "table": tuple(field.name for field in fields(SubClusters)),
    "window": ("points", "weights", "times"),
    "clusters": ("ids", "labels", "weights", "counts", "reaches", "centers", "variances"),
    "scaling": ("scales", "origin", "sums", "squares"),
    "preparation": ("scales", "shifts"),
}


def _moment(at: Moment) -> list[float | None]:
    return [at[0], at[1] if isfinite(at[1]) else None]


def _from_moment(at: list[Any]) -> Moment:
    return at[0], nan if at[1] is None else float(at[1])


def flatten(parameters: dict[str, Any], state: State, warned: set[str]) -> Saved:
    """Return all that a model has learned, and none of what is only kept for speed."""
    space, summary, clusters = state.space, state.summary, state.clusters
    if isinstance(half_life := parameters["half_life"], timedelta):
        parameters = {**parameters, "half_life": {"seconds": half_life.total_seconds()}}
    header = {
        "format": FORMAT,
        "version": VERSION,
        "parameters": parameters,
        "features": space.features.names,
        "categories": space.features.categories,
        "longitude_first": space.metric.longitude_first,
        "time_kind": space.time_kind,
        "now": _moment(summary.now),
        "flushed_at": _moment(summary.flushed_at),
        "cap": summary.cap,
        "next_id": summary.next_id,
        "next_checkpoint": state.next_checkpoint,
        "next_time": state.next_time if isfinite(state.next_time) else None,
        "labelled_at": _moment(clusters.at),
        "next_choice": state.next_choice,
        "earliest_choice": state.earliest_choice,
        "margin": clusters.margin,
        "dimension": clusters.dimension,
        "by_k_means": clusters.by_k_means,
        "next_label": clusters.next_label,
        "events": [astuple(event) for event in clusters.events],
        "warned": sorted(warned),
    }
    (window, owners), unscaled = summary.whole_window(), Scaling.empty()
    parts = {
        "table": summary.flushed,
        "window": window,
        "clusters": clusters,
        "scaling": space.scaling or unscaled,
        "preparation": space.preparation or Preparation(unscaled.scales, unscaled.scales),
    }
    return {
        "header": header,
        **{f"{part}_{name}": getattr(parts[part], name) for part in parts for name in ARRAYS[part]},
        "window_owners": owners,
        "arrivals": state.arrivals,
        **summary.own_parts(),
    }


def parameters_of(saved: Saved) -> dict[str, Any]:
    parameters = saved["header"]["parameters"]
    if isinstance(half_life := parameters["half_life"], dict):
        return {**parameters, "half_life": timedelta(seconds=half_life["seconds"])}
    return parameters


def _hashable(name: Any) -> Any:
    return tuple(map(_hashable, name)) if isinstance(name, list) else name


def _part(saved: Saved, part: str) -> dict[str, Any]:
    return {name: saved[f"{part}_{name}"] for name in ARRAYS[part]}


def space_of(saved: Saved, empty: Space) -> Space:
    header = saved["header"]
    if not header["now"][0]:
        return empty
    names = [_hashable(name) for name in header["features"]]
    is_on_globe = header["parameters"].get("metric") == "haversine"
    return Space(
        Features(names, empty.features.sparse, header["categories"]),
        Haversine(header["longitude_first"]) if is_on_globe else empty.metric,
        empty.scaling and Scaling(**_part(saved, "scaling"), count=header["now"][0]),
        Preparation(**_part(saved, "preparation")) if len(saved["preparation_scales"]) else None,
        header["time_kind"],
    )


def rebuild(saved: Saved, empty: State) -> State:
    """Undo `flatten`. The data is taken as checked."""
    header, space, owners = saved["header"], space_of(saved, empty.space), saved["window_owners"]
    summary = replace(
        empty.summary,
        cap=header["cap"],
        flushed=SubClusters(**_part(saved, "table")),
        flushed_at=_from_moment(header["flushed_at"]),
        window=((WeightedPoints(**_part(saved, "window")), owners),) if len(owners) else (),
        now=_from_moment(header["now"]),
        next_id=header["next_id"],
    )
    events = (Event(kind, at, a, tuple(rest), time) for kind, at, a, rest, time in header["events"])
    clusters = Clusters(
        _from_moment(header["labelled_at"]),
        tuple(events),
        **_part(saved, "clusters"),
        next_label=header["next_label"],
        margin=header["margin"],
        dimension=header["dimension"],
        by_k_means=header["by_k_means"],
    )
    return State(
        space,
        summary.with_own_parts(saved),
        replace(clusters, centers=clusters.centers.reshape(len(clusters.ids), space.width)),
        saved["arrivals"],
        header["next_checkpoint"],
        -inf if header["next_time"] is None else header["next_time"],
        header["next_choice"],
        header["earliest_choice"],
    )
