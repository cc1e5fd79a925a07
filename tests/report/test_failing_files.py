import io
import json

import numpy as np
import pytest
from PIL import Image

from visiontest.report.failing_files import _as_files

NOISE = np.random.default_rng(0).integers(0, 2**16, (40, 50, 3))


def read(files, name):
    content = io.BytesIO(files[name])
    return np.asarray(Image.open(content)) if name.endswith(".png") else np.load(content)


@pytest.mark.parametrize(
    ("array", "suffix"),
    [
        (np.uint8(NOISE), "png"),
        (np.uint16(NOISE[..., 0]), "png"),
        (NOISE[..., 0] > 30000, "png"),
        (np.uint16(NOISE), "npy"),
        (NOISE / 7, "npy"),
    ],
)
def test_no_value_is_lost(array, suffix):
    files = _as_files({"input": array, "output": {"map": array, "box": np.array([1, 2])}})
    output = json.loads(files["output.json"])
    assert output["box"] == [1, 2]
    assert np.array_equal(read(files, f"input.{suffix}"), array)
    assert np.array_equal(read(files, output["map"]), array)
