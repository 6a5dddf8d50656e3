"""`chc cluster`: read once, learn, then label. Rows wait on disk, not in memory."""

import gzip
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import click
import numpy as np

from chc_ref.scores import Contingency, Pairs
from chc_stream.arrays import Floats, Ints
from chc_stream.cli.gaps import completed, is_whole, sub_centers
from chc_stream.cli.records import opened
from chc_stream.cli.spool import Spool
from chc_stream.cli.table import Layout, Table
from chc_stream.extras import require
from chc_stream.files import replacing
from chc_stream.model import CHC
from chc_stream.scores import matched_share

MOST_DRAWN = 20_000


def _writer(output: str, stack: ExitStack) -> Callable[[str], None]:
    out = sys.stdout.buffer if output == "-" else stack.enter_context(replacing(output))
    packed = gzip.GzipFile("", "wb", fileobj=out) if output.lower().endswith(".gz") else None
    put = stack.enter_context(packed).write if packed else out.write

    def write(text: str) -> None:
        put(text.encode(errors="surrogateescape"))  # bytes that were not UTF-8 go out as they came
        out.flush()

    return write


def _header(table: Table) -> str:
    name = "cluster"
    while name in table.columns.names:
        name += "_"
    return f"{table.header[1]}{table.delimiter}{name}\n" if table.header else ""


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


def _summary(sizes: Counter[int], against_truth: Contingency) -> str:
    counts = [f"{size:,}" for label, size in sorted(sizes.items()) if label >= 0]
    shown = ", ".join(counts[:12]) + (", ..." if len(counts) > 12 else "")
    noun = "cluster" if len(counts) == 1 else "clusters"
    text = f"{sizes.total():,} rows: {len(counts):,} {noun} ({shown}), and {sizes[-1]:,} in none."
    if against_truth:
        pairs = Pairs.of(against_truth)
        text += (
            f"\nAccuracy {matched_share(against_truth):.4f}, Rand {pairs.rand():.4f}, "
            f"Jaccard {pairs.jaccard():.4f}, adjusted Rand {pairs.adjusted_rand():.4f}."
        )
    return text


def run(
    file: str,
    eps: float | None,
    threshold: float | None,
    k: int | None,
    scale: bool | None,
    truth: str | None,
    plot: Path | None,
    explain: bool,
    output: str,
    **layout: Any,
) -> None:
    model = CHC(eps, threshold, k=k)
    with ExitStack() as stack:
        write = _writer(output, stack)
        with opened(file, layout["encoding"]) as (lines, raw):
            table = Table(lines, Layout(**layout), truth=[] if truth is None else [truth])
            draw = _picture(plot, stack, table.columns.feature_names) if plot else None
            spool = Spool(stack.enter_context(TemporaryFile()), table, raw)
        notes = [table.describe()]
        # An eps is in the file's own units, so with one the default is to leave them.
        if scale is None and eps is None and (imbalance := spool.spreads.imbalance()):
            scale = True
            notes.append(f"Standardised, since {imbalance}; --no-scale keeps the units.")
        scaled = spool.spreads.standardized if scale else np.asarray
        for batch in spool.read("learning"):
            model.learn_many(scaled(batch.points[is_whole(batch.points)]))
        centers = sub_centers(model, range(len(table.columns.features)))

        number_of = {-1: -1}  # a file's clusters count from 0, in order of their first rows
        sizes: Counter[int] = Counter()
        against_truth: Contingency = Counter()
        drawn, step = [], spool.rows // MOST_DRAWN + 1
        write(_header(table))
        for batch in spool.read("labelling"):
            points, found = completed(scaled(batch.points), centers), np.full(len(batch.points), -1)
            found[is_whole(points)] = model.predict_many(points[is_whole(points)])
            for label in dict.fromkeys(lasting := found.tolist()):
                number_of.setdefault(label, len(number_of) - 1)
            labels = list(map(number_of.__getitem__, lasting))
            write(batch.template % tuple(labels))
            sizes.update(labels)
            against_truth.update(zip(batch.truth, labels, strict=False))
            if draw:
                shown = np.flatnonzero(is_whole(batch.points))[::step]
                drawn.append((points[shown], np.array(labels)[shown]))
        if draw:
            draw(model, *map(np.concatenate, zip(*drawn, strict=True)))
    if spool.gaps.rows:
        notes.append(f"{spool.gaps}: labelled from the other features, and not learned.")
    click.echo("\n".join([*notes, _summary(sizes, against_truth)]), err=True)
    if explain:
        click.echo(f"\n{model.evaluate()}", err=True)
