"""Reading a table: where it starts in its file, and its rows as points."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, dropwhile, islice
from statistics import mode

import numpy as np

from chc_ref.points import LARGEST
from chc_stream.arrays import Floats
from chc_stream.cli.cells import Categories, Notation, is_number, is_text, proven_mark
from chc_stream.cli.columns import Columns
from chc_stream.cli.records import Row, Source, delimiter_of, read_rows
from chc_stream.inputs.features import Features, category_name
from chc_stream.inputs.metrics import Euclidean
from chc_stream.inputs.space import Space

SAMPLE_LINES, SAMPLE_CELLS = 1000, 100_000
BLOCK_ROWS = 200  # few enough to stay in the processor's cache
EMPTY = ',;|\t "-`'  # bare delimiters, a ruled line or a code fence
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


def _find_header(rows: list[Row], given: bool | None, skipped: bool) -> tuple[Row | None, int]:
    """Return the row of names above the numbers, and how many of `rows` come before the data."""
    if given is not None:
        return (rows[0], 1) if given else (None, 0)
    lines, texts, cells = zip(*rows, strict=True)
    shapes = [tuple(map(is_number, row)) for row in cells]
    if not any(map(any, shapes)):  # a stream's numbers may be yet to come
        at = max(range(len(rows)), key=lambda i: sum(map(is_text, cells[i])))
        return rows[at], at + 1
    usual = mode(filter(any, reversed(shapes)))  # where most rows have their numbers
    top = range(shapes.index(usual) + 1)
    over_numbers = [list(compress(cells[i], usual)) for i in top]
    # What also stands among the numbers further down marks a gap, and is no name.
    below = zip(cells[top.stop :], shapes[top.stop :], strict=True)
    data = {cell for row, shape in below if any(shape) for cell in compress(row, usual)}
    names = [set(filter(is_text, over_numbers[i])) - data for i in top]
    worded = [i for i in top if len(cells[i]) == len(usual) and names[i]]

    def fitness(i: int) -> tuple[int, bool, bool]:
        """Comments, titles and units name fewer things than a header does, or stand apart."""
        return len(set(filter(is_text, cells[i]))), lines[i + 1] == lines[i] + 1, texts[i][0] != "#"

    if headings := [i for i in worded if not any(map(is_number, over_numbers[i]))]:
        at = 0 if skipped and 0 in headings else max(headings, key=fitness)
        # A word that starts with a digit is a typo in the data sooner than a unit.
        has_units = at + 1 in headings and not re.search(r"\b\d", texts[at + 1])
        return rows[at], at + 1 + has_units
    at = next((i for i in top if texts[i][0] != "#"), top[-1])
    # Numbers may be names too: 2020, 2021, ..., or pandas' 0, 1, ... above fractions.
    firsts = [0, *range(1900, 2100)] if "." in "".join(texts) else range(1900, 2100)
    series = [list(map(str, range(n, n + max(sum(usual), 2)))) for n in firsts]
    is_worded = at in worded and not all(name.strip()[0].isdigit() for name in names[at])
    if is_worded or len(cells[at]) != len(usual) or over_numbers[at] in series:
        raise ValueError(
            f"line {lines[at]}, {texts[at][:60]!r}, may be a title, a header or a row of data: "
            "give --skip with the lines above the table, --header or --no-header, or --delimiter"
        )
    return None, at


class TableReader:
    """Judges a table by its first `sample` lines, and reads the rest only when asked."""

    def __init__(
        self,
        source: Source,
        layout: Layout,
        space: Space,
        sample: int = SAMPLE_LINES,
        **labels: list[str],
    ) -> None:
        """`space` is the model's. `labels` holds other columns, by the option naming them."""
        self.source, self._space, skip = source, space, layout.skip or 0
        top = list(islice(source.lines, skip, skip + sample))
        self.delimiter = source.delimiter or layout.delimiter or delimiter_of(top)
        rows, first = read_rows(chain(top, source.lines), self.delimiter, skip), []
        for line, text, cells in dropwhile(lambda row: not row[1], rows):
            first.append((line, text, cells))
            if line + text.count("\n") >= skip + len(top):
                break  # a live stream must not be asked for one row too many
        if not (filled := [row for row in first if row[1].strip(EMPTY)]):
            raise ValueError("the table is empty")
        filled = filled[: max(20, SAMPLE_CELLS // len(filled[-1][2]))]
        has_header = source.header or layout.header
        self.header, start = _find_header(filled, has_header, layout.skip is not None)
        self._left_out = [row for row in filled[:start] if row is not self.header]
        self.first_rows = first[first.index(filled[start - 1]) + 1 :] if start else first
        self.rows = chain(self.first_rows, rows)
        self._find_features([cells for _, _, cells in filled[start:]], layout, labels)
        self.rows_with_gaps, self._gaps = 0, np.zeros(len(self._readers), int)

    def _find_features(
        self, data: list[list[str]], layout: Layout, labels: dict[str, list[str]]
    ) -> None:
        names = self.header[2] if self.header else [str(j + 1) for j in range(len(data[0]))]
        samples = [[row[j] for row in data if j < len(row)] for j in range(len(names))]
        # The features of a model that learned an array have no names, and go by their order.
        known = self._space.features
        needed = [known.flags.get(name, name) for name in known.names if isinstance(name, str)]
        named = {"columns": layout.columns, "exclude": layout.exclude, **labels}
        columns = self.columns = Columns(names, samples, list(dict.fromkeys(needed)), **named)

        self._texts = {
            j: Categories(name, known.categories.get(name))
            for j, name in zip(columns.features, columns.feature_names, strict=True)
            if name in known.categories or (j in columns.texts and not known.names)
        }
        numeric = [j for j in columns.features if j not in self._texts]
        marks = {j: layout.decimal or proven_mark(samples[j]) for j in numeric}
        usual = next(filter(None, marks.values()), None)
        self._numbers = {j: Notation(samples[j], marks[j] or usual, self.delimiter) for j in marks}
        self._readers = {j: self._texts.get(j) or self._numbers[j] for j in columns.features}
        self.decimal = "," if any(how.mark == "," for how in self._numbers.values()) else "."

    @property
    def features(self) -> Features:
        """The features as `one_hot` gives them, with the categories that have been read so far."""
        categories = {self.columns.names[j]: list(text.values) for j, text in self._texts.items()}
        names = []
        for name in self.columns.feature_names:
            names += [category_name(name, v) for v in categories.get(name, ())] or [name]
        return Features(names, categories=categories)

    @property
    def names(self) -> list[str]:
        return list(map(str, self.features.names))

    def one_hot(self, values: Floats) -> Floats:
        """Turn each column of categories into a 0/1 feature for each category."""
        if not self._texts:
            return values
        columns = (
            column[:, None] == np.arange(len(self._texts[j].values)) if j in self._texts else column
            for j, column in zip(self._readers, values.T, strict=True)
        )
        return np.column_stack(list(columns)).astype(float)

    def blocks(self) -> Iterator[tuple[list[Row], Floats]]:
        """Yield the rows that are not empty, with their values. This can be done once."""
        rows = (row for row in self.rows if row[1].strip(EMPTY))
        block = list(islice(rows, BLOCK_ROWS))
        while following := list(islice(rows, BLOCK_ROWS)):
            yield block, self.values(block)
            block = following
        if block and TOTAL.fullmatch("".join(filter(is_text, block[-1][2]))):
            self._left_out.append(block.pop())
        yield block, self.values(block)

    def values(self, rows: list[Row]) -> Floats:
        """Return the rows' values, with NaN for a gap. An error names the line and column."""
        metric, width = self._metric, len(self.columns.names)
        for line, _, cells in rows:
            if len(cells) != width:
                raise ValueError(
                    f"line {line} has {len(cells)} cells, but the table has {width} columns; "
                    "mend or delete it or, if it is misread, give --delimiter or --skip"
                )
        columns = [how.read([cells[j] for _, _, cells in rows]) for j, how in self._readers.items()]
        values = np.array(columns, float).T
        if (bad := abs(values) > LARGEST).any():
            n, i = np.argwhere(bad)[0]
            raise self.bad_cell(rows[n], self.columns.features[i])
        try:  # refuse here what the learner would, while the line is still known
            metric.check(self.one_hot(values), self.columns.feature_names, None)
        except ValueError as error:
            for row in rows[:-1]:  # if none of these is at fault, the last one is
                self.values([row])
            raise ValueError(f"line {rows[-1][0]}: {error}") from None
        if (gaps := np.isnan(values)).any():
            self.rows_with_gaps += int(gaps.any(axis=1).sum())
            self._gaps += gaps.sum(axis=0)
        return values

    @cached_property
    def _metric(self) -> Euclidean:
        """The model's metric, once it is clear that the table has the features for it."""
        names, known, found = self.names, self._space.features.names, self.columns.describe()
        if not names:
            hint = "if that is misread, give --delimiter or --columns"
            raise ValueError(f"the table has no numbers to cluster; {hint}. {found}")
        if known and len(known) != len(names):
            raise ValueError(f"the model has {len(known)} features: give --columns. {found}")
        try:
            return self._space.metric if known else self._space.metric.for_features(names)
        except ValueError as error:
            raise ValueError(f"{error}: give --columns. {found}") from None

    def bad_cell(self, row: Row, j: int) -> ValueError:
        line, _, cells = row
        doubt = "has a doubtful decimal mark (give --decimal . or --decimal ,), unit or size"
        return ValueError(
            f"line {line}, column {self.columns.names[j]!r}: {cells[j][:60]!r} "
            f"{doubt if is_number(cells[j]) else 'is not a finite number'}; "
            "mend it, or choose the features with --columns or --exclude"
        )

    def require_whole_rows(self, rows: int) -> None:
        if self.rows_with_gaps == rows:
            raise ValueError(f"no row is whole: {' '.join(self.gap_notes())} Try --exclude.")

    def header_with(self, added: list[str]) -> str:
        """Return the start of the output: the header as it was, with more names."""
        while taken := set(added) & set(self.columns.names):
            added = [f"{name}_" if name in taken else name for name in added]
        line = self.header and self.delimiter.join([self.header[1], *added]) + self.source.newline
        return self.source.bom + (line or "")

    def describe(self) -> str:
        lines = "; ".join(f"line {line}, {text[:40]!r}" for line, text, _ in self._left_out[-5:])
        left_out = f"\nLeft out as titles, units or totals ({len(self._left_out)}): {lines}."
        return self.columns.describe() + (left_out if lines else "")

    def gap_notes(self) -> Iterator[str]:
        if rows := self.rows_with_gaps:
            counts = zip(self.columns.feature_names, self._gaps, strict=True)
            where = ", ".join(f"{count:,} in {name}" for name, count in counts if count)
            yield f"{rows:,} {'row has' if rows == 1 else 'rows have'} gaps ({where})."
        kinds: dict[str, Mapping[int, Notation | Categories]]
        kinds = {"Words taken for gaps": self._numbers, "Unknown categories": self._texts}
        for kind, readers in kinds.items():
            if words := sum((how.words for how in readers.values()), Counter[str]()):
                listed = ", ".join(f"{word[:30]!r} ({n:,})" for word, n in words.most_common(5))
                yield f"{kind}: {listed}{', and more' * (len(words) > 5)}."
