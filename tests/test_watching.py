"""Watching a live stream: scores, -1, prompt events, and descriptions."""

import pickle
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from river import anomaly, datasets
from sklearn.metrics import roc_auc_score

from chc_ref.scores import adjusted_rand
from chc_stream import CHC
from chc_stream.sklearn import CHCClusterer
from tests.benchmarks.common import live, load
from tests.marks import on_most_seeds
from tests.samples import THREE, blobs, dicts, learned, separated, summary_of, three_blobs


@pytest.mark.parametrize("mode", [{}, {"eps": 1, "threshold": 0.2}, {"scale": True}], ids=str)
def test_scores_rise_with_distance_and_agree_between_interfaces(mode):
    points = three_blobs(3000)[0]
    model, probes = learned(points, **mode), [[0, 0], [-2, -2], [-6, -6], [-100, -100], [1e150, 0]]
    scores = model.score_many(probes)
    assert 0 < scores[0] < 0.6 and (np.diff(scores) > 0).all() and scores[-1] <= 1
    assert [model.score_one(x) for x in dicts(probes)] == pytest.approx(scores)
    assert 0.4 < np.median(model.score_many(points)) < 0.6
    assert pickle.loads(pickle.dumps(model)).score_many(probes).tolist() == scores.tolist()
    assert -CHCClusterer(**mode).fit(points).score_samples(probes) == pytest.approx(scores)
    series = model.score_many(pd.DataFrame(probes, index=list("abcde")))
    assert series.name == "score" and series.to_dict() == dict(zip("abcde", scores, strict=True))


def test_scores_of_an_empty_model_and_of_one_point():
    assert CHC().score_one({"x": 1}) == 0 and CHC().score_many([[1]]).tolist() == [0]
    same, far = learned([[1]]).score_many([[1], [1000]])
    assert 0.5 == same < far < 0.55


@on_most_seeds()
def test_inside_rivers_quantile_filter(seed):
    alarm, flagged = anomaly.QuantileFilter(CHC(), q=0.99), []
    for x in dicts(three_blobs(1500, seed)[0]):
        flagged.append(alarm.classify(alarm.score_one(x)))
        alarm.learn_one(x)
    assert np.mean(flagged[500:]) < 0.05 and alarm.classify(alarm.score_one({0: 20, 1: 20}))


def test_shuttles_faults_score_high_and_do_not_shatter():
    model, scores, faults = CHC(), [], []
    for x, fault in datasets.Shuttle().take(20_000):
        scores.append(model.score_one(x))
        faults.append(fault)
        model.learn_one(x)
    assert roc_auc_score(faults[1000:], scores[1000:]) >= 0.99
    assert model.n_clusters <= 25


@pytest.mark.parametrize("width", [2, 16, 384])
@on_most_seeds()
def test_an_unseen_cluster_is_in_no_cluster_in_any_dimension(width, seed):
    points, truth = separated(4000, 4, width, gap=12 + width**0.5, seed=seed)
    known = points[truth < 3]
    model = learned(known[500:])
    assert (model.predict_many(points[truth == 3]) == -1).mean() > 0.95
    assert (model.predict_many(known[:500]) == -1).mean() < 0.05


def test_questions_out_of_scope_stand_out(suite_folder):
    points, (topics,) = load(suite_folder, "text/clinc150").shuffled(0)
    seen, unseen, outside = *np.split(points[topics > 0], [3600]), points[topics == 0]
    model = learned(seen)
    assert (model.predict_many(outside) == -1).mean() > 0.5
    assert (model.predict_many(unseen) == -1).mean() < 0.15
    is_outside = np.r_[np.zeros(len(unseen)), np.ones(len(outside))]
    assert roc_auc_score(is_outside, model.score_many(np.r_[unseen, outside])) >= 0.95


@pytest.mark.parametrize("every", [1, 4, 100])
@on_most_seeds()
def test_a_new_cluster_is_announced_once_by_its_fiftieth_point(every, seed):
    points, rng = three_blobs(50_000 + 100 * every + 40_000, seed)[0], np.random.default_rng(seed)
    points[50_000::every] = rng.normal((12, 7), 0.7, points[50_000::every].shape)
    model, labels = learned(points[:50_000]), []
    for x in dicts(points[50_000 : 50_000 + 100 * every]):
        labels.append(model.predict_one(x))
        model.learn_one(x)
    model.learn_many(points[model.n_seen :])
    [birth] = [event for event in model.events if event.at > 50_000]
    assert birth.kind == "birth" and birth.at <= 50_000 + 50 * every
    assert set(labels[::every]) == {-1, birth.label}
    assert labels[50 * every :: every].count(birth.label) >= 48


@pytest.mark.parametrize("seed", range(3))
def test_early_choices_leave_the_summary_as_a_batch_makes_it(seed):
    points = np.r_[three_blobs(9000, seed)[0], blobs([(14, 7), (30, 0)], 100, 0.7, seed)[0]]
    model = learned(points[:9000])
    live(model, dicts(points[9000:]), model.predict_one)
    assert model.events[-1].at > 9000 and summary_of(model) == summary_of(learned(points))


