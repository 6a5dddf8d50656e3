"""The containers that rows come in, behind one face. Names are never dropped on the way."""

from collections.abc import Hashable, Iterable, Sequence, Set, Sized
from typing import Any, Protocol

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

# Attributes by which a table, or one of its rows, shows that it has names.
NAMED_TABLE = frozenset(["columns", "column_names", "schema", "coords"])
NAMED_ROW = ("keys", "_fields")
# Types that reach NumPy unchanged, with a null as NaN or None. A dictionary's null may not.
PLAIN = frozenset([
    nw.Boolean, nw.Float32, nw.Float64, nw.Int8, nw.Int16, nw.Int32, nw.Int64,
    nw.UInt8, nw.UInt16, nw.UInt32, nw.UInt64,
])  # fmt: skip


class Table(Protocol):
    """Unchecked cells. `names` is `None` if the columns have only an order."""

    shape: tuple[int, int]
    names: Sequence[Hashable] | None

    def block(self, rows: slice) -> NDArray[Any] | None:
        """Return these rows as one array, if that is quick and changes no cell's meaning."""

    def columns(self, rows: slice) -> Iterable[Any]:
        """Return these rows as an array or a list for each column."""


class Frame(Table):
    """A data frame in memory."""

    def __init__(self, frame: nw.DataFrame[Any]) -> None:
        self.frame, self.shape, self.names = frame, frame.shape, frame.columns
        self._plain = PLAIN.issuperset(map(type, frame.schema.dtypes()))

    def block(self, rows: slice) -> NDArray[Any] | None:
        if not self._plain:
            return None
        try:
            return np.asarray(self.frame[rows], float)
        except (TypeError, ValueError):  # a null that has no float
            return None

    def columns(self, rows: slice) -> Iterable[Any]:
        return map(cells_of, self.frame[rows].iter_columns())


class Array(Table):
    """An array of two dimensions, perhaps masked."""

    def __init__(self, array: NDArray[Any]) -> None:
        self._array, self.shape, self.names = array, (len(array), array.shape[1]), None

    def block(self, rows: slice) -> NDArray[Any]:
        return self._array[rows]

    def columns(self, rows: slice) -> Iterable[Any]:
        return self._array[rows].T


class Records(Table):
    """A structured array, whose fields are the columns."""

    def __init__(self, array: NDArray[Any], fields: Sequence[str]) -> None:
        self._columns = [array[field] for field in fields]
        self.shape, self.names = (len(array), len(fields)), fields
        for field, column in zip(fields, self._columns, strict=True):
            if column.ndim != 1:
                raise ValueError(f"feature {field!r} has more than one value in a row")

    def block(self, rows: slice) -> None:
        return None

    def columns(self, rows: slice) -> Iterable[Any]:
        return (column[rows] for column in self._columns)


class Rows(Table):
    """A list of sequences."""

    def __init__(self, rows: Sequence[Any]) -> None:
        self._rows, self.names = rows, None
        for i, row in enumerate(rows):
            if type(row) not in (list, tuple):
                _check_row(i, row)
            if len(row) != len(rows[0]):
                raise ValueError(f"row {i} has {len(row)} values, not {len(rows[0])}")
        self.shape = len(rows), len(rows[0]) if rows else 0

    def block(self, rows: slice) -> None:
        return None

    def columns(self, rows: slice) -> Iterable[Any]:
        return zip(*self._rows[rows], strict=True)


def _check_row(i: int, row: Any) -> None:
    if isinstance(row, np.void) or any(hasattr(row, name) for name in NAMED_ROW):
        raise ValueError(
            f"row {i} is a {type(row).__name__}, whose names would be lost: "
            "gather such rows in a data frame"
        )
    sized = isinstance(row, Sized) and getattr(row, "ndim", 1) == 1
    if not sized or isinstance(row, str | bytes | bytearray | Set):
        raise ValueError(f"row {i} is {row!r}, not a sequence of numbers")


def cells_of(column: Any) -> Any:
    """Return a series or the like as an array or a list, in which a null is no number."""
    if isinstance(column, list | tuple):
        return column
    series = nw.from_native(column, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return np.asanyarray(column)
    return series.to_numpy() if type(series.dtype) in PLAIN else series.to_list()


def as_table(X: Any) -> Table:
    """Recognise a container. One with names that cannot be read is refused."""
    if isinstance(X, list | tuple):
        return Rows(X)
    if not isinstance(X, np.ndarray):
        if hasattr(type(X), "__dask_graph__"):
            X = X.compute()
        if (frame := _as_frame(X)) is not None:
            return Frame(frame)
    array = X if np.ma.isMaskedArray(X) else np.asarray(X)
    if array.ndim == 1 and array.dtype.names:
        return Records(array, array.dtype.names)
    if array.ndim != 2:
        raise ValueError(
            "X must be a data frame, or have a row for each point and a column for each "
            f"feature; got {type(X).__name__} with {array.ndim} dimensions"
        )
    return Array(array)


def _as_frame(X: Any) -> nw.DataFrame[Any] | None:
    """Return whatever has named columns as a frame in memory; `None` if it has none."""
    known = nw.from_native(X, allow_series=True, pass_through=True)
    if isinstance(known, nw.DataFrame):
        return known
    if isinstance(known, nw.LazyFrame):
        return known.collect()
    if isinstance(known, nw.Series):
        if known.dtype != nw.Struct:
            return None
    elif NAMED_TABLE.isdisjoint(dir(X)):
        return None
    elif hasattr(X, "__arrow_c_stream__"):
        return nw.from_arrow(X, backend="pyarrow")
    raise ValueError(
        f"the columns of this {type(X).__name__} cannot be matched by name: "
        "convert it to a pandas, Polars or PyArrow frame"
    )
