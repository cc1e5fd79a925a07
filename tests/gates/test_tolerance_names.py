"""A tolerance for a metric that the result has, but that is not compared."""

import pytest

import visiontest as vt


@pytest.fixture(scope="module")
def result(grays):
    def scores(image):
        return [1 - image.mean() / 255, image.mean() / 255, 0]

    return vt.evaluate.image_recognition(scores, grays, classes=["dark", "light", "red"], degradations="brightness")


@pytest.mark.parametrize("option", ["tolerance", "item_tolerance"])
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("top@1", r"cut-off must be named in metrics=. Pass metrics=\['recognition_rate', .*'top@1'\]"),
        ("seconds", r"not compared: this metric must be named in metrics=.*'seconds'\]"),
        ("top", "needs a whole cut-off"),
        ("tip@1", "Unknown metric"),
    ],
)
def test_the_error_says_how_to_compare_it(result, tmp_path, option, name, words):
    with pytest.raises(vt.InputError, match=words):
        vt.assert_no_regression(result, path=tmp_path / "b.json", **{option: {name: 0.1}})


def test_the_advice_works(result, tmp_path):
    metrics = ["recognition_rate", "recognition_rate_area", "top@1"]
    vt.save_baseline(result, tmp_path / "b.json", metrics=metrics)
    vt.assert_no_regression(result, path=tmp_path / "b.json", tolerance={"top@1": 0.1}, metrics=metrics)
