"""A grid over the parameters, then ever finer ones around the best: section 3.5 of Shin, Goldgof and Bowyer."""

import itertools
import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from visiontest.base.errors import InputError
from visiontest.core.algorithm import Range

# One value for each parameter, in the order in which they were declared.
Setting = tuple[float, ...]


@dataclass(frozen=True)
class Schedule:
    """How many values each parameter first takes, and when refining stops."""

    grid: int = 5
    min_refinements: int = 2
    max_refinements: int = 8
    min_gain: float = 0.05

    def __post_init__(self) -> None:
        for option, least in (("grid", 2), ("min_refinements", 0), ("max_refinements", 0)):
            if not isinstance(value := getattr(self, option), numbers.Integral) or int(value) < least:
                raise InputError(f"{option}={value!r} cannot be searched. Give a whole number of {least} or more.")
        if not (isinstance(self.min_gain, int | float) and 0 <= self.min_gain < 1):
            raise InputError(f"min_gain={self.min_gain!r} is not a fraction below 1. Write 5% as 0.05.")


class Narrowing:
    """One search, in rounds, so that several searches can share their evaluations.

    Score the settings in `wanted`, call `advance`, and repeat until none is wanted.
    """

    def __init__(self, ranges: Mapping[str, Range], schedule: Schedule) -> None:
        self._ranges, self._schedule = list(ranges.values()), schedule
        self._step = 1 / (schedule.grid - 1)
        # Where each setting lies along the ranges, from 0 to 1.
        self._places: dict[Setting, tuple[float, ...]] = {}
        self.losses: dict[Setting, float | None] = {}
        self.best: Setting | None = None
        self.refinements = 0
        self.wanted = self._new([[i * self._step for i in range(schedule.grid)]] * len(ranges))
        self.first_grid = list(self.wanted)

    def advance(self, loss: Callable[[Setting], float | None]) -> None:
        """`loss` is lower for a better setting, and None for one that may not be chosen. The earlier of equals wins."""
        before = self._best_loss()
        for setting in self.wanted:
            self.losses[setting] = value = loss(setting)
            if value is not None and (self.best is None or value < self._best_loss()):
                self.best = setting
        self.wanted = []
        gain = before - self._best_loss()
        gaining = gain > 0 and (math.isinf(before) or gain >= self._schedule.min_gain * abs(before))
        while self.best is not None and not self.wanted and self._may_refine(gaining):
            self._step /= 2
            self.refinements += 1
            self.wanted = self._new([[at - self._step, at, at + self._step] for at in self._places[self.best]])
            gaining = False

    def _may_refine(self, gaining: bool) -> bool:
        schedule = self._schedule
        return self.refinements < schedule.max_refinements and (gaining or self.refinements < schedule.min_refinements)

    def _best_loss(self) -> float:
        loss = None if self.best is None else self.losses[self.best]
        return math.inf if loss is None else loss

    def _new(self, places: Iterable[Iterable[float]]) -> list[Setting]:
        """The settings at these places that lie inside the ranges and have not been tried."""
        new = []
        for place in itertools.product(*([at for at in axis if -1e-9 <= at <= 1 + 1e-9] for axis in places)):
            setting = tuple(values.at(min(max(at, 0), 1)) for values, at in zip(self._ranges, place, strict=True))
            if setting not in self._places:
                self._places[setting] = place
                new.append(setting)
        return new
