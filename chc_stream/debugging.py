"""`debug_one`: how a point got its label, and which features set it apart."""

from collections.abc import Sequence

import numpy as np

from chc_stream.predictor import Predictor
from chc_stream.summary.search import Index

MOST_NAMED, MOST_OF = 3, 0.8  # features are named until they make this share of a squared distance


def debug(predictor: Predictor, values: Sequence[float]) -> str:
    if not predictor.at:
        return "Nothing has been learned yet, so the label is -1."
    label, lines = predictor.label_one(values), predictor.reasons(values)
    if label >= 0:
        weights = predictor.clusters.weights[predictor.clusters.labels == label]
        lines.append(
            f"That is in cluster {label}, whose sub-clusters number {len(weights)} and weigh "
            f"{weights.sum():.6g}."
        )
    return "\n".join([*lines, *_differences(predictor, values), f"The label is {label}."])


def _differences(predictor: Predictor, values: Sequence[float]) -> list[str]:
    """Compare with the nearest centre that is in a cluster: an outlier may be a centre itself."""
    space, clusters, point = predictor.space, predictor.clusters, predictor.nearest(values)[0]
    if not len(rows := np.flatnonzero(clusters.labels >= 0)):
        return []
    row = rows[Index(clusters.centers[rows]).nearest_one(point)[0]]
    points = np.array([point, clusters.centers[row]], float)
    squares = space.metric.differences(points[:1], points[1:])[0] ** 2
    if not squares.any():
        return []
    names, shares = space.features.names, squares / squares.sum()
    own, usual = space.outside(points)
    order = np.argsort(-shares, kind="stable")[:MOST_NAMED]
    named = [
        f"feature {names[j]!r} ({shares[j]:.0%}: {own[j]:.4g} against {usual[j]:.4g})"
        if j < len(names)
        else f"features that were never learned ({shares[j]:.0%})"
        for j in order[: shares[order].cumsum().searchsorted(MOST_OF) + 1]
    ]
    part = f"the nearest part of cluster {clusters.labels[row]}"
    return [f"It differs from {part} most in {', '.join(named)}."]
