import pytest
import radial

import visiontest as vt


@pytest.fixture(scope="module")
def result(silhouettes):
    matcher = vt.Matcher(describe=radial.describe, distance=radial.distance)
    return vt.evaluate.contour_recognition({"radial": matcher}, silhouettes.one_per_class(), retained=[0.5, 0.85, 1])


def test_knows_every_whole_shape(result):
    vt.assert_recognition_rate(result.select(retained=1), 1)


def test_no_worse_than_before(result):
    vt.assert_no_regression(result)
