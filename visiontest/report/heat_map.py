"""A result under degradations at a glance: one metric by degradation and level, and its change from the baseline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from visiontest.core.cell import Cell
from visiontest.core.result import Result
from visiontest.core.tabulate import show
from visiontest.core.views import Matrix, View
from visiontest.core.where import is_number, where_key, without
from visiontest.core.wording import change_words, condition_words, degradation_axis, is_clean, spoken
from visiontest.report.changes import Changes, change_from, signed

# The style sheet has this many shades of each color.
_SHADES = 5
# A change of this share of the metric's span gets the darkest shade.
_FULL_CHANGE = 0.3


@dataclass(frozen=True)
class Tile:
    text: str
    # The small lines above and below it.
    level: str
    detail: str
    condition: str
    shade: str
    failed: bool


@dataclass(frozen=True)
class Panel:
    """One algorithm. `columns` is empty where each degradation has levels of its own, which its tiles then name."""

    title: str
    clean: Tile | None
    columns: list[str]
    rows: dict[str, list[Tile | None]]

    @property
    def width(self) -> int:
        return max(map(len, self.rows.values()))


@dataclass(frozen=True)
class HeatMap:
    title: str
    axis: str
    panels: list[Panel]
    caption: str

    def replaces(self, view: View) -> bool:
        """A sweep has a plainer heat map of its own, which the export draws."""
        return isinstance(view, Matrix) and (view.row_label, view.column_label) == ("degradation", self.axis)


def heat_map(result: Result, metrics: Sequence[str], changes: Changes) -> HeatMap | None:
    """Of the first of these metrics that was measured at several levels of some degradation, or under several."""
    for metric in metrics:
        axes = result.axes(metric)
        by = degradation_axis(axes)
        level = next((axis for axis in ("severity", "strength", "retained") if axis in axes), None)
        if by and level and all(map(is_number, axes[level])):
            cells = [cell for cell in result._once(result.cells(metric)) if {by, level} <= cell.where.keys()]
            if len(cells) > len(result.algorithms) and not all(is_clean(result._study, cell.where) for cell in cells):
                return _Painter(result, metric, cells, changes).heat_map(by, level)
    return None


class _Painter:
    def __init__(self, result: Result, metric: str, cells: Sequence[Cell], changes: Changes) -> None:
        self._study, self._metric, self._cells, self._changes = result._study, metric, cells, changes
        self._compares = any(changes.baseline(metric, cell) is not None for cell in cells)
        low, high = cells[0].metric.bounds
        scores = [cell.score for cell in cells if math.isfinite(cell.score)] or [0]
        self._low, self._high = (low, high) if high - low <= 1 else (min(scores), max(scores))

    def heat_map(self, by: str, level: str) -> HeatMap:
        groups: dict[object, list[Cell]] = {}
        for cell in self._cells:
            groups.setdefault(where_key(without(cell.where, by, level)), []).append(cell)
        panels = [panel for cells in groups.values() if (panel := self._panel(cells, by, level)).rows]
        # What failed, and then what has a baseline, must not be folded away.
        panels.sort(key=lambda p: min((not t.failed, not t.detail) for row in p.rows.values() for t in row if t))
        if self._compares:
            title, caption = f"Change in {spoken(self._metric)} from the baseline", "Red is worse and green is better."
            if any(self._changes.baseline(self._metric, cell) is None for cell in self._cells):
                caption += " A plain score has no baseline; the bluer, the worse."
        else:
            title, caption = f"{spoken(self._metric)} by {by} and {level}", "The bluer, the worse."
        failed = any(self._changes.failed(self._metric, cell) for cell in self._cells)
        return HeatMap(title, level, panels, f"{caption} ✕ marks a score that failed a gate." if failed else caption)

    def _panel(self, cells: Sequence[Cell], by: str, level: str) -> Panel:
        curves: dict[str, dict[Any, Cell]] = {}
        clean = next((self._tile(cell) for cell in cells if is_clean(self._study, cell.where)), None)
        for cell in cells:
            if not is_clean(self._study, cell.where):
                curves.setdefault(str(cell.where[by]), {})[cell.where[level]] = cell
        # The mildest comes first, and that is where most is retained.
        levels = sorted({at for curve in curves.values() for at in curve}, reverse=level == "retained")
        rows: dict[str, list[Tile | None]]
        if level == "strength":
            # Each degradation has its own unit.
            columns = []
            rows = {name: self._named_tiles(name, own) for name, own in curves.items()}
        else:
            columns = list(map(show, levels))
            rows = {name: [self._tile(own[at]) if at in own else None for at in levels] for name, own in curves.items()}
        title = condition_words(self._study, without(cells[0].where, by, level), name_algorithm=True)
        return Panel(title, clean, columns, rows)

    def _named_tiles(self, name: str, curve: dict[Any, Cell]) -> list[Tile | None]:
        """The mildest first. Some strengths fall from their clean value, as JPEG's quality does."""
        start = next((place.get("strength", 0) for place in self._study.clean if place.get("degradation") == name), 0)
        return [self._tile(curve[at], show(at)) for at in sorted(curve, key=lambda strength: abs(strength - start))]

    def _tile(self, cell: Cell, level: str = "") -> Tile:
        before, span = self._changes.baseline(self._metric, cell), self._high - self._low or 1
        text, detail = f"{cell.score:.2f}" if 0.01 <= abs(cell.score) < 100 else show(cell.score), ""
        if before is not None and (change := change_from(before, cell.score)) is not None:
            text, detail = signed(change), change_words(before, cell.score) if change else text
            color = "better" if cell.metric.sign * change > 0 else "worse"
            shade = f"{color}-{math.ceil(_SHADES * min(abs(change) / span / _FULL_CHANGE, 1))}"
        else:
            badness = (self._high - cell.score if cell.metric.sign > 0 else cell.score - self._low) / span
            shade = f"score-{round(_SHADES * min(max(badness, 0), 1))}"
        condition = condition_words(self._study, cell.where, name_algorithm=False)
        return Tile(text, level, detail, condition, shade, self._changes.failed(self._metric, cell))
