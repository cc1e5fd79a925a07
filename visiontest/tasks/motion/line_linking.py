"""From an edge map to straight segments: section 3.1 of Shin, Goldgof and Bowyer.

The paper's linker starts only at a pixel with one neighbor and stops at a pixel with several. A staircase
step has several and a closed outline has no start, so steps are removed first and loops are traced too.
"""

import math

import numpy as np
from numpy.typing import NDArray

from visiontest.core.arrays import Array, Floats
from visiontest.core.kernels import kernel

Indices = NDArray[np.int64]

# A turn is measured between the chords to the pixels this far before and after.
_ARM = 5


def line_segments(edges: Array, *, max_turn: float, max_deviation: float, min_length: float) -> Floats:
    """The `(N, 2, 2)` segments of a thin binary edge map."""
    # A chain has at least one pixel for every √2 of its length.
    points, starts = link(edges, min_pixels=max(int(min_length / math.sqrt(2)), 2))
    segments = _fit(points, _straight_pieces(points, starts, math.cos(math.radians(max_turn)), float(max_deviation)))
    lengths = np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1)
    return segments[(lengths >= min_length) & (lengths > 0)]


def link(edges: Array, *, min_pixels: int = 2) -> tuple[Floats, Indices]:
    """Chains of `(x, y)` pixels between ends and junctions; chain `i` is `points[starts[i]:starts[i + 1]]`."""
    height, width = edges.shape
    padded = np.zeros((height + 2, width + 2), bool)
    padded[1:-1, 1:-1] = edges
    stride = width + 2
    # Counterclockwise from the east, so the even ones share a side with the pixel.
    ring = np.array([1, 1 - stride, -stride, -1 - stride, -1, stride - 1, stride, stride + 1], np.int64)
    pixels = np.flatnonzero(padded).astype(np.int64, copy=False)
    flat = padded.view(np.uint8).ravel()
    _remove_steps(flat, pixels, ring)
    order, starts = np.empty(len(pixels), np.int64), np.zeros(len(pixels) + 1, np.int64)
    count = _trace(flat, pixels, ring, min_pixels, order, starts)
    rows, columns = np.divmod(order[: starts[count]], stride)
    return np.column_stack([columns - 1.0, rows - 1.0]), starts[: count + 1]


@kernel()
def _remove_steps(flat: NDArray[np.uint8], pixels: Indices, ring: Indices) -> None:
    """Clear each pixel at the corner of two side neighbors, unless that would cut a chain or open a hole."""
    for pixel in pixels:
        corner, branches = False, 0
        for k in range(0, 8, 2):
            side, diagonal = flat[pixel + ring[k]], flat[pixel + ring[k + 1]]
            next_side = flat[pixel + ring[(k + 2) % 8]]
            if side and next_side:
                corner = True
            if not side and (diagonal or next_side):  # Yokoi's connectivity number
                branches += 1
        if corner and branches == 1:
            flat[pixel] = 0


@kernel()
def _trace(
    flat: NDArray[np.uint8], pixels: Indices, ring: Indices, min_pixels: int, order: Indices, starts: Indices
) -> int:
    """Fill `order` and `starts`, and return the number of chains. Junction pixels belong to no chain."""
    free, spent = 1, 2
    for pixel in pixels:
        if flat[pixel]:
            neighbors = 0
            for step in ring:
                neighbors += flat[pixel + step] != 0
            if neighbors > 2:
                flat[pixel] = spent
    count = 0
    # Open chains first, from their ends; what is then left lies on loops.
    for most_neighbors in range(1, 3):
        for pixel in pixels:
            if flat[pixel] != free:
                continue
            neighbors = 0
            for step in ring:
                neighbors += flat[pixel + step] == free
            if neighbors > most_neighbors:
                continue
            end, current = starts[count], pixel
            while current >= 0:
                order[end], flat[current] = current, spent
                end += 1
                following = -1
                for step in ring:
                    if flat[current + step] == free:
                        following = current + step
                current = following
            if end - starts[count] >= min_pixels:
                count += 1
                starts[count] = end
    return count


@kernel()
def _turn_cosine(points: Floats, i: int) -> float:
    ax, ay = points[i, 0] - points[i - _ARM, 0], points[i, 1] - points[i - _ARM, 1]
    bx, by = points[i + _ARM, 0] - points[i, 0], points[i + _ARM, 1] - points[i, 1]
    return (ax * bx + ay * by) / math.sqrt((ax * ax + ay * ay) * (bx * bx + by * by))


@kernel()
def _split_point(points: Floats, first: int, last: int, min_cosine: float, max_deviation: float) -> int:
    """Where to cut: at the sharpest turn over the limit, else at the pixel farthest from the chord; or -1."""
    cut, sharpest = -1, min_cosine - 1e-9
    for i in range(first + _ARM, last - _ARM + 1):
        cosine = _turn_cosine(points, i)
        if cosine < sharpest:
            cut, sharpest = i, cosine
    if cut >= 0:
        return cut
    dx, dy = points[last, 0] - points[first, 0], points[last, 1] - points[first, 1]
    farthest = max_deviation**2
    for i in range(first + 1, last):
        x, y = points[i, 0] - points[first, 0], points[i, 1] - points[first, 1]
        # To the chord as a segment, so that a loop, whose ends touch, is cut at its far corner.
        along = min(max((x * dx + y * dy) / (dx * dx + dy * dy), 0.0), 1.0)
        distance = (x - along * dx) ** 2 + (y - along * dy) ** 2
        if distance >= farthest:
            cut, farthest = i, distance
    return cut


@kernel()
def _straight_pieces(points: Floats, starts: Indices, min_cosine: float, max_deviation: float) -> Indices:
    """The first and last pixel of each piece."""
    pieces = np.empty((len(points), 2), np.int64)
    count = len(starts) - 1
    for chain in range(count):
        pieces[chain, 0], pieces[chain, 1] = starts[chain], starts[chain + 1] - 1
    done = 0
    while done < count:
        cut = _split_point(points, pieces[done, 0], pieces[done, 1], min_cosine, max_deviation)
        if cut < 0:
            done += 1
        else:
            pieces[count, 0], pieces[count, 1] = cut, pieces[done, 1]
            pieces[done, 1] = cut
            count += 1
    return pieces[:count]


def _fit(points: Floats, pieces: Indices) -> Floats:
    """Each piece's total least squares line, between the projections of its end pixels."""
    x, y = points.T
    sums = np.zeros((5, len(points) + 1))
    np.cumsum([x, y, x * x, x * y, y * y], axis=1, out=sums[:, 1:])  # whole numbers, so exact
    first, last = pieces.T
    mx, my, xx, xy, yy = (sums[:, last + 1] - sums[:, first]) / (last + 1 - first)
    angle = np.arctan2(2 * (xy - mx * my), (xx - mx * mx) - (yy - my * my)) / 2
    center = np.column_stack([mx, my])[:, None]
    direction = np.column_stack([np.cos(angle), np.sin(angle)])[:, None]
    return center + ((points[pieces] - center) * direction).sum(axis=2, keepdims=True) * direction
