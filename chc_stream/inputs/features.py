"""Feature names, and how one dict becomes a point."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from math import hypot, nan
from operator import itemgetter
from typing import Any

import numpy as np

from chc_ref.points import LARGEST, as_number
from chc_stream.arrays import Bools, Floats, Ints

MOST_FEATURES = 10_000
WEIGHTS = (1e-50, 1e50)
# Types that float() converts faithfully. It would also take text, dates and complex numbers.
REAL = frozenset([bool, int, float, *(np.dtype(code).type for code in "?bBhHiIlLqQefd")])


def as_mapping(x: Any) -> Mapping[Any, Any]:
    """Return a point as a mapping. Whatever has `items`, such as a pandas series, will do."""
    if isinstance(x, Mapping):
        return x
    if not hasattr(x, "items"):
        raise ValueError(f"x must be a dict of features, not {type(x).__name__}")
    mapping = {}
    for name, value in x.items():
        if name in mapping:
            raise ValueError(f"feature {name!r} is given twice")
        mapping[name] = value
    return mapping


def category_name(column: str, value: str) -> str:
    """Name the 0/1 feature that stands for one value of a column of text."""
    return f"{column}={value}"


class Features:
    """The names a model knows, in column order. Never changed in place.

    A sparse model has spare columns of zeros, so that a new name rarely means a copy.
    The last one is never named: it takes whatever a query has that the model has not.
    """

    def __init__(
        self,
        names: Sequence[Hashable],
        sparse: bool = False,
        categories: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """`categories` has the values of each text column. Only `chc cluster` finds such."""
        if len(names) > MOST_FEATURES:
            raise ValueError(
                f"{len(names):,} features are over the limit of {MOST_FEATURES:,}; "
                "hash or project them into fewer"
            )
        self.names, self.sparse, self.categories = tuple(names), sparse, categories or {}
        self.column = {name: j for j, name in enumerate(names)}
        # The text column that each 0/1 feature comes from.
        self.flags: dict[Hashable, str] = {
            category_name(name, value): name
            for name, values in self.categories.items()
            for value in values
        }
        self.width = len(names)
        if sparse:
            step = 1 << max(0, len(names).bit_length() - 3)
            self.width = (len(names) // step + 1) * step
        self._size = -1 if sparse else len(names)  # of a dict that `_pick` can read
        self._pick: Callable[[Any], Sequence[Any]] = (
            itemgetter(*names) if len(names) > 1 else lambda x: [x[name] for name in names]
        )

    @property
    def is_numeric(self) -> Bools:
        """Which features are measured, and do not stand for a category."""
        return np.array([name not in self.flags for name in self.names])

    def including(self, names: Collection[Hashable]) -> "Features":
        """Return the features that a model has once it has learned from these names."""
        if not self.names and not names and not self.sparse:
            raise ValueError("a point needs at least one feature")
        new = [name for name in names if name not in self.column]
        if new and (self.sparse or not self.names):
            return Features([*self.names, *new], self.sparse)
        return self

    def check(self, names: Collection[Hashable]) -> None:
        """Raise unless the model is sparse, or these are exactly its names."""
        if self.sparse:
            return
        given = set(names)
        problems = [f"feature {name!r} is missing" for name in self.names if name not in given][:3]
        problems += [f"feature {name!r} is new" for name in names if name not in self.column][:3]
        if problems:
            advice = "give the model's features alone or, if absent ones mean 0, use sparse=True"
            raise ValueError(f"{', '.join(problems)}; {advice}")

    def read(self, x: Mapping[Any, Any]) -> Sequence[float]:
        """Return the values in column order, or raise an error that names the feature."""
        if type(x) is not dict:
            x = dict(as_mapping(x))  # a subclass might make up a missing value
        if self.categories:
            x = self._one_hot(x)
        if len(x) == self._size:
            try:
                values = self._pick(x)
                for value in values:
                    if type(value) is not float and type(value) is not int:
                        values = [*map(float, values)] if {*map(type, values)} <= REAL else [nan]
                        break
                # One test refuses NaN, infinity and huge values.
                if hypot(*values) <= LARGEST:
                    return values
            except (KeyError, OverflowError):
                pass  # the checks below name the cause
        self.check(x.keys())
        point = [0.0] * self.width
        for name, value in x.items():
            number = as_number(value, f"feature {name!r}")
            if name in self.column:
                point[self.column[name]] = number
            else:
                point[-1] = hypot(point[-1], number)
        return point

    def _one_hot(self, x: Mapping[Any, Any]) -> dict[Any, Any]:
        x = dict(x)
        for name in self.categories.keys() & x.keys():
            text = str(x.pop(name)).strip()
            x |= {category_name(name, value): value == text for value in self.categories[name]}
        return x

    def named(self, keys: Ints, rows: Floats) -> dict[int, dict[Hashable, float]]:
        """Return `{key: {feature: value}}`, without the spare columns."""
        values = (dict(zip(self.names, row, strict=False)) for row in rows.tolist())
        return dict(zip(keys.tolist(), values, strict=True))
