"""From a file to rows of cells. CleverCSV detects the dialect."""

import csv
import gzip
import io
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, compress, islice, pairwise, tee
from typing import BinaryIO, TextIO

import clevercsv

DELIMITERS = (",", ";", "\t", " ", "|")


@contextmanager
def opened(file: str, encoding: str) -> Iterator[tuple[TextIO, BinaryIO]]:
    """Open a file as text, and as the bytes that show progress. "-" is standard input."""
    with open(sys.stdin.fileno() if file == "-" else file, "rb", closefd=file != "-") as raw:
        unpacked = gzip.GzipFile(fileobj=raw) if file.lower().endswith(".gz") else raw
        try:
            text = io.TextIOWrapper(unpacked, encoding)
        except LookupError:
            raise ValueError(f"--encoding {encoding} is not a known encoding") from None
        try:
            yield text, raw
        except UnicodeError:
            raise ValueError(
                f"{file} is not {encoding.removesuffix('-sig')} text: save it as CSV, or give "
                "--encoding, such as cp1252 or utf-16 (a gzip file's name must end in .gz)"
            ) from None
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{file} is not a whole gzip file: {error}") from None


def delimiter_of(lines: list[str], given: str | None) -> str:
    if given is None:
        dialect = clevercsv.Sniffer().sniff("".join(lines), DELIMITERS)
        if dialect is None:
            raise ValueError("the delimiter is unclear: give --delimiter")
        return dialect.delimiter or ";"  # one column, which may have decimal commas
    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(given, given)
    if len(delimiter) != 1:
        raise ValueError(f"--delimiter must be one character, 'tab' or 'space', not {given!r}")
    return delimiter


@dataclass(frozen=True)
class Records:
    """Rows that are not empty: their cells, their text as it was, and their line numbers."""

    cells: list[list[str]]
    texts: list[str]
    lines: list[int]


def read_records(lines: Iterable[str], delimiter: str, first: int, size: int) -> Iterator[Records]:
    """Yield up to `size` rows at a time. `first` is the number of the first line."""
    for_cells, for_texts = tee(lines)
    if delimiter == " ":
        for_cells = (line.strip(" \n") + "\n" for line in for_cells)
    reader = csv.reader(for_cells, delimiter=delimiter, skipinitialspace=True, strict=True)
    done = 0
    while True:
        cells: list[list[str]] = []
        try:
            cells.extend(islice(reader, size))
        except csv.Error as error:
            line = first + done + sum(1 + "".join(row).count("\n") for row in cells)
            raise ValueError(f"line {line}: {error}; is a quote left open?") from None
        if not cells:
            return
        texts = list(islice(for_texts, reader.line_num - done))
        starts: Iterable[int] = range(len(texts))
        if len(texts) > len(cells):  # a quoted cell spans lines
            starts = [0, *accumulate(1 + "".join(row).count("\n") for row in cells)]
            texts = ["".join(texts[a:b]) for a, b in pairwise(starts)]
        blank = delimiter + ' \t\n"'
        filled = [text.strip(blank) for text in texts]
        numbers = [first + done + start for start in compress(starts, filled)]
        yield Records(list(compress(cells, filled)), list(compress(texts, filled)), numbers)
        done = reader.line_num
