"""`chc stream`: times, scores, distances and events."""

import json
import re
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from chc_stream import CHC
from tests.samples import blobs, dicts, learned_state, three_blobs
from tests.test_cli import CHC_COMMAND, GIVEN, ROWS, stream, table

START = datetime(2024, 5, 1)


def events_in(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


@pytest.mark.parametrize("start", [START, START.replace(tzinfo=UTC), 1_700_000_000.5])
def test_a_timed_stream_learns_and_reports_as_the_learner_does(tmp_path, start):
    minute = 60 if isinstance(start, float) else timedelta(minutes=1)
    rows = [[str(start + i * minute), x, y] for i, (x, y, _) in enumerate(ROWS)]
    names, state, log = ["t", "x", "y"], tmp_path / "state", tmp_path / "events"
    options = ["--time", "t", "--state", state, "--events", log]
    stream(table(rows[:70], names), "--half-life", "6h", "--scale", *options)
    assert "give --time" in stream(table(rows[70:], names), "--state", state).stderr
    stream(table(rows[70:], names), *options)
    model = CHC(half_life=timedelta(hours=6), scale=True)
    for i, (_, x, y) in enumerate(rows):
        model.learn_one({"x": float(x), "y": float(y)}, t=start + i * minute)
    assert learned_state(CHC.load(state)) == learned_state(model)
    times = [e.time if isinstance(start, float) else e.time.isoformat() for e in model.events]
    assert times and [event["time"] for event in events_in(log)] == times


def test_a_row_with_no_time_is_labelled_and_not_learned():
    result = stream("t,x\n0,0\n,0\nNA,9\n5,9\n", "--time", "t", "--half-life", "1h", *GIVEN)
    assert result.stdout.split() == ["0", "0", "-1", "1"]
    assert "no time, which were not learned: 2" in result.stderr


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        ("01/02/2024", ["--time", "t"], "line 3: --time takes .*'01/02/2024'"),
        ("1700000000000", ["--time", "t"], "line 3: .*milliseconds"),
        ("2024-05-02T00:00Z", ["--time", "t"], "line 3: .*with a zone"),
        ("", ["--time", "when"], "--time: no column 'when'"),
        ("", ["--half-life", "6h"], "give --time"),
        ("", ["--half-life", "soon"], "a span such as"),
        ("", ["--scale", "--metric", "cosine"], "--scale would distort"),
    ],
)
def test_a_mistake_is_named(cell, options, message):
    result = stream(f"t,x\n2024-05-01,1\n{cell},2\n", *options)
    assert result.returncode and re.search(message, result.stderr)
    assert "Traceback" not in result.stderr


def test_scores_follow_the_labels_and_change_none():
    text = table([*ROWS, ["5", "3", "odd"], ["", "", "empty"]])
    labels, scores = zip(
        *(a.split(",") for a in stream(text, "--score").stdout.split()), strict=True
    )
    assert list(labels) == stream(text).stdout.split()
    *usual, odd, empty = scores
    assert max(map(float, usual[60:])) < float(odd) and not empty


def test_a_resumed_stream_keeps_its_metric(tmp_path):
    options = ["--eps", 100, "--threshold", 0.4, "--state", tmp_path / "state"]
    stream("lon,lat\n179.9,-17\n100,35\n", "--metric", "haversine", *options)
    result = stream("lon,lat\n-179.9,-17\n-179.95,\n0,91\n", *options)
    assert result.stdout.split() == ["0", "0"] and "line 4: feature 'lat'" in result.stderr


def test_a_birth_between_checkpoints_is_written_when_input_pauses(tmp_path):
    points = [*three_blobs(1000)[0].tolist(), *blobs([(30, 30)], 60)[0].tolist()]
    model = CHC()
    for x in dicts(points):
        model.learn_one(x)
    expected = model.events
    assert expected[-1].at > 1000
    log, pipes = tmp_path / "events", {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*CHC_COMMAND, "stream", "--events", log], **pipes, text=True) as process:
        # The answer to a last row of gaps, which is not learned, shows that the pause is over.
        for line in [*(f"{x},{y}" for x, y in points[: expected[-1].at]), ","]:
            print(line, file=process.stdin, flush=True)
            process.stdout.readline()
        written = events_in(log)
    assert [(e["at"], e["label"]) for e in written] == [(e.at, e.label) for e in expected]
