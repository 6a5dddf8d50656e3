"""A model's state as plain data, and that data as a file: see `docs/reference/format.md`."""

import json
import os
import zlib
from dataclasses import astuple, fields
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

import numpy as np

from chc_stream.files import replacing
from chc_stream.identity import Event, Ledger
from chc_stream.inputs.features import Features
from chc_stream.links import Links
from chc_stream.sub_clusters import SubClusters

if TYPE_CHECKING:
    from chc_stream.model import CHC

FORMAT, VERSION = "chc-model", 1
LEDGER_ARRAYS = ("ids", "labels", "counts", "reaches", "centers")
State = dict[str, Any]


class ModelFileError(ValueError):
    """A file is not a whole model that this version can open."""


def state_of(model: "CHC") -> State:
    """Return a header of plain values, and arrays. Nothing that reads have built is in it."""
    summary, ledger = model._summary, model._ledger
    points, weights, owners = summary.window()
    header = {
        "format": FORMAT,
        "version": VERSION,
        "parameters": model._get_params(),
        "features": model._features.names,
        "n_seen": summary.n_seen,
        "radius": summary.radius,
        "next_id": summary.next_id,
        "n_evicted": summary.n_evicted,
        "next_checkpoint": model._next_checkpoint,
        "warned": sorted(model._warned),
        "labelled_at": ledger.at,
        "next_label": ledger.next_label,
        "events": [astuple(event) for event in ledger.events],
    }
    return {
        "header": header,
        **{f"table_{f.name}": getattr(summary.settled, f.name) for f in fields(SubClusters)},
        **{f"links_{f.name}": getattr(summary.settled_links, f.name) for f in fields(Links)},
        **{f"ledger_{name}": getattr(ledger, name) for name in LEDGER_ARRAYS},
        "window_points": points,
        "window_weights": weights,
        "window_owners": owners,
    }


def _hashable(name: Any) -> Any:
    return tuple(map(_hashable, name)) if isinstance(name, list) else name


def _check(state: State, width: int, cap: int, stride: int) -> None:
    """Raise unless the parts of a state agree with each other."""

    def require(holds: Any, what: str) -> None:
        if not holds:
            raise ModelFileError(f"the model is damaged: its {what} do not fit the rest")

    header = state["header"]
    sizes: dict[str, int] = {}
    for name, array in state.items():
        if name == "header":
            continue
        group, _, part = name.partition("_")
        shape: tuple[int, ...] = (sizes.setdefault(group, len(array)),)
        if part in ("leaders", "offsets", "points"):
            shape += (width,)
        elif part == "centers":  # a sparse model may have widened since
            shape += (
                min(array.shape[1], width)
                if header["parameters"]["sparse"] or not len(array)
                else width,
            )
        kind = np.int64 if part in ("ids", "labels", "owners", "x", "y") else np.float64
        require(array.shape == shape and (array.dtype == kind or not array.size), name)
        require(not np.isnan(array).any() and (part == "reaches" or np.isfinite(array).all()), name)
        if part in ("counts", "hits") or name == "window_weights":
            require((array > 0).all(), name)

    x, y, owners = state["links_x"], state["links_y"], state["window_owners"]
    settled, n_seen = sizes["table"], header["n_seen"]
    opened = np.unique(owners[owners >= settled])
    require(((x >= 0) & (x < y) & (y < settled)).all(), "links")
    require((owners >= 0).all() and (opened == settled + np.arange(len(opened))).all(), "owners")
    require(bool(n_seen) <= settled + len(opened) <= min(cap, n_seen), "sub-clusters")
    for name, end in (
        ("table_ids", header["next_id"]),
        ("ledger_ids", header["next_id"] + len(opened)),
    ):
        require((np.diff(np.r_[-1, state[name], end]) > 0).all(), name)
    labels = state["ledger_labels"]
    require(((labels >= -1) & (labels < header["next_label"])).all(), "labels")
    counts = len(owners), header["labelled_at"], n_seen, header["next_checkpoint"] - 1
    require(all(type(count) is int and count >= 0 for count in counts), "counts")
    require(max(counts[:2]) <= n_seen < header["next_checkpoint"] <= n_seen + stride, "counts")
    require(0 <= header["radius"] < np.inf, "distances")


def restore(model: "CHC", state: State) -> None:
    """Make a blank object the model that `state` describes."""
    header = state["header"]
    if header["version"] > VERSION:
        raise ModelFileError(
            f"the model is in format version {header['version']}, and this chc reads up to "
            f"{VERSION}: upgrade chc to open it"
        )
    type(model).__init__(model, **header["parameters"])
    model._features = Features([_hashable(name) for name in header["features"]], model.sparse)
    model._next_checkpoint, model._warned = header["next_checkpoint"], set(header["warned"])
    events = tuple(
        Event(kind, at, label, tuple(rest)) for kind, at, label, rest in header["events"]
    )
    labelled = {name: state[f"ledger_{name}"] for name in LEDGER_ARRAYS}
    model._ledger = Ledger(header["labelled_at"], header["next_label"], events, **labelled)

    summary = model._summary
    table = SubClusters(*(state[f"table_{f.name}"] for f in fields(SubClusters)))
    links = Links(*(state[f"links_{f.name}"] for f in fields(Links)))
    window = state["window_points"], state["window_weights"], state["window_owners"]
    _check(state, model._features.width, summary.cap, model._stride)
    summary.restart(table, links, header["radius"], window)
    summary.n_seen, summary.next_id = header["n_seen"], header["next_id"]
    summary.n_evicted = header["n_evicted"]


def _plain(name: Any) -> Any:
    if isinstance(name, np.number | np.bool_):
        return name.item()
    raise ValueError(f"feature {name!r} cannot be saved: use text, numbers or tuples as names")


def write(state: State, path: str | os.PathLike[str]) -> None:
    header = np.frombuffer(json.dumps(state["header"], default=_plain).encode(), np.uint8)
    with replacing(path) as file:
        np.savez_compressed(file, **{**state, "header": header})


def read(model: "CHC", path: str | os.PathLike[str]) -> None:
    with open(path, "rb") as file:
        try:
            state = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            state["header"] = json.loads(state["header"].tobytes())
            if state["header"]["format"] != FORMAT:
                raise ValueError("it is another format")
            restore(model, state)
        except ModelFileError as error:
            raise ModelFileError(f"{path}: {error}") from None
        except (
            BadZipFile, zlib.error, EOFError, OSError, RuntimeError,
            LookupError, TypeError, ValueError, AttributeError,
        ) as error:  # fmt: skip
            message = f"{path} is not a saved chc model, or is cut short or damaged"
            raise ModelFileError(message) from error
