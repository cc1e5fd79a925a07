"""Neubert and Protzel's findings on BSDS500, as gates.

It runs four algorithms on 4 test images; SUPERPIXEL_IMAGES=200 takes the whole split. benchmarks/study_superpixels.py
has all the algorithms.
"""

import os

import pytest

import visiontest as vt

IMAGES = int(os.environ.get("SUPERPIXEL_IMAGES", "4"))
NAMES = ["box", "felzenszwalb", "slic", "watershed"]
ALGORITHMS = {name: getattr(vt.algorithms, name)() for name in NAMES}


@pytest.fixture(scope="module")
def images(real_data):
    return vt.datasets.bsds500(real_data("bsds500")).sample(IMAGES, seed=0)


@pytest.fixture(scope="module")
def quality(images):
    return vt.evaluate.superpixel_quality(ALGORITHMS, images, n_segments=[25, 100, 250, 400, 1000], metrics="all")


@pytest.fixture(scope="module")
def stability(images):
    changes = {"shift": [0, 10], "rotation": [0, 45, 90], "scale": [0.8, 1], "shear": [0, 0.2]}
    return vt.evaluate.superpixel_stability(ALGORITHMS, images, n_segments=250, degradations=changes)


@pytest.mark.parametrize("name", NAMES[1:])
def test_the_grid_misses_the_most_boundaries(quality, name):
    """SLIC makes far fewer than 250, so its score is interpolated along its curve."""
    vt.assert_outperforms(quality.select(n_segments=250), "boundary_recall", better=name, worse="box")


@pytest.mark.parametrize("name", NAMES[1:])
def test_the_grid_leaks_the_most_when_segments_are_many(quality, name):
    vt.assert_outperforms(quality.select(n_segments=1000), "undersegmentation_error", better=name, worse="box")


def test_felzenszwalb_ignores_shifts_while_slic_and_watershed_suffer(stability):
    shifted = stability.select(degradation="shift", strength=10)
    vt.assert_at_least(shifted.select(algorithm="felzenszwalb"), "f_measure", 0.99)
    for name in "slic", "watershed":
        assert shifted.score("f_measure", algorithm=name) < 0.9


def test_quarter_turns_are_easier_than_other_angles(stability):
    turned = stability.select(
        algorithm=["felzenszwalb", "slic", "watershed"], degradation="rotation", strength=[45, 90]
    )
    vt.assert_monotonic(turned, "f_measure", over="strength", increasing=True)


def test_slic_tuned_on_val_and_scored_on_test(real_data, images):
    val = vt.datasets.bsds500(real_data("bsds500"), split="val")[:3]
    algorithms = {"tuned": vt.algorithms.slic(), "default": vt.Algorithm(vt.algorithms.slic(), parameters={})}
    # Both make fewer segments than asked for, so the second request lets the gate interpolate at equal counts.
    result = vt.evaluate.superpixel_quality(algorithms, images, n_segments=[250, 400], tune_on=val)
    vt.assert_outperforms(result.select(n_segments=250), "undersegmentation_error", better="tuned", worse="default")
