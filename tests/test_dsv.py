from math import inf, isnan, nan

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics

from chc_ref import dsv, evidence, indices, scores
from tests.strategies import labelled_points

R = [[0], [2], [10], [12]]


def all_four(points, labels):
    return [index(points, labels) for index in indices.PAPER_INDICES.values()]


def test_worked_case():
    assert all_four(R, "AABB") == pytest.approx([4, 50, 625, 79 / 99])


def test_low_precision():
    far = np.array(R) + 10_000
    assert all_four(far.astype("float32"), "AABB") == all_four(far.astype("float64"), "AABB")


def test_indices_match_scikit_learn():
    rng = np.random.default_rng(0)
    points, labels = rng.normal(size=(80, 3)), rng.integers(4, size=80)
    samples = metrics.silhouette_samples(points, labels)
    by_cluster = np.mean([samples[labels == label].mean() for label in range(4)])
    assert indices.silhouette(points, labels) == pytest.approx(by_cluster)
    expected = metrics.calinski_harabasz_score(points, labels)
    assert indices.calinski_harabasz(points, labels) == pytest.approx(expected)


def test_a_lone_point_scores_zero():
    assert indices.silhouette([[0], [2], [10]], "AAB") == pytest.approx(((0.8 + 0.75) / 2 + 0) / 2)


@given(labelled_points())
def test_renaming_labels_changes_nothing(case):
    points, labels = case
    renamed = ["dcba"[label] for label in labels]
    assert all_four(points, renamed) == pytest.approx(all_four(points, labels), nan_ok=True)


def test_discarding_hard_points_cannot_win():
    points = [*R, [-50], [60]]
    discarding, keeping = [0, 0, 1, 1, -1, -1], [0, 0, 1, 1, 0, 1]
    assert np.less(all_four(points, discarding), all_four(points, keeping)).all()
    assert dsv.evaluate(points, [discarding, keeping]).best == 1


def test_undefined_and_infinite_values():
    undefined = [[0] * 4, [0, 1, 2, 3], [-1] * 4]
    assert all(isnan(value) for labels in undefined for value in all_four(R, labels))
    assert all_four([[0], [0], [5], [5]], "AABB") == [inf, inf, inf, 1]
    assert "DSV is undefined" in str(dsv.evaluate(R, undefined))
    for points in R, [[0], [0], [5], [5]]:
        report = dsv.evaluate(points, [*undefined, "AABB"])
        assert report.best == 3
        for mass in [*report.masses.values(), report.fused]:
            assert sum(mass.values()) == pytest.approx(1)


def test_normalize():
    assert dsv.normalize([2, 4, nan, 3]) == [0, 1, 0, 0.5]
    assert dsv.normalize([2, inf, 3]) == [0, 1, 0]
    assert dsv.normalize([0.1 + 0.2, 0.3]) == [0, 0]


def test_the_report_holds_every_stage():
    report = dsv.fuse({"a": [3, 1, 2], "b": [0, 1, 1]}, {"b": 0.5}, names="xyz")
    assert report.normalized == {"a": [1, 0, 0.5], "b": [0, 1, 1]}
    assert report.masses["a"][frozenset([0])] == pytest.approx(0.6)
    joint = np.array([0.6 * 0.5, 0.1 * 0.25, 0.3 * 0.75 + 0.1 * 0.25])
    assert report.conflict == pytest.approx(1 - joint.sum() - 0.05)
    assert report.support == pytest.approx(joint / (1 - report.conflict))
    assert (report.best, report.wsvf, report.wsvf_best) == (0, [0.5, 0.5, 0.75], 2)
    assert "DSV picks: x" in str(report)


def test_dunn_is_trusted_less_unless_the_caller_says_otherwise():
    assert dsv.evaluate(R, ["AABB"]).reliabilities == {
        "dunn": 0.5,
        "calinski_harabasz": 0.9,
        "i_index": 0.9,
        "silhouette": 0.9,
    }
    values = {"dunn": [0, 0, 1], "silhouette": [1, 0.2, 0]}
    assert dsv.fuse(values).best == 0
    assert dsv.fuse(values, {"dunn": 0.9}).best == 2


