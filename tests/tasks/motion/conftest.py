"""A turntable of random lines, with no renderer: exact segments, and detectors that are told them."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import visiontest as vt

INTRINSICS = np.array([[800.0, 0, 320], [0, 780, 240], [0, 0, 1]])


def _turntable(seed=0, views=12, lines=30, turn=160):
    rng = np.random.default_rng(seed)
    middles, halves = rng.uniform(-0.6, 0.6, (lines, 3)), rng.normal(size=(lines, 3))
    halves *= rng.uniform(0.3, 0.5, (lines, 1)) / np.linalg.norm(halves, axis=1, keepdims=True)
    world = np.stack([middles - halves, middles + halves], axis=1)
    rotations = Rotation.from_euler("yx", [[a, 25] for a in np.linspace(0, turn, views)], degrees=True).as_matrix()
    cameras = np.array([INTRINSICS @ np.column_stack([rotation, [0, 0, 4]]) for rotation in rotations])
    images = np.array([[[camera @ [*end, 1] for end in line] for line in world] for camera in cameras])
    return SimpleNamespace(
        lines=world,
        rotations=rotations,
        intrinsics=np.array([INTRINSICS] * views),
        cameras=cameras,
        segments=images[..., :2] / images[..., 2:],
    )


@pytest.fixture(scope="session")
def turntable():
    return _turntable


@pytest.fixture(scope="session")
def told():
    """`told(id, ...)` is a sequence whose frames hold its segments, scaled into [0, 1], for `read` to return."""

    def make(id="s", *, scene=None, **options):
        truth = _turntable(**options)
        frames = [np.pad((view.reshape(-1, 4) + 1000) / 4096, ((0, 0), (0, 1))) for view in truth.segments]
        return vt.datasets.sequence(id, frames, cameras=truth.cameras, lines=truth.lines, scene=scene)

    return make


@pytest.fixture(scope="session")
def read():
    def read(frame, noise=0.0, keep=1.0):
        segments = frame[: round(len(frame) * keep), :4] * 4096 - 1000
        return segments + noise * np.random.default_rng(int(frame[0, 0] * 1e9)).normal(size=segments.shape)

    return read
