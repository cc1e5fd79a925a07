"""A binary detector's curve, against the same detector's strengths; tuning on other images; suppression by detector."""

import numpy as np
import pytest
from scipy import ndimage

import visiontest as vt
from visiontest.core.views import Attachment, Gallery, Table

CURVE_METRICS = ["ods", "ois", "average_precision", "best_f", "ods_precision", "ods_recall"]


def strengths(image, sigma=1.0):
    gradient = ndimage.gaussian_gradient_magnitude(image.mean(axis=2), sigma)
    return gradient / gradient.max()


def above(image, threshold=0.5, sigma=1.0):
    return strengths(image, sigma) >= threshold


def percent_above(image, percent):
    return above(image, percent / 100)


RANGED = vt.Algorithm(above, parameters={"threshold": vt.Range(0, 1)})
IN_PERCENT = vt.Algorithm(percent_above, parameters={"percent": vt.Range(0, 100)})


@pytest.fixture(scope="module")
def scenes():
    return vt.datasets.block_scenes(4, resolution=48, oversampling=1)


def benchmark(detectors, dataset, **options):
    options = {"thresholds": 9, "max_distance": 0.02, "jobs": 1, **options}
    return vt.evaluate.edge_precision_recall(detectors, dataset, **options)


def test_sweeping_a_threshold_equals_cutting_the_strengths(scenes, tmp_path):
    detectors = {"cut": strengths, "swept": RANGED, "percent": IN_PERCENT}
    made = benchmark(detectors, scenes, sweep={"swept": True, "percent": "percent"})
    made.save(tmp_path / "result.json")
    for result in (made, vt.load_result(tmp_path / "result.json")):
        for metric in CURVE_METRICS:
            assert len(set(result.curve(metric, over="algorithm").values())) == 1
        at = result.curve("ods_threshold", over="algorithm")
        assert at["swept"] == pytest.approx(at["cut"])
        assert at["percent"] == pytest.approx(100 * at["cut"])
    assert made.score("average_precision", algorithm="swept") > 0.3
    assert "figure_of_merit" not in made.metrics
    files = {view.name: view.text for view in made.views if isinstance(view, Attachment)}
    assert np.loadtxt(files["percent_eval_bdry_thr.txt"].splitlines())[:, 0].tolist() == list(range(10, 100, 10))
    gallery = next(view for view in made.views if isinstance(view, Gallery))
    assert any("percent " in row.pictures[1].caption for row in gallery.rows)


@pytest.mark.slow
def test_workers_give_the_same_sweep(scenes):
    alone, shared = (benchmark(RANGED, scenes, sweep=True, jobs=jobs).cells("ods")[0].rows for jobs in (1, 2))
    assert np.array_equal(alone, shared)


@pytest.mark.parametrize("name", ["canny", "sobel", "susan", "rothwell", "bergholm", "zero_crossing", "skimage_canny"])
def test_each_reference_detector_has_a_threshold_to_sweep(scenes, name):
    result = benchmark(getattr(vt.algorithms, name)(), scenes[:1], sweep=True)
    found = result.cells("ods")[0].rows[0, :9]
    assert found[0] > found[-1]


def test_without_sweep_a_detector_keeps_its_defaults(scenes):
    result, fixed = (benchmark(detector, scenes) for detector in (RANGED, RANGED.bind(threshold=0.5)))
    assert result.score("ods") == fixed.score("ods")
    assert "For a curve of above, pass sweep= with its threshold, of 'threshold'." in result.notes
    with pytest.raises(vt.AlgorithmError, match=r"no value for 'percent'\. Use sweep="):
        benchmark(IN_PERCENT, scenes)


def test_whole_values_are_called_once_and_a_narrow_range_is_noted(scenes):
    seen = []

    def detector(image, threshold):
        seen.append(threshold)
        return above(image, 0.6 + threshold / 10)

    narrow = vt.Algorithm(detector, parameters={"threshold": vt.Range(0, 2, integer=True)})
    result = benchmark(narrow, scenes[:1], sweep=True)
    assert seen == [0, 1, 2]
    assert "best at an end of the range of threshold" in result.notes[0]


