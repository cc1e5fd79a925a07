"""How far a reconstruction is from the truth: section 3.4 of Shin, Goldgof and Bowyer.

Rotations take the world to a camera. No error depends on the reconstruction's frame or scale.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from visiontest.core.arrays import Floats, Mask

# Nearer to the start than this, the probe has hardly moved, and the motion error's divisor vanishes.
MIN_TURN = 10.0


def from_first_view(rotations: Floats) -> Floats:
    """The object's rotation from the first frame to each later one, in the first camera's axes."""
    return rotations[1:] @ rotations[0].T


def turn_angles(rotations: Floats) -> Floats:
    """Each rotation's angle, in degrees."""
    return np.degrees(Rotation.from_matrix(rotations).magnitude())


def scored_frames(true: Floats) -> Mask:
    """Which of the frames after the first count in the motion error."""
    return turn_angles(from_first_view(true)) >= MIN_TURN - 1e-9


def motion_error(estimated: Floats, true: Floats) -> float:
    """How far a probe point ends from where it should, as a fraction of how far it should move; mean over frames.

    The probe is the paper's (1, 0, 0), made perpendicular to the true axis; or (0, 1, 0), if the axis is near x.
    """
    scored = scored_frames(true)
    found, actual = from_first_view(estimated)[scored], from_first_view(true)[scored]
    axes = Rotation.from_matrix(actual).as_rotvec()
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    probes = np.where(np.abs(axes[:, :1]) > 0.75, [0.0, 1, 0], [1.0, 0, 0])
    probes = (probes - (probes * axes).sum(axis=1, keepdims=True) * axes)[..., None]
    missed = np.linalg.norm((found - actual) @ probes, axis=1)
    return float(np.mean(missed / np.linalg.norm(actual @ probes - probes, axis=1)))


def rotation_error(estimated: Floats, true: Floats) -> float:
    """The angle between the estimated and the true rotation from the first frame, in degrees; mean over frames."""
    return float(turn_angles(from_first_view(estimated) @ from_first_view(true).transpose(0, 2, 1)).mean())


def structure_error(estimated: Floats, true: Floats) -> float:
    """The error of the angle between two lines, in degrees; mean over all pairs.

    Both hold `(L, 3)` directions in about the same axes, which serve only to give each line its true sense.
    Without a sense, 89° and 91° would be the same angle.
    """
    senses = np.where((estimated * true).sum(axis=1, keepdims=True) < 0, -1, 1)
    return float(np.abs(_pair_angles(estimated * senses) - _pair_angles(true)).mean())


def _pair_angles(directions: Floats) -> Floats:
    from scipy.spatial.distance import pdist

    # From the chord, since an arc cosine loses half the digits between parallel lines.
    unit = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    first, second = np.triu_indices(len(unit), 1)
    return np.degrees(2 * np.arctan2(pdist(unit), np.linalg.norm(unit[first] + unit[second], axis=1)))
