"""What a limit may be put on besides a metric's own score: a percentile, or the ratio to a rival's. Times are warm."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

import numpy as np

from visiontest.base.errors import InputError, unknown
from visiontest.core.cell import Cell
from visiontest.core.result import Result
from visiontest.core.where import agrees, in_words, is_number, where_key, without

# The percentile that each of these reductions is.
_OWN_PERCENTILE = {"mean": None, "median": 50}


def cells_to_limit(
    result: Result, metric: str, percentile: float | None, rival: str | None
) -> tuple[list[Cell], list[str]]:
    """The cells, and warnings about them."""
    cells, warnings = warm(result, result._once(result.cells(metric)))
    if percentile is None and rival is None:
        return cells, warnings
    own = cells[0].metric
    if percentile is not None and not (is_number(percentile) and 1 <= percentile <= 100):
        raise InputError(f"percentile={percentile!r} does not lie between 1 and 100. Write the 95th as 95.")
    if own.reduction not in _OWN_PERCENTILE or cells[0].parts > 1:
        raise InputError(
            f"percentile= and relative_to= need one plain value for each item, and this {metric} is pooled. "
            "Leave them out, or gate the result without mean()."
        )
    options = {"percentile": _OWN_PERCENTILE[own.reduction] if percentile is None else percentile}
    derived = replace(own, reduction="percentiles.percentile", options=options, rate=False)
    if rival is None:
        return [replace(cell, metric=derived) for cell in cells], warnings
    if any((cell.rows < 0).any() for cell in cells):
        raise InputError(f"{metric} has negative values, so a ratio has no meaning. Use assert_outperforms.")
    derived = replace(derived, bounds=(0, inf), unit="")
    return [replace(cell, metric=derived) for cell in _beside_rival(result, cells, metric, rival)], warnings


def warm(result: Result, cells: Sequence[Cell]) -> tuple[list[Cell], list[str]]:
    """Timings without each process's first call, which loads and compiles. If no other is left, there is a warning."""
    study = result._study
    if not (cells[0].metric.timing and study.cold):
        return list(cells), []
    kept = []
    for cell in cells:
        cold = {item_id for where, item_id in study.cold if agrees(where, cell.where)}
        kept.append(cell.within(set(cell.ids) - cold) if cold else cell)
    timed = {cell.where.get("algorithm") for cell in kept if cell}
    if timed == {cell.where.get("algorithm") for cell in cells}:
        return [cell for cell in kept if cell], []
    return list(cells), ["Only a first call was timed, which may load or compile. Add items or conditions."]


def _beside_rival(result: Result, cells: Sequence[Cell], metric: str, rival: str) -> list[Cell]:
    """With the rival's values for the same items as a second column."""
    if rival not in result.algorithms:
        raise unknown("algorithm for relative_to=", rival, result.algorithms)
    theirs = {_condition(cell): cell for cell in cells if cell.where["algorithm"] == rival}
    measured = {_condition(cell) for cell in result.cells(metric) if cell.where["algorithm"] == rival}
    paired = []
    for cell in (cell for cell in cells if cell.where["algorithm"] != rival):
        if _condition(cell) not in measured:
            raise InputError(f"{rival!r} has no {metric} beside {in_words(cell.where)}. Select what both have.")
        other = theirs.get(_condition(cell))
        if other and (shared := cell.within(set(other.ids))):
            paired.append(replace(shared, rows=np.hstack([shared.rows, other.ordered(shared.ids).rows])))
    if not paired:
        raise InputError(f"Nothing was measured beside {rival!r}. Give the protocol both algorithms, and select both.")
    return paired


def _condition(cell: Cell) -> object:
    return where_key(without(cell.where, "algorithm"))
