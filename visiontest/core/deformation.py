"""Movements that no matrix describes, and several movements in turn."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from visiontest.core import sampling
from visiontest.core.arrays import Array, Shape
from visiontest.core.transform import Transform


class Deformation(ABC):
    """A movement that no matrix describes. It has the methods of `Transform` that truth needs."""

    @abstractmethod
    def __call__(self, points: ArrayLike) -> Array: ...

    @abstractmethod
    def warp(self, image: ArrayLike, *, fill: float = 0) -> Array: ...

    @abstractmethod
    def warp_labels(self, labels: ArrayLike, *, fill: float = 0) -> Array: ...

    def valid(self, source_shape: Shape) -> Array:
        return self.warp_labels(np.ones(source_shape[:2], bool))


Warp = Transform | Deformation


@dataclass(frozen=True)
class _Chain(Deformation):
    """Step by step, since what one step pushes out of the frame the next cannot bring back."""

    steps: tuple[Warp, ...]

    def __call__(self, points: ArrayLike) -> Array:
        return reduce(lambda moved, step: step(moved), self.steps, np.asarray(points))

    def warp(self, image: ArrayLike, *, fill: float = 0) -> Array:
        return reduce(lambda moved, step: step.warp(moved, fill=fill), self.steps, np.asarray(image))

    def warp_labels(self, labels: ArrayLike, *, fill: float = 0) -> Array:
        # Coordinates go through the steps in the labels' place, so that they are rounded only once.
        sources = self.warp(np.moveaxis(np.indices(np.shape(labels)[:2], dtype=float), 0, -1), fill=np.nan)
        return sampling.nearest(np.asarray(labels), sources[..., 1], sources[..., 0], fill)

    def __str__(self) -> str:
        return ", then ".join(map(str, self.steps))


def one_after_another(steps: Sequence[Warp]) -> Warp:
    moving = tuple(step for step in steps if step != Transform.identity())
    return _Chain(moving) if len(moving) > 1 else moving[0] if moving else Transform.identity()
