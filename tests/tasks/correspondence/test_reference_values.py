"""Saved outputs of OpenCV's DIS, SGBM and SIFT on public data get the scores that the field's own tools give them."""

import csv
import shutil

import numpy as np
import pytest
from PIL import Image

import visiontest as vt
from visiontest.datasets.pair_files import read_disparity, read_flow

PAIRS = ["boat/1to2", "boat/1to3", "boat/1to4", "boat/1to5", "boat/1to6", "graf/1to3", "v_dogman/1to2"]


@pytest.fixture(scope="module")
def outputs(reference_data):
    return reference_data("two_image")


@pytest.fixture(scope="module")
def expected(outputs):
    """`expected(output, metric)` is the value of each tool that has one; percentages become shares."""
    with (outputs / "expected.csv").open() as file:
        rows = list(csv.DictReader(file))

    def values(output, metric, truth=""):
        found = [r for r in rows if (r["output"], r["metric"]) == (output, metric) and truth in r["truth"]]
        assert found
        return np.array([float(row["value"]) for row in found]) / (100 if metric.endswith("percent") else 1)

    return values


@pytest.fixture
def saved(outputs, tmp_path):
    def copy(files):
        for item_id, name in files.items():
            target = tmp_path / (item_id + (outputs / name).suffix)
            target.parent.mkdir(exist_ok=True)
            shutil.copy(outputs / name, target)
        return vt.Precomputed(tmp_path)

    return copy


@pytest.mark.parametrize(
    ("output", "truth", "item_id"),
    [
        ("flow/RubberWhale_dis.png", "middlebury_flow", "RubberWhale"),
        ("flow/Venus_dis.flo", "middlebury_flow", "Venus"),
        ("flow/kitti_000010_dis.png", "flow_occ", "000010_10"),
        ("flow/kitti_000010_dis.png", "flow_noc", "000010_10"),
        ("kitti_devkit/flow_est.png", "kitti_devkit", "0"),
    ],
)
def test_flow(output, truth, item_id, real_data, outputs, expected, saved, pairs_with):
    if truth == "middlebury_flow":
        dataset = vt.datasets.middlebury_flow(real_data(truth)).subset(item_id)
    elif truth == "kitti_devkit":
        dataset = pairs_with("flow", read_flow(outputs / "kitti_devkit/flow_gt.png"))
    else:
        dataset = vt.datasets.kitti2015(real_data("kitti2015"), pixels="all" if truth == "flow_occ" else "nonocc")
    result = vt.evaluate.optical_flow(saved({item_id: output}), dataset)
    names = {"endpoint_error": "epe", "outlier_rate": "fl_percent", "angular_error": "angular_error_degrees"}
    for ours, theirs in names.items():
        assert expected(output, theirs, truth) == pytest.approx(
            result.score(ours), abs=1e-7 if "rate" in ours else 1e-5
        )
    assert expected(output, "valid_pixels", truth) == result.cells("outlier_rate")[0].rows[0, 1]


@pytest.mark.parametrize("pixels", ["all", "nonocc"])
@pytest.mark.parametrize("scene", ["Teddy", "ArtL"])
def test_middlebury_stereo(scene, pixels, real_data, expected, saved):
    dataset = vt.datasets.middlebury_stereo(real_data("middlebury_stereo"), pixels=pixels).subset(scene)
    algorithm = saved({scene: (output := f"stereo/{scene}_sgbm.pfm")})
    strict, lenient = (vt.evaluate.stereo(algorithm, dataset, holes=holes) for holes in ("bad", "middlebury"))
    scores = {"missing_percent": 1 - strict.score("density"), "mean_error": lenient.score("mean_error")}
    for limit in (0.5, 1, 2, 4):
        scores[f"total_bad{limit}_percent"] = strict.score(f"bad@{limit}")
        scores[f"bad{limit}_percent"] = lenient.score(f"bad@{limit}")
    for name, score in scores.items():
        assert expected(output, f"{pixels}_{name}") == pytest.approx(score, abs=1e-7), name


@pytest.mark.parametrize("pixels", ["all", "nonocc", "disc"])
def test_tsukuba(pixels, real_data, outputs, expected):
    found = np.array(Image.open(outputs / "stereo/tsukuba_sgbm.png")) / 16
    dataset = vt.datasets.middlebury_stereo(real_data("middlebury_stereo"), "v2", pixels=pixels)
    score = vt.evaluate.stereo(lambda left, right: found, dataset, severities=0).score("bad@1")
    assert expected("stereo/tsukuba_sgbm.png", f"{pixels}_bad1_percent") == pytest.approx(score, abs=1e-7)


def test_kitti_stereo(outputs, expected, saved, pairs_with):
    dataset = pairs_with("disparity", read_disparity(outputs / "kitti_devkit/disp_gt.png"))
    algorithm = saved({"0": (output := "kitti_devkit/disp_est.png")})
    strict, lenient = (vt.evaluate.stereo(algorithm, dataset, holes=holes) for holes in ("bad", "middlebury"))
    assert expected(output, "d1_percent") == pytest.approx(strict.score("outlier_rate"), abs=1e-7)
    assert expected(output, "missing_percent") == pytest.approx(1 - strict.score("density"), abs=1e-7)
    assert expected(output, "mean_error_where_answered") == pytest.approx(lenient.score("mean_error"), abs=1e-7)


@pytest.fixture
def matching(real_data, saved):
    """The result for the saved files of one kind, and each pair's file."""

    def score(kind):
        items = [*vt.datasets.oxford_affine(real_data("oxford_affine")), *vt.datasets.hpatches(real_data("hpatches"))]
        files = {pair: f"matching/{pair.replace('/', '_')}_{kind}.txt" for pair in PAIRS}
        return vt.evaluate.feature_matching(saved(files), vt.Dataset(items).subset(PAIRS)), files

    return score


def test_matches(matching, expected):
    result, files = matching("matches")
    for pair, file in files.items():
        assert expected(file, "matches") == result.per_item("matches")[pair]
        for limit in (1, 3, 5):
            score = result.per_item(f"matching_accuracy@{limit}")[pair]
            assert expected(file, f"matching_accuracy_{limit}px") == pytest.approx(score, abs=1e-12)
    # The fit is another RANSAC than OpenCV's, and is to be no worse.
    assert result.score("corner_auc@5") > expected("matching/*_H.txt", "corner_auc_5px") - 0.02


def test_homographies(matching, expected):
    result, files = matching("H")
    for pair, file in files.items():
        # glue-factory works in float32, where coordinates near 1,000 have steps of 6e-5.
        assert expected(file, "corner_error") == pytest.approx(result.per_item("corner_error")[pair], abs=1e-4)
    for limit in (1, 3, 5):
        score = result.score(f"corner_auc@{limit}")
        assert expected("matching/*_H.txt", f"corner_auc_{limit}px") == pytest.approx(score, abs=6e-5)
