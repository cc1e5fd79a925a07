"""OpenCV's optical flow, stereo and feature matching on built-in pairs, each with a planted fault. Needs OpenCV."""

import pytest

import visiontest as vt

cv2 = pytest.importorskip("cv2")
planted_fault = pytest.mark.xfail(reason="a planted fault", raises=AssertionError, strict=True)
PAIRS = vt.datasets.warped_pairs(vt.datasets.photos().subset("coins").resized(180))


def gray(image):
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def dis(first, second):
    return cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(gray(first), gray(second), None)


def test_dis_follows_a_change_of_exposure():
    result = vt.evaluate.optical_flow(dis, PAIRS, degradations={"gamma": [1, 1.3, 1.7]}, degrade="second")
    vt.assert_at_most(result, "endpoint_error", 0.5)


@planted_fault
def test_flow_with_u_and_v_swapped():
    result = vt.evaluate.optical_flow({"swapped": lambda *pair: dis(*pair)[..., ::-1]}, PAIRS, severities=0)
    vt.assert_at_most(result, "endpoint_error", 0.5)


def sgbm(left, right):
    return cv2.StereoSGBM_create(0, 64, 5, P1=200, P2=800).compute(gray(left), gray(right)) / 16


def test_sgbm_is_mostly_right():
    result = vt.evaluate.stereo(sgbm, vt.datasets.motorcycle(), severities=0)
    vt.assert_at_most(result, "bad@2", 0.2)
    vt.assert_at_least(result, "density", 0.85)


@planted_fault
def test_stereo_with_the_pair_swapped():
    result = vt.evaluate.stereo({"swapped": lambda *pair: sgbm(*pair[::-1])}, vt.datasets.motorcycle(), severities=0)
    vt.assert_at_most(result, "bad@2", 0.2)


def orb(first, second):
    (points, ours), (others, theirs) = (cv2.ORB_create().detectAndCompute(image, None) for image in (first, second))
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(ours, theirs)
    return [points[match.queryIdx] for match in matches], [others[match.trainIdx] for match in matches]


def test_orb_follows_a_turn():
    result = vt.evaluate.feature_matching(orb, PAIRS, degradations={"rotation": [0, 15, 45]}, degrade="second")
    vt.assert_at_least(result, "matching_accuracy@3", 0.7)
    vt.assert_at_most(result, "corner_error", 3)


@planted_fault
def test_matches_with_the_pair_swapped():
    result = vt.evaluate.feature_matching({"swapped": lambda *pair: orb(*pair[::-1])}, PAIRS, severities=0)
    vt.assert_at_least(result, "matching_accuracy@3", 0.7)
