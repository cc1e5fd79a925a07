"""Commands on saved results and exported runs."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from visiontest.base.errors import InputError
from visiontest.cli.imports import Imports, import_all
from visiontest.cli.writing import write_reports
from visiontest.formats.runs import newest_run

_RUN = "a saved result, a baseline, a run made by --vision-export, or a folder of runs, for its newest"


def report(
    results: Annotated[list[Path], typer.Argument(help=f"Each is {_RUN}.")],
    html: Annotated[Path, typer.Option(help="The page to write.")] = Path("report.html"),
    export: Annotated[Path | None, typer.Option(help="Also write tables and charts to this folder or .zip.")] = None,
    modules: Imports = None,
) -> None:
    """Build the HTML report from saved results."""
    from visiontest.report.export import read_run
    from visiontest.report.record import RunRecord

    import_all(modules)
    record = RunRecord()
    for path in results:
        record.add(read_run(newest_run(path)))
    write_reports(record, html, export)


def compare(
    before: Annotated[Path, typer.Argument(help=f"The earlier run: {_RUN}.")],
    after: Annotated[Path, typer.Argument(help="The later run.")],
    tolerance: Annotated[str | None, typer.Option(help="The drop allowed in each score, such as 0.01 or 2%.")] = None,
    confidence: Annotated[float | None, typer.Option(help="Fail only on drops that a paired test supports.")] = None,
    html: Annotated[Path | None, typer.Option(help="Also write the report to this page.")] = None,
    summary: Annotated[Path | None, typer.Option(help="Also write a Markdown summary to this file.")] = None,
    partial: Annotated[bool, typer.Option("--partial", help="Let the items and cells that both have decide.")] = False,
    modules: Imports = None,
) -> None:
    """Compare two runs item by item. Exits with 1 if a score got worse, or if they measured different things."""
    from visiontest.formats.atomic import write_atomically
    from visiontest.gates import baseline_comparison, regression
    from visiontest.gates.baseline_file import gated_metrics, has_metric
    from visiontest.gates.tolerances import Tolerance
    from visiontest.report.export import read_run
    from visiontest.report.pairing import pair_results
    from visiontest.report.record import RunRecord
    from visiontest.report.summary import markdown_summary

    budget: Tolerance = None
    try:
        if tolerance:
            budget = regression.relative(float(tolerance[:-1]) / 100) if tolerance[-1] == "%" else float(tolerance)
    except ValueError:
        raise InputError(f"--tolerance {tolerance} is not an amount. Write it like 0.01 or 2%.") from None
    import_all(modules)
    earlier, later = read_run(newest_run(before)), read_run(newest_run(after))
    if not earlier.results:
        raise InputError(f"{before} holds no result, so there is nothing to compare. Export a run that made one.")
    pairs, gone, new = pair_results(earlier, later)
    outcomes = []
    for name, (old, now) in pairs.items():
        names = gated_metrics(old, None)
        outcome = baseline_comparison.compare(
            replace(old, _cells={name: old.cells(name) for name in names}),
            now,
            [name for name in names if has_metric(now, name)],
            tolerance=budget,
            confidence=confidence,
            allowed=baseline_comparison.ANY_DIFFERENCE if partial else (),
        )
        outcomes.append((name, replace(outcome, claim=f"no regression from {before}")))
    record = RunRecord.of([entry.result for entry in later.results.values()], outcomes)
    record.errors = later.errors | dict.fromkeys(gone, f"{after} lacks this result.")
    record.skipped = later.skipped
    for name, outcome in outcomes:
        typer.echo(f"passed  {name}: {outcome.summary}" if outcome.passed else f"FAILED  {name}: {outcome.message()}")
        for warning in outcome.warnings:
            typer.echo(f"  Warning: {warning}")
    for name, message in record.errors.items():
        typer.echo(f"FAILED  {name}: {message}")
    for name, reason in record.skipped.items():
        typer.echo(f"skipped {name}: {reason}")
    for name in new:
        typer.echo(f"new     {name}: nothing to compare it with")
    write_reports(record, html)
    if summary is not None:
        write_atomically(summary, markdown_summary(record))
    raise typer.Exit(record.status not in ("passed", "doubtful"))
