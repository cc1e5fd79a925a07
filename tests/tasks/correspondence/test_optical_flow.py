"""Expected values are worked by hand, or come from the definitions written out in NumPy."""

import numpy as np
import pytest

import visiontest as vt


def scored(found, dataset, **options):
    return vt.evaluate.optical_flow(lambda first, second: found, dataset, **{"severities": 0, **options})


def test_the_metrics_follow_their_definitions(pairs_with):
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 60, (31, 37, 2)).astype(np.float32)
    found = truth + rng.normal(0, 4, truth.shape).astype(np.float32)
    found[0] = -truth[0]
    truth[3, :9], truth[4, :9, 1], ignored = np.nan, 1e10, rng.random((31, 37)) < 0.2
    counted = ~ignored & (np.abs(truth) < 1e9).all(axis=2)
    ours, theirs = (np.c_[field[counted], np.ones(counted.sum())] for field in (found, truth))
    errors, lengths = np.linalg.norm(ours - theirs, axis=1), np.linalg.norm(truth[counted], axis=1)
    cosines = (ours * theirs).sum(axis=1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)
    result = scored(found, pairs_with("flow", truth, truth={"ignored_pixels": [ignored]}))
    assert result.score("endpoint_error") == pytest.approx(errors.mean(), rel=1e-9)
    assert result.score("outlier_rate") == ((errors > 3) & (errors > 0.05 * lengths)).mean() < (errors > 3).mean()
    assert result.score("angular_error") == pytest.approx(np.degrees(np.arccos(cosines)).mean(), abs=1e-5)


def test_outliers_are_pooled_over_pixels_and_errors_averaged_over_pairs(pairs_with):
    dataset = pairs_with("flow", np.full((1, 3, 2), [3, 4]), np.full((3, 3, 2), [0, 3]))
    result = vt.evaluate.optical_flow(lambda first, second: np.zeros((*first.shape, 2)), dataset, severities=0)
    assert (result.score("endpoint_error"), result.score("outlier_rate")) == (4, 3 / 12)


@pytest.mark.parametrize(
    "form",
    [np.asarray, np.int16, lambda f: np.moveaxis(f, 2, 0), lambda f: np.moveaxis(f, 2, 0)[None], lambda f: (*f.T.mT,)],
    ids=["plain", "integers", "channels first", "a batch of one", "u and v"],
)
def test_forms_of_output(form, pairs_with):
    truth = np.arange(40.0).reshape(4, 5, 2)
    result = scored(form(truth), pairs_with("flow", truth))
    assert (result.score("endpoint_error"), result.score("angular_error")) == (0, 0)


@pytest.mark.parametrize(
    ("output", "words"),
    [
        (np.zeros((2, 3, 2)), "a 2×3×2 flow field for a 4×5 image"),
        (np.zeros((4, 5)), "a 4×5 flow field"),
        (np.full((4, 5, 2), np.inf), "infinite or unknown vectors"),
        (np.full((4, 5, 2), 1e10), "infinite or unknown vectors"),
        (np.full((4, 5, 2), np.nan), "NaN"),
        (None, "None, not a flow field"),
    ],
)
def test_a_wrong_output_is_named(output, words, pairs_with):
    with pytest.raises(vt.AlgorithmError, match=f"item 'street'.*{words}"):
        scored(output, pairs_with("flow", np.ones((4, 5, 2)), ids=["street"]))


@pytest.mark.parametrize(
    ("truth", "words"),
    [(np.ones((2, 3, 2)), "a 2×3×2 flow field for a 4×5 image"), (np.full((4, 5, 2), np.nan), "no pixel")],
)
def test_a_wrong_truth_is_named(truth, words, pairs_with):
    with pytest.raises(vt.InputError, match=f"'street'.*{words}"):
        scored(np.zeros((4, 5, 2)), pairs_with("flow", truth, shape=(4, 5), ids=["street"]))


@pytest.mark.parametrize(
    "fault", [np.zeros_like, np.negative, lambda flow: flow[..., ::-1]], ids=["zero", "backwards", "v and u"]
)
def test_no_limit_passes_what_is_no_better_than_zero_flow(fault, pairs_with):
    dataset = pairs_with("flow", truth := np.full((4, 5, 2), [5.0, -1]))
    with pytest.raises(AssertionError, match="no better than the trivial algorithm 'zero flow'"):
        vt.assert_at_most(scored(fault(truth), dataset), "endpoint_error", 100)
    vt.assert_at_most(scored(truth + 0.5, dataset), "endpoint_error", 1)


def test_a_counted_failure_passes_no_gate(pairs_with):
    dataset = pairs_with("flow", np.ones((4, 5, 2)), np.ones((6, 5, 2)))
    fragile = vt.Algorithm(lambda first, second: np.ones((4, 5, 2)), on_error="count")
    with pytest.raises(AssertionError, match="a call failed"):
        vt.assert_at_most(vt.evaluate.optical_flow(fragile, dataset, severities=0), "endpoint_error", 1)
