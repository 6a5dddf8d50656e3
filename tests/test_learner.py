"""What the learner promises under any parameters."""

import copy
import warnings
from collections import defaultdict
from math import inf, nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chc_ref.scores import adjusted_rand
from chc_stream import CHC
from tests.marks import on_most_seeds
from tests.samples import blobs, dicts, learned, learned_state, separated, shape, summary_of
from tests.strategies import grid_points

GIVEN = {"eps": 1, "threshold": 0.45}
modes = pytest.mark.parametrize("mode", [GIVEN, {}, {"eps": 1}, {"threshold": 0.1}], ids=str)


@modes
def test_reading_changes_nothing(mode):
    points = blobs([0, 5, 10], 50)[0]
    read, unread = CHC(**mode), CHC(**mode)
    for x in dicts(points):
        unread.learn_one(x)
        read.learn_one(x)
        read.predict_one(x), read.centers, read.links, read.sub_centers, read.n_clusters
    read.evaluate()
    assert learned_state(read) == learned_state(unread)


@modes
@on_most_seeds()
def test_answers_are_not_stale(mode, seed):
    model = learned(blobs([0, 5], seed=seed)[0], **mode)
    assert model.n_clusters == 2
    model.learn_many(blobs([10], seed=seed)[0])
    assert model.n_clusters == 3


@pytest.mark.parametrize("mode", [GIVEN, {}], ids=str)
def test_an_earlier_read_does_not_hide_a_batch(mode):
    points, late = separated(9000, 3, 2)[0] / 10, blobs([(-9, -9)], 200)[0]
    read, unread = learned(points, **mode), learned(points, **mode)
    known = set(read.centers)
    for model in read, unread:
        model.learn_many(late)
    assert read.predict_one({0: -9, 1: -9}) == unread.predict_one({0: -9, 1: -9})
    assert read.predict_one({0: -9, 1: -9}) not in {-1, *known}
    assert read.centers == unread.centers


@pytest.mark.parametrize("before", [{}, {"eps": 2}, {"window": 8192}, {"eps": 2, "window": 4096}])
@pytest.mark.parametrize("change", [{}, {"eps": 1}, {"eps": None}, {"window": None}])
def test_a_clone_equals_a_new_model_of_those_arguments(before, change):
    new = CHC(**before | change)
    for model in CHC(**before), copy.deepcopy(learned([[1]], **before)):
        clone = model.clone(change)
        assert clone.window == new.window > 0
        assert learned_state(clone) == learned_state(new)


@modes
def test_an_empty_model_answers(mode):
    model = CHC(**mode)
    model.learn_many(np.empty((0, 2)))
    assert model.predict_one({"x": 1}) == -1
    assert model.predict_many([[1, 2]]).tolist() == [-1]
    assert model.centers == model.sub_centers == model.sub_counts == model.links == {}
    assert (model.n_clusters, model.events) == (0, [])
    assert "-1" in model.debug_one({"x": 1})
    model.learn_one({"y": 1})
    assert (model.predict_one({"y": 1}), model.centers) == (0, {0: {"y": 1}})


@modes
def test_a_far_point_has_no_label(mode):
    model = learned(blobs([0])[0], **mode)
    assert model.predict_one({0: 500, 1: 500}) == -1
    assert "beyond its reach" in model.debug_one({0: 500, 1: 500})


def test_a_point_near_no_leader_takes_the_nearest_centre_within_reach():
    model = learned([[0], [10]], **GIVEN)
    assert model.predict_many([[2.5], [2.6], [8]]).tolist() == [0, -1, 1]
    assert "within its reach of 2.5" in model.debug_one({0: 2})
    assert "leader of sub-cluster 1 is 0.5 away" in model.debug_one({0: 10.5})


@on_most_seeds()
def test_prediction_follows_sub_clusters(seed):
    points, labels = shape("spirals", 3000, seed=seed)
    assert (
        adjusted_rand(labels, learned(points, eps=0.1, threshold=0.05).predict_many(points)) > 0.95
    )


