"""The figures, against pycocotools, a plain implementation of VOC's, and worked cases."""

import csv
import itertools

import numpy as np
import pytest
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import visiontest as vt
from visiontest.tasks.detection.match_kernels import HITS, RANK
from visiontest.tasks.detection.pooling import FIGURES

TWELVE = list(FIGURES["coco"])


@pytest.mark.parametrize("part", range(4))
def test_every_reference_value_of_pycocotools(reference_data, real_data, part):
    folder = reference_data("coco")
    with (folder / "expected.csv").open() as file:
        rows = [list(own) for _, own in itertools.groupby(csv.DictReader(file), lambda row: row["results"])][part]
    truth = folder / rows[0]["truth"]
    dataset = vt.datasets.coco(truth if truth.exists() else real_data("coco"))
    saved = vt.Precomputed(folder / rows[0]["results"])
    result = vt.evaluate.object_detection(saved, dataset, masks=rows[0]["iou_type"] == "segm")
    assert len(rows) > 100
    for row in rows:
        category = {} if row["class"] == "all" else {"category": row["class"]}
        assert result.score(row["metric"].lower(), **category) == pytest.approx(float(row["value"]), abs=1e-9), row
    assert not result.flags


def random_files(seed, images=8):
    """On a coarse grid, so that scores and IoUs tie and areas lie on the limits; with crowds, and over 100 boxes."""
    rng = np.random.default_rng(seed)

    def entry(image):
        x, y, width, height = (16 * rng.integers([0, 0, 1, 1], [3, 3, 8, 8]) + 0.1 * (seed % 2)).tolist()
        polygon = [x, y, x + width, y, x + width, y + height, x + rng.choice([0, 8]).item(), y + height]
        own = {"image_id": image, "category_id": rng.choice([0, 3, 3, 3, 7]).item(), "bbox": [x, y, width, height]}
        return own | {"segmentation": [polygon], "area": width * height}

    ids = rng.permutation(images).tolist()
    objects = [entry(image) for image in ids for _ in range(rng.integers(7))]
    truth = {
        "info": {},
        "images": [{"id": image, "file_name": f"{image}.png", "height": 150, "width": 170} for image in ids],
        "categories": [{"id": number, "name": f"class {number}"} for number in (7, 0, 3, 9)],
        "annotations": [own | {"id": n, "iscrowd": int(rng.random() < 0.15)} for n, own in enumerate(objects, 1)],
    }
    counts = [190, *rng.integers(12, size=images - 1)]
    found = [entry(image) for image, count in zip(ids, counts, strict=True) for _ in range(count)]
    return truth, [found[at] | {"score": rng.integers(9).item() / 8} for at in rng.permutation(len(found))]


@pytest.mark.parametrize("kind", ["bbox", "segm"])
@pytest.mark.parametrize("seed", range(8))
def test_random_files_agree_with_pycocotools(write_json, kind, seed):
    truth, found = random_files(seed)
    for entry in found if kind == "segm" else ():
        (runs,) = mask.frPyObjects(entry["segmentation"], 150, 170)
        entry["segmentation"] = {**runs, "counts": runs["counts"].decode()}
        del entry["bbox"]
    files = write_json(truth, "truth.json"), write_json(found, "found.json")
    theirs = COCO(files[0])
    run = COCOeval(theirs, theirs.loadRes(str(files[1])), kind)
    run.evaluate()
    run.accumulate()
    run.summarize()
    result = vt.evaluate.object_detection(vt.Precomputed(files[1]), vt.datasets.coco(files[0]), masks=kind == "segm")
    ours = [result.score(name) if name in result.metrics else -1 for name in TWELVE]
    assert ours == pytest.approx(list(run.stats), abs=1e-12)


