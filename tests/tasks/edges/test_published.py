"""Berkeley's result files as rivals, and the field's chart."""

import numpy as np
import pytest

import visiontest as vt
from visiontest.core.views import Attachment, Plot, Series
from visiontest.report.specs import plot_spec
from visiontest.tasks.edges import rivals
from visiontest.tasks.edges.berkeley_files import read_published

SUMMARY = "0.9 0.6 0.72 0.8 0.8 0.8 0.7\n"
CURVE = "1 0.25 0.4\n0.9 0.6 0.72\n0.25 1 0.4\n0 0 0\n"


@pytest.fixture
def folder(tmp_path):
    """Old has no threshold column. Strong has one, and no curve."""
    (tmp_path / "rivals/Strong").mkdir(parents=True)
    (tmp_path / "rivals/Old_bdry.txt").write_text(SUMMARY)
    (tmp_path / "rivals/Old_bdry_thr.txt").write_text(CURVE)
    (tmp_path / "rivals/Strong/eval_bdry.txt").write_text("0.3 0.9 0.9 0.9 0.95 0.95 0.95 0\n")
    return tmp_path / "rivals"


@pytest.fixture
def wall(columns, one_image):
    """Its own pixels find 30 true ones at 0.8 and 30 at 0.3, with 30 false ones. Between those, F is 0.808."""
    return one_image(columns({10: 0.8, 20: 0.3, 30: 0.3}), columns({10: 1, 20: 1}))


def benchmark(dataset, **options):
    return vt.evaluate.edge_precision_recall({"mine": lambda image: image}, dataset, thresholds=9, jobs=1, **options)


def chart(result):
    return next(view for view in result.views if isinstance(view, Plot))


def legend(result):
    layers = plot_spec(chart(result), {})["layer"]
    return next(layer["encoding"]["color"]["scale"]["domain"] for layer in layers if "color" in layer["encoding"])


def test_files_are_read_with_or_without_thresholds(folder):
    found = read_published(folder)
    assert found["Old"].scores == {
        "ods": 0.72,
        "ois": 0.8,
        "average_precision": 0.7,
        "ods_precision": 0.6,
        "ods_recall": 0.9,
    }
    assert (found["Strong"].scores["ods_threshold"], found["Strong"].scores["average_precision"]) == (0.3, None)
    named = read_published({"a": folder / "Old_bdry_thr.txt", "b": folder / "Strong"})
    assert named["a"].points.tolist() == np.loadtxt(CURVE.splitlines()).tolist()
    assert named["b"].scores == found["Strong"].scores


def test_exported_files_come_back_as_rivals(wall, tmp_path):
    detectors = {"soft": lambda image: image, "hard": lambda image: image > 0.5}
    result = vt.evaluate.edge_precision_recall(detectors, wall, jobs=1)
    for view in result.views:
        if isinstance(view, Attachment):
            (tmp_path / view.name).write_text(view.text)
    found = read_published(tmp_path)
    scores = {metric: result.score(metric, algorithm="soft") for metric in found["soft"].scores}
    assert found["soft"].scores == pytest.approx(scores, abs=1e-6)
    assert found["hard"].scores["average_precision"] is None


def test_the_legend_is_sorted_by_score_on_the_same_images(wall, folder, tmp_path):
    benchmark(wall, published=folder, published_on=wall).save(tmp_path / "result.json")
    result = vt.load_result(tmp_path / "result.json")
    assert legend(result) == ["[F=.900] Strong (published)", "[F=.808] mine", "[F=.720] Old (published)"]
    assert chart(result).subtitle == ""
    assert "| Strong (published) | **0.900** |" in result.table("ods").markdown()
    spec = plot_spec(chart(result), {})
    assert [row["series"] for row in spec["datasets"]["guide text"]] == [f"F=.{tenths}" for tenths in range(1, 10)]
    assert [(row["x"], row["y"]) for row in spec["datasets"]["dashed"]] == [(0.25, 1), (0.9, 0.6), (1, 0.25)]


def test_on_other_images_rivals_are_marked_and_come_last(wall, folder, columns, one_image):
    for options in ({}, {"published_on": one_image(columns({3: 1}), columns({3: 1}))}):
        result = benchmark(wall, published=folder, **options)
        assert legend(result) == ["[F=.808] mine", "[F=.900] Strong (published)*", "[F=.720] Old (published)*"]
        assert "this run has 1 image" in chart(result).subtitle
        assert "| Strong (published, not comparable) | 0.900 |" in result.table("ods").markdown()


