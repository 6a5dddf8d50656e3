"""A live table, read a row at a time: its writer may wait for each answer."""

import re
from collections.abc import Iterator
from itertools import islice, tee

import numpy as np

from chc_stream.arrays import Floats
from chc_stream.cli.cells import is_number, is_text
from chc_stream.cli.columns import BLANK, TEXT
from chc_stream.cli.reader import EMPTY, SAMPLE_LINES, Layout, TableReader
from chc_stream.cli.records import Row, Source
from chc_stream.inputs.space import Space

PATIENCE = 10  # rows for which a blank column may yet turn out to be a feature
OPEN_QUOTE = re.compile(r'(^|[,;|\t ])"([^"]|"")*$')


def _data_lines(lines: Iterator[str]) -> Iterator[int]:
    """Yield the number of each line, from the first that looks like data."""
    begun, names, signs_of_data, unfinished = False, 0, 0, ""
    for n, line in enumerate(islice(lines, SAMPLE_LINES), 1):
        line, unfinished = unfinished + line, ""
        if line.count('"') % 2 and OPEN_QUOTE.search(line):  # a cell goes on in the next line
            unfinished = line
            continue
        parts = re.split(r" *[,;|\t] *| +", line.strip(" \r\n").replace('"', ""))
        numbers, texts = sum(map(is_number, parts)), sum(map(is_text, parts))
        has_numbers = numbers > (texts if n == 1 else 0)  # a title may hold a year
        if begun := begun or has_numbers or (not texts and len(parts) == names > 1):
            yield n
        names = texts if texts == len(parts) else 0
        signs_of_data += bool(texts) + bool(numbers)
    # More than a header came: label it, or say why not.
    if unfinished or (signs_of_data > 1 and not begun):
        yield n


def _is_row(row: Row, reader: TableReader) -> bool:
    """Bare delimiters are a row of gaps, and so is an empty line if there is one column."""
    _, text, cells = row
    return len(cells) > 1 or len(reader.columns.names) == 1 or bool(text.strip(EMPTY))


def open_feed(
    source: Source, layout: Layout, space: Space, time: list[str], no_answer: str
) -> tuple[TableReader | None, int]:
    """Read until the features are known. Return the reader, and how many rows got `no_answer`."""
    reader, answered = None, 0
    lines, ahead = tee(source.lines)
    for n in _data_lines(islice(ahead, layout.skip, None)):
        lines, copy = tee(lines)
        reader = TableReader(source._replace(lines=copy), layout, space, n, time=time)
        rows = sum(_is_row(row, reader) for row in reader.first_rows)
        blank = [j for j, why in reader.columns.others.items() if why == BLANK]
        in_doubt = [
            j for j in blank if not reader.header or reader.header[2][j]
        ] + reader.columns.texts
        if rows >= PATIENCE or not in_doubt:
            break
        print(f"{no_answer}\n" * (rows - answered), end="", flush=True)
        answered = rows
    if reader and reader.columns.texts:
        raise ValueError(
            f"column {reader.columns.names[reader.columns.texts[0]]!r} holds text. "
            "A stream can have categories only if its --state is from chc cluster --save"
        )
    return reader, answered


def feed_points(reader: TableReader) -> Iterator[tuple[int, Floats, str]]:
    """Yield each row's line, its point in an array, with NaN for a gap, and its time's cell."""
    # So few rows were judged that a typo could have passed for text: the next row tells.
    doubted = [j for j, why in reader.columns.others.items() if why == TEXT]
    for n, row in enumerate(reader.rows):
        if row[1].strip(EMPTY):
            point = reader.one_hot(reader.values([row]))
            if n == len(reader.first_rows) and (
                typos := [j for j in doubted if is_number(row[2][j])]
            ):
                raise reader.bad_cell(reader.first_rows[-1], typos[0])
            yield row[0], point, "".join(row[2][j] for j in reader.columns.places["time"]).strip()
        elif _is_row(row, reader):
            yield row[0], np.full((1, len(reader.names)), np.nan), ""
