import csv
import math
from collections import Counter
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from scipy import ndimage

import visiontest as vt
from visiontest.kinds.boundaries import near
from visiontest.tasks.superpixels.metrics import boundary_agreement, superpixel_scores
from visiontest.tasks.superpixels.regions import LabelMap

REFERENCE_NAMES = {
    "asa": "achievable_accuracy",
    "boundary_recall_neubert_toolbox": "boundary_recall_toolbox",
    "boundary_recall_paper_d2_disc": "boundary_recall",
    "boundary_recall_paper_d2_square": "boundary_recall_square",
    "ue_5pct": "undersegmentation_5_percent",
    "ue_levinshtein_mean": "undersegmentation_levinshtein_mean",
    "ue_levinshtein_sum_eq1_1": "undersegmentation_levinshtein",
    "ue_neubert_protzel": "undersegmentation_error",
    "ue_stutz_default": "undersegmentation_stutz",
}


def test_every_value_of_stutzs_benchmark_neuberts_toolbox_and_a_brute_force_reading(real_data, reference_data):
    folder, dataset = reference_data("superpixels"), vt.datasets.bsds500(real_data("bsds500"))

    @cache
    def scores(image_id, label_map, annotator):
        item = dataset[image_id]
        truth = dict(item.truth)
        if annotator.isdigit():
            truth["segmentations"] = truth["segmentations"][int(annotator)]
        labels = np.array(Image.open(folder / f"{image_id}_{label_map}.png"))
        return superpixel_scores(labels, image=item.image, metrics="all", **truth)

    rows = list(csv.DictReader((folder / "expected.csv").read_text().splitlines()))
    assert len(rows) == 1118
    for row in rows:
        tolerance = {"rel": 1e-9, "abs": 0}
        if row["source"] == "stutz_lib_eval":
            tolerance = {"abs": 3e-3} if row["metric"] == "explained_variation" else {"rel": 1e-5, "abs": 0}
        ours = scores(row["image"], row["labelmap"], row["annotator"])[
            REFERENCE_NAMES.get(row["metric"], row["metric"])
        ]
        assert ours == pytest.approx(float(row["value"]), **tolerance), row


def test_a_case_worked_by_hand():
    # 4 × 10 pixels. The truth splits after column 2 and the superpixels after column 6, so the left
    # superpixel has 12 pixels in one segment and 16 in the other.
    columns = np.tile(np.arange(10), (4, 1))
    truth, labels = columns > 2, columns > 6
    scores = superpixel_scores(labels, image=truth * 1.0, segmentations=truth, metrics="all")
    assert scores == pytest.approx(
        {
            "boundary_recall": 0,
            "boundary_recall_square": 0,
            "boundary_recall_stutz": 0,
            "boundary_recall_toolbox": 0,
            "undersegmentation_error": (12 + 12) / 40,
            "undersegmentation_levinshtein": 16 / 12 + 12 / 28,
            "undersegmentation_levinshtein_mean": (16 / 12 + 12 / 28) / 2,
            "undersegmentation_5_percent": (28 + 28 + 12 - 40) / 40,
            "undersegmentation_stutz": 12 / 40,
            "achievable_accuracy": 28 / 40,
            "explained_variation": 1 - (12 * 16 / 28) / (12 * 28 / 40),
            "compactness": 4 * math.pi * (28**2 / 22**2 + 12**2 / 14**2) / 40,
            "segments": 2,
            "boundary_density": 0.1,
        }
    )
    assert superpixel_scores(labels, segmentations=truth, metrics="boundary_recall", tolerance=4) == {
        "boundary_recall": 1
    }


def plain_boundary(labels):
    height, width = labels.shape
    return {
        (y, x)
        for y, x in np.ndindex(height, width)
        if labels[y, x] != labels[min(y + 1, height - 1), x] or labels[y, x] != labels[y, min(x + 1, width - 1)]
    }


def plain_near(points, others):
    return sum(any(math.dist(point, other) <= 2 for other in others) for point in points)


def plain_scores(labels, image, truths):
    sizes, found = Counter(labels.flat), plain_boundary(labels)
    tables = [Counter(zip(labels.flat, truth.flat, strict=True)) for truth in truths]
    wanted = set().union(*map(plain_boundary, truths))
    means = np.array([image[labels == label].mean(axis=0) for label in labels.flat])
    total = np.sum((image - image.mean(axis=(0, 1))) ** 2)
    sides = {
        label: sum(np.abs(np.diff(np.pad(labels == label, 1).astype(int), axis=axis)).sum() for axis in (0, 1))
        for label in sizes
    }
    leaked = [sum(min(n, sizes[p] - n) for (p, _), n in table.items()) for table in tables]
    right = [sum(max(n for (p, _), n in table.items() if p == label) for label in sizes) for table in tables]
    return {
        "boundary_recall": plain_near(wanted, found) / len(wanted) if wanted else float(bool(found)),
        "undersegmentation_error": np.mean(leaked) / labels.size,
        "achievable_accuracy": np.mean(right) / labels.size,
        "explained_variation": np.sum((means - image.mean(axis=(0, 1))) ** 2) / total if total else 1,
        "compactness": sum(4 * math.pi * size**2 / sides[label] ** 2 for label, size in sizes.items()) / labels.size,
        "segments": len(sizes),
        "boundary_density": len(found) / labels.size,
    }


