"""`chc cluster` and `chc predict`: read a table once, perhaps learn it, and label its rows."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import click
import numpy as np

from chc_stream import storage
from chc_stream.cli.learning import learn
from chc_stream.cli.output import Writer, picture_writer, require_distinct, text_writer
from chc_stream.cli.overview import Overview
from chc_stream.cli.reader import Layout, TableReader
from chc_stream.cli.records import opened
from chc_stream.cli.spool import Spool
from chc_stream.files import replacing
from chc_stream.imputation import fill_gaps, is_whole
from chc_stream.model import CHC

MOST_DRAWN = 20_000


def _spool(file: str, layout: Layout, model: CHC, truth: str | None, stack: ExitStack) -> Spool:
    with opened(file, layout.encoding) as source:
        reader = TableReader(source, layout, model._learner.space, truth=[truth] if truth else [])
        return Spool(stack.enter_context(TemporaryFile()), reader)


def _label(model: CHC, spool: Spool, score: bool, write: Writer, renumber: bool) -> Overview:
    """Write every row with its cluster, and perhaps its score, as the table writes numbers."""
    reader, predictor = spool.reader, model._learner.predictor()
    overview = Overview(model, reader.names, spool.sample, renumber)
    mark = "." if reader.delimiter == "," else reader.decimal
    write(reader.header_with(["cluster", "score"] if score else ["cluster"]))
    for chunk in spool.read("labelling"):
        points = fill_gaps(chunk.points, predictor.space, predictor.index.targets)
        whole, labels = is_whole(points), np.full(len(points), -1)
        labels[whole] = model.predict_many(points[whole])
        added: list[Any] = overview.add(chunk.points, labels, chunk.truth)
        if score:
            scores = np.full(len(points), "", object)
            scores[whole] = [f"{s:.4f}".replace(".", mark) for s in model.score_many(points[whole])]
            added = [f"{a}{reader.delimiter}{b}" for a, b in zip(added, scores, strict=True)]
        write(chunk.template % tuple(added))
    return overview


def cluster(
    file: str,
    scale: bool | None,
    score: bool,
    summary: str | None,
    truth: str | None,
    plot: Path | None,
    explain: bool,
    save: Path | None,
    output: str,
    **options: Any,
) -> None:
    given = {name: options.pop(name) for name in ("eps", "threshold", "k")}
    model, notes = CHC(**given, metric=options.pop("metric") or "euclidean"), list[str]()
    require_distinct(file, output, summary=summary, picture=plot, model=save)
    with ExitStack() as stack:
        write, write_summary = text_writer(output, stack), summary and text_writer(summary, stack)
        draw = picture_writer(plot, stack) if plot else None
        model_file = stack.enter_context(replacing(save)) if save else None
        spool = _spool(file, Layout(**options), model, truth, stack)
        learn(model, spool, scale, notes)
        overview = _label(model, spool, score, write, renumber=True)
        # From here on the model gives the numbers that the rows were given.
        state = model._learner.state
        model._learner.restart(replace(state, clusters=state.clusters.relabel(overview.numbers)))
        if draw:
            drawn = spool.sample[is_whole(spool.sample)][:: len(spool.sample) // MOST_DRAWN + 1]
            draw(model, drawn, model.predict_many(drawn))
        if write_summary:
            write_summary(overview.as_csv(spool.reader.decimal))
        if model_file:
            storage.write(model.__getstate__(), model_file)
    lines = [spool.reader.describe(), *notes, *spool.reader.gap_notes(), str(overview)]
    if model.n_clusters == 1 and model.k is None and model.threshold is None:
        lines.append("The rows form no separate groups. To cut them into segments, give --k.")
    if explain:
        lines.append(f"\n{model.evaluate()}")
    click.echo("\n".join(lines), err=True)


def predict(
    model_file: Path,
    file: str,
    score: bool,
    summary: str | None,
    truth: str | None,
    output: str,
    **layout: Any,
) -> None:
    require_distinct(file, output, summary=summary, model=model_file)
    if not (model := CHC.load(model_file)).n_seen:
        raise ValueError(f"{model_file} has learned no row yet")
    with ExitStack() as stack:
        write, write_summary = text_writer(output, stack), summary and text_writer(summary, stack)
        spool = _spool(file, Layout(**layout), model, truth, stack)
        overview = _label(model, spool, score, write, renumber=False)
        if write_summary:
            write_summary(overview.as_csv(spool.reader.decimal))
    click.echo(
        "\n".join([spool.reader.describe(), *spool.reader.gap_notes(), str(overview)]), err=True
    )
