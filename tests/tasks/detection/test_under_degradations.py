"""Detection under degradations, and with the gates."""

import json
import sys

import numpy as np
import pytest

import visiontest as vt
from visiontest.base.run import Run, use_run
from visiontest.base.settings import Settings


@pytest.fixture(scope="module")
def boxes_only(bright_shapes, detect):
    images = [item.image for item in bright_shapes]
    truths = [{key: detect(image)[key] for key in ("boxes", "labels")} for image in images]
    return vt.datasets.from_arrays(images, truth={"instances": truths})


@pytest.mark.parametrize("masks", [False, True])
def test_a_perfect_detector_stays_perfect_where_outlines_move(bright_shapes, detect, masks):
    moves = {"rotation": [45], "shear": [0.4], "perspective": None, "elastic_warp": [3], "shift": [40], "scale": [0.7]}
    result = vt.evaluate.object_detection(detect, bright_shapes[:4], masks=masks, degradations=moves)
    assert min(cell.score for cell in result.cells("ap50")) >= 0.98
    assert not result.notes


def test_cocos_polygons_give_the_boxes_of_its_turned_masks(real_data):
    """The boxes that a perfect detector would give are read off the masks, which are turned pixel by pixel."""
    dataset, answers = vt.datasets.coco(real_data("coco"))[:15], {}
    for item in dataset:
        turned = vt.degradations.rotation.apply(
            item.image, 45, rng=vt.rng_for(0, item.id, "rotation", 0), truth=item.truth
        )
        truth = turned.truth["instances"]
        shown = [(mask, label) for mask, label in zip(truth["masks"], truth["labels"], strict=True) if mask.any()]
        output = {"masks": [mask for mask, _ in shown], "labels": [own for _, own in shown], "scores": [1] * len(shown)}
        answers[turned.image.tobytes()] = output
    result = vt.evaluate.object_detection(
        lambda i: answers[i.tobytes()], dataset, degradations={"rotation": [45]}, seed=0
    )
    assert result.score("ap50") >= 0.98


def test_boxes_alone_are_not_moved_unasked_and_else_the_ceiling_is_stated(boxes_only, bright_shapes, detect):
    for dataset, count in (boxes_only, 20), (bright_shapes, 26):
        result = vt.evaluate.object_detection(detect, dataset[:1], severities=1)
        assert len(result.axes()["degradation"]) == count
    result = vt.evaluate.object_detection(detect, boxes_only, degradations={"rotation": [0, 45], "shift": [3]})
    (note,) = result.notes
    assert "The ceiling" in note
    assert "at degradation=rotation, strength=45" in note
    assert "shift" not in note
    assert result.score("ap", degradation="shift") == 1 > 0.7 > result.score("ap", degradation="rotation", strength=45)


def test_an_object_that_mostly_left_the_frame_need_not_be_found():
    truth = {"boxes": [[0, 0, 10, 10], [14, 0, 24, 10], [18, 10, 28, 20], [26, 0, 30, 10]], "labels": [0] * 4}
    right = vt.degradations.Degradation(lambda image, pixels, *, rng: vt.Transform.translation(pixels, 0))
    moved = right.apply(np.zeros((20, 30), np.uint8), 10, truth={"instances": truth}).truth["instances"]
    assert moved["boxes"][:3].tolist() == [[10, 0, 20, 10], [24, 0, 30, 10], [28, 10, 30, 20]]
    assert moved["difficult"].tolist() == [False, False, True, True]
    assert moved["areas"] == pytest.approx([100, 60, 20, 0], abs=4)


def test_resizing_scales_boxes_and_areas_and_a_map_of_instances_still_moves(bright_shapes):
    before, after = (own[0].truth["instances"] for own in (bright_shapes, bright_shapes.resized(192)))
    assert np.array(after["masks"]).sum(axis=(1, 2)).tolist() == (4 * before["masks"].sum(axis=(1, 2))).tolist()
    assert after["areas"] == pytest.approx(4 * before["masks"].sum(axis=(1, 2)))
    numbered = vt.datasets.from_arrays([np.zeros((4, 4), np.uint8)], truth={"instances": [np.eye(4, dtype=int)]})
    assert numbered.resized(8)[0].truth["instances"].sum() == 16


@pytest.fixture(scope="module")
def rivals(bright_shapes, detect):
    def blind_to_discs(image):
        return detect(np.where(image > 180, image, 0))

    def whole_image(image):
        return [[0, 0, 128, 96, 1, 1]]

    algorithms = {"good": detect, "blind": blind_to_discs, "whole": whole_image}
    return vt.evaluate.object_detection(algorithms, bright_shapes, degradations={"gaussian_blur": [0, 1, 4]})


def test_gates_reject_a_detector_that_lost_a_class(rivals):
    good, blind = (rivals.select(algorithm=name, strength=0) for name in ("good", "blind"))
    vt.assert_at_least(good, "ap", 0.7, confidence=0.95)
    vt.assert_at_least(blind.select(category="bar"), "ap", 0.99)
    vt.assert_outperforms(rivals.select(strength=0), "ap", better="good", worse="blind", confidence=0.95)
    with pytest.raises(AssertionError, match="category disc"):
        vt.assert_at_least(blind.select(category=["disc", "bar"]), "ap", 0.5)
    with pytest.raises(AssertionError, match="no better than"):
        vt.assert_at_least(rivals.select(algorithm="whole"), "ap", 0.01)
    curve = rivals.select(algorithm="good").curve("ap", over="strength")
    assert rivals.score("ap_area", algorithm="good") == pytest.approx(np.trapezoid([*curve.values()], [*curve]) / 4)


