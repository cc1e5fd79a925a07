"""What the detectors have in common: gray levels, checked parameters, and work kept from one setting to the next."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from visiontest.base.errors import InputError, unknown
from visiontest.core.algorithm import Algorithm, Range
from visiontest.core.arrays import Array, Floats
from visiontest.core.where import is_number
from visiontest.formats.images import LUMA
from visiontest.kinds import image as images
from visiontest.kinds.checking import checked

T = TypeVar("T")
Setting = float | Range | None

_FLOAT_SLACK = 1e-3


@dataclass(frozen=True)
class Parameter:
    searched: Range
    default: float
    most: float = math.inf
    positive: bool = False

    def check(self, detector: str, name: str, value: Any) -> float:
        if not (is_number(value) and 0 <= value <= self.most and math.isfinite(value)) or (self.positive and not value):
            allowed = "above 0" if self.positive else "of 0 or more"
            allowed = f"from 0 to {self.most:g}" if math.isfinite(self.most) else allowed
            raise InputError(
                f"{detector} cannot use {name}={value!r}. Give a number {allowed}, such as {self.default:g}."
            )
        return float(value)


def scale_parameter(default: float) -> Parameter:
    return Parameter(Range(0.5, 5.0), default, positive=True)


def fraction_parameter(default: float) -> Parameter:
    return Parameter(Range(0.0, 1.0), default, most=1.0)


class Workbench:
    """One image in gray levels, with the latest results of each stage of a detector."""

    def __init__(self, image: Array) -> None:
        self.gray = gray_levels(image)
        self._image = image.copy()
        self._stages: dict[str, dict[Hashable, Any]] = {}

    def holds(self, image: Array) -> bool:
        # By content: every call gets its own copy, and a caller may refill one buffer.
        return image.dtype == self._image.dtype and np.array_equal(image, self._image)

    def reuse(self, stage: str, key: Hashable, compute: Callable[[], T], *, keep: int = 1) -> T:
        """`compute()`, unless `key` is among the last `keep` that this stage computed."""
        known = self._stages.get(stage, {})
        if key not in known:
            # A new dict, so that another thread's stays whole.
            known = self._stages[stage] = dict([*known.items(), (key, compute())][-keep:])
        return known[key]


class Detector:
    """Calls `detect(workbench, **parameters)`, with the last call's workbench if the image is the same."""

    def __init__(self, name: str, detect: Callable[..., Array], parameters: Mapping[str, Parameter]) -> None:
        self.name = name
        self._detect = detect
        self._parameters = parameters
        self._bench: Workbench | None = None

    def __call__(self, image: Array, /, **given: Any) -> Array:
        for name in given.keys() - self._parameters.keys():
            raise unknown(f"parameter of {self.name}", name, self._parameters)
        values = {
            name: parameter.check(self.name, name, given.get(name, parameter.default))
            for name, parameter in self._parameters.items()
        }
        image, bench = np.asarray(image), self._bench
        if bench is None or not bench.holds(image):
            bench = self._bench = Workbench(image)
        return self._detect(bench, **values)

    def __reduce__(self) -> tuple[Any, ...]:
        return Detector, (self.name, self._detect, self._parameters)


def as_algorithm(name: str, detect: Callable[..., Array], **settings: tuple[Setting, Parameter]) -> Algorithm:
    """`settings` pairs what the user said about each parameter with its definition."""
    ranges, fixed = {}, {}
    for key, (setting, parameter) in settings.items():
        if setting is None:
            ranges[key] = parameter.searched
        elif isinstance(setting, Range):
            parameter.check(name, key, setting.low)
            parameter.check(name, key, setting.high)
            ranges[key] = setting
        else:
            fixed[key] = parameter.check(name, key, setting)
    detector = Detector(name, detect, {key: parameter for key, (_, parameter) in settings.items()})
    return Algorithm(detector, parameters=ranges, name=name).bind(**fixed)


def gray_levels(image: Array) -> Floats:
    """Brightness from 0 to 255, whatever the image's type."""
    image = checked("The detector's input", images.check, image, slack=_FLOAT_SLACK)
    black, white = images.black_and_white(image.dtype)
    image, gain = image - np.float64(black) if black else image, 255 / (white - black)
    if image.ndim == 2 or image.shape[2] == 1:
        return np.ascontiguousarray(image.reshape(image.shape[:2]), dtype=np.float64) * gain
    red, green, blue = (image[..., channel] * np.float64(gain * weight) for channel, weight in enumerate(LUMA))
    return np.ascontiguousarray(red + green + blue)
