"""Ordinary data, on which `CHC()` must be right. Nine seeds in ten must pass."""

import numpy as np
import pytest
from river import datasets as river_datasets
from scipy.signal import lfilter
from sklearn import datasets

from chc_ref.scores import adjusted_rand
from tests.marks import on_most_seeds
from tests.samples import assert_right, blobs, learned, shuffled

nine_in_ten = on_most_seeds(9, of=10)


@pytest.mark.parametrize("correlation", [0.9, 0.99])
@nine_in_ten
def test_one_correlated_gaussian_is_one_cluster(correlation, seed):
    width = 4 + seed % 7
    covariance = correlation + (1 - correlation) * np.eye(width)
    points = np.random.default_rng(seed).multivariate_normal(np.zeros(width), covariance, 2000)
    assert learned(points).n_clusters == 1


@pytest.mark.parametrize("k", [10, 50])
@nine_in_ten
def test_blobs_of_ten_points(k, seed):
    assert_right(*datasets.make_blobs(10 * k, 10, centers=k, random_state=seed))


@nine_in_ten
def test_faint_extra_columns(seed):
    points, truth = datasets.make_moons(1000, noise=0.05, random_state=seed)
    assert_right(np.c_[points, np.random.default_rng(seed).normal(0, 0.05, (1000, 2))], truth)


@nine_in_ten
def test_circles_of_few_points(seed):
    assert_right(*datasets.make_circles(100, noise=0.05, factor=0.5, random_state=seed))


@nine_in_ten
def test_sensors_that_wander_are_one_cluster(seed):
    steps = np.random.default_rng(seed).normal(size=(20_000, 3))
    assert learned(lfilter([1], [1, -0.99], steps, axis=0)).n_clusters == 1


@nine_in_ten
def test_a_random_flag_parts_nothing(seed):
    points, truth = shuffled(*blobs([(0, 0), (20, 0), (0, 20)], 300, 1, seed), seed)
    assert_right(np.c_[points, np.random.default_rng(seed).integers(2, size=900)], truth)


@nine_in_ten
def test_far_points_that_repeat_are_clusters(seed):
    points, truth = datasets.make_blobs(1000, 10, centers=10, random_state=seed)
    far = np.random.default_rng(seed).normal(0, 30, (3, 10)).repeat(300, axis=0)
    assert_right(*shuffled(np.r_[points, far], np.r_[truth, np.repeat([10, 11, 12], 300)], seed))


@pytest.mark.parametrize("shops", [200, 250])
@nine_in_ten
def test_position_fixes_at_shops(shops, seed):
    rng = np.random.default_rng(seed)
    truth, places = rng.integers(shops, size=10_000), rng.uniform((48, 2), (48.2, 2.3), (shops, 2))
    points = rng.normal(places[truth], 1e-4)
    model = learned(points, metric="haversine")
    assert model.n_clusters == pytest.approx(shops, abs=3)  # a few shops are next door
    assert adjusted_rand(truth, model.predict_many(points)) > 0.98


@pytest.mark.parametrize(("k", "size"), [(10, 200), (40, 40)])
@nine_in_ten
def test_blobs_a_thousand_spreads_apart(k, size, seed):
    centers = np.random.default_rng(seed).uniform(0, 7000, (k, 2))
    assert_right(*shuffled(*blobs(centers, size, 1, seed), seed))


@nine_in_ten
def test_threshold_alone_keeps_small_far_clusters_apart(seed):
    assert_right(*blobs(range(0, 500, 100), 20, 1, seed), threshold=0.3)


@nine_in_ten
def test_runs_of_whole_numbers(seed):
    truth = np.repeat(np.arange(4), [7, 5, 4, 6])
    values = np.array([10, 52, 70, 112])[truth] + np.random.default_rng(seed).integers(-2, 3, 22)
    assert_right(values[:, None], truth)


def test_one_more_distinct_point_is_no_cliff():
    """Rows drawn from a few dozen points can be read as one blob, or as that many codes."""

    def share_read_as_codes(distinct):
        draws = map(np.random.default_rng, range(20))
        tables = (
            rng.normal(size=(distinct, 2))[rng.integers(distinct, size=2000)] for rng in draws
        )
        return np.mean([learned(table).n_clusters > distinct / 2 for table in tables])

    shares = [*map(share_read_as_codes, range(48, 54))]
    assert abs(np.diff(shares)).max() <= 0.25


def test_shuffles_of_a_real_table_give_about_as_many_clusters():
    points = np.array([[*x.values()] for x, _ in river_datasets.ImageSegments()])
    shuffles = (np.random.default_rng(seed).permutation(points) for seed in range(10))
    counts = [learned(rows, scale=True).n_clusters for rows in shuffles]
    assert (abs(np.log(counts / np.median(counts))) < np.log(1.5)).sum() >= 9


@nine_in_ten
def test_a_few_rows_far_out_along_one_of_many_features(seed):
    rng = np.random.default_rng(seed)
    points, moved = rng.normal(size=(50_000, 100)), rng.choice(50_000, 50, replace=False)
    points[moved, 0] += 18
    model = learned(points)
    usual = np.bincount(model.predict_many(points[:500]) + 1).argmax() - 1
    assert usual >= 0 and (model.predict_many(points[moved]) != usual).mean() >= 0.9
