"""Datasets in YOLO's format: a text file of boxes or polygons for each image."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, MissingData, listing, unknown
from visiontest.core.arrays import Shape
from visiontest.core.dataset import Dataset
from visiontest.datasets.locate import call_expression
from visiontest.formats.files import as_folder, file_id, list_files
from visiontest.formats.images import IMAGE_SUFFIXES, image_size
from visiontest.formats.text import Row, TextTable, is_number, read_table, read_text
from visiontest.kinds.instances import Instances
from visiontest.kinds.object_masks import ObjectMasks, Polygons
from visiontest.tasks.detection.annotated import AnnotatedItem, ClassNames, file_ids

# Exports round a little past the image's edge.
_SLACK = 0.01
_ROW = "Write a class and then center x, center y, width and height, or a polygon's x and y, all as fractions."


def yolo(yaml: str | Path, split: str = "val", *, images: str | Path | None = None) -> Dataset:
    """A dataset of boxes or polygons in the layout of Ultralytics, Roboflow or Darknet.

    An image's labels are in a `.txt` file of its name, beside it or in `labels` in place of `images`. An image without
    one has no objects.

    Parameters
    ----------
    yaml : str or Path
        The YAML file that names the classes and splits, or Darknet's `.data` file.
    split : str
        Its key for a folder of images, a text file that lists them, or a list of either.
    images : str or Path, optional
        The folder or archive with the listed images, for an export that came without them.

    Returns
    -------
    Dataset
        RGB images, whose ids are their file names without suffix. The truth `instances` is a dict of `boxes`
        (x0, y0, x1, y1) in pixels, `labels`, the `names` of all labels, and `masks` where there are polygons.

    Examples
    --------
    >>> from pathlib import Path
    >>> from PIL import Image
    >>> Path("pets").mkdir()
    >>> Image.new("RGB", (60, 40)).save("pets/tom.png")
    >>> _ = Path("pets/tom.txt").write_text("0 0.5 0.5 0.5 0.25")
    >>> _ = Path("data.yaml").write_text("{val: pets, names: [cat]}")
    >>> vt.datasets.yolo("data.yaml")["tom"].truth["instances"]["boxes"].tolist()
    [[15.0, 15.0, 45.0, 25.0]]
    """
    path = Path(yaml).expanduser().absolute()
    settings = _settings(path)
    if not settings.get(split):
        raise unknown(
            f"split of {path}", split, [key for key in ("train", "val", "valid", "test") if settings.get(key)]
        )
    roots = [path.parent / str(settings.get("path") or ""), path.parent]
    entries = settings[split] if isinstance(settings[split], list) else [settings[split]]
    files = {file: place for entry in entries for file, place in _listed(_existing(str(entry), roots, path), roots)}
    if not any(_label_file(file).is_file() for file in files):
        first = f", such as {_label_file(next(iter(files)))}" if files else ""
        raise MissingData(f"The split {split!r} of {path} has no image with a label file{first}. Put them there.")
    names, top = _names(settings, roots, path), Path(os.path.commonpath([file.parent for file in files]))
    ids, elsewhere = {file: file_id(file, top) for file in files}, images and as_folder(images)
    all_ids = file_ids(ids.values())
    items = []
    for file, place in files.items():
        if not (image := elsewhere / file.relative_to(top) if elsewhere else file).is_file():
            raise MissingData(
                f"{place} lists {image}, which does not exist. Put it there, or give its folder as images=."
            )
        shape = image_size(image)
        objects = _objects(_label_file(file), shape, names, has_keypoints="kpt_shape" in settings)
        items.append(AnnotatedItem(ids[file], image, shape, objects, place, all_ids))
    options = ({"split": split} if split != "val" else {}) | ({"images": str(images)} if images else {})
    return Dataset(items, name=f"{path.parent.name} {split}", expression=call_expression("yolo", yaml, **options))


def _settings(path: Path) -> dict[str, Any]:
    import yaml

    if path.is_dir():
        raise InputError(f"{path} is a folder. Give its YAML file, such as {path / 'data.yaml'}.")
    text = read_text(path)
    if path.suffix.lower() == ".data":
        pairs = (line.partition("=") for line in text.split("\n"))
        return {{"valid": "val"}.get(key.strip(), key.strip()): value.strip() for key, _, value in pairs}
    try:
        # Every value stays text, so that the classes `no` and `007` keep their names.
        settings = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML ({' '.join(str(error).split())}). Correct it.") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path} does not describe a dataset. Give a YAML file with `names` and `val`.")
    return settings


def _existing(entry: str, roots: list[Path], source: Path) -> Path:
    candidates = _places(entry, roots)
    if (found := next((place for place in candidates if place.exists()), None)) is None:
        raise MissingData(f"{source} names {entry!r}, and {candidates[0]} does not exist. Correct the path.")
    return found


def _places(entry: str, roots: list[Path]) -> list[Path]:
    """Roboflow's paths start one level too high, with `../`, and Darknet's with a folder `data/` that exports lack."""
    stated = entry.replace("\\", "/")
    spellings = dict.fromkeys([stated, stated.removeprefix("../"), stated.removeprefix("data/")])
    return [Path(os.path.normpath(root / own)) for own in spellings for root in roots]


def _listed(source: Path, roots: list[Path]) -> list[tuple[Path, str]]:
    """Each image, and the words for where it is listed."""
    if source.is_dir():
        files = list_files(source, IMAGE_SUFFIXES)
        labels = _label_file(source / "image").parent
        paired = {file_id(file, source) for file in files} | {"classes", "labels"}
        for own in list_files(labels, {".txt"}) if labels.is_dir() and labels != source else ():
            if file_id(own, labels) not in paired:
                raise MissingData(f"{own} has no image in {source}. Put the image there, or remove the labels.")
        return [(file, str(source)) for file in files]
    found = []
    for number, line in enumerate(read_text(source).split("\n"), 1):
        if line.strip():
            places = _places(line.strip(), [source.parent, *roots])
            likely = (own for test in (Path.is_file, lambda own: own.parent.is_dir()) for own in places if test(own))
            found.append((next(likely, places[0]), f"{source}, line {number},"))
    return found


def _label_file(image: Path) -> Path:
    parts = list(image.with_suffix(".txt").parts)
    if "images" in parts and not Path(*parts).is_file():
        parts[len(parts) - 1 - parts[::-1].index("images")] = "labels"
    return Path(*parts)


def _names(settings: Mapping[str, Any], roots: list[Path], path: Path) -> ClassNames:
    names = settings.get("names")
    if isinstance(names, str) and names:
        names = [line.strip() for line in read_text(_existing(names, roots, path)).strip().split("\n")]
    if not names and str(settings.get("nc")).isdigit():
        names = range(int(settings["nc"]))
    pairs = names.items() if isinstance(names, Mapping) else enumerate(names or ())
    try:
        if numbered := sorted((int(number), str(name)) for number, name in pairs):
            return ClassNames(numbered)
    except ValueError:
        pass
    raise InputError(f"{path} does not name its classes. Give `names` as a list, or as a name for each number.")


def _objects(file: Path, shape: Shape, names: ClassNames, *, has_keypoints: bool) -> Instances:
    table = read_table(file, may_be_empty=True) if file.is_file() else TextTable(file, [], " ")
    boxes, labels, outlines = [], [], []
    for row in (row for row in table.rows if not row.is_comment):
        label, points = _row(table, row, names, 5 if has_keypoints else None)
        is_box, points = len(points) == 2, points * shape[::-1]
        corners = points[0] + points[1] * [[-0.5], [0.5]] if is_box else points
        boxes.append([*corners.min(axis=0), *corners.max(axis=0)])
        labels.append(label)
        outlines.append(None if is_box else Polygons([points]))
    objects = Instances(boxes=np.reshape(boxes, (-1, 4)).astype(float), labels=np.array(labels, np.int64), names=names)
    if any(outlines):
        objects["masks"] = ObjectMasks(outlines, shape)
    return objects


def _row(table: TextTable, row: Row, names: ClassNames, width: int | None) -> tuple[int, np.ndarray[Any, Any]]:
    """The class, and pairs of fractions."""
    cells = list(filter(None, row.cells))[:width]
    if len(cells) < 5 or len(cells) % 2 == 0 or not is_number(cells[0]):
        raise table.error(row, f"{' '.join(cells)!r:.60} is no object. {_ROW}")
    label, *values = (table.number(row, cell) for cell in cells)
    if label not in names:
        raise table.error(row, f"the class {cells[0]} is none of {listing(names, 5)}. Add it to `names`.")
    if len(values) == 4 and min(values[2:]) < 0:
        raise table.error(row, f"the box has a negative size. {_ROW}")
    if min(values) < -_SLACK or max(values) > 1 + _SLACK:
        raise table.error(row, f"{max(values, key=lambda value: abs(value - 0.5)):g} lies outside 0 to 1. {_ROW}")
    return int(label), np.reshape(values, (-1, 2))
