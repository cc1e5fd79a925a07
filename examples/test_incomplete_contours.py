"""The findings of Ghosh and Petkov, "A cognitive evaluation procedure for contour based shape descriptors".

They are checked on pose 0 of each COIL-20 object and on the first shape of each MPEG-7 class. CONTOUR_LEVELS=all
takes every one of the paper's levels, and a few minutes.
"""

import os
from functools import partial

import numpy as np
import pytest

import visiontest as vt

RATE = "recognition_rate"
MULTISET, CONTEXT = "distance multiset", "shape context"
EVERY_LEVEL = os.environ.get("CONTOUR_LEVELS") == "all"
LEVELS = None if EVERY_LEVEL else [0.05, 0.1, 0.15, 0.2, 0.25, 0.35, 0.5, 0.7, 1]
MOVED_LEVELS = None if EVERY_LEVEL else [0.1, 0.25]


@pytest.fixture(scope="module", params=["coil20", "mpeg7"])
def shapes(request, real_data):
    return getattr(vt.datasets, request.param)(real_data(request.param)).one_per_class()


@pytest.fixture(scope="module")
def result(shapes):
    descriptors = {MULTISET: vt.algorithms.distance_multiset(), CONTEXT: vt.algorithms.shape_context()}
    return vt.evaluate.contour_recognition(descriptors, shapes, retained=LEVELS)


@pytest.mark.parametrize(
    ("degradation", "least", "rate"),
    [("deletion", 0.2, 0.98), ("occlusion", 0.25, 0.98), ("depletion", 0.1, 0.98), ("depletion", 0.05, 0.95)],
)
def test_distance_multiset_needs_little(result, degradation, least, rate):
    enough = result.select(algorithm=MULTISET, degradation=degradation, retained=vt.between(least, 1))
    vt.assert_recognition_rate(enough, rate)


def test_shape_context_survives_depletion(result):
    enough = result.select(algorithm=CONTEXT, degradation="depletion", retained=vt.between(0.25, 1))
    vt.assert_recognition_rate(enough, 0.95)


@pytest.mark.parametrize("algorithm", [MULTISET, CONTEXT])
def test_occlusion_is_the_worst_case(result, algorithm):
    means = result.select(algorithm=algorithm, retained=vt.between(0.05, 1)).mean(over="retained")
    rates = means.curve(RATE, over="degradation")
    assert rates["occlusion"] < min(rates["deletion"], rates["depletion"])


def with_and_without_normalizing(shapes, degradations, retained):
    variants = {"normalized": vt.algorithms.shape_context(), "raw": vt.algorithms.shape_context(normalize=False)}
    return vt.evaluate.contour_recognition(variants, shapes, degradations=degradations, retained=retained)


@pytest.mark.parametrize(
    ("degradation", "levels", "margin"), [("deletion", [0.25, 0.4], 0.3), ("depletion", [0.1, 0.2, 0.25], 0.5)]
)
def test_shape_context_needs_normalizing(shapes, degradation, levels, margin):
    """The paper's Figs. 17 and 19."""
    result = with_and_without_normalizing(shapes, degradation, None if EVERY_LEVEL else levels)
    vt.assert_outperforms(result.select(retained=levels), RATE, better="normalized", worse="raw", margin=margin)


def test_normalizing_helps_under_occlusion(shapes, request):
    """The paper's Fig. 18."""
    if request.node.callspec.params["shapes"] == "coil20":
        reason = "Pose 0 is an exception among the poses; see docs/contours.md."
        request.applymarker(pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True))
    result = with_and_without_normalizing(shapes, "occlusion", None if EVERY_LEVEL else [0.55])
    vt.assert_outperforms(result.select(retained=0.55), RATE, better="normalized", worse="raw")


@pytest.mark.skipif(not EVERY_LEVEL, reason="takes minutes; set CONTOUR_LEVELS=all")
def test_normalizing_helps_under_occlusion_at_most_poses(real_data):
    objects, leads = vt.datasets.coil20(real_data("coil20")), []
    for pose in range(0, 72, 6):
        result = with_and_without_normalizing(objects.where(pose=pose), "occlusion", 0.55)
        leads.append(result.score(RATE, algorithm="normalized") - result.score(RATE, algorithm="raw"))
    assert np.median(leads) > 0


def along_the_contour(end, points, retained, *, rng):
    """Another reading of the paper's occlusion: a run of consecutive points goes, from the left or right end."""
    return np.roll(points, -end(points[:, 0]), axis=0)[-round(retained * len(points)) :]


@pytest.mark.skipif(not EVERY_LEVEL, reason="set CONTOUR_LEVELS=all")
def test_normalizing_helps_where_occlusion_follows_the_contour(shapes):
    sides = {"left": partial(along_the_contour, np.argmin), "right": partial(along_the_contour, np.argmax)}
    result = with_and_without_normalizing(shapes, sides, 0.55)
    vt.assert_outperforms(result.mean(over="degradation"), RATE, better="normalized", worse="raw")


def test_distance_multiset_is_never_behind_by_more_than_one_shape(result, shapes):
    enough = result.select(retained=vt.between(0.1, 1))
    vt.assert_outperforms(enough, RATE, better=MULTISET, worse=CONTEXT, tolerance=1 / len(shapes))


@pytest.mark.parametrize("isometry", ["references", "queries"])
def test_distance_multiset_ignores_rotation_and_reflection(result, shapes, isometry):
    multiset = vt.algorithms.distance_multiset()
    moved = vt.evaluate.contour_recognition(multiset, shapes, retained=MOVED_LEVELS, isometry=isometry)
    for cell in moved.select(retained=vt.between(0.1, 1)).cells(RATE):
        assert cell.per_item == result.per_item(RATE, **cell.where)
