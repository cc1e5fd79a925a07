"""How much of an outline does a shape distance need? This runs on built-in data.

pytest examples/test_quickstart.py --html=report.html --self-contained-html
"""

import pytest
from scipy.spatial.distance import cdist

import visiontest as vt


def my_distance(query, reference):
    """Center both point sets, and take the mean distance from a query point to the nearest reference point."""
    return cdist(query - query.mean(axis=0), reference - reference.mean(axis=0)).min(axis=1).mean()


@pytest.fixture(scope="module")
def result(silhouettes):
    return vt.evaluate.contour_recognition(
        {"mine": my_distance, "shape context": vt.algorithms.shape_context()},
        silhouettes.one_per_class(),
        retained=[0.1, 0.25, 0.5, 0.7, 0.85, 1],
    )


def test_survives_missing_pixels(result):
    mine = result.select(algorithm="mine", degradation="depletion", retained=vt.between(0.5, 1))
    vt.assert_recognition_rate(mine, 0.9)


def test_more_contour_never_hurts(result):
    vt.assert_monotonic(result, "recognition_rate", over="retained", increasing=True, tolerance=0.1)


def test_shape_context_is_the_one_to_beat(result):
    hidden = result.select(degradation="occlusion").mean(over="retained")
    vt.assert_outperforms(hidden, "recognition_rate", better="shape context", worse="mine")
