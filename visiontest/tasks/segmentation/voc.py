"""PASCAL VOC, of Everingham, Van Gool, Williams, Winn and Zisserman."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from visiontest.base.errors import InputError, MissingData, listing, unknown
from visiontest.base.run import current_run
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.datasets.class_coding import class_coding
from visiontest.datasets.locate import call_expression, locate
from visiontest.datasets.truth_files import truth_loaders
from visiontest.formats.files import list_files
from visiontest.formats.images import read_image
from visiontest.formats.text import read_text
from visiontest.kinds.class_map import CLASS_NAMES, IGNORED_VALUES, VOID

# In the order of their numbers in the class maps.
CLASSES = (
    *("background", "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow"),
    *("diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train", "tvmonitor"),
)
_CODING = class_coding(CLASSES, VOID)


class _Truth(NamedTuple):
    """One kind of truth. `lists` is its folder in `ImageSets`; `loaders(file, image)` gives an item's entries."""

    lists: str
    folder: str
    suffix: str
    loaders: Callable[[Path, Path], dict[str, Callable[[], Any]]]
    metadata: dict[str, Any]


def _class_map_loaders(file: Path, image: Path) -> dict[str, Callable[[], Any]]:
    return truth_loaders({"class_map": [file]}, image, _CODING)


_TRUTHS = {
    "class_map": _Truth(
        "Segmentation",
        "SegmentationClass",
        ".png",
        _class_map_loaders,
        {CLASS_NAMES: dict(enumerate(CLASSES)), IGNORED_VALUES: [VOID]},
    ),
}


def voc(root: str | Path | None = None, split: str = "val", truth: str = "class_map") -> Dataset:
    """One split of PASCAL VOC, photographs of twenty kinds of object.

    It is by Everingham, Van Gool, Williams, Winn and Zisserman, "The PASCAL Visual Object Classes (VOC) Challenge".

    Parameters
    ----------
    root : str or Path, optional
        The publisher's folder or archive, of one year. By default `voc2012/` in the data folder, which `--vision-data`
        or `VISIONTEST_DATA` names.
    split : str
        The name of a list in `ImageSets`, such as `"train"`, `"val"` or `"trainval"`.
    truth : {"class_map"}
        Which truth to read. Each has its own lists of images.

    Returns
    -------
    Dataset
        The truth `class_map` has the classes 0 to 20, which `metadata["class_names"]` names, and 255 where
        `ignored_pixels` is true.

    Raises
    ------
    MissingData
        If the data is not there, or a listed image has no file.
    """
    if truth not in _TRUTHS:
        raise unknown("truth of VOC", truth, _TRUTHS)
    kind = _TRUTHS[truth]
    top = locate("voc2012", root, lambda folder: all((folder / part).is_dir() for part in (kind.folder, "ImageSets")))
    years = sorted(folder.name for folder in top.parent.glob("VOC20[01][0-9]"))
    if top.name in years and len(years) > 1 and (root is None or Path(root).expanduser().resolve() != top.resolve()):
        raise InputError(f"{top.parent} holds {listing(years)}. Give the folder of one year as root.")
    items = []
    for item_id, place in _listed(top / "ImageSets" / kind.lists, split).items():
        image, file = top / "JPEGImages" / f"{item_id}.jpg", top / kind.folder / f"{item_id}{kind.suffix}"
        if missing := [path for path in (image, file) if not path.is_file()]:
            raise MissingData(f"{place} lists {item_id!r}, and {missing[0]} does not exist. Unpack VOC again.")
        entries, load = kind.loaders(file, image), partial(read_image, image, color="rgb")
        items.append(Item(item_id, image=load, truth=entries, metadata=kind.metadata, sources=[image, file]))
    # The folder is not named after this function, as `call_expression` would take it to be.
    root = top if root is None and current_run().settings.data else root
    return Dataset(items, name=f"voc {split}", expression=call_expression("voc", root, split=split, truth=truth))


def _listed(folder: Path, split: str) -> dict[str, str]:
    """Each id, with the file and line that it stands in."""
    lists = {path.stem: path for path in list_files(folder, {".txt"})} if folder.is_dir() else {}
    if split not in lists:
        # Those with an underscore are for one class each.
        splits = listing(name for name in lists if "_" not in name)
        raise MissingData(f"{folder} has no list {split}.txt. Its splits are: {splits}.")
    lines = enumerate(read_text(lists[split]).splitlines(), 1)
    return {line.strip(): f"{lists[split]}, line {number}," for number, line in lines if line.strip()}
