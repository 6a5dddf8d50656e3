"""The lesson's tables: every number that a pencil needs, read off a run of `chc_ref`."""

from collections.abc import Iterable
from math import dist
from typing import Any

import chc_ref
from chc_ref import steps
from chc_ref.points import Point
from docs.support.page import table
from docs.support.presets import LESSON

POINTS = LESSON.points
RUN, RESULT = list(chc_ref.trace(*LESSON)), chc_ref.cluster(*LESSON)


def only(*kinds: type[steps.Step]) -> list[Any]:
    return [step for step in RUN if isinstance(step, kinds)]


def at(point: Point) -> str:
    return f"({point[0]:g},&nbsp;{point[1]:g})"


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def leaders() -> str:
    rows = []
    for i, j in enumerate(RESULT.sub_labels):
        leads = RESULT.sub_labels.index(j) == i
        tried = RESULT.leaders[: j if leads else j + 1]
        distances = listed(f"{dist(POINTS[i], leader):.2f}" for leader in tried) or "no leader yet"
        rows.append([i, at(POINTS[i]), distances, f"**leads&nbsp;{j}**" if leads else f"joins {j}"])
    return table(["Point", "At", "Distance to leader 0, 1, …", "Sub-cluster"], rows)


def centers() -> str:
    rows = [
        [j, listed(i for i, own in enumerate(RESULT.sub_labels) if own == j), count, at(center)]
        for j, (center, count) in enumerate(zip(RESULT.sub_centers, RESULT.sub_counts, strict=True))
    ]
    return table(["Sub-cluster *j*", "Points", "Size *n*", "Centre *c*"], rows)


def winners() -> str:
    rows = []
    for step in only(steps.WinnersFound):
        cells = [f"{dist(POINTS[step.point], center):.2f}" for center in RESULT.sub_centers]
        cells[step.own] = f"[{cells[step.own]}]"
        cells[step.rival] = f"**{cells[step.rival]}**"
        rows.append([step.point, *cells])
    return table(["Point", *(f"c{j}" for j in range(len(RESULT.sub_centers)))], rows)


def votes() -> str:
    rows = []
    for step in RUN:
        match step:
            case steps.LinkStrengthened(point, pair, d, gain, weight):
                rows.append([point, pair, f"{d:.2f}", f"{gain:.2f}", f"{weight:.2f}"])
            case steps.OutOfReach(point, pair, d):
                rows.append([point, pair, f"{d:.2f}", "out of reach", "no link"])
    return table(["Point", "Link", "*d*", "Gain *ε* / *d*", "Weight *w* so far"], rows)


def verdicts() -> str:
    rows = []
    for step in only(steps.PairMerged, steps.PairKeptApart):
        sizes = " + ".join(str(RESULT.sub_counts[j]) for j in step.pair)
        limit = f"{LESSON.threshold} × ({sizes}) = {step.limit:.2f}"
        verdict = "merged" if isinstance(step, steps.PairMerged) else "kept apart"
        rows.append([step.pair, f"{step.weight:.2f}", limit, verdict])
    return table(["Link", "Weight *w*", "Limit *L*", "Verdict"], rows)


def clusters() -> str:
    rows = [
        [
            step.label,
            listed(step.sub_clusters),
            listed(i for i, label in enumerate(RESULT.labels) if label == step.label),
        ]
        for step in only(steps.ClusterFormed)
    ]
    return table(["Cluster", "Sub-clusters", "Points"], rows)


def _online() -> tuple[chc_ref.Online, list[list[Any]]]:
    learner = chc_ref.Online(LESSON.eps, LESSON.threshold)
    return learner, [learner.learn_one(point) for point in POINTS]


def arrivals() -> str:
    """Return what each point does in `Online`."""
    rows = []
    for i, (first, moved, *voting) in enumerate(_online()[1]):
        verb = "leads" if isinstance(first, steps.LeaderOpened) else "joins"
        center = at(tuple(round(value, 2) for value in moved.center))
        cells = ["no rival yet", "", ""]
        if voting:
            gain = f"{voting[1].gain:.2f}" if hasattr(voting[1], "gain") else "out of reach"
            cells = [voting[1].pair, f"{voting[1].distance:.2f}", gain]
        rows.append([i, f"{verb}&nbsp;{first.sub_cluster}", center, *cells])
    return table(["Point", "Sub-cluster", "Its centre now", "Link", "*d*", "Gain"], rows)


def both_links() -> str:
    """Return the links of the batch run beside those of `Online`."""
    learner, rows = _online()[0], []
    for pair in sorted({*RESULT.links, *learner.links}):
        limit = LESSON.threshold * sum(RESULT.sub_counts[j] for j in pair)
        weights = (links.get(pair, 0) for links in (RESULT.links, learner.links))
        cells = (f"{w:.2f}, {'merged' if w > limit else 'kept apart'}" for w in weights)
        rows.append([pair, f"{limit:.2f}", *cells])
    return table(["Link", "Limit *L*", "All at once", "A point at a time"], rows)
