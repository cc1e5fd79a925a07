"""A dataset from PyTorch's or Hugging Face's."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np
from PIL import Image

from visiontest.base.errors import InputError, listing
from visiontest.core.arrays import Array
from visiontest.core.dataset import Dataset
from visiontest.core.fingerprints import WholeRecipe, fingerprint_of
from visiontest.core.item import Item
from visiontest.core.outputs import as_plain_output
from visiontest.core.recipes import describe
from visiontest.datasets.catalogs import Catalog, Key, catalog_of
from visiontest.datasets.in_memory import from_tensor, own_copy, plain_value
from visiontest.formats.images import check_image_options

Part = Key | Callable[[Any], Any]


def wrap(
    dataset: Any,
    /,
    *,
    image: Part | None = None,
    label: Part | None = "auto",
    id: Part | None = None,
    truth: Mapping[str, Part] | None = None,
    metadata: Mapping[str, Part] | None = None,
    color: str | None = None,
    name: str | None = None,
    fingerprint: str | None = None,
) -> Dataset:
    """Make a dataset of a torchvision, PyTorch or Hugging Face dataset. A sample is read when its item is used.

    A part of a sample is named by its position in a tuple, by its column or key, or by a function of the sample.

    Parameters
    ----------
    dataset : object
        Anything with a length whose `dataset[i]` is an image, a tuple or a dict. It must give the same each time.
    image : int, str or callable, optional
        The part that is the image: a PIL image, or an array or tensor with the channels first or last, not normalized.
        By default a tuple's first, or a dict's `"image"` or only image.
    label : int, str, callable or None
        The part that is the class, or None for no labels. `"auto"` takes a tuple's second, the key `"label"`,
        or a dataset's only `ClassLabel`. Numbers become names where the dataset lists them, unless a function gives
        them.
    id : int, str or callable, optional
        The part that names the sample. By default its file does, such as `"cat/12"`, where the dataset lists distinct
        files; and else its position.
    truth, metadata : dict of str to int, str or callable, optional
        For each key, such as `"mask"` or `"camera"`, the part that holds it.
    color : {"rgb", "gray"}, optional
        Convert every image to this. By default each stays as it is.
    name : str, optional
        The dataset's name in results and messages.
    fingerprint : str, optional
        By default a baseline notices when the pixels or the truth change by hashing them. If their last bits may
        differ between machines, name their recipe here instead, and change it when they change.

    Returns
    -------
    Dataset
        The items, in the dataset's order.

    Raises
    ------
    InputError
        If an image is normalized, or differs each time that it is read, as with a random crop.

    Examples
    --------
    >>> from PIL import Image
    >>> samples = [(Image.new("L", (6, 4)), "night"), (Image.new("RGB", (6, 4), "white"), "day")]
    >>> dataset = vt.datasets.wrap(samples, color="rgb")
    >>> dataset.classes, dataset["0"].image.shape
    (['night', 'day'], (4, 6, 3))
    """
    check_image_options(color, None)
    _check_indexed(dataset)
    given = {"image": image, "label": label, "id": id, "truth": truth, "metadata": metadata, "color": color}
    catalog, truth, metadata, first = catalog_of(dataset), truth or {}, metadata or {}, dataset[0]
    taken = list(truth.values())
    image = _image_part(first, taken) if image is None else image
    label = _label_part(first, [image, *taken], catalog) if label == "auto" else label
    samples = _Samples(catalog, image, label, id, truth, color)
    facts = {key: [catalog.named(part, value) for value in samples.column(part)] for key, part in metadata.items()}
    items = []
    for index, item_id in enumerate(samples.ids):
        stated = [WholeRecipe(fingerprint), item_id, str(color)]
        item = Item(
            item_id,
            image=partial(samples.image, index),
            label=partial(samples.label, index),
            truth={key: partial(samples.truth, index, key) for key in truth},
            metadata={key: values[index] for key, values in facts.items()},
            sources=[partial(samples.fingerprint, index)] if fingerprint is None else stated,
        )
        item._travels_loaded = True
        items.append(item)
    # What is wrong with every sample shows here, and not in the middle of a run.
    items[0].loaded()
    samples.image(0)
    expression = _expression(catalog, given | {"name": name, "fingerprint": fingerprint})
    return Dataset(items, name=name or catalog.name, expression=expression)


class _Samples:
    """Reads the parts of a dataset's samples, and keeps only a hash of each image."""

    def __init__(
        self,
        catalog: Catalog,
        image: Part,
        label: Part | None,
        id: Part | None,
        truth: Mapping[str, Part],
        color: str | None,
    ) -> None:
        self._catalog, self._image, self._label, self._truth, self._color = catalog, image, label, truth, color
        self._listed_labels = catalog.column(label)
        self._hashes: dict[int, str] = {}
        self.ids = catalog.ids(image)
        if id is not None:
            self.ids = list(map(str, self.column(id)))

    def column(self, part: Part) -> Sequence[Any]:
        listed = self._catalog.column(part)
        if listed is None:
            return [plain_value(_part_of(self._sample(index), part)) for index in range(len(self.ids))]
        return listed

    def image(self, index: int) -> Array:
        sample, item_id = self._sample(index), self.ids[index]
        value = _part_of(sample, self._image)
        image = own_copy(from_tensor(value, item_id) if isinstance(value, np.ndarray) else value, item_id, self._color)
        if self._hashes.setdefault(index, content := str(describe(image))) != content:
            raise InputError(
                f"Image {item_id!r} of {self._catalog.name} differs each time that it is read, so no two runs would "
                "agree. Take random steps, such as RandomCrop, out of the dataset's transform."
            )
        if self._listed_labels is not None and self._label is not None:
            listed, read = self._listed_labels[index], plain_value(_part_of(sample, self._label))
            if listed != read:
                raise InputError(
                    f"{self._catalog.name} lists the label {listed!r} for {item_id!r}, and gives {read!r:.60}. "
                    f"To use what it gives, pass label=lambda sample: sample[{self._label!r}]."
                )
        return image

    def label(self, index: int) -> Any:
        if self._label is None:
            return None
        listed = self._listed_labels
        value = plain_value(_part_of(self._sample(index), self._label) if listed is None else listed[index])
        value = value.item() if isinstance(value, np.generic) else value
        if not isinstance(value, str | int | float | None):
            raise InputError(
                f"The label of {self.ids[index]!r} in {self._catalog.name} is a {type(value).__name__}, not a class. "
                f"Name the class with label=, or pass label=None, or truth={{'mask': {self._label!r}}} if it is truth."
            )
        return self._catalog.named(self._label, value)

    def truth(self, index: int, key: str) -> Any:
        """A palette image gives its indices, and a map loses the channel axis that `PILToTensor` gives it."""
        value = _part_of(self._sample(index), self._truth[key])
        value = np.array(value) if isinstance(value, Image.Image) else as_plain_output(value)
        is_map = key in ("mask", "class_map") and isinstance(value, np.ndarray)
        return value[0] if is_map and value.ndim == 3 and len(value) == 1 else value

    def fingerprint(self, index: int) -> str:
        if index not in self._hashes:
            self.image(index)
        return fingerprint_of(self._hashes[index], {key: self.truth(index, key) for key in self._truth})

    def _sample(self, index: int) -> Any:
        try:
            return self._catalog.dataset[index]
        except Exception as error:
            error.add_note(f"While {self._catalog.name} read the sample {self.ids[index]!r}.")
            raise


