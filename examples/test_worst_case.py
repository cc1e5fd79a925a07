"""Which mix of tilt, dull light, blur and compression confuses a shape classifier? This runs on built-in data.

pytest examples/test_worst_case.py --html=report.html --self-contained-html
"""

import numpy as np
from skimage.feature import hog

import visiontest as vt

# What the camera above the conveyor belt may do to a picture, in the order in which it happens.
CAMERA = {"rotation": (-8, 8), "contrast": (0, 0.5), "gaussian_blur": (0, 2), "jpeg": (100, 30)}


def gradients(image):
    found = hog(image[::2, ::2], pixels_per_cell=(16, 16), cells_per_block=(2, 2))
    return found / np.linalg.norm(found)


def test_shapes_bear_the_camera(silhouettes):
    known = silhouettes.subset(item.id for item in silhouettes if not item.id.endswith("-20"))
    unseen = silhouettes.subset(item.id for item in silhouettes if item.id.endswith("-20"))
    descriptors = np.array([[gradients(item.image) for item in known if item.label == c] for c in known.classes])

    def nearest_neighbor(image):
        """A score for each class, so that the search can see which way the answer gets close."""
        return (descriptors @ gradients(image)).max(axis=1)

    result = vt.evaluate.worst_case(nearest_neighbor, unseen, classes=known.classes, within=CAMERA, budget=60)
    print(result)
    for item, counterexample in result.details["counterexamples"].items():
        print(item, counterexample)
    vt.assert_at_least(result, "clean_recognition_rate", 0.9)
    vt.assert_recognition_rate(result, 0.6)
