"""Level 2, second half (§2.2): strong links join sub-clusters into clusters."""

from collections import Counter
from collections.abc import Iterator

from chc_ref.steps import ClusterFormed, Pair, PairKeptApart, PairMerged, Stage


def judge_links(
    links: dict[Pair, float], counts: Counter[int], threshold: float, relative: bool
) -> Stage[list[Pair]]:
    """Find the links that are strong enough to merge their two sub-clusters."""
    strong = []
    for (x, y), weight in sorted(links.items()):
        # Our reading: L is a share of the two sizes, as in §3.3. In §2.2 it is a constant.
        limit = threshold * (counts[x] + counts[y]) if relative else threshold
        # §2.2, step 2: merge where L_xy > L.
        if weight > limit:
            strong.append((x, y))
            yield PairMerged((x, y), weight, limit)
        else:
            yield PairKeptApart((x, y), weight, limit)
    return strong


def form_clusters(n_sub_clusters: int, strong: list[Pair]) -> Iterator[ClusterFormed]:
    """Gather the sub-clusters that strong links connect."""
    # §2.2, step 3. Our reading: the sets Q_k are connected components. The printed
    # loop looks only at the newest set, so it can put a sub-cluster in two of them.
    group_of = [{j} for j in range(n_sub_clusters)]
    for x, y in strong:
        if group_of[x] is not group_of[y]:
            joined = group_of[x] | group_of[y]
            for j in joined:
                group_of[j] = joined
    groups = [group for j, group in enumerate(group_of) if j == min(group)]
    for label, group in enumerate(groups):
        yield ClusterFormed(label, tuple(sorted(group)))
