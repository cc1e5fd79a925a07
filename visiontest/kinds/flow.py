"""Optical flow: for each pixel, the `(u, v)` that leads to its place in a second image."""

from typing import Any

import numpy as np
from PIL import Image

from visiontest.core.arrays import Array, Shape
from visiontest.core.deformation import Warp
from visiontest.core.transform import Transform
from visiontest.core.views import Picture
from visiontest.formats.images import to_uint8
from visiontest.kinds import label_map
from visiontest.kinds.checking import WrongForm, numbers, size
from visiontest.kinds.sheet import Sheet

_REMEDY = "Give (u, v) for each pixel, as H×W×2 or 2×H×W."
# Middlebury's files mark unknown flow with a value above this.
_LARGEST = 1e9


def check(value: Any, shape: Shape | None = None) -> Array:
    """As H×W×2 floats."""
    field = numbers(value, "a flow field", _REMEDY)
    for candidate in (field, np.moveaxis(field, 0, -1)):
        if candidate.shape[2:] == (2,) and (shape is None or candidate.shape[:2] == shape[:2]):
            return _as_floats(candidate)
    image = "" if shape is None else f" for a {size(shape[:2])} image"
    raise WrongForm(f"a {size(field.shape)} flow field{image}. {_REMEDY}")


def move(value: Any, warp: Warp, before: Shape, after: Shape) -> Array:
    """Both images move, so each vector turns and scales. Unknown ones, and further channels, keep their values."""
    field = _as_floats(np.array(value))
    if field.shape[:2] != before[:2] or field.ndim != 3 or field.shape[2] < 2:
        raise WrongForm(f"of shape {field.shape}, and the image {before[:2]}. Give (u, v) for each pixel, as H×W×2.")
    known = _known(field[..., :2])
    vectors = field[known, :2]
    if isinstance(warp, Transform) and warp.is_affine:
        field[known, :2] = Transform(warp.matrix * [[1, 1, 0], [1, 1, 0], [1, 1, 1]])(vectors)
    else:
        starts = np.argwhere(known)[:, ::-1]
        field[known, :2] = warp(starts + vectors) - warp(starts)
    return label_map.move(field, warp, before, after)


def draw(image: Array, found: Array, truth: Any, caption: str) -> list[Picture]:
    """Hue is the direction, and saturation the length."""
    fields = {"its output": found} | ({} if truth is None else {"truth": np.asarray(truth)[..., :2]})
    vectors = {name: np.where(_known(field)[..., None], field, 0) @ [1, 1j] for name, field in fields.items()}
    longest = float(np.abs([*vectors.values()][-1]).max()) or 1
    pictures = [Sheet(image).picture(caption)]
    for name, vector in vectors.items():
        planes = (np.angle(vector) / (2 * np.pi) % 1, np.abs(vector) / longest, _known(fields[name]))
        colors = Image.merge("HSV", [Image.fromarray(to_uint8(plane)) for plane in planes]).convert("RGB")
        pictures.append(Sheet(np.asarray(colors)).picture(f"{name}: red is rightwards, and full at {longest:.3g} px"))
    return pictures


def _known(field: Array) -> Array:
    return np.abs(field).max(axis=2) <= _LARGEST


def _as_floats(field: Array) -> Array:
    return field.astype(np.result_type(field, np.float32), copy=False)
