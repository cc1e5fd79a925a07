"""Exact hidden-line removal: what a convex solid hides from a point is convex, so it covers one stretch of a line."""

import numpy as np

from visiontest.core.arrays import Floats, Indices, Mask
from visiontest.scenes.blocks import CONTACT, Scene, Solid
from visiontest.scenes.camera import Camera

# What shows of a hidden edge where it meets a visible corner is shorter than this.
_SLIVER = 1e-4


def scene_edges(scene: Scene) -> Floats:
    """Every straight edge once, as (N, 2, 3). Edges of several solids that overlap or continue one another are one."""
    edges = np.concatenate([solid.edges for solid in scene.solids])
    merged, left = [], np.ones(len(edges), dtype=bool)
    for index, (start, end) in enumerate(edges):
        if not left[index]:
            continue
        direction = (end - start) / np.linalg.norm(end - start)
        along = (edges - start) @ direction
        aside = np.abs(edges - start - along[..., None] * direction).max(axis=(1, 2))
        collinear = left & (aside < CONTACT)
        left &= ~collinear
        merged += [start + np.outer(span, direction) for span in _union(np.sort(along[collinear], axis=1), CONTACT)]
    return np.array(merged)


def visible_pieces(edges: Floats, scene: Scene, camera: Camera) -> tuple[Floats, Indices]:
    """The parts of `edges` that the camera sees, as (M, 2, 3), and the edge that each is part of."""
    framed = _stretch_inside(edges, camera.frustum, 0.0)
    hidden = np.stack([_stretch_inside(edges, _shadow(solid, camera.position), CONTACT) for solid in scene.solids], 1)
    pieces, owners = [], []
    for index, (start, end) in enumerate(edges):
        first, last = framed[index]
        if first >= last:
            continue
        covered = hidden[index][hidden[index, :, 0] < hidden[index, :, 1]]
        gaps = _union(np.vstack([covered, [(-1, first), (last, 2)]]), _SLIVER / float(np.linalg.norm(end - start)))
        for span in np.ravel(gaps)[1:-1].reshape(-1, 2):
            pieces.append(start + np.outer(span, end - start))
            owners.append(index)
    return np.reshape(pieces, (-1, 2, 3)), np.array(owners, dtype=np.intp)


def draw_segments(segments: Floats, height: int, width: int) -> Mask:
    """(N, 2, 2) segments as 8-connected lines: the nearest pixel in each column, or in each row of a steep one."""
    drawn = np.zeros((height, width), dtype=bool)
    for start, end in segments:
        major = int(np.argmax(np.abs(end - start)))
        low, high = sorted((start[major], end[major]))
        steps = np.arange(np.rint(low), np.rint(high) + 1)
        fractions = (steps - start[major]) / (end[major] - start[major] or 1.0)
        x, y = np.rint(start + np.outer(fractions, end - start)).astype(np.intp).T
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        drawn[y[inside], x[inside]] = True
    return drawn


def _shadow(solid: Solid, eye: Floats) -> Floats:
    """The planes around all that a solid hides: its faces toward the eye, and one through each edge of its outline."""
    facing = solid.planes[:, :3] @ eye + solid.planes[:, 3] > 0
    outline = solid.edges[facing[solid.edge_faces].sum(axis=1) == 1] - eye
    normals = np.cross(outline[:, 0], outline[:, 1])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    normals *= -np.sign(normals @ (solid.corners.mean(axis=0) - eye))[:, None]
    return np.vstack([solid.planes[facing], np.column_stack([normals, -normals @ eye])])


def _stretch_inside(edges: Floats, planes: Floats, margin: float) -> Floats:
    """(N, 2): the fractions of each edge between which it is `margin` inside every plane; if none, not ascending."""
    start, end = np.moveaxis(edges @ planes[:, :3].T + planes[:, 3] + margin, 1, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        crossing = start / (start - end)
    first = np.where(start < 0, 0.0, np.where(end < 0, crossing, 1.0)).max(axis=1)
    last = np.where(end < 0, 1.0, np.where(start < 0, crossing, 0.0)).min(axis=1)
    return np.column_stack([first, last])


def _union(spans: Floats, gap: float) -> list[list[float]]:
    joined: list[list[float]] = []
    for low, high in sorted(spans.tolist()):
        if joined and low <= joined[-1][1] + gap:
            joined[-1][1] = max(joined[-1][1], high)
        else:
            joined.append([low, high])
    return joined
