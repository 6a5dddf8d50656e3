"""Runs of `CHC()`, recorded while the site is built, for `assets/playground/watch.js`."""

import json
from html import escape
from typing import Any

import numpy as np

from chc_stream import CHC
from chc_stream.arrays import Floats


def a_life() -> tuple[Floats, CHC]:
    """One cluster stays. A second is born, and drifts into it. A third comes, and stops."""
    rng, points = np.random.default_rng(0), []
    for n in range(3000):
        places = [(0, 0)]
        if n >= 300:
            places.append((np.interp(n, [700, 2000], [5, 0]), np.interp(n, [700, 2000], [1, 0])))
        if 1000 <= n < 2200:
            places.append((3, 3.5))
        points.append(rng.normal(places[n % len(places)], 0.2))
    return np.array(points), CHC(half_life=120)


def two_moons() -> tuple[Floats, CHC]:
    """A small summary, so that each sub-cluster and link can be seen."""
    rng = np.random.default_rng(0)
    angle, lower = rng.uniform(0, np.pi, 1200), rng.integers(2, size=(1200, 1))
    moons = np.c_[np.cos(angle), np.sin(angle)] * (1 - 2 * lower) + lower * [1, 0.4]
    return rng.normal(moons, 0.05), CHC(max_sub_clusters=90)


def _frame(model: CHC, with_links: bool) -> dict[str, Any]:
    state, labels = model.view()
    table, links = state.summary.table, state.summary.links()
    heaviest = np.argsort(-links.weights)[: 2 * len(table) * with_links]
    widths = links.weights[heaviest] / links.weights.max(initial=0)
    return {
        "at": model.n_seen,
        "dots": np.c_[table.centers, table.weights, labels].round(2).tolist(),
        "links": np.c_[links.x[heaviest], links.y[heaviest], widths].round(2).tolist(),
        "centers": {
            label: np.round([*at.values()], 2).tolist() for label, at in model.centers.items()
        },
    }


def record(points: Floats, model: CHC, every: int, with_links: bool = False) -> dict[str, Any]:
    frames = []
    for x in points.tolist():
        model.learn_one(dict(enumerate(x)))
        if model.n_seen % every == 0:
            frames.append(_frame(model, with_links))
    corners = [points.min(axis=0).tolist(), points.max(axis=0).tolist()]
    return {"frames": frames, "corners": corners, "events": [[e.at, str(e)] for e in model.events]}


def player(run: dict[str, Any], description: str) -> str:
    data = json.dumps(run, separators=(",", ":")).replace("<", "\\u003c").replace(".0,", ",")
    return f"""<div class="watch" data-search-exclude>
<script type="application/json">{data}</script>
<div><svg class="scene" role="img" aria-label="{escape(description)}"></svg>
<div class="row"><button type="button">Play</button>
<input type="range" min="0" value="0" aria-label="Points learned"><output></output></div></div>
<ol aria-label="Events"></ol>
</div>
"""
