"""Pairs that need no download."""

from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np

from visiontest.base.errors import InputError, MissingData
from visiontest.core import sampling
from visiontest.core.arrays import Array, Floats, Mask, Shape
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.item import Item
from visiontest.core.seeds import rng_for
from visiontest.core.transform import Transform
from visiontest.core.where import is_number
from visiontest.formats.images import read_image
from visiontest.kinds.class_map import IGNORED_PIXELS
from visiontest.kinds.homography import corners

_VERSION = 1
# From a sixth on, the moved corners could fold the image over.
_MOST_MOTION = 0.15


def motorcycle() -> Dataset:
    """One stereo pair of 500×741 pixels, with true disparities from 7 to 60.

    It is from Scharstein et al., "High-Resolution Stereo Datasets with Subpixel-Accurate Ground Truth", at a quarter of
    its size. It comes with scikit-image, so nothing is downloaded.

    Returns
    -------
    Dataset
        Its one item has the truth `disparity`, which is NaN where it is unknown. Occluded pixels count.

    Examples
    --------
    >>> (pair,) = vt.datasets.motorcycle()
    >>> pair.image.shape, pair.second_image.shape, round(float(np.nanmax(pair.truth["disparity"])))
    ((500, 741, 3), (500, 741, 3), 60)
    """
    paths = [Path(str(files("skimage")), "data", f"motorcycle_{end}") for end in ("left.png", "right.png", "disp.npz")]
    if missing := [path for path in paths if not path.is_file()]:
        raise MissingData(f"{missing[0]} is missing from this copy of scikit-image. Install its wheel again with pip.")
    item = Item(
        "motorcycle",
        image=partial(read_image, paths[0]),
        second_image=partial(read_image, paths[1]),
        truth={"disparity": partial(_read_motorcycle_truth, paths[2])},
        metadata={"credit": "Scharstein et al., Middlebury 2014"},
        sources=paths,
    )
    return Dataset([item], name="motorcycle", expression="vt.datasets.motorcycle()")


def _read_motorcycle_truth(path: Path) -> Array:
    with np.load(path) as arrays:
        return np.nan_to_num(arrays["arr_0"], nan=np.nan, posinf=np.nan)


def warped_pairs(dataset: Dataset, /, *, motion: float = 0.05, seed: int = 0) -> Dataset:
    """Make a pair of each photograph, with exact flow and homography.

    The first image is the photograph without a margin as wide as the motion. The second shows it with each corner moved
    at random, so neither has a blank border. The scene is a plane: nothing is occluded, and the light stays.

    Parameters
    ----------
    dataset : Dataset
        Any images.
    motion : float
        The most that a corner moves along each axis, as a share of the photograph's shorter side; up to 0.15.
    seed : int
        Decides the movements. It is not the run's seed, so that the pairs stay the same.

    Returns
    -------
    Dataset
        With the same ids, labels and metadata. The only truths are `flow`, `homography`, and `ignored_pixels` for those
        that leave the frame. A pair is made when it is read.

    Examples
    --------
    >>> cat = vt.datasets.warped_pairs(vt.datasets.photos())["chelsea"]
    >>> cat.second_image.shape, cat.truth["flow"].shape, cat.truth["homography"].shape
    ((270, 421, 3), (270, 421, 2), (3, 3))
    """
    dataset = as_dataset(dataset)
    if not (is_number(motion) and 0 < motion <= _MOST_MOTION):
        raise InputError(f"motion={motion!r} is no share of the shorter side. Give one above 0, up to {_MOST_MOTION}.")
    items = []
    for source in dataset:
        if not source.has_image:
            raise InputError(f"Item {source.id!r} has no image to make a pair of. Use a dataset of images.")
        pair = _WarpedPair(source, float(motion), seed)
        item = Item(
            source.id,
            image=pair.first,
            second_image=pair.second,
            label=partial(getattr, source, "label"),
            truth={"flow": pair.flow, "homography": pair.homography, IGNORED_PIXELS: pair.leaving},
            metadata=source.metadata,
            conditions=source.conditions,
            sources=[partial(getattr, source, "fingerprint"), f"warped_pairs {_VERSION} {motion:.12g} {seed}"],
        )
        item._travels_loaded = source._travels_loaded
        items.append(item)
    # The default expression stands for whichever dataset the test holds.
    expression = f"vt.datasets.warped_pairs({dataset.expression}, motion={float(motion)}, seed={seed})"
    expression = expression if dataset.expression != "dataset" else "dataset"
    return Dataset(items, name=f"warped {dataset.name}", expression=expression)._labelled_from(dataset._label_source)


@dataclass
class _WarpedPair:
    source: Item
    motion: float
    seed: int
    # Kept, so that the truth needs no further reading of the photograph.
    _shape: Shape = ()

    def first(self) -> Array:
        photograph, margin, (height, width) = self._photograph(), *self._frame()
        return photograph[margin : margin + height, margin : margin + width].copy()

    def second(self) -> Array:
        photograph, margin, shape = self._photograph(), *self._frame()
        return (Transform(self.homography()) @ Transform.translation(-margin, -margin)).warp(photograph, shape)

    def homography(self) -> Floats:
        margin, shape = self._frame()
        targets = corners(shape) - 0.5
        sources = targets + rng_for(self.seed, "warped pair", self.source.id).uniform(-margin, margin, (4, 2))
        # Two equations for each corner, in the eight entries beside the last.
        equations = [
            row
            for (x, y), (u, v) in zip(sources, targets, strict=True)
            for row in ([x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y])
        ]
        entries = np.linalg.solve(equations, targets.ravel())
        # The solver's last bits depend on the machine, and the pixels must not.
        return np.append(entries.astype(np.float32), 1).astype(float).reshape(3, 3)

    def flow(self) -> Array:
        x, y, new_x, new_y = self._places()
        return np.stack([new_x - x, new_y - y], axis=-1, dtype=np.float32)

    def leaving(self) -> Mask:
        return ~sampling.inside(self._frame()[1], *self._places()[2:])

    def _places(self) -> tuple[Array, ...]:
        height, width = self._frame()[1]
        x, y = np.arange(width)[None, :], np.arange(height)[:, None]
        return x, y, *Transform(self.homography())._map(x, y)

    def _photograph(self) -> Array:
        photograph = self.source.image
        self._shape = photograph.shape[:2]
        return photograph

    def _frame(self) -> tuple[int, Shape]:
        """The margin, and the size of both images."""
        height, width = self._shape or self._photograph().shape[:2]
        if not (margin := int(self.motion * min(height, width) + 1e-9)):
            raise InputError(
                f"Item {self.source.id!r} is {height}×{width}, so motion={self.motion:g} is less than a pixel. "
                "Raise it, or use larger images."
            )
        return margin, (height - 2 * margin, width - 2 * margin)
