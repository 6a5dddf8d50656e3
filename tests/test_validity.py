import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

from chc_ref import dsv
from chc_stream import CHC, validity
from chc_stream.scores import accuracy
from tests.samples import blobs, learned, shape
from tests.strategies import labelled_points


def assert_same_values(a, b):
    for index in a.raw:
        assert a.raw[index] == pytest.approx(b.raw[index], nan_ok=True, abs=1e-9), index


@given(labelled_points(lowest=-1), st.sampled_from([0, 10_000]))
def test_fast_indices_equal_the_literal_ones(case, shift):
    points, labels = np.float32(case[0]) + shift, case[1]
    assert_same_values(validity.evaluate(points, [labels]), dsv.evaluate(points, [labels]))


def test_equal_across_blocks():
    points, labels = shape("moons", 450)
    candidates = [labels, (points[:, 0] * 2).astype(int), np.arange(450) % 300]
    assert_same_values(validity.evaluate(points, candidates), dsv.evaluate(points, candidates))


@given(labelled_points(), st.data())
def test_a_weight_counts_as_copies(case, data):
    points, labels = case
    w = data.draw(st.lists(st.integers(1, 3), min_size=len(points), max_size=len(points)))
    copies = validity.evaluate(np.repeat(points, w, axis=0), [np.repeat(labels, w)])
    assert_same_values(validity.evaluate(points, [labels], w), copies)


def test_memory_is_linear():
    points, labels = shape("blobs", 15_000)
    tracemalloc.start()
    validity.evaluate(points, [labels])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


def test_a_models_report_estimates_the_indices_on_the_points():
    points, _ = shape("blobs", 6000)
    model = learned(points, eps=0.08, threshold=0.02)
    report, exact = model.evaluate(), validity.evaluate(points, [model.predict_many(points)])
    assert report.current == 0 and len(report.names) > 3
    for index, error in ("calinski_harabasz", 1e-9), ("i_index", 0.1), ("silhouette", 0.1):
        assert report.raw[index][0] == pytest.approx(exact.raw[index][0], rel=error)


def test_the_automatic_report_shows_the_choice_and_its_runners_up():
    report = learned(blobs([0, 5, 10])[0]).evaluate()
    assert report.current == report.best
    assert report.names[report.best].startswith("k=3")
    assert all(word in str(report) for word in ("coarser", "silhouette", "[in use]", "estimates"))


@pytest.mark.parametrize("parameters", [{}, {"eps": 1, "threshold": 0.45}, {"k": 2}])
def test_an_empty_model_is_undefined(parameters):
    model = CHC(**parameters)
    assert model.evaluate().best is None
    assert "undefined" in str(model.evaluate())
    model.learn_one({"x": 1})
    assert model.evaluate().undefined


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(-1, 3)), min_size=1))
def test_accuracy_is_the_best_matching(pairs):
    truth, labels = zip(*pairs, strict=True)
    table = contingency_matrix(truth, labels)
    best = table[linear_sum_assignment(table, maximize=True)].sum()
    assert accuracy(truth, labels) == best / len(pairs)
