"""A condition on a pair of images: each gets its own noise, and both the same movement."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from visiontest.core.arrays import Array, Shape
from visiontest.core.deformation import Warp, one_after_another
from visiontest.core.item import Item
from visiontest.core.transform import STILL
from visiontest.degradations.condition import Condition
from visiontest.degradations.degradation import Degraded
from visiontest.kinds import disparity, flow, homography
from visiontest.kinds.by_name import MovedTruth
from visiontest.kinds.checking import checked

# The truths that lead from the first image to the second, and so follow the movements of both.
PAIR_KINDS = {"flow": flow, "disparity": disparity, "homography": homography}


class DegradedPair(NamedTuple):
    """As `Degraded`, and the same for the second image. `streams` name its random numbers, one for each step."""

    image: Array
    transform: Warp
    truth: Mapping[str, Any]
    second_image: Array
    second_transform: Warp
    streams: tuple[str, ...]


def degrade_pair(
    item: Item, image: Array, condition: Condition, seed: int, repeat: int, *, only_second: bool = False
) -> DegradedPair:
    """`image` is the item's first, already loaded."""
    first, second = Degraded(image), Degraded(item.second_image)
    warps, second_warps, streams = [], [], []
    for step in (Condition((step,)) for step in condition.steps):
        before, stream = second.image, f"{item.id}, second image"
        second = step.apply(before, stream, seed, repeat)
        if not only_second:
            first = step.apply(first.image, item.id, seed, repeat)
            if second.transform != first.transform:  # the movement is drawn at random, and must be the same
                second, stream = step.apply(before, item.id, seed, repeat), item.id
        warps.append(first.transform)
        second_warps.append(second.transform)
        streams.append(stream)
    warp, second_warp = one_after_another(warps), one_after_another(second_warps)
    truth = _PairTruth(item, warp, second_warp, image.shape, first.image.shape)
    read_only = second.image.view()
    read_only.flags.writeable = False
    return DegradedPair(first.image, warp, truth, read_only, second_warp, tuple(streams))


def pair_expression(
    item: Item, code: str, condition: Condition, seed: int, repeat: int, *, only_second: bool = False
) -> str:
    """Python code that gives the two images of `degrade_pair`, from the code for the item."""
    first, second = f"{code}.image", f"{code}.second_image"
    streams = degrade_pair(item, item.image, condition, seed, repeat, only_second=only_second).streams
    for step, stream in zip(condition.steps, streams, strict=True):
        second = Condition((step,)).expression(second, stream, seed, repeat)
    return f"({first if only_second else condition.expression(first, item.id, seed, repeat)}, {second})"


class _PairTruth(MovedTruth):
    """The truths of `PAIR_KINDS` are checked and moved once, for all algorithms, and so are read-only."""

    def __init__(self, item: Item, first: Warp, second: Warp, before: Shape, after: Shape) -> None:
        super().__init__(item.truth, first, before, after)
        self._item_id, self._second = item.id, second
        self._moved: dict[str, Array] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in PAIR_KINDS:
            return super().__getitem__(key)
        if key not in self._moved:
            kind, (first, before, after) = PAIR_KINDS[key], self._movement
            subject = f"The truth {key!r} of item {self._item_id!r}"
            value = checked(subject, kind.check, self._truth[key], before)
            if first != STILL or self._second != STILL:
                value = checked(subject, kind.move_apart, value, first, self._second, before, after)
            value.flags.writeable = False
            self._moved[key] = value
        return self._moved[key]
