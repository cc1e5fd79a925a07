"""How much a score may drop from its baseline."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from visiontest.base.errors import InputError, unknown
from visiontest.core.result import Result
from visiontest.gates.baseline_file import has_metric, is_undefined
from visiontest.gates.drops import rounding_allowance
from visiontest.gates.outcome import checked_amount


@dataclass(frozen=True)
class Relative:
    fraction: float


Budget = float | Relative
Tolerance = Budget | Mapping[str, Budget] | None


def allowance(tolerance: Tolerance, metric: str, score: float) -> float:
    budget = tolerance.get(metric) if isinstance(tolerance, Mapping) else tolerance
    if budget is None:
        return rounding_allowance(score)
    size = abs(score) if math.isfinite(score) else 0.0
    # The file holds ten digits.
    return float(budget.fraction * size if isinstance(budget, Relative) else budget) + 1e-9 * size


def check_tolerance(option: str, tolerance: Tolerance, result: Result, metrics: Sequence[str]) -> None:
    budgets = tolerance if isinstance(tolerance, Mapping) else dict.fromkeys(metrics, tolerance)
    for name, budget in budgets.items():
        if is_undefined(result, str(name)):
            continue
        if name not in metrics:
            raise _not_compared(option, name, result, metrics)
        metric = result.cells(name)[0].metric
        if isinstance(budget, Relative):
            whole = 1 if metric.better == "higher" else math.inf
            checked_amount(f"{option}=relative", budget.fraction, name, whole)
        elif budget is not None:
            checked_amount(option, budget, name, metric.bounds[1] - metric.bounds[0])


def _not_compared(option: str, name: str, result: Result, metrics: Sequence[str]) -> InputError:
    cutoff = str(name).partition("@")[2]
    if not has_metric(result, str(name)):
        return unknown(f"metric in {option}=", name, metrics)
    if result.cells(name)[0].metric.better is None:
        return InputError(f"{option}= names {name!r}, which has no better direction and cannot regress. Leave it out.")
    kind = "a metric with a cut-off" if cutoff else "this metric"
    return InputError(
        f"{option}= names {name!r}, which is not compared: {kind} must be named in metrics=. "
        f"Pass metrics={[*metrics, name]!r}."
    )
