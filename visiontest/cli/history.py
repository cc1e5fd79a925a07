"""The command that follows scores through commits or exported runs."""

from pathlib import Path
from typing import Annotated

import typer

from visiontest.cli.imports import Imports, import_all
from visiontest.cli.writing import write_reports

_PATH = "A baseline, a folder with baselines in a git repository, or a folder of runs made by --vision-export."


def history(
    path: Annotated[Path, typer.Argument(help=_PATH)] = Path(),
    html: Annotated[Path, typer.Option(help="The page to write.")] = Path("history.html"),
    export: Annotated[Path | None, typer.Option(help="Also write tables and charts to this folder or .zip.")] = None,
    metric: Annotated[list[str] | None, typer.Option(help="Follow only this metric. It may be repeated.")] = None,
    last: Annotated[int, typer.Option(min=1, help="How many versions of each baseline, or runs, to show.")] = 30,
    modules: Imports = None,
) -> None:
    """Draw each score over the git history of the baselines, or over a folder of runs, and mark where it moved."""
    from visiontest.formats.markup import printable
    from visiontest.report.history import history_record
    from visiontest.report.versions import read_versions

    import_all(modules)
    versions, doubts = read_versions(path, last)
    record, lines = history_record(versions, metric)
    for line in lines:
        typer.echo(printable(line))
    for doubt in doubts:
        typer.echo(f"Warning: {printable(doubt)}", err=True)
    write_reports(record, html, export)
