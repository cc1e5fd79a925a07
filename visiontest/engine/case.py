"""What a metric is told about the input behind an output."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from visiontest.core.arrays import Array
from visiontest.core.deformation import Warp, move
from visiontest.core.item import Item
from visiontest.degradations.degradation import Degraded
from visiontest.engine.levels import Probe


class Case:
    """One item at one strength of one degradation, as `fn(output, case)` sees it. The algorithm never does.

    image, clean_image: the algorithm's input, and the item's own image.
    truth: the item's truth, moved with the image.
    transform: where points went. It is a `vt.Transform` unless no matrix describes the movement; either way
        it has `transform(points)`, `warp(image)` and `warp_labels(labels)`.
    item, degradation, strength: which case this is. A clean case has the degradation `"none"`.
    """

    def __init__(
        self, item: Item, clean_image: Array, probe: Probe, degraded: Degraded, clean_output: Callable[[], Any]
    ) -> None:
        self.item = item
        self.clean_image = clean_image
        self.degradation, self.strength = probe
        self.image: Array = degraded.image
        self.truth: Mapping[str, Any] = degraded.truth
        self.transform: Warp = degraded.transform
        self._clean_output = clean_output
        self._compared = False
        self._flags: list[str] = []

    @property
    def clean_output(self) -> Any:
        """What the same algorithm gave for the clean image, not moved."""
        self._compared = True
        return self._clean_output()

    @cached_property
    def valid(self) -> Array:
        """The pixels of `image` that come from the clean image, and are not the fill around it."""
        return self.transform.valid(self.clean_image.shape)

    def moved(self, value: Any, kind: str = "mask") -> Any:
        """Move something of the clean image's, such as `clean_output`, as truth of this kind is moved."""
        return move(value, kind, self.transform, self.clean_image.shape, self.image.shape)

    def flag(self, reason: str) -> None:
        """Mark this value as not to be trusted, so that a gate on it fails with this reason."""
        self._flags.append(reason)
