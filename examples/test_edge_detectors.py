"""Gating an edge detector: on rendered scenes, and on Berkeley's photographs at several sizes.

VISIONTEST_BSDS_IMAGES=200 takes the whole test split. VISIONTEST_PUBLISHED_EDGES may name a folder of other methods'
results in Berkeley's format, for the chart and the table.
"""

import os
from functools import partial

import pytest
from skimage import color, filters

import visiontest as vt

BSDS_IMAGES = int(os.environ.get("VISIONTEST_BSDS_IMAGES", "10"))


def color_gradient(image, sigma=1.0):
    """Thick edge strengths in [0, 1], from lightness and color alike."""
    lab = filters.gaussian(color.rgb2lab(image), sigma, channel_axis=-1)
    gradient = sum(filters.sobel(lab[..., channel]) ** 2 for channel in range(3)) ** 0.5
    return gradient / max(gradient.max(), 1e-9)


def test_color_beats_gray_on_rendered_blocks():
    detectors = {"color": color_gradient, "sobel": vt.algorithms.sobel(strengths=True)}
    result = vt.evaluate.edge_precision_recall(detectors, vt.datasets.block_scenes(6), suppress=True)
    vt.assert_at_least(result.select(algorithm="color"), "ods", 0.7)
    vt.assert_outperforms(result, "ods", better="color", worse="sobel")


@pytest.fixture(scope="module")
def photographs(real_data):
    return vt.datasets.bsds500(real_data("bsds500")).sample(BSDS_IMAGES, seed=0)


def test_color_beats_a_tuned_canny_on_photographs(photographs, real_data):
    """Canny's `high` is swept for a curve, and its sigma is chosen on other images."""
    result = vt.evaluate.edge_precision_recall(
        {"color": partial(color_gradient, sigma=2.0), "canny": vt.algorithms.canny(low=0.5)},
        photographs,
        thresholds=24,
        suppress={"color": "dollar"},
        sweep=True,
        tune_on=vt.datasets.bsds500(real_data("bsds500"), split="val")[:3],
        published=os.environ.get("VISIONTEST_PUBLISHED_EDGES"),
    )
    print(result.table(["ods", "ois", "average_precision"]))
    vt.assert_outperforms(result, "ods", better="color", worse="canny")


def test_the_order_holds_on_rescaled_photographs(photographs):
    detectors = {"canny": vt.algorithms.canny(low=0.5), "susan": vt.algorithms.susan(), "sobel": vt.algorithms.sobel()}
    result = vt.evaluate.edge_roc(detectors, vt.degradations.at_resolutions(photographs, [80, 120, 160, 240]))
    print(result.ranking("miss_area", across="resolution"))
    vt.assert_ranking_consistent(result, "miss_area", across="resolution", confidence=0.95)
