"""Which columns of a table are features."""

import re
from collections import Counter

from chc_stream.cli.cells import clean, is_gap, is_number, is_word
from chc_stream.cli.times import DATE_DIGITS

BLANK, TEXT = "mostly blank", "text"
# Whole numbers under these names, in lower-case words, tell things apart and measure nothing.
ROW_NAME = re.compile(r"(.* )?(idx|index|row|no|nr)|unnamed 0|index level \d|")
CODE_NAME = re.compile(
    r"(.* )?(id|(post|zip|bar)?code|zip|sku|phone|class|label|cluster|category)"
    r"|type|group|target|region|channel"
)
ADDED = re.compile("cluster_*,score_*")  # by an earlier run
TIME_NAME = re.compile(r"\b(year|yr|date|day|time|datetime|timestamp|ts|epoch|at)\b")
# Years, a spreadsheet's days, and Unix time in seconds down to nanoseconds.
CALENDARS = [(1800, 2100), (36_526, 51_136)]
CALENDARS += [(9e8 * 1000**i, 2.2e9 * 1000**i) for i in range(4)]


MOST_TYPOS = 2, 0.02  # of a column's cells: a count, or a share if that is more
ID_DIGITS = 7


def why_no_feature(name: str, cells: list[str]) -> str | None:
    """Judge a column by its first cells. Return what it holds, unless that is measurements."""
    filled = [cell.strip() for cell in cells if not is_gap(cell) and not is_word(cell)]
    if not filled or 2 * len(filled) < len(cells):
        # Beside some numbers, a single word is a gap's marker.
        return TEXT if len(set(filter(is_word, cells))) > bool(filled) else BLANK
    odd = [cell for cell in filled if not is_number(cell)]
    are_codes = all(re.fullmatch(r"[\w-]+", cell) for cell in filled)
    # A few odd cells are typos, which are an error. They must not cost a feature.
    most_odd = max(MOST_TYPOS[0], MOST_TYPOS[1] * len(filled)) if are_codes else len(filled)
    if len(odd) > min(most_odd, len(filled) / 2):
        return TEXT
    if not all(re.fullmatch(r"-?\d+(\.\d+)?", cell) for cell in filled):
        return None
    values = list(map(float, filled))
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_]+", name)).lower()
    distinct, whole = len(set(values)), all(map(float.is_integer, values))
    counts_up = len(values) >= 3 and values == [values[0] + i for i in range(len(values))]
    if whole and (counts_up or (ROW_NAME.fullmatch(words) and distinct == len(values))):
        return "row numbers"
    is_padded = any(re.fullmatch(r"0\d\d+", cell) for cell in filled)
    if whole and (is_padded or CODE_NAME.fullmatch(words)):
        return "codes"
    timely = TIME_NAME.search(words) or (whole and distinct >= 10 and values == sorted(values))
    if all(map(DATE_DIGITS.fullmatch, filled)):
        return "times"
    if timely and any(low <= min(values) and max(values) <= high for low, high in CALENDARS):
        return "times"
    # Long numbers of one length that never repeat, and are not round, as sums of money are.
    lengths = {len(cell) for cell in filled}
    is_id = len(lengths) == 1 and lengths.pop() >= ID_DIGITS and any(v % 10 for v in values)
    return (
        "ids" if is_id and all(map(str.isdecimal, filled)) and distinct == len(values) > 4 else None
    )


class Columns:
    """A table's column names, the places of its features, and why each other column is none."""

    def __init__(
        self, header: list[str], cells: list[list[str]], needed: list[str], **named: list[str]
    ) -> None:
        """`needed` are a model's features, and `named` the columns that each option names."""
        names = list(map(clean, header))
        times = Counter(names)
        self.names = [
            f"{name} (column {j})" if name and times[name] > 1 else name or str(j)
            for j, name in enumerate(names, 1)
        ]
        chosen = self._find(named.pop("columns"), "--columns")
        self.places = {key: self._find(wanted, f"--{key}") for key, wanted in named.items()}
        why = {j: f"--{key}" for key, places in self.places.items() for j in places}
        if needed:
            given, chosen = set(chosen), self._find(needed, "the table does not suit the model")
            if why.keys() & chosen or (given and given != set(chosen)):
                raise ValueError(f"the model's features are {', '.join(needed)}, and cannot change")
        if clash := {why[j] for j in chosen if j in why} - {"--exclude"}:
            raise ValueError(f"--columns and {clash.pop()} name the same column")
        free = [j for j in dict.fromkeys(chosen) or range(len(names)) if j not in why]
        reasons = {j: why_no_feature(header[j], cells[j]) for j in free if not needed}
        if not chosen:
            why |= {j: reason for j, reason in reasons.items() if reason}
            why |= {
                j: "from --score" for j in free if ADDED.fullmatch(",".join(names[j - 1 : j + 1]))
            }
        measures = [j for j in free if j not in why]
        self.features = measures or [j for j in free if why[j] not in (BLANK, TEXT)]
        self.texts = [j for j in self.features if reasons.get(j) == TEXT]
        unused = sorted(set(range(len(names))) - set(self.features))
        self.others = {j: why.get(j, "not chosen") for j in unused}

    @property
    def feature_names(self) -> list[str]:
        return [self.names[j] for j in self.features]

    def _find(self, wanted: list[str], asker: str) -> list[int]:
        """Find columns by name, or by position from 1."""
        known = {str(j + 1): j for j in range(len(self.names))}
        known |= {name: j for j, name in enumerate(self.names)}
        if unknown := [name for name in wanted if name not in known]:
            listed = ", ".join(self.names)
            raise ValueError(f"{asker}: no column {unknown[0]!r}; the columns are {listed}")
        return [known[name] for name in wanted]

    def describe(self) -> str:
        others = ", ".join(f"{self.names[j]} ({why})" for j, why in self.others.items())
        text = f"Features: {', '.join(self.feature_names) or 'none'}."
        return f"{text} Not used as features: {others}." if others else text
