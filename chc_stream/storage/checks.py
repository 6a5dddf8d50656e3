"""Whether the parts of a saved model agree with each other. One that does not could hang."""

from collections.abc import Iterator

import numpy as np

from chc_stream.state import State
from chc_stream.storage.layout import ARRAYS, Saved, space_of
from chc_stream.summary.folding import OPENS, Folding

WIDE = ("leaders", "offsets", "points", "centers")
WHOLE = ("ids", "labels", "x", "y", "owners")


def _misshapen(saved: Saved, width: int) -> Iterator[str]:
    for group, names in ARRAYS.items():
        size = len(saved[f"{group}_{names[0]}"])
        for name in (*names, "owners") if group == "window" else names:
            array = saved[f"{group}_{name}"]
            shape = (size, width) if name in WIDE else (size, 2) if "seen" in name else (size,)
            if len(array) != size or (size and array.shape != shape):
                yield f"{group}_{name}"
            elif size:
                known = array[:, 0] if "seen" in name else array  # a time may be NaN
                if (
                    array.dtype != (np.int64 if name in WHOLE else np.float64)
                    or (name != "times" and np.isnan(known).any())
                    or (name != "reaches" and np.isinf(array).any())
                    or (name in ("counts", "sizes", "scales") and array.min() <= 0)
                    or (group == "window" and name == "weights" and array.min() <= 0)
                ):
                    yield f"{group}_{name}"


def faults(saved: Saved, empty: State) -> Iterator[str]:
    """Name the parts that do not fit. Only the first can be trusted."""
    header, space = saved["header"], space_of(saved, empty)
    yield from _misshapen(saved, space.width)
    x, y, owners = saved["links_x"], saved["links_y"], saved["window_owners"]
    settled, n_seen, labels = len(saved["table_ids"]), header["now"][0], saved["clusters_labels"]
    moments = [header[name][0] for name in ("settled_at", "labelled_at")]
    counts = [*moments, n_seen]
    counts += [header[name] for name in ("next_checkpoint", "next_choice", "rest_until", "cap")]
    arrivals = saved["arrivals"]
    opened = np.unique(owners[owners >= settled])
    led = (owners >= 0).all() and (opened == settled + np.arange(len(opened))).all()
    largest_cap, taken = empty.summary.cap, saved["taken"]
    if isinstance(empty.summary, Folding):
        largest_cap = empty.summary.largest_cap
        if header["version"] > 1:
            led, opened = not len(opened) and (owners >= OPENS).all(), owners[owners == OPENS]
            tallied = len(taken) == settled + 1 and taken[OPENS] == len(opened) and taken.min() >= 0
            led = led and (tallied if len(owners) else not len(taken))
    holds = {
        "counts": all(type(count) is int for count in counts)
        and 0 <= min(moments) <= max(moments) <= n_seen == moments[0] + len(owners)
        and n_seen < header["next_checkpoint"] <= n_seen + empty.summary.stride,
        "links": ((x >= 0) & (x < y) & (y < settled)).all(),
        "owners": led,
        "sub-clusters": bool(n_seen) <= settled + len(opened) <= min(header["cap"], n_seen)
        and empty.summary.cap <= header["cap"] <= largest_cap,
        "ids": all(
            (np.diff(np.r_[-1, saved[name], header["next_id"] + more]) > 0).all()
            for name, more in (("table_ids", 0), ("clusters_ids", len(opened)))
        ),
        "labels": ((labels >= -1) & (labels < header["next_label"])).all(),
        "distances": all(
            (saved[name] >= 0).all()
            for name in ("table_radii", "table_variances", "clusters_reaches", "clusters_variances")
        )
        and header["margin"] >= 1,
        "arrivals": arrivals.shape == (len(arrivals), space.width)
        and arrivals.dtype == np.float64
        and np.isfinite(arrivals).all()
        and len(arrivals) <= (n_seen - moments[1]) * bool(len(labels)),
        "scales": len(saved["scaling_scales"]) == (space.width if space.scaling else 0),
    }
    yield from (part for part, fits in holds.items() if not fits)
