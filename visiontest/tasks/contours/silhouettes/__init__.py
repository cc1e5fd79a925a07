"""Silhouettes drawn in code, so that they need no download and carry no licence."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from visiontest.core.arrays import Mask
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.core.seeds import rng_for
from visiontest.tasks.contours.silhouettes.figures import FIGURES
from visiontest.tasks.contours.silhouettes.pen import Pen

_MEMBERS = 20
_SIZE = 160
# Raise this whenever a drawing changes: it is what tells a baseline.
_VERSION = 1


def silhouettes() -> Dataset:
    """30 classes of 20 shapes, white on black, 160×160, each with its `mask`.

    They are drawn in code, so nothing is downloaded, and are the same for every seed. Members differ in pose and
    proportion. Some classes are near neighbors, such as horse, dog and camel.

    Returns
    -------
    Dataset
        600 labelled items. `metadata["group"]` is `tool`, `animal`, `vessel`, `letter` or `object`.

    Examples
    --------
    >>> shapes = vt.datasets.silhouettes()
    >>> len(shapes), len(shapes.one_per_class())
    (600, 30)
    >>> horse = shapes["horse-1"]
    >>> horse.label, horse.metadata["group"], horse.truth["mask"].shape
    ('horse', 'animal', (160, 160))
    """
    items = [
        Item(
            f"{label}-{member}",
            image=partial(_image, group, label, member),
            label=label,
            truth={"mask": partial(_mask, group, label, member)},
            metadata={"group": group},
            sources=[f"silhouettes {_VERSION} {label} {member}"],
        )
        for group, figures in FIGURES.items()
        for label in figures
        for member in range(1, _MEMBERS + 1)
    ]
    return Dataset(items, name="silhouettes", expression="vt.datasets.silhouettes()")


def _mask(group: str, label: str, member: int) -> Mask:
    pen = Pen(rng_for(0, "silhouettes", label, member))
    FIGURES[group][label](pen)
    return pen.render(_SIZE)


def _image(group: str, label: str, member: int) -> NDArray[np.uint8]:
    return _mask(group, label, member) * np.uint8(255)
