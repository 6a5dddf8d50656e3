"""From a file to rows of cells. CleverCSV detects the delimiter, and `csv` splits at it."""

import csv
import gzip
import io
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice, tee
from typing import BinaryIO

import clevercsv

Row = tuple[int, str, list[str]]  # its line number, its text as it was, and its cells

SNIFFED = 4000  # characters
LONGEST_CELL = 2**26  # an open quote must not pull a whole file into memory
UNCLOSED_QUOTE = re.compile(r'(?:^|\t) *"(?!(?:[^"]|"")*"(?:[\t\r\n]|$))')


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
) -> Iterator[tuple[Iterator[str], BinaryIO]]:
    """Open a file as lines, and as the bytes that show progress. "-" is standard input."""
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
            yield chain([first.removeprefix("\ufeff")], text), raw
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{file} is not a whole gzip file: {error}") from None


def delimiter_of(lines: list[str]) -> str:
    lines = [line.rstrip("\r\n")[:SNIFFED] + "\n" for line in lines if line.strip()] or ["\n"]
    if hint := re.fullmatch(r'"?sep=(.)"?\s*', lines[0]):  # a line meant for Excel
        return hint[1]
    sample = "".join(lines[: max(10, SNIFFED // len(lines[-1]))])
    sample = re.sub("[\0\udc80-\udcff]", "x", sample)  # CleverCSV takes only proper text
    spaced = any(" " in line.strip() for line in lines[len(lines) // 2 :])  # not in a name alone
    if (dialect := clevercsv.Sniffer().sniff(sample, ",;\t| " if spaced else ",;\t|")) is None:
        raise ValueError("the delimiter is unclear: give --delimiter")
    return dialect.delimiter or ";"  # one column, which may have decimal commas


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
