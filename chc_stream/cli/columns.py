"""Which columns of a table are features, and their cells as numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from chc_ref.points import LARGEST
from chc_stream.arrays import Floats
from chc_stream.cli.records import Records

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"}
# Wide on purpose: "$1,200" should be refused by name, not carried through as text.
NUMBER = re.compile(
    r"[-+−(]?[$€£]?[-+]?(\d{1,3}([,.'\s]\d{3})+|\d+|(?=[.,]\d))([.,]\d*)?([eE][-+]?\d+)?\s?[%€)]?"
)
THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
ROW_NAMES = re.compile(r"(.*[_ ])?(id|idx|index|row|no|nr|#|unnamed: 0|)\.?", re.IGNORECASE)


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell.strip()) is not None


def is_text(cell: str) -> bool:
    return cell.strip().lower() not in MISSING and not is_number(cell)


def holds_numbers(cells: Sequence[str]) -> bool:
    """Go by the majority, so that one bad cell is an error and not a lost feature."""
    return any(map(str.strip, cells)) and sum(map(is_number, cells)) >= sum(map(is_text, cells))


def numbers_rows(name: str, cells: Sequence[str]) -> bool:
    """Test for a column that counts up by one, or is named like an id and never repeats."""
    values = [int(cell) for cell in cells if cell.strip().isdecimal()]
    if len(values) < len(cells):
        return False
    counts_up = len(values) >= 3 and values == list(range(values[0], values[0] + len(values)))
    return counts_up or (ROW_NAMES.fullmatch(name) is not None and len(set(values)) == len(values))


def decimal_mark(cells: list[str], delimiter: str) -> str:
    commas = [cell.strip() for cell in cells if "," in cell and is_number(cell)]
    if len(commas) <= sum("." in cell for cell in cells):
        return "."
    if delimiter != ";" and all(map(THOUSANDS.fullmatch, commas)):
        raise ValueError(
            f"{commas[0]!r} may have a decimal comma or a thousands separator: "
            "give --decimal , or remove the separators"
        )
    return ","


def positions(wanted: Sequence[str], names: list[str], option: str) -> list[int]:
    """Find columns by name, or by position from 1."""
    found = []
    for name in map(str.strip, wanted):
        if names.count(name) > 1:
            raise ValueError(f"{option}: several columns are named {name!r}; give a position")
        if name in names:
            found.append(names.index(name))
        elif name.isdecimal() and 1 <= int(name) <= len(names):
            found.append(int(name) - 1)
        else:
            raise ValueError(f"{option}: no column {name!r}; the columns are {', '.join(names)}")
    if len(set(found)) < len(found):
        raise ValueError(f"{option} names a column twice")
    return found


@dataclass(frozen=True)
class Columns:
    """A table's column names, and the positions of its features and its label columns."""

    names: list[str]
    features: list[int]
    labels: list[int]
    decimal: str

    @property
    def feature_names(self) -> list[str]:
        repeated = Counter(self.names)
        named = ((self.names[j], j + 1) for j in self.features)
        return [name if repeated[name] == 1 else f"{name} (column {j})" for name, j in named]

    def describe(self) -> str:
        others = [name for j, name in enumerate(self.names) if j not in self.features]
        text = f"Features: {', '.join(self.feature_names)}."
        return f"{text} Not used as features: {', '.join(others)}." if others else text

    def points(self, records: Records) -> Floats:
        """Return the features of these rows, or raise an error that names a line and column."""
        rows = records.cells
        if set(map(len, rows)) - {len(self.names)}:
            line, row = next(
                p for p in zip(records.lines, rows, strict=True) if len(p[1]) != len(self.names)
            )
            raise ValueError(
                f"line {line} has {len(row)} cells, but the table has {len(self.names)} columns; "
                "if that is misread, give --delimiter or --skip"
            )
        points = np.empty((len(rows), len(self.features)))
        for i, j in enumerate(self.features):
            cells = list(map(itemgetter(j), rows))
            values = self._numbers(cells)
            if values is None:
                bad = next(n for n, cell in enumerate(cells) if self._numbers([cell]) is None)
                raise self.bad_cell(records.lines[bad], j, cells[bad])
            points[:, i] = values
        return points

    def _numbers(self, cells: list[str]) -> Floats | None:
        plain = cells
        if self.decimal == ",":
            plain = [cell.replace(".", "?").replace(",", ".") for cell in cells]
        try:
            values = np.fromiter(map(float, plain), float, len(cells))
        except ValueError:
            typeset = any("−" in cell for cell in cells)
            return self._numbers([cell.replace("−", "-") for cell in cells]) if typeset else None
        return values if (abs(values) <= LARGEST).all() else None

    def bad_cell(self, line: int, column: int, cell: str) -> ValueError:
        what = f"{cell!r} is not a plain finite number" if cell.strip() else "the cell is empty"
        if is_number(cell) and ("," in cell or "." in cell):
            what += f" with {self.decimal!r} as the decimal mark (see --decimal) and no other signs"
        return ValueError(
            f"line {line}, column {self.names[column]!r}: {what}; "
            "mend it, or leave the column out with --columns"
        )
