"""What befalls real data. None of it changes the clusters.

Each trouble takes points, their labels and the spread of a typical cluster, and returns
new points and labels.
"""

import numpy as np
from scipy.spatial import KDTree

from tests.fitting.draws import unit_length


def _some_columns(rng, points):
    columns = rng.random(points.shape[1]) < rng.one_of(0.3, 0.6, 1)
    columns[rng.integers(len(columns))] = True
    return columns


def background(rng, points, labels, spread):
    """Add noise, from a thin rain of far outliers to a dense floor."""
    count = int(len(points) * rng.log_uniform(0.003, rng.one_of(0.1, 1))) + 1
    margin = spread * rng.log_uniform(0.5, 15 if count > len(points) / 10 else 40)
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    noise = rng.uniform(low, high, (count, points.shape[1]))
    return np.r_[points, noise], np.r_[labels, np.full(count, -1)]


def speckle(rng, points, labels, spread):
    """Sprinkle noise between the clusters."""
    count = int(len(points) * rng.uniform(0.03, 0.3))
    noise = rng.uniform(points.min(axis=0), points.max(axis=0), (count, points.shape[1]))
    return np.r_[points, noise], np.r_[labels, np.full(count, -1)]


def outliers(rng, points, labels, spread):
    """Add a few gross errors, alone or in twos and threes."""
    count = min(rng.count(1, 6), len(points) // 15)
    radius = np.linalg.norm(points - points.mean(axis=0), axis=1).max()
    far = radius * rng.log_uniform(1.5, rng.one_of(3, 10, 1e6))
    ways = unit_length(rng.normal(size=(count, points.shape[1])))
    errors = points.mean(axis=0) + far * rng.uniform(1, 3, (count, 1)) * ways
    errors = errors.repeat(rng.one_of(1, 1, 2, 3) if len(points) > 100 else 1, axis=0)
    errors += spread * rng.log_uniform(0.01, 1) * rng.normal(size=errors.shape)
    return np.r_[points, errors], np.r_[labels, np.full(len(errors), -1)]


def newcomer(rng, points, labels, spread):
    """Add the first points of a new cluster, clear of all others."""
    width, way = points.shape[1], rng.direction(points.shape[1])
    edge = points[(points @ way).argmax()]
    gap = spread * (3 + width**0.5) * rng.log_uniform(1, rng.one_of(2, 2, 30))
    own = spread * rng.one_of(0, 1, 1, 1, rng.log_uniform(0.3, 1.3))
    new = rng.normal(edge + gap * way, own, (rng.count(10, 150), width))
    return np.r_[points, new], np.r_[labels, np.full(len(new), labels.max() + 1)]


def a_giant(rng, points, labels, spread):
    """Add a far cluster on a far larger scale."""
    size = np.linalg.norm(np.ptp(points, axis=0)) * rng.log_uniform(3, 1e4)
    count, width = min(int(len(points) * rng.log_uniform(0.2, 4)) + 20, 10_000), points.shape[1]
    giant = size * rng.normal(rng.direction(width) * (8 + width**0.5), size=(count, width))
    return np.r_[points, giant], np.r_[labels, np.full(count, labels.max() + 1)]


def neighbours(rng, points, labels, spread):
    """Add plain blobs around the data, so that its outline does not give its family away."""
    middle, radius = points.mean(axis=0), np.linalg.norm(points.std(axis=0))
    furthest = np.linalg.norm(points - middle, axis=1).max()
    ways = rng.rotation(points.shape[1])
    for way in np.r_[ways, -ways][: rng.count(1, 4)]:
        own, count = (
            radius * rng.log_uniform(0.05, 0.3),
            int(len(points) * rng.log_uniform(0.03, 0.4)),
        )
        blob = rng.normal(
            middle + (furthest + own * rng.uniform(5, 15)) * way,
            own / len(way) ** 0.5,
            (count + 20, len(way)),
        )
        points, labels = np.r_[points, blob], np.r_[labels, np.full(len(blob), labels.max() + 1)]
    return points, labels


def even_spacing(rng, points, labels, spread):
    """Leave out points that lie close to an earlier one, as someone who draws by hand does."""
    tree = KDTree(points)
    least = np.median(tree.query(points[:: len(points) // 200 + 1], [rng.count(2, 5)])[0])
    kept = np.ones(len(points), bool)
    for a, b in sorted(tree.query_pairs(least)) if len(points) < 6000 else ():
        kept[b] &= not kept[a]
    return (
        (points[kept], labels[kept]) if kept.sum() > 20 * (labels.max() + 1) else (points, labels)
    )


def faint_columns(rng, points, labels, spread):
    extra = rng.normal(size=(len(points), rng.count(1, 6)))
    return np.c_[points, spread * rng.log_uniform(0.02, 0.3) * extra], labels


def flags(rng, points, labels, spread):
    """Add a column of 0 or 1 that has nothing to do with the clusters."""
    flag = rng.random(len(points)) < rng.uniform(0.1, 0.5)
    return np.c_[points, spread * rng.log_uniform(0.3, 2) * flag], labels


def rounding(rng, points, labels, spread):
    """Round some features, in all rows or only in some, and perhaps not exactly."""
    step = spread * rng.one_of(rng.log_uniform(0.1, 1), rng.uniform(0.6, 1.8))
    rounded = (points / step).round() * step
    rounded += rng.one_of(0, 0, 0, 1e-7, 1e-3) * step * rng.normal(size=points.shape)
    rows = rng.random((len(points), 1)) < rng.one_of(1, 1, 1, 1, rng.uniform(0.4, 1))
    return np.where(rows & _some_columns(rng, points), rounded, points), labels


def logs_of_counts(rng, points, labels, spread):
    """Round on a scale whose steps shrink, as those between the logs of whole numbers do."""
    low, span = points.min(axis=0), np.ptp(points, axis=0).max()
    unit = max(spread * rng.uniform(1.5, 5), span / 12)
    return unit * np.log(np.exp((points - low) / unit).round()), labels


def clipping(rng, points, labels, spread):
    """Saturate a sensor, so that values pile up at its limits."""
    share = rng.uniform(0.01, 0.1) / len(np.unique(labels))
    low, high = np.quantile(points, [share, 1 - share], axis=0)
    return np.where(_some_columns(rng, points), points.clip(low, high), points), labels


def repeats(rng, points, labels, spread):
    """Draw rows again and again, evenly or not, exactly or nearly."""
    n = len(points)
    if n < 80:  # so few values that recur are codes
        return points, labels
    count = int(min(n * rng.log_uniform(1.5, 60), max(n, 300_000 / points.shape[1]), 60_000))
    rows = rng.permutation(n)[rng.ranked_labels(count, n, rng.one_of(0, 0, 0, 0.7, 1.3))]
    jitter = spread * rng.one_of(0, 0, rng.log_uniform(1e-7, 1e-3), rng.log_uniform(3e-4, 3e-3))
    return points[rows] + jitter * rng.normal(size=(count, points.shape[1])), labels[rows]


def stuck_values(rng, points, labels, spread):
    """Repeat a few values very often. One among the others joins them; a far one is a cluster."""
    for _ in range(rng.count(1, 3)):
        row, count = rng.integers(len(points)), rng.count(20, min(2 * len(points), 5000))
        value, label = points[row], labels[row]
        if label < 0 or rng.chance(0.6):
            size = np.linalg.norm(np.ptp(points, axis=0))
            value = points.mean(axis=0) + size * rng.log_uniform(0.8, 5) * rng.direction(len(value))
            label = labels.max() + 1
        points, labels = np.r_[points, [value] * count], np.r_[labels, [label] * count]
    return points, labels
