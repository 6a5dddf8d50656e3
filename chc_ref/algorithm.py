"""Competitive hierarchical clustering (Zhang, Zhuang, Chen and He, 2017), stage by stage."""

from collections import Counter
from collections.abc import Iterator

from chc_ref.competition import REACH, WeightRule, compete, link_weight
from chc_ref.leaders import follow_leaders, update_centers
from chc_ref.merging import form_clusters, judge_links
from chc_ref.points import Point, Rows, as_points, in_range
from chc_ref.result import Result
from chc_ref.steps import Step

THRESHOLD = 0.45  # §3.3 advises 40 to 50 %


def run(
    points: list[Point],
    eps: float,
    threshold: float,
    reach: float,
    relative: bool,
    weight: WeightRule,
) -> Iterator[Step]:
    """The whole algorithm. Each stage yields its decisions and returns its outcome."""
    sub_labels = yield from follow_leaders(points, eps)
    centers = yield from update_centers(points, sub_labels)
    links = yield from compete(points, sub_labels, centers, eps, reach, weight)
    strong = yield from judge_links(links, Counter(sub_labels), threshold, relative)
    yield from form_clusters(len(centers), strong)


def trace(
    points: Rows,
    eps: float,
    threshold: float = THRESHOLD,
    *,
    reach: float = REACH,
    relative: bool = True,
    weight: WeightRule = link_weight,
) -> Iterator[Step]:
    """Yield every decision that `cluster` makes with the same arguments.

    Examples
    --------
    >>> print(next(trace([[0], [0.9]], eps=1)))
    Point 0 at (0) is near no leader, so it leads sub-cluster 0.
    """
    if not callable(weight):
        raise ValueError(f"weight must be a function of (d, eps), not {weight!r}")
    eps, reach = in_range(eps, "eps"), in_range(reach, "reach")
    threshold = in_range(threshold, "threshold", low=0)
    return run(as_points(points), eps, threshold, reach, relative, weight)


def cluster(
    points: Rows,
    eps: float,
    threshold: float = THRESHOLD,
    *,
    reach: float = REACH,
    relative: bool = True,
    weight: WeightRule = link_weight,
) -> Result:
    """Cluster the points, in the order given.

    Parameters
    ----------
    points
        Equally long sequences of numbers.
    eps
        A point joins the first leader that is nearer than this.
    threshold
        Two sub-clusters merge if their link outweighs this share of their points.
    reach
        A point strengthens a link only if both winners are within `reach * eps`.
    relative
        If false, `threshold` is the limit on the link's weight itself.
    weight
        What a link gains from one point, as a function of `d` and `eps`.

    Examples
    --------
    >>> cluster([[0], [0.9], [1.5], [2], [9]], eps=1).labels
    [0, 0, 0, 0, 1]
    """
    steps = trace(points, eps, threshold, reach=reach, relative=relative, weight=weight)
    return Result.from_steps(steps, float(eps))
