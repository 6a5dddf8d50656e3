"""DSV (Liu, Gao, Guo and Wu, 2011, §4): let several indices choose a clustering together.

Steps 1 and 2, choosing the indices and making the candidates, are the caller's.
The text we have breaks off in step 3, so the rest is our reading.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from math import fsum, inf, isclose, isnan
from statistics import fmean
from typing import Any

from chc_ref import evidence
from chc_ref.indices import PAPER_INDICES, Labels
from chc_ref.points import Rows, as_labels, as_points, in_range
from chc_ref.report import Report

RELIABILITY = 0.9  # below 1, so that no index holds a veto
# Our reading: Dunn rests on just two pairs of points, so one stray point can decide it.
DUNN_RELIABILITY = 0.5
ROUNDING = 1e-9


def normalize(values: Sequence[float]) -> list[float]:
    """Step 3: scale an index to 0..1 over the candidates.

    An undefined value gives no support. Beside an infinite value, which scales to 1,
    finite ones scale to 0. If all values differ only by rounding, all scale to 0.
    """
    defined = [value for value in values if value > -inf]
    low, high = min(defined, default=0.0), max(defined, default=0.0)
    if isclose(low, high, rel_tol=ROUNDING):
        abstains = len(defined) == len(values)
        return [float(value > -inf and not abstains) for value in values]
    if high == inf:
        return [float(value == inf) for value in values]
    return [(value - low) / (high - low) if value > -inf else 0.0 for value in values]


def to_mass(support: Sequence[float], reliability: float) -> evidence.Mass:
    """Step 4: share the mass in proportion, leaving some on "any of them"."""
    frame = range(len(support))
    total = fsum(support)
    if total == 0:
        return evidence.vacuous(frame)
    shares = {frozenset([j]): value / total for j, value in enumerate(support)}
    return evidence.discount(shares, reliability, frame)


def wsvf(normalized: Iterable[Sequence[float]]) -> list[float]:
    """§3.5, the paper's baseline: each candidate's mean normalised index."""
    return [fmean(column) for column in zip(*normalized, strict=True)]


def first_best(scores: Sequence[float]) -> int | None:
    """Return the position of the highest score; of the first, if they tie."""
    top = max(scores, default=0.0)
    return next((j for j, score in enumerate(scores) if isclose(score, top, rel_tol=1e-12)), None)


def fuse(
    values: Mapping[str, Sequence[float]],
    reliabilities: Mapping[str, float] | None = None,
    names: Sequence[str] | None = None,
) -> Report:
    """Run steps 3 to 5 on `{index: its value for each candidate}`.

    `reliabilities` and `names` are as for `evaluate`.

    Examples
    --------
    >>> fuse({"a": [9, 1], "b": [8, 2], "c": [0, 5]}).best
    0
    """
    raw = {source: [float(value) for value in row] for source, row in values.items()}
    if len({len(row) for row in raw.values()}) != 1:
        raise ValueError("DSV needs at least one index, each with a value for every candidate")
    trust = {source: DUNN_RELIABILITY if source == "dunn" else RELIABILITY for source in raw}
    for source, reliability in (reliabilities or {}).items():
        if source not in raw:
            raise ValueError(f"reliabilities names {source!r}, but the indices are {list(raw)}")
        trust[source] = in_range(reliability, f"the reliability of {source!r}", 0, 1)
    frame = range(len(next(iter(raw.values()))))
    if names is not None and len(names) != len(frame):
        raise ValueError(f"got {len(names)} names for {len(frame)} candidates")

    normalized = {source: normalize(row) for source, row in raw.items()}
    masses = {source: to_mass(normalized[source], trust[source]) for source in raw}
    # Step 5: combine by Dempster's rule, and pick the candidate of most mass.
    fused = evidence.combine(*masses.values()) if frame else {}
    support = [fused.get(frozenset([j]), 0.0) for j in frame]
    baseline = wsvf(normalized.values())
    return Report(
        names=[str(name) for name in (frame if names is None else names)],
        raw=raw,
        normalized=normalized,
        reliabilities=trust,
        masses=masses,
        fused=fused,
        support=support,
        conflict=evidence.conflict(*masses.values()) if frame else 0.0,
        best=first_best(support),
        wsvf=baseline,
        wsvf_best=first_best(baseline),
        undefined=all(isnan(value) for row in raw.values() for value in row),
    )


def evaluate(
    points: Rows,
    candidates: Iterable[Labels],
    indices: Mapping[str, Callable[[Any, Any], float]] | None = None,
    reliabilities: Mapping[str, float] | None = None,
    names: Sequence[str] | None = None,
) -> Report:
    """Judge several labellings of the same points.

    Parameters
    ----------
    points
        Equally long sequences of numbers.
    candidates
        Labellings from any algorithm. -1 marks a point in no cluster.
    indices
        `{name: function of (points, labels)}`, higher being better. By default,
        the paper's four.
    reliabilities
        `{name: trust from 0 to 1}`. An index left out gets 0.9, but `dunn` gets 0.5.
    names
        What to call the candidates in the report.

    Examples
    --------
    >>> evaluate([[0], [2], [10], [12]], ["ABAB", "AABB", "AAAB"]).best
    1
    """
    checked = as_points(points)
    labellings = [as_labels(labels, len(checked)) for labels in candidates]
    if not labellings:
        raise ValueError("candidates is empty: give at least one labelling")
    values = {
        source: [index(checked, labels) for labels in labellings]
        for source, index in (PAPER_INDICES if indices is None else indices).items()
    }
    return fuse(values, reliabilities, names)
