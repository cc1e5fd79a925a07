"""What a result shares with its baseline is always compared. The toy's figures are worked by hand."""

from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
import toy
from scipy import stats

import visiontest as vt
from visiontest.base.run import Recorder, current_run, use_run

RATE = vt.Metric(better="higher", rate=True)


@pytest.fixture
def gate(tmp_path):
    """The outcome of the gate, outside any test."""

    def check(before, now, settings=None, **options):
        vt.save_baseline(before, tmp_path / "b.json", metrics=options.get("metrics"))
        with recorded() as outcomes, vt.configure(**settings or {}):
            try:
                vt.assert_no_regression(now, path=tmp_path / "b.json", **options)
            except AssertionError:
                assert not outcomes[0].passed
        return outcomes[0]

    return check


@contextmanager
def recorded():
    outcomes, recorder = [], Recorder()
    recorder.outcome = outcomes.append
    with use_run(replace(current_run(), recorder=recorder, test=None)):
        yield outcomes


def run(algorithm=toy.brightness, count=20, **options):
    return toy.run({"mine": algorithm}, toy.squares(count), **options)


def test_a_drop_is_named_before_the_new_items(gate):
    outcome = gate(run(), run(toy.dimmer, 25))
    assert outcome.summary.startswith("6 of 6 cells regressed")
    assert "(on 20 shared items); the rest is not comparable: 5 items are new" in outcome.summary
    check = next(c for c in outcome.checks if (c.metric, c.where["level"]) == ("recognition_rate", 0))
    assert (check.baseline, check.value, check.change) == (10 / 20, 7 / 20, -1)


@pytest.mark.parametrize(
    ("change", "words"),
    [({"count": 25}, "5 items are new"), ({"count": 15}, "5 items are gone"), ({"levels": (0, 5)}, "1 cell is gone")],
)
def test_with_partial_the_shared_parts_decide(gate, change, words):
    assert "out of date" in gate(run(), run(**change)).message()
    outcome = gate(run(), run(**change), partial=True)
    assert outcome.passed
    assert f"left out: {words}" in outcome.summary
    assert not gate(run(), run(toy.dimmer, **change), partial=True).passed


@pytest.mark.parametrize("settings", [{}, {"sample": 20}])
@pytest.mark.parametrize(
    "now",
    [
        lambda: run(levels=(1, 2)),
        lambda: toy.run({"mine": toy.brightness}, toy.squares(ids=range(20))),
        lambda: toy.run({"renamed": toy.brightness}),
        lambda: run(seed=1),
    ],
)
def test_nothing_shared_never_passes(gate, now, settings):
    assert not gate(run(), now(), settings, partial=True).passed


def test_another_seed_does_not_hide_the_scores(gate):
    assert gate(run(), run(toy.dimmer, seed=1)).summary.startswith("6 of 6 cells got worse")


def test_a_partial_run_is_held_to_its_part_of_the_baseline(gate, tmp_path):
    def part(algorithm):
        return toy.run({"mine": algorithm}, toy.squares()[8:12], levels=[0])

    outcome = gate(run(), part(toy.brightness), {"sample": 4})
    assert outcome.passed
    assert "partial: 4 of the baseline's 20 items, and 2 of its 6 cells" in outcome.summary
    assert not gate(run(), part(lambda image: image.mean() - 1), {"sample": 4}).passed
    assert gate(run(), part(toy.brightness), {"sample": 4}, confidence=0.95).passed
    assert not gate(run(), part(lambda image: image.mean() - 1), {"sample": 4}, confidence=0.95).passed
    assert not gate(run(), run(count=21), {"sample": 21}).passed
    whole = run()
    with vt.configure(dry_run=True), pytest.raises(vt.InputError, match="partial"):
        vt.save_baseline(whole, tmp_path / "other.json")


def darken(image, strength, *, rng):
    return image // 2


def blacken(image, strength, *, rng):
    return image // 4


def sweep(squares, limit=100, **options):
    options = {"metrics": "iou", "degradations": ["gaussian_noise"], "severities": [0, 1, 5], **options}
    return vt.evaluate.sweep({"mine": lambda image: image > limit}, squares, **options)


def test_only_the_cells_of_a_changed_degradation_are_left_out(gate, squares):
    before, now = (sweep(squares, degradations={"own": own, "jpeg": "jpeg"}) for own in (darken, blacken))
    outcome = gate(before, now)
    assert "the degradation 'own' was the function darken and is blacken" in outcome.summary
    assert {c.where["degradation"] for c in outcome.checks if c.where.get("severity") != 0} == {"jpeg"}
    assert (outcome.passed, gate(before, now, partial=True).passed) == (False, True)


def test_clean_input_is_shared_by_any_degradations(gate, squares):
    outcome = gate(sweep(squares), sweep(squares, degradations={"own": darken}), partial=True)
    assert [check.where["severity"] for check in outcome.checks] == [0]


def test_an_area_over_other_levels_is_not_compared(gate, squares):
    outcome = gate(sweep(squares, severities=[0, 1]), sweep(squares), partial=True)
    assert outcome.passed
    assert "sum up other cells than before: iou_area" in outcome.message()


