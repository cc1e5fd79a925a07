"""What a gate decided, for the failure message and for the report."""

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from visiontest.base.errors import InputError, counted, listing
from visiontest.base.run import current_run
from visiontest.core.result import Result
from visiontest.core.views import Evidence, View
from visiontest.core.where import in_words, is_number
from visiontest.gates.check import Check as Check
from visiontest.gates.controls import trivial_problems, unchanged_problems
from visiontest.gates.explanation import Explanation, explain
from visiontest.gates.suspects import gather_evidence as gather_evidence

_LINES_SHOWN = 12


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """`claim` is what the gate requires, and `summary` one sentence on how that went.

    `problems` fail the gate besides its checks. `remarks` are shown whether it passes or not.
    """

    claim: str
    summary: str
    result: Result | None = None
    checks: Sequence[Check] = ()
    problems: Sequence[str] = ()
    remarks: Sequence[str] = ()
    # Reasons to doubt a pass. Each is also issued as a Python warning.
    warnings: Sequence[str] = ()
    evidence: Sequence[Evidence] = ()
    views: Sequence[View] = ()
    # For baselines: its path, where it came from, newly broken items, and a file waiting to be written.
    baseline: Mapping[str, Any] = field(default_factory=dict)
    # Stands in for the result, in an outcome that was saved without it.
    saved_explanation: Explanation = field(default_factory=Explanation)

    @property
    def passed(self) -> bool:
        return not self.problems and all(check.passed for check in self.checks)

    @cached_property
    def explanation(self) -> Explanation:
        return self.saved_explanation if self.result is None else explain(self.result, self.checks)

    def message(self) -> str:
        told = self.explanation.of_degradations()
        lines = [
            line
            for line in (*self.problems, *self._failed_lines(told), *self.warnings, *self.remarks)
            if not self.summary.startswith(line)
        ]
        lines += [f"Note: {note}" for note in (self.result.notes[:3] if self.result is not None else ())]
        lines = [told.plain(line) for line in (f"{self.claim}: {self.summary}", *lines)]
        lines += [row.caption for row in self.evidence[:3]]
        verb = "Reproduce" if self.result is None else "Rebuild the first input"
        lines += [f"{verb} with: {row.rebuild}" for row in self.evidence[:1] if row.rebuild]
        return "\n  ".join(filter(None, [told.lead, *lines]))

    def _failed_lines(self, told: Explanation) -> list[str]:
        """Where there are too many, each condition gets one line, so that no metric crowds out the conditions."""
        groups = told.by_condition([check for check in self.checks if not check.passed])
        if sum(map(len, groups)) <= _LINES_SHOWN:
            groups = [[check] for group in groups for check in group]
        lines = []
        for first, *others in groups[:_LINES_SHOWN]:
            also = f" (and {counted(len(others), 'more metric')})" if others else ""
            lines.append(": ".join(filter(None, [told.condition(first.where), first.text + also])))
        rest = sum(map(len, groups[_LINES_SHOWN:]))
        return [*lines, f"and {rest} more"] if rest else lines


def conclude(outcome: Outcome) -> None:
    """Record the outcome, then raise if it is a failure."""
    __tracebackhide__ = True
    if (result := outcome.result) is not None:
        selected = (result._before_mean or result).algorithms
        cautions = [caution for caution in result._study.cautions if caution.algorithm in selected]
        additions = [*_omissions(result), *dict.fromkeys(caution.text for caution in cautions if not caution.doubtful)]
        doubts = [*outcome.warnings, *(f"{caution.text}." for caution in cautions if caution.doubtful)]
        outcome = replace(outcome, summary="; ".join([outcome.summary, *additions]), warnings=doubts)
    current_run().recorder.outcome(outcome)
    if not outcome.passed:
        raise AssertionError(outcome.message())
    for doubt in outcome.warnings:
        warnings.warn(f"{outcome.claim}: {doubt}", UserWarning, stacklevel=3)


def _omissions(result: Result) -> Iterator[str]:
    if result.failures:
        yield f"{counted(len(result.failures), 'call')} went wrong"
    # A saved selection lacks the items that were not selected, and a partial run has its own words for this.
    is_whole = not result._root._steps and result._study.part is None
    if is_whole and (left_out := len(result._study.items) - len(result._root.ids)):
        yield f"not scored: {left_out:,} of {counted(len(result._study.items), 'item')}"


def require_result(result: object) -> None:
    if not isinstance(result, Result):
        raise InputError(
            f"A gate takes a Result, not a {type(result).__name__}. Pass what a protocol returned, or a select() of it."
        )


def require_scores(result: Result, metric: str) -> None:
    """Fail where the metric is not defined, since a gate that left such a cell out would pass on it."""
    __tracebackhide__ = True
    if gaps := [str(gap) for gap in result.undefined if gap.covers(metric)]:
        remedy = "Gate another metric, or select what has a score."
        problems = gaps[:_LINES_SHOWN]
        conclude(
            Outcome(claim=f"{metric} has a score", summary=gaps[0], result=result, problems=problems, remarks=[remedy])
        )


def checked_amount(option: str, amount: float, metric: str, too_much: float) -> float:
    """A tolerance or a margin. One that spans the metric's whole range would make a gate that cannot fail."""
    if not (is_number(amount) and 0 <= amount < float("inf")):
        raise InputError(f"{option}={amount!r} is not a finite amount of zero or more. Give one in {metric}'s unit.")
    if amount >= too_much:
        raise InputError(
            f"{option}={amount:g} allows every possible change of {metric}. "
            "Write 2% as 0.02, or give each metric its own."
        )
    return float(amount)


def flag_problems(result: Result, metrics: Sequence[str], favoring: Collection[str] | None = None) -> list[str]:
    """What forbids passing a gate on these metrics, in favor of these algorithms or, by default, of all."""
    problems = [
        f"Flagged{f' at {in_words(flag.where)}' if flag.where else ''}: {flag.reason}"
        + (f" (items {listing(flag.items, 4)})" if flag.items else "")
        for flag in result._once(result.flags)
        if not flag.metrics or any(map(flag.covers, metrics))
    ]
    if len(problems) > _LINES_SHOWN:
        problems[_LINES_SHOWN:] = [f"and {len(problems) - _LINES_SHOWN} more flags"]
    # A flag says more than that the score is low.
    trivial = [] if problems or (favoring is not None and not favoring) else trivial_problems(result, metrics, favoring)
    return [*problems, *trivial, *unchanged_problems(result, metrics)]


def failure_remarks(result: Result) -> list[str]:
    if not result.failures:
        return []
    first = result.failures[0]
    return [f"Calls counted as failures: {len(result.failures)}. The first, on {first.item!r}, {first.reason}"]


def rounding(*values: float) -> float:
    """What adding the same numbers in another order can change."""
    return 1e-12 * max((abs(value) for value in values if abs(value) != float("inf")), default=0)


def difference(first: float, second: float) -> float:
    """`first - second`, and 0 for equal infinities."""
    return 0.0 if first == second else first - second


def apart(value: float, other: float) -> tuple[str, str]:
    """Two numbers with enough digits to look different."""
    digits = next((d for d in range(4, 17) if f"{value:.{d}g}" != f"{other:.{d}g}"), 4)
    return f"{value:.{digits}g}", f"{other:.{digits}g}"
