"""`CHC()` on seeded cases of each kind."""

import numpy as np
import pytest

from chc_ref.scores import adjusted_rand
from chc_stream import CHC
from tests.marks import known_miss, on_most_seeds
from tests.samples import (
    SHAPES,
    assert_right,
    blobs,
    dicts,
    learned,
    separated,
    shape,
    shuffled,
    with_noise,
)


@pytest.mark.parametrize("width", [1, 16, 64, 300])
@pytest.mark.parametrize("n", [600, 4000])
@on_most_seeds()
def test_separated_blobs(n, width, seed):
    assert_right(*separated(n, 4, width, seed=seed))


@pytest.mark.parametrize("n", [300, 1000, 10_000])
@pytest.mark.parametrize("width", [1, 2, 16, 64, "square"])
@on_most_seeds()
def test_one_cluster(n, width, seed):
    rng = np.random.default_rng(seed)
    points = rng.random((n, 2)) if width == "square" else rng.normal(size=(n, width))
    model = learned(points)
    assert model.n_clusters == 1
    assert (model.predict_many(points) >= 0).mean() >= 0.95


@pytest.mark.parametrize(("n", "k"), [(30, 2), (30, 3), (5000, 100), (30_000, 100)])
@on_most_seeds()
def test_few_points_and_many_clusters(n, k, seed):
    assert_right(*separated(n, k, 2, gap=15, seed=seed))


@pytest.mark.parametrize("small", [20, 400])
@on_most_seeds()
def test_sizes_of_fifty_to_one(small, seed):
    assert_right(*shuffled(*blobs([0, 12], [50 * small, small], 1, seed)))


@pytest.mark.parametrize("n", [900, 6000, 60_000])
@on_most_seeds()
def test_background_noise(n, seed):
    clean, truth = separated(n, 3, 2, seed=seed)
    points, noisy = with_noise(clean, truth, seed=seed)
    labels = assert_right(points, noisy)
    centers = np.array([clean[truth == label].mean(axis=0) for label in range(3)])
    far = np.linalg.norm(points[:, None] - centers, axis=2).min(axis=1) > 4
    assert (labels[far] == -1).mean() >= 0.9


@pytest.mark.parametrize(("size", "away"), [(100, 40), (100, 1e5), (2000, 1e5)])
@on_most_seeds()
def test_strays_are_in_no_cluster(size, away, seed):
    points, truth = blobs([0, 5], size, seed=seed)
    strays = away * np.array([[1, 1], [2, 1], [-1, 0]])
    labels = assert_right(np.r_[strays, points], np.r_[-1, -1, -1, truth])
    assert labels[:3].tolist() == [-1] * 3


@pytest.mark.parametrize("place", [(-20, -20), (0, 0)])
@on_most_seeds()
def test_a_stream_that_opens_with_identical_points(place, seed):
    points, truth = shuffled(*blobs([0, 12, 24], 700, 1, seed))
    label = 0 if place == (0, 0) else 3
    assert_right(np.r_[np.tile(place, (5000, 1)), points], np.r_[np.full(5000, label), truth])


@pytest.mark.parametrize("n", [900, 30_000])
@pytest.mark.parametrize("spread", [0.1, 1, 3, 10])
@on_most_seeds()
def test_integers(n, spread, seed):
    points, truth = separated(n, 3, 2, gap=max(12, 5 / spread), seed=seed)
    assert_right((points * spread).round(), truth)


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("n", [1000, 1_000_000])
@on_most_seeds()
def test_shapes_small_and_large(name, n, seed, request):
    if (name, n) == ("spirals", 1000):
        request.applymarker(known_miss("in one run of ten, an arm is cut in two"))
    assert_right(*shape(name, n, seed=seed))


@on_most_seeds()
def test_clusters_that_arrive_one_after_another(seed):
    assert_right(*blobs([(x, y) for x in range(4) for y in range(3)], 1000, 0.08, seed=seed))


@pytest.mark.parametrize("parameters", [{"k": 5}, {"eps": 0.03}, {"threshold": 0.1}])
@on_most_seeds()
def test_some_parameters_given(parameters, seed):
    assert_right(*shape("blobs", 3000, seed=seed), **parameters)


@pytest.mark.parametrize("k", [1, 2, 7])
@on_most_seeds()
def test_k_is_obeyed(k, seed):
    assert learned(shape("blobs", 1500, seed=seed)[0], k=k).n_clusters == k


@pytest.mark.parametrize("width", [2, 16])
@on_most_seeds()
def test_a_late_cluster_is_noticed_promptly(width, seed):
    points, _ = separated(100_000, 3, width, seed=seed)
    model = learned(points)
    known = set(model.centers)
    late = np.random.default_rng(seed).normal(size=(600, width)) - 20
    for x in dicts(late):
        model.predict_one(x)
        model.learn_one(x)
    assert model.predict_one(x) not in {-1, *known}
    assert known < set(model.centers) and model.n_clusters == 4


@known_miss("patches of the background may become clusters too")
@on_most_seeds()
def test_a_late_cluster_beyond_the_background_is_not_noise(seed):
    model = learned(with_noise(*separated(30_000, 3, 2, seed=seed), seed=seed)[0])
    model.learn_many(blobs([(90, 90)], 20, 1, seed=seed)[0])
    assert model.predict_many([[90, 90]])[0] >= 0 and model.n_clusters == 4


@pytest.mark.parametrize(("n", "passes"), [(300, 40), (1000, 5), (3000, 40)])
@on_most_seeds()
def test_replayed_data(n, passes, seed):
    points, truth = separated(n, 3, 2, seed=seed)
    assert_right(np.tile(points, (passes, 1)), np.tile(truth, passes))


@on_most_seeds()
def test_erratic_weights_make_no_clusters(seed):
    (points, truth), model = shape("moons", 3000, seed=seed), CHC()
    model.learn_many(points, np.random.default_rng(seed).lognormal(sigma=3, size=3000))
    assert adjusted_rand(truth, model.predict_many(points)) > 0.95


def test_clusters_that_only_the_weights_show():
    grid = np.array([(x, y) for x in range(40) for y in range(20)])
    nearer = np.minimum(*(((grid - center) ** 2).sum(axis=1) for center in [(10, 10), (29, 10)]))
    model = CHC()
    model.learn_many(grid, 1000 * np.exp(-nearer / 30))
    assert model.n_clusters == 2


def test_units_do_not_matter():
    points, _ = shape("moons", 3000)
    scaled = points * 2.0**-30
    assert (learned(points).predict_many(points) == learned(scaled).predict_many(scaled)).all()
