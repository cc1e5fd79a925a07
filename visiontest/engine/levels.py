"""From a protocol's options to the degradations and strengths that it tries."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from visiontest.base.errors import InputError, listing, unknown
from visiontest.core.where import Where, choices, matches
from visiontest.degradations import contour, registry
from visiontest.degradations.augmenters import from_albumentations, is_albumentations
from visiontest.degradations.degradation import Degradation


class Probe(NamedTuple):
    """One way to spoil an image."""

    degradation: str
    strength: float


CLEAN = Probe("none", 0)


class Level(NamedTuple):
    """A probe, and its place on the result's axis."""

    position: float
    probe: Probe


@dataclass(frozen=True)
class Plan:
    degradations: dict[str, Degradation]
    axis: str
    levels: dict[str, list[Level]]
    always_clean: bool

    @property
    def probes(self) -> list[Probe]:
        """Each once. With `always_clean`, the clean one comes first, whether or not a level asks for it."""
        asked = [level.probe for own in self.levels.values() for level in own]
        return list(dict.fromkeys([CLEAN] * self.always_clean + asked))

    def probe_at(self, where: Where) -> Probe:
        """A cell that sums up a whole curve is shown by the level furthest from clean."""
        name = str(where["degradation"])
        if self.axis in where:
            return next(level.probe for level in self.levels[name] if matches(level.position, where[self.axis]))
        neutral = self.degradations[name].neutral
        spoiled = [level.probe for level in self.levels[name] if level.probe != CLEAN]
        return max(spoiled, key=lambda probe: abs(probe.strength - neutral), default=CLEAN)


def make_plan(degradations: Any, severities: Any, strengths: Any, *, always_clean: bool = False) -> Plan:
    if severities is not None and strengths is not None:
        raise InputError("Both severities= and strengths= were given, and each sets the axis. Leave one out.")
    if degradations is None and isinstance(strengths, Mapping):
        degradations = list(strengths)
    if degradations is None and strengths is not None:
        raise InputError("strengths= has no unit without degradations=. Name them, or pass {name: strengths}.")
    named, levels = image_degradations(degradations), {}
    for name, given in for_each(named, strengths, "strengths").items():
        degradation = named[name]
        if strengths is not None:
            places = {strength: strength for strength in map(degradation.checked, choices(given))}
        else:
            wanted = range(len(degradation.severities) + 1) if severities is None else choices(severities)
            places = {severity: degradation.strength(severity) for severity in wanted}
        if not places:
            raise InputError(f"{name} has no level to be tried at. Give at least one.")
        levels[name] = [Level(place, probe_of(name, degradation, places[place])) for place in sorted(places)]
    return Plan(named, "severity" if strengths is None else "strength", levels, always_clean)


def probe_of(name: str, degradation: Degradation, strength: float) -> Probe:
    checked = degradation.checked(strength)
    return CLEAN if checked == degradation.neutral else Probe(name, checked)


def entries(degradations: Any) -> list[tuple[str | None, Any]]:
    """One degradation, several, or a dict of them, as (the user's name if any, the entry)."""
    several = isinstance(degradations, Iterable) and not isinstance(degradations, str) and not callable(degradations)
    found: list[tuple[str | None, Any]]
    if isinstance(degradations, Mapping):
        found = [(str(name), entry) for name, entry in degradations.items()]
    else:
        found = [(None, entry) for entry in (degradations if several else [degradations])]
    if not found:
        raise InputError("degradations= is empty, so nothing would be tested. Name at least one.")
    return found


def is_contour_degradation(entry: Any) -> bool:
    known = contour.fixture_cases()
    return entry in known if isinstance(entry, str) else getattr(entry, "func", entry) in known.values()


def image_degradations(degradations: Any) -> dict[str, Degradation]:
    if degradations is None:
        return registry.image_degradations()
    named: dict[str, Degradation] = {}
    for own_name, entry in entries(degradations):
        degradation = _as_degradation(entry)
        name = own_name or degradation.name
        if name in named or name in (CLEAN.degradation, "clean"):
            raise InputError(f"The degradation name {name!r} is taken. Pass a dict that gives each its own name.")
        named[name] = degradation
    return named


def degradation_recipe(named: Mapping[str, Degradation]) -> dict[str, Degradation]:
    """Which built-in degradations are run is an axis, and may change without making a baseline incomparable."""
    built_in = registry.image_degradations()
    return {name: degradation for name, degradation in named.items() if degradation is not built_in.get(name)}


def for_each(names: Iterable[str], option: Any, label: str) -> dict[str, Any]:
    """An option that is one value for all degradations, or a dict with one for each."""
    if not isinstance(option, Mapping):
        return dict.fromkeys(names, option)
    for name in option:
        if name not in names:
            raise unknown(f"degradation in {label}=", name, names)
    if missing := [name for name in names if name not in option]:
        raise InputError(f"{label}= has no entry for {listing(missing)}. Give one for each degradation.")
    return {name: option[name] for name in names}


def trapezoid_weights(positions: Sequence[float]) -> list[float]:
    """The weights that give a curve's area divided by its width."""
    padded = [positions[0], *positions, positions[-1]]
    width = positions[-1] - positions[0]
    return [(after - before) / 2 / width for before, after in zip(padded, padded[2:], strict=False)]


def _as_degradation(entry: Any) -> Degradation:
    if is_contour_degradation(entry):
        raise InputError(
            f"{getattr(entry, '__name__', entry)!r} degrades contours, not images. Use contour_recognition, or "
            "give breaking_point only contour degradations. To cover parts of an image, use 'occluding_patches'."
        )
    if isinstance(entry, str):
        return registry.find(entry)
    if is_albumentations(entry):
        return from_albumentations(entry)
    return entry if isinstance(entry, Degradation) else Degradation(entry)
