"""Reference edge detectors. Each function returns an `Algorithm` that maps an image to a boolean map.

A parameter that is left out is searched over its usual range, and has a default where nothing searches.
A number fixes it, and a `Range` replaces its range. Absolute thresholds are in gray levels of an 8-bit image.
"""

from visiontest.algorithms.edges.gradient_maxima import bergholm, canny, sobel
from visiontest.algorithms.edges.libraries import opencv_canny, skimage_canny
from visiontest.algorithms.edges.second_derivative import zero_crossing
from visiontest.algorithms.edges.similar_area import susan
from visiontest.algorithms.edges.threshold_surface import rothwell

__all__ = ["bergholm", "canny", "opencv_canny", "rothwell", "skimage_canny", "sobel", "susan", "zero_crossing"]
