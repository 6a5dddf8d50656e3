import gzip
import json
import os
import re
import runpy
import signal
import subprocess
import sys
import time
import tracemalloc
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner

import chc_ref
from chc_stream import CHC
from chc_stream.cli import main
from tests.marks import on_most_seeds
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
    "commented header": "Survey,,\n#" + table(),
    "row numbers": table([[str(i), *row] for i, row in enumerate(ROWS)], ["", *NAMES]),
    "ids": table([[str(i * 37 % 1000), *row] for i, row in enumerate(ROWS)], ["user_id", *NAMES]),
    "dates": table([["2020-01-31", *row] for row in ROWS], ["day", *NAMES]),
    "one column": table([row[:1] for row in ROWS], ["x"]),
    "one column, a name of two words": table([row[:1] for row in ROWS], ["monthly spend"]),
    "repeated names": table(names=["x", "x", "cluster"]),
    "minus sign": table().replace("-", "−"),
    "old Mac line ends": table().replace("\n", "\r"),
    "separator line": "sep=;\n" + table(delimiter=";"),
    "bare quote": changed(3, 2, '"3 nail').replace(",", "\t"),
    "two bare quotes": changed(3, 2, '"3 nail').replace(",", "\t").replace("b\n", 'b"\n', 3),
    "tabs, cell of two lines": changed(3, 2, '"one\nand two"').replace(",", "\t"),
    "units": table([["mm", "°C", ""], *ROWS]),
    "groups above the names": "place,place,about\n" + table(),
    "totals": table([*ROWS, ["600", "0", "Total"]]),
    "code fence": f"```csv\n{table()}```\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_tables_as_people_save_them(chc, form):
    assert labels(chc(SAVED[form])) == EXPECTED


LARGE = [[f"{float(x) * 1000 + 1000:,.2f}", f"{float(y) * 1000:,.2f}"] for x, y, _ in ROWS]


@pytest.mark.parametrize(
    ("thousands", "decimal", "unit", "delimiter"),
    [
        (",", ".", "", ","),
        (",", ".", "$", "\t"),
        (".", ",", "", ";"),
        (".", ",", "%", ","),
        (" ", ",", "", ";"),
        ("\u202f", ",", "€", ";"),
        ("'", ".", "", ";"),
    ],
)
def test_numbers_as_people_write_them(chc, thousands, decimal, unit, delimiter):
    signs = str.maketrans({",": thousands, ".": decimal})
    written = [[f'"{cell.translate(signs)}{unit}"' for cell in row] for row in LARGE[:20]]
    plain = [[cell.replace(",", "") for cell in row] for row in LARGE[:20]]
    steps = chc(table(plain, "xy"), "--json", command="trace").stdout
    assert plain[0][0].rstrip("0.") in steps
    assert chc(table(written, "xy", delimiter), "--json", command="trace").stdout == steps


@pytest.mark.parametrize(
    "cell",
    [b"Caf\xe9", b"x" * 200_000, b'"a\r\nb"', b"a\0b", b"100%d", b"=1+1", "锋".encode()],
    ids=range(7),
)
def test_text_comes_back_byte_for_byte(chc, cell):
    result = chc(changed(3, 2, "@").encode().replace(b"@", cell))
    expected = chc(changed(3, 2, "@")).stdout_bytes.replace(b"@", cell)
    assert result.exit_code == 0 and result.stdout_bytes == expected


def test_names_with_a_bom_or_in_eight_bits(chc):
    assert labels(chc("\ufeff" + table(), "--encoding", "utf-8", "--columns", "x")) == EXPECTED
    content = table(names=["café", "y", "kind"]).encode("cp1252")
    assert chc(content, "--plot", "p.png").stdout_bytes.startswith(b"caf\xe9,y,kind,cluster\n")
    assert labels(chc(content, "--encoding", "cp1252", "--columns", "café")) == EXPECTED


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "NaN", "NULL", "#DIV/0!"])
@pytest.mark.parametrize("row", [0, 5])
def test_a_row_with_a_gap_is_labelled_and_counted(chc, gap, row):
    result = chc(changed(row, 1, gap))
    assert labels(result) == EXPECTED
    assert "1 row has gaps (1 in y)" in result.stderr


