"""Worked cases: `brightness` adds 26, 51, 76, 115 and 153 to the dark grays 20, 60, 100 and 120."""

import numpy as np
import pytest

import visiontest as vt

CLASSES = ["dark", "light"]
RATES = [6 / 6, 5 / 6, 4 / 6, 3 / 6, 2 / 6, 2 / 6]


def by_mean(image):
    return "dark" if image.mean() < 128 else "light"


def scores(image):
    return [127.75 - image.mean(), image.mean() - 127.75]


def run(classifiers, dataset, **options):
    return vt.evaluate.image_recognition(classifiers, dataset, **{"degradations": "brightness", "jobs": 1, **options})


def curve(result, metric="recognition_rate"):
    return list(result.curve(metric, over="severity").values())


class Tensor:
    """The part of a PyTorch tensor that the runner uses."""

    dtype = "float32"

    def __init__(self, values):
        self.values = values

    def detach(self):
        return self

    cpu = detach

    def numpy(self):
        return np.array(self.values)


@pytest.mark.parametrize(
    "classifier",
    [
        by_mean,
        scores,
        lambda image: np.array([by_mean(image)]),
        lambda image: Tensor([scores(image)]),
        vt.Algorithm(lambda images: [by_mean(image) for image in images], batch_size=4),
        vt.Algorithm(lambda images: Tensor([scores(image) for image in images]), batch_size=4),
    ],
    ids=["label", "scores", "array of one label", "tensor", "batch of labels", "batch of tensors"],
)
def test_rates_and_area(classifier, grays):
    result = run(classifier, grays, classes=CLASSES)
    assert curve(result) == pytest.approx(RATES)
    assert result.score("recognition_rate_area") == pytest.approx(np.trapezoid(RATES) / 5)


def test_the_gate_passes_and_fails(grays):
    result = run(by_mean, grays)
    vt.assert_recognition_rate(result.select(severity=[0, 1]), 0.8)
    with pytest.raises(AssertionError, match=r"at brightness added 0\.2"):
        vt.assert_recognition_rate(result.select(severity=vt.between(0, 2)), 0.8)


def test_slices_by_class_and_metadata_show_what_the_mean_hides(grays):
    result = run(by_mean, grays).select(severity=2)
    assert [result.score("recognition_rate", label=label) for label in CLASSES] == [0.5, 1]
    assert [result.score("recognition_rate", site=site) for site in "ab"] == pytest.approx([1, 1 / 3])


def test_confusion(grays):
    assert run({"mine": by_mean}, grays, severities=[1, 2]).details["confusion"]["mine"] == {
        "clean": {"dark": {"dark": 4}, "light": {"light": 2}},
        "brightness": {"dark": {"dark": 5, "light": 3}, "light": {"light": 4}},
    }


def test_ties_count_against_the_classifier(grays):
    def undecided_on_light(image):
        return [1, 0, 2] if image.mean() < 128 else [1, 1, 0]

    result = run(undecided_on_light, grays, classes=[*CLASSES, "other"], severities=0)
    assert result.score("recognition_rate") == result.score("top@1") == 0
    assert result.score("top@2") == 1


def test_error_relative_to_a_rival(grays):
    tolerant = {"tolerant": lambda image: "dark" if image.mean() < 149 else "light", "plain": by_mean}
    result = run(tolerant, grays, rival="plain", degradations=["brightness", "saturation"])
    assert result.score("relative_error", degradation="brightness") == pytest.approx((0 + 2 + 2 + 3 + 4) / 14)
    assert result.score("relative_error", degradation="saturation") == 1


def test_without_labels_there_is_only_agreement(grays):
    result = run(scores, vt.datasets.from_arrays(item.image for item in grays))
    assert curve(result, "agreement") == pytest.approx(RATES)
    with pytest.raises(vt.InputError, match="Unknown metric 'recognition_rate'"):
        vt.assert_recognition_rate(result, 0.1)


@pytest.mark.parametrize("labelled", [True, False])
def test_one_answer_for_everything_passes_no_gate(grays, labelled):
    dataset = grays if labelled else vt.datasets.from_arrays(item.image for item in grays)
    result = run({"constant": lambda image: "dark", "honest": by_mean}, dataset)
    metric = "recognition_rate" if labelled else "agreement"
    vt.assert_at_least(result.select(algorithm="honest"), metric, 0.3)
    for name in (metric, f"{metric}_area"):
        with pytest.raises(AssertionError, match="same output for every clean image"):
            vt.assert_at_least(result.select(algorithm="constant"), name, 0.3)


