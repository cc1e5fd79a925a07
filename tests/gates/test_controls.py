"""Trivial algorithms pass no gate in their favor. The controls' scores are worked out in place, or by enumeration."""

import itertools

import numpy as np
import pytest

import visiontest as vt

Y, X = np.mgrid[:24, :24]
DISCS = [(X - 8 - k) ** 2 + (Y - 10) ** 2 < 25 for k in range(10)]
MOSTLY_EMPTY = [DISCS[0], *[DISCS[0] & False] * 9]
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def sweep(algorithms, masks=DISCS, metrics="iou", **options):
    dataset = vt.datasets.from_arrays([np.uint8((m != 0) * 200 + 20) for m in masks], truth={"mask": masks})
    return vt.evaluate.sweep(
        algorithms, dataset, metrics=metrics, **{"degradations": "fog", "severities": [0, 1], **options}
    )


def good(image):
    return image > 150


def blank(image):
    return image > 255


def everything(image):
    return image >= 0


def classify(classifier, labels="aaab", **options):
    images = vt.datasets.from_arrays([np.full((8, 8), 60 * k, np.uint8) for k in range(4)], labels=labels)
    return vt.evaluate.image_recognition(classifier, images, degradations="brightness", strengths=[0, 0.01], **options)


@pytest.mark.parametrize("severities", [[0, 1], [1, 2]], ids=["with clean", "without"])
@pytest.mark.parametrize(
    ("trivial", "masks", "name"), [(blank, MOSTLY_EMPTY, "blank"), (everything, DISCS, "everything")]
)
def test_no_gate_passes_in_favor_of_a_trivial_algorithm(tmp_path, trivial, masks, name, severities):
    vt.save_baseline(sweep({"mine": trivial}, masks, severities=severities).without_controls(name), tmp_path / "b.json")
    field = {"mine": trivial, "good": good, "inverted": lambda image: ~good(image)}
    sweep(field, masks, severities=severities).save(tmp_path / "r.json")
    result = vt.load_result(tmp_path / "r.json")
    mine = result.select(algorithm="mine")
    for gate in (
        lambda: vt.assert_at_least(mine.select(severity=1), "iou", 0.01),
        lambda: vt.assert_at_least(mine.mean(over="degradation"), "iou_area", 0.01),
        lambda: vt.assert_at_most(mine, "seconds", 100),
        lambda: vt.assert_monotonic(mine, "iou", over="severity", increasing=False),
        lambda: vt.assert_no_regression(mine, path=tmp_path / "b.json"),
        lambda: vt.assert_outperforms(result, "iou", better="mine", worse="inverted"),
        lambda: vt.save_baseline(mine, tmp_path / "new.json"),
    ):
        with pytest.raises(
            (AssertionError, vt.InputError), match=f"'mine' is no better than the trivial algorithm '{name}'"
        ):
            gate()
    vt.assert_outperforms(result.select(severity=1), "iou", better="good", worse="mine", tolerance=0.5)
    vt.assert_monotonic(mine.without_controls(name), "iou", over="severity", increasing=False)


def test_a_control_that_is_perfect_holds_nobody_back():
    with pytest.warns(UserWarning, match="'blank' meets this limit too, with 1"):
        vt.assert_at_least(sweep(blank, MOSTLY_EMPTY[1:]), "iou", 0.9)


def test_a_limit_that_a_control_meets_or_that_points_the_wrong_way_passes_with_a_warning():
    result = sweep(good, MOSTLY_EMPTY, severities=0)
    vt.assert_at_least(result, "iou", 0.95)
    vt.assert_at_least(result.select(item="0"), "iou", 0.5)
    with pytest.warns(UserWarning, match=r"'blank' meets this limit too, with 0\.9"):
        vt.assert_at_least(result, "iou", 0.9)
    with pytest.warns(UserWarning, match="Did you mean assert_at_least"):
        vt.assert_at_most(sweep(blank), "iou", 0.9)


def test_a_class_map_is_not_held_to_a_binary_control():
    """Two classes fill the image. One class everywhere scores (1/2 + 0) / 2."""
    halves = [1 + (np.roll(X, k) >= 12) for k in range(3)]
    result = sweep(lambda image: 1 + (X >= 12), halves, severities=0)
    vt.assert_at_least(result.without_controls("one answer"), "iou", 0.26)
    with pytest.warns(UserWarning, match=r"'everything' meets this limit too, with 0\.25"):
        vt.assert_at_least(result.without_controls("one answer"), "iou", 0.25)


