"""Each gate passes a sound algorithm and rejects a broken one. Figures are worked by hand."""

import math

import numpy as np
import pytest
import toy

import visiontest as vt
from visiontest.core.recipes import describe

RATE = vt.Metric(better="higher", rate=True)


def outcomes(right, total=20):
    return [1] * right + [0] * (total - right)


@pytest.fixture(scope="module")
def result():
    return toy.run({"sound": toy.brightness, "broken": toy.dimmer})


def test_recognition_rate(result):
    vt.assert_recognition_rate(result.select(algorithm="sound", level=vt.between(5, 10)), 0.75)
    with pytest.raises(AssertionError) as failure:
        vt.assert_recognition_rate(result.select(level=vt.between(5, 10)), 0.75)
    message = str(failure.value)
    assert "1 of 4 cells failed" in message
    assert "algorithm=broken, level=5: 0.6 < 0.75" in message
    rebuilt = eval(message.rpartition("with: ")[2], {"vt": vt})
    assert toy.dimmer(rebuilt) < 10


def test_at_least_and_at_most(result):
    vt.assert_at_most(result.select(algorithm="sound"), "error", 0)
    with pytest.raises(AssertionError, match="3 > 2"):
        vt.assert_at_most(result, "error", 2)
    with pytest.raises(AssertionError, match=r"0.35 < 0.4"):
        vt.assert_at_least(result, "recognition_rate", 0.4)


@pytest.mark.parametrize(
    ("gate", "message"),
    [
        (lambda r: vt.assert_recognition_rate(r, 90), "Write 90% as 0.9"),
        (lambda r: vt.assert_recognition_rate(r, 0), "could never fail"),
        (lambda r: vt.assert_at_least(r, "error", math.nan), "not a finite number"),
        (lambda r: vt.assert_at_least(r, "eror", 1), "Did you mean 'error'"),
        (lambda r: vt.assert_at_least(0.9, "error", 1), "takes a Result"),
        (lambda r: vt.assert_recognition_rate(r, 0.1, confidence=95), "Write 95% as 0.95"),
        (lambda r: vt.assert_monotonic(r.select(level=5), "error", over="level", increasing=True), "one point"),
        (lambda r: vt.assert_monotonic(r, "error", over="algorithm", increasing=True), "not numeric"),
        (lambda r: vt.assert_monotonic(r, "error", over="level", increasing=True, tolerance=math.nan), "finite"),
        (lambda r: vt.assert_outperforms(r, "error", better="sound", worse="brokn"), "Did you mean 'broken'"),
        (lambda r: vt.assert_outperforms(r, "error", better="sound", worse="sound"), "Name two"),
        (lambda r: vt.assert_no_regression(r, "a", tolerance=2), "Write 2% as 0.02"),
        (lambda r: vt.assert_no_regression(r, "b", tolerance=vt.relative(2)), "every possible change"),
        (lambda r: vt.assert_outperforms(r, "recognition_rate", better="sound", worse="broken", tolerance=2), "2%"),
        (lambda r: vt.assert_no_regression(r, tolerance={"eror": 1}), "Did you mean 'error'"),
    ],
)
def test_a_gate_that_cannot_be_checked_is_an_error(result, gate, message):
    with pytest.raises(vt.InputError, match=message):
        gate(result)


def test_monotonic(result, from_values):
    vt.assert_monotonic(result, "recognition_rate", over="level", increasing=True)
    saturating = toy.run(lambda image: image.mean() % 20)
    with pytest.raises(AssertionError, match=r"step back is 0.5 at algorithm=lambda, level=20"):
        vt.assert_monotonic(
            toy.run(lambda image: image.mean() * (image.mean() < 30), levels=(10, 20)),
            "recognition_rate",
            over="level",
            increasing=True,
        )
    with pytest.raises(AssertionError):
        vt.assert_monotonic(saturating, "error", over="level", increasing=False)


def test_small_steps_back_add_up(from_values):
    sliding = from_values({"a": {0: [1.0], 1: [0.96], 2: [0.92]}})
    vt.assert_monotonic(sliding, "m", over="level", increasing=True, tolerance=0.08)
    with pytest.raises(AssertionError, match=r"0.92, after 1 at level=0"):
        vt.assert_monotonic(sliding, "m", over="level", increasing=True, tolerance=0.05)


def test_outperforms(result):
    vt.assert_outperforms(result, "recognition_rate", better="sound", worse="broken", margin=0.15)
    vt.assert_outperforms(result, "error", better="sound", worse="broken")
    vt.assert_outperforms(result, "recognition_rate", better="broken", worse="sound", tolerance=0.15)
    for options in ({}, {"tolerance": 0.1}):
        with pytest.raises(AssertionError, match=r"the least lead is -0\.15"):
            vt.assert_outperforms(result, "recognition_rate", better="broken", worse="sound", **options)
    with pytest.raises(AssertionError):
        vt.assert_outperforms(result, "recognition_rate", better="sound", worse="broken", margin=0.2)


