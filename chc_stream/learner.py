"""What both learners share: single points wait, and join the summary as a batch."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import nan
from struct import Struct
from typing import Any

import numpy as np

from chc_ref.report import Report
from chc_stream.arrays import Floats
from chc_stream.choice.explanation import Explanation
from chc_stream.inputs.batches import Batch
from chc_stream.inputs.features import as_mapping
from chc_stream.inputs.space import Space
from chc_stream.inputs.times import Kind, many_times, one_time
from chc_stream.state import State
from chc_stream.summary.summary import Rows
from chc_stream.view import View


@dataclass(frozen=True, slots=True)
class Queue:
    """One value, so that an interruption cannot part the waiting points from their place."""

    waiting: list[bytes]
    start: int  # the count of points before them
    room: int
    space: Space
    layout: Struct  # of a point, its weight and its time

    def rows(self, start: int, stop: int) -> Rows:
        """Return the waiting points between two counts."""
        packed = b"".join(self.waiting[start - self.start : stop - self.start])
        values = np.frombuffer(packed).reshape(-1, self.space.features.width + 2)
        return Rows(values[:, :-2].copy(), values[:, -2], values[:, -1])


class Learner(ABC):
    """Waiting is faster, and comes to the same: nothing depends on when the points go in."""

    def __init__(self, state: State) -> None:
        self.restart(state)

    def restart(self, state: State) -> None:
        self._state = state
        self._view: View | None = None
        self._wait_in(state.space, [])

    @abstractmethod
    def chosen(self, state: State, steady: bool = True) -> State:
        """Cluster the summary. Labels carry over; if `steady`, so do the clusters in doubt."""

    @abstractmethod
    def view(self) -> View:
        """Return the clusters from which reads are answered."""

    def view_for_one(self) -> View:
        """Return the view for a read that may come before every point."""
        return self.view()

    @abstractmethod
    def linkage(self) -> Floats:
        """Return the merges of two or more sub-clusters, in SciPy's form."""

    @abstractmethod
    def explain(self, a: int, b: int) -> Explanation:
        """Say why two of the view's clusters are apart."""

    @abstractmethod
    def report(self) -> Report:
        """Compare the clusters in use with others."""

    @abstractmethod
    def _room(self, space: Space) -> int:
        """Return how many points may wait."""

    @abstractmethod
    def _take_waiting(self) -> None:
        """Learn some of the points that wait. A call makes one choice at most."""

    @abstractmethod
    def _take_batch(self, space: Space, blocks: Iterator[Rows], size: int) -> None:
        """Learn `size` checked rows."""

    def _wait_in(self, space: Space, waiting: list[bytes]) -> None:
        layout = Struct(f"{space.features.width + 2}d")
        self._queue = Queue(waiting, self._state.n_seen, self._room(space), space, layout)

    def _drop_learned(self) -> None:
        """Let only the points wait that the state does not hold yet."""
        queue = self._queue
        rest = queue.waiting[self._state.n_seen - queue.start :]
        self._wait_in(self._state.space, rest)

    @property
    def n_seen(self) -> int:
        return max(self._queue.start + len(self._queue.waiting), self._state.n_seen)

    @property
    def state(self) -> State:
        """The state after every point so far."""
        while self._state.n_seen < self.n_seen:
            self._take_waiting()
        return self._state

    def _need_times(self, kind: Kind | None) -> None:
        if kind is None and self._state.summary.fading.timed:
            raise ValueError("half_life is a time span, so each point needs its time: give t")

    def learn_one(self, x: Mapping[Any, Any], w: float, t: Any) -> State | None:
        """Learn a point. Return the state if it has moved on."""
        queue = self._queue
        waiting, space = queue.waiting, queue.space
        time, kind = (nan, None) if t is None else one_time(t)
        if not waiting or space.features.sparse or kind != space.time_kind:
            self._need_times(kind)
            x = as_mapping(x)
            # The points that wait together share one space.
            if not waiting or space.including(x, kind) is not space:
                self._wait_in(self.state.space.including(x, kind), [])
                queue = self._queue
        queue.waiting.append(queue.layout.pack(*queue.space.checked(x), w, time))
        if len(queue.waiting) < queue.room:
            return None
        self._take_waiting()
        return self._state

    def learn_many(self, batch: Batch, w: Any, t: Any) -> None:
        weights, (times, kind) = batch.weights(w), many_times(t, batch.size)
        self._need_times(kind)
        space = self.state.space
        space = space.including(batch.names(space.features), kind)
        space.check(batch)  # every row, before any is learned
        self._drop_learned()
        blocks = (
            Rows(points, weights[rows].astype(float), times[rows])
            for rows, points in batch.points(space.features)
        )
        self._take_batch(space, blocks, batch.size)
