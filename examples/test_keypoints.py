"""How well ORB finds the same keypoints again, on the built-in photographs. Needs OpenCV."""

import pytest

import visiontest as vt

cv2 = pytest.importorskip("cv2")


def orb(image):
    return [keypoint.pt for keypoint in cv2.ORB_create(500).detect(image)]


def test_orb_is_repeatable(photos):
    result = vt.evaluate.sweep(
        {"ORB": vt.Algorithm(orb, channels="bgr")},
        photos,
        metrics="repeatability",
        degradations=["rotation", "scale", "perspective", "gaussian_noise", "gaussian_blur", "jpeg"],
    )
    print(result)
    vt.assert_at_least(result.select(severity=1), "repeatability", 0.5)
    vt.assert_at_least(result.select(degradation="rotation"), "repeatability", 0.5)
    vt.assert_monotonic(result.select(degradation="gaussian_blur"), "repeatability", over="severity", increasing=False)
