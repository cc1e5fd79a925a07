"""Gates against a fixed limit."""

import math

from visiontest.base.errors import InputError, counted
from visiontest.core.cell import Cell
from visiontest.core.evidence import telling_items
from visiontest.core.result import Result
from visiontest.core.tabulate import show
from visiontest.core.where import in_words, is_number
from visiontest.gates.controls import limit_warnings
from visiontest.gates.derived import cells_to_limit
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
    require_scores,
    rounding,
)
from visiontest.gates.partial import passed_over
from visiontest.stats.intervals import check_confidence, items_needed, one_sided_bounds


def assert_at_least(
    result: Result,
    metric: str,
    limit: float,
    /,
    *,
    confidence: float | None = None,
    percentile: float | None = None,
    relative_to: str | None = None,
) -> None:
    """Assert that every cell of `metric` scores `limit` or more.

    A cell is one algorithm under one condition. To gate only some, pass `result.select(...)`.

    Parameters
    ----------
    result : Result
        What a protocol returned, or a selection of it.
    metric : str
        The metric's name, with its cut-off if it needs one, as in `"precision@10"`.
    limit : float
        The lowest score that passes, in the metric's unit.
    confidence : float, optional
        A level such as 0.95. Each score's one-sided lower bound over items must then meet the limit too. By default
        only the score counts.
    percentile : float, optional
        Put the limit on this percentile of the items' values, such as 5, instead of the score.
    relative_to : str, optional
        The name of a rival in the result. The limit is then on each other algorithm's score divided by the rival's.

    Raises
    ------
    AssertionError
        If a cell falls short, is flagged, or belongs to an algorithm that is no better than a trivial one.
    InputError
        If the limit lies outside the metric's bounds, or could never be missed.

    Examples
    --------
    >>> dataset = vt.datasets.from_arrays(ids=["a", "b"])
    >>> builder = vt.ResultBuilder("demo", dataset, {"iou": vt.Metric(better="higher", bounds=(0, 1))}, seed=0)
    >>> builder.add_cell("iou", dataset.ids, [0.9, 0.7], algorithm="mine")
    >>> result = builder.build()
    >>> vt.assert_at_least(result, "iou", 0.8)
    >>> vt.assert_at_least(result, "iou", 0.9)
    Traceback (most recent call last):
    AssertionError: iou ≥ 0.9: 1 of 1 cell failed; lowest is 0.8 at algorithm=mine, off by 0.1 ...
    """
    __tracebackhide__ = True
    if not passed_over(result, metric):
        conclude(_against_limit(result, metric, limit, 1, confidence, percentile, relative_to))


def assert_at_most(
    result: Result,
    metric: str,
    limit: float,
    /,
    *,
    confidence: float | None = None,
    percentile: float | None = None,
    relative_to: str | None = None,
) -> None:
    """Assert that every cell of `metric` scores `limit` or less.

    A cell is one algorithm under one condition. To gate only some, pass `result.select(...)`.

    Parameters
    ----------
    result : Result
        What a protocol returned, or a selection of it.
    metric : str
        The metric's name, with its cut-off if it needs one, as in `"precision@10"`.
    limit : float
        The highest score that passes, in the metric's unit.
    confidence : float, optional
        A level such as 0.95. Each score's one-sided upper bound over items must then meet the limit too. By default
        only the score counts.
    percentile : float, optional
        Put the limit on this percentile of the items' values, such as 95, instead of the score.
    relative_to : str, optional
        The name of a rival in the result. The limit is then on each other algorithm's score divided by the rival's.
        For `seconds`, that holds on a slow or busy machine too.

    Raises
    ------
    AssertionError
        If a cell is over the limit, is flagged, or belongs to an algorithm that is no better than a trivial one.
    InputError
        If the limit lies outside the metric's bounds, or could never be missed.

    Examples
    --------
    >>> dataset = vt.datasets.from_arrays(ids=["a", "b"])
    >>> builder = vt.ResultBuilder("demo", dataset, {"error": vt.Metric(better="lower")}, seed=0)
    >>> builder.add_cell("error", dataset.ids, [1, 3], algorithm="mine")
    >>> result = builder.build()
    >>> vt.assert_at_most(result, "error", 2)
    >>> vt.assert_at_most(result, "error", 1.5)
    Traceback (most recent call last):
    AssertionError: error ≤ 1.5: 1 of 1 cell failed; highest is 2 at algorithm=mine, off by 0.5 ...
    """
    __tracebackhide__ = True
    if not passed_over(result, metric):
        conclude(_against_limit(result, metric, limit, -1, confidence, percentile, relative_to))


