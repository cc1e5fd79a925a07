"""What detectors return. Other libraries' results are stood in for by objects of the same interfaces."""

from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np
import pytest
from stand_ins import Tensor

import visiontest as vt
from visiontest.tasks.detection.classes import COCO_IDS

NAMES = {1: "disc", 2: "bar"}


def clean(algorithm, dataset, **options):
    return vt.evaluate.object_detection(algorithm, dataset, severities=0, **options)


def as_rows(found):
    return np.column_stack([found["boxes"], found["scores"], found["labels"]])


def as_torchvision(found):
    own = {**found, "masks": 0.3 + 0.6 * np.array(found["masks"])[:, None]}
    return [{key: Tensor(part) for key, part in own.items()}]


def as_pipeline(found):
    sides = ("xmin", "ymin", "xmax", "ymax")
    return [
        {"score": row[4], "label": NAMES[row[5]], "box": dict(zip(sides, row[:4], strict=True))}
        for row in as_rows(found).tolist()
    ]


class UltralyticsResults:
    """It numbers the classes its own way, and its masks have the network's size."""

    def __init__(self, found):
        self.orig_shape, self.names = (96, 128), {0: "bar", 1: "disc"}
        parts = {"xyxy": found["boxes"], "conf": found["scores"], "cls": 2.0 - found["labels"]}
        self.boxes = SimpleNamespace(**{key: Tensor(part) for key, part in parts.items()})
        polygons = [box[[[0, 1], [2, 1], [2, 3], [0, 3]],] for box in found["boxes"]]
        self.masks = SimpleNamespace(data=Tensor(np.zeros((3, 48, 64))), xy=polygons)


@dataclass
class SupervisionDetections:
    xyxy: np.ndarray
    mask: np.ndarray
    confidence: np.ndarray
    class_id: np.ndarray
    data: dict = field(default_factory=dict)


FORMS = {
    "dict": dict,
    "torchvision": as_torchvision,
    "supervision": lambda f: SupervisionDetections(f["boxes"], np.array(f["masks"]), f["scores"], f["labels"]),
    "names": lambda found: {**found, "labels": [NAMES[label] for label in found["labels"]]},
    "only masks": lambda found: {key: part for key, part in found.items() if key != "boxes"},
    "ultralytics": lambda found: [UltralyticsResults(found)],
    "pipeline": as_pipeline,
    "rows": as_rows,
    "lists": lambda found: as_rows(found).tolist(),
    "a batch of one": lambda found: Tensor(as_rows(found)[None]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_output_is_taken_as_it_is(bright_shapes, detect, form):
    def algorithm(image):
        return FORMS[form](detect(image))

    assert clean(algorithm, bright_shapes[:3]).score("ap") == 1
    if list(FORMS).index(form) <= list(FORMS).index("ultralytics"):
        assert clean(algorithm, bright_shapes[:3], masks=True).score("ap", category="bar") == 1
    else:
        with pytest.raises(vt.AlgorithmError, match="boxes without 'masks'"):
            clean(algorithm, bright_shapes[:3], masks=True)


@pytest.mark.parametrize("masks", [False, True])
@pytest.mark.parametrize("nothing", [None, [], (), {}, [[]], np.zeros((0, 6)), np.zeros(0), {"boxes": []}], ids=repr)
def test_finding_nothing_scores_0_and_passes_no_gate(bright_shapes, nothing, masks):
    result = clean(lambda image: nothing, bright_shapes[:2], masks=masks)
    assert (result.score("ap"), result.score("precision")) == (0, 0)
    with pytest.raises(AssertionError, match="no better than"):
        vt.assert_at_least(result, "ap50", 0.01)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda f: {**f, "boxes": f["boxes"] - f["boxes"][:, [0, 1, 0, 1]] * [0, 0, 1, 1]}, "width, height"),
        (lambda f: {**f, "scores": f["scores"] * np.nan}, "NaN"),
        (lambda f: {**f, "scores": f["scores"][:1]}, "3 boxes with 1 scores"),
        (lambda f: {"boxes": f["boxes"], "labels": f["labels"]}, "without 'scores'"),
        (lambda f: {"boxes": f["boxes"], "scores": f["scores"]}, "without 'labels', for 2 classes"),
        (lambda f: {**f, "labels": f["labels"] - 1}, "label 0, which is no class.*from 0 without gaps"),
        (lambda f: {**f, "labels": ["Disc"] * 3}, "label 'Disc'.*'1 disc'.*classes="),
        (lambda f: as_rows(f)[:, [0, 1, 2, 3, 5, 4]], "last column is no class"),
        (lambda f: f["boxes"], r"shape \(3, 4\), not detections"),
        (lambda f: (f["boxes"], f["scores"], f["labels"]), "a tuple of 3 arrays"),
        (lambda f: {"logits": f["scores"]}, r"a dict of \['logits'\]"),
    ],
)
def test_a_bad_output_is_named_with_its_item(bright_shapes, detect, change, words):
    with pytest.raises(vt.AlgorithmError, match=f"On item '.*{words}"):
        clean(lambda image: change(detect(image)), bright_shapes)


