"""Families of clouds: blobs, classes on a curved sheet, tables, and readings over time.

Each family returns points and their labels. A label of -1 is noise.
"""

import numpy as np
from scipy.signal import lfilter
from scipy.spatial.distance import pdist

from chc_stream.inputs.scaling import NEXT_TO_ZERO
from tests.fitting.draws import stacked, standardized, unit_length

FORMS = ("normal",) * 5 + ("heavy tails", "heavy tails", "box", "ball", "skewed", "trail")


def cloud(rng, n, width, form):
    """Draw one round cluster, with a spread of about 1 in each feature."""
    normal = rng.normal(size=(n, width))
    if form == "heavy tails":
        freedom = rng.uniform(3, 8)
        return normal / np.sqrt(rng.chisquare(freedom, (n, 1)) / freedom)
    if form == "box":
        return rng.uniform(-1.7, 1.7, (n, width))
    if form == "ball":
        return unit_length(normal) * rng.random((n, 1)) ** (1 / width) * (width + 2) ** 0.5
    if form == "skewed":
        return standardized(np.exp(rng.uniform(0.3, 1.1) * normal))
    if form == "trail":  # as a blob leaves that has moved
        length = rng.log_uniform(2, 15)
        trail = length * rng.uniform(-0.5, 0.5, (n, 1)) * rng.direction(width)
        return (normal + trail) / (1 + length**2 / 12) ** 0.5
    return normal


def stretched(rng, points, most):
    """Narrow a cloud in most directions, by up to `most` times."""
    width = points.shape[1]
    spreads = np.sort(rng.log_uniform(1 / most, 1, width))[::-1]
    if rng.chance(0.4):  # a cigar, as when all features are correlated
        spreads[:] = 1 / most
    spreads[0] = 1
    return points * spreads @ (rng.rotation(width) if rng.chance(0.8) else np.eye(width))


def any_size(rng, width, least=30):
    most = rng.one_of(1500, 5000, 5000, 80_000)
    return rng.count(least, min(most, 400_000 / width))


def one_blob(rng):
    width = rng.one_of(1, 2, 2, rng.count(2, 10), rng.count(3, 120))
    points = cloud(rng, any_size(rng, width), width, rng.one_of(*FORMS))
    if rng.chance(0.45):
        points = stretched(rng, points, rng.log_uniform(1.5, 20))
    return points, np.zeros(len(points), int)


