"""More segments must not pass for better ones, in any gate, ranking or table."""

from pathlib import Path

import numpy as np
import pytest

import visiontest as vt

RELEASE = Path(__file__).parents[3] / "fixtures" / "release-0.1.0"
box = vt.algorithms.box()


def finer(factor):
    return lambda image, count: box(image, int(factor * count))


@pytest.fixture(scope="module")
def scattered():
    """Boundaries at no particular place, so that a grid's recall grows smoothly with its count."""
    rng, pixels = np.random.default_rng(0), np.moveaxis(np.indices((120, 160)), 0, -1)
    cells = [np.linalg.norm(pixels[:, :, None] - rng.uniform(0, 140, (12, 2)), axis=-1).argmin(-1) for _ in range(12)]
    return vt.datasets.from_arrays([np.uint8(20 * own) for own in cells], truth={"segmentations": [[c] for c in cells]})


@pytest.mark.parametrize("counts", [100, [10, 100, 300], [60, 80, 100, 130]], ids=["one", "far", "near"])
@pytest.mark.parametrize("factor", [1.1, 1.9])
def test_a_finer_grid_never_outperforms_the_same_grid(scattered, factor, counts):
    metrics = ["boundary_recall", "undersegmentation_error"]
    rivals = {"box": box, "finer": finer(factor)}
    result = vt.evaluate.superpixel_quality(rivals, scattered, n_segments=counts, metrics=metrics, jobs=1)
    at_100 = result.select(n_segments=100)
    assert at_100.score(metrics[0], algorithm="finer") > at_100.score(metrics[0], algorithm="box")
    for metric in metrics:
        for part in (at_100, result.mean(over="n_segments")):
            with pytest.raises(AssertionError, match="segments"):
                vt.assert_outperforms(part, metric, better="finer", worse="box", confidence=0.95)


def test_the_refusal_says_why_and_survives_saving(scattered, tmp_path):
    rivals = {"box": box, "finer": finer(1.9)}
    result = vt.evaluate.superpixel_quality(rivals, scattered[:2], n_segments=108, metrics=["compactness", "seconds"])
    result.save(tmp_path / "result.json")
    why = r"no fair comparison at n_segments=108: segments differ \(finer 204, box 108\).*more values of n_segments"
    for own in (result, vt.load_result(tmp_path / "result.json")):
        with pytest.raises(AssertionError, match=why):
            vt.assert_outperforms(own, "compactness", better="finer", worse="box", tolerance=0.5)
        with pytest.raises(vt.InputError, match=why):
            own.difference("compactness", "finer", "box")
        assert own.difference("seconds", "finer", "box").terms == ""
    vt.save_baseline(result, tmp_path / "baseline.json")
    with pytest.raises(vt.InputError, match="A baseline never does"):
        vt.load_result(tmp_path / "baseline.json").difference("compactness", "finer", "box")


def test_a_better_algorithm_that_misses_the_request_wins_by_curve_or_by_search(mosaics):
    watershed = vt.algorithms.watershed()

    def short(image, n_segments):
        return watershed(image, round(0.7 * n_segments))

    options = {"metrics": "undersegmentation_error", "jobs": 1}
    curves = vt.evaluate.superpixel_quality({"it": short, "box": box}, mosaics, n_segments=[35, 70], **options)
    vt.assert_outperforms(curves, "undersegmentation_error", better="it", worse="box")
    searched = vt.Algorithm(short, parameters={"n_segments": vt.CountRange(10, 200, log=True, integer=True)})
    result = vt.evaluate.superpixel_quality({"it": searched, "box": box}, mosaics, n_segments=35, **options)
    vt.assert_outperforms(result, "undersegmentation_error", better="it", worse="box")
    found = result.details["count_search"][0]
    assert found["n_segments"] == 35
    assert len(np.unique(short(mosaics[0].image, found["n_segments asked"]))) == 35


def test_stability_compares_at_the_count_before_the_change(scattered):
    watershed = vt.algorithms.watershed()
    rivals = {"coarse": watershed, "fine": lambda image, count: watershed(image, int(1.6 * count))}
    result = vt.evaluate.superpixel_stability(rivals, scattered[:2], n_segments=40, degradations={"scale": [0.5]})
    assert result.score("segments", algorithm="coarse") < 25 < result.score("unchanged_segments", algorithm="coarse")
    with pytest.raises(AssertionError, match="unchanged_segments differ"):
        vt.assert_outperforms(result, "f_measure", better="fine", worse="coarse", tolerance=0.9)


@pytest.mark.parametrize(("name", "metric"), [("quality", "boundary_recall"), ("stability", "f_measure")])
def test_a_released_result_is_held_to_equal_counts_too(name, metric):
    saved = vt.load_result(RELEASE / f"superpixel_{name}.result.json")
    assert (saved.metrics[metric].at_equal, saved.metrics["segments"].requested_by) == ("segments", "n_segments")
    assert not any(own.at_equal for own in saved.metrics.values() if own.timing or not own.better)
