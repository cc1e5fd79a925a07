"""Rivals' scores at equal amounts of what buys a score, such as the number of superpixels. See `Metric.at_equal`."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from visiontest.base.errors import listing
from visiontest.core.cell import Cell, mean_cell
from visiontest.core.measurements import Measurements
from visiontest.core.tabulate import show
from visiontest.core.where import AxisValue, Where, agrees, in_words, is_number, where_key, without

# Amounts that no curve joins may differ by this factor, as do two searches that each end within 5% of one request.
_WIDEST_GAP = 1.05**2


class Adjusted(NamedTuple):
    """A cell as it may be set against its rivals, whose score may be off by `doubt`. `remark` says how it was made.

    Where there is no fair comparison, `problem` says why, and `cell` is as measured.
    """

    cell: Cell
    doubt: float = 0.0
    remark: str = ""
    problem: str = ""


class _Point(NamedTuple):
    amount: float
    cell: Cell


def on_equal_terms(result: Measurements, metric: str, cells: Sequence[Cell]) -> list[Adjusted]:
    """These cells of the result, in their order. Those that differ only in their algorithm are rivals."""
    if not cells or cells[0].metric.at_equal is None:
        return list(map(Adjusted, cells))
    contests: dict[object, list[Cell]] = {}
    for cell in cells:
        contests.setdefault(where_key(without(cell.where, "algorithm")), []).append(cell)
    curves, adjusted = _Curves(result._root, metric), dict[Cell, Adjusted]()
    for rivals in contests.values():
        if len(rivals) > 1 and rivals[0].mean_of and result._before_mean is not None:
            adjusted |= zip(rivals, _averaged_anew(result._before_mean, metric, rivals), strict=True)
        elif len(rivals) > 1:
            adjusted |= zip(rivals, curves.compared(rivals), strict=True)
    return [adjusted.get(cell, Adjusted(cell)) for cell in cells]


def shifted(cell: Cell, amount: float) -> Cell:
    """With this added to each item's value, so that a paired test allows for a doubt."""
    return replace(cell, rows=cell.rows + amount) if amount else cell


def _averaged_anew(before: Measurements, metric: str, rivals: Sequence[Cell]) -> list[Adjusted]:
    """Equal means may hide unequal amounts, so each condition is adjusted before the mean is taken."""
    sources = [
        [own for cell in before.cells(metric) if agrees(cell.where, mean.where) and (own := cell.within(set(mean.ids)))]
        for mean in rivals
    ]
    if any(len(own) != len(mean.mean_of) for own, mean in zip(sources, rivals, strict=True)):
        problem = (
            f"These means cannot be traced to equal {rivals[0].metric.at_equal}. Select first, then take one mean."
        )
        return [Adjusted(mean, problem=problem) for mean in rivals]
    every = [cell for own in sources for cell in own]
    adjusted = dict(zip(every, on_equal_terms(before, metric, every), strict=True))
    if problem := next((part.problem for part in adjusted.values() if part.problem), ""):
        return [Adjusted(mean, problem=problem) for mean in rivals]
    is_changed = any(part.remark for part in adjusted.values())
    remark = f"at equal {rivals[0].metric.at_equal} in each condition" if is_changed else ""
    return [
        Adjusted(mean_cell([adjusted[c].cell for c in own], mean.where), fmean(adjusted[c].doubt for c in own), remark)
        for own, mean in zip(sources, rivals, strict=True)
    ]


