"""Expected segments are the ones that were drawn, with scikit-image."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import ndimage
from skimage import draw
from skimage.feature import canny

from visiontest.tasks.motion.line_linking import line_segments, link

PAPER = {"max_turn": 90, "max_deviation": 5, "min_length": 50}


def drawn(*corners):
    edges = np.zeros((200, 260), bool)
    for (x0, y0), (x1, y1) in pairwise(corners):
        edges[draw.line(y0, x0, y1, x1)] = True
    return edges


def assert_found(segments, expected, within):
    assert len(segments) == len(expected)
    for wanted in np.array(expected):
        assert min(np.abs(segments - ends).max(axis=(1, 2)).min() for ends in (wanted, wanted[::-1])) <= within


@pytest.mark.parametrize("end", [(200, 20), (20, 170), (170, 170), (230, 97), (61, 190)])
def test_a_drawn_line_comes_back(end):
    assert_found(line_segments(drawn((20, 20), end), **PAPER), [[(20, 20), end]], 0.1)


def test_a_line_along_the_border_is_kept():
    assert_found(line_segments(drawn((0, 0), (259, 0)), **PAPER), [[(0, 0), (259, 0)]], 1e-9)


def test_a_staircase_is_one_line():
    edges = drawn((20, 20), (120, 120)) | drawn((21, 20), (120, 119))
    neighbors = ndimage.convolve(edges.astype(int), np.ones((3, 3), int))[edges] - 1
    assert np.median(neighbors) > 2  # the paper's linker would stop at once
    assert_found(line_segments(edges, **PAPER), [[(20, 20), (120, 120)]], 1.1)


def test_cannys_closed_outline_gives_its_sides():
    corners = np.array([(40, 50), (200, 25), (225, 150), (70, 180)])
    image = draw.polygon2mask((200, 260), corners[:, ::-1]).astype(float)
    sides = [[corners[i - 1], corners[i]] for i in range(4)]
    assert_found(line_segments(canny(image, 1.5), **PAPER), sides, 4)  # smoothing rounds the corners


def test_a_junction_ends_chains():
    edges = drawn((20, 50), (220, 50)) | drawn((100, 50), (100, 150))
    expected = [[(20, 50), (100, 50)], [(100, 50), (220, 50)], [(100, 50), (100, 150)]]
    assert_found(line_segments(edges, **PAPER), expected, 2)


def test_a_shallow_bend_is_split_only_past_max_deviation():
    edges = drawn((20, 50), (120, 54), (220, 50))
    assert len(line_segments(edges, **PAPER)) == 1
    assert len(line_segments(edges, **PAPER | {"max_deviation": 3})) == 2


def test_a_sharp_turn_is_split_only_past_max_turn():
    edges, lax = drawn((20, 20), (120, 20), (120, 120)), PAPER | {"max_deviation": 500}
    assert len(line_segments(edges, **lax)) == 1
    expected = [[(20, 20), (120, 20)], [(120, 20), (120, 120)]]
    assert_found(line_segments(edges, **lax | {"max_turn": 60}), expected, 1.1)


def test_short_lines_are_dropped():
    assert len(line_segments(drawn((20, 20), (70, 20)), **PAPER)) == 1
    assert len(line_segments(drawn((20, 20), (69, 20)), **PAPER)) == 0
    assert len(line_segments(drawn((20, 20), (56, 56)), **PAPER)) == 1


@pytest.mark.parametrize("value", [False, True])
def test_a_constant_map_does_not_crash(value):
    assert line_segments(np.full((30, 30), value), **PAPER).shape == (0, 2, 2)


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.floats(0.05, 0.7))
def test_chains_are_connected_edge_pixels_used_once(seed, density):
    edges = np.random.default_rng(seed).random((25, 31)) < density
    points, starts = link(edges)
    x, y = points.astype(int).T
    assert edges[y, x].all()
    assert len(set(zip(x, y, strict=True))) == len(points)
    for chain in np.split(points, starts[1:-1]) if len(points) else []:
        assert (np.abs(np.diff(chain, axis=0)).max(axis=1) == 1).all()
    assert np.isfinite(line_segments(edges, max_turn=30, max_deviation=1, min_length=0)).all()
