"""`chc trace` and `chc evaluate`. Both hold the table in memory."""

from itertools import compress
from typing import Any

import click
import numpy as np

import chc_ref
from chc_ref.indices import NOISE
from chc_stream import validity
from chc_stream.arrays import Floats
from chc_stream.cli.reader import Layout, TableReader
from chc_stream.cli.records import opened
from chc_stream.imputation import is_whole
from chc_stream.inputs.features import Features
from chc_stream.inputs.metrics import METRICS
from chc_stream.inputs.scaling import Preparation
from chc_stream.inputs.space import Space

MOST_ROWS = 200_000  # the time of either can grow with the square of the rows


def _read(
    file: str, scale: bool, layout: Layout, labels: list[str]
) -> tuple[Floats, dict[str, list[str | int]]]:
    """Return the points that have no gap, and each label column by name."""
    blocks, count = [], 0
    with opened(file, layout.encoding) as source:
        reader = TableReader(
            source, layout, Space(Features([]), METRICS["euclidean"]), labels=labels
        )
        found: dict[str, list[str | int]] = {name: [] for name in labels}
        for rows, points in reader.blocks():
            if (count := count + len(points)) > MOST_ROWS:
                raise ValueError(f"this command takes at most {MOST_ROWS:,} rows: give it a sample")
            blocks.append(points)
            for name, j in zip(labels, reader.columns.places["labels"], strict=True):
                for line, _, cells in compress(rows, is_whole(points)):
                    if not (cell := cells[j].strip()):
                        raise ValueError(f"line {line}, column {name!r}: the label is empty")
                    found[name].append(NOISE if cell in ("-1", "-1.0", "-1,0") else cell)
    reader.require_whole_rows(count)
    points = reader.one_hot(np.concatenate([block[is_whole(block)] for block in blocks]))
    left_out = ["Rows with gaps are left out."] if reader.rows_with_gaps else []
    click.echo("\n".join([reader.describe(), *reader.gap_notes(), *left_out]), err=True)
    if scale:
        numeric, centered = reader.features.is_numeric, points - points.mean(axis=0)
        points = Preparation.fit(points, np.zeros_like(numeric), numeric).apply(centered)
    return points, found


def trace(
    file: str, eps: float | None, threshold: float, as_json: bool, scale: bool, **layout: Any
) -> None:
    points, _ = _read(file, scale, Layout(**layout), [])
    if eps is None:
        eps = 0.1 * float(np.ptp(points, axis=0).max()) or 1.0
        click.echo(f"eps = {eps:.4g}, 10 % of the widest range.", err=True)
    for step in chc_ref.trace(points.tolist(), eps, threshold):
        print(step.to_json() if as_json else step)


def evaluate(file: str, labels: list[str], scale: bool, **layout: Any) -> None:
    points, found = _read(file, scale, Layout(**layout), labels)
    print(validity.evaluate(points, found.values(), names=list(found)).table(len(found)))
