"""River, scikit-learn, data frames, plots and Dask."""

import importlib
import inspect
import pickle
import sys
from decimal import Decimal

import dask.array
import dask.dataframe
import distributed
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import river
from matplotlib.figure import Figure
from river import checks, compat, compose, evaluate, feature_extraction, metrics, preprocessing
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

import chc_ref
import chc_stream.dask
from chc_ref.scores import adjusted_rand
from chc_stream import CHC, plot
from chc_stream.sklearn import CHCClusterer
from tests.samples import blobs, dicts, learned, learned_state, separated, shape, summary_of

POINTS, TRUTH = separated(300, 3, 5)
DATA_CHECKS = [
    check
    for name, check in vars(checks.common).items()
    if name.startswith("check_") and "dataset" in inspect.signature(check).parameters
    if "regressor" not in name
]


def test_rivers_estimator_checks():
    checks.check_estimator(CHC())


@pytest.mark.parametrize("check", DATA_CHECKS)
@pytest.mark.parametrize("mode", [{}, {"eps": 4, "threshold": 0.2}], ids=str)
def test_rivers_data_checks(check, mode):
    if not mode and check.__name__ == "check_learn_many_matches_learn_one":
        pytest.skip("`CHC()` chooses where a batch ends, so only its summaries must match")
    changing = any(word in check.__name__ for word in ("emerging", "disappearing", "learn_many"))
    check(CHC(**mode, sparse=changing), list(zip(dicts(POINTS[:100]), TRUTH, strict=False)))


def test_progressive_validation_of_a_pipeline():
    data = list(zip(dicts(POINTS), TRUTH, strict=True))
    pipeline = compose.Select(0, 1, 2, 3) | CHC()
    assert (
        evaluate.progressive_val_score(data, pipeline.clone(), metrics.AdjustedRand()).get() > 0.7
    )
    assert 0 < evaluate.progressive_val_score(data, pipeline, metrics.Silhouette()).get() < 0.5


def test_mini_batches_in_a_pipeline():
    frame, pipeline = (
        pd.DataFrame(POINTS, columns=list("abcde")),
        preprocessing.StandardScaler() | CHC(),
    )
    pipeline.learn_many(frame)
    assert adjusted_rand(TRUTH, pipeline.predict_many(frame)) > 0.95


def test_a_pipeline_passes_the_weight_on_from_river_0_28():
    pipeline = compose.Select("x") | CHC()
    pipeline.learn_one({"x": 1}, w=5)
    assert pipeline[-1].sub_counts == {0: 1 if river.__version__.startswith("0.27") else 5}


def test_a_text_pipeline():
    pipeline = feature_extraction.BagOfWords() | CHC(1.5, 0.9, sparse=True)
    for text in "red ripe apple", "fast blue car", "red ripe cherry", "fast blue van":
        pipeline.learn_one(text)
    assert [pipeline.predict_one(t) for t in ("red ripe plum", "fast blue bus")] == [0, 1]


def test_rivers_scikit_learn_wrapper():
    wrapped = compat.convert_river_to_sklearn(CHC()).fit(POINTS)
    assert adjusted_rand(TRUTH, wrapped.predict(POINTS)) > 0.95


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_are_matched_by_name(library):
    frame = library.DataFrame(dict(zip("abcde", POINTS.T, strict=True)))
    model = learned(frame)
    labels = model.predict_many(frame[list("edcba")])
    assert isinstance(labels, library.Series)
    assert labels.to_list() == learned(POINTS).predict_many(POINTS).tolist()
    assert len(model.predict_many(frame[:0])) == 0
    with pytest.raises(ValueError, match="feature 'e' is missing"):
        model.learn_many(frame[list("abcd")])
    for bad in [1.0, None], ["1", "2"], np.array([1, 2], "datetime64[ns]"):
        with pytest.raises(ValueError, match=r"row \d, feature 'b'"):
            learned(library.DataFrame({"a": [1, 2], "b": bad}))