def test_classifiers_are_held_to_the_commonest_class():
    with pytest.raises(AssertionError, match=r"'commonest class', with 0\.75"):
        vt.assert_recognition_rate(classify(lambda image: "ab"[int(image.mean() > 100)]), 0.7)
    with pytest.raises(AssertionError, match="no better than"):
        vt.assert_monotonic(
            classify(lambda image: int(image.mean()) // 60), "recognition_rate", over="strength", increasing=False
        )
    vt.assert_recognition_rate(classify(lambda image: "ab"[int(image.mean() > 150)]), 0.8)


def test_top_k_is_held_to_chance():
    result = classify(lambda image: -abs(image.mean() - 60 * np.arange(4)), "abcd", classes=list("abcd"))
    vt.assert_at_least(result, "top@3", 0.8)
    with pytest.warns(UserWarning, match=r"'chance' meets this limit too, with 0\.75"):
        vt.assert_at_least(result, "top@3", 0.7)
    with pytest.raises(AssertionError, match="Even chance has a perfect top@5"):
        vt.assert_at_least(result, "top@5", 0.99)


def test_a_breaking_point_is_held_to_the_controls_too():
    dataset = vt.datasets.from_arrays([np.uint8(m * 200) for m in MOSTLY_EMPTY], truth={"mask": MOSTLY_EMPTY})
    result = vt.evaluate.breaking_point(blank, dataset, metric="iou", limit=0.8, degradations="fog", steps=1)
    with pytest.raises(AssertionError, match="no better than the trivial algorithm 'blank'"):
        vt.assert_at_least(result, "survived", 0.9)


def test_chance_in_retrieval_is_the_mean_over_all_orders():
    """Each of five items has one or two relevant ones among the four others."""

    def over_all_orders(relevant):
        places = itertools.combinations(range(1, 5), relevant)
        return np.mean([np.mean(np.arange(1, relevant + 1) / ranks) for ranks in places])

    chance = (3 * over_all_orders(2) + 2 * over_all_orders(1)) / 5
    result = vt.evaluate.retrieval(vt.Embeddings([[0], [1], [2], [10], [11]]), list("aaabb"))
    vt.assert_at_least(result, "average_precision", chance + 1e-6)
    with pytest.warns(UserWarning, match="'chance' meets"):
        vt.assert_at_least(result, "average_precision", chance - 1e-6)


def test_marking_every_pixel_is_no_edge_detection():
    scenes = vt.datasets.block_scenes(2, resolution=48, oversampling=1)
    result = vt.evaluate.edge_precision_recall(lambda image: np.ones(image.shape[:2], bool), scenes, thin=False)
    with pytest.raises(AssertionError, match="'everything'"):
        vt.assert_at_least(result, "ods_recall", 0.99)


def test_a_task_names_its_own_controls(grays):
    error = vt.Metric(lambda level, case: abs(level - case.clean_image.mean()), better="lower")
    task = vt.Task("metering", metrics={"error": error}, output=float, controls={"mid-gray": lambda case: 110})
    result = vt.evaluate.sweep(
        {"good": np.mean, "poor": lambda image: image.mean() + 50}, grays, task=task, strengths={"fog": 0}
    )
    vt.assert_at_most(result.select(algorithm="good"), "error", 1)
    with pytest.raises(AssertionError, match=r"'mid-gray', with 48\.33"):
        vt.assert_at_most(result, "error", 60)
    with pytest.raises(vt.InputError, match="Did you mean 'mid-gray'"):
        result.without_controls("mid gray")


def test_any_protocols_worst_score_gets_no_baseline(from_values, tmp_path):
    rate = vt.Metric(better="higher", rate=True)
    vt.save_baseline(from_values({"a": {0: [0, 1], 1: [0, 0]}}, rate), tmp_path / "b.json")
    with pytest.raises(vt.InputError, match="no better than the worst possible"):
        vt.save_baseline(from_values({"a": {0: [0, 0], 1: [0, 0]}}, rate), tmp_path / "b.json")


@pytest.mark.parametrize(
    ("algorithm", "metric", "words"),
    [
        (good, "iou_with_clean", "blank. for 9 of 10 clean images"),
        (lambda image: np.random.rand(50, 2), "repeatability", "unit square"),  # noqa: NPY002
        (lambda image: np.random.rand(50, 2) * 3 + 9, "repeatability", "matched by chance"),  # noqa: NPY002
    ],
)
def test_agreeing_with_itself_earns_nothing_by_itself(algorithm, metric, words):
    with pytest.raises(AssertionError, match=words):
        vt.assert_at_least(sweep(algorithm, MOSTLY_EMPTY, metric), metric, 0.5)


def test_a_gate_only_on_degradations_that_changed_nothing_fails():
    """The images are gray."""
    result = sweep(good, degradations=["saturation", "gaussian_noise"])
    vt.assert_at_least(result, "iou", 0.9)
    vt.assert_at_least(result.select(degradation="saturation", severity=0), "iou", 0.9)
    idle, labelled = result.select(degradation="saturation"), vt.datasets.silhouettes()[18:22]
    searched = vt.evaluate.breaking_point(
        np.copy, labelled, metric="psnr", limit=30, degradations="saturation", steps=1
    )
    ranked = vt.evaluate.retrieval(lambda a, b: np.mean(a != b), labelled, degradations="saturation")
    for gated, metric in [
        (idle, "iou"),
        (idle.mean(over="severity"), "iou"),
        (idle, "iou_area"),
        (searched, "survived"),
        (ranked, "first_tier"),
    ]:
        with pytest.raises(AssertionError, match="'saturation' changed no pixel"):
            vt.assert_at_least(gated, metric, 0.1)


@pytest.mark.parametrize("metric", ["psnr", "ssim"])
def test_a_relative_tolerance_of_2_is_refused(tmp_path, metric):
    with pytest.raises(vt.InputError, match=r"Write 2% as 0\.02"):
        vt.assert_no_regression(sweep(np.copy, metrics=metric), path=tmp_path / "b.json", tolerance=vt.relative(2))


def test_the_verdict_counts_the_items_that_were_not_scored():
    result = vt.evaluate.retrieval(vt.Embeddings([[0], [1], [0.4], [9]]), list("aabc"))
    with pytest.raises(AssertionError, match="not scored: 2 of 4 items"):
        vt.assert_at_least(result, "nearest_neighbor", 0.5)


def test_a_result_does_not_change_with_the_array_that_it_was_built_from(grays):
    builder, values = vt.ResultBuilder("own", grays, {"m": vt.Metric(better="higher")}, seed=0), np.ones(6)
    builder.add_cell("m", grays.ids, values, algorithm="a")
    values[:] = 9
    assert builder.build().score("m") == 1


def test_one_guess_for_every_image_is_trivial_where_the_truth_differs():
    images = [np.full((20, 20), level, np.uint8) for level in (50, 90)]
    shower = np.array([[x, y, x + 8, y + 8] for x in range(12) for y in range(12)])

    def swept(boxes):
        dataset = vt.datasets.from_arrays(images, truth={"boxes": boxes})
        return vt.evaluate.sweep(lambda image: shower, dataset, metrics="box_recall", degradations="brightness")

    with pytest.raises(AssertionError, match="no better than the trivial algorithm 'one answer'"):
        vt.assert_at_least(swept([[[1, 1, 9, 9]], [[5, 5, 13, 13], [0, 0, 2, 2]]]), "box_recall", 0.6)
    vt.assert_at_least(swept([[[1, 1, 9, 9], [0, 0, 2, 2]]] * 2), "box_recall", 0.5)


def test_black_does_not_pass_for_a_restored_dark_image():
    twelve_bits = vt.datasets.from_arrays(
        list(np.random.default_rng(0).integers(4096, size=(2, 16, 16), dtype=np.uint16))
    )
    result = vt.evaluate.sweep(
        np.zeros_like, twelve_bits, metrics="psnr", degradations="gaussian_noise", severities=[0, 1]
    )
    with pytest.raises(AssertionError, match="no better than the trivial algorithm 'black'"):
        vt.assert_at_least(result, "psnr", 25)


def test_an_output_with_red_and_blue_swapped_is_named():
    photos = vt.datasets.from_arrays(list(np.random.default_rng(0).integers(256, size=(2, 16, 16, 3), dtype=np.uint8)))

    def flags(restore):
        algorithm = vt.Algorithm(restore, channels="bgr")
        return vt.evaluate.sweep(algorithm, photos, metrics="psnr", degradations="fog", severities=[0, 1]).flags

    assert "red and blue swapped" in flags(lambda image: image)[0].reason
    assert not flags(lambda image: image[..., ::-1])


def test_the_hidden_values_of_a_masked_array_are_not_scored():
    with pytest.raises(vt.InputError, match=r"masked array.*filled"):
        vt.metrics.iou(np.ma.masked_equal([[1, 0]], 1), [[1, 0]])
