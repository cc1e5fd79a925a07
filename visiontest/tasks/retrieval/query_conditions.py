"""What a distance function is given: each item's input, and the queries' degradations."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from visiontest.base.errors import InputError, unknown
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.core.transform import Transform
from visiontest.core.where import Where
from visiontest.degradations import contour
from visiontest.degradations.choosing import Choice, for_contours, for_images
from visiontest.degradations.condition import CLEAN, Condition, code_for
from visiontest.degradations.degradation import Degradation
from visiontest.tasks.contours.extraction import contour_of

Input = str | Callable[[Item], Any]
_RETAINED = (1.0, 0.8, 0.6, 0.4, 0.2)


class QueryCondition(NamedTuple):
    """A condition and its place in the result. Without `degrade`, no degradation was asked for."""

    condition: Condition
    where: Where
    degrade: Callable[..., Any] | None = None

    def query(self, item: Item, kind: Input, seed: int) -> Any:
        return self.condition.apply(input_of(item, kind), item.id, seed).image

    def changes_nothing(self, queries: Dataset, kind: Input, seed: int) -> bool:
        if not isinstance(self.degrade, Degradation):
            return False
        return all(np.array_equal(self.query(item, kind, seed), input_of(item, kind)) for item in queries)

    def expression(self, dataset: Dataset, item_id: str, kind: Input, seed: int) -> str:
        """Python code that makes this query again."""
        item = dataset.expression_for(item_id)
        reader = code_for(kind) if callable(kind) else "vt.degradations.contour_of"
        return self.condition.expression(f"{item}.image" if kind == "image" else f"{reader}({item})", item_id, seed)


def input_of(item: Item, kind: Input) -> Any:
    return kind(item) if callable(kind) else item.image if kind == "image" else contour_of(item)


def choose_input(kind: Input | None, chosen: dict[str, Choice], dataset: Dataset) -> Input:
    on_contours = any(choice.degrade in contour.fixture_cases().values() for choice in chosen.values())
    if kind is None:
        kind = "points" if on_contours or (not dataset[0].has_image and "points" in dataset[0].truth) else "image"
    if not callable(kind) and kind not in ("image", "points"):
        raise unknown("input", kind, ["image", "points", "a function of the item"])
    on_images = any(isinstance(choice.degrade, Degradation) for choice in chosen.values())
    if (kind == "image" and on_contours) or (kind == "points" and on_images):
        raise InputError(
            f"The algorithm gets input={kind!r}, which some of the degradations do not take. "
            "Use contour degradations with 'points', and image degradations with 'image'."
        )
    return kind


def query_conditions(chosen: dict[str, Choice], kind: Input | None) -> list[QueryCondition]:
    """A plain function that comes with its strengths is called as it is, on any kind of input."""
    found = []
    for name, (degrade, strengths) in chosen.items():
        axis = "retained" if degrade in contour.fixture_cases().values() else "strength"
        if axis == "retained" or (kind == "points" and (not strengths or isinstance(degrade, Transform))):
            degrade, strengths = for_contours(name, Choice(degrade, strengths))
            strengths = strengths or list(_RETAINED)
        elif not strengths or isinstance(degrade, Degradation | Transform):
            degrade = for_images(name, degrade)
            strengths = list(map(degrade.checked, strengths or (degrade.neutral, *degrade.severities)))
        for strength in dict.fromkeys(strengths):
            found.append(
                QueryCondition(Condition.of(name, degrade, strength), {"degradation": name, axis: strength}, degrade)
            )
    return found or [QueryCondition(CLEAN, {})]
