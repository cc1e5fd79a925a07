"""Edge detectors judged by structure from motion: a gate for a pull request, and Shin, Goldgof and Bowyer's study.

MOTION_STUDY chooses the study's size: "sample" (the default), "short" or "full". With -s, its tables are printed.
"""

import os
from statistics import fmean

import pytest

import visiontest as vt

SIZES = {
    "sample": (["blocks-1.a", "blocks-3.b"], {"grid": 3, "max_refinements": 0}),
    "short": (["house-1.b", "house-2.b", "house-3.b", "blocks-1.a", "blocks-2.a", "blocks-3.b"], {}),
    "full": (None, {}),
}
SEQUENCES, SEARCH = SIZES[os.environ.get("MOTION_STUDY", "sample")]


def test_canny_with_fixed_parameters(turntable_sequences):
    sequences = turntable_sequences.subset(["house-1.b", "blocks-1.a"])
    result = vt.evaluate.structure_from_motion(vt.algorithms.canny(), sequences, quick=True)
    vt.assert_at_most(result, "motion_error", 0.01)
    vt.assert_at_most(result, "structure_error", 1)
    vt.assert_at_least(result, "line_coverage", 0.75)


def test_canny_on_model_house(real_data):
    house = vt.datasets.vgg_multiview(real_data("vgg_multiview")).subset("model_house")
    result = vt.evaluate.structure_from_motion(vt.algorithms.canny(), house, quick=True)
    vt.assert_at_most(result, "motion_error", 0.05)
    assert result.details["sequences"]["model_house"]["from_true_segments"]["motion_error"] < 0.02


@pytest.fixture(scope="module")
def study(turntable_sequences):
    detectors = {
        "Canny": vt.algorithms.canny(),
        "Bergholm": vt.algorithms.bergholm(),
        "Rothwell": vt.algorithms.rothwell(),
        "Sarkar": vt.algorithms.sarkar(),
    }
    sequences = turntable_sequences.subset(SEQUENCES or turntable_sequences.ids)
    result = vt.evaluate.structure_from_motion(detectors, sequences, **SEARCH)
    print_tables(result)
    return result


def print_tables(result):
    """The paper's four categories: each scene, for motion and for structure."""
    scene_of = {name: facts["scene"] for name, facts in result.details["sequences"].items()}
    for scene in dict.fromkeys(scene_of.values()):
        for goal, decimals in (("motion", 5), ("structure", 3)):
            print(f"\n{scene}\n{result.select(label=scene).table(f'{goal}_error', across='stage', decimals=decimals)}")
            for detector, trainings in result.details["training"].items():
                found = [training[goal] for name, training in trainings.items() if scene_of[name] == scene]
                spreads = {key: fmean(f["sensitivity"][key] for f in found) for key in found[0]["sensitivity"]}
                print(
                    f"{detector}: mean / best {fmean(f['mean'] for f in found) / fmean(f['best'] for f in found):.1f};",
                    f"{fmean(f['refinements'] for f in found):.1f} refinements; sensitivity to",
                    ", ".join(f"{key} {spread:.{decimals}f}" for key, spread in spreads.items()),
                )
    print(result.select(stage="test").table(["convergence_rate", "line_coverage"]))
    print(result.select(stage="train").table("runtime"))


def test_every_detector_can_be_trained(study):
    trained = study.select(stage="train")
    vt.assert_at_most(trained, "motion_error", 0.01)
    vt.assert_at_most(trained, "structure_error", 1)


def test_cannys_parameters_carry_over_to_other_sequences(study):
    tested = study.select(algorithm="Canny", stage="test")
    vt.assert_at_least(tested, "convergence_rate", 0.95)
    vt.assert_at_most(tested, "motion_error", 0.01)
