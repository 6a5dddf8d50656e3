"""The `run` fence: shows an example, runs it as a reader would, and shows what came out.

A page's examples share one namespace and one folder, which starts empty. An example that
fails stops the build.
"""

import ast
import base64
import html
import io
import os
import re
import subprocess
import sys
import traceback
import warnings
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import Any
from weakref import WeakKeyDictionary

from markdown import Markdown
from matplotlib import pyplot
from pymdownx.superfences import SuperFencesException

# Without these options, only the last command of the last pipeline could fail.
STRICT_SHELL = ["bash", "-euo", "pipefail", "-c"]
# So that `chc` is found even if the environment is not activated.
PATH = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])

pyplot.switch_backend("agg")


@dataclass
class Page:
    names: dict[str, Any] = field(default_factory=lambda: {"__name__": "__main__"})
    folder: TemporaryDirectory[str] = field(default_factory=TemporaryDirectory)

    def run(self, code: str, language: str) -> str:
        """Return what the code prints."""
        with chdir(self.folder.name):
            return self._python(code) if language == "python" else self._shell(code)

    def continues(self, code: str, language: str) -> bool:
        """Test whether the code needs a name or a file that an earlier example made."""
        if language != "python":
            made = re.findall(r"(?:>|-o|--save|--summary) (\S+)", code)
            return any(name in code and name not in made for name in os.listdir(self.folder.name))
        needed, defined = set(), set()
        for statement in ast.parse(code).body:
            nodes = list(ast.walk(statement))
            names = [node for node in nodes if isinstance(node, ast.Name)]
            stored = {node.id for node in names if isinstance(node.ctx, ast.Store)}
            needed |= {node.id for node in names} - stored - defined
            defined |= stored | {
                getattr(n, "asname", None) or getattr(n, "name", "") for n in nodes
            }
        return not needed.isdisjoint(self.names)

    def _python(self, code: str) -> str:
        with redirect_stdout(io.StringIO()) as output, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
            exec(compile(code, "<example>", "exec"), self.names)
        return output.getvalue()

    def _shell(self, code: str) -> str:
        done = subprocess.run(
            [*STRICT_SHELL, code],
            env=os.environ | {"PATH": PATH},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        if done.returncode:
            raise RuntimeError(f"exit status {done.returncode}, after printing:\n{done.stdout}")
        return done.stdout


# MkDocs makes a new Markdown object for each page.
PAGES: WeakKeyDictionary[Markdown, Page] = WeakKeyDictionary()


def take_figures(descriptions: list[str]) -> str:
    """Return the open figures as images, and close them."""
    figures = [pyplot.figure(number) for number in pyplot.get_fignums()]
    pyplot.close("all")
    if len(figures) != len(descriptions):
        raise ValueError(f'{len(figures)} figures need as many descriptions: figures="one | two"')
    images = ""
    for figure, description in zip(figures, descriptions, strict=True):
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", dpi=160, transparent=True)
        source = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
        images += f'<img alt="{html.escape(description.strip())}" src="{source}">'
    return images and f'<div class="figures">{images}</div>'


def accepts(language: str, inputs: dict[str, str], options: dict[str, Any], *_: Any) -> bool:
    """Tell SuperFences which fences are ours."""
    options.update(inputs)
    return "run" in inputs


def render(
    code: str, language: str, css_class: str, options: dict[str, Any], md: Markdown, **_: Any
) -> str:
    """Return the code, its output and its figures as HTML."""
    if md not in PAGES:
        PAGES[md] = Page()
    try:
        continues = PAGES[md].continues(code, language)
        output = PAGES[md].run(code, language).rstrip()
        figures = take_figures(options["figures"].split("|") if "figures" in options else [])
    except (Exception, SystemExit) as error:
        pyplot.close("all")
        # SuperFences swallows every other exception.
        message = f"This example failed:\n\n{code}\n\n{traceback.format_exc()}"
        raise SuperFencesException(message) from error
    fences: Any = md.preprocessors["fenced_code_block"]
    shown: str = fences.highlight(
        code, language, {}, md, classes=[css_class, language], id_value="", attrs={}
    )
    note = f'<p class="continues {language}">This goes on from the code above.</p>' * continues
    # Columns must not wrap, so a wide table scrolls.
    kind = "output aligned" if re.search(r"\S  +\S", output) else "output"
    return note + shown + (output and f'<pre class="{kind}">{html.escape(output)}</pre>') + figures
