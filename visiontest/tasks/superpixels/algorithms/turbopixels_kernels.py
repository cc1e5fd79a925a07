"""The narrow-band level set of TurboPixels.

`level` is the signed distance from the front, negative inside a region, and `owners` is the nearest region. Both have
a rim of one pixel that repeats the border.
"""

import math

import numpy as np

from visiontest.core.arrays import Array, Floats
from visiontest.core.kernels import kernel

# The front moves at most half a pixel a step, and must stay within the band for a round.
_BAND = 3
_TIME_STEP = 0.5


@kernel()
def _shape_at(values: Floats, y: int, x: int) -> tuple[float, float, float]:
    """The slope down and across, and the second derivative along the level line."""
    down, across = (values[y + 1, x] - values[y - 1, x]) / 2, (values[y, x + 1] - values[y, x - 1]) / 2
    yy = values[y + 1, x] - 2 * values[y, x] + values[y - 1, x]
    xx = values[y, x + 1] - 2 * values[y, x] + values[y, x - 1]
    xy = (values[y + 1, x + 1] - values[y + 1, x - 1] - values[y - 1, x + 1] + values[y - 1, x - 1]) / 4
    return down, across, (xx * down**2 - 2 * across * down * xy + yy * across**2) / (down**2 + across**2 + 1e-12)


@kernel()
def curvature_step(padded: Floats, time: float) -> Floats:
    smoothed = np.empty((padded.shape[0] - 2, padded.shape[1] - 2))
    for y in range(1, padded.shape[0] - 1):
        for x in range(1, padded.shape[1] - 1):
            smoothed[y - 1, x - 1] = padded[y, x] + time * _shape_at(padded, y, x)[2]
    return smoothed


@kernel()
def _repeat_border(values: Array) -> None:
    for x in range(values.shape[1]):
        values[0, x], values[-1, x] = values[1, x], values[-2, x]
    for y in range(values.shape[0]):
        values[y, 0], values[y, -1] = values[y, 1], values[y, -2]


@kernel()
def _nearest_crossings(level: Floats, owners: Array) -> tuple[Floats, Floats, Array]:
    """For each pixel in the band: its squared distance from the front, the nearest place there, and whose that is."""
    height, width = level.shape
    squares, places = np.full((height, width), float(_BAND**2)), np.empty((height, width, 2))
    nearest_owners = owners.copy()
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            if level[y, x] >= 0:
                continue
            for down, across in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                if level[y + down, x + across] < 0:
                    continue
                share = level[y, x] / (level[y, x] - level[y + down, x + across])
                front_y, front_x = y + share * down, x + share * across
                for row in range(max(int(front_y) - _BAND + 1, 1), min(int(front_y) + _BAND + 1, height - 1)):
                    for column in range(max(int(front_x) - _BAND + 1, 1), min(int(front_x) + _BAND + 1, width - 1)):
                        square = (row - front_y) ** 2 + (column - front_x) ** 2
                        if square < squares[row, column]:
                            squares[row, column], nearest_owners[row, column] = square, owners[y, x]
                            places[row, column, 0], places[row, column, 1] = front_y, front_x
    return squares, places, nearest_owners


@kernel()
def measure_front(level: Floats, owners: Array, fields: Floats) -> tuple[Array, Floats]:
    """Make `level` a distance again. Returns the pixels that may move, and the `fields` at the front nearest to each.

    Free pixels at which two regions would meet do not move, so regions never merge.
    """
    squares, places, nearest_owners = _nearest_crossings(level, owners)
    height, width = level.shape
    before, band = level.copy(), np.empty((height * width, 2), np.int64)
    at_front, size = np.zeros((height * width, 3)), 0
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            if before[y, x] >= 0:
                owners[y, x] = nearest_owners[y, x]
    _repeat_border(owners)
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            inside, at_crossing, contested = before[y, x] < 0, False, False
            for row, column in ((y, x + 1), (y + 1, x), (y, x - 1), (y - 1, x)):
                at_crossing |= (before[row, column] < 0) != inside
                # Of two free pixels with different owners, the one further from its own front is the barrier.
                contested |= owners[row, column] != owners[y, x] and (
                    before[row, column] < 0 or squares[row, column] <= squares[y, x] < _BAND**2
                )
            if not at_crossing:  # changing those would shift the front
                level[y, x] = -math.sqrt(squares[y, x]) if inside else math.sqrt(squares[y, x])
            if squares[y, x] < _BAND**2 and (inside or not contested):
                band[size, 0], band[size, 1] = y, x
                _sample(fields, places[y, x, 0] - 1, places[y, x, 1] - 1, at_front[size])
                size += 1
    _repeat_border(level)
    return band[:size], at_front[:size]


@kernel()
def _sample(fields: Floats, y: float, x: float, values: Floats) -> None:
    """A crossing lies on a line between two pixels."""
    row, column = int(y), int(x)
    share = y - row + x - column
    for field in range(len(values)):
        values[field] = (1 - share) * fields[row, column, field] + share * fields[math.ceil(y), math.ceil(x), field]


@kernel()
def advance(level: Floats, band: Array, at_front: Floats, smoothness: float, restrained: bool, steps: int) -> None:
    """Move the front along its normal. Unless it is `restrained`, its speed is just the affinity."""
    changes = np.empty(len(band))
    for _ in range(steps):
        for index in range(len(band)):
            y, x, speed = band[index, 0], band[index, 1], at_front[index, 0]
            if restrained:
                down, across, bend = _shape_at(level, y, x)
                slope = math.sqrt(down**2 + across**2) + 1e-12
                past_edge = max((down * at_front[index, 1] + across * at_front[index, 2]) / slope, 0.0)
                speed = min(max(speed * (1 - smoothness * min(max(bend / slope, -1.0), 1.0)) - past_edge, -1.0), 1.0)
            # Upwind differences: only from the side that the front comes from.
            sign, own = 1.0 if speed > 0 else -1.0, level[y, x]
            vertical = max(sign * (own - level[y - 1, x]), sign * (own - level[y + 1, x]), 0.0)
            horizontal = max(sign * (own - level[y, x - 1]), sign * (own - level[y, x + 1]), 0.0)
            changes[index] = _TIME_STEP * speed * math.sqrt(vertical**2 + horizontal**2)
        for index in range(len(band)):
            level[band[index, 0], band[index, 1]] -= changes[index]
        _repeat_border(level)
