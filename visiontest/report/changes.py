"""What a result's gates know of each of its cells: the baseline's score, and whether it failed."""

import math
from collections.abc import Sequence

import numpy as np

from visiontest.core.cell import Cell
from visiontest.core.result import Result
from visiontest.core.tabulate import shown_metrics
from visiontest.core.undefined import NOT_DEFINED
from visiontest.core.views import Table
from visiontest.core.where import Where, where_key
from visiontest.core.wording import CLEAN, is_clean
from visiontest.gates.outcome import Check
from visiontest.report.record import GateRecord


class Changes:
    def __init__(self, result: Result, gates: Sequence[GateRecord]) -> None:
        self._study = result._study
        self._checks: dict[object, list[Check]] = {}
        for gate in gates:
            for check in gate.outcome.checks:
                self._checks.setdefault(self._key(check.metric, check.where), []).append(check)

    def baseline(self, metric: str, *cells: Cell) -> float | None:
        """The mean of the cells' scores in the baseline, if it has them all."""
        scores = [next((c.baseline for c in self._of(metric, cell) if c.baseline is not None), None) for cell in cells]
        known = [score for score in scores if score is not None]
        return float(np.mean(known)) if known and len(known) == len(cells) else None

    def failed(self, metric: str, cell: Cell) -> bool:
        return not all(check.passed for check in self._of(metric, cell))

    def _of(self, metric: str, cell: Cell) -> list[Check]:
        """Only checks of this very cell, and not of some of its items."""
        checks = self._checks.get(self._key(metric, cell.where), [])
        return [check for check in checks if cell.metric.timing or math.isclose(check.value, cell.score, rel_tol=1e-9)]

    def _key(self, metric: str, where: Where) -> object:
        clean = self._study.clean_key(where)
        return metric, clean is None, where_key(where) if clean is None else clean


def change_from(baseline: float | None, score: float) -> float | None:
    """0 where the two differ only by rounding."""
    if baseline is None:
        return None
    return 0.0 if math.isclose(baseline, score, rel_tol=1e-6, abs_tol=1e-9) else score - baseline


def signed(change: float) -> str:
    digits = ".2f" if abs(change) >= 0.01 else ".1g"
    return f"{change:+{digits}}".replace("-", "−") if change else "±0"


def all_scores(result: Result, changes: Changes) -> Table:
    """A row for each condition, clean only once, and a column for each metric and for its baseline."""
    axes, study = list(result.axes()), result._study
    rows: dict[object, dict[object, object]] = {}
    columns: list[tuple[str, bool]] = []
    for name in shown_metrics(result):
        cells = result._once(result._places(name))
        baselines = [changes.baseline(name, cell) if isinstance(cell, Cell) else None for cell in cells]
        columns += [(name, False), (name, True)] if any(old is not None for old in baselines) else [(name, False)]
        for cell, old in zip(cells, baselines, strict=True):
            place: dict[str, object] = dict(cell.where)
            if is_clean(study, cell.where):
                first, *others = study.clean[0]
                place |= {first: CLEAN, **dict.fromkeys(others)}
            row = rows.setdefault(repr(sorted(place.items())), {**place})  # type: ignore[dict-item]
            row |= {(name, False): cell.score if isinstance(cell, Cell) else NOT_DEFINED, (name, True): old}
    headings = [f"{name}, baseline" if is_baseline else name for name, is_baseline in columns]
    return Table("Scores", [*axes, *headings], [[row.get(key) for key in (*axes, *columns)] for row in rows.values()])
