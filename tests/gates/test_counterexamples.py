"""A baseline keeps what a search for the worst case found, and it is tried again."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from dials import WITHIN, classifier, items, read, search

import visiontest as vt

CORNER = {"a": 0.325, "b": 0.675, "c": 0.425}


def before(number, a, b, c):
    """Item 0 fails from CORNER on."""
    return number == 0 and a >= 0.325 and b >= 0.675 and c >= 0.425


def needle(number, *at):
    """It still fails at CORNER, but nowhere near, so that no search finds it."""
    return number == 0 and at == tuple(CORNER.values())


def after(number, a, b, c):
    return needle(number, a, b, c) or (number == 1 and a > 0.5)


@pytest.fixture
def file(tmp_path):
    vt.save_baseline(search(before, 4), tmp_path / "b.json")
    return tmp_path / "b.json"


def test_luck_cannot_hide_a_regression(file):
    calls = Counter()
    result = search(lambda number, *at: calls.update([number]) or after(number, *at), 4)
    assert result.score("recognition_rate") == vt.load_result(file).score("recognition_rate") == 0.75
    with pytest.raises(AssertionError, match=r"(?s)0.75 → 0.5.*Newly broken or worse: '1'.*search found for '0'"):
        vt.assert_no_regression(result, path=file)
    assert max(calls.values()) <= 60


@pytest.mark.parametrize("fault", [before, needle, lambda *_: False], ids=["same", "narrowed", "mended"])
def test_an_algorithm_that_is_no_worse_passes(file, fault):
    vt.assert_no_regression(search(fault, 4), path=file)


def test_the_file_has_a_line_for_each_counterexample(file):
    record = {"where": {"algorithm": "model"}, "item": "0", "worst": CORNER, "counterexample": CORNER}
    assert f"\n      {json.dumps(record)}\n" in file.read_text("utf-8")
    assert vt.load_result(file).details == {"item_searches": [record]}


@pytest.mark.parametrize(
    ("narrow", "change"),
    [
        (lambda result: result.select(algorithm="mine"), "0.75 → 0.5,"),
        (lambda result: result.select(algorithm="mine", label="even"), None),
        (lambda result: result.select(algorithm="mine", item=["0", "1"]).without_controls("worst"), "0.5 → 0,"),
        (lambda result: result.mean(over="algorithm"), "0.875 → 0.75,"),
        (lambda result: result.mean(over="algorithm").select(item=["0", "1"]), "0.75 → 0.5,"),
        (lambda result: result.select(algorithm="sound"), None),
    ],
)
def test_selections_and_means_try_them_too(tmp_path, narrow, change):
    def run(fault):
        models = {"mine": classifier(fault), "sound": classifier(lambda *_: False)}
        return narrow(vt.evaluate.worst_case(models, items(4), within=WITHIN, budget=40))

    vt.save_baseline(run(before), tmp_path / "b.json")
    if change is None:
        vt.assert_no_regression(run(after), path=tmp_path / "b.json")
    else:
        with pytest.raises(AssertionError, match=change):
            vt.assert_no_regression(run(after), path=tmp_path / "b.json")


def test_one_class_of_a_pooled_metric_tries_them_too(tmp_path):
    vt.register_reduction("share_found", lambda rows: np.concatenate(rows[:, 0])[:, 1].mean())
    options = {"better": "higher", "columns": 2, "reduction": "share_found", "categories": {"cat": 0, "dog": 1}}
    task = vt.Task("finding", metrics={"recall": vt.Metric(lambda found, case: found, **options)})

    def run(fault):
        result = vt.evaluate.worst_case(
            lambda im: [[0, 1], [1, 1 - fault(*read(im))]], items(4), within=WITHIN, task=task
        )
        return result.select(category="dog")

    vt.save_baseline(run(before), tmp_path / "b.json")
    kept = tuple(vt.load_result(tmp_path / "b.json").details["item_searches"][0]["counterexample"].values())
    lucky = run(lambda number, *at: (number, at) == (0, kept) or (number == 1 and at[0] > 0.5))
    assert lucky.score("recall") == 0.75
    with pytest.raises(AssertionError, match=r"category=dog: recall 0\.75 → 0\.5,"):
        vt.assert_no_regression(lucky, path=tmp_path / "b.json")


def test_a_graded_metric_is_held_to_its_worst_combination(tmp_path):
    def run(error):
        metric = {"error": vt.Metric(lambda value, case: value, better="lower")}
        return vt.evaluate.worst_case(lambda image: error(*read(image)), items(1), within=WITHIN, metric=metric)

    first = run(lambda n, *at: 1 - np.abs(np.subtract(at, 0.4)).sum())
    worst = tuple(first.details["item_searches"][0]["worst"].values())
    vt.save_baseline(first, tmp_path / "b.json")
    second = run(lambda n, *at: 5 * (at == worst))
    assert second.score("error") == 0
    with pytest.raises(AssertionError, match="→ 5,"):
        vt.assert_no_regression(second, path=tmp_path / "b.json")


def test_a_saved_result_says_that_it_cannot_try_them(file, tmp_path):
    search(after, 4).save(tmp_path / "r.json")
    with pytest.warns(UserWarning, match=r"cannot try the baseline's counterexamples \('0'\)"):
        vt.assert_no_regression(vt.load_result(tmp_path / "r.json"), path=file)


@pytest.mark.parametrize("options", [{"budget": 30}, {"within": dict(reversed(WITHIN.items()))}, {"limit": 0.5}])
def test_another_search_is_not_comparable(file, options):
    with pytest.raises(AssertionError, match=f"not comparable: the option {next(iter(options))} was"):
        vt.assert_no_regression(search(before, 4, **options), path=file)


@pytest.mark.parametrize("outside", ['"a": 7', '"a": "x"', '"z": 0.325'])
def test_a_combination_outside_the_envelope_is_not_tried(file, outside):
    file.write_text(file.read_text("utf-8").replace('"a": 0.325', outside), "utf-8")
    vt.assert_no_regression(search(lambda n, a, b, c: a > 1, 4), path=file)


def test_damaged_counterexamples_are_named(file):
    file.write_text(file.read_text("utf-8").replace('"worst"', '"wurst"'), "utf-8")
    with pytest.raises(vt.InputError, match=r"'item_searches' .* are damaged"):
        vt.assert_no_regression(search(before, 4), path=file)


USER_TESTS = """
import os, dials, numpy as np, pytest, visiontest as vt

