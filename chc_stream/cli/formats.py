"""Parquet files and spreadsheets, as lines of CSV. From there they are read like any table."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from datetime import date
from types import SimpleNamespace
from typing import Any

from chc_stream.cli.cells import is_text
from chc_stream.extras import require

PARQUET, SPREADSHEET = (".parquet", ".pq"), (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
FORMULA = re.compile(r"[-+=@\t\r].", re.DOTALL)


def _parquet_rows(file: str) -> Iterator[Iterable[Any]]:
    require("pyarrow", "parquet")
    from pyarrow.parquet import ParquetFile

    with ParquetFile(file) as table:
        yield table.schema_arrow.names
        for batch in table.iter_batches(4096):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _sheet_rows(file: str) -> Iterator[Iterable[Any]]:
    require("python_calamine", "excel")
    from python_calamine import CalamineError, load_workbook

    try:
        rows = load_workbook(file).get_sheet_by_index(0).to_python()
    except CalamineError as error:
        raise ValueError(f"{file} is not a whole spreadsheet: {error}") from None
    for row in rows:  # a spreadsheet holds whole numbers as floats
        yield [int(v) if isinstance(v, float) and v.is_integer() else v for v in row]


def _as_cell(value: Any) -> Any:
    """Text must stay text when the output is opened in a spreadsheet."""
    if isinstance(value, str) and FORMULA.match(value) and is_text(value):
        return f"'{value}"
    return value.isoformat() if isinstance(value, date) else value


def as_lines(file: str) -> Iterator[str]:
    rows = _parquet_rows(file) if file.lower().endswith(PARQUET) else _sheet_rows(file)
    writer = csv.writer(SimpleNamespace(write=str))  # so that `writerow` returns the line
    for row in rows:
        yield from io.StringIO(f"{writer.writerow(map(_as_cell, row))[:-2]}\n", newline="")
