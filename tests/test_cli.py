import gzip
import json
import re
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import chc_ref
from chc_stream import CHC
from chc_stream.cli import main
from tests.samples import blobs, learned_state, shuffled

EXAMPLES = Path(__file__).parent.parent / "docs" / "examples"
CHC_COMMAND = [sys.executable, "-c", "from chc_stream.cli import main; main()"]
POINTS, TRUTH = shuffled(*blobs([0, 5, 10], 40))
ROWS = [[f"{x:.4f}", f"{y:.4f}", "abc"[label]] for (x, y), label in zip(POINTS, TRUTH, strict=True)]
NAMES = ["x", "y", "kind"]
EXPECTED = [str(list(dict.fromkeys(TRUTH)).index(label)) for label in TRUTH]


def table(rows=ROWS, names=NAMES, delimiter=","):
    return "".join(delimiter.join(row) + "\n" for row in [names, *rows] if row)


def changed(row, column, cell):
    rows = [list(each) for each in ROWS]
    rows[row][column] = cell
    return table(rows)


@pytest.fixture
def chc(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(content, *options, command="cluster", name="table.csv"):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return CliRunner().invoke(main, [command, name, *options], catch_exceptions=False)

    return run


def labels(result):
    assert result.exit_code == 0, result.stderr
    return [line[-1] for line in result.stdout.splitlines() if line[-1].isdigit()]


def test_every_row_comes_back_with_its_label(chc):
    result = chc(table())
    rows = [[*row, label] for row, label in zip(ROWS, EXPECTED, strict=True)]
    assert result.stdout == table(rows, [*NAMES, "cluster"])
    assert "Features: x, y." in result.stderr and "3 clusters" in result.stderr


def test_given_parameters_give_the_references_labels(chc):
    points = [[float(x), float(y)] for x, y, _ in ROWS]
    output = chc(table(), "--eps", "0.15", "--threshold", "0.4").stdout.splitlines()[1:]
    assert [int(row.split(",")[-1]) for row in output] == chc_ref.cluster(points, 0.15, 0.4).labels


SAVED = {
    "semicolons": table(delimiter=";").replace(".", ","),
    "semicolons, no header": table([r[:2] for r in ROWS], None, ";").replace(".", ","),
    "tabs": table(delimiter="\t"),
    "spaces": table(delimiter=" "),
    "aligned": "".join(f"{x:>9}{y:>9}{kind:>6} \n" for x, y, kind in [NAMES, *ROWS]),
    "padded": table(delimiter=", "),
    "bom and crlf": "\ufeff" + table().replace("\n", "\r\n"),
    "quotes": table([[f'"{cell}"' for cell in row] for row in ROWS]),
    "cell of two lines": changed(3, 2, '"one,\n""two"" lines"'),
    "no header": table(names=None),
    "title": "Survey, 2020\n\n" + table(),
    "padded title": "Survey,,\n,,\n" + table(),
    "comment": "# made today\n" + table(names=None),
    "empty rows": table().replace("a\n", "a\n\n,,\n"),
    "no last newline": table().rstrip(),
    "trailing delimiter": table().replace("\n", ",\n"),
    "row numbers": table([[str(i), *row] for i, row in enumerate(ROWS)], ["", *NAMES]),
    "ids": table([[str(i * 37 % 1000), *row] for i, row in enumerate(ROWS)], ["user_id", *NAMES]),
    "dates": table([["2020-01-31", *row] for row in ROWS], ["day", *NAMES]),
    "one column": table([row[:1] for row in ROWS], ["x"]),
    "repeated names": table(names=["x", "x", "cluster"]),
    "minus sign": table().replace("-", "−"),
}


@pytest.mark.parametrize("form", SAVED)
def test_tables_as_people_save_them(chc, form):
    assert labels(chc(SAVED[form])) == EXPECTED


def test_gzip_in_and_out(chc):
    chc(gzip.compress(table().encode()), "-o", "out.csv.gz", name="table.csv.gz")
    assert gzip.decompress(Path("out.csv.gz").read_bytes()).decode() == chc(table()).stdout


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (changed(5, 1, ""), "line 7, column 'y': the cell is empty"),
        (changed(0, 0, "oops"), "line 2, column 'x': 'oops'"),
        (changed(5, 0, "nan"), "line 7, column 'x'"),
        (changed(5, 0, "$3"), "line 7, column 'x'"),
        (table(ROWS * 100) + "\n1,?,a\n", "line 12003, column 'y'"),
        (changed(1, 2, '"a\nb"') + "1,2\n", "line 123 has 2 cells"),
        (changed(5, 2, '"open'), "line 7: .* quote"),
        ("x\noops\n1\n2\n", "--skip"),
        ("0,1\n1.5,2.5\n3.5,4.5\n", "--header"),
        ("x\ty\n1,234\t2\n5,678\t3\n", "--decimal"),
        ("x;y\n1,5;2\n1.234;3\n2,5;7\n", "line 3, column 'x'.*--decimal"),
        (changed(0, 2, "café").encode("cp1252"), "--encoding"),
        (table().encode("utf-16"), "--encoding"),
        (changed(5, 2, "a\0b"), "NUL"),
        ("", "empty"),
        ("x,y\n", "no numbers"),
    ],
    ids=range(16),
)
def test_a_mistake_is_named_and_the_output_kept(chc, content, message):
    Path("out.csv").write_text("old")
    result = chc(content, "--output", "out.csv")
    assert result.exit_code == 1
    assert re.search(message, result.stderr)
    assert Path("out.csv").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["out.csv", "table.csv"]


