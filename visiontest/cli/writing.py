"""The files that several commands write."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from visiontest.report.record import RunRecord


def write_reports(record: "RunRecord", html: Path | None, export: Path | None = None) -> None:
    from visiontest.report.export import export_results
    from visiontest.report.page import write_page

    for path, write in ((html, write_page), (export, export_results)):
        if path is not None:
            for line in write(record, path):
                typer.echo(f"Warning: {line}", err=True)
            typer.echo(f"Wrote {path}")
