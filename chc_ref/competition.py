"""Level 2, first half (§2.2): centres compete for points, and the winners are linked."""

from collections.abc import Callable
from math import dist
from typing import Any

from chc_ref.points import Point, in_range
from chc_ref.steps import LinkStrengthened, OutOfReach, Pair, Stage, WinnersFound

WeightRule = Callable[[Any, float], Any]

REACH = 2.5
LEAST_DISTANCE = 1e-9  # in units of eps: two centres can coincide, and the rule divides by d


def link_weight(d: Any, eps: float) -> Any:
    """Return what a link gains from one point. `d` is a float or an array."""
    # §2.2, formula (2). Our reading: the formula is lost; the text says it uses d and ε.
    return eps / d


def find_winners(i: int, point: Point, own: int, centers: list[Point]) -> WinnersFound:
    """Find the two centres that win a point."""
    # §2.2: its own centre, even if another is nearer, and the nearest other centre.
    # Our reading: a tie goes to the lowest index.
    distance, rival = min((dist(point, c), j) for j, c in enumerate(centers) if j != own)
    return WinnersFound(i, own, rival, dist(point, centers[own]), distance)


def vote(
    winners: WinnersFound, links: dict[Pair, float], eps: float, reach: float, weight: WeightRule
) -> Stage[None]:
    """Let one point strengthen the link between its two winners, in `links`."""
    pair = (min(winners.own, winners.rival), max(winners.own, winners.rival))
    # §2.2: d = max(‖X_i - C_x‖, ‖X_i - C_y‖), and the link exists if d ≤ 2.5.
    # Our reading: 2.5 is in units of ε.
    d = max(winners.own_distance, winners.rival_distance)
    if d <= reach * eps:
        gain = in_range(weight(max(d, LEAST_DISTANCE * eps), eps), "weight(d, eps)", low=0)
        links[pair] = links.get(pair, 0.0) + gain
        yield LinkStrengthened(winners.point, pair, d, gain, links[pair])
    else:
        yield OutOfReach(winners.point, pair, d, reach * eps)


def compete(
    points: list[Point],
    sub_labels: list[int],
    centers: list[Point],
    eps: float,
    reach: float,
    weight: WeightRule,
) -> Stage[dict[Pair, float]]:
    """Let every point vote, with the centres where they ended up."""
    links: dict[Pair, float] = {}
    if len(centers) < 2:
        return links
    for i, (point, own) in enumerate(zip(points, sub_labels, strict=True)):
        winners = find_winners(i, point, own, centers)
        yield winners
        yield from vote(winners, links, eps, reach, weight)
    return links
