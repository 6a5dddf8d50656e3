"""Level 1 (§2.1): cut the points into small, round sub-clusters."""

from math import dist

from chc_ref.points import Point, mean
from chc_ref.steps import CenterUpdated, LeaderOpened, PointJoined, Stage


def find_leader(point: Point, leaders: list[Point], eps: float) -> int | None:
    """Return the point's leader, if it has one."""
    # §2.1, step 3: the first leader with ‖X_i - C_j‖ < ε, even if another is nearer.
    for j, leader in enumerate(leaders):
        if dist(point, leader) < eps:
            return j
    return None


def join_or_lead(i: int, point: Point, leaders: list[Point], eps: float) -> Stage[int]:
    """Find one point's sub-cluster. A new leader is added to `leaders`, and then stays put."""
    j = find_leader(point, leaders, eps)
    if j is not None:
        yield PointJoined(i, j, dist(point, leaders[j]), eps)
    else:
        # §2.1, steps 1 and 3: with no leader near, lead a new sub-cluster.
        j = len(leaders)
        leaders.append(point)
        yield LeaderOpened(i, j, point)
    return j


def follow_leaders(points: list[Point], eps: float) -> Stage[list[int]]:
    """Find each point's sub-cluster in one pass."""
    leaders: list[Point] = []
    sub_labels: list[int] = []
    for i, point in enumerate(points):
        sub_labels.append((yield from join_or_lead(i, point, leaders, eps)))
    return sub_labels


def update_centers(points: list[Point], sub_labels: list[int]) -> Stage[list[Point]]:
    """Find each sub-cluster's centre."""
    members: dict[int, list[Point]] = {}
    for point, j in zip(points, sub_labels, strict=True):
        members.setdefault(j, []).append(point)
    centers = []
    for j, group in members.items():
        # §2.1, step 4: the centre is the mean of the members.
        centers.append(mean(group))
        yield CenterUpdated(j, centers[j], len(group))
    return centers
