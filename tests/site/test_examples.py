"""What the pages show is what runs: copied into an empty folder, with what the page says to add."""

import os
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from markdown import markdown
from pymdownx.superfences import SuperFencesException

from docs.support import examples

DOCS = Path(__file__).parents[2] / "docs"
FENCE = re.compile(r"^( *)(`{3,})(\w*)([^\n]*)\n(.*?)^\1\2$", re.MULTILINE | re.DOTALL)
# What a plain install lacks, and the word of a `pip install` that brings it.
OPTIONAL = {
    "matplotlib": "plot",
    "sklearn": "sklearn",
    "dask": "dask",
    "pandas": "pandas|dask",
    "polars": "polars",
    "pyarrow": "pyarrow|dask",
}
# Every Python that starts, `chc` included, imports this as its sitecustomize.
HIDE = """
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in {hidden} else find(name, *rest)
"""
PAGES = {
    path.relative_to(DOCS).as_posix(): path.read_text(encoding="utf-8")
    for path in sorted(DOCS.rglob("*.md"))
}


def fences(text):
    """Yield each fence's language, the words after that, and its code."""
    for _, _, language, marks, code in FENCE.findall(text):
        yield language, marks.split(), dedent(code)


def script(text):
    return "".join(
        code
        if language == "python"
        else f"__import__('subprocess').run({[*examples.STRICT_SHELL, code]}, check=True)\n"
        for language, marks, code in fences(text)
        if "run" in marks
    )


def run_as_a_reader(text, scratch):
    installs = " ".join(re.findall(r"pip install ([^`\n]*)", text))
    hidden = [module for module, word in OPTIONAL.items() if not re.search(word, installs)]
    (scratch / "sitecustomize.py").write_text(HIDE.format(hidden=[*hidden, "docs", "tests"]))
    (scratch / "copied.py").write_text(script(text), encoding="utf-8")
    (scratch / "empty").mkdir()
    return subprocess.run(
        [sys.executable, scratch / "copied.py"],
        cwd=scratch / "empty",
        env=os.environ | {"MPLBACKEND": "agg", "PYTHONPATH": str(scratch), "PATH": examples.PATH},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("name", [name for name, text in PAGES.items() if script(text)])
def test_a_pages_code_runs_when_copied(name, tmp_path):
    done = run_as_a_reader(PAGES[name], tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("code", "error"),
    [("import sklearn", "ModuleNotFoundError"), ("open('README.md')", "FileNotFoundError")],
)
def test_a_reader_has_neither_unnamed_extras_nor_the_repository(code, error, tmp_path):
    assert error in run_as_a_reader(f"```python run\n{code}\n```", tmp_path).stderr


def test_no_example_escapes_being_run():
    for name, text in PAGES.items():
        for language, marks, code in fences(text):
            hidden = 'exec="on"' in marks and not any(mark.startswith("source=") for mark in marks)
            command = language in ("sh", "bash") and re.search(r"(^|[|&] *)chc ", code, re.M)
            if command or (language in ("python", "py", "pycon") and not hidden):
                assert "run" in marks, f"{name} shows code that is not marked run:\n{code}"


def built(text):
    fence = {"class": "example", "validator": examples.accepts, "format": examples.render}
    custom = [fence | {"name": language} for language in ("python", "sh")]
    settings = {"pymdownx.superfences": {"custom_fences": custom}}
    return markdown(text, extensions=list(settings), extension_configs=settings)


@pytest.mark.parametrize(
    "fence",
    ["sh run\nfalse", "sh run\nfalse | cat", "sh run\nfalse\ntrue", "python run\n1 / 0"],
)
def test_a_failing_example_stops_the_build(fence):
    with pytest.raises(SuperFencesException, match="This example failed"):
        built(f"```{fence}\n```")


def test_a_pages_examples_share_a_folder_and_print_text():
    page = built("```sh run\necho '<b>' > note\n```\n\n```python run\nprint(*open('note'))\n```")
    assert '<pre class="output">&lt;b&gt;</pre>' in page
