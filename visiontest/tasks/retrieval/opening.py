"""Telling what kind of run each argument is, and opening it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from visiontest.base.errors import InputError, listing
from visiontest.core.algorithm import by_name, name_of
from visiontest.formats.files import is_archive
from visiontest.formats.text import read_table
from visiontest.tasks.retrieval.collection import listed_ids
from visiontest.tasks.retrieval.conventions import Rules
from visiontest.tasks.retrieval.formats import ranked_lists
from visiontest.tasks.retrieval.formats.matrices import parse_matrix, read_bare_matrix
from visiontest.tasks.retrieval.list_runs import list_source
from visiontest.tasks.retrieval.matrix_runs import embedding_source, load_matrix, matrix_source
from visiontest.tasks.retrieval.ranked_runs import RankedRun
from visiontest.tasks.retrieval.runs import Distances, Embeddings, FinishedRun
from visiontest.tasks.retrieval.truth import RetrievalTruth

_BINARY_SUFFIXES = (".npy", ".npz", ".matrix", ".zip")


def named_runs(runs: Any) -> dict[str, Any]:
    """Runs by name, with paths as `Path`. A list of runs is named after its files."""
    if isinstance(runs, list | tuple) and runs and all(isinstance(run, str | Path | FinishedRun) for run in runs):
        names = [name_of(Path(run) if isinstance(run, str) else run) for run in runs]
        if len(set(names)) < len(names):
            raise InputError(f"The runs {listing(names)} share a name. Pass a dict that gives each its own.")
        runs = dict(zip(names, runs, strict=True))
    named = by_name(Path(runs) if isinstance(runs, str) else runs)
    for name, run in named.items():
        if isinstance(run, list | tuple) or hasattr(run, "__array__"):
            raise InputError(
                f"The run {name!r} is a bare array, which could mean three things. "
                "Pass vt.Distances(x), vt.Similarities(x) or vt.Embeddings(x)."
            )
    return {name: Path(run).expanduser() if isinstance(run, str | Path) else run for name, run in named.items()}


def is_finished(run: Any) -> bool:
    return isinstance(run, Path | FinishedRun)


def read_binary_lists(runs: Mapping[str, Any]) -> dict[Path, dict[str, ranked_lists.BinaryList]]:
    """The runs of a call that has no truth."""
    found = {}
    for name, run in runs.items():
        is_text = isinstance(run, Path) and not run.is_dir() and run.suffix.lower() not in _BINARY_SUFFIXES
        table = read_table(run) if is_text else None
        if table is None or not (ranked_lists.is_binary_lists(table) or run.suffix.lower() == ".brl"):
            raise InputError(
                f"The run {name!r} is not a binary ranked list, so it needs a truth. Pass a dataset, a list of "
                "labels or a truth file as the second argument (option --truth)."
            )
        found[run] = ranked_lists.parse_binary_lists(table)
    return found


def open_run(
    name: str, given: Path | FinishedRun, truth: RetrievalTruth, rules: Rules, row_order: str | None
) -> RankedRun:
    run = Distances(given) if isinstance(given, Path) else given
    path = Path(run.values).expanduser() if isinstance(run.values, str | Path) else None
    origin = str(path) if path else f"The run {name!r}"
    if isinstance(run, Embeddings):
        return embedding_source(run, origin, truth, rules, row_order)
    shape = len(truth.queries), len(truth.targets or listed_ids(run.ids) or ())
    if path is None:
        return matrix_source(run, load_matrix(run.values, shape, origin), origin, truth, rules, row_order)
    if path.is_dir() or is_archive(path):
        return list_source(ranked_lists.read_list_folder(path), truth, rules)
    if (matrix := read_bare_matrix(path, shape)) is None:
        table = read_table(path)
        if ranked_lists.is_trec_run(table):
            return list_source(ranked_lists.parse_trec_run(table), truth, rules, ascending=isinstance(given, Distances))
        if ranked_lists.is_binary_lists(table):
            raise InputError(f"{path} is a binary ranked list, which holds its own truth. Leave the truth out.")
        matrix = parse_matrix(table, shape)
    return matrix_source(run, matrix, origin, truth, rules, row_order)