@pytest.mark.parametrize(
    ("change", "words"), [(lambda m: m[::2, ::2], "48×64 map for a 96×128 image"), (lambda m: m - 0.5, "logits")]
)
def test_masks_must_be_the_images(bright_shapes, detect, change, words):
    with pytest.raises(vt.AlgorithmError, match=words):
        clean(lambda i: {**detect(i), "masks": list(map(change, detect(i)["masks"]))}, bright_shapes, masks=True)


def coco_like(ids):
    """Objects near the corner, where (x, y, width, height) is a valid box too."""
    boxes = np.array([[12.0, 2, 26, 10], [30, 11, 64, 24], [4, 26, 16, 60]])
    truth = {"boxes": boxes, "labels": [ids[at] for at in (20, 31, 40)], "names": {n: f"thing {n}" for n in ids}}
    return boxes, vt.datasets.from_arrays([np.zeros((70, 90), np.uint8)] * 2, truth={"instances": [truth] * 2})


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda b: np.hstack([b[:, :2], b[:, 2:] - b[:, :2]]), "xywh"),
        (lambda b: b / [90, 70, 90, 70], r"boxes are normalized to \[0, 1\]"),
        (lambda b: b * [7, 9, 7, 9], "an image of another size"),
        (lambda b: b[:, [1, 0, 3, 2]], "x and y swapped"),
        (lambda b: (b / [90, 70, 90, 70])[:, [1, 0, 3, 2]], "swapped, normalized"),
    ],
)
def test_boxes_written_another_way_are_flagged_with_the_cause(change, words):
    boxes, dataset = coco_like(range(80))
    with pytest.warns(UserWarning, match=words):
        result = clean(lambda image: {"boxes": change(boxes), "scores": [1] * 3, "labels": [20, 31, 40]}, dataset)
    with pytest.raises(AssertionError, match=words):
        vt.assert_at_most(result, "ap", 0.5)


@pytest.mark.parametrize(
    ("dataset_ids", "model_ids", "words"),
    [
        (COCO_IDS, range(80), "numbers COCO's 80 classes without gaps"),
        (range(80), COCO_IDS, "gives COCO's 91 ids"),
        (range(50), range(1, 51), "one too high"),
        (range(50), range(49, -1, -1), "boxes are right and its labels are not"),
    ],
)
def test_classes_numbered_another_way_are_flagged_until_they_are_stated(dataset_ids, model_ids, words):
    boxes, dataset = coco_like(dataset_ids)

    def model(image):
        return {"boxes": boxes, "scores": [1] * 3, "labels": [model_ids[at] for at in (20, 31, 40)]}

    with pytest.warns(UserWarning, match=words):
        assert clean(model, dataset).flags
    names = dict(zip(model_ids, dataset[0].truth["instances"]["names"].values(), strict=True))
    for classes in (
        names,
        {name: number for number, name in names.items()},
        dict(zip(model_ids, dataset_ids, strict=True)),
    ):
        result = clean(model, dataset, classes=classes)
        assert (result.score("ap"), result.flags) == (1, ())


def test_classes_that_the_dataset_lacks_are_left_out_but_a_misspelt_one_is_refused(bright_shapes, detect):
    def model(image):
        rows = as_rows(detect(image))
        return np.vstack([rows, [0, 0, 9, 9, 1, 0]])

    assert clean(model, bright_shapes, classes=["kite", "disc", "bar"]).score("precision") == 1
    kite = {"score": 1, "label": "kite", "box": {"xmin": 0, "ymin": 0, "xmax": 9, "ymax": 9}}
    named = clean(lambda image: [*as_pipeline(detect(image)), kite], bright_shapes, classes=["kite", "disc", "bar"])
    assert named.score("precision") == 1
    assert clean(model, bright_shapes, classes={0: None}).score("precision") == 1
    with pytest.raises(vt.InputError, match=r"'kite', 'disk', which the dataset lacks.*'disc', which classes= lacks"):
        clean(model, bright_shapes, classes=["kite", "disk", "bar"])
    with pytest.raises(vt.AlgorithmError, match="label 2, but classes= lists only 2"):
        clean(model, bright_shapes, classes=["bar", "disc"])


def test_a_counted_failure_finds_nothing(bright_shapes, detect):
    first = bright_shapes[0].image

    def fragile(image):
        assert (image != first).any()
        return detect(image)

    result = clean(vt.Algorithm(fragile, on_error="count"), bright_shapes)
    assert (len(result.failures), result.score("recall")) == (1, pytest.approx(11 / 12))


def test_truth_without_objects_or_masks_is_refused():
    def dataset(boxes):
        return vt.datasets.from_arrays([np.zeros((9, 9), np.uint8)], truth={"instances": [{"boxes": boxes}]})

    with pytest.raises(vt.InputError, match="no object to find"):
        clean(lambda image: None, dataset([]))
    with pytest.raises(vt.InputError, match="masks=True needs a mask or polygon"):
        clean(lambda image: None, dataset([[1, 1, 5, 5]]), masks=True)
    with pytest.raises(vt.InputError, match="truth 'instances' of item '0' is a box that ends before"):
        clean(lambda image: None, dataset([[5, 5, 2, 2]]))
