import numpy as np
import pytest

import visiontest as vt


@pytest.fixture
def columns():
    """`columns({5: 0.8})` is a 30×40 map whose column 5 holds 0.8; `rows` shortens the lines."""

    def draw(values, rows=30):
        drawn = np.zeros((30, 40))
        for column, value in values.items():
            drawn[:rows, column] = value
        return drawn

    return draw


@pytest.fixture
def one_image():
    """A dataset of the image "wall" with these annotators' maps."""
    return lambda image, *truths: vt.datasets.from_arrays([image], ids=["wall"], truth={"boundaries": [list(truths)]})
