"""How sure a label is, what a cluster holds, and why a point is unusual."""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from river import anomaly

from chc_stream import CHC
from chc_stream.sklearn import CHCClusterer
from tests.benchmarks.probabilities import on_a_mixture
from tests.marks import on_most_seeds
from tests.samples import THREE, blobs, dicts, learned, separated, three_blobs

MODES = [{}, {"k": 2}, {"scale": True}, {"metric": "cosine"}, {"eps": 0.7, "threshold": 0.2}]
modes = pytest.mark.parametrize("mode", MODES, ids=str)


@modes
@pytest.mark.parametrize("seed", range(3))
def test_probabilities_add_up_and_the_likeliest_is_the_prediction(mode, seed):
    points, model = three_blobs(700, seed)[0], CHC(**mode)
    for x in dicts(points):
        model.learn_one(x)
    probes = np.r_[
        points[:100], np.random.default_rng(seed).uniform(-6, 14, (200, 2)), [[1e150, 1]]
    ]
    table, labels = model.predict_proba_many(probes), [-1, *model.centers]
    assert table.sum(axis=1) == pytest.approx(1) and (table[:, 1:].max(axis=1) > 0).all()
    assert np.take(labels, table.argmax(axis=1)).tolist() == model.predict_many(probes).tolist()
    for x, row in zip(dicts(probes[::20]), table[::20], strict=True):
        assert model.predict_proba_one(x) == pytest.approx(dict(zip(labels, row, strict=True)))
    assert (pickle.loads(pickle.dumps(model)).predict_proba_many(probes) == table).all()


@on_most_seeds()
def test_a_point_between_two_is_shared_and_a_far_one_has_a_likeliest(seed):
    model = learned(blobs([0, 4.5], 1000, 1, seed)[0])
    left, right = model.predict_many([[0, 0], [4.5, 0]])
    core, far = (model.predict_proba_one({0: x, 1: 0}) for x in (-0.5, 40))
    between = model.predict_proba_many([[x, 0] for x in np.linspace(1.5, 3, 7)])[:, 1:].min(axis=1)
    assert core[left] > 0.95 and between.max() > 0.3 and between.min() > 0.01
    assert far[-1] > 0.99 and far[right] > far[left]


def test_probabilities_are_about_right_on_mixtures():
    said, right = map(np.concatenate, zip(*map(on_a_mixture, range(10)), strict=True))
    for low, high in (0.5, 0.7), (0.7, 0.9), (0.9, 1):
        band = (low < said) & (said <= high)
        assert right[band].mean() == pytest.approx(said[band].mean(), abs=0.12)


@pytest.mark.parametrize(("library", "names"), [(pd, [-1, 0, 1, 2]), (pl, ["-1", "0", "1", "2"])])
def test_probabilities_of_a_frame_are_a_frame(library, names):
    points = three_blobs(600)[0]
    frame = library.DataFrame({"a": points[:, 0], "b": points[:, 1]})
    model = CHC.merge([learned(frame[:300]), learned(frame[300:])])
    table = model.predict_proba_many(frame[["b", "a"]][5:9])
    assert list(table.columns) == names and (library is pl or list(table.index) == [5, 6, 7, 8])
    assert (table.to_numpy() == model.predict_proba_many(points[5:9])).all()
    assert CHC().predict_proba_one({"a": 1}) == {-1: 1}
    assert CHC().predict_proba_many(frame[:2]).to_numpy().tolist() == [[1], [1]]


def test_the_adapters_probabilities_follow_its_numbers():
    fitted = CHCClusterer().fit(three_blobs(600)[0])
    probes = np.r_[THREE, [[np.nan, 0], [50, 50]]]
    table = fitted.predict_proba(probes)
    assert fitted.classes_[table.argmax(axis=1)].tolist() == fitted.predict(probes).tolist()
    assert table.sum(axis=1) == pytest.approx(1)


