"""Each algorithm's score on each metric, over all conditions."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from visiontest.core.cell import Cell
from visiontest.core.equal_terms import Adjusted
from visiontest.core.metric import Metric
from visiontest.core.published import Published, comparable_first, published_in_words
from visiontest.core.result import Result
from visiontest.core.standings import (
    Merit,
    by_row,
    is_flagged,
    merit_of,
    overall,
    places_to_average,
    terms_in_words,
    varying_axes,
)
from visiontest.core.tabulate import shown_metrics
from visiontest.core.undefined import NOT_DEFINED, undefined_in_words
from visiontest.core.views import Table
from visiontest.core.where import AxisValue
from visiontest.core.wording import is_clean
from visiontest.report.changes import Changes, change_from
from visiontest.report.curves import shown_interval
from visiontest.stats.intervals import Interval

_COLUMNS_IN_VIEW = 8


@dataclass
class Standing:
    # None where it is not defined.
    score: float | None
    interval: Interval | None = None
    flagged: bool = False
    # On equal terms with its rivals; None where it cannot be the best.
    merit: Merit | None = None
    best: bool = False
    # From the baseline.
    change: float | None = None
    # The same on clean input alone, where the score is a mean over more.
    clean: "Standing | None" = None

    @property
    def shown(self) -> float | str:
        return NOT_DEFINED if self.score is None else self.score


@dataclass(frozen=True)
class LeaderboardRow:
    algorithm: str
    condition: tuple[AxisValue, ...]
    standings: dict[str, Standing] = field(default_factory=dict)


@dataclass(frozen=True)
class Leaderboard:
    """`axes` are those that are kept apart; within each condition of them, the best row comes first."""

    axes: list[str]
    metrics: dict[str, Metric]
    rows: list[LeaderboardRow]
    caption: str

    @property
    def compares(self) -> bool:
        standings = [own for row in self.rows for mean in row.standings.values() for own in (mean, mean.clean)]
        return any(own and own.change is not None for own in standings)

    def has_clean(self, metric: str) -> bool:
        return any(row.standings[metric].clean for row in self.rows if metric in row.standings)

    def pages(self, first: Sequence[str]) -> list[list[str]]:
        """The metrics in groups that fit a screen, starting with those of `first`."""
        pages: list[list[str]] = [[]]
        for name in dict.fromkeys(name for name in (*first, *self.metrics) if name in self.metrics):
            if sum(1 + self.has_clean(own) for own in (*pages[-1], name)) > _COLUMNS_IN_VIEW:
                pages.append([])
            pages[-1].append(name)
        return pages

    def table(self) -> Table:
        rows = [
            [row.algorithm, *row.condition, metric, standing.shown, *(standing.interval or (None, None))]
            for row in self.rows
            for metric, standing in row.standings.items()
        ]
        columns = ["algorithm", *self.axes, "metric", "score", "95% low", "95% high"]
        return Table("Leaderboard", columns, rows, caption=self.caption)


def leaderboard(result: Result, changes: Changes | None = None) -> Leaderboard:
    changes = changes or Changes(result, [])
    metrics = shown_metrics(result)
    apart, averaged = varying_axes(result, metrics)
    contests: dict[tuple[AxisValue, ...], dict[str, LeaderboardRow]] = {}
    compared: list[Adjusted] = []
    for name in metrics:
        groups = by_row(result, name, places_to_average(result, name, apart), apart)
        for key, group in groups.items():
            row = contests.setdefault(key[1:], {}).setdefault(str(key[0]), LeaderboardRow(str(key[0]), key[1:]))
            if group is None:
                row.standings[name] = Standing(None)
                continue
            compared += group.values()
            cells, adjusted = list(group), list(group.values())
            flagged = is_flagged(result, name, dict(zip(("algorithm", *apart), key, strict=True)))
            standing = row.standings[name] = _standing(name, cells, len(groups), flagged, changes)
            standing.merit = None if flagged else merit_of(adjusted, overall(cells)[0])
            clean = [cell for cell in cells if is_clean(result._study, cell.where)]
            if 0 < len(clean) < len(cells) and not metrics[name].timing:
                standing.clean = _standing(name, clean, len(groups), flagged, changes)
    nowhere = ("",) * len(apart)
    for rival in comparable_first(result.published):
        standings = {name: _published(rival, name, metric) for name, metric in metrics.items() if name in rival.scores}
        contests.setdefault(nowhere, {})[rival.title] = LeaderboardRow(rival.title, nowhere, standings)
    judged = [name for name, metric in metrics.items() if metric.better]
    rows = [row for contest in contests.values() for row in _ranked(list(contest.values()), judged)]
    caption = f"Means over {' and '.join(averaged)}" if averaged else "Scores"
    caption += ", with 95% intervals over items." + terms_in_words(compared, "The best and the order are found")
    remarks = [*undefined_in_words(result.undefined), *published_in_words(result.published.values())]
    return Leaderboard(apart, metrics, rows, " ".join([caption, *remarks]))


def _published(rival: Published, name: str, metric: Metric) -> Standing:
    if (score := rival.scores[name]) is None or rival.caveat or metric.better is None:
        return Standing(score)
    return Standing(score, merit=Merit(metric.sign * score))


def _standing(metric: str, cells: list[Cell], rows: int, flagged: bool, changes: Changes) -> Standing:
    score, cell = overall(cells)
    interval = None if cell is None else shown_interval(cell, rows)
    return Standing(score, interval, flagged, change=change_from(changes.baseline(metric, *cells), score))


def _ranked(rows: list[LeaderboardRow], metrics: Sequence[str]) -> list[LeaderboardRow]:
    """Mark the best on each metric, and sort by the first. A flagged score never wins."""

    def merit(row: LeaderboardRow, name: str) -> Merit:
        standing = row.standings.get(name)
        return Merit(-np.inf) if standing is None or standing.merit is None else standing.merit

    for name in metrics:
        merits = [merit(row, name) for row in rows]
        rivals = [row for row in rows if (standing := row.standings.get(name)) and (standing.merit or standing.flagged)]
        for row, own in zip(rows, merits, strict=True):
            if len(rivals) > 1 and own.value > -np.inf and own.may_be_best(merits):
                row.standings[name].best = True
    return sorted(rows, key=lambda row: [-merit(row, name).value for name in metrics])