def test_the_test_split_is_known_by_its_truth_and_needs_berkeleys_options(wall, folder, monkeypatch):
    monkeypatch.setattr(rivals, "BSDS500_TEST", (1, 60))
    result = benchmark(wall, published=folder)
    assert (result.published["Old"].caveat, legend(result)[2]) == ("", "[F=.803] People (published)")
    for options in ({"max_distance": 0.011}, {"thin": False}):
        result = benchmark(wall, published=folder, **options)
        assert "max_distance=0.0075" in result.published["Old"].caveat
        assert "People" not in "".join(legend(result))


def test_a_legend_leaves_the_corner_to_a_curve_that_needs_it():
    def orient(x, y):
        plot = Plot("", [Series("a", [x], [y])], x_label="", y_label="", x_domain=(0, 1), y_domain=(0, 1), square=True)
        return plot_spec(plot, {})["layer"][0]["encoding"]["color"]["legend"].get("orient")

    assert (orient(0.5, 0.5), orient(0.05, 0.05)) == ("bottom-left", None)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("Old_bdry.txt", "90 60 72 80 80 80 70", "line 1: .* Write 78.8% as 0.788"),
        ("Old_bdry.txt", "0.72 0.9 0.6 0.8 0.8 0.8 0.7", "do not belong together"),
        ("Old_bdry.txt", "0.3 " + SUMMARY[:-4], "do not belong together"),
        ("Old_bdry.txt", SUMMARY[:-4] + "70", "the average precision 70"),
        ("Old_bdry.txt", CURVE, "4 rows of 3 numbers"),
        ("Old_bdry.txt", "<html>", "no row of numbers"),
        ("Old_bdry_thr.txt", CURVE + "0.5 0.5", "line 5.* cut off"),
        ("Old_bdry_thr.txt", "0.9 0.9 0.9", "Use one run's two files"),
        ("Strong_bdry.txt", SUMMARY, "several results of 'Strong'"),
        ("mine_bdry.txt", SUMMARY, "'mine' is both run and published"),
    ],
)
def test_a_bad_file_is_named_before_anything_runs(wall, folder, name, text, message):
    (folder / name).write_text(text)
    with pytest.raises(vt.InputError, match=message):
        vt.evaluate.edge_precision_recall({"mine": lambda image: 1 / 0}, wall, published=folder)


def test_a_wrong_place_is_named(wall, folder, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(vt.MissingData, match="has no eval_bdry"):
        benchmark(wall, published=tmp_path / "empty")
    with pytest.raises(vt.InputError, match="holds 2 results, and 'one' is one"):
        benchmark(wall, published={"one": folder})
    with pytest.raises(vt.InputError, match="Give both"):
        benchmark(wall, published_on=wall)


def test_real_files_on_a_part_of_bsds500(real_data, reference_data):
    """The scores are those that the legends of Liu et al. and of Arbeláez et al. print."""
    found = read_published(reference_data("published_edges")) | read_published(reference_data("gpb"))
    expected = {"Canny": 0.611, "HED": 0.788, "RCF-VGG16": 0.811, "SE": 0.743, "gpb": 0.726}
    assert {name: round(curve.scores["ods"], 3) for name, curve in found.items()} == expected
    dataset = vt.datasets.bsds500(real_data("bsds500"))[:1]
    result = vt.evaluate.edge_precision_recall(vt.Precomputed(reference_data("gpb") / "png16"), dataset, thresholds=3)
    people = chart(result).series[-1]
    assert (people.legend, people.x, people.y) == ("[F=.803] People (published)*", [0.7235], [0.9014])


def test_rivals_and_gaps_reach_the_report_and_the_export(project, folder, xdist):
    project.makepyfile(f"""
        import visiontest as vt

        def test_edges():
            scenes = vt.datasets.block_scenes(1, resolution=48, oversampling=1)
            result = vt.evaluate.edge_precision_recall(
                vt.algorithms.sobel(), scenes, max_distance=0.02, published={str(folder)!r}, published_on=scenes
            )
            vt.assert_no_regression(result)
    """)
    options = ["--vision-update-baselines", "--vision-export=out", "--html=report.html", "--self-contained-html"]
    project.runpytest_subprocess(*options, *xdist).assert_outcomes(passed=1)

    def exported(name):
        return next(project.path.glob(f"out/**/{name}")).read_text("utf-8")

    page = (project.path / "report.html").read_text("utf-8")
    for text in (page, exported("metrics.tex"), exported("leaderboard.csv")):
        assert "Old (published)" in text
        assert "not defined" in text
    assert "average_precision,sobel,,not defined" in exported("scores.csv")
    assert "[F=.720] Old (published)" in exported("precision-and-recall.svg")
