"""A new baseline in place of a check, with what it would accept."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from visiontest.base.errors import InputError
from visiontest.core.recipes import without_code
from visiontest.core.result import Result, load_result
from visiontest.core.searched import kept_details, tried_with
from visiontest.gates.baseline_comparison import ANY_DIFFERENCE, CLAIM, compare
from visiontest.gates.baseline_file import baseline_text
from visiontest.gates.outcome import Outcome, flag_problems


def staged_update(result: Result, metrics: Sequence[str], file: Path) -> Outcome:
    """The plugin writes the file once it knows that the run went well."""
    baseline = None
    with suppress(InputError):
        baseline = load_result(file) if file.exists() else None
    # Counterexamples that still fail must not be forgotten.
    result = result if baseline is None else tried_with(result, baseline)
    if flagged := flag_problems(result, metrics):
        summary = "not updated, because no gate could pass on this result"
        return Outcome(claim=CLAIM, summary=summary, result=result, problems=flagged)
    change = "replaced a file that could not be read" if file.exists() else "new"
    outcome = Outcome(claim=CLAIM, summary="", result=result)
    if baseline is not None and set(baseline.ids).isdisjoint(result.ids):
        change, baseline = "replaced a baseline of other items", None
    if baseline is not None:
        with suppress(InputError):
            found = compare(baseline, result, metrics, allowed=ANY_DIFFERENCE)
            outcome = replace(found, checks=[replace(c, passed=True) for c in found.checks], problems=(), warnings=())
            change = found.summary.replace("regressed", "got worse", 1).replace(" but allowed", "", 1)
            change = change.replace("; left out: ", "; not compared: ", 1)
    if baseline is not None and _is_same(outcome) and not (change := _other_news(baseline, result)):
        return Outcome(claim=CLAIM, summary="up to date", result=result, checks=outcome.checks)
    # Clean input first: where that got worse, it is the cause of the rest.
    fallen = sorted((c for c in outcome.checks if c.change < 0), key=lambda c: not result._study.clean_key(c.where))
    told = outcome.explanation.of_degradations()
    worse = [f"{told.condition(check.where)}: {check.text}" for check in fallen]
    change = told.plain(change)
    staged = {"text": baseline_text(result, metrics), "change": change, "worse": worse}
    return replace(outcome, summary=_updated(change), baseline={**outcome.baseline, **staged})


def _is_same(outcome: Outcome) -> bool:
    if not outcome.checks or outcome.baseline["differences"] or outcome.baseline["broken"]:
        return False
    return not any(check.change for check in outcome.checks)


def _other_news(baseline: Result, result: Result) -> str:
    """What a new file would hold besides the same scores."""
    old, new = baseline._study, result._study
    if any(item.fingerprint != new.items[i].fingerprint for i, item in old.items.items()):
        return "it now covers the truth in memory"
    if without_code(old.recipe) == old.recipe and without_code(new.recipe) != new.recipe:
        return "it now knows functions by their syntax"
    return "the same scores, with other counterexamples" if kept_details(baseline) != kept_details(result) else ""


def _updated(change: str) -> str:
    return f"not checked but updated ({change})"


def not_written(outcome: Outcome, cause: str) -> Outcome:
    """The outcome of a gate that staged a baseline, once it is known that the file stays as it was."""
    words = f"not checked and not updated, because {cause}"
    return replace(outcome, summary=outcome.summary.replace(_updated(outcome.baseline["change"]), words, 1))