def test_each_read_shows_a_birth_at_once():
    model, probe = learned(three_blobs(20_000)[0]), {0: 14, 1: 7}
    for x in dicts(blobs([(14, 7)], 50, 0.7)[0]):
        model.learn_one(x)
        shown = (
            model.predict_one(probe) == 3,
            model.predict_many([[14, 7]])[0] == 3,
            model.debug_one(probe).endswith("is 3."),
            model.n_clusters == len(model.centers) == len(model.describe()) == 4,
        )
        assert set(shown) == {model.events[-1].label == 3}
    assert (model.events[-1].kind, model.events[-1].label) == ("birth", 3)


def test_topics_in_the_order_they_came(suite_folder):
    points, (topics,) = load(suite_folder, "text/tweet89")
    model, labels = CHC(), []
    for x in dicts(points):
        labels.append(model.predict_one(x))
        model.learn_one(x)
    assert adjusted_rand(topics.tolist(), labels) >= 0.7


def test_a_description_is_that_of_the_members():
    points, start = three_blobs(4000)[0], datetime(2030, 1, 1)
    frame = pd.DataFrame({"<x>": points[:, 0], "y": points[:, 1], "flat": 5.0})
    model = CHC()
    model.learn_many(frame, t=[start + timedelta(minutes=i) for i in range(4000)])
    clusters, labels = model.describe(), model.predict_many(frame).to_numpy()
    assert [c.weight for c in clusters] == sorted((c.weight for c in clusters), reverse=True)
    for cluster in clusters:
        rows = np.flatnonzero(labels == cluster.label)
        assert (cluster.weight, cluster.share) == pytest.approx((len(rows), len(rows) / 4000), 0.01)
        assert cluster.center == pytest.approx(frame.iloc[rows].mean().to_dict(), abs=0.02)
        assert cluster.spread == pytest.approx(0.7 * 2**0.5, rel=0.05)
        assert cluster.first_seen == start + timedelta(minutes=int(rows[0]))
        assert cluster.last_seen == start + timedelta(minutes=int(rows[-1]))
    [top] = [
        c
        for c in clusters
        if c.label == model.predict_one(dict(zip(frame, [*THREE[2], 5], strict=True)))
    ]
    assert list(top.features) == ["y"]  # it lies midway in the other
    assert top.features["y"] == pytest.approx((7 - points[:, 1].mean()) / points[:, 1].std(), 0.03)
    assert pd.DataFrame(clusters)["label"].tolist() == pl.DataFrame(clusters)["label"].to_list()
    assert len(str(clusters).splitlines()) == 4
    assert "&lt;x&gt;" in clusters._repr_html_() and "<x>" not in clusters._repr_html_()


@pytest.mark.parametrize("parameters", [{}, {"scale": True}])
def test_a_description_names_one_of_several_near_copies(parameters):
    rng = np.random.default_rng(0)
    heat, noise, load = (rng.normal(size=(900, 3)) + np.outer(np.arange(900) % 2, [20, 9, 7])).T
    copies = heat[:, None] * [1, 1.8, -1] + rng.normal(0, 0.2, (900, 3))
    clusters = learned(np.c_[copies, noise, load], **parameters).describe()
    # All five are correlated overall, since they shift together.
    assert [sorted(cluster.features)[1:] for cluster in clusters] == [[3, 4], [3, 4]]


def test_near_copies_are_known_where_each_cluster_is_one_sub_cluster():
    places = np.array([[0, 0, 0], [9, 18, 0], [0, 0, 9], [9, 18, 9]] * 5)
    clusters = learned(places, eps=1, threshold=0.5).describe()
    assert [sorted(cluster.features)[1:] for cluster in clusters] == [[2]] * 4


@pytest.mark.parametrize("library", [pd, pl])
def test_a_description_of_numbered_features_makes_a_frame(library):
    clusters = learned(three_blobs(300)[0]).describe()
    frame = library.DataFrame(clusters.to_dict())
    assert list(frame["label"]) == [cluster.label for cluster in clusters]
    assert list(frame["mean 1"]) == [cluster.center[1] for cluster in clusters]


def test_without_times_a_description_counts_points():
    [cluster] = learned([[0], [0.5], [0.2]], eps=1, threshold=0.2).describe()
    assert (cluster.first_seen, cluster.last_seen, cluster.features) == (1, 3, {})
    assert CHC().describe() == []


def test_describe_takes_the_largest_values():
    points = three_blobs(600)[0]
    small, large = (learned(points * scale).describe()[0] for scale in (1, 2.0**460))
    assert large.features == pytest.approx(small.features)


def test_describe_follows_an_alarm_at_which_sub_clusters_retire():
    # The jumps come ever later in a stride, so one alarm falls on a checkpoint.
    rng, model = np.random.default_rng(0), CHC(k=2, half_life=64)
    points = rng.normal(size=(1600, 2)) + np.repeat(rng.uniform(0, 300, (16, 2)), 100, axis=0)
    for batch in np.split(points, 50):
        model.learn_many(batch)
        assert sum(c.weight for c in model.describe()) <= sum(model.sub_counts.values()) + 1e-9
