"""The gate against a committed baseline."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from visiontest.base.errors import InputError, listing
from visiontest.base.run import current_run
from visiontest.base.settings import PYTEST
from visiontest.core.baseline_paths import default_path
from visiontest.core.result import Result, load_result
from visiontest.core.searched import tried_with
from visiontest.gates.baseline_comparison import ANY_DIFFERENCE, CLAIM, Difference, compare
from visiontest.gates.baseline_file import gated_metrics, has_metric
from visiontest.gates.outcome import Outcome, conclude, require_result
from visiontest.gates.overlap import overlap
from visiontest.gates.partial import passed_over
from visiontest.gates.references import Reference, find_reference
from visiontest.gates.tolerances import Relative, Tolerance, check_tolerance
from visiontest.gates.updating import staged_update


def relative(fraction: float) -> Relative:
    """A tolerance that is a fraction of the baseline's score.

    Parameters
    ----------
    fraction : float
        The share that may be lost, such as 0.02 for 2%.

    Returns
    -------
    Relative
        A value for `tolerance` or `item_tolerance` of `assert_no_regression`.

    Examples
    --------
    >>> def measure(error):
    ...     metrics = {"error": vt.Metric(better="lower")}
    ...     builder = vt.ResultBuilder("demo", vt.Dataset([vt.Item("a")]), metrics, seed=0)
    ...     builder.add("error", "a", error, algorithm="mine")
    ...     return builder.build()
    >>> vt.save_baseline(measure(10), "baseline.json")
    >>> vt.assert_no_regression(measure(10.1), path="baseline.json", tolerance=vt.relative(0.02))
    """
    return Relative(fraction)


def assert_no_regression(
    result: Result,
    /,
    name: str | None = None,
    path: str | Path | None = None,
    tolerance: Tolerance = None,
    *,
    item_tolerance: Tolerance = None,
    metrics: Sequence[str] | None = None,
    confidence: float | None = None,
    partial: bool = False,
) -> None:
    """Assert that no cell scores worse than in the baseline by more than `tolerance`. Improvements pass.

    The baseline is a file to commit. `pytest --vision-update-baselines` writes it instead of checking it; in a script,
    use `vt.save_baseline`. That of a `worst_case` keeps its counterexamples, which are tried before the comparison.
    Whatever items, cells and metrics the two share are always compared. With `--vision-against`, the baseline is the
    one at a git ref, or the result in an exported run.

    Parameters
    ----------
    result : Result
        What a protocol returned, or a selection of it.
    name : str, optional
        Tells several baselines of one test apart.
    path : str or Path, optional
        The baseline file. By default it is in `baselines/` beside the test. Outside pytest it is required.
    tolerance : float, Relative or dict, optional
        An amount in the metric's unit, `vt.relative(fraction)`, or a dict of them by metric. By default, one part in a
        million, for rounding on another machine.
    item_tolerance : float, Relative or dict, optional
        Also fail if any one item gets worse by more than this, even where others make up for it. By default only scores
        count.
    metrics : list of str, optional
        Which to compare. By default all that have a direction, except timings, `calibration_error`, and those that
        need a cut-off, such as `"top@5"`.
    confidence : float, optional
        A level such as 0.95. A drop in a score then fails only if a paired test over items supports it: that of its own
        cell, corrected for the number of cells, or one over all cells together.
    partial : bool
        Let the shared parts decide, and only say what is new, missing or changed. By default those fail too, as a
        baseline that is out of date.

    Raises
    ------
    AssertionError
        If a score has regressed or is flagged, or there are too few items for `confidence` ever to fail one. Also if
        the baseline is missing or out of date, shares nothing with the result, or has other options or another seed.
    InputError
        If one test uses the same baseline twice, or a tolerance would allow every possible change.

    Examples
    --------
    >>> def measure(error):
    ...     metrics = {"error": vt.Metric(better="lower")}
    ...     builder = vt.ResultBuilder("demo", vt.Dataset([vt.Item("a")]), metrics, seed=0)
    ...     builder.add("error", "a", error, algorithm="mine")
    ...     return builder.build()
    >>> vt.save_baseline(measure(10), "baseline.json")
    >>> vt.assert_no_regression(measure(12), path="baseline.json", tolerance=1)
    Traceback (most recent call last):
    AssertionError: Error got worse: 10.00 → 12.00...
    """
    __tracebackhide__ = True
    if passed_over(result):
        return
    require_result(result)
    run = current_run()
    partial_run = not run.settings.is_whole
    not_run = _not_run(result, metrics, tolerance, item_tolerance) if partial_run else []
    metrics, tolerance, item_tolerance = (_without(not_run, option) for option in (metrics, tolerance, item_tolerance))
    names = gated_metrics(result, metrics)
    file = _claim_path(name, path)
    for option, value in (("tolerance", tolerance), ("item_tolerance", item_tolerance)):
        check_tolerance(option, value, result, names)

    def held_to(baseline: Result, allowed: Sequence[Difference]) -> Outcome:
        return compare(
            baseline,
            tried_with(result, baseline),
            names,
            tolerance=tolerance,
            item_tolerance=item_tolerance,
            confidence=confidence,
            allowed=ANY_DIFFERENCE if partial else allowed,
            partial_run=partial_run,
        )

    against, source = run.settings.against, shown_path(file)
    updating = run.update_baselines and run.test is not None and not partial_run
    if against and (reference := find_reference(against, file, result, None if metrics is None else names)):
        source = against if reference.is_export else f"{source} at {against}"
        outcome = held_to(reference.baseline, ["new"])
        outcome = _with_own_baseline(outcome, names, reference, file, is_partial=partial or partial_run)
        if not outcome.passed:
            remedy = "Rewriting the baseline does not accept this. If it is intended, rewrite it and run without"
            outcome = replace(outcome, remarks=[*outcome.remarks, f"{remedy} --vision-against."])
        elif updating:
            outcome = _also_updated(outcome, staged_update(result, names, file))
    else:
        outcome = staged_update(result, names, file) if updating else _held_to_own(file, result, held_to)
        if against:
            outcome = replace(outcome, summary=f"{outcome.summary}; this gate is new since {against}")
    if not_run:
        outcome = replace(outcome, summary=f"{outcome.summary}; this part has no {listing(not_run)}")
    claim = f"{CLAIM} from {source}" + (f" with {confidence * 100:g}% confidence" if confidence else "")
    facts = {"path": str(file), **({"partial_run": True} if partial_run else {})}
    conclude(replace(outcome, claim=claim, baseline={**outcome.baseline, **facts}))


def _not_run(result: Result, *options: object) -> list[str]:
    """The metrics named in these options that a partial run could not measure, such as an area."""
    if (part := result._study.part) is None:
        return []
    named = (name for option in options if isinstance(option, Mapping | list | tuple) for name in option)
    return [name for name in dict.fromkeys(named) if not has_metric(result, name) and part.may_lack(name)]


def _without(names: Sequence[str], option: Any) -> Any:
    """Of metrics, or of tolerances by metric."""
    if isinstance(option, Mapping):
        return {name: amount for name, amount in option.items() if name not in names}
    if isinstance(option, list | tuple):
        return [name for name in option if name not in names] or option
    return option


def _held_to_own(file: Path, result: Result, held_to: Callable[[Result, Sequence[Difference]], Outcome]) -> Outcome:
    if not file.exists():
        missing = "this baseline does not exist yet"
        return Outcome(
            claim=CLAIM, summary=missing, result=result, problems=[missing], remarks=[_remedy("Write", file)]
        )
    if (outcome := held_to(load_result(file), ())).passed:
        return outcome
    dropped = not all(check.passed for check in outcome.checks)
    is_stale = outcome.baseline["differences"] and not dropped and current_run().settings.is_whole
    verb = "The baseline is out of date. Rewrite" if is_stale else "If the change is intended, rewrite"
    return replace(outcome, remarks=[*outcome.remarks, _remedy(verb, file)])


def _with_own_baseline(
    outcome: Outcome, metrics: Sequence[str], reference: Reference, file: Path, *, is_partial: bool
) -> Outcome:
    """A partial result cannot tell what was removed from what it left out. The rewritten baseline can."""
    outcome = replace(outcome, warnings=[*outcome.warnings, *reference.warnings])
    own, result = None, outcome.result
    with suppress(InputError):
        own = load_result(file) if file.exists() and not reference.is_export else None
    if own is None or result is None:
        return outcome
    if is_partial:
        rewritten = overlap(reference.baseline, own, list(own.metrics))
        if lost := [*rewritten.gone, *rewritten.changed]:
            problem = f"the baseline was rewritten without parts that it had: {'; '.join(lost)}"
            return replace(outcome, summary=f"{outcome.summary}; {problem}", problems=[*outcome.problems, problem])
    elif not current_run().update_baselines and overlap(own, result, metrics).differences:
        return replace(outcome, summary=f"{outcome.summary}; its own baseline is out of date")
    return outcome


def _also_updated(checked: Outcome, update: Outcome) -> Outcome:
    if not update.passed:
        return update
    if "text" not in update.baseline:
        return checked
    staged = {key: update.baseline[key] for key in ("text", "change", "worse")}
    summary = f"{checked.summary}; its own baseline was {update.summary}"
    return replace(checked, summary=summary, baseline={**checked.baseline, **staged})


def _claim_path(name: str | None, path: str | Path | None) -> Path:
    test = current_run().test
    if path is not None:
        file = Path(path).absolute()
    elif test is not None:
        file = default_path(test, name)
    else:
        raise InputError(
            "Outside a pytest test, a baseline has no default place. Pass path=..., or call this in the test itself."
        )
    if test is not None:
        if file in test.baselines_used:
            raise InputError(
                f"This test has already used the baseline {shown_path(file)}. Give each call its own name=."
            )
        test.baselines_used.add(file)
    return file


def _remedy(verb: str, file: Path) -> str:
    test = current_run().test
    if test is None:
        return f"{verb} it with: vt.save_baseline(result, {str(file)!r})"
    test_id = shlex.quote(f"{shown_path(test.path)}::{test.name}")
    return f"{verb} it with: {PYTEST} {test_id} --vision-update-baselines"


def shown_path(path: Path) -> str:
    return path.relative_to(here).as_posix() if path.is_relative_to(here := Path.cwd()) else os.fspath(path)
