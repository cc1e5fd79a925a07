"""BSDS500, of Arbeláez, Maire, Fowlkes and Malik: photographs, each segmented by several people."""

from functools import partial
from pathlib import Path

import numpy as np

from visiontest.base.errors import MissingData, listing, unknown
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.datasets.berkeley_truth import read_berkeley_truth
from visiontest.datasets.locate import call_expression, locate
from visiontest.formats.files import list_files
from visiontest.formats.images import IMAGE_SUFFIXES, read_image

_SPLITS = ("train", "val", "test")
_FOLDERS = ("images", "groundTruth")


def bsds500(root: str | Path | None = None, split: str = "test") -> Dataset:
    """One split of BSDS500, Berkeley's photographs that were each segmented by several people.

    It is by Arbeláez, Maire, Fowlkes and Malik, "Contour Detection and Hierarchical Image Segmentation".

    Parameters
    ----------
    root : str or Path, optional
        The publisher's folder or archive. By default `bsds500/` in the data folder, which `--vision-data` or
        `VISIONTEST_DATA` names.
    split : {"train", "val", "test"}
        Which part to read.

    Returns
    -------
    Dataset
        The truths `boundaries` (Boolean) and `segmentations` (labels from 1) are lists with a map for each annotator.

    Raises
    ------
    MissingData
        If the data is not there. Running pytest with `--vision-download` fetches it.
    """
    if split not in _SPLITS:
        raise unknown("split of BSDS500", split, _SPLITS)
    top = locate("bsds500", root, lambda folder: all((folder / part / split).is_dir() for part in _FOLDERS))
    images, truths = (top / part / split for part in _FOLDERS)
    image_of = {path.stem: path for path in list_files(images, IMAGE_SUFFIXES)}
    truth_of = {path.stem: path for path in list_files(truths, frozenset({".mat"}))}
    for place, missing in ((truths, image_of.keys() - truth_of.keys()), (images, truth_of.keys() - image_of.keys())):
        if missing:
            raise MissingData(f"{place} has no file for {listing(sorted(missing), 5)}. Unpack BSDS500 again.")
    items = [
        Item(
            item_id,
            image=partial(read_image, image_of[item_id]),
            truth={
                "boundaries": partial(read_berkeley_truth, truth_of[item_id], "boundaries", np.bool_),
                "segmentations": partial(read_berkeley_truth, truth_of[item_id], "segmentations", np.uint16),
            },
            sources=[image_of[item_id], truth_of[item_id]],
        )
        for item_id in sorted(image_of)
    ]
    return Dataset(items, name=f"bsds500 {split}", expression=call_expression("bsds500", root, split=split))
