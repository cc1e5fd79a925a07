"""A model that raises on a gray image among color ones is not at fault."""

from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from visiontest.base.errors import InputError, MissingData
from visiontest.core.item import Item

_MOST_LOOKED_AT = 24
_IN_WORDS = {1: "is gray", 3: "is in color", 4: "has an alpha channel"}


def odd_image_hint(failed: Collection[str], items: Sequence[Item]) -> str:
    """A line for the error's message, if an image that the algorithm raised on differs from the others in color."""
    others = [item for item in items if item.id not in failed]
    shown = [item for item in items if item.id in failed] + others[:: len(others) // _MOST_LOOKED_AT + 1]
    channels = {}
    for item in shown:
        # An item without a readable image must not hide the error at hand.
        with suppress(InputError, MissingData):
            channels[item.id] = np.atleast_3d(item.image).shape[2]
    counts = list(channels.values())
    for item_id, own in channels.items():
        is_odd = 3 in counts if own != 3 else counts.count(1) > counts.count(3)
        if item_id in failed and own in _IN_WORDS and is_odd and (own != 3 or len(failed) == 1):
            color = "gray" if own == 3 else "rgb"
            return (
                f"\nImage {item_id!r} {_IN_WORDS[own]}, unlike others of the dataset. If that is the cause, pass "
                f'color="{color}" to folder(), wrap() or from_arrays().'
            )
    return ""
