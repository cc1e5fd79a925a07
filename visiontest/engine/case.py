"""What a metric is told about the input behind an output."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from visiontest.core.arrays import Array
from visiontest.core.deformation import Warp
from visiontest.core.item import Item
from visiontest.core.transform import STILL
from visiontest.degradations.condition import Condition
from visiontest.degradations.degradation import Degraded
from visiontest.degradations.pairs import DegradedPair
from visiontest.kinds.by_name import move_truth
from visiontest.kinds.checking import checked, pixel_map
from visiontest.kinds.class_map import IGNORED_PIXELS


class Case:
    """One item under one condition, as a metric's `fn(output, case)` sees it. The algorithm never does.

    The engine makes it; it is public for type annotations.

    Attributes
    ----------
    item : Item
        The dataset's item, with its `id`, `label` and `metadata`.
    image, clean_image : ndarray
        The algorithm's input, and the item's own image. Both are read-only.
    second_image : ndarray or None
        The algorithm's other input, in a task on pairs of images.
    truth : mapping
        The item's truth, moved with the image.
    transform : Transform
        Where points went. Where no matrix describes the movement, it is an object that still has
        `transform(points)`, `warp(image)` and `warp_labels(labels)`.
    degradation, strength : str, float
        Which case this is. A clean case has the degradation `"none"`.
    where : dict
        The same, as keywords that name the call in an error.
    setting : dict
        The values of the task's own axes, such as `n_segments`.
    seconds : float
        How long the call took.
    shared : dict
        For work that all cases of this item can reuse. It is dropped with the item.
    facts : dict
        Small findings that are no scores. They are there again when the case is drawn.
    """

    def __init__(
        self,
        _item: Item,
        _clean_image: Array,
        _condition: Condition,
        _repeat: int,
        _degraded: Degraded | DegradedPair,
        _clean_output: Callable[[], Any],
    ) -> None:
        self.item, self.clean_image = _item, _clean_image
        self.degradation, self.strength, self.where = _condition.name, _condition.strength, _condition.where(_repeat)
        self.image: Array = _degraded.image
        self.second_image: Any = _degraded.second_image if isinstance(_degraded, DegradedPair) else None
        self.truth: Mapping[str, Any] = _degraded.truth
        self.transform: Warp = _degraded.transform
        self.setting: dict[str, Any] = {}
        self.seconds = 0.0
        self.shared: dict[Any, Any] = {}
        self.facts: dict[str, Any] = {}
        self._condition, self._clean_output = _condition, _clean_output
        # What the metric in progress has done.
        self._compared = False
        self._flags: list[str] = []

    @property
    def clean_output(self) -> Any:
        """What the same algorithm gave for the clean image, not moved."""
        self._compared = True
        return self._clean_output()

    @cached_property
    def valid(self) -> Array:
        """The pixels of `image` that count: neither the fill around a moved image, nor ignored by the truth."""
        if IGNORED_PIXELS not in self.truth:
            return self._framed
        subject, shape = f"The truth of item {self.item.id!r}", self._framed.shape
        return self._framed & (checked(subject, pixel_map, self.truth[IGNORED_PIXELS], shape, "a mask") == 0)

    @cached_property
    def _framed(self) -> Array:
        """The pixels of `image` that come from the clean image."""
        shape = self.clean_image.shape
        return np.ones(shape[:2], bool) if self.transform == STILL else self.transform.valid(shape)

    def moved(self, value: Any, kind: str = "mask") -> Any:
        """Move something of the clean image's into the degraded image.

        Parameters
        ----------
        value : array-like
            Such as `clean_output`.
        kind : str
            The key of the truth that it moves like: `"mask"`, `"boundaries"`, `"points"`, `"lines"`, `"boxes"`,
            `"flow"` or `"disparity"`.

        Returns
        -------
        ndarray
            The value where the degraded image shows it.
        """
        return move_truth(value, kind, self.transform, self.clean_image.shape, self.image.shape)

    def flag(self, reason: str) -> None:
        """Mark the value that the metric is about to return as not to be trusted.

        Parameters
        ----------
        reason : str
            Every gate on that value fails with these words.
        """
        self._flags.append(reason)
