"""What a distance function is given: each item's input, and the queries' degradations."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from visiontest.base.errors import InputError, unknown
from visiontest.core.algorithm import name_of
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.core.seeds import rng_for
from visiontest.core.where import Where, is_number
from visiontest.degradations import contour
from visiontest.degradations.degradation import Degradation
from visiontest.degradations.registry import image_degradations
from visiontest.tasks.contours.extraction import contour_of

Input = str | Callable[[Item], Any]
_RETAINED = (1.0, 0.8, 0.6, 0.4, 0.2)


@dataclass(frozen=True)
class QueryCondition:
    """One degradation at one strength; without `degrade`, the queries are clean."""

    degrade: Callable[..., Any] | None = None
    strength: float = 0

    @property
    def on_contours(self) -> bool:
        return self.degrade in contour.fixture_cases().values()

    @property
    def where(self) -> Where:
        if self.degrade is None:
            return {}
        return {"degradation": name_of(self.degrade), "retained" if self.on_contours else "strength": self.strength}

    def query(self, item: Item, kind: Input, seed: int) -> Any:
        data = input_of(item, kind)
        if self.degrade is None:
            return data
        return self.degrade(data, self.strength, rng=rng_for(seed, item.id, name_of(self.degrade), 0))

    def expression(self, dataset: Dataset, item_id: str, kind: Input, seed: int) -> str:
        """Python code that makes this query again."""
        item = dataset.expression_for(item_id)
        if callable(kind):
            data = f"{_function_name(kind)}({item})"
        else:
            data = f"{item}.image" if kind == "image" else f"vt.degradations.contour_of({item})"
        if self.degrade is None:
            return data
        name = name_of(self.degrade)
        function = f"vt.degradations.{name}" if self.on_contours else _function_name(self.degrade)
        return f"{function}({data}, {self.strength!r}, rng=vt.rng_for({seed}, {item_id!r}, {name!r}, 0))"


def input_of(item: Item, kind: Input) -> Any:
    return kind(item) if callable(kind) else item.image if kind == "image" else contour_of(item)


def query_conditions(degradations: Any) -> list[QueryCondition]:
    """A mapping from degradations to strengths, or degradations alone for their usual strengths."""
    if degradations is None:
        return [QueryCondition()]
    if not isinstance(degradations, Mapping):
        degradations = dict.fromkeys(degradations if isinstance(degradations, list | tuple) else [degradations])
    found = [condition for given, strengths in degradations.items() for condition in _conditions(given, strengths)]
    if not found or len({tuple(condition.where.items()) for condition in found}) < len(found):
        raise InputError(f"degradations={degradations!r} is empty or repeats a condition. Give each one once.")
    return found


def choose_input(kind: Input | None, conditions: list[QueryCondition], dataset: Dataset) -> Input:
    on_contours = any(condition.on_contours for condition in conditions)
    if kind is None:
        kind = "points" if on_contours or (not dataset[0].has_image and "points" in dataset[0].truth) else "image"
    if not callable(kind) and kind not in ("image", "points"):
        raise unknown("input", kind, ["image", "points", "a function of the item"])
    on_images = any(isinstance(condition.degrade, Degradation) for condition in conditions)
    if (kind == "image" and on_contours) or (kind == "points" and on_images):
        raise InputError(
            f"The algorithm gets input={kind!r}, which some of the degradations do not take. "
            "Use contour degradations with 'points', and image degradations with 'image'."
        )
    return kind


def _conditions(given: Any, strengths: Any) -> list[QueryCondition]:
    known: dict[str, Callable[..., Any]] = {**contour.fixture_cases(), **image_degradations()}
    if not callable(given) and given not in known:
        raise unknown("degradation", given, known)
    degrade = given if callable(given) else known[given]
    check: Callable[[Any], Any] = _checked_strength
    usual: Iterable[float] = ()
    if isinstance(degrade, Degradation):
        check, usual = degrade.checked, (degrade.neutral, *degrade.severities)
    elif QueryCondition(degrade).on_contours:
        check, usual = contour.check_retained, _RETAINED
    listed = list(usual if strengths is None else strengths if isinstance(strengths, Iterable) else [strengths])
    if not listed:
        raise InputError(f"The degradation {name_of(degrade)!r} has no strengths. Pass {{degradation: [strengths]}}.")
    return [QueryCondition(degrade, check(strength)) for strength in listed]


def _checked_strength(strength: Any) -> float:
    if not is_number(strength):
        raise InputError(f"The strength {strength!r} is not a number. Pass {{degradation: [strengths]}}.")
    return strength if type(strength) is int else float(strength)


def _function_name(function: Callable[..., Any]) -> str:
    if isinstance(function, Degradation):
        return repr(function)
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else "your_function"
