"""Gates that set one cell against another, over the same items."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from visiontest.base.errors import InputError, counted, unknown
from visiontest.core.cell import Cell, aligned
from visiontest.core.difference import Difference, paired_cells
from visiontest.core.equal_terms import shifted
from visiontest.core.result import Result
from visiontest.core.tabulate import show
from visiontest.core.where import agrees, in_words, is_number, where_key, without
from visiontest.gates.drops import Drop, judge_drops, sensitivity, worsened_items
from visiontest.gates.outcome import (
    Check,
    Outcome,
    apart,
    checked_amount,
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
from visiontest.stats import paired
from visiontest.stats.intervals import check_confidence
from visiontest.stats.sample import Sample
from visiontest.stats.saved_scores import NotSaved


def assert_monotonic(
    result: Result,
    metric: str,
    /,
    *,
    over: str,
    increasing: bool,
    tolerance: float = 0.0,
    confidence: float | None = None,
) -> None:
    """Assert that along a numeric axis, no score goes back on any earlier one by more than `tolerance`.

    Each score is held against the best so far, so small steps back cannot add up unseen. Each algorithm, at each value
    of the other axes, has its own curve.

    Parameters
    ----------
    result : Result
        What a protocol returned, or a selection of it.
    metric : str
        The metric's name, with its cut-off if it needs one, as in `"precision@10"`.
    over : str
        The axis, which is followed from its lowest value to its highest.
    increasing : bool
        True if the score must never fall, and False if it must never rise.
    tolerance : float
        The step back that passes, in the metric's unit.
    confidence : float, optional
        A level such as 0.95. A step back then fails only if a paired test over items supports it too.

    Raises
    ------
    AssertionError
        If a score steps back too far, a score is flagged, or there are too few items for `confidence` ever to fail one.
    InputError
        If the axis is not numeric, or a curve has only one point.

    Examples
    --------
    >>> builder = vt.ResultBuilder("demo", vt.Dataset([vt.Item("a")]), {"error": vt.Metric(better="lower")}, seed=0)
    >>> for noise, error in {0: 1, 5: 4, 10: 3}.items():
    ...     builder.add("error", "a", error, algorithm="mine", noise=noise)
    >>> result = builder.build()
    >>> vt.assert_monotonic(result, "error", over="noise", increasing=True, tolerance=1)
    >>> vt.assert_monotonic(result, "error", over="noise", increasing=True)
    Traceback (most recent call last):
    AssertionError: error never falls with noise: 1 of 2 steps failed; the largest step back is 1 ...
    """
    __tracebackhide__ = True
    if passed_over(result, metric, along=over):
        return
    require_result(result)
    require_scores(result, metric)
    tolerance = _amount("tolerance", tolerance, result, metric)
    axes, sign = result.axes(metric), 1 if increasing else -1
    if over not in axes:
        raise unknown(f"axis of {metric}", over, axes)
    if not all(map(is_number, axes[over])):
        raise InputError(f"The axis {over!r} is not numeric, so it has no order. Choose a numeric axis.")
    curves: dict[object, list[Cell]] = {}
    for cell in result.cells(metric):
        if over not in cell.where:
            raise InputError(f"The cell ({in_words(cell.where)}) has no {over}. Select the cells that lie along it.")
        curves.setdefault(where_key(without(cell.where, over)), []).append(cell)
    drops, pairs = [], 0
    for curve in curves.values():
        if len(curve) < 2:
            raise InputError(
                f"The curve at {in_words(curve[0].where)} has one point, so it cannot fail. Select more of {over}."
            )
        curve = aligned(sorted(curve, key=lambda cell: cell.where[over]))
        best = curve[0]
        for cell in curve[1:]:
            drops.append(Drop(metric, best, cell, sign, tolerance))
            best = best if drops[-1].size > 0 else cell
        pairs += math.comb(len(curve), 2)
    # The best so far was picked by looking, so the correction counts every pair.
    verdicts, problems = judge_drops(drops, confidence, comparisons=pairs)
    checks = []
    for drop, (failed, remark) in zip(drops, verdicts, strict=True):
        now, before = apart(drop.now.score, drop.before.score)
        text = f"{now}, after {before} at {over}={show(drop.before.where[over])}{remark}"
        checks.append(Check(metric=metric, where=drop.now.where, value=drop.now.score, passed=not failed, text=text))
    broken = sorted((d for d, check in zip(drops, checks, strict=True) if not check.passed), key=lambda d: -d.size)
    worst = broken[0] if broken else max(drops, key=lambda drop: drop.size)
    summary = (
        f"the largest step back is {show(worst.size)} at {in_words(worst.now.where)}"
        if worst.size > 0
        else "no step back"
    )
    evidence = gather_evidence(result, [suspect for drop in broken for suspect in worsened_items(drop)])
    if evidence and over in evidence[0].case:  # a rerun needs both ends of the step
        case = evidence[0].case
        step = next((drop for drop in broken if agrees(drop.now.where, case)), worst)
        evidence[0] = replace(evidence[0], case={**case, over: [step.before.where[over], case[over]]})
    conclude(
        Outcome(
            claim=f"{metric} never {'falls' if increasing else 'rises'} with {over}"
            + f" by more than {tolerance:g}" * (tolerance > 0),
            summary=f"{len(broken)} of {counted(len(drops), 'step')} failed; {summary}" if broken else summary,
            result=result,
            checks=checks,
            problems=[*flag_problems(result, [metric]), *problems],
            remarks=[*sensitivity(drops, confidence, comparisons=pairs), *failure_remarks(result)],
            evidence=evidence,
        )
    )


def assert_outperforms(
    result: Result,
    metric: str,
    /,
    *,
    better: str,
    worse: str,
    margin: float | None = None,
    tolerance: float | None = None,
    confidence: float | None = None,
) -> None:
    """Assert that the algorithm `better` is ahead of `worse` in every cell; a tie fails.

    Its verdict gives the least lead, with the interval and p of `Result.difference`. A metric with `at_equal`, such as
    those of superpixels, is compared at equal amounts, and the lead must exceed what getting there leaves in doubt.

    Parameters
    ----------
    result : Result
        What a protocol returned, or a selection of it.
    metric : str
        The metric to compare. Its direction says who is ahead.
    better, worse : str
        The two algorithms' names.
    margin : float, optional
        Asks for at least this lead, in the metric's unit. By default any lead will do.
    tolerance : float, optional
        Instead of `margin`: lets `better` tie, or be behind by this much.
    confidence : float, optional
        A level such as 0.95. A paired test over items must then support the claim in every cell, corrected for their
        number.

    Raises
    ------
    AssertionError
        If the claim fails in any cell, a score of either algorithm is flagged, or they cannot be put on equal terms.
    InputError
        If the two were not measured under the same conditions and on the same items.

    Examples
    --------
    >>> dataset = vt.datasets.from_arrays(ids=["a", "b"])
    >>> builder = vt.ResultBuilder("demo", dataset, {"error": vt.Metric(better="lower")}, seed=0)
    >>> builder.add_cell("error", dataset.ids, [1, 3], algorithm="new")
    >>> builder.add_cell("error", dataset.ids, [2, 4], algorithm="old")
    >>> result = builder.build()
    >>> vt.assert_outperforms(result, "error", better="new", worse="old")
    >>> vt.assert_outperforms(result, "error", better="new", worse="old", margin=2)
    Traceback (most recent call last):
    AssertionError: new outperforms old in error by 2: 1 of 1 cell failed; the least lead is 1 ...
    """
    __tracebackhide__ = True
    if passed_over(result, metric):
        return
    require_result(result)
    if margin is not None and tolerance is not None:
        raise InputError("margin= asks for a lead and tolerance= allows a lag. Give one of them.")
    if better == worse:
        raise InputError(f"better= and worse= are both {better!r}. Name two algorithms.")
    require_scores(result.select(algorithm=[better, worse]), metric)
    margin = None if margin is None else _amount("margin", margin, result, metric)
    tolerance = None if tolerance is None else _amount("tolerance", tolerance, result, metric)
    required = margin if tolerance is None else -tolerance
    both = replace(result.select(algorithm=[better, worse]), _steps=result._steps)
    contests = _contests(both, metric, better, worse)
    support, remarks = _support(contests, required, confidence)
    checks = []
    for contest, (supported, remark) in zip(contests, support, strict=True):
        slack = rounding(contest.ours.score, contest.theirs.score)
        ahead = contest.sure_lead > slack if required is None else contest.sure_lead >= required - slack
        text = "{} against {}".format(*apart(contest.ours.score, contest.theirs.score)) + contest.on_terms + remark
        checks.append(
            Check(
                metric=metric, where=contest.ours.where, value=contest.ours.score, passed=ahead and supported, text=text
            )
        )
    lost = [contest for contest, check in zip(contests, checks, strict=True) if not check.passed]
    closest = (lost or contests)[0]
    summary = f"the least lead is {show(closest.lead)}"
    if condition := in_words(without(closest.ours.where, "algorithm")):
        summary += f" at {condition}"
    if not lost:
        summary += _statistics(closest, metric, confidence)
    summary += closest.on_terms
    if lost:
        summary = f"{len(lost)} of {counted(len(contests), 'cell')} failed; {summary}"
    unfair = list(dict.fromkeys(contest.problem for contest in contests if contest.problem))
    claim = f"{better} outperforms {worse} in {metric}" + (f" by {margin:g}" if margin else "")
    if tolerance is not None:
        claim = f"{better} is at most {tolerance:g} behind {worse} in {metric}"
    suspects = [
        s for c in lost for s in worsened_items(Drop(metric, c.theirs, c.ours, c.ours.metric.sign, 0), rival=worse)
    ]
    conclude(
        Outcome(
            claim=claim + (f" with {confidence * 100:g}% confidence" if confidence else ""),
            summary=unfair[0] if unfair else summary,
            result=both,
            checks=checks,
            problems=[*unfair[:3], *flag_problems(both, [metric], [better])],
            remarks=[*remarks, *failure_remarks(both)],
            evidence=gather_evidence(both, suspects),
        )
    )


@dataclass(frozen=True)
class _Contest:
    ours: Cell
    theirs: Cell
    # How far the lead may be off, how the two were put on equal terms, and why they could not be.
    doubt: float
    terms: str
    problem: str

    @property
    def lead(self) -> float:
        return self.ours.metric.sign * difference(self.ours.score, self.theirs.score) + 0.0

    @property
    def sure_lead(self) -> float:
        return self.lead - self.doubt

    @property
    def on_terms(self) -> str:
        doubt = f", which leaves {show(self.doubt)} of the lead in doubt" if self.doubt else ""
        return f", {self.terms}{doubt}" if self.terms else ""

    @property
    def samples(self) -> tuple[Sample, Sample]:
        """The one that should score higher comes first. The doubt counts against the claim."""
        pair = shifted(self.ours, -self.ours.metric.sign * self.doubt).sample, self.theirs.sample
        return pair if self.ours.metric.sign > 0 else (pair[1], pair[0])


def _contests(result: Result, metric: str, better: str, worse: str) -> list[_Contest]:
    """The closest first."""
    if result.cells(metric)[0].metric.better is None:
        raise InputError(f"{metric!r} has no better direction. Compare another metric, or use assert_at_least.")
    contests = [
        _Contest(ours.cell, theirs.cell, ours.doubt + theirs.doubt, ours.remark, ours.problem)
        for ours, theirs in paired_cells(result, metric, better, worse)
    ]
    return sorted(contests, key=lambda contest: contest.sure_lead)


def _statistics(contest: _Contest, metric: str, confidence: float | None) -> str:
    """Those of the lead, so that they have its sign where lower is better."""
    if len(contest.ours.ids) < 2:
        return ""
    cells = (contest.ours, contest.theirs)[:: contest.ours.metric.sign]
    try:
        return f" ({Difference(metric, cells[0], cells[1], confidence or 0.95, doubt=contest.doubt).statistics})"
    except NotSaved:
        return ""


def _support(
    contests: Sequence[_Contest], required: float | None, confidence: float | None
) -> tuple[list[tuple[bool, str]], list[str]]:
    if confidence is None:
        is_exact = not any(contest.doubt or contest.problem for contest in contests)
        remarks = ["Any difference in these items' scores would have been seen."] if is_exact else []
        return [(True, "")] * len(contests), remarks
    check_confidence(confidence)
    alpha = (1 - confidence) / len(contests)
    if required is None:
        p_values = paired.holm([paired.p_greater(*contest.samples, resolution=alpha) for contest in contests])
        support = [(p <= 1 - confidence, f", p = {p:.2g}") for p in p_values]
    else:
        bounds = [paired.lead_lower_bound(*contest.samples, alpha) for contest in contests]
        support = [(bound >= required, f"; the lead is at least {show(bound)}") for bound in bounds]
    visible = max(paired.smallest_visible_change(*contest.samples, alpha) for contest in contests)
    if math.isinf(visible):
        return support, [
            f"No lead can be shown with so few items: this gate needs at least {paired.fewest_items(alpha)}."
        ]
    return support, [
        f"The smallest lead that could have been shown in every cell is {show(visible)}, "
        f"over at least {paired.fewest_items(alpha)} items."
    ]


def _amount(option: str, amount: float, result: Result, metric: str) -> float:
    low, high = result.cells(metric)[0].metric.bounds
    return checked_amount(option, amount, metric, high - low if option == "tolerance" else math.inf)
