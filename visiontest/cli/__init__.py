"""The `visiontest` command."""

import io
import sys

import typer

from visiontest.base.errors import AlgorithmError, InputError, MissingData
from visiontest.cli import data, history, retrieval, runs, scaffold

app = typer.Typer(
    help="Reports, comparisons and datasets, without pytest.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    scaffold.init,
    runs.report,
    runs.compare,
    history.history,
    data.datasets,
    retrieval.retrieval,
    retrieval.template,
):
    app.command()(command)


def main() -> None:
    """Exit status 1 is a failed check, and 2 is bad input."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # As Python does for stderr: a console such as cp1252 lacks signs like ≥, and names may hold any.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="visiontest")
    except (InputError, MissingData, AlgorithmError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
