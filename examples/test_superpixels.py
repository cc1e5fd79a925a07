"""Neubert and Protzel's findings on BSDS500, as gates.

It runs four algorithms on 4 test images. SUPERPIXEL_IMAGES=200 takes the whole split, and
SUPERPIXEL_ALGORITHMS=all adds the other eight, which need OpenCV and about two minutes an image.
"""

import os

import pytest

import visiontest as vt

IMAGES = int(os.environ.get("SUPERPIXEL_IMAGES", "4"))
NAMES = ["box", "felzenszwalb", "slic", "watershed"]
if os.environ.get("SUPERPIXEL_ALGORITHMS") == "all":
    NAMES += ["entropy_rate", "mean_shift", "normalized_cuts", "quickshift", "slic_zero"]
    NAMES += ["opencv_seeds", "opencv_slic", "opencv_watershed"]
ALGORITHMS = {name: getattr(vt.algorithms, name)() for name in NAMES}


@pytest.fixture(scope="module")
def images(real_data):
    return vt.datasets.bsds500(real_data("bsds500")).sample(IMAGES, seed=0)


@pytest.fixture(scope="module")
def quality(images):
    return vt.evaluate.superpixel_quality(ALGORITHMS, images, n_segments=[25, 250, 2500], metrics="all")


@pytest.fixture(scope="module")
def stability(images):
    changes = {"shift": [0, 10], "rotation": [0, 45, 90], "scale": [0.8, 1], "shear": [0, 0.2]}
    return vt.evaluate.superpixel_stability(ALGORITHMS, images, n_segments=250, degradations=changes)


@pytest.mark.parametrize("name", NAMES[1:])
def test_the_grid_misses_the_most_boundaries(quality, name):
    vt.assert_outperforms(quality.select(n_segments=250), "boundary_recall", better=name, worse="box")


def test_the_grid_leaks_the_most_when_segments_are_many(quality):
    errors = quality.select(n_segments=2500).curve("undersegmentation_error", over="algorithm")
    assert max(errors, key=errors.get) == "box"


def test_felzenszwalb_ignores_shifts_while_slic_and_watershed_suffer(stability):
    shifted = stability.select(degradation="shift", strength=10)
    vt.assert_at_least(shifted.select(algorithm="felzenszwalb"), "f_measure", 0.99)
    vt.assert_at_most(shifted.select(algorithm=["slic", "watershed"]), "f_measure", 0.9)


def test_quarter_turns_are_easier_than_other_angles(stability):
    turned = stability.select(
        algorithm=["felzenszwalb", "slic", "watershed"], degradation="rotation", strength=[45, 90]
    )
    vt.assert_monotonic(turned, "f_measure", over="strength", increasing=True)


def test_slic_tuned_on_val_and_scored_on_test(real_data, images):
    val = vt.datasets.bsds500(real_data("bsds500"), split="val")[:3]
    algorithms = {"tuned": vt.algorithms.slic(), "default": vt.algorithms.slic(compactness=10)}
    result = vt.evaluate.superpixel_quality(algorithms, images, n_segments=250, tune_on=val)
    errors = result.curve("undersegmentation_error", over="algorithm")
    assert errors["tuned"] < errors["default"]
