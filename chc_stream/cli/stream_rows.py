"""`chc stream`: a label out for each row in, with a state file that survives a kill."""

import math
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from time import monotonic
from typing import Any, TextIO

import click
import numpy as np

from chc_stream.arrays import Floats
from chc_stream.cli.cells import is_gap
from chc_stream.cli.events import EventLog
from chc_stream.cli.feed import feed_points, open_feed
from chc_stream.cli.gaps import Filler, GapCount
from chc_stream.cli.records import opened
from chc_stream.cli.table import Layout
from chc_stream.cli.times import moment
from chc_stream.model import CHC

SAVE_SECONDS = 60
PARAMETERS = "eps", "threshold", "k", "half_life", "metric", "scale"


class Interrupts:
    """Ends the program on SIGINT or SIGTERM, but never halfway through learning or saving."""

    def __init__(self) -> None:
        self._held, self._pending = False, 0
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, self._arrived)

    def _arrived(self, number: int, _: object = None) -> None:
        self._pending = number
        if not self._held:
            raise SystemExit(128 + number)

    @contextmanager
    def held(self) -> Iterator[None]:
        self._held = True
        try:
            yield
        finally:
            self._held = False
        if self._pending:
            self._arrived(self._pending)


def _resumed(state: Path | None, parameters: dict[str, Any]) -> CHC:
    """Return the saved model, which must agree with the parameters given, or else a new one."""
    given = {name: value for name, value in parameters.items() if value is not None}
    if state is None or not state.exists():
        return CHC(**given)
    model = CHC.load(state)
    for name, value in given.items():
        if value != getattr(model, name):
            raise ValueError(
                f"{state} was learned with {name}={getattr(model, name)}, not {value}: "
                f"leave out --{name.replace('_', '-')}, or use a new state file"
            )
    return model


def _named(names: list[str], point: Floats) -> dict[str, float]:
    """Return a row as the learner takes it; empty if it has a gap."""
    values = point[0].tolist()
    return {} if any(map(math.isnan, values)) else dict(zip(names, values, strict=True))


def _learn(model: CHC, x: dict[str, float], when: str | None, line: int) -> None:
    try:
        model.learn_one(x, t=when and moment(when))
    except ValueError as error:
        raise ValueError(f"line {line}: {error}") from None


def run(
    state: Path | None,
    save_every: int,
    events: TextIO | None,
    time: str | None,
    score: bool,
    **options: Any,
) -> None:
    model = _resumed(state, {name: options.pop(name) for name in PARAMETERS})
    if isinstance(model.half_life, timedelta) and time is None:
        raise ValueError("the half-life is a time span, so each row needs its time: give --time")
    if state and not state.exists():
        model.save(state)  # a path that cannot be written should fail before any work
    # A resumed model keeps its features, whatever the first row of this run looks like.
    learned = next(iter(model.sub_centers.values()), {})
    options["columns"] = options["columns"] or list(map(str, learned))
    layout, log = Layout(**options, metric=model.metric), EventLog(model, events)
    interrupts, saved, saved_time = Interrupts(), model.n_seen, monotonic()
    times, no_answer = [] if time is None else [time], "-1," if score else "-1"

    def keep(save: bool = False) -> None:
        with interrupts.held():
            try:
                log.write()  # first, since a resumed run skips the events that its state holds
            finally:
                if save and state and model.n_seen > saved:
                    model.save(state)

    with opened("-", layout.encoding, on_pause=keep) as (lines, _):
        table, answered = open_feed(lines, layout, times, no_answer)
        if table is None:
            return  # a stream may end before its first row
        click.echo(table.describe(), err=True)
        gaps = GapCount([*(names := table.columns.feature_names), *times])
        try:
            for n, (line, point, when) in enumerate(feed_points(table)):
                untimed = [is_gap(when) for _ in times]
                is_whole = bool(x := _named(names, point)) and not any(untimed)
                if not is_whole:
                    gaps.add(np.array([[*point[0], *np.where(untimed, np.nan, 0)]]))
                    x = x or _named(names, Filler(model, names).completed(point))
                # Scored first: once learned, a row would vouch for itself.
                scored = f",{model.score_one(x):.4f}" if score and x else ""
                if is_whole:
                    with interrupts.held():
                        _learn(model, x, when or None, line)
                        log.write_if_due()
                overdue = monotonic() - saved_time > SAVE_SECONDS
                if state and (model.n_seen - saved >= save_every or overdue):
                    keep(save=True)
                    saved, saved_time = model.n_seen, monotonic()
                if n >= answered:
                    print(f"{model.predict_one(x)}{scored}" if x else no_answer, flush=True)
        finally:
            keep(save=True)
            if gaps.rows:
                click.echo(f"{gaps}: labelled from the other features, and not learned.", err=True)
