"""External scores (Zhang, Zhuang, Chen and He, 2017, §3.1): a clustering against the truth.

Pairs are counted in integers from the contingency table, so the scores are exact at
any size. -1 is a label like any other. Where a formula gives 0/0, the two labellings
agree on every pair, and the score is 1.
"""

from collections import Counter
from collections.abc import Hashable, Iterable
from math import comb
from typing import NamedTuple

from chc_ref.points import as_labels

Contingency = Counter[tuple[Hashable, Hashable]]


def contingency(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> Contingency:
    """Count the points of each (true label, label)."""
    classes = as_labels(truth)
    return Counter(zip(classes, as_labels(labels, len(classes)), strict=True))


class Pairs(NamedTuple):
    """Pairs of points together in both labellings, only the truth, only the other, neither."""

    a: int
    b: int
    c: int
    d: int

    @classmethod
    def of(cls, table: Contingency) -> "Pairs":
        rows: Counter[Hashable] = Counter()
        columns: Counter[Hashable] = Counter()
        for (row, column), count in table.items():
            rows[row] += count
            columns[column] += count
        a, in_truth, in_labels = (
            sum(comb(size, 2) for size in groups.values()) for groups in (table, rows, columns)
        )
        return cls(
            a, in_truth - a, in_labels - a, comb(table.total(), 2) - in_truth - in_labels + a
        )

    def rand(self) -> float:
        a, b, c, d = self
        return (a + d) / (a + b + c + d) if b + c else 1.0

    def jaccard(self) -> float:
        a, b, c, _ = self
        return a / (a + b + c) if b + c else 1.0

    def adjusted_rand(self) -> float:
        a, b, c, d = self
        return 2 * (a * d - b * c) / ((a + b) * (b + d) + (a + c) * (c + d)) if b + c else 1.0


def rand(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> float:
    """Return the share of pairs on which the two labellings agree.

    Examples
    --------
    >>> rand("AABB", "AAAB")
    0.5
    """
    return Pairs.of(contingency(truth, labels)).rand()


def jaccard(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> float:
    """Of the pairs that are together in either labelling, return the share that are in both.

    Examples
    --------
    >>> jaccard("AABB", "AAAB")
    0.25
    """
    return Pairs.of(contingency(truth, labels)).jaccard()


def adjusted_rand(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> float:
    """Return the Rand index corrected for chance: 1 if they agree, about 0 at random.

    Examples
    --------
    >>> adjusted_rand("AABB", [7, 7, 3, 3])
    1.0
    """
    return Pairs.of(contingency(truth, labels)).adjusted_rand()
