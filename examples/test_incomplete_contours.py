"""The findings of Ghosh and Petkov, "A cognitive evaluation procedure for contour based shape descriptors".

They are checked on pose 0 of each COIL-20 object and on the first shape of each MPEG-7 class. CONTOUR_LEVELS=all
takes every one of the paper's levels, and a few minutes.
"""

import os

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


def test_shape_context_needs_normalizing(shapes):
    variants = {"normalized": vt.algorithms.shape_context(), "raw": vt.algorithms.shape_context(normalize=False)}
    result = vt.evaluate.contour_recognition(variants, shapes, degradations="depletion", retained=[0.1, 0.2, 0.25])
    vt.assert_outperforms(result, RATE, better="normalized", worse="raw", margin=0.5)


def test_distance_multiset_is_never_behind_by_more_than_one_shape(result, shapes):
    enough = result.select(retained=vt.between(0.1, 1))
    vt.assert_outperforms(enough, RATE, better=MULTISET, worse=CONTEXT, tolerance=1 / len(shapes))


@pytest.mark.parametrize("isometry", ["references", "queries"])
def test_distance_multiset_ignores_rotation_and_reflection(result, shapes, isometry):
    multiset = vt.algorithms.distance_multiset()
    moved = vt.evaluate.contour_recognition(multiset, shapes, retained=MOVED_LEVELS, isometry=isometry)
    for cell in moved.select(retained=vt.between(0.1, 1)).cells(RATE):
        assert cell.per_item == result.per_item(RATE, **cell.where)
