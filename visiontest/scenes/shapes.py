"""The class of a block, which is its shape."""

import numpy as np

from visiontest.scenes.blocks import Solid

# By number. Only a block of the user's own can be "other".
CLASS_NAMES = ("background", "box", "prism", "roof", "pyramid", "other")
_TOLERANCE = 1e-6


def class_of(solid: Solid) -> int:
    return CLASS_NAMES.index(_shape(solid))


def _shape(solid: Solid) -> str:
    normals, sides_of_faces = solid.planes[:, :3], np.bincount(solid.edge_faces.ravel())
    cosines, rise = np.abs(normals @ normals.T), np.abs(normals[:, 2])
    if (np.minimum(cosines, 1 - cosines) < _TOLERANCE).all():
        return "box"
    if (np.minimum(rise, 1 - rise) < _TOLERANCE).all():
        return "prism"
    if np.count_nonzero(sides_of_faces != 3) <= 1 and sides_of_faces.max() == len(normals) - 1:
        return "pyramid"
    return "roof" if sorted(sides_of_faces) == [3, 3, 4, 4, 4] else "other"
