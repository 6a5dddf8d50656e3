"""A table: where it starts in its file, what its columns are, and its rows in blocks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, tee
from typing import TextIO

from chc_stream.arrays import Floats
from chc_stream.cli import columns as kinds
from chc_stream.cli.records import Records, delimiter_of, read_records

SAMPLE = 1000  # lines from which a file's columns are judged
SNIFFED_CHARACTERS = 4000
BLOCK_CELLS = 20_000


class NoRowsError(ValueError):
    """The input ended before its first row of data."""


@dataclass(frozen=True)
class Layout:
    """What the user said of the table. `None` is left to be detected."""

    columns: str | None
    delimiter: str | None
    decimal: str | None
    header: bool | None
    skip: int | None
    encoding: str


def _top(text: TextIO, live: bool) -> list[str]:
    """Read the first lines; of a live stream, no further than its first row of numbers."""
    if not live:
        return list(islice(text, SAMPLE))
    lines = []
    for line in text:
        lines.append(line)
        parts = line.translate(str.maketrans(',;|"', "    ")).split()
        numbers = sum(map(kinds.is_number, parts))
        if numbers and (len(lines) > 1 or 2 * numbers > len(parts)):  # a title may hold a year
            break
    return lines


def _looks_numbered(rows: list[list[str]]) -> bool:
    """Test for 0, 1, ... above fractions, as pandas writes unnamed columns."""
    counting = [cell.strip() for cell in rows[0]] == list(map(str, range(max(len(rows[0]), 2))))
    return counting and any("." in cell for row in rows for cell in row)


class Table:
    """Reads as far as it must to know the columns; `blocks` reads the rest."""

    def __init__(
        self,
        text: TextIO,
        layout: Layout,
        labels: Sequence[str] = (),
        label_option: str = "",
        live: bool = False,
    ) -> None:
        first = 1 + sum(1 for _ in islice(text, layout.skip or 0))
        top = _top(text, live)
        filled = [line for line in top if line.strip()]
        if not filled:
            raise NoRowsError("the table is empty")
        if "\0" in "".join(filled):
            raise ValueError("the table holds NUL bytes: save it as CSV, or give --encoding utf-16")
        sniffed = filled[: max(10, SNIFFED_CHARACTERS // len(filled[-1]))]
        self.delimiter = delimiter_of(sniffed, layout.delimiter)

        for_sample, self._lines = tee(chain(top, text))
        sample = next(read_records(for_sample, self.delimiter, first, len(top)))
        start, has_header = self._find_start(sample, layout)
        self.header = sample.texts[start - 1].rstrip("\n") if has_header else None
        self.title_lines = start - has_header
        self._skipped, self._first = sample.lines[start] - first, sample.lines[start]

        rows = sample.cells[start:]
        names = [cell.strip() for cell in sample.cells[start - 1]] if has_header else None
        self.columns = self._find_columns(names, rows, layout, labels, label_option)
        self._block = 1 if live else BLOCK_CELLS // len(self.columns.names) + 1

    @staticmethod
    def _find_start(sample: Records, layout: Layout) -> tuple[int, bool]:
        """Return the first row of data, and whether the row above it is a header."""
        rows = sample.cells
        shapes = [tuple(map(kinds.is_number, row)) for row in rows]
        usual = Counter(shape for shape in reversed(shapes) if any(shape)).most_common(1)
        if not usual:
            error = NoRowsError if len(rows) < 2 else ValueError
            raise error("the table has no numbers; if it is misread, give --delimiter")
        shape = usual[0][0]

        def is_names(i: int) -> bool:
            over_numbers = [cell for cell, number in zip(rows[i], shape, strict=False) if number]
            texts = any(map(kinds.is_text, over_numbers))
            return (
                len(rows[i]) == len(shape) and texts and not any(map(kinds.is_number, over_numbers))
            )

        if layout.header is not None:
            if layout.header and len(rows) < 2:
                raise NoRowsError("the table has a header but no rows")
            return int(layout.header), layout.header
        above = shapes.index(shape)
        headers = [i for i in range(above) if is_names(i) and all(map(str.strip, rows[i][1:]))]
        headers = headers or [i for i in range(above) if is_names(i)][-1:]
        if layout.skip is not None and headers[:1] == [0]:
            return 1, True
        if headers:
            # Of two such rows with no empty line between, the second may be bad data.
            touching = [i for i in headers if sample.lines[i] == sample.lines[headers[-1]] - 1]
            if not touching:
                return headers[-1] + 1, True
        elif not above and not _looks_numbered(rows):
            return 0, False
        elif all(row[0].startswith("#") for row in rows[:above]) and above:
            return above, False
        doubt = max(above - 1, 0)
        raise ValueError(
            f"line {sample.lines[doubt]}, {sample.texts[doubt].strip()[:60]!r}, may be a title, a "
            "header or a row of data: give --skip with the number of lines above the table, "
            "and --header or --no-header"
        )

    def _find_columns(
        self,
        header: list[str] | None,
        rows: list[list[str]],
        layout: Layout,
        label_names: Sequence[str],
        label_option: str,
    ) -> kinds.Columns:
        header = header or [str(j + 1) for j in range(len(rows[0]))]
        names = [name or str(j + 1) for j, name in enumerate(header)]
        cells = [[row[j] for row in rows if j < len(row)] for j in range(len(names))]
        labels = kinds.positions(label_names, names, label_option)
        if layout.columns is not None:
            features = kinds.positions(layout.columns.split(","), names, "--columns")
            if set(features) & set(labels):
                raise ValueError(f"--columns and {label_option} name the same column")
        else:
            numeric = [
                j for j in range(len(names)) if j not in labels and kinds.holds_numbers(cells[j])
            ]
            features = [
                j for j in numeric if not kinds.numbers_rows(header[j], cells[j])
            ] or numeric
            if not features:
                raise ValueError("no column of numbers is left to cluster; see --columns")
        numbers = [cell for j in features for cell in cells[j]]
        decimal = layout.decimal or kinds.decimal_mark(numbers, self.delimiter)
        return kinds.Columns(names, features, labels, decimal)

    def describe(self) -> str:
        title = (
            f" Lines above the header, left out: {self.title_lines}." if self.title_lines else ""
        )
        return self.columns.describe() + title

    def blocks(self) -> Iterator[tuple[Records, Floats]]:
        """Yield the rows of data with their features. This can be done once."""
        lines = islice(self._lines, self._skipped, None)
        for records in read_records(lines, self.delimiter, self._first, self._block):
            if records.cells:
                yield records, self.columns.points(records)
