import numpy as np
import pytest

import visiontest as vt

STEADY = {"a": [3, 4, 5], "b": [2, 3, 4], "c": [1, 1, 1]}
FLIPPING = {"a": [3, 1, 1, 3], "b": [2, 2, 2, 2], "c": [0, 0, 0, 0]}


def gate(result, **options):
    vt.assert_ranking_consistent(result, "score", across="size", **options)


def failure(result, **options):
    with pytest.raises(AssertionError) as caught:
        gate(result, **options)
    return str(caught.value)


def test_a_flip_fails_and_its_values_are_named(measured):
    gate(measured(STEADY))
    message = failure(measured(FLIPPING))
    assert "it changes at 2 values of size: 2, 4" in message
    assert "size=2: b 2, a 1, c 0" in message


def test_a_limit_on_changes(measured):
    gate(measured(FLIPPING), max_changes=2)
    assert "at most 1 time" in failure(measured(FLIPPING), max_changes=1)
    assert "could never fail" in failure(measured(FLIPPING), max_changes=3)


def test_an_expected_order(measured):
    gate(measured(STEADY), order=["a", "b", "c"])
    gate(measured(FLIPPING), order=["a", "c"])
    assert "differs at 3 values" in failure(measured(STEADY), order=["b", "a", "c"])
    assert "differs at 2 values of size: 2, 3" in failure(measured(FLIPPING), order=["a", "b"])


def test_ties_do_not_pass(measured):
    assert "size: 2" in failure(measured({"a": [2, 1], "b": [1, 1]}), order=["a", "b"])
    assert "size: 2" in failure(measured({"a": [2, 1], "b": [1, 1]}))
    assert "no order to keep" in failure(measured({"a": [0, 0], "b": [0, 0]}))


def test_with_confidence_only_supported_flips_count(crossing):
    twins = crossing.select(algorithm=["low", "twin"])
    assert "within noise" in failure(twins)
    gate(twins, confidence=0.95)
    gate(twins, order=["low", "twin"], confidence=0.95)
    assert "it changes at 1 value of size: 6" in failure(crossing, confidence=0.95)
    assert "size=10: rising" in failure(crossing, order=["flat", "rising"], confidence=0.95)


@pytest.mark.parametrize(("items", "message"), [(5, "needs at least 6 items"), (6, "it changes at 1 value")])
def test_too_few_items_cannot_pass_a_paired_test(measured, items, message):
    result = measured({"a": np.outer([1, -1], np.ones(items)), "b": np.zeros((2, items))})
    assert message in failure(result, confidence=0.95)


def test_every_value_of_another_axis_is_checked(measured):
    grid = [{"light": light, "size": size} for light in ("bright", "dim") for size in (1, 2)]
    result = measured({"a": [2, 2, 2, 0], "b": [1, 1, 1, 1]}, sizes=grid)
    gate(result.select(light="bright"))
    assert "(light=dim): 2" in failure(result)


def test_a_flagged_result_fails(measured):
    assert "constant output" in failure(measured(STEADY, flag="constant output"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": ["a", "d"]}, "Unknown algorithm 'd'"),
        ({"order": "ab"}, "not an order"),
        ({"order": ["a", "a"]}, "not an order"),
        ({"order": ["a", "b"], "max_changes": 1}, "Give one of them"),
        ({"max_changes": -1}, "not a count"),
        ({"confidence": 95}, "between 0.5 and 1"),
    ],
)
def test_bad_options_are_refused(measured, options, message):
    with pytest.raises(vt.InputError, match=message):
        gate(measured(STEADY), **options)


@pytest.mark.slow
@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_a_detector_that_goes_blind_fails_the_run_and_is_reported(pytester, workers):
    pytester.makepyfile("""
        import visiontest as vt

        def test_order():
            canny = vt.algorithms.canny(sigma=1.0)
            blind = vt.Algorithm(lambda image, **setting: canny(image, **setting) & (len(image) < 60),
                                 parameters=canny.parameters)
            detectors = {"<b>blind</b>": blind, "everything": lambda image: image[..., 0] >= 0}
            result = vt.evaluate.edge_roc(detectors, vt.datasets.block_scenes(1, resolution=[50, 64]))
            vt.assert_ranking_consistent(result, "miss_area", across="resolution")
    """)
    run = pytester.runpytest_subprocess("--html=report.html", "--self-contained-html", *workers)
    run.assert_outcomes(failed=1)
    run.stdout.fnmatch_lines(["*it changes at 1 value of resolution: 64*"])
    page = (pytester.path / "report.html").read_text(encoding="utf-8")
    assert "Rank by miss_area" in page
    assert "<b>blind</b>" not in page
