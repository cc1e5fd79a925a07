"""Commands for people who have only the files of a retrieval run."""

from pathlib import Path
from typing import Annotated, Any

import typer

from visiontest.base.errors import InputError, unknown
from visiontest.cli.writing import write_reports
from visiontest.tasks.retrieval.formats.templates import TEMPLATES

_TRUTH = "A .cla file, a table of ids and labels, qrels, a folder of images, or the Princeton benchmark's folder."
_USUAL_CUTOFFS = ("precision@10", "recall@10", "f_measure@32")


def retrieval(
    runs: Annotated[list[Path], typer.Argument(help="Matrices, ranked lists or TREC runs; see 'template'.")],
    truth: Annotated[Path | None, typer.Option(help=f"{_TRUTH} Binary ranked lists need none.")] = None,
    queries: Annotated[Path | None, typer.Option(help="The queries' truth, where they are not the targets.")] = None,
    html: Annotated[Path | None, typer.Option(help="Write the report to this page.")] = None,
    export: Annotated[Path | None, typer.Option(help="Write tables and charts to this folder or .zip.")] = None,
    save: Annotated[Path | None, typer.Option(help="Write the result to this JSON file, for 'compare'.")] = None,
    measure: Annotated[list[str] | None, typer.Option(help="Print this measure, such as ndcg@10; repeatable.")] = None,
    similarities: Annotated[bool, typer.Option("--similarities", help="In the matrices, larger is nearer.")] = False,
    embeddings: Annotated[str | None, typer.Option(help="The runs are vectors: euclidean, cosine or dot.")] = None,
    row_order: Annotated[str | None, typer.Option(help="Unnamed rows follow the truth's: position or id.")] = None,
    ids: Annotated[Path | None, typer.Option(help="Unnamed rows follow this other .cla file or list of ids.")] = None,
    level: Annotated[list[str] | None, typer.Option(help="A level of the classes, or all; repeatable.")] = None,
    classes: Annotated[list[str] | None, typer.Option("--class", help="Query with this class; repeatable.")] = None,
    split: Annotated[str, typer.Option(help="Of the Princeton benchmark's folder: test or train.")] = "test",
    convention: Annotated[str, typer.Option(help="standard, psb (as psbtable) or trec (as trec_eval).")] = "standard",
    ties: Annotated[str | None, typer.Option(help="worst, best, column or id; by default the convention's.")] = None,
    depth: Annotated[int | None, typer.Option(help="End each list after this many targets.")] = None,
    beta: Annotated[float, typer.Option(help="The weight of recall in the F- and E-measure.")] = 1.0,
    over: Annotated[str, typer.Option(help="Sum up over queries or classes.")] = "queries",
    statistic: Annotated[str, typer.Option(help="Sum up by the mean, minimum or maximum.")] = "mean",
) -> None:
    """Score retrieval runs against their truth. Exits with 1 if a run is flagged as not to be trusted."""
    from visiontest.tasks.retrieval import protocol
    from visiontest.tasks.retrieval.runs import Distances, Embeddings, Similarities

    if similarities and embeddings:
        raise InputError("A run cannot hold both --similarities and --embeddings. Give one of them.")
    options: dict[str, Any] = {"row_order": row_order, "convention": convention, "ties": ties, "depth": depth}
    options |= {"beta": beta, "over": over, "statistic": statistic, "classes": classes or None}
    if level:
        options["level"] = "all" if "all" in level else [int(name) if name.isdecimal() else name for name in level]

    def opened(path: Path) -> Any:
        if embeddings:
            return Embeddings(path, ids=ids, distance=embeddings)  # type: ignore[arg-type]
        return Similarities(path, ids=ids) if similarities else Distances(path, ids=ids) if ids else path

    names = [path.absolute().name for path in runs]
    names = names if len(set(names)) == len(names) else [path.as_posix() for path in runs]
    named = {name: opened(path) for name, path in zip(names, runs, strict=True)}
    result = protocol.retrieval(named, _truth(truth, split), queries=_truth(queries, split), **options)
    _print_scores(result, measure)
    _write(result, html, export, save)
    raise typer.Exit(bool(result.flags))


def template(
    kind: Annotated[str | None, typer.Argument(help=f"One of: {', '.join(TEMPLATES)}. Without it, a list.")] = None,
) -> None:
    """Print a sample of a retrieval file format."""
    if kind is None:
        for name, sample in TEMPLATES.items():
            typer.echo(f"{name:<13} {sample.purpose}")
    elif kind.lower() in TEMPLATES:
        typer.echo(TEMPLATES[kind.lower()].text, nl=False)
    else:
        raise unknown("template", kind, TEMPLATES)


def _truth(path: Path | None, split: str) -> Any:
    from visiontest import datasets
    from visiontest.formats.files import as_folder, is_archive

    if path is None or not (path.is_dir() or is_archive(path)):
        return path
    is_princeton = any(as_folder(path).glob("**/classification/v1"))
    return datasets.psb(path, split) if is_princeton else datasets.folder(path)


def _print_scores(result: Any, measures: list[str] | None) -> None:
    from visiontest.core.tabulate import aligned_lines, plain_metrics
    from visiontest.core.where import in_words

    names = measures or [*plain_metrics(result), *_USUAL_CUTOFFS]
    columns = [" ".join(map(str, cell.where.values())) for cell in result.cells(names[0])]
    rows = [[name, *(f"{cell.score:.6f}" for cell in result.cells(name))] for name in names]
    typer.echo("\n".join(aligned_lines(["measure", *columns], rows)))
    for note in result.notes:
        typer.echo(f"Note: {note}")
    for flag in result.flags:
        typer.echo(f"Flagged ({in_words(flag.where)}): {flag.reason}")


def _write(result: Any, html: Path | None, export: Path | None, save: Path | None) -> None:
    from visiontest.report.record import RunRecord

    if save is not None:
        result.save(save)
        typer.echo(f"Wrote {save}")
    write_reports(RunRecord.of([result]), html, export)
