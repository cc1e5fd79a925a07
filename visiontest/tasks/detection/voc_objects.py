"""The objects in PASCAL VOC's XML files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.item import Item
from visiontest.formats.images import image_size
from visiontest.formats.text import is_number, read_text
from visiontest.kinds.instances import Instances
from visiontest.tasks.detection.annotated import AnnotatedItem, ClassNames, file_ids

_SIDES = ("xmin", "ymin", "xmax", "ymax")


def annotated_items(files: Mapping[str, tuple[Path, Path]], usual: Sequence[str]) -> list[Item]:
    """From each id's image and XML file. `usual` are VOC's own classes, with the background first."""
    read = {item_id: _read_objects(file) for item_id, (_, file) in files.items()}
    used = {name for objects in read.values() for name in objects["labels"].tolist()}
    names = ClassNames(enumerate(usual[1:], 1) if used <= set(usual[1:]) else enumerate(sorted(used)))
    numbers, all_ids = {name: number for number, name in names.items()}, file_ids(files)
    items: list[Item] = []
    for item_id, (image, file) in files.items():
        labels = np.array([numbers[name] for name in read[item_id]["labels"].tolist()], np.int64)
        objects = Instances(read[item_id], labels=labels, names=names)
        items.append(AnnotatedItem(item_id, image, image_size(image), objects, str(file), all_ids))
    return items


def _read_objects(file: Path) -> Instances:
    """With names for labels. VOC counts pixels from 1 and includes both ends, so a box's corner is one less."""
    try:
        annotation = ElementTree.fromstring(read_text(file).lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"{file} is not valid XML ({error}). If it is cut off, copy it again.") from None
    if annotation.tag != "annotation":
        raise InputError(f"{file} holds <{annotation.tag}>, and not <annotation>. Export it in VOC's format.")
    boxes, names, difficult = [], [], []
    for number, found in enumerate(annotation.findall("object"), 1):
        name, hard, *sides = (
            (found.findtext(tag) or "").strip() for tag in ("name", "difficult", *(f"bndbox/{s}" for s in _SIDES))
        )
        box = [float(side.replace(",", ".")) if is_number(side) else np.nan for side in sides]
        if not name or not np.isfinite(box).all():
            raise InputError(f"{file}, object {number}, lacks its name or a number for each side. Fill them in.")
        if box[2] < box[0] or box[3] < box[1]:
            raise InputError(f"{file}, object {number}, has the box {box}, of negative size. Correct it.")
        boxes.append([box[0] - 1, box[1] - 1, *box[2:]])
        names.append(name)
        difficult.append(hard.lower() in ("1", "true"))
    return Instances(
        boxes=np.reshape(boxes, (-1, 4)).astype(float), labels=np.array(names, str), difficult=np.array(difficult, bool)
    )
