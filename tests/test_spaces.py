"""Clock time, other distances, and running standardisation."""

import copy
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from chc_ref.scores import adjusted_rand
from chc_stream import CHC
from chc_stream.sklearn import CHCClusterer
from tests.benchmarks.common import load
from tests.marks import on_most_seeds
from tests.samples import dicts, learned, learned_state, summary_of, three_blobs

START, HOUR = datetime(2030, 1, 1), timedelta(hours=1)
modes = pytest.mark.parametrize("mode", [{}, {"eps": 1, "threshold": 0.1}], ids=str)
POINTS, TRUTH = three_blobs(2500)
SECONDS = np.random.default_rng(0).pareto(1.2, 2500).cumsum() + np.random.default_rng(1).normal(
    0, 5, 2500
)


@modes
def test_bursts_silences_and_late_rows_fade_by_their_own_time(mode):
    model = CHC(**mode, half_life=HOUR)
    model.learn_many(POINTS, t=SECONDS)
    expected = (0.5 ** ((SECONDS.max() - SECONDS) / 3600)).sum()
    # Without `eps`, lone points retire once they have faded to a third.
    weights = 0.5 ** ((SECONDS.max() - SECONDS) / 3600)
    least = 0.999 * (expected if mode else weights[weights > 1 / 3].sum())
    assert least < sum(model.sub_counts.values()) < 1.001 * expected


@modes
def test_clusters_die_in_a_long_silence_and_events_carry_the_time(mode):
    model, later = CHC(**mode, half_life=HOUR), START + 1000 * HOUR
    model.learn_many(POINTS[:500], t=START)
    before = set(model.centers)
    model.learn_many(POINTS[:500] + 100, t=later)
    assert not before & set(model.centers)
    assert {e.label for e in model.events if e.kind == "death" and e.time == later} >= before
    assert model.events[0].time == START


@pytest.mark.filterwarnings("ignore::UserWarning")
@modes
@pytest.mark.parametrize(
    "space",
    [{"half_life": HOUR / 20}, {"scale": True}, {"metric": "cosine"}, {"metric": "haversine"}],
    ids=str,
)
def test_batches_reads_and_saving_change_nothing(mode, space, tmp_path):
    whole, single, unread = (CHC(**mode, **space) for _ in range(3))
    whole.learn_many(POINTS, t=SECONDS)
    for i, (x, t) in enumerate(zip(dicts(POINTS), SECONDS, strict=True)):
        single.predict_one(x)
        single.learn_one(x, t=t)
        unread.learn_one(x, t=t)
        if i in (0, 40, 1700):
            single.save(tmp_path / "model")
            single = CHC.load(tmp_path / "model")
    assert summary_of(single) == summary_of(whole)
    assert learned_state(single) == learned_state(unread)
    if "eps" in mode:
        assert single.describe() == whole.describe()


@pytest.mark.parametrize("zone", [None, timezone(timedelta(hours=2))])
def test_every_container_of_times_gives_the_same(zone):
    times = [START.replace(tzinfo=zone) + i * HOUR for i in range(100)]
    given = [
        times,
        pd.Series(times),
        pd.DatetimeIndex(times),
        pl.Series(times),
        pl.Series(times).to_arrow(),
    ]
    states = []
    for t in given + ([] if zone else [np.array(times, "datetime64[s]")]):
        model = CHC(half_life=10 * HOUR)
        model.learn_many(POINTS[:100], t=t)
        states.append(learned_state(model))
    assert all(state == states[0] for state in states)
    assert max(cluster.last_seen for cluster in model.describe()) == times[-1]


@pytest.mark.parametrize(
    ("t", "message"),
    [
        (None, "needs its time"), (pd.NaT, "NaT"), (np.datetime64("NaT"), "NaT"), (np.nan, "t "),
        ("2030-01-01", "must be a datetime"),
        (5, "earlier it was"), (START.replace(tzinfo=UTC), "zone"),
    ],
)  # fmt: skip
def test_a_missing_or_unlike_time_is_refused(t, message):
    model = CHC(half_life=HOUR)
    model.learn_one({0: 1}, t=START)
    before = copy.deepcopy(model)
    with pytest.raises(ValueError, match=message):
        model.learn_one({0: 2}, t=t)
    with pytest.raises(ValueError, match=message):
        model.learn_many([[2], [3]], t=t if t is None else [t, t])
    assert learned_state(model) == learned_state(before)


@modes
def test_merged_shards_fade_to_the_latest_time(mode):
    early, late = CHC(**mode, half_life=HOUR), CHC(**mode, half_life=HOUR)
    early.learn_many(POINTS[:100], t=START)
    late.learn_many(POINTS[100:200], t=START + HOUR)
    assert sum(CHC.merge([early, late]).sub_counts.values()) == pytest.approx(150)


