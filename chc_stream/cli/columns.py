"""Which columns of a table are features."""

import re
from collections import Counter

from chc_stream.cli.cells import is_gap, is_number

BLANK, TEXT = "mostly blank", "text"
# Whole numbers under these names, in lower-case words, tell things apart and measure nothing.
ROW_NAME = re.compile(r"(.* )?(idx|index|row|no|nr)|unnamed 0|")
CODE_NAME = re.compile(
    r"(.* )?(id|code|zip|class|label|cluster|category)|type|group|target|region|channel"
)
TIME_NAME = re.compile(r"\b(year|yr|date|day|time|datetime|timestamp|ts|epoch|at)\b")
# Years, a spreadsheet's days, 20240131, and Unix time in seconds down to nanoseconds.
CALENDARS = [(1800, 2100), (36_526, 51_136), (1900e4, 2100e4)]
CALENDARS += [(9e8 * 1000**i, 2.2e9 * 1000**i) for i in range(4)]


def why_no_feature(name: str, cells: list[str]) -> str | None:
    """Judge a column by its first cells. Return what it holds, unless that is measurements."""
    filled = [cell.strip() for cell in cells if not is_gap(cell)]
    if not filled or 2 * len(filled) < len(cells):
        return BLANK
    if 2 * sum(map(is_number, filled)) < len(filled):  # so a typo is an error, not a lost feature
        return TEXT
    if not all(re.fullmatch(r"-?\d+(\.\d+)?", cell) for cell in filled):
        return None
    values = list(map(float, filled))
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_]+", name)).lower()
    distinct, whole = len(set(values)), all(map(float.is_integer, values))
    counts_up = len(values) >= 3 and values == [values[0] + i for i in range(len(values))]
    if whole and (counts_up or (ROW_NAME.fullmatch(words) and distinct == len(values))):
        return "row numbers"
    if whole and CODE_NAME.fullmatch(words):
        return "codes"
    timely = TIME_NAME.search(words) or (whole and distinct >= 10 and values == sorted(values))
    if timely and any(low <= min(values) and max(values) <= high for low, high in CALENDARS):
        return "times"
    return None


class Columns:
    """A table's column names, the places of its features, and why each other column is none."""

    def __init__(self, header: list[str], cells: list[list[str]], **named: list[str]) -> None:
        """`named` holds the columns that each option names. Only --columns names features."""
        names = [name.strip().encode(errors="replace").decode() for name in header]
        times = Counter(names)
        self.names = [
            f"{name} (column {j})" if name and times[name] > 1 else name or str(j)
            for j, name in enumerate(names, 1)
        ]
        chosen = self._find(named.pop("columns"), "--columns")
        self.places = {key: self._find(wanted, f"--{key}") for key, wanted in named.items()}
        why = {j: f"--{key}" for key, places in self.places.items() for j in places}
        if clash := {why[j] for j in chosen if j in why} - {"--exclude"}:
            raise ValueError(f"--columns and {clash.pop()} name the same column")
        free = [j for j in dict.fromkeys(chosen) or range(len(names)) if j not in why]
        if not chosen:
            why |= {j: reason for j in free if (reason := why_no_feature(header[j], cells[j]))}
        measures = [j for j in free if j not in why]
        self.features = measures or [j for j in free if why[j] not in (BLANK, TEXT)]
        unused = sorted(set(range(len(names))) - set(self.features))
        self.others = {j: why.get(j, "not chosen") for j in unused}

    @property
    def feature_names(self) -> list[str]:
        return [self.names[j] for j in self.features]

    def _find(self, wanted: list[str], option: str) -> list[int]:
        """Find columns by name, or by position from 1."""
        known = {str(j + 1): j for j in range(len(self.names))}
        known |= {name: j for j, name in enumerate(self.names)}
        if unknown := [name for name in wanted if name not in known]:
            listed = ", ".join(self.names)
            raise ValueError(f"{option}: no column {unknown[0]!r}; the columns are {listed}")
        return [known[name] for name in wanted]

    def describe(self) -> str:
        others = ", ".join(f"{self.names[j]} ({why})" for j, why in self.others.items())
        text = f"Features: {', '.join(self.feature_names) or 'none'}."
        return f"{text} Not used as features: {others}." if others else text

    def require_features(self, metric: str) -> None:
        if not self.features:
            hint = "if that is misread, give --delimiter or --columns"
            raise ValueError(f"the table has no numbers to cluster; {hint}. {self.describe()}")
        if metric == "haversine" and len(self.features) != 2:
            raise ValueError(f"haversine takes two features: give --columns. {self.describe()}")
