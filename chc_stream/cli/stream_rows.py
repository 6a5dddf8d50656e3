"""`chc stream`: a label out for each row in, with a state file that survives a kill."""

import json
import math
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import takewhile
from pathlib import Path
from typing import Any, TextIO

import click

from chc_stream.arrays import Floats
from chc_stream.cli.feed import feed_points, open_feed
from chc_stream.cli.gaps import GapCount, completed, sub_centers
from chc_stream.cli.records import opened
from chc_stream.cli.table import Layout
from chc_stream.model import CHC

SAVE_SECONDS = 60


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
    if state is None or not state.exists():
        model = CHC(**parameters)
        if state:
            model.save(state)  # a path that cannot be written should fail before any work
        return model
    model = CHC.load(state)
    for name, value in parameters.items():
        if value is not None and value != getattr(model, name):
            raise ValueError(
                f"{state} was learned with {name}={getattr(model, name)}, not {value}: "
                f"leave out --{name.replace('_', '-')}, or use a new state file"
            )
    return model


def _named(names: list[str], point: Floats) -> dict[str, float]:
    """Return a row as the learner takes it; empty if it has a gap."""
    values = point[0].tolist()
    return {} if any(map(math.isnan, values)) else dict(zip(names, values, strict=True))


def _log_events(model: CHC, file: TextIO) -> None:
    """Write the events that the newest point brought."""
    newest = takewhile(lambda event: event.at == model.n_seen, reversed(model.events))
    for event in reversed(list(newest)):
        print(json.dumps(asdict(event)), file=file, flush=True)


def run(
    eps: float | None,
    threshold: float | None,
    k: int | None,
    half_life: float | None,
    state: Path | None,
    save_every: int,
    events: TextIO | None,
    **layout: Any,
) -> None:
    model = _resumed(state, {"eps": eps, "threshold": threshold, "k": k, "half_life": half_life})
    # A resumed model keeps its features, whatever the first row of this run looks like.
    learned = next(iter(model.sub_centers.values()), {})
    layout["columns"] = layout["columns"] or list(map(str, learned))
    interrupts, saved, saved_time = Interrupts(), model.n_seen, time.monotonic()
    with opened("-", layout["encoding"]) as (lines, _):
        table, answered = open_feed(lines, Layout(**layout))
        if table is None:
            return  # a stream may end before its first row
        click.echo(table.describe(), err=True)
        gaps = GapCount(names := table.columns.feature_names)
        try:
            for n, point in enumerate(feed_points(table)):
                if x := _named(names, point):
                    with interrupts.held():
                        model.learn_one(x)
                        if events:
                            _log_events(model, events)
                else:
                    gaps.add(point)
                    x = _named(names, completed(point, sub_centers(model, names)))
                overdue = time.monotonic() - saved_time > SAVE_SECONDS
                if state and (model.n_seen - saved >= save_every or overdue):
                    with interrupts.held():
                        model.save(state)
                    saved, saved_time = model.n_seen, time.monotonic()
                if n >= answered:
                    print(model.predict_one(x) if x else -1, flush=True)
        finally:
            if state and model.n_seen > saved:
                with interrupts.held():
                    model.save(state)
            if gaps.rows:
                click.echo(f"{gaps}: labelled from the other features, and not learned.", err=True)
