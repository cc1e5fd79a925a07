"""From the picture of a silhouette to its mask, and from a mask to its boundary curves."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from visiontest.core.arrays import Array, Floats, Mask
from visiontest.formats.images import LUMA

_LUMA = np.array(LUMA, np.float32)
_EIGHT_NEIGHBORS = np.ones((3, 3), bool)


def stretched_gray(image: Array) -> NDArray[np.float32]:
    """Brightness from 0 at the darkest pixel to 1 at the brightest; all 0 for a blank image."""
    gray = image.astype(np.float32)
    if gray.ndim == 3:
        has_alpha = gray.shape[2] in (2, 4)
        color = gray[..., :3] @ _LUMA if gray.shape[2] >= 3 else gray[..., 0]
        gray = gray[..., -1] if has_alpha and np.ptp(gray[..., -1]) else color
    gray = gray - gray.min()
    return gray / (gray.max() or 1)


def is_silhouette(gray: NDArray[np.float32]) -> bool:
    """Whether there are two tones, apart from what smoothing or JPEG leaves along the boundary between them."""
    between = (gray > 0.15) & (gray < 0.85)
    if not between.any():
        return True
    light = gray > 0.5
    near_boundary = ndimage.maximum_filter(light, 7) & ~ndimage.minimum_filter(light, 7)
    stray = np.count_nonzero(between & ~near_boundary)
    return bool(stray <= 0.02 * min(light.sum(), (~light).sum()) and between.sum() <= 0.7 * near_boundary.sum())


def foreground(gray: NDArray[np.float32], polarity: str = "auto") -> Mask:
    """The shape's pixels. Unless stated, the ground is the tone that has more of the corners and the border."""
    light = gray > 0.5
    if polarity == "auto":
        corners = light[[0, 0, -1, -1], [0, -1, 0, -1]]
        polarity = "dark" if corners.mean() + border_of(light).mean() > 1 else "light"
    return light if polarity == "light" else ~light


def border_of(image: Array) -> Array:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def boundary_curves(mask: Mask, *, outer_only: bool) -> list[Floats]:
    """Closed curves half a pixel outside the shape's pixels, clockwise on screen around each part.

    With `outer_only` there is one: around the largest part, without its holes.
    """
    from skimage.measure import find_contours

    if outer_only:
        parts, _ = ndimage.label(mask, _EIGHT_NEIGHBORS)
        mask = parts == 1 + np.argmax(np.bincount(parts.ravel())[1:])
    # The margin closes a shape that touches the border.
    found = find_contours(np.pad(mask, 1).astype(np.float64), 0.5, fully_connected="high")
    curves = [curve[:, ::-1] - 1 for curve in found]
    return [min(curves, key=lambda curve: curve[:, 1].min())] if outer_only else curves