class _Curves:
    """A metric against the amount that buys it, from the whole result, so that a selection loses no point."""

    def __init__(self, whole: Measurements, metric: str) -> None:
        self._name = name = str(whole.cells(metric)[0].metric.at_equal)
        self._amounts = {where_key(cell.where): cell for cell in whole._cells.get(name, ())}
        self._axis = whole.metrics[name].requested_by if self._amounts else None
        self._flags = [flag for flag in whole.flags if flag.covers(metric)]
        self._cells: dict[object, list[Cell]] = {}
        for cell in whole.cells(metric):
            self._cells.setdefault(self._curve_key(cell.where), []).append(cell)

    def compared(self, rivals: Sequence[Cell]) -> list[Adjusted]:
        amounts = list(map(self._amount, rivals))
        condition = in_words(without(rivals[0].where, "algorithm"))
        unfair = f"There is no fair comparison{f' at {condition}' if condition else ''}"
        if unmeasured := [cell.where["algorithm"] for cell, own in zip(rivals, amounts, strict=True) if not own > 0]:
            problem = (
                f"{unfair}: it needs equal {self._name}, which the result does not hold for {listing(unmeasured)}. "
                "A baseline never does; compare the result itself."
            )
            return [Adjusted(cell, problem=problem) for cell in rivals]
        if math.isclose(min(amounts), max(amounts)):
            return list(map(Adjusted, rivals))
        measured = ", ".join(
            f"{cell.where['algorithm']} {show(own)}" for cell, own in zip(rivals, amounts, strict=True)
        )
        if self._axis and any(f"{self._axis}=" in words for words in rivals[0].mean_of):
            problem = f"{unfair}: {self._name} differ ({measured}). Save the result before the mean over {self._axis}."
            return [Adjusted(cell, problem=problem) for cell in rivals]
        curves = [self._through(_Point(*own)) for own in zip(amounts, rivals, strict=True)]
        low, high = max(curve[0].amount for curve in curves), min(curve[-1].amount for curve in curves)
        if low > high * _WIDEST_GAP:
            curve = f"measure more values of {self._axis}, so that the curves overlap, or " if self._axis else ""
            problem = f"{unfair}: {self._name} differ ({measured}). To compare, {curve}make them equal."
            return [Adjusted(cell, problem=problem) for cell in rivals]
        if low > high:
            nearest = [min(curve, key=lambda point: abs(math.log(point.amount / high))) for curve in curves]
            doubt = _effect_of_gap([point.cell for point in nearest], low / high) / 2  # each of two rivals bears half
            remark = f"at nearly equal {self._name} ({show(high)} to {show(low)})"
            return [
                Adjusted(replace(cell, rows=point.cell.rows), doubt, remark)
                for cell, point in zip(rivals, nearest, strict=True)
            ]
        target = _clipped(_clipped(self._request(rivals[0].where, amounts), min(amounts), max(amounts)), low, high)
        remark = f"at {show(target)} {self._name}, by interpolation (measured: {measured})"
        return [
            _interpolated(cell, curve, target)._replace(remark=remark)
            for cell, curve in zip(rivals, curves, strict=True)
        ]

    def _request(self, where: Where, amounts: Sequence[float]) -> float:
        request: AxisValue | None = where.get(self._axis or "")
        return float(request) if request is not None and is_number(request) else min(amounts)

    def _curve_key(self, where: Where) -> object:
        return where_key(without(where, self._axis or ""))

    def _amount(self, cell: Cell) -> float:
        """On the cell's items; NaN where it was not measured."""
        whole = self._amounts.get(where_key(cell.where))
        own = whole and whole.within(set(cell.ids))
        return math.nan if own is None else own.score

    def _through(self, own: _Point) -> list[_Point]:
        """The algorithm's curve on the same items. A flagged score or a failed call elsewhere must not leak in."""
        points, ids = {own.amount: own}, set(own.cell.ids)
        for other in self._cells.get(self._curve_key(own.cell.where), ()):
            amounts = self._amounts.get(where_key(other.where))
            is_flagged = any(
                agrees(flag.where, other.where) and (not flag.items or ids.intersection(flag.items))
                for flag in self._flags
            )
            if not is_flagged and amounts is not None and ids <= set(amounts.ids) and ids <= set(other.ids):
                cell = other.ordered(own.cell.ids)
                if (amount := self._amount(cell)) > 0:
                    points.setdefault(amount, _Point(amount, cell))
        return [points[amount] for amount in sorted(points)]


def _interpolated(cell: Cell, curve: Sequence[_Point], target: float) -> Adjusted:
    """Straight in the amount's logarithm. The doubt covers any curve that is a power of the amount from −1 to 1."""
    position = bisect_left([point.amount for point in curve], target)
    if (above := curve[position]).amount == target:
        return Adjusted(replace(cell, rows=above.cell.rows))
    below = curve[position - 1]
    share = math.log(target / below.amount) / math.log(above.amount / below.amount)
    bent = [(target**power - below.amount**power) / (above.amount**power - below.amount**power) for power in (-1, 1)]
    doubt = max(abs(other - share) for other in bent) * abs(above.cell.score - below.cell.score)
    return Adjusted(replace(cell, rows=(1 - share) * below.cell.rows + share * above.cell.rows), doubt)


def _effect_of_gap(cells: Sequence[Cell], ratio: float) -> float:
    """With no curve to tell, a score's distance from its nearer bound may change with the square of the amount."""
    distances = [min(abs(cell.score - bound) for bound in cell.metric.bounds) for cell in cells]
    room = max(own if math.isfinite(own) else abs(cell.score) for own, cell in zip(distances, cells, strict=True))
    return room * (ratio**2 - 1)


def _clipped(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
