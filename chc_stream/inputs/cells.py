"""Cells become floats: all at once if they are plainly numbers, else one by one."""

from typing import Any

import narwhals as nw
import numpy as np

from chc_ref.points import LARGEST, in_range
from chc_stream.arrays import Floats
from chc_stream.inputs.features import REAL

# Types that reach NumPy unchanged, with a null as NaN or None. A dictionary's null may not.
PLAIN = frozenset([
    nw.Boolean, nw.Float32, nw.Float64, nw.Int8, nw.Int16, nw.Int32, nw.Int64,
    nw.UInt8, nw.UInt16, nw.UInt32, nw.UInt64,
])  # fmt: skip


def cells_of(column: Any) -> Any:
    """Return a series or the like as an array or a list, in which a null is no number."""
    if isinstance(column, list | tuple):
        return column
    series = nw.from_native(column, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return np.asanyarray(column)
    return series.to_numpy() if type(series.dtype) in PLAIN else series.to_list()


def floats_within(cells: Any, low: float, high: float) -> Floats | None:
    """Convert an array or a flat list at once; `None` if any cell needs a closer look."""
    if cells is None or np.ma.is_masked(cells):
        return None
    if isinstance(cells, np.ndarray):
        plain = cells.dtype.kind in "biuf" or REAL.issuperset(map(type, cells.flat))
    else:
        plain = REAL.issuperset(map(type, cells))
    if not plain:
        return None
    try:
        with np.errstate(over="ignore"):
            values = np.asarray(cells, float)
    except OverflowError:
        return None
    return values if values.min(initial=low) >= low and values.max(initial=high) <= high else None


def checked_column(
    cells: Any, what: str, first_row: int, low: float = -LARGEST, high: float = LARGEST
) -> Floats:
    """Convert one column, or raise an error that names the row."""
    if (values := floats_within(cells, low, high)) is not None:
        return values
    numbers = []
    for i, cell in enumerate(cells, first_row):
        if cell is np.ma.masked:
            raise ValueError(f"row {i}, {what} is masked, not a number")
        numbers.append(in_range(cell, f"row {i}, {what}", low, high))
    return np.array(numbers)
