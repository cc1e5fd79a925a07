"""Worked cases of sections 3.1 and 3.4 of the paper."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from visiontest.tasks.motion.line_matching import match_segments
from visiontest.tasks.motion.motion_errors import motion_error, rotation_error, structure_error

TRUE = [0, 0, 100, 0]


def matched(detected, true):
    as_segments = [np.array(rows, float).reshape(-1, 2, 2) for rows in (detected, true)]
    return match_segments(*as_segments, max_distance=5, min_overlap=0.8).tolist()


@pytest.mark.parametrize(
    ("detected", "matches"),
    [
        ([0, 2.4, 100, 2.4], True),
        ([0, 2.5, 100, 2.5], False),  # the two distances add up
        ([40, 0, 60, 1.1], False),  # near the true line, but the true ends are 2.2 and 3.3 from its line
        ([60, 1, 40, 1], True),  # a fragment inside
        ([20, 0, 120, 0], True),  # 80 of 100 each
        ([21, 0, 105, 0], False),  # 79% of the true segment
        ([-12, 0, 113, 0], True),
        ([-12, 0, 114, 0], False),  # under 80% of the detection
        ([110, 0, 200, 0], False),
    ],
)
def test_collinearity_and_overlap(detected, matches):
    assert matched([detected], [TRUE]) == [0 if matches else -1]


def test_fragments_share_a_line_but_lines_do_not_share_a_detection():
    assert matched([[0, 0, 40, 0], [50, 0, 90, 0]], [[np.nan] * 4, TRUE]) == [1, 1]
    assert matched([[0, 1, 100, 1], [0, 4, 100, 4]], [TRUE, [0, 2, 100, 2]]) == [-1, 1]
    assert matched([], [TRUE]) == []


def about(axis, angles):
    return Rotation.from_rotvec(np.outer(angles, axis), degrees=True).as_matrix()


@pytest.mark.parametrize("axis", [(0, 1, 0), (1, 0, 0), (0.6, 0, 0.8)])
def test_motion_error_is_a_ratio_of_chords_whatever_the_axis(axis):
    # The frames at 5° and 355° are skipped.
    true, found = about(axis, [0, 5, 60, 180, 355]), about(axis, [0, 7, 62, 180, 350])
    assert motion_error(found, true) == pytest.approx(np.sin(np.radians(1)) / np.sin(np.radians(30)) / 2)
    assert rotation_error(found, true) == pytest.approx((2 + 2 + 0 + 5) / 4)


def test_a_tilted_axis_is_an_error():
    # A half turn about an axis tilted by 1° toward x takes (1, 0, 0) 2° past (-1, 0, 0).
    tilted = about((np.sin(np.radians(1)), np.cos(np.radians(1)), 0), [0, 180])
    assert motion_error(tilted, about((0, 1, 0), [0, 180])) == pytest.approx(np.sin(np.radians(1)))


def test_the_reconstructions_own_frame_does_not_count():
    true = Rotation.random(5, rng=1).as_matrix()
    found = true @ Rotation.random(rng=2).as_matrix()
    assert motion_error(found, true) < 1e-12
    assert rotation_error(found, true) < 1e-12


def test_structure_error_tells_89_from_91_and_ignores_sense():
    def fan(*angles):
        return np.array([[np.cos(a), np.sin(a), 0] for a in np.radians(angles)])

    assert structure_error(fan(0, 91), fan(0, 89)) == pytest.approx(2)
    assert structure_error(fan(180, 0, 93) * 7, fan(0, 0, 90)) == pytest.approx((0 + 3 + 3) / 3)
