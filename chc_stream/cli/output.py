"""The files that a command writes. None takes the place of an old one until all has gone well."""

import gzip
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from chc_stream.arrays import Floats, Ints
from chc_stream.cli.formats import PARQUET, SPREADSHEET
from chc_stream.extras import require
from chc_stream.files import replacing
from chc_stream.model import CHC

Writer = Callable[[str], None]


def require_distinct(file: str, output: str, **others: str | Path | None) -> None:
    """The labelled table may replace the table that was read. No other file may be named twice."""
    taken = {os.path.realpath(path) for path in (output, file if file != "-" else output)}
    for name, path in others.items():
        if path and os.path.realpath(path) in taken:
            raise ValueError(f"{path} would be overwritten: give the {name} a file of its own")
        taken |= {os.path.realpath(path)} if path else set()


def text_writer(path: str, stack: ExitStack) -> Writer:
    if path.lower().endswith(PARQUET + SPREADSHEET):
        raise ValueError(f"{path}: chc writes CSV, so give a name that ends in .csv")
    out = sys.stdout.buffer if path == "-" else stack.enter_context(replacing(path))
    packed = gzip.GzipFile("", "wb", fileobj=out) if path.lower().endswith(".gz") else None
    put = stack.enter_context(packed).write if packed else out.write

    def write(text: str) -> None:
        put(text.encode(errors="surrogateescape"))  # bytes that were not UTF-8 go out as they came
        out.flush()

    return write


def picture_writer(path: Path, stack: ExitStack) -> Callable[[CHC, Floats, Ints], None]:
    """Check now that the picture can be written, and return the function that draws it."""
    require("matplotlib", "plot")
    from matplotlib.figure import Figure

    from chc_stream import plot

    figure, kind = Figure(figsize=(7, 6), layout="constrained"), path.suffix[1:].lower()
    if kind not in figure.canvas.get_supported_filetypes():
        raise ValueError(f"--plot {path}: the name must end in .png, .svg, .pdf or the like")
    file = stack.enter_context(replacing(path))

    def draw(model: CHC, points: Floats, labels: Ints) -> None:
        plot.clusters(model, points, figure.subplots(), labels)
        if len(np.unique(labels)) <= 20:
            figure.legend(title="cluster", loc="outside right upper", markerscale=2)
        figure.savefig(file, format=kind, dpi=150)

    return draw
