"""The same algorithm, a point at a time. The paper has no such version: this one is ours."""

from collections import Counter
from collections.abc import Iterable, Iterator
from math import dist

from chc_ref.algorithm import THRESHOLD
from chc_ref.competition import REACH, find_winners, link_weight, vote
from chc_ref.leaders import find_leader, join_or_lead
from chc_ref.merging import form_clusters, judge_links
from chc_ref.points import Point, as_point, in_range
from chc_ref.steps import CenterUpdated, ClusterFormed, Pair, Stage, Step


class Online:
    """Learns each point once, and then forgets it. The parameters are those of `cluster`.

    Its leaders and centres are those of `cluster` on the same points. Its links are not:
    a point votes as it arrives, among the centres as they are then.

    Attributes
    ----------
    leaders, centers, counts
        The leader, the mean and the size of each sub-cluster, by its number.
    links
        `{(x, y): weight}` with `x < y`, for the links that exist.

    Examples
    --------
    >>> learner = Online(eps=1, threshold=0.45)
    >>> for value in [0, 0.9, 1.5, 2]:
    ...     steps = learner.learn_one([value])
    >>> print(steps[-1])
    With d = 1.55, point 3 adds 0.6452 to link (0, 1), which now weighs 1.598.
    >>> learner.predict_one([0.2]), learner.predict_one([1.8]), learner.predict_one([50])
    (0, 1, -1)
    """

    def __init__(
        self,
        eps: float,
        threshold: float = THRESHOLD,
        *,
        reach: float = REACH,
        relative: bool = True,
    ) -> None:
        self.eps, self.reach = in_range(eps, "eps"), in_range(reach, "reach")
        self.threshold, self.relative = in_range(threshold, "threshold", low=0), relative
        self.leaders: list[Point] = []
        self.centers: list[Point] = []
        self.counts: Counter[int] = Counter()
        self.links: dict[Pair, float] = {}
        self._offsets: list[list[float]] = []  # for each sub-cluster, Σ (member - leader)

    def learn_one(self, point: Iterable[float]) -> list[Step]:
        """Learn a point, and return the steps that it took."""
        return list(self._learn(self.counts.total(), self._checked(point)))

    def _learn(self, i: int, point: Point) -> Iterator[Step]:
        own = yield from join_or_lead(i, point, self.leaders, self.eps)
        yield from self._move_center(own, point)
        if len(self.centers) > 1:
            winners = find_winners(i, point, own, self.centers)
            yield winners
            yield from vote(winners, self.links, self.eps, self.reach, link_weight)

    def _move_center(self, j: int, point: Point) -> Stage[None]:
        leader = self.leaders[j]
        if j == len(self.centers):  # a new sub-cluster
            self.centers.append(leader)
            self._offsets.append([0.0] * len(point))
        # The mean needs no past points: it is the leader, plus the members' mean offset from it.
        self.counts[j] += 1
        for axis, value in enumerate(point):
            self._offsets[j][axis] += value - leader[axis]
        pairs = zip(leader, self._offsets[j], strict=True)
        self.centers[j] = tuple(value + offset / self.counts[j] for value, offset in pairs)
        yield CenterUpdated(j, self.centers[j], self.counts[j])

    def merge_steps(self) -> Iterator[Step]:
        """Yield the steps that read the clusters off the links as they are. Nothing changes."""
        strong = yield from judge_links(self.links, self.counts, self.threshold, self.relative)
        yield from form_clusters(len(self.centers), strong)

    def clusters(self) -> list[int]:
        """Return each sub-cluster's cluster. They are numbered afresh at each call, from 0."""
        formed = (step for step in self.merge_steps() if isinstance(step, ClusterFormed))
        label_of = {j: step.label for step in formed for j in step.sub_clusters}
        return [label_of[j] for j in range(len(self.centers))]

    def predict_one(self, point: Iterable[float]) -> int:
        """Return the cluster of the point's leader, or of the nearest centre in reach, or -1."""
        point = self._checked(point)
        j = find_leader(point, self.leaders, self.eps)
        if j is None and self.centers:
            distance, nearest = min((dist(point, c), k) for k, c in enumerate(self.centers))
            j = nearest if distance <= self.reach * self.eps else None
        return -1 if j is None else self.clusters()[j]

    def _checked(self, point: Iterable[float]) -> Point:
        return as_point(point, self.counts.total(), len(self.leaders[0]) if self.leaders else None)
