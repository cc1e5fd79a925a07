"""An item's true class map, ready to be counted, and the trivial outputs that follow from it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, listing
from visiontest.core.arrays import Array, Floats, Mask
from visiontest.core.seeds import rng_for
from visiontest.engine.case import Case
from visiontest.kinds import class_map
from visiontest.kinds.checking import checked, pixel_map
from visiontest.kinds.class_map import IGNORED_PIXELS, VOID, is_color_code
from visiontest.tasks.segmentation.class_list import INSTANCE_WEIGHTS, NO_CLASS, ClassList, in_short
from visiontest.tasks.segmentation.counting import Coded, Confusion, band_of

# A prime, so that the repeats do not line up in columns.
_FEW_STRANGERS = 3
_SHUFFLED_RUN = 10_007


class TrueMap:
    """One item's, under one condition. `framed` leaves out the fill, and `valid` the ignored pixels too."""

    def __init__(self, case: Case, classes: ClassList, states_ignore: bool) -> None:
        self.source: Mapping[str, Any] = case.truth
        self._subject = f"The truth of item {case.item.id!r}"
        stored = case.truth["class_map" if "class_map" in case.truth else "mask"]
        labels = checked(self._subject, class_map.check, stored, None if case.image is None else case.image.shape)
        self.labels = checked(self._subject, Coded.of, labels)
        self.framed: Mask = np.ones(labels.shape, bool) if case.image is None else case._framed
        self.valid = self.framed & (self._map(IGNORED_PIXELS) == 0) if IGNORED_PIXELS in case.truth else self.framed
        for value in classes.ignored:
            self.valid = self.valid & (labels != value)
        self.areas = Confusion.of(self.labels, self.labels, self.valid)
        self._check_classes(classes, states_ignore or IGNORED_PIXELS in case.truth)

    @cached_property
    def band(self) -> Mask:
        return band_of(self.labels, self.valid)

    @cached_property
    def weights(self) -> Floats:
        return self._map(INSTANCE_WEIGHTS) * self.valid

    @property
    def commonest(self) -> int:
        return int(self.areas.true[self.areas.pixels.argmax()]) if len(self.areas.true) else NO_CLASS

    @cached_property
    def commonest_table(self) -> Floats:
        return self.areas._replace(found=np.full(len(self.areas.true), self.commonest)).by_class(())

    @cached_property
    def shuffled_table(self) -> Floats:
        """The expected counts, were the true classes dealt out to the pixels at random."""
        classes, _, pixels = self.areas
        return np.column_stack([classes, pixels / max(pixels.sum(), 1) * pixels, pixels, pixels])

    def uniform(self, number: int) -> Coded:
        return Coded.from_codes(np.zeros(self.valid.shape, np.uint8), np.array([number]))

    def commonest_map(self) -> Coded:
        return self.uniform(self.commonest)

    def shuffled_map(self) -> Coded:
        """One shuffled run of pixels is repeated, since shuffling them all would take longer than scoring."""
        codes = self.labels.codes[self.valid] if self.valid.any() else self.labels.codes.ravel()
        run = rng_for(0, "shuffled").choice(codes, min(self.valid.size, _SHUFFLED_RUN))
        return Coded.from_codes(np.resize(run, self.valid.shape), self.labels.values)

    def _map(self, key: str) -> Array:
        return checked(f"{self._subject}, {key!r},", pixel_map, self.source[key], self.framed.shape, "a map")

    def _check_classes(self, classes: ClassList, states_ignore: bool) -> None:
        present = self.areas.true.tolist()
        if any(map(is_color_code, present)):
            raise InputError(
                f"{self._subject} is in color, which does not say what number each class has. List the colors in the "
                "order of the classes, as in vt.datasets.folder(..., classes=[(0, 0, 0), (128, 0, 0)])."
            )
        if classes.numbers is not None and (strangers := sorted(set(present) - classes.numbers)):
            raise InputError(
                f"{self._subject} has {listing(strangers, 5)}, and the classes are {in_short(classes.numbers)}. "
                + _remedy_for(strangers, classes)
            )
        if classes.numbers is None and VOID in present and not states_ignore:
            raise InputError(
                f"{self._subject} has 255. If that marks pixels that are not to be scored, pass ignore=255; if it is "
                "the object of a mask, which outputs give as 1 or True, classes=[0, 255]; if it is a class, ignore=[]."
            )


def _remedy_for(strangers: list[int], classes: ClassList) -> str:
    """Leaving pixels out comes last, since it would hide a class that the list has only pushed aside."""
    if len(strangers) > _FEW_STRANGERS:
        return "List every class. If the map was resized smoothly, resize it again with the nearest neighbor."
    first = f" As listed, 0 is {classes.names[0]!r}." if 0 in classes.names else ""
    return (
        f"List every class, the background too.{first} Only if such pixels belong to no class, "
        f"leave them out with ignore={strangers[0] if len(strangers) == 1 else strangers}."
    )