def test_a_pandas_index_is_kept():
    frame = pd.DataFrame(POINTS, index=np.arange(300)[::-1] * 2)
    assert learned(frame).predict_many(frame).index.equals(frame.index)


NOT_FOR_CLUSTERERS = {
    **{
        f"check_estimator_sparse_{kind}": "it takes predict_proba for a classifier's"
        for kind in ("array", "matrix")
    },
    **{
        f"check_sample_weight_equivalence_on_{kind}_data": "it shuffles the rows, so numbers differ"
        for kind in ("dense", "sparse")
    },
}


@parametrize_with_checks([CHCClusterer()], expected_failed_checks=lambda _: NOT_FOR_CLUSTERERS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_adapter_numbers_from_zero_and_has_the_same_defaults():
    points, _ = shape("spirals", 2000)
    fitted = CHCClusterer().fit(points)
    assert set(fitted.labels_) - {-1} == set(range(fitted.model_.n_clusters))
    assert (fitted.labels_ == fitted.predict(points)).all()
    in_parts = CHCClusterer().partial_fit(points[:900]).partial_fit(points[900:])
    assert summary_of(in_parts.model_) == summary_of(learned(points))


def test_the_adapter_leaves_no_gap_where_a_cluster_died():
    points = blobs([0, 50], [100, 2000])[0]
    fitted = CHCClusterer(eps=1, threshold=0.1, half_life=50).fit(points)
    assert (list(fitted.model_.centers), set(fitted.labels_[100:])) == ([1], {0})


def test_under_partial_fit_a_number_keeps_its_meaning():
    fitted = CHCClusterer(eps=1, threshold=0.1, half_life=50).fit(blobs([0, 50], 50)[0])
    assert fitted.predict([[0, 0], [50, 0]]).tolist() == [0, 1]
    for _ in range(10):  # the first cluster dies, and a third is born
        fitted = pickle.loads(pickle.dumps(fitted.partial_fit(blobs([50, 90], 50)[0])))
        assert set(fitted.labels_[:50]) == {1} and set(fitted.labels_[50:]) == {2}
    assert fitted.classes_.tolist() == [-1, 1, 2]


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.coo_array, sparse.lil_array])
def test_sparse_matrices_are_learned_as_their_arrays_are(kind):
    points = np.where(abs(POINTS) < 3, 0, POINTS)
    assert learned_state(learned(kind(points))) == learned_state(learned(points))
    points[7, 0] = np.nan
    ours, dense = CHCClusterer().fit(kind(points)), CHCClusterer().fit(points)
    assert (ours.labels_ == dense.labels_).all() and ours.labels_[7] == -1
    assert (ours.predict_proba(kind(points)) == dense.predict_proba(points)).all()
    with pytest.raises(ValueError, match="limit of 10,000"):
        CHCClusterer().fit(kind((3, 20_000)))


def test_the_adapter_takes_decimals():
    X = pl.DataFrame({"a": [Decimal("0.1"), None, Decimal("9.5")], "b": [1, 1, 1]})
    assert CHCClusterer(eps=1, threshold=0.5).fit_predict(X).tolist() == [0, -1, 1]


def test_a_clone_with_what_was_learned_is_consistent_or_refused(tmp_path):
    model = learned(POINTS)
    model.clone({"k": 2}, include_attributes=True).save(tmp_path / "model")
    two = CHC.load(tmp_path / "model")
    assert (two.k, two.n_clusters, two.n_seen, model.n_clusters) == (2, 2, 300, 3)
    assert learned_state(model.clone({"scale": False}, True)) == learned_state(model)
    for change in {"eps": 1}, {"scale": True}, {"half_life": 9}:
        with pytest.raises(ValueError, match="cannot change"):
            model.clone(change, include_attributes=True)
        assert learned_state(CHC().clone(change, True)) == learned_state(CHC(**change))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_the_adapter_keeps_feature_names(frame):
    X = frame(dict(zip("abcde", POINTS.T, strict=True)))
    fitted = CHCClusterer().fit(X[:100]).partial_fit(X[100:])
    assert fitted.feature_names_in_.tolist() == list("abcde")
    assert summary_of(fitted.model_) == summary_of(learned(X))
    with pytest.raises(ValueError, match="same order"):
        fitted.predict(X[list("edcba")])


