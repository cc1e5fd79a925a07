"""The search for a worst case. Expected values follow from faults that are planted at known strengths."""

from collections import Counter

import numpy as np
import pytest
from dials import WITHIN, classifier, items, read, search

import visiontest as vt

STEP = 1 / 40
# Each fault, and the mildest strengths at which it shows.
PLANTED = {
    "two together": (lambda a, b, c: a >= 0.6 and c >= 0.3, {"a": 0.6, "c": 0.3}),
    "three together": (lambda a, b, c: a >= 0.7 and b >= 0.5 and c >= 0.8, {"a": 0.7, "b": 0.5, "c": 0.8}),
    "middle of a range": (lambda a, b, c: 0.325 <= b <= 0.425, {"b": 0.325}),
    "middle of two ranges": (lambda a, b, c: 0.3 <= a <= 0.6 and 0.4 <= b <= 0.7, {"a": 0.3, "b": 0.4}),
    "hidden by the others": (lambda a, b, c: 0.55 <= b <= 0.8 and a + c < 0.05, {"b": 0.55}),
}


@pytest.mark.parametrize("name", PLANTED)
def test_planted_faults_are_found_and_shrunk_in_19_of_20_seeds(name):
    fault, mildest = PLANTED[name]
    runs = [search(lambda n, *at: fault(*at), 1, budget=60, seed=seed) for seed in range(20)]
    found = [run.details["counterexamples"].get("0", {}) for run in runs]
    assert sum(own.keys() == mildest.keys() for own in found) >= 19
    assert sum(own == pytest.approx(mildest) for own in found) >= 15
    assert all(fault(*(own.get(key, 0) for key in "abc")) for own in found if own)


def test_degradations_that_add_up_are_weakened_together():
    (found,) = search(lambda n, a, b, c: min(a, 0.9) + min(b, 0.9) >= 0.999, 1).details["counterexamples"].values()
    assert found == {"a": 0.5, "b": 0.5}


def test_the_gate_rejects_a_fault_and_says_what_it_is():
    vt.assert_recognition_rate(search(lambda *_: False, 4, budget=10), 0.9)
    result = search(lambda n, a, b, c: n == 3 or (n == 1 and min(a, c) >= 0.5), 4)
    assert result.per_item("recognition_rate") == {"0": 1, "1": 0, "2": 1, "3": 0}
    assert result.score("clean_recognition_rate") == 0.75
    assert result.details["counterexamples"] == {"1": {"a": 0.5, "c": 0.5}, "3": {}}
    with pytest.raises(AssertionError) as failure:
        vt.assert_recognition_rate(result, 0.9)
    for words in ("the worst found in 60 calls", "2 of 4 items, 1 of them on clean", "is a 0.5 with c 0.5, for '1'"):
        assert words in str(failure.value)
    table, gallery, _ = result.views
    assert [row[1:] for row in table.rows] == [
        ["none", 1, 0.25, "clean input", "3"],
        ["a + c", 1, 0.25, "a 0.5 with c 0.5", "1"],
    ]
    assert [(p.caption, p.verdict) for p in gallery.rows[0].pictures] == [
        ("clean: odd", "right"),
        ("a 0.5, c 0.5: even, should be odd", "wrong"),
    ]


@pytest.mark.parametrize("metric", ["recognition_rate", "agreement"])
@pytest.mark.parametrize(("count", "budget", "batch_size"), [(1, 60, None), (5, 5, None), (3, 12, None), (5, 20, 3)])
def test_no_item_gets_more_calls_than_the_budget(metric, count, budget, batch_size):
    calls = Counter()

    def fault(number, a, b, c):
        calls[number] += 1
        return number == 1 and 0.3 < a < 0.5

    model = classifier(fault)
    algorithm = vt.Algorithm(lambda batch: list(map(model, batch)), batch_size=batch_size) if batch_size else model
    vt.evaluate.worst_case(algorithm, items(count), within=WITHIN, metric=metric, budget=budget)
    assert len(calls) == count
    assert budget - 6 <= max(calls.values()) < budget  # one is left for a baseline


def test_batches_hold_several_items_and_change_nothing():
    def fault(number, a, b, c):
        return number % 3 == 0 and 0.3 < a < 0.6 and b > number / 20

    model, batches = classifier(fault), []

    def batched(images):
        batches.append(list(map(read, images)))
        return list(map(model, images))

    result = vt.evaluate.worst_case({"model": vt.Algorithm(batched, batch_size=4)}, items(8), within=WITHIN)
    assert result.details == search(fault, 8).details
    assert len(batches) <= 2 * 60
    assert any(len({entry[1:] for entry in batch}) == 4 for batch in batches)