def separate_blobs(rng):
    """Blobs with empty space between them, of any sizes and spreads."""
    width = rng.one_of(1, 2, 2, rng.count(2, 10), rng.count(3, 20), rng.count(3, 120))
    n = any_size(rng, width, least=60)
    k = rng.count(2, min(rng.one_of(8, 15, 120), n / 8))
    sizes = rng.sizes(n, k, least=min(rng.count(8, 30), n // k))
    if rng.chance(0.15):  # a rare kind
        sizes[-1] = rng.count(10, 60)
    radii = rng.log_uniform(1, rng.one_of(1, 1, 2, 10), k)
    gap = rng.log_uniform(3.5, rng.one_of(7, 7, 12, 60, 20_000)) + rng.uniform(0, 0.5) * width**0.5
    if (k <= 10 or gap > 60) and rng.chance(0.5):
        centers = rng.scattered_centers(radii, gap, width)
    else:
        centers = rng.packed_centers(radii, gap * rng.log_uniform(1, 2, k), width)
    form, most = rng.one_of(*FORMS), rng.one_of(1, 1, 1, 3, 8)
    blobs = [stretched(rng, cloud(rng, size, width, form), most) for size in sizes]
    return stacked([c + r * blob for c, r, blob in zip(centers, radii, blobs, strict=True)])


def long_stream(rng):
    """One blob or a few, with so many points that the summary has folded again and again."""
    width, k = rng.one_of(1, 2, 2, 2, rng.count(3, 12)), rng.one_of(1, rng.count(2, 6))
    sizes, form = rng.sizes(rng.count(12_000, 400_000 / width), k, 200), rng.one_of(*FORMS)
    centers = rng.packed_centers(np.ones(k), rng.uniform(3.5, 8, k) + width**0.5 / 2, width)
    centers *= rng.one_of(1, 1, 1, rng.log_uniform(1, 3000))
    return stacked([c + cloud(rng, n, width, form) for c, n in zip(centers, sizes, strict=True)])


def sorted_file(rng):
    """A long table of rounded readings that is sorted by one, so each value comes as a block."""
    width, k = rng.one_of(1, 2, 2, 2, rng.count(3, 6)), rng.count(1, 5)
    centers = rng.packed_centers(np.ones(k), rng.uniform(3, 8, k) + width**0.5 / 2, width)
    labels = rng.integers(k, size=rng.count(3000, 200_000 / width))
    points, step = rng.normal(centers[labels]), rng.log_uniform(0.1, 1.3)
    points[:, 0] = (points[:, 0] / step).round() * step
    order = points[:, 0].argsort(kind="stable")
    return points[order], labels[order]


def thin_rain(rng):
    """A very long stream, in which rare outliers add up to hundreds. Rows may recur."""
    width, k = rng.one_of(1, 2, 2, 2, 3), rng.count(1, 5)
    centers = rng.packed_centers(np.ones(k), rng.uniform(3.5, 8, k), width)
    labels = rng.integers(k, size=(n := rng.count(30_000, 350_000)))
    points = centers[labels] + cloud(rng, n, width, rng.one_of("normal", "heavy tails"))
    if rng.chance(0.4):
        rows = rng.integers(n // rng.count(5, 60), size=n)
        return points[rows], labels[rows]
    rain, margin = rng.random(n) < rng.log_uniform(3e-4, 0.02), rng.uniform(8, 40)
    points[rain], labels[rain] = rng.uniform(-margin, margin, (rain.sum(), width)), -1
    return points, labels


def on_a_floor(rng):
    """A few blobs in noise that may have as many points as they have."""
    width, k = rng.one_of(2, 2, 2, 3, rng.count(1, 8)), rng.count(1, 8)
    n = rng.count(*rng.one_of((300, 8000), (300, 60_000), (10_000, 70_000)))
    centers = rng.packed_centers(np.ones(k), rng.uniform(4, 9, k), width)
    points = rng.normal(centers[labels := rng.integers(k, size=n)])
    margin, count = rng.uniform(6, 30), int(n * rng.one_of(rng.log_uniform(0.003, 1.5), 1))
    noise = rng.uniform(centers.min(axis=0) - margin, centers.max(axis=0) + margin, (count, width))
    return np.r_[points, noise], np.r_[labels, np.full(count, -1)]


def levels(rng):
    """Groups that one feature tells apart, standardised, so that the others draw them out."""
    width, k = rng.count(2, 5), rng.count(2, 5)
    labels = rng.integers(k, size=k * rng.count(20, 1500))
    points = rng.normal(size=(len(labels), width))
    steps = rng.log_uniform(8, 70) * rng.uniform(1, rng.one_of(1, 2), k)
    points[:, 0] += steps.cumsum()[labels]
    return standardized(points), labels


def overlapping_blobs(rng):
    """Blobs whose tails run into each other."""
    width = rng.one_of(1, 2, 2, 2, 2, 3, rng.count(3, 30))
    k = rng.one_of(2, rng.count(2, 8), rng.count(5, 60)) if width > 1 else rng.count(2, 5)
    n = min(k * rng.count(30, rng.one_of(400, 400, 3000)), 30_000, 200_000 // width)
    sizes = rng.multinomial(n, rng.dirichlet(np.full(k, rng.one_of(4, 30, 300)))) + 10
    radii = rng.log_uniform(1, rng.one_of(1, 1.5, 3), k)
    gaps = rng.uniform(1.45, 2.6) * rng.log_uniform(1, rng.one_of(1.1, 1.3, 2), k)
    centers = rng.packed_centers(radii, gaps + 0.05 * width**0.5, width)
    form, most = rng.one_of("normal", *FORMS[:7]), rng.one_of(1, 1, 1.7, 3)
    blobs = [stretched(rng, cloud(rng, size, width, form), most) * most**0.4 for size in sizes]
    return stacked([c + r * blob for c, r, blob in zip(centers, radii, blobs, strict=True)])


def crowded_blobs(rng):
    """Many like blobs in a plane, each touching several others."""
    k, each = rng.count(8, 70), rng.count(30, 300)
    centers = rng.packed_centers(np.ones(k), rng.uniform(1.8, 3) * rng.uniform(1, 1.4, k), 2)
    if rng.chance(0.6):
        centers = rng.filling_centers(k, rng.uniform(3.2, 5.5))
    form, most, unlike = rng.one_of(*FORMS[:8]), rng.one_of(1, 1, 2.5), rng.one_of(1, 1, 2)
    blobs = (
        stretched(rng, cloud(rng, each, 2, form), rng.log_uniform(1, most**2)) for _ in centers
    )
    return stacked(
        [c + b / rng.log_uniform(1, unlike) for c, b in zip(centers, blobs, strict=True)]
    )


def rare_kind(rng):
    """A large cloud, and a few points of another kind a little way out."""
    width = rng.one_of(rng.count(2, 30), rng.count(30, 130), rng.count(60, 130))
    n = rng.count(1000, min(60_000, 2_500_000 / width))
    distance = rng.log_uniform(0.9, 1.5) * (6 + width**0.5)
    rare = distance * rng.direction(width) + rng.normal(size=(rng.count(12, 100), width))
    return stacked([rng.normal(size=(n, width)), rare])


def few_points(rng):
    """As few points as someone might type, in groups that the eye sees at once."""
    width, k = rng.one_of(1, 1, 2, 2, rng.count(2, 12)), rng.one_of(1, 1, 2, 3, rng.count(2, 12))
    sizes = rng.sizes(rng.count(3, 14) * k, k, least=3) if k > 1 else [rng.count(2, 40)]
    gaps = (rng.log_uniform(4, rng.one_of(15, 40, 2000)) + width**0.5) * rng.log_uniform(1, 4, k)
    centers, form = rng.packed_centers(np.ones(k), gaps, width), rng.one_of("normal", "box")
    return stacked([c + cloud(rng, n, width, form) for c, n in zip(centers, sizes, strict=True)])


def saturated(rng):
    """One blob, read by sensors that stop at their limits."""
    width = rng.one_of(1, 2, 2, 2, rng.count(2, 8))
    limits = rng.uniform(1.1, 2.2) * rng.uniform(1, rng.one_of(1, 1.5), (2, width))
    points = rng.normal(size=(rng.count(300, 60_000), width)).clip(-limits[0], limits[1])
    return points, np.zeros(len(points), int)


def small_blobs(rng):
    """Many blobs of a few points each, at random places, so that some lie closer than others."""
    width, k = rng.one_of(2, rng.count(2, 40), rng.count(4, 16)), rng.count(8, 120)
    centers = rng.scattered_centers(np.ones(k), rng.uniform(2.5, 5) + width**0.5 / 3, width)
    return stacked(
        [
            rng.normal(c, size=(n, width))
            for c, n in zip(centers, rng.sizes(0, k, rng.count(6, 30)), strict=True)
        ]
    )


def typed_numbers(rng):
    """A few dozen whole numbers in short runs, with gaps of any lengths between the runs."""
    k, spread = rng.count(2, 7), rng.count(1, 5)
    centers = (spread * rng.uniform(6, 10) * rng.log_uniform(1, 4, k)).cumsum().round()
    runs = [c + rng.integers(-spread, spread + 1, (rng.count(3, 12), 1)) for c in centers]
    return stacked(runs)


def coarse_readings(rng):
    """Blobs that are rounded so coarsely that each falls on one value, or on a few."""
    width, k = rng.one_of(1, 2, 2, 3, rng.count(2, 8)), rng.count(2, 8)
    centers = rng.packed_centers(np.ones(k), rng.uniform(2.2, 5, k), width) + rng.random(width)
    labels = rng.integers(k, size=rng.count(100, 40_000))
    return rng.normal(centers[labels], rng.log_uniform(0.06, 0.5)).round(), labels


def stuck_sensors(rng):
    """Blobs, and a few far values that each repeat exactly."""
    width, k, stuck = rng.count(2, 30), rng.count(1, 12), rng.count(2, 6)
    centers = rng.packed_centers(np.ones(k), rng.uniform(4, 10, k) + width**0.5 / 2, width)
    blobs = [rng.normal(center, size=(rng.count(30, 500), width)) for center in centers]
    far = rng.normal(0, (centers.std() + 3) * rng.log_uniform(2, 30), (stuck, width))
    return stacked([*blobs, *(np.tile(value, (rng.count(20, 1000), 1)) for value in far)])


def bent(rng, points, width):
    """Map points smoothly into more features, as a camera or a sensor array does."""
    hidden = rng.normal(size=(points.shape[1], 64)) / np.linalg.norm(points.std(axis=0))
    bends = np.tanh(rng.uniform(0.3, 1.5) * points @ hidden + rng.normal(size=64))
    return bends @ rng.normal(size=(64, width))


def classes(rng, n, k, depth):
    """Draw classes of several styles each, which overlap in part, in `depth` hidden features."""
    labels = rng.choice(k, n, p=rng.dirichlet(np.full(k, rng.one_of(2, 10, 1000))))
    points, radii = np.empty((n, depth)), rng.log_uniform(1, 2, k)
    styles, apart, most = rng.count(1, 12), rng.uniform(0, 1.2), rng.log_uniform(2, 12)
    for label in range(k):
        size = (labels == label).sum()
        own = cloud(rng, size, depth, rng.one_of("normal", "normal", "heavy tails"))
        own += apart * rng.normal(size=(styles, depth))[rng.integers(styles, size=size)]
        points[labels == label] = radii[label] * stretched(rng, own, most)
    # The typical distance between two centres, in spreads. More classes need more room.
    distance = rng.uniform(2.3, 4.8) * k ** (0.7 / depth) * points.std()
    centers = rng.normal(size=(k, depth)) * rng.log_uniform(0.6, 1.6, (k, 1))
    return points + centers[labels] * distance / np.median(pdist(centers)), labels


def manifold(rng):
    """Classes as in images, speech or handwriting: few hidden features behind many seen."""
    k = rng.count(4, 30)
    points, labels = classes(rng, rng.count(max(300, 20 * k), 8000), k, rng.count(4, 24))
    points = bent(rng, points, rng.count(10, 100))
    noise = rng.log_uniform(0.05, 0.6) * rng.lognormal(0, 0.25, (len(points), 1))
    return points + noise * rng.normal(0, points.std(axis=0).mean(), points.shape), labels


def table(rng):
    """A small table of measurements with a few classes, some features skewed, standardised."""
    depth, k = rng.count(2, 10), rng.count(2, 8)
    points, labels = classes(rng, rng.count(max(100, 20 * k), 2500), k, depth)
    points = standardized(points @ rng.normal(size=(depth, rng.count(depth + 1, 40))))
    points += rng.log_uniform(0.05, 0.6) * rng.normal(size=points.shape)
    skewed = rng.random(points.shape[1]) < rng.uniform(0, 0.7)
    points[:, skewed] = np.exp(rng.uniform(0.2, 1.1) * points[:, skewed])
    return standardized(points), labels


def amounts(rng):
    """Spending or counts: long tails, often zero, as they are or by their logs."""
    width, k, n = rng.count(1, 16), rng.one_of(1, 1, 1, rng.count(2, 8)), rng.count(150, 8000)
    labels = rng.integers(k, size=n)
    logs = rng.normal(size=(n, width)) + rng.uniform(0, 1.5) * rng.normal(size=(n, 1))
    logs += rng.packed_centers(np.ones(k), rng.uniform(4, 9, k), width)[labels]
    values = np.exp(rng.uniform(0.5, 1.2) / (1 + 2 * (k > 1)) * logs + rng.uniform(0, 2, width))
    if k == 1 and rng.chance(0.7):
        # Habits shade into each other. Each sets the monthly chance of buying a few things.
        habits = rng.count(1, 5)
        chances = rng.beta(rng.log_uniform(0.2, 2), rng.log_uniform(1, 4), (n, habits))
        months = rng.binomial(12, chances)[:, rng.integers(habits, size=width)]
        values *= np.where(rng.random(width) < rng.uniform(0.3, 1), months, 1)
        values = np.where(rng.random(width) < 0.2, rng.one_of(months, values.round()), values)
    if k > 1 or rng.chance(0.75):
        values = np.log(values + NEXT_TO_ZERO * values.mean(axis=0) + 1e-9)
    return standardized(values), labels


def counts(rng):
    """Counts of events at a few rates, by their logs or roots: the low ones lie far apart."""
    width, k = rng.count(1, 5), rng.count(1, 4)
    levels = rng.permutation(3**width)[:k, None] // 3 ** np.arange(width) % 3
    rates = rng.uniform(2, 6, width) * np.array([1, 10, 35])[levels]
    labels = rng.integers(len(rates), size=rng.count(200, 20_000))
    return rng.one_of(np.log1p, np.log1p, np.sqrt)(rng.poisson(rates[labels])), labels


def replayed(rng):
    """A small sample of one blob or a few, that is drawn from again and again."""
    width, k = rng.one_of(1, 1, 2, 2, 3, rng.count(2, 60)), rng.one_of(1, 1, rng.count(2, 6))
    centers = rng.packed_centers(np.ones(k), rng.uniform(4, 8, k) + width**0.5 / 2, width)
    form, each = rng.one_of("normal", "normal", "heavy tails"), rng.count(90 / k + 10, 1000)
    points, labels = stacked([center + cloud(rng, each, width, form) for center in centers])
    rows = rng.integers(len(points), size=min(len(points) * rng.count(5, 80), 200_000 // width))
    jitter = rng.one_of(0, 1, 1) * rng.log_uniform(1e-4, 3e-3)
    return points[rows] + jitter * rng.normal(size=(len(rows), width)), labels[rows]


def wandering(rng, n, width, memory):
    """Draw readings of spread 1, each `memory` times the last plus noise."""
    steps = rng.normal(size=(n, width)) * (1 - memory**2) ** 0.5
    return lfilter([1], [1, -memory], steps, axis=0, zi=rng.normal(size=(1, width)))[0]


def sensor(rng):
    """One machine's readings in order. They wander, and that makes no cluster."""
    width, memory = rng.count(1, 12), 1 - rng.log_uniform(0.002, 0.3)
    n = rng.count(min(max(100, 15 / (1 - memory)), 8000), 30_000)
    return wandering(rng, n, width, memory), np.zeros(n, int)


def regimes(rng):
    """Readings that stay in one state for a while. Each visit to a state is a little different."""
    depth, k, stay = rng.count(2, 12), rng.count(2, 30), rng.count(8, 300)
    visits = rng.integers(k, size=rng.count(k, min(15 * k, 6000 // stay)))
    visit = np.repeat(np.arange(len(visits)), rng.integers(stay // 2, 2 * stay, len(visits)))
    centers = rng.packed_centers(np.ones(k), rng.uniform(1, 4) * rng.log_uniform(1, 3, k), depth)
    own, memory = rng.uniform(0.3, 1), 1 - rng.log_uniform(0.02, 1)
    points = centers[visits[visit]] + own * wandering(rng, len(visit), depth, memory)
    points += (1 - own**2) ** 0.5 * rng.normal(size=(len(visits), depth))[visit]
    return (bent(rng, points, rng.count(depth, 40)) if rng.chance(0.5) else points), visits[visit]


def tracks(rng):
    """A few things that each wander about, apart from each other."""
    width, k, n = rng.one_of(2, 2, 3, rng.count(2, 10)), rng.count(2, 6), rng.count(200, 3000)
    centers = rng.packed_centers(np.ones(k), rng.uniform(3, 6) * rng.uniform(1, 1.5, k), width)
    memory = 1 - rng.log_uniform(2, 50) / n
    return stacked([center + wandering(rng, n, width, memory) for center in centers])


def moving_blobs(rng):
    """Blobs that glide, in step or each its own way."""
    width, k, n = rng.one_of(2, 2, 2, 3, 6), rng.one_of(1, *range(2, 8)), rng.count(300, 2000)
    labels = rng.integers(k, size=n)
    centers = rng.packed_centers(
        np.ones(k), rng.log_uniform(1.3, 4) * rng.uniform(1, 1.4, k), width
    )
    ways = rng.normal(size=(1, width)) + rng.one_of(0, 0.5) * rng.normal(size=(k, width))
    trails = rng.log_uniform(0.3, 4) * np.linspace(-1, 0, n)[:, None] * ways[labels]
    return centers[labels] + trails + cloud(rng, n, width, rng.one_of(*FORMS[:9])), labels
