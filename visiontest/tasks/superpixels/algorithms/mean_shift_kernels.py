"""The climb of mean shift."""

import numpy as np

from visiontest.core.arrays import Floats
from visiontest.core.kernels import kernel

_MOST_STEPS = 20
_SETTLED = 0.05**2


@kernel()
def climb(colors: Floats, votes: Floats, radius: int) -> Floats:
    """The color of each pixel's mode, under a flat kernel of this radius in space and of 1 in color.

    Positions are kept relative to the starting pixel, so that shifting the image changes no rounding.
    """
    height, width = votes.shape
    modes = np.empty((height, width, 3))
    for y in range(height):
        for x in range(width):
            down = right = 0.0
            light, u, v = colors[y, x, 0], colors[y, x, 1], colors[y, x, 2]
            for _ in range(_MOST_STEPS):
                total = to_down = to_right = to_light = to_u = to_v = 0.0
                for row in range(
                    max(int(np.ceil(down - radius)), -y), min(int(np.floor(down + radius)) + 1, height - y)
                ):
                    half = np.sqrt(max(radius**2 - (row - down) ** 2, 0.0))
                    start, stop = max(int(np.ceil(right - half)), -x), min(int(np.floor(right + half)) + 1, width - x)
                    for column in range(start, stop):
                        d_light = colors[y + row, x + column, 0] - light
                        d_u, d_v = colors[y + row, x + column, 1] - u, colors[y + row, x + column, 2] - v
                        vote = votes[y + row, x + column] * (d_light * d_light + d_u * d_u + d_v * d_v <= 1)
                        total += vote
                        to_down += vote * (row - down)
                        to_right += vote * (column - right)
                        to_light += vote * d_light
                        to_u += vote * d_u
                        to_v += vote * d_v
                if total <= 0:
                    break
                down, right = down + to_down / total, right + to_right / total
                light, u, v = light + to_light / total, u + to_u / total, v + to_v / total
                if (to_down**2 + to_right**2) / radius**2 + to_light**2 + to_u**2 + to_v**2 < _SETTLED * total**2:
                    break
            modes[y, x, 0], modes[y, x, 1], modes[y, x, 2] = light, u, v
    return modes
