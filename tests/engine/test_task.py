"""A user's own task on the engine. Expected values are worked out in place."""

import json

import numpy as np
import pytest

import visiontest as vt

ERROR = vt.Metric(lambda level, case: abs(level - int(case.item.id)), better="lower", bounds=(0, 255))
METERING = vt.Task("metering", metrics={"error": ERROR}, output=float, degradations={"brightness": [0, 0.2]})
THREE = {"degradations": ["fog", "gaussian_noise", "brightness"], "severities": [0, 1]}


def test_a_task_is_swept_along_its_own_degradations(grays):
    result = vt.evaluate.sweep(np.mean, grays, task=METERING)
    assert (result.protocol, result.curve("error", over="strength")) == ("metering", {0: 0, 0.2: 51})
    assert vt.evaluate.sweep(np.mean, grays, task=METERING, strengths=[0.1]).axes()["strength"] == [0.1]
    assert vt.evaluate.sweep(np.mean, grays, task=METERING, severities=[2]).axes()["severity"] == [2]


def test_a_task_has_a_breaking_point(grays):
    result = vt.evaluate.breaking_point(np.mean, grays, task=METERING, limit=26)
    assert result.score("breaking_point") == pytest.approx(26 / 255, abs=0.2 / 64)


def test_its_output_is_checked_and_a_bad_one_is_blamed(squares):
    task = vt.Task("area", metrics={"area": vt.Metric(lambda mask, case: mask.sum(), better=None)}, output="mask")
    assert (
        vt.evaluate.sweep(lambda image: (image > 127) * 255, squares, task=task, **THREE).cells("area")[0].score == 192
    )
    with pytest.raises(vt.AlgorithmError, match="'mine' returned a mask with several strengths"):
        vt.evaluate.sweep({"mine": lambda image: image}, squares, task=task, **THREE)


def test_further_inputs_move_with_the_image(squares):
    def inside(image, boxes):
        x0, y0, x1, y1 = np.ceil(boxes[0]).astype(int)
        return image[y0:y1, x0:x1].mean()

    level = {"level": vt.Metric(lambda level, case: level, better="higher")}
    task = vt.Task("prompted", metrics=level, inputs=lambda case: (case.image, case.truth["boxes"]))
    assert vt.evaluate.sweep(inside, squares, task=task, degradations={"shift": 5}).score("level") == 220


def test_metrics_with_one_function_share_its_call(grays):
    calls = []

    def level(output, case):
        calls.append(case.item.id)
        return output

    metrics = {name: vt.Metric(level, better="higher", reduction=name) for name in ("minimum", "maximum")}
    result = vt.evaluate.sweep(np.mean, grays, metrics=metrics, degradations="fog", severities=0, jobs=1)
    assert (result.score("minimum"), result.score("maximum"), len(calls)) == (20, 200, 6)


def test_a_failed_call_can_be_scored_as_a_stand_in(grays):
    class Metering(vt.Task):
        def if_failed(self, case):
            return 0.0

    fragile = vt.Algorithm(lambda image: image.mean() if image.mean() > 20 else 1 / 0, on_error="count")
    result = vt.evaluate.sweep(fragile, grays, task=Metering("m", metrics={"error": ERROR}), strengths={"fog": 0})
    assert (result.score("error"), len(result.failures)) == (20 / 6, 1)


@pytest.mark.parametrize("change", [{"version": 2}, {"output": int}, {"inputs": lambda case: (case.image.T,)}])
@pytest.mark.parametrize("search", [False, True])
def test_a_baseline_notices_a_changed_task(grays, tmp_path, change, search):
    def run(**options):
        task = vt.Task("metering", **{"metrics": {"error": ERROR}, "output": float, **options})
        if search:
            return vt.evaluate.breaking_point(np.mean, grays, task=task, metric="error", limit=9, degradations="fog")
        return vt.evaluate.sweep(np.mean, grays, task=task, **THREE)

    vt.save_baseline(run(), tmp_path / "b.json")
    with pytest.raises(AssertionError, match="not comparable"):
        vt.assert_no_regression(run(**change), path=tmp_path / "b.json")


@pytest.mark.parametrize(
    ("run", "words"),
    [
        (lambda data: vt.Task("t", metrics={"error": ERROR}, output="masks"), "Did you mean 'mask'"),
        (lambda data: vt.Task("t", metrics=[ERROR]), "Give a dict"),
        (lambda data: vt.evaluate.sweep(np.mean, data), "either metrics= or task="),
        (lambda data: vt.evaluate.sweep(np.mean, data, task=METERING, metrics="iou"), "either metrics= or task="),
        (lambda data: vt.evaluate.sweep(np.mean, data, task="metering"), "is not a task"),
        (
            lambda data: vt.evaluate.breaking_point(np.mean, data, task=METERING, metric="eror", limit=1),
            "Choose from: 'error'",
        ),
        (
            lambda data: vt.evaluate.sweep(
                np.mean, data, task=vt.Task("t", metrics={"error": ERROR}, inputs=lambda case: case.image)
            ),
            "gave no tuple",
        ),
    ],
)
def test_mistakes_are_named(grays, run, words):
    with pytest.raises(vt.InputError, match=words):
        run(grays)


