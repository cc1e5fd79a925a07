import numpy as np
import pytest

import visiontest as vt


@pytest.fixture(scope="session")
def few(silhouettes):
    return silhouettes.subset(["hammer-1", "dog-1", "fish-1", "mug-1", "letter_f-1", "star-1"])


@pytest.fixture(scope="session")
def ring():
    """A closed pixel contour without branches or near passes, in order."""
    y, x = np.mgrid[-50:50, -50:50]
    return vt.degradations.contour_of(np.hypot(x, 1.5 * y) < 45)


@pytest.fixture(scope="session")
def pieces():
    """The number of 8-connected parts of a set of pixels, by SciPy."""
    from scipy import ndimage

    def count(points):
        x, y = (points - points.min(axis=0)).astype(int).T
        canvas = np.zeros((y.max() + 1, x.max() + 1), bool)
        canvas[y, x] = True
        return ndimage.label(canvas, np.ones((3, 3)))[1]

    return count