def test_a_row_with_a_gap_is_learned_if_it_has_any_feature(chc):
    result = chc("x,y,n\n0,0,a\n9,9,b\n50,,c\nNA,NA,d\n9,9,e\n", "--eps", 1, "--threshold", 0.4)
    assert [row.split(",")[-1] for row in result.stdout.split()[1:]] == ["0", "1", "2", "-1", "1"]


@pytest.mark.parametrize(
    ("name", "cell", "why"),
    [
        ("year", lambda i: 2007 + i % 3, "times"),
        ("timestamp", lambda i: 1_700_000_000 + i * 7919 % 1000, "times"),
        ("opened", lambda i: 45_000 + 3 * i, "times"),
        ("Class", lambda i: 1 + i % 3, "codes"),
        ("customerID", lambda i: i * 7 % 50, "codes"),
        ("account", lambda i: f"{i * 37 % 1000:06}", "codes"),
        ("signup", lambda i: 20221001 + i * 7 % 28, "times"),
        ("bonus", lambda i: "" if i % 9 else i, "mostly blank"),
        ("age", lambda i: 20 + i % 3, None),
        ("response time", lambda i: 100 + i % 7, None),
    ],
)
def test_what_measures_nothing_is_no_feature_unless_chosen(chc, name, cell, why):
    content = table([[*row, str(cell(i))] for i, row in enumerate(ROWS)], [*NAMES, name])
    assert (f"{name} ({why})" if why else f"Features: x, y, {name}.") in chc(content).stderr
    assert f"Features: x, {name}." in chc(content, "--columns", f"x,{name}").stderr
    excluded = chc(content, "--exclude", name)
    assert labels(excluded) == EXPECTED and f"{name} (--exclude)" in excluded.stderr


def test_a_column_is_a_feature_once_and_never_also_the_truth(chc):
    assert "Features: x." in chc(table(), "--columns", "x,1").stderr
    refused = chc(table(), "--columns", "x,y", "--truth", "y")
    assert refused.exit_code and "--columns and --truth name the same column" in refused.stderr


def test_whole_numbers_with_no_header_are_features(chc):
    assert "Features: 1, 2." in chc("0.5,7\n3.5,2\n1.5,40\n").stderr


def test_what_is_left_out_is_named(chc):
    said = chc("Survey\n" + table([["mm", "g", ""], *ROWS, ["6", "0", "Total"]])).stderr
    assert "(3): line 1, 'Survey'; line 3, 'mm,g,'; line 124, '6,0,Total'" in said


@pytest.mark.skipif("CHC_DATA" not in os.environ, reason="set CHC_DATA")
def test_gentoo_penguins_stand_apart(chc):
    if not (path := Path(os.environ["CHC_DATA"]).parent / "files" / "penguins.csv").exists():
        pytest.skip("there is no files/penguins.csv beside CHC_DATA")
    result = chc(path.read_bytes())
    rows = [line.split(",") for line in result.stdout.splitlines()[1:]]
    gentoo = {row[-1] for row in rows if row[0] == "Gentoo"}
    assert gentoo & {row[-1] for row in rows if row[0] != "Gentoo"} <= {"-1"}
    assert len(rows) == 344 and sum(row[-1] == "-1" for row in rows) < 35
    assert "year (times)" in result.stderr


def test_memory_does_not_grow_with_the_table(chc):
    def peak(copies):
        Path("big.csv").write_text(table([[x, y, "a" * 500] for x, y, _ in ROWS] * copies))
        tracemalloc.start()
        main(["cluster", "big.csv", "--eps", "1", "-o", "out.csv"], standalone_mode=False)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(400) < 1.5 * peak(100)


