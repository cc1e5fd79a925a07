"""The image fixtures and protocols as a user's pytest run meets them."""

import pytest

USER_TESTS = """
import visiontest as vt

def test_unchanged(photos, image_degradation):
    image = photos["chelsea"].image[:24, :24]
    assert (image_degradation(image, 0) == image).all()

def test_dark_stays_dark(photos):
    result = vt.evaluate.image_recognition(
        lambda image: "<b>dark</b>" if image.mean() < 110 else "light",
        photos.subset(["coins", "chelsea"]),
        degradations="brightness",
    )
    vt.assert_at_least(result, "agreement", 0.9)
"""


@pytest.mark.slow
@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_the_fixture_parametrizes_and_a_failure_shows_its_evidence(pytester, workers):
    pytester.makepyfile(USER_TESTS)
    outcome = pytester.runpytest_subprocess("-v", "--html=report.html", "--self-contained-html", *workers)
    outcome.assert_outcomes(passed=26, failed=1)
    outcome.stdout.fnmatch_lines(
        ["*test_unchanged?elastic_warp?*", "*vt.degradations.brightness(vt.datasets.photos()*"]
    )
    page = (pytester.path / "report.html").read_text(encoding="utf-8")
    assert "clean: &lt;b&gt;dark&lt;/b&gt;" in page
    assert "clean: <b>dark</b>" not in page