def test_the_adapter_takes_weights_and_skips_those_of_zero():
    X, given = [[0], [9], [50]], CHCClusterer(eps=1, threshold=0.5)
    assert given.fit_predict(X, sample_weight=[2, 3, 0]).tolist() == [0, 1, -1]
    given.partial_fit(X[:2], sample_weight=10).partial_fit(X, sample_weight=[0, 0, 0])
    assert list(given.model_.sub_counts.values()) == [12, 13]
    for bad in [1, -1, 1], [1, np.nan, 1], np.ma.masked_equal([1, 2, 1], 2):
        with pytest.raises(ValueError, match="row 1, w"):
            given.fit(X, sample_weight=bad)


@pytest.mark.parametrize(
    "X",
    [
        [[np.nan], [0], [9]],
        np.ma.masked_equal([[1], [0], [9]], 1),
        pd.DataFrame({"a": [None, 0, 9]}, dtype="Int64"),
        pl.DataFrame({"a": [None, 0, 9]}),
        pa.table({"a": pa.array([None, 0, 9]).dictionary_encode()}),
        pa.record_batch({"a": pa.array([None, 0, 9]).dictionary_encode()}),
    ],
    ids=lambda X: type(X).__name__,
)
def test_the_adapter_leaves_a_row_with_a_gap_out(X):
    fitted = CHCClusterer(eps=1, threshold=0.5).partial_fit(X[:1]).partial_fit(X)
    assert fitted.labels_.tolist() == fitted.predict(X).tolist() == [-1, 0, 1]
    assert fitted.model_.n_seen == 2


@pytest.mark.parametrize("dtype", ["datetime64[ns]", "timedelta64[ns]", complex])
def test_the_adapter_refuses_what_is_no_real_number(dtype):
    column = np.array([1, 2]).astype(dtype)
    for X in column[:, None], pd.DataFrame({"a": column}):
        with pytest.raises(ValueError, match=r"not a number|Complex"):
            CHCClusterer().fit(X)


def test_new_parameters_reach_partial_fit_or_are_refused():
    fitted = CHCClusterer().fit(POINTS)
    assert fitted.set_params(k=2).partial_fit(POINTS[:1]).model_.n_clusters == 2
    assert fitted.set_params(k=None).partial_fit(POINTS[:1]).model_.n_clusters == 3
    with pytest.raises(ValueError, match=r"eps.* call fit"):
        fitted.set_params(eps=4).partial_fit(POINTS)
    assert fitted.model_.n_seen == 302
    assert fitted.fit(POINTS).model_.radius == 4

    given = CHCClusterer(eps=1, threshold=0).fit([[0], [1.5]])
    assert given.labels_.tolist() == [0, 0]
    assert given.set_params(threshold=9).partial_fit([[0], [1.5]]).labels_.tolist() == [0, 1]


@pytest.mark.parametrize("width", [1, 2, 5])
def test_plots_of_a_result_and_a_model_match(width):
    points = separated(90, 3, width)[0]
    pictures = []
    for source in chc_ref.cluster(points, 2, 0.1), learned(points, eps=2, threshold=0.1):
        left, right = Figure().subplots(1, 2)
        assert plot.clusters(source, points, left) is left
        discs, links, *_ = plot.sub_clusters(source, right).collections
        assert len(links.get_segments()) == len(source.links)
        assert len(discs.get_offsets()) == len(source.sub_counts)
        pictures.append(
            np.sort(np.concatenate([c.get_offsets() for c in left.collections]), axis=0)
        )
        left.figure.draw_without_rendering()
    assert pictures[0].shape == (90, 2)
    np.testing.assert_allclose(*pictures, atol=1e-9)


