"""Algorithms with one planted fault each, and correct ones, with the property that each is put to at its defaults."""

from functools import partial

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull, distance
from skimage import feature, filters, measure

import visiontest as vt


def signature(points):
    """Quantiles of the distances between points: unchanged by isometries and by order."""
    return np.quantile(distance.pdist(points), [0, 0.25, 0.5, 0.75, 1])


def signature_distance(a, b):
    return float(np.abs(signature(a) - signature(b)).sum())


def heading(points):
    """Degrees from the first point to the second."""
    x, y = points[1] - points[0]
    return np.degrees(np.arctan2(y, x))


def depends_on_angle(points):
    return signature(points) * (1 + 0.01 * np.sin(np.radians(heading(points))))


def depends_on_handedness(points):
    (x1, y1), (x2, y2) = points[1:3] - points[0]
    return signature(points) * (1.01 if x1 * y2 - x2 * y1 < -1e-6 else 1)


def fails_far_from_origin(points):
    return signature(points) * (1.01 if np.abs(points).max() > 1000 else 1)


def rounds_to_pixels(points):
    return signature(np.rint(points))


def fails_in_a_wedge(points, width=20):
    return signature(points) * (1.05 if 100 < heading(points) < 100 + width else 1)


def fails_on_many_points(points):
    return signature(points) + (0.01 * np.ptp(points[:, 0]) if len(points) > 25 else 0)


def measures_the_reference_along_axes(a, b):
    return signature_distance(a, b) + 0.01 * np.ptp(b, axis=0).sum()


def skips_the_last_point(a, b):
    return signature_distance(a[:-1] if len(a) > 3 else a, b)


def missing_distances(part, whole):
    """Zero for a moved subset, whose distances all occur in the whole."""
    return float(np.abs(distance.pdist(part)[:, None] - distance.pdist(whole)).min(axis=1).mean())


def minds_the_count(part, whole):
    return missing_distances(part, whole) + 0.001 * abs(len(whole) - len(part))


def blurs_off_center(image):
    return ndimage.uniform_filter(image.astype(float), 4)


def hu_of_image(image):
    return measure.moments_hu(measure.moments_normalized(measure.moments_central(image / 255)))


def hull(points):
    outline = ConvexHull(points)
    return {"perimeter": outline.area, "area": outline.volume}


def fourier_magnitudes(contour):
    magnitudes = np.abs(np.fft.fft((contour - contour.mean(axis=0)) @ [1, 1j]))
    return magnitudes + np.roll(magnitudes[::-1], 1)


descriptor = partial(vt.assert_isometry_invariant, kind="descriptor")
of_contours = partial(descriptor, input="contours")
of_images = partial(descriptor, input="images")
resampled = partial(vt.assert_equivariant, lossless=False)

FAULTY = {
    "a 1% dependence on angle": (descriptor, depends_on_angle),
    "1% only under reflection": (descriptor, depends_on_handedness),
    "1% only beyond 1,000 px from the origin": (descriptor, fails_far_from_origin),
    "rounds coordinates to pixels": (descriptor, rounds_to_pixels),
    "5% only in a wedge of 20°": (descriptor, fails_in_a_wedge),
    "only above 25 points": (descriptor, fails_on_many_points),
    "only in the second argument": (vt.assert_isometry_invariant, measures_the_reference_along_axes),
    "skips the last point": (vt.assert_order_invariant, skips_the_last_point),
    "a subset pays for its missing points": (vt.assert_subset_invariant, minds_the_count),
    "a filter half a pixel off center": (vt.assert_equivariant, blurs_off_center),
}
# A hundred even angles miss a wedge of 10° once in 17 runs, so this one has no target.
AT_THE_LIMIT = (descriptor, partial(fails_in_a_wedge, width=10))
CORRECT = {
    "distance multiset": (vt.assert_isometry_invariant, vt.algorithms.distance_multiset()),
    "distance multiset, subsets": (vt.assert_subset_invariant, vt.algorithms.distance_multiset()),
    "shape context, translations": (
        partial(vt.assert_isometry_invariant, rotation=False, reflection=False),
        vt.algorithms.shape_context(),
    ),
    "quantiles of distances, order": (vt.assert_order_invariant, signature_distance),
    "quantiles of distances in float32": (descriptor, lambda points: signature(points.astype(np.float32))),
    "convex hull": (descriptor, hull),
    "Fourier magnitudes": (of_contours, fourier_magnitudes),
    "six Hu moments of an image": (of_images, lambda image: hu_of_image(image)[:6]),
    "Sobel magnitude": (resampled, filters.sobel),
    "scikit-image's Canny": (resampled, feature.canny),
    "connected components": (vt.assert_equivariant, lambda image: measure.label(image > 127)),
}