def _check_indexed(dataset: Any) -> None:
    kind = type(dataset).__name__
    if isinstance(dataset, Dataset):
        raise InputError(f"{dataset.name} is a visiontest dataset already. Pass it to the protocol as it is.")
    if isinstance(dataset, str | PurePath):
        raise InputError(f"{str(dataset)!r} is a path, not a dataset. Read it with vt.datasets.folder.")
    if isinstance(dataset, Mapping):
        raise InputError(f"This {kind} holds {listing(dataset)}. Pass one split, as in dataset['test'].")
    if not (hasattr(dataset, "__len__") and hasattr(dataset, "__getitem__")):
        raise InputError(
            f"A {kind} has no length or cannot be indexed. Of a DataLoader, pass its .dataset; of a stream, pass a "
            "list of samples, as in list(itertools.islice(stream, 500))."
        )
    if not len(dataset):
        raise InputError(f"This {kind} is empty, so nothing would be tested. Give it at least one sample.")


def _parts(sample: Any) -> Mapping[Any, Any]:
    if isinstance(sample, Mapping):
        return sample
    return dict(enumerate(sample if isinstance(sample, list | tuple) else [sample]))


def _part_of(sample: Any, part: Part) -> Any:
    if callable(part):
        return part(sample)
    if part not in (parts := _parts(sample)):
        raise InputError(f"A sample of the dataset has no part {part!r}. Choose from: {listing(parts)}.")
    return parts[part]


def _image_part(sample: Any, taken: Sequence[object]) -> Key:
    if not isinstance(sample, Mapping):
        return 0
    if "image" in sample:
        return "image"
    images = [
        key
        for key, value in sample.items()
        if key not in taken and (isinstance(value, Image.Image) or getattr(value, "ndim", 0) >= 2)
    ]
    if len(images) != 1:
        raise InputError(f"A sample has the parts {listing(sample)}. Say which is the image, with image=.")
    return images[0]


def _label_part(sample: Any, taken: Sequence[object], catalog: Catalog) -> Key | None:
    free = [key for key in _parts(sample) if key not in taken]
    declared = [key for key in catalog.label_keys if key in free]
    if len(declared) > 1 and "label" not in declared:
        raise InputError(f"{catalog.name} has the classes {listing(declared)}. Choose one with label=.")
    return next((key for key in ("label", *declared, 1) if key in free), None)


def _expression(catalog: Catalog, options: Mapping[str, Any]) -> str:
    stated = {key: value for key, value in options.items() if value != ("auto" if key == "label" else None)}
    parts: Iterable[Any] = (p for value in stated.values() for p in _parts(value).values())
    if (source := catalog.expression()) is None or any(map(callable, parts)):
        return "dataset"
    return f"vt.datasets.wrap({', '.join([source, *(f'{key}={value!r}' for key, value in stated.items())])})"