def test_a_baseline_is_short_and_says_why_ap_fell_and_where(bright_shapes, detect, tmp_path):
    fourth = bright_shapes[3].image

    def measure(algorithm):
        return vt.evaluate.object_detection({"mine": algorithm}, bright_shapes, degradations={"gaussian_blur": [0, 2]})

    def gate(result, **options):
        with use_run(Run()):  # a test may use a baseline only once
            vt.assert_no_regression(result, path=file, **options)

    file = tmp_path / "baseline.json"
    vt.save_baseline(result := measure(detect), file)
    stored = [entry["items"] for entry in json.loads(file.read_text())["metrics"].values() if "items" in entry]
    assert len(json.dumps(stored)) < 100 * 12 * 2
    loaded = vt.load_result(file).select(strength=2)
    assert [*loaded.interval("ar1")] == pytest.approx([*result.select(strength=2).interval("ar1")], abs=0.03)
    gate(measure(detect), item_tolerance={"ap": 0})
    one_lost = measure(lambda image: None if (image == fourth).all() else detect(image))
    with pytest.raises(AssertionError, match=r"(?s)found 36 → 33, missed 0 → 3.*Newly broken or worse: '3'\."):
        gate(one_lost)
    gate(one_lost, confidence=0.95)
    swapped = measure(lambda image: {**detect(image), "labels": np.ones_like(detect(image)["labels"])})
    with pytest.raises(AssertionError, match=r"(?s)p = .*wrong class 0 → "):
        gate(swapped, confidence=0.95)


def test_repeats_are_pooled_and_a_saved_result_keeps_its_classes(bright_shapes, detect, tmp_path):
    once, twice = (
        vt.evaluate.object_detection(detect, bright_shapes, degradations={"gaussian_blur": [2]}, repeats=repeats)
        for repeats in (1, 2)
    )
    assert twice.score("ar100") == pytest.approx(once.score("ar100"))
    twice.save(tmp_path / "result.json")
    assert vt.load_result(tmp_path / "result.json").score("ap", category="bar") == twice.score("ap", category="bar")


def test_the_breaking_point_of_ap(bright_shapes, detect):
    """The ground is black, and passes the detector's threshold of 60 once it is 0.237 brighter."""
    options = {"up_to": {"brightness": 0.32}, "steps": 4}
    result = vt.evaluate.breaking_point(detect, bright_shapes[:3], metric="ap50", limit=0.9, **options)
    assert result.score("breaking_point") == pytest.approx(0.23)
    low, high = result.interval("breaking_point")
    assert low <= 0.23 <= high


STORY = """
import os, numpy as np, visiontest as vt
from scipy import ndimage

def detect(image):
    extents = ndimage.find_objects(ndimage.label(image > int(os.environ["LEVEL"]))[0])
    return [[x.start, y.start, x.stop, y.stop, 0.9, 0] for y, x in extents]

def test_squares():
    images = [np.pad(np.full((9, 9), 100 + 15 * n, np.uint8), [(n, 20 - n), (5, 9)]) for n in range(8)]
    truths = [{"boxes": [[5, n, 14, n + 9]], "labels": [0], "names": ["<b>square"]} for n in range(8)]
    dataset = vt.datasets.from_arrays(images, truth={"instances": truths})
    result = vt.evaluate.object_detection(detect, dataset, degradations=["jpeg", "gaussian_blur"], severities=[0, 1])
    result.save(f"result{os.environ['LEVEL']}.json")
    vt.assert_no_regression(result)
"""


@pytest.mark.slow
def test_a_fault_fails_a_real_run_and_the_comparison(project, xdist, monkeypatch):
    project.makepyfile(test_squares=STORY)
    monkeypatch.setenv("LEVEL", "60")
    project.runpytest_subprocess("--vision-update-baselines", *xdist).assert_outcomes(passed=1)
    monkeypatch.setenv("LEVEL", "140")
    run = project.runpytest_subprocess("--html=report.html", *xdist)
    run.assert_outcomes(failed=1)
    run.stdout.fnmatch_lines(["*regressed*", "*Why, on clean images: found 8 → 5, missed 0 → 3."])
    page = (project.path / "report.html").read_text("utf-8")
    assert "&lt;b&gt;square" in page
    assert "<b>square" not in page
    for old in "baselines/test_squares/test_squares.json", "result60.json":
        for new, status in ("result60.json", 0), ("result140.json", 1):
            assert project.run(sys.executable, "-m", "visiontest.cli", "compare", old, new).ret == status


@pytest.mark.slow
@pytest.mark.parametrize("masks", [False, True])
def test_workers_and_a_dask_cluster_give_the_same_numbers(bright_shapes, detect, masks):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}

    def measure(**settings):
        with use_run(Run(settings=Settings(**settings))):
            options = {"degradations": ["gaussian_noise", "rotation"], "severities": [0, 2], "masks": masks}
            return vt.evaluate.object_detection(detect, bright_shapes, **options)._key

    with distributed.LocalCluster(n_workers=2, **local) as cluster:
        assert measure(scheduler=cluster.scheduler_address) == measure(jobs=1) == measure(jobs=2)
        assert cluster.scheduler.n_tasks > 1
