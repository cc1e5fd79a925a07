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

_MOST_STEPS, _CLOSE_ENOUGH = 100, 1e-3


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


class Remapping(Deformation):
    """A deformation that knows, for each pixel of its output, the place that it shows."""

    @abstractmethod
    def sources(self, shape: Shape) -> tuple[Array, Array]:
        """The x and y in the input, each H×W."""

    def warp(self, image: ArrayLike, *, fill: float = 0) -> Array:
        return sampling.bilinear(np.asarray(image), *self.sources(np.shape(image)), fill)

    def warp_labels(self, labels: ArrayLike, *, fill: float = 0) -> Array:
        return sampling.nearest(np.asarray(labels), *self.sources(np.shape(labels)), fill)


@dataclass(frozen=True, eq=False)
class Displacement(Remapping):
    """The pixel at `p` shows what lay at `p + offsets[p]`. `offsets` is H×W×2, as `(x, y)`."""

    offsets: Array
    words: str

    def sources(self, shape: Shape) -> tuple[Array, Array]:
        return np.arange(shape[1]) + self.offsets[..., 0], np.arange(shape[0])[:, None] + self.offsets[..., 1]

    def __call__(self, points: ArrayLike) -> Array:
        """By iteration. Where the field folds, a point is shown more than once, and this finds one of its places."""
        given = Transform.identity()(points)
        wanted = given.reshape(-1, 2)
        places, searching = wanted.copy(), np.flatnonzero(np.isfinite(wanted).all(axis=1))
        last = np.array(self.offsets.shape[1::-1]) - 1
        for _ in range(_MOST_STEPS):
            x, y = np.clip(places[searching], 0, last).T
            miss = wanted[searching] - places[searching] - sampling.bilinear(self.offsets, x[None], y[None])[0]
            places[searching] += miss / 2  # a whole step overshoots where the field is steep
            if not len(searching := searching[np.abs(miss).max(axis=1) > _CLOSE_ENOUGH]):
                break
        return places.reshape(given.shape)

    def __str__(self) -> str:
        return self.words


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
