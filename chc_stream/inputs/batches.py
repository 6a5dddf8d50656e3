"""Arrays and data frames, read in checked blocks so that memory does not grow with them."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np

from chc_ref.points import LARGEST, as_number, in_range
from chc_stream.arrays import Floats, Ints, blocks
from chc_stream.inputs.features import WEIGHTS, Features


def _numbers(values: Any, first_row: int, what: str, check: Callable[[Any, str], float]) -> Floats:
    """Convert one column cell by cell, so that an error can name its row."""
    return np.array([check(v, f"row {i}, {what}") for i, v in enumerate(values, first_row)])


class Batch:
    """A frame, whose columns are named, or rows of numbers, whose columns are in order."""

    def __init__(self, X: Any) -> None:
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        self.frame = frame if isinstance(frame, nw.DataFrame) else None
        if self.frame is not None:
            self.size, self.width = self.frame.shape
            return
        if isinstance(X, np.ma.MaskedArray):
            X = np.ma.filled(X.astype(float), np.nan)
        self.rows = X if isinstance(X, list | tuple) else np.asarray(X)
        if isinstance(self.rows, np.ndarray) and self.rows.ndim != 2:
            raise ValueError(
                "X must be a data frame, or have a row for each point and a column for each "
                f"feature; got {type(X).__name__} with {self.rows.ndim} dimensions"
            )
        self.size = len(self.rows)
        self.width = self._length(0) if self.size else 0

    def _length(self, i: int) -> int:
        row = self.rows[i]
        if isinstance(row, str | Mapping) or not hasattr(row, "__len__"):
            raise ValueError(f"row {i} is {row!r}, not a sequence of numbers")
        return len(row)

    def names(self, features: Features) -> Sequence[Hashable]:
        """Name the columns. Those of an array take the model's names, or their positions."""
        if self.frame is not None:
            return self.frame.columns
        return [*features.names[: self.width], *range(len(features.names), self.width)]

    def _columns(self, rows: slice) -> Any:
        if self.frame is not None:
            return [series.to_numpy() for series in self.frame[rows].iter_columns()]
        if isinstance(self.rows, np.ndarray):
            return self.rows[rows].T
        for i in range(rows.start, rows.stop):
            if self._length(i) != self.width:
                raise ValueError(f"row {i} has {self._length(i)} values, not {self.width}")
        return list(zip(*self.rows[rows], strict=True))

    def _checked(self, rows: slice, names: Sequence[Hashable]) -> Floats:
        columns = self._columns(rows)
        if all(getattr(column, "dtype", np.dtype(object)).kind in "biuf" for column in columns):
            values = np.asarray(columns, float).reshape(self.width, rows.stop - rows.start)
            if values.min(initial=0) >= -LARGEST and values.max(initial=0) <= LARGEST:
                return values.T
        named = zip(columns, names, strict=True)
        return np.array([_numbers(c, rows.start, f"feature {n!r}", as_number) for c, n in named]).T

    def points(self, features: Features) -> Iterator[tuple[slice, Floats]]:
        """Yield blocks of points in the model's column order, with their rows."""
        names = self.names(features)
        features.check(names)
        places = np.array([features.column.get(name, -1) for name in names], int)
        known = places >= 0
        for rows in blocks(self.size, min(features.width, 256)):
            values = self._checked(rows, names)
            if np.array_equal(places, np.arange(features.width)):
                yield rows, np.ascontiguousarray(values)
                continue
            points = np.zeros((len(values), features.width))
            points[:, places[known]] = values[:, known]
            if not known.all():
                points[:, -1] = np.linalg.norm(values[:, ~known], axis=1)
            yield rows, points

    def weights(self, w: Any) -> Floats:
        """Return a checked weight for each row, from `None`, one number, or one for each."""
        if np.ndim(w) == 0:
            return np.broadcast_to(in_range(1 if w is None else w, "w", *WEIGHTS), self.size)
        weights = np.asarray(w)
        if weights.shape != (self.size,):
            raise ValueError(f"w has shape {weights.shape}, but X has {self.size} rows")
        numeric = weights.dtype.kind in "biuf"
        if numeric and WEIGHTS[0] <= float(weights.min()) <= float(weights.max()) <= WEIGHTS[1]:
            return weights
        return _numbers(w, 0, "w", lambda value, where: in_range(value, where, *WEIGHTS))

    def like_input(self, labels: Ints) -> Any:
        """Return labels as a series of the frame's kind, with its index; else as they are."""
        if self.frame is None:
            return labels
        series = nw.new_series("cluster", labels, backend=self.frame.implementation).to_native()
        if (index := nw.maybe_get_index(self.frame)) is not None:
            series.index = index
        return series
