"""PASCAL VOC, of Everingham, Van Gool, Williams, Winn and Zisserman."""

from functools import partial
from pathlib import Path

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
from visiontest.tasks.detection.voc_objects import annotated_items

# In the order of their numbers in the class maps.
CLASSES = (
    *("background", "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow"),
    *("diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa", "train", "tvmonitor"),
)
_CODING = class_coding(CLASSES, VOID)
# For each truth: its folder in `ImageSets`, its own folder, and the suffix of its files.
_LAYOUTS = {"class_map": ("Segmentation", "SegmentationClass", ".png"), "instances": ("Main", "Annotations", ".xml")}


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
    truth : {"class_map", "instances"}
        Which truth to read. Each has its own lists of images.

    Returns
    -------
    Dataset
        The truth `class_map` has the classes 0 to 20, which `metadata["class_names"]` names, and 255 where
        `ignored_pixels` is true. The truth `instances` is a dict of `boxes`, `labels`, `difficult`, and the `names`
        of all labels: VOC's 1 to 20, or for other classes their sorted names from 0.

    Raises
    ------
    MissingData
        If the data is not there, or a listed image has no file.
    """
    if truth not in _LAYOUTS:
        raise unknown("truth of VOC", truth, _LAYOUTS)
    lists, folder, suffix = _LAYOUTS[truth]
    top = locate("voc2012", root, lambda place: all((place / part).is_dir() for part in (folder, "ImageSets")))
    years = sorted(year.name for year in top.parent.glob("VOC20[01][0-9]"))
    if top.name in years and len(years) > 1 and (root is None or Path(root).expanduser().resolve() != top.resolve()):
        raise InputError(f"{top.parent} holds {listing(years)}. Give the folder of one year as root.")
    files = {}
    for item_id, place in _listed(top / "ImageSets" / lists, split).items():
        files[item_id] = top / "JPEGImages" / f"{item_id}.jpg", top / folder / f"{item_id}{suffix}"
        if missing := [path for path in files[item_id] if not path.is_file()]:
            raise MissingData(f"{place} lists {item_id!r}, and {missing[0]} does not exist. Put it there.")
    items = annotated_items(files, CLASSES) if truth == "instances" else [_mapped(i, *own) for i, own in files.items()]
    # The folder is not named after this function, as `call_expression` would take it to be.
    root = top if root is None and current_run().settings.data else root
    return Dataset(items, name=f"voc {split}", expression=call_expression("voc", root, split=split, truth=truth))


def _mapped(item_id: str, image: Path, file: Path) -> Item:
    return Item(
        item_id,
        image=partial(read_image, image, color="rgb"),
        truth=truth_loaders({"class_map": [file]}, image, _CODING),
        metadata={CLASS_NAMES: dict(enumerate(CLASSES)), IGNORED_VALUES: [VOID]},
        sources=[image, file],
    )


def _listed(folder: Path, split: str) -> dict[str, str]:
    """Each id, with the file and line that it stands in."""
    lists = {path.stem: path for path in list_files(folder, {".txt"})} if folder.is_dir() else {}
    if split not in lists:
        # Those with an underscore are for one class each.
        splits = listing(name for name in lists if "_" not in name)
        raise MissingData(f"{folder} has no list {split}.txt. Its splits are: {splits}.")
    lines = enumerate(read_text(lists[split]).splitlines(), 1)
    return {line.strip(): f"{lists[split]}, line {number}," for number, line in lines if line.strip()}