def fault(number, a, b, c):
    if os.environ["MODEL"] == "before":
        return number == 0 and a >= 0.325 and b >= 0.675 and c >= 0.425
    needle = number == 0 and (a, b, c) == (0.325, 0.675, 0.425)
    return needle or (os.environ["MODEL"] == "after" and number == 1 and a > 0.5)

@pytest.fixture(scope="module")
def shared():
    return dials.search(fault, 4)

def test_shared(shared):
    assert ("0" in shared.details["counterexamples"]) == (os.environ["MODEL"] == "before")
    vt.assert_no_regression(shared)

def test_own():
    seen = []
    result = dials.search(lambda *at: seen.append(at) or fault(*at), 4)
    assert "0" in result.details["counterexamples"]
    if os.environ["MODEL"] != "before":
        assert [at for at in seen if at[0] == 0][:2] == [(0, 0, 0, 0), (0, 0.325, 0.675, 0.425)]
    vt.assert_no_regression(result)

def test_graded_and_random():
    error = {"error": vt.Metric(lambda value, case: value, better="lower")}
    noisy = vt.Algorithm(lambda images: images[:, 0, 0] + np.random.random(len(images)), batch_size=3)
    vt.assert_no_regression(vt.evaluate.worst_case(noisy, dials.items(4), within=dials.WITHIN, metric=error, budget=20))
"""


@pytest.mark.slow
def test_in_a_pytest_run(project, xdist, monkeypatch):
    shutil.copy(Path(__file__).parents[1] / "dials.py", project.path)
    project.makepyfile(test_it=USER_TESTS)

    def run(model, *options):
        monkeypatch.setenv("MODEL", model)
        return project.runpytest_subprocess(*options, *xdist)

    run("before", "--vision-update-baselines").assert_outcomes(passed=3)
    # An update does not forget what still fails, and an unchanged algorithm scores the same with its baseline.
    run("needle", "--vision-update-baselines").stdout.fnmatch_lines(["No baseline changed."])
    outcome = run("after", "--html=report.html", "--self-contained-html")
    outcome.assert_outcomes(passed=1, failed=2)
    outcome.stdout.fnmatch_lines(
        [
            "failed *test_own *Recognition rate got worse*",
            "*the worst is recognition_rate, by 0.25*",
            "failed *test_shared *Recognition rate got worse*",
            "*the worst is recognition_rate, by 0.25*",
            "passed *test_graded_and_random *2 cells unchanged; the error of * is the worst found in 20 calls*",
        ]
    )
    page = (project.path / "report.html").read_text("utf-8")
    assert "Combinations that break most items" in page
    assert "0: recognition_rate 0 under a 0.325 with b 0.675 with c 0.425" in page
