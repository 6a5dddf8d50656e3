"""Every container gives the same points, or is refused with a reason."""

from collections import namedtuple
from decimal import Decimal
from fractions import Fraction
from types import MappingProxyType

import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from chc_stream import CHC, validity
from tests.samples import blobs, learned, learned_state

POINTS, TRUTH = blobs([(0, 9), (9, 0)], 20)
FRAMES = {
    "pandas": pd.DataFrame,
    "pandas, nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas, Arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas, objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas, categories": lambda columns: pd.DataFrame(columns, dtype="category"),
    "Polars": pl.DataFrame,
    "Polars, lazy": pl.LazyFrame,
    "Arrow table": pa.table,
    "Arrow batch": pa.record_batch,
    "Arrow reader": lambda columns: pa.table(columns).to_reader(),
    "Arrow dictionaries": lambda columns: pa.table(
        {name: pa.array(cells).dictionary_encode() for name, cells in columns.items()}
    ),
    "Dask": lambda columns: dask.dataframe.from_pandas(pd.DataFrame(columns), npartitions=2),
    "records": lambda columns: pd.DataFrame(columns).to_records(index=False),
}
frames = pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
NOT_NUMBERS = [
    np.array([1, 2j]),
    np.array([1, 2], "datetime64[ns]"),
    np.array([1, 2], "timedelta64[ns]"),
    np.array(["1", "2"]),
]
not_numbers = pytest.mark.parametrize("cells", NOT_NUMBERS, ids=lambda cells: str(cells.dtype))


@frames
def test_named_columns_are_matched_by_name(frame):
    a, b = POINTS.T.tolist()
    model = learned(frame({"a": a, "b": b}))
    assert learned_state(model) == learned_state(learned(pd.DataFrame({"a": a, "b": b})))
    labels = np.asarray(model.predict_many(frame({"b": b, "a": a})))
    assert labels.tolist() == model.predict_many(POINTS).tolist()
    assert labels[0] != labels[-1]
    with pytest.raises(ValueError, match="feature 'b' is missing, feature 'c' is new"):
        model.predict_many(frame({"a": a, "c": b}))


class UnknownFrame:
    columns = ("b", "a")

    def __array__(self, dtype=None, copy=None):
        return POINTS


@pytest.mark.parametrize(
    "X",
    [
        UnknownFrame(),
        pl.Series([{"b": 1.0, "a": 2.0}]),
        [{"b": 1, "a": 2}],
        [[1, 2], pd.Series({"b": 1, "a": 2})],
        [namedtuple("Row", "b a")(1, 2)],
        list(np.ones(1, [("b", float), ("a", float)])),
    ],
    ids=["unknown", "struct", "dicts", "series", "named tuples", "records"],
)
def test_names_that_cannot_be_read_are_not_dropped(X):
    with pytest.raises(ValueError, match="name"):
        learned(pd.DataFrame(POINTS, columns=["a", "b"])).predict_many(X)


def test_a_name_given_twice_is_refused():
    frame = pd.DataFrame([[1, 2]], columns=["a", "a"])
    with pytest.raises(ValueError, match="'a'"):
        CHC().learn_many(frame)
    with pytest.raises(ValueError, match="'a'"):
        CHC().learn_many(pa.record_batch([[1], [2]], names=["a", "a"]))
    with pytest.raises(ValueError, match="'a' is given twice"):
        CHC().learn_one(frame.iloc[0])


@pytest.mark.parametrize("row", [{1, 2}, b"12", "12", 12, np.array(12)], ids=repr)
def test_a_row_must_be_a_sequence(row):
    with pytest.raises(ValueError, match=r"row 1 is .* not a sequence"):
        CHC().learn_many([np.ones(2), row])


@frames
@pytest.mark.parametrize("value", [1, 1.5, True])
def test_a_null_is_refused_by_name(frame, value):
    model = CHC()
    with pytest.raises(ValueError, match="row 0, feature 'b'"):
        model.learn_many(frame({"a": [1, 2, 3], "b": [None, value, value]}))
    assert model.n_seen == 0


