"""Does the order of three edge detectors survive a change of resolution? First on one scene, then on many.

pytest examples/test_ranking_consistency.py -s                       # a sample of the study
RANKING_STUDY=full pytest examples/test_ranking_consistency.py -s    # every resolution from 50 to 250
"""

import os

import pytest

import visiontest as vt

SIZES = {
    # The resolutions of the one scene; how many scenes; their resolutions.
    "sample": (range(50, 251, 25), 8, [50, 100]),
    "full": (range(50, 251), 20, range(50, 251, 25)),
}
EVERY_RESOLUTION, SCENES, SOME_RESOLUTIONS = SIZES[os.environ.get("RANKING_STUDY", "sample")]


def study(scenes):
    detectors = {"canny": vt.algorithms.canny(), "rothwell": vt.algorithms.rothwell(), "susan": vt.algorithms.susan()}
    result = vt.evaluate.edge_roc(detectors, scenes)
    print(f"\n{result.ranking('miss_area', across='resolution')}")
    return result


def test_one_scene_gives_no_stable_order():
    result = study(vt.datasets.block_scenes(1, resolution=EVERY_RESOLUTION))
    with pytest.raises(AssertionError, match="resolution"):
        vt.assert_ranking_consistent(result, "miss_area", across="resolution")


def test_many_scenes_settle_the_last_place():
    result = study(vt.datasets.block_scenes(SCENES, resolution=SOME_RESOLUTIONS))
    for better in ("canny", "rothwell"):
        vt.assert_outperforms(result, "miss_area", better=better, worse="susan", confidence=0.95)
    # Canny and Rothwell may still trade places, but not by more than the scenes differ among themselves.
    vt.assert_ranking_consistent(result, "miss_area", across="resolution", confidence=0.95)