def test_an_added_metric_leaves_the_others_compared(gate, squares):
    outcome = gate(sweep(squares), sweep(squares, 40, metrics=["iou", "dice"]))
    assert "regressed" in outcome.summary
    assert "the metric dice is new" in outcome.summary


def pooled_task(name, count, fault=0):
    """Bright boxes, which the model finds a little less exactly in each image."""
    images, maps = np.zeros((count, 32, 32), np.uint8), np.zeros((count, 32, 32), np.uint8)
    for i in range(count):
        images[i, 4 : 16 + i, 6:26], maps[i, 4 : 16 + i, 6:26] = 100 + i, 1
    boxes = [{"boxes": [[6, 4, 26, 16 + i]], "labels": [1]} for i in range(count)]

    def bottom(image):
        i = int(image.max()) - 100
        return 16 + i - i % 4 - fault

    def detect(image):
        return {"boxes": [[6, 4, 26, bottom(image)]], "scores": [image.max() / 255], "labels": [1]}

    def segment(image):
        return ((image > 0) & (np.arange(32) < bottom(image))[:, None]).astype(int)

    if name == "detection":
        dataset = vt.datasets.from_arrays(list(images), truth={"instances": boxes})
        return lambda ids=None: vt.evaluate.object_detection(detect, dataset[ids or slice(None)], severities=0)
    dataset = vt.datasets.from_arrays(list(images), truth={"class_map": list(maps)})
    return lambda ids=None: vt.evaluate.semantic_segmentation(segment, dataset[ids or slice(None)], severities=0)


@pytest.mark.filterwarnings("ignore:'detect' cannot be scored")
@pytest.mark.parametrize(
    ("name", "metric"), [pytest.param("detection", "ap", marks=pytest.mark.slow), ("segmentation", "miou")]
)
def test_condensed_baselines_with_more_and_with_fewer_items(gate, name, metric):
    sound, broken, some = pooled_task(name, 12), pooled_task(name, 12, fault=6), slice(2, 5)
    grown = gate(sound(some), sound(), partial=True)
    check = next(check for check in grown.checks if check.metric == metric)
    assert grown.passed
    assert check.value == pytest.approx(sound(some).cells(metric)[0].score, abs=1e-9)
    assert not gate(sound(some), broken(), partial=True).passed

    sampled = gate(sound(), sound(some), {"sample": 3})
    assert sampled.passed
    assert not any(check.change for check in sampled.checks)
    assert f"each item's own {metric}" in sampled.message()
    assert not gate(sound(), broken(some), {"sample": 3}).passed


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:'detect' cannot be scored")
def test_a_figure_that_no_image_has_is_compared_by_counts(gate):
    sound, broken, some = pooled_task("detection", 12), pooled_task("detection", 12, fault=6), slice(2, 5)
    assert gate(sound(), sound(some), {"sample": 3}, metrics=["ap50"]).passed
    outcome = gate(sound(), broken(some), {"sample": 3}, metrics=["ap50"])
    assert not outcome.passed
    assert "from each image's counts" in outcome.message()


def slight_drop(items=60, cells=12, falling=3):
    """In each cell three other items break, which by itself has p = 1/8."""
    before = {level: [1] * items for level in range(cells)}
    now = {level: [int((i - falling * level) % items >= falling) for i in range(items)] for level in range(cells)}
    return {"a": before}, {"a": now}


@pytest.mark.parametrize("reduction", ["mean", "ratio"])
def test_a_slight_drop_in_every_cell_fails_together(gate, from_values, reduction):
    def result(values):
        if reduction == "mean":
            return from_values(values, RATE)
        rows = {level: [[value, 1] for value in own] for level, own in values["a"].items()}
        return from_values({"a": rows}, vt.Metric(better="higher", reduction="ratio"))

    before, now = map(result, slight_drop(cells=6))
    outcome = gate(before, now, confidence=0.95)
    assert outcome.summary.startswith("6 of 6 cells regressed, as a test over all cells together shows")
    assert gate(before, now, confidence=0.95, tolerance=0.06).passed
    assert gate(now, before, confidence=0.95).passed


def test_the_same_items_falling_in_every_cell_count_once(gate, from_values):
    before, now = ({"a": dict.fromkeys(range(12), [0] * wrong + [1] * (60 - wrong))} for wrong in (0, 4))
    assert gate(from_values(before, RATE), from_values(now, RATE), confidence=0.95).passed


@pytest.mark.parametrize("by_influence", [False, True])
def test_the_overall_p_value_agrees_with_scipy(by_influence):
    from visiontest.stats.overall import Pair, p_greater_overall
    from visiontest.stats.sample import Sample

    first, second = np.random.default_rng(3).normal([[[0.15]], [[0]]], 1, (2, 4, 40))
    options = {"pool": np.mean, "by_influence": True} if by_influence else {}
    samples = ([Sample(row[:, None], **options) for row in side] for side in (first, second))
    p = p_greater_overall([Pair(a, b, np.arange(40), 0) for a, b in zip(*samples, strict=True)], resolution=0.002)
    expected = stats.ttest_rel(first.sum(axis=0), second.sum(axis=0), alternative="greater").pvalue
    assert 0.001 < expected < 0.5
    assert p == pytest.approx(expected, rel=0.3)
