"""The predictor of `CHC()`: the last choice, and the points since that lay far from all centres."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from chc_stream.arrays import Floats
from chc_stream.predictor import Predictor
from chc_stream.state import State
from chc_stream.summary.search import Index, distances_to

ENOUGH_EVIDENCE = 10  # the evidence that calls for a choice; an arrival in no cluster adds 1
# A near-repeat adds more: its group's gap, over CLOSE times its own distance, up to STRONGEST.
CLOSE, STRONGEST = 4, 9
MOST_ARRIVALS = 512
SPACING, BURST = 256, 64  # early choices may come this many points apart, or this many at once


@dataclass
class Group:
    """Arrivals that lie nearer to each other than to any centre."""

    gap: float  # from the first of them to the nearest centre
    evidence: float = 0.0  # that they are something new


class LivePredictor(Predictor):
    """A point that is far from its nearest centre, or in no cluster, becomes an *arrival*.

    It keeps the label that it got, and hands that on as a centre does. So labels follow a
    stream that moves. Arrivals that gather bring the next choice forward.
    """

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.next_choice = max(state.next_choice, self.at + 1)
        self.earliest_choice = state.earliest_choice
        clusters = self.clusters
        self._usual = np.where(clusters.labels < 0, -1, clusters.reaches / clusters.margin)
        self._centers = Index(clusters.centers)
        self._groups: dict[int, Group] = {}  # by each arrival's row
        for point in state.arrivals.tolist():
            self._add(point, *self.index.nearest_one(point))

    def matches(self, state: State) -> bool:
        """Test that the state has had no choice and no new feature since this was made."""
        return state.clusters is self.clusters and state.space.features is self.space.features

    def saved_in(self, state: State) -> State:
        """Put into the state all that is needed to rebuild this predictor."""
        return replace(
            state,
            arrivals=self.index.targets[self._centers.size :].copy(),
            next_choice=min(state.next_choice, self.next_choice),
            earliest_choice=self.earliest_choice,
        )

    def observe_many(self, values: Floats, stop_when_due: bool) -> None:
        """Do what `observe_one` does for each row, at once for those that change nothing."""
        start, end = self.at, self.at + len(values)
        if self._centers.size and len(values):
            points = self.space.inside(values)
            rows = self._centers.nearest(points)
            usual = self._usual[rows]
            far = distances_to(points, self._centers.targets[rows], usual) > usual
            for i in np.flatnonzero(far).tolist():
                if stop_when_due and start + i >= self.next_choice:
                    break
                self.at, point = start + i + 1, points[i].tolist()
                self._arrive(point, *self.index.nearest_one(point))
        self.at = min(end, self.next_choice) if stop_when_due else end

    def observe_one(self, values: Sequence[float]) -> None:
        """Take note of a point that has been learned."""
        self.at += 1
        point, row, distance = nearest = self.nearest(values)
        if row >= self._centers.size:
            row, distance = self._centers.nearest_one(point)
        if distance > self._usual.item(row):
            self._arrive(*nearest)

    def _arrive(self, point: Sequence[float], row: int, distance: float) -> None:
        if len(self._groups) == MOST_ARRIVALS:
            return  # a choice is due already
        group = self._add(point, row, distance)
        # A token bucket limits early choices. Half of it is kept for points that have no label.
        reserve = SPACING * BURST // 2 if self._labels[-1] >= 0 else 0
        early = max(self.at, self.earliest_choice + reserve)
        if group.evidence >= ENOUGH_EVIDENCE and early < self.next_choice:
            self.next_choice = early
            self.earliest_choice = max(self.earliest_choice, early - SPACING * BURST) + SPACING
        if len(self._groups) == MOST_ARRIVALS:
            self.next_choice = min(self.next_choice, self.at)

    def _add(self, point: Sequence[float], row: int, distance: float) -> Group:
        """Add an arrival, with the label, the reach and the group of the nearest row."""
        label = self._labels[row] if distance <= self._reaches[row] else -1
        self._groups[self.index.size] = group = self._groups.get(row) or Group(gap=distance)
        self.index.add(point)
        self._labels.append(label)
        self._reaches.append(self._reaches[row])
        self._last_search = None
        closeness = group.gap / (CLOSE * distance + 1e-300)
        group.evidence += min(closeness, STRONGEST) if closeness > 1 else label < 0
        return group
