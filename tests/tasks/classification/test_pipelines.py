"""Worked cases, on a stand-in that behaves as the image-classification pipeline of transformers 5.27."""

from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import visiontest as vt

LEVELS = [0, 30, 60, 90, 120, 150, 180, 210]
NAMES = ["ink", "crane", "coal", "slate", "ash", "crane", "chalk", "snow"]


class Pipeline:
    """A class's score falls with the distance from its level. Only the best five are given by default."""

    task, image_processor = "image-classification", None

    def __init__(self):
        self.model = SimpleNamespace(config=SimpleNamespace(id2label=dict(enumerate(NAMES))))

    def __call__(self, inputs, *, top_k=5, batch_size=1):
        if isinstance(inputs, list):
            return [self(image, top_k=top_k) for image in inputs]
        if not isinstance(inputs, Image.Image):
            raise TypeError("Incorrect format used for image.")
        return self.postprocess(np.exp(-np.abs(np.mean(inputs) - np.array(LEVELS)) / 30), top_k)

    def postprocess(self, weights, top_k):
        names = self.model.config.id2label
        entries = [{"label": names[index], "score": float(w / weights.sum())} for index, w in enumerate(weights)]
        return sorted(entries, key=lambda entry: -entry["score"])[:top_k]


def run(classifier, labels, white=255, **options):
    """Gray 25 is nearest to class 1, then to 0, 2, 3 and so on. The true classes come 1st, 2nd, 6th and 8th."""
    images = [np.full((8, 8), 25, np.uint8) if white == 255 else np.full((8, 8), 25 / 255)] * 4
    dataset = vt.datasets.from_arrays(images, labels=[labels[index] for index in (1, 0, 5, 7)])
    return vt.evaluate.image_recognition(classifier, dataset, degradations="brightness", severities=0, **options)


def tops(result):
    return [result.score(f"top@{k}") * 4 for k in (1, 2, 5, 6, 8)]


@pytest.mark.parametrize(
    "classifier",
    [Pipeline(), vt.Algorithm(Pipeline(), batch_size=3), vt.Algorithm.from_factory(Pipeline)],
    ids=["as it is", "in batches", "from a factory"],
)
@pytest.mark.parametrize(
    ("labels", "classes"),
    [(range(8), range(8)), (range(8), dict(enumerate(NAMES))), ("abcdefgh", list("abcdefgh"))],
    ids=["indices", "id2label", "other names"],
)
def test_every_class_is_ranked_and_two_of_one_name_stay_apart(classifier, labels, classes):
    result = run(classifier, labels, classes=classes)
    assert (result.score("recognition_rate"), tops(result)) == (1 / 4, [1, 2, 2, 3, 4])


@pytest.mark.parametrize("white", [255, 1])
def test_the_models_own_names_need_no_classes(white):
    pipeline = Pipeline()
    result = run(pipeline, NAMES, white)
    assert (result.score("recognition_rate"), tops(result)) == (2 / 4, [2, 3, 3, 3, 4])
    weights = np.exp(-np.abs(25 - np.array(LEVELS)) / 30)
    assert result.score("calibration_error") == pytest.approx(abs(2 / 4 - weights.max() / weights.sum()))
    assert list(pipeline.model.config.id2label.values()) == NAMES


def test_names_decide_where_classes_has_them_in_another_order():
    pipeline = Pipeline()
    pipeline.model.config.id2label[5] = "fog"
    names = list(pipeline.model.config.id2label.values())
    assert tops(run(pipeline, names, classes=sorted(names))) == [1, 2, 2, 3, 4]


def test_a_class_beyond_the_best_few_counts_as_last():
    result = run(lambda image: Pipeline()(Image.fromarray(image)), NAMES)
    assert tops(result) == [2, 3, 3, 3, 3]
    assert "calibration_error" not in result.metrics


def test_classes_must_cover_the_model():
    with pytest.raises(vt.AlgorithmError, match="8 scores, with 'crane', which is not among the 4 of classes="):
        run(Pipeline(), "abcdefgh", classes=list("abfh"))


def test_breaking_point():
    """Ink passes for a crane from gray 16 on, and coal for slate from 76 on."""
    dataset = vt.datasets.from_arrays([np.full((8, 8), gray, np.uint8) for gray in (0, 60)], labels=["ink", "coal"])
    result = vt.evaluate.breaking_point(Pipeline(), dataset, limit=1, degradations="brightness", up_to=64 / 255)
    assert result.score("breaking_point") == pytest.approx(14 / 255)
