"""A gate on whether the order of algorithms holds along an axis."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from visiontest.base.errors import InputError, counted, listing, unknown
from visiontest.core.ranking import Ranking, rankings
from visiontest.core.result import Result
from visiontest.core.tabulate import show
from visiontest.core.where import in_words, is_number
from visiontest.gates.drops import Drop, worsened_items
from visiontest.gates.outcome import (
    Check,
    Outcome,
    conclude,
    failure_remarks,
    flag_problems,
    gather_evidence,
    require_result,
    require_scores,
)
from visiontest.gates.partial import passed_over
from visiontest.stats.paired import fewest_items

# For each position on the axis that is at fault: pairs of algorithms, the one that should be ahead first.
Upsets = dict[int, list[tuple[int, int]]]


class _Verdict(NamedTuple):
    ranking: Ranking
    upsets: Upsets
    passed: bool


def assert_ranking_consistent(
    result: Result,
    metric: str,
    /,
    *,
    across: str,
    order: Sequence[str] | None = None,
    max_changes: int | None = None,
    confidence: float | None = None,
) -> None:
    """Assert that the algorithms keep one order at every value of an axis.

    Each combination of the other axes' values is judged by itself.

    Parameters
    ----------
    result : Result
        What a protocol returned, or a selection of it.
    metric : str
        The metric to rank by. It must have a better direction.
    across : str
        The axis.
    order : list of str, optional
        Names the order, the best first; a tie breaks it. Algorithms that it leaves out are ignored. By default any
        order will do.
    max_changes : int, optional
        Instead of `order`: lets the order change at this many steps of the axis. By default at none.
    confidence : float, optional
        A level such as 0.95. Only what a paired test over items supports then counts against the order.

    Raises
    ------
    AssertionError
        If the order does not hold, or a score is flagged. Also if passing would mean nothing: all algorithms tie
        everywhere or cannot be put on equal terms, `max_changes` allows every step, or there are too few items for
        `confidence`.
    InputError
        If there are fewer than two algorithms, or fewer than two values of the axis.

    Examples
    --------
    >>> builder = vt.ResultBuilder("demo", vt.Dataset([vt.Item("a")]), {"error": vt.Metric(better="lower")}, seed=0)
    >>> for noise in (0, 5, 10):
    ...     builder.add("error", "a", noise, algorithm="sharp", noise=noise)
    ...     builder.add("error", "a", 7, algorithm="steady", noise=noise)
    >>> result = builder.build()
    >>> vt.assert_ranking_consistent(result.select(noise=[0, 5]), "error", across="noise", order=["sharp", "steady"])
    >>> vt.assert_ranking_consistent(result, "error", across="noise")
    Traceback (most recent call last):
    AssertionError: the order by error holds across noise: it changes at 1 value of noise: 10 ...
    """
    __tracebackhide__ = True
    if passed_over(result, metric, along=across):
        return
    require_result(result)
    if order is not None:
        _check_order(order, max_changes, result.algorithms)
        result = result.select(algorithm=list(order))
    require_scores(result, metric)
    if max_changes is not None and not (is_number(max_changes) and max_changes >= 0 and max_changes % 1 == 0):
        raise InputError(f"max_changes={max_changes!r} is not a count. Give a whole number of 0 or more.")
    allowed, tested = max_changes or 0, confidence is not None
    verdicts = []
    for ranking in rankings(result, metric, across=across, confidence=0.95 if confidence is None else confidence):
        upsets = _changes(ranking, tested) if order is None else _departures(ranking, order, tested)
        verdicts.append(_Verdict(ranking, upsets, len(upsets) <= allowed))
    worst = max(verdicts, key=lambda verdict: len(verdict.upsets))
    claim = f"the order by {metric} " + (f"changes at most {counted(allowed, 'time')}" if allowed else "holds")
    if order is not None:
        claim = f"the order by {metric} is {', '.join(order)}"
    suspects = [
        suspect
        for ranking, upsets, passed in verdicts
        if not passed
        for step, pairs in list(upsets.items())[:6]
        for ours, theirs in ((ranking._grid[step][first], ranking._grid[step][second]) for first, second in pairs)
        for suspect in worsened_items(
            Drop(metric, theirs, ours, ours.metric.sign, 0), rival=str(theirs.where["algorithm"])
        )[:2]
    ]
    vacuous = [problem for verdict in verdicts for problem in _vacuous(verdict.ranking, allowed, tested)]
    summary = _summary(worst, "changes" if order is None else "differs")
    findings = [worst.ranking._findings()] if worst.upsets or worst.ranking._is_adjusted else []
    conclude(
        Outcome(
            claim=f"{claim} across {across}" + (f", beyond noise at {confidence * 100:g}%" if confidence else ""),
            summary=vacuous[0] if vacuous and (worst.passed or worst.ranking._unfair) else summary,
            result=result,
            checks=[check for verdict in verdicts for check in _checks(verdict)],
            problems=[*flag_problems(result, [metric], order[:-1] if order else ()), *vacuous],
            remarks=[*findings, *failure_remarks(result)],
            evidence=gather_evidence(result, suspects),
            views=worst.ranking.views,
        )
    )


def _check_order(order: Sequence[str], max_changes: int | None, names: Sequence[str]) -> None:
    if max_changes is not None:
        raise InputError("order= asks for one order throughout and max_changes= allows others. Give one of them.")
    if not isinstance(order, list | tuple) or len(order) < 2 or len(set(order)) < len(order):
        raise InputError(f"order={order!r} is not an order. List two algorithms or more, each once, the best first.")
    for name in order:
        if name not in names:
            raise unknown("algorithm", name, names)


def _changes(ranking: Ranking, tested: bool) -> Upsets:
    upsets: Upsets = {} if tested else {ranking.values.index(value): [] for value in ranking.changed_at}
    for flip in ranking.flips:
        if flip.supported or not tested:
            pair = ranking.algorithms.index(flip.loser), ranking.algorithms.index(flip.winner)
            upsets.setdefault(ranking.values.index(flip.at), []).append(pair)
    return upsets


def _departures(ranking: Ranking, order: Sequence[str], tested: bool) -> Upsets:
    pairs = list(itertools.combinations(map(ranking.algorithms.index, order), 2))
    broken = ranking._shown < 0 if tested else ranking._standings <= 0
    found = {step: [pair for pair in pairs if table[pair]] for step, table in enumerate(broken)}
    return {step: pairs for step, pairs in found.items() if pairs}


def _checks(verdict: _Verdict) -> list[Check]:
    ranking, checks = verdict.ranking, []
    for step, (value, row) in enumerate(zip(ranking.values, ranking._grid, strict=True)):
        ordered = sorted(row, key=lambda cell: -cell.metric.sign * cell.score)
        checks.append(
            Check(
                metric=ranking.metric,
                where={**ranking.where, ranking.across: value},
                value=ordered[0].score,
                passed=verdict.passed or step not in verdict.upsets,
                text=", ".join(f"{cell.where['algorithm']} {show(cell.score)}" for cell in ordered),
            )
        )
    return checks


def _summary(verdict: _Verdict, verb: str) -> str:
    ranking = verdict.ranking
    if not verdict.upsets:
        return f"it holds at {counted(len(ranking.values), 'value')}; by mean rank it is {', '.join(ranking.order)}"
    values = listing((ranking.values[step] for step in verdict.upsets), 20)
    elsewhere = f" ({in_words(ranking.where)})" if ranking.where else ""
    return f"it {verb} at {counted(len(verdict.upsets), 'value')} of {ranking.across}{elsewhere}: {values}"


def _vacuous(ranking: Ranking, allowed: int, tested: bool) -> list[str]:
    """The reasons for which passing would mean nothing."""
    place, problems = f" at {in_words(ranking.where)}" if ranking.where else "", ranking._unfair[:3]
    if not ranking._standings.any():
        problems.append(f"All algorithms tie at every {ranking.across}{place}, so there is no order to keep.")
    if allowed >= (steps := len(ranking.values) - 1):
        problems.append(f"With {counted(steps, 'step')}{place}, max_changes={allowed} could never fail. Lower it.")
    items, needed = min(len(row[0].ids) for row in ranking._grid), fewest_items((1 - ranking.confidence) / 2)
    if tested and items < needed:
        problems.append(
            f"With {counted(items, 'item')}{place} no flip could be significant, so this gate could never fail. "
            f"It needs at least {needed} items; or leave out confidence=."
        )
    return problems
