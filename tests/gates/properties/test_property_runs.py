"""What every property shares: misbehaving algorithms, the recorded outcome, seeds and profiles."""

import base64
import io
import os
import time
from contextlib import contextmanager
from functools import partial

import hypothesis.core
import numpy as np
import pytest
from hypothesis import Phase, settings
from PIL import Image
from scipy.spatial.distance import pdist

import visiontest as vt

descriptor = partial(vt.assert_isometry_invariant, kind="descriptor")
GATES = [
    vt.assert_isometry_invariant,
    vt.assert_subset_invariant,
    vt.assert_order_invariant,
    vt.assert_deterministic,
    vt.assert_equivariant,
]


@contextmanager
def profile(**options):
    settings.register_profile("as before", settings())
    settings.register_profile("for one test", settings.get_profile("default"), **options)
    settings.load_profile("for one test")
    try:
        yield
    finally:
        settings.load_profile("as before")


def inputs_seen(**options):
    seen = []
    descriptor(lambda points: seen.append(points.tolist()) or pdist(points), **{"max_examples": 10, **options})
    return seen


@pytest.mark.parametrize("gate", GATES, ids=lambda gate: gate.__name__)
def test_nan_on_both_sides_is_a_failure(gate, disproof):
    assert "returned NaN" in disproof(gate, lambda *inputs: float("nan"))


def test_nan_inside_an_object_is_a_failure(disproof):
    class Description:
        def __init__(self, points):
            self.values = [len(points), np.nan]

    assert "returned NaN" in disproof(descriptor, Description)


@pytest.mark.parametrize("on_error", ["raise", "count"])
def test_an_exception_is_shrunk_and_keeps_its_traceback(on_error, outcomes):
    def needs_positive_coordinates(points):
        if points.min() < 0:
            raise IndexError("off the image")
        return pdist(points)

    with pytest.raises(vt.AlgorithmError, match=r"f\(φ\(a\)\), where φ is translation by \(-1, 0\)") as caught:
        descriptor(vt.Algorithm(needs_positive_coordinates, on_error=on_error), rotation=False, reflection=False)
    assert "raised IndexError: off the image" in str(caught.value)
    assert caught.traceback[-1].name == "needs_positive_coordinates"
    assert [outcome.passed for outcome in outcomes] == [False]


def test_a_fault_outside_the_search_is_not_swallowed(disproof):
    def fails_on_the_second(points):
        return 1 / (4 - len(points))

    shapes = [[[0, 0], [1, 0], [0, 2]], [[0, 0], [1, 0], [0, 2], [3, 3]]]
    message = disproof(descriptor, fails_on_the_second, shapes, raises=vt.AlgorithmError, max_examples=1)
    assert "(3, 3)" in message


def test_the_wrong_kind_is_explained(disproof):
    run = partial(disproof, vt.assert_isometry_invariant, raises=vt.AlgorithmError)
    assert "kind='descriptor' and the others pass one" in run(lambda points: 1)
    assert "as a distance. Return one number" in run(lambda a, b: a)


@pytest.mark.parametrize(
    ("misbehave", "options", "words"),
    [(partial(time.sleep, 60), {"timeout": 0.5}, "passed its timeout"), (os.abort, {"isolate": True}, "crashed")],
    ids=["hang", "crash"],
)
@pytest.mark.slow
def test_a_hang_or_a_crash_ends_the_search_at_once(misbehave, options, words, tmp_path):
    log = tmp_path / "calls"

    def algorithm(points):
        with log.open("a") as calls:
            calls.write(".")
        misbehave()

    with pytest.raises(vt.AlgorithmError, match=words):
        descriptor(vt.Algorithm(algorithm, **options))
    assert log.read_text() == "."


def test_only_the_final_counterexample_is_recorded_and_drawn(outcomes):
    with pytest.raises(AssertionError):
        descriptor(lambda points: np.ptp(points[:, 0]))
    (outcome,) = outcomes
    (evidence,) = outcome.evidence
    assert [picture.caption for picture in evidence.pictures] == ["a: before", "φ(a): after rotation by 90°"]
    extents = []
    for picture in evidence.pictures:
        pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(picture.data))).convert("RGB"))
        extents.append(np.ptp(np.argwhere(np.ptp(pixels, axis=2) > 80), axis=0))
    # The first and the last point are colored, and the turn takes them from a column to a row.
    assert extents[0][0] > 5 * extents[0][1]
    assert extents[1][1] > 5 * extents[1][0]


@pytest.mark.parametrize(
    ("gate", "algorithm", "count"),
    [
        (vt.assert_subset_invariant, lambda a, b: abs(len(a) - len(b)), 2),
        (partial(vt.assert_order_invariant, input="contours"), lambda a, b: a[0, 0], 3),
        (vt.assert_deterministic, lambda a, b: time.perf_counter(), 3),
        (vt.assert_equivariant, lambda image: np.roll(image, 3), 5),
        (vt.assert_equivariant, lambda image: np.indices(image.shape)[0] // 9, 5),
        (vt.assert_equivariant, lambda image: [[30.0, 20.0], [-900, 1e9]], 5),
        (vt.assert_equivariant, lambda image: image * np.nan, 1),
    ],
)
def test_every_failure_is_drawn(gate, algorithm, count, outcomes):
    with pytest.raises(AssertionError), profile(phases=[Phase.generate]):
        gate(algorithm)
    assert len(outcomes[0].evidence[0].pictures) == count


def test_a_slow_algorithm_trips_no_deadline():
    with profile(deadline=1):
        descriptor(lambda points: time.sleep(0.003) or pdist(points), max_examples=12)


def test_the_profile_sets_the_number_of_examples(outcomes):
    with profile(max_examples=1):
        descriptor(pdist)
    assert outcomes[0].summary == "Held on 1 example (seed 0)."
    with profile(phases=[Phase.explicit]), pytest.raises(vt.InputError, match="no generate phase"):
        descriptor(pdist)


def test_the_seed_is_the_argument_then_hypothesis_then_the_run(monkeypatch):
    monkeypatch.setattr(hypothesis.core, "global_force_seed", None)
    first, second = inputs_seen(seed=1), inputs_seen(seed=2)
    assert first != second
    with profile(derandomize=False), vt.configure(seed=1):
        assert inputs_seen() == first
        monkeypatch.setattr(hypothesis.core, "global_force_seed", 2)
        assert inputs_seen() == second
        assert inputs_seen(seed=1) == first


@pytest.mark.parametrize("seeds", [[0], pytest.param([1, 2, 3], marks=pytest.mark.slow)], ids=["one seed", "more"])
def test_each_planted_fault_is_caught(planted, seeds):
    assert len(planted.FAULTY) == 10
    for gate, algorithm in planted.FAULTY.values():
        for seed in seeds:
            with pytest.raises(AssertionError, match="Disproved"), profile(phases=[Phase.generate]):
                gate(algorithm, seed=seed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_correct_algorithms_pass(planted, seed, outcomes):
    for gate, algorithm in planted.CORRECT.values():
        gate(algorithm, seed=seed)
    assert sum(outcome.passed for outcome in outcomes) == len(planted.CORRECT)
