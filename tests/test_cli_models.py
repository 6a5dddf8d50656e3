"""`chc cluster --save` and `chc predict`; categories; Parquet and spreadsheets."""

import io
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from chc_ref.scores import adjusted_rand
from chc_stream import CHC
from chc_stream.cli import main
from tests import test_cli
from tests.samples import learned
from tests.test_cli import EXPECTED, POINTS, ROWS, labels, stream, table

chc = test_cli.chc  # the fixture


def shops(n, seed):
    """Three kinds of shop, with long-tailed takings, a city, and a few gaps."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=n)
    frame = pd.DataFrame({"name": [f"Shop {i}" for i in range(n)]})
    frame["city"] = np.array(["Leeds", "York", "Bath"])[kind]
    frame["spend"] = (np.array([100, 1500, 20_000])[kind] * rng.lognormal(0, 0.35, n)).round(2)
    frame["rating"] = rng.normal(np.array([2, 5, 3])[kind], 0.2).round(2)
    frame.loc[frame.index[5::50], "rating"] = np.nan
    return frame, kind


def predict(*arguments):
    return CliRunner().invoke(main, ["predict", *arguments], catch_exceptions=False)


def added(result, name="cluster"):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout))[name].to_numpy()


OPTIONS = [[], ["--no-scale"], ["--k", "5"], ["--columns", "city,spend,rating"]]
OPTIONS += [["--scale", "--eps", "0.3", "--threshold", "0.2"], ["--metric", "cosine"]]


@pytest.mark.parametrize("options", OPTIONS, ids=" ".join)
def test_a_saved_model_gives_each_row_its_first_label_through_every_door(chc, options):
    march, _ = shops(2500, 0)
    first = chc(march.to_csv(index=False), "--save", "m.chc", "--score", *options)
    again = predict("m.chc", "table.csv", "--score")
    assert again.stdout == first.stdout and added(first)[0] == 0

    march[::-1][["rating", "spend", "city"]].assign(extra=1.5).to_csv("other.csv", index=False)
    assert (added(predict("m.chc", "other.csv"))[::-1] == added(first)).all()

    model, whole = CHC.load("m.chc"), march.dropna()
    features = whole[["rating", "spend", *["city"] * ("--columns" in options)]]
    expected = added(first)[whole.index].tolist()
    assert model.predict_many(features).tolist() == expected
    assert [*map(model.predict_one, features[:20].to_dict("records"))] == expected[:20]
    answers = stream(whole[:5].to_csv(index=False), "--state", "m.chc").stdout.split()
    assert [*map(int, answers)] == expected[:5] and CHC.load("m.chc").n_seen == 2505


def test_next_months_rows_get_this_months_labels(chc):
    (march, kinds), (april, new_kinds) = shops(900, 0), shops(300, 1)
    result = chc(march.to_csv(index=False), "--save", "m.chc")
    april.to_csv("april.csv", index=False)
    found = np.r_[added(result), added(predict("m.chc", "april.csv"))]
    assert adjusted_rand(np.r_[kinds, new_kinds], found) > 0.95
    assert "logs of the long-tailed spend" in result.stderr
    assert CHC.load("m.chc").predict_one({"spend": -20_000, "rating": 2}) == -1
    spends = sorted(center["spend"] for center in CHC.load("m.chc").centers.values())
    assert spends == pytest.approx([100, 1500, 20_000], rel=0.1)


def test_a_missing_column_is_named_and_every_file_stays_whole(chc):
    chc(table(), "--save", "m.chc", "-o", "out.csv")
    before = {path: path.read_bytes() for path in (Path("m.chc"), Path("out.csv"))}
    Path("new.csv").write_text(table(names=["x", "why", "kind"]))
    failures = {
        "no column 'y'": predict("m.chc", "new.csv", "-o", "out.csv"),
        "m.chc would be overwritten": predict("m.chc", "table.csv", "-o", "m.chc"),
        "not a saved chc model": predict("table.csv", "new.csv", "-o", "out.csv"),
        "cannot change": predict("m.chc", "table.csv", "--columns", "x"),
        "table.csv would be overwritten": chc(table(), "--save", "table.csv"),
        "writes CSV": chc(table(), "-o", "out.xlsx"),
        "line 122": chc(table() + "1,2o,a\n", "--save", "m.chc", "-o", "out.csv"),
    }
    for message, result in failures.items():
        assert result.exit_code == 1 and message in result.stderr
    assert {path: path.read_bytes() for path in before} == before
    assert len(list(Path().iterdir())) == 4


def test_a_model_that_learned_an_array_takes_the_columns_in_order(chc):
    (model := learned(POINTS)).save("m.chc")
    Path("t.csv").write_text(table())
    expected = model.predict_many(POINTS).tolist()
    assert added(predict("m.chc", "t.csv")).tolist() == expected
    assert [*map(int, stream(table(), "--state", "m.chc").stdout.split())] == expected
    assert "has 2 features" in predict("m.chc", "t.csv", "--columns", "x").stderr


def test_categories_are_features_and_are_named(chc):
    march, kinds = shops(600, 0)
    result = chc(march.to_csv(index=False), "--columns", "city,rating", "--save", "m.chc")
    assert adjusted_rand(kinds, added(result)) > 0.95
    assert len(re.findall(r"often city=\w+ \(100%\)", result.stderr)) == 3
    Path("new.csv").write_text("city,rating\nHull,5\nYork,5\n")
    assert "Unknown categories: 'Hull' (1)" in predict("m.chc", "new.csv").stderr
    assert added(predict("m.chc", "new.csv"))[1] == added(result)[kinds.tolist().index(1)]
    assert "over 200 different" in chc(march.to_csv(index=False), "--columns", "name").stderr
    assert "holds text" in stream(table(), "--columns", "x,kind").stderr


@pytest.mark.parametrize(
    ("name", "module"), [("t.parquet", "pyarrow"), ("t.xlsx", "python_calamine")]
)
def test_parquet_and_spreadsheets_read_as_csv_does(chc, name, module, monkeypatch):
    frame = pd.read_csv(io.StringIO(table())).assign(id=range(120), note='a,\n"b"')
    frame.loc[1, "kind"], frame.loc[2, "y"] = "@SUM(A1)", np.nan
    (frame.to_parquet if module == "pyarrow" else frame.to_excel)(
        saved := io.BytesIO(), index=False
    )
    result = chc(saved.getvalue(), name=name)
    frame.loc[1, "kind"] = "'@SUM(A1)"
    assert result.stdout == chc(frame.to_csv(index=False)).stdout
    assert [*map(str, added(result))] == EXPECTED
    assert chc(saved.getvalue()[:-40], name=name).exit_code == 1
    monkeypatch.setitem(sys.modules, module, None)
    assert re.search(r"\[(parquet|excel)\]", chc(saved.getvalue(), name=name).stderr)


@pytest.mark.parametrize("marker", ["$null$", "missing", "n. d."])
def test_any_word_among_numbers_is_a_gap(chc, marker):
    rows = [[x, marker if i % 4 == 0 else y, kind] for i, (x, y, kind) in enumerate(ROWS)]
    rows[0][0] = marker
    result = chc(table(rows))
    assert adjusted_rand(added(result)[1:], EXPECTED[1:]) > 0.94
    assert f"Words taken for gaps: {marker!r} (31)" in result.stderr


def test_rows_that_always_lack_some_features_get_clusters_of_their_own(chc):
    rng, network = np.random.default_rng(0), np.arange(900) % 3
    places = rng.normal(np.array([(0, 0), (30, 0), (0, 30)])[network], 1)
    frame = pd.DataFrame(places, columns=["a", "b"]).assign(c=rng.normal(0, 3, 900))
    frame.loc[network == 2, "c"] = np.nan
    assert adjusted_rand(network, added(chc(frame.to_csv(index=False)))) > 0.95
    answers = stream(frame.to_csv(index=False)).stdout.split()
    assert adjusted_rand(network[300:], answers[300:]) > 0.9


def test_a_bom_and_windows_line_ends_come_back(chc):
    def windows(text):
        return b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()

    assert chc(windows(table())).stdout_bytes == windows(chc(table()).stdout)


def test_its_own_output_clusters_as_the_input_did(chc):
    result = chc(chc(table(), "--score").stdout)
    assert labels(result) == EXPECTED and "Features: x, y." in result.stderr
    assert "Features: x, score." in chc(table(names=["x", "score", "kind"])).stderr


def test_a_difference_in_the_last_digit_is_none(chc):
    rows = [[*row[:2], repr(0.1 + 0.2 if i % 2 else 0.3)] for i, row in enumerate(ROWS)]
    for options in [], ["--scale"]:
        assert labels(chc(table(rows), *options)) == labels(chc(table(), *options))


def test_ids_without_a_header_and_codes_with_letters_are_no_features(chc):
    ids = np.random.default_rng(0).integers(10**9, 10**10, len(ROWS))
    rows = [
        [str(n), *row, f"{n % 9000}{'AB' * int(n % 5 == 0)}"]
        for n, row in zip(ids, ROWS, strict=True)
    ]
    result = chc(table(rows, None))
    assert labels(result) == EXPECTED and "1 (ids), 4 (text), 5 (text)" in result.stderr


def test_dates_in_digits_are_dates(chc):
    rows = [[f"2024{1 + i // 28:02}{1 + i % 28:02}", x, y] for i, (x, y, _) in enumerate(ROWS)]
    stream(table(rows, "txy"), "--time", "t", "--half-life", "7d", "--state", "m.chc")
    assert sum(CHC.load("m.chc").sub_counts.values()) == pytest.approx(10, abs=1)


@pytest.mark.parametrize("names", [["x", "y", "kind"], ["x", "y", '"what\nkind"']])
def test_a_stream_takes_a_line_break_in_its_first_row(names):
    rows = [[*ROWS[0][:2], '"one,\ntwo"'], *ROWS[1:]]
    assert stream(table(rows, names)).stdout == stream(table()).stdout != ""
