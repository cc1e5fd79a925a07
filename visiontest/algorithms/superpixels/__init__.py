"""Reference superpixel algorithms. Each function returns a named `Algorithm`.

Each is called as `fn(image, n_segments=250)`. A keyword that is left out keeps its default and may be tuned
within its range; one that is given is fixed. Felzenszwalb, quick shift and mean shift take no count, and have
a `CountRange` instead.
"""

from visiontest.algorithms.superpixels.entropy import entropy_rate
from visiontest.algorithms.superpixels.from_opencv import opencv_seeds, opencv_slic, opencv_watershed
from visiontest.algorithms.superpixels.from_skimage import felzenszwalb, quickshift, slic, slic_zero, watershed
from visiontest.algorithms.superpixels.grid import box
from visiontest.algorithms.superpixels.modes import mean_shift
from visiontest.algorithms.superpixels.spectral import normalized_cuts

__all__ = [
    "box",
    "entropy_rate",
    "felzenszwalb",
    "mean_shift",
    "normalized_cuts",
    "opencv_seeds",
    "opencv_slic",
    "opencv_watershed",
    "quickshift",
    "slic",
    "slic_zero",
    "watershed",
]