def test_a_dash_is_standard_output(chc):
    assert labels(chc(table(), "-o", "-")) == EXPECTED
    assert not Path("-").exists()


def test_standard_output_by_name_is_appended_to(chc):
    expected = chc(table()).stdout
    Path("log").write_text("old\n")
    with open("log", "a") as log:
        subprocess.run([*CHC_COMMAND, "cluster", "table.csv", "-o", "/dev/stdout"], stdout=log)
    assert Path("log").read_text() == "old\n" + expected


def test_a_stopped_run_leaves_the_old_output_and_no_draft(tmp_path):
    (out := tmp_path / "out.csv").write_text("old")
    command = [*CHC_COMMAND, "cluster", "-", "-o", out]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        while len(list(tmp_path.iterdir())) < 2 and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == [out] and out.read_text() == "old"


def test_gzip_in_and_out(chc):
    chc(gzip.compress(table().encode()), "-o", "out.csv.gz", name="table.csv.gz")
    assert gzip.decompress(Path("out.csv.gz").read_bytes()).decode() == chc(table()).stdout


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (changed(5, 1, "12o7"), "line 7, column 'y': '12o7'"),
        (changed(0, 0, "o0ps"), "line 2, column 'x': 'o0ps'"),
        (changed(5, 0, "inf"), "line 7, column 'x'"),
        (changed(5, 0, "$3"), "line 7, column 'x'"),
        (table(ROWS * 100) + "\n1,l2,a\n", "line 12003, column 'y'"),
        (changed(1, 2, '"a\nb"') + "1,2\n", "line 123 has 2 cells"),
        (changed(5, 2, '"open'), "line 7: .* quote"),
        ("x\n12o7\n1\n2\n", "line 2, column 'x'"),
        ("land,2020,2021\na,1,5\nb,7,3\n", "--header"),
        ("0,1\n1.5,2.5\n3.5,4.5\n", "--header"),
        ("x\ty\n1,234\t2\n5,678\t3\n", "--decimal"),
        ("x;y\n1,5;2\n1.23;3\n2,5;7\n", "line 3, column 'x'.*--decimal"),
        ("x;y\n1.500;2\n1.234;3\n", "'1.500'.*--decimal"),
        ("x;y\n950;2\n1.234;3\n25;7\n", "'1.234'.*--decimal"),
        (table().encode("utf-16"), "--encoding"),
        ("x,y\n1.5,\n,2.5\n", "no row is whole"),
        ("", "empty"),
        ("x,y\n", "no numbers"),
    ],
    ids=range(18),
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
    assert labels(chc(changed(5, 1, "12o7"), "--columns", "x")) == EXPECTED
    assert labels(chc(table().encode("utf-16"), "--encoding", "utf-16")) == EXPECTED
    assert "no column 'z'" in chc(table(), "--columns", "z").stderr


@pytest.mark.parametrize("place", [0, 1, 2])
def test_the_truth_is_never_a_feature(chc, place):
    rows = [[*r[:place], str(i % 2 * 100), *r[place:2]] for i, r in enumerate(ROWS)]
    result = chc(table(rows, [*NAMES[:place], "t", *NAMES[place:2]]), "--truth", "t")
    assert labels(result) == EXPECTED
    score = chc_ref.scores.adjusted_rand([0, 1] * 60, EXPECTED)
    assert f"adjusted Rand {score:.4f}" in result.stderr


@on_most_seeds()
def test_lopsided_features_are_standardised_unless_told_otherwise(chc, seed):
    points, truth = shuffled(*blobs([(0, 0), (5, 5), (10, 0)], 40, seed=seed), seed)
    rows = [[str(x), str(y * 1e4), str(kind)] for (x, y), kind in zip(points, truth, strict=True)]
    run = partial(chc, table(rows), "--truth", "kind")
    assert re.search("Standardised, since y(?s:.*)adjusted Rand 1.0", run().stderr)
    assert not re.search("Standardised|adjusted Rand 1.0", run("--no-scale").stderr)
    assert run("--eps", "2000").stdout == run("--eps", "2000", "--no-scale").stdout