@modes
@pytest.mark.parametrize("shards", [1, 3])
def test_examples_are_typical_members(mode, shards):
    points = three_blobs(12_000)[0] + 3
    model = CHC.merge(learned(part, **mode) for part in np.array_split(points, shards))
    model = pickle.loads(pickle.dumps(model))
    labels, scores = model.predict_many(points), model.score_many(points)
    for cluster in (cluster for cluster in model.describe() if cluster.share > 0.1):
        assert len(set(cluster.examples)) in (1, 2, 3)
        assert (labels[cluster.examples] == cluster.label).all()
        assert scores[cluster.examples[0]] < np.quantile(scores[labels == cluster.label], 0.9)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_old_models_give_examples_and_probabilities(version):
    model = CHC.load(Path(__file__).parent / "models" / f"version-{version}.chc")
    examples = [place for cluster in model.describe() for place in cluster.examples]
    assert len(set(examples)) == 6 and all(0 <= place < 700 for place in examples)
    assert model.predict_proba_one({"x": 5, "y": 0})[1] > 0.9


def test_embeddings_print_examples_and_flags_print_shares():
    clusters = learned(separated(300, 3, 64)[0]).describe()
    assert ", ".join(map(str, clusters[0].examples)) in str(clusters) and "sd)" not in str(clusters)

    (points, truth), rng = blobs([0, 20], 5000, 1), np.random.default_rng(0)
    flag, share = rng.random(10_000) < 0.2 + 0.7 * truth, rng.uniform(0, 0.5, 10_000) + truth / 2
    frame = pd.DataFrame({"x": points[:, 0], "member": flag, "share": share})
    shown = str(learned(frame).describe())
    assert re.search(r"member (89|90|91)% \(", shown) and "share 0.7" in shown


@pytest.mark.parametrize("learned_first", [False, True])
def test_debug_one_names_the_features_that_make_the_distance(learned_first):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(0, [1000, 1, 0.001], (800, 3)), columns=["load", "heat", "gap"])
    model, x = learned(frame, scale=True), {"load": 500, "heat": 0, "gap": 0.02}
    if learned_first:
        model.learn_one(x)
        model.mutate({})
    assert (
        "most in feature 'gap' (9" in (said := model.debug_one(x))
        or "most in feature 'gap' (100%" in said
    )
    assert "0.02 against" in said and "load" not in said
    assert "'heat'" in (said := model.debug_one(x | {"heat": -20})) and "'gap'" in said
    words = learned(frame, sparse=True)
    assert "never learned (100%)" in words.debug_one({"new": 1e6})


@pytest.mark.parametrize("threshold", [0.85, 0.9])
@pytest.mark.parametrize("width", [1, 3])
@on_most_seeds(19, of=20)
def test_a_threshold_filter_goes_on_learning(threshold, width, seed):
    alarm, flagged = anomaly.ThresholdFilter(CHC(), threshold), 0
    for x in dicts(np.random.default_rng(seed).normal(size=(150, width))):
        flagged += alarm.classify(alarm.score_one(x))
        alarm.learn_one(x)
    assert flagged < 25 and alarm.classify(alarm.score_one(dict.fromkeys(range(width), 50)))


@pytest.mark.parametrize("vector", [[0, 0], [2, 7]])
def test_after_one_repeated_vector_a_larger_step_scores_higher(vector):
    same, near, far = learned([vector] * 500).score_many(np.add(vector, [[0], [0.001], [998]]))
    assert 0.5 == same < near < 0.6 < 0.9 < far < 1


@pytest.mark.parametrize("width", [1, 3])
def test_ordinary_whole_numbers_score_as_typical_members(width):
    points = np.random.default_rng(0).integers(4, 7, (2000, width))
    model = learned(points)
    assert np.median(model.score_many(points)) == pytest.approx(0.5, abs=0.05)
    assert model.score_many([[20] * width])[0] > 0.9
