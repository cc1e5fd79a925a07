"""The conditions that an algorithm must bear: some degradations, each off or within a range."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from visiontest.base.errors import InputError
from visiontest.core.where import is_number
from visiontest.degradations.condition import Condition, Step
from visiontest.degradations.degradation import Degradation
from visiontest.engine.plan import image_choices
from visiontest.stats.curves import lattice

# A strength for each degradation of an envelope, in its order. The neutral strength is "off".
Combination = tuple[float, ...]
STEPS = 40
_EXAMPLE = 'within={"rotation": (0, 10), "jpeg": (100, 40)}'


@dataclass(frozen=True)
class Range:
    name: str
    degradation: Degradation
    ends: tuple[float, float]

    @cached_property
    def strengths(self) -> list[float]:
        """Those that a search may try, in rising order: even steps, and the neutral one."""
        even = lattice(*self.ends, self.degradation.integer, STEPS)
        # Rounding can leave a step a hair's breadth from neutral, where a range lies on both sides of it.
        apart = (strength for strength in even if self.share(strength) > 1e-9)
        return sorted({self.degradation.neutral, *map(self.degradation.checked, apart)})

    def share(self, strength: float) -> float:
        """How far it is from neutral, from 0 to 1 at the strongest."""
        neutral = self.degradation.neutral
        return abs(strength - neutral) / max(abs(end - neutral) for end in self.ends)

    def allows(self, strength: Any) -> bool:
        if not is_number(strength) or (self.degradation.integer and strength % 1):
            return False
        return strength in self.strengths or min(self.ends) <= strength <= max(self.ends)


@dataclass(frozen=True)
class Envelope:
    """The degradations are applied in the order of `ranges`."""

    ranges: tuple[Range, ...]

    @classmethod
    def of(cls, within: Any) -> "Envelope":
        if not isinstance(within, Mapping) or not within:
            raise InputError(
                f"within={within!r:.60} states no ranges. Give one for each degradation, as in {_EXAMPLE}."
            )
        ranges = []
        for name, (degradation, ends) in image_choices(within).items():
            if ends is None or len(ends) != 2:
                raise InputError(
                    f"within= needs two strengths for {name!r}: the mildest and the strongest. Write as in {_EXAMPLE}."
                )
            mildest, strongest = map(degradation.checked, ends)
            if mildest == strongest == degradation.neutral:
                raise InputError(
                    f"{name} changes nothing at {strongest:g}, so there is nothing to search. Widen its range."
                )
            ranges.append(Range(name, degradation, (mildest, strongest)))
        return cls(tuple(ranges))

    @cached_property
    def clean(self) -> Combination:
        return tuple(own.degradation.neutral for own in self.ranges)

    def condition(self, combination: Combination) -> Condition:
        return Condition(tuple(Step(own.name, at, own.degradation) for own, at in self._active(combination)))

    def by_name(self, combination: Combination) -> dict[str, float]:
        """Without the degradations that are off."""
        return {own.name: strength for own, strength in self._active(combination)}

    def find(self, by_name: Mapping[str, Any]) -> Combination | None:
        """The reverse of `by_name`; None for what lies outside this envelope."""
        ranges = {own.name: own for own in self.ranges}
        if not all(name in ranges and ranges[name].allows(strength) for name, strength in by_name.items()):
            return None
        return tuple(own.degradation.checked(by_name.get(own.name, own.degradation.neutral)) for own in self.ranges)

    def harshness(self, combination: Combination) -> tuple[int, float, Combination]:
        """A key to sort by: fewer degradations are milder, and then weaker ones."""
        shares = [own.share(strength) for own, strength in self._active(combination)]
        return len(shares), round(sum(shares), 9), combination

    def in_words(self, combination: Combination) -> str:
        """`rotation 3 (degrees) with jpeg 60 (quality)`"""
        parts = [
            f"{own.name} {strength:g}" + (f" ({own.degradation.unit})" if own.degradation.unit else "")
            for own, strength in self._active(combination)
        ]
        return " with ".join(parts) or "clean input"

    def _active(self, combination: Combination) -> list[tuple[Range, float]]:
        pairs = zip(self.ranges, combination, strict=True)
        return [(own, strength) for own, strength in pairs if strength != own.degradation.neutral]
