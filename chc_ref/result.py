"""The outcome of a run, read off its steps."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from chc_ref import steps
from chc_ref.points import Point


@dataclass
class Result:
    """A clustering. Sub-clusters are numbered in order of creation.

    Attributes
    ----------
    labels, sub_labels
        The cluster and the sub-cluster of each point.
    leaders, sub_centers, sub_counts
        The leader, the mean and the size of each sub-cluster.
    links
        `{(x, y): weight}` with `x < y`, for the links that exist.
    n_clusters
        The number of clusters.
    eps
        The radius of the run; `None` if only the steps are known.
    """

    labels: list[int] = field(default_factory=list)
    sub_labels: list[int] = field(default_factory=list)
    leaders: list[Point] = field(default_factory=list)
    sub_centers: list[Point] = field(default_factory=list)
    sub_counts: list[int] = field(default_factory=list)
    links: dict[steps.Pair, float] = field(default_factory=dict)
    n_clusters: int = 0
    eps: float | None = field(default=None, compare=False)

    @classmethod
    def from_steps(cls, run: Iterable[steps.Step], eps: float | None = None) -> "Result":
        """Rebuild the result from the steps of a whole run."""
        result = cls(eps=eps)
        label_of: dict[int, int] = {}
        for step in run:
            match step:
                case steps.LeaderOpened():
                    result.leaders.append(step.position)
                    result.sub_labels.append(step.sub_cluster)
                case steps.PointJoined():
                    result.sub_labels.append(step.sub_cluster)
                case steps.CenterUpdated():
                    result.sub_centers.append(step.center)
                    result.sub_counts.append(step.count)
                case steps.LinkStrengthened():
                    result.links[step.pair] = step.weight
                case steps.ClusterFormed():
                    label_of.update(dict.fromkeys(step.sub_clusters, step.label))
                    result.n_clusters += 1
        result.labels = [label_of[j] for j in result.sub_labels]
        return result
