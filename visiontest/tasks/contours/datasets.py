"""The public shape datasets, in their publishers' layouts."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visiontest.base.errors import InputError, MissingData
from visiontest.core.arrays import Array, Mask
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.datasets.label_tables import LabelTable
from visiontest.datasets.locate import call_expression, locate
from visiontest.formats.files import file_id, natural_key
from visiontest.formats.images import IMAGE_SUFFIXES, read_image

# The archive also holds two figures, `confusions` and `shapedata`, whose names have no number.
_MPEG7_NAME = re.compile(r"(.+)-[0-9]+")
_COIL_NAME = re.compile(r"(obj[0-9]+)__([0-9]+)")
_KIMIA216_NAME = re.compile(r"([A-Za-z]+)[-_]?[0-9]+")
_DEGREES_PER_POSE = 5
_KIMIA99_CLASSES = {
    "fish": r".*(fish|shark|herring|mullet).*",
    "rabbit": r".*(bunny|rabbit|cottontail).*",
    "airplane": r"(f1[56]|harrier|phantom|skyhawk).*",
    "greeble": r"[fm]gen.*",
    "tool": r"tool.*",
    "hand": r"hand.*",
    "person": r"dude.*",
    "quadruped": r"(calf|cat|cow|dog|donkey|fox)[0-9]+",
    "ray": r"kk[0-9]+",
}


def mpeg7(root: str | Path | None = None) -> Dataset:
    """MPEG-7 CE-Shape-1 part B (Latecki, Lakämper and Eckhardt): 70 classes of 20 silhouettes.

    Parameters
    ----------
    root : str or Path, optional
        The publisher's folder or archive. By default `mpeg7/` in the data folder, which `--vision-data` or
        `VISIONTEST_DATA` names.

    Returns
    -------
    Dataset
        1,400 labelled items, each with its `mask`. Every image is white on black; `rat-09`, which is stored the other
        way round, is inverted.

    Raises
    ------
    MissingData
        If the data is not there. Running pytest with `--vision-download` fetches it.
    """
    items = []
    for item_id, path in _find("mpeg7", root, _MPEG7_NAME.fullmatch, 1400).items():
        load = partial(_white_on_black if item_id == "rat-09" else _read_gray, path)
        label = item_id.rpartition("-")[0]
        items.append(Item(item_id, image=load, label=label, truth={"mask": partial(_light, load)}, sources=[path]))
    return Dataset(items, name="mpeg7", expression=call_expression("mpeg7", root))


def coil20(root: str | Path | None = None) -> Dataset:
    """COIL-20 (Nene, Nayar and Murase): gray images of 20 objects in 72 poses.

    Parameters
    ----------
    root : str or Path, optional
        The publisher's folder or archive. By default `coil20/` in the data folder, which `--vision-data` or
        `VISIONTEST_DATA` names.

    Returns
    -------
    Dataset
        1,440 items, labelled with their object, such as `obj1`. `metadata` has the number of the `pose`, and its
        `angle` in degrees.

    Raises
    ------
    MissingData
        If the data is not there. Running pytest with `--vision-download` fetches it.
    """
    items = []
    for item_id, path in _find("coil20", root, _COIL_NAME.fullmatch, 1440).items():
        label, _, pose = item_id.partition("__")
        metadata = {"pose": int(pose), "angle": int(pose) * _DEGREES_PER_POSE}
        items.append(Item(item_id, image=partial(_read_gray, path), label=label, metadata=metadata, sources=[path]))
    return Dataset(items, name="coil20", expression=call_expression("coil20", root))


def kimia99(root: str | Path | None = None) -> Dataset:
    """Kimia-99 (Sebastian, Klein and Kimia): 9 classes of 11 silhouettes, black on white.

    Parameters
    ----------
    root : str or Path, optional
        The publisher's folder or archive. By default `kimia99/` in the data folder, which `--vision-data` or
        `VISIONTEST_DATA` names.

    Returns
    -------
    Dataset
        99 labelled items, each with its `mask`. The classes come from a `labels.csv` beside the images where there is
        one, and else from what the names denote.

    Raises
    ------
    MissingData
        If the data is not there. The message says where to get it; it is never downloaded.
    """
    files = _find("kimia99", root, _kimia99_class, 99)
    table = next(iter(files.values())).with_name("labels.csv")
    if table.is_file():
        return _kimia("kimia99", root, files, LabelTable(table, files).labels().get)._labelled_from(table.name)
    return _kimia("kimia99", root, files, _kimia99_class)._labelled_from("the file names")


def kimia216(root: str | Path | None = None) -> Dataset:
    """Kimia-216 (Sebastian, Klein and Kimia): 18 classes of 12 silhouettes, black on white.

    Parameters
    ----------
    root : str or Path, optional
        The publisher's folder or archive. By default `kimia216/` in the data folder, which `--vision-data` or
        `VISIONTEST_DATA` names.

    Returns
    -------
    Dataset
        216 items, each with its `mask`. An item's label is its file's name without the number.

    Raises
    ------
    MissingData
        If the data is not there. The message says where to get it; it is never downloaded.
    """
    files = _find("kimia216", root, _KIMIA216_NAME.fullmatch, 216)
    return _kimia("kimia216", root, files, partial(_KIMIA216_NAME.sub, r"\1"))


def _kimia(name: str, root: str | Path | None, files: dict[str, Path], label_of: Callable[[str], Any]) -> Dataset:
    items = [
        Item(i, image=partial(_read_gray, p), label=label_of(i), truth={"mask": partial(_shape, p)}, sources=[p])
        for i, p in files.items()
    ]
    return Dataset(items, name=name, expression=call_expression(name, root))


def _kimia99_class(item_id: str) -> str | None:
    return next((label for label, pattern in _KIMIA99_CLASSES.items() if re.fullmatch(pattern, item_id)), None)


def _find(name: str, root: str | Path | None, belongs: Callable[[str], object], expected: int) -> dict[str, Path]:
    """The set's image files by id. A part of the set is refused, as its scores would pass for the whole's."""

    def images_in(folder: Path) -> list[Path]:
        images = (path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES)
        return [path for path in images if not path.name.startswith(".") and belongs(path.stem)]

    folder = locate(name, root, lambda candidate: bool(images_in(candidate)))
    paths = sorted(images_in(folder), key=lambda path: natural_key(path.stem))
    files = {file_id(path, folder): path for path in paths}
    if not len(files) == len(paths) == expected:
        raise (MissingData if len(paths) < expected else InputError)(
            f"{folder} holds {len(paths):,} images named like those of {name}, which has {expected:,}. "
            "Unpack the archive again into an empty folder, or read your own choice with vt.datasets.folder(path)."
        )
    return files


def _read_gray(path: Path) -> Array:
    """Conversions of these gray sets often have three equal channels."""
    image = read_image(path)
    return image if image.ndim == 2 else np.ascontiguousarray(image[..., 1])


def _shape(path: Path) -> Mask:
    from visiontest.tasks.contours.tracing import foreground, stretched_gray

    return foreground(stretched_gray(read_image(path)))


def _white_on_black(path: Path) -> NDArray[np.uint8]:
    return _shape(path) * np.uint8(255)


def _light(load: Callable[[], Array]) -> Mask:
    image = load()
    return image > image.max() // 2
