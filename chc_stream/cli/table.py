"""A table: where it starts in its file, and its rows as points."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress, dropwhile, islice
from statistics import mode

import numpy as np

from chc_ref.points import LARGEST
from chc_stream.arrays import Floats
from chc_stream.cli.cells import Notation, is_number, is_text, proven_mark
from chc_stream.cli.columns import Columns
from chc_stream.cli.records import Row, delimiter_of, read_rows
from chc_stream.inputs.metrics import METRICS

Names = Sequence[str]

SAMPLE_LINES, SAMPLE_CELLS = 1000, 100_000
BLOCK_ROWS = 200  # few enough to stay in the processor's cache
EMPTY = ',;|\t "-`'  # bare delimiters, a ruled line or a code fence
TOTAL = re.compile(r"\W*((grand )?totals?|sum)\W*", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """What the user said of the table. What is not given is detected."""

    columns: Names
    exclude: Names
    delimiter: str | None
    decimal: str | None
    header: bool | None
    skip: int | None
    encoding: str
    metric: str = "euclidean"


def _find_header(rows: list[Row], layout: Layout) -> tuple[Row | None, int]:
    """Return the row of names above the numbers, and how many of `rows` come before the data."""
    if layout.header is not None:
        return (rows[0], 1) if layout.header else (None, 0)
    shapes = [tuple(map(is_number, cells)) for _, _, cells in rows]
    if not any(map(any, shapes)):  # a stream's numbers may be yet to come
        at = max((i for i, (_, _, cells) in enumerate(rows) if any(map(is_text, cells))), default=0)
        return rows[at], at + 1
    usual = mode(filter(any, reversed(shapes)))
    top = range(shapes.index(usual) + 1)
    over_numbers = [list(compress(rows[i][2], usual)) for i in top]
    worded = [i for i in top if len(shapes[i]) == len(usual) and any(map(is_text, over_numbers[i]))]

    def fitness(i: int) -> tuple[int, bool, bool]:
        """Comments, titles and units name fewer things than a header does, or stand apart."""
        line, text, cells = rows[i]
        return len(set(filter(is_text, cells))), rows[i + 1][0] == line + 1, text[0] != "#"

    if names := [i for i in worded if not any(map(is_number, over_numbers[i]))]:
        at = 0 if layout.skip is not None and 0 in names else max(names, key=fitness)
        # A word that starts with a digit is a typo in the data sooner than a unit.
        has_units = at + 1 in names and not re.search(r"\b\d", rows[at + 1][1])
        return rows[at], at + 1 + has_units
    at = next((i for i in top if rows[i][1][0] != "#"), top[-1])
    if at in worded or len(shapes[at]) != len(usual) or _may_be_names(over_numbers[at], rows):
        raise ValueError(
            f"line {rows[at][0]}, {rows[at][1][:60]!r}, may be a title, a header or a row of data: "
            "give --skip with the number of lines above the table, and --header or --no-header"
        )
    return None, at


def _may_be_names(cells: list[str], rows: list[Row]) -> bool:
    """Test for 2020, 2021, ..., or for pandas' 0, 1, ... above fractions."""
    firsts = [*range(1900, 2100), *[0] * any("." in text for _, text, _ in rows)]
    return any(cells == list(map(str, range(n, n + max(len(cells), 2)))) for n in firsts)