def test_an_items_search_depends_on_the_seed_alone():
    def tried(dataset, seed=0, rivals=()):
        seen = []
        model = classifier(lambda n, *at: n == 1 and seen.append(at))
        vt.evaluate.worst_case({**dict(rivals), "mine": model}, dataset, within=WITHIN, budget=20, seed=seed)
        return list(dict.fromkeys(seen))

    usual = tried(items(2))
    assert usual == tried(items(5)) == tried(items(2), rivals={"other": classifier(lambda n, a, b, c: a > 0.5)})
    assert usual != tried(items(2), seed=1)


@pytest.mark.slow
def test_workers_give_the_same_result():
    def fault(number, a, b, c):
        return number % 2 and 0.3 < a < 0.5

    assert search(fault, 8, jobs=2).details == search(fault, 8, jobs=1).details


@pytest.mark.slow
@pytest.mark.parametrize("as_probabilities", [False, True])
def test_a_classifiers_margin_leads_to_a_small_fault(as_probabilities):
    """The fault is a ball that fills 0.4% of the envelope."""

    def scores(image):
        logits = np.array([100 * (np.linalg.norm(np.subtract(read(image)[1:], [0.3, 0.7, 0.6])) - 0.1), 0])
        return np.float32(np.exp(logits) / np.exp(logits).sum()) if as_probabilities else logits

    dataset = items(40).subset(map(str, range(0, 40, 2)))
    algorithms = {"scores": scores, "labels": lambda image: ["even", "odd"][scores(image).argmax()]}
    result = vt.evaluate.worst_case(algorithms, dataset, within=WITHIN, classes=["even", "odd"])
    rates = result.curve("recognition_rate", over="algorithm")
    assert rates["scores"] <= 0.45
    assert rates["labels"] >= 0.65


@pytest.mark.parametrize(("order", "level"), [(["gamma", "brightness"], 141), (["brightness", "gamma"], 160)])
def test_degradations_apply_in_the_order_given(grays, order, level):
    """By hand: 255 (100/255)² + 102 is 141, and 255 (202/255)² is 160."""
    ranges, seen = {"gamma": (1, 2), "brightness": (0, 0.4)}, []
    within = {name: ranges[name] for name in order}
    vt.evaluate.worst_case(lambda im: seen.append(im[0, 0]) or "dark", grays.subset(["100"]), within=within, budget=5)
    assert seen == [100, level]


def test_the_line_in_the_report_rebuilds_the_counterexample():
    photos, seen = vt.datasets.photos().subset(["coins"]), []

    def rough(image):
        seen.append(image)
        return bool(image.mean() > 110 and image.std() > 55)

    within = {"gaussian_noise": (0, 0.2), "brightness": (0, 0.2)}
    result = vt.evaluate.worst_case(rough, photos, within=within, metric="agreement", budget=20)
    assert result.details["counterexamples"]["coins"].keys() == within.keys()
    (row,) = result.views[1].rows
    np.testing.assert_array_equal(eval(row.rebuild), seen[-1])
    assert rough(seen[-1])


@pytest.mark.parametrize(
    ("ends", "expected"),
    [((-0.4, 0.4), {"120": 0.04, "150": -0.1}), ((0.2, 0.4), {"120": 0.2}), ((0, -0.4), {"150": -0.09})],
)
def test_a_range_may_lie_on_both_sides_of_neutral_or_apart_from_it(grays, ends, expected):
    """120 is light from +0.03 of the range, and 150 is dark from −0.089."""
    result = vt.evaluate.worst_case(
        lambda image: "dark" if image.mean() < 128 else "light",
        grays.subset(["120", "150"]),
        within={"brightness": ends},
    )
    assert result.details["counterexamples"] == {key: {"brightness": at} for key, at in expected.items()}


def test_a_small_envelope_is_tried_whole_and_once(grays, no_repeated_calls):
    seen = []
    metric = vt.Metric(lambda _, case: seen.append(case.strength) or 1, better="higher")
    vt.evaluate.worst_case(np.mean, grays.subset(["20"]), within={"jpeg": (100, 95)}, metric=metric)
    assert sorted(seen) == [0, 95, 96, 97, 98, 99]


def test_of_many_degradations_the_needless_are_dropped(grays):
    idle = {vt.degradations.Degradation(lambda image, _, rng: image, name=f"idle{n}"): (0, 1) for n in range(25)}
    result = vt.evaluate.worst_case(
        lambda image: "dark" if image.mean() < 128 else "light",
        grays.subset(["120"]),
        within={**idle, "brightness": (0, 0.4)},
        budget=30,
    )
    assert result.details["counterexamples"] == {"120": {"brightness": 0.03}}


