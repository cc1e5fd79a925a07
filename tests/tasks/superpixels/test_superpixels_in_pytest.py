import pytest

USERS_TESTS = """
import numpy as np
import visiontest as vt

cells = np.kron(np.arange(6).reshape(2, 3), np.ones((23, 23), int))
IMAGES = vt.datasets.from_arrays([(cells * 40 + 40).astype(np.uint8)], truth={"segmentations": [[cells]]})

def by_value(image):
    return (image + 20.0) // 40

def test_stable(affine_transform):
    result = vt.evaluate.superpixel_stability(by_value, IMAGES, degradations=affine_transform)
    vt.assert_at_least(result, "f_measure", 0.95)

def test_grid():
    result = vt.evaluate.superpixel_stability(vt.algorithms.box(), IMAGES, n_segments=12, degradations={"shift": 7})
    vt.assert_at_least(result, "f_measure", 0.95)

def test_strips():
    def strips(image, n_segments):
        return np.indices(image.shape)[1] * n_segments // image.shape[1]

    result = vt.evaluate.superpixel_quality(strips, IMAGES, n_segments=30, metrics="boundary_recall")
    vt.assert_at_least(result, "boundary_recall", 0.9)
"""


@pytest.mark.parametrize("options", [[], pytest.param(["-n", "2"], marks=pytest.mark.slow)], ids=["alone", "xdist"])
def test_the_fixture_parametrizes_and_bad_algorithms_fail_with_evidence(pytester, options):
    pytester.makepyfile(USERS_TESTS)
    run = pytester.runpytest_subprocess("-v", "--html=report.html", "--self-contained-html", *options)
    run.assert_outcomes(passed=9, failed=2)
    run.stdout.fnmatch_lines_random(["*test_stable?rotation-90?*", "*test_stable?shear-0.3?*", "*boundary_density*"])
    page = (pytester.path / "report.html").read_text(encoding="utf-8")
    assert "true boundaries: found in black" in page
    assert "misses blue" in page
