"""Algorithms that look for the answer in anything but the shape must score no better than chance."""

import itertools

import numpy as np
import pytest

import visiontest as vt

# There are six references. Over 360 queries, guessing passes this less than once in ten thousand runs.
CHANCE = 0.25


def rate(cheat, shapes, **options):
    options = {"degradations": "depletion", "retained": [0.2, 0.5, 1], "repeats": 20, "jobs": 1, **options}
    return vt.evaluate.contour_recognition(cheat, shapes, **options).mean(over="retained").score("recognition_rate")


def strangers(query, reference):
    return len(set(map(complex, *query.T)) - set(map(complex, *reference.T)))


def test_coordinates_tell_only_when_aligned(few):
    assert rate(strangers, few, aligned=True, repeats=2) == 1
    assert rate(strangers, few) < CHANCE


def test_fractions_of_coordinates_do_not_tell():
    clouds = vt.datasets.from_arrays(truth={"points": 50 * np.random.default_rng(0).random((6, 40, 2))})

    def by_fractions(query, reference):
        return strangers(np.round(query % 1, 6), np.round(reference % 1, 6))

    assert rate(by_fractions, clouds, diameter=None, aligned=True, repeats=2) == 1
    assert rate(by_fractions, clouds, diameter=None) < CHANCE


def test_the_starting_point_does_not_tell(few):
    def from_first_points(query, reference):
        return len(query) != len(reference) or bool((query - query[0] != reference - reference[0]).any())

    assert from_first_points(*[vt.degradations.contour_of(few[0]) + shift for shift in (0, 9)]) == 0
    assert rate(from_first_points, few, retained=1) < 0.05


@pytest.mark.parametrize("bounded", [False, True])
@pytest.mark.parametrize("favored", [0, 1, 5])
def test_the_order_of_references_does_not_tell(few, bounded, favored):
    def by_position(calls, _, bound=None):
        return float(next(calls) % 6 != favored)

    cheat = vt.Matcher(describe=lambda points: itertools.count(), distance=by_position, bounded=bounded)
    assert 0.08 < rate(cheat, few) < CHANCE


@pytest.mark.parametrize("reading", [lambda bound: min(bound, 9) / 2, lambda bound: 1 / (1 + bound), np.isfinite])
def test_the_bound_does_not_tell(few, reading):
    assert rate(vt.Matcher(describe=len, distance=lambda a, b, bound: reading(bound), bounded=True), few) < CHANCE


@pytest.mark.usefixtures("no_repeated_calls")
def test_bounds_are_alike_until_a_distance_is_known(few):
    bounds = []

    def never_near(query, reference, bound):
        bounds.append(bound)
        return 1.0 if bound == np.inf or bound > 1 else np.inf

    rate(vt.Matcher(describe=len, distance=never_near, bounded=True), few, repeats=1)
    by_query = np.reshape(bounds[len(few) :], (18, -1))
    assert (by_query == by_query[0]).all()
    assert len(set(by_query[0, : len(few)])) == 1
    assert by_query[0, 0] < 1e-3


@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize("as_matcher", [False, True])
def test_object_identity_does_not_tell(few, aligned, as_matcher):
    def by_identity(query, reference):
        return not (query is reference or np.shares_memory(query, reference))

    cheat = vt.Matcher(describe=lambda points: points, distance=by_identity) if as_matcher else by_identity
    assert rate(cheat, few, aligned=aligned, repeats=1, degradations={"none": lambda p, r, rng: p}) == 0


def test_the_order_of_queries_does_not_tell(few):
    """This one knows a whole contour by its number of points, and gives the same output until the next."""

    class Remembering:
        def fit(self, contours, labels):
            self.by_count, self.last = dict(zip(map(len, contours), labels, strict=True)), 0

        def predict(self, contours):
            self.last = self.by_count.get(len(contours[0]), self.last)
            return [self.last]

    levels = [0.1, 0.2, 0.3, 1]
    result = vt.evaluate.contour_recognition(Remembering(), few, retained=levels, repeats=5, jobs=1)
    rates = result.mean(over="degradation").curve("recognition_rate", over="retained")
    assert rates.pop(1) == 1
    assert np.mean(list(rates.values())) < CHANCE
