"""Expected values come from worked cases, and from exhaustive sweeps over every strength that the search may try."""

import numpy as np
import pytest

import visiontest as vt

OUTPUT = {"level": vt.Metric(lambda output, case: output, better="lower")}


def by_mean(image):
    return "dark" if image.mean() < 128 else "light"


def run(algorithms, dataset, **options):
    usual = {"degradations": "brightness", "up_to": 64 / 255, "limit": 0.8, "jobs": 1}
    return vt.evaluate.breaking_point(algorithms, dataset, **{**usual, **options})


def last_held(curve, holds):
    strengths = list(curve)
    misses = [index for index, value in enumerate(curve.values()) if not holds(value)]
    return strengths[max(misses[0] - 1, 0) if misses else -1]


def test_overall_and_per_item(grays):
    """The gray 120 turns light when 8 is added, and 100 when 28 is; the second miss takes the rate below 0.8."""
    result = run(by_mean, grays)
    assert result.score("breaking_point") * 255 == pytest.approx(27)
    assert result.score("survived") == pytest.approx(27 / 64)
    assert np.array(list(result.per_item("breaking_point").values())) * 255 == pytest.approx([64, 64, 27, 7, 64, 64])
    assert result.score("breaking_point", site="b") * 255 == pytest.approx(7)
    assert result.details["searches"][0]["misses_at"] * 255 == pytest.approx(28)
    assert result.notes == ()


def test_the_search_equals_an_exhaustive_sweep_in_far_fewer_calls(cat):
    dataset, calls = vt.datasets.from_arrays([cat[:16, :16], cat[30:46, 30:46], cat[40:56, 8:24]]), []
    options = {"degradations": "gaussian_noise", "jobs": 1, "repeats": 2}
    found = run(lambda image: calls.append(1) or image, dataset, metric="ssim", limit=0.6, up_to=0.32, **options)
    full = vt.evaluate.sweep(lambda image: image, dataset, metrics="ssim", strengths=np.arange(65) / 200, **options)
    for chosen in [{}, *({"item": item_id} for item_id in dataset.ids)]:
        expected = last_held(full.select(**chosen).curve("ssim", over="strength"), lambda value: value >= 0.6)
        assert 0 < found.score("breaking_point", **chosen) == expected < 0.32
    assert len(calls) < 3 * 2 * 65 / 3


def test_gates_and_baselines_reject_a_weaker_classifier(grays, tmp_path):
    good, weak = ({"mine": lambda image, at=at: "dark" if image.mean() < at else "light"} for at in (140, 125))
    for name in ("base", "weak", "limit"):
        vt.save_baseline(run(good, grays), tmp_path / f"{name}.json")
    assert vt.load_result(tmp_path / "base.json").score("breaking_point") * 255 == pytest.approx(39)
    vt.assert_no_regression(run(good, grays), path=tmp_path / "base.json")
    vt.assert_at_least(run(good, grays), "breaking_point", 0.15)
    with pytest.raises(AssertionError, match=r"breaking_point 0\.1529 → 0\.094"):
        vt.assert_no_regression(run(weak, grays), path=tmp_path / "weak.json")
    with pytest.raises(AssertionError, match="120: breaking_point"):
        vt.assert_at_least(run(weak, grays), "breaking_point", 0.15)
    with pytest.raises(AssertionError, match="not comparable"):
        vt.assert_no_regression(run(good, grays, limit=0.7), path=tmp_path / "limit.json")


def test_it_says_when_the_limit_is_never_crossed_or_never_met(grays):
    never = run(by_mean, grays, limit=0.5)
    assert never.score("survived") == 1
    assert "never crossed" in never.notes[0]
    at_once = run(np.mean, grays, metric=OUTPUT, limit=10)
    assert at_once.score("breaking_point") == 0
    assert "fails even on clean input" in at_once.notes[0]


def test_a_limit_missed_on_clean_input_fails_gates_on_the_breaking_point(squares):
    algorithms = {"blind": lambda image: np.zeros(image.shape, bool), "good": lambda image: image > 127}
    result = run(algorithms, squares, metric="iou", limit=0.9, degradations="jpeg", up_to=None, steps=2)
    with pytest.raises(AssertionError, match="fails even on clean input, so there is no breaking point"):
        vt.assert_at_least(result.select(algorithm="blind"), "breaking_point", 30)
    vt.assert_at_most(result.select(algorithm="blind"), "survived", 0.01)
    vt.assert_at_most(result.select(algorithm="good"), "breaking_point", 30)


def test_it_says_when_the_curve_is_not_monotonic(grays):
    result = run(lambda image: float(40 <= image.mean() < 60), grays[:1], metric=OUTPUT, limit=0.5)
    assert result.score("breaking_point") * 255 == pytest.approx(19)
    assert "not monotonic" in result.notes[0]
    assert result.details["searches"][0]["items_that_recover"] == 1


