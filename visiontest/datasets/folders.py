"""A dataset from a folder of the user's own files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, listing
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.datasets.class_coding import class_coding
from visiontest.datasets.coordinate_tables import read_coordinates
from visiontest.datasets.folder_labels import TABLE_NAMES, Labels, find_labels, find_splits, first_release_labels
from visiontest.datasets.locate import call_expression
from visiontest.datasets.truth_files import TABLE_SUFFIXES, find_second_images, find_truth_files, truth_loaders
from visiontest.formats.files import as_folder, file_id, is_archive, list_files
from visiontest.formats.images import IMAGE_SUFFIXES, check_image_options, read_image


def folder(
    path: str | Path,
    *,
    second_images: str | Path | None = None,
    labels: Labels = "auto",
    truth: Mapping[str, str | Path] | None = None,
    color: str | None = None,
    depth: str | None = None,
    ignore: Any = None,
    classes: Sequence[Any] | Mapping[Any, Any] | None = None,
) -> Dataset:
    """Make a dataset of the images in a folder or an archive.

    Where there are no images, its tables of `x y` points are the items. A file is read when its item is used.

    Parameters
    ----------
    path : str or Path
        The folder or archive. Subfolders are read too. An item's id is its file's path below it, without the suffix.
    second_images : str or Path, optional
        A folder with the other image of each pair, under the first one's name: the next frame, or the right view.
    labels : str, Path, callable or None
        Where the classes come from: `"subfolder"`, the first below any split; `"filename"`, the name without its last
        number (`bat` for `bat-12.gif`); the path of a table of files and labels; a function of the item's id; or None,
        for no labels. `"auto"` takes a `labels.csv`, `_classes.csv`, `metadata.csv` or `metadata.jsonl` in the folder
        or in each split's, else subfolders, else file names if all are numbered and they give several classes.
    truth : dict of str to str or Path, optional
        For `mask`, `class_map`, `instances`, `boundaries`, `segmentations`, `points`, `boxes`, `flow`, `disparity` or
        `homography`, a folder with a file for each image, under the image's name. For `boundaries` and `segmentations`,
        a subfolder of that name holds one map for each annotator. The files of `mask` also give `class_map`, with any
        classes that they have.
    color : {"rgb", "gray"}, optional
        Convert every image. By default each is as its file has it.
    depth : {"stored"}, optional
        Keep the 16 bits of color PNG and PPM images. By default they are read as 8-bit.
    ignore : int, tuple, str or list of them, optional
        What marks pixels that are not scored in the files of `class_map`, or else of `mask`: a value such as 255, a
        color as a tuple, or a name from `classes`. They become the truth `ignored_pixels`. `[]` states that every value
        is a class.
    classes : list or dict, optional
        The classes in those files; anything else in them is then an error. A list has each class's color, stored
        value or name, in the order of their numbers from 0. A dict pairs names or numbers with colors, or names with
        numbers, either way round. Names are kept in `metadata["class_names"]`, by number.

    Returns
    -------
    Dataset
        Named after the folder. Its `repr` says where the labels came from. Subfolders such as `train`, `val` and `test`
        give `metadata["split"]`, and the other columns of a `metadata` table give further keys.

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
    check_image_options(color, depth)
    coding, truth = class_coding(classes, ignore), truth or {}
    if coding.is_stated and not {"mask", "class_map"} & truth.keys():
        raise InputError(
            "classes= and ignore= describe the files of masks or class maps, and there are none. "
            "Pass truth={'class_map': ...}; the images' own classes come from labels=."
        )
    top = _contents(as_folder(path), Path(path))
    truth_folders = {key: _contents(as_folder(place), Path(place)) for key, place in truth.items()}
    second_folder = None if second_images is None else _contents(as_folder(second_images), Path(second_images))
    if second_folder == top:
        raise InputError(f"second_images= is {path} too, so each image would be paired with itself. Name another.")
    if not (files := _item_files(top, [*truth_folders.values(), *filter(None, [second_folder])], labels)):
        raise InputError(f"{path} holds no images. The suffixes read are {', '.join(sorted(IMAGE_SUFFIXES))}.")
    ids = [file_id(file, top) for file in files]
    if twins := [item_id for item_id, count in Counter(ids).items() if count > 1]:
        names = [file.name for file, item_id in zip(files, ids, strict=True) if item_id == twins[0]]
        raise InputError(f"{path} has {listing(names)}, which would share the id {twins[0]!r}. Rename or remove one.")
    splits = find_splits(ids)
    labelling = find_labels(labels, top, ids, splits)
    hashed_labels = first_release_labels(ids) if labelling.by_path else labelling.labels
    truth_files = {key: find_truth_files(key, place, ids) for key, place in sorted(truth_folders.items())}
    seconds = find_second_images(second_folder, ids) if second_folder else {}
    # An option counts in the fingerprint only where it is given, so that earlier baselines still hold.
    recipe = [f"{name} {value}" for name, value in (("color", color), ("depth", depth)) if value]
    recipe += ["class_map"] if "class_map" in truth else []
    recipe += [coding.recipe()] if coding.numbers or coding.ignored else []
    items, ignored = [], coding.ignored_classes
    for item_id, file in zip(ids, files, strict=True):
        own = {key: found[item_id] for key, found in truth_files.items()}
        entries = truth_loaders(own, file, coding)
        second = seconds.get(item_id)
        is_image = file.suffix.lower() in IMAGE_SUFFIXES
        stated = {"split": splits.get(item_id), "class_names": coding.names, "ignored_values": ignored}
        item = _FolderItem(
            item_id,
            image=partial(read_image, file, color=color, depth=depth) if is_image else None,
            second_image=partial(read_image, second, color=color, depth=depth) if second else None,
            label=labelling.labels.get(item_id),
            truth=entries if is_image else {**entries, "points": partial(read_coordinates, file, "points")},
            metadata={**labelling.facts.get(item_id, {}), **{key: value for key, value in stated.items() if value}},
            sources=[file, *filter(None, [second]), *(source for paths in own.values() for source in paths), *recipe],
        )
        item.hashed_label = hashed_labels.get(item_id)
        items.append(item)
    options: dict[str, object] = {"truth": {key: str(place) for key, place in truth.items()}} if truth else {}
    if labels != "auto" and not callable(labels):
        options["labels"] = labels and str(labels)
    if second_images is not None:
        options["second_images"] = str(second_images)
    given = {"color": color, "depth": depth, "ignore": ignore, "classes": classes}
    options |= {name: _plain(value) for name, value in given.items() if value is not None}
    dataset = Dataset(items, name=Path(path).absolute().name, expression=call_expression("folder", path, **options))
    return dataset._labelled_from(labelling.source)


