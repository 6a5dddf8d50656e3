"""Times and time spans, as they are typed."""

import re
from datetime import datetime, timedelta

SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
DATE_DIGITS = re.compile(r"((?:19|20)\d\d(?:0[1-9]|1[012])(?:0[1-9]|[12]\d|3[01]))(\d{4}|\d{6})?")
MOST_SECONDS = 1e11  # as Unix time, the year 5138: more is milliseconds or finer


def span(text: str) -> float | timedelta:
    """Read "6h" as a time span, and a bare number as it is."""
    if found := re.fullmatch(rf"(.+?) ?({'|'.join(SECONDS)})", text):
        return timedelta(seconds=float(found[1]) * SECONDS[found[2]])
    return float(text)


def moment(cell: str, as_seconds: bool) -> datetime | float:
    """Read an ISO 8601 time, or a number of seconds. Other dates, such as 01/02, are ambiguous.

    Digits that make a date, such as 20240131, are one, unless earlier times were `as_seconds`.
    """
    if (digits := DATE_DIGITS.fullmatch(cell)) and not as_seconds:
        cell = "T".join(filter(None, digits.groups()))
    elif re.fullmatch(r"-?\d+([.,]\d*)?([eE][-+]?\d+)?", cell):
        if abs(seconds := float(cell.replace(",", "."))) > MOST_SECONDS:
            raise ValueError(f"--time takes seconds, but {cell} looks like milliseconds or finer")
        return seconds
    try:
        return datetime.fromisoformat(cell)
    except ValueError:
        raise ValueError(
            f"--time takes seconds or a time such as 2024-01-31 09:30:00, not {cell[:60]!r}"
        ) from None
