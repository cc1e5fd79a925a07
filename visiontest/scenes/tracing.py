"""The ray tracer's inner loops. A pixel depends on nothing but its place, and only on exactly rounded arithmetic."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from visiontest.core.arrays import Array, Floats
from visiontest.core.kernels import kernel

# The ground is the last row of `planes` and `surfaces`, so it can be looked up like any face.
GROUND, SKY = -1, -2
LATTICE = 32

_FAR = 1e30
_LIFT = 1e-6
_BOUNCES = 3
_AMBIENT, _DIRECT = 0.3, 0.75
# The ground fades into the sky's gray where a ray's slope is under this, so that the horizon is no edge.
_HAZE_SLOPE = 0.15
_SKY_GRAY = 0.45

_kernel = kernel(nogil=True, error_model="numpy")
_inlined = njit(nogil=True, error_model="numpy", forceinline=True)


@_inlined
def nearest_face(
    bounds: Floats,
    links: NDArray[np.uint64],
    planes: Floats,
    origin: tuple[float, float, float],
    direction: tuple[float, float, float],
    limit: float,
) -> tuple[float, int]:
    """The first face on a ray before `limit`, with its distance in lengths of `direction`.

    Nodes are in depth-first order. `links` holds the node to go on with after a miss, and a leaf's range of planes.
    It is unsigned, which spares Numba's test for negative indices.
    """
    ox, oy, oz = origin
    dx, dy, dz = direction
    rx, ry, rz = 1 / (dx + 1e-300), 1 / (dy + 1e-300), 1 / (dz + 1e-300)
    face = SKY
    if dz < 0 and -oz * rz < limit:
        limit, face = -oz * rz, GROUND
    node = np.uint64(0)
    while node < np.uint64(len(links)):
        x0, x1 = (bounds[node, 0] - ox) * rx, (bounds[node, 3] - ox) * rx
        y0, y1 = (bounds[node, 1] - oy) * ry, (bounds[node, 4] - oy) * ry
        z0, z1 = (bounds[node, 2] - oz) * rz, (bounds[node, 5] - oz) * rz
        enter = max(max(min(x0, x1), min(y0, y1)), max(min(z0, z1), 0.0))
        leave = min(min(max(x0, x1), max(y0, y1)), min(max(z0, z1), limit))
        if enter > leave:
            node = links[node, 0]
            continue
        enter, leave, entered = 0.0, limit, SKY
        for plane in range(links[node, 1], links[node, 2]):
            rate = planes[plane, 0] * dx + planes[plane, 1] * dy + planes[plane, 2] * dz
            height = planes[plane, 0] * ox + planes[plane, 1] * oy + planes[plane, 2] * oz + planes[plane, 3]
            if rate < 0:
                if -height / rate > enter:
                    enter, entered = -height / rate, np.int64(plane)  # type: ignore[assignment]
            elif height > 0:
                leave = -1.0
                break
            elif -height / rate < leave:
                leave = -height / rate
        if entered != SKY and enter < leave:
            limit, face = enter, entered
        node += np.uint64(1)
    return limit, face


@_inlined
def _noise(lattice: NDArray[np.float32], x: float, y: float, z: float) -> float:
    """Smooth value noise in [−1, 1]. The lattice repeats its first layer at the end of each axis."""
    i, j, k = math.floor(x), math.floor(y), math.floor(z)
    u, v, w = x - i, y - j, z - k
    u, v, w = u * u * (3 - 2 * u), v * v * (3 - 2 * v), w * w * (3 - 2 * w)
    i, j, k = i & (LATTICE - 1), j & (LATTICE - 1), k & (LATTICE - 1)
    a = lattice[i, j, k] * (1 - w) + lattice[i, j, k + 1] * w
    b = lattice[i, j + 1, k] * (1 - w) + lattice[i, j + 1, k + 1] * w
    c = lattice[i + 1, j, k] * (1 - w) + lattice[i + 1, j, k + 1] * w
    d = lattice[i + 1, j + 1, k] * (1 - w) + lattice[i + 1, j + 1, k + 1] * w
    return (a + (b - a) * v) * (1 - u) + (c + (d - c) * v) * u


@_kernel
def shade_rows(
    bounds: Floats,
    links: NDArray[np.uint64],
    planes: Floats,
    surfaces: Floats,
    lattice: NDArray[np.float32],
    rays: Floats,
    light: tuple[float, float, float],
    reflectivity: float,
    top: int,
    out: Array,
) -> None:
    """Add each sample's linear RGB to `out`, whose first row is the image's row `top`.

    surfaces: for each plane and then the ground, color, contrast and the nine numbers of the grain.
    rays: for each sample of a pixel, its origin, its direction at pixel (0, 0), and the change per column and row.
    """
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            for sample in range(len(rays)):
                x, y, z = rays[sample, 0, 0], rays[sample, 0, 1], rays[sample, 0, 2]
                dx = rays[sample, 1, 0] + column * rays[sample, 2, 0] + (top + row) * rays[sample, 3, 0]
                dy = rays[sample, 1, 1] + column * rays[sample, 2, 1] + (top + row) * rays[sample, 3, 1]
                dz = rays[sample, 1, 2] + column * rays[sample, 2, 2] + (top + row) * rays[sample, 3, 2]
                weight, gray = 1.0, 0.0
                for bounce in range(_BOUNCES):
                    distance, face = nearest_face(bounds, links, planes, (x, y, z), (dx, dy, dz), _FAR)
                    if face == SKY:
                        gray += weight * _SKY_GRAY
                        break
                    nx, ny, nz = planes[face, 0], planes[face, 1], planes[face, 2]
                    x += distance * dx + _LIFT * nx
                    y += distance * dy + _LIFT * ny
                    z += distance * dz + _LIFT * nz
                    if face == GROUND and dz * dz < _HAZE_SLOPE**2 * (dx * dx + dy * dy):
                        slope = -dz / (_HAZE_SLOPE * math.sqrt(dx * dx + dy * dy))
                        clear = slope * slope * (3 - 2 * slope)
                        gray += weight * (1 - clear) * _SKY_GRAY
                        weight *= clear

                    lx, ly, lz = light[0] - x, light[1] - y, light[2] - z
                    facing = (nx * lx + ny * ly + nz * lz) / math.sqrt(lx * lx + ly * ly + lz * lz)
                    # Skylight favors upward faces and one side, so that two faces in shadow still differ.
                    brightness = _AMBIENT * (0.75 + 0.25 * nz + 0.2 * nx - 0.1 * ny)
                    if facing > 0 and nearest_face(bounds, links, planes, (x, y, z), (lx, ly, lz), 1.0)[1] == SKY:
                        brightness += _DIRECT * facing

                    if surfaces[face, 3] > 0:
                        u = surfaces[face, 4] * x + surfaces[face, 5] * y + surfaces[face, 6] * z
                        v = surfaces[face, 7] * x + surfaces[face, 8] * y + surfaces[face, 9] * z
                        w = surfaces[face, 10] * x + surfaces[face, 11] * y + surfaces[face, 12] * z
                        texture = _noise(lattice, u, v, w) + 0.6 * _noise(lattice, 2.7 * v, 2.7 * w, 2.7 * u)
                        brightness *= 1 + surfaces[face, 3] * texture

                    mirrored = reflectivity if bounce < _BOUNCES - 1 else 0.0
                    for channel in range(3):
                        out[row, column, channel] += weight * (1 - mirrored) * brightness * surfaces[face, channel]
                    if mirrored == 0:
                        break
                    weight *= mirrored
                    along = 2 * (dx * nx + dy * ny + dz * nz)
                    dx, dy, dz = dx - along * nx, dy - along * ny, dz - along * nz
                for channel in range(3):
                    out[row, column, channel] += gray


@_kernel
def label_pixels(bounds: Floats, links: NDArray[np.uint64], planes: Floats, ray: Floats, out: Array) -> None:
    """The plane that each pixel's ray meets, counted from 1; 0 is the ground or the sky."""
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            dx = ray[1, 0] + column * ray[2, 0] + row * ray[3, 0]
            dy = ray[1, 1] + column * ray[2, 1] + row * ray[3, 1]
            dz = ray[1, 2] + column * ray[2, 2] + row * ray[3, 2]
            face = nearest_face(bounds, links, planes, (ray[0, 0], ray[0, 1], ray[0, 2]), (dx, dy, dz), _FAR)[1]
            out[row, column] = max(face + 1, 0)
