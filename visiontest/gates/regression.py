"""The gate against a committed baseline."""

import math
import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from visiontest.base.errors import InputError, counted, listing, unknown
from visiontest.base.run import current_run
from visiontest.core.baseline_paths import default_path
from visiontest.core.result import Result, load_result
from visiontest.core.searched import kept_details, tried_with, untried
from visiontest.core.tabulate import show
from visiontest.core.where import in_words, where_key
from visiontest.gates.baseline_file import baseline_text, differences, gated_metrics
from visiontest.gates.drops import Drop, explanation, judge_drops, rounding_allowance, sensitivity, worsened_items
from visiontest.gates.explanation import fallen_groups
from visiontest.gates.outcome import (
    Check,
    Outcome,
    apart,
    checked_amount,
    conclude,
    failure_remarks,
    flag_problems,
    gather_evidence,
    require_result,
)

_CLAIM = "no regression"


@dataclass(frozen=True)
class Relative:
    fraction: float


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


Budget = float | Relative
Tolerance = Budget | Mapping[str, Budget] | None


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
) -> None:
    """Assert that no cell scores worse than in the baseline by more than `tolerance`. Improvements pass.

    The baseline is a file to commit. `pytest --vision-update-baselines` writes it instead of checking it; in a script,
    use `vt.save_baseline`. That of a `worst_case` keeps its counterexamples, which are tried before the comparison.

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
        A level such as 0.95. A drop in a score then fails only if a paired test over items supports it, corrected for
        the number of cells.

    Raises
    ------
    AssertionError
        If a score has regressed or is flagged, or there are too few items for `confidence` ever to fail one. Also if
        the baseline is missing, or is not comparable, as with other items, options, conditions or seed.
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
    AssertionError: no regression from baseline.json: 1 of 1 cell regressed; the worst is error, by 2 ...
    """
    __tracebackhide__ = True
    require_result(result)
    names = gated_metrics(result, metrics)
    file = _claim_path(name, path)

    def against(baseline: Result) -> Outcome:
        return compare(
            baseline,
            tried_with(result, baseline),
            names,
            tolerance=tolerance,
            item_tolerance=item_tolerance,
            confidence=confidence,
            exact_metrics=True,
        )

    for option, value in (("tolerance", tolerance), ("item_tolerance", item_tolerance)):
        _check_tolerance(option, value, result, names)
    if current_run().update_baselines and current_run().test is not None:
        outcome = _update(result, names, file)
    elif not file.exists():
        missing = "this baseline does not exist yet"
        outcome = Outcome(
            claim=_CLAIM, summary=missing, result=result, problems=[missing], remarks=[_remedy("Write", file)]
        )
    else:
        outcome = against(load_result(file))
        if not outcome.passed:
            outcome = replace(outcome, remarks=[*outcome.remarks, _remedy("If the change is intended, rewrite", file)])
    claim = f"{_CLAIM} from {shown_path(file)}" + (f" with {confidence * 100:g}% confidence" if confidence else "")
    conclude(replace(outcome, claim=claim, baseline={**outcome.baseline, "path": str(file)}))


