"""An algorithm's score over several conditions, as leaderboards and tables give it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.cell import Cell, mean_cell
from visiontest.core.equal_terms import Adjusted, on_equal_terms
from visiontest.core.measurements import Measurements
from visiontest.core.metric import Metric
from visiontest.core.undefined import Undefined
from visiontest.core.where import AxisValue, Where, agrees


def varying_axes(result: Measurements, metrics: Mapping[str, Metric]) -> tuple[list[str], list[str]]:
    """Those that are kept apart, because values along them are not alike, and those that are averaged."""
    own = {axis for name in metrics for axis in result.axes(name)}
    varying = [axis for axis, values in result.axes().items() if axis in own - {"algorithm"} and len(values) > 1]
    apart = [axis for axis in varying if any(axis in metric.separate for metric in metrics.values())]
    return apart, [axis for axis in varying if axis not in apart]


def places_to_average(result: Measurements, metric: str, apart: Sequence[str]) -> tuple[Cell | Undefined, ...]:
    """Every degradation's curve starts with clean input, which counts once unless the curves are kept apart."""
    is_in_each = any(axis in place for axis in apart for place in result._study.clean)
    return result._places(metric) if is_in_each else result._once(result._places(metric))


def by_row(
    result: Measurements, metric: str, places: Sequence[Cell | Undefined], apart: Sequence[str]
) -> dict[tuple[AxisValue, ...], dict[Cell, Adjusted] | None]:
    """By algorithm and the axes that are kept apart: each cell on equal terms, or None where one of them is a gap."""
    cells = [place for place in places if isinstance(place, Cell)]
    adjusted = dict(zip(cells, on_equal_terms(result, metric, cells), strict=True))
    rows: dict[tuple[AxisValue, ...], dict[Cell, Adjusted] | None] = {}
    for place in places:
        key = tuple(place.where.get(axis, "") for axis in ("algorithm", *apart))
        if isinstance(place, Undefined):
            rows[key] = None
        elif (row := rows.setdefault(key, {})) is not None:
            row[place] = adjusted[place]
    return rows


def overall(cells: Sequence[Cell]) -> tuple[float, Cell | None]:
    """The mean score, and the cell that has it. There is none where the cells hold different items."""
    try:
        cell = cells[0] if len(cells) == 1 else mean_cell(cells, {})
    except InputError:
        return float(np.mean([cell.score for cell in cells])), None
    return cell.score, cell


class Merit(NamedTuple):
    """A score, signed so that more is better, and how far it may be off."""

    value: float
    doubt: float = 0.0

    def may_be_best(self, everyone: Iterable["Merit"]) -> bool:
        return self.value + self.doubt >= max(other.value - other.doubt for other in everyone)


def merit_of(adjusted: Sequence[Adjusted], score: float) -> Merit | None:
    """Of the mean `score` over these conditions; None where it has no direction, or the terms are not equal."""
    metric = adjusted[0].cell.metric
    if metric.better is None or any(own.problem for own in adjusted):
        return None
    if any(own.remark for own in adjusted):
        score = overall([own.cell for own in adjusted])[0]
    return Merit(metric.sign * score, float(np.mean([own.doubt for own in adjusted])))


def terms_in_words(adjusted: Sequence[Adjusted], subject: str) -> str:
    """For a caption, with a space before each sentence. `subject` says what was done at equal terms."""
    words = ""
    if own := next((own for own in adjusted if own.remark), None):
        words += f" {subject} at equal {own.cell.metric.at_equal}; a lead that this leaves in doubt is a tie."
    if own := next((own for own in adjusted if own.problem), None):
        words += f" No best is marked where {own.cell.metric.at_equal} cannot be made equal. {own.problem}"
    return words


def is_flagged(result: Measurements, metric: str, where: Where) -> bool:
    return any(agrees(flag.where, where) and flag.covers(metric) for flag in result.flags)