def test_one_sub_cluster():
    model = learned(np.random.default_rng(0).random((20, 2)), eps=1000, threshold=0.45)
    assert (model.sub_counts, model.n_clusters) == ({0: 20}, 1)


def assert_cuts_do_not_matter(points, cuts, **parameters):
    single, batched = CHC(**parameters), CHC(**parameters)
    for x in dicts(points):
        single.learn_one(x)
    for batch in np.split(np.array(points), sorted(cuts)):
        batched.learn_many(batch)
    # The paper's rule commits at places that the points alone decide.
    part = learned_state if "threshold" in parameters else summary_of
    assert part(single) == part(batched)
    queries = np.r_[points, np.multiply(points, 1.5)]
    for model in single, batched:
        assert [*map(model.predict_one, dicts(queries))] == model.predict_many(queries).tolist()


@pytest.mark.filterwarnings("ignore:The summary reached")
@given(
    grid_points(max_size=80),
    st.lists(st.integers(0, 80), max_size=4),
    st.sampled_from([GIVEN, {}]),
    st.sampled_from([None, 10]),
)
def test_batches_equal_single_points(points, cuts, mode, half_life):
    assert_cuts_do_not_matter(
        points, cuts, **mode, half_life=half_life, window=16, max_sub_clusters=10
    )


@pytest.mark.parametrize("width", [1, 2, 4, 20])
@pytest.mark.parametrize("decimals", [1, 12])
def test_batches_equal_single_points_on_a_longer_stream(width, decimals):
    points = separated(4500, 3, width)[0].round(decimals)
    assert_cuts_do_not_matter(points, [700, 701, 4200], max_sub_clusters=200)


def test_the_callers_data_is_not_kept():
    points = blobs([0, 5])[0]
    model, x = CHC(**GIVEN), {}
    for x[0], x[1] in points:
        model.learn_one(x)
    other = learned(points, **GIVEN)
    points[:] = 0
    assert learned_state(model) == learned_state(other)


def test_a_weight_counts_as_copies():
    points, w = shape("moons", 200)[0], np.arange(200) % 3 + 1
    weighted, copied = CHC(0.2, 0.2), learned(np.repeat(points, w, axis=0), eps=0.2, threshold=0.2)
    weighted.learn_many(points[:100], w[:100])
    for x, weight in zip(dicts(points[100:]), w[100:], strict=True):
        weighted.learn_one(x, w=weight)
    assert weighted.sub_counts == copied.sub_counts
    assert weighted.links == pytest.approx(copied.links)


def test_feature_order_is_irrelevant():
    model = CHC(**GIVEN)
    model.learn_one({"x": 0, "y": 5})
    model.learn_one({"y": 5, "x": 0})
    assert model.sub_centers == {0: {"x": 0, "y": 5}}


BAD_VALUES = [nan, inf, None, "word", "1", 1e200, 10**400, 1j, [1]]


@pytest.mark.parametrize(
    ("x", "name"),
    [({"x": 1}, "y"), ({"x": 1, "y": 1, "z": 1}, "z"), ({}, "x"), ({"x": 1, "z": 1}, "y")]
    + [({"x": 1, "y": value}, "y") for value in BAD_VALUES],
)
def test_a_bad_point_is_named_and_changes_nothing(x, name):
    model = CHC()
    model.learn_one({"x": 0, "y": 0})
    before = learned_state(model)
    for call in model.learn_one, model.predict_one:
        with pytest.raises(ValueError, match=f"feature '{name}'"):
            call(x)
    assert learned_state(model) == before


def test_a_dict_with_defaults_does_not_hide_a_missing_feature():
    model, x = learned([[0, 0]]), defaultdict(float, {0: 1.0, 2: 1.0})
    with pytest.raises(ValueError, match="feature 1 is missing"):
        model.learn_one(x)
    assert list(x) == [0, 2]


