"""The door between the caller's terms and the Euclidean space of the summary."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from chc_ref.points import LARGEST
from chc_stream.arrays import Floats, Ints
from chc_stream.inputs.batches import Batch
from chc_stream.inputs.features import Features
from chc_stream.inputs.metrics import METRICS, Euclidean
from chc_stream.inputs.scaling import Scaling
from chc_stream.inputs.times import Kind

Reader = Callable[[Mapping[Any, Any]], Sequence[float]]


@dataclass(frozen=True)
class Space:
    features: Features
    metric: Euclidean
    scaling: Scaling | None
    time_kind: Kind | None = None  # of the times given so far

    @cached_property
    def plain(self) -> bool:
        """Whether points go through unchanged."""
        return self.metric is METRICS["euclidean"] and self.scaling is None

    @property
    def width(self) -> int:
        return self.metric.width(self.features.width)

    def including(self, names: Any, time_kind: Kind | None = None) -> "Space":
        """Return the space that a model has once it has learned these names, and such times."""
        if time_kind and self.time_kind and time_kind != self.time_kind:
            raise ValueError(f"t is {time_kind}, but earlier it was {self.time_kind}")
        features, time_kind = self.features.including(names), time_kind or self.time_kind
        if features is self.features and time_kind == self.time_kind:
            return self
        self.metric.width(features.width)
        scaling = self.scaling and self.scaling.widened(features.width)
        return replace(self, features=features, scaling=scaling, time_kind=time_kind)

    @cached_property
    def checked(self) -> Reader:
        """The function that returns one point's values, still in the caller's terms."""
        return self.features.point if self.metric is METRICS["euclidean"] else self._placeable

    def _placeable(self, x: Mapping[Any, Any]) -> Sequence[float]:
        point = self.features.point(x)
        self.metric.check(np.array([point], float), self.features.names, None)
        return point

    def checked_blocks(self, batch: Batch) -> Iterator[tuple[slice, Floats]]:
        for rows, points in batch.points(self.features):
            self.metric.check(points, self.features.names, rows.start)
            yield rows, points

    def check(self, batch: Batch) -> None:
        """Raise whatever `checked_blocks` would."""
        if self.metric is METRICS["euclidean"]:
            batch.check(self.features)
        else:
            for _ in self.checked_blocks(batch):
                pass

    def inside(self, points: Floats) -> Floats:
        if self.scaling:
            return (points / self.scaling.scales).clip(-LARGEST, LARGEST)
        return self.metric.inside(points)

    def inside_one(self, values: Sequence[float]) -> Sequence[float]:
        return values if self.plain else self.inside(np.array([values], float))[0].tolist()

    def outside(self, centers: Floats) -> Floats:
        return centers * self.scaling.scales if self.scaling else self.metric.outside(centers)

    def named(self, keys: Ints, centers: Floats) -> dict[int, dict[Hashable, float]]:
        """Return `{key: {feature: value}}`, in the caller's terms."""
        return self.features.named(keys, self.outside(centers)) if len(keys) else {}
