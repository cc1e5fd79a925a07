"""Each algorithm's score on each metric, over all conditions."""

from dataclasses import dataclass, field

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.cell import Cell, mean_cell
from visiontest.core.result import Result
from visiontest.core.tabulate import plain_metrics
from visiontest.core.views import Table
from visiontest.core.where import AxisValue, Where, agrees
from visiontest.report.curves import shown_interval
from visiontest.stats.intervals import Interval


@dataclass
class Standing:
    score: float
    interval: Interval | None
    flagged: bool
    best: bool = False


@dataclass(frozen=True)
class LeaderboardRow:
    algorithm: str
    condition: tuple[AxisValue, ...]
    standings: dict[str, Standing] = field(default_factory=dict)


@dataclass(frozen=True)
class Leaderboard:
    """`axes` are those that are kept apart; within each condition of them, the best row comes first."""

    axes: list[str]
    metrics: list[str]
    rows: list[LeaderboardRow]
    caption: str

    def table(self) -> Table:
        rows = [
            [row.algorithm, *row.condition, metric, standing.score, *(standing.interval or (None, None))]
            for row in self.rows
            for metric, standing in row.standings.items()
        ]
        columns = ["algorithm", *self.axes, "metric", "score", "95% low", "95% high"]
        return Table("Leaderboard", columns, rows, caption=self.caption)


def leaderboard(result: Result) -> Leaderboard:
    metrics = {name: result.metrics[name] for name in plain_metrics(result)}
    varying = [axis for axis, values in result.axes().items() if axis != "algorithm" and len(values) > 1]
    apart = [axis for axis in varying if any(axis in metric.separate for metric in metrics.values())]
    contests: dict[tuple[AxisValue, ...], dict[str, LeaderboardRow]] = {}
    for name in metrics:
        groups: dict[tuple[AxisValue, ...], list[Cell]] = {}
        for cell in result.cells(name) if apart else result._once(result.cells(name)):
            groups.setdefault(tuple(cell.where.get(axis, "") for axis in ("algorithm", *apart)), []).append(cell)
        for key, cells in groups.items():
            row = contests.setdefault(key[1:], {}).setdefault(str(key[0]), LeaderboardRow(str(key[0]), key[1:]))
            flagged = _flagged(result, name, dict(zip(("algorithm", *apart), key, strict=True)))
            row.standings[name] = Standing(*_overall(cells, len(groups)), flagged)
    signs = {name: metric.sign for name, metric in metrics.items() if metric.better}
    rows = [row for contest in contests.values() for row in _ranked(list(contest.values()), signs)]
    averaged = [axis for axis in varying if axis not in apart]
    caption = f"Means over {' and '.join(averaged)}" if averaged else "Scores"
    return Leaderboard(apart, list(metrics), rows, f"{caption}, with 95% intervals over items.")


def _flagged(result: Result, metric: str, where: Where) -> bool:
    return any(agrees(flag.where, where) and (not flag.metrics or metric in flag.metrics) for flag in result.flags)


def _ranked(rows: list[LeaderboardRow], signs: dict[str, int]) -> list[LeaderboardRow]:
    """Mark the best on each metric, and sort by the first. A flagged score never wins."""

    def merit(row: LeaderboardRow, name: str) -> float:
        standing = row.standings.get(name)
        return -np.inf if standing is None or standing.flagged else signs[name] * standing.score

    for name in signs if len(rows) > 1 else ():
        top = max(merit(row, name) for row in rows)
        for row in rows:
            if merit(row, name) == top > -np.inf:
                row.standings[name].best = True
    return sorted(rows, key=lambda row: [-merit(row, name) for name in signs])


def _overall(cells: list[Cell], rows: int) -> tuple[float, Interval | None]:
    try:
        cell = cells[0] if len(cells) == 1 else mean_cell(cells, {})
    except InputError:  # the cells hold different items
        return float(np.mean([cell.score for cell in cells])), None
    return cell.score, shown_interval(cell, rows)