class TestSeconds:
    def test_each_call_is_timed_by_the_clock_around_it(self, grays, monkeypatch):
        now = [0.0]

        def slower_when_bright(image):
            now[0] += image.mean()
            return image.mean()

        monkeypatch.setattr("time.perf_counter", lambda: now[0])
        result = vt.evaluate.sweep(slower_when_bright, grays, task=METERING, jobs=1)
        assert result.curve("seconds", over="strength") == {0: 110, 0.2: 161}
        with pytest.raises(AssertionError, match=r"brightness added 0\.2"):
            vt.assert_at_most(result, "seconds", 120)

    def test_it_stays_out_of_baselines_and_gives_way_to_a_metric_of_that_name(self, grays, tmp_path):
        vt.save_baseline(vt.evaluate.sweep(np.mean, grays, task=METERING), tmp_path / "b.json")
        assert list(vt.load_result(tmp_path / "b.json").metrics) == ["error", "error_area"]
        assert vt.evaluate.sweep(np.mean, grays, metrics={"seconds": ERROR}, strengths={"fog": 0}).score("seconds") == 0

    def test_failing_fast_passes_no_gate_and_spoils_no_mean(self, grays):
        fragile = vt.Algorithm(lambda image: image.mean() if image.mean() < 250 else 1 / 0, on_error="count")
        result = vt.evaluate.sweep(fragile, grays, task=METERING)
        assert result.mean(over="strength").score("error") == pytest.approx((5 * 51 + 255) / 12)
        with pytest.raises(AssertionError, match="its time says nothing"):
            vt.assert_at_most(result, "seconds", 10)


class TestCleanOnce:
    def test_it_is_run_once_and_starts_every_curve(self, grays):
        seen = []
        result = vt.evaluate.sweep(lambda image: seen.append(1) or image.mean(), grays, task=METERING, jobs=1, **THREE)
        assert len(seen) == 6 * 4 + 1  # the first call is repeated at the end
        assert [result.score("error", degradation=name, severity=0) for name in THREE["degradations"]] == [0, 0, 0]

    def test_it_is_stored_once(self, grays, tmp_path):
        result = vt.evaluate.sweep(np.median, grays, task=METERING, **THREE)
        result.save(tmp_path / "r.json")
        assert len(json.loads((tmp_path / "r.json").read_text())["metrics"]["error"]["items"]["20"]) == 4
        loaded = vt.load_result(tmp_path / "r.json")
        assert [(c.where, c.per_item) for c in loaded.cells("error")] == [
            (c.where, c.per_item) for c in result.cells("error")
        ]

    def test_it_is_counted_once(self, grays, tmp_path):
        fragile = vt.Algorithm(lambda image: 1 / 0 if (image == 20).all() else image.mean(), on_error="count")
        vt.evaluate.sweep(fragile, grays, task=METERING, **THREE).save(tmp_path / "r.json")
        result = vt.load_result(tmp_path / "r.json")
        assert len(result.failures) == len(result.select(degradation="brightness").failures) == 1
        assert not result.select(severity=1).failures
        with pytest.raises(AssertionError, match="4 of 4 cells failed"):
            vt.assert_at_most(result, "error", 1e-3)

    def test_places_that_differ_cannot_be_marked_as_one(self, grays):
        builder = vt.ResultBuilder("own", grays, {"m": vt.Metric(better="higher")}, seed=0)
        for value, name in enumerate(["fog", "rain"]):
            builder.mark_clean(weather=name, level=0)
            builder.add("m", "20", value, algorithm="a", weather=name, level=0)
        with pytest.raises(vt.InputError, match="both marked clean"):
            builder.build()


@pytest.mark.parametrize("protocol", ["sweep", "breaking_point"])
def test_a_rivals_batch_size_changes_no_score(grays, protocol):
    def noisy(batch):
        return batch.mean(axis=(1, 2)) + np.random.normal(0, 3, len(batch))  # noqa: NPY002

    def run(**rivals):
        field = {"mine": vt.Algorithm(noisy, batch_size=2), **rivals}
        options = {"metric": "error", "limit": 20} if protocol == "breaking_point" else {}
        result = getattr(vt.evaluate, protocol)(field, grays, task=METERING, **options).select(algorithm="mine")
        return [cell.per_item for cell in result.cells("error")], result.details.get("searches", [None])[0]

    assert run() == run(wide=vt.Algorithm(noisy, batch_size=5), twin=vt.Algorithm(noisy, batch_size=2), plain=np.mean)
