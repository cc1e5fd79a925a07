"""The published files of ImageNet-C."""

import os
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from visiontest.base.errors import InputError, MissingData, counted, listing, unknown
from visiontest.base.run import current_run
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.core.where import check_count, choices
from visiontest.datasets.locate import call_expression
from visiontest.degradations.corruptions.published import ALEXNET_ERRORS, PUBLISHED_FILES
from visiontest.degradations.corruptions.suite import SEVERITIES
from visiontest.formats.files import as_folder, explaining_permissions, file_id
from visiontest.formats.images import IMAGE_SUFFIXES, read_image

_LAYOUT = "<corruption>/<severity>/<class>/<image>"
_UNPACK_AGAIN = "Unpack its archive again, or leave it out with corruptions= or severities=."
# As in ImageNet-C/blur/defocus_blur, below the folder that was named.
_DEEPEST = 3


def imagenet_c(
    root: str | Path | None = None,
    *,
    corruptions: str | Sequence[str] | None = None,
    severities: int | Sequence[int] | None = None,
    per_class: int | None = None,
) -> Dataset:
    """The published files of ImageNet-C, by Hendrycks and Dietterich, for `vt.evaluate.image_recognition`.

    Parameters
    ----------
    root : str or Path, optional
        The folder that the archives were unpacked into, as `<corruption>/<severity>/<class>/<image>`, with or without
        a folder for each archive; or one archive. By default `imagenet_c` in the data folder.
    corruptions : str or list of str, optional
        Which to read. By default all that are there, the four that are held out for validation included.
    severities : int or list of int, optional
        Which to read. By default 1 to 5.
    per_class : int, optional
        Read only this many images of each class, the first by name. By default all 50.

    Returns
    -------
    Dataset
        Each image once for each of its conditions `corruption` and `severity`. Its id is `<class>/<name>`, and its
        label the class's WordNet id. With all 1,000 classes, `dataset.classes` is in the order of ImageNet's scores.

    Raises
    ------
    MissingData
        If there is no such folder, or a corruption lacks a severity or an image that another has.

    Examples
    --------
    >>> from pathlib import Path
    >>> from PIL import Image
    >>> Path("ImageNet-C/fog/3/n01440764").mkdir(parents=True)
    >>> Image.new("RGB", (224, 224)).save("ImageNet-C/fog/3/n01440764/fish.JPEG")
    >>> vt.datasets.imagenet_c("ImageNet-C", severities=3)[0]
    Item('n01440764/fish', label='n01440764', corruption='fog', severity=3)
    """
    names = None if corruptions is None else _chosen("corruption", corruptions, ALEXNET_ERRORS)
    steps = list(SEVERITIES) if severities is None else _chosen("severity", severities, SEVERITIES)
    if per_class is not None:
        check_count("per_class", per_class)
    place = Path(root).expanduser() if root is not None else current_run().settings.data_dir / "imagenet_c"
    folders = _corruption_folders(place)
    if absent := [name for name in names or () if name not in folders]:
        raise MissingData(f"{place} has no folder {listing(absent)}. Unpack its archive there, or leave it out.")
    items: list[Item] = []
    first: tuple[Path, Collection[str]] | None = None
    for name in names or folders:
        for severity in steps:
            files = _images(folder := folders[name] / str(severity), per_class)
            first = first or (folder, files.keys())
            _check_alike(first, (folder, files.keys()))
            conditions = {"corruption": name, "severity": severity}
            items += [_item(item_id, file, conditions) for item_id, file in files.items()]
    expression = call_expression("imagenet_c", root, **_stated(names, None if severities is None else steps, per_class))
    return Dataset(items, name=PUBLISHED_FILES, expression=expression)


def _chosen(noun: str, given: Any, known: Collection[Any]) -> list[Any]:
    """In the published order."""
    wanted = choices(given)
    for one in wanted or [given]:
        if one not in list(known):
            raise unknown(f"{noun} of ImageNet-C", one, known)
    return [one for one in known if one in wanted]


def _stated(corruptions: Any, severities: Any, per_class: Any) -> dict[str, Any]:
    options = {"corruptions": corruptions, "severities": severities, "per_class": per_class and int(per_class)}
    return {name: value for name, value in options.items() if value}


@explaining_permissions()
def _corruption_folders(place: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for folder in _search(as_folder(place), _DEEPEST) if place.exists() else ():
        if (other := found.setdefault(folder.name, folder)) != folder:
            raise InputError(f"There are two folders of {folder.name}: {other} and {folder}. Name a root with one.")
    if not found:
        state = f"holds no {_LAYOUT}" if place.exists() else "does not exist"
        raise MissingData(
            f"ImageNet-C was not found: {place} {state}. Get it from https://github.com/hendrycks/robustness and "
            "unpack its archives there, or name its folder. "
            "To corrupt images of your own, use vt.degradations.imagenet_c()."
        )
    return {name: found[name] for name in ALEXNET_ERRORS if name in found}


def _search(folder: Path, depth: int) -> Iterator[Path]:
    if folder.name in ALEXNET_ERRORS:
        yield folder
    elif depth:
        for name in _names_in(folder):
            if (below := folder / name).is_dir():
                yield from _search(below, depth - 1)


@explaining_permissions()
def _images(folder: Path, per_class: int | None) -> dict[str, Path]:
    """Only the files that are kept become paths, since the whole set has millions."""
    files = []
    for name in _names_in(folder) if folder.is_dir() else ():
        if (inner := folder / name).is_dir():
            files += [inner / own for own in list(filter(_is_image, _names_in(inner)))[:per_class]]
        elif _is_image(name):
            raise InputError(f"{inner} is not in the folder of a class. Lay the files out as {_LAYOUT}.")
    if not files:
        raise MissingData(f"{folder} {'holds no images' if folder.is_dir() else 'does not exist'}. {_UNPACK_AGAIN}")
    return {file_id(file, folder): file for file in files}


def _names_in(folder: Path) -> list[str]:
    return sorted(name for name in os.listdir(folder) if name[0] != "." and name != "__MACOSX")  # noqa: PTH208


def _is_image(name: str) -> bool:
    return name[name.rfind(".") :].lower() in IMAGE_SUFFIXES


def _check_alike(first: tuple[Path, Collection[str]], second: tuple[Path, Collection[str]]) -> None:
    """An archive that was cut short would otherwise change the scores in silence."""
    for (whole, all_ids), (folder, ids) in ((first, second), (second, first)):
        if lacking := [item_id for item_id in all_ids if item_id not in ids]:
            raise MissingData(
                f"{folder} lacks {counted(len(lacking), 'image')} of {whole} ({listing(lacking, 3)}). {_UNPACK_AGAIN}"
            )


def _item(item_id: str, file: Path, conditions: dict[str, Any]) -> Item:
    image = partial(read_image, file, color="rgb")
    return Item(item_id, image=image, label=file.parent.name, conditions=conditions, sources=[file])
