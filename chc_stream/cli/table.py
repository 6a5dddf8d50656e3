"""A table: where it starts in its file, and its rows as points."""

import re
from collections.abc import Iterator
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

SAMPLE_LINES, SAMPLE_CELLS = 1000, 100_000
BLOCK_ROWS = 200  # few enough to stay in the processor's cache
EMPTY = ',;|\t "-`'  # bare delimiters, a ruled line or a code fence
LONGITUDE = re.compile(r"^(?!.*lat).*(lon|lng)", re.IGNORECASE)
TOTAL = re.compile(r"\W*((grand )?totals?|sum)\W*", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """What the user said of the table. What is not given is detected."""

    columns: list[str]
    exclude: list[str]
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
    lines, texts, cells = zip(*rows, strict=True)
    shapes = [tuple(map(is_number, row)) for row in cells]
    if not any(map(any, shapes)):  # a stream's numbers may be yet to come
        at = max(range(len(rows)), key=lambda i: sum(map(is_text, cells[i])))
        return rows[at], at + 1
    usual = mode(filter(any, reversed(shapes)))  # where most rows have their numbers
    top = range(shapes.index(usual) + 1)
    over_numbers = [list(compress(cells[i], usual)) for i in top]
    worded = [i for i in top if len(cells[i]) == len(usual) and any(map(is_text, over_numbers[i]))]

    def fitness(i: int) -> tuple[int, bool, bool]:
        """Comments, titles and units name fewer things than a header does, or stand apart."""
        return len(set(filter(is_text, cells[i]))), lines[i + 1] == lines[i] + 1, texts[i][0] != "#"

    if headings := [i for i in worded if not any(map(is_number, over_numbers[i]))]:
        at = 0 if layout.skip is not None and 0 in headings else max(headings, key=fitness)
        # A word that starts with a digit is a typo in the data sooner than a unit.
        has_units = at + 1 in headings and not re.search(r"\b\d", texts[at + 1])
        return rows[at], at + 1 + has_units
    at = next((i for i in top if texts[i][0] != "#"), top[-1])
    # Numbers may be names too: 2020, 2021, ..., or pandas' 0, 1, ... above fractions.
    firsts = [0, *range(1900, 2100)] if "." in "".join(texts) else range(1900, 2100)
    series = [list(map(str, range(n, n + max(sum(usual), 2)))) for n in firsts]
    if at in worded or len(cells[at]) != len(usual) or over_numbers[at] in series:
        raise ValueError(
            f"line {lines[at]}, {texts[at][:60]!r}, may be a title, a header or a row of data: "
            "give --skip with the lines above the table, --header or --no-header, or --delimiter"
        )
    return None, at


class Table:
    """Judges a table by its first `sample` lines, and reads the rest only when asked."""

    def __init__(
        self, lines: Iterator[str], layout: Layout, sample: int = SAMPLE_LINES, **labels: list[str]
    ) -> None:
        """`labels` holds the columns of labels, under the option that names them."""
        skip = layout.skip or 0
        top = list(islice(lines, skip, skip + sample))
        self.delimiter = layout.delimiter or delimiter_of(top)
        rows, first = read_rows(chain(top, lines), self.delimiter, skip), []
        for line, text, cells in dropwhile(lambda row: not row[1], rows):
            first.append((line, text, cells))
            if line + text.count("\n") >= skip + len(top):
                break  # a live stream must not be asked for one row too many
        if not (filled := [row for row in first if row[1].strip(EMPTY)]):
            raise ValueError("the table is empty")
        filled = filled[: max(20, SAMPLE_CELLS // len(filled[-1][2]))]
        self.header, start = _find_header(filled, layout)
        self._left_out = [row for row in filled[:start] if row is not self.header]
        self.first_rows = first[first.index(filled[start - 1]) + 1 :] if start else first
        self.rows = chain(self.first_rows, rows)

        data = [cells for _, _, cells in filled[start:]]
        names = self.header[2] if self.header else [str(j + 1) for j in range(len(data[0]))]
        samples = [[row[j] for row in data if j < len(row)] for j in range(len(names))]
        named = {"columns": layout.columns, "exclude": layout.exclude, **labels}
        self.columns = Columns(names, samples, **named)
        self._metric = layout.metric
        if layout.metric == "haversine":  # a longitude within ±90 would pass for the latitude
            self.columns.features.sort(key=lambda j: bool(LONGITUDE.search(names[j])))
        marks = {j: layout.decimal or proven_mark(samples[j]) for j in self.columns.features}
        usual = next(filter(None, marks.values()), None)
        self._readers = {j: Notation(samples[j], marks[j] or usual, self.delimiter) for j in marks}
        self.decimal = "," if any(how.mark == "," for how in self._readers.values()) else "."

    def describe(self) -> str:
        lines = "; ".join(f"line {line}, {text[:40]!r}" for line, text, _ in self._left_out[-5:])
        left_out = f"\nLeft out as titles, units or totals ({len(self._left_out)}): {lines}."
        return self.columns.describe() + (left_out if lines else "")

    def blocks(self) -> Iterator[tuple[list[Row], Floats]]:
        """Yield the rows that are not empty, with their features. This can be done once."""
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
        self.columns.require_features(self._metric)
        width = len(self.columns.names)
        for line, _, cells in rows:
            if len(cells) != width:
                raise ValueError(
                    f"line {line} has {len(cells)} cells, but the table has {width} columns; "
                    "mend or delete it or, if it is misread, give --delimiter or --skip"
                )
        values = [how.read([cells[j] for _, _, cells in rows]) for j, how in self._readers.items()]
        points = np.array(values, float).T
        if (bad := abs(points) > LARGEST).any():
            n, i = np.argwhere(bad)[0]
            raise self.bad_cell(rows[n], self.columns.features[i])
        try:  # refuse here what the learner would, while the line is still known
            METRICS[self._metric].check(points, self.columns.feature_names, None)
        except ValueError as error:
            for row in rows[:-1]:  # if none of these is at fault, the last one is
                self.points([row])
            raise ValueError(f"line {rows[-1][0]}: {error}") from None
        return points

    def bad_cell(self, row: Row, j: int) -> ValueError:
        line, _, cells = row
        doubt = "has a doubtful decimal mark (give --decimal . or --decimal ,), unit or size"
        return ValueError(
            f"line {line}, column {self.columns.names[j]!r}: {cells[j][:60]!r} "
            f"{doubt if is_number(cells[j]) else 'is not a finite number'}; "
            "mend it, or leave the column out with --exclude"
        )
