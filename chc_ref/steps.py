"""The decisions of a run. Each prints as a sentence and converts to JSON."""

import json
from collections.abc import Generator
from dataclasses import asdict, dataclass
from typing import TypeVar

from chc_ref.points import Point

Pair = tuple[int, int]


@dataclass(frozen=True)
class Step:
    """One decision. Points and sub-clusters are named by their positions, from 0."""

    def to_json(self) -> str:
        """Return the fields as a JSON object, with the class's name under `step`."""
        return json.dumps({"step": type(self).__name__, **asdict(self)})


Outcome = TypeVar("Outcome")
Stage = Generator[Step, None, Outcome]  # yields its steps, then returns its outcome


def _show(point: Point) -> str:
    return "(" + ", ".join(f"{value:.6g}" for value in point) + ")"


@dataclass(frozen=True)
class LeaderOpened(Step):
    """No leader is within `eps` of a point, so it leads a new sub-cluster."""

    point: int
    sub_cluster: int
    position: Point

    def __str__(self) -> str:
        return (
            f"Point {self.point} at {_show(self.position)} is near no leader, "
            f"so it leads sub-cluster {self.sub_cluster}."
        )


@dataclass(frozen=True)
class PointJoined(Step):
    """A point joins the first leader within `eps`."""

    point: int
    sub_cluster: int
    distance: float
    eps: float

    def __str__(self) -> str:
        return (
            f"Point {self.point} joins sub-cluster {self.sub_cluster}: "
            f"its leader is {self.distance:.4g} away, under eps = {self.eps:.4g}."
        )


@dataclass(frozen=True)
class CenterUpdated(Step):
    """A sub-cluster's centre becomes the mean of its members."""

    sub_cluster: int
    center: Point
    count: int

    def __str__(self) -> str:
        members = "its one point" if self.count == 1 else f"its {self.count} points"
        return (
            f"Sub-cluster {self.sub_cluster} takes the mean of {members}, "
            f"{_show(self.center)}, as its centre."
        )


@dataclass(frozen=True)
class WinnersFound(Step):
    """A point's own centre and the nearest other centre win the competition for it."""

    point: int
    own: int
    rival: int
    own_distance: float
    rival_distance: float

    def __str__(self) -> str:
        return (
            f"Point {self.point} is won by its own centre {self.own}, {self.own_distance:.4g} "
            f"away, and by the nearest other, {self.rival}, {self.rival_distance:.4g} away."
        )


@dataclass(frozen=True)
class LinkStrengthened(Step):
    """Both winners are within reach, so their link gains weight."""

    point: int
    pair: Pair
    distance: float
    gain: float
    weight: float

    def __str__(self) -> str:
        return (
            f"With d = {self.distance:.4g}, point {self.point} adds {self.gain:.4g} "
            f"to link {self.pair}, which now weighs {self.weight:.4g}."
        )


@dataclass(frozen=True)
class OutOfReach(Step):
    """A winner is too far away, so the point adds nothing."""

    point: int
    pair: Pair
    distance: float
    limit: float

    def __str__(self) -> str:
        return (
            f"With d = {self.distance:.4g}, beyond the reach of {self.limit:.4g}, "
            f"point {self.point} adds nothing to link {self.pair}."
        )


@dataclass(frozen=True)
class PairMerged(Step):
    """A link is heavier than its limit `L`."""

    pair: Pair
    weight: float
    limit: float

    def __str__(self) -> str:
        return f"Link {self.pair} weighs {self.weight:.4g}, over L = {self.limit:.4g}: merged."


@dataclass(frozen=True)
class PairKeptApart(Step):
    """A link is not heavier than its limit `L`."""

    pair: Pair
    weight: float
    limit: float

    def __str__(self) -> str:
        return (
            f"Link {self.pair} weighs {self.weight:.4g}, not over L = {self.limit:.4g}: kept apart."
        )


@dataclass(frozen=True)
class ClusterFormed(Step):
    """The sub-clusters that merged links connect become one cluster."""

    label: int
    sub_clusters: tuple[int, ...]

    def __str__(self) -> str:
        noun = "sub-cluster" if len(self.sub_clusters) == 1 else "sub-clusters"
        return f"Cluster {self.label} is {noun} {', '.join(map(str, self.sub_clusters))}."
