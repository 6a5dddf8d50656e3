"""From the caller's features to the Euclidean space of the summary, and back.

A point is *inside* once it has been scaled, or mapped as its metric needs.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from chc_ref.points import LARGEST
from chc_stream.arrays import Bools, Floats, Ints
from chc_stream.inputs.batches import Batch
from chc_stream.inputs.features import Features
from chc_stream.inputs.metrics import METRICS, Euclidean
from chc_stream.inputs.scaling import Preparation, Scaling
from chc_stream.inputs.times import Kind

Reader = Callable[[Mapping[Any, Any]], Sequence[float]]


@dataclass(frozen=True)
class Space:
    features: Features
    metric: Euclidean
    scaling: Scaling | None = None
    preparation: Preparation | None = None  # only in a model that `chc cluster` made
    time_kind: Kind | None = None  # of the times given so far

    @cached_property
    def is_plain(self) -> bool:
        """Whether points go inside unchanged."""
        return self.metric is METRICS["euclidean"] and not (self.scaling or self.preparation)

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
        metric = self.metric if self.features.names else self.metric.for_features(features.names)
        scaling = self.scaling and self.scaling.pad(features.width)
        return replace(self, features=features, metric=metric, scaling=scaling, time_kind=time_kind)

    @cached_property
    def read(self) -> Reader:
        """The function that checks one point, and returns its values. They are not yet inside."""
        return self.features.read if self.metric is METRICS["euclidean"] else self._read_for_metric

    def _read_for_metric(self, x: Mapping[Any, Any]) -> Sequence[float]:
        values = self.features.read(x)
        self.metric.check(np.array([values], float), self.features.names, None)
        return values

    def read_blocks(self, batch: Batch) -> Iterator[tuple[slice, Floats]]:
        """Do the same for a batch, and yield blocks of points with their rows."""
        for rows, points in batch.points(self.features):
            self.metric.check(points, self.features.names, rows.start)
            yield rows, points

    def check(self, batch: Batch) -> None:
        """Raise whatever `read_blocks` would."""
        plain = self.metric is METRICS["euclidean"]  # then the columns need not be put in order
        for _ in batch.values(self.features) if plain else self.read_blocks(batch):
            pass

    def inside(self, points: Floats) -> Floats:
        if self.scaling:
            return (points / self.scaling.scales).clip(-LARGEST, LARGEST)
        if self.preparation:
            return self.preparation.apply(points).clip(-LARGEST, LARGEST)
        return self.metric.inside(points)

    def inside_one(self, values: Sequence[float]) -> Sequence[float]:
        return values if self.is_plain else self.inside(np.array([values], float))[0].tolist()

    def inside_partly(self, points: Floats, known: Bools) -> tuple[Floats, Floats]:
        """Place points by their known features alone. Return their lengths too."""
        if self.scaling or self.preparation:
            points = self.inside(np.where(known, points, 0))
        return self.metric.partial(points[:, known])

    def outside(self, centers: Floats) -> Floats:
        if self.scaling:
            return centers * self.scaling.scales
        return self.preparation.undo(centers) if self.preparation else self.metric.outside(centers)

    def named(self, keys: Ints, centers: Floats) -> dict[int, dict[Hashable, float]]:
        """Return `{key: {feature: value}}`, in the caller's terms."""
        return self.features.named(keys, self.outside(centers)) if len(keys) else {}