def test_the_order_of_calls_does_not_give_the_answer():
    """The cheat knows only clean images, and otherwise repeats its last answer."""
    images = np.random.default_rng(0).integers(0, 100, (32, 4, 4), dtype=np.uint8)
    known, last = {image.tobytes(): index for index, image in enumerate(images)}, [0]

    def cheat(image):
        last[0] = known.get(image.tobytes(), last[0])
        return last[0]

    assert max(curve(run(cheat, vt.datasets.from_arrays(images, labels=range(32))))[1:]) <= 0.5


def test_numbers_match_folder_names_and_wrong_labels_get_a_hint(grays):
    numbered = vt.datasets.from_arrays([item.image for item in grays], labels=list("000011"))
    assert curve(run(lambda image: np.int64(image.mean() >= 128), numbered)) == pytest.approx(RATES)
    assert "class numbers" in run(lambda image: int(image.mean() >= 128), grays).notes[0]


@pytest.mark.usefixtures("no_repeated_calls")
def test_each_image_is_made_once_and_the_model_loaded_once(grays):
    made, loads, seen = [], [], []

    def counted(image, strength, *, rng):
        made.append(strength)
        return image

    def load():
        loads.append(1)
        return lambda image: seen.append(1) or by_mean(image)

    classifiers = {"loaded": vt.Algorithm.from_factory(load), "plain": by_mean}
    run(classifiers, grays, degradations={"one": counted, "two": counted})
    assert (len(made), len(loads), len(seen)) == (6 * 2 * 5, 1, 6 * (1 + 2 * 5))


def test_counted_failures_are_wrong_and_listed(grays):
    def fragile(image):
        return scores(image) if image.mean() < 230 else 1 / 0

    result = run(vt.Algorithm(fragile, on_error="count"), grays, classes=CLASSES, severities=[0, 2])
    assert curve(result) == pytest.approx([1, 3 / 6])
    assert result.score("top@2", severity=2) == pytest.approx(5 / 6)
    assert [(failure.item, failure.where["severity"]) for failure in result.failures] == [("200", 2)]


@pytest.mark.parametrize(
    ("classifier", "options", "message"),
    [
        (scores, {}, r"2 scores. Say which class .*classes="),
        (scores, {"classes": [*CLASSES, "x"]}, "2 scores for 3 classes"),
        (lambda image: 0, {"classes": CLASSES}, "0, which is not in classes="),
        (lambda image: 0.7, {}, "0.7. Return a label"),
        (lambda image: {"dark": 1}, {}, "Return a label"),
        (lambda image: ("dark", 0.9), {}, "Return a label"),
        (lambda image: [np.nan, 1], {"classes": CLASSES}, "NaN"),
    ],
)
def test_unusable_answers_blame_the_classifier(grays, classifier, options, message):
    with pytest.raises(vt.AlgorithmError, match=f"item .*'mine' returned .*{message}"):
        run({"mine": classifier}, grays, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"degradations": "gausian_blur"}, "Did you mean 'gaussian_blur'"),
        ({"degradations": "occlusion"}, "occluding_patches"),
        ({"degradations": []}, "empty"),
        ({"degradations": ["fog", vt.degradations.fog.with_severities([0.1])]}, "are called 'fog'"),
        ({"severities": [6]}, "no severity 6"),
        ({"severities": []}, "no level"),
        ({"severities": [1], "strengths": [0.1]}, "Leave one out"),
        ({"strengths": {"fog": [1]}}, "Unknown degradation in strengths="),
        ({"strengths": [1], "degradations": None}, "no unit"),
        ({"classes": ["dark", "lihgt"]}, "'light' are not in classes="),
        ({"classes": ["dark", "light", "dark"]}, "repeats 'dark'"),
        ({"rival": "nobody"}, "Unknown rival"),
        ({"rival": "by_mean"}, "second classifier"),
        ({"repeats": 0}, "not a count"),
    ],
)
def test_bad_options_are_named(grays, options, message):
    with pytest.raises(vt.InputError, match=message):
        run(by_mean, grays, **options)


def test_half_labelled_data_is_refused():
    with pytest.raises(vt.InputError, match="'1' have no label"):
        run(by_mean, vt.datasets.from_arrays([np.zeros((2, 2))] * 2, labels=["dark", None]))


def test_a_saved_result_keeps_its_scores_and_views(grays, tmp_path):
    result = run({"a": scores, "b": by_mean}, grays, classes=CLASSES, rival="b", degradations=None, repeats=2)
    result.save(tmp_path / "result.json")
    loaded = vt.load_result(tmp_path / "result.json")
    assert len(loaded.axes()["degradation"]) == 26
    assert str(loaded) == str(result)
    assert loaded.score("top@1", degradation="brightness", severity=1) == pytest.approx(5 / 6)
    assert {"Hardest classes", "Confusion: a", "Strengths"} <= {view.title for view in loaded.views}
    assert [picture.verdict for picture in loaded.views[-1].rows[0].pictures] == ["right", "wrong"]