def test_scale_plot_and_explain(chc):
    rows = [[x, str(float(y) * 1e4), kind] for x, y, kind in ROWS]
    result = chc(table(rows, ["$x^$", "y", "kind"]), "--scale", "--plot", "p.png", "--explain")
    assert labels(result) == EXPECTED
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    assert "k=3: the cut in use" in result.stderr and "DSV picks" in result.stderr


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
    assert "line 7, column 'y'" in stream(changed(5, 1, "12o7"), "--state", state).stderr
    assert CHC.load(state).n_seen == 5
    assert "eps=None" in stream(table(), "--state", state, "--eps", 1).stderr
    assert "line 2, column 'x'" in stream(changed(0, 0, "o0ps")).stderr
    assert "no numbers" in stream("x,y\na,b\n").stderr


@pytest.mark.parametrize(("text", "output"), [("", ""), ("x,y\n", ""), ("a,1\n", "0\n")])
def test_a_stream_may_end_early(text, output):
    result = stream(text, "--eps", 1, "--threshold", 0.4)
    assert (result.returncode, result.stdout) == (0, output)


GIVEN = ["--eps", "1", "--threshold", "0.4"]


@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        ("x,y", ["0,0", ",", "9,9", "9,NA", ",0"], [0, -1, 1, 1, 0]),
        ("x,y", [",", "0,0", "9,9"], [-1, 0, 1]),
        ("x,y", ["0,", "0,0", "0,9"], [-1, 0, 1]),
        ("x", ["0", "", "9"], [0, -1, 1]),
        ("x,note", ["0,"] * 10 + ["9,hello"], [-1] * 9 + [0, 1]),
        ("Survey 2020\n\nx;y", ["0,5;0", "9,5;9"], [0, 1]),
        ("", ["0 0", "0 9"], [0, 1]),
        ("\n", ["0", "9"], [0, 1]),
    ],
)
def test_a_stream_answers_each_row_at_once_gaps_included(header, rows, expected):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*CHC_COMMAND, "stream", *GIVEN], **pipes, text=True) as process:
        process.stdin.write(header and header + "\n")
        for row, label in zip(rows, expected, strict=True):
            print(row, file=process.stdin, flush=True)
            assert int(process.stdout.readline()) == label
        assert process.communicate()[0] == "" and process.returncode == 0


def test_a_resumed_stream_keeps_its_features(tmp_path):
    options = [*GIVEN, "--state", tmp_path / "state"]
    stream("x,year\n0,2020\n", "--columns", "x,year", *options)
    assert stream("year,x\n2020,\n2030,0\n", *options).stdout.split() == ["0", "1"]


def test_events_are_written_as_they_happen_and_once_across_runs(tmp_path):
    log, state = tmp_path / "events", tmp_path / "state"
    options = [*GIVEN, "--state", state, "--events", log]
    stream(table([["0", "0", "a"]] * 300), *options)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*CHC_COMMAND, "stream", *options], **pipes, text=True) as process:
        print(table([["9", "9", "b"]] * 300), file=process.stdin, flush=True)
        for _ in range(300):
            process.stdout.readline()
        written = [json.loads(line) for line in log.read_text().splitlines()]
    assert [(e["kind"], e["label"]) for e in written] == [("birth", 0), ("birth", 1)]
    assert [e["at"] for e in written] == [event.at for event in CHC.load(state).events]


def test_help_loads_neither_numpy_nor_river():
    script = "import sys, chc_stream.cli; sys.exit(bool({'numpy', 'river'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_shipped_example_is_what_its_script_makes(chc):
    text = (EXAMPLES / "shapes.csv").read_text()
    assert text == runpy.run_path(EXAMPLES / "make_shapes.py")["shapes"]()
    assert "adjusted Rand 1.0000" in chc(text, "--truth", "shape").stderr
