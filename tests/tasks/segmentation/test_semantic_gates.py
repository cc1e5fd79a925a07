"""Gates, baselines, statistics and the report on a semantic segmentation."""

import base64
import io
import sys

import numpy as np
import pytest
from PIL import Image

import visiontest as vt
from visiontest.base.run import Run, use_run
from visiontest.base.settings import Settings
from visiontest.kinds.class_overlay import palette

NOISE = {"degradations": "gaussian_noise", "severities": [0, 3]}


@pytest.fixture(scope="module")
def run(patches):
    return lambda segment: vt.evaluate.semantic_segmentation({"mine": segment}, patches.dataset, **NOISE)


@pytest.fixture(scope="module")
def good(run, patches):
    return run(patches.segment)


@pytest.fixture(scope="module")
def blind_to_cars(run, patches):
    return run(lambda image: np.where(patches.segment(image) == 2, 1, patches.segment(image)))


@pytest.mark.parametrize("metric", ["miou", "pixel_accuracy", "class_accuracy", "boundary_iou"])
@pytest.mark.parametrize(
    "cheat",
    [np.zeros_like, lambda image: np.full(image.shape, 3), lambda image: np.random.randint(4, size=image.shape)],  # noqa: NPY002
    ids=["background", "sky", "random"],
)
def test_a_trivial_segmenter_passes_no_gate(cheat, metric, run):
    with pytest.raises(AssertionError, match="no better than the trivial algorithm"):
        vt.assert_at_least(run(cheat), metric, 0.01)


def test_a_gate_on_one_class(good, blind_to_cars):
    vt.assert_at_least(good.select(category=["car", "sky"], severity=0), "miou", 1)
    vt.assert_at_least(blind_to_cars.select(category="sky", severity=0), "miou", 1)
    with pytest.raises(AssertionError, match="category car"):
        vt.assert_at_least(blind_to_cars.select(category=["car", "sky"]), "miou", 0.5)


@pytest.mark.parametrize("where", [{}, {"category": "car"}])
@pytest.mark.parametrize("confidence", [None, 0.95])
def test_a_baseline_catches_a_lost_class(where, confidence, good, blind_to_cars, tmp_path):
    paths, metrics = [tmp_path / "first.json", tmp_path / "second.json"], ["miou"] if confidence else None
    for path in paths:
        vt.save_baseline(good.select(**where), path, metrics=metrics)
    vt.assert_no_regression(good.select(**where), path=paths[0], confidence=confidence, metrics=metrics)
    with pytest.raises(AssertionError, match=r"(?s)regressed.*Newly broken or worse: 'p"):
        vt.assert_no_regression(blind_to_cars.select(**where), path=paths[1], confidence=confidence, metrics=metrics)


def test_a_baseline_is_small_and_keeps_the_scores(good, tmp_path):
    vt.save_baseline(good, tmp_path / "b.json", metrics=[name for name in good.metrics if name != "seconds"])
    loaded = vt.load_result(tmp_path / "b.json")
    for name in loaded.metrics:
        assert [cell.score for cell in loaded.cells(name)] == pytest.approx([c.score for c in good.cells(name)], 1e-9)
    assert loaded.per_item("miou", severity=3) == pytest.approx(good.per_item("miou", severity=3), abs=1e-5)
    vt.save_baseline(good, tmp_path / "b.json")
    lines = [line for line in (tmp_path / "b.json").read_text().splitlines() if '"p3": [' in line]
    assert len(lines) == 4
    assert sum(map(len, lines)) / 2 < 100


def test_a_baseline_notices_ignore_and_not_the_numbering(patches, good, tmp_path):
    def measure(segment, **options):
        return vt.evaluate.semantic_segmentation({"mine": segment}, patches.dataset, **NOISE, **options)

    for name in "ab":
        vt.save_baseline(good, tmp_path / name)
    vt.assert_no_regression(measure(lambda x: 3 - patches.segment(x), classes=[3, 2, 1, 0]), path=tmp_path / "a")
    with pytest.raises(AssertionError, match=r"option ignore was null and is \[2\]"):
        vt.assert_no_regression(measure(patches.segment, ignore=2), path=tmp_path / "b")


@pytest.mark.parametrize("metric", ["miou", "class_accuracy", "pixel_accuracy", "miou_absent_as_zero"])
def test_a_condensed_row_holds_the_jackknifes_pseudo_value(metric, scored):
    """Class 3 is in one image only. The scores without each image come from selections."""
    rng = np.random.default_rng(0)
    truths = [rng.integers(4 if n == 0 else 3, size=(5, 5)) for n in range(6)]
    result = scored([np.where(rng.random((5, 5)) < 0.3, 0, own) for own in truths], truths, classes=range(4))
    without = np.array([result.score(metric, item=[i for i in result.ids if i != left]) for left in result.ids])
    held = result.cells(metric)[0].condensed.rows[:, 1] / (4 if metric == "miou_absent_as_zero" else 1)
    assert held == pytest.approx(result.score(metric) + 5 * (without.mean() - without), abs=2e-4)