@pytest.mark.parametrize(("limit", "mildest"), [(None, {"a": 0.9}), (0.5, {"a": 0.525}), (1.5, None)])
def test_a_graded_metric_scores_the_worst_and_is_shrunk_to_its_limit(limit, mildest):
    error = vt.Metric(lambda at, case: at[1] + at[2] / 1000, better="lower")
    result = vt.evaluate.worst_case(read, items(1), within=WITHIN, metric={"error": error}, limit=limit)
    assert (result.score("clean_error"), result.score("error")) == (0, 1.001)
    (record,) = result.details["item_searches"]
    assert record["worst"].items() >= {"a": 1, "b": 1}.items()
    assert record["counterexample"] == (mildest and pytest.approx(mildest, abs=STEP * 1.01 * (limit is None)))


def test_truth_moves_through_every_step(squares):
    within = {"rotation": (0, 20), "shift": (0, 5), "scale": (1, 0.9)}
    found = vt.evaluate.worst_case(lambda image: image > 125, squares, within=within, metric="iou", budget=15)
    vt.assert_at_least(found, "iou", 0.85)
    stuck = vt.evaluate.worst_case(lambda _: squares[0].truth["mask"], squares[:1], within=within, metric="iou")
    with pytest.raises(AssertionError, match="1 of 1 cell failed"):
        vt.assert_at_least(stuck, "iou", 0.85)


def test_a_pooled_metric_is_searched_by_each_items_own_value(tmp_path):
    """Item n has n objects, and loses the first to `a`. Item 0 has no recall of its own."""

    def recall(rows):
        found = np.concatenate(rows[:, 0])
        return found.mean() if len(found) else np.nan

    def detect(image):
        number, a, *_ = read(image)
        return [float(index > 0 or not 0.4 <= a <= 0.6) for index in range(number)]

    vt.register_reduction("recall_of_all", recall)
    metric = vt.Metric(lambda found, case: found, better="higher", bounds=(0, 1), columns=1, reduction="recall_of_all")
    task = vt.Task("finding", metrics={"recall": metric})
    result = vt.evaluate.worst_case(detect, items(4), within=WITHIN, task=task)
    assert (result.score("clean_recall"), result.score("recall")) == (1, (0 + 1 + 2) / (1 + 2 + 3))
    assert result.details["counterexamples"] == {item: {"a": 0.4} for item in "123"}
    assert "stands in for 1 item" in result.notes[-1]
    result.save(tmp_path / "r.json")
    loaded = vt.load_result(tmp_path / "r.json")
    assert (loaded.score("recall"), loaded.details) == (0.5, result.details)


@pytest.mark.parametrize("when_clean", [0, 1])
def test_a_pooled_score_is_not_eased_by_shrinking(when_clean):
    """Item 1 has one object. Item 0 has none, and up to 40 false alarms, of which the first costs it all."""

    def found_and_claimed(image):
        number, a, *_ = read(image)
        return (1, 1) if number else (0, max(round(40 * a), when_clean))

    precision = vt.Metric(lambda counts, case: counts, better="higher", bounds=(0, 1), reduction="robustness.share")
    result = vt.evaluate.worst_case(found_and_claimed, items(), within=WITHIN, metric={"precision": precision})
    assert result.score("precision") == 1 / 41
    assert result.details["counterexamples"] == {"0": {} if when_clean else {"a": STEP}}


def test_algorithms_and_conditions_are_kept_apart():
    views = vt.Dataset(
        vt.Item(item.id, image=item.image, label=item.label, conditions={"view": view})
        for item in items()
        for view in "lr"
    )
    models = {"x": classifier(lambda n, a, b, c: a >= 0.75), "y": classifier(lambda n, a, b, c: n == 1 and b >= 0.25)}
    result = vt.evaluate.worst_case(models, views, within=WITHIN, budget=20)
    assert result.select(view="r").curve("recognition_rate", over="algorithm") == {"x": 0, "y": 0.5}
    assert result.details["counterexamples"] == {"0": {"a": 0.75}, "1": {"b": 0.25}}
    assert len(result.details["item_searches"]) == 8


def crashing(number, a, b, c):
    return number == 1 and a >= 0.5 and b >= 0.25 and 1 / 0


def test_a_crash_is_an_error_that_names_the_combination():
    with pytest.raises(vt.AlgorithmError, match=r"item '1' \(a=1, b=1, degradation=a\+b\+c, strength=1\)"):
        search(crashing)
    model = classifier(lambda n, a, b, c: 0.3 < a < 0.45 and 1 / 0)
    with pytest.raises(vt.AlgorithmError, match=r"The batch held '\d' at a [\d.]+, .*; '\d' at "):
        vt.evaluate.worst_case(vt.Algorithm(lambda b: list(map(model, b)), batch_size=2), items(), within=WITHIN)


