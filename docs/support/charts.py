"""Bar charts of the tables in `docs/results`. They are HTML, so they follow theme and width."""

import re
from collections.abc import Sequence
from html import escape
from math import log10
from pathlib import Path

RESULTS = Path(__file__).parents[1] / "results"
NUMBER = re.compile(r"(-?\d[\d,]*(?:\.\d+)?)(?:×| %)?")


def read(name: str) -> list[list[str]]:
    """Return the rows of a file's first table, header first, without Markdown's marks."""
    text = (RESULTS / f"{name}.md").read_text(encoding="utf-8")
    lines = re.findall(r"(?:^\|.*\n?)+", text, re.MULTILINE)[0].splitlines()
    del lines[1]  # the rule under the header
    return [[re.sub("[*`]", "", cell).strip() for cell in line.split("|")[1:-1]] for line in lines]


def bars(
    name: str,
    caption: str,
    *,
    row: str | None = None,
    column: str | None = None,
    only: Sequence[str] | None = None,
    label_columns: int = 1,
    ours: str = "CHC",
    against: str | None = None,
) -> str:
    """Chart one `row` or one `column` of the table `name`, by the first number in each cell.

    A row is named by its first `label_columns` cells, joined by ", ". `only` picks and orders
    the bars. Those whose names match the regular expression `ours` stand out. If the figures
    are ratios, `against` is the column that names each one's peer, and a line marks 1.
    """
    header, *body = read(name)
    rows = {", ".join(cells[:label_columns]): cells for cells in body}
    if row is not None and column is None:
        cells = list(zip(header, rows[row], strict=True))[label_columns:]
    elif column is not None and row is None:
        cells = [(label, each[header.index(column)]) for label, each in rows.items()]
    else:
        raise ValueError("give either row or column")
    if against is not None:
        cells = [
            (f"{label}, against {rows[label][header.index(against)]}", x) for label, x in cells
        ]
    if only is not None:
        cells = [(label, dict(cells)[label]) for label in only]
    figures = [(label, *first_number(text)) for label, text in cells]
    if against is not None:  # on a log scale, from a tenth
        figures = [(label, log10(10 * value), text) for label, value, text in figures]
    longest = max(0, *(value for _, value, _ in figures)) or 1
    items = "".join(
        f'<div class="{"ours" if re.search(ours, label) else "other"}">'
        f'<dt>{escape(label)}</dt><dd style="--share: {max(value, 0) / longest:.3f}">'
        f"{escape(text)}</dd></div>"
        for label, value, text in figures
    )
    return (
        f'<figure class="bars{" ratios" * bool(against)}" style="--one: {1 / longest:.3f}">'
        f"<figcaption>{escape(caption)}</figcaption>"
        f"<dl>{items}</dl></figure>\n"
    )


def first_number(text: str) -> tuple[float, str]:
    """Return a cell's first number, and how it is written."""
    if found := NUMBER.search(text):
        return float(found[1].replace(",", "")), found[0]
    raise ValueError(f"the cell {text!r} holds no number")
