import base64
import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import visiontest as vt

MOVING = ["shift", "rotation", "scale", "shear", "perspective", "elastic_warp"]
MEAN = {"mean": vt.Metric(lambda output, case: output, better="lower")}


def threshold(image):
    return image > 127


def bright_box(image):
    rows, columns = np.nonzero(image > 127)
    return [[columns.min() - 0.5, rows.min() - 0.5, columns.max() + 0.5, rows.max() + 0.5]] if len(rows) else []


def run(algorithms, dataset, metrics, **options):
    return vt.evaluate.sweep(algorithms, dataset, metrics=metrics, **{"degradations": "shift", "jobs": 1, **options})


def test_truth_moves_with_the_image(squares):
    result = run(threshold, squares, ["iou", "dice", "iou_with_clean"], degradations=MOVING, severities=[0, 3])
    for metric in ("iou", "dice", "iou_with_clean"):
        # A side that lands on pixel centers may go either way, which is a ninth of a shrunken rectangle.
        vt.assert_at_least(result, metric, 0.85)
    vt.assert_at_least(run(bright_box, squares, "box_f1", degradations=MOVING, severities=3), "box_f1", 1)


def test_a_segmenter_that_ignores_the_image_fails(squares):
    mask = squares[0].truth["mask"]
    result = run(lambda image: mask, squares[:1], "iou", strengths=[0, 4])
    assert result.score("iou", strength=0) == 1
    assert result.score("iou", strength=4) in (12 / 20, 8 / 16)
    with pytest.raises(AssertionError, match="at shift 4 pixels"):
        vt.assert_at_least(result, "iou", 0.9)


def test_a_metric_sees_the_case(squares):
    def check(output, case):
        assert np.array_equal(case.image, case.transform.warp(case.clean_image))
        assert np.array_equal(case.clean_output, squares[case.item.id].truth["mask"])
        assert np.array_equal(case.moved(case.clean_output), case.truth["mask"])
        assert (case.degradation, case.strength) == ("rotation", 90)
        return case.valid.sum()

    metrics = {"area": vt.Metric(check, better=None)}
    assert run(threshold, squares, metrics, degradations="rotation", strengths=90).score("area") == 40 * 40


def test_the_area_weighs_uneven_steps(grays):
    result = run(np.mean, grays[:1], MEAN, degradations=None, strengths={"brightness": [0.8, 0, 0.2]})
    assert result.curve("mean", over="strength") == {0: 20, 0.2: 71, 0.8: 224}
    assert result.score("mean_area") == pytest.approx(np.trapezoid([20, 71, 224], [0, 0.2, 0.8]) / 0.8)


def test_pooled_box_scores_and_their_area(squares, tmp_path):
    def doubtful(image):
        return bright_box(image) + [[0, 0, 2, 2]] * int(image[18, 29] > 127) * 2

    result = run(doubtful, squares, ["box_precision", "box_recall"], degradations="brightness", strengths=[-0.5, 0])
    assert result.curve("box_precision", over="strength") == {-0.5: 0, 0: 3 / 5}
    assert result.per_item("box_recall_area") == dict.fromkeys(squares.ids, 0.5)
    result.save(tmp_path / "boxes.json")
    assert vt.load_result(tmp_path / "boxes.json").score("box_precision_area") == pytest.approx(3 / 10)


def test_psnr_of_known_noise():
    flat = vt.datasets.from_arrays([np.full((100, 100), 0.5)])
    result = run(lambda image: image, flat, ["psnr", "ssim"], degradations="gaussian_noise", strengths=[0, 0.1])
    assert result.curve("psnr", over="strength") == pytest.approx({0: 100, 0.1: 20}, abs=0.1)
    assert result.score("ssim", strength=0) == 1


def test_repeatability_counts_only_the_shared_part():
    image = np.zeros((20, 20), np.uint8)
    image[[0, 10, 19, 10, 9], [10, 0, 10, 19, 9]] = 255
    detectors = {"x, y": lambda image: np.argwhere(image)[:, ::-1], "row, column": np.argwhere}
    result = run(detectors, vt.datasets.from_arrays([image]), "repeatability", strengths=4)
    assert result.score("repeatability", algorithm="x, y") == 1
    assert result.score("repeatability", algorithm="row, column") < 0.5


