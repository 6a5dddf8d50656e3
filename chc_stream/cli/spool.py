"""A table's checked rows, waiting on disk so that the table may be larger than memory."""

import pickle
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np
from tqdm import tqdm

from chc_stream.arrays import Floats
from chc_stream.cli.reader import TableReader

CHUNK_CHARACTERS, CHUNK_ROWS = 500_000, 20_000
SAMPLE_CELLS, LEAST_SAMPLE = 500_000, 2000  # the latter in rows


class Chunk(NamedTuple):
    points: Floats
    template: str  # the rows as they were, with %s where each label goes
    truth: list[str]


def _chunks(reader: TableReader) -> Iterator[Chunk]:
    """Join the reader's small blocks, since the learner is faster on large ones."""
    ending = f"{reader.delimiter.replace('%', '%%')}%s{reader.source.newline}"
    blocks, template, truth = [], "", []
    for rows, values in reader.blocks():
        blocks.append(values)
        template += "".join([text.replace("%", "%%") + ending for _, text, _ in rows])
        truth += [cells[j].strip() for j in reader.columns.places["truth"] for _, _, cells in rows]
        if len(template) > CHUNK_CHARACTERS or len(blocks) * len(values) > CHUNK_ROWS:
            yield Chunk(np.concatenate(blocks), template, truth)
            blocks, template, truth = [], "", []
    if template:
        yield Chunk(np.concatenate(blocks), template, truth)


class Spool:
    """Reads the table once into `store`, and from there as often as is needed."""

    def __init__(self, store: IO[bytes], reader: TableReader) -> None:
        self.reader, self._store, self._chunks, self.rows = reader, store, 0, 0
        with self._progress("reading") as bar:
            for chunk in _chunks(reader):
                pickle.dump(chunk, store)
                self._chunks += 1
                self.rows += len(chunk.points)
                bar.update(len(chunk.points))
        # Rows at even steps, from which scales are taken.
        step = self.rows // max(SAMPLE_CELLS // max(len(reader.names), 1), LEAST_SAMPLE) + 1
        parts = [chunk.points[::step].copy() for chunk in self.read("sampling")]
        self.sample = np.concatenate([np.empty((0, len(reader.names))), *parts])

    def _progress(self, task: str) -> "tqdm[Any]":
        total = self.rows or None
        return tqdm(
            desc=task, total=total, unit=" rows", unit_scale=True, leave=False, disable=None
        )

    def read(self, task: str) -> Iterator[Chunk]:
        self._store.seek(0)
        with self._progress(task) as bar:
            for _ in range(self._chunks):
                chunk = pickle.load(self._store)
                # Only now are all the categories known.
                yield chunk._replace(points=self.reader.one_hot(chunk.points))
                bar.update(len(chunk.points))
