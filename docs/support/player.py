"""Prints the runs that the player shows. The page's script only draws these steps."""

import json
from math import cos, pi, sin
from random import Random

import chc_ref
from chc_stream import plot


def arcs(*parts):
    """Noisy points along arcs, each given as (x, y, radius, first angle, last angle, count)."""
    random = Random(1)
    return [
        (round(random.gauss(x + r * cos(a), 0.05), 2), round(random.gauss(y + r * sin(a), 0.05), 2))
        for x, y, r, first, last, count in parts
        for a in (first + (last - first) * i / count for i in range(count))
    ]


def player_runs(dozen):
    moons = arcs((0, 0, 1, 0, pi, 30), (1, 0.35, 1, pi, 2 * pi, 30))
    rings = arcs((0, 0, 1.4, 0, 2 * pi, 56), (0, 0, 0.35, 0, 2 * pi, 16))
    settings = {
        "A dozen points": (dozen, 1, 0.45),
        "A dozen points, a lax threshold": (dozen, 1, 0.1),
        "Two moons": (moons, 0.4, 0.25),
        "Two moons, a strict threshold": (moons, 0.4, 0.6),
        "Two moons, a radius too wide": (moons, 1, 0.25),
        "A ring in a ring": (rings, 0.45, 0.25),
    }
    runs = [
        {
            "name": name,
            "points": points,
            "eps": eps,
            "threshold": threshold,
            "steps": [
                {**json.loads(step.to_json()), "sentence": str(step)}
                for step in chc_ref.trace(points, eps, threshold)
            ],
        }
        for name, (points, eps, threshold) in settings.items()
    ]
    data = json.dumps({"colors": plot.COLORS, "runs": runs}).replace("<", "\\u003c")
    print(f'<script type="application/json" id="player-data">{data}</script>')
