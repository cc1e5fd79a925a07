"""A gate's checks in plain words: the sentence that leads a failure, and the order in which to read them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from visiontest.base.errors import InputError, counted
from visiontest.core.result import Result
from visiontest.core.where import Where, in_words, without
from visiontest.core.wording import (
    CLEAN,
    capitalized,
    change_words,
    condition_words,
    degradation_axis,
    is_clean,
    side_by_side,
    spoken,
)
from visiontest.gates.check import Check

_ALGORITHM = "algorithm="
# How the remarks begin that say where a regression lies.
CAUSES = ("Why, ", "Fell most ")


@dataclass(frozen=True)
class Explanation:
    """Plain data, since the report may be made where the result is not.

    `lead` is empty where the gate's summary says it as well. `metrics` are in the order of their weight for a reader.
    `words` turns a condition's `in_words` into a person's.
    """

    lead: str = ""
    metrics: Sequence[str] = ()
    words: Mapping[str, str] = field(default_factory=dict)
    clean: Sequence[str] = ()

    def of_degradations(self) -> "Explanation":
        """Rewords only those conditions. In a traceback, the others read well as the keywords of `select`."""
        return replace(self, words={k: v for k, v in self.words.items() if "degradation=" in k or "corruption=" in k})

    def condition(self, where: Where) -> str:
        return self.words.get(in_words(where), in_words(where))

    def plain(self, text: str) -> str:
        """The text with its conditions as a person would write them."""
        named = (key for key in self.words if ", " in key or key.startswith(_ALGORITHM))
        found = sorted((key for key in named if key in text), key=len, reverse=True)

        def reworded(match: re.Match[str]) -> str:
            at, words = match[1] or "", self.words[match[2]]
            if ", " not in match[2]:
                return f"for {match[2].removeprefix(_ALGORITHM)}" if at else match[0]
            return f"on clean images{words.removeprefix(CLEAN)}" if at and match[2] in self.clean else at + words

        pattern = rf"(at )?({'|'.join(map(re.escape, found))})(?!\w|\.\d|, \w+=)"
        return re.sub(pattern, reworded, text) if found else text

    def by_condition(self, checks: Sequence[Check]) -> list[list[Check]]:
        """Failures first, and clean input first among them. Otherwise the gate's own order stays."""
        rank, clean = {name: position for position, name in enumerate(self.metrics)}, set(self.clean)

        def weight(check: Check) -> tuple[object, ...]:
            return check.passed, in_words(check.where) not in clean, check.change, rank.get(check.metric, 0)

        groups: dict[object, list[Check]] = {}
        for check in sorted(checks, key=weight):
            groups.setdefault((check.passed, check.change, in_words(check.where)), []).append(check)
        return list(groups.values())


def explain(result: Result, checks: Sequence[Check]) -> Explanation:
    study, several = result._study, len(result.algorithms) > 1
    places = {in_words(where): where for check in checks for where in (check.where, without(check.where, "algorithm"))}
    # A protocol lists its main metric first.
    rank = {name: position for position, name in enumerate(result.metrics)}
    metrics = sorted(dict.fromkeys(check.metric for check in checks), key=lambda name: rank.get(name, len(rank)))
    has_rivals = len(result._root.algorithms) > 1
    words = {key: condition_words(study, where, name_algorithm=has_rivals) for key, where in places.items()}
    clean = [key for key, where in places.items() if is_clean(study, where)]
    failed = [check for check in checks if not check.passed]
    if not failed:
        return Explanation("", metrics, words, clean)
    first = min(failed, key=lambda c: (not _is_of_clean(result, c), metrics.index(c.metric), -_shortfall(c)))
    own = [check for check in checks if check.where.get("algorithm") == first.where.get("algorithm")]
    lead = _lead(result, first, sorted(own, key=lambda check: metrics.index(check.metric)))
    if lead:
        lead = f"{first.where['algorithm']}: {lead}." if several else f"{capitalized(lead)}."
    return Explanation(lead, list(dict.fromkeys([first.metric, *metrics])), words, clean)


def _is_of_clean(result: Result, check: Check) -> bool:
    """A search has no clean condition, but `clean_iou` beside `iou`."""
    searched = check.metric.removeprefix("clean_")
    return is_clean(result._study, check.where) or (searched != check.metric and searched in result.metrics)


def _shortfall(check: Check) -> float:
    reference = check.limit if check.baseline is None else check.baseline
    return 0.0 if reference is None or reference == check.value else abs(reference - check.value)


def _lead(result: Result, first: Check, checks: Sequence[Check]) -> str:
    """`first` is the failure that says the most, among the `checks` of its algorithm."""
    study, axis, metric = result._study, degradation_axis(first.where), spoken(first.metric)
    if first.baseline is not None:
        verb, scores = "got worse", change_words(first.baseline, first.value)
    elif first.limit is not None and axis:
        verb, scores = "missed the limit", "{} against {}".format(*side_by_side(first.value, first.limit))
    else:
        return ""
    condition = condition_words(study, first.where, name_algorithm=False)
    if _is_of_clean(result, first):
        rest = condition.removeprefix(CLEAN).removeprefix(", ")
        return f"clean images {verb}: {scores} in {metric.removeprefix('clean ')}" + (f", at {rest}" if rest else "")
    if axis is None:
        return f"{metric} {verb}: {scores}" + (f" at {condition}" if condition else "")
    subject = name = spoken(first.where[axis])
    failing = {check.where[axis] for check in checks if not check.passed and axis in check.where}
    if len(failing) > 1:
        subject += f" and {counted(len(failing) - 1, f'other {axis}')}"
    place = "" if condition == subject else f", {'under' if condition == name else 'at'} {condition}"
    return f"{_on_clean([c for c in checks if is_clean(study, c.where)])}{subject} {verb}: {scores} in {metric}{place}"


def _on_clean(checks: Sequence[Check]) -> str:
    """These all passed. A gate that did not look at clean images says nothing of them."""
    if not checks:
        return ""
    moved = min(checks, key=lambda check: (not check.change, check.change))
    if moved.baseline is None:
        return "clean images pass; "
    if not moved.change:
        return "clean images are unchanged; "
    verb = "improved" if moved.change > 0 else "got worse by an allowed amount"
    return f"clean images {verb} ({change_words(moved.baseline, moved.value)} in {spoken(moved.metric)}); "


def fallen_groups(baseline: Result, result: Result, checks: Sequence[Check]) -> list[str]:
    """A remark on the groups of items that fell furthest, in the metric that leads a regression."""
    if all(check.passed for check in checks):
        return []
    metric = explain(result, checks).metrics[0]
    try:
        groups = result.weakest(metric, baseline=baseline)
    except InputError as error:  # it must not hide the verdict
        return [f"No groups of items were compared: {error}"]
    named = [f"{group.algorithm}, {group}" if len(result.algorithms) > 1 else str(group) for group in groups[:3]]
    named += [f"and {len(groups) - 3} more, which result.weakest() lists"] if len(groups) > 3 else []
    return [f"Fell most in {spoken(metric)}: {'; '.join(named)}."] if groups else []
