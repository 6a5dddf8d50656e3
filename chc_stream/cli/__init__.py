"""The `chc` command. This file only declares it, so that `--help` is instant."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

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


_path = click.Path(dir_okay=False, path_type=Path)
_file = click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
_scale = click.option("--scale", is_flag=True, help="Standardise each feature first.")
_model = _together(
    click.option("--eps", type=float, help="The radius of a sub-cluster. Default: chosen."),
    click.option("--threshold", type=float, help="The paper's merge threshold. Default: chosen."),
    click.option("--k", "-k", type=int, help="The number of clusters, if you know it."),
)
_table = _together(
    click.option("--columns", metavar="A,B", help="The features, by name or position from 1."),
    click.option("--delimiter", help="One character, 'tab' or 'space'. Default: detected."),
    click.option("--decimal", type=click.Choice([".", ","]), help="Default: detected."),
    click.option("--header/--no-header", default=None, help="Default: detected."),
    click.option(
        "--skip", type=click.IntRange(0), help="Lines above the table. Default: detected."
    ),
    click.option("--encoding", default="utf-8-sig", help="Default: UTF-8."),
)


@main.command()
@_file
@_model
@_scale
@click.option("--truth", metavar="COLUMN", help="Score the clusters against this column.")
@click.option("--plot", type=_path, help="Draw the clusters in this image file.")
@click.option("--explain", is_flag=True, help="Show the DSV report on the choice.")
@click.option("--output", "-o", type=_path, help="Default: standard output.")
@_table
def cluster(**options: Any) -> None:
    """Write every row of FILE with its cluster; -1 is in none."""
    from chc_stream.cli.cluster_file import run

    run(**options)


@main.command()
@_model
@click.option("--half-life", type=float, help="Forget: weights halve after this many rows.")
@click.option("--state", type=_path, help="Resume from this file, and save to it.")
@click.option(
    "--save-every",
    type=click.IntRange(1),
    default=10_000,
    show_default=True,
    help="Rows between saves. A row that comes a minute after the last save also saves.",
)
@_table
def stream(**options: Any) -> None:
    """Learn rows from standard input, and print each one's label as it arrives."""
    from chc_stream.cli.stream_rows import run

    run(**options)


@main.command()
@_file
@click.option("--eps", type=float, help="Default: the paper's advice, 10 % of the widest range.")
@click.option("--threshold", type=float, default=0.45, show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each step.")
@_scale
@_table
def trace(**options: Any) -> None:
    """Print every step that the reference takes on FILE."""
    from chc_stream.cli.explain import trace

    trace(**options)


@main.command()
@_file
@click.option("--labels", metavar="A,B", required=True, help="The label columns to compare.")
@_scale
@_table
def evaluate(**options: Any) -> None:
    """Compare the label columns of FILE by DSV."""
    from chc_stream.cli.explain import evaluate

    evaluate(**options)
