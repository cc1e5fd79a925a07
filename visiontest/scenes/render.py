"""Pictures and label maps of a scene."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numba
import numpy as np
from numpy.typing import NDArray

from visiontest.core.arrays import Floats, Indices
from visiontest.core.seeds import rng_for
from visiontest.scenes import tracing
from visiontest.scenes.blocks import CONTACT, Scene
from visiontest.scenes.camera import Camera

_ROWS_PER_BAND = 32
_GOLDEN = (math.sqrt(5) - 1) / 2


def render(
    scene: Scene,
    camera: Camera,
    light: Floats,
    *,
    samples: int = 16,
    reflectivity: float = 0.0,
    aperture: float = 0.0,
    threads: int | None = None,
) -> NDArray[np.uint8]:
    """An RGB picture with gamma 2. `aperture` is the lens's diameter; `threads` is by default Numba's setting."""
    geometry, surfaces, rays = _geometry(scene), _surfaces(scene), _rays(camera, samples, aperture)
    lattice, lamp = _lattice(), tuple(map(float, light))
    picture = np.empty((camera.height, camera.width, 3), dtype=np.uint8)

    def shade(top: int) -> None:
        band = picture[top : top + _ROWS_PER_BAND]
        total = np.zeros(band.shape)
        tracing.shade_rows(*geometry, surfaces, lattice, rays, lamp, float(reflectivity), top, total)
        band[:] = np.rint(255 * np.sqrt(np.clip(total / samples, 0, 1)))

    with ThreadPoolExecutor(threads or numba.config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
        list(pool.map(shade, range(0, camera.height, _ROWS_PER_BAND)))
    return picture


def face_labels(scene: Scene, camera: Camera) -> NDArray[np.int32]:
    """The face at each pixel's center, counted from 1 through the solids in order; 0 is the background."""
    labels = np.empty((camera.height, camera.width), dtype=np.int32)
    tracing.label_pixels(*_geometry(scene), _rays(camera, 1, 0.0)[0], labels)
    return labels


def solid_of_face(scene: Scene) -> NDArray[np.int32]:
    """For each face label its solid, counted from 1."""
    counts = [1, *(len(solid.planes) for solid in scene.solids)]
    return np.repeat(np.arange(len(counts), dtype=np.int32), counts)


def _geometry(scene: Scene) -> tuple[Floats, NDArray[np.uint64], Floats]:
    """A hierarchy of bounding boxes, and all planes with the ground's last."""
    boxes = np.array([(s.corners.min(axis=0) - CONTACT, s.corners.max(axis=0) + CONTACT) for s in scene.solids])
    first_plane = np.cumsum([0, *(len(solid.planes) for solid in scene.solids)])
    bounds: list[Floats] = []
    links: list[list[int]] = []

    def add(members: Indices) -> None:
        link = [0, 0, 0]
        links.append(link)
        bounds.append(np.concatenate([boxes[members, 0].min(axis=0), boxes[members, 1].max(axis=0)]))
        if len(members) == 1:
            link[1:] = first_plane[members[0] : members[0] + 2]
        else:
            for half in _cheapest_split(boxes, members):
                add(half)
        link[0] = len(links)

    add(np.arange(len(boxes)))
    planes = np.vstack([*(solid.planes for solid in scene.solids), (0.0, 0.0, 1.0, 0.0)])
    return np.array(bounds), np.array(links, dtype=np.uint64), planes


def _cheapest_split(boxes: Floats, members: Indices) -> list[Indices]:
    """The cut along an axis that gives the least sum of surface area times count."""

    def running_cost(ordered: Floats) -> Floats:
        size = np.maximum.accumulate(ordered[:, :, 1], axis=1) - np.minimum.accumulate(ordered[:, :, 0], axis=1)
        return (size * size[..., [1, 2, 0]]).sum(axis=2) * np.arange(1, len(members) + 1)

    orders = members[np.argsort(boxes[members].sum(axis=1).T, axis=1, kind="stable")]
    cost = running_cost(boxes[orders])[:, :-1] + running_cost(boxes[orders[:, ::-1]])[:, -2::-1]
    axis, last = np.unravel_index(np.argmin(cost), cost.shape)
    return np.split(orders[axis], [last + 1])


def _surfaces(scene: Scene) -> Floats:
    rows = [(*m.color, m.contrast, *m.grain.ravel()) for m in (*scene.materials, scene.ground)]
    return np.repeat(rows, [*(len(solid.planes) for solid in scene.solids), 1], axis=0)


@cache
def _lattice() -> NDArray[np.float32]:
    values = rng_for(0, "texture").uniform(-1, 1, (tracing.LATTICE,) * 3)
    return np.pad(values, (0, 1), mode="wrap").astype(np.float32)


def _rays(camera: Camera, samples: int, aperture: float) -> Floats:
    """Each sample has a column and a row of the pixel to itself, and its own place on a spiral over the lens."""
    index = np.arange(samples)
    row, ring = (np.argsort(np.argsort(index * step % 1)) for step in (_GOLDEN, math.sqrt(2)))
    within_pixel = np.column_stack([(index + 0.5) / samples - 0.5, (row + 0.5) / samples - 0.5, np.ones(samples)])
    angle, radius = 2 * np.pi * _GOLDEN * ring, aperture / 2 * np.sqrt((ring + 0.5) / samples)
    on_lens = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
    # Off center, the lens would shift whatever is out of focus away from its truth.
    shift = (on_lens - on_lens.mean(axis=0)) @ camera.rotation[:2]
    to_world = camera.rotation.T @ np.linalg.inv(camera.intrinsics)
    rays = np.empty((samples, 4, 3))
    rays[:, 0] = camera.position + shift
    rays[:, 1] = within_pixel @ to_world.T - shift / camera.focus
    rays[:, 2:] = to_world.T[:2]
    return rays
