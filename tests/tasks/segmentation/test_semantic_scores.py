"""The expected values are worked by hand, or come from the plain second implementation below."""

import numpy as np
import pytest
from scipy import ndimage

import visiontest as vt
from visiontest.tasks.segmentation.semantic_task import SemanticSegmentation


def plainly(outputs, truths, ignored):
    """Class by class, with Boolean masks."""
    found, true = (np.concatenate([own.ravel() for own in maps]) for maps in (outputs, truths))
    found, true = found[true != ignored], true[true != ignored]
    classes = sorted({*found.tolist(), *true.tolist()} - {ignored})
    iou = {c: np.sum((found == c) & (true == c)) / np.sum((found == c) | (true == c)) for c in classes}
    in_truth = [c for c in classes if c in true]
    return {
        "miou": np.mean(list(iou.values())),
        "miou_classes_in_truth": np.mean([iou[c] for c in in_truth]),
        "frequency_weighted_iou": sum(iou[c] * np.mean(true == c) for c in classes),
        "pixel_accuracy": np.mean(found == true),
        "class_accuracy": np.mean([np.mean(found[true == c] == c) for c in in_truth]),
    }


def band(mask):
    reach = max(round(0.02 * np.hypot(*mask.shape)), 1)
    return mask & ~ndimage.binary_erosion(mask, np.ones((3, 3)), iterations=reach)


def boundary_iou(outputs, truths, number):
    found, true = (np.concatenate([band(own == number).ravel() for own in maps]) for maps in (outputs, truths))
    return np.sum(found & true) / np.sum(found | true)


def random_maps(rng, values, shapes):
    noise = [ndimage.gaussian_filter(rng.normal(size=(2, len(values), *shape)), (0, 0, 9, 9)) for shape in shapes]
    return [values[(n[0] + n[1] / 3).argmax(axis=0)] for n in noise], [values[n[0].argmax(axis=0)] for n in noise]


def test_a_worked_case(scored):
    """Ground shares 2 of 3 pixels, road 1 of 3, and car is only claimed. The answer on 255 does not count."""
    names = ["ground", "road", "car", "sky"]
    result = scored([[[0, 0, 1]], [[1, 2, 3]]], [[[0, 0, 0]], [[1, 1, 255]]], classes=names, ignore=255)
    expected = {
        "miou": (2 / 3 + 1 / 3 + 0) / 3,
        "miou_classes_in_truth": (2 / 3 + 1 / 3) / 2,
        "miou_absent_as_zero": (2 / 3 + 1 / 3) / 4,
        "frequency_weighted_iou": 3 / 5 * 2 / 3 + 2 / 5 * 1 / 3,
        "pixel_accuracy": 3 / 5,
        "class_accuracy": (2 / 3 + 1 / 2) / 2,
    }
    assert {name: result.score(name) for name in expected} == pytest.approx(expected)
    assert [result.score("miou", category=c) for c in ("ground", 1, "car")] == pytest.approx([2 / 3, 1 / 3, 0])
    assert result.per_item("miou") == pytest.approx({"0": 1 / 3, "1": 1 / 4})
    assert result.details["confusion"]["mine"]["clean"] == {
        "ground": {"ground": 2, "road": 1},
        "road": {"road": 1, "car": 1},
    }


@pytest.mark.parametrize(
    "values",
    [
        np.uint8([0, 1, 2, 7, 255]),
        np.int64([0, 1, 2, 3, 255]),
        np.int8([0, 1, 2, 3, -1]),
        np.int64([3, 0, 846, 2**31, -100]),
        np.uint16([0, 300, 2, 1, 65535]),
        np.float32([0, 1, 2, 3, 9]),
        np.array([0, 1, 2, 3, 4], ">i4"),
    ],
    ids=lambda values: f"{values.dtype} {values[-1]}",
)
def test_the_scores_equal_a_plain_implementation(values, scored):
    outputs, truths = random_maps(np.random.default_rng(1), values, [(90, 131), (140, 67), (1, 70), (3, 2)])
    outputs[0] = np.asfortranarray(outputs[0])
    result = scored(outputs, truths, ignore=int(values[-1]))
    expected = plainly(outputs, truths, values[-1])
    assert {name: result.score(name) for name in expected} == pytest.approx(expected, abs=1e-12)
    assert result.per_item("miou")["1"] == pytest.approx(plainly(outputs[1:2], truths[1:2], values[-1])["miou"])
    bands = {int(number): boundary_iou(outputs, truths, number) for number in values[:-1]}
    assert {number: result.score("boundary_iou", category=number) for number in bands} == pytest.approx(bands)
    assert result.score("boundary_iou") == pytest.approx(np.mean(list(bands.values())))


