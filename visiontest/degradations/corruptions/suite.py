"""The fifteen corruptions with their constants, as degradations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, unknown
from visiontest.core.arrays import Array
from visiontest.degradations.corruptions import blur, digital, elastic, noise, weather
from visiontest.degradations.corruptions.frost import FrostPhotographs
from visiontest.degradations.corruptions.levels import truncated
from visiontest.degradations.degradation import Degradation, Degraded
from visiontest.degradations.pixels import Rng, as_bytes, from_bytes
from visiontest.kinds import image as images

SEVERITIES = (1, 2, 3, 4, 5)
# Raise it when any corruption's bytes change, so that baselines notice.
_VERSION = 1
_FINAL_QUALITY = 85

# A function, and then each of its constants at the five severities.
Definition = tuple[Callable[..., Any], *tuple[Sequence[float], ...]]
_ELASTIC: dict[str, Definition] = {
    "original": (
        elastic.original,
        (2, 2, 0.05, 0.07, 0.12),
        (0.7, 0.08, 0.01, 0.01, 0.01),
        (0.1, 0.2, 0.02, 0.02, 0.02),
    ),
    "imagecorruptions": (elastic.of_imagecorruptions, (12.5, 16.25, 21.25, 25, 30)),
}
DEFINITIONS: dict[str, Definition] = {
    "gaussian_noise": (noise.gaussian_noise, (0.08, 0.12, 0.18, 0.26, 0.38)),
    "shot_noise": (noise.shot_noise, (60, 25, 12, 5, 3)),
    "impulse_noise": (noise.impulse_noise, (0.03, 0.06, 0.09, 0.17, 0.27)),
    "defocus_blur": (blur.defocus_blur, (3, 4, 6, 8, 10), (0.1, 0.5, 0.5, 0.5, 0.5)),
    "glass_blur": (blur.glass_blur, (0.7, 0.9, 1, 1.1, 1.5), (1, 2, 2, 3, 4), (2, 1, 3, 2, 2)),
    "motion_blur": (blur.motion_blur, (10, 15, 15, 15, 20), (3, 5, 8, 12, 15)),
    "zoom_blur": (blur.zoom_blur, (0.01, 0.01, 0.02, 0.02, 0.03), (12, 16, 11, 13, 11)),
    "snow": (
        weather.snow,
        (0.1, 0.2, 0.55, 0.55, 0.55),
        (3, 2, 4, 4.5, 2.5),
        (0.5, 0.5, 0.9, 0.85, 0.85),
        (10, 12, 12, 12, 12),
        (4, 4, 8, 8, 12),
        (0.8, 0.7, 0.7, 0.65, 0.55),
    ),
    "frost": (weather.frost, (1, 0.8, 0.7, 0.65, 0.6), (0.4, 0.6, 0.7, 0.7, 0.75)),
    "fog": (weather.fog, (1.5, 2, 2.5, 2.5, 3), (2, 2, 1.7, 1.5, 1.4)),
    "brightness": (weather.brightness, (0.1, 0.2, 0.3, 0.4, 0.5)),
    "contrast": (digital.contrast, (0.4, 0.3, 0.2, 0.1, 0.05)),
    "elastic_transform": _ELASTIC["original"],
    "pixelate": (digital.pixelate, (0.6, 0.5, 0.4, 0.3, 0.25)),
    "jpeg_compression": (digital.jpeg_compression, (25, 18, 15, 10, 7)),
}


@dataclass(frozen=True)
class Corruption:
    """The function of a degradation. Only the corruption that they concern has `elastic` or `photographs`."""

    name: str
    jpeg: bool
    elastic: str | None = None
    photographs: FrostPhotographs | None = None

    def __call__(self, image: Array, severity: int, *, rng: Rng) -> Degraded:
        function, *constants = self.definition
        planes, more = np.atleast_3d(image), [self.photographs] if self.photographs else []
        made = function(as_bytes(planes[..., :3]), rng, *(values[severity - 1] for values in constants), *more)
        made = made if isinstance(made, Degraded) else Degraded(made)
        pixels = truncated(made.image)
        if self.jpeg:
            pixels = digital.jpeg_compression(pixels, rng, _FINAL_QUALITY)
        colors = from_bytes(pixels, image.dtype)
        if planes.shape[2] == 4:
            colors = np.dstack([colors, images.move(planes[..., 3], made.transform, image.shape, image.shape)])
        return made._replace(image=colors.reshape(image.shape))

    @property
    def definition(self) -> Definition:
        return _ELASTIC[self.elastic] if self.elastic else DEFINITIONS[self.name]

    def recipe(self) -> dict[str, Any]:
        own = {"elastic": self.elastic, "photographs": self.photographs and self.photographs.digests}
        stated = {key: value for key, value in own.items() if value}
        return {"imagenet_c": self.name, "version": _VERSION, "jpeg": self.jpeg, **stated}

    def code(self) -> str:
        options = [f"frost={self.photographs.folder!r}"] if self.photographs else []
        options += [] if self.jpeg else ["jpeg=False"]
        options += [f"elastic={self.elastic!r}"] if self.elastic not in (None, "original") else []
        return f"vt.degradations.imagenet_c({', '.join(options)})[{self.name!r}]"


def imagenet_c(
    *, frost: str | Path | None = None, jpeg: bool = True, elastic: str = "original"
) -> dict[str, Degradation]:
    """The corruptions of ImageNet-C, for the `degradations=` of any protocol.

    They follow Hendrycks and Dietterich, Benchmarking Neural Network Robustness to Common Corruptions and
    Perturbations. They take images of any size, and work in 8 bits whatever the dtype. A result that has them all, at
    all five severities, also has their summaries: `mean_corruption_error` for classifiers, and else `<metric>_mpc` and
    `<metric>_rpc`, the mean and relative performance under corruption.

    Parameters
    ----------
    frost : str or Path, optional
        A folder with photographs of frost, of which the first five by name are used. Without it there are fourteen
        corruptions, and each summary's name ends in `_without_frost`.
    jpeg : bool
        End each corruption with a JPEG of quality 85, as the published files do. COCO-C has no such step.
    elastic : {"original", "imagecorruptions"}
        Which `elastic_transform`. The original moves pixels far, and the truth with them. That of the package
        imagecorruptions, which COCO-C uses, moves them a little and leaves the truth.

    Returns
    -------
    dict of str to Degradation
        By their published names. A strength is a severity, from 1 to 5.

    Raises
    ------
    MissingData
        If the folder `frost` does not exist.

    Examples
    --------
    At severity 1, four tenths of the contrast are kept:

    >>> corruptions = vt.degradations.imagenet_c(jpeg=False)
    >>> len(corruptions), corruptions["contrast"](np.uint8([[0, 200]]), 1).tolist()
    (14, [[60, 140]])
    """
    if elastic not in list(_ELASTIC):
        raise unknown("elastic transform", elastic, _ELASTIC)
    if not isinstance(jpeg, bool):
        raise InputError(f"jpeg={jpeg!r} is not True or False. It says whether to end with a JPEG of quality 85.")
    corruptions = {name: Corruption(name, jpeg) for name in DEFINITIONS}
    corruptions["elastic_transform"] = Corruption("elastic_transform", jpeg, elastic=elastic)
    if frost is None:
        del corruptions["frost"]
    else:
        corruptions["frost"] = Corruption("frost", jpeg, photographs=FrostPhotographs.read(frost))
    return {name: _as_degradation(corruption) for name, corruption in corruptions.items()}


def _as_degradation(corruption: Corruption) -> Degradation:
    degradation = Degradation(
        corruption,
        name=corruption.name,
        severities=SEVERITIES,
        unit="ImageNet-C's severity",
        bounds=(0, 5),
        integer=True,
        _code=corruption.code(),
    )
    object.__setattr__(degradation, "__doc__", corruption.definition[0].__doc__)
    return degradation