@settings(max_examples=60)
@given(st.data(), st.tuples(st.integers(1, 9), st.integers(1, 9)))
def test_scores_equal_a_plain_second_implementation(data, shape):
    maps = arrays(np.int64, shape, elements=st.sampled_from([-7, 0, 1, 2, 40, 2**40]))
    labels, *truths = (data.draw(maps) for _ in range(3))
    image = data.draw(arrays(np.uint8, (*shape, 3)))
    assert superpixel_scores(labels, image=image, segmentations=truths) == pytest.approx(
        plain_scores(labels, image, truths), abs=1e-9
    )
    found, wanted = plain_boundary(labels), plain_boundary(truths[0])
    hits, strays = plain_near(wanted, found), len(found) - plain_near(found, wanted)
    precision, recall = (hits / (hits + strays), hits / len(wanted)) if hits else (0, 0)
    f_measure = 2 / (1 / precision + 1 / recall) if hits else 0
    assert boundary_agreement(labels, truths[0]) == pytest.approx(
        {"precision": precision, "recall": recall, "f_measure": f_measure}
    )


@pytest.mark.parametrize("radius", [0, 1, 1.5, 2, 2.5, 5, 40])
def test_nearness_equals_scipys_distance_transforms(radius):
    mask = np.random.default_rng(0).random((17, 23)) < 0.02
    assert np.array_equal(near(mask, radius), ndimage.distance_transform_edt(~mask) <= radius)
    assert np.array_equal(near(mask, radius, square=True), ndimage.distance_transform_cdt(~mask) <= radius)


@pytest.mark.parametrize(
    "renumbered",
    [
        lambda labels: labels * 1000 - 5000,
        lambda labels: labels.astype(np.uint64) + np.uint64(2**63 + 1),
        lambda labels: (labels * 5 - 120).astype(np.int8),
        lambda labels: labels.astype(np.uint16) * 1000,
        lambda labels: labels.astype(np.float32) - 3,
        lambda labels: labels * 1e200,
        lambda labels: np.asfortranarray(labels),
        lambda labels: labels[..., None],
        lambda labels: labels.tolist(),
    ],
)
def test_how_labels_are_numbered_and_stored_does_not_matter(mosaics, squares, renumbered):
    item = mosaics[0]
    labels = np.unique(squares(item.image), return_inverse=True)[1]
    truth, options = item.truth["segmentations"][0], {"image": item.image, "metrics": "all"}
    assert superpixel_scores(renumbered(labels), segmentations=[renumbered(truth)], **options) == pytest.approx(
        superpixel_scores(labels, segmentations=truth, **options)
    )


def test_no_boundary_scores_zero_even_against_none():
    flat = np.zeros((5, 5), int)
    scores = superpixel_scores(flat, image=flat, segmentations=flat, metrics="all")
    assert {value for name, value in scores.items() if "recall" in name} == {0}
    assert set(boundary_agreement(flat, flat).values()) == {0}


def test_leaked_pixels_are_those_that_achievable_accuracy_loses():
    labels, truth = np.array([[5, 5, 5, 9, 9, 9]]), np.array([[1, 1, 3, 3, 7, 7]])
    assert LabelMap(labels).leaked(truth).tolist() == [[False, False, True, True, False, False]]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"labels": np.full((4, 4), 0.5)}, "'labels' is a label map with fractions"),
        ({"segmentations": [np.zeros((4, 5))]}, "segmentations is a 4×5 map for a 4×4 image"),
        ({"segmentations": []}, "no segmentations"),
        ({"image": None}, "Pass image="),
        ({"image": np.zeros((2, 8))}, "one size"),
        ({"metrics": ["boundary_recal"]}, "Did you mean 'boundary_recall'"),
        ({"metrics": []}, "is empty"),
        ({"tolerance": -1}, "not a distance"),
    ],
)
def test_bad_arguments_are_named(options, words):
    arguments = {"labels": np.eye(4), "image": np.eye(4), "segmentations": np.eye(4)} | options
    with pytest.raises(vt.InputError, match=words):
        superpixel_scores(**arguments)
