"""A dataset from a folder of the user's own files."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from visiontest.base.errors import InputError, MissingData, listing, unknown
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.datasets.locate import call_expression
from visiontest.formats.files import as_folder, file_id, is_archive, list_files
from visiontest.formats.images import IMAGE_SUFFIXES, MAP_SUFFIXES, exif_orientation, read_image, read_map, upright
from visiontest.formats.text import read_numbers, read_table

_TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt"})
_COLUMNS = {"points": ("x", "y"), "boxes": ("x0", "y0", "x1", "y1")}
_MAPS = ("mask", "boundaries", "segmentations")
_ID_HEADINGS = ("file", "filename", "file_name", "path", "image", "image_id", "id", "name")
_LABEL_HEADINGS = ("label", "class", "class_name", "category", "class_id")

Labels = str | Path | Callable[[str], Any] | None


def folder(path: str | Path, *, labels: Labels = "auto", truth: Mapping[str, str | Path] | None = None) -> Dataset:
    """Make a dataset of the images in a folder or an archive.

    Where there are no images, its tables of `x y` points are the items. A file is read when its item is used.

    Parameters
    ----------
    path : str or Path
        The folder or archive. Subfolders are read too. An item's id is its file's path below it, without the suffix.
    labels : str, Path, callable or None
        Where the classes come from: `"subfolder"`; `"filename"`, the name without its last number (`bat` for
        `bat-12.gif`); the path of a table with a `file` and a `label` column; a function of the item's id; or None, for
        no labels. `"auto"` takes a `labels.csv` in the folder, else subfolders, else file names if all are numbered.
    truth : dict of str to str or Path, optional
        For `mask`, `boundaries`, `segmentations`, `points` or `boxes`, a folder with a file for each image, under the
        image's name. For `boundaries` and `segmentations`, a subfolder of that name holds one map for each annotator.

    Returns
    -------
    Dataset
        Named after the folder.

    Raises
    ------
    MissingData
        If a folder does not exist, or an image has no truth file.
    InputError
        If there is nothing to read, or the labels do not fit the files.

    Examples
    --------
    >>> from pathlib import Path
    >>> from PIL import Image
    >>> Path("shapes").mkdir()
    >>> for name in ("bat-1", "bat-2", "cup-1"):
    ...     Image.new("L", (8, 8)).save(f"shapes/{name}.png")
    >>> dataset = vt.datasets.folder("shapes")
    >>> dataset.ids, dataset.classes
    (['bat-1', 'bat-2', 'cup-1'], ['bat', 'cup'])
    """
    top = as_folder(path)
    truth_folders = {key: _contents(as_folder(place), Path(place)) for key, place in (truth or {}).items()}
    top = _contents(top, Path(path))
    table = next(
        (p for p in sorted(top.iterdir()) if p.name.lower() in ("labels.csv", "labels.tsv", "labels.txt")), None
    )
    everything = [
        p for p in list_files(top) if not any(p.is_relative_to(t) and t != top for t in truth_folders.values())
    ]
    files = [p for p in everything if p.suffix.lower() in IMAGE_SUFFIXES]
    files = files or [p for p in everything if p.suffix.lower() in _TABLE_SUFFIXES and p != table and p != labels]
    if not files:
        raise InputError(f"{path} holds no images. The suffixes read are {', '.join(sorted(IMAGE_SUFFIXES))}.")
    ids = [file_id(file, top) for file in files]
    label_of = _labels(table if labels == "auto" and table else labels, ids)
    truth_files = {key: _truth_files(key, place, ids) for key, place in truth_folders.items()}
    items = []
    for item_id, file in zip(ids, files, strict=True):
        own = {key: found[item_id] for key, found in truth_files.items()}
        entries = {key: partial(_read_truth, key, paths, file) for key, paths in own.items()}
        is_image = file.suffix.lower() in IMAGE_SUFFIXES
        items.append(
            Item(
                item_id,
                image=partial(read_image, file) if is_image else None,
                label=label_of[item_id],
                truth=entries if is_image else {**entries, "points": partial(_read_truth, "points", [file], file)},
                sources=[file, *(path for key in sorted(own) for path in own[key])],
            )
        )
    options: dict[str, object] = {"truth": {key: str(place) for key, place in truth.items()}} if truth else {}
    if labels != "auto" and not callable(labels):
        options["labels"] = labels and str(labels)
    name = Path(path).absolute().name
    return Dataset(items, name=name, expression=call_expression("folder", path, **options))


def _contents(top: Path, given: Path) -> Path:
    """An archive usually wraps everything in one folder, which is no part of the ids."""
    while is_archive(given.expanduser()):
        entries = [p for p in top.iterdir() if p.name[0] != "." and p.name != "__MACOSX"]
        if len(entries) != 1 or not entries[0].is_dir():
            break
        top = entries[0]
    return top


def label_from_name(item_id: str) -> str | None:
    """`bat` for `bat-12`, `Bone` for `Bone01`, `obj3` for `obj3__10`."""
    numbered = re.fullmatch(r"(.*?[^-_ .])[-_ .]*\(?[0-9]+\)?", item_id.rpartition("/")[2])
    return numbered[1] if numbered and not re.fullmatch(r"[0-9]+", item_id.rpartition("/")[2]) else None


def _labels(labels: Labels, ids: Sequence[str]) -> dict[str, Any]:
    if labels is None or callable(labels):
        return {item_id: labels(item_id) if labels else None for item_id in ids}
    ways = {
        "subfolder": {item_id: item_id.partition("/")[0] if "/" in item_id else None for item_id in ids},
        "filename": {item_id: label_from_name(item_id) for item_id in ids},
    }
    if labels == "auto":
        if any(ways["subfolder"].values()):
            return ways["subfolder"]
        return ways["filename"] if all(ways["filename"].values()) else dict.fromkeys(ids)
    if isinstance(labels, str) and labels in ways:
        if missing := [item_id for item_id, label in ways[labels].items() if label is None]:
            raise InputError(
                f"The {labels} gives no class for {listing(missing, 5)}. Move or rename them, or use a table."
            )
        return ways[labels]
    if isinstance(labels, str) and not Path(labels).suffix and not Path(labels).exists():
        raise unknown("labels", labels, ["auto", *ways, "the path of a table"])
    return read_labels(Path(labels), ids)


def read_labels(path: Path, ids: Collection[str]) -> dict[str, str]:
    """Each id's label from a table. Every id must be in it, and every row must name an id."""
    table = read_table(path)
    known = set(ids)

    def resolve(cell: str) -> str | None:
        name = unicodedata.normalize("NFC", cell).replace("\\", "/").removeprefix("./")
        return next((n for n in (name, name.rpartition(".")[0]) if n in known), None)

    if resolve(table.rows[0].cells[0]) and all(len(row.cells) == 2 for row in table.rows):
        rows = table.rows
    else:
        rows = table.columns({"file": _ID_HEADINGS, "label": _LABEL_HEADINGS})
    found: dict[str, str] = {}
    for row in rows:
        name, label = row.cells
        if (item_id := resolve(name)) is None:
            raise table.error(
                row, f"there is no file {name!r}. Correct the name, with any leading zeros, or remove the row."
            )
        if found.setdefault(item_id, label) != label:
            raise table.error(row, f"{name!r} is labelled both {found[item_id]!r} and {label!r}. Keep one.")
    if missing := [item_id for item_id in ids if item_id not in found]:
        raise InputError(f"{path} has no label for {listing(missing, 5)}. Add a row for each, or remove the files.")
    return found


