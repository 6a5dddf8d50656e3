"""`chc stream`: a label out for each row in, with a state file that survives a kill."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from chc_stream.cli.columns import is_number
from chc_stream.cli.records import Records, opened
from chc_stream.cli.table import Layout, NoRowsError, Table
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


def _check_text_columns(table: Table, first: Records, second: Records) -> None:
    """Columns were judged on one row, so a bad cell there would pass for a text column."""
    for j, (before, now) in enumerate(zip(first.cells[0], second.cells[0], strict=True)):
        if is_number(now) and not is_number(before):
            raise table.columns.bad_cell(first.lines[0], j, before)


def run(
    eps: float | None,
    threshold: float | None,
    k: int | None,
    half_life: float | None,
    state: Path | None,
    save_every: int,
    **layout: Any,
) -> None:
    model = _resumed(state, {"eps": eps, "threshold": threshold, "k": k, "half_life": half_life})
    interrupts, saved, saved_time = Interrupts(), model.n_seen, time.monotonic()
    try:
        with opened("-", layout["encoding"]) as (text, _):
            table = Table(text, Layout(**layout), live=True)
            click.echo(table.describe(), err=True)
            names = table.columns.feature_names
            for n, (records, points) in enumerate(table.blocks()):
                if n == 0:
                    first = records
                elif n == 1 and layout["columns"] is None:
                    _check_text_columns(table, first, records)
                x = dict(zip(names, points[0].tolist(), strict=True))
                with interrupts.held():
                    model.learn_one(x)
                    overdue = time.monotonic() - saved_time > SAVE_SECONDS
                    if state and (model.n_seen - saved >= save_every or overdue):
                        model.save(state)
                        saved, saved_time = model.n_seen, time.monotonic()
                print(model.predict_one(x), flush=True)
    except NoRowsError:
        pass  # a stream may end before its first row
    finally:
        if state and model.n_seen > saved:
            with interrupts.held():
                model.save(state)
