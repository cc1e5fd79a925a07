"""Conditions, and choosing among them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, listing, unknown

AxisValue = str | int | float | bool
Where = Mapping[str, AxisValue]


@dataclass(frozen=True)
class Between:
    low: float
    high: float

    def __repr__(self) -> str:
        return f"between({self.low:g}, {self.high:g})"


def between(low: float, high: float) -> Between:
    """Select the values of an axis from `low` to `high`, both included.

    Parameters
    ----------
    low, high : float
        The ends, in the axis's unit.

    Returns
    -------
    Between
        A value for any keyword of `Result.select`.

    Examples
    --------
    >>> builder = vt.ResultBuilder("demo", vt.Dataset([vt.Item("a")]), {"error": vt.Metric(better="lower")}, seed=0)
    >>> for noise in (0, 5, 10, 20):
    ...     builder.add("error", "a", noise / 10, algorithm="mine", noise=noise)
    >>> builder.build().select(noise=vt.between(5, 10)).curve("error", over="noise")
    {5: 0.5, 10: 1.0}
    """
    if not low <= high:
        raise InputError(f"between({low!r}, {high!r}) is empty. Give the lower end first.")
    return Between(low, high)


def axis_value(axis: str, value: object) -> AxisValue:
    """A condition as a plain value; floats are rounded so that 0.1 + 0.2 and 0.3 are one condition."""
    if type(value) in (str, int):
        return value  # type: ignore[return-value]
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and math.isfinite(value):
        return float(f"{value:.12g}")
    if isinstance(value, str | int):
        return value
    raise InputError(f"{axis}={value!r} cannot be a value of an axis. Use text or a finite number.")


def is_number(value: object) -> bool:
    return isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)


def check_count(option: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < 1:
        raise InputError(f"{option}={value!r} is not a count. Pass a whole number of 1 or more.")


def choices(wanted: Any) -> Sequence[Any]:
    """What a selection offers: a value, a `between`, or several of them."""
    return list(wanted) if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]


def matches(value: Any, choice: Any) -> bool:
    if isinstance(choice, Between):
        return is_number(value) and (
            choice.low <= value <= choice.high or _close(value, choice.low) or _close(value, choice.high)
        )
    if is_number(value) and is_number(choice):
        return _close(value, choice)
    return bool(value == choice)


def matching(name: str, wanted: Sequence[Any], values: Sequence[Any]) -> list[Any]:
    """Those of `values` that are wanted. Every choice must match one."""
    if not wanted:
        raise InputError(f"{name}=[] selects nothing. Choose from: {listing(values)}.")
    texts = {value for value in values if isinstance(value, str)}
    kept = []
    for choice in wanted:
        if isinstance(choice, str):
            found = [choice] if choice in texts else []
        else:
            found = [value for value in values if matches(value, choice)]
        if not found:
            raise unknown(name, choice, values)
        kept += found
    return kept


def _close(value: float, other: float) -> bool:
    if isinstance(value, int) and isinstance(other, int):
        return value == other
    return math.isclose(value, other, rel_tol=1e-7, abs_tol=1e-12)


def agrees(where: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Whether two conditions are the same on every axis that both have."""
    return all(matches(where[axis], value) for axis, value in other.items() if axis in where)


def without(where: Where, *axes: str) -> dict[str, AxisValue]:
    return {axis: value for axis, value in where.items() if axis not in axes}


def where_key(where: Where) -> tuple[tuple[str, bool, Any], ...]:
    """A key to sort and look up conditions by."""
    return tuple((axis, isinstance(value, str), value) for axis, value in sorted(where.items()))


def in_words(where: Mapping[str, Any]) -> str:
    """`degradation=deletion, retained=0.2`"""
    return ", ".join(f"{axis}={f'{value:g}' if isinstance(value, float) else value}" for axis, value in where.items())


def as_code(value: Any) -> str:
    """Python that gives a plain value, a `between`, or a list of them."""
    if isinstance(value, Between):
        return f"vt.between({as_code(value.low)}, {as_code(value.high)})"
    if isinstance(value, Iterable) and not isinstance(value, str):
        return f"[{', '.join(map(as_code, value))}]"
    value = value.item() if isinstance(value, np.generic) else value
    return f"float('{value}')" if isinstance(value, float) and not math.isfinite(value) else repr(value)
