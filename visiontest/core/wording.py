"""Conditions, names and changes as a person would write them. Unlike `in_words`, these words are free to change."""

import math
from collections.abc import Mapping
from typing import Any

from visiontest.core.study import Study
from visiontest.core.where import Where, without

CLEAN = "clean"
# The key of a sweep's `details` that gives each degradation's unit, and the strength at each severity.
LEVELS = "levels"
_SPELLINGS = {
    word.lower(): word
    for word in (
        "IoU",
        "mIoU",
        "AP",
        "AP50",
        "AP75",
        "PSNR",
        "SSIM",
        "ROC",
        "ODS",
        "OIS",
        "PRI",
        "VI",
        "DCG",
        "nDCG",
        "ANMRR",
    )
} | {"jpeg": "JPEG", "gaussian": "Gaussian", "f": "F", "f1": "F1"}


def spoken(name: object) -> str:
    """`edge_roc` as `edge ROC`."""
    return " ".join(_SPELLINGS.get(word, word) for word in str(name).split("_"))


def capitalized(text: str) -> str:
    return text if text.partition(" ")[0] in _SPELLINGS.values() else text[:1].upper() + text[1:]


def degradation_axis(where: Mapping[str, Any]) -> str | None:
    """Files that come degraded have a `corruption`."""
    return next((axis for axis in ("degradation", "corruption") if axis in where), None)


def is_clean(study: Study, where: Where) -> bool:
    return study.clean_key(where) is not None


def condition_words(study: Study, where: Where, *, name_algorithm: bool) -> str:
    """Such as `JPEG quality 10` or `clean`, followed by any other axes and then by the algorithm."""
    rest, parts = without(where, "algorithm"), []
    if place := next((place for place in study.clean if place.items() <= where.items()), None):
        rest, parts = without(rest, *place), [CLEAN]
    elif axis := degradation_axis(rest):
        name = rest.pop(axis)
        level = study.details.get(LEVELS, {}).get(name, {})
        strength = rest.pop("strength", None)
        if (known := level.get("strengths", {}).get(_value(rest.get("severity")))) is not None:
            rest, strength = without(rest, "severity"), known
        parts = [spoken(name) if strength is None else at_strength(spoken(name), strength, level.get("unit", ""))]
    parts += [_on_axis(axis, value) for axis, value in rest.items()]
    return ", ".join([*parts, str(where["algorithm"])] if name_algorithm and "algorithm" in where else parts)


def _on_axis(axis: str, value: object) -> str:
    """Such as `retained 0.2`, and `60 segments` for `n_segments`."""
    return f"{_value(value)} {spoken(axis[2:])}" if axis.startswith("n_") else f"{spoken(axis)} {_value(value)}"


def _value(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def at_strength(name: str, strength: object, unit: str) -> str:
    """A unit that is a whole phrase is left to the report's table of strengths."""
    unit, amount = unit.partition(",")[0], _value(strength)
    quantity, _, measure = unit.partition(" in ")
    if measure in ("pixels", "degrees"):
        return f"{name} {quantity} {amount} {measure}"
    if not 0 < len(unit.split()) <= 2:
        return f"{name} {amount}"
    is_plural = unit.split()[0].endswith("s")
    return f"{name} {amount} {unit}" if is_plural else f"{name} {unit} {amount}"


def side_by_side(first: float, second: float) -> tuple[str, str]:
    """With two decimals, or as many more as it takes to tell them apart."""
    gap = abs(first - second)
    decimals = max(2, math.ceil(-math.log10(gap) - 1e-9)) if 0 < gap < math.inf else 2
    return f"{first:.{decimals}f}", f"{second:.{decimals}f}"


def change_words(before: float, now: float) -> str:
    return " → ".join(side_by_side(before, now))
