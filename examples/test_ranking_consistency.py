"""Forbes and Draper's study: does the order of three edge detectors survive a small change of the scene?

pytest examples/test_ranking_consistency.py -s                       # a sample, across resolution alone
RANKING_STUDY=full pytest examples/test_ranking_consistency.py -s    # the figures of docs/ranking.md
"""

import os

import numpy as np
import pytest

import visiontest as vt

SIZES = {
    # For each control: its values for one scene, then the number of scenes and their values.
    "sample": {"resolution": (range(50, 251, 25), 8, [50, 100])},
    "full": {
        "resolution": (range(50, 251), 20, range(50, 251, 25)),
        "light": (range(0, 360, 5), 20, range(0, 360, 72)),
        "aperture": ([step / 50 for step in range(51)], 20, [0, 0.25, 0.5, 0.75, 1]),
        "reflectivity": ([step / 100 for step in range(51)], 20, [0, 0.125, 0.25, 0.375, 0.5]),
    },
}
CONTROLS = SIZES[os.environ.get("RANKING_STUDY", "sample")]


def study(count, control, values):
    detectors = {"canny": vt.algorithms.canny(), "rothwell": vt.algorithms.rothwell(), "susan": vt.algorithms.susan()}
    result = vt.evaluate.edge_roc(detectors, vt.datasets.block_scenes(count, **{"resolution": 150, control: values}))
    print(f"\n{result.ranking('miss_area', across=control)}")
    return result


@pytest.mark.parametrize("control", CONTROLS)
def test_one_scene(control):
    result = study(1, control, CONTROLS[control][0])
    ranking = result.ranking("miss_area", across=control)
    if control == "aperture":  # as the paper finds, any of the three can be made the best
        assert all(places[0] > 0 for places in ranking.counts.values())
    else:
        assert ranking.order == ["canny", "rothwell", "susan"]


@pytest.mark.parametrize("control", CONTROLS)
def test_many_scenes(control):
    _, count, values = CONTROLS[control]
    result = study(count, control, values)
    print(result.table("miss_area", across=control))
    vt.assert_outperforms(result.mean(over=control), "miss_area", better="canny", worse="susan", confidence=0.95)
    vt.assert_ranking_consistent(result, "miss_area", across=control, confidence=0.95)


def test_one_more_pixel_changes_what_canny_finds():
    """At the ends of its ranges Canny follows only what is joined to the strongest pixel, so one gap decides much."""
    canny = vt.algorithms.canny(sigma=0.5, low=0, high=1)
    resolutions = range(50, 251) if len(CONTROLS) > 1 else [203, 204]
    scenes = vt.datasets.block_scenes(1, resolution=resolutions)
    pixels = {item.conditions["resolution"]: int(canny(item.image).sum()) for item in scenes}
    jumps = np.abs(np.diff(np.log2(list(pixels.values())))) >= 1
    print(f"\n{pixels[203]} edge pixels at 203, and {pixels[204]} at 204.")
    print(f"The count doubles or halves at {jumps.sum()} of {len(jumps)} steps.")
    assert pixels[204] > 2 * pixels[203]
