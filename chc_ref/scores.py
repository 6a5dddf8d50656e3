"""External scores (Zhang, Zhuang, Chen and He, 2017, §3.1): a clustering against the truth.

Pairs are counted in integers from the contingency table, so the scores are exact at
any size. -1 is a label like any other. Where a formula gives 0/0, the two labellings
agree on every pair, and the score is 1.
"""

from collections import Counter
from collections.abc import Hashable, Iterable
from math import comb

from chc_ref.points import as_labels


def pair_counts(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> tuple[int, int, int, int]:
    """Count the pairs together in both, only in `truth`, only in `labels`, and in neither."""
    u = as_labels(truth)
    v = as_labels(labels, len(u))

    def together(groups: Iterable[Hashable]) -> int:
        return sum(comb(size, 2) for size in Counter(groups).values())

    a = together(zip(u, v, strict=True))
    b, c = together(u) - a, together(v) - a
    return a, b, c, comb(len(u), 2) - a - b - c


def rand(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> float:
    """Return the share of pairs on which the two labellings agree.

    Examples
    --------
    >>> rand("AABB", "AAAB")
    0.5
    """
    a, b, c, d = pair_counts(truth, labels)
    return (a + d) / (a + b + c + d) if b + c else 1.0


def jaccard(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> float:
    """Of the pairs that are together in either labelling, return the share that are in both.

    Examples
    --------
    >>> jaccard("AABB", "AAAB")
    0.25
    """
    a, b, c, _ = pair_counts(truth, labels)
    return a / (a + b + c) if b + c else 1.0


def adjusted_rand(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> float:
    """Return the Rand index corrected for chance: 1 if they agree, about 0 at random.

    Examples
    --------
    >>> adjusted_rand("AABB", [7, 7, 3, 3])
    1.0
    """
    a, b, c, d = pair_counts(truth, labels)
    return 2 * (a * d - b * c) / ((a + b) * (b + d) + (a + c) * (c + d)) if b + c else 1.0
