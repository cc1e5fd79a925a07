"""A dataset at several resolutions, with its truth rescaled too."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visiontest.base.errors import InputError, listing
from visiontest.base.limits import MAX_PIXELS
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.item import Item
from visiontest.core.where import choices, is_number

Shape = tuple[int, int]

_MAPS = ("boundaries", "segmentations", "mask")
_COORDINATES = ("points", "boxes", "lines")
_VERSION = 1


def at_resolutions(dataset: Dataset, resolutions: Iterable[int], /, *, edge_value: float | None = None) -> Dataset:
    """Every item with its longer side at each of these numbers of pixels, as the condition `resolution`.

    Images are smoothed before they shrink. `boundaries` are redrawn, unbroken and one pixel wide; `mask` and
    `segmentations` take the nearest label; `points`, `boxes` and `lines` move with the pixels. Other truth is left out.

    edge_value: the gray value of edges, where boundary maps are not simply 0 for no edge and one value for edges.
    """
    dataset, sizes = as_dataset(dataset), list(choices(resolutions))
    whole = all(is_number(size) and 2 <= size <= MAX_PIXELS**0.5 and size % 1 == 0 for size in sizes)
    if not (sizes and whole and len(set(sizes)) == len(sizes)):
        raise InputError(
            f"The resolutions {listing(sizes)} are not different whole numbers from 2 to {MAX_PIXELS**0.5:.0f}. "
            "Give the longer side in pixels, as in [120, 240, 480]."
        )
    sizes = list(map(int, sizes))
    for item in dataset:
        if "resolution" in item.conditions:
            raise InputError(f"Item {item.id!r} has a resolution already. Rescale the dataset that it came from.")
        if not item.has_image:
            raise InputError(f"Item {item.id!r} has no image, so it has no resolution. Use a dataset of images.")
    option = "" if edge_value is None else f", edge_value={edge_value!r}"
    return Dataset(
        (_rescaled(item, size, edge_value) for item in dataset for size in sizes),
        name=dataset.name,
        expression=f"vt.degradations.at_resolutions({dataset.expression}, {sizes}{option})",
    )


def _rescaled(item: Item, size: int, edge_value: float | None) -> Item:
    keys = [key for key in item.truth if key in _MAPS + _COORDINATES]
    return Item(
        item.id,
        image=partial(_image, item, size),
        label=item.label,
        truth={key: partial(_truth, item, key, size, edge_value) for key in keys},
        metadata=item.metadata,
        conditions={**item.conditions, "resolution": size},
        sources=[item.fingerprint, f"at_resolutions {_VERSION} {size} {edge_value}"],
    )


def _new_shape(shape: tuple[int, ...], size: int) -> Shape:
    height, width = (max(1, round(side * size / max(shape[:2]))) for side in shape[:2])
    return height, width


def _image(item: Item, size: int) -> NDArray[Any]:
    from skimage.transform import resize

    image = item.image
    shape = _new_shape(image.shape, size)
    if shape == image.shape[:2]:
        return image
    resized = resize(image.astype(float), shape, order=1, mode="edge", anti_aliasing=size < max(image.shape[:2]))
    return (resized if image.dtype.kind == "f" else np.rint(resized)).astype(image.dtype)


def _truth(item: Item, key: str, size: int, edge_value: float | None) -> Any:
    old, truth = item.image.shape[:2], item.truth[key]
    new = _new_shape(old, size)
    if key in _COORDINATES:
        points = np.asarray(truth, float)
        return _moved(points.reshape(-1, 2), old[::-1], new[::-1]).reshape(points.shape)
    redraw: Callable[[NDArray[Any], Shape], NDArray[Any]] = _nearest
    if key == "boundaries":
        redraw = partial(_boundaries, edge_value=edge_value, item_id=item.id)

    def rescale(values: Any) -> NDArray[Any]:
        if np.shape(values) != old:
            raise InputError(
                f"The {key} of item {item.id!r} have shape {np.shape(values)}, and its image {old}. "
                "Save the truth at the image's size."
            )
        return np.asarray(values) if new == old else redraw(np.asarray(values), new)

    return [rescale(part) for part in truth] if len(truth) and np.ndim(truth[0]) >= 2 else rescale(truth)


def _moved(points: NDArray[Any], old: Any, new: Any) -> NDArray[np.float64]:
    return (points + 0.5) * np.divide(new, old) - 0.5


def _nearest(labels: NDArray[Any], shape: Shape) -> NDArray[Any]:
    rows, columns = ((2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(labels.shape, shape, strict=True))
    return labels[np.ix_(rows, columns)]


def _boundaries(truth: NDArray[Any], shape: Shape, *, edge_value: float | None, item_id: str) -> NDArray[Any]:
    if edge_value is None:
        edges = truth != 0
        if len(np.unique(truth[edges])) > 1 or edges.mean() > 0.5:
            raise InputError(
                f"The boundaries of item {item_id!r} hold {listing(np.unique(truth).tolist(), 5)}, and are not "
                "lines of one value on 0. Name the value of edges with edge_value=."
            )
        return _redrawn(edges, shape).astype(truth.dtype) * truth.max()
    from scipy.ndimage import distance_transform_edt

    edges = truth == edge_value
    beside = distance_transform_edt(edges, return_distances=False, return_indices=True)
    rescaled = _nearest(truth[tuple(beside)], shape)
    rescaled[_redrawn(edges, shape)] = edge_value
    return rescaled


def _redrawn(edges: NDArray[np.bool_], shape: Shape) -> NDArray[np.bool_]:
    """Each edge pixel at its new place, joined to its neighbors. Resampling the map would break or thicken lines."""
    from skimage.morphology import thin

    points, padded = np.argwhere(edges), np.pad(edges, 1)
    places, (y, x) = [points.astype(float)], points.T + 1
    between = np.linspace(0, 1, int(max(np.divide(shape, edges.shape))) + 2)[1:-1, None, None]
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
        joined = padded[y + down, x + right]
        if down and right:
            # A diagonal beside a corner would close a small triangle.
            joined &= ~padded[y + down, x] & ~padded[y, x + right]
        places.append((points[joined] + between * np.array([down, right])).reshape(-1, 2))
    drawn = np.zeros(shape, bool)
    drawn[tuple(np.floor(_moved(np.vstack(places), edges.shape, shape) + 0.5).astype(int).T)] = True
    return thin(drawn)