@pytest.mark.parametrize("value", BAD_VALUES)
@pytest.mark.parametrize("sparse", [False, True])
def test_a_batch_goes_in_whole_or_not_at_all(value, sparse):
    model = CHC(sparse=sparse)
    with pytest.raises(ValueError, match="row 70000, feature 1"):
        model.learn_many([[0, 0]] * 70_000 + [[0, value]])
    assert learned_state(model) == learned_state(CHC(sparse=sparse))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.zeros(3), "1 dimensions"),
        ([[1, 2], [3]], "row 1 has 1 values"),
        ([{0: 1, 1: 2}], "row 0"),
        (np.zeros((2, 3)), "feature 2 is new"),
        (np.array([[0, 0], [0, nan]]), "row 1, feature 1"),
        (np.ma.masked_equal([[1, 2], [3, 0]], 0), "row 1, feature 1"),
    ],
)
def test_a_bad_batch_is_explained(X, message):
    with pytest.raises(ValueError, match=message):
        learned([[0, 0]]).learn_many(X)


@pytest.mark.parametrize("w", [0, -1, nan, inf, "1", 1e60])
def test_a_bad_weight_is_refused(w):
    model = CHC()
    with pytest.raises(ValueError, match=r"^w "):
        model.learn_one({"x": 1}, w=w)
    with pytest.raises(ValueError, match="row 1, w"):
        model.learn_many([[1], [2]], w=[1, w])
    assert model.n_seen == 0


@pytest.mark.parametrize(
    "bad",
    [
        {"eps": 0},
        {"threshold": -1},
        {"k": 2.5},
        {"k": 2, "threshold": 0.3},
        {"half_life": 0},
        {"window": 0},
        {"relative": False},
        {"max_sub_clusters": 10**6},
    ],
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        CHC(**bad)


def test_too_many_features_are_refused():
    with pytest.raises(ValueError, match="limit of 10,000"):
        CHC().learn_many(np.zeros((1, 10_001)))


@pytest.mark.parametrize("scale", [1e-140, 1e140])
@on_most_seeds()
def test_extreme_units(scale, seed):
    points, labels = separated(1500, 3, 2, seed=seed)
    assert adjusted_rand(labels, learned(points * scale).predict_many(points * scale)) > 0.99


@pytest.mark.parametrize("w", [1e-50, 1e50])
@on_most_seeds()
def test_extreme_weights_and_an_extreme_outlier(w, seed):
    points, truth = separated(2000, 3, 2, seed=seed)
    model = CHC(half_life=2000)
    model.learn_many(np.r_[[[1e150, -1e150]], points], w)
    assert adjusted_rand(truth, model.predict_many(points)) > 0.99


def test_sparse_features_are_zero_when_absent():
    rng = np.random.default_rng(0)
    points = rng.integers(1, 3, (300, 20)) * (rng.random((300, 20)) < 0.1)
    sparse, dense = CHC(1.5, 0.2, sparse=True), learned(points, eps=1.5, threshold=0.2)
    for x in dicts(points):
        sparse.predict_one(x)
        sparse.learn_one({name: value for name, value in x.items() if value})
    assert sparse.sub_centers == dense.sub_centers
    assert sparse.links == pytest.approx(dense.links)
    assert sparse.predict_one({}) >= 0
    assert sparse.predict_one({"unseen": 100}) == -1
    assert "unseen" not in sparse.sub_centers[0]


@pytest.mark.parametrize(("eps", "word"), [(1e-6, "small"), (1000, "large"), (0.1, None)])
def test_an_unsuitable_eps_warns_once(eps, word):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        learned(shape("moons", 3000)[0], eps=eps, threshold=0.45)
    assert [word in str(w.message) and "Leave eps out" in str(w.message) for w in caught] == (
        [True] if word else []
    )
