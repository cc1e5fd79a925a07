"""What a gate decided, for the failure message and for the report."""

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from visiontest.base.errors import InputError, counted, listing
from visiontest.base.run import current_run
from visiontest.core.cell import Cell
from visiontest.core.evidence import evidence_for
from visiontest.core.result import Result
from visiontest.core.views import Evidence, View
from visiontest.core.where import Where, in_words, is_number
from visiontest.gates.controls import trivial_problems, unchanged_problems

_LINES_SHOWN = 12


@dataclass(frozen=True, kw_only=True)
class Check:
    """One cell under one gate. `text` says what was found, without the condition."""

    metric: str
    where: Where
    value: float
    passed: bool
    text: str
    limit: float | None = None
    baseline: float | None = None
    # Against a baseline: -1 for worse, 1 for better, 0 for within rounding.
    change: int = 0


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

    @property
    def passed(self) -> bool:
        return not self.problems and all(check.passed for check in self.checks)

    def message(self) -> str:
        failed = [f"{in_words(check.where)}: {check.text}" for check in self.checks if not check.passed]
        if len(failed) > _LINES_SHOWN:
            failed[_LINES_SHOWN:] = [f"and {len(failed) - _LINES_SHOWN} more"]
        lines = [
            line
            for line in (*self.problems, *failed, *self.warnings, *self.remarks)
            if not self.summary.startswith(line)
        ]
        lines += [f"Note: {note}" for note in (self.result.notes[:3] if self.result is not None else ())]
        lines += [row.caption for row in self.evidence[:3]]
        verb = "Reproduce" if self.result is None else "Rebuild the first input"
        lines += [f"{verb} with: {row.rebuild}" for row in self.evidence[:1] if row.rebuild]
        return "\n  ".join([f"{self.claim}: {self.summary}", *lines])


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
    # A saved selection lacks the items that were not selected.
    if not result._root._steps and (left_out := len(result._study.items) - len(result._root.ids)):
        yield f"not scored: {left_out:,} of {counted(len(result._study.items), 'item')}"


def require_result(result: object) -> None:
    if not isinstance(result, Result):
        raise InputError(
            f"A gate takes a Result, not a {type(result).__name__}. Pass what a protocol returned, or a select() of it."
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
    names = {name.partition("@")[0] for name in metrics}
    problems = [
        f"Flagged{f' at {in_words(flag.where)}' if flag.where else ''}: {flag.reason}"
        + (f" (items {listing(flag.items, 4)})" if flag.items else "")
        for flag in result._once(result.flags)
        if not flag.metrics or names & {name.partition("@")[0] for name in flag.metrics}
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


def gather_evidence(result: Result, suspects: Sequence[tuple[str, Cell, str, str]], most: int = 6) -> list[Evidence]:
    """Evidence for the first few (metric, cell, item id, remark), each item once for each algorithm."""
    chosen: dict[object, tuple[str, Cell, str, str]] = {}
    for suspect in suspects:
        chosen.setdefault((suspect[1].where.get("algorithm"), suspect[2]), suspect)
    pictures = current_run().recorder.wants_pictures
    return [
        evidence_for(result, metric, item_id, cell.where, remark, pictures=pictures)
        for metric, cell, item_id, remark in list(chosen.values())[:most]
    ]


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
