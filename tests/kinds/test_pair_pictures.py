"""The colors of flow, errors and matches mean what their captions say."""

import base64
import io

import numpy as np
from PIL import Image

from visiontest.kinds import disparity, flow, matches

BLANK = np.zeros((240, 240), np.uint8)


def pixels(picture):
    return np.array(Image.open(io.BytesIO(base64.b64decode(picture.data))).convert("RGB"))


def in_bands(*values):
    return np.repeat(np.repeat([values], 240, axis=0), 240 // len(values), axis=1)


def colors(picture, bands):
    return pixels(picture)[120, 120 // bands :: 240 // bands].tolist()


def test_flow_has_middleburys_colors():
    """By the wheel of Baker et al.: rightwards is red, and leftwards lies 2.5 of 11 steps from cyan to blue."""
    field = in_bands([2, 0], [-2, 0], [0, 0], [np.nan, 0])
    shown = colors(flow.draw(BLANK, field, None, "")[1], 4)
    assert shown == [[255, 0, 0], [0, 197, 255], [255, 255, 255], [0, 0, 0]]


def test_the_error_map():
    found, truth = in_bands(6, 8, 9, -1, 5), in_bands(5, 5, 5, 5, np.nan)
    picture = disparity.draw(BLANK, found, truth, "")[-1]
    assert colors(picture, 5) == [[255, 255, 255], [0, 114, 178], [230, 120, 0], [0, 0, 0], [170, 170, 170]]
    assert picture.caption.endswith("holes black, not counted gray")


def test_right_matches_are_green_and_wrong_ones_red():
    rows = np.array([[20.0, 50, 100, 50], [20, 150, 100, 150]])
    (picture,) = matches.draw(BLANK, np.zeros((200, 240, 3)), rows, np.array([True, False]), "clean")
    assert (pixels(picture)[50, 100].argmax(), pixels(picture)[150, 100].argmax()) == (1, 0)
    assert picture.caption == "clean: 1 right (green) and 1 wrong (red)"
