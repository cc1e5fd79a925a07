"""Albumentations transforms as degradations, without importing that library."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError
from visiontest.core import sampling
from visiontest.core.algorithm import name_of
from visiontest.core.arrays import Array
from visiontest.core.deformation import Deformation
from visiontest.degradations.degradation import Degradation, Degraded
from visiontest.degradations.pixels import Rng


def from_albumentations(transform: Any, *, severities: Sequence[float] | None = None, name: str = "") -> Degradation:
    """Make a degradation of an Albumentations transform.

    It is seeded from the degradation's generator. A single transform is always applied, whatever its `p`; those inside
    a `Compose` keep theirs. Truth moves as the library moves a mask.

    Parameters
    ----------
    transform : Albumentations transform or callable
        A transform of Albumentations 2, which has the one severity 1. Or a function from a strength to a transform,
        such as `lambda strength: A.Blur((strength, strength))`.
    severities : sequence of float, optional
        The strengths at severity 1, 2 and so on. A function needs them, and a transform takes none.
    name : str
        Its name in results. By default that of the transform's class, or of the function.

    Returns
    -------
    Degradation
        To use like a built-in one.
    """
    if not is_albumentations(transform):
        if not callable(transform) or severities is None:
            raise InputError(
                f"{transform!r:.60} is not a transform of Albumentations 2. Pass one, or a function from a strength "
                "to one together with severities=[...]."
            )
        fn, name = _Seeded(transform), name or name_of(transform).replace("algorithm", "albumentations")
        argument = getattr(transform, "__name__", "").replace("<lambda>", "") or "your_function"
        code = f"vt.degradations.from_albumentations({argument}, severities={list(severities)})"
        return Degradation(fn, name=name, severities=severities, _code=code)
    if severities is not None:
        raise InputError(
            f"{name_of(transform)} has fixed parameters, so severities would change nothing. "
            "Pass a function such as lambda strength: A.Blur((strength, strength))."
        )
    code = "vt.degradations.from_albumentations(your_transform)"
    name = name or name_of(transform)
    return Degradation(_Seeded(transform), name=name, severities=(1,), bounds=(0, 1), integer=True, _code=code)


def is_albumentations(candidate: object) -> bool:
    return hasattr(candidate, "set_random_seed")


@dataclass(frozen=True)
class _Seeded:
    source: Callable[..., Any]

    def __call__(self, image: Array, strength: float, *, rng: Rng) -> Degraded:
        transform: Any = copy.deepcopy(self.source) if is_albumentations(self.source) else self.source(strength)
        transform.set_random_seed(int(rng.integers(2**32)))
        # Each pixel's coordinates go along as a mask, counted from 1 since 0 is what fills empty areas.
        places = np.moveaxis(np.indices(image.shape[:2], dtype=np.float32)[::-1] + 1, 0, -1)
        made = transform(image=image, mask=places.copy(), force_apply=True)
        pixels = np.asarray(made["image"])
        if image.shape[2:] in ((), (1,)) and pixels.shape[2:] in ((), (1,)):
            pixels = pixels.reshape(pixels.shape[:2] + image.shape[2:])
        if np.array_equal(made["mask"], places):
            return Degraded(pixels)
        return Degraded(pixels, _Traced(np.asarray(made["mask"], dtype=float) - 1))

    def recipe(self) -> Any:
        return repr(self.source) if is_albumentations(self.source) else self.source


@dataclass(frozen=True, eq=False)
class _Traced(Deformation):
    """A movement known by the source pixel `(x, y)` of each pixel. Points follow to within about a pixel."""

    sources: Array

    def __call__(self, points: ArrayLike) -> Array:
        tree, targets, slope = self._lookup
        xy = np.asarray(points, dtype=float)
        _, nearest = tree.query(xy)
        return targets[nearest] + (xy - tree.data[nearest]) @ slope

    def warp(self, image: ArrayLike, *, fill: float = 0) -> Array:
        return self.warp_labels(image, fill=fill)

    def warp_labels(self, labels: ArrayLike, *, fill: float = 0) -> Array:
        return sampling.nearest(np.asarray(labels), self.sources[..., 0], self.sources[..., 1], fill)

    def __str__(self) -> str:
        return "a movement by Albumentations"

    @cached_property
    def _lookup(self) -> tuple[Any, Array, Array]:
        from scipy.spatial import KDTree

        targets = np.argwhere(self.sources.min(axis=2) >= 0)
        if not len(targets):
            raise InputError("The Albumentations transform left nothing of the image, so no point follows. Weaken it.")
        # Of a pixel's copies in a mirrored border, the one nearest the center is taken for the real one.
        targets = targets[np.argsort(np.hypot(*(targets - np.divide(self.sources.shape[:2], 2)).T), kind="stable")]
        sources, first = np.unique(self.sources[targets[:, 0], targets[:, 1]], axis=0, return_index=True)
        targets = targets[first, ::-1]
        slope = np.linalg.lstsq(sources - sources.mean(axis=0), targets - targets.mean(axis=0))[0]
        return KDTree(sources), targets, slope
