"""What both learners share: single points wait in a queue, and are learned as a batch.

That is only for speed. No answer depends on when the queue is emptied.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import nan
from struct import Struct
from typing import Any

import numpy as np

from chc_ref.report import Report
from chc_stream.arrays import Floats
from chc_stream.choice.explanation import Explanation
from chc_stream.inputs.batches import Batch
from chc_stream.inputs.features import Features, as_mapping
from chc_stream.inputs.scaling import Preparation
from chc_stream.inputs.space import Space
from chc_stream.inputs.times import Kind, many_times, one_time
from chc_stream.predictor import Predictor
from chc_stream.state import State
from chc_stream.summary.summary import WeightedPoints


@dataclass(frozen=True, slots=True)
class Queue:
    """The points and their `start` are replaced together, so an interruption cannot part them."""

    waiting: list[bytes]
    start: int  # the count of points before them
    capacity: int
    space: Space
    layout: Struct  # of a point, its weight and its time

    def between(self, start: int, stop: int) -> WeightedPoints:
        """Return the waiting points between two counts."""
        packed = b"".join(self.waiting[start - self.start : stop - self.start])
        values = np.frombuffer(packed).reshape(-1, self.space.features.width + 2)
        return WeightedPoints(values[:, :-2].copy(), values[:, -2], values[:, -1])


class Learner(ABC):
    """Holds the state. A subclass decides when to cluster the summary, and how."""

    def __init__(self, state: State) -> None:
        self.restart(state)

    def restart(self, state: State) -> None:
        self._state = state
        self._predictor: Predictor | None = None
        self._new_queue(state.space, [])

    def start_with(self, features: Features, preparation: Preparation | None = None) -> None:
        """Give an empty learner its features ahead of the first point."""
        space = self.space.including(features.names)
        self.restart(
            self._state.with_space(replace(space, features=features, preparation=preparation))
        )

    @abstractmethod
    def choose(self, state: State, afresh: bool = False) -> State:
        """Cluster the summary. Labels carry over, and so, unless `afresh`, do doubtful borders."""

    @abstractmethod
    def predictor(self) -> Predictor:
        """Return what answers questions about points."""

    @abstractmethod
    def quick_predictor(self) -> Predictor:
        """Return one for calls on single points. It may be a little out of date."""

    @abstractmethod
    def linkage(self) -> Floats:
        """Return the merges of two or more sub-clusters, in SciPy's form."""

    @abstractmethod
    def explain(self, a: int, b: int) -> Explanation:
        """Say why two of the clusters are apart."""

    @abstractmethod
    def report(self) -> Report:
        """Compare the clusters in use with others."""

    @abstractmethod
    def _capacity(self, space: Space) -> int:
        """Return how many points may wait."""

    @abstractmethod
    def _learn_waiting(self) -> None:
        """Learn some of the points in the queue. A call makes one choice at most."""

    @abstractmethod
    def _learn_batch(self, space: Space, blocks: Iterator[WeightedPoints], size: int) -> None:
        """Learn `size` checked points."""

    def _new_queue(self, space: Space, waiting: list[bytes]) -> None:
        layout = Struct(f"{space.features.width + 2}d")
        self._queue = Queue(waiting, self._state.n_seen, self._capacity(space), space, layout)

    def _drop_learned(self) -> None:
        """Keep in the queue only the points that the state does not hold yet."""
        queue = self._queue
        self._new_queue(self._state.space, queue.waiting[self._state.n_seen - queue.start :])

    @property
    def n_seen(self) -> int:
        return max(self._queue.start + len(self._queue.waiting), self._state.n_seen)

    @property
    def space(self) -> Space:
        return self._queue.space if self._queue.waiting else self._state.space

    @property
    def state(self) -> State:
        """The state after every point so far."""
        while self._state.n_seen < self.n_seen:
            self._learn_waiting()
        return self._state

    def _require_time(self, kind: Kind | None) -> None:
        if kind is None and self._state.summary.fading.timed:
            raise ValueError("half_life is a time span, so each point needs its time: give t")

    def learn_one(self, x: Mapping[Any, Any], w: float, t: Any) -> State | None:
        """Put a point in the queue. If that fills it, learn from it and return the new state."""
        queue = self._queue
        waiting, space = queue.waiting, queue.space
        time, kind = (nan, None) if t is None else one_time(t)
        if not waiting or space.features.sparse or kind != space.time_kind:
            self._require_time(kind)
            x = as_mapping(x)
            # The points in a queue share one space, so a new feature starts a new queue.
            if not waiting or space.including(x, kind) is not space:
                self._new_queue(self.state.space.including(x, kind), [])
                queue = self._queue
        queue.waiting.append(queue.layout.pack(*queue.space.read(x), w, time))
        if len(queue.waiting) < queue.capacity:
            return None
        self._learn_waiting()
        return self._state

    def learn_many(self, batch: Batch, w: Any, t: Any) -> None:
        weights, (times, kind) = batch.weights(w), many_times(t, batch.size)
        self._require_time(kind)
        space = self.state.space
        space = space.including(batch.names(space.features), kind)
        space.check(batch)  # every row, before any is learned
        self._drop_learned()
        blocks = (
            WeightedPoints(points, weights[rows].astype(float), times[rows])
            for rows, points in batch.points(space.features)
        )
        self._learn_batch(space, blocks, batch.size)