class Table:
    """Judges a table by its first `sample` lines, and reads the rest only when asked."""

    def __init__(
        self, lines: Iterator[str], layout: Layout, sample: int = SAMPLE_LINES, **labels: Names
    ) -> None:
        """`labels` holds the columns of labels, under the option that names them."""
        skip = layout.skip or 0
        top = list(islice(lines, skip, skip + sample))
        self.delimiter = layout.delimiter or delimiter_of(top)
        rows, first = read_rows(chain(top, lines), self.delimiter, skip), []
        for row in dropwhile(lambda row: not row[1], rows):
            first.append(row)
            if row[0] + row[1].count("\n") >= skip + len(top):
                break  # a live stream must not be asked for one row too many
        if not (filled := [row for row in first if row[1].strip(EMPTY)]):
            raise ValueError("the table is empty")
        filled = filled[: max(20, SAMPLE_CELLS // len(filled[-1][2]))]
        self.header, start = _find_header(filled, layout)
        self._left_out = [row for row in filled[:start] if row is not self.header]
        self.first_rows = first[first.index(filled[start - 1]) + 1 :] if start else first
        self.rows = chain(self.first_rows, rows)

        names = (
            self.header[2] if self.header else [str(j + 1) for j in range(len(filled[start][2]))]
        )
        cells = [[c[j] for _, _, c in filled[start:] if j < len(c)] for j in range(len(names))]
        self.columns = Columns(
            names, cells, columns=layout.columns, exclude=layout.exclude, **labels
        )
        self._metric = METRICS[layout.metric]
        if layout.metric == "haversine":
            self.columns.put_latitude_first()
        self._names = self.columns.feature_names
        marks = {j: layout.decimal or proven_mark(cells[j]) for j in self.columns.features}
        usual = next(filter(None, marks.values()), None)
        self._notations = {j: Notation(cells[j], marks[j] or usual, self.delimiter) for j in marks}
        self.decimal = "," if any(how.mark == "," for how in self._notations.values()) else "."

    def describe(self) -> str:
        lines = "; ".join(f"line {line}, {text[:40]!r}" for line, text, _ in self._left_out[-5:])
        left_out = f"\nLeft out as titles, units or totals ({len(self._left_out)}): {lines}."
        return self.columns.describe() + (left_out if lines else "")

    def blocks(self) -> Iterator[tuple[list[Row], Floats]]:
        """Yield the rows that are not empty, with their features. This can be done once."""
        self.columns.require_features()
        rows = (row for row in self.rows if row[1].strip(EMPTY))
        block = list(islice(rows, BLOCK_ROWS))
        while following := list(islice(rows, BLOCK_ROWS)):
            yield block, self.points(block)
            block = following
        if block and TOTAL.fullmatch("".join(filter(is_text, block[-1][2]))):
            self._left_out.append(block.pop())
        yield block, self.points(block)

    def points(self, rows: list[Row]) -> Floats:
        """Return the rows' features, with NaN for a gap. An error names the line and column."""
        width = len(self.columns.names)
        for line, _, cells in rows:
            if len(cells) != width:
                raise ValueError(
                    f"line {line} has {len(cells)} cells, but the table has {width} columns; "
                    "if that is misread, give --delimiter or --skip"
                )
        values = [how.read([c[j] for _, _, c in rows]) for j, how in self._notations.items()]
        points = np.array(values, float).T
        if (bad := abs(points) > LARGEST).any():
            n, i = np.argwhere(bad)[0]
            raise self.bad_cell(rows[n], self.columns.features[i])
        self._check_metric(rows, points)
        return points

    def _check_metric(self, rows: list[Row], points: Floats) -> None:
        """Refuse here what the learner would, while the line is still known."""
        try:
            self._metric.width(points.shape[1])
        except ValueError as error:
            raise ValueError(f"{error}: give --columns. {self.columns.describe()}") from None
        try:
            self._metric.check(points, self._names, None)
        except ValueError as error:
            if len(rows) == 1:
                raise ValueError(f"line {rows[0][0]}: {error}") from None
            for n, row in enumerate(rows):
                self._check_metric([row], points[n : n + 1])

    def bad_cell(self, row: Row, j: int) -> ValueError:
        line, _, cells = row
        doubt = f"has a doubtful decimal mark (see --decimal), unit or size (±{LARGEST} at most)"
        return ValueError(
            f"line {line}, column {self.columns.names[j]!r}: {cells[j][:60]!r} "
            f"{doubt if is_number(cells[j]) else 'is not a finite number'}; "
            "mend it, or leave the column out with --exclude"
        )
