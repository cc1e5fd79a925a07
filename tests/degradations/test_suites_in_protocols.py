"""Both suites in each protocol that takes `degradations=`, in workers, and in a real pytest run."""

import numpy as np
import pytest

import visiontest as vt


@pytest.fixture
def both(frost_folder):
    return {**vt.degradations.imagenet_c(frost=frost_folder), **vt.degradations.camera()}


def test_a_breaking_point_is_a_whole_severity(both, grays):
    def by_mean(image):
        return "dark" if image.mean() < 128 else "light"

    result = vt.evaluate.breaking_point(by_mean, grays[1:5:3], limit=1, degradations=both, steps=2, jobs=1)
    assert result.score("breaking_point", degradation="brightness") == 2  # 60 + 0.3 × 255 is light
    assert result.axes()["degradation"] == list(both)


def test_retrieval_and_superpixel_stability_take_them(both, squares, grays):
    strengths = {degradation: [degradation.strength(4)] for degradation in both.values()}
    found = vt.evaluate.retrieval(lambda a, b: abs(a.mean() - b.mean()), grays, degradations=strengths, jobs=1)
    assert found.score("average_precision", degradation="pixelate") > found.score(
        "average_precision", degradation="snow"
    )
    stable = vt.evaluate.superpixel_stability(lambda image: image > 127, squares[:1], degradations=strengths, jobs=1)
    assert stable.score("f_measure", degradation="elastic_transform") > 0.9
    assert stable.score("f_measure", degradation="impulse_noise") < 0.5


def test_the_rebuild_line_gives_the_very_input(both, squares):
    total = vt.Metric(lambda found, case: found, better="lower")
    result = vt.evaluate.sweep(np.std, squares[:1], metrics={"std": total}, degradations=both, severities=3, jobs=1)
    for cell in result.cells("std"):
        assert eval(result._study.rebuild("0", cell.where), {"vt": vt, "dataset": squares}).std() == cell.score


@pytest.mark.slow
def test_workers_give_the_same_numbers(both, squares):
    one, two = (
        vt.evaluate.sweep(lambda im: im > 127, squares, metrics="iou", degradations=both, jobs=n) for n in (1, 2)
    )
    for metric in ("iou", "iou_mpc", "iou_rpc"):
        assert [cell.per_item for cell in one.cells(metric)] == [cell.per_item for cell in two.cells(metric)]


@pytest.mark.slow
def test_a_pull_request_that_loses_robustness_fails(project, xdist, frost_folder):
    project.makepyfile(
        model="LEAST, MOST = 128, 255",
        test_model=f"""
        import numpy as np
        import model
        import visiontest as vt

        def test_corruptions():
            mask = np.pad(np.ones((16, 16), bool), 12)
            images = vt.datasets.from_arrays([np.uint8(30 + 190 * mask)], truth={{"mask": [mask]}})
            suites = vt.degradations.imagenet_c(frost={str(frost_folder)!r}) | vt.degradations.camera()
            def segment(image):
                return (model.LEAST <= image) & (image <= model.MOST)
            vt.assert_no_regression(vt.evaluate.sweep(segment, images, metrics="iou", degradations=suites))
        """,
    )
    assert project.runpytest_subprocess("--vision-update-baselines", *xdist).ret == 0
    project.runpytest_subprocess(*xdist).assert_outcomes(passed=1)
    project.makepyfile(model="LEAST, MOST = 215, 225  # as good as before on clean images")
    run = project.runpytest_subprocess("--html=report.html", *xdist)
    run.assert_outcomes(failed=1)
    run.stdout.fnmatch_lines(["*cells regressed*", "*Rebuild the first input with: vt.degradations.*"])
    assert "iou_mpc" in (project.path / "report.html").read_text("utf-8")
