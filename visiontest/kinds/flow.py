"""Optical flow: for each pixel, the `(u, v)` that leads to its place in a second image."""

from typing import Any

import numpy as np

from visiontest.core import sampling
from visiontest.core.arrays import Array, Shape
from visiontest.core.deformation import Warp
from visiontest.core.transform import STILL, Transform
from visiontest.core.views import Picture
from visiontest.kinds import label_map
from visiontest.kinds.checking import WrongForm, numbers, size
from visiontest.kinds.dense_pictures import error_map, small_picture, thinned

_REMEDY = "Give (u, v) for each pixel, as H×W×2 or 2×H×W."
# Middlebury's files mark unknown flow with a value above this.
LARGEST = 1e9
# The wheel of Baker et al., "A Database and Evaluation Methodology for Optical Flow": six colors, unevenly spaced.
_WHEEL_STEPS = np.cumsum([0, 15, 6, 4, 11, 13, 6])
_WHEEL = np.array([(1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 1, 1), (0, 0, 1), (1, 0, 1), (1, 0, 0)])


def check(value: Any, shape: Shape | None = None) -> Array:
    """As H×W×2 floats. A batch of one is unwrapped."""
    field = numbers(value, "a flow field", _REMEDY)
    field = field[0] if field.ndim == 4 and len(field) == 1 else field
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


def move_apart(field: Array, first: Warp, second: Warp, before: Shape, after: Shape) -> Array:
    """A checked field, where each image has its own movement.

    It is NaN for the fill around the first image, and where the second one's movement has cut off the partner.
    """
    known = _known(field)
    starts = np.argwhere(known)[:, ::-1]
    ends = starts + field[known]
    moved_ends = second(ends)
    shown = label_map.move(np.ones(before[:2], bool), second, before, after)
    is_cut_off = sampling.inside(before, *ends.T) & ~sampling.nearest(shown, *moved_ends.T)
    moved = np.full(field.shape, np.nan, field.dtype)
    moved[known] = np.where(is_cut_off[:, None], np.nan, moved_ends - first(starts))
    return moved if first == STILL else first.warp_labels(moved, fill=np.nan)


def draw(image: Array, found: Array, truth: Any, caption: str) -> list[Picture]:
    """Hue is the direction, and saturation the length. Unknown flow is black."""
    fields = {"its output": found} | ({} if truth is None else {"truth": np.asarray(truth)[..., :2]})
    vectors = {name: _as_complex(thinned(field)) for name, field in fields.items()}
    longest = float(np.nan_to_num(np.abs([*vectors.values()][-1])).max()) or 1
    pictures = [small_picture(image, caption)]
    for name, vector in vectors.items():
        colors = _with_legend(_colors(vector / longest))
        pictures.append(small_picture(colors, f"{name}: the wheel's rim is {longest:.3g} px"))
    if truth is not None:
        pictures.append(error_map(np.abs(vectors["its output"] - vectors["truth"]), ~np.isnan(vectors["truth"])))
    return pictures


def _as_complex(field: Array) -> Array:
    known = _known(field)
    return np.where(known, np.where(known[..., None], field, 0) @ [1, 1j], np.nan)


def _colors(vectors: Array) -> Array:
    """Of complex numbers, which are saturated at length 1."""
    places = np.angle(vectors) / (2 * np.pi) % 1 * _WHEEL_STEPS[-1]
    hues = np.dstack([np.interp(places, _WHEEL_STEPS, channel) for channel in _WHEEL.T])
    return np.nan_to_num(1 - np.minimum(np.abs(vectors), 1)[..., None] * (1 - hues))


def _with_legend(colors: Array) -> Array:
    """The wheel itself, in a black square in the top-left corner."""
    steps = np.linspace(-1.15, 1.15, min(max(colors.shape[:2]) // 9, min(colors.shape[:2]) // 3))
    disc = steps + 1j * steps[:, None]
    colors[: len(steps), : len(steps)] = _colors(np.where(np.abs(disc) <= 1, disc, np.nan))
    return colors


def _known(field: Array) -> Array:
    return np.abs(field).max(axis=2) <= LARGEST


def _as_floats(field: Array) -> Array:
    return field.astype(np.result_type(field, np.float32), copy=False)
