"""A live table, read a row at a time: its writer may wait for each answer."""

import re
from collections.abc import Iterator
from itertools import islice, tee

import numpy as np

from chc_stream.arrays import Floats
from chc_stream.cli.cells import is_number, is_text
from chc_stream.cli.columns import BLANK, TEXT
from chc_stream.cli.records import Row
from chc_stream.cli.table import EMPTY, SAMPLE_LINES, Layout, Table

PATIENCE = 10  # rows for which a blank column may yet turn out to be a feature


def _data_lines(lines: Iterator[str]) -> Iterator[int]:
    """Yield the number of each line, from the first that looks like data."""
    begun, names, signs_of_data = False, 0, 0
    for n, line in enumerate(islice(lines, SAMPLE_LINES), 1):
        parts = re.split(r" *[,;|\t] *| +", line.strip(" \r\n").replace('"', ""))
        numbers, texts = sum(map(is_number, parts)), sum(map(is_text, parts))
        has_numbers = numbers > (texts if n == 1 else 0)  # a title may hold a year
        if begun := begun or has_numbers or (not texts and len(parts) == names > 1):
            yield n
        names = texts if texts == len(parts) else 0
        signs_of_data += bool(texts) + bool(numbers)
    if signs_of_data > 1 and not begun:  # more than a header came: label it, or say why not
        yield n


def _is_row(row: Row, table: Table) -> bool:
    """Bare delimiters are a row of gaps, and so is an empty line if there is one column."""
    _, text, cells = row
    return len(cells) > 1 or len(table.columns.names) == 1 or bool(text.strip(EMPTY))


def open_feed(
    lines: Iterator[str], layout: Layout, time: list[str], no_answer: str
) -> tuple[Table | None, int]:
    """Read until the features are known. Return the table, and how many rows got `no_answer`."""
    table, answered = None, 0
    lines, ahead = tee(lines)
    for n in _data_lines(islice(ahead, layout.skip, None)):
        lines, copy = tee(lines)
        table = Table(copy, layout, n, time=time)
        rows = sum(_is_row(row, table) for row in table.first_rows)
        blank = [j for j, why in table.columns.others.items() if why == BLANK]
        if rows >= PATIENCE or not any(not table.header or table.header[2][j] for j in blank):
            break
        print(f"{no_answer}\n" * (rows - answered), end="", flush=True)
        answered = rows
    return table, answered


def feed_points(table: Table) -> Iterator[tuple[int, Floats, str]]:
    """Yield each row's line, its point in an array, with NaN for a gap, and its time's cell."""
    # So few rows were judged that a typo could have passed for text: the next row tells.
    doubted = [j for j, why in table.columns.others.items() if why == TEXT]
    for n, row in enumerate(table.rows):
        if row[1].strip(EMPTY):
            point = table.points([row])
            if n == len(table.first_rows) and (
                typos := [j for j in doubted if is_number(row[2][j])]
            ):
                raise table.bad_cell(table.first_rows[-1], typos[0])
            yield row[0], point, "".join(row[2][j] for j in table.columns.places["time"]).strip()
        elif _is_row(row, table):
            yield row[0], np.full((1, len(table.columns.features)), np.nan), ""
