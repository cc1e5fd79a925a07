"""Disparities: for each pixel of a left image, how far to the left it lies in the right one."""

from typing import Any

import numpy as np

from visiontest.core.arrays import Array, Mask, Shape
from visiontest.core.deformation import Warp
from visiontest.core.views import Picture
from visiontest.kinds import flow
from visiontest.kinds.checking import WrongForm, pixel_map
from visiontest.kinds.dense_pictures import error_map, small_picture, thinned

_NO_VALUE = (0, 0.2, 0.55)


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


def move_apart(values: Array, first: Warp, second: Warp, before: Shape, after: Shape) -> Array:
    """As `flow.move_apart`, for movements that keep the pair rectified."""
    offsets = np.where(is_known(values), values, np.nan)
    return -flow.move_apart(np.dstack([-offsets, np.zeros_like(offsets)]), first, second, before, after)[..., 0]


def draw(image: Array, found: Array, truth: Any, caption: str) -> list[Picture]:
    maps = {"its output": found} | ({} if truth is None else {"truth": check(truth)})
    maps = {name: thinned(np.where(is_known(values), values, np.nan)) for name, values in maps.items()}
    largest = max(float(np.nan_to_num([*maps.values()][-1]).max()), 1e-9)
    pictures = [small_picture(image, caption)]
    for name, values in maps.items():
        holes = np.isnan(values)
        legend = f"{name}: white is {largest:.3g} px" + (", and blue has no value" if holes.any() else "")
        pictures.append(small_picture(np.where(holes[..., None], _NO_VALUE, values[..., None] / largest), legend))
    if truth is not None:
        pictures.append(error_map(np.abs(maps["its output"] - maps["truth"]), ~np.isnan(maps["truth"])))
    return pictures


def is_known(values: Array) -> Mask:
    """NaN, infinity and negative values are holes."""
    return (values >= 0) & (values < np.inf)
