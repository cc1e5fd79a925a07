"""Runs that list targets query by query: TREC's with its qrels, SHREC 2017's, and binary ranked lists."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.arrays import Indices
from visiontest.formats.files import as_folder, list_files
from visiontest.formats.text import Row, TextTable, heading, is_number, read_table
from visiontest.tasks.retrieval.formats.classifications import refuse_repeats

Qrels = dict[str, dict[str, float]]


@dataclass(frozen=True)
class RankedList:
    """One query's targets, with the line of each. Without `scores`, they are in order of rank.

    `skipped` holds the lines above the list that were taken for a title or a header.
    """

    path: Path
    ids: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    scores: list[float] | None = None
    skipped: Sequence[Row] = ()


class BinaryList(NamedTuple):
    length: int
    relevant_ranks: Indices


def is_trec_run(table: TextTable) -> bool:
    return any(_is_trec_line(row) for row in table.rows[:10])


def parse_trec_run(table: TextTable) -> dict[str, RankedList]:
    """`query Q0 target rank score tag`. As in trec_eval, the score orders the list and the rank is ignored."""
    lists: dict[str, RankedList] = {}
    for row in _body(table, _is_trec_line):
        if len(row.cells) < 6:
            raise table.error(row, f"{len(row.cells)} fields, not 'query Q0 target rank score tag'. Is it cut off?")
        query, _, target, _, score = row.cells[:5]
        if query not in lists:
            lists[query] = RankedList(table.path, scores=[])
        ranked = lists[query]
        assert ranked.scores is not None
        ranked.ids.append(target)
        ranked.lines.append(row.line)
        ranked.scores.append(table.number(row, score))
    for ranked in lists.values():
        if len(set(ranked.ids)) < len(ranked.ids):
            refuse_repeats(table, [Row(line, []) for line in ranked.lines], ranked.ids, "target")
    return lists


def is_qrels(table: TextTable) -> bool:
    """A table of ids and three labels also has four columns, but lists no id twice."""
    if _is_three_column_header(table.rows[0]) or "qrel" in table.path.name.lower():
        return True
    rows = [row for row in table.rows if len(row.cells) == 4 and is_number(row.cells[3])]
    repeats = len({row.cells[0] for row in rows}) < len(rows)
    return len(rows) * 2 >= len(table.rows) and (repeats or all(row.cells[1].upper() in ("0", "Q0") for row in rows))


def parse_qrels(table: TextTable) -> Qrels:
    """`query 0 target grade`, or BEIR's `query target grade`. A grade above zero is relevant."""
    rows = _body(table, lambda row: len(row.cells) in (3, 4) and is_number(row.cells[-1]))
    width = 4 if any(len(row.cells) == 4 for row in rows) else 3
    grades: Qrels = {}
    for row in rows:
        if len(row.cells) != width or not all(row.cells):
            raise table.error(row, "this is not 'query 0 target grade'. Is the file cut off?")
        judged = grades.setdefault(row.cells[0], {})
        if row.cells[-2] in judged:
            raise table.error(row, f"the target {row.cells[-2]!r} is graded twice for {row.cells[0]!r}. Keep one.")
        judged[row.cells[-2]] = table.number(row, row.cells[-1])
    return grades


def read_list_folder(path: Path) -> dict[str, RankedList]:
    """A file for each query, named after it, with `target distance` lines in order of rank."""
    lists: dict[str, RankedList] = {}
    for file in list_files(as_folder(path)):
        if file.name in lists:
            raise InputError(f"{file} and {lists[file.name].path} are lists of the same query. Keep one.")
        table = read_table(file, may_be_empty=True)
        lists[file.name] = _parse_list(table) if table.rows else RankedList(file)
    if not lists:
        raise InputError(f"{path} holds no ranked list. Put a file there for each query, named after it.")
    return lists


def is_binary_lists(table: TextTable) -> bool:
    return any(_is_binary_line(row) and len(row.cells[1]) == int(row.cells[2]) > 1 for row in table.rows[:10])


def parse_binary_lists(table: TextTable) -> dict[str, BinaryList]:
    """`query 110010 6 3`: the relevance at each rank, the number of targets, and the number that are relevant."""
    rows = _body(table, lambda row: len(row.cells) > 1 and row.cells[1].isdigit() and is_number(row.cells[-1]))
    lists = {}
    for row in rows:
        if not _is_binary_line(row):
            raise table.error(row, "this is not a query, a list of 0 and 1, and two counts. Is the file cut off?")
        query, marks, length, relevant = row.cells
        if len(marks) != int(length):
            raise table.error(
                row, f"the list has {len(marks)} marks, not {length}. Correct it; a spreadsheet drops leading zeros."
            )
        if marks.count("1") != int(relevant):
            raise table.error(row, f"the list has {marks.count('1')} ones, not {relevant}. Correct the count.")
        lists[query] = BinaryList(len(marks), np.flatnonzero(np.frombuffer(marks.encode(), "u1") == ord("1")) + 1)
    refuse_repeats(table, rows, [row.cells[0] for row in rows], "query")
    return lists


def _parse_list(table: TextTable) -> RankedList:
    bare = all(len(row.cells) == 1 for row in table.rows if not row.is_comment)
    rows = _body(table, lambda row: bare or (len(row.cells) == 2 and is_number(row.cells[1])))
    ids = [row.cells[0] for row in rows]
    refuse_repeats(table, rows, ids, "target")
    if not bare:
        if short := next((row for row in rows if len(row.cells) != 2), None):
            raise table.error(short, f"{len(short.cells)} fields, not 'target distance'. Is the file cut off?")
        steps = np.sign(np.diff([table.number(row, row.cells[1]) for row in rows]))
        if steps.max(initial=0) > 0 > steps.min(initial=0):
            turn = max(int(steps.argmax()), int(steps.argmin())) + 1
            raise table.error(rows[turn], "the list is not sorted. Write the targets in order of rank, nearest first.")
    skipped = [row for row in table.rows if row.line < rows[0].line]
    return RankedList(table.path, ids, [row.line for row in rows], skipped=skipped)


def _body(table: TextTable, is_sound: Callable[[Row], bool]) -> Sequence[Row]:
    """The rows without comments, and without a title or header above them. A damaged first line is neither."""
    sound = next((row for row in table.rows if not row.is_comment and is_sound(row)), None)
    if sound is None:
        raise table.error(table.rows[0], "no line has the fields of this format. Compare with: visiontest template")
    return table.split(lambda row: _is_like(row.cells, sound.cells))[1]


def _is_like(cells: Sequence[str], sound: Sequence[str]) -> bool:
    marked = len(cells) > 1 and re.fullmatch(r"[01]+|Q0", cells[1])
    return bool(marked) or cells[0] == sound[0] or sum(map(is_number, cells)) * 2 > max(2, len(cells))


def _is_trec_line(row: Row) -> bool:
    cells = row.cells
    if len(cells) < 6 or not (is_number(cells[3]) and is_number(cells[4])):
        return False
    return cells[1].upper() == "Q0" or (cells[1] == "0" and not is_number(cells[5]))


def _is_binary_line(row: Row) -> bool:
    return len(row.cells) == 4 and bool(re.fullmatch(r"[01]+ [0-9]{1,18} [0-9]{1,18}", " ".join(row.cells[1:])))


def _is_three_column_header(row: Row) -> bool:
    return len(row.cells) == 3 and heading(row.cells[0]) in ("query", "query_id", "qid")