def compare(
    baseline: Result,
    result: Result,
    metrics: Sequence[str],
    *,
    tolerance: Tolerance = None,
    item_tolerance: Tolerance = None,
    confidence: float | None = None,
    exact_metrics: bool = False,
) -> Outcome:
    """With `exact_metrics`, a metric that only the baseline has makes the two incomparable."""
    _check_tolerance("tolerance", tolerance, result, metrics)
    reasons = differences(baseline, result, metrics)
    if exact_metrics and (gone := [name for name in baseline.metrics if name not in metrics]):
        reasons.append(f"the metrics {listing(gone)} are gone")
    flagged = flag_problems(result, metrics)
    if reasons:
        summary = f"not comparable: {'; '.join(reasons[:6])}"
        return Outcome(claim=_CLAIM, summary=summary, result=result, problems=[summary, *flagged])
    drops = []
    for metric in metrics:
        before = {where_key(cell.where): cell for cell in baseline.cells(metric)}
        for cell in result._once(result.cells(metric)):
            old = before[where_key(cell.where)].ordered(cell.ids)
            if old.metric.columns != cell.metric.columns:
                old, cell = old.condensed, cell.condensed
            drops.append(Drop(metric, old, cell, cell.metric.sign, _allowance(tolerance, metric, old.score)))
    drops.sort(key=lambda drop: -drop.size)
    verdicts, problems = judge_drops(drops, confidence)
    checks = [_check(drop, *verdict) for drop, verdict in zip(drops, verdicts, strict=True)]
    # Items are listed from failed cells first.
    by_verdict = sorted(zip(drops, checks, strict=True), key=lambda pair: pair[1].passed)
    suspects = [suspect for drop, _ in by_verdict for suspect in worsened_items(drop)]
    broken = list(dict.fromkeys(suspect[2] for suspect in suspects))
    problems += _item_problems(drops, item_tolerance)
    remarks = explanation([drop for drop, check in by_verdict if not check.passed])
    remarks += fallen_groups(baseline, result, checks)
    remarks += [f"Newly broken or worse: {listing(broken, 20)}."] if broken else []
    remarks += [*sensitivity(drops, confidence), *_environment_changes(baseline, result), *failure_remarks(result)]
    if left_out := [
        name for name in result.metrics if name.endswith("@k") and not any(m.startswith(name[:-1]) for m in metrics)
    ]:
        remarks.append(f"Not compared: {', '.join(left_out)}. To compare one, give its cut-off in metrics=.")
    summary = _summary(checks, by_verdict[0][0], broken)
    return Outcome(
        claim=_CLAIM,
        summary=summary if not all(c.passed for c in checks) else next(iter([*flagged, *problems]), summary),
        result=result,
        checks=checks,
        problems=[*flagged, *problems],
        remarks=remarks,
        warnings=_untried_counterexamples(baseline, result),
        evidence=gather_evidence(result, suspects, checks=checks),
        baseline={"provenance": dict(baseline._study.provenance), "broken": broken},
    )


def _untried_counterexamples(baseline: Result, result: Result) -> list[str]:
    if not (items := untried(result, baseline)):
        return []
    return [
        f"A saved result cannot try the baseline's counterexamples ({listing(items, 4)}), so the search's luck may "
        "hide a regression. Check the result where it is made."
    ]


def _check(drop: Drop, failed: bool, remark: str) -> Check:
    now, before = apart(drop.now.score, drop.before.score)
    rounding_only = rounding_allowance(drop.before.score)
    moved = abs(drop.size) > rounding_only
    text = f"{drop.metric} {before} → {now}{remark}"
    if failed:
        text += f", {show(drop.size)} worse" + f"; {drop.allowed:.3g} is allowed" * (drop.allowed > rounding_only)
    return Check(
        metric=drop.metric,
        where=drop.now.where,
        value=drop.now.score,
        passed=not failed,
        text=text,
        baseline=drop.before.score,
        change=(-1 if drop.size > 0 else 1) if moved or failed else 0,
    )


def _summary(checks: Sequence[Check], worst: Drop, broken: Sequence[str]) -> str:
    failed = sum(not check.passed for check in checks)
    worse, better = (sum(check.change == way and check.passed for check in checks) for way in (-1, 1))
    cells = counted(len(checks), "cell")
    if failed:
        where = in_words(worst.now.where)
        return f"{failed} of {cells} regressed; the worst is {worst.metric}, by {show(worst.size)} at {where}"
    parts = [f"{better} improved"] * bool(better) + [f"{worse} worse but allowed"] * bool(worse)
    if parts:
        return f"of {cells}, {' and '.join(parts)}"
    return f"{cells} unchanged" + f", though {counted(len(broken), 'item')} fell as others rose" * bool(broken)


def _item_problems(drops: Sequence[Drop], item_tolerance: Tolerance) -> list[str]:
    fallen: dict[str, None] = {}
    unheld: set[str] = set()
    for drop in drops:
        if item_tolerance is not None and (not isinstance(item_tolerance, Mapping) or drop.metric in item_tolerance):
            before, now = drop.before.per_item, drop.now.per_item
            if math.isnan(before[drop.now.ids[0]]):
                unheld.add(drop.metric)
            for _, _, item_id, _ in worsened_items(drop):
                if abs(before[item_id] - now[item_id]) > _allowance(item_tolerance, drop.metric, before[item_id]):
                    fallen[item_id] = None
    if unheld and (isinstance(item_tolerance, Mapping) or unheld == {drop.metric for drop in drops}):
        raise InputError(
            f"A baseline holds no item's own {listing(sorted(unheld))}, so item_tolerance could not be checked. "
            "Give it for another metric."
        )
    return [f"{counted(len(fallen), 'item')} fell by more than item_tolerance: {listing(fallen)}"] if fallen else []


