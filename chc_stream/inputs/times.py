"""Times become seconds, and back."""

from datetime import UTC, date, datetime, timedelta
from math import nan
from typing import Any, Literal

import numpy as np

from chc_ref.points import in_range
from chc_stream.arrays import Floats
from chc_stream.inputs.cells import checked_column

Kind = Literal["a number", "a time without a zone", "a time with a zone"]
EPOCH = datetime(1970, 1, 1)
MOST_SECONDS = 1e11  # 3,000 years: a Unix time in milliseconds would fade all else to nothing


def _in_range(seconds: Any, what: str) -> float:
    return in_range(seconds, f"{what} in seconds", -MOST_SECONDS, MOST_SECONDS)


def one_time(t: Any, what: str = "t") -> tuple[float, Kind]:
    """Return a time in seconds, and its kind."""
    if isinstance(t, date | np.datetime64) and t != t:
        raise ValueError(f"{what} is NaT, not a time")
    if isinstance(t, np.datetime64):
        seconds = t.astype("datetime64[us]").astype(np.int64) / 1e6
        return _in_range(seconds, what), "a time without a zone"
    if not isinstance(t, date):
        if isinstance(t, str) or t is None:
            raise ValueError(f"{what} must be a datetime or a number of seconds, not {t!r}")
        return _in_range(t, what), "a number"
    if not isinstance(t, datetime):
        t = datetime(t.year, t.month, t.day)
    zoned = t.utcoffset() is not None
    microseconds = (t - (EPOCH.replace(tzinfo=UTC) if zoned else EPOCH)) // timedelta(
        microseconds=1
    )
    kind: Kind = "a time with a zone" if zoned else "a time without a zone"
    return _in_range(microseconds / 1e6, what), kind


def many_times(t: Any, size: int) -> tuple[Floats, Kind | None]:
    """Return a checked time for each row, from `None`, one time, or one for each."""
    if t is None:
        return np.broadcast_to(nan, size), None
    if not hasattr(t, "__len__") or isinstance(t, str):
        seconds, kind = one_time(t)
        return np.broadcast_to(seconds, size), kind
    if hasattr(t, "to_pylist") and t.null_count:  # on its way to NumPy, Arrow may fill a null in
        t = t.to_pylist()
    elif np.ma.is_masked(t):
        t = t.tolist()
    # A column with a zone would lose it, or become objects, on its way to NumPy.
    of_column = getattr(t, "dtype", getattr(t, "type", None))
    zoned = getattr(of_column, "tz", None) or getattr(of_column, "time_zone", None)
    cells = np.asanyarray(t, "datetime64[us]" if zoned else None)
    if cells.shape != (size,):
        raise ValueError(f"t has shape {cells.shape}, but X has {size} rows")
    if cells.dtype.kind in "iuf":
        return checked_column(cells, "t in seconds", 0, -MOST_SECONDS, MOST_SECONDS), "a number"
    if cells.dtype.kind == "M" and not np.isnat(cells).any():
        every = cells.astype("datetime64[us]").astype(np.int64) / 1e6
        every = checked_column(every, "t in seconds", 0, -MOST_SECONDS, MOST_SECONDS)
        return every, "a time with a zone" if zoned else "a time without a zone"
    times, kinds = zip(
        *(one_time(cell, f"row {i}, t") for i, cell in enumerate(cells)), strict=True
    )
    if len(set(kinds)) > 1:
        raise ValueError(f"t mixes {' and '.join(sorted(set(kinds)))}")
    return np.array(times), kinds[0]


def as_given(seconds: float, kind: Kind | None) -> datetime | float:
    """Return a time of the kind that the caller gave. One with a zone comes back in UTC."""
    if kind == "a number":
        return seconds
    time = EPOCH + timedelta(seconds=seconds)
    return time.replace(tzinfo=UTC) if kind == "a time with a zone" else time