def test_clusters_whose_labels_are_seven_apart_differ_in_colour():
    points = np.tile(np.repeat([[0.0], [50], [100]], 7, axis=0), (20, 1))
    points += np.random.default_rng(0).normal(size=points.shape)
    # The clusters that are born between them soon fade.
    firsts = [0, *range(200, 800, 100), 50, *range(800, 1400, 100), 100]
    model = learned(np.r_[np.c_[firsts], points], eps=5, threshold=0.1, half_life=40)
    assert sorted(model.centers) == [0, 7, 14]

    def drawn(X):
        dots = plot.clusters(model, X, Figure().subplots()).collections
        return {each.get_label(): tuple(each.get_facecolor()[0]) for each in dots}

    assert len(set(drawn(points).values())) == 3
    assert drawn(points[14:21]).items() <= drawn(points).items()


def test_report_and_timeline_plots():
    model = learned(blobs([0, 5, 10], 600)[0], half_life=100)
    report, (left, right) = model.evaluate(), Figure().subplots(1, 2)
    assert plot.report(report, left).patches[-1].get_width() == max(report.support)
    lives = [line for line in plot.timeline(model, right).lines if line.get_linewidth() == 6]
    named = [int(text.get_text()) for text in right.get_yticklabels()]
    colors = {named[line.get_ydata()[0]]: line.get_color() for line in lives}
    assert plot.palette(model.centers).items() <= colors.items()
    alive = {named[line.get_ydata()[0]] for line in lives if line.get_xdata()[1] == 1800}
    assert alive == set(model.centers)


@pytest.mark.parametrize(
    ("extra", "module"), [("plot", "matplotlib"), ("sklearn", "sklearn"), ("dask", "dask")]
)
def test_a_missing_extra_gives_a_hint(extra, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, f"chc_stream.{extra}")
    with pytest.raises(ImportError, match=rf'pip install "\.\[{extra}\]"'):
        importlib.import_module(f"chc_stream.{extra}")


@pytest.mark.parametrize("mode", [{}, {"eps": 1, "threshold": 0.1}, {"half_life": 1e9}], ids=str)
def test_merge_keeps_all_weight_and_leaves_its_inputs(mode):
    points, truth = blobs([0, 5, 10], 900)
    first, second = (
        learned(pd.DataFrame(points[:1300]), **mode),
        learned(pd.DataFrame(points[1300:])[[1, 0]], **mode),
    )
    before = learned_state(first)
    merged = CHC.merge([first, CHC(**mode), second])
    assert sum(merged.sub_counts.values()) == pytest.approx(merged.n_seen, rel=1e-5)
    assert adjusted_rand(truth, merged.predict_many(points)) > 0.99
    assert learned_state(first) == before
    merged.learn_many(points)
    assert (merged.n_seen, merged.n_clusters) == (5400, 3)


def test_merge_refuses_models_that_differ():
    with pytest.raises(ValueError, match="differ in eps"):
        CHC.merge([CHC(), CHC(eps=1)])
    with pytest.raises(ValueError, match="feature 1 is new"):
        CHC.merge([learned([[1]]), learned([[1, 2]])])


def test_dask_on_two_worker_processes():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster, distributed.Client(cluster):
        for name, by_cluster in ("moons", False), ("blobs", True), ("rings", True):
            points, truth = shape(name, 30_000)
            if by_cluster:
                points, truth = points[np.argsort(truth)], np.sort(truth)
            array = dask.array.from_array(points, chunks=(5000, 1))
            model = chc_stream.dask.fit(array)
            labels = chc_stream.dask.predict(model, array)
            alone = adjusted_rand(truth, learned(points).predict_many(points))
            assert adjusted_rand(truth, labels.compute()) > alone - 0.03
            assert len(pickle.dumps(model)) < points.nbytes / 2
        frame = dask.dataframe.from_pandas(pd.DataFrame(points, columns=["x", "y"]), npartitions=3)
        series = chc_stream.dask.predict(chc_stream.dask.fit(frame), frame).compute()
        assert adjusted_rand(truth, series.sort_index()) > 0.97