def assert_recognition_rate(result: Result, limit: float, /, *, confidence: float | None = None) -> None:
    """Assert that every cell's `recognition_rate` is `limit` or more.

    It is short for `assert_at_least(result, "recognition_rate", limit)`.

    Parameters
    ----------
    result : Result
        What a recognition protocol returned, or a selection of it.
    limit : float
        The lowest share of right answers that passes, above 0 and at most 1.
    confidence : float, optional
        A level such as 0.95. Each rate's one-sided lower bound over items must then meet the limit too. By default only
        the rate counts.

    Raises
    ------
    AssertionError
        If a cell falls short, is flagged, or belongs to an algorithm that is no better than a trivial one.
    InputError
        If the limit lies outside the metric's bounds, or could never be missed.

    Examples
    --------
    Ten right of ten meet a limit of 0.9, but are too few to show it with confidence:

    >>> dataset = vt.datasets.from_arrays(ids=range(10))
    >>> builder = vt.ResultBuilder("demo", dataset, {"recognition_rate": vt.Metric(better="higher", rate=True)}, seed=0)
    >>> builder.add_cell("recognition_rate", dataset.ids, [1] * 10, algorithm="mine")
    >>> result = builder.build()
    >>> vt.assert_recognition_rate(result, 0.9)
    >>> vt.assert_recognition_rate(result, 0.9, confidence=0.95)
    Traceback (most recent call last):
    AssertionError: ... 10 items cannot meet this gate even without a miss: it needs 29...
    """
    __tracebackhide__ = True
    assert_at_least(result, "recognition_rate", limit, confidence=confidence)


def _against_limit(
    result: Result,
    metric: str,
    limit: float,
    sign: int,
    confidence: float | None,
    percentile: float | None,
    rival: str | None,
) -> Outcome:
    __tracebackhide__ = True
    require_result(result)
    require_scores(result, metric)
    cells, warnings = cells_to_limit(result, metric, percentile, rival)
    subject = metric if percentile is None else f"percentile {percentile:g} of {metric}"
    subject += "" if rival is None else f" relative to {rival}"
    if subject == metric or cells[0].metric.sign != sign:  # controls are scored as the metric itself is
        warnings += limit_warnings(result, metric, limit, sign)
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
        ((_check(subject, cell, limit, sign, confidence), cell) for cell in cells),
        key=lambda pair: (pair[0].passed, sign * pair[0].value),
    )
    failed = [cell for check, cell in judged if not check.passed]
    is_in_favor = cells[0].metric.better is not None and cells[0].metric.sign == sign
    # A rival is only the yardstick, and may be trivial.
    favored = None if rival is None else [name for name in result.algorithms if name != rival]
    worst, problems = judged[0][0], flag_problems(result, [metric], favored if is_in_favor else ())
    summary = f"{'lowest' if sign > 0 else 'highest'} is {show(worst.value)} at {in_words(worst.where)}"
    if failed:
        gap = sign * difference(limit, worst.value)
        summary = f"{len(failed)} of {counted(len(cells), 'cell')} failed; {summary}" + f", off by {show(gap)}" * (
            gap > 0
        )
    elif problems:
        summary = problems[0]
    suspects = [
        (metric, cell, item_id, f"{metric} {show(value)}" + ("" if rival is None else f" times that of {rival}"))
        for cell in failed
        for item_id, value in telling_items(result, metric, cell, 6, sign=sign)
    ]
    return Outcome(
        claim=f"{subject} {'≥' if sign > 0 else '≤'} {limit:g}"
        + (f" with {confidence * 100:g}% confidence" if confidence else ""),
        summary=summary,
        result=result,
        checks=[check for check, _ in judged],
        problems=problems,
        remarks=failure_remarks(result),
        warnings=warnings,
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
