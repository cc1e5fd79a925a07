"""The whole chain, on rendered and on real frames, and as a user's test under pytest."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.feature import canny

import visiontest as vt
from visiontest.core.evidence import evidence_for
from visiontest.tasks.motion.sequences import project


def skimage_canny(frame):
    return canny(frame, 1, 5, 10)


def evaluate(algorithms, dataset):
    return vt.evaluate.structure_from_motion(algorithms, dataset, quick=True, jobs=1)


def test_canny_passes_on_rendered_frames_and_warped_edges_do_not():
    sequence = vt.datasets.turntable_sequences().subset("blocks-1.a")

    def warped(frame):
        """The first frame is turned one way and the rest the other, by so little that the lines still match."""
        angle = 0.5 if np.array_equal(frame, sequence[0].image) else -0.5
        return skimage_canny(ndimage.rotate(frame, angle, reshape=False, order=1, mode="nearest"))

    result = evaluate({"canny": skimage_canny, "warped": warped}, sequence)
    vt.assert_at_most(result.select(algorithm="canny"), "motion_error", 0.01)
    vt.assert_at_most(result.select(algorithm="canny"), "structure_error", 1)
    assert result.score("convergence_rate", algorithm="warped") == 1
    with pytest.raises(AssertionError, match="warped"):
        vt.assert_at_most(result, "motion_error", 0.01)
    evidence = evidence_for(result, "motion_error", "blocks-1.a", {"algorithm": "warped"}, "", pictures=True)
    assert len(evidence.pictures) == 5
    assert eval(evidence.rebuild).fingerprint == sequence[0].fingerprint


@pytest.mark.slow
def test_the_reference_canny_on_all_eighteen_sequences():
    result = evaluate(vt.algorithms.canny(), vt.datasets.turntable_sequences())
    assert len(result.ids) == 18
    assert not result.flags
    assert max(result.per_item("motion_error").values()) < 0.01
    assert max(result.per_item("structure_error").values()) < 1
    assert all(max(f["from_true_segments"].values()) < 1e-6 for f in result.details["sequences"].values())


def test_oxfords_cameras_project_the_published_lines_onto_the_published_segments(real_data):
    dataset = vt.datasets.vgg_multiview(real_data("vgg_multiview"))
    assert {item.id: item.truth["segments"].shape[:2] for item in dataset} == {
        "merton1": (3, 295),
        "model_house": (10, 30),
    }
    for truth in (item.truth for item in dataset):
        cameras = truth["intrinsics"] @ np.concatenate([truth["rotations"], truth["translations"][..., None]], axis=2)
        ends = project(cameras, truth["lines"])
        normals = (ends[:, :, 1:] - ends[:, :, :1])[..., ::-1] * [1, -1]
        distances = ((truth["segments"] - ends[:, :, :1]) * normals).sum(axis=3) / np.linalg.norm(normals, axis=3)
        assert np.nanmedian(np.abs(distances)) < 0.3
        assert np.linalg.det(truth["rotations"]) == pytest.approx(1)


def test_model_house_agrees_with_its_published_cameras(real_data):
    result = evaluate(skimage_canny, vt.datasets.vgg_multiview(real_data("vgg_multiview")).subset("model_house"))
    # The solver starts 3° off in every view.
    assert result.details["sequences"]["model_house"]["from_true_segments"]["rotation_error"] < 1
    vt.assert_at_most(result, "rotation_error", 2)


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["-n", "2"]])
def test_under_pytest_a_blind_detector_fails_with_its_pictures(pytester, options):
    pytester.makepyfile(
        """
        import pytest
        from skimage.feature import canny

        import visiontest as vt

        @pytest.mark.parametrize("threshold", [10, 5000])
        def test_edges(turntable_sequences, threshold):
            result = vt.evaluate.structure_from_motion(
                lambda frame: canny(frame, 1, threshold / 2, threshold), turntable_sequences.subset("blocks-1.a")
            )
            vt.assert_at_most(result, "motion_error", 0.01)
        """
    )
    outcome = pytester.runpytest_subprocess("--html=report.html", "--self-contained-html", *options)
    outcome.assert_outcomes(passed=1, failed=1)
    outcome.stdout.fnmatch_lines(["*no convergence: 0 lines matched*blocks-1.a*"])
    page = (pytester.path / "report.html").read_text(encoding="utf-8")
    assert "recovered structure" in page
    assert "no structure" in page
