"""`CHC()` on streams as people have them: rounded, repeated, weighted, noisy and long."""

import tracemalloc

import numpy as np
import pytest

from chc_ref.scores import adjusted_rand
from chc_stream import CHC
from tests import streams
from tests.benchmarks.common import load
from tests.marks import known_miss, on_most_seeds
from tests.samples import THREE, blobs, dicts, learned, separated, three_blobs, with_noise

few_seeds = on_most_seeds(4, of=4)  # for the slow tests
eight_in_ten = on_most_seeds(8, of=10)


def assert_right(points, truth, w=None):
    model = CHC()
    model.learn_many(points, w)
    assert model.n_clusters == pytest.approx(truth.max() + 1, rel=0.01)
    assert adjusted_rand(truth[-20_000:], model.predict_many(points[-20_000:])) > 0.95


def test_most_generated_streams_come_out_right():
    right = []
    for seed in range(60):
        stream, model = streams.stream(seed, most_rows=10_000), CHC()
        model.learn_many(stream.points, stream.weights)
        right.append(stream.is_right(model.predict_many(stream.points)))
    assert np.mean(right) >= 0.9


@pytest.mark.parametrize("jitter", [0, 1e-6, 0.002])
@eight_in_ten
def test_a_set_drawn_again_and_again_is_clustered_as_itself(suite_folder, jitter, seed):
    points, rng = load(suite_folder, "sipu/aggregation").points, np.random.default_rng(seed)
    drawn = points[rng.integers(len(points), size=20_000)] + jitter * rng.normal(size=(20_000, 2))
    itself = learned(rng.permutation(points)).predict_many(points)
    assert adjusted_rand(itself, learned(drawn).predict_many(points)) > 0.95


@pytest.mark.parametrize("k", [1, 3])
@eight_in_ten
def test_near_copies_make_no_clusters(k, seed):
    (points, truth), rng = three_blobs(900, seed), np.random.default_rng(seed)
    rows = rng.choice(np.flatnonzero(truth < k), 10_000)
    model = learned(points[rows] + 1e-3 * rng.normal(size=(10_000, 2)))
    assert model.n_clusters == k


@pytest.mark.parametrize("columns", [[0], [1], [0, 1]])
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


def test_a_hundred_one_hot_codes_are_a_hundred_clusters():
    truth = np.tile(np.arange(100), 20)
    assert_right(np.eye(100)[truth], truth)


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


