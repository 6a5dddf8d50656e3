"""Record a run of `chc_ref` for the playground.

This file runs twice: when the site is built, for the presets, and in the reader's browser.
"""

import json
from typing import Any

import chc_ref
from chc_ref.points import Rows


def record(points: Rows, eps: float, threshold: float) -> list[dict[str, Any]]:
    """Return each step's fields, its sentence, and the function and line that yielded it."""
    run: Any = chc_ref.trace(points, eps, threshold)
    steps = []
    for step in run:
        frame = run.gi_yieldfrom.gi_frame  # of the stage that `run` is waiting on
        place = {"function": frame.f_code.co_name, "line": frame.f_lineno}
        steps.append(json.loads(step.to_json()) | {"sentence": str(step)} | place)
    return steps


def answer(request: str) -> str:
    """Do the same from JSON to JSON."""
    return json.dumps(record(**json.loads(request)))
