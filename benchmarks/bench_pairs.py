"""Scoring a pair of images, against the OpenCV algorithm that is scored."""

from functools import partial

import numpy as np
from ratios import Ratio, cpu_seconds, show

import visiontest as vt
from visiontest.degradations.condition import CLEAN
from visiontest.engine.case import Case
from visiontest.tasks.correspondence.feature_matching import FeatureMatching
from visiontest.tasks.correspondence.optical_flow import OpticalFlow
from visiontest.tasks.correspondence.stereo import Stereo


def measure() -> list[Ratio]:
    try:
        import cv2
    except ImportError:
        return [Ratio("pairs: scoring / OpenCV", None, at_most=0.1, note="needs OpenCV")]
    cv2.setNumThreads(1)

    def dis(preset, first, second):
        return cv2.DISOpticalFlow_create(preset).calc(first, second, None)

    def sgbm(left, right):
        return cv2.StereoSGBM_create(0, 64, 5, P1=200, P2=800).compute(left, right) / np.float32(16)

    def match(detector, norm, first, second):
        (points, descriptors), (others, theirs) = (detector.detectAndCompute(i, None) for i in (first, second))
        found = cv2.BFMatcher(norm, crossCheck=True).match(descriptors, theirs)
        return np.array([(*points[m.queryIdx].pt, *others[m.trainIdx].pt) for m in found])

    warped, views = vt.datasets.warped_pairs(vt.datasets.photos())["coffee"], vt.datasets.motorcycle()[0]
    medium, fast = (partial(dis, p) for p in (cv2.DISOPTICAL_FLOW_PRESET_MEDIUM, cv2.DISOPTICAL_FLOW_PRESET_FAST))
    orb, sift = (
        partial(match, cv2.ORB_create(1000), cv2.NORM_HAMMING),
        partial(match, cv2.SIFT_create(1000), cv2.NORM_L2),
    )
    peers = [
        ("optical_flow / DIS, medium", OpticalFlow(), warped, medium, 0.1),
        ("optical_flow / DIS, fast", OpticalFlow(), warped, fast, None),
        *((f"stereo, holes={h!r} / SGBM", Stereo(holes=h), views, sgbm, 0.1) for h in ("bad", "middlebury", "kitti")),
        ("feature_matching with its RANSAC / ORB", FeatureMatching(), warped, orb, None),
        ("feature_matching with its RANSAC / SIFT", FeatureMatching(), warped, sift, None),
    ]
    ratios = []
    for name, task, item, peer, target in peers:
        gray = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (item.image, item.second_image)]
        score = partial(_score, task, item.loaded(), peer(*gray))
        ours, theirs = cpu_seconds(score, 30), cpu_seconds(partial(peer, *gray), 7)
        note = f"{ours * 1000:.1f} ms against {theirs * 1000:.0f} ms"
        ratios.append(Ratio(f"pairs: {name}", ours / theirs, at_most=target, note=note))
    return ratios


def _score(task, item, output):
    """All that is done for one output once the files are read: copying the pair and its truth, checking, measuring."""
    image = item.image
    case = Case(item, image, CLEAN, 0, task._degrade(item, image, CLEAN, 0, 0), None)
    checked = task._check(case)(output)
    return [metric.fn(checked, case) for metric in task.metrics.values()]


if __name__ == "__main__":
    show(measure())
