"""Where a property's shapes and images come from."""

import functools
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
from hypothesis import Phase, Verbosity, find, settings, strategies as st
from hypothesis.errors import NoSuchExample

from visiontest import strategies
from visiontest.base.errors import InputError, unknown
from visiontest.core.arrays import Array
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.item import Item
from visiontest.core.recipes import short_digest
from visiontest.core.seeds import stable_hash
from visiontest.gates.properties.spelling import array_code, array_words, as_array
from visiontest.kinds import image, points
from visiontest.kinds.checking import checked
from visiontest.strategies.choices import among
from visiontest.tasks.contours.extraction import contour_of

FORMS = ("points", "contours", "images")
_SAMPLE_SIZE = 5


@dataclass(frozen=True, repr=False)
class Input:
    """One shape or image, and the item that it came from, if any."""

    load: Callable[[], Array]
    is_image: bool
    item: Item | None = None

    @property
    def data(self) -> Array:
        return self.load()

    def __repr__(self) -> str:
        """Equal only for equal inputs."""
        if self.item is not None:
            return repr(self.item)
        return f"<{self.data.shape} {self.data.dtype} {short_digest(self.data.tobytes())}>"

    def __str__(self) -> str:
        words = array_words(self.data, is_image=self.is_image)
        return words if self.item is None else f"item {self.item.id!r}"


class InputSource:
    """The `dataset` and `input` arguments of a property."""

    def __init__(self, dataset: Any, form: str) -> None:
        self.form = {"image": "images", "contour": "contours"}.get(form, form)
        if self.form not in FORMS:
            raise unknown("input", form, FORMS)
        self.is_image = self.form == "images"
        self._given = dataset
        self._dataset: Dataset | None = None
        self._listed: list[Input] = []
        self._load = functools.lru_cache(maxsize=32)(self._read)
        if dataset is None or isinstance(dataset, st.SearchStrategy):
            self.strategy = (_generated(self.form) if dataset is None else dataset).map(self.as_input)
            return
        if isinstance(dataset, np.ndarray) and dataset.ndim >= 3 and not (self.is_image and dataset.shape[2:] == (3,)):
            dataset = list(dataset)
        if isinstance(dataset, np.ndarray):
            raise InputError("The dataset is one array. Put it in a list, as in [points] or [image].")
        if not (isinstance(dataset, list | tuple) and any(not isinstance(entry, Item) for entry in dataset)):
            dataset = self._dataset = as_dataset(dataset)
        self._listed = [self.as_input(entry) for entry in dataset]
        self.strategy = among(self._listed)

    def as_input(self, value: Any) -> Input:
        """From an item, an item's id, or an array in any spelling."""
        if isinstance(value, str) and not value.startswith("npy:"):
            if self._dataset is None:
                raise InputError(f"The example names the item {value!r}, but there is no dataset. Pass its dataset.")
            value = self._dataset[value]
        if isinstance(value, Item):
            return Input(functools.partial(self._load, value), self.is_image, value)
        data = self._checked(as_array(value))
        return Input(lambda: data, self.is_image)

    def sample(self) -> list[Input]:
        """A few different inputs, the same for every seed, that show how large the outputs usually are."""
        if self._dataset is not None:
            # Chosen by id, so that a subset that holds them has the same sample.
            return sorted(self._listed, key=lambda entry: stable_hash(repr(entry)))[:_SAMPLE_SIZE]
        if self._listed:
            return self._listed[:_SAMPLE_SIZE]
        drawn = _generated_sample(self.form) if self._given is None else _drawn_from(self._given)
        return list({repr(entry): entry for entry in map(self.as_input, drawn)}.values())[-_SAMPLE_SIZE:]

    @property
    def has_one_class(self) -> bool:
        return self._dataset is not None and len(self._dataset.classes) == 1

    def code(self, used: list[Input]) -> str | None:
        """The `dataset` argument of a line that reproduces a case; `None` where there was none."""
        if self._dataset is None:
            return None if self._given is None else "dataset"
        if self._dataset.expression == "dataset" or not used:
            return "dataset"
        ids = dict.fromkeys(entry.item.id for entry in (*used, *self.sample()) if entry.item is not None)
        return f"{self._dataset.expression}.subset({list(ids)})"

    def input_code(self, entry: Input) -> str:
        if entry.item is None or self._dataset is None or entry.item not in self._dataset:
            return array_code(entry.data, exact_dtype=self.is_image)
        if len(self._dataset.subset(entry.item.id)) == 1:
            return repr(entry.item.id)
        return self._dataset.expression_for(entry.item.id, entry.item.conditions)

    def _read(self, item: Item) -> Array:
        if self.is_image:
            return item.image
        return contour_of(item) if item.has_image else contour_of(item, diameter=None)

    def _checked(self, data: Array) -> Array:
        is_points = data.shape[1:] == (2,)
        if is_points == self.is_image:
            wanted, other = ("H×W or H×W×3 images", "points") if self.is_image else ("(N, 2) points", "images")
            raise InputError(
                f"An input has shape {data.shape} and dtype {data.dtype}, but input={self.form!r} takes {wanted}, "
                f"all finite. Pass a list of those, or input={other!r}."
            )
        if is_points:
            return checked("An input", points.check, data)
        return checked("An input", image.check, data, slack=np.inf, any_integers=True, any_channels=True)


def _generated(form: str) -> st.SearchStrategy[Array]:
    if form == "images":
        # One size, for distances that compare pixel by pixel, and not square, to show swapped axes.
        return strategies.images(shape=(96, 128))
    return strategies.contours() if form == "contours" else strategies.point_sets()


@functools.cache
def _generated_sample(form: str) -> list[Any]:
    return _drawn_from(_generated(form))


def _drawn_from(strategy: st.SearchStrategy[Any]) -> list[Any]:
    drawn: list[Any] = []

    def keep(value: Any) -> bool:
        drawn.append(value)
        return False

    plan = settings(max_examples=20, phases=[Phase.generate], database=None, deadline=None, verbosity=Verbosity.quiet)
    with suppress(NoSuchExample):
        find(strategy, keep, settings=plan, random=Random(0))
    return drawn
