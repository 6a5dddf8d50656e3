"""The points and settings that the lesson and the playground start from."""

from math import cos, pi, sin
from random import Random
from typing import NamedTuple

from chc_ref.points import Point


class Preset(NamedTuple):
    points: list[Point]
    eps: float
    threshold: float


def arc(x: float, y: float, radius: float, first: float, last: float, count: int) -> list[Point]:
    """Return noisy points along a circle around (x, y), from one angle to another."""
    noise = Random(count + first).gauss
    angles = (first + (last - first) * i / count for i in range(count))
    return [
        (round(noise(x + radius * cos(a), 0.05), 2), round(noise(y + radius * sin(a), 0.05), 2))
        for a in angles
    ]


# Whole numbers, with whole numbers for centres, so that a pencil is enough.
LESSON = Preset(
    [(1, 1), (2, 3), (5, 2), (3, 2), (7, 2), (9, 4), (9, 6), (13, 2), (15, 2), (1, 10)], 3, 0.45
)
MOONS = arc(0, 0, 1, 0, pi, 30) + arc(1, 0.35, 1, pi, 2 * pi, 30)
RINGS = arc(0, 0, 1.4, 0, 2 * pi, 56) + arc(0, 0, 0.35, 0, 2 * pi, 16)

PRESETS = {
    "The lesson's ten points": LESSON,
    "Two moons": Preset(MOONS, 0.4, 0.25),
    "Two moons, a strict threshold": Preset(MOONS, 0.4, 0.6),
    "Two moons, a radius too wide": Preset(MOONS, 1, 0.25),
    "A ring in a ring": Preset(RINGS, 0.45, 0.25),
}