def test_a_tie_does_not_outperform(from_values):
    with pytest.raises(AssertionError, match="the least lead is 0"):
        vt.assert_outperforms(from_values({"a": {0: [1, 2]}, "b": {0: [2, 1]}}), "m", better="a", worse="b")


def test_confidence_says_how_many_items_are_needed(from_values):
    """0.9 ** 29 is the first power under 0.05."""
    with pytest.raises(AssertionError, match="28 items cannot meet this gate even without a miss: it needs 29"):
        vt.assert_at_least(from_values({"a": {0: outcomes(28, 28)}}, RATE), "m", 0.9, confidence=0.95)
    vt.assert_at_least(from_values({"a": {0: outcomes(29, 29)}}, RATE), "m", 0.9, confidence=0.95)


def test_a_lead_needs_enough_differing_items_for_all_cells(from_values):
    """Five wins and no loss give p = 1/32: enough for one cell, and not for two."""

    def contest(levels):
        values = {"a": dict.fromkeys(levels, outcomes(15)), "b": dict.fromkeys(levels, outcomes(10))}
        vt.assert_outperforms(from_values(values, RATE), "m", better="a", worse="b", confidence=0.95)

    contest([0])
    with pytest.raises(AssertionError, match=r"(?s)p = 0\.062.*smallest lead .* is 0\.3"):
        contest([0, 1])


def test_a_flag_fails_the_gates_that_cover_it():
    dataset = toy.squares(2)
    builder = vt.ResultBuilder("p", dataset, dict.fromkeys("mn", RATE), seed=0)
    for algorithm in ("honest", "cheat"):
        for metric in "mn":
            builder.add_cell(metric, dataset.ids, [1, 1], algorithm=algorithm)
    builder.flag("its output is degenerate", metrics=["m"], items=["s1"], where={"algorithm": "cheat"})
    result = builder.build()
    vt.assert_at_least(result, "n", 1)
    vt.assert_at_least(result.select(algorithm="honest"), "m", 1)
    vt.assert_at_least(result.select(item="s0"), "m", 1)
    for covered in (result, result.mean(over="algorithm"), result.select(algorithm="cheat", item="s1")):
        with pytest.raises(AssertionError, match="degenerate"):
            vt.assert_at_least(covered, "m", 1)


def test_an_algorithm_whose_every_call_fails_passes_nothing():
    dead = vt.Algorithm(lambda image: 1 / 0, on_error="count")
    frail = vt.Algorithm(lambda image: 100 / int(image.max()), on_error="count")
    result = toy.run({"dead": dead, "frail": frail})
    vt.assert_recognition_rate(result.select(algorithm="frail"), 0.05)
    with pytest.raises(AssertionError, match=r"(?s)60 calls went wrong.*for every item and condition"):
        vt.assert_monotonic(result.select(algorithm="dead"), "recognition_rate", over="level", increasing=True)


