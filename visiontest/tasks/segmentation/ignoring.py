"""A protocol's `ignore=`: leaving the pixels out at which the truth has certain values."""

import copy
from collections.abc import Sequence
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array, Mask
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item, Truth
from visiontest.core.where import choices
from visiontest.kinds.checking import checked, pixel_map
from visiontest.kinds.class_map import IGNORED_PIXELS, is_color_code


def ignored_values(ignore: Any) -> list[int]:
    values = choices(ignore) if np.size(ignore) else []
    if not all(isinstance(value, Integral) and not isinstance(value, bool) for value in values):
        raise InputError(
            f"ignore={ignore!r:.60} is not a whole number or a list of them. Give the truth's values, such as 255; "
            "colors and names go to vt.datasets.folder(..., ignore=)."
        )
    return sorted(set(map(int, values)))


def ignoring(dataset: Dataset, values: Sequence[int]) -> Dataset:
    """The same items, with these values added to their ignored pixels. The protocol's recipe must record them."""
    return dataset._with(_ignoring(item, values) for item in dataset)


def has_regions(item: Item) -> bool:
    return "class_map" in item.truth or "mask" in item.truth


def stored_map(item: Item, keys: Sequence[str] = ("class_map", "mask")) -> Array:
    """The first of these truths that the item has."""
    truth = item.truth[next(filter(item.truth.__contains__, keys), keys[-1])]
    return checked(f"The truth of item {item.id!r}", pixel_map, truth, None, "a mask or class map")


def _ignoring(item: Item, values: Sequence[int]) -> Item:
    if not has_regions(item):
        raise InputError(
            f"ignore= names values of the truth 'mask' or 'class_map', and item {item.id!r} has neither. Leave it out."
        )
    twin = copy.copy(item)
    twin._fingerprint = item.fingerprint
    twin.truth = Truth(item.id, {**item.truth._entries, IGNORED_PIXELS: partial(_ignored, item, values)})
    return twin


def _ignored(item: Item, values: Sequence[int]) -> Mask:
    stored = stored_map(item)
    if values and is_color_code(stored.max()):
        raise InputError(
            f"The truth of item {item.id!r} is in color, so it has no value {values[0]}. "
            "Give the colors to vt.datasets.folder(), as classes= and ignore=."
        )
    return np.isin(stored, values) | np.asarray(item.truth.get(IGNORED_PIXELS, False), bool)
