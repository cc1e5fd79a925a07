"""Cityscapes, of Cordts and others: street scenes with fine class maps."""

from functools import partial
from pathlib import Path

import numpy as np

from visiontest.base.errors import InputError, MissingData, listing, unknown
from visiontest.core.arrays import Array, Mask
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.datasets.locate import call_expression, locate
from visiontest.formats.files import list_files
from visiontest.formats.images import read_image, read_map
from visiontest.kinds.class_map import CLASS_NAMES, IGNORED_PIXELS, IGNORED_VALUES, VOID, values_in
from visiontest.tasks.segmentation.class_list import CLASS_GROUPS, INSTANCE_CLASSES, INSTANCE_WEIGHTS, LABEL_IDS

# The scored classes in the order of their train ids, each with its label id and its group.
_CLASSES = {
    "road": (7, "flat"),
    "sidewalk": (8, "flat"),
    "building": (11, "construction"),
    "wall": (12, "construction"),
    "fence": (13, "construction"),
    "pole": (17, "object"),
    "traffic light": (19, "object"),
    "traffic sign": (20, "object"),
    "vegetation": (21, "nature"),
    "terrain": (22, "nature"),
    "sky": (23, "sky"),
    "person": (24, "human"),
    "rider": (25, "human"),
    "car": (26, "vehicle"),
    "truck": (27, "vehicle"),
    "bus": (28, "vehicle"),
    "train": (31, "vehicle"),
    "motorcycle": (32, "vehicle"),
    "bicycle": (33, "vehicle"),
}
# The mean pixels of an instance, as the publisher's evaluation has them.
_MEAN_SIZES = {
    "person": 3462.4756337644,
    "rider": 3930.4788056518,
    "car": 12794.0202738185,
    "truck": 27855.1264367816,
    "bus": 35732.1511111111,
    "train": 67583.7075812274,
    "motorcycle": 6298.7200839748,
    "bicycle": 4672.3249222261,
}
_LABELS = range(34)
_TRAIN_IDS = {label: number for number, (label, _) in enumerate(_CLASSES.values())}
_METADATA = {
    CLASS_NAMES: dict(enumerate(_CLASSES)),
    IGNORED_VALUES: [VOID],
    LABEL_IDS: {label: _TRAIN_IDS.get(label) for label in _LABELS},
    CLASS_GROUPS: {number: group for number, (_, group) in enumerate(_CLASSES.values())},
    INSTANCE_CLASSES: [list(_CLASSES).index(name) for name in _MEAN_SIZES],
}
_SPLITS = ("train", "val")
_ENDING = "_gtFine_labelIds.png"
# An instance's number is its label id times this, plus a count.
_PER_LABEL = 1000


def cityscapes(root: str | Path | None = None, split: str = "val") -> Dataset:
    """One split of Cityscapes, street scenes with the 19 classes that its benchmark scores.

    It is by Cordts and others, "The Cityscapes Dataset for Semantic Urban Scene Understanding".

    Parameters
    ----------
    root : str or Path, optional
        The folder that holds `gtFine` and `leftImg8bit`. By default `cityscapes/` in the data folder, which
        `--vision-data` or `VISIONTEST_DATA` names. To score saved outputs, `gtFine` is enough.
    split : {"train", "val"}
        Which part to read. The truth of `test` is not public.

    Returns
    -------
    Dataset
        An item's id is its image's name, such as `aachen_000000_000019_leftImg8bit`. The truth `class_map` has the
        train ids 0 to 18, and 255 where `ignored_pixels` is true; `instance_weights` is each pixel's weight in iIoU.
        `metadata` has the `city`, the `class_names`, and `label_ids`, which is `classes=` for outputs in label ids.

    Raises
    ------
    MissingData
        If the data is not there, or once an image is needed that has no file.
    """
    if split not in _SPLITS:
        raise unknown("split of Cityscapes with public truth", split, _SPLITS)
    top = locate("cityscapes", root, lambda folder: (folder / "gtFine" / split).is_dir())
    truths, images = top / "gtFine" / split, top / "leftImg8bit" / split
    maps = {path.name.removesuffix(_ENDING): path for path in list_files(truths) if path.name.endswith(_ENDING)}
    pictured = list_files(images, {".png"}) if images.is_dir() else []
    missing = sorted({path.stem.removesuffix("_leftImg8bit") for path in pictured} - maps.keys())
    if missing or not maps:
        lacking = f" for {listing(missing, 3)}" if missing else ""
        raise MissingData(f"{truths} has no *{_ENDING}{lacking}. Unpack gtFine_trainvaltest.zip again.")
    items = [
        _Frame(images / path.parent.relative_to(truths) / f"{name}_leftImg8bit.png", path)
        for name, path in maps.items()
    ]
    return Dataset(items, name=f"cityscapes {split}", expression=call_expression("cityscapes", root, split=split))


class _Frame(Item):
    """Saved outputs need no image, so one that is missing is an error only when it is read."""

    def __init__(self, image: Path, labels: Path) -> None:
        instances = labels.with_name(labels.name.replace("labelIds", "instanceIds"))
        truth = {"class_map": partial(_train_ids, labels), IGNORED_PIXELS: partial(_ignored, labels)}
        super().__init__(
            image.stem,
            image=partial(read_image, image) if image.is_file() else None,
            truth=truth | ({INSTANCE_WEIGHTS: partial(_weights, instances)} if instances.is_file() else {}),
            metadata={"city": labels.name.partition("_")[0], **_METADATA},
            sources=[path for path in (image, labels, instances) if path.is_file()],
        )
        self._file = image

    @property
    def image(self) -> Array:
        if not self.has_image:
            raise MissingData(
                f"{self._file} does not exist. Unpack leftImg8bit_trainvaltest.zip beside gtFine, leave the item out, "
                "or score saved outputs with vt.Precomputed."
            )
        return super().image


def _train_ids(path: Path) -> Array:
    labels = read_map(path, indices=True)
    if labels.ndim != 2 or labels.max() >= len(_LABELS):
        strangers = "colors" if labels.ndim != 2 else listing([n for n in values_in(labels) if n not in _LABELS], 5)
        raise InputError(f"{path} holds {strangers}, and label ids run from 0 to 33. Restore the publisher's file.")
    return np.array([_TRAIN_IDS.get(label, VOID) for label in _LABELS], np.uint8).take(labels)


def _ignored(path: Path) -> Mask:
    return _train_ids(path) == VOID


def _weights(path: Path) -> Array:
    """The mean size of an instance of the pixel's class over that of its own instance; 0 outside instances."""
    instances = read_map(path, indices=True)
    sizes = np.bincount(instances.ravel(), minlength=len(_LABELS) * _PER_LABEL)
    means = np.zeros(len(sizes))
    for name, mean in _MEAN_SIZES.items():
        first = _CLASSES[name][0] * _PER_LABEL
        means[first : first + _PER_LABEL] = mean
    return (means / np.maximum(sizes, 1)).astype(np.float32).take(instances)
