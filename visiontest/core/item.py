"""One thing to test an algorithm on."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, listing
from visiontest.core.arrays import Array
from visiontest.core.fingerprints import WholeRecipe, fingerprint_of, is_foreign_array
from visiontest.core.outputs import leaves
from visiontest.core.recipes import describe
from visiontest.core.where import AxisValue, Where, axis_value
from visiontest.formats.files import file_digest

Source = Path | str | Callable[[], str]


class MissingTruth(InputError, KeyError):
    __str__ = InputError.__str__


class Truth(Mapping[str, Any]):
    """An item's ground truth. An entry given as a function is loaded each time that it is read."""

    def __init__(self, item_id: str, entries: Mapping[str, Any]) -> None:
        self._item_id = item_id
        self._entries: dict[str, Any] = dict(entries._entries if type(entries) is Truth else entries)

    def __getitem__(self, key: str) -> Any:
        if key not in self._entries:
            raise MissingTruth(
                f"Item {self._item_id!r} has no truth {key!r}; it has {listing(self._entries)}. "
                f"Use a dataset that has it, or pass truth={{{key!r}: ...}} to folder() or from_arrays()."
            )
        entry = self._entries[key]
        return entry() if callable(entry) else copy.deepcopy(entry)

    def remembered(self) -> "Truth":
        """The same truth, loading each entry at most once, for while one item is worked on."""
        load = cache(self.__getitem__)
        return Truth(self._item_id, {key: partial(_copy_of, load, key) for key in self} | self.in_memory())

    def in_memory(self) -> dict[str, Any]:
        """The entries that were given as values, not copied."""
        return {key: entry for key, entry in self._entries.items() if not callable(entry)}

    def __contains__(self, key: object) -> bool:
        return key in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


def _copy_of(load: Callable[[str], Any], key: str) -> Any:
    return copy.deepcopy(load(key))


def _checked_label(label: Any) -> AxisValue | None:
    return None if label is None else axis_value("label", label)


def _as_text(source: Source) -> str:
    return file_digest(source) if isinstance(source, Path) else source() if callable(source) else source