def test_a_failure_at_one_threshold_empties_the_image(scenes):
    def fragile(image, threshold):
        return above(image, threshold) if threshold < 0.75 else 1 / 0

    result = benchmark(vt.Algorithm(fragile, parameters=RANGED.parameters, on_error="count"), scenes[:1], sweep=True)
    assert result.score("ods") == 0
    assert result.failures[0].reason.endswith("(threshold=0.8)")


def test_tuning_chooses_on_the_other_images_alone(scenes):
    def ods_at(sigma, dataset):
        return benchmark(lambda image: strengths(image, sigma), dataset).score("ods")

    ranges = {"threshold": vt.Range(0, 1), "sigma": vt.Range(2, 4, integer=True)}
    detector, held_out = vt.Algorithm(above, parameters=ranges), scenes[2:]
    result = benchmark({"mine": detector, "plain": strengths}, scenes[:2], sweep=True, tune_on=held_out)
    best = max((2, 3, 4), key=lambda sigma: ods_at(sigma, held_out))
    assert result.details["tuned"] == {"mine": {"sigma": best}}
    assert result.score("ods", algorithm="mine") == ods_at(best, scenes[:2])
    assert next(view for view in result.views if isinstance(view, Table)).rows == [["mine", f"sigma={best}"]]


def test_a_tuned_value_replaces_a_bad_default(scenes):
    hopeless = vt.Algorithm(lambda image, percent=99: percent_above(image, percent), parameters=IN_PERCENT.parameters)
    with pytest.warns(UserWarning, match="tuned on 1 item that the scores also cover"):
        result = benchmark(hopeless, scenes[:2], tune_on=scenes[1:3])
    assert result.score("ods") > 0.5 > benchmark(hopeless, scenes[:2]).score("ods")
    assert "too good" in result.notes[0]


def test_a_baseline_notices_a_sweep_and_rejects_a_worse_detector(scenes, tmp_path):
    def check(name, detector, sweep):
        vt.save_baseline(benchmark({"mine": RANGED}, scenes, sweep=True), tmp_path / name)
        vt.assert_no_regression(benchmark({"mine": detector}, scenes, sweep=sweep), path=tmp_path / name)

    check("same", RANGED, sweep=True)
    with pytest.raises(AssertionError, match="regressed"):
        check("blurred", RANGED.bind(sigma=5), sweep=True)
    with pytest.raises(AssertionError, match="the option sweep"):
        check("one point", RANGED, sweep=False)


def test_each_detector_has_its_own_suppression(scenes):
    ways = {"none": False, "tensor": True, "dollar": "dollar"}
    together = benchmark(dict.fromkeys(ways, strengths), scenes, suppress={"tensor": True, "dollar": "dollar"})
    alone = {name: benchmark(strengths, scenes, suppress=way).score("ods") for name, way in ways.items()}
    assert together.curve("ods", over="algorithm") == alone
    assert len(set(alone.values())) == 3


@pytest.mark.parametrize(
    ("detector", "options", "message"),
    [
        (strengths, {"sweep": True}, r"no range of a parameter 'threshold' or 'high' \('strengths' has none"),
        (IN_PERCENT, {"sweep": "level"}, "'percent_above' has 'percent'"),
        ({"a": RANGED, "b": strengths}, {"sweep": {"a": True, "b": True}}, "'b' has none"),
        (RANGED, {"sweep": ["threshold"]}, "names no parameter"),
        (RANGED, {"sweep": {"abov": True}}, "Did you mean 'above'"),
        (strengths, {"suppress": "dolar"}, "Did you mean 'dollar'"),
        (strengths, {"suppress": {"other": True}}, "detector in suppress="),
    ],
)
def test_a_bad_option_is_named(scenes, detector, options, message):
    with pytest.raises(vt.InputError, match=message):
        benchmark(detector, scenes, **options)


def test_what_cannot_be_swept_or_tuned_is_refused(scenes):
    with pytest.raises(vt.AlgorithmError, match="a sweep needs a binary one"):
        benchmark(vt.Algorithm(strengths, parameters={"sigma": vt.Range(1, 2)}), scenes, sweep="sigma")
    with pytest.raises(vt.InputError, match="no detector has a parameter to tune"):
        benchmark(RANGED, scenes[:2], sweep=True, tune_on=scenes[2:])
    with pytest.raises(vt.InputError, match="metric to tune for"):
        benchmark(RANGED, scenes[:2], tune_on=scenes[2:], tune_for="ods_recall")
