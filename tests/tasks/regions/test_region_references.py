"""Against the files that Berkeley's benchmark wrote, and a reading of it at full precision in `expected.csv`."""

import csv

import numpy as np
import pytest

import visiontest as vt


@pytest.fixture(scope="module")
def folder(reference_data):
    return reference_data("bsds_regions")


@pytest.fixture(scope="module")
def expected(folder):
    with (folder / "expected.csv").open() as file:
        return [{**row, "value": float(row["value"])} for row in csv.DictReader(file)]


def figures(result):
    best = result.details["levels"][0]["best"]
    return {name: result.score(name) for name in result.metrics} | {f"{key}_threshold": best[key] for key in best}


def assert_equals_berkeleys_files(result, folder):
    found, (levels,) = figures(result), result.details["levels"]
    ours = {
        "eval_cover.txt": [found[f"covering_{end}"] for end in ("threshold", "ods", "ois", "best")],
        "eval_RI_VOI.txt": [found[f"{key}_{end}"] for key in ("pri", "vi") for end in ("threshold", "ods", "ois")],
        "eval_cover_th.txt": np.column_stack([levels["levels"], levels["covering"]]),
        "eval_RI_VOI_thr.txt": np.column_stack([levels["levels"], levels["pri"], levels["vi"]]),
        "eval_cover_img.txt": list(result.per_item("covering_ois").values()),
    }
    for name, values in ours.items():
        assert values == pytest.approx(np.loadtxt(folder / name, usecols=2 if "img" in name else None), abs=1e-5), name


@pytest.mark.parametrize(("outputs", "scores"), [("ucm2", "test_1"), ("segs", "test_4")])
def test_the_benchmarks_own_sample(outputs, scores, folder):
    data = folder / "bench/data"
    dataset = vt.datasets.folder(data / "images", truth={"segmentations": data / "groundTruth"})
    result = vt.evaluate.region_quality(vt.Precomputed(data / outputs), dataset, thresholds=5)
    assert_equals_berkeleys_files(result, data / scores)


@pytest.mark.slow
def test_the_published_hierarchies(folder, expected, real_data):
    result = vt.evaluate.region_quality(vt.Precomputed(folder / "ucm2"), vt.datasets.bsds500(real_data("bsds500"))[:40])
    wanted = {row["metric"]: row["value"] for row in expected if row["images"] == "first 40"}
    assert figures(result) == pytest.approx(wanted, abs=1e-9)


@pytest.mark.slow
def test_the_whole_test_split(folder, expected, real_data):
    dataset = vt.datasets.bsds500(real_data("bsds500"))
    result = vt.evaluate.region_quality(vt.Precomputed(folder / "ucm2_png16"), dataset)
    assert_equals_berkeleys_files(result, folder / "test_eval")
    wanted = {row["metric"]: row["value"] for row in expected if row["images"] == "all 200"}
    assert figures(result) == pytest.approx(wanted, abs=1e-9)
    (cell,) = result.cells("covering_ods")
    tables, columns = dict(zip(cell.ids, cell.rows[:, 0], strict=True)), {"covering": 2, "pri": 3, "vi": 4}
    single = [row for row in expected if row["threshold"]]
    ours = [tables[row["images"]][round(float(row["threshold"]) * 100) - 1, columns[row["metric"]]] for row in single]
    assert len(ours) == 1800
    assert ours == pytest.approx([row["value"] for row in single], abs=1e-9)