def test_options_settle_what_is_ambiguous(chc):
    assert labels(chc(table([r[:2] for r in ROWS], ["0", "1"]), "--header")) == EXPECTED
    assert labels(chc("a,b,c\n" + table(), "--skip", "1")) == EXPECTED
    assert labels(chc(changed(5, 1, ""), "--columns", "x")) == EXPECTED
    assert labels(chc(table().encode("utf-16"), "--encoding", "utf-16")) == EXPECTED
    assert "no column 'z'" in chc(table(), "--columns", "z").stderr


@pytest.mark.parametrize("place", [0, 1, 2])
def test_the_truth_is_never_a_feature(chc, place):
    rows = [[*r[:place], str(i % 2 * 100), *r[place:2]] for i, r in enumerate(ROWS)]
    result = chc(table(rows, [*NAMES[:place], "t", *NAMES[place:2]]), "--truth", "t")
    assert labels(result) == EXPECTED
    score = chc_ref.scores.adjusted_rand([0, 1] * 60, EXPECTED)
    assert f"adjusted Rand {score:.4f}" in result.stderr


def test_scale_plot_and_explain(chc):
    rows = [[x, str(float(y) * 1e4), kind] for x, y, kind in ROWS]
    assert labels(chc(table(rows), "-k", "3")) != EXPECTED
    result = chc(table(rows, ["$x^$", "y", "kind"]), "--scale", "--plot", "p.png", "--explain")
    assert labels(result) == EXPECTED
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    assert "DSV picks: k=3" in result.stderr


def test_trace_and_evaluate(chc):
    worked = "0\n0.9\n1.5\n2\n9\n"
    steps = list(chc_ref.trace([[0], [0.9], [1.5], [2], [9]], 1))
    assert chc(worked, "--eps", "1", command="trace").stdout.splitlines() == list(map(str, steps))
    as_json = chc(worked, "--eps", "1", "--json", command="trace").stdout.splitlines()
    assert json.loads(as_json[-1]) == {"step": "ClusterFormed", "label": 1, "sub_clusters": [2]}
    judged = chc("x,a,b\n0,0,A\n2,1,A\n10,0,B\n12,1,B\n", "--labels", "a,b", command="evaluate")
    assert "DSV picks: b" in judged.stdout and "625" in judged.stdout


def stream(text, *options):
    command = [*CHC_COMMAND, "stream", *map(str, options)]
    return subprocess.run(command, input=text, capture_output=True, text=True)


@pytest.mark.parametrize(("stop", "kept"), [(signal.SIGINT, 50), (signal.SIGTERM, 50), (9, 40)])
def test_a_stream_answers_row_by_row_and_resumes(tmp_path, stop, kept):
    state = tmp_path / "state"
    command = [*CHC_COMMAND, "stream", "--state", state, "--save-every", "20"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, text=True) as process:
        process.stdin.write(table([]))
        for row in ROWS[:50]:
            print(*row, sep=",", file=process.stdin, flush=True)
            assert int(process.stdout.readline()) >= -1
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert CHC.load(state).n_seen == kept
    assert len(stream(table(ROWS[kept:]), "--state", state).stdout.split()) == len(ROWS) - kept
    unbroken = CHC()
    for x, y, _ in ROWS:
        unbroken.learn_one({"x": float(x), "y": float(y)})
    assert learned_state(CHC.load(state)) == learned_state(unbroken)


def test_a_stream_names_mistakes(tmp_path):
    state = tmp_path / "state"
    assert "line 7, column 'y'" in stream(changed(5, 1, ""), "--state", state).stderr
    assert CHC.load(state).n_seen == 5
    assert "eps=None" in stream(table(), "--state", state, "--eps", 1).stderr
    assert "line 2, column 'x'" in stream(changed(0, 0, "oops")).stderr
    assert stream("").returncode == 0


def test_help_loads_neither_numpy_nor_river():
    script = "import sys, chc_stream.cli; sys.exit(bool({'numpy', 'river'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_shipped_example_is_what_its_script_makes(chc):
    text = (EXAMPLES / "shapes.csv").read_text()
    assert text == runpy.run_path(EXAMPLES / "make_shapes.py")["shapes"]()
    assert "adjusted Rand 1.0000" in chc(text, "--truth", "shape").stderr
