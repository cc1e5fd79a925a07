"""Items at another size, with their truth moved along."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from visiontest.base.errors import InputError
from visiontest.base.limits import MAX_PIXELS
from visiontest.core.arrays import Array
from visiontest.core.item import Item
from visiontest.core.transform import Transform
from visiontest.core.where import choices, is_number
from visiontest.kinds import homography
from visiontest.kinds.by_name import move_truth
from visiontest.kinds.checking import checked

Size = tuple[int, int]

LONGEST_SIDE = int(MAX_PIXELS**0.5)
_VERSION = 1


def at_another_size(
    item: Item, resize: Callable[[Array], Array], truth: Mapping[str, Callable[[], Any]], recipe: str, **conditions: int
) -> Item:
    """The item with its images resized, and this truth. Nothing of it is read yet."""
    if not item.has_image:
        raise InputError(f"Item {item.id!r} has no image, so it has no resolution. Use a dataset of images.")
    made = Item(
        item.id,
        image=partial(_resized_image, resize, item, "image"),
        second_image=partial(_resized_image, resize, item, "second_image") if item.is_pair else None,
        label=partial(getattr, item, "label"),
        truth=truth,
        metadata=item.metadata,
        conditions={**item.conditions, **conditions},
        sources=[partial(getattr, item, "fingerprint"), recipe],
    )
    made._travels_loaded = item._travels_loaded
    return made


def _resized_image(resize: Callable[[Array], Array], item: Item, which: str) -> Array:
    return resize(getattr(item, which))


def resized_homography(item: Item, movement: Callable[[tuple[int, ...]], Transform]) -> Array:
    """The images of a pair may differ in size, and so in the `movement` that their shape gives."""
    matrix = checked(f"The truth 'homography' of item {item.id!r}", homography.check, item.truth["homography"])
    first, second = item.image.shape, (item.second_image if item.is_pair else item.image).shape
    return homography.move_apart(matrix, movement(first), movement(second), first, first)


def scaling(old: tuple[int, ...], new: Size) -> Transform:
    """The images' outer corners stay together."""
    return Transform.scale(new[1] / old[1], new[0] / old[0], center=(-0.5, -0.5))


def is_side(length: object, shortest: int = 1) -> bool:
    return is_number(length) and shortest <= length <= LONGEST_SIDE and length % 1 == 0  # type: ignore[operator]


def resized_items(items: Iterable[Item], size: Any, crop: Any) -> list[Item]:
    """For `Dataset.resized`."""
    sides, kept = _sides("size", size), None if crop is None else _sides("crop", crop)
    resizing = _Resizing(sides, None if kept is None else (kept[0], kept[-1]))
    recipe = f"resized {_VERSION} {resizing.sides} {resizing.crop}"
    return [
        at_another_size(
            item, partial(resizing.image, item), {key: partial(resizing.truth, item, key) for key in item.truth}, recipe
        )
        for item in items
    ]


def _sides(option: str, given: Any) -> tuple[int, ...]:
    sides = choices(given)
    if len(sides) not in (1, 2) or not all(map(is_side, sides)):
        raise InputError(
            f"{option}={given!r} is no size. Give a number of pixels from 1 to {LONGEST_SIDE}, or (height, width)."
        )
    return tuple(map(int, sides))


@dataclass(frozen=True)
class _Resizing:
    """`sides` holds the shorter side, or the height and width. Sizes are rounded as torchvision rounds them."""

    sides: tuple[int, ...]
    crop: Size | None

    def image(self, item: Item, image: Array) -> Array:
        scaled, (top, left), (height, width) = self._layout(item, image.shape)
        return _resampled(image, scaled)[top : top + height, left : left + width].copy()

    def truth(self, item: Item, key: str) -> Any:
        if key == "homography":
            return resized_homography(item, partial(self._movement, item))
        old = item.image.shape[:2]
        warp, new = self._movement(item, old), self._layout(item, old)[2]
        try:
            return move_truth(item.truth[key], key, warp, old, new)
        except InputError as error:
            raise InputError(f"Item {item.id!r} cannot be resized. {error}") from None

    def _movement(self, item: Item, old: tuple[int, ...]) -> Transform:
        scaled, (top, left), _ = self._layout(item, old)
        return Transform.translation(-left, -top) @ scaling(old, scaled)

    def _layout(self, item: Item, old: tuple[int, ...]) -> tuple[Size, Size, Size]:
        """The size after scaling, and the corner and size of the part that is kept."""
        height, width = self.sides if len(self.sides) == 2 else (self.sides[0] * s // min(old[:2]) for s in old[:2])
        kept = self.crop or (height, width)
        if kept[0] > height or kept[1] > width:
            raise InputError(
                f"Item {item.id!r} is {height}×{width} once resized, too small for a crop of {kept[0]}×{kept[1]}. "
                "Raise the size, or crop less."
            )
        return (height, width), (round((height - kept[0]) / 2), round((width - kept[1]) / 2)), kept


def _resampled(image: Array, size: Size) -> Array:
    """Band by band, since Pillow has no color mode of more than 8 bits."""
    if image.shape[:2] == size:
        return image
    bands = np.moveaxis(np.atleast_3d(image if image.dtype == np.uint8 else image.astype(np.float32)), 2, 0)
    resized = np.dstack([np.asarray(Image.fromarray(b).resize(size[::-1], Image.Resampling.BILINEAR)) for b in bands])
    if image.dtype != np.uint8:
        resized = np.clip(resized if image.dtype.kind == "f" else np.rint(resized), image.min(), image.max())
    return resized.astype(image.dtype).reshape(size + image.shape[2:])
