"""A pinhole camera, in the package's pixel convention."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from visiontest.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Camera:
    """A point X appears at `intrinsics @ rotation @ (X − position)`: x right, y down, z forward.

    `focus` is the depth that stays sharp when the lens is open.
    """

    position: Floats
    rotation: Floats
    intrinsics: Floats
    width: int
    height: int
    focus: float

    @classmethod
    def looking_at(cls, target: ArrayLike, position: ArrayLike, *, width: int, height: int, view: float) -> "Camera":
        """An upright camera that sees `view` degrees from top to bottom."""
        eye = np.asarray(position, dtype=np.float64)
        forward = np.asarray(target) - eye
        focus = float(np.linalg.norm(forward))
        forward /= focus
        right = np.cross(forward, (0.0, 0.0, 1.0)) if forward[:2].any() else np.array([1.0, 0.0, 0.0])
        right /= np.linalg.norm(right)
        focal = height / 2 / np.tan(np.radians(view) / 2)
        intrinsics = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
        return cls(eye, np.array([right, np.cross(forward, right), forward]), intrinsics, width, height, focus)

    @property
    def matrix(self) -> Floats:
        """The 3 × 4 projection."""
        return self.intrinsics @ np.column_stack([self.rotation, -self.rotation @ self.position])

    def project(self, points: Floats) -> Floats:
        seen = (points - self.position) @ (self.intrinsics @ self.rotation).T
        return seen[..., :2] / seen[..., 2:]

    @property
    def frustum(self) -> Floats:
        """Four planes, with n·p + d ≤ 0 for the points that fall on a pixel."""
        x, y, depth = self.matrix
        right, bottom = self.width - 0.5, self.height - 0.5
        return np.array([-x - 0.5 * depth, x - right * depth, -y - 0.5 * depth, y - bottom * depth])


def on_orbit(azimuth: float, elevation: float, distance: float) -> Floats:
    """Azimuth 0 lies along −y, and grows counterclockwise as seen from above."""
    around, up = np.radians(azimuth), np.radians(elevation)
    return distance * np.array([np.sin(around) * np.cos(up), -np.cos(around) * np.cos(up), np.sin(up)])
