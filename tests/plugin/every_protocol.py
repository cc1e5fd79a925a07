"""A gate for each protocol. With FAULT=1 in the environment, every algorithm is somewhat worse."""

import os

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree
from skimage import color, feature, filters, measure, registration, segmentation

import visiontest as vt

FAULT = int(os.environ.get("FAULT", "0"))
LEVELS = {"degradations": ["gaussian_noise", "jpeg"], "severities": [0, 2, 4]}
SHAPES = vt.datasets.silhouettes().one_per_class()[:8]
SCENES = vt.datasets.block_scenes(2, resolution=96, oversampling=1)
PAIRS = vt.datasets.warped_pairs(vt.datasets.photos().subset(["coins", "camera"]).resized(128))


def moved(array, pixels):
    return np.roll(array, pixels * FAULT, axis=1)


def nearest(dataset, image):
    return min(dataset, key=lambda item: np.abs(item.image / 255 - image / 255).mean())


def classify(image):
    return nearest(SHAPES, moved(image, 30)).label


def mask(image):
    return moved(filters.gaussian(image, 1) > 0.5, 5)


def classes(image):
    return moved(nearest(SCENES, image).truth["class_map"], 4)


def detect(image):
    truth = nearest(SCENES, image).truth
    regions = measure.regionprops(moved(truth["objects"], 5))
    return {
        "boxes": [np.array(region.bbox)[[1, 0, 3, 2]] for region in regions],
        "scores": [region.area / image.size for region in regions],
        "labels": [moved(truth["class_map"], 5)[tuple(region.coords[0])] for region in regions],
    }


def edges(image):
    return moved(filters.sobel(color.rgb2gray(image)), 2)


def superpixels(image, n_segments):
    return segmentation.slic(image, n_segments, compactness=10 + 90 * FAULT)


def regions(image):
    return [moved(segmentation.felzenszwalb(image, scale, min_size=20), 5) for scale in (100, 400)]


def distance(first, second):
    """Of two contours or two images."""
    if first.shape[1] == 2:
        return KDTree(second).query(first + 25 * FAULT)[0].mean()
    return np.abs(moved(first, 30) / 255 - second / 255).mean()


def flow(first, second):
    return np.dstack(registration.optical_flow_ilk(first, second)[::-1]) + FAULT


def disparity(left, right):
    left, right = color.rgb2gray(left), color.rgb2gray(right)
    costs = [ndimage.uniform_filter(np.abs(left - np.roll(right, shift, 1)), 9) for shift in range(64)]
    return np.argmin(costs, axis=0) + 2.0 * FAULT


def matches(first, second):
    ours, theirs = feature.ORB(n_keypoints=100, n_scales=2), feature.ORB(n_keypoints=100, n_scales=2)
    ours.detect_and_extract(first)
    theirs.detect_and_extract(second)
    pairs = feature.match_descriptors(ours.descriptors, theirs.descriptors)
    return ours.keypoints[pairs[:, 0], ::-1], theirs.keypoints[pairs[:, 1], ::-1] + 2 * FAULT


def roc():
    detector = vt.Algorithm(lambda image, cut: edges(image) > cut, parameters={"cut": vt.Range(0.005, 0.2)})
    return vt.evaluate.edge_roc({"mine": detector}, SCENES)


def motion():
    detector = vt.algorithms.canny().bind(sigma=1.0 + 2 * FAULT)
    sequences = vt.datasets.turntable_sequences().subset("blocks-1.a")
    return vt.evaluate.structure_from_motion({"mine": detector}, sequences, quick=True)


PROTOCOLS = {
    "sweep": lambda: vt.evaluate.sweep(mask, SHAPES, metrics="iou", **LEVELS),
    "breaking_point": lambda: vt.evaluate.breaking_point(
        mask, SHAPES, metric="iou", limit=0.6, up_to={"gaussian_noise": 2}, steps=2
    ),
    "worst_case": lambda: vt.evaluate.worst_case(
        mask, SHAPES[:3], within={"gaussian_noise": (0, 0.5), "gaussian_blur": (0, 4)}, metric="iou", budget=8
    ),
    "image_recognition": lambda: vt.evaluate.image_recognition(classify, SHAPES, **LEVELS),
    "object_detection": lambda: vt.evaluate.object_detection(detect, SCENES, **LEVELS),
    "semantic_segmentation": lambda: vt.evaluate.semantic_segmentation(classes, SCENES, **LEVELS),
    "optical_flow": lambda: vt.evaluate.optical_flow(flow, PAIRS, **LEVELS),
    "stereo": lambda: vt.evaluate.stereo(disparity, vt.datasets.motorcycle(), degradations="jpeg", severities=[0, 2]),
    "feature_matching": lambda: vt.evaluate.feature_matching(matches, PAIRS, **LEVELS),
    "contour_recognition": lambda: vt.evaluate.contour_recognition(distance, SHAPES, retained=[0.2, 0.6]),
    "edge_precision_recall": lambda: vt.evaluate.edge_precision_recall(edges, SCENES),
    "edge_roc": roc,
    "structure_from_motion": motion,
    "superpixel_quality": lambda: vt.evaluate.superpixel_quality(superpixels, SCENES, n_segments=[30, 60]),
    "superpixel_stability": lambda: vt.evaluate.superpixel_stability(
        superpixels, SCENES, n_segments=40, degradations={"shift": [3, 6], "rotation": [10]}
    ),
    "region_quality": lambda: vt.evaluate.region_quality(regions, SCENES, **LEVELS),
    "retrieval": lambda: vt.evaluate.retrieval(distance, vt.datasets.silhouettes()[:40].resized(96)),
}


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_no_regression(protocol):
    vt.assert_no_regression(PROTOCOLS[protocol]())