def _allowance(tolerance: Tolerance, metric: str, score: float) -> float:
    budget = tolerance.get(metric) if isinstance(tolerance, Mapping) else tolerance
    if budget is None:
        return rounding_allowance(score)
    size = abs(score) if math.isfinite(score) else 0.0
    # The file holds ten digits.
    return float(budget.fraction * size if isinstance(budget, Relative) else budget) + 1e-9 * size


def _check_tolerance(option: str, tolerance: Tolerance, result: Result, metrics: Sequence[str]) -> None:
    budgets = tolerance if isinstance(tolerance, Mapping) else dict.fromkeys(metrics, tolerance)
    for name, budget in budgets.items():
        if name not in metrics:
            raise _not_compared(option, name, result, metrics)
        metric = result.cells(name)[0].metric
        if isinstance(budget, Relative):
            whole = 1 if metric.better == "higher" else math.inf
            checked_amount(f"{option}=relative", budget.fraction, name, whole)
        elif budget is not None:
            checked_amount(option, budget, name, metric.bounds[1] - metric.bounds[0])


def _not_compared(option: str, name: str, result: Result, metrics: Sequence[str]) -> InputError:
    base, _, cutoff = str(name).partition("@")
    if name not in result.metrics and f"{base}@k" not in result.metrics:
        return unknown(f"metric in {option}=", name, metrics)
    if result.cells(name)[0].metric.better is None:
        return InputError(f"{option}= names {name!r}, which has no better direction and cannot regress. Leave it out.")
    kind = "a metric with a cut-off" if cutoff else "this metric"
    return InputError(
        f"{option}= names {name!r}, which is not compared: {kind} must be named in metrics=. "
        f"Pass metrics={[*metrics, name]!r}."
    )


def _environment_changes(baseline: Result, result: Result) -> list[str]:
    old, new = baseline._study.provenance, result._study.provenance
    changes = [f"{key} {old[key]} → {new[key]}" for key in old if key in new and old[key] != new[key]]
    return [f"Since the baseline: {', '.join(changes)}."] if changes else []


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


def _update(result: Result, metrics: Sequence[str], file: Path) -> Outcome:
    """Stage the new file. The plugin writes it once it knows that the run went well."""
    baseline = None
    with suppress(InputError):
        baseline = load_result(file) if file.exists() else None
    # Counterexamples that still fail must not be forgotten.
    result = result if baseline is None else tried_with(result, baseline)
    if flagged := flag_problems(result, metrics):
        return Outcome(
            claim=_CLAIM,
            summary="not updated, because no gate could pass on this result",
            result=result,
            problems=flagged,
        )
    change, checks = "replaced a file that could not be read" if file.exists() else "new", []
    if baseline is not None:
        with suppress(InputError):
            outcome = compare(baseline, result, metrics, exact_metrics=True)
            checks = [replace(check, passed=True) for check in outcome.checks]
            change = outcome.summary.replace("regressed", "got worse").replace(" but allowed", "")
        if checks and not any(check.change for check in checks) and not outcome.baseline["broken"]:
            now = result._study.items
            if any(item.fingerprint != now[i].fingerprint for i, item in baseline._study.items.items()):
                change = "it now covers the truth in memory"
            elif kept_details(baseline) != kept_details(result):
                change = "the same scores, with other counterexamples"
            else:
                return Outcome(claim=_CLAIM, summary="up to date", result=result, checks=checks)
    staged = {"text": baseline_text(result, metrics), "change": change}
    return Outcome(claim=_CLAIM, summary=_updated(change), result=result, checks=checks, baseline=staged)


def _updated(change: str) -> str:
    return f"not checked but updated ({change})"


def not_written(outcome: Outcome, cause: str) -> Outcome:
    """The outcome of a gate that staged a baseline, once it is known that the file stays as it was."""
    words = f"not checked and not updated, because {cause}"
    return replace(outcome, summary=outcome.summary.replace(_updated(outcome.baseline["change"]), words, 1))


def _remedy(verb: str, file: Path) -> str:
    test = current_run().test
    if test is None:
        return f"{verb} it with: vt.save_baseline(result, {str(file)!r})"
    return f"{verb} it with: pytest {shlex.quote(f'{shown_path(test.path)}::{test.name}')} --vision-update-baselines"


def shown_path(path: Path) -> str:
    return path.relative_to(here).as_posix() if path.is_relative_to(here := Path.cwd()) else os.fspath(path)
