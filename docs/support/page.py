"""Helpers for the hidden blocks that write parts of a page. Each returns HTML or Markdown."""

import inspect
from collections.abc import Callable, Iterable
from textwrap import indent
from typing import Any

from latex2mathml.converter import convert


def formula(latex: str) -> str:
    return f'<div class="formula">{convert(latex, display="block")}</div>\n'


def listing(*functions: Callable[..., Any]) -> str:
    """Return the functions' source, folded away. It is there to be read, not to be run."""
    names = ", ".join(f"`{function.__name__}`" for function in functions)
    code = "\n\n".join(map(inspect.getsource, functions))
    block = indent(f"```{{ .python .listing .no-copy }}\n{code}```", "    ")
    return f'??? quote "The code in `chc_ref`: {names}"\n\n{block}\n'


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    names = list(header)
    lines = [names, ["---"] * len(names), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
