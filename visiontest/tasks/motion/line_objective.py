"""Taylor and Kriegman's objective for structure and motion from line segments, and its derivatives.

Where a segment's ends lie h₁ and h₂ pixels from the projected line, the squared distance integrated along
its length l is l (h₁² + h₁h₂ + h₂²) / 3: the squares of √l (h₁ + h₂) / 2 and √(l / 12) (h₁ − h₂).
"""

import copy
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from visiontest.core.arrays import Floats, Indices

_NEXT, _PREVIOUS = np.array([1, 2, 0]), np.array([2, 0, 1])


def cross(a: Floats, b: Floats) -> Floats:
    """`np.cross` along the last axis, at a third of its overhead."""
    return a.take(_NEXT, -1) * b.take(_PREVIOUS, -1) - a.take(_PREVIOUS, -1) * b.take(_NEXT, -1)


def dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b)


def unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt(dot(vectors, vectors))[..., None]


class Model(NamedTuple):
    """Cameras, as world-to-camera rotations and centers, and infinite lines, as unit directions and points."""

    rotations: Floats
    centers: Floats
    directions: Floats
    points: Floats

    def across(self) -> Floats:
        """Two unit vectors perpendicular to each line, `(L, 2, 3)`."""
        first = unit(cross(self.directions, np.eye(3)[np.abs(self.directions).argmin(axis=1)]))
        return np.stack([first, cross(self.directions, first)], axis=1)

    def moved(self, camera_steps: Floats, line_steps: Floats, across: Floats) -> "Model":
        """A camera turns about the world's axes and shifts; a line tilts and shifts, each along `across`."""
        tilts, shifts = (line_steps.reshape(-1, 2, 2) @ across).transpose(1, 0, 2)
        return Model(
            self.rotations @ Rotation.from_rotvec(camera_steps[:, :3]).as_matrix(),
            self.centers + camera_steps[:, 3:],
            unit(self.directions + tilts),
            self.points + shifts,
        )


class Observations:
    """`segments[n]`, in pixels, shows line `lines[n]` in view `views[n]`. Lines are numbered without gaps."""

    def __init__(self, views: Indices, lines: Indices, segments: Floats, intrinsics: Floats) -> None:
        self.views, self.lines = views, lines
        self.view_count, self.line_count = len(intrinsics), int(lines.max()) + 1
        self.lengths = np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1)
        to_rays = np.linalg.inv(intrinsics)[views].transpose(0, 2, 1)
        self.rays = np.concatenate([segments, np.ones((len(segments), 2, 1))], axis=2) @ to_rays
        mixes = np.array([[0.5, 0.5], [12**-0.5, -(12**-0.5)]]) * np.sqrt(self.lengths)[:, None, None]
        # Times the normal of a plane through the camera, these rows give the numerators of both
        # residuals, and the normal of the plane's image in pixels, whose length divides them.
        self._forms = np.concatenate([mixes @ self.rays, to_rays[:, :2]], axis=1)

    def discounting(self, line: int) -> "Observations":
        """The same observations, with next to no weight on one line."""
        twin = copy.copy(self)
        twin._forms = self._forms.copy()
        twin._forms[self.lines == line, :2] *= 1e-4
        return twin

    def residuals(self, model: Model) -> Floats:
        """`(N, 2)`; their squares add up to the objective."""
        return self.linearized(model, None)[0]

    def linearized(self, model: Model, across: Floats | None) -> tuple[Floats, Floats]:
        """The residuals and, given `across`, their `(N, 2, 10)` derivatives by the steps of `Model.moved`."""
        forms = self._forms @ model.rotations[self.views]
        directions = model.directions[self.lines]
        offsets = model.points[self.lines] - model.centers[self.views]
        normals = cross(directions, offsets)
        values = dot(forms, normals[:, None])
        scale = 1 / np.hypot(values[:, 2:3], values[:, 3:])
        residuals = values[:, :2] * scale
        if across is None:
            return residuals, residuals
        scale_by_normal = (values[:, None, 2:] * scale[:, None]) @ forms[:, 2:]
        by_normal = (forms[:, :2] - residuals[..., None] * scale_by_normal) * scale[:, None]
        by_center = cross(directions[:, None], by_normal)
        basis = across[self.lines].transpose(0, 2, 1)
        by_tilt = cross(offsets[:, None], by_normal) @ basis
        return residuals, np.concatenate(
            [cross(normals[:, None], by_normal), by_center, by_tilt, -by_center @ basis], 2
        )
