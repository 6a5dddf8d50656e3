"""A table's checked rows, waiting on disk so that the table may be larger than memory."""

import os
import pickle
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np
from tqdm import tqdm

from chc_stream.arrays import Floats
from chc_stream.cli.gaps import GapCount, is_whole
from chc_stream.cli.scaling import Spreads
from chc_stream.cli.table import Table

BATCH_CHARACTERS = 500_000


class Batch(NamedTuple):
    points: Floats
    template: str  # the rows as they were, with %s where each label goes
    truth: list[str]


def _batches(table: Table) -> Iterator[Batch]:
    """Join the table's small blocks, since the learner is faster on large ones."""
    ending = table.delimiter.replace("%", "%%") + "%s\n"
    blocks, template, truth = [], "", []
    for rows, points in table.blocks():
        blocks.append(points)
        template += "".join([text.replace("%", "%%") + ending for _, text, _ in rows])
        truth += [cells[j].strip() for j in table.columns.places["truth"] for _, _, cells in rows]
        if len(template) > BATCH_CHARACTERS:
            yield Batch(np.concatenate(blocks), template, truth)
            blocks, template, truth = [], "", []
    if template:
        yield Batch(np.concatenate(blocks), template, truth)


def _progress(task: str, total: int | None, unit: str) -> "tqdm[Any]":
    return tqdm(desc=task, total=total, unit=unit, unit_scale=True, leave=False, disable=None)


class Spool:
    """Reads the table once into `store`, and from there as often as is needed."""

    def __init__(self, store: IO[bytes], table: Table, source: IO[bytes]) -> None:
        self._store, self._batches, self.rows = store, 0, 0
        names = table.columns.feature_names
        self.gaps, self.spreads = GapCount(names), Spreads(names)
        with _progress("reading", os.fstat(source.fileno()).st_size or None, "B") as bar:
            for batch in _batches(table):
                pickle.dump(batch, store)
                self._batches += 1
                self.rows += len(batch.points)
                self.gaps.add(batch.points)
                self.spreads.add(batch.points[is_whole(batch.points)])
                bar.update(source.tell() - bar.n if source.seekable() else len(batch.template))
        self.gaps.require_whole_rows(self.rows)

    def whole_points(self) -> Iterator[Floats]:
        return (batch.points[is_whole(batch.points)] for batch in self.read("learning"))

    def read(self, task: str) -> Iterator[Batch]:
        self._store.seek(0)
        with _progress(task, self.rows, " rows") as bar:
            for _ in range(self._batches):
                yield (batch := pickle.load(self._store))
                bar.update(len(batch.points))