@pytest.mark.parametrize(
    "w",
    [
        np.ma.array([1, 2], mask=[False, True]),
        [1, np.ma.masked],
        [1, None],
        [1, [2]],
        pd.Series([1, None], dtype="Int64"),
        pd.Series([1, None], dtype="category"),
        pl.Series([1, None]),
        pa.array([1, None]),
        pa.array([1, None]).dictionary_encode(),
        pa.chunked_array([[1, None]]).dictionary_encode(),
    ],
    ids=lambda w: type(w).__name__,
)
def test_a_missing_weight_is_refused(w):
    with pytest.raises(ValueError, match="row 1, w"):
        CHC().learn_many([[1], [2]], w)
    with pytest.raises(ValueError, match="row 1, w"):
        validity.evaluate([[1], [2]], ["AB"], w)


@pytest.mark.parametrize("kind", [list, np.array, np.ma.array, pd.Series, pl.Series, pa.array])
def test_weights_come_in_any_container(kind):
    model = CHC(eps=1, threshold=0.5)
    model.learn_many([[0], [9]], kind([2, 3]))
    assert list(model.sub_counts.values()) == [2, 3]


@not_numbers
@pytest.mark.parametrize("others", [0, 20])
def test_what_only_converts_to_a_number_is_refused_in_a_point(cells, others):
    model, good = CHC(), dict.fromkeys(["a", "b", *range(others)], 1.0)
    for _ in range(2):  # the first point takes another path
        for value in cells[1], np.array(cells[1]):
            for x in good | {"b": value}, good | {"a": 1, "b": value}:
                for call in model.learn_one, model.predict_one:
                    with pytest.raises(ValueError, match="feature 'b'"):
                        call(x)
            with pytest.raises(ValueError, match=r"^w "):
                model.learn_one(good, value)
        model.learn_one(good)
    assert model.n_seen == 2


@not_numbers
def test_what_only_converts_to_a_number_is_refused_in_a_batch(cells):
    column = cells[:, None]
    for X in column, np.ma.array(column), list(column), pd.DataFrame({0: cells}):
        with pytest.raises(ValueError, match="row 0, feature 0"):
            CHC().learn_many(X)
    for w in cells, list(cells), pd.Series(cells):
        with pytest.raises(ValueError, match="row 0, w"):
            CHC().learn_many([[1], [2]], w)


@pytest.mark.parametrize(
    "one", [1, True, np.True_, np.uint8(1), np.float32(1), np.float64(1), Decimal(1), Fraction(1)]
)
def test_every_real_number_is_taken(one):
    model = CHC(eps=1, threshold=0.5)
    model.learn_one({"a": one, "b": 2.0})
    model.learn_one({"a": one, "b": 2.0}, one)
    model.learn_many([[one, 2.0]], [one])
    assert (model.sub_centers, model.sub_counts) == ({0: {"a": 1, "b": 2}}, {0: 3})


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("last", [np.float32([0.5]), np.int8([-1]), [True], [Decimal("0.5")]])
def test_columns_of_different_types_keep_their_values(frame, last):
    columns = {"a": np.int64([2**40 + 1]), "b": np.uint64([2**63]), "c": last}
    [center] = learned(frame(columns)).sub_centers.values()
    assert center == {name: float(cells[0]) for name, cells in columns.items()}


@pytest.mark.parametrize("kind", [pd.Series, MappingProxyType])
@pytest.mark.parametrize("sparse", [False, True])
def test_any_mapping_is_a_point(kind, sparse):
    model, plain = CHC(sparse=sparse), CHC(sparse=sparse)
    assert model.predict_one(kind({"a": 1, "b": 2})) == -1
    for i, (a, b) in enumerate(POINTS):
        x = {"b": b, "a": a} if i % 2 else {"a": a, "b": b}
        model.learn_one(kind(x))
        plain.learn_one(x)
    assert learned_state(model) == learned_state(plain)
    assert model.predict_one(kind(x)) == plain.predict_one(x) >= 0
    assert model.debug_one(kind(x)) == plain.debug_one(x)


@pytest.mark.parametrize("x", [[1, 2], np.ones(2), pl.Series([1, 2]), 1, None])
def test_a_point_needs_names(x):
    for model in CHC(), learned(POINTS):
        for call in model.learn_one, model.predict_one:
            with pytest.raises(ValueError, match="must be a dict"):
                call(x)
