"""Ranked lists from files, checked against the truth."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from visiontest.base.errors import InputError, counted, listing
from visiontest.tasks.retrieval.conventions import Rules
from visiontest.tasks.retrieval.formats.ranked_lists import BinaryList, RankedList
from visiontest.tasks.retrieval.ranked_runs import Listed, ListRun
from visiontest.tasks.retrieval.truth import RetrievalTruth, graded_truth


def list_source(
    lists: Mapping[str, RankedList], truth: RetrievalTruth, rules: Rules, *, ascending: bool = False
) -> ListRun:
    """A query without a list has an empty one. Scores rank from the highest down, unless `ascending`."""
    names, notes = list(lists), []
    if rules.convention == "trec" and (unjudged := [name for name in names if truth.queries.find(name) is None]):
        notes.append(
            f"{counted(len(unjudged), 'query', 'queries')} of {lists[unjudged[0]].path.name} not in the truth "
            f"and, as in trec_eval, not scored: {listing(unjudged, 5)}."
        )
        names = [name for name in names if truth.queries.find(name) is not None] or names
    queries = truth.queries.indices(names, lambda number: _place(lists[names[number]], 0))
    answers = {
        query: _listed(lists[name], truth, rules, ascending)
        for query, name in zip(queries.tolist(), names, strict=True)
    }
    empty = Listed(np.empty(0, str if truth.targets is None else np.intp))
    return ListRun(
        truth=truth,
        rules=rules,
        queries=np.arange(len(truth.queries)),
        notes=notes,
        read=lambda query: answers.get(query, empty),
    )


def binary_truth(runs: Mapping[Path, Mapping[str, BinaryList]]) -> RetrievalTruth:
    """Binary lists carry their own truth. Their targets have no names, so the relevant ones are numbered."""
    first: dict[str, tuple[Path, BinaryList]] = {}
    for path, lists in runs.items():
        for query, marks in lists.items():
            other, known = first.setdefault(query, (path, marks))
            if (marks.length, len(marks.relevant_ranks)) != (known.length, len(known.relevant_ranks)):
                raise InputError(f"{path} and {other} give the query {query!r} different counts. Score them apart.")
    grades = {query: dict.fromkeys(_relevant_names(marks), 1.0) for query, (_, marks) in first.items()}
    return graded_truth("binary ranked lists", grades)


def binary_source(lists: Mapping[str, BinaryList], truth: RetrievalTruth, rules: Rules) -> ListRun:
    def listed(query: int) -> Listed:
        marks = lists.get(truth.queries.ids[query], BinaryList(0, np.empty(0, np.intp)))
        targets = np.full(marks.length, "", object)
        targets[marks.relevant_ranks - 1] = _relevant_names(marks)
        return Listed(targets)

    return ListRun(truth=truth, rules=rules, queries=np.arange(len(truth.queries)), read=listed)


def _relevant_names(marks: BinaryList) -> list[str]:
    return [f"hit {number + 1}" for number in range(len(marks.relevant_ranks))]


def _listed(ranked: RankedList, truth: RetrievalTruth, rules: Rules, ascending: bool) -> Listed:
    distances = None if ranked.scores is None else rules.as_read(np.array(ranked.scores) * (1 if ascending else -1))
    if truth.targets is None:
        return Listed(np.array(ranked.ids, object), distances)
    for row in ranked.skipped:
        if truth.targets.find(row.cells[0]) is not None:
            raise InputError(f"{ranked.path}, line {row.line}: {row.cells[0]!r} has no distance. Write one number.")
    return Listed(truth.targets.indices(ranked.ids, lambda number: _place(ranked, number)), distances)


def _place(ranked: RankedList, number: int) -> str:
    return f"{ranked.path}, line {ranked.lines[number]}" if ranked.lines else str(ranked.path)
