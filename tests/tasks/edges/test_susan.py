"""SUSAN's steps, against its formula and worked cases."""

import numpy as np
import pytest
from skimage import data

import visiontest as vt
from visiontest.tasks.edges.algorithms.susan import susan_response
from visiontest.tasks.edges.algorithms.susan_tidying import tidy

Y, X = np.mgrid[:60, :80]


def test_the_response_is_its_formula():
    gray = data.camera()[120:140, 220:240].astype(float)
    padded, area = np.pad(gray, 3, mode="edge"), np.zeros(gray.shape)
    for row, half in enumerate([1, 2, 3, 3, 3, 2, 1]):
        for column in range(3 - half, 4 + half):
            area += np.floor(100 * np.exp(-(((padded[row : row + 20, column : column + 20] - gray) / 12) ** 6)))
    assert (area < 2650).sum() > 50
    assert np.array_equal(susan_response(gray, 12)[0], np.maximum(0, 2650 - area))


def test_a_thin_line_takes_its_direction_from_the_moments():
    for line in (X == 30, Y == 20, X == Y, X + Y == 60):
        edges = vt.algorithms.susan()(np.where(line, 200, 50).astype(np.uint8))
        assert np.array_equal(edges[5:-5, 5:-5], line[5:-5, 5:-5])


def test_a_maximum_must_beat_two_pixels_on_each_side():
    """Two lines with one pixel between them. All three columns are thin, and the middle one responds least."""
    lines = np.select([X == 30, X == 32], [200.0, 120.0], 50.0)
    response, maxima = susan_response(lines, 20)
    assert response[20, 30] == response[20, 32] > response[20, 31]
    assert np.flatnonzero(maxima[20]).tolist() == [32]


# "#" is a maximum with a response of 100. "+" responds with 80, and "-" with 60.
@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param("... .#. ...", "... ... ...", id="a lone pixel goes"),
        pytest.param("###-###", "#######", id="a gap is bridged"),
        pytest.param("###.###", "###.###", id="but not where nothing responds"),
        pytest.param("##-----", "#####..", id="an end grows by three pixels"),
        pytest.param("... ##- .+.", "... ### ...", id="straight on, though a turn responds more"),
        pytest.param("..#.. ##+##", "..... #####", id="a kink is straightened"),
        pytest.param("..#.. ##-##", "..#.. ##.##", id="but not onto a weak response"),
        pytest.param("###.. ..###", "##... ..###", id="a stair is cut"),
        pytest.param("### ..# ..#", "### ..# ..#", id="a corner stays"),
        pytest.param("..#.. #####", "..... #####", id="a spur goes"),
    ],
)
def test_tidying(before, after):
    def picture(text):
        return np.pad([list(row) for row in text.split()], 1, constant_values=".")

    marks = picture(before)
    response = np.select([marks == "#", marks == "+", marks == "-"], [100, 80, 60]).astype(np.int32)
    assert np.array_equal(tidy(marks == "#", response), picture(after) == "#")
