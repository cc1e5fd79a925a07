"""One algorithm set against another, over the same items."""

from dataclasses import dataclass
from functools import cached_property

from visiontest.base.errors import InputError, counted
from visiontest.core.cell import Cell, aligned
from visiontest.core.measurements import Measurements
from visiontest.core.tabulate import show
from visiontest.core.where import in_words, where_key, without
from visiontest.stats.difference import difference_interval, two_sided_p
from visiontest.stats.intervals import Interval, check_confidence


@dataclass(frozen=True, eq=False, repr=False)
class Difference:
    """The score of `first` minus that of `second`. Print it for a sentence.

    `flags` are the reasons not to trust either score.
    """

    metric: str
    first: Cell
    second: Cell
    confidence: float = 0.95
    flags: tuple[str, ...] = ()

    @property
    def value(self) -> float:
        return 0.0 if self.first.score == self.second.score else self.first.score - self.second.score

    @cached_property
    def interval(self) -> Interval:
        return difference_interval(self.first.sample, self.second.sample, self.confidence)

    @cached_property
    def p(self) -> float:
        return two_sided_p(self.first.sample, self.second.sample)

    @property
    def statistics(self) -> str:
        low, high = map(show, self.interval)
        items = counted(len(self.first.ids), "item")
        return f"{self.confidence * 100:g}% interval {low} to {high}, two-sided p = {self.p:.2g}, {items}"

    def __str__(self) -> str:
        names = f"{self.first.where['algorithm']} − {self.second.where['algorithm']}"
        sentence = f"{names} in {self.metric}: {show(self.value)} ({self.statistics})"
        return "\n".join([sentence, *(f"Flagged: {reason}" for reason in self.flags)])

    def __repr__(self) -> str:
        return f"<Difference {self}>"


def paired_cells(result: Measurements, metric: str, first: str, second: str) -> list[tuple[Cell, Cell]]:
    """The two algorithms' cells under each condition, with their items in one order."""
    result = result.select(algorithm=[first, second])
    sides: dict[object, dict[object, Cell]] = {}
    for cell in result._once(result.cells(metric)):
        sides.setdefault(where_key(without(cell.where, "algorithm")), {})[cell.where["algorithm"]] = cell
    pairs = []
    for side in sides.values():
        if len(side) < 2:
            alone = next(iter(side.values()))
            raise InputError(
                f"{metric!r} at {in_words(alone.where)} has no rival. Select the conditions that both have."
            )
        ours, theirs = aligned([side[first], side[second]])
        pairs.append((ours, theirs))
    return pairs


def one_difference(result: Measurements, metric: str, first: str, second: str, confidence: float) -> Difference:
    """That of a selection with one condition."""
    check_confidence(confidence)
    if first == second:
        raise InputError(f"Both algorithms are {first!r}. Name two.")
    pairs = paired_cells(result, metric, first, second)
    if len(pairs) > 1:
        result._one_cell(metric, {"algorithm": first})  # names the axes that are still open
    both = result.select(algorithm=[first, second])
    flags = tuple(dict.fromkeys(flag.reason for flag in both.flags if flag.covers(metric)))
    return Difference(metric, *pairs[0], confidence, flags)