def test_intervals_and_paired_tests(patches):
    both = {"sharp": patches.segment, "shifted": lambda image: np.roll(patches.segment(image), 1, axis=1)}
    result = vt.evaluate.semantic_segmentation(both, patches.dataset, **NOISE)
    one = result.select(algorithm="shifted", severity=3)
    low, high = one.interval("miou")
    assert one.score("miou") - 0.05 < low < one.score("miou") < high < one.score("miou") + 0.05
    vt.assert_outperforms(result, "miou", better="sharp", worse="shifted", confidence=0.95)
    with pytest.raises(AssertionError):
        vt.assert_outperforms(result, "miou", better="shifted", worse="sharp", confidence=0.95)


def test_a_saved_result_keeps_its_classes_and_views(blind_to_cars, tmp_path):
    blind_to_cars.save(tmp_path / "result.json")
    loaded = vt.load_result(tmp_path / "result.json")
    assert loaded.score("miou_area", category="car") == 0
    views = {view.title: view for view in loaded.views}
    matrix = views["Confusion, clean: mine"]
    assert matrix.rows == matrix.columns == ["ground", "road", "car", "sky"]
    assert matrix.values == [[1, 0, 0, 0], [0, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]]
    name, _, *rest = views["Classes: mine"].rows[0]
    assert [name, *rest] == ["car", 0, 0, "road"]


def test_pictures_have_a_legend_and_name_the_commonest_error(blind_to_cars):
    _, output, truth, errors = blind_to_cars.views[-1].rows[0].pictures[:4]
    assert errors.caption.endswith("wrong, most often car taken for road")

    def has_cars_in_its_legend(picture):
        legend = np.asarray(Image.open(io.BytesIO(base64.b64decode(picture.data))).convert("RGB"))[222:]
        return (np.abs(legend - (0.7 * palette()[2] + 0.3 * 128)).max(axis=2) < 12).sum() > 40

    assert (has_cars_in_its_legend(output), has_cars_in_its_legend(truth)) == (False, True)


STORY = """
import os, numpy as np, visiontest as vt

def segment(image):
    classes = np.minimum(image // 60, 2)
    return np.where(classes == 2, 1, classes) if os.environ["FAULT"] else classes

def test_streets():
    maps = [np.roll(np.indices((24, 30))[1] // 10, n, axis=1) for n in range(8)]
    dataset = vt.datasets.from_arrays([np.uint8(60 * own + 30) for own in maps], truth={"class_map": maps})
    result = vt.evaluate.semantic_segmentation(
        segment, dataset, classes=["road", "<b>car", "sky"], degradations=["gaussian_noise", "rotation"]
    )
    result.save(f"result{os.environ['FAULT']}.json")
    vt.assert_no_regression(result)
"""


@pytest.mark.slow
def test_a_fault_fails_a_real_run_and_the_comparison(project, xdist, monkeypatch):
    project.makepyfile(test_streets=STORY)
    monkeypatch.setenv("FAULT", "")
    project.runpytest_subprocess("--vision-update-baselines", *xdist).assert_outcomes(passed=1)
    monkeypatch.setenv("FAULT", "1")
    run = project.runpytest_subprocess("--html=report.html", *xdist)
    run.assert_outcomes(failed=1)
    run.stdout.fnmatch_lines(["*regressed*"])
    page = (project.path / "report.html").read_text("utf-8")
    assert "sky taken for &lt;b&gt;car" in page
    assert "<b>car" not in page
    baseline = "baselines/test_streets/test_streets.json"
    for old, new, status in (
        (baseline, "result.json", 0),
        (baseline, "result1.json", 1),
        ("result.json", "result1.json", 1),
    ):
        compared = project.run(sys.executable, "-m", "visiontest.cli", "compare", old, new)
        assert (compared.ret, "regressed" in compared.stdout.str()) == (status, bool(status))


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_numbers(patches):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}

    def measure(scheduler):
        run = Run(settings=Settings(scheduler=scheduler))
        with use_run(run):
            options = {"degradations": ["gaussian_noise", "rotation"], "severities": [0, 4]}
            result = vt.evaluate.semantic_segmentation(patches.segment, patches.dataset, **options)
        return result._key, result.details, result._study.cautions

    with distributed.LocalCluster(n_workers=2, **local) as cluster:
        assert measure(cluster.scheduler_address) == measure(None)
        assert cluster.scheduler.n_tasks > 1
