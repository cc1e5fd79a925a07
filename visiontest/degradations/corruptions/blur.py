"""ImageNet-C's four blurs."""

import functools
import math

import numpy as np

from visiontest.core.arrays import Array
from visiontest.degradations.corruptions.levels import truncated
from visiontest.degradations.filters import correlated, gaussian_weights, smoothed
from visiontest.degradations.pixels import Rng


def defocus_blur(pixels: Array, rng: Rng, radius: int, softness: float) -> Array:
    """Correlate with a disk whose rim is smoothed."""
    return correlated(pixels.astype(np.float32), _disk(radius, softness), "reflect")


def glass_blur(pixels: Array, rng: Rng, sigma: float, reach: int, passes: int) -> Array:
    """Blur, give each pixel the value of a seeded neighbor, and blur again."""
    from visiontest.degradations.corruptions import kernels

    scattered = truncated(smoothed(pixels.astype(np.float32), sigma, "edge"))
    height, width = pixels.shape[:2]
    for _ in range(passes):
        offsets = rng.integers(-reach, reach, (max(height - 2 * reach, 0), max(width - 2 * reach, 0), 2))
        kernels.copy_neighbors(scattered, offsets, height - reach, width - reach)
    return smoothed(scattered.astype(np.float32), sigma, "edge")


def motion_blur(pixels: Array, rng: Rng, radius: int, sigma: float) -> Array:
    """Draw each pixel out into a fading streak, at a seeded angle within 45° of the horizontal."""
    return streaked(pixels, radius, sigma, rng.uniform(-45, 45))


def zoom_blur(pixels: Array, rng: Rng, step: float, zooms: int) -> Array:
    """Average the image and its enlargements about the center."""
    levels = pixels.astype(np.float32)
    total = 2 * levels  # the first zoom is by 1
    for index in range(1, zooms):
        add_zoomed(levels, 1 + index * step, total)
    return total / (zooms + 1)


def streaked(pixels: Array, radius: int, sigma: float, degrees: float) -> Array:
    """Half a Gaussian, on the whole pixels that are nearest to a ray."""
    distances, angle = np.arange(2 * radius + 1), math.radians(degrees)
    down, across = (np.ceil(distances * part - 0.5).astype(int) for part in (math.sin(angle), math.cos(angle)))
    middle = abs(down[-1]), abs(across[-1])
    kernel = np.zeros((2 * middle[0] + 1, 2 * middle[1] + 1))
    np.add.at(kernel, (middle[0] + down, middle[1] + across), np.exp(-0.5 * (distances / sigma) ** 2))
    return correlated(pixels.astype(np.float32), kernel / kernel.sum(), "edge")


def add_zoomed(levels: Array, zoom: float, total: Array) -> None:
    """Add the bilinear enlargement of the image's middle to `total`. Both are contiguous float32."""
    from visiontest.degradations.corruptions import kernels

    height, width, channels = levels.shape
    (above, below, down), (left, right, across) = _zoom_taps(height, zoom), _zoom_taps(width, zoom)
    left, right = ((columns[:, None] * channels + np.arange(channels)).ravel() for columns in (left, right))
    lines = levels.reshape(height, -1)[above[0] : below[-1] + 1]
    widened = np.empty_like(lines)
    # Unsigned indices spare the compiled loop its checks for negative ones.
    kernels.blend_columns(lines, left.astype(np.uint32), right.astype(np.uint32), across.repeat(channels), widened)
    kernels.add_blended_rows(widened, above - above[0], below - above[0], down, total.reshape(height, -1))


def _zoom_taps(size: int, zoom: float) -> tuple[Array, Array, Array]:
    """Along one axis, the two pixels that each new one lies between, and the second's share.

    As in SciPy's `zoom`, the centers of the first and last pixels stay at the ends.
    """
    kept = math.ceil(size / zoom)
    enlarged = round(kept * zoom)
    places = (np.arange(size) + (enlarged - size) // 2) * ((kept - 1) / max(enlarged - 1, 1)) + (size - kept) // 2
    before = places.astype(np.intp)
    return before, np.minimum(before + 1, size - 1), (places - before).astype(np.float32)


@functools.cache
def _disk(radius: int, softness: float) -> Array:
    """A disk that touches the grid's border is mirrored there as it is smoothed, so its weights add up to over one."""
    offsets = np.arange(-max(radius, 8), max(radius, 8) + 1)
    disk = offsets[:, None] ** 2 + offsets**2 <= radius**2
    weights = gaussian_weights(softness, 1 if radius <= 8 else 2)
    kernel = correlated((disk / disk.sum()).astype(np.float32)[..., None], np.outer(weights, weights), "reflect")
    return np.where(kernel > 1e-12, kernel, 0)[..., 0]
