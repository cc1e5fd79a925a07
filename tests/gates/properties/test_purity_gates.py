import itertools
import random
from functools import partial

import numpy as np
import pytest

import visiontest as vt

deterministic = partial(vt.assert_deterministic, kind="descriptor", max_examples=20)
unchanged = partial(vt.assert_input_unchanged, kind="descriptor", max_examples=20)


def test_a_pure_function_has_both_properties(outcomes):
    for gate in (deterministic, unchanged):
        gate(lambda points: points + np.random.default_rng(0).random())
        gate(vt.algorithms.hausdorff(), kind="distance")
        gate(lambda image: image > image.mean(), kind="mask", max_examples=4)
    assert [outcome.passed for outcome in outcomes] == [True] * 6


@pytest.mark.parametrize(
    "noise", [random.random, np.random.rand, np.random.default_rng(0).random], ids=["python", "numpy", "kept"]
)
def test_a_shared_generator_is_caught_however_small_its_effect(noise):
    with pytest.raises(AssertionError, match=r"First f\(a\) = 1[.\d]*, but then f\(a\) = 1"):
        deterministic(lambda points: 1 + 1e-9 * noise())
    deterministic(lambda points: 1 + 1e-9 * noise(), tolerance=1e-6)


def test_a_memory_of_the_last_input_is_caught():
    sizes = [0]

    def remembers(points):
        sizes.append(len(points))
        return len(points) + (sizes[-2] > 5 > sizes[-1])

    with pytest.raises(AssertionError, match="Disproved by a second call"):
        deterministic(remembers, max_examples=100)


def test_a_fault_that_happens_once_fails_and_is_not_called_flaky():
    calls = itertools.count()
    with pytest.raises(AssertionError, match=r"First f\(a\) = 1, but then f\(a\) = 0"):
        deterministic(lambda points: int(next(calls) == 15))


def test_a_cache_key_hides_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("VISIONTEST_CACHE", str(tmp_path))
    answer = [1]
    algorithm = vt.Algorithm(lambda points: answer[0] * len(points), cache_key="v1")
    vt.assert_order_invariant(algorithm, kind="descriptor", max_examples=5)
    answer[0] = np.nan
    with pytest.raises(AssertionError, match="NaN"):
        vt.assert_order_invariant(algorithm, kind="descriptor", max_examples=5)


def test_a_changed_input_is_named_with_both_values(disproof):
    def centers_the_reference(a, b):
        b -= b.mean(axis=0)
        return 0

    # The triangle's mean x is 10/3.
    assert "b[0, 0] was 0, and is now -3.333" in disproof(unchanged, centers_the_reference, kind="distance")
    assert "a[1, 0] was 10, and is now 0" in disproof(unchanged, lambda points: points.sort(axis=0))
    assert "is now nan" in disproof(unchanged, lambda points: points.fill(np.nan))


@pytest.mark.parametrize("options", [{}, {"batch_size": 4}, {"isolate": True}])
@pytest.mark.slow
def test_a_changed_image_is_caught_however_the_algorithm_is_run(options, outcomes):
    with pytest.raises(AssertionError, match=r"a\[0, 0\] was 0, and is now 9"):
        unchanged(vt.Algorithm(lambda image: image.fill(9), **options), kind="edges")
    before, after = outcomes[0].evidence[0].pictures
    assert before.data != after.data
