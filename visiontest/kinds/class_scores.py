"""What a segmenter gives: a class map, or a score for each class and pixel, which becomes one."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from PIL import Image

from visiontest.base.errors import listing
from visiontest.core.arrays import Array, Shape
from visiontest.kinds import label_map
from visiontest.kinds.checking import WrongForm, numbers, size

# Where torchvision's and transformers' models put their scores.
_KEYS = ("out", "logits")
_REMEDY = "Return an H×W map of classes, or scores as C×H×W or H×W×C."


def as_class_map(value: Any, shape: Shape, *, channels: Collection[int] = (), resize: bool = False) -> Array:
    """A map of this `shape`. `channels` are the numbers of scores that a pixel may have, where they are known."""
    if isinstance(value, Mapping) and (keys := [key for key in _KEYS if key in value]):
        value = value[keys[0]]
    array, shape = numbers(value, "a class map or scores", _REMEDY), shape[:2]
    while array.ndim > 2 and len(array) == 1 and (array.ndim > 3 or array.shape[:2] != shape):
        array = array[0]
    array = array[..., 0] if array.shape[2:] == (1,) and array.shape[1:] != shape else array
    if not array.size or array.ndim not in (2, 3):
        raise WrongForm(f"an array of shape {array.shape}. {_REMEDY}")
    if array.ndim == 3:
        return _best_class(_channels_first(array, shape, channels, resize), shape)
    _check_size(array.shape, shape, resize, f"a {size(array.shape)} map")
    labels = label_map.check(array, noun="a class map")
    return labels if labels.shape == shape else nearest(labels, shape)


def nearest(labels: Array, shape: Shape) -> Array:
    """At another size, with the outer corners kept together."""
    rows, columns = ((2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(labels.shape, shape, strict=False))
    return labels[rows][:, columns]


def _check_size(own: Shape, shape: Shape, resize: bool, noun: str) -> None:
    if own != shape and own == shape[::-1]:
        raise WrongForm(f"{noun} for a {size(shape)} image. Height and width seem swapped; the height comes first.")
    if own != shape and not resize:
        raise WrongForm(f"{noun} for a {size(shape)} image. Bring it to the image's size, or pass resize=True.")


def _channels_first(array: Array, shape: Shape, channels: Collection[int], resize: bool) -> Array:
    noun = f"{size(array.shape)} scores"
    if array.dtype.kind in "iu" and array.max() > 1:
        raise WrongForm(
            f"a {size(array.shape)} array of whole numbers. If they are colors, return each pixel's class instead; "
            "if they are scores, return floats."
        )
    layouts = [array, np.moveaxis(array, 2, 0)]
    layouts = [scores for scores in layouts if scores.shape[1:] == shape] or layouts
    counted = [scores for scores in layouts if not channels or len(scores) in channels]
    for scores in counted or layouts:
        _check_size(scores.shape[1:], shape, resize, noun)
    if not counted:
        raise WrongForm(
            f"{noun}, and the numbers of the classes need {listing(channels).replace(', ', ' or ')} for each pixel. "
            "Say which class each channel stands for, with classes=."
        )
    if len(counted) > 1:
        remedy = "Take the argmax over the classes yourself" if channels else "List the classes, with classes="
        raise WrongForm(f"{noun}, whose classes may lie along the first axis or the last. {remedy}.")
    return counted[0]


def _best_class(scores: Array, shape: Shape) -> Array:
    """Of equal scores the first wins. Scores are resized one class at a time, so that few are in memory."""
    if scores.shape[1:] == shape and not scores.flags.c_contiguous:
        return scores.argmax(axis=0)
    planes = (plane if plane.shape == shape else _bilinear(plane, shape) for plane in scores)
    best, labels = np.array(next(planes)), np.zeros(shape, np.min_scalar_type(len(scores) - 1))
    for number, plane in enumerate(planes, 1):
        labels[plane > best] = number
        np.maximum(best, plane, out=best)
    return labels


def _bilinear(plane: Array, shape: Shape) -> Array:
    # An infinite score would blend to NaN.
    finite = np.clip(plane.astype(np.float32), -1e30, 1e30)
    return np.asarray(Image.fromarray(finite).resize((shape[1], shape[0]), Image.Resampling.BILINEAR))