def plain_voc_ap(truths, detections, label):
    def iou(a, b):
        shared = max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
        return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)

    listed = [(row[4], image, row) for image, rows in enumerate(detections) for row in rows if row[5] == label]
    taken, outcomes = set(), []
    for _, image, row in sorted(listed, key=lambda entry: -entry[0]):
        truth = truths[image]
        own = [(iou(row, box), -at) for at, box in enumerate(truth["boxes"]) if truth["labels"][at] == label]
        best, at = max(own, default=(0, 0))
        if best < 0.5:
            outcomes.append(False)
        elif not truth["difficult"][-at]:
            outcomes.append((image, at) not in taken)
            taken.add((image, at))
    objects = sum(((truth["labels"] == label) & ~truth["difficult"]).sum() for truth in truths)
    precisions = np.cumsum(outcomes) / np.arange(1, len(outcomes) + 1)
    return sum(precisions[at:].max() for at, is_hit in enumerate(outcomes) if is_hit) / objects


def random_set(seed, images=12, detections=120):
    rng = np.random.default_rng(seed)

    def boxes(count):
        corners = 4.0 * rng.integers(3, size=(count, 2))
        return np.hstack([corners, corners + 4 * rng.integers(2, 6, (count, 2))])

    counts = rng.integers(6, size=images)
    truths = [{"boxes": boxes(n), "labels": rng.integers(2, size=n), "difficult": rng.random(n) < 0.2} for n in counts]
    counts = [2 * detections, *rng.integers(detections // 10, size=images - 1)]
    found = [np.column_stack([boxes(n), rng.random(n), rng.integers(2, size=n)]) for n in counts]
    pixels = [np.full((32, 32), number, np.uint16) for number in range(images)]
    return truths, found, vt.datasets.from_arrays(pixels, truth={"instances": truths})


@pytest.mark.parametrize("seed", range(5))
def test_vocs_ap_agrees_with_a_plain_implementation(seed):
    truths, found, dataset = random_set(seed)
    result = vt.evaluate.object_detection(lambda image: found[image[0, 0]], dataset, convention="voc", severities=0)
    expected = [plain_voc_ap(truths, found, label) for label in (0, 1)]
    assert [result.score("ap", category=label) for label in (0, 1)] == pytest.approx(expected, abs=1e-12)
    assert result.score("ap50") == pytest.approx(np.mean(expected), abs=1e-12)
    assert "ap75" not in result.metrics


@pytest.mark.parametrize(("convention", "figure", "column"), [("voc", "ap", 8), ("coco", "ar10", 15)])
def test_an_images_influence_is_the_change_when_it_is_left_out(convention, figure, column):
    """Tukey's pseudo-values, from scoring each subset anew. The last image holds the only object of its class."""
    truths, found, _ = random_set(0, detections=50)
    truths[-1] = {"boxes": [[0, 0, 9, 9]], "labels": [5]}
    found[-1] = [[0, 0, 9, 9, 0.5, 5]]
    dataset = vt.datasets.from_arrays([np.full((32, 32), n, np.uint8) for n in range(12)], truth={"instances": truths})
    result = vt.evaluate.object_detection(lambda i: found[i[0, 0]], dataset, convention=convention, severities=0)
    without = np.array([result.score(figure, item=[i for i in dataset.ids if i != gone]) for gone in dataset.ids])
    (cell,) = result.cells(figure)
    expected = 100 * (cell.score + 11 * (without.mean() - without))
    assert cell.condensed.rows[:, column] == pytest.approx(expected, abs=1)
    assert cell.condensed.score == pytest.approx(cell.score, abs=1e-12)


def test_the_interval_of_a_long_curve_is_the_jackknifes():
    """Curves of more than 64 hits are thinned for the influences."""
    _, found, dataset = random_set(1, images=300)
    result = vt.evaluate.object_detection(lambda image: found[image[0, 0]], dataset, convention="voc", severities=0)
    (cell,) = result.cells("ap")
    assert sum((table[:, HITS][table[:, RANK] >= 0] > 0).sum() for table in cell.rows[:, 0]) > 2 * 64
    without = [cell.within(set(cell.ids) - {gone}).score for gone in cell.ids]
    reach, bias = 1.97 * np.sqrt(299) * np.std(without), 299 * (np.mean(without) - cell.score)
    low, high = result.interval("ap")
    assert bias > 0.002
    assert (high - cell.score, cell.score - low) == pytest.approx((reach, reach + 2 * bias), rel=0.12)


def test_each_error_has_its_cause():
    boxes = [[0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10], [60, 0, 70, 10], [0, 20, 40, 40]]
    truth = {"boxes": boxes, "labels": ["cat", "cat", "dog", "dog", "cat"], "crowd": [0, 0, 0, 0, 1]}
    found = {
        "a hit": ([0, 0, 10, 10], 0.9, "cat"),
        "a duplicate": ([0, 0, 10, 9], 0.8, "cat"),
        "a wrong class": ([20, 0, 30, 10], 0.8, "dog"),
        "a poor box": ([40, 0, 50, 3], 0.8, "dog"),
        "background": ([60, 30, 70, 40], 0.5, "dog"),
        "in the crowd": ([5, 25, 10, 30], 0.9, "cat"),
        "too unsure to mend the miss": ([60, 0, 70, 10], 0.4, "dog"),
    }
    output = dict(zip(("boxes", "scores", "labels"), map(list, zip(*found.values(), strict=True)), strict=True))
    dataset = vt.datasets.from_arrays([np.zeros((40, 80), np.uint8)], truth={"instances": [truth]})
    result = vt.evaluate.object_detection(lambda image: output, dataset, severities=0)
    errors, classes, gallery = result.views
    assert dict(zip(errors.columns[3:], errors.rows[0][3:], strict=True)) == dict.fromkeys(
        ["found", "wrong class", "poor box", "duplicate", "background", "missed"], 1
    )
    assert [result.score(name) for name in ("precision", "recall", "f1")] == pytest.approx([1 / 5, 1 / 4, 2 / 9])
    assert [row[:2] for row in classes.rows] == [["dog", 2], ["cat", 2]]
    assert "1 found (green), 3 missed (blue), 4 false (orange)" in gallery.rows[0].pictures[0].caption
    lenient = vt.evaluate.object_detection(lambda image: output, dataset, severities=0, score_threshold=0.4)
    assert (lenient.score("recall"), lenient.score("ap")) == (0.5, result.score("ap"))


def test_an_annotation_with_id_0_counts(real_data, write_json):
    """pycocotools scores this truth 0.9 against itself."""
    dataset = vt.datasets.coco(real_data("box_formats") / "roboflow_coco", split="test")
    truths = {item.image.tobytes(): item.truth["instances"] for item in dataset}

    def perfect(image):
        truth = truths[image.tobytes()]
        return {**truth, "scores": np.ones(len(truth["boxes"]))}

    assert vt.evaluate.object_detection(perfect, dataset, severities=0).score("ap") == 1


def test_a_live_detector_gets_the_numbers_of_its_saved_outputs(bright_shapes, detect, tmp_path):
    def shaky(image):
        found = detect(image)
        boxes = found["boxes"] + np.random.default_rng(image.sum()).uniform(-2, 2, (3, 4))
        return np.column_stack([boxes, found["scores"], found["labels"]])

    for item in bright_shapes:
        np.save(tmp_path / item.id, shaky(item.image))
    result = vt.evaluate.object_detection({"live": shaky, "saved": vt.Precomputed(tmp_path)}, bright_shapes)
    live, saved = ([result.score(name, algorithm=own) for name in ("ap", "ar1", "f1")] for own in ("live", "saved"))
    assert live == saved
    assert 0.2 < live[0] < 0.8
    with pytest.raises(vt.InputError, match="saved outputs cannot follow"):
        vt.evaluate.object_detection(vt.Precomputed(tmp_path), bright_shapes, degradations="fog")
