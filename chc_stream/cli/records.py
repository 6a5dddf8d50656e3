"""From a file to rows of cells."""

import csv
import gzip
import io
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice, tee
from statistics import mode
from typing import NamedTuple

from chc_stream.cli.cells import is_number
from chc_stream.cli.formats import PARQUET, SPREADSHEET, as_lines

Row = tuple[int, str, list[str]]  # its line number, its text as it was, and its cells

DELIMITERS = ",;\t| "  # in case of a tie, the first
SNIFFED_LINES, SNIFFED_CHARACTERS = 50, 4000  # the latter in a line
LONGEST_CELL = 2**26  # an open quote must not pull a whole file into memory
UNCUT = re.compile(r"^[-+.\d]+[,;|\t]|[,;|\t][-+.\d]+$")
UNCLOSED_QUOTE = re.compile(r'(?:^|\t) *"(?!(?:[^"]|"")*"(?:[\t\r\n]|$))')


class Source(NamedTuple):
    """A file's lines, and what is known of it before they are read."""

    lines: Iterator[str]
    bom: str = ""
    newline: str = "\n"
    delimiter: str | None = None
    header: bool | None = None


class _Pausing(io.BufferedReader):
    """Calls `on_pause` once all that has arrived is used up, as the next read may have to wait."""

    def __init__(self, raw: io.FileIO, on_pause: Callable[[], None]) -> None:
        super().__init__(raw)
        self._on_pause = on_pause

    def read1(self, size: int = -1, /) -> bytes:
        self._on_pause()
        return super().read1(size)


@contextmanager
def opened(
    file: str, encoding: str, on_pause: Callable[[], None] | None = None
) -> Iterator[Source]:
    """Open a table. "-" is standard input."""
    if file.lower().endswith(PARQUET + SPREADSHEET):
        yield Source(as_lines(file), delimiter=",", header=file.lower().endswith(PARQUET) or None)
        return
    source = io.FileIO(sys.stdin.fileno() if file == "-" else file, closefd=file != "-")
    with _Pausing(source, on_pause) if on_pause else io.BufferedReader(source) as raw:
        unpacked = gzip.GzipFile(fileobj=raw) if file.lower().endswith(".gz") else raw
        text = io.TextIOWrapper(unpacked, encoding, errors="surrogateescape", newline="")
        try:
            if "\0" in (first := text.readline()):
                raise ValueError(
                    f"{file} is not {encoding} text: save it as CSV, or give --encoding, such as "
                    "utf-16 (a gzip file's name must end in .gz)"
                )
            line = first.removeprefix("\ufeff")
            bom, newline = first.removesuffix(line), line.removeprefix(line.rstrip("\r\n"))
            yield Source(chain([line], text), bom, newline or "\n")
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{file} is not a whole gzip file: {error}") from None


def delimiter_of(lines: list[str]) -> str:
    """Pick the delimiter under which the lines look most like a table of numbers."""
    lines = [line.strip(" \r\n")[:SNIFFED_CHARACTERS] + "\n" for line in lines if line.strip()]
    if lines and (hint := re.fullmatch(r'"?sep=(.)"?\s*', lines[0])):  # a line meant for Excel
        return hint[1]

    def fitness(delimiter: str) -> tuple[bool, bool, int, int]:
        rows = list(csv.reader(lines[:SNIFFED_LINES], delimiter=delimiter, skipinitialspace=True))
        width = mode(map(len, reversed(rows))) if rows else 0
        full = [row for row in rows if len(row) == width]
        others = [cell for row in full for cell in row if not is_number(cell)]
        # A cell such as 5;2 is a sign of a cut in the wrong place.
        score = len(full) * width - len(others) - sum(map(bool, map(UNCUT.search, others)))
        titles = [row for row in rows if not any(map(is_number, row))]
        has_header = not titles or any(len(row) == width for row in titles)
        return score > 0, has_header, score, width * (delimiter != " ")

    return max(DELIMITERS, key=fitness)


def _without_bare_quotes(lines: Iterator[str]) -> Iterator[str]:
    """Tabs are often written with no quoting: a quote is plain text if a whole row follows."""
    tabs = 0
    while line := next(lines, ""):
        if '"' not in line:
            tabs = line.count("\t") or tabs
        elif UNCLOSED_QUOTE.search(line) and line.count("\t") >= tabs:
            ahead, lines = tee(lines)
            if next(filter(str.strip, ahead), line).count("\t") >= line.count("\t"):
                line = line.replace('"', "'")
            del ahead  # it would hold on to every later line
        yield line


def read_rows(lines: Iterable[str], delimiter: str, skip: int) -> Iterator[Row]:
    """Yield each row as soon as it is whole. `skip` lines were above these."""
    for_cells: Iterator[str]
    for_cells, for_texts = tee(lines)
    if delimiter == " ":
        for_cells = (line.strip(" \r\n") + "\n" for line in for_cells)
    elif delimiter == "\t":
        for_cells = _without_bare_quotes(for_cells)
    csv.field_size_limit(LONGEST_CELL)
    reader = csv.reader(for_cells, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells, text in zip(reader, for_texts, strict=False):
            if (end := reader.line_num) > line:  # a quoted cell spans lines
                text += "".join(islice(for_texts, end - line))
            yield skip + line, text.rstrip("\r\n"), cells
            line = end + 1
    except csv.Error as error:
        raise ValueError(f"line {skip + line}: {error}; is a quote left open?") from None