@pytest.mark.parametrize("in_turn", [False, pytest.param(True, marks=known_miss("2 % are lost"))])
@few_seeds
def test_the_summary_grows_for_thousands_of_separate_clusters(in_turn, seed):
    rng, truth = np.random.default_rng(seed), np.repeat(np.arange(3000), 50)
    truth = truth if in_turn else rng.permutation(truth)
    points = np.c_[truth % 60, truth // 60] + rng.normal(0, 0.03, (len(truth), 2))
    assert_right(points, truth)


@pytest.mark.parametrize("seed", range(3))
def test_a_given_cap_holds_however_many_clusters_there_are(seed):
    rng, model = np.random.default_rng(seed), CHC(max_sub_clusters=300)
    for batch in np.split(rng.normal(rng.integers(40, size=(6000, 2)), 0.03), 12):
        model.learn_many(batch)
        assert len(model.sub_counts) <= 300


@known_miss("in about half the runs, a doubtful border moves once or twice more")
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
    assert peak < 2 * 8 * 2000 * (CHC().window + 1500)


@pytest.mark.parametrize("kind", ["jitter", "single precision", "differences", "half rounded"])
@on_most_seeds()
def test_rounding_need_not_be_exact(kind, seed):
    (points, truth), rng = three_blobs(3000, seed), np.random.default_rng(seed)
    tenths, some = points.round() / 10, rng.random((3000, 1)) < 0.5
    made = {
        "jitter": tenths + rng.normal(0, 1e-4, points.shape),
        "single precision": np.where(some, tenths.astype(np.float32), tenths),
        "differences": np.diff(tenths.cumsum(axis=0), axis=0, prepend=0),
        "half rounded": np.where(some, points.round(), points),
    }
    assert_right(made[kind], truth)


@on_most_seeds()
def test_three_directions_of_any_length_are_three_clusters_under_cosine(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(3, 5))[rng.integers(3, size=600)] * rng.uniform(1, 9, (600, 1))
    assert learned(points, metric="cosine").n_clusters == 3


@pytest.mark.parametrize("width", [2, 4, 8])
@on_most_seeds()
def test_a_skewed_cloud_is_one_cluster(width, seed):
    assert learned(np.random.default_rng(seed).lognormal(size=(2000, width))).n_clusters == 1


@pytest.mark.parametrize("size", [3, 5, 15])
@on_most_seeds()
def test_a_few_points_typed_by_hand(size, seed):
    truth = np.repeat(np.arange(3), size)
    assert_right(
        10 * THREE[truth] + np.random.default_rng(seed).normal(size=(len(truth), 2)), truth
    )


@on_most_seeds()
def test_k_parts_the_furthest_groups_first(seed):
    rng = np.random.default_rng(seed)
    places = np.array([(0, 0), (6, 0), (200, 200)])
    points = places[rng.choice(3, 2000, p=[0.475, 0.475, 0.05])] + rng.normal(size=(2000, 2))
    left, right, far = learned(points, k=2).predict_many(places)
    assert left == right != far


@on_most_seeds()
def test_two_clusters_that_start_together_are_both_announced(seed):
    points, rng = three_blobs(5250, seed)[0], np.random.default_rng(seed)
    points[5000::5], points[5001::5] = rng.normal([[(40, 40)], [(40, 60)]], 0.7, (2, 50, 2))
    model = learned(points[:5000])
    for x in dicts(points[5000:]):
        model.learn_one(x)
    assert [event.kind for event in model.events if event.at > 5000] == ["birth"] * 2


@pytest.mark.parametrize("width", [1, 2, 5])
@few_seeds
def test_some_rows_may_repeat_far_more_than_others(width, seed):
    (points, truth), rng = separated(2000, 3, width, seed=seed), np.random.default_rng(seed)
    rows = rng.zipf(1.3, 30_000) % len(points)
    model = learned(points[rows])
    assert model.n_clusters <= 4 and adjusted_rand(truth, model.predict_many(points)) > 0.9


@known_miss("in about four runs of ten, an outlier that recurs becomes a small cluster")
@few_seeds
def test_an_outlier_that_recurs_is_no_cluster_but_a_stuck_value_is(seed):
    rng = np.random.default_rng(seed)
    points = rng.standard_t(5, (12_000, 2))
    model = learned(points[rng.integers(12_000, size=300_000)])
    assert model.n_clusters == 1
    points[::4] = 100
    model.learn_many(points[:200])
    assert model.n_clusters == 2


@pytest.mark.parametrize(("width", "spread"), [(3, 2), (5, 0.6), (8, 0.6)])
@few_seeds
def test_a_long_stream_of_whole_numbers(width, spread, seed):
    points, truth = separated(40_000, 3, width, gap=12, seed=seed)
    assert_right((points * spread).round(), truth)


@known_miss("in about four runs of ten, a blob is cut in two")
@few_seeds
def test_rounded_readings_in_sorted_order(seed):
    points, truth = three_blobs(60_000, seed)
    points[:, 0] = (points[:, 0] * 2).round() / 2
    order = points[:, 0].argsort(kind="stable")
    model = learned(points[order])
    assert model.n_clusters == 3 and adjusted_rand(truth, model.predict_many(points)) > 0.95


@pytest.mark.parametrize("n", [3000, 50_000])
@pytest.mark.parametrize("width", [1, 2, 4])
@few_seeds
def test_a_saturated_sensor_makes_no_cluster_of_its_limits(width, n, seed):
    assert (
        learned(np.random.default_rng(seed).normal(size=(n, width)).clip(-1.5, 1.5)).n_clusters == 1
    )


@few_seeds
def test_a_machine_that_is_off_is_a_cluster(seed):
    rng = np.random.default_rng(seed)
    running = rng.integers(2, size=1000)
    labels = learned(np.c_[running * rng.normal(8, 1, 1000), rng.normal(size=1000)]).predict_many(
        [[0, 0], [8, 0]]
    )
    assert len({-1, *labels}) == 3


@pytest.mark.parametrize("width", [1, 2, 10])
@few_seeds
def test_a_hundred_codes_are_clusters_but_a_blob_of_a_hundred_rows_is_one(width, seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(100, size=5000)
    places = rng.uniform(size=(100, width)) if width > 1 else rng.uniform(1, 5, (100, 1)).cumsum(0)
    assert_right(places[rows], rows)
    assert learned(rng.normal(size=(100, width))[rows]).n_clusters == 1


@pytest.mark.parametrize(
    ("count", "spread", "cap", "least"),
    [
        (400, 0.125, None, 300),
        (3000, 0.03, 1500, 1000),
        pytest.param(10_000, 0.03, None, 4000, marks=known_miss("they look like one even spread")),
    ],
)
@few_seeds
def test_more_clusters_than_the_summary_can_part_fuse_gradually(count, spread, cap, least, seed):
    rng, side = np.random.default_rng(seed), round(count**0.5)
    truth = rng.permutation(np.repeat(np.arange(count), 40))
    points = np.c_[truth % side, truth // side] + rng.normal(0, spread, (len(truth), 2))
    assert least <= learned(points, max_sub_clusters=cap).n_clusters <= 1.1 * count


@known_miss("each choice sees new points, so doubtful borders come and go")
@few_seeds
def test_under_fading_events_stop_until_the_stream_changes(seed):
    rng = np.random.default_rng(seed)
    centers = rng.uniform(0, 20, (15, 2))  # they overlap, so no two choices need agree
    points = centers[rng.integers(15, size=90_000)] + rng.normal(size=(90_000, 2))
    model = learned(points, half_life=2000)
    assert model.events[-1].at < 20_000
    model.learn_many(points[points[:, 0] < 7][:20_000])
    assert model.events[-1].at > 90_000


@on_most_seeds(19, of=20)
def test_two_clouds_in_many_features_are_not_cut_into_crumbs(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(800, 17)) * 0.9 ** np.arange(17)
    points[:200, 0] += 5
    assert learned(rng.permutation(points)).n_clusters <= 4


@eight_in_ten
def test_a_very_thin_rain_never_gathers_into_a_cluster(seed):
    points, rng = three_blobs(400_000, seed)[0], np.random.default_rng(seed)
    points[::500] = rng.uniform(-30, 30, (800, 2))
    model = CHC()
    for batch in np.split(points, 10):
        model.learn_many(batch)
    assert model.events[-1].at == 40_000 and (model.predict_many(points[::500]) == -1).mean() > 0.9


@on_most_seeds()
def test_a_rare_cluster_is_announced_before_its_choice_is_due(seed):
    """Without early choices, the next would come only when the stream has grown by an eighth."""
    points, rng = three_blobs(106_000, seed)[0], np.random.default_rng(seed)
    points[100_000::150] = rng.normal(20, 0.7, (40, 2))
    model = learned(points[:100_000])
    for x in dicts(points[100_000:]):
        model.learn_one(x)
    assert model.n_clusters == 4


@few_seeds
def test_clusters_in_heavy_noise_stay_apart_over_millions_of_points(seed):
    model = CHC()
    for batch in range(4):
        points = blobs([(0, 0), (12, 0), (6, 11)], 100_000, 1, 4 * seed + batch)
        model.learn_many(with_noise(*points, seed=4 * seed + batch)[0])
        assert model.n_clusters == 3


@few_seeds
def test_a_grid_of_clusters_with_a_short_last_row_is_not_taken_for_rounding(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(402, size=20_000)
    assert_right(np.c_[truth % 20, truth // 20] + rng.normal(0, 0.02, (20_000, 2)), truth)


@few_seeds
def test_shards_with_their_columns_in_another_order_still_show_their_rounding(seed):
    points, truth = three_blobs(6000, seed)
    points[:, 0] = points[:, 0].round()
    shards = CHC(), CHC()
    for i, (x, y) in enumerate(points.tolist()):
        shards[i % 2].learn_one({"y": y, "x": x} if i % 2 else {"x": x, "y": y})
    assert adjusted_rand(truth, CHC.merge(shards).predict_many(points)) > 0.95


@pytest.mark.parametrize(
    "kind",
    [
        "converted and rounded again",
        "a few with decimals",
        pytest.param("logs", marks=known_miss("in half the runs, the lowest count is a cluster")),
    ],
)
@on_most_seeds()
def test_rounded_readings_after_ordinary_handling(kind, seed):
    (points, truth), rng = three_blobs(5000, seed), np.random.default_rng(seed)
    made = {
        "converted and rounded again": ((points.round() + 28) / 1.8).round(1),
        "a few with decimals": np.where(rng.random((5000, 1)) < 0.05, points, points.round()),
        "logs": np.log1p(rng.poisson(np.array([(3, 3), (40, 3), (40, 50)])[truth])),
    }
    assert_right(made[kind], truth)


@on_most_seeds(9, of=10)
def test_two_modes_of_one_integer_feature(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=10_000)
    assert_right(rng.normal(12 * truth, 2).round()[:, None], truth)


@few_seeds
def test_hundreds_of_tight_clusters_at_random_places(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(300, size=15_000)
    assert_right(rng.normal(rng.uniform(0, 100, (300, 8))[truth], 0.5), truth)


@pytest.mark.parametrize("half_life", [100, 200, 400])
@few_seeds
def test_clusters_outlive_their_sub_clusters(half_life, seed):
    assert len(learned(three_blobs(10_000, seed)[0], half_life=half_life).events) == 3


@few_seeds
def test_a_late_cluster_in_the_tails_of_the_others_is_found(seed):
    points, rng = three_blobs(200_000, seed)[0], np.random.default_rng(seed)
    points[100_000::33] = rng.normal((4, 2.5), 0.4, (3031, 2))
    assert learned(points).n_clusters == 4


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_mix_of_odd_columns_is_learned():
    for seed in range(150):
        rng, n = np.random.default_rng(seed), 200
        kinds = [rng.normal(size=n), rng.integers(9, size=n), np.zeros(n), rng.random(n) < 0.02]
        points = np.column_stack([kinds[kind] for kind in rng.integers(4, size=2)])
        points = points * rng.choice([1, 1e-7, 1e-140, 1e100], 2) + rng.choice([0, 1e9], 2)
        assert learned(points).n_clusters >= 1


@pytest.mark.filterwarnings("error")
def test_a_few_enormous_rows_are_noise():
    points = np.random.default_rng(0).normal(size=(300, 40))
    points[::60] *= 1e16
    assert np.flatnonzero(learned(points).predict_many(points) < 0).tolist() == [*range(0, 300, 60)]
