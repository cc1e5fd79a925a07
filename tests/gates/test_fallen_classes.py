"""A regression of a detector or a segmenter names the class that was lost. The scores are worked by hand."""

import json

import numpy as np
import pytest

import visiontest as vt

NAMES = ["ground", "apple", "blue berry"]
MAPS = [np.repeat(np.roll([0, 0, 1, 2], shift), 8)[None].repeat(32, axis=0).astype(np.uint8) for shift in range(4)]
IMAGES = [100 * labels for labels in MAPS]


def segmented(lost=None, **options):
    def segment(image):
        labels = np.rint(image / 100).astype(int).clip(0, 2)
        return np.where(labels == lost, 0, labels)

    dataset = vt.datasets.from_arrays(IMAGES, truth={"class_map": MAPS})
    return vt.evaluate.semantic_segmentation(segment, dataset, **{"classes": NAMES, "severities": 0, **options})


def detected(lost=None, **options):
    def objects(image, numbers):
        starts = [np.argmax(np.rint(image[0] / 100) == number) for number in numbers]
        return {"boxes": [[x, 0, x + 8, 32] for x in starts], "labels": [NAMES[number] for number in numbers]}

    def detect(image):
        found = objects(image, [number for number in (1, 2) if number != lost])
        return found | {"scores": [0.9] * len(found["boxes"])}

    dataset = vt.datasets.from_arrays(IMAGES, truth={"instances": [objects(image, (1, 2)) for image in IMAGES]})
    return vt.evaluate.object_detection(detect, dataset, **{"severities": 0, **options})


def failure(tmp_path, before, now):
    vt.save_baseline(before, tmp_path / "baseline.json")
    with pytest.raises(AssertionError) as caught:
        vt.assert_no_regression(now, path=tmp_path / "baseline.json")
    return str(caught.value)


@pytest.mark.parametrize("options", [{}, {"degradations": {"brightness": [0, 0.01]}, "severities": None}])
@pytest.mark.parametrize(
    ("measure", "words"),
    [
        (segmented, "Fell most in mIoU on clean images: class blue berry: 1.00 → 0.00; class ground: 1.00 → 0.67."),
        (detected, "Fell most in AP on clean images: class blue berry: 1.00 → 0.00."),
    ],
)
def test_the_lost_class_is_named(tmp_path, measure, words, options):
    assert words in failure(tmp_path, measure(**options), measure(lost=2, **options))


def test_classes_without_names_go_by_number(tmp_path):
    assert "class 2: 1.00 → 0.00" in failure(tmp_path, segmented(classes=None), segmented(lost=2, classes=None))


def test_clean_images_are_blamed_before_an_equal_drop(tmp_path):
    options = {"degradations": {"brightness": [0.01, 0]}, "severities": None}
    message = failure(tmp_path, detected(**options), detected(lost=2, **options))
    assert "by 0.5 on clean images" in message
    assert "Why, on clean images: found 8 → 4, missed 0 → 4." in message


def test_other_items_name_no_class(tmp_path):
    assert "Fell most" not in failure(tmp_path, segmented(), segmented(lost=2).select(item=["0", "1"]))


def test_a_baseline_without_class_scores_still_judges_and_damaged_ones_are_named(tmp_path):
    vt.save_baseline(segmented(), path := tmp_path / "baseline.json")
    document = json.loads(path.read_text("utf-8"))
    path.write_text(json.dumps(document | {"details": {}}), "utf-8")
    with pytest.raises(AssertionError, match="got worse"):
        vt.assert_no_regression(segmented(lost=2), path=path)
    (path := tmp_path / "damaged.json").write_text(json.dumps(document | {"details": {"class_scores": [3]}}), "utf-8")
    with pytest.raises(vt.InputError, match="class_scores"):
        vt.assert_no_regression(segmented(lost=2), path=path)


def test_a_list_without_the_background_is_not_told_to_ignore_a_class():
    with pytest.raises(vt.InputError, match=r"the background too. As listed, 0 is 'apple'. Only if"):
        segmented(classes=NAMES[1:])
