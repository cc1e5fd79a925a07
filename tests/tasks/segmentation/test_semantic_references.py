"""Every figure that scikit-learn, torchmetrics, cityscapesScripts, ADE20K's function and Boundary IoU's bands give."""

import csv

import pytest

import visiontest as vt
from visiontest.tasks.segmentation.voc import voc as read_voc

OUR_NAMES = {"iou": "miou", "mean_class_accuracy": "class_accuracy"}


def voc(top):
    return read_voc(top, "trainval"), {}


def camvid(top):
    return vt.datasets.folder(top / "test", truth={"class_map": top / "testannot"}, ignore=11), {}


def ade20k(top):
    images, maps = (top / "ADEChallengeData2016" / part / "validation" for part in ("images", "annotations"))
    return vt.datasets.folder(images, truth={"class_map": maps}, ignore=0), {"classes": range(151)}


def cityscapes(top):
    dataset = vt.datasets.cityscapes(top, "train")
    return dataset, {"classes": dataset[0].metadata["label_ids"]}


@pytest.mark.parametrize(
    ("name", "read"), [("voc2012", voc), ("camvid", camvid), ("ade20k", ade20k), ("cityscapes", cityscapes)]
)
def test_the_reference_tools_numbers(name, read, real_data, reference_data):
    dataset, options = read(real_data(name))
    saved = vt.Precomputed(reference_data("semantic") / name / "perturbed")
    result = vt.evaluate.semantic_segmentation(
        saved, dataset, jobs=1, ignore=0 if name == "ade20k" else None, **options
    )
    with (reference_data("semantic") / "expected.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["dataset"] == name]
    assert len(rows) > 20
    assert not result.flags
    for row in rows:
        metric, item = (
            OUR_NAMES.get(row["metric"], row["metric"]),
            row["image"].replace("gtFine_labelIds", "leftImg8bit"),
        )
        where = {} if item == "all" else {"item": item}
        if row["class"] != "all":
            where["category"] = options["classes"][int(row["class"])] if options else int(row["class"])
        expected = pytest.approx(float(row["value"]), abs=1e-7)
        assert result.score(metric, **where) == expected, row
        if item != "all":
            assert result.select(**where).per_item(metric)[item] == expected, row
