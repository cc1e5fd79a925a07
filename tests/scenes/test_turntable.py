import pickle

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

import visiontest as vt

# Frames and degrees of the six originals, and frames of the derived ones, from Shin, Goldgof and Bowyer's Table 1.
TABLE_1 = {
    "house-1": (18, 160, 12, 9),
    "house-2": (19, 355, 13, 10),
    "house-3": (20, 190, 14, 10),
    "blocks-1": (18, 170, 9, 12),
    "blocks-2": (28, 275, 14, 17),
    "blocks-3": (30, 285, 15, 10),
}


@pytest.fixture(scope="module")
def sequences():
    return vt.datasets.turntable_sequences()


@pytest.mark.parametrize("name", TABLE_1)
def test_frames_and_angles_follow_the_papers_table(sequences, name):
    frames, degrees, *derived = TABLE_1[name]
    rotations = sequences[name].truth["rotations"]
    steps = Rotation.from_matrix(rotations[1:].transpose(0, 2, 1) @ rotations[:-1]).as_rotvec(degrees=True)
    assert len(sequences) == 18
    assert np.allclose(steps, [(0, 0, degrees / (frames - 1))] * (frames - 1))
    assert [len(set(sequences[f"{name}.{letter}"].truth["frame_numbers"])) for letter in "ab"] == derived


@pytest.mark.parametrize("name", TABLE_1)
def test_segments_lie_on_their_lines_and_the_camera_is_above_them_all(sequences, name):
    truth = sequences[name].truth
    lines, segments, rotations, translations = (truth[k] for k in ("lines", "segments", "rotations", "translations"))
    ends = (np.einsum("fij,lej->flei", rotations, lines) + translations[:, None, None]) @ truth["intrinsics"][0].T
    normals = np.cross(ends[:, :, 0], ends[:, :, 1])
    normals /= np.linalg.norm(normals[..., :2], axis=2, keepdims=True)
    assert np.nanmax(np.abs(np.einsum("fli,flei->fle", normals[..., :2], segments) + normals[..., 2:])) < 1e-6
    assert np.nanmax(np.abs(segments - (319.5, 239.5)) / (320, 240)) <= 1 + 1e-9
    assert np.isfinite(segments[:, :, 0, 0]).sum(axis=0).min() >= 3
    assert np.isfinite(segments[:, :, 0, 0]).sum(axis=1).min() >= 15
    assert -(rotations[0].T @ translations[0])[2] > lines[..., 2].max() + 1


@pytest.mark.parametrize("name", ["house-2", "blocks-2"])
def test_the_frames_show_an_edge_along_the_true_segments(sequences, name):
    truth = sequences[name].truth
    frame, segments = truth["frame_2"], truth["segments"][2]
    assert (frame.shape, frame.dtype) == ((480, 640), np.uint8)
    segments = segments[np.isfinite(segments[:, 0, 0])]
    along = segments[:, 1] - segments[:, 0]
    across = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True)
    offsets = np.linspace(-2, 2, 17)
    points = segments[:, None, None, 0] + np.linspace(0.1, 0.9, 30)[:, None, None] * along[:, None, None]
    points = points + offsets[:, None] * across[:, None, None]
    gradient = ndimage.gaussian_gradient_magnitude(frame.astype(float), 1)
    profiles = ndimage.map_coordinates(gradient, [points[..., 1], points[..., 0]]).mean(axis=1)
    assert (np.abs(offsets[profiles.argmax(axis=1)]) <= 0.25).mean() > 0.85


def test_a_derived_sequence_shares_its_frames_and_travels_light(sequences):
    derived = pickle.loads(pickle.dumps(sequences["blocks-2.a"]))
    assert derived.truth["frame_numbers"][1] == 2
    assert np.array_equal(derived.truth["frame_1"], sequences["blocks-2"].truth["frame_2"])
    assert len(pickle.dumps(derived)) < 100_000


@pytest.mark.slow
def test_canny_recovers_the_motion_from_the_frames(sequences):
    result = vt.evaluate.structure_from_motion(
        vt.algorithms.canny(), sequences.subset(["house-1.b", "blocks-1.a"]), quick=True, jobs=1
    )
    assert result.score("motion_error") < 0.01
    assert result.score("structure_error") < 1
