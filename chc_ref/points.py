"""Checks on what callers pass in, so that the algorithm need not make any."""

from collections.abc import Hashable, Iterable, Mapping, Set
from math import fsum
from typing import Any

Point = tuple[float, ...]
Rows = Iterable[Iterable[float]]

LARGEST = 1e150  # squares of larger values overflow once they are summed


def as_number(value: Any, where: str) -> float:
    """Return `value` as a float, or raise an error that starts with `where`."""
    try:
        # float() would also take text, and NumPy's dates and complex numbers.
        kind = getattr(getattr(value, "dtype", None), "kind", "f")
        if isinstance(value, str | bytes | bytearray) or kind not in "biuf":
            raise TypeError
        number = float(value)
    except (TypeError, ValueError):
        raise ValueError(f"{where} is {value!r}, not a number") from None
    except OverflowError:
        raise ValueError(f"{where} is too large: the limit is {LARGEST:g}") from None
    if not abs(number) <= LARGEST:
        raise ValueError(f"{where} is {number}, not a finite number within ±{LARGEST:g}")
    return number


def in_range(value: Any, name: str, low: float = 1 / LARGEST, high: float = LARGEST) -> float:
    """Return a parameter as a float. By default it must be positive."""
    number = as_number(value, name)
    if not low <= number <= high:
        raise ValueError(f"{name} must be between {low:g} and {high:g}, not {value}")
    return number


def as_point(row: Iterable[float], i: int, width: int | None = None) -> Point:
    """Copy row `i`, a sequence of numbers. It must have `width` of them, if that is given."""
    if isinstance(row, str | bytes | Mapping | Set) or not isinstance(row, Iterable):
        raise ValueError(f"row {i} is {row!r}, not a sequence of numbers")
    point = tuple(as_number(value, f"row {i}, column {j}") for j, value in enumerate(row))
    if not point:
        raise ValueError(f"row {i} is empty")
    if width is not None and len(point) != width:
        raise ValueError(f"row {i} has {len(point)} values, but row 0 has {width}")
    return point


def as_points(rows: Rows) -> list[Point]:
    """Copy a sequence of equally long sequences of numbers."""
    points: list[Point] = []
    for i, row in enumerate(rows):
        points.append(as_point(row, i, len(points[0]) if points else None))
    return points


def as_labels(labels: Iterable[Hashable], count: int | None = None) -> list[Hashable]:
    """Copy a labelling, which must have `count` labels if that is given."""
    copied = list(labels)
    if count is not None and len(copied) != count:
        raise ValueError(f"got {len(copied)} labels for {count} points")
    for i, label in enumerate(copied):
        if label != label:
            raise ValueError(f"the label of row {i} is NaN; use -1 for a point in no cluster")
    return copied


def mean(points: list[Point]) -> Point:
    """Return the mean of some points."""
    return tuple(fsum(column) / len(points) for column in zip(*points, strict=True))
