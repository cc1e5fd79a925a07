"""Gates, baselines, statistics and the report on a segmentation into regions."""

import base64
import io

import numpy as np
import pytest
from PIL import Image

import visiontest as vt

NOISE = {"degradations": "gaussian_noise", "severities": [0, 1]}
ROWS, COLUMNS = np.indices((24, 32))
CHEATS = {
    "one region": lambda image: 0 * ROWS,
    "single pixels": lambda image: ROWS * 32 + COLUMNS,
    "quad tree": lambda image: [ROWS * n // 24 * n + COLUMNS * n // 32 for n in (1, 2, 4, 8)],
    "random": lambda image: np.random.randint(5, size=(20, 24, 32)),  # noqa: NPY002
    "no contour": lambda image: np.zeros((49, 65)),
}


@pytest.fixture(scope="module")
def run(cells):
    return lambda segment: vt.evaluate.region_quality({"mine": segment}, cells.dataset, **NOISE)


@pytest.fixture(scope="module")
def layered(cells, ucm2):
    """The true contours at 0.7, and a false one at 0.3."""
    return lambda image: np.maximum(ucm2(cells.segment(image), 0.7), ucm2(ROWS < 12, 0.3))


@pytest.fixture(scope="module")
def good(run, layered):
    return run(layered)


@pytest.fixture(scope="module")
def merging(run, cells):
    return run(lambda image: np.maximum(cells.segment(image), 1))


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_trivial_segmenter_passes_no_gate(cheat, run):
    result = run(CHEATS[cheat])
    for name in result.metrics.keys() - {"seconds"}:
        gate, limit = (vt.assert_at_most, 20) if name.startswith("vi") else (vt.assert_at_least, 0.001)
        with pytest.raises(AssertionError, match="no better than the trivial algorithm"):
            gate(result, name, limit)


@pytest.mark.parametrize("confidence", [None, 0.95])
def test_a_baseline_catches_merged_regions(confidence, good, merging, tmp_path):
    for name in "ab":
        vt.save_baseline(good, tmp_path / name)
    vt.assert_no_regression(good, path=tmp_path / "a", confidence=confidence)
    with pytest.raises(AssertionError, match=r"(?s)regressed.*Newly broken or worse: 'm"):
        vt.assert_no_regression(merging, path=tmp_path / "b", confidence=confidence)


def test_a_baseline_catches_levels_that_drift_between_images(run, good, layered, tmp_path):
    """Each image is still perfect at its own level."""
    drifting = run(lambda image: layered(image) / (3 if image[0, 0] > 100 else 1)).select(severity=0)
    assert drifting.score("covering_ois") == 1
    vt.save_baseline(good.select(severity=0), tmp_path / "b", metrics=["covering_ods"])
    with pytest.raises(AssertionError, match="covering_ods"):
        vt.assert_no_regression(drifting, path=tmp_path / "b", metrics=["covering_ods"])


def test_a_baseline_keeps_the_scores_and_no_curves(good, tmp_path):
    vt.save_baseline(good, tmp_path / "b.json")
    loaded = vt.load_result(tmp_path / "b.json")
    assert len(loaded.metrics) == 7
    for name in loaded.metrics:
        assert [c.score for c in loaded.cells(name)] == pytest.approx([c.score for c in good.cells(name)], 1e-9)
    assert loaded.per_item("vi_ods", severity=1) == pytest.approx(good.per_item("vi_ois", severity=1))
    assert (tmp_path / "b.json").stat().st_size < 20_000


def test_a_baseline_notices_other_thresholds(good, layered, cells, tmp_path):
    vt.save_baseline(good, tmp_path / "b.json")
    fewer = vt.evaluate.region_quality({"mine": layered}, cells.dataset, thresholds=9, **NOISE)
    with pytest.raises(AssertionError, match="option thresholds was 99 and is 9"):
        vt.assert_no_regression(fewer, path=tmp_path / "b.json")


def test_a_sample_is_held_to_the_whole_baseline(run, good, layered, cells, tmp_path):
    for name in "ab":
        vt.save_baseline(good, tmp_path / name)
    with vt.configure(sample=3):
        vt.assert_no_regression(run(layered), path=tmp_path / "a")
        with pytest.raises(AssertionError, match="regressed"):
            vt.assert_no_regression(run(lambda image: np.maximum(cells.segment(image), 1)), path=tmp_path / "b")


def test_intervals_and_paired_tests_between_forms(cells, layered):
    both = {"hierarchy": layered, "shifted": lambda image: np.roll(cells.segment(image), 1, axis=1)}
    result = vt.evaluate.region_quality(both, cells.dataset, severities=0)
    shifted = result.select(algorithm="shifted")
    for name in "covering_ods", "covering_best", "pri_ods", "vi_ods", "vi_ois":
        low, high = shifted.interval(name)
        assert shifted.score(name) * 0.7 < low < shifted.score(name) < high < shifted.score(name) * 1.3
        vt.assert_outperforms(result, name, better="hierarchy", worse="shifted", confidence=0.95)
        with pytest.raises(AssertionError):
            vt.assert_outperforms(result, name, better="shifted", worse="hierarchy", confidence=0.95)


def test_an_interval_allows_for_the_choice_of_the_level(scored):
    """Each level is right on half of the images, so the others always choose the one at which an image has 1/3."""
    truth, wrong = COLUMNS // 16, ROWS // 12
    chosen = scored([[truth, wrong], [wrong, truth]] * 10, [[truth]] * 20)
    fixed = scored([truth, wrong] * 10, [[truth]] * 20)
    assert chosen.score("covering_ods") == fixed.score("covering_ods") == pytest.approx(2 / 3)
    low, high = fixed.interval("covering_ods")
    assert chosen.interval("covering_ods") == pytest.approx((low - 1 / 3, high))


def test_a_saved_result_keeps_its_levels_and_views(good, tmp_path):
    good.save(tmp_path / "result.json")
    loaded = vt.load_result(tmp_path / "result.json")
    assert loaded.score("vi_ods", severity=1, item=["m1", "m2"]) == good.score("vi_ods", severity=1, item=["m1", "m2"])
    views = {view.title: view for view in loaded.views}
    assert views["Best levels"].rows == [["mine", "99 thresholds", 0.3, 0.3, 0.3]]
    line, dot = views["Covering at each level"].series
    assert (line.x[0], max(line.y), dot.y) == (1, 1, [1])


def test_pictures_show_the_true_regions_that_were_missed(scored):
    """The left quarter is swallowed by the rest."""
    gallery = scored([0 * ROWS], [[0 * ROWS, COLUMNS < 8]]).views[-1]
    found, truth = gallery.rows[0].pictures
    assert (found.caption, truth.caption[:16]) == ("clean: 1 region", "annotator 2 of 2")
    red, _, blue = np.asarray(Image.open(io.BytesIO(base64.b64decode(truth.data))).convert("RGB"), int).T
    assert np.mean(blue > red + 100) == pytest.approx(7 / 32, abs=0.01)


def test_in_a_real_run(project, xdist):
    project.makepyfile("""
        import pytest, visiontest as vt

        @pytest.mark.parametrize("width", [128, 255])
        def test_regions(width):
            shapes = vt.datasets.silhouettes()[:3].resized(48)
            truth = {"segmentations": [[item.image > 127] for item in shapes]}
            dataset = vt.datasets.from_arrays([item.image // 2 + 64 for item in shapes], truth=truth)
            result = vt.evaluate.region_quality(lambda image: image // width, dataset, degradations={"jpeg": [90]})
            vt.assert_at_least(result, "covering_ods", 0.95)
    """)
    run = project.runpytest_subprocess(*xdist)
    run.assert_outcomes(passed=1, failed=1)
    run.stdout.fnmatch_lines(["*no better than the trivial algorithm 'blank'*"])
