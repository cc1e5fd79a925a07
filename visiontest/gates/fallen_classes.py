"""Scores class by class on clean input. A baseline has no tables to take them from, so it keeps them apart."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.cell import Cell
from visiontest.core.result import Result
from visiontest.core.wording import change_words, is_clean, spoken

# The key of a baseline's `details`. It explains a verdict, and decides none.
CLASS_SCORES = "class_scores"
_DECIMALS, _VISIBLE_FALL, _NAMED = 4, 0.005, 3


def class_scores(result: Result, metrics: Collection[str]) -> list[dict[str, Any]]:
    """Of the first of these metrics that is made class by class, for each algorithm."""
    if CLASS_SCORES in result.details:
        if not (isinstance(kept := result.details[CLASS_SCORES], list) and all(map(_is_record, kept))):
            raise InputError(f"The {CLASS_SCORES!r} of a baseline are damaged. Restore it, or write it again.")
        return kept
    name = next((n for n, metric in result.metrics.items() if n in metrics and metric.categories is not None), None)
    cells = () if name is None else result._once(result.cells(name))
    axes = {"algorithm", *(axis for place in result._study.clean for axis in place)}
    return [
        {"algorithm": cell.where["algorithm"], "metric": name, "scores": _by_class(cell)}
        for cell in cells
        if cell.where.keys() <= axes and not cell.mean_of
        if is_clean(result._study, cell.where) or not result._study.clean
    ]


def fallen_classes(baseline: Result, result: Result, metrics: Collection[str]) -> list[str]:
    """A remark on the classes that fell furthest, where both have the same items."""
    before = {(old["algorithm"], old["metric"]): old["scores"] for old in class_scores(baseline, metrics)}
    remarks = []
    for new in class_scores(result, metrics) if before and set(baseline.ids) == set(result.ids) else ():
        old, now = before.get((new["algorithm"], new["metric"]), {}), new["scores"]
        falls = {name: old[name] - now[name] for name in now if name in old and old[name] - now[name] >= _VISIBLE_FALL}
        named = [
            f"class {name}: {change_words(old[name], now[name])}"
            for name in sorted(falls, key=falls.__getitem__, reverse=True)[:_NAMED]
        ]
        named += [f"and {len(falls) - _NAMED} more"] if len(falls) > _NAMED else []
        whose = f" for {new['algorithm']}" if len(result.algorithms) > 1 else ""
        remarks += [f"Fell most in {spoken(new['metric'])} on clean images{whose}: {'; '.join(named)}."] * bool(named)
    return remarks


def _is_record(record: Any) -> bool:
    if not (isinstance(record, dict) and record.keys() == {"algorithm", "metric", "scores"}):
        return False
    return isinstance(scores := record["scores"], dict) and all(isinstance(s, int | float) for s in scores.values())


def _by_class(cell: Cell) -> dict[str, float]:
    names: Mapping[str, int] = cell.metric.categories or {}
    if not names:
        numbers = np.unique(np.concatenate(cell.rows[:, 0])[:, 0])
        names = {str(number): number for number in numbers.astype(int).tolist() if number >= 0}
    cells = {name: cell.of_category(name if cell.metric.categories else number) for name, number in names.items()}
    return {name: round(own.score, _DECIMALS) for name, own in cells.items() if own is not None}
