"""A dataset at several resolutions, with its truth rescaled too."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, listing
from visiontest.core.arrays import Array
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.item import Item
from visiontest.core.transform import Transform
from visiontest.core.where import choices
from visiontest.degradations.resizing import LONGEST_SIDE, Size, at_another_size, is_side, resized_homography, scaling
from visiontest.kinds.by_name import move_truth
from visiontest.kinds.class_map import IGNORED_PIXELS
from visiontest.kinds.label_map import each_map

_MAPS = ("boundaries", "segmentations", "mask", "class_map", IGNORED_PIXELS)
_OTHERS = ("points", "boxes", "instances", "lines", "classes", "flow", "disparity", "homography")
_VERSION = 1


def at_resolutions(dataset: Dataset, resolutions: Iterable[int], /, *, edge_value: float | None = None) -> Dataset:
    """Make a dataset with every item at several resolutions, and its truth rescaled too.

    Images are smoothed before they shrink. `boundaries` are redrawn, unbroken and one pixel wide; `mask`, `class_map`,
    `ignored_pixels` and `segmentations` take the nearest label; `points`, `boxes`, `instances` and `lines` move with
    the pixels; `flow`, `disparity` and `homography` scale with them; and `classes` stay. Other truth is left out.

    Parameters
    ----------
    dataset : Dataset
        Its items must have images, and no condition `resolution` yet.
    resolutions : iterable of int
        The lengths of the longer side, in pixels. The aspect ratio stays.
    edge_value : float, optional
        The gray value of edges, where boundary maps are not simply 0 for no edge and one value for edges.

    Returns
    -------
    Dataset
        Each id once for each length, which is its condition `resolution`. An item is rescaled when it is read.

    Examples
    --------
    >>> dataset = vt.datasets.from_arrays([np.zeros((40, 80), np.uint8)])
    >>> [(item.conditions, item.image.shape) for item in vt.degradations.at_resolutions(dataset, [20, 160])]
    [({'resolution': 20}, (10, 20)), ({'resolution': 160}, (80, 160))]
    """
    dataset, sizes = as_dataset(dataset), list(choices(resolutions))
    if not (sizes and all(is_side(size, 2) for size in sizes) and len(set(sizes)) == len(sizes)):
        raise InputError(
            f"The resolutions {listing(sizes)} are not different whole numbers from 2 to {LONGEST_SIDE}. "
            "Give the longer side in pixels, as in [120, 240, 480]."
        )
    sizes = list(map(int, sizes))
    for item in dataset:
        if "resolution" in item.conditions:
            raise InputError(f"Item {item.id!r} has a resolution already. Rescale the dataset that it came from.")
    option = "" if edge_value is None else f", edge_value={edge_value!r}"
    rescaled_set = Dataset(
        (_rescaled(item, size, edge_value) for item in dataset for size in sizes),
        name=dataset.name,
        expression=f"vt.degradations.at_resolutions({dataset.expression}, {sizes}{option})",
    )
    return rescaled_set._labelled_from(dataset._label_source)


def _rescaled(item: Item, size: int, edge_value: float | None) -> Item:
    truth = {key: partial(_truth, item, key, size, edge_value) for key in item.truth if key in _MAPS + _OTHERS}
    recipe = f"at_resolutions {_VERSION} {size} {edge_value}"
    return at_another_size(item, partial(_image, size), truth, recipe, resolution=size)


def _new_shape(shape: tuple[int, ...], size: int) -> Size:
    height, width = (max(1, round(side * size / max(shape[:2]))) for side in shape[:2])
    return height, width


def _image(size: int, image: Array) -> Array:
    from skimage.transform import resize

    shape = _new_shape(image.shape, size)
    if shape == image.shape[:2]:
        return image
    resized = resize(image.astype(float), shape, order=1, mode="edge", anti_aliasing=size < max(image.shape[:2]))
    return (resized if image.dtype.kind == "f" else np.rint(resized)).astype(image.dtype)


def _truth(item: Item, key: str, size: int, edge_value: float | None) -> Any:
    if key == "homography":
        return resized_homography(item, lambda shape: scaling(shape, _new_shape(shape, size)))
    old, truth = item.image.shape[:2], item.truth[key]
    new = _new_shape(old, size)
    warp = scaling(old, new)
    if key not in _MAPS:
        return move_truth(truth, key, warp, old, new)

    def rescaled(values: Any) -> Array:
        if np.shape(values) != old:
            raise InputError(
                f"The {key} of item {item.id!r} have shape {np.shape(values)}, and its image {old}. "
                "Save the truth at the image's size."
            )
        if key == "boundaries":
            return _boundaries(values, warp, new, edge_value, item.id)
        return move_truth(values, key, warp, old, new)

    maps = list(map(rescaled, each_map(truth)))
    return maps if np.ndim(truth[0]) >= 2 else maps[0]


def _boundaries(truth: Array, warp: Transform, shape: Size, edge_value: float | None, item_id: str) -> Any:
    from scipy.ndimage import distance_transform_edt

    if edge_value is None:
        edges = truth != 0
        if len(np.unique(truth[edges])) > 1 or edges.mean() > 0.5:
            raise InputError(
                f"The boundaries of item {item_id!r} hold {listing(np.unique(truth).tolist(), 5)}, and are not "
                "lines of one value on 0. Name the value of edges with edge_value=."
            )
        regions, edge_value = np.zeros(shape, truth.dtype), truth.max()
    else:
        edges = truth == edge_value
        beside = distance_transform_edt(edges, return_distances=False, return_indices=True)
        regions = move_truth(truth[tuple(beside)], "mask", warp, truth.shape, shape)
    if edges.any():
        regions[move_truth(edges, "boundaries", warp, edges.shape, shape)] = edge_value
    return regions
