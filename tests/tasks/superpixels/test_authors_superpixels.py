"""The algorithms that this package implements itself, against their authors' programs."""

import hashlib

import numpy as np
import pytest
from PIL import Image

import visiontest as vt
from visiontest.tasks.superpixels.algorithms.vlfeat_slic import clustered


@pytest.mark.parametrize(
    ("side", "regularizer", "least_size", "digest"),
    [
        (12, 900, 4, "068946ad98e9963a"),
        (7, 100, 0, "4d12aaa244fb502b"),
        (25, 3000, 60, "025c4efc51efbb93"),
        (200, 10, 5, "e9a776888467286d"),
    ],
)
def test_vlfeat_slic_gives_vlfeats_labels(side, regularizer, least_size, digest):
    """The digests are of what `vl_slic_segment` of VLFeat 0.9.21 returns for these pixels."""
    colors = vt.datasets.photos()["astronaut"].image[40:190:2, 150:344:2].astype(np.float32)
    labels = clustered(colors, side, regularizer, least_size)
    assert hashlib.sha256(labels.astype("<u4").tobytes()).hexdigest()[:16] == digest


@pytest.mark.parametrize(
    ("name", "keywords", "file", "item_id", "least"),
    [
        # Rounding breaks this algorithm's ties: its weights' last bits move F from 0.94 to 0.96, and 0.77 to 0.79.
        ("entropy_rate", {}, "ers_250", "100007", 0.93),
        pytest.param("entropy_rate", {}, "ers_250", "35028", 0.76, marks=pytest.mark.slow),
        ("mean_shift", {"min_size": 100, "spatial_radius": 7}, "edison_min100", "100007", 0.79),
        pytest.param(
            "mean_shift", {"min_size": 100, "spatial_radius": 7}, "edison_min100", "35028", 0.83, marks=pytest.mark.slow
        ),
    ],
)
def test_boundaries_agree_with_the_authors_program(real_data, reference_data, name, keywords, file, item_id, least):
    """Liu's ERS and EDISON. A watershed, which follows the same edges, shows what agreement means little."""
    image = vt.datasets.bsds500(real_data("bsds500"))[item_id].image
    with Image.open(reference_data("authors_programs") / "superpixels" / f"{item_id}_{file}.png") as saved:
        theirs = np.array(saved)
    ours, other = (
        vt.metrics.boundary_agreement(algorithm(image, 250), theirs)["f_measure"]
        for algorithm in (getattr(vt.algorithms, name)(**keywords), vt.algorithms.watershed())
    )
    assert ours >= least > other + 0.15
