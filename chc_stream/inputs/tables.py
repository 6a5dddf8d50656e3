"""The containers that rows come in, behind one face. Names are never dropped on the way."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set, Sized
from typing import Any, NamedTuple, cast

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import sparray, spmatrix

from chc_stream.inputs.cells import PLAIN, cells_of
from chc_stream.inputs.features import category_name

# Attributes by which a table, or one of its rows, shows that it has names.
NAMED_TABLE = frozenset(["columns", "column_names", "schema", "coords"])
NAMED_ROW = ("keys", "_fields")


class Table(NamedTuple):
    """Unchecked cells. Each function takes a slice of the rows."""

    shape: tuple[int, ...]
    names: Sequence[Hashable] | None  # `None` if the columns have only an order
    columns: Callable[[slice], Iterable[Any]]  # gives an array or a list for each
    block: Callable[[slice], NDArray[Any] | None] = lambda _: None  # one array, if that is quick
    frame: nw.DataFrame[Any] | None = None


def as_table(X: Any, categories: Mapping[str, Sequence[str]]) -> Table:
    """Recognise a container. One with names that cannot be read is refused."""
    if isinstance(X, list | tuple):
        return _of_rows(X)
    if isinstance(X, sparray | spmatrix):
        matrix: Any = cast(Any, X).tocsr()
        return _of_array(matrix.shape, lambda rows: matrix[rows].toarray())
    if not isinstance(X, np.ndarray):
        if hasattr(type(X), "__dask_graph__"):
            X = X.compute()
        if (frame := _as_frame(X)) is not None:
            return _of_frame(frame, categories)
    array = X if np.ma.isMaskedArray(X) else np.asarray(X)
    if array.ndim == 1 and (fields := array.dtype.names):
        if nested := [field for field in fields if array[field].ndim != 1]:
            raise ValueError(f"feature {nested[0]!r} has more than one value in a row")
        shape = len(array), len(fields)
        return Table(shape, fields, lambda rows: (array[field][rows] for field in fields))
    if array.ndim != 2:
        raise ValueError(
            "X must be a data frame, or have a row for each point and a column for each "
            f"feature; got {type(X).__name__} with {array.ndim} dimensions"
        )
    return _of_array(array.shape, array.__getitem__)


def _of_array(shape: tuple[int, ...], block: Callable[[slice], NDArray[Any]]) -> Table:
    return Table(shape, None, lambda rows: block(rows).T, block)


def _of_rows(X: Sequence[Any]) -> Table:
    for i, row in enumerate(X):
        if type(row) not in (list, tuple):
            _check_row(i, row)
        if len(row) != len(X[0]):
            raise ValueError(f"row {i} has {len(row)} values, not {len(X[0])}")
    return Table((len(X), len(X[0]) if X else 0), None, lambda rows: zip(*X[rows], strict=True))


def _check_row(i: int, row: Any) -> None:
    if isinstance(row, np.void) or any(hasattr(row, name) for name in NAMED_ROW):
        raise ValueError(
            f"row {i} is a {type(row).__name__}, whose names would be lost: "
            "gather such rows in a data frame"
        )
    sized = isinstance(row, Sized) and getattr(row, "ndim", 1) == 1
    if not sized or isinstance(row, str | bytes | bytearray | Set):
        raise ValueError(f"row {i} is {row!r}, not a sequence of numbers")


def _of_frame(frame: nw.DataFrame[Any], categories: Mapping[str, Sequence[str]]) -> Table:
    for name in categories.keys() & frame.columns:
        text = nw.col(name).cast(nw.String).str.strip_chars()
        flags = {category_name(name, v): (text == v).fill_null(False) for v in categories[name]}
        frame = frame.with_columns(**flags).drop(name)
    is_plain = PLAIN.issuperset(map(type, frame.schema.dtypes()))

    def block(rows: slice) -> NDArray[Any] | None:
        try:
            return np.asarray(frame[rows], float) if is_plain else None
        except (TypeError, ValueError):  # a null that has no float
            return None

    def columns(rows: slice) -> Iterable[Any]:
        return map(cells_of, frame[rows].iter_columns())

    return Table(frame.shape, frame.columns, columns, block, frame)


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
