"""The options of `edge_precision_recall` that may differ between detectors: suppression, and a swept threshold."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from visiontest.base.errors import InputError, listing, unknown
from visiontest.core.algorithm import Algorithm, Range
from visiontest.core.arrays import Array
from visiontest.tasks.edges.reductions import threshold_levels
from visiontest.tasks.edges.suppression import suppress_as_dollar, suppress_non_maxima

Suppression = bool | Literal["dollar"]
Sweeping = bool | str

_SUPPRESSIONS = {False: None, True: suppress_non_maxima, "dollar": suppress_as_dollar}
# What `sweep=True` varies. Detectors with hysteresis call theirs `high`.
_THRESHOLD_NAMES = ("threshold", "high")


@dataclass(frozen=True)
class Treatment:
    """How one detector is run. `swept` names the parameter that takes the `values`, and `tuned` fixes others."""

    suppress: Callable[[Array], Array] | None
    swept: str | None
    values: list[float]
    tuned: Mapping[str, float] = field(default_factory=dict)


def treatments(algorithms: Mapping[str, Algorithm], suppress: Any, sweep: Any, thresholds: int) -> dict[str, Treatment]:
    suppressions, sweeps = _for_each("suppress", suppress, algorithms), _for_each("sweep", sweep, algorithms)
    found = {}
    for name, algorithm in algorithms.items():
        if suppressions[name] not in list(_SUPPRESSIONS):
            raise unknown("way to suppress", suppressions[name], _SUPPRESSIONS)
        swept = _swept_parameter(sweeps[name], algorithm.parameters)
        if swept is None and sweeps[name] and isinstance(sweep, Mapping):
            raise _nothing_to_sweep(sweeps[name], {name: algorithm})
        values = threshold_levels(thresholds).tolist()
        values = values if swept is None else list(map(algorithm.parameters[swept].at, values))
        found[name] = Treatment(_SUPPRESSIONS[suppressions[name]], swept, values)
    if any(sweeps.values()) and not any(own.swept for own in found.values()):
        raise _nothing_to_sweep(sweep, algorithms)
    return found


def _for_each(option: str, value: Any, algorithms: Mapping[str, Algorithm]) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        return dict.fromkeys(algorithms, value)
    for name in value:
        if name not in algorithms:
            raise unknown(f"detector in {option}=", name, algorithms)
    return {name: value.get(name, False) for name in algorithms}


def _swept_parameter(wanted: Any, parameters: Mapping[str, Range]) -> str | None:
    if not isinstance(wanted, bool | str):
        raise InputError(f"sweep={wanted!r} names no parameter. Give True, a parameter's name, or a dict by detector.")
    return next((name for name in _names(wanted) if name in parameters), None)


def _names(wanted: Sweeping) -> tuple[str, ...]:
    return (wanted,) if isinstance(wanted, str) else _THRESHOLD_NAMES if wanted else ()


def _nothing_to_sweep(wanted: Sweeping, algorithms: Mapping[str, Algorithm]) -> InputError:
    names = " or ".join(map(repr, _names(wanted)))
    ranges = "; ".join(f"{name!r} has {listing(algorithm.parameters)}" for name, algorithm in algorithms.items())
    return InputError(
        f"sweep= finds no range of a parameter {names} ({ranges}). Name one of these, or give the detector one, "
        "as in vt.Algorithm(fn, parameters={'threshold': vt.Range(0, 1)})."
    )