class TestRegression:
    @pytest.fixture
    def path(self, tmp_path):
        vt.save_baseline(toy.run({"mine": toy.brightness}), tmp_path / "b.json")
        return tmp_path / "b.json"

    def test_the_same_and_better_pass(self, tmp_path):
        vt.save_baseline(toy.run({"mine": toy.dimmer}), tmp_path / "b.json")
        vt.assert_no_regression(toy.run({"mine": toy.brightness}), path=tmp_path / "b.json")
        assert "seconds" not in (tmp_path / "b.json").read_text()

    def test_a_fault_is_named_by_item(self, path):
        faulty = toy.run({"mine": lambda image: 0.0 if image.max() == 29 else toy.brightness(image)})
        with pytest.raises(AssertionError, match=r"(?s)Newly broken or worse: 's19'\..*0\.05 in recognition_rate"):
            vt.assert_no_regression(faulty, path=path)

    @pytest.mark.parametrize(
        ("tolerance", "passes"),
        [
            ({"recognition_rate": 0.15, "error": 3}, True),
            ({"recognition_rate": 0.14, "error": 3}, False),
            ({"recognition_rate": vt.relative(0.3), "error": 3}, True),
            ({"recognition_rate": vt.relative(0.29), "error": 3}, False),
            ({"recognition_rate": 0.15}, False),
        ],
    )
    def test_budgets(self, path, tolerance, passes):
        try:
            vt.assert_no_regression(toy.run({"mine": toy.dimmer}), path=path, tolerance=tolerance)
        except AssertionError:
            assert not passes
        else:
            assert passes

    def test_an_item_that_breaks_as_another_mends(self, from_values, tmp_path):
        for name in "ab":
            vt.save_baseline(from_values({"a": {0: [1, 0]}}, RATE), tmp_path / name)
        swapped = from_values({"a": {0: [0, 1]}}, RATE)
        vt.assert_no_regression(swapped, path=tmp_path / "a")
        with pytest.raises(AssertionError, match="1 item fell by more than item_tolerance: 's0'"):
            vt.assert_no_regression(swapped, path=tmp_path / "b", item_tolerance=0)

    @pytest.mark.parametrize(
        ("change", "reason"),
        [
            ({"seed": 1}, "the seed was 0 and is 1"),
            ({"version": 2}, "the protocol version was 1 and is 2"),
            ({"recipe": {"gaps": 3}}, "the option gaps was null and is 3"),
            ({"levels": (0, 5)}, r"1 cell is gone \('algorithm=mine, level=10'\)"),
            ({"levels": (0, 5, 10, 15)}, "1 cell is new"),
            ({"dataset": toy.squares(19)}, r"1 item is gone \('s19'\)"),
            ({"dataset": toy.squares(labels=["x"] + ["odd", "even"] * 9 + ["odd"])}, r"changed for 1 item \('s0'\)"),
        ],
    )
    def test_another_measurement_is_not_comparable(self, path, change, reason):
        with pytest.raises(AssertionError, match=f"not comparable: .*{reason}"):
            vt.assert_no_regression(toy.run({"mine": toy.brightness}, **change), path=path)

    def test_other_library_versions_and_line_ends_do_not_block(self, path):
        text = path.read_text().replace(f'"numpy": "{np.__version__}"', '"numpy": "0.1"')
        path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        assert vt.load_result(path).provenance["numpy"] == "0.1"
        vt.assert_no_regression(toy.run({"mine": toy.brightness}, toy.squares()[::-1]), path=path)

    def test_a_name_is_used_once(self, path):
        vt.assert_no_regression(result := toy.run({"mine": toy.brightness}), path=path)
        with pytest.raises(vt.InputError, match="its own name="):
            vt.assert_no_regression(result, path=path)

    @pytest.mark.parametrize(("right", "passes"), [(16, True), (15, False)])
    def test_with_confidence_only_a_supported_drop_fails(self, from_values, tmp_path, right, passes):
        vt.save_baseline(from_values({"a": {0: outcomes(20)}}, RATE), tmp_path / "b.json")
        now = from_values({"a": {0: outcomes(right)}}, RATE)
        if passes:
            return vt.assert_no_regression(now, path=tmp_path / "b.json", confidence=0.95)
        with pytest.raises(AssertionError, match=r"(?s)p = 0\.031.*could have been seen: 0\.25"):
            vt.assert_no_regression(now, path=tmp_path / "b.json", confidence=0.95)

    def test_a_test_that_could_never_fail_does_not_pass(self, from_values, tmp_path):
        vt.save_baseline(tiny := from_values({"a": {0: outcomes(4, 4)}}, RATE), tmp_path / "b.json")
        with pytest.raises(AssertionError, match="needs at least 5 items"):
            vt.assert_no_regression(tiny, path=tmp_path / "b.json", confidence=0.95)

    def test_a_users_function_in_the_recipe_is_known_by_its_source(self, from_values, tmp_path):
        def blur(amount):
            return lambda image, strength, *, rng: image * amount

        vt.save_baseline(from_values({"a": {0: [1]}}, recipe={"degradation": blur(2)}), tmp_path / "b.json")
        with pytest.raises(AssertionError, match="not comparable: the option degradation"):
            vt.assert_no_regression(
                from_values({"a": {0: [1]}}, recipe={"degradation": blur(3)}), path=tmp_path / "b.json"
            )

    def test_a_mean_over_other_conditions_is_not_comparable(self, tmp_path):
        vt.save_baseline(toy.run(levels=(0, 1)).mean(over="level"), tmp_path / "b.json")
        with pytest.raises(AssertionError, match=r"was a mean over \('level=0', 'level=1'\)"):
            vt.assert_no_regression(toy.run(levels=(9, 10)).mean(over="level"), path=tmp_path / "b.json")

    def test_items_outside_the_selection_count_too(self, tmp_path):
        """In recognition and retrieval they are the distractors."""
        vt.save_baseline(toy.run().select(item="s1"), tmp_path / "b.json")
        with pytest.raises(AssertionError, match="18 items are gone"):
            vt.assert_no_regression(toy.run(dataset=toy.squares(2)).select(item="s1"), path=tmp_path / "b.json")


SETTINGS = {"sigma": 1}


class Noise:
    def __init__(self, sigma):
        self.sigma = sigma

    def apply(self, points):
        return sum(point * SETTINGS["sigma"] for point in points) + self.sigma


def test_a_recipe_sees_objects_and_globals_in_nested_code(monkeypatch):
    before = describe(Noise(1).apply)
    assert describe(Noise(1).apply) == before != describe(Noise(2).apply)
    monkeypatch.setitem(SETTINGS, "sigma", 2)
    assert describe(Noise(1).apply) != before


def test_one_infinite_item_does_not_carry_a_mean(from_values):
    with pytest.raises(AssertionError, match="infinite value hides"):
        vt.assert_at_least(from_values({"a": {0: [math.inf, 0, 0]}}), "m", 30)
    with pytest.raises(vt.InputError, match="no mean"):
        from_values({"a": {0: [math.inf, -math.inf]}})


def test_two_equal_items_give_no_confidence(from_values):
    with pytest.raises(AssertionError, match="its bound is -inf"):
        vt.assert_at_least(from_values({"a": {0: [5, 5]}}), "m", 5, confidence=0.95)