@on_most_seeds()
def test_cosine_ignores_length(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=900)
    points = (np.eye(8)[truth] + rng.normal(0, 0.08, (900, 8))) * rng.lognormal(0, 3, (900, 1))
    model = learned(points, metric="cosine")
    assert adjusted_rand(truth, model.predict_many(points * 1e-100)) > 0.95
    centers = np.array([list(center.values()) for center in model.centers.values()])
    assert np.linalg.norm(centers, axis=1) == pytest.approx(1)
    assert adjusted_rand(truth, CHCClusterer(metric="cosine").fit_predict(points)) > 0.95


@on_most_seeds()
def test_haversine_joins_both_sides_of_the_date_line(seed):
    places = np.random.default_rng(seed).normal((-18, 180), 1.5, (800, 2))
    places[400:] += 50, -40
    places[:, 1] = (places[:, 1] + 180) % 360 - 180
    model = CHC.merge(learned(part, metric="haversine") for part in (places[::2], places[1::2]))
    fiji = model.predict_one({0: -18, 1: 179.5})
    assert model.n_clusters == 2 and fiji == model.predict_one({0: -18, 1: -179.5}) >= 0
    latitude, longitude = model.centers[fiji].values()
    assert (latitude, abs(longitude)) == pytest.approx((-18, 180), abs=0.3)
    assert model.describe()[0].spread == pytest.approx(225, rel=0.15)


@pytest.mark.parametrize(
    ("metric", "points", "eps"),
    [("haversine", [[0, 0], [1, 0]], 111.195), ("cosine", [[1, 0], [3, 3 * 3**0.5]], 0.5)],
)
def test_eps_is_in_the_metrics_own_terms(metric, points, eps):
    counts = [len(learned(points, eps=eps * f, metric=metric).sub_counts) for f in (0.999, 1.001)]
    assert counts == [2, 1]


@pytest.mark.parametrize(
    ("metric", "bad", "message"),
    [("cosine", [0, 0], "zero vector"), ("haversine", [91, 0], "feature 0 is the latitude")],
)
def test_a_point_that_the_metric_cannot_place_is_refused(metric, bad, message):
    model = learned([[1, 2]], metric=metric)
    for call in model.learn_one, model.predict_one, model.score_one:
        with pytest.raises(ValueError, match=message):
            call(dict(enumerate(bad)))
    with pytest.raises(ValueError, match=f"row 1, .*{message}"):
        model.learn_many([[3, 4], bad])
    assert model.n_seen == 1


@pytest.mark.parametrize(
    "names", [("longitude", "latitude"), ("pickupLng", "pickupLat"), ("lon", "y")]
)
def test_latitude_and_longitude_go_by_name(names):
    frame = pd.DataFrame(np.random.default_rng(0).normal((60, 80), 0.1, (200, 2)), columns=names)
    first, second = (
        learned(frame[list(order)], metric="haversine") for order in (names, names[::-1])
    )
    adapter = CHCClusterer(metric="haversine").fit(frame).model_
    for model in first, copy.deepcopy(first), CHC.merge([first, second]), adapter:
        [ours], [theirs] = model.describe(), second.describe()
        assert ours.spread == pytest.approx(theirs.spread) == pytest.approx(11.3, rel=0.1)
        assert ours.center == pytest.approx(frame.mean().to_dict(), abs=0.01)


@pytest.mark.parametrize("values", [[1, None], [START, None]])
def test_a_null_among_arrows_times_is_refused(values):
    for t in pa.array(values), pa.chunked_array([values]):
        for column in t, t.dictionary_encode():
            with pytest.raises(ValueError, match="row 1, t"):
                CHC().learn_many([[1], [2]], t=column)


def test_settings_that_cannot_work_are_refused():
    for settings in (
        {"metric": "manhattan"},
        {"metric": "cosine", "scale": True},
        {"half_life": -HOUR},
    ):
        with pytest.raises(ValueError, match=next(iter(settings))):
            CHC(**settings)
    with pytest.raises(ValueError, match="two features"):
        learned([[1, 2, 3]], metric="haversine")


@pytest.mark.parametrize("n", [40, 600, 20_000])
@on_most_seeds()
def test_scaling_evens_out_units_and_a_constant_feature_is_harmless(n, seed):
    points, truth = three_blobs(n, seed)
    raw = np.c_[points * [1e-3, 1e6] + [0, 1e9], np.full(n, 0.1)]
    merged = CHC.merge(learned(part, scale=True) for part in np.array_split(raw, 2))
    for model in learned(raw, scale=True), merged:
        labels = model.predict_many(raw)
        assert adjusted_rand(truth, labels) > 0.95
        assert [*model.centers[labels[0]].values()] == pytest.approx(
            raw[labels == labels[0]].mean(0), 0.01, 1e-4
        )


def test_early_points_do_not_keep_an_old_scale(suite_folder):
    digits = load(suite_folder, "wide/digits")
    inside = digits.score(learned(digits.points, scale=True).predict_many(digits.points))
    scaled = digits.standardized().points
    assert inside > digits.score(learned(scaled).predict_many(scaled)) - 0.05
