"""Record a run of `chc_ref` for the playground.

This file runs twice: when the site is built, for the presets, and in the reader's browser.
"""

import json
from collections.abc import Iterator
from typing import Any

import chc_ref
from chc_ref.points import Point, as_points
from chc_ref.steps import PairKeptApart, PairMerged, Step

Recorded = dict[str, Any]


def _recorded(run: Any) -> Iterator[tuple[Step, Recorded]]:
    """Yield each step with its fields, its sentence, and the function and line that yielded it."""
    for step in run:
        acting, stage = run, (run.gi_yieldfrom or run).gi_code.co_name
        while acting.gi_yieldfrom:
            acting = acting.gi_yieldfrom
        place = {
            "stage": stage,
            "function": acting.gi_code.co_name,
            "line": acting.gi_frame.f_lineno,
        }
        yield step, json.loads(step.to_json()) | {"sentence": str(step)} | place


def _as_a_stream(points: list[Point], eps: float, threshold: float) -> list[Recorded]:
    """After each point the clusters are read. Only the verdicts that changed are shown."""
    learner, steps, merged = chc_ref.Online(eps, threshold), [], set()
    for i, point in enumerate(points):
        steps += [recorded for _, recorded in _recorded(learner._learn(i, point))]
        for step, recorded in _recorded(learner.merge_steps()):
            is_verdict = isinstance(step, PairMerged | PairKeptApart)
            if is_verdict and isinstance(step, PairMerged) != (step.pair in merged):
                merged ^= {step.pair}
                steps.append(recorded)
        steps[-1]["labels"] = learner.clusters()
    return steps


def record(points: list[Point], eps: float, threshold: float, mode: str) -> list[Recorded]:
    if mode == "stream":
        return _as_a_stream(as_points(points), eps, threshold)
    return [recorded for _, recorded in _recorded(chc_ref.trace(points, eps, threshold))]


def answer(request: str) -> str:
    """Do the same from JSON to JSON."""
    return json.dumps(record(**json.loads(request)))
