"""The `chc` command. This file only declares it, so that `--help` is instant."""

import io
import warnings
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import click

from chc_stream.cli.times import span

Command = Callable[..., None]


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Show mistakes and warnings as sentences, with no traceback."""
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_, **__: click.echo(f"Warning: {text}", err=True)
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise  # Click ends quietly
            except (ValueError, OSError, ImportError) as error:
                raise click.ClickException(str(error)) from error


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="chc")
def main() -> None:
    """Competitive hierarchical clustering of tables and streams."""


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _names(_: click.Context, __: click.Parameter, lists: tuple[str, ...]) -> list[str]:
    return [name.strip() for names in lists for name in names.split(",")]


def _delimiter(_: click.Context, __: click.Parameter, given: str | None) -> str | None:
    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(given or "", given)
    if delimiter is not None and len(delimiter) != 1:
        raise click.BadParameter(f"it must be one character, 'tab' or 'space', not {given!r}")
    return delimiter


def _encoding(_: click.Context, __: click.Parameter, name: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(), name).encoding
    except LookupError:
        raise click.BadParameter(f"{name} is not a known encoding") from None


def _half_life(_: click.Context, __: click.Parameter, text: str | None) -> float | timedelta | None:
    try:
        return None if text is None else span(text)
    except (ValueError, OverflowError):
        raise click.BadParameter(
            f"it must be a number of rows, or a span such as 90s, 30m, 6h, 7d or 2w, not {text!r}"
        ) from None


def _refuse_scaled_metric(scale: bool | None, metric: str | None) -> None:
    if scale and metric not in (None, "euclidean"):
        raise click.UsageError(f"--scale would distort --metric {metric}: give one or the other")


_list = partial(click.option, metavar="A,B", multiple=True, callback=_names)
_path = click.Path(dir_okay=False, path_type=Path)
_out = click.Path(dir_okay=False, allow_dash=True)
_file = click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
_scale = click.option("--scale", is_flag=True, help="Standardise each feature first.")
_model = _together(
    click.option("--eps", type=float, help="The radius of a sub-cluster. Default: chosen."),
    click.option("--threshold", type=float, help="The paper's merge threshold. Default: chosen."),
    click.option("--k", "-k", type=int, help="The number of clusters, if you know it."),
    click.option(
        "--metric",
        type=click.Choice(["euclidean", "cosine", "haversine"]),
        help="The distance: cosine for embeddings; haversine for latitude and longitude in "
        "degrees, with eps in km. Neither is scaled. Default: euclidean.",
    ),
)
_results = _together(
    click.option(
        "--output",
        "-o",
        type=_out,
        default="-",
        help="Write the labelled table here. Default: -, standard output.",
    ),
    click.option("--score", is_flag=True, help="Add a column of how unusual each row is, 0 to 1."),
    click.option(
        "--summary", type=_out, help="Write each cluster's size and means to this CSV file."
    ),
    click.option("--truth", metavar="COLUMN", help="Score the clusters against this column."),
)
_table = _together(
    _list(
        "--columns",
        help="The features, by name or position from 1. Text is taken as categories. "
        "Default: the columns of measurements.",
    ),
    _list("--exclude", help="Columns that are not features, by name or position from 1."),
    click.option(
        "--delimiter",
        callback=_delimiter,
        help="What parts the cells: one character, 'tab' or 'space'. Default: detected.",
    ),
    click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="The decimal mark; the other sign then parts thousands. Default: detected.",
    ),
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether the first row holds the columns' names. Default: detected.",
    ),
    click.option(
        "--skip", type=click.IntRange(0), help="Lines above the table. Default: detected."
    ),
    click.option(
        "--encoding",
        default="utf-8",
        show_default=True,
        callback=_encoding,
        help="The input's encoding, such as utf-16 or cp1252.",
    ),
)


@main.command()
@_file
@_model
@click.option(
    "--scale/--no-scale",
    default=None,
    help="Standardise each feature first. Default: if some are long-tailed, their spreads differ "
    "more than tenfold or there are categories, unless eps or another metric is given.",
)
@click.option("--save", type=_path, metavar="MODEL", help="Save the model, for chc predict.")
@click.option("--plot", type=_path, help="Draw the clusters in this image file.")
@click.option("--explain", is_flag=True, help="Show how DSV rates coarser and finer cuts.")
@_results
@_table
def cluster(**options: Any) -> None:
    """Write every row of FILE with its cluster; -1 is in none."""
    from chc_stream.cli.cluster_file import cluster

    _refuse_scaled_metric(options["scale"], options["metric"])
    cluster(**options)


@main.command()
@click.argument("model_file", metavar="MODEL", type=click.Path(exists=True, dir_okay=False))
@_file
@_results
@_table
def predict(**options: Any) -> None:
    """Write every row of FILE with its cluster in a saved MODEL. Nothing is learned."""
    from chc_stream.cli.cluster_file import predict

    predict(**options)


@main.command()
@_model
@click.option("--scale", is_flag=True, default=None, help="Standardise each feature as rows come.")
@click.option(
    "--half-life",
    callback=_half_life,
    metavar="ROWS|SPAN",
    help="Forget: weights halve after this many rows or, with --time, after a span such as 90s, "
    "30m, 6h, 7d or 2w.",
)
@click.option("--time", metavar="COLUMN", help="Each row's time: ISO 8601, 20240131, or seconds.")
@click.option(
    "--score", is_flag=True, help="After each label, a comma and how unusual the row is, 0 to 1."
)
@click.option("--state", type=_path, help="Resume from this file, and save to it.")
@click.option(
    "--save-every",
    type=click.IntRange(1),
    default=10_000,
    show_default=True,
    help="Rows between saves. A row that comes a minute after the last save also saves.",
)
@click.option(
    "--events",
    type=click.File("a", lazy=False),
    metavar="FILE",
    help="Append a line of JSON to this file for each birth, split, merge and death.",
)
@_table
def stream(**options: Any) -> None:
    """Learn rows from standard input, and print each one's label as it arrives."""
    from chc_stream.cli.stream_rows import run

    _refuse_scaled_metric(options["scale"], options["metric"])
    run(**options)


@main.command()
@_file
@click.option(
    "--eps",
    type=float,
    help="The radius of a sub-cluster. Default: the paper's advice, 10 % of the widest range.",
)
@click.option(
    "--threshold", type=float, default=0.45, show_default=True, help="The paper's merge threshold."
)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each step.")
@_scale
@_table
def trace(**options: Any) -> None:
    """Print every step that the reference takes on FILE."""
    from chc_stream.cli.explain import trace

    trace(**options)


@main.command()
@_file
@_list("--labels", required=True, help="The label columns to compare.")
@_scale
@_table
def evaluate(**options: Any) -> None:
    """Compare the label columns of FILE by DSV."""
    from chc_stream.cli.explain import evaluate

    evaluate(**options)
