import time

import numpy as np
import pytest

import visiontest as vt

SECONDS = vt.Metric(better="lower", bounds=(0, np.inf), reduction="median", timing=True)
LEVEL = {"level": vt.Metric(lambda output, case: output, better=None)}


@pytest.fixture
def timed(from_values):
    """Worked by hand: of 21 values, the median is the 11th and the 95th percentile is the 20th."""
    return from_values({"new": {0: [1.0] * 19 + [9.0, 50.0]}, "old": {0: [2.0] * 19 + [3.0, 3.0]}}, SECONDS)


def test_a_percentile_sees_the_slow_calls(timed):
    vt.assert_at_most(timed, "m", 2)
    vt.assert_at_most(timed, "m", 9, percentile=95)
    with pytest.raises(
        AssertionError, match=r"percentile 95 of m ≤ 8: 1 of 2 cells failed; highest is 9 at algorithm=new"
    ):
        vt.assert_at_most(timed, "m", 8, percentile=95)


def test_a_ratio_to_a_rival(timed):
    vt.assert_at_most(timed, "m", 0.5, relative_to="old")
    vt.assert_at_most(timed, "m", 0.6, relative_to="old", confidence=0.9)
    with pytest.raises(
        AssertionError, match=r"m relative to new ≤ 1\.5: 1 of 1 cell failed; highest is 2 at algorithm=old"
    ):
        vt.assert_at_most(timed, "m", 1.5, relative_to="new")
    with pytest.raises(AssertionError, match="highest is 3 at algorithm=new"):
        vt.assert_at_most(timed, "m", 1.5, relative_to="old", percentile=95)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"percentile": 0.95}, "Write the 95th as 95"),
        ({"relative_to": "olde"}, "Did you mean 'old'"),
        ({"relative_to": "old"}, "Nothing was measured beside 'old'"),
    ],
)
def test_mistakes_are_named(timed, options, message):
    with pytest.raises(vt.InputError, match=message):
        vt.assert_at_most(timed.select(algorithm="old"), "m", 1, **options)


@pytest.mark.parametrize("batch_size", [None, 6])
def test_the_first_call_is_left_out(grays, batch_size):
    now, delays = [0.0], [60.0]

    def model(images):
        now[0] += delays.pop() if delays else 0.001
        return [1.0] * len(images) if batch_size else 1.0

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "perf_counter", lambda: now[0])
        algorithm = vt.Algorithm(model, batch_size=batch_size)
        result = vt.evaluate.sweep(algorithm, grays, metrics=LEVEL, degradations=["jpeg", "fog"], severities=[0, 1])
    assert max(result.per_item("seconds", degradation="jpeg", severity=0).values()) >= 10
    vt.assert_at_most(result, "seconds", 0.0011, percentile=100)
    with pytest.raises(AssertionError):
        vt.assert_at_most(result, "seconds", 0.0001, percentile=100)


def test_a_lone_first_call_is_no_warm_time(grays):
    result = vt.evaluate.sweep(np.mean, grays[:1], metrics=LEVEL, degradations="jpeg", severities=0)
    with pytest.warns(UserWarning, match="Only a first call was timed"):
        vt.assert_at_most(result, "seconds", 60)
