"""Superpixels through whichever OpenCV is installed."""

import math
from functools import cache
from typing import Any

import numpy as np

from visiontest.base.opencv import require_opencv
from visiontest.core.algorithm import Algorithm, Range
from visiontest.core.arrays import Array
from visiontest.tasks.superpixels.algorithms.common import DEFAULT_COUNT, as_rgb, reference
from visiontest.tasks.superpixels.algorithms.grid import grid_markers

_LEAST_SEED = 4


def opencv_slic(*, ruler: float | None = None) -> Algorithm:
    """OpenCV's SLIC superpixels. It needs OpenCV's contrib modules.

    A parameter that is left out keeps its default and may be tuned within its range. One that is given is fixed.

    Parameters
    ----------
    ruler : float, optional
        More gives squarer superpixels; 5 to 80, by default 10.

    Returns
    -------
    Algorithm
        `algorithm(image, n_segments=250)` gives a label map with about that many superpixels.
    """
    require_opencv("opencv_slic", contrib=True)
    return reference("opencv_slic", _slic, {"ruler": Range(5, 80, log=True)}, ruler=ruler)


def opencv_seeds(*, prior: int | None = None) -> Algorithm:
    """Van den Bergh et al.'s SEEDS superpixels. It needs OpenCV's contrib modules.

    A parameter that is left out keeps its default and may be tuned within its range. One that is given is fixed.

    Parameters
    ----------
    prior : int, optional
        More gives smoother outlines; 0 to 5, by default 2.

    Returns
    -------
    Algorithm
        `algorithm(image, n_segments=250)` gives a label map with about that many superpixels.
        It refuses a count at which they would be under 4 pixels, or over half the image, across.
    """
    require_opencv("opencv_seeds", contrib=True)
    return reference("opencv_seeds", _seeds, {"prior": Range(0, 5, integer=True)}, prior=prior)


def opencv_watershed() -> Algorithm:
    """Superpixels by Meyer's color watershed from a grid of markers. It needs OpenCV.

    It is the watershed of Neubert and Protzel, "Superpixel Benchmark and Comparison". Ridge pixels join the nearest
    region. It has nothing to tune.

    Returns
    -------
    Algorithm
        `algorithm(image, n_segments=250)` gives a label map with about that many superpixels.
    """
    require_opencv("opencv_watershed")
    return reference("opencv_watershed", _watershed, {})


def _as_bytes(image: Array) -> Array:
    return np.rint(as_rgb(image) * 255).astype(np.uint8)


def _slic(image: Array, n_segments: int = DEFAULT_COUNT, *, ruler: float = 10) -> Array:
    cv2 = require_opencv("opencv_slic", contrib=True)
    lab = cv2.cvtColor(as_rgb(image).astype(np.float32), cv2.COLOR_RGB2Lab)
    side = min(max(round(math.sqrt(lab[..., 0].size / n_segments)), 1), *lab.shape[:2])
    superpixels = cv2.ximgproc.createSuperpixelSLIC(lab, cv2.ximgproc.SLIC, side, ruler)
    superpixels.iterate(10)
    superpixels.enforceLabelConnectivity()
    return superpixels.getLabels()


def _seeds(image: Array, n_segments: int = DEFAULT_COUNT, *, prior: int = 2) -> Array:
    cv2 = require_opencv("opencv_seeds", contrib=True)
    height, width = image.shape[:2]
    side = math.sqrt(height * width / n_segments)
    # OpenCV does not check that its blocks fit the image.
    if not _LEAST_SEED <= side <= min(height, width) / 2:
        raise ValueError(
            f"SEEDS needs superpixels of {_LEAST_SEED} pixels to half the image across, and {n_segments} on a "
            f"{height}×{width} image are {side:.1f}. Ask for another count."
        )
    superpixels = _new_seeds(height, width, _count_to_ask(height, width, n_segments), prior)
    superpixels.iterate(cv2.cvtColor(_as_bytes(image), cv2.COLOR_RGB2Lab), 4)
    return superpixels.getLabels()


def _new_seeds(height: int, width: int, count: int, prior: int = 2) -> Any:
    # Blocks double from level to level, starting at 2 to 4 pixels.
    levels = int(math.log2(height * width / count) / 2)
    return require_opencv("opencv_seeds").ximgproc.createSuperpixelSEEDS(width, height, 3, count, levels, int(prior))


@cache
def _count_to_ask(height: int, width: int, wanted: int) -> int:
    """OpenCV rounds the count down to whole blocks, often to half of it, so ask for more."""
    counts = [min(round(wanted * 1.15**step), height * width // _LEAST_SEED**2) for step in range(7)]
    return min(counts, key=lambda count: abs(_new_seeds(height, width, count).getNumberOfSuperpixels() - wanted))


def _watershed(image: Array, n_segments: int = DEFAULT_COUNT) -> Array:
    from scipy.ndimage import distance_transform_edt

    cv2 = require_opencv("opencv_watershed")
    # OpenCV overwrites the outermost pixels.
    framed = np.pad(_as_bytes(image), ((1, 1), (1, 1), (0, 0)), mode="edge")
    labels = cv2.watershed(framed, np.pad(grid_markers(image.shape, n_segments), 1))[1:-1, 1:-1]
    return labels[tuple(distance_transform_edt(labels <= 0, return_distances=False, return_indices=True))]