class _FolderItem(Item):
    """A label that follows from the id is hashed as the first release read it, so that its baselines still hold."""

    hashed_label: Any = None

    @property
    def fingerprint(self) -> str:
        if self._fingerprint is None:
            self._fingerprint = Item(self.id, label=self.hashed_label, sources=self._sources).fingerprint
        return self._fingerprint


def _item_files(top: Path, other_folders: Sequence[Path], labels: Labels) -> list[Path]:
    """The images, or else the tables other than those of labels."""
    files = [p for p in list_files(top) if not any(p.is_relative_to(t) and t != top for t in other_folders)]
    if images := [p for p in files if p.suffix.lower() in IMAGE_SUFFIXES]:
        return images
    named = Path(labels).expanduser().resolve() if isinstance(labels, str | Path) else None
    tables = (p for p in files if p.suffix.lower() in TABLE_SUFFIXES)
    return [p for p in tables if p.name.lower() not in TABLE_NAMES and p.resolve() != named]


def _plain(value: Any) -> Any:
    """Without NumPy's types, whose `repr` is no Python code here."""
    if isinstance(value, Mapping):
        return {_plain(key): _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return (tuple if isinstance(value, tuple) else list)(map(_plain, value))
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _contents(top: Path, given: Path) -> Path:
    """An archive usually wraps everything in one folder, which is no part of the ids."""
    while is_archive(given.expanduser()):
        entries = [p for p in top.iterdir() if p.name[0] != "." and p.name != "__MACOSX"]
        if len(entries) != 1 or not entries[0].is_dir():
            break
        top = entries[0]
    return top