def _truth_files(key: str, place: Path, ids: Sequence[str]) -> dict[str, list[Path]]:
    if key not in (*_MAPS, *_COLUMNS):
        raise unknown("truth", key, (*_MAPS, *_COLUMNS))
    known, found = set(ids), dict[str, list[Path]]()
    for path in list_files(place, MAP_SUFFIXES if key in _MAPS else _TABLE_SUFFIXES):
        name = file_id(path, place)
        found.setdefault(name if name in known else name.rpartition("/")[0], []).append(path)
    if missing := [item_id for item_id in ids if item_id not in found]:
        raise MissingData(f"{place} has no {key} for {listing(missing, 5)}. Name each truth file after its image.")
    if key not in ("boundaries", "segmentations") and (double := [i for i in ids if len(found[i]) > 1]):
        raise InputError(f"{place} has several {key} files for {listing(double, 5)}. Keep one for each image.")
    return found


def _read_truth(key: str, paths: Sequence[Path], image: Path) -> Any:
    if key in _COLUMNS:
        numbers = read_numbers(paths[0], _COLUMNS[key])
        if numbers.shape[1] != len(_COLUMNS[key]):
            layout = " ".join(_COLUMNS[key])
            raise InputError(f"{paths[0]} has {numbers.shape[1]} columns. Write {layout} on each line.")
        return numbers
    maps = [_aligned(read_map(path, indices=key == "segmentations"), path, image) for path in paths]
    if key != "mask":
        return maps
    return maps[0] != 0 if maps[0].ndim == 2 else maps[0].any(axis=2)


def _aligned(truth: Any, path: Path, image: Path) -> Any:
    """Where only the photograph has an EXIF orientation, truth of the photograph's stored shape turns with it."""
    orientation = exif_orientation(image)
    if orientation == 1 or exif_orientation(path) != 1:
        return truth
    height, width = read_image(image).shape[:2]
    if orientation >= 5 and height != width:
        return truth if truth.shape[:2] == (height, width) else upright(truth, orientation)
    raise InputError(
        f"{image} has EXIF orientation {orientation} and {path} has none, and their sizes do not tell whether the "
        "truth was drawn before or after turning. Save the image upright without the tag (PIL.ImageOps.exif_transpose)."
    )
