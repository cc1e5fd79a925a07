"""Items whose objects were read from a file of annotations."""

import hashlib
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, MissingData
from visiontest.core.arrays import Array, Shape
from visiontest.core.item import Item
from visiontest.formats.files import file_digest
from visiontest.formats.images import exif_orientation, read_image, upright
from visiontest.kinds.checking import size
from visiontest.kinds.instances import Instances
from visiontest.kinds.object_masks import Polygons

_UNDOING = {5: 5, 6: 8, 7: 7, 8: 6}


class AnnotatedItem(Item):
    """`entry` names its place in the annotations. Its image is needed only once it is read, so saved detections can be
    scored without. `file_ids` are the ids of all images in those annotations, which a subset no longer shows.
    """

    def __init__(
        self,
        item_id: str,
        file: Path,
        shape: Shape,
        objects: Instances,
        entry: str,
        file_ids: Collection[Any],
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(
            item_id,
            image=partial(_read, file, shape, entry),
            truth={"instances": partial(_copy, objects)},
            metadata=metadata,
            sources=[partial(_image_digest, file), _digest(objects)],
        )
        self.shape, self.file_ids = shape, file_ids


class ClassNames(dict[int, str]):
    """The name of each label. All items of a dataset share it, so it is not copied with their truth."""

    def __deepcopy__(self, memo: object) -> "ClassNames":
        return self


def file_ids(ids: Collection[str]) -> frozenset[int | str]:
    """How a results file may spell these items' ids: Ultralytics writes a name of digits as a number."""
    return frozenset([*ids, *(int(own) for own in ids if own.isascii() and own.isdigit())])


def _copy(objects: Instances) -> Instances:
    return Instances({key: part.copy() if type(part) is np.ndarray else part for key, part in objects.items()})


def _read(file: Path, shape: Shape, entry: str) -> Array:
    if not file.is_file():
        raise MissingData(
            f"{entry} names the image {file}, which does not exist. Put it there, give its folder as images=, or leave "
            "the item out with dataset.subset."
        )
    image = read_image(file, color="rgb")
    # The stated size shows that the objects were drawn on the pixels as stored, and not as a viewer turns them.
    if image.shape[1::-1] == shape != image.shape[:2] and (turn := exif_orientation(file)) in _UNDOING:
        image = upright(image, _UNDOING[turn])
    if image.shape[:2] != shape:
        raise InputError(
            f"{entry} is for a {size(shape)} image, and {file} is {size(image.shape[:2])}. Use the images that were "
            "annotated, and dataset.resized for another size."
        )
    return image


def _image_digest(file: Path) -> str:
    return file_digest(file) if file.is_file() else "no image"


def _digest(objects: Instances) -> str:
    """Of its own objects and their classes' names, so that a change to another image's leaves it as it is."""
    digest = hashlib.sha256(repr([objects["names"][label] for label in objects["labels"].tolist()]).encode())
    parts = [objects[key] for key in ("boxes", "areas", "crowd", "difficult") if key in objects]
    for entry in objects["masks"].entries if "masks" in objects else ():
        parts += entry.parts if isinstance(entry, Polygons) else [] if entry is None else [entry]
    for part in parts:
        digest.update(part if isinstance(part, bytes) else (part.astype("<f8").round(6) + 0.0).tobytes())
    return digest.hexdigest()