def test_own_indices_and_bad_arguments():
    most = {"most": lambda points, labels: len(set(labels))}
    assert dsv.evaluate(R, ["AABB", "ABCC"], most).best == 1
    with pytest.raises(ValueError, match="'dun'"):
        dsv.evaluate(R, ["AABB"], reliabilities={"dun": 1})
    with pytest.raises(ValueError, match="3 labels for 4 points"):
        dsv.evaluate(R, ["AAB"])


def test_no_source_holds_a_veto():
    sources = {"a": [0.99, 0.01], "b": [0.99, 0.01], "c": [0.99, 0.01], "d": [0, 1]}
    assert dsv.fuse(sources).best == 0
    for_a, for_b = evidence.mass_function({"A": 1}), evidence.mass_function({"B": 1})
    assert evidence.conflict(for_a, for_b) == 1
    with pytest.raises(evidence.TotalConflictError):
        evidence.combine(for_a, for_b)


def test_zadehs_two_doctors():
    first = evidence.mass_function({("meningitis",): 0.99, ("tumour",): 0.01})
    second = evidence.mass_function({("concussion",): 0.99, ("tumour",): 0.01})
    assert evidence.combine(first, second) == {frozenset(["tumour"]): 1}
    assert evidence.conflict(first, second) == pytest.approx(0.9999)


def test_shafers_two_witnesses():
    def witness(says, reliability):
        return evidence.discount(evidence.mass_function({says: 1}), reliability, "YN")

    agreeing = evidence.combine(witness("Y", 0.9), witness("Y", 0.8))
    assert evidence.belief(agreeing, "Y") == pytest.approx(0.98)
    differing = evidence.combine(witness("Y", 0.9), witness("N", 0.8))
    assert evidence.belief(differing, "Y") == pytest.approx(9 / 14)
    assert evidence.plausibility(differing, "Y") == pytest.approx(1 - 4 / 14)


@pytest.mark.parametrize("masses", [{"A": 0.5}, {"A": 1.5, "B": -0.5}, {"": 1}])
def test_a_bad_mass_function_is_refused(masses):
    with pytest.raises(ValueError, match="mass"):
        evidence.mass_function(masses)


mass_functions = st.dictionaries(
    st.frozensets(st.sampled_from("ABCD"), min_size=1), st.integers(1, 9), min_size=1
).map(lambda parts: {focal: part / sum(parts.values()) for focal, part in parts.items()})


@given(mass_functions, mass_functions, mass_functions)
def test_dempsters_rule_is_commutative_and_associative_with_a_neutral_mass(a, b, c):
    combine = evidence.combine
    assume(evidence.conflict(a, b, c) < 0.999)
    assert combine(a, b) == pytest.approx(combine(b, a))
    assert combine(combine(a, b), c) == pytest.approx(combine(a, combine(b, c)))
    assert combine(a, evidence.vacuous("ABCD")) == pytest.approx(a)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-1, 3)), min_size=1))
def test_external_scores_match_scikit_learn(pairs):
    truth, labels = zip(*pairs, strict=True)
    assert scores.rand(truth, labels) == pytest.approx(metrics.rand_score(truth, labels))
    expected = metrics.adjusted_rand_score(truth, labels)
    assert scores.adjusted_rand(truth, labels) == pytest.approx(expected)
    (_, c), (b, a) = metrics.cluster.pair_confusion_matrix(truth, labels)
    assert scores.jaccard(truth, labels) == pytest.approx(a / (a + b + c) if a + b + c else 1)


def test_external_scores_are_exact_past_64_bits():
    half = 200_000
    assert scores.adjusted_rand([0] * half + [1] * half, [0, 1] * half) == -1 / (2 * half - 2)
