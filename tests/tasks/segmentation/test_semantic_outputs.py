"""What a segmenter may return, and what is said of everything else."""

import numpy as np
import pytest
from PIL import Image
from skimage.transform import resize

import visiontest as vt

TRUTH = np.uint8([[0, 0, 1, 1, 2, 2], [0, 0, 1, 1, 2, 2], [2, 2, 0, 0, 1, 1], [2, 2, 0, 0, 1, 1]])
SCORES = np.eye(3, dtype=np.float32)[TRUTH] * 5 - 7
FIRST = np.ascontiguousarray(SCORES.transpose(2, 0, 1))
NAMED = {"class_names": {0: "ground", 1: "road", 2: "car"}}

FORMS = {
    "map": TRUTH,
    "list": TRUTH.tolist(),
    "floats": TRUTH.astype(float),
    "batch of one": TRUTH[None].astype(np.int64),
    "one channel": TRUTH[..., None],
    "picture": Image.fromarray(TRUTH).convert("P"),
    "channels last": SCORES,
    "channels first": FIRST,
    "half precision": FIRST[None].astype(np.float16),
    "one-hot": np.eye(3, dtype=np.uint8)[TRUTH],
    "Boolean": FIRST > -5,
    "log of 0": np.where(FIRST > -5, 0, -np.inf),
    "torchvision": {"out": FIRST[None], "aux": -FIRST[None]},
    "transformers": {"logits": FIRST[None]},
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_read(form, scored):
    assert scored([FORMS[form]], [TRUTH]).score("miou") == 1


@pytest.mark.parametrize("small", [TRUTH[::2, ::2], FIRST[:, ::2], FORMS["log of 0"][:, ::2]])
def test_another_size_needs_resize(small, scored):
    with pytest.raises(vt.AlgorithmError, match=r"for a 4×6 image.*resize=True"):
        scored([small], [TRUTH], metadata=NAMED)
    assert scored([small], [TRUTH], metadata=NAMED, resize=True).score("pixel_accuracy") == 1


def test_scores_are_resized_before_the_best_is_taken(scored):
    """scikit-image resizes as PyTorch's `interpolate` does by default."""
    scores = np.random.default_rng(0).normal(size=(8, 11, 5))
    truth = resize(scores, (33, 47), order=1, mode="edge").argmax(axis=2)
    assert scored([scores], [truth], classes=range(5), resize=True).score("miou") == 1


def test_the_number_of_classes_tells_the_axes_apart(scored):
    truth = np.indices((4, 4)).sum(axis=0) % 4 // 2
    assert (
        scored([np.eye(2)[np.kron(truth, np.ones((3, 3), int))]], [truth], classes=[0, 1], resize=True).score("miou")
        == 1
    )
    with pytest.raises(vt.AlgorithmError, match=r"first axis or the last.*List the classes"):
        scored([np.zeros((2, 3, 5))], [truth], resize=True)
    with pytest.raises(vt.AlgorithmError, match=r"first axis or the last.*argmax"):
        scored([np.eye(4)[truth]], [truth], classes=range(4))


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (TRUTH.T, "Height and width seem swapped"),
        (TRUTH / 3, "fractions.*Threshold"),
        (np.dstack([TRUTH * 100] * 3), "If they are colors"),
        (TRUTH + 1, "with 3, and the dataset's classes are 0 to 2.*classes="),
        (TRUTH.astype(int) - 1, "with -1, and the dataset's classes"),
        (FIRST[:2], "2×4×6 scores.*need 3 for each pixel"),
        (np.stack([FIRST, FIRST]), r"shape \(2, 3, 4, 6\)"),
        (FIRST * np.nan, "NaN"),
        (None, "None, not a class map or scores"),
        ((TRUTH, FIRST), "a tuple"),
        (np.zeros((0, 0)), r"shape \(0, 0\)"),
    ],
)
def test_a_bad_output_is_named_with_its_item(output, message, scored):
    with pytest.raises(vt.AlgorithmError, match=f"item '0'.*'mine'.*{message}"):
        scored([output], [TRUTH], metadata=NAMED)


def test_an_output_of_countless_values_is_refused(scored):
    with pytest.raises(vt.AlgorithmError, match="4,900 different values"):
        scored([np.arange(4900).reshape(70, 70)], [np.eye(70)])


@pytest.mark.parametrize(
    "classes", [["car", "ground", "road"], [2, 0, 1], {2: "road", 0: 2, 1: 0}, np.array([2, 0, 1])]
)
def test_classes_says_what_each_number_and_channel_is(classes, scored):
    for output in (TRUTH + 1) % 3, np.roll(FIRST, 1, axis=0):
        assert scored([output], [TRUTH], metadata=NAMED, classes=classes).score("miou") == 1


