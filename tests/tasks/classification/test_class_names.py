"""The ways to name a class. Worked cases: of the six grays, four are dark, and the scores put dark first."""

import numpy as np
import pytest

import visiontest as vt


def is_light(image):
    return image.mean() >= 128


def scores(image):
    return [127.75 - image.mean(), image.mean() - 127.75, -200]


def run(classifier, dataset, **options):
    return vt.evaluate.image_recognition(classifier, dataset, degradations="brightness", severities=0, **options)


@pytest.fixture
def labelled(grays):
    return lambda dark, light: vt.datasets.from_arrays(
        [item.image for item in grays], labels=[dark] * 4 + [light] * 2, ids=grays.ids
    )


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (("dark", "light"), {"light": 1, "other": 2, "dark": 0}),
        (("dark", "light"), {2: "other", 1: "light", 0: "dark"}),
        (("dark", "light"), {"1": "light", "0": "dark", "2": "other"}),
        ((0, 1), {1: "light", 0: "dark", 2: "other"}),
        ((0, 1), {"light": 1, "other": 2, "dark": 0}),
        ((0, 1), {0: "crane", 1: "tench", 2: "crane"}),
        ((1, 2), {0: 1, 1: 2, 2: 3}),
        ((1, 0), {0: 1, 1: 0, 2: 2}),
        # Without indices the keys are the classes, as in release 0.1.0.
        (("dark", "light"), {"dark": "at night", "light": "by day", "other": "never"}),
        (("dark", "light"), {"dark": 1, "light": 2, "other": 5}),
        ((False, True), [0, 1, 2]),
        ((0, 1), [False, True, "other"]),
    ],
)
def test_classes_as_a_dict_or_with_booleans(labelled, labels, classes):
    result = run(scores, labelled(*labels), classes=classes)
    assert (result.score("recognition_rate"), result.score("top@1")) == (1, 1)


@pytest.mark.parametrize("labels", [("dark", "light"), (1, 0)])
@pytest.mark.parametrize("answers", [("dark", "light"), (1, 0)])
def test_with_a_dict_an_answer_is_a_class_or_its_index(labelled, labels, answers):
    result = run(lambda image: answers[int(is_light(image))], labelled(*labels), classes={"dark": 1, "light": 0})
    assert result.score("recognition_rate") == 1


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        ({0: 1, 1: 2, 2: 0}, "each index a class, or each class an index"),
        ({"light": 2, "dark": 1, "other": 3}, "does not count from 0 to 2"),
        ({0: "dark", 1: "lihgt", 2: "other"}, "'light' are not in classes="),
        ({"dark": 0}, "no list of classes"),
    ],
)
def test_a_dict_that_does_not_settle_the_order_is_refused(grays, classes, message):
    with pytest.raises(vt.InputError, match=message):
        run(scores, grays, classes=classes)


@pytest.mark.parametrize("labels", [(0, 1), ("0", "1"), (0.0, 1.0), (False, True), ("False", "True")])
@pytest.mark.parametrize("kind", [bool, np.bool_, int])
def test_true_is_1(labelled, labels, kind):
    assert run(lambda image: kind(is_light(image)), labelled(*labels)).score("recognition_rate") == 1
    assert run(lambda image: kind(not is_light(image)), labelled(*labels)).score("recognition_rate") == 0


def unsure_in_the_middle(image):
    return None if 90 < image.mean() < 130 else scores(image)


@pytest.mark.parametrize(
    "classifier",
    [unsure_in_the_middle, vt.Algorithm(lambda images: list(map(unsure_in_the_middle, images)), batch_size=4)],
)
def test_none_is_no_answer_and_wrong(grays, classifier):
    result = run({"mine": classifier}, grays, classes=["dark", "light", "other"])
    assert result.score("recognition_rate") == result.score("top@3") == pytest.approx(4 / 6)
    assert result.details["confusion"]["mine"]["clean"]["dark"] == {"dark": 2, "(no answer)": 2}
    assert not result.failures


def test_no_answer_does_not_agree_with_itself(grays):
    unlabelled = vt.datasets.from_arrays(item.image for item in grays)
    assert run(unsure_in_the_middle, unlabelled).score("agreement") == pytest.approx(4 / 6)


def test_a_classifier_that_forgets_to_return_passes_no_gate(grays, tmp_path):
    with pytest.raises(vt.InputError, match=r"same output \(None\) for every clean image"):
        vt.save_baseline(run(lambda image: None, grays), tmp_path / "baseline.json")


@pytest.mark.parametrize("answer", ["lucky_cat", "Lucky Cat"])
def test_another_spelling_of_a_label_is_wrong_with_a_warning(answer):
    images = [np.full((4, 4), level, np.uint8) for level in (0, 100, 200)]
    dataset = vt.datasets.from_arrays(images, labels=["lucky cat", "dog", "cup"])
    result = vt.evaluate.image_recognition(
        lambda image: [answer, "dog", "cup"][image[0, 0] // 100], dataset, severities=0
    )
    with pytest.warns(UserWarning, match=f"answers {answer!r}, which is wrong for the label 'lucky cat'"):
        vt.assert_recognition_rate(result, 0.6)
