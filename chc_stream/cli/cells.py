"""What a cell holds: a number, a gap or text."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from statistics import mode

GAP = re.compile(r"|[-–—?.]|#?n/?a|<na>|nan|null|none|\\n|#[a-z/0]+[!?]", re.IGNORECASE)
# The surrogates are Windows-1252's euro, pound and no-break space, read as UTF-8.
UNIT = re.compile("[$€£¥%\udc80\udca3]|$")
PLAIN = str.maketrans("−(\udca0’．", "-- '.", ")")  # an accountant's brackets are a minus
PATTERN = r"[-+]?([1-9]\d?\d?([{1}'\s]\d\d\d)+|\d+|(?=[{0}]\d))([{0}]\d*)?([eE][-+]?\d+)?"
NUMBER = {signs[0]: re.compile(PATTERN.format(*signs)) for signs in (".,", ",.")}
MOST_WORDS, MOST_CATEGORIES = 100, 200


def clean(text: str) -> str:
    """Return a name or a category as it is shown and saved: bytes that were not UTF-8 become ?."""
    return text.strip().encode(errors="replace").decode()


def marks(cell: str) -> list[str]:
    """Return the decimal marks under which a cell is a number: "1,234" is one under both."""
    bare = UNIT.sub("", cell).translate(PLAIN).strip()
    return [mark for mark in NUMBER if NUMBER[mark].fullmatch(bare)]


def is_number(cell: str) -> bool:
    return bool(marks(cell))


def is_gap(cell: str) -> bool:
    return GAP.fullmatch(cell.strip()) is not None


def is_text(cell: str) -> bool:
    return not is_gap(cell) and not is_number(cell)


def is_word(cell: str) -> bool:
    """Test for text without a digit. Among numbers it marks a gap; with a digit it is a typo."""
    return not is_gap(cell) and not re.search(r"\d", cell)


def proven_mark(cells: list[str]) -> str | None:
    """Return the decimal mark of the cells that can be read in only one way, if there are any."""
    return mode([found[0] for found in map(marks, cells) if len(found) == 1] or [None])


def _tally(words: Counter[str], word: str) -> None:
    if word in words or len(words) < MOST_WORDS:
        words[word] += 1


class Notation:
    """How a column writes its numbers. While its decimal mark is unknown, a comma is refused."""

    def __init__(self, cells: list[str], mark: str | None, delimiter: str) -> None:
        self.words: Counter[str] = Counter()  # that were taken for gaps
        numbers = list(filter(is_number, cells))
        if mark is None and delimiter == ";":  # the custom where decimals have commas
            if points := [cell for cell in numbers if "." in cell]:
                raise ValueError(f"the point in {points[0]!r} may part thousands: give --decimal")
            mark = "," if "," in "".join(numbers) else None
        self.mark, self._unit = mark, mode([UNIT.findall(cell)[0] for cell in numbers] or [""])

    def _number(self, cell: str) -> float:
        bare, mark = cell.replace(self._unit, "").translate(PLAIN).strip(), self.mark or "."
        if not NUMBER[mark].fullmatch(bare) or ("," in bare and not self.mark):
            if not is_word(bare):
                return math.nan if is_gap(bare) else math.inf
            _tally(self.words, cell.strip())
            return math.nan
        return float(re.sub(rf"[^-+\deE{mark}]", "", bare).replace(",", "."))

    def read(self, cells: list[str]) -> list[float]:
        """Return the values: NaN for a gap, and infinity for a cell that is no number."""
        swapped = (cell.replace(".", "?").replace(",", ".") for cell in cells)
        quick = map(float, swapped if self.mark == "," else cells)
        values: list[float] = []
        while len(values) < len(cells):
            try:
                values.extend(quick)  # stops at a cell that is not plain, and goes on after it
            except ValueError:
                values.append(self._number(cells[len(values)]))
        return values


class Categories:
    """How a column of text becomes numbers: each value has its place in `values`, or else -1."""

    def __init__(self, name: str, known: Sequence[str] | None) -> None:
        """A model has its `known` values. Without those, they are gathered from the cells."""
        self.words: Counter[str] = Counter()  # that the model does not know
        self._name, self._is_fixed = name, known is not None
        self.values = {value: place for place, value in enumerate(known or ())}

    def read(self, cells: list[str]) -> list[float]:
        texts = [clean(cell) for cell in cells]
        for text in () if self._is_fixed else filter(None, texts):
            self.values.setdefault(text, len(self.values))
        if len(self.values) > MOST_CATEGORIES:
            raise ValueError(
                f"column {self._name!r} has over {MOST_CATEGORIES} different texts, "
                "which is too many for categories: leave it out of --columns"
            )
        for text in (text for text in texts if text and text not in self.values):
            _tally(self.words, text)
        return [self.values.get(text, -1) for text in texts]