def test_a_counted_crash_is_a_failure_and_is_shrunk():
    result = vt.evaluate.worst_case(vt.Algorithm(classifier(crashing), on_error="count"), items(), within=WITHIN)
    assert result.score("recognition_rate") == 0.5
    assert result.details["counterexamples"] == {"1": {"a": 0.5, "b": 0.25}}
    assert result.failures[0].reason.startswith("at a 0.5 with b 0.25, raised ZeroDivisionError")
    assert "the call fails under a 0.5 with b 0.25" in result.views[1].rows[0].caption


def flagging(value, case):
    if case.strength == 1:
        case.flag("it is saturated")
    return value


@pytest.mark.parametrize(
    ("algorithm", "metric", "words"),
    [
        (lambda image: crashing(*read(image)) + 1, lambda value, case: value, "has no worst value"),
        (np.mean, flagging, "it is saturated"),
        (lambda image: 1, lambda value, case: value == case.clean_output, "the same output for every clean image"),
    ],
)
def test_what_cannot_be_trusted_passes_no_gate(algorithm, metric, words):
    algorithm, metric = vt.Algorithm(algorithm, on_error="count"), {"m": vt.Metric(metric, better="higher")}
    result = vt.evaluate.worst_case(algorithm, items(), within=WITHIN, metric=metric, budget=12)
    with pytest.raises(AssertionError, match=words):
        vt.assert_at_least(result, "m", -1)


def test_a_trivial_algorithm_is_known_by_clean_input(squares):
    with pytest.warns(UserWarning, match="'commonest class' meets this limit too"):
        vt.assert_recognition_rate(search(lambda n, a, b, c: n and a > 0.5, 4, budget=8), 0.25)
    with pytest.raises(AssertionError, match="no better than the trivial algorithm 'commonest class'"):
        vt.assert_recognition_rate(search(lambda n, *_: n < 2, 4, budget=8), 0.25)
    with pytest.raises(AssertionError, match="the same output for every clean image"):
        vt.assert_at_least(search(lambda n, *_: n % 2, budget=8, metric="agreement"), "agreement", 0.9)
    everything = vt.evaluate.worst_case(lambda im: im > 0, squares, within={"jpeg": (100, 90)}, metric="iou", budget=6)
    with pytest.raises(AssertionError, match="no better than the trivial algorithm"):
        vt.assert_at_least(everything, "iou", 0.05)


def test_an_envelope_that_changes_no_pixel_passes_no_gate(grays):
    result = vt.evaluate.worst_case(
        lambda image: "dark" if image.mean() < 128 else "light", grays, within={"saturation": (0, 1)}, budget=6
    )
    with pytest.raises(AssertionError, match="no combination changed a pixel"):
        vt.assert_recognition_rate(result, 0.9)


def test_a_counterexample_that_is_not_fully_shrunk_says_so():
    assert "ended the shrinking of 1 counterexample" in search(lambda n, a, b, c: a > 0.3, 1, budget=8).notes[-1]
    assert len(search(lambda n, a, b, c: a > 0.3, 1).notes) == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"within": {}}, "states no ranges"),
        ({"within": ["jpeg"]}, "states no ranges"),
        ({"within": {"jpeg": 40}}, "needs two strengths for 'jpeg'"),
        ({"within": {"jpeg": (100, 60, 40)}}, "needs two strengths"),
        ({"within": {"mine": "jpeg"}}, "needs two strengths for 'mine'"),
        ({"within": {"jpg": (100, 40)}}, "Did you mean 'jpeg'"),
        ({"within": {"jpeg": (120, 40)}}, "no strength 120"),
        ({"within": {"jpeg": (100, 100)}}, "nothing to search"),
        ({"within": {"rotation": (0, np.inf)}}, "finite"),
        ({"within": {"occlusion": (1, 0.5)}}, "degrades contours"),
        ({"budget": 4}, "Give at least 5"),
        ({"budget": 7.5}, "not a count"),
        ({"limit": 90}, "Write 90% as 0.9"),
        ({"metric": "recognition"}, "Did you mean 'recognition_rate'"),
        ({"metric": ["iou", "dice"]}, "Give one metric"),
        ({"metric": vt.Metric(lambda *_: 1, better=None)}, "no better direction"),
        ({"metric": vt.Metric(lambda *_: 1, better="lower", timing=True)}, "is a timing"),
        ({"metric": "iou", "classes": ["a"]}, "classes= is for"),
        ({"ignore": 255}, "Leave it out"),
        ({"task": "iou"}, "is not a task"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(vt.InputError, match=words):
        search(lambda *_: False, **options)
