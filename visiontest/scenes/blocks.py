"""Convex blocks. The ground is the plane z = 0, and z points up."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from visiontest.core.arrays import Floats, Indices

# Surfaces that are nearer than this touch. Scenes are a few units wide.
CONTACT = 1e-7


@dataclass(frozen=True, eq=False)
class Material:
    """`color` is linear RGB. `grain` maps space to the noise lattice, and `contrast` is the texture's depth."""

    color: tuple[float, float, float]
    contrast: float = 0.0
    grain: Floats = field(default_factory=lambda: np.eye(3))


@dataclass(frozen=True, eq=False)
class Solid:
    """A convex polyhedron.

    planes: (F, 4), with n·p + d ≤ 0 inside and n of unit length.
    edges: (E, 2, 3) endpoints.
    edge_faces: (E, 2), the planes that meet in each edge.
    """

    planes: Floats
    edges: Floats
    edge_faces: Indices

    @classmethod
    def around(cls, points: ArrayLike) -> "Solid":
        """The convex hull of the points. Its faces and edges come in an order that does not depend on Qhull's."""
        hull = ConvexHull(np.asarray(points, dtype=np.float64))
        corners = hull.points[np.sort(hull.vertices)]
        touching = np.abs(corners @ hull.equations[:, :3].T + hull.equations[:, 3]).T < CONTACT
        faces, first = np.unique(touching, axis=0, return_index=True)
        pairs = [(a, b) for a, b in itertools.combinations(range(len(faces)), 2) if (faces[a] & faces[b]).sum() == 2]
        return cls(hull.equations[first], np.array([corners[faces[a] & faces[b]] for a, b in pairs]), np.array(pairs))

    @property
    def corners(self) -> Floats:
        """Each corner, once for every edge that ends in it."""
        return self.edges.reshape(-1, 3)

    def contains(self, point: Floats) -> bool:
        return bool((self.planes[:, :3] @ point + self.planes[:, 3] < CONTACT).all())

    def overlaps(self, other: "Solid") -> bool:
        """Whether the two share any volume: no face normal or cross product of edges separates them."""
        mine, theirs = (solid.edges[:, 1] - solid.edges[:, 0] for solid in (self, other))
        axes = np.vstack([self.planes[:, :3], other.planes[:, :3], np.cross(mine[:, None], theirs).reshape(-1, 3)])
        lengths = np.linalg.norm(axes, axis=1)
        axes = axes[lengths > CONTACT] / lengths[lengths > CONTACT, None]
        first, second = self.corners @ axes.T, other.corners @ axes.T
        shared = np.minimum(first.max(axis=0), second.max(axis=0)) - np.maximum(first.min(axis=0), second.min(axis=0))
        return bool(shared.min() > CONTACT)


@dataclass(frozen=True, eq=False)
class Scene:
    """Solids that may touch but do not overlap, with a material for each."""

    solids: Sequence[Solid]
    materials: Sequence[Material]
    ground: Material


def box(low: Sequence[float], high: Sequence[float]) -> Floats:
    """The corners of the box between two opposite ones."""
    return np.array(list(itertools.product(*zip(low, high, strict=True))), dtype=np.float64)


def upright(outline: ArrayLike, height: float) -> Floats:
    """The corners of a prism that stands on an outline in x and y."""
    return np.array([(x, y, z) for x, y in np.asarray(outline) for z in (0.0, height)])


def roof(length: float, width: float, height: float, ridge: float = 0.0) -> Floats:
    """A triangular prism that lies along x. `ridge` moves its top edge from the middle to a side, at ±1."""
    section = [(-width / 2, 0.0), (width / 2, 0.0), (ridge * width / 2, height)]
    return np.array([(x, y, z) for x in (-length / 2, length / 2) for y, z in section])


def turn_about_z(degrees: float) -> Floats:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])


def placed(corners: Floats, at: ArrayLike, turn: float = 0.0) -> Floats:
    return corners @ turn_about_z(turn).T + np.asarray(at)
