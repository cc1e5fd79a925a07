"""Gates against a fixed limit."""

import math

from visiontest.base.errors import InputError, counted
from visiontest.core.cell import Cell
from visiontest.core.evidence import worst_items
from visiontest.core.result import Result
from visiontest.core.tabulate import show
from visiontest.core.where import in_words, is_number
from visiontest.gates.outcome import (
    Check,
    Outcome,
    apart,
    conclude,
    difference,
    failure_remarks,
    flag_problems,
    gather_evidence,
    require_result,
    rounding,
)
from visiontest.stats.intervals import check_confidence, items_needed, one_sided_bounds


def assert_at_least(result: Result, metric: str, limit: float, /, *, confidence: float | None = None) -> None:
    """Every cell of `metric` is `limit` or more; with `confidence`, so is its one-sided lower bound."""
    __tracebackhide__ = True
    conclude(_against_limit(result, metric, limit, 1, confidence))


def assert_at_most(result: Result, metric: str, limit: float, /, *, confidence: float | None = None) -> None:
    """Every cell of `metric` is `limit` or less; with `confidence`, so is its one-sided upper bound."""
    __tracebackhide__ = True
    conclude(_against_limit(result, metric, limit, -1, confidence))


def assert_recognition_rate(result: Result, limit: float, /, *, confidence: float | None = None) -> None:
    """Every cell's `recognition_rate` is `limit` or more."""
    __tracebackhide__ = True
    assert_at_least(result, "recognition_rate", limit, confidence=confidence)


def _against_limit(result: Result, metric: str, limit: float, sign: int, confidence: float | None) -> Outcome:
    require_result(result)
    cells = result._once(result.cells(metric))
    low, high = cells[0].metric.bounds
    if not is_number(limit) or not math.isfinite(limit):
        raise InputError(f"The limit {limit!r} for {metric} is not a finite number. Give one.")
    limit = float(limit)
    if not low <= limit <= high:
        hint = " Write 90% as 0.9." if high == 1 < limit else ""
        raise InputError(f"The limit {limit:g} lies outside [{low:g}, {high:g}], where {metric} lies.{hint}")
    if limit == (low if sign > 0 else high):
        raise InputError(f"{metric} cannot lie beyond {limit:g}, so this gate could never fail. Give a stricter limit.")
    if confidence is not None:
        check_confidence(confidence)
    judged = sorted(
        ((_check(metric, cell, limit, sign, confidence), cell) for cell in cells),
        key=lambda pair: (pair[0].passed, sign * pair[0].value),
    )
    failed = [cell for check, cell in judged if not check.passed]
    worst, problems = judged[0][0], flag_problems(result, [metric])
    summary = f"{'lowest' if sign > 0 else 'highest'} is {show(worst.value)} at {in_words(worst.where)}"
    if failed:
        gap = sign * difference(limit, worst.value)
        summary = f"{len(failed)} of {counted(len(cells), 'cell')} failed; {summary}" + f", off by {show(gap)}" * (
            gap > 0
        )
    elif problems:
        summary = problems[0]
    if (better := cells[0].metric.better) and cells[0].metric.sign != sign:
        summary += f" (mind that {better} is better for {metric})"
    suspects = [
        (metric, cell, item_id, f"{metric} {show(value)}")
        for cell in failed
        for item_id, value in worst_items(cell, 6, sign=sign)
    ]
    return Outcome(
        claim=f"{metric} {'≥' if sign > 0 else '≤'} {limit:g}"
        + (f" with {confidence * 100:g}% confidence" if confidence else ""),
        summary=summary,
        result=result,
        checks=[check for check, _ in judged],
        problems=problems,
        remarks=failure_remarks(result),
        evidence=gather_evidence(result, suspects),
    )


def _check(metric: str, cell: Cell, limit: float, sign: int, confidence: float | None) -> Check:
    def meets(value: float) -> bool:
        return sign * (value - limit) >= -rounding(limit, value)

    value, stated = apart(cell.score, limit)
    passed = meets(cell.score)
    text = f"{value} {('≥' if sign > 0 else '≤') if passed else ('<' if sign > 0 else '>')} {stated}"
    if confidence is not None:
        bound = one_sided_bounds(cell.sample, 1 - confidence)[sign < 0]
        text += f"; its bound is {apart(bound, limit)[0]}"
        if not meets(bound):
            text += _sample_size_advice(cell, limit, sign, 1 - confidence, promising=passed)
            passed = False
    return Check(metric=metric, where=cell.where, value=cell.score, passed=passed, text=text, limit=limit)


def _sample_size_advice(cell: Cell, limit: float, sign: int, alpha: float, *, promising: bool) -> str:
    items, advice = len(cell.ids), ""
    if cell.metric.rate:
        share = limit if sign > 0 else 1 - limit
        if share == 1:
            return ". No number of items can show a perfect rate: relax the limit, or drop confidence="
        if share**items > alpha:
            needed = math.ceil(math.log(alpha) / math.log(share))
            advice = f". {counted(items, 'item')} cannot meet this gate even without a miss: it needs {needed:,}"
    if promising and not (advice and cell.score in (0, 1)) and (estimate := items_needed(cell.sample, limit, alpha)):
        advice += f". At this score it needs about {counted(estimate, 'item')}, and has {items:,}"
    return advice
