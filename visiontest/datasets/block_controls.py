"""Reading the controls of `block_scenes`: one value, or the values of an axis."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import QhullError

from visiontest.base.errors import InputError
from visiontest.base.limits import MAX_PIXELS
from visiontest.core.where import AxisValue, axis_value, is_number
from visiontest.scenes.blocks import CONTACT, Solid

Place = float | tuple[float, ...]
Arrangement = int | tuple[tuple[tuple[float, ...], ...], ...]


@dataclass(frozen=True)
class Control:
    """`values` maps each value of the axis to what is rendered; `source` is Python that gives the control again."""

    name: str
    values: dict[AxisValue, Any]
    is_axis: bool
    source: str


def read_control(name: str, given: Any) -> Control:
    read = _READERS[name]
    if _is_one_value(name, given):
        value = read(name, given)
        return Control(name, {"": value}, False, repr(value))
    if isinstance(given, Mapping):
        pairs = [(axis_value(name, label), read(name, value)) for label, value in given.items()]
        source = repr(dict(pairs))
    else:
        values = [read(name, value) for value in given]
        pairs = [(_label(name, value, index), value) for index, value in enumerate(values)]
        source = repr(given if isinstance(given, range) else values)
    if not pairs or len(dict(pairs)) < len(pairs):
        raise InputError(f"{name}={source:.80} is empty or repeats a value. List each value of the axis once.")
    return Control(name, dict(pairs), True, source)


def _is_one_value(name: str, given: Any) -> bool:
    if isinstance(given, str) or not isinstance(given, Iterable) or (isinstance(given, np.ndarray) and not given.ndim):
        return True
    if name == "arrangement":
        return _depth(given) in (2, 3)
    return name in ("light", "camera") and isinstance(given, tuple) and _depth(given) == 1


def _depth(value: Any) -> int:
    return 1 + _depth(value[0]) if isinstance(value, list | tuple) and value else np.ndim(value)


def _label(name: str, value: Any, index: int) -> AxisValue:
    if not isinstance(value, tuple):
        return axis_value(name, value)
    return f"own-{index}" if name == "arrangement" else f"({', '.join(f'{part:g}' for part in value)})"


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    if not (is_number(value) and least <= value <= most and value == int(value)):
        raise InputError(f"block_scenes cannot use {name}={value!r:.60}. Give a whole number from {least} to {most:,}.")
    return int(value)


def _number(name: str, value: Any, most: float) -> float:
    if not (is_number(value) and 0 <= value <= most):
        raise InputError(f"block_scenes cannot use {name}={value!r:.60}. Give a number from 0 to {most:g}.")
    return float(value)


def _place(name: str, value: Any) -> Place:
    if is_number(value) and math.isfinite(value):
        return int(value) if value == int(value) else float(value)
    parts = list(value) if _depth(value) == 1 else []
    if not (len(parts) == 3 and all(is_number(part) and math.isfinite(part) for part in parts) and parts[2] > 0):
        raise InputError(
            f"block_scenes cannot use {name}={value!r:.60}. Give an azimuth in degrees, or a tuple (x, y, z) with z "
            "above 0, which is the ground. For several, use a list."
        )
    return tuple(map(float, parts))


def _arrangement(name: str, value: Any) -> Arrangement:
    if is_number(value):
        return whole_number(name, value, 0, 2**63)
    if _depth(value) != 3:
        raise InputError(
            f"block_scenes cannot use {name}={value!r:.60}. Give a whole number, or a list of blocks, each an "
            "(N, 3) array of corners."
        )
    solids = [_solid(index, corners) for index, corners in enumerate(value)]
    for (first, one), (second, other) in itertools.combinations(enumerate(solids), 2):
        if one.overlaps(other):
            raise InputError(
                f"Blocks {first} and {second} of the arrangement overlap, and the creases where they meet would be "
                "missing from the truth. Move them apart; they may touch."
            )
    return tuple(tuple(map(tuple, np.asarray(corners, dtype=float).tolist())) for corners in value)


def _solid(index: int, corners: Any) -> Solid:
    try:
        solid = Solid.around(corners) if np.shape(corners)[1:] == (3,) else None
    except (QhullError, ValueError, TypeError):
        solid = None
    if solid is None:
        raise InputError(
            f"Block {index} of the arrangement encloses no volume. Give four or more finite corners (x, y, z) "
            "that do not lie in one plane."
        )
    if solid.corners[:, 2].min() < -CONTACT:
        raise InputError(f"Block {index} of the arrangement reaches below the ground. Keep every z at 0 or more.")
    return solid


_READERS: dict[str, Callable[[str, Any], Any]] = {
    "resolution": lambda name, value: whole_number(name, value, 8, math.isqrt(MAX_PIXELS)),
    "light": _place,
    "reflectivity": lambda name, value: _number(name, value, 1.0),
    "aperture": lambda name, value: _number(name, value, 4.0),
    "oversampling": lambda name, value: whole_number(name, value, 1, 4096),
    "camera": _place,
    "arrangement": _arrangement,
}
