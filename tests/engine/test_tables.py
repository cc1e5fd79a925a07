"""Statistics that vary in length from item to item, checked against plain loops over the same values."""

import numpy as np
import pytest

import visiontest as vt

vt.register_reduction("median_of_all", lambda rows: float(np.median(np.concatenate([[[0, 0]], *rows[:, 0]])[:, 0])))
LEVELS = vt.Metric(lambda found, case: found, better="lower", bounds=(0, 255), columns=2, reduction="median_of_all")
# Image k has k pixels of gray 10 k, on black.
SPOTS = vt.datasets.from_arrays([np.uint8(np.arange(16).reshape(4, 4) < k) * np.uint8(10 * k) for k in range(9)])


def brightest(image):
    """A row for each pixel that is brighter than the darkest."""
    return [[level, 1] for level in image[image > image.min()]]


def run(algorithms=brightest, **options):
    return vt.evaluate.sweep(algorithms, SPOTS, metrics={"m": LEVELS}, degradations={"brightness": [0, 0.2]}, **options)


def plain(items, lift=0, repeats=1):
    return np.median([0, *(10 * k + lift for k in items for _ in range(k * repeats))])


@pytest.mark.parametrize("repeats", [1, 2])
def test_tables_are_pooled_selected_and_averaged(repeats):
    result = run(repeats=repeats)
    expected = {0: plain(range(9), 0, repeats), 0.2: plain(range(9), 51, repeats)}
    assert result.curve("m", over="strength") == expected
    assert result.score("m", strength=0, item=["0", "2", "3"]) == plain([0, 2, 3], 0, repeats)
    assert result.mean(over="strength").score("m") == result.score("m_area") == np.mean([*expected.values()])


def test_they_are_saved_resampled_and_gated(tmp_path):
    result = run({"mine": brightest, "worse": lambda image: brightest(image + 9)})
    result.save(tmp_path / "r.json")
    loaded = vt.load_result(tmp_path / "r.json")
    for metric in ("m", "m_area"):
        assert [cell.per_item for cell in loaded.cells(metric)] == [cell.per_item for cell in result.cells(metric)]
    low, high = loaded.select(algorithm="mine", strength=0).interval("m")
    assert low < plain(range(9)) < high
    vt.assert_outperforms(loaded, "m", better="mine", worse="worse")
    for name in ("a.json", "b.json"):
        vt.save_baseline(run(), tmp_path / name)
    vt.assert_no_regression(run(), path=tmp_path / "a.json")
    with pytest.raises(AssertionError, match=r"m 60 → 160, p ="):
        vt.assert_no_regression(
            run({"brightest": lambda im: brightest(im + 100)}), path=tmp_path / "b.json", confidence=0.5
        )


def test_they_have_a_breaking_point():
    result = vt.evaluate.breaking_point(brightest, SPOTS, metric={"m": LEVELS}, limit=100, up_to={"brightness": 0.5})
    assert result.score("breaking_point") == pytest.approx((100 - plain(range(9))) / 255, abs=0.5 / 64)


def test_a_failed_call_is_flagged():
    result = run(vt.Algorithm(lambda image: brightest(image) or 1 / 0, on_error="count"), repeats=2)
    with pytest.raises(AssertionError, match="no worst value"):
        vt.assert_at_most(result, "m", 200)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: run(lambda image: [[1, 2, 3]]), "Give an N×2 table"),
        (lambda: vt.Metric(better="lower", columns=2), "have no mean"),
        (
            lambda: vt.evaluate.sweep(
                brightest, SPOTS[1:], metrics=[vt.Metric(LEVELS.fn, better=None)], strengths={"fog": 0}
            ),
            "columns=",
        ),
    ],
)
def test_mistakes_are_named(mistake, words):
    with pytest.raises(vt.InputError, match=words):
        mistake()