@pytest.mark.parametrize(
    ("algorithm", "metric", "reason"),
    [
        (lambda image: np.zeros(image.shape, bool), "iou_with_clean", "the same output"),
        (lambda image: [[5, 5], [20, 20]], "repeatability", "the same output"),
        (lambda image: np.argwhere(image < 127)[::3, ::-1], "repeatability", "matched by chance"),
    ],
)
def test_degenerate_output_passes_no_gate(squares, algorithm, metric, reason):
    result = run(algorithm, squares, metric, degradations="contrast", severities=[0, 1])
    assert result.score(metric, severity=1) == 1
    for name in (metric, f"{metric}_area"):
        with pytest.raises(AssertionError, match=reason):
            vt.assert_at_least(result, name, 0.5)


def test_an_image_pushed_out_of_the_frame_is_no_success(squares):
    with pytest.raises(AssertionError, match="left nothing"):
        vt.assert_at_least(run(threshold, squares, "iou", strengths=100), "iou", 0.5)


def test_inputs_depend_on_neither_other_items_nor_other_degradations(grays):
    whole = run(np.mean, grays, MEAN, degradations=["fog", "shot_noise"], severities=[2, 3], repeats=2)
    part = run(np.mean, grays[3:4], MEAN, degradations="shot_noise", severities=3, repeats=2)
    assert part.score("mean") == whole.score("mean", degradation="shot_noise", severity=3, item="120")
    for other in ({"seed": 5, "repeats": 2}, {"repeats": 1}):
        changed = run(np.mean, grays[3:4], MEAN, degradations="shot_noise", severities=3, **other)
        assert changed.score("mean") != part.score("mean")


@pytest.mark.slow
def test_workers_give_the_same_numbers(grays, recwarn):
    results = [run(np.mean, grays, MEAN, degradations=None, jobs=jobs) for jobs in (1, 2)]
    assert [cell.per_item for cell in results[0].cells("mean")] == [cell.per_item for cell in results[1].cells("mean")]
    assert not [warning for warning in recwarn if "one process" in str(warning.message)]


def speckled(image, strength, *, rng):
    return image ^ rng.integers(0, 2**strength, image.shape, dtype=np.uint8)


@pytest.mark.parametrize(
    "degradation",
    [
        "shot_noise",
        speckled,
        vt.degradations.compose(vt.degradations.shift, vt.degradations.Degradation(speckled, severities=[7, 8])),
    ],
    ids=["built in", "own", "composed"],
)
def test_the_rebuild_line_gives_the_worst_input(degradation):
    result = run(np.mean, vt.datasets.photos()[4:5], MEAN, degradations=degradation, severities=2, repeats=3)
    seen = []
    run(
        lambda image: seen.append(image.mean()) or 0,
        vt.datasets.photos()[4:5],
        MEAN,
        degradations=degradation,
        severities=2,
        repeats=3,
    )
    (row,) = result.views[-1].rows
    assert eval(row.rebuild).mean() == max(seen)
    assert len(row.pictures) == 2


@pytest.mark.parametrize(("algorithm", "metric", "count"), [(threshold, "iou", 6), (bright_box, "box_f1", 2)])
def test_the_gallery_draws_the_output(squares, algorithm, metric, count):
    result = run(algorithm, squares, metric, degradations="impulse_noise", severities=5)
    assert [len(row.pictures) for row in result.views[-1].rows] == [count] * 3


@pytest.mark.parametrize("metric", ["dice", "iou_with_clean"])
def test_the_gallery_colors_missed_and_false_pixels(squares, metric):
    def slips(image):
        is_clean = any(np.array_equal(image, item.image) for item in squares)
        return np.roll(image > 127, 0 if is_clean else 3, axis=1)

    # Worked case: a rectangle of 16 × 12, found 3 pixels to the right, and drawn 6 times as large.
    result = run(slips, squares, metric, severities=None, strengths=[2])
    picture = result.views[-1].rows[0].pictures[-1]
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(picture.data))))[::6, ::6]
    black, blue, orange = (0, 0, 0), (0, 114, 178), (230, 120, 0)
    assert [(pixels == color).all(axis=2).sum() for color in (black, blue, orange)] == [13 * 12, 3 * 12, 3 * 12]