def test_strengths_that_fall_have_the_other_direction():
    ramp = vt.datasets.from_arrays([np.linspace(0, 1, 400).reshape(20, 20)])
    # Rounding to 2^b levels gives 10 log10(12 (2^b - 1)²) dB: 34.3 for four bits, and 27.7 for three.
    result = run(lambda image: image, ramp, metric="psnr", limit=30, degradations="bit_depth", up_to=None)
    assert (result.score("breaking_point"), result.metrics["breaking_point"].better) == (4, "lower")
    mixed = run(lambda image: image, ramp, metric="psnr", limit=30, degradations=["bit_depth", "fog"], up_to=None)
    assert (mixed.metrics["breaking_point"].better, mixed.metrics["survived"].better) == (None, "higher")


def test_a_pooled_metric(squares):
    def finder(image):
        rows, columns = np.nonzero(image > 200)
        return [[columns.min(), rows.min(), columns.max(), rows.max()]] if len(rows) else []

    result = run(finder, squares, metric="box_recall", up_to=-64 / 255)
    assert result.score("breaking_point") * 255 == pytest.approx(-19)


def test_a_constant_classifier_never_breaks_and_is_flagged(grays):
    for metric, options in (("agreement", {}), ("recognition_rate", {"limit": 0.6})):
        result = run(lambda image: "dark", grays, metric=metric, **options)
        assert result.score("survived") == 1
        with pytest.raises(AssertionError, match="same output"):
            vt.assert_at_least(result, "breaking_point", 0.1)
    blank = run(lambda image: image > 255, grays, metric="iou_with_clean")
    with pytest.raises(AssertionError, match="blank"):
        vt.assert_at_least(blank, "breaking_point", 0.1)


def test_a_counted_failure_is_a_miss(grays):
    fragile = vt.Algorithm(lambda image: by_mean(image) if image.mean() < 210 else 1 / 0, on_error="count")
    result = run(fragile, grays)
    assert result.per_item("breaking_point")["200"] * 255 == pytest.approx(9)
    assert {failure.item for failure in result.failures} == {"150", "200"}


def test_the_gallery_rebuilds_the_first_miss():
    result = run(np.mean, vt.datasets.photos()[4:5], metric=OUTPUT, limit=120)
    (row,) = result.views[-1].rows
    assert 120 < eval(row.rebuild).mean() <= 121
    assert len(row.pictures) == 2


@pytest.mark.parametrize("degradation", ["deletion", vt.degradations.occlusion])
def test_contours_agree_with_contour_recognition(silhouettes, degradation):
    shapes, chamfer = silhouettes.one_per_class()[:4], vt.algorithms.chamfer()
    options = {"diameter": 30, "aligned": True}
    found = run(chamfer, shapes, degradations=degradation, up_to=None, contours=options, steps=4)
    levels = found.axes()["retained"]
    plain = vt.evaluate.contour_recognition(chamfer, shapes, degradations=degradation, retained=levels, **options)
    assert levels == [0.04, 0.28, 0.52, 0.76, 1]
    for level in levels:
        assert found.per_item("recognition_rate", retained=level) == plain.per_item("recognition_rate", retained=level)


def test_contours_break_where_contour_recognition_crosses(silhouettes):
    shapes, matcher = silhouettes.one_per_class()[:5], vt.algorithms.shape_context()
    result = run(matcher, shapes, degradations="occlusion", up_to=None, limit=0.9)
    held, missed = result.score("breaking_point"), result.details["searches"][0]["misses_at"]
    plain = vt.evaluate.contour_recognition(matcher, shapes, degradations="occlusion", retained=[held, missed], jobs=1)
    assert held - missed == pytest.approx(0.015)
    assert plain.score("recognition_rate", retained=held) >= 0.9 > plain.score("recognition_rate", retained=missed)
    with pytest.raises(AssertionError, match="contour_query"):
        vt.assert_at_most(result, "breaking_point", 0.1)
    row = result.views[-1].rows[0]
    assert eval(row.rebuild).shape[1] == 2
    assert row.pictures[-1].verdict == "wrong"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limit": 90}, "Write 90% as 0.9"),
        ({"limit": 0}, "cannot be crossed"),
        ({"up_to": 0}, "nothing to search"),
        ({"degradations": None}, "no unit"),
        ({"steps": 0}, "not a count"),
        ({"metric": "agrement"}, "Did you mean 'agreement'"),
        ({"metric": ["iou", "dice"]}, "Give one metric"),
        ({"metric": vt.Metric(print, better=None)}, "no better direction"),
        ({"degradations": ["fog", "deletion"]}, "degrades contours, not images"),
        ({"degradations": "deletion", "metric": "iou"}, "recognition_rate alone"),
        ({"degradations": "deletion", "contours": {"alined": True}}, "Did you mean 'aligned'"),
    ],
)
def test_bad_options_are_named(grays, options, message):
    with pytest.raises(vt.InputError, match=message):
        run(by_mean, grays, **options)
