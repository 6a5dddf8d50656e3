"""`chc trace` and `chc evaluate`. Both hold the table in memory."""

from collections.abc import Sequence
from typing import Any

import click
import numpy as np

import chc_ref
from chc_ref.indices import NOISE
from chc_stream import validity
from chc_stream.arrays import Floats
from chc_stream.cli.records import opened
from chc_stream.cli.scaling import standardizer
from chc_stream.cli.table import Layout, Table

MOST_ROWS = 200_000  # the time of either can grow with the square of the rows


def _read(
    file: str, scale: bool, layout: Layout, labels: Sequence[str] = ()
) -> tuple[Floats, dict[str, list[str | int]]]:
    """Return the points, and each label column by name."""
    blocks, rows = [], 0
    with opened(file, layout.encoding) as (text, _):
        table = Table(text, layout, labels, "--labels")
        found: dict[str, list[str | int]] = {name: [] for name in labels}
        for records, points in table.blocks():
            if (rows := rows + len(points)) > MOST_ROWS:
                raise ValueError(f"this command takes at most {MOST_ROWS:,} rows: give it a sample")
            blocks.append(points)
            for name, j in zip(labels, table.columns.labels, strict=True):
                for line, row in zip(records.lines, records.cells, strict=True):
                    if not (cell := row[j].strip()):
                        raise ValueError(f"line {line}, column {name!r}: the label is empty")
                    found[name].append(NOISE if cell in ("-1", "-1.0", "-1,0") else cell)
    click.echo(table.describe(), err=True)
    points = np.concatenate(blocks)
    return standardizer(blocks)(points) if scale else points, found


def trace(
    file: str, eps: float | None, threshold: float, as_json: bool, scale: bool, **layout: Any
) -> None:
    points, _ = _read(file, scale, Layout(**layout))
    if eps is None:
        eps = 0.1 * float(np.ptp(points, axis=0).max()) or 1.0
        click.echo(f"eps = {eps:.4g}, 10 % of the widest range.", err=True)
    for step in chc_ref.trace(points.tolist(), eps, threshold):
        print(step.to_json() if as_json else step)


def evaluate(file: str, labels: str, scale: bool, **layout: Any) -> None:
    points, found = _read(file, scale, Layout(**layout), labels.split(","))
    print(validity.evaluate(points, found.values(), names=list(found)).table(len(found)))
