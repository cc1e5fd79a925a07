"""Superpixels through whichever OpenCV is installed."""

import math
from typing import Any

import numpy as np

from visiontest.algorithms.superpixels.common import DEFAULT_COUNT, Image, Labels, as_rgb, reference
from visiontest.algorithms.superpixels.grid import grid_markers
from visiontest.core.algorithm import Algorithm, Range


def opencv_slic(*, ruler: float | None = None) -> Algorithm:
    """OpenCV's SLIC, from its contrib modules. A larger `ruler` (10) gives squarer superpixels."""
    _opencv("opencv_slic", contrib=True)
    return reference("opencv_slic", _slic, {"ruler": Range(5, 80, log=True)}, ruler=ruler)


def opencv_seeds(*, prior: int | None = None) -> Algorithm:
    """Van den Bergh et al.'s SEEDS, from OpenCV's contrib modules. `prior` (2) smooths the outlines."""
    _opencv("opencv_seeds", contrib=True)
    return reference("opencv_seeds", _seeds, {"prior": Range(0, 5, integer=True)}, prior=prior)


def opencv_watershed() -> Algorithm:
    """Meyer's color watershed from a grid of markers, as in the paper. Ridge pixels join the nearest region."""
    _opencv("opencv_watershed")
    return reference("opencv_watershed", _watershed, {})


def _opencv(name: str, *, contrib: bool = False) -> Any:
    remedy = "pip install 'visiontest[opencv]'"
    try:
        import cv2
    except ImportError:
        raise ImportError(f"{name} needs OpenCV. Install it with: {remedy}") from None
    if contrib and not hasattr(cv2, "ximgproc"):
        raise ImportError(f"{name} needs OpenCV's contrib modules. Uninstall the OpenCV that you have, then: {remedy}")
    return cv2


def _as_bytes(image: Image) -> Image:
    return np.rint(as_rgb(image) * 255).astype(np.uint8)


def _slic(image: Image, n_segments: int = DEFAULT_COUNT, *, ruler: float = 10) -> Labels:
    cv2 = _opencv("opencv_slic", contrib=True)
    lab = cv2.cvtColor(as_rgb(image).astype(np.float32), cv2.COLOR_RGB2Lab)
    # A region larger than the image crashes OpenCV.
    side = min(max(round(math.sqrt(lab[..., 0].size / n_segments)), 1), *lab.shape[:2])
    superpixels = cv2.ximgproc.createSuperpixelSLIC(lab, cv2.ximgproc.SLIC, side, ruler)
    superpixels.iterate(10)
    superpixels.enforceLabelConnectivity()
    return superpixels.getLabels()


def _seeds(image: Image, n_segments: int = DEFAULT_COUNT, *, prior: int = 2) -> Labels:
    cv2 = _opencv("opencv_seeds", contrib=True)
    height, width = image.shape[:2]
    side = math.sqrt(height * width / n_segments)
    # Outside these limits OpenCV divides by zero or never returns.
    if not 4 <= side <= min(height, width) / 2:
        raise ValueError(
            f"SEEDS needs superpixels of 4 pixels to half the image across, and {n_segments} on a {height}×{width} "
            f"image are {side:.1f}. Ask for another count."
        )
    # Blocks double from level to level; starting from 2 to 4 pixels lets the count come close.
    levels = int(math.log2(side))
    superpixels = cv2.ximgproc.createSuperpixelSEEDS(width, height, 3, int(n_segments), levels, int(prior))
    superpixels.iterate(cv2.cvtColor(_as_bytes(image), cv2.COLOR_RGB2Lab), 4)
    return superpixels.getLabels()


def _watershed(image: Image, n_segments: int = DEFAULT_COUNT) -> Labels:
    from scipy.ndimage import distance_transform_edt

    cv2 = _opencv("opencv_watershed")
    # OpenCV overwrites the outermost pixels.
    framed = np.pad(_as_bytes(image), ((1, 1), (1, 1), (0, 0)), mode="edge")
    labels = cv2.watershed(framed, np.pad(grid_markers(image.shape, n_segments), 1))[1:-1, 1:-1]
    return labels[tuple(distance_transform_edt(labels <= 0, return_distances=False, return_indices=True))]
