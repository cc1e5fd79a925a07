"""From a protocol's options to the conditions that a sweep tries, and their places on the result's axes."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from visiontest.base.errors import InputError
from visiontest.core.algorithm import Algorithm
from visiontest.core.precomputed import Precomputed
from visiontest.core.where import Where, choices, matches
from visiontest.degradations.choosing import Choice, for_each, for_images, parse_degradations
from visiontest.degradations.condition import CLEAN, Condition
from visiontest.degradations.degradation import Degradation
from visiontest.degradations.registry import image_degradations


@dataclass(frozen=True)
class Plan:
    """`curves[degradation][position]` is a condition. Without curves, the clean one is run, and has no axes.

    With `clean_first`, it is also run where no curve asks for it.
    """

    curves: Mapping[str, Mapping[float, Condition]] = field(default_factory=dict)
    axis: str = "strength"
    degradations: Mapping[str, Degradation] = field(default_factory=dict)
    clean_first: bool = True

    @cached_property
    def rows(self) -> dict[Condition, int]:
        """Each condition once, with its position in the findings."""
        asked = [condition for _, condition in self.places()]
        return {own: row for row, own in enumerate(dict.fromkeys([CLEAN, *asked] if self.clean_first else asked))}

    def places(self) -> Iterator[tuple[dict[str, Any], Condition]]:
        if not self.curves:
            yield {}, CLEAN
        for name, curve in self.curves.items():
            yield from (({"degradation": name, self.axis: position}, own) for position, own in curve.items())

    def keeping(self, keeps: Callable[[Where, Condition], bool]) -> "Plan":
        """With only some places. `degradations` stays whole, since baselines know a sweep by it.

        The clean condition is still run, since a metric may read its output, which depends on its batch.
        """
        curves: dict[str, dict[float, Condition]] = {}
        for place, condition in self.places() if self.curves else ():
            if keeps(place, condition):
                curves.setdefault(place["degradation"], {})[place[self.axis]] = condition
        return replace(self, curves=curves, clean_first=self.clean_first or self._loses_clean(curves))

    def _loses_clean(self, curves: Mapping[str, Mapping[float, Condition]]) -> bool:
        return CLEAN in self.rows and not any(CLEAN in curve.values() for curve in curves.values())

    def condition_at(self, where: Where) -> Condition:
        """A cell that sums up a whole curve is shown by the level furthest from clean."""
        if not self.curves:
            return CLEAN
        name = str(where["degradation"])
        if self.axis in where:
            return next(own for position, own in self.curves[name].items() if matches(position, where[self.axis]))
        spoiled = [own for own in self.curves[name].values() if own != CLEAN]
        return max(spoiled, key=lambda own: abs(own.strength - self.degradations[name].neutral), default=CLEAN)


def make_plan(
    degradations: Any, severities: Any, strengths: Any, *, usual: Any = None, clean_first: bool = False
) -> Plan:
    """`usual` are the task's degradations, for a test that names none."""
    if severities is not None and strengths is not None:
        raise InputError("Both severities= and strengths= were given, and each sets the axis. Leave one out.")
    if degradations is None and isinstance(strengths, Mapping):
        degradations = list(strengths)
    if degradations is None and strengths is not None and usual is None:
        raise InputError("strengths= has no unit without degradations=. Name them, or pass {name: strengths}.")
    chosen = image_choices(usual if degradations is None else degradations)
    stated = any(choice.strengths for choice in chosen.values())
    if stated and (severities is not None or strengths is not None):
        if degradations is not None:
            raise InputError("degradations= gives strengths, and so does severities= or strengths=. Leave one out.")
        stated = False
    curves = {}
    for name, given in for_each(chosen, strengths, "strengths").items():
        degradation, own = chosen[name]
        if stated or strengths is not None:
            listed = (own or [degradation.neutral, *degradation.severities]) if stated else choices(given)
            places = {strength: strength for strength in map(degradation.checked, listed)}
        else:
            wanted = range(len(degradation.severities) + 1) if severities is None else choices(severities)
            places = {severity: degradation.strength(severity) for severity in wanted}
        if not places:
            raise InputError(f"{name} has no level to be tried at. Give at least one.")
        curves[name] = {place: Condition.of(name, degradation, places[place]) for place in sorted(places)}
    axis = "strength" if stated or strengths is not None else "severity"
    return Plan(curves, axis, {name: choice.degrade for name, choice in chosen.items()}, clean_first)


def plan_for(
    algorithms: Mapping[str, Algorithm], degradations: Any, severities: Any, strengths: Any, usual: Any
) -> Plan:
    """As `make_plan`, for a task that saved outputs can stand in. Clean images alone need no axis of degradations."""
    saved = [name for name, algorithm in algorithms.items() if isinstance(algorithm.fn, Precomputed)]
    if degradations is None and strengths is None and (saved if severities is None else choices(severities) == [0]):
        return Plan()
    if saved:
        raise InputError(
            f"{saved[0]!r} is Precomputed, and saved outputs cannot follow a degradation. "
            "Leave out degradations=, severities= and strengths=, or pass a function."
        )
    if degradations is None and strengths is not None and not isinstance(strengths, Mapping):
        usual = None  # they differ in unit, so one list of strengths is refused
    return make_plan(degradations, severities, strengths, usual=usual)


def image_choices(degradations: Any) -> dict[str, Choice]:
    """Each with a `Degradation`; by default, all built-in ones."""
    chosen = parse_degradations(image_degradations() if degradations is None else degradations, lambda_name="custom")
    if taken := chosen.keys() & {CLEAN.name, "clean"}:
        raise InputError(f"The degradation name {min(taken)!r} is taken. Pass a dict that gives each its own name.")
    return {name: Choice(for_images(name, degrade), strengths) for name, (degrade, strengths) in chosen.items()}
