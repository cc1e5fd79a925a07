"""From a complete contour to the query that an algorithm sees: degraded, and moved so that it gives nothing away."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from visiontest.base.errors import unknown
from visiontest.core.arrays import Floats
from visiontest.core.item import Item
from visiontest.core.seeds import rng_for
from visiontest.core.where import check_count
from visiontest.degradations.choosing import Choice, for_contours, parse_degradations, users_own
from visiontest.degradations.condition import Condition, code_for
from visiontest.degradations.contour import GAPS, SIDES, deletion, fixture_cases, occlusion
from visiontest.kinds.points import as_contour
from visiontest.tasks.contours import extraction as outline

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


def contour_choices(given: Any) -> dict[str, Choice]:
    return {name: for_contours(name, choice) for name, choice in parse_degradations(given).items()}


@dataclass(frozen=True, kw_only=True)
class QuerySetup:
    """Everything but the seed that decides what the references and the queries are."""

    degradations: Mapping[str, Callable[..., Any]] = field(default_factory=fixture_cases)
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
        condition = Condition.of(trial.degradation, partial(degrade, **options), trial.retained)
        output = condition.apply(contour.copy(), trial.item_id, seed, trial.repeat).image
        return as_contour(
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

    def expression(self, item_code: str, trial: Query, seed: int) -> str:
        """The line of Python that makes the query again."""
        name, usual = trial.degradation, vars(QuerySetup())
        own = users_own({name: self.degradations[name]})
        degradation = f"{{{name!r}: {code_for(own[name])}}}" if own else repr(name)
        options = {"seed": seed, **trial.where, **{k: v for k, v in vars(self).items() if v != usual[k]}}
        keywords = (f"{k}={v!r}" for k, v in options.items() if k not in ("degradation", "degradations", "retained"))
        return f"vt.evaluate.contour_query({item_code}, {degradation}, {trial.retained!r}, {', '.join(keywords)})"


def _turned(points: Floats, rng: np.random.Generator) -> Floats:
    """Rotated by any angle about their mean, and half of the time reflected. They are not drawn as pixels again."""
    angle, mirror = rng.uniform(0, 2 * math.pi), rng.choice((-1, 1))
    center = points.mean(axis=0)
    x, y = ((points - center) * (mirror, 1)).T
    cos, sin = math.cos(angle), math.sin(angle)
    return np.column_stack([x * cos - y * sin, x * sin + y * cos]) + center