class Item:
    """An image with its id, label and truth.

    An image, the `label` and each entry of `truth` may be a function without arguments that loads it. Only the label
    is kept, so memory does not grow with a dataset, and every reader gets its own copy.

    Parameters
    ----------
    id : str
        Its name in the dataset, in results and in baselines.
    image : ndarray or callable, optional
        H×W or H×W×C. Leave it out for an item that has none, such as a shape given as points.
    second_image : ndarray or callable, optional
        The other image of a pair: the next frame, the right view, or another view of the scene.
    label : str, number or callable, optional
        Its class.
    truth : dict, optional
        The ground truth by key, such as `"mask"` or `"points"`.
    metadata : dict, optional
        Other facts about it. Those that are text or numbers can be given to `Result.select`.
    conditions : dict of str to str or number, optional
        What this version of the item was made under, such as `{"angle": 30}`. They become axes of a result.
    sources : list of Path, str or callable, optional
        What the item is made from, for baselines: files as `Path`, whose bytes count, and text that names a recipe, or
        a function that gives it. They stand for the images and for truth given as a function; truth given as a value
        counts too, to six decimals. By default the arrays themselves are hashed.

    Examples
    --------
    >>> item = vt.Item("square", image=lambda: np.zeros((4, 6), np.uint8), truth={"corners": 4})
    >>> item.image.shape, item.truth["corners"]
    ((4, 6), 4)
    """

    # Whether workers get its pixels, because what loads them is too large to send with every task.
    _travels_loaded = False

    def __init__(
        self,
        id: str,
        *,
        image: Array | Callable[[], Array] | None = None,
        second_image: Array | Callable[[], Array] | None = None,
        label: AxisValue | Callable[[], AxisValue | None] | None = None,
        truth: Mapping[str, Any] | None = None,
        metadata: Mapping[str, Any] | None = None,
        conditions: Mapping[str, AxisValue] | None = None,
        sources: Sequence[Source] | None = None,
    ) -> None:
        self.id = str(id)
        self._load_label = label if callable(label) else None
        if not callable(label):
            self.label = _checked_label(label)
        self.truth = Truth(self.id, truth or {})
        self.metadata: Mapping[str, Any] = dict(metadata or {})
        self.conditions: Where = {k: axis_value(k, v) for k, v in conditions.items()} if conditions else {}
        self._image, self._second_image = image, second_image
        self._sources = sources
        self._fingerprint: str | None = None

    @cached_property
    def label(self) -> AxisValue | None:
        """Its class, or None."""
        return _checked_label(self._load_label and self._load_label())

    @property
    def has_image(self) -> bool:
        """Whether the item has an image. Asking does not load it."""
        return self._image is not None

    @property
    def image(self) -> Array:
        """The image, loaded or copied anew each time. It raises `InputError` where there is none."""
        if self._image is None:
            raise InputError(f"Item {self.id!r} has no image. Use a dataset of images for this protocol.")
        return self._image() if callable(self._image) else self._image.copy()

    @property
    def is_pair(self) -> bool:
        """Whether the item has a second image. Asking does not load it."""
        return self._second_image is not None

    @property
    def second_image(self) -> Array:
        """The other image of a pair, loaded or copied anew each time. It raises `InputError` where there is none."""
        if self._second_image is None:
            raise InputError(
                f"Item {self.id!r} has no second image. Pass second_images= to folder() or from_arrays(), "
                "or make pairs with vt.datasets.warped_pairs(dataset)."
            )
        return self._second_image() if callable(self._second_image) else self._second_image.copy()

    @property
    def fingerprint(self) -> str:
        """A hash of what the item is made from, of its truth and of its label."""
        if self._fingerprint is None:
            parts, other_truth = self._made_from()
            self._fingerprint = fingerprint_of("\n".join([*parts, repr(self.label)]), other_truth)
        return self._fingerprint

    def _made_from(self) -> tuple[list[str], Mapping[str, Any]]:
        """In words, and the truth that those leave out."""
        if self._sources is not None:
            is_whole = any(isinstance(source, WholeRecipe) for source in self._sources)
            return list(map(_as_text, self._sources)), {} if is_whole else self.truth.in_memory()
        truth = dict(self.truth)
        parts = [str(describe(self.image))] if self.has_image else []
        parts += [f"second image {describe(self.second_image)}"] if self.is_pair else []
        unseen = {key: value for key, value in truth.items() if any(map(is_foreign_array, leaves(value)))}
        return parts + [f"{key} {describe(truth[key])}" for key in sorted(truth)], unseen

    def _under_id(self, item_id: str) -> "Item":
        """A twin that shares everything else. Thousands are made far sooner than as many items."""
        twin = object.__new__(type(self))
        twin.__dict__ = {**self.__dict__, "id": item_id, "_fingerprint": self.fingerprint}
        return twin

    def loaded(self) -> "Item":
        """The same item with everything in memory, for a machine that cannot see this one's files.

        Returns
        -------
        Item
            A copy with the same fingerprint.
        """
        twin = copy.copy(self)
        twin._image = np.asarray(self.image) if self.has_image else None
        twin._second_image = np.asarray(self.second_image) if self.is_pair else None
        twin.truth = Truth(self.id, dict(self.truth))
        twin.label, twin._fingerprint = self.label, self.fingerprint
        # Functions would take along all that they read from.
        twin._load_label = None
        twin._sources = self._sources and [source() if callable(source) else source for source in self._sources]
        return twin

    def __repr__(self) -> str:
        extras = {"label": self.label} if self.label is not None else {}
        return f"Item({self.id!r}{''.join(f', {k}={v!r}' for k, v in {**extras, **self.conditions}.items())})"
