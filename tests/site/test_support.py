"""The helpers that build the site, and the lesson's references to the code."""

import re
from operator import attrgetter
from pathlib import Path

import pytest

import chc_ref
from docs.support import charts, lesson, runtime

ROOT = Path(__file__).parents[2]


def test_a_chart_shows_a_row_or_a_column_as_text(tmp_path, monkeypatch):
    monkeypatch.setattr(charts, "RESULTS", tmp_path)
    table = "| Set | CHC | <b> |\n|---|---|---|\n| **one** | 1,000 | 250 (3) |\n| two | -1 | 500 |"
    (tmp_path / "made.md").write_text(f"{table}\n\nOn some machine.\n")

    def drawn(**choice):
        chart = charts.bars("made", "Caption", **choice)
        return re.findall(r'class="(\w+)"><dt>(.*?)</dt><dd style="--share: (.*?)">', chart)

    assert drawn(row="one") == [("ours", "CHC", "1.000"), ("other", "&lt;b&gt;", "0.250")]
    assert drawn(column="CHC", only=["two", "one"], ours="one") == [
        ("other", "two", "0.000"),
        ("ours", "one", "1.000"),
    ]
    with pytest.raises(KeyError, match="three"):
        drawn(row="three")


def test_without_npm_the_build_goes_on(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert runtime.fetch(tmp_path / "pyodide") is False


def test_a_runtime_with_the_wrong_checksum_is_refused(tmp_path):
    (tmp_path / "other.tgz").write_bytes(b"something else")
    with pytest.raises(OSError, match="checksum"):
        runtime.unpack(tmp_path / "other.tgz", tmp_path / "pyodide")


def test_the_lesson_can_be_worked_from_its_own_tables():
    def rows(table):
        return [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]

    eps = lesson.LESSON.eps
    weights = {}
    for _, *cells in rows(lesson.winners()):
        winners = {j: float(cell.strip("[]*")) for j, cell in enumerate(cells) if cell[0] in "[*"}
        if (d := max(winners.values())) <= 2.5 * eps:
            weights[str(tuple(winners))] = weights.get(str(tuple(winners)), 0) + eps / d
    shown = {link: float(weight) for link, weight, *_ in rows(lesson.verdicts())}
    assert shown == pytest.approx(weights, abs=0.01)
    assert {verdict for *_, verdict in rows(lesson.verdicts())} == {"merged", "kept apart"}


def test_the_exercises_use_the_lessons_points():
    text = (ROOT / "docs" / "how-it-works.md").read_text(encoding="utf-8")
    assert f"points = {lesson.POINTS}" in text


def test_the_table_from_paper_to_code_names_what_exists():
    text = (ROOT / "docs" / "how-it-works.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (?:CHC|DSV) .* \| `(.*)` \| `(.*)` \|$", text, re.MULTILINE)
    assert rows
    tests = "".join(
        (ROOT / "tests" / name).read_text() for name in ("test_reference.py", "test_dsv.py")
    )
    for function, test in rows:
        assert callable(attrgetter(function)(chc_ref))
        assert f"def {test}(" in tests
