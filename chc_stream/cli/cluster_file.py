"""`chc cluster`: read once, learn, then label. Rows wait on disk, not in memory."""

import gzip
import os
import pickle
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

import click
import numpy as np
from tqdm import tqdm

from chc_ref.scores import Contingency, Pairs
from chc_stream.arrays import Floats, Ints
from chc_stream.cli.records import opened
from chc_stream.cli.scaling import standardizer
from chc_stream.cli.table import Layout, Table
from chc_stream.extras import require
from chc_stream.files import replacing
from chc_stream.model import CHC
from chc_stream.scores import matched_share

MOST_DRAWN = 20_000


class Block(NamedTuple):
    points: Floats
    texts: str  # the rows as they were, parted by NUL
    truth: list[str]


def _progress(task: str, total: int | None, unit: str) -> "tqdm[Any]":
    return tqdm(desc=task, total=total, unit=unit, unit_scale=True, leave=False, disable=None)


class Spool:
    """A table's checked rows, in an unnamed temporary file."""

    def __init__(self, store: IO[bytes], table: Table, source: IO[bytes]) -> None:
        self._store, self._blocks, self.rows = store, 0, 0
        with _progress("reading", os.fstat(source.fileno()).st_size or None, "B") as bar:
            for records, points in table.blocks():
                truth = [row[j].strip() for j in table.columns.labels for row in records.cells]
                texts = "\0".join([text.rstrip("\n") for text in records.texts])
                if texts.count("\0") >= len(points):
                    raise ValueError(f"there is a NUL byte at or after line {records.lines[0]}")
                pickle.dump(Block(points, texts, truth), store)
                self._blocks += 1
                self.rows += len(points)
                bar.update(source.tell() - bar.n if source.seekable() else len(texts))

    def read(self, task: str) -> Iterator[Block]:
        self._store.seek(0)
        with _progress(task, self.rows, " rows") as bar:
            for _ in range(self._blocks):
                yield (block := pickle.load(self._store))
                bar.update(len(block.points))


def _header(table: Table) -> str:
    name = "cluster"
    while name in table.columns.names:
        name += "_"
    return "" if table.header is None else f"{table.header}{table.delimiter}{name}\n"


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
    scale: bool,
    truth: str | None,
    plot: Path | None,
    explain: bool,
    output: Path | None,
    **layout: Any,
) -> None:
    model = CHC(eps, threshold, k=k)
    with ExitStack() as stack:
        out = stack.enter_context(replacing(output)) if output else sys.stdout.buffer
        write = out.write
        if output and output.suffix.lower() == ".gz":
            write = stack.enter_context(gzip.GzipFile("", "wb", fileobj=out)).write
        with opened(file, layout["encoding"]) as (text, raw):
            table = Table(text, Layout(**layout), [] if truth is None else [truth], "--truth")
            draw = _picture(plot, stack, table.columns.feature_names) if plot else None
            spool = Spool(stack.enter_context(TemporaryFile()), table, raw)
        scaled = standardizer(b.points for b in spool.read("scaling")) if scale else np.asarray
        for block in spool.read("learning"):
            model.learn_many(scaled(block.points))

        number_of = {-1: -1}  # a file's clusters count from 0, in order of their first rows
        sizes: Counter[int] = Counter()
        against_truth: Contingency = Counter()
        drawn, step = [], spool.rows // MOST_DRAWN + 1
        write(_header(table).encode())
        for block in spool.read("labelling"):
            points = scaled(block.points)
            lasting = model.predict_many(points).tolist()
            for label in dict.fromkeys(lasting):
                number_of.setdefault(label, len(number_of) - 1)
            labels = list(map(number_of.__getitem__, lasting))
            ending = {label: f"{table.delimiter}{label}\n" for label in set(labels)}
            rows = map(str.__add__, block.texts.split("\0"), map(ending.__getitem__, labels))
            write("".join(rows).encode())
            sizes.update(labels)
            against_truth.update(zip(block.truth, labels, strict=False))
            if draw:
                drawn.append((points[::step].copy(), np.array(labels[::step])))
        out.flush()
        if draw:
            draw(model, *map(np.concatenate, zip(*drawn, strict=True)))
    click.echo(f"{table.describe()}\n{_summary(sizes, against_truth)}", err=True)
    if explain:
        click.echo(f"\n{model.evaluate()}", err=True)
