"""`chc stream`: a label out for each row in, with a state file that survives a kill."""

from datetime import timedelta
from pathlib import Path
from time import monotonic
from typing import Any, TextIO

import click

from chc_stream.cli.cells import is_gap
from chc_stream.cli.events import EventLog
from chc_stream.cli.feed import feed_points, open_feed
from chc_stream.cli.reader import Layout
from chc_stream.cli.records import opened
from chc_stream.cli.times import moment
from chc_stream.files import unwinding_on_signals
from chc_stream.imputation import fill_gaps, is_whole
from chc_stream.model import CHC

SAVE_SECONDS = 60
PARAMETERS = "eps", "threshold", "k", "half_life", "metric", "scale"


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


def _learn(model: CHC, x: dict[Any, float], when: str, line: int) -> None:
    try:
        time = moment(when, model._learner.space.time_kind == "a number") if when else None
        model.learn_one(x, t=time)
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
    layout, log, learner = Layout(**options), EventLog(model, events), model._learner
    saved, saved_time, untimed = model.n_seen, monotonic(), 0
    times, no_answer = [] if time is None else [time], "-1," if score else "-1"

    def save() -> None:
        nonlocal saved, saved_time
        try:
            log.write()  # first, since a resumed run skips the events that its state holds
        finally:
            if state and model.n_seen > saved:
                model.save(state)
            saved, saved_time = model.n_seen, monotonic()

    # A signal may come anywhere: the model then holds whole rows, and `finally` saves it.
    with unwinding_on_signals(), opened("-", layout.encoding, on_pause=log.write) as source:
        reader, answered = open_feed(source, layout, learner.space, times, no_answer)
        if reader is None:
            return  # a stream may end before its first row
        click.echo(reader.describe(), err=True)
        names = learner.space.features.names or reader.names
        try:
            for n, (line, point, when) in enumerate(feed_points(reader)):
                if not (whole := is_whole(point)[0]):
                    predictor = learner.quick_predictor()
                    point = fill_gaps(point, predictor.space, predictor.index.targets)
                    whole = is_whole(point)[0]
                x = dict(zip(names, point[0].tolist(), strict=True)) if whole else {}
                # Scored first: once learned, a row would vouch for itself.
                scored = f",{model.score_one(x):.4f}" if score and x else ""
                if times and is_gap(when):
                    untimed += 1
                elif x:
                    _learn(model, x, when, line)
                    log.write_if_due()
                if model.n_seen - saved >= save_every or monotonic() - saved_time > SAVE_SECONDS:
                    save()
                if n >= answered:
                    print(f"{model.predict_one(x)}{scored}" if x else no_answer, flush=True)
            save()  # if a signal cuts this short, it is done again below
        except KeyboardInterrupt:
            raise SystemExit(130) from None
        finally:
            save()
            notes = [f"Rows with no time, which were not learned: {untimed:,}."] * bool(untimed)
            for note in *reader.gap_notes(), *notes:
                click.echo(note, err=True)
