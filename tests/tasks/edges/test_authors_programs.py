"""Three detectors against the edge maps that their authors' programs give for two photographs of BSDS500."""

import numpy as np
import pytest
from PIL import Image

import visiontest as vt

# The programs leave a border empty.
INSIDE = np.s_[16:-16, 16:-16]


@pytest.mark.parametrize("image", ["100007", "35028"])
@pytest.mark.parametrize(
    ("file", "parameters", "least_f"),
    [
        ("canny_s1.5_l0.5_h0.9", {"sigma": 1.5, "low": 0.5, "high": 0.9}, 0.97),
        ("rothwell_s1.5_t10_a0.8", {"sigma": 1.5, "threshold": 10, "alpha": 0.8}, 0.985),
        ("rothwell_s2_t20_a0.3", {"sigma": 2, "threshold": 20, "alpha": 0.3}, 0.985),
        ("susan_t20", {"threshold": 20}, 0.98),
    ],
)
def test_the_same_pixels_are_marked(reference_data, image, file, parameters, least_f):
    folder = reference_data("authors_programs") / "edges"
    gray, theirs = (np.asarray(Image.open(folder / f"{image}_{name}.png")) for name in ("input_gray", file))
    detector = getattr(vt.algorithms, file.partition("_")[0])(**parameters)
    ours, theirs = detector(gray)[INSIDE], theirs[INSIDE] > 0
    assert 2 * (ours & theirs).sum() / (ours.sum() + theirs.sum()) >= least_f
