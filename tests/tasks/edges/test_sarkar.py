"""Sarkar and Boyer's steps, against the filter in its recursive form and worked cases."""

import numpy as np
import pytest
from scipy import signal
from skimage import data

import visiontest as vt
from visiontest.tasks.edges.algorithms.sarkar import Chains, cleaned, crossing_slopes, optimal_gradient

Y, X = np.mgrid[:60, :80]


def by_difference_equations(gray, scale):
    """The gradient along the rows, up to a factor, with the third-order coefficients that Sarkar's program has."""
    alpha, beta, p = 0.312, 1 / scale, np.exp(-1 / scale)
    poles = [1, -3 * p, 3 * p**2, -(p**3)]
    a, b, c = (alpha + 2) / beta**2, (alpha + 2) / beta, (alpha + 1) / 2
    projection = [a, (b + c - 2 * a) * p, (c - b + a) * p**2]
    operator = [0, (beta * c + 1) * p, (beta * c - 1) * p**2]

    def both_ways(zeros, values):
        return signal.lfilter(zeros, poles, values), signal.lfilter(zeros, poles, values[:, ::-1])[:, ::-1]

    padded = np.pad(gray, 100, mode="edge").T
    left, right = both_ways(operator, (sum(both_ways(projection, padded)) - a * padded).T)
    return (right - left)[100:-100, 100:-100]


@pytest.mark.parametrize("scale", [0.2, 0.8, 2])
def test_the_gradient_equals_that_of_the_difference_equations(scale):
    gray = data.camera()[120:160, 220:270].astype(float)
    gain = by_difference_equations(np.tile(np.arange(301.0), (3, 1)), scale)[1, 150]
    dx, dy = optimal_gradient(gray, scale)
    assert np.allclose(dx, by_difference_equations(gray, scale) / gain)
    assert np.allclose(dy, by_difference_equations(gray.T, scale).T / gain)


def test_the_finest_filter_is_a_plain_difference():
    gray = data.camera()[120:160, 220:270].astype(float)
    assert np.allclose(optimal_gradient(gray, 1e-9)[0][:, 1:-1], (gray[:, 2:] - gray[:, :-2]) / 2)


def test_steps_are_marked_on_their_light_side_with_slopes_as_their_heights():
    """The gradient's minimum between the first two steps is a crossing too, but no edge."""
    stairs = 50.0 + 40 * (X >= 20) + 80 * (X >= 40) - 120 * (X >= 60)
    slopes = crossing_slopes(*optimal_gradient(stairs, 0.8))[30]
    assert np.flatnonzero(slopes).tolist() == [20, 40, 59]
    assert slopes[[40, 59]] / slopes[20] == pytest.approx([2, 3])


def picture(text):
    return np.pad([[int(mark) for mark in row.replace(".", "0")] for row in text.split()], 1).astype(float)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param("99..9", "99...", id="a lone pixel goes"),
        pytest.param("99.99", "99999", id="a gap of one is filled"),
        pytest.param("991199", "99..99", id="a weak stretch goes"),
        pytest.param("999 ..9 ..9", "99. ..9 ..9", id="a right angle is cut"),
    ],
)
def test_cleaning(before, after):
    assert np.array_equal(cleaned(picture(before), least=2), picture(after) > 0)


def test_ringing_goes_at_any_threshold():
    slopes = picture("11..22..99") ** 4
    assert np.array_equal(cleaned(slopes, least=0), slopes > 1)


def test_each_chain_needs_a_fifth_of_strong_pixels():
    """Three arms meet: one with a strong pixel in five, one with one in six, and one with none."""
    slopes = picture("......111911 911111...... ......11....")
    edges = Chains(slopes > 0).strong_enough(slopes, least=5)
    assert np.array_equal(edges, picture("............ 111111...... ............") > 0)


def test_both_thresholds_are_quantiles_of_the_slopes():
    stairs = (10 + 20 * (X >= 15) + 40 * (X >= 30) + 60 * (X >= 45) + 80 * (X >= 60)).astype(np.uint8)
    for setting, columns in {(0, 0): [15, 30, 45, 60], (0.3, 0): [30, 45, 60], (0, 0.6): [45, 60]}.items():
        edges = vt.algorithms.sarkar(scale=0.5, low=setting[0], high=setting[1])(stairs)
        assert np.flatnonzero(edges[30]).tolist() == columns
