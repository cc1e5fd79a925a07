"""Matrices and embeddings: checking them against the truth, and reading them in blocks of rows."""

import mmap
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, counted, listing
from visiontest.base.limits import MAX_DECLARED_COUNT
from visiontest.core.arrays import Array, Indices
from visiontest.core.outputs import as_plain_output
from visiontest.formats.text import read_table
from visiontest.tasks.retrieval.collection import Collection, listed_ids
from visiontest.tasks.retrieval.conventions import Rules
from visiontest.tasks.retrieval.formats.matrices import NamedMatrix, Shape, parse_matrix, read_bare_matrix
from visiontest.tasks.retrieval.ranked_runs import Listed, ListRun, MatrixRun, RankedRun
from visiontest.tasks.retrieval.runs import Embeddings, FinishedRun, Similarities
from visiontest.tasks.retrieval.truth import RetrievalTruth
from visiontest.tasks.retrieval.vector_distances import VectorDistances

Read = Callable[[Indices], Array]

# A block of a matrix should fit the processor's cache; one of embeddings must feed a matrix product.
_CACHED_VALUES, MOST_VALUES = 2**18, 2**22


def load_matrix(values: Any, shape: Shape, origin: str) -> NamedMatrix:
    if isinstance(values, str | Path):
        path = Path(values).expanduser()
        return read_bare_matrix(path, shape) or parse_matrix(read_table(path), shape)
    try:
        array = np.asanyarray(as_plain_output(values) if hasattr(values, "detach") else values)
    except ValueError:
        raise InputError(f"{origin} has rows of different lengths. Give every row the same number of values.") from None
    if np.ma.is_masked(array):
        raise InputError(f"{origin} has masked values. Fill them in, as with .filled(numpy.inf).")
    if not (hasattr(values, "index") and hasattr(values, "columns")):
        return NamedMatrix(array)
    rows, columns = (None if type(axis).__name__ == "RangeIndex" else listed_ids(axis) for axis in values.axes)
    return NamedMatrix(array, rows, None if shape[1] is None else columns)