@pytest.mark.parametrize(
    ("algorithm", "metric", "words"),
    [
        (lambda image: (127, image > 127), "iou", "a tuple, not a mask"),
        (lambda image: (127, image > 127), "iou_with_clean", "a tuple, not a mask"),
        (lambda image: [127, image > 127], "iou", "Give a mask"),
        (lambda image: (127, image), "psnr", "a tuple, not an image"),
        (lambda image: ndimage.gaussian_filter(image, 1), "dice", "soft mask does. Threshold them"),
    ],
)
def test_an_output_of_the_wrong_kind_is_blamed_or_counted(squares, algorithm, metric, words):
    for protocol in (
        lambda mine: run({"mine": mine}, squares, metric, severities=1),
        lambda mine: vt.evaluate.breaking_point(
            {"mine": mine}, squares, metric=metric, limit=0.9, degradations="jpeg", steps=1, jobs=1
        ),
    ):
        with pytest.raises(vt.AlgorithmError, match=f"On item '.*'mine'.*{words}"):
            protocol(algorithm)
        result = protocol(vt.Algorithm(algorithm, on_error="count"))
        assert words in result.failures[0].reason
        assert result.views[-1].rows[0].pictures


def test_items_bring_their_own_axes(squares):
    items = [
        vt.Item(item.id, image=item.image // divisor, truth=item.truth, conditions={"dimmed": divisor})
        for item in squares
        for divisor in (1, 2)
    ]
    result = run(threshold, vt.Dataset(items), "iou", severities=[0, 1])
    assert result.curve("iou_area", over="dimmed") == {1: 1, 2: 0}


def test_a_wrong_shape_blames_the_algorithm_or_is_counted(squares):
    def cropping(image):
        return threshold(image)[1:]

    with pytest.raises(vt.AlgorithmError, match=r"On item '.' .*'cropping' returned .*39×48"):
        run(cropping, squares, "iou")
    result = run(vt.Algorithm(cropping, on_error="count"), squares, "iou", severities=1)
    assert (result.score("iou"), len(result.failures)) == (0, 3)


def test_a_failure_without_a_worst_value_is_flagged(grays):
    fragile = vt.Algorithm(lambda image: 1 / int(image.mean() < 250), on_error="count")
    result = run(fragile, grays, MEAN, degradations="brightness", severities=[0, 1, 2])
    vt.assert_at_most(result.select(severity=1), "mean", 1)
    for gated, metric in ((result, "mean"), (result.select(severity=1), "mean_area")):
        with pytest.raises(AssertionError, match="no worst value"):
            vt.assert_at_most(gated, metric, 1)


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        ("IOU", "Unknown metric"),
        ({}, "empty"),
        ({"m": lambda output, case: 1}, "needs a function and a direction"),
        ({"m": vt.Metric(lambda output, case: np.nan, better="higher")}, "gave nan for item"),
        ({"m": vt.Metric(lambda output, case: None, better="higher")}, "gave None for item"),
        ({"m": vt.Metric(lambda output, case: (1, 2), better="higher")}, "Give one number"),
        ({"m": vt.Metric(lambda output, case: 2, better="higher", bounds=(0, 1))}, r"must lie in \[0, 1\]"),
        ({"m": vt.Metric(lambda output, case: case.truth["points"], better="higher")}, "no truth 'points'"),
    ],
)
def test_bad_metrics_are_named(squares, metrics, message):
    with pytest.raises(vt.InputError, match=message):
        run(threshold, squares, metrics)


def test_a_metric_cannot_spoil_the_input_of_the_next_algorithm(squares):
    with pytest.raises(ValueError, match="read-only") as caught:
        run(threshold, squares, {"m": vt.Metric(lambda output, case: case.image.fill(0), better="higher")})
    assert "In the metric 'm'" in caught.value.__notes__[0]


def test_a_baseline_notices_a_changed_degradation(squares, tmp_path):
    for name in ("base", "again"):
        vt.save_baseline(run(threshold, squares, "iou"), tmp_path / f"{name}.json")
    wider = run(threshold, squares, "iou", degradations=["shift", "fog"])
    vt.assert_no_regression(wider.select(degradation="shift"), path=tmp_path / "base.json")
    milder = run(threshold, squares, "iou", degradations=vt.degradations.shift.with_severities([1, 2, 3, 4, 5]))
    with pytest.raises(AssertionError, match="not comparable"):
        vt.assert_no_regression(milder, path=tmp_path / "again.json")
