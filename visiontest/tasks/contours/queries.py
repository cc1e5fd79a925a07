"""From a complete contour to the query that an algorithm sees: degraded, and moved so that it gives nothing away."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from visiontest.base.errors import InputError, unknown
from visiontest.core.algorithm import name_of
from visiontest.core.arrays import Floats
from visiontest.core.item import Item
from visiontest.core.seeds import rng_for
from visiontest.degradations.contour import GAPS, SIDES, check_count, deletion, fixture_cases, occlusion
from visiontest.degradations.contour_order import as_points
from visiontest.tasks.contours import extraction as outline

Degradation = Callable[..., Any]
Degradations = str | Degradation | Iterable[str | Degradation] | Mapping[str, str | Degradation]

_ISOMETRIES = (None, "references", "queries")


class Query(NamedTuple):
    """One query. `side` is set for occlusion alone."""

    item_id: str
    degradation: str
    retained: float
    repeat: int = 0
    side: str | None = None

    @property
    def where(self) -> dict[str, Any]:
        where = {"degradation": self.degradation, "retained": self.retained}
        return where | ({"repeat": self.repeat} if self.repeat else {}) | ({"side": self.side} if self.side else {})


def named_degradations(given: Degradations) -> dict[str, Degradation]:
    """Names, functions, or a dict of either, as a dict of functions."""
    known = fixture_cases()
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        entries = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
        pairs = [(entry if isinstance(entry, str) else _function_name(entry), entry) for entry in entries]
    if not pairs:
        raise InputError("degradations= is empty, so nothing would be tested. Name at least one.")
    named: dict[str, Degradation] = {}
    for name, entry in pairs:
        if not callable(entry) and not (isinstance(entry, str) and entry in known):
            raise unknown("contour degradation", entry, known)
        if name in named:
            raise InputError(f"Two degradations are called {name!r}. Pass a dict that gives each its own name.")
        named[name] = known[entry] if isinstance(entry, str) else entry
    return named


def _function_name(function: Any) -> str:
    return "degradation" if (name := name_of(function)) == "algorithm" else name


@dataclass(frozen=True, kw_only=True)
class QuerySetup:
    """Everything but the seed that decides what the references and the queries are."""

    degradations: Mapping[str, Degradation] = field(default_factory=fixture_cases)
    diameter: float | None = 76
    gaps: int = GAPS
    aligned: bool = False
    isometry: str | None = None
    contour: str = "auto"
    polarity: str = "auto"
    suppression: float = 0.0

    def __post_init__(self) -> None:
        check_count("gaps", self.gaps)
        if self.isometry not in _ISOMETRIES:
            raise unknown("isometry", self.isometry, _ISOMETRIES)
        outline.check_options(self.diameter, self.contour, self.polarity, self.suppression)

    def extract(self, item: Item) -> tuple[Floats, str]:
        """The item's complete contour, and its kind."""
        return outline.extract(
            item, diameter=self.diameter, contour=self.contour, polarity=self.polarity, suppression=self.suppression
        )

    def trials(self, item_id: str, degradation: str, retained: float, repeats: int = 1) -> list[Query]:
        """The queries whose mean is one item's score at one condition."""
        sides = SIDES if self.degradations[degradation] is occlusion else (None,)
        return [Query(item_id, degradation, retained, repeat, side) for repeat in range(repeats) for side in sides]

    def reference(self, item_id: str, contour: Floats, seed: int) -> Floats:
        return _turned(contour, rng_for(seed, item_id, "isometry")) if self.isometry == "references" else contour

    def degraded(self, trial: Query, contour: Floats, seed: int) -> Floats:
        """What is left of the contour, still in its place. The level has no part in the seed, so levels are nested."""
        degrade = self.degradations[trial.degradation]
        options = {"gaps": self.gaps} if degrade is deletion else {"side": trial.side} if degrade is occlusion else {}
        rng = rng_for(seed, trial.item_id, trial.degradation, trial.repeat)
        output = degrade(contour.copy(), trial.retained, rng=rng, **options)
        return as_points(
            output, f"What {trial.degradation!r} left of item {trial.item_id!r} at retained={trial.retained:g}"
        )

    def query(self, trial: Query, contour: Floats, seed: int) -> Floats:
        points = self.degraded(trial, contour, seed)
        rng = rng_for(seed, "placing", *trial)
        points = np.roll(points, rng.integers(len(points)), axis=0)
        if not self.aligned:
            reach = self.diameter or float(np.ptp(contour, axis=0).max()) or 1
            shift = rng.uniform(0, reach, 2)
            # Whole steps would leave the fractions of other coordinates as a mark.
            points = points + (np.floor(shift) + 1 if (contour == np.rint(contour)).all() else shift)
        return _turned(points, rng) if self.isometry == "queries" else points


def _turned(points: Floats, rng: np.random.Generator) -> Floats:
    """Rotated by any angle about their mean, and half of the time reflected. They are not drawn as pixels again."""
    angle, mirror = rng.uniform(0, 2 * math.pi), rng.choice((-1, 1))
    center = points.mean(axis=0)
    x, y = ((points - center) * (mirror, 1)).T
    cos, sin = math.cos(angle), math.sin(angle)
    return np.column_stack([x * cos - y * sin, x * sin + y * cos]) + center
