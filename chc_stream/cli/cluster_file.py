"""`chc cluster`: read once, learn, then label. Rows wait on disk, not in memory."""

import gzip
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import click
import numpy as np

from chc_stream.arrays import Floats, Ints
from chc_stream.cli.gaps import Filler, is_whole
from chc_stream.cli.learning import learn
from chc_stream.cli.records import opened
from chc_stream.cli.spool import Spool
from chc_stream.cli.summary import Summary
from chc_stream.cli.table import Layout, Table
from chc_stream.extras import require
from chc_stream.files import replacing
from chc_stream.model import CHC

MOST_DRAWN = 20_000


def _writer(output: str, stack: ExitStack) -> Callable[[str], None]:
    out = sys.stdout.buffer if output == "-" else stack.enter_context(replacing(output))
    packed = gzip.GzipFile("", "wb", fileobj=out) if output.lower().endswith(".gz") else None
    put = stack.enter_context(packed).write if packed else out.write

    def write(text: str) -> None:
        put(text.encode(errors="surrogateescape"))  # bytes that were not UTF-8 go out as they came
        out.flush()

    return write


def _header(table: Table, added: list[str]) -> str:
    while taken := set(added) & set(table.columns.names):
        added = [f"{name}_" if name in taken else name for name in added]
    return table.delimiter.join([table.header[1], *added]) + "\n" if table.header else ""


def _with_scores(numbers: list[int], model: CHC, points: Floats, table: Table) -> list[str]:
    """Put each row's score after its cluster, as the table writes numbers. Blank if it has none."""
    scores = iter(model.score_many(points[is_whole(points)]).tolist())
    mark = "." if table.delimiter == "," else table.decimal
    return [
        f"{number}{table.delimiter}" + (f"{next(scores):.4f}".replace(".", mark) if whole else "")
        for number, whole in zip(numbers, is_whole(points), strict=True)
    ]


def _picture(path: Path, stack: ExitStack, names: list[str]) -> Callable[[CHC, Floats, Ints], None]:
    """Check now that the picture can be written, and return the function that draws it."""
    require("matplotlib", "plot")
    from matplotlib.figure import Figure

    from chc_stream import plot

    figure, kind = Figure(figsize=(7, 6), layout="constrained"), path.suffix[1:].lower()
    if kind not in figure.canvas.get_supported_filetypes():
        raise ValueError(f"--plot {path}: the name must end in .png, .svg, .pdf or the like")
    file = stack.enter_context(replacing(path))

    def draw(model: CHC, points: Floats, labels: Ints) -> None:
        ax = plot.clusters(model, points, figure.subplots(), labels)
        if len(names) <= 2:
            for name, axis in zip(names, (ax.xaxis, ax.yaxis), strict=False):
                axis.set_label_text(name, parse_math=False)
        if len(np.unique(labels)) <= 20:
            figure.legend(title="cluster", loc="outside right upper", markerscale=2)
        figure.savefig(file, format=kind, dpi=150)

    return draw


def run(
    file: str,
    eps: float | None,
    threshold: float | None,
    k: int | None,
    metric: str | None,
    scale: bool | None,
    score: bool,
    summary: str | None,
    truth: str | None,
    plot: Path | None,
    explain: bool,
    output: str,
    **layout: Any,
) -> None:
    model = CHC(eps, threshold, k=k, metric=metric or "euclidean")
    others = [output] if file == "-" else [output, file]
    if summary and os.path.realpath(summary) in map(os.path.realpath, others):
        raise ValueError(f"--summary {summary} would overwrite the table: give it its own file")
    with ExitStack() as stack:
        write, write_summary = _writer(output, stack), summary and _writer(summary, stack)
        with opened(file, layout["encoding"]) as (lines, raw):
            truths = [] if truth is None else [truth]
            table = Table(lines, Layout(**layout, metric=model.metric), truth=truths)
            names = table.columns.feature_names
            draw = _picture(plot, stack, names) if plot else None
            spool = Spool(stack.enter_context(TemporaryFile()), table, raw)
        notes = [table.describe()]
        scaled, label, described = learn(model, spool, scale, notes)
        filler = Filler(model, range(len(names)))
        clusters = Summary(described, model.metric, names, spool.spreads.mean_and_spread()[1])

        drawn, step = [], spool.rows // MOST_DRAWN + 1
        write(_header(table, ["cluster", "score"] if score else ["cluster"]))
        for batch in spool.read("labelling"):
            points, labels = filler.completed(scaled(batch.points)), np.full(len(batch.points), -1)
            labels[is_whole(points)] = label(points[is_whole(points)])
            numbers = clusters.add(batch.points, labels, batch.truth)
            added = _with_scores(numbers, model, points, table) if score else numbers
            write(batch.template % tuple(added))
            if draw:
                shown = np.flatnonzero(is_whole(batch.points))[::step]
                drawn.append((points[shown], np.array(numbers)[shown]))
        if draw:
            draw(model, *map(np.concatenate, zip(*drawn, strict=True)))
        if write_summary:
            write_summary(clusters.as_csv(table.decimal))
    if spool.gaps.rows:
        notes.append(f"{spool.gaps}: labelled from the other features, and not learned.")
    click.echo("\n".join([*notes, str(clusters)]), err=True)
    if explain:
        click.echo(f"\n{model.evaluate()}", err=True)
