"""The charts that all sweeps share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from visiontest.core.result import Result
from visiontest.core.views import Curve, Matrix, Table, View
from visiontest.core.where import in_words, where_key, without
from visiontest.core.wording import LEVELS
from visiontest.degradations.corruptions.published import BESIDE_PUBLISHED
from visiontest.degradations.corruptions.suite import SEVERITIES, Corruption
from visiontest.degradations.degradation import Degradation
from visiontest.engine.cells import area_name
from visiontest.engine.plan import Plan
from visiontest.engine.summaries import summary_names

_MOST_CHARTS = 30


def curve_views(result: Result, plan: Plan, metrics: Sequence[str]) -> list[View]:
    """A heat map that shows all degradations at once, each one's curve, and the strengths behind the severities."""
    measured = [name for name in metrics if name in result.metrics]
    views: list[View] = []
    if measured and plan.axis == "severity" and len(plan.curves) > 3:
        views += _heat_maps(result, measured[0])
    for name in measured[: max(_MOST_CHARTS // len(plan.curves), 1)]:
        if plan.axis == "severity":
            views.append(Curve(name, "severity" if area_name(name) in result.metrics else "degradation"))
            continue
        for degradation in result.axes(name)["degradation"]:
            label = plan.degradations[str(degradation)].unit
            views.append(Curve(name, "strength", where={"degradation": degradation}, x_label=label))
    return [*summary_views(result), *views, *_strengths(plan)]


def level_details(plan: Plan) -> dict[str, Any]:
    """For a result's `details`, from which its conditions are put into words."""
    levels = {}
    for name, own in _with_strengths(plan).items():
        strengths = {f"{at:g}": own.strength(at) for at in plan.curves[name] if at and plan.axis == "severity"}
        levels[name] = {"unit": own.unit, **({"strengths": strengths} if strengths else {})}
    return {LEVELS: levels} if levels else {}


def summary_views(result: Result) -> list[View]:
    """The summaries under ImageNet-C's corruptions, if there are any, with a column for each algorithm."""
    caption = " ".join(note for note in result.notes if BESIDE_PUBLISHED in note)
    tables: dict[tuple[str, str], dict[str, dict[str, float]]] = {}
    for name in summary_names(result.metrics):
        for cell in result.cells(name):
            rest = without(cell.where, "algorithm")
            corruption = rest.pop("degradation", None) or rest.pop("corruption", None)
            table = ("Corruption errors", "corruption") if corruption else ("Under corruption", "metric")
            row = f"{corruption or name} ({in_words(rest)})" if rest else str(corruption or name)
            tables.setdefault(table, {}).setdefault(row, {})[str(cell.where["algorithm"])] = cell.score
    names = result.algorithms
    return [
        Table(title, [heading, *names], [[row, *map(own.get, names)] for row, own in rows.items()], caption=caption)
        for (title, heading), rows in tables.items()
    ]


def _strengths(plan: Plan) -> list[View]:
    listed = _with_strengths(plan)
    if plan.axis != "severity" or not listed:
        return []
    positions = sorted(set().union(*plan.curves.values()) - {0})
    rows = [
        [name, own.unit, *(own.strength(at) if at <= len(own.severities) else None for at in positions)]
        for name, own in listed.items()
    ]
    caption = "These severities are not ImageNet-C's, so the scores under them are not comparable with its scores."
    return [Table("Strengths", ["degradation", "unit", *map(str, positions)], rows, caption=caption)]


def _with_strengths(plan: Plan) -> dict[str, Degradation]:
    """Of the degradations that ran. A corruption of ImageNet-C has no strength but its severity."""
    ran = {name: own for name, own in plan.degradations.items() if name in plan.curves}
    return {name: own for name, own in ran.items() if not _keeps_published_severities(own)}


def _keeps_published_severities(degradation: Degradation) -> bool:
    return isinstance(degradation.fn, Corruption) and degradation.severities == SEVERITIES


def _heat_maps(result: Result, metric: str) -> list[Matrix]:
    panels: dict[object, list[Any]] = {}
    for cell in result.cells(metric):
        panels.setdefault(where_key(without(cell.where, "degradation", "severity")), []).append(cell)
    rows, columns = (result.axes(metric)[axis] for axis in ("degradation", "severity"))
    maps = []
    for cells in panels.values():
        scores = {(cell.where["degradation"], cell.where["severity"]): cell.score for cell in cells}
        own = in_words(without(cells[0].where, "degradation", "severity")).removeprefix("algorithm=")
        title = f"{metric.replace('_', ' ').capitalize()}: {own}"
        values = [[scores.get((row, column), np.nan) for column in columns] for row in rows]
        names = [list(map(str, axis)) for axis in (rows, columns)]
        maps.append(Matrix(title, names[0], names[1], values, row_label="degradation", column_label="severity"))
    return maps