def test_hundreds_of_classes_in_one_image(scored):
    truth = np.arange(600).reshape(20, 30)
    half = np.where(truth < 300, truth, 0)
    assert scored([half], [truth], ignore=[]).score("miou") == pytest.approx((299 + 1 / 301) / 600)
    assert scored([599 - truth], [truth], classes=range(599, -1, -1)).score("miou") == 1


def test_the_fill_around_a_moved_image_is_left_out(patches):
    def segment(image):
        return np.where(image == 0, 2, patches.segment(image))

    shift = {"shift": vt.Transform.translation(7, -4)}
    result = vt.evaluate.semantic_segmentation(segment, patches.dataset, degradations=shift).select(severity=1)
    assert [result.score(name) for name in ("miou", "pixel_accuracy", "boundary_iou")] == [1, 1, 1]
    counts = result.details["confusion"]["segment"]["shift"]
    assert sum(sum(row.values()) for row in counts.values()) == 12 * (30 - 4) * (40 - 7)


def test_repeats_add_to_one_matrix(patches):
    seen = []

    def segment(image):
        seen.append(patches.segment(image))
        return seen[-1]

    options = {"degradations": "gaussian_noise", "severities": 5, "repeats": 3, "jobs": 1}
    result = vt.evaluate.semantic_segmentation(segment, patches.dataset[:1], **options)
    assert len(seen) == 3
    expected = plainly(seen, patches.maps[:1] * 3, 255)["miou"]
    assert result.score("miou") == result.per_item("miou")["p0"] == pytest.approx(expected)


def test_a_failed_call_misses_every_pixel_and_claims_none(patches):
    first = patches.dataset[0].image

    def segment(image):
        return 1 / 0 if np.array_equal(image, first) else patches.segment(image)

    counting = vt.Algorithm(segment, on_error="count")
    result = vt.evaluate.semantic_segmentation(counting, patches.dataset[:2], degradations="fog", severities=0)
    expected = plainly([np.full((30, 40), 255), patches.maps[1]], patches.maps[:2], 255)
    assert {name: result.score(name) for name in expected} == pytest.approx(expected)
    assert [failure.item for failure in result.failures] == ["p0"]


def test_an_image_that_is_all_ignored_adds_nothing(scored):
    result = scored([[[0, 0]], [[0, 1]]], [[[0, 1]], [[9, 9]]], ignore=9)
    assert result.score("miou") == 0.25
    assert result.notes == ("Every pixel of '1' is ignored.",)
    with pytest.raises(vt.InputError, match="nothing was scored"):
        scored([[[0, 1]]], [[[9, 9]]], ignore=9)


def test_a_condition_that_leaves_nothing_to_score_fails_the_gate(patches):
    away = {"away": vt.Transform.translation(99, 0)}
    result = vt.evaluate.semantic_segmentation(patches.segment, patches.dataset, degradations=away)
    with pytest.raises(AssertionError, match="left the frame"):
        vt.assert_at_least(result, "miou", 0.5)


def test_a_mask_is_two_classes(squares):
    result = vt.evaluate.semantic_segmentation(lambda image: image > 127, squares, degradations="fog", severities=0)
    assert [result.score("miou", category=number) for number in (0, 1)] == [1, 1]


def test_the_breaking_point(patches):
    """A class is 20 above its threshold, and so 40 of 255 below the next."""
    task = SemanticSegmentation(patches.dataset)
    options = {"task": task, "metric": "miou", "limit": 0.9, "up_to": {"brightness": 0.64}}
    result = vt.evaluate.breaking_point(patches.segment, patches.dataset, **options)
    assert result.score("breaking_point") == pytest.approx(0.15)
    assert result.score("miou", strength=0, category="car") == 1
    vt.assert_at_least(result, "breaking_point", 0.1)
    with pytest.raises(AssertionError, match="trivial algorithm"):
        vt.assert_at_least(
            vt.evaluate.breaking_point(np.zeros_like, patches.dataset, **options | {"limit": 0.01}), "survived", 0.5
        )


@pytest.mark.slow
def test_workers_give_the_same_numbers(patches):
    def run(jobs):
        options = {"degradations": ["gaussian_noise", "rotation"], "severities": [0, 4], "jobs": jobs}
        result = vt.evaluate.semantic_segmentation(patches.segment, patches.dataset, **options)
        return result._key, result.details

    assert run(1) == run(2)