def test_two_numbers_of_one_class_have_no_boundary_between_them(scored):
    truth, output = np.indices((40, 40))[1] // 20, np.indices((40, 40))[1] // 10
    assert scored([output], [truth], classes=[0, 0, 1, 1]).score("boundary_iou") == 1


@pytest.mark.parametrize(
    ("value", "options"),
    [(255, {"metadata": NAMED}), (9, {"ignore": 9}), (3, {"metadata": NAMED, "classes": [0, 1, 2, None]})],
)
def test_no_class_is_a_miss_and_no_further_class(value, options, scored):
    assert scored([np.where(TRUTH == 2, value, TRUTH)], [TRUTH], **options).score("miou") == pytest.approx(2 / 3)


@pytest.mark.parametrize(("shift", "way", "classes"), [(1, "low", range(1, 4)), (-1, "high", [None, *range(3)])])
def test_classes_numbered_one_off_are_pointed_out(shift, way, classes, scored):
    output, truth = (TRUTH, TRUTH + 1) if shift > 0 else (TRUTH + 1, TRUTH)
    with pytest.raises(AssertionError, match=f"one too {way}: 0% of the clean pixels are right, and 100% would be"):
        vt.assert_at_least(scored([output], [truth]), "miou", 0.5)
    vt.assert_at_least(scored([output], [truth], classes=classes), "miou", 1)


def test_255_in_the_truth_must_be_explained(scored):
    mask = TRUTH == 1
    with pytest.raises(vt.InputError, match=r"item '0' has 255.*ignore=255.*classes=\[0, 255\].*ignore=\[\]"):
        scored([mask], [mask * 255])
    assert scored([mask], [mask * 255], classes=[0, 255]).score("miou") == 1
    assert scored([mask * 255], [mask * 255], ignore=[]).score("miou", category=255) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": ["ground", "road"]}, "item '0' has 2, and the classes are 0, 1.*ignore=2"),
        ({"classes": 3}, "no list of classes"),
        ({"classes": []}, "empty"),
        ({"classes": [None]}, "No class is left"),
        ({"classes": {"road": 1}}, "'road': 1 of classes= is not understood"),
        ({"classes": ["ground", "rode"], "metadata": NAMED}, "Did you mean 'road'.*None"),
        ({"classes": [0, 1, 7], "metadata": NAMED}, "classes= has 7.*0 to 2"),
        ({"ignore": "void"}, "not a whole number"),
        ({"ignore": [0, 1, 2], "metadata": NAMED}, "No class is left"),
        ({"metadata": {"class_names": {"road": 1}}}, "dict of numbers to names"),
    ],
)
def test_bad_options(options, message, scored):
    with pytest.raises(vt.InputError, match=message):
        scored([TRUTH // 2], [TRUTH], **options)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({}, "'b' of dataset have no truth 'class_map'"),
        ({"truth": {"class_map": TRUTH[:2]}}, "item 'b' is a 2×6 map for a 4×6 image"),
        ({"truth": {"class_map": TRUTH * np.nan}}, "item 'b' is .*NaN"),
        ({"truth": {"class_map": TRUTH}, "metadata": NAMED}, "'a' and 'b' differ in metadata"),
    ],
)
def test_bad_truth(second, message):
    items = [vt.Item("a", image=TRUTH, truth={"class_map": TRUTH}), vt.Item("b", image=TRUTH, **second)]
    with pytest.raises(vt.InputError, match=message):
        vt.evaluate.semantic_segmentation(np.copy, items, degradations="fog", severities=0)


def test_saved_outputs_are_scored_on_clean_input_and_need_no_image(tmp_path):
    dataset = vt.datasets.from_arrays(ids=["a", "b"], truth={"class_map": [TRUTH, TRUTH]})
    Image.fromarray(TRUTH).save(tmp_path / "a.png")
    with pytest.raises(vt.MissingData, match="no output for item 'b'"):
        vt.evaluate.semantic_segmentation(vt.Precomputed(tmp_path), dataset)
    np.save(tmp_path / "b.npy", FIRST[:, :2])
    with pytest.raises(vt.InputError, match=r"saved output.*item 'b'.*resize=True"):
        vt.evaluate.semantic_segmentation(vt.Precomputed(tmp_path), dataset)
    np.save(tmp_path / "b.npy", FIRST[::-1])
    result = vt.evaluate.semantic_segmentation(vt.Precomputed(tmp_path), dataset)
    assert (list(result.axes()), result.score("pixel_accuracy")) == (["algorithm"], pytest.approx(2 / 3))
    assert [picture.caption for picture in result.views[-1].rows[0].pictures][:2] == ["its output", "truth"]
    with pytest.raises(vt.InputError, match="saved outputs cannot follow"):
        vt.evaluate.semantic_segmentation(vt.Precomputed(tmp_path), dataset, degradations="fog")
