"""One algorithm set against another, over the same items."""

import math
from dataclasses import dataclass
from functools import cached_property

from visiontest.base.errors import InputError, counted
from visiontest.core.cell import Cell, aligned
from visiontest.core.equal_terms import Adjusted, on_equal_terms, shifted
from visiontest.core.measurements import Measurements
from visiontest.core.published import only_published
from visiontest.core.tabulate import show
from visiontest.core.where import in_words, where_key, without
from visiontest.stats.difference import difference_interval, two_sided_p
from visiontest.stats.intervals import Interval, check_confidence


@dataclass(frozen=True, eq=False, repr=False)
class Difference:
    """The score of `first` minus that of `second`. Print it for a sentence.

    `flags` are the reasons not to trust either score. Where the scores had to be brought to equal terms, as to equal
    counts of superpixels, `terms` says how, and `interval` and `p` allow for that to be off by `doubt`.
    """

    metric: str
    first: Cell
    second: Cell
    confidence: float = 0.95
    flags: tuple[str, ...] = ()
    terms: str = ""
    doubt: float = 0.0

    @property
    def value(self) -> float:
        return 0.0 if self.first.score == self.second.score else self.first.score - self.second.score

    @cached_property
    def interval(self) -> Interval:
        low, high = difference_interval(self.first.sample, self.second.sample, self.confidence)
        return Interval(low - self.doubt, high + self.doubt)

    @cached_property
    def p(self) -> float:
        if self.doubt > abs(self.value):
            return 1.0
        return two_sided_p(shifted(self.first, -math.copysign(self.doubt, self.value)).sample, self.second.sample)

    @property
    def statistics(self) -> str:
        low, high = map(show, self.interval)
        items = counted(len(self.first.ids), "item")
        return f"{self.confidence * 100:g}% interval {low} to {high}, two-sided p = {self.p:.2g}, {items}"

    def __str__(self) -> str:
        names = f"{self.first.where['algorithm']} − {self.second.where['algorithm']}"
        sentence = f"{names} in {self.metric}: {show(self.value)} ({self.statistics}) {self.terms}".rstrip()
        return "\n".join([sentence, *(f"Flagged: {reason}" for reason in self.flags)])

    def __repr__(self) -> str:
        return f"<Difference {self}>"


def paired_cells(result: Measurements, metric: str, first: str, second: str) -> list[tuple[Adjusted, Adjusted]]:
    """The two algorithms' cells under each condition, on equal terms and with their items in one order."""
    result = result.select(algorithm=[first, second])
    if result.published:
        raise only_published(next(iter(result.published)))
    result._refuse_gaps(metric)
    sides: dict[object, dict[object, Cell]] = {}
    for cell in result._once(result.cells(metric)):
        sides.setdefault(where_key(without(cell.where, "algorithm")), {})[cell.where["algorithm"]] = cell
    cells = []
    for side in sides.values():
        if len(side) < 2:
            alone = next(iter(side.values()))
            raise InputError(
                f"{metric!r} at {in_words(alone.where)} has no rival. Select the conditions that both have."
            )
        cells += aligned([side[first], side[second]])
    adjusted = on_equal_terms(result, metric, cells)
    return list(zip(adjusted[::2], adjusted[1::2], strict=True))


def one_difference(result: Measurements, metric: str, first: str, second: str, confidence: float) -> Difference:
    """That of a selection with one condition."""
    check_confidence(confidence)
    if first == second:
        raise InputError(f"Both algorithms are {first!r}. Name two.")
    pairs = paired_cells(result, metric, first, second)
    if len(pairs) > 1:
        result._one_place(metric, {"algorithm": first})  # names the axes that are still open
    ours, theirs = pairs[0]
    if ours.problem:
        raise InputError(ours.problem)
    both = result.select(algorithm=[first, second])
    flags = tuple(dict.fromkeys(flag.reason for flag in both.flags if flag.covers(metric)))
    return Difference(metric, ours.cell, theirs.cell, confidence, flags, ours.remark, ours.doubt + theirs.doubt)
