"""`chc cluster`: what it says of the clusters, its scores, and its distances."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest

from chc_ref.scores import adjusted_rand
from chc_stream.imputation import fill_gaps
from tests import test_cli
from tests.marks import known_miss, on_most_seeds
from tests.samples import blobs, learned, shuffled
from tests.test_cli import EXPECTED, ROWS, changed, table

chc = test_cli.chc  # the fixture


def written(points, names):
    return table([[f"{v:.10g}" for v in row] for row in points], names)


def column(result, j=-1):
    assert result.exit_code == 0, result.stderr
    return [line.split(",")[j] for line in result.stdout.splitlines()[1:]]


def summary(**dialect):
    return list(csv.DictReader(Path("s.csv").read_text().splitlines(), **dialect))


@on_most_seeds()
def test_the_summary_is_in_the_files_units_largest_first(chc, seed):
    points, _ = blobs([(0, 0), (0, 5), (5, 0)], 60, seed=seed)
    points = points[20:-10] * [1, 1000] + [100, 0]
    result = chc(written(points, ["mm", "g"]), "--summary", "s.csv")
    found = np.array(column(result))
    assert "Standardised" in result.stderr
    assert [row["cluster"] for row in summary()] == ["1", "2", "0"]
    for row in summary():
        members = points[found == row["cluster"]]
        assert int(row["rows"]) == len(members)
        assert [float(row["mean mm"]), float(row["mean g"])] == pytest.approx(members.mean(axis=0))
        assert row["set apart by"] in result.stderr
    assert re.match(r"high g \([45],\d\d\d\), low mm \(\d+\.\d\d\)", summary()[0]["set apart by"])


def test_no_cell_of_the_summary_is_a_formula(chc):
    chc(table(names=["=1+1", "@SUM(A1)", "kind"]), "--summary", "s.csv")
    cells = [cell for row in summary() for cell in (*row, row["set apart by"])]
    assert "mean =1+1" in cells and all(cell[0].isalpha() for cell in cells if cell)


def test_decimal_commas_come_back_as_such(chc):
    result = chc(table(delimiter=";").replace(".", ","), "--score", "--summary", "s.csv")
    assert re.search(r";0;0,\d{4}$", result.stdout.splitlines()[1])
    assert summary(delimiter=";")[0]["share"] == "0,333333"


@pytest.mark.parametrize("path", ["table.csv", "./out.csv", "nowhere/s.csv"])
def test_a_summary_that_cannot_be_written_costs_nothing(chc, path):
    Path("out.csv").write_text("old")
    result = chc(table(), "-o", "out.csv", "--summary", path)
    assert result.exit_code == 1 and path in result.stderr
    assert (Path("out.csv").read_text(), Path("table.csv").read_text()) == ("old", table())


def test_the_odd_row_scores_highest(chc):
    rows = [*ROWS, ["5", "3", "odd"], [ROWS[0][0], "", "gap"], ["", "", "empty"]]
    result = chc(table(rows, ["x", "y", "score"]), "--score")
    *scores, odd, gap, empty = column(result)
    assert result.stdout.startswith("x,y,score,cluster,score_\n")
    assert column(result, -2)[: len(ROWS)] == EXPECTED
    assert 0 < float(gap) < float(odd) <= 1 and max(map(float, scores)) < float(odd) and not empty


def card_customers(n, seed):
    """Five habits, blurred by wealth: amounts that are often zero and at times huge."""
    rng = np.random.default_rng(seed)
    habit = rng.integers(5, size=n)
    # The monthly chance of a purchase, an instalment and a cash advance.
    chances = np.array([[1, 1, 30], [2, 70, 1], [30, 2, 2], [55, 65, 2], [25, 40, 35]])[habit] / 100
    months = rng.binomial(12, rng.beta(4 * chances, 4 * (1 - chances)))
    wealth = rng.lognormal(0, 0.6, (n, 1))
    spent = months * [110, 50, 330] * wealth * rng.lognormal(0, 0.8, (n, 3))
    others = [900, 3000, 1200, 300] * wealth * rng.lognormal(0, 0.8, (n, 4))
    counts = np.round(months * rng.lognormal(0.5, 0.6, (n, 3)))
    return np.c_[spent, spent[:, :2].sum(axis=1), months / 12, counts, others], habit


@on_most_seeds()
def test_k_cuts_card_customers_into_useful_segments_that_hold_still(chc, seed):
    points, habit = card_customers(4000, seed)
    names = [f"f{j}" for j in range(points.shape[1])]
    found = np.array(column(chc(written(points, names), "--k", 5)), int)
    assert np.bincount(found[found >= 0], minlength=5).min() > 200 and (found < 0).mean() < 0.03
    assert adjusted_rand(found[40:], column(chc(written(points[40:], names), "--k", 5))) > 0.8
    assert adjusted_rand(found, habit) > 0.5


@on_most_seeds()
def test_spending_of_like_spreads_makes_a_handful_of_clusters_at_most(chc, seed):
    rng = np.random.default_rng(seed)
    logs = rng.normal(8, 1.1, (440, 6)) + np.outer(rng.normal(size=440), [0, 0.8, 0.9, 0, 1.2, 0.3])
    result = chc(written(np.exp(logs).round(), "abcdef"))
    assert "logs" in result.stderr and len(set(column(result))) <= 5


@on_most_seeds()
def test_true_groups_of_amounts_are_found(chc, seed):
    """Each of eight kinds of buyer spends its own sums, and nothing on one thing of the four."""
    rng, kind = np.random.default_rng(seed), np.arange(1600) % 8
    sums = np.array([np.roll([0, 1, big, 300], i) for i in range(4) for big in (10, 3000)])
    points = sums[kind] * rng.lognormal(0, 0.2, (1600, 4)) * [1, 1, 1, 100]
    result = chc(written(points, "abcd"))
    assert adjusted_rand(column(result), kind.tolist()) > 0.95


@known_miss("the rows with a zero may be parted from their groups")
@on_most_seeds()
def test_zeros_in_one_column_do_not_hide_true_groups(chc, seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(8, size=3000)
    amounts = np.exp(rng.normal(rng.normal(6, 1.5, (8, 6))[truth], 0.25)) * [1, 1, 1, 1, 1, 100]
    amounts[rng.random(3000) < 0.2, 2] = 0
    result = chc(written(amounts, "abcdef"))
    assert adjusted_rand(column(result), truth.tolist()) > 0.8


def test_logs_yield_to_scale_and_k_is_met(chc):
    content = written(card_customers(2000, 0)[0], [f"f{j}" for j in range(14)])
    assert "logs" not in chc(content, "--scale").stderr
    assert " 8 clusters" in chc(content, "--k", 8).stderr


@on_most_seeds()
def test_one_long_tailed_cloud_stays_one_cluster(chc, seed):
    points = np.random.default_rng(seed).lognormal(0, 1, (2000, 4)) * [1, 1, 100, 100]
    assert re.search(
        " 1 cluster,.*\n.*no separate groups.*--k", chc(written(points, "abcd")).stderr
    )


@on_most_seeds()
def test_cosine_goes_by_direction_and_is_not_scaled(chc, seed):
    points, truth = shuffled(*blobs([(1, 0, 0), (1, 1, 0)], 80, 0.01, seed), seed)
    points *= np.random.default_rng(seed).uniform(1, 100, (len(points), 1))
    result = chc(written(points, "xyz"), "--metric", "cosine")
    assert adjusted_rand(column(result), truth.tolist()) > 0.95
    assert "Standardised" not in result.stderr


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_haversine_joins_both_sides_of_longitude_180(chc, order):
    places = np.array([(-17, 179.9), (-17, -179.9), (35, 60), (35, 60.1)])[:, order]
    options = ["--metric", "haversine", "--eps", 100, "--threshold", 0.4, "--summary", "s.csv"]
    result = chc(written(places, [["lat", "lon"][j] for j in order]), *options)
    assert column(result) == ["0", "0", "1", "1"]
    assert abs(float(summary()[0]["mean lon"])) == pytest.approx(180)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (changed(5, 0, "91"), ["haversine"], "line 7: feature 'x' is the latitude"),
        (table([*ROWS, ["0", "0", "a"]]), ["cosine"], "line 122: .* zero vector"),
        (table(), ["haversine", "--exclude", "y"], "two features.*--columns"),
        (table(), ["cosine", "--scale"], "--scale would distort --metric cosine"),
    ],
    ids=range(4),
)
def test_what_a_metric_cannot_take_is_named(chc, content, options, message):
    result = chc(content, "--metric", *options)
    assert result.exit_code and re.search(message, result.stderr) and not result.stdout


@pytest.mark.parametrize(
    ("parameters", "centers", "point", "expected"),
    [
        ({}, [(0, 0, 1), (1, 1000, 2)], (1, 400, np.nan), 1),
        ({"scale": True}, [(0, 0, 1), (1, 1000, 2)], (1, 400, np.nan), 2),
        ({"metric": "cosine"}, [(1, 1, 0), (0.1, 0, 1)], (40, 9, np.nan), 410),
        ({"metric": "haversine"}, [(10, -179), (50, 100)], (np.nan, 179), 10),
    ],
)
def test_a_gap_is_filled_by_the_models_own_measure(parameters, centers, point, expected):
    model = learned(np.array(centers * 50, float), **parameters)
    state, _ = model.view()
    [filled] = fill_gaps(np.array([point]), state.space, state.summary.table.centers)
    assert filled[np.isnan(point)] == pytest.approx([expected])
