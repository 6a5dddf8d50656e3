"""`CHC()` on streams as people have them: rounded, repeated, weighted, noisy and long."""

import tracemalloc

import numpy as np
import pytest

from chc_ref.scores import adjusted_rand
from chc_stream import CHC
from tests import streams
from tests.benchmarks.common import load
from tests.samples import THREE, dicts, learned, on_most_seeds, three_blobs

few_seeds = on_most_seeds(2, of=3)


def assert_right(points, truth, w=None):
    model = CHC()
    model.learn_many(points, w)
    assert model.n_clusters == truth.max() + 1
    assert adjusted_rand(truth[-20_000:], model.predict_many(points[-20_000:])) > 0.95


def test_most_generated_streams_come_out_right():
    right = []
    for seed in range(60):
        stream, model = streams.stream(seed, most_rows=10_000), CHC()
        model.learn_many(stream.points, stream.weights)
        right.append(stream.is_right(model.predict_many(stream.points)))
    assert np.mean(right) >= 0.9


@pytest.mark.parametrize("jitter", [0, 1e-6, 0.002])
@few_seeds
def test_a_set_drawn_again_and_again_is_clustered_as_itself(suite_folder, jitter, seed):
    points, rng = load(suite_folder, "sipu/aggregation").points, np.random.default_rng(seed)
    drawn = points[rng.integers(len(points), size=20_000)] + jitter * rng.normal(size=(20_000, 2))
    itself = learned(rng.permutation(points)).predict_many(points)
    assert adjusted_rand(itself, learned(drawn).predict_many(points)) > 0.95


@pytest.mark.parametrize("k", [1, 3])
@few_seeds
def test_near_copies_make_no_clusters(k, seed):
    (points, truth), rng = three_blobs(900, seed), np.random.default_rng(seed)
    rows = rng.choice(np.flatnonzero(truth < k), 10_000)
    model = learned(points[rows] + 1e-3 * rng.normal(size=(10_000, 2)))
    assert model.n_clusters == k


@pytest.mark.parametrize("columns", [[0], [0, 1]])
@pytest.mark.parametrize("n", [600, 30_000])
@on_most_seeds()
def test_rounding_draws_no_stripes(n, columns, seed):
    points, truth = three_blobs(n, seed)
    points[:, columns] = points[:, columns].round()
    assert_right(points, truth)


@pytest.mark.parametrize("kind", ["one-hot", "scattered", "grid"])
@on_most_seeds()
def test_a_dozen_codes_are_a_dozen_clusters(kind, seed):
    rng = np.random.default_rng(seed)
    places = {
        "one-hot": np.eye(12),
        "scattered": rng.uniform(0, 1000, (12, 2)),
        "grid": 100.0 * np.indices((3, 4)).reshape(2, -1).T,
    }[kind]
    truth = rng.integers(12, size=3000)
    assert_right(places[truth], truth)


@on_most_seeds()
def test_a_wide_cluster_leaves_the_summary_to_the_others(seed):
    points, truth = three_blobs(5000, seed)
    wide = np.random.default_rng(seed).normal(3000, 300, (20_000, 2))
    model = learned(np.r_[points, wide])
    assert model.n_clusters == 4 and adjusted_rand(truth, model.predict_many(points)) > 0.95


@pytest.mark.parametrize("width", [1, 2])
@on_most_seeds()
def test_the_tails_of_a_long_stream_are_no_clusters(width, seed):
    assert learned(np.random.default_rng(seed).normal(size=(50_000, width))).n_clusters == 1


@few_seeds
def test_a_thin_rain_of_outliers_is_in_no_cluster(seed):
    points, rng = three_blobs(300_000, seed)[0], np.random.default_rng(seed)
    points[::100] = rng.uniform(-30, 30, (3000, 2))
    model = learned(points)
    assert model.n_clusters == 3 and (model.predict_many(points[::100]) == -1).mean() > 0.9


@on_most_seeds()
def test_a_heavy_cluster_does_not_shatter(seed):
    points, truth = three_blobs(3000, seed)
    assert_right(points, truth, np.array([1, 1, 100])[truth])


def test_a_weight_is_as_good_as_copies():
    weighted = CHC()
    weighted.learn_many(THREE, 100)
    assert weighted.centers == learned(np.tile(THREE, (100, 1))).centers
    assert weighted.n_clusters == 3


@few_seeds
def test_the_summary_grows_for_thousands_of_separate_clusters(seed):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.repeat(np.arange(3000), 50))
    points = np.c_[truth % 60, truth // 60] + rng.normal(0, 0.03, (len(truth), 2))
    assert_right(points, truth)
    assert len(learned(points[:20_000], max_sub_clusters=1500).sub_counts) <= 1500


@few_seeds
def test_events_stop_on_a_stationary_stream(suite_folder, seed):
    points, rng = load(suite_folder, "other/chameleon_t7_10k").points, np.random.default_rng(seed)
    model, counts = CHC(), []
    for _ in range(40):
        model.learn_many(points[rng.integers(len(points), size=5000)])
        counts.append(model.n_clusters)
    assert len(set(counts[10:])) == 1 and model.events[-1].at <= 50_000


@on_most_seeds()
def test_k_is_met_in_noise(seed):
    points = three_blobs(3000, seed)[0]
    points[::10] = np.random.default_rng(seed).uniform(-10, 18, (300, 2))
    assert learned(points, k=8).n_clusters == 8


@pytest.mark.parametrize("seed", range(5))
def test_a_label_that_a_read_handed_out_never_names_another_cluster(seed):
    rng, model, meanings = np.random.default_rng(seed), learned(three_blobs(300, seed)[0]), {}
    places = [(40, 0), (0, 40), (-40, 0), (0, -40)]
    for turn in rng.integers(4, size=40):
        model.learn_many(rng.normal(places[turn], 0.5, (3, 2)))
        for place, label in zip(places, model.predict_many(places).tolist(), strict=True):
            assert label < 0 or meanings.setdefault(label, place) == place
    assert set(meanings.values()) == set(places)
    assert all(model.predict_one(x) not in meanings for x in dicts(THREE))


def test_memory_stays_within_twice_the_window_and_the_summary():
    points = np.random.default_rng(0).normal(size=(3000, 2000))
    tracemalloc.start()
    learned(points).predict_many(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * 8 * 2000 * (len(points) + 4 * 1500)
