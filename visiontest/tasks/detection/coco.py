"""Datasets in COCO's format."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, MissingData, listing
from visiontest.core.dataset import Dataset
from visiontest.datasets.locate import call_expression, locate
from visiontest.formats.files import as_folder
from visiontest.kinds.instances import Instances, areas_of
from visiontest.kinds.object_masks import ObjectMasks, Polygons
from visiontest.tasks.detection.annotated import AnnotatedItem, ClassNames
from visiontest.tasks.detection.coco_entries import Entries, grouped, read_json

_ROBOFLOW = "_annotations.coco.json"


def coco(root: str | Path | None = None, split: str = "val2017", images: str | Path | None = None) -> Dataset:
    """COCO, or any dataset in its format, such as an export from Roboflow or CVAT.

    Lin et al., "Microsoft COCO: Common Objects in Context".

    Parameters
    ----------
    root : str or Path, optional
        A JSON file of annotations; or a folder or archive that holds `annotations/instances_<split>.json` or
        `<split>/_annotations.coco.json`. By default `coco` in the data folder.
    split : str
        Such as `"train2017"`, Roboflow's `"valid"` or CVAT's `"default"`. It is not used where `root` is a file.
    images : str or Path, optional
        The folder or archive that the file names are relative to. By default the JSON file's own folder, or one named
        `images` or as the split beside or above it. Saved detections are scored without images.

    Returns
    -------
    Dataset
        RGB images in the order of their ids, which `metadata["image_id"]` holds. An item's id is its file name without
        suffix. Its truth `instances` is a dict of `boxes` (x0, y0, x1, y1), `labels`, `areas`, `crowd`, the `names` of
        all labels, and `masks` where the file has any.

    Examples
    --------
    >>> import json, pathlib
    >>> content = {
    ...     "images": [{"id": 7, "file_name": "cat.jpg", "height": 40, "width": 60}],
    ...     "categories": [{"id": 1, "name": "cat"}],
    ...     "annotations": [{"id": 0, "image_id": 7, "category_id": 1, "bbox": [10, 5, 20, 30]}],
    ... }
    >>> _ = pathlib.Path("pets.json").write_text(json.dumps(content))
    >>> vt.datasets.coco("pets.json")["cat"].truth["instances"]["boxes"].tolist()
    [[10.0, 5.0, 30.0, 35.0]]
    """
    file = _annotations_file(root, split)
    content = read_json(file)
    if not isinstance(content, dict):
        raise InputError(f"{file} is a list, as results are. Give those to vt.Precomputed, and the annotations here.")
    listed, categories, objects = (Entries(file, k, content.get(k)) for k in ("images", "categories", "annotations"))
    ids, numbers = listed.ids("id"), categories.numbers("id", whole=True).astype(int).tolist()
    for entries, own in ((listed, ids), (categories, numbers)):
        if repeated := [number for number, count in Counter(own).items() if count > 1]:
            raise entries.error(own.index(repeated[0]), "shares its id with another. Give each its own.")
    names = ClassNames(sorted(zip(numbers, (str(name).strip() for name in categories.ids("name")), strict=True)))
    sizes = np.column_stack([listed.numbers(key, whole=True) for key in ("height", "width")]).astype(int)
    if len(empty := np.flatnonzero((sizes < 1).any(axis=1))):
        raise listed.error(int(empty[0]), "has no height or no width. Give the image's size.")
    shapes = list(map(tuple, sizes.tolist()))
    truths = list(_instances(objects, ids, shapes, names))
    files = [PurePosixPath(str(name).replace("\\", "/")) for name in listed.column("file_name")]
    folder = as_folder(images) if images is not None else _image_folder(file, files)
    item_ids, all_ids = _item_ids(listed, files), frozenset(ids)
    # COCO ranks detections of equal score by their images' ids.
    order = sorted(range(len(ids)), key=lambda at: (isinstance(ids[at], str), ids[at]))
    items = (
        AnnotatedItem(
            item_ids[at], folder / files[at], shapes[at], truths[at], listed.place(at), all_ids, {"image_id": ids[at]}
        )
        for at in order
    )
    options = ({"split": split} if split != "val2017" else {}) | ({"images": str(images)} if images else {})
    name = file.parent.name if file.name == _ROBOFLOW else file.stem.removeprefix("instances_")
    return Dataset(items, name=f"coco {name}", expression=call_expression("coco", root, **options))


def _annotations_file(root: str | Path | None, split: str) -> Path:
    if root is not None and Path(root).suffix.lower() == ".json":
        return Path(root).expanduser().absolute()
    places = [f"annotations/instances_{split}.json", f"{split}/{_ROBOFLOW}", _ROBOFLOW]

    def found_in(folder: Path) -> list[Path]:
        return [folder / place for place in places if (folder / place).is_file()]

    # A file in another split's folder is not the one that was asked for.
    top = as_folder(root) if root is not None and Path(root).exists() else None
    if top is not None and (own := found_in(top)):
        return own[0]
    places.pop()
    try:
        return found_in(locate("coco", root, lambda folder: bool(found_in(folder))))[0]
    except MissingData:
        if top is None or not (others := sorted(path.relative_to(top).as_posix() for path in top.rglob("*.json"))):
            raise
    raise MissingData(f"{root} has no split {split!r}. Give split=, or the path of one of {listing(others, 5)}.")


def _instances(objects: Entries, ids: list[Any], shapes: list[Any], names: ClassNames) -> Iterator[Instances]:
    at_image = objects.positions("image_id", {own: at for at, own in enumerate(ids)}, "which no image has. Correct it.")
    numbers = {spelling: own for own in names for spelling in (own, str(own))}
    labels = objects.positions("category_id", numbers, "which no category has. Correct it.")
    boxes, groups = objects.boxes(), grouped(at_image, len(ids))
    crowd, areas = (
        objects.numbers(key, values=[entry.get(key) or 0 for entry in objects.entries]) for key in ("iscrowd", "area")
    )
    masks = objects.masks(groups, shapes)[0] if groups else []
    encoded = [[type(entry) not in (Polygons, type(None)) for entry in own.entries] for own in masks]
    if any(map(any, encoded)):
        pairs = [(own[kept], group[kept]) for own, group, kept in zip(masks, groups, encoded, strict=True) if any(kept)]
        objects.measured([own for own, _ in pairs], np.concatenate([group for _, group in pairs]))
    has_masks = any(map(_any_mask, masks))
    for group, own in zip(groups, masks, strict=True):
        truth = Instances(boxes=boxes[group], labels=labels[group], crowd=crowd[group] != 0, names=names)
        if has_masks:
            truth["masks"] = own
        is_stated = ["area" in objects.entries[index] for index in group.tolist()]
        truth["areas"] = areas[group] if all(is_stated) else np.where(is_stated, areas[group], areas_of(truth))
        yield truth


def _any_mask(masks: ObjectMasks) -> bool:
    return any(entry is not None for entry in masks.entries)


def _item_ids(listed: Entries, files: list[PurePosixPath]) -> list[str]:
    """The file names without suffix, or with it where that alone tells them apart."""
    for ids in ([str(file.with_suffix("")) if file.name else "" for file in files], list(map(str, files))):
        if len(set(ids)) == len(ids):
            return [unicodedata.normalize("NFC", own) for own in ids]
    twice = Counter(ids).most_common(1)[0][0]
    raise listed.error(ids.index(twice), f"shares its file {twice!r} with another image. List each once.")


def _image_folder(file: Path, names: list[PurePosixPath]) -> Path:
    split, here, above = file.stem.removeprefix("instances_"), file.parent, file.parent.parent
    usual = [above / split, above / "images" / split, above / "images"] if here.name == "annotations" else []
    places = [*usual, here, here / "images", here / split, above / "images", above]
    return next(
        (own for own in places if own.is_dir() and any((own / name).is_file() for name in names[:50])), places[0]
    )
