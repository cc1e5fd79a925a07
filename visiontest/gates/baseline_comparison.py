"""A result against a baseline: the scores of what they share, and a verdict on the rest."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

from visiontest.base.errors import InputError, counted, listing
from visiontest.core.result import Result
from visiontest.core.searched import untried
from visiontest.core.tabulate import show
from visiontest.core.undefined import NOT_DEFINED, Undefined
from visiontest.core.where import in_words, where_key
from visiontest.core.wording import is_clean
from visiontest.gates.drops import (
    OVER_ALL_CELLS,
    Drop,
    explanation,
    judge_together,
    rounding_allowance,
    sensitivity,
    worsened_items,
)
from visiontest.gates.explanation import fallen_groups
from visiontest.gates.fallen_classes import fallen_classes
from visiontest.gates.narrowing import narrowed
from visiontest.gates.outcome import Check, Outcome, apart, failure_remarks, flag_problems, gather_evidence
from visiontest.gates.overlap import Overlap, overlap
from visiontest.gates.tolerances import Tolerance, allowance, check_tolerance

CLAIM = "no regression"
# How a result may differ from the baseline without failing.
Difference = Literal["gone", "changed", "new"]
ANY_DIFFERENCE: tuple[Difference, ...] = ("gone", "changed", "new")
_MOST_REASONS = 6


def compare(
    baseline: Result,
    result: Result,
    metrics: Sequence[str],
    *,
    tolerance: Tolerance = None,
    item_tolerance: Tolerance = None,
    confidence: float | None = None,
    allowed: Sequence[Difference] = (),
    partial_run: bool = False,
) -> Outcome:
    """In a `partial_run`, what the result lacks was not run, and is not gone."""
    check_tolerance("tolerance", tolerance, result, metrics)
    shared = overlap(baseline, result, metrics)
    drops, stand_ins, left_out = _drops(shared, tolerance)
    # The largest first. Clean input comes before an equal drop, since it is the likely cause.
    drops.sort(key=lambda drop: (-round(drop.size, 9), not is_clean(result._study, drop.now.where)))
    if shared.conflicts:  # the scores still tell a reviewer something, but cannot be judged
        verdicts, problems = [(False, "")] * len(drops), list[str]()
    else:
        verdicts, problems = judge_together(drops, confidence) if drops else ([], [])
        if problems and partial_run:  # too few items for a paired test
            verdicts, problems = judge_together(drops, confidence := None)
            left_out.append("With so few items no paired test was made, and every drop over the tolerance fails.")
        problems += _item_problems(drops, item_tolerance)
    checks = [_check(drop, *verdict, stand_ins.get(drop.metric)) for drop, verdict in zip(drops, verdicts, strict=True)]
    # Items are listed from failed cells first.
    by_verdict = sorted(zip(drops, checks, strict=True), key=lambda pair: pair[1].passed)
    suspects = [suspect for drop, _ in by_verdict for suspect in worsened_items(drop)]
    broken = list(dict.fromkeys(suspect[2] for suspect in suspects))
    failed = [drop for drop, check in by_verdict if not check.passed]
    remarks = explanation(sorted(failed, key=lambda drop: not is_clean(result._study, drop.now.where)))
    remarks += fallen_classes(baseline, result, metrics) if failed else []
    remarks += fallen_groups(baseline, result, checks)
    remarks += [f"Newly broken or worse: {listing(broken, 20)}."] if broken else []
    remarks += left_out + ([] if shared.conflicts else _sensitivity(drops, confidence))
    remarks += [*_environment_changes(baseline, result), *failure_remarks(result), *_cut_offs(result, metrics)]
    lost = [str(gap) for gap in result.undefined if _has_score(baseline, gap)]
    problems = [*flag_problems(result, metrics), *lost, *problems]
    refused, noted = _sorted_differences(shared, allowed, partial_run)
    parts = []
    if drops:
        found = _summary(checks, by_verdict[0][0], broken, judged=not shared.conflicts)
        is_news = refused or not all(check.passed for check in checks)
        parts = [found if is_news else next(iter(problems), found)]
    if drops and (partial_run or shared.differences):
        parts[0] += f" ({_extent(drops, baseline, partial_run)})"
    if refused or not drops:
        reasons = _few([*refused, *noted]) or "nothing that both hold has a score"
        parts.append(f"{'the rest is ' if drops and not shared.conflicts else ''}not comparable: {reasons}")
        problems.insert(0, "; ".join(parts))
    elif noted:
        parts.append(f"left out: {_few(noted)}")
    if gaps := [f"{gap.metric} at {in_words(gap.where)}" for gap in result.undefined if str(gap) not in lost]:
        parts.append(f"{NOT_DEFINED}, so not compared: {_few(gaps)}")
    return Outcome(
        claim=CLAIM,
        summary="; ".join(parts),
        result=result,
        checks=checks,
        problems=problems,
        remarks=remarks,
        warnings=_untried_counterexamples(baseline, result),
        evidence=gather_evidence(result, suspects, checks=checks),
        baseline={"provenance": dict(baseline._study.provenance), "broken": broken, "differences": shared.differences},
    )


def _has_score(baseline: Result, gap: Undefined) -> bool:
    cells = (cell for name, own in baseline._cells.items() if gap.covers(name) for cell in own)
    return any(where_key(cell.where) == where_key(gap.where) for cell in cells)


def _drops(shared: Overlap, tolerance: Tolerance) -> tuple[list[Drop], dict[str, str], list[str]]:
    """The drops; what stands in for each metric that has no exact score here; and remarks that say so."""
    drops, stand_ins, unscored = [], {}, dict[str, None]()
    for match in shared.matches:
        if (cells := narrowed(match)) is None:
            unscored[match.metric] = None
            continue
        if cells.stand_in:
            stand_ins[match.metric] = cells.stand_in
        budget = allowance(tolerance, match.metric, cells.before.score)
        drops.append(Drop(match.metric, cells.before, cells.now, cells.now.metric.sign, budget))
    remarks = [
        f"The baseline has {', '.join(name for name in stand_ins if stand_ins[name] == words)} only for all its items "
        f"together, so these were compared by {words}."
        for words in dict.fromkeys(stand_ins.values())
    ]
    if unscored:
        remarks.append(f"Not compared where the shared items alone have no exact score: {', '.join(unscored)}.")
    if shared.summaries_left_out:
        remarks.append(
            f"Not compared where they sum up other cells than before: {', '.join(shared.summaries_left_out)}."
        )
    return drops, stand_ins, remarks


def _sorted_differences(
    shared: Overlap, allowed: Sequence[Difference], partial_run: bool
) -> tuple[list[str], list[str]]:
    """Those that fail the gate, and those that it only mentions."""
    refused, noted = list(shared.conflicts), list[str]()
    kinds = {"gone": [] if partial_run else shared.gone, "changed": shared.changed, "new": shared.new}
    for kind, reasons in kinds.items():
        (noted if kind in allowed else refused).extend(reasons)
    return refused, noted


def _extent(drops: Sequence[Drop], baseline: Result, partial_run: bool) -> str:
    items = len({item_id for drop in drops for item_id in drop.now.ids})
    if not partial_run:
        return f"on {counted(items, 'shared item')}"
    cells = sum(len(baseline._once(own)) for own in baseline._cells.values())
    whole = f"{items:,} of the baseline's {counted(len(baseline.ids), 'item')}"
    return f"partial: {whole}, and {len(drops):,} of its {counted(cells, 'cell')}"


def _few(reasons: Sequence[str]) -> str:
    more = [f"and {len(reasons) - _MOST_REASONS} more"] if len(reasons) > _MOST_REASONS else []
    return "; ".join([*reasons[:_MOST_REASONS], *more])


def _sensitivity(drops: Sequence[Drop], confidence: float | None) -> list[str]:
    """Of one cell by itself, whose test has half of the false alarms where there are several."""
    return sensitivity(drops, confidence, comparisons=2 * len(drops) if len(drops) > 1 else 1)


def _cut_offs(result: Result, metrics: Sequence[str]) -> list[str]:
    names = [n for n in result.metrics if n.endswith("@k") and not any(m.startswith(n[:-1]) for m in metrics)]
    return [f"Not compared: {', '.join(names)}. To compare one, give its cut-off in metrics=."] if names else []


def _untried_counterexamples(baseline: Result, result: Result) -> list[str]:
    if not (items := untried(result, baseline)):
        return []
    return [
        f"A saved result cannot try the baseline's counterexamples ({listing(items, 4)}), so the search's luck may "
        "hide a regression. Check the result where it is made."
    ]


def _check(drop: Drop, failed: bool, remark: str, stand_in: str | None) -> Check:
    now, before = apart(drop.now.score, drop.before.score)
    rounding_only = rounding_allowance(drop.before.score)
    moved = abs(drop.size) > rounding_only
    name = drop.metric if stand_in is None else f"{drop.metric} (as {stand_in})"
    text = f"{name} {before} → {now}{remark}"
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


def _summary(checks: Sequence[Check], worst: Drop, broken: Sequence[str], *, judged: bool) -> str:
    failed = sum(not check.passed for check in checks)
    worse, better = (sum(check.change == way and check.passed for check in checks) for way in (-1, 1))
    cells = counted(len(checks), "cell")
    if failed or (worse and not judged):
        how = f", as a test {OVER_ALL_CELLS} shows" if any(OVER_ALL_CELLS in check.text for check in checks) else ""
        lead = f"{failed} of {cells} regressed{how}" if failed else f"{worse} of {cells} got worse"
        return f"{lead}; the worst is {worst.metric}, by {show(worst.size)} at {in_words(worst.now.where)}"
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
                if abs(before[item_id] - now[item_id]) > allowance(item_tolerance, drop.metric, before[item_id]):
                    fallen[item_id] = None
    if unheld and (isinstance(item_tolerance, Mapping) or unheld == {drop.metric for drop in drops}):
        raise InputError(
            f"A baseline holds no item's own {listing(sorted(unheld))}, so item_tolerance could not be checked. "
            "Give it for another metric."
        )
    return [f"{counted(len(fallen), 'item')} fell by more than item_tolerance: {listing(fallen)}"] if fallen else []


def _environment_changes(baseline: Result, result: Result) -> list[str]:
    old, new = baseline._study.provenance, result._study.provenance
    changes = [f"{key} {old[key]} → {new[key]}" for key in old if key in new and old[key] != new[key]]
    return [f"Since the baseline: {', '.join(changes)}."] if changes else []
