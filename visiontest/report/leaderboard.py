"""Each algorithm's score on each metric, over all conditions."""

from dataclasses import dataclass

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.cell import Cell, mean_cell
from visiontest.core.result import Result
from visiontest.core.tabulate import plain_metrics
from visiontest.core.views import Table
from visiontest.report.curves import shown_interval
from visiontest.stats.intervals import Interval


@dataclass(frozen=True)
class Standing:
    score: float
    interval: Interval | None
    flagged: bool


@dataclass(frozen=True)
class Leaderboard:
    """`rows` maps each algorithm, best first on the first metric, to its standing on each metric."""

    metrics: list[str]
    rows: dict[str, dict[str, Standing]]
    best: dict[str, float]
    caption: str

    def table(self) -> Table:
        rows = [
            [algorithm, metric, standing.score, *(standing.interval or (None, None))]
            for algorithm, standings in self.rows.items()
            for metric, standing in standings.items()
        ]
        return Table("Leaderboard", ["algorithm", "metric", "score", "95% low", "95% high"], rows, caption=self.caption)


def leaderboard(result: Result) -> Leaderboard:
    metrics, best = plain_metrics(result), {}
    rows: dict[str, dict[str, Standing]] = {}
    for name in metrics:
        groups: dict[str, list[Cell]] = {}
        for cell in result.cells(name):
            groups.setdefault(str(cell.where.get("algorithm", "all")), []).append(cell)
        for algorithm, cells in groups.items():
            flagged = any(
                flag.where.get("algorithm", algorithm) == algorithm and (not flag.metrics or name in flag.metrics)
                for flag in result.flags
            )
            rows.setdefault(algorithm, {})[name] = Standing(*_overall(cells, len(groups)), flagged)
        metric = result.metrics[name]
        trusted = [rows[algorithm][name].score for algorithm in groups if not rows[algorithm][name].flagged]
        if metric.better and len(groups) > 1 and trusted:
            best[name] = max(trusted, key=lambda score: metric.sign * score)
    if lead := next((name for name in metrics if name in best), None):
        sign = result.metrics[lead].sign
        order = {a: (s[lead].flagged, -sign * s[lead].score) if lead in s else (True, np.inf) for a, s in rows.items()}
        rows = dict(sorted(rows.items(), key=lambda row: order[row[0]]))
    varying = [axis for axis, values in result.axes().items() if axis != "algorithm" and len(values) > 1]
    caption = f"Means over {' and '.join(varying)}" if varying else "Scores"
    return Leaderboard(metrics, rows, best, f"{caption}, with 95% intervals over items.")


def _overall(cells: list[Cell], algorithms: int) -> tuple[float, Interval | None]:
    try:
        cell = cells[0] if len(cells) == 1 else mean_cell(cells, {})
    except InputError:  # the cells hold different items
        return float(np.mean([cell.score for cell in cells])), None
    return cell.score, shown_interval(cell, algorithms)
