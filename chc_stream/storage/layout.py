"""The current format: a header of plain values, and named arrays."""

from dataclasses import astuple, replace
from datetime import timedelta
from math import inf, isfinite, nan
from typing import Any

import numpy as np

from chc_stream.identity import Clusters, Event
from chc_stream.inputs.scaling import Scaling
from chc_stream.inputs.space import Space
from chc_stream.state import State
from chc_stream.summary.fixed import FixedRadius
from chc_stream.summary.folding import Folding
from chc_stream.summary.links import Links
from chc_stream.summary.sub_clusters import SubClusters
from chc_stream.summary.summary import Rows

FORMAT, VERSION = "chc-model", 4
Saved = dict[str, Any]

ARRAYS = {
    "table": (
        "ids", "leaders", "radii", "offsets", "counts", "sizes", "variances",
        "first_seen", "last_seen",
    ),
    "links": ("x", "y", "weights"),
    "window": ("points", "weights", "times"),
    "clusters": ("ids", "labels", "counts", "reaches", "centers", "variances"),
    "scaling": ("scales", "origin", "sums", "squares"),
}  # fmt: skip


def _moment(at: tuple[int, float]) -> list[float | None]:
    return [at[0], at[1] if isfinite(at[1]) else None]


def _from_moment(at: list[Any]) -> tuple[int, float]:
    return at[0], nan if at[1] is None else float(at[1])


def flattened(parameters: dict[str, Any], state: State, warned: set[str]) -> Saved:
    """Return all that a model has learned, and nothing that reads have built."""
    space, summary, clusters = state.space, state.summary, state.clusters
    if isinstance(half_life := parameters["half_life"], timedelta):
        parameters = {**parameters, "half_life": {"seconds": half_life.total_seconds()}}
    scaling, (rows, owners) = space.scaling or Scaling.empty(), summary.unsettled()
    fixed = summary if isinstance(summary, FixedRadius) else None
    taken = summary.taken if isinstance(summary, Folding) else None
    header = {
        "format": FORMAT,
        "version": VERSION,
        "parameters": parameters,
        "features": space.features.names,
        "time_kind": space.time_kind,
        "now": _moment(summary.now),
        "settled_at": _moment(summary.settled_at),
        "cap": summary.cap,
        "next_id": summary.next_id,
        "n_evicted": fixed.n_evicted if fixed else 0,
        "next_checkpoint": state.next_checkpoint,
        "next_time": state.next_time if isfinite(state.next_time) else None,
        "labelled_at": _moment(clusters.at),
        "next_choice": state.next_choice,
        "rest_until": state.rest_until,
        "margin": clusters.margin,
        "next_label": clusters.next_label,
        "events": [astuple(event) for event in clusters.events],
        "warned": sorted(warned),
    }
    parts = {
        "table": summary.settled,
        "links": fixed.settled_links if fixed else Links.empty(),
        "window": rows,
        "clusters": clusters,
        "scaling": scaling,
    }
    return {
        "header": header,
        **{
            f"{group}_{name}": getattr(parts[group], name)
            for group in ARRAYS
            for name in ARRAYS[group]
        },
        "window_owners": owners,
        "taken": np.empty(0, np.int64) if taken is None else taken,
        "arrivals": state.arrivals,
    }


def parameters_of(saved: Saved) -> dict[str, Any]:
    parameters = saved["header"]["parameters"]
    if isinstance(half_life := parameters["half_life"], dict):
        return {**parameters, "half_life": timedelta(seconds=half_life["seconds"])}
    return parameters


def _hashable(name: Any) -> Any:
    return tuple(map(_hashable, name)) if isinstance(name, list) else name


def space_of(saved: Saved, empty: State) -> Space:
    header = saved["header"]
    names = [_hashable(name) for name in header["features"]]
    return empty.space.including(names, header["time_kind"]) if header["now"][0] else empty.space


def rebuilt(saved: Saved, empty: State) -> State:
    """Undo `flattened`. The data is taken as checked."""
    header, space = saved["header"], space_of(saved, empty)

    def part(group: str) -> dict[str, Any]:
        return {name: saved[f"{group}_{name}"] for name in ARRAYS[group]}

    if space.scaling:
        space = replace(space, scaling=Scaling(**part("scaling"), count=header["now"][0]))
    owners = saved["window_owners"]
    summary = replace(
        empty.summary,
        cap=header["cap"],
        settled_at=_from_moment(header["settled_at"]),
        window=((Rows(**part("window")), owners),) if len(owners) else (),
        now=_from_moment(header["now"]),
        next_id=header["next_id"],
    )
    if isinstance(summary, FixedRadius):
        summary = replace(
            summary, settled_links=Links(**part("links")), n_evicted=header["n_evicted"]
        )
    elif isinstance(summary, Folding) and len(saved["taken"]):
        summary = replace(summary, taken=saved["taken"])
    clusters = Clusters(
        _from_moment(header["labelled_at"]),
        tuple(
            Event(kind, at, label, tuple(rest), time)
            for kind, at, label, rest, time in header["events"]
        ),
        **part("clusters"),
        next_label=header["next_label"],
        margin=header["margin"],
    )
    return State(
        space,
        summary.restarted(SubClusters(**part("table"))),
        replace(clusters, centers=clusters.centers.reshape(len(clusters.ids), space.width)),
        saved["arrivals"],
        header["next_checkpoint"],
        -inf if header["next_time"] is None else header["next_time"],
        header["next_choice"],
        header["rest_until"],
    )
