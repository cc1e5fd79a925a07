"""Disparities: for each pixel of a left image, how far to the left it lies in the right one."""

from typing import Any

import numpy as np

from visiontest.core.arrays import Array, Shape
from visiontest.core.deformation import Warp
from visiontest.core.views import Picture
from visiontest.kinds import flow
from visiontest.kinds.checking import WrongForm, pixel_map
from visiontest.kinds.sheet import Sheet


def check(value: Any, shape: Shape | None = None) -> Array:
    values = pixel_map(value, shape, "a disparity map")
    return values.astype(np.result_type(values, np.float32), copy=False)


def move(value: Any, warp: Warp, before: Shape, after: Shape) -> Array:
    """Each becomes the distance between its two pixels once both images have moved, so it scales with them."""
    values = np.asarray(value)
    if values.shape not in (before[:2], (*before[:2], 1)):
        raise WrongForm(f"of shape {values.shape}, and the image {before[:2]}. Give one disparity for each pixel.")
    offsets = check(values)
    u, v, sign = np.moveaxis(
        flow.move(np.dstack([-offsets, np.zeros_like(offsets), offsets]), warp, before, after), 2, 0
    )
    return np.copysign(np.hypot(u, v), sign).reshape(u.shape + values.shape[2:])


def draw(image: Array, found: Array, truth: Any, caption: str) -> list[Picture]:
    maps = {"its output": found} | ({} if truth is None else {"truth": check(truth)})
    maps = {name: np.nan_to_num(values, posinf=0, neginf=0) for name, values in maps.items()}
    largest = max(float([*maps.values()][-1].max()), 1e-9)
    drawn = (Sheet(values / largest).picture(f"{name}: white is {largest:.3g} px") for name, values in maps.items())
    return [Sheet(image).picture(caption), *drawn]
