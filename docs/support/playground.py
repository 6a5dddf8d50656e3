"""What the pages hand to the scripts in `assets/playground`: recorded runs, and source code."""

import inspect
import json
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

import chc_ref
from chc_ref import Online, competition, leaders, merging
from docs.support import recording
from docs.support.presets import PRESETS, Preset

STAGES: list[Callable[..., Any]] = [
    leaders.follow_leaders,
    leaders.update_centers,
    competition.compete,
    merging.judge_links,
    merging.form_clusters,
]
ACTING = [*STAGES[1:], leaders.join_or_lead, competition.vote, Online._learn, Online._move_center]


def recorded(preset: Preset, mode: str) -> dict[str, Any]:
    return preset._asdict() | {"mode": mode, "steps": recording.record(*preset, mode)}


def _still(run: dict[str, Any], description: str) -> str:
    return (
        f'<div><svg class="scene" role="img" aria-label="{escape(description)}" '
        f'data-run="{escape(json.dumps(run))}"></svg></div>\n'
    )


def scene(preset: Preset, after: Callable[..., Any], description: str) -> str:
    """Return a still of the playground's picture, as it is when the stage `after` has ended."""
    run = recorded(preset, "batch")
    done = [stage.__name__ for stage in STAGES[: STAGES.index(after) + 1]]
    run["steps"] = [step for step in run["steps"] if step["stage"] in done]
    return _still(run, description)


def stream_scene(preset: Preset, count: int, description: str) -> str:
    """Return a still of a stream, when `count` of its points have come."""
    steps = recording.record(preset.points[:count], preset.eps, preset.threshold, "stream")
    return _still(recorded(preset, "stream") | {"steps": steps}, description)


def data() -> str:
    """Return the presets' runs, and the files that the browser's Python imports."""
    package = sorted(Path(chc_ref.__file__).parent.glob("*.py"))
    files = {f"chc_ref/{path.name}": path.read_text(encoding="utf-8") for path in package}
    files["recording.py"] = inspect.getsource(recording)
    presets = {
        name: {mode: recorded(preset, mode) for mode in ("batch", "stream")}
        for name, preset in PRESETS.items()
    }
    text = json.dumps({"presets": presets, "files": files}).replace("<", "\\u003c")
    return f'<script type="application/json" id="play-data">{text}</script>\n'


def code(function: Callable[..., Any]) -> str:
    """Return a stage's source, with each line under its number in the file."""
    source, first = inspect.getsourcelines(function)
    coloured = highlight("".join(source), PythonLexer(), HtmlFormatter(nowrap=True))
    lines = "".join(
        f'<div data-line="{number}">{line}</div>'
        for number, line in enumerate(coloured.splitlines(), first)
    )
    file = function.__module__.replace(".", "/")
    return (
        f'<div data-function="{function.__name__}" hidden><b>{file}.py</b>'
        f'<div class="highlight" tabindex="0">{lines}</div></div>'
    )


def widget() -> str:
    template = Path(__file__).with_name("playground.html").read_text(encoding="utf-8")
    return data() + template.format(code="".join(map(code, ACTING)))
