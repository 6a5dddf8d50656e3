"""Helpers that each page runs first. They print HTML or Markdown into the page."""

import base64
import html
import inspect
import io

import matplotlib.pyplot as plt
from latex2mathml.converter import convert

plt.switch_backend("agg")
plt.rcParams.update({"figure.constrained_layout.use": True, "font.size": 9})

DOZEN = [
    (1.0, 1.0), (1.6, 1.2), (2.4, 1.0), (1.8, 0.6), (2.8, 1.6), (3.6, 2.0),
    (3.2, 2.4), (5.0, 1.3), (5.9, 1.5), (6.6, 2.2), (6.8, 2.8), (1.0, 4.6),
]  # fmt: skip


def show(description):
    """Print the current figure, with a description for those who cannot see it."""
    svg = io.BytesIO()
    plt.savefig(svg, format="svg", dpi=160)
    plt.close()
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
    print(f'<p><img class="figure" alt="{html.escape(description)}" src="{source}"></p>')


def formula(latex):
    print(f'<div class="formula">{convert(latex, display="block")}</div>')


def source(*functions):
    print("```python\n" + "\n\n".join(map(inspect.getsource, functions)) + "```")
