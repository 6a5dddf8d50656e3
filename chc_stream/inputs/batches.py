"""Arrays and data frames, read in checked blocks so that memory does not grow with them."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np

from chc_ref.points import LARGEST, in_range
from chc_stream.arrays import Floats, Ints, blocks
from chc_stream.inputs.cells import cells_of, checked_column, floats_within
from chc_stream.inputs.features import WEIGHTS, Features
from chc_stream.inputs.tables import as_table


class Batch:
    """A frame, whose columns are named, or rows of numbers, whose columns are in order."""

    def __init__(self, X: Any, categories: Mapping[str, Sequence[str]] | None = None) -> None:
        self._table = as_table(X, categories or {})
        self.size, self.width = self._table.shape

    def names(self, features: Features) -> Sequence[Hashable]:
        """Name the columns. Those of an array take the model's names, or their positions."""
        if self._table.names is not None:
            return self._table.names
        return [*features.names[: self.width], *range(len(features.names), self.width)]

    def values(self, features: Features) -> Iterator[tuple[slice, Floats]]:
        """Yield checked values, in the batch's column order and in any memory layout."""
        names = self.names(features)
        features.check(names)
        # Slicing a frame costs time for each column, so its blocks are longer.
        cells = features.width if self._table.frame is None else features.width // 8 + 2
        for rows in blocks(self.size, min(cells, 256)):
            values = floats_within(self._table.block(rows), -LARGEST, LARGEST)
            if values is None:
                named = zip(self._table.columns(rows), names, strict=True)
                columns = [checked_column(c, f"feature {n!r}", rows.start) for c, n in named]
                values = np.array(columns).reshape(self.width, rows.stop - rows.start).T
            yield rows, values

    def points(self, features: Features) -> Iterator[tuple[slice, Floats]]:
        """Yield blocks of points in the model's column order, with their rows."""
        places = np.array([features.column.get(name, -1) for name in self.names(features)], int)
        known = places >= 0
        for rows, values in self.values(features):
            if np.array_equal(places, np.arange(features.width)):
                yield rows, np.ascontiguousarray(values)
                continue
            points = np.zeros((len(values), features.width))
            points[:, places[known]] = values[:, known]
            if not known.all():
                points[:, -1] = np.linalg.norm(values[:, ~known], axis=1)
            yield rows, points

    def weights(self, w: Any, least: float = WEIGHTS[0]) -> Floats:
        """Return a checked weight for each row, from `None`, one number, or one for each."""
        cells = cells_of(w := 1 if w is None else w)
        shape = cells.shape if isinstance(cells, np.ndarray) else (len(cells),)
        if not shape:
            return np.broadcast_to(in_range(w, "w", least, WEIGHTS[1]), self.size)
        if shape != (self.size,):
            raise ValueError(f"w has shape {shape}, but X has {self.size} rows")
        return checked_column(cells, "w", 0, least, WEIGHTS[1])

    def as_series(self, values: Ints | Floats, name: str) -> Any:
        """Return values as a series of the frame's kind, with its index; else as they are."""
        if (frame := self._table.frame) is None:
            return values
        return self._with_index(nw.new_series(name, values, backend=frame.implementation))

    def as_frame(self, values: Floats, names: Sequence[int]) -> Any:
        """Do the same for several columns. Only pandas can have numbers for their names."""
        if (frame := self._table.frame) is None:
            return values
        columns = dict(zip(map(str, names), values.T, strict=True))
        result = self._with_index(nw.from_dict(columns, backend=frame.implementation))
        if frame.implementation.is_pandas_like():
            result.columns = names
        return result

    def _with_index(self, result: nw.Series[Any] | nw.DataFrame[Any]) -> Any:
        native, frame = result.to_native(), self._table.frame
        if frame is not None and (index := nw.maybe_get_index(frame)) is not None:
            native.index = index
        return native
