"""Dempster-Shafer evidence (Liu, Gao, Guo and Wu, 2011, §2).

A mass function shares one unit of trust among sets of answers, its focal sets.
Mass on a set says "one of these", and no more.
"""

from collections.abc import Hashable, Iterable, Mapping
from math import fsum, isclose
from typing import Any

from chc_ref.points import in_range

Mass = dict[frozenset[Any], float]


class TotalConflictError(ValueError):
    """Two sources leave no answer possible, so Dempster's rule is undefined."""


def mass_function(masses: Mapping[Any, float]) -> Mass:
    """§2.1: make a mass function from `{collection of answers: mass}`.

    Examples
    --------
    >>> belief(mass_function({("cat",): 0.6, ("cat", "dog"): 0.4}), ["cat"])
    0.6
    """
    mass: Mass = {}
    for answers, value in masses.items():
        focal = frozenset(answers)
        if in_range(value, f"the mass of {answers!r}", 0, 1) > 0:
            mass[focal] = mass.get(focal, 0.0) + value
    if frozenset() in mass:
        raise ValueError("the empty set cannot hold mass")
    if not isclose(total := fsum(mass.values()), 1):
        raise ValueError(f"masses must sum to 1, not {total}")
    return mass


def vacuous(frame: Iterable[Hashable]) -> Mass:
    """Return the mass function that knows nothing: any answer of `frame` may be right."""
    return {frozenset(frame): 1.0}


def belief(mass: Mass, answers: Iterable[Hashable]) -> float:
    """Return the mass that is committed to `answers`."""
    chosen = frozenset(answers)
    return fsum(value for focal, value in mass.items() if focal <= chosen)


def plausibility(mass: Mass, answers: Iterable[Hashable]) -> float:
    """Return the mass that does not rule out `answers`."""
    chosen = frozenset(answers)
    return fsum(value for focal, value in mass.items() if focal & chosen)


def discount(mass: Mass, reliability: float, frame: Iterable[Hashable]) -> Mass:
    """Keep the share `reliability` of each mass, and leave the rest on the whole frame."""
    reliability = in_range(reliability, "reliability", 0, 1)
    anything = frozenset(frame)
    discounted = {focal: reliability * value for focal, value in mass.items()}
    discounted[anything] = discounted.get(anything, 0.0) + (1 - reliability)
    return {focal: value for focal, value in discounted.items() if value > 0}


def _intersect(sources: Iterable[Mass]) -> Mass:
    """Return Σ m1(B) m2(C) over B ∩ C = A, for every A, the empty set included."""
    joint, *others = sources
    for other in others:
        products: Mass = {}
        for b, m1 in joint.items():
            for c, m2 in other.items():
                a = b & c
                products[a] = products.get(a, 0.0) + m1 * m2
        joint = products
    return joint


def conflict(first: Mass, *others: Mass) -> float:
    """Return the share of the sources' joint mass that falls on the empty set."""
    return _intersect([first, *others]).get(frozenset(), 0.0)


def combine(first: Mass, *others: Mass) -> Mass:
    """§2.2: Dempster's rule, m(A) = Σ m1(B) m2(C) / (1 - conflict) over B ∩ C = A.

    Raises
    ------
    TotalConflictError
        If the conflict is 1.
    """
    joint = {a: value for a, value in _intersect([first, *others]).items() if a and value > 0}
    if not joint:
        raise TotalConflictError("total conflict: the sources leave no answer possible")
    # This is 1 - conflict, without the cancellation when the conflict is nearly 1.
    agreed = fsum(joint.values())
    return {a: value / agreed for a, value in joint.items()}
