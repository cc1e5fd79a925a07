"""Whether a score has dropped from an earlier one: by more than a budget and, if asked, beyond chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from visiontest.base.errors import counted
from visiontest.core.cell import Cell
from visiontest.core.where import in_words
from visiontest.gates.outcome import apart, difference, rounding
from visiontest.stats import paired
from visiontest.stats.intervals import check_confidence
from visiontest.stats.overall import Pair, p_greater_overall
from visiontest.stats.reductions import find_reduction
from visiontest.stats.sample import Sample

OVER_ALL_CELLS = "over all cells together"


@dataclass(frozen=True)
class Drop:
    """Two cells with the same items in the same order. `sign` is 1 where higher is wanted."""

    metric: str
    before: Cell
    now: Cell
    sign: int
    allowed: float

    @property
    def size(self) -> float:
        return self.sign * difference(self.before.score, self.now.score) + 0.0

    @property
    def over_budget(self) -> bool:
        return self.size > self.allowed + rounding(self.before.score, self.now.score)


def rounding_allowance(score: float) -> float:
    """What another machine's rounding may change in a score."""
    return 1e-6 * (abs(score) if math.isfinite(score) else 0.0) + 1e-9


def judge_drops(
    drops: Sequence[Drop], confidence: float | None, *, comparisons: int | None = None, shares: int = 1
) -> tuple[list[tuple[bool, str]], list[str]]:
    """For each drop, whether it fails, with a remark; and the problem of a test too small ever to fail.

    These tests get one of so many equal `shares` of the false alarms.
    """
    if confidence is None:
        return [(drop.over_budget, "") for drop in drops], []
    check_confidence(confidence)
    comparisons = comparisons or len(drops)
    alpha = (1 - confidence) / comparisons / shares
    p_values = [_p_value(drop, alpha) if drop.over_budget else 1.0 for drop in drops]
    adjusted = [min(shares * p, 1) for p in paired.holm(p_values + [1.0] * (comparisons - len(drops)))]
    verdicts = [
        (p <= 1 - confidence, f", p = {p:.2g}" if drop.over_budget else "")
        for drop, p in zip(drops, adjusted, strict=False)
    ]
    return verdicts, _too_few(min(len(drop.now.ids) for drop in drops), comparisons, alpha)


def judge_together(drops: Sequence[Drop], confidence: float | None) -> tuple[list[tuple[bool, str]], list[str]]:
    """As `judge_drops`, with half of the false alarms spent on one test over all the cells.

    That one finds a slight drop in many cells. It fails the cells of a metric whose mean drop is over the budget.
    """
    if confidence is None or len(drops) < 2:
        return judge_drops(drops, confidence)
    verdicts, _ = judge_drops(drops, confidence, shares=2)
    alpha = (1 - confidence) / 2
    if problems := _too_few(max(len(drop.now.ids) for drop in drops), len(drops), alpha):
        return verdicts, problems
    excess: dict[object, float] = {}
    for drop in drops:
        excess[_curve(drop)] = excess.get(_curve(drop), 0) + drop.size - drop.allowed
    at_fault = [drop.over_budget and excess[_curve(drop)] > 0 for drop in drops]
    if any(failed for failed, _ in verdicts) or not any(at_fault) or (p := _p_overall(drops, alpha)) > alpha:
        return verdicts, []
    together = (True, f", p = {2 * p:.2g} {OVER_ALL_CELLS}")
    return [together if failed else verdict for failed, verdict in zip(at_fault, verdicts, strict=True)], []


def _curve(drop: Drop) -> object:
    return drop.metric, drop.now.where.get("algorithm")


def _p_overall(drops: Sequence[Drop], alpha: float) -> float:
    numbers = {item_id: n for n, item_id in enumerate(sorted({i for drop in drops for i in drop.now.ids}))}
    metrics = sorted({drop.metric for drop in drops})
    pairs = [
        Pair(*_higher_and_lower(drop), np.array([numbers[i] for i in drop.now.ids]), metrics.index(drop.metric))
        for drop in drops
    ]
    return p_greater_overall(pairs, resolution=alpha)


def _too_few(items: int, comparisons: int, alpha: float) -> list[str]:
    if items >= (needed := paired.fewest_items(alpha)):
        return []
    return [
        f"With {counted(items, 'item')} and {counted(comparisons, 'comparison')}, no drop could be significant, "
        f"so this gate could never fail. It needs at least {needed} items; or leave out confidence=."
    ]


def _higher_and_lower(drop: Drop) -> tuple[Sample, Sample]:
    """If the score has dropped."""
    return (drop.before.sample, drop.now.sample) if drop.sign > 0 else (drop.now.sample, drop.before.sample)


def _p_value(drop: Drop, alpha: float) -> float:
    return paired.p_greater(*_higher_and_lower(drop), resolution=alpha)


def sensitivity(drops: Sequence[Drop], confidence: float | None, *, comparisons: int | None = None) -> list[str]:
    """A sentence on the smallest drop of each metric that would have failed in its least sensitive cell."""
    smallest: dict[str, float] = {}
    for drop in drops:
        visible = drop.allowed if drop.allowed > rounding_allowance(drop.before.score) else 0.0
        if drop.before.metric.rate and drop.before.sample.right_or_wrong:
            items = len(drop.now.ids)
            visible = (math.floor(drop.allowed * items + 1e-9) + 1) / items
        if confidence is not None:
            alpha = (1 - confidence) / (comparisons or len(drops))
            visible = max(visible, paired.smallest_visible_change(drop.before.sample, drop.now.sample, alpha))
        smallest[drop.metric] = max(smallest.get(drop.metric, 0), visible)
    parts = [f"{size:.3g} in {metric}" for metric, size in smallest.items() if 0 < size < math.inf]
    if len(parts) == len(smallest) > 2 and len({f"{size:.3g}" for size in smallest.values()}) == 1:
        parts = [f"{max(smallest.values()):.3g} in each metric"]
    if 0 in smallest.values():
        parts.append("any beyond rounding" + " in the other metrics" * bool(parts))
    proviso = ""
    if confidence is not None:
        needed = paired.fewest_items((1 - confidence) / (comparisons or len(drops)))
        proviso = f", and only where at least {needed} items fall"
    return [f"Smallest drop that could have been seen: {', '.join(parts)}{proviso}."] if parts else []


def explanation(drops: Sequence[Drop]) -> list[str]:
    """Why the first of these scores fell whose reduction can say."""
    for drop in drops:
        if drop.now.parts == 1 and (explain := find_reduction(drop.now.metric.reduction).explain):
            return [f"Why, at {in_words(drop.now.where)}: {explain(drop.before.rows, drop.now.rows)}."]
    return []


def worsened_items(drop: Drop, *, beyond: float = 0.0, rival: str | None = None) -> list[tuple[str, Cell, str, str]]:
    """The items that fell by more than `beyond` and rounding, furthest first, for `gather_evidence`."""
    fallen = []
    for (item_id, now), before in zip(drop.now.per_item.items(), drop.before.per_item.values(), strict=True):
        fall = drop.sign * difference(before, now)
        if fall > beyond + 1e6 * rounding(before, now) + 1e-9:
            new, old = apart(now, before)
            remark = f"{drop.metric} {new}, against {old} for {rival}" if rival else f"{drop.metric} {old} → {new}"
            fallen.append((fall, (drop.metric, drop.now, item_id, remark)))
    return [suspect for _, suspect in sorted(fallen, key=lambda entry: -entry[0])]
