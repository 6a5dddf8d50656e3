"""Whether the parts of a saved model agree with each other. One that does not could hang."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from chc_stream.state import State
from chc_stream.storage.layout import ARRAYS, Saved, space_of

WIDE = ("leaders", "offsets", "points", "centers", "arrivals")
WHOLE = ("ids", "examples", "labels", "owners", "x", "y")
POSITIVE = ("weights", "counts", "scales")
NOT_NEGATIVE = ("examples", "radii", "variances", "reaches", "shifts")


def _is_sound(name: str, array: Any, size: int, width: int) -> bool:
    if not size:
        return not len(array)
    shape = (size, width) if name in WIDE else (size, 2) if "seen" in name else (size,)
    return bool(
        array.shape == shape
        and array.dtype == (np.int64 if name in WHOLE else np.float64)
        and (name == "times" or not np.isnan(array[:, 0] if "seen" in name else array).any())
        and (name == "reaches" or not np.isinf(array).any())
        and (name not in POSITIVE or array.min() > 0)
        and (name not in NOT_NEGATIVE or array.min() >= 0)
    )


def faults(saved: Saved, empty: State) -> Iterator[str]:
    """Name the parts that do not fit. Only the first can be trusted.

    Links and the window's owners are checked by the summary that they belong to.
    """
    header, space = saved["header"], space_of(saved, empty.space)
    parts = ARRAYS | {"window": (*ARRAYS["window"], "owners")}
    if "links_x" in saved:
        parts["links"] = "x", "y", "weights"
    for part, names in parts.items():
        size = len(saved[f"{part}_{names[0]}"])
        for name in names:
            if not _is_sound(name, saved[f"{part}_{name}"], size, space.width):
                yield f"{part}_{name}"

    n_seen, flushed_at, labelled_at = (header[at][0] for at in ("now", "flushed_at", "labelled_at"))
    plans = [header[name] for name in ("next_checkpoint", "next_choice", "earliest_choice", "cap")]
    size, waiting = len(saved["table_ids"]), len(saved["window_owners"])
    labels, arrivals = saved["clusters_labels"], saved["arrivals"]
    holds = {
        "counts": all(type(count) is int for count in (n_seen, flushed_at, labelled_at, *plans))
        and 0 <= labelled_at <= n_seen == flushed_at + waiting
        and n_seen < header["next_checkpoint"] <= n_seen + empty.summary.flush_interval,
        "sub-clusters": bool(flushed_at) <= size <= min(header["cap"], flushed_at)
        and empty.summary.cap <= header["cap"] <= empty.summary.largest_cap,
        "ids": all(
            (np.diff(np.r_[-1, saved[name], header["next_id"] + more]) > 0).all()
            for name, more in (("table_ids", 0), ("clusters_ids", waiting))
        ),
        "labels": ((labels >= -1) & (labels < header["next_label"])).all(),
        "arrivals": _is_sound("arrivals", arrivals, len(arrivals), space.width)
        and arrivals.shape[1:] == (space.width,)
        and len(arrivals) <= (n_seen - labelled_at) * bool(len(labels))
        and min(header["margin"], header["dimension"]) > 0,
        "scales": len(saved["scaling_scales"]) == (space.width if space.scaling else 0)
        and len(saved["preparation_scales"]) in (0, space.width),
    }
    yield from (part for part, fits in holds.items() if not fits)