def matrix_source(
    run: FinishedRun, matrix: NamedMatrix, origin: str, truth: RetrievalTruth, rules: Rules, row_order: str | None
) -> RankedRun:
    values = _checked(matrix.values, origin)
    ids, query_ids = listed_ids(run.ids), listed_ids(run.query_ids)
    rows_are_targets = (truth.square or truth.targets is None) and len(values) == len(ids or ())
    row_ids = query_ids or matrix.row_ids or (ids if rows_are_targets else None)
    matrix = replace(matrix, row_ids=row_ids, column_ids=ids or matrix.column_ids)
    negate = isinstance(run, Similarities)

    def read(rows: Indices) -> Array:
        block = _rows(values, rows)
        block = block.astype(np.float32 if block.dtype.itemsize < 4 or block.dtype == np.float32 else float, copy=False)
        if np.isnan(block.min()):
            row, column = np.argwhere(np.isnan(block))[0]
            raise InputError(
                f"{origin} holds NaN in row {rows[row]}, column {column} (counting from 0). Put a number there; "
                f"{'-inf' if negate else 'inf'} ranks a target last."
            )
        return rules.as_read(-block if negate else block)

    block_rows = max(_CACHED_VALUES // values.shape[1], min(64, MOST_VALUES // values.shape[1]), 1)
    source = _aligned(matrix, values.shape, read, block_rows, origin, truth, rules, row_order)
    if isinstance(source, MatrixRun):
        _refuse_wrong_direction(source, origin, negate)
    return source


def embedding_source(
    run: Embeddings, origin: str, truth: RetrievalTruth, rules: Rules, row_order: str | None
) -> RankedRun:
    if truth.targets is not None and truth.square == (run.queries is not None):
        raise InputError(
            f"{origin} and the truth disagree on whether the queries are other items than the targets. Give both "
            "their vectors, as Embeddings(targets, queries=...), and their labels, as queries=; or give neither."
        )
    targets = _vectors(run.values, run.ids, len(truth.targets or ()), origin, run.distance)
    queries = targets
    if run.queries is not None:
        name = str(run.queries) if isinstance(run.queries, str | Path) else f"{origin} (its queries)"
        queries = _vectors(run.queries, run.query_ids, len(truth.queries), name, run.distance)
    if queries.values.shape[1] != targets.values.shape[1]:
        raise InputError(
            f"{origin} has queries of {queries.values.shape[1]} dimensions and targets of {targets.values.shape[1]}. "
            "Embed both with the same model."
        )
    distances = VectorDistances(targets.values, run.distance)
    shape = len(queries.values), len(targets.values)

    def read(rows: Indices) -> Array:
        return distances(queries.values[rows])

    names = replace(queries, column_ids=targets.row_ids)
    return _aligned(names, shape, read, max(1, MOST_VALUES // shape[1]), origin, truth, rules, row_order)


def _vectors(values: Any, ids: Any, count: int, origin: str, distance: str) -> NamedMatrix:
    names = listed_ids(ids)
    matrix = load_matrix(values, (len(names or ()) or max(count, 1), None), origin)
    vectors = _checked(matrix.values, origin)
    largest = np.maximum(vectors.max(axis=1).astype(float), -vectors.min(axis=1).astype(float))
    if len(wrong := np.flatnonzero(~(largest < 1e150))):
        place = f"line {matrix.lines[wrong[0]]}" if matrix.lines else f"row {wrong[0]} (counting from 0)"
        raise InputError(f"{origin} holds NaN or an infinite value in {place}. Give every item a finite vector.")
    if distance == "cosine" and not largest.all():
        raise InputError(
            f"Row {largest.argmin()} (counting from 0) of {origin} is all zeros, which has no direction. "
            "Mend that vector, or use distance='euclidean'."
        )
    return replace(matrix, values=np.asarray(vectors), row_ids=names or matrix.row_ids)


def _checked(values: Array, origin: str) -> Array:
    if values.ndim != 2 or not values.size or values.dtype.kind not in "fiub":
        raise InputError(
            f"{origin} has the shape {values.shape} and the type {values.dtype}. Give a table of numbers, "
            "with a row for each item; scipy.spatial.distance.squareform makes one of a condensed matrix."
        )
    if max(values.shape) > MAX_DECLARED_COUNT:
        raise InputError(
            f"{origin} has the shape {values.shape}, over the limit of {MAX_DECLARED_COUNT:,} rows or columns. "
            "Check that it has a row for each item, or score a part."
        )
    return values


def _rows(values: Array, rows: Indices) -> Array:
    block = np.asarray(values[rows[0] : rows[-1] + 1] if rows[-1] - rows[0] + 1 == len(rows) else values[rows])
    mapping = getattr(values, "_mmap", None)
    # Pages that have been read would count as this process's memory. A private mapping may hold changes.
    if mapping is not None and getattr(values, "mode", "c") != "c" and hasattr(mmap, "MADV_DONTNEED"):
        block = block.copy()
        mapping.madvise(mmap.MADV_DONTNEED)
    return block


def _aligned(
    names: NamedMatrix,
    shape: tuple[int, ...],
    read: Read,
    block_rows: int,
    origin: str,
    truth: RetrievalTruth,
    rules: Rules,
    row_order: str | None,
) -> RankedRun:
    """Work out which query each row is, and which target each column."""
    row_ids, column_ids = names.row_ids, names.column_ids
    for ids, count, what in ((row_ids, shape[0], "row"), (column_ids, shape[1], "column")):
        if ids is not None and len(ids) != count:
            raise InputError(f"{origin} has {counted(count, what)} but {counted(len(ids), 'id')} for them. Name each.")

    def row_place(row: int) -> str:
        return f"{origin}, line {names.lines[row]}" if names.lines else f"{origin}, row {row}"

    def column_place(column: int) -> str:
        return f"{origin}, line {names.header_line}" if names.header_line else f"{origin}, column {column}"

    targets = truth.targets
    if targets is None:
        return _against_qrels(names, read, origin, truth, rules, row_place)
    if truth.square and shape[0] == shape[1]:
        if row_ids is None or (column_ids is None and not np.diagonal(names.values).any()):
            row_ids = column_ids = row_ids or column_ids
        if not targets.has_ids and None not in (row_ids, column_ids) and list(row_ids or ()) != list(column_ids or ()):
            raise InputError(f"{origin} names its rows and columns in different orders. Give a truth that has ids.")
    row_ids, column_ids = (row_ids if truth.queries.has_ids else None), (column_ids if targets.has_ids else None)
    # The paper's floating-point lists may answer a few queries only.
    may_be_few = row_ids is not None and column_ids is None and truth.square
    if shape[1] != len(targets) or (shape[0] != len(truth.queries) and not may_be_few):
        raise _wrong_size(shape, names, origin, truth, targets)
    queries = truth.queries.order(row_order, origin) if row_ids is None else truth.queries.indices(row_ids, row_place)
    columns = targets.order(row_order, origin) if column_ids is None else targets.indices(column_ids, column_place)
    source = MatrixRun(truth=truth, rules=rules, queries=queries, columns=columns, read=read, block_rows=block_rows)
    if len(queries) < len(truth.queries):
        source.notes.append(f"{Path(origin).name} answers {len(queries)} of the {len(truth.queries)} possible queries.")
    return source


def _wrong_size(
    shape: tuple[int, ...], names: NamedMatrix, origin: str, truth: RetrievalTruth, targets: Collection
) -> InputError:
    wanted = len(truth.queries), len(targets)
    if shape == wanted[::-1]:
        advice = "Transpose it, so that each row is a query."
    elif shape[1] == wanted[1] and shape[0] < wanted[0]:
        end = f" after line {names.lines[-1]}" if names.lines else ""
        advice = (
            f"Is it cut off{end}?" + " If the queries are other items, pass their truth as queries=." * truth.square
        )
    else:
        advice = "Use the truth that it was made for."
    if shape[0] == wanted[1] != shape[1]:
        advice += " If the rows are vectors, pass vt.Embeddings(...) (on the command line, --embeddings cosine)."
    return InputError(
        f"{origin} has {counted(shape[0], 'query', 'queries')} and {counted(shape[1], 'target')}, but "
        f"{targets.origin} makes it {wanted[0]:,} and {wanted[1]:,}. {advice}"
    )


def _against_qrels(
    names: NamedMatrix, read: Read, origin: str, truth: RetrievalTruth, rules: Rules, place: Callable[[int], str]
) -> RankedRun:
    if names.row_ids is None or names.column_ids is None:
        raise InputError(f"{origin} does not name its rows and columns, which qrels need. Pass ids= and query_ids=.")
    targets = np.array(names.column_ids)
    distinct, counts = np.unique(targets, return_counts=True)
    if len(distinct) < len(targets):
        raise InputError(f"{origin} repeats the ids {listing(distinct[counts > 1].tolist(), 5)}. Name each item once.")
    row_of = {query: row for row, query in enumerate(truth.queries.indices(names.row_ids, place).tolist())}

    def listed(query: int) -> Listed:
        if query not in row_of:
            return Listed(targets[:0])
        kept = targets != truth.queries.ids[query] if same_items else slice(None)
        return Listed(targets[kept], read(np.array([row_of[query]]))[0, kept])

    same_items = list(names.row_ids) == list(names.column_ids)
    return ListRun(truth=truth, rules=rules, queries=np.arange(len(truth.queries)), read=listed)


def _refuse_wrong_direction(source: MatrixRun, origin: str, similarities: bool) -> None:
    rows = np.arange(min(len(source.queries), 32))
    own = source.truth.own[source.queries[rows]]
    if (own < 0).any():
        return
    block = source.read(rows)
    itself = block[rows, np.argsort(source.columns)[own]]
    furthest = (itself == block.max(axis=1)) & (itself > block.min(axis=1)) & np.isfinite(itself)
    if furthest.mean() >= 0.9:
        seen, extreme = ("distances", "smallest") if similarities else ("similarities", "largest")
        raise InputError(
            f"{origin} looks like {seen}: each query has its {extreme} value with itself. Pass it as "
            f"vt.{seen.title()}(...) (on the command line, {'without' if similarities else 'with'} --similarities). "
            f"If the diagonal is only masked, set it to {'-inf' if similarities else 'inf'}; it is never scored."
        )
