"""The inner loops of the shape context.

They allocate nothing and call no `min` or `max`, each of which Numba would compile too, on every fresh CI machine.
"""

import numpy as np
from numba import uintp
from numpy.typing import NDArray

from visiontest.core.arrays import Array, Floats
from visiontest.core.kernels import kernel

Values = Floats
Counts = NDArray[np.float32]

_STEPS_PER_PIXEL = 1e6
_ROOT_3 = 3**0.5
# Well above what single precision can lose in a sum of 60 positive terms.
_NEARLY = np.float32(1 - 2e-5)


@kernel()
def count_into_bins(points: Values, diameter: float, counts: Counts) -> None:
    """Sectors run from the x axis toward the y axis. A bin holds its first side and its inner edge."""
    radius = diameter * _STEPS_PER_PIXEL / 16
    innermost = radius * radius
    for i in range(len(points)):
        for j in range(i):
            # Pixels lie exactly on the edges of bins, and a shift by 1/3 would tip them over by a rounding error.
            x = np.rint((points[j, 0] - points[i, 0]) * _STEPS_PER_PIXEL)
            y = np.rint((points[j, 1] - points[i, 1]) * _STEPS_PER_PIXEL)
            squared = x * x + y * y
            ring = (squared >= innermost) + (squared >= innermost * 4) + (squared >= innermost * 16)
            ring += squared >= innermost * 64
            sector = 0
            if y < 0 or (y == 0 and x < 0):
                x, y, sector = -x, -y, 6
            if x <= 0:
                x, y, sector = y, -x, sector + 3
            sector += (y * _ROOT_3 > x) + (y > x * _ROOT_3)
            counts[12 * ring + sector, i] += 1
            counts[12 * ring + (sector + 6) % 12 if squared else sector, j] += 1


@kernel(error_model="numpy", fastmath={"contract"})
def shape_cost(query: Counts, reference: Counts, normalize: bool, bound: float, overlap: Counts, bits: Array) -> float:
    """The sum of each query column's least χ² to a reference column. Past `bound`, an estimate of it.

    ½ Σ (a - b)² / (a + b) = ½ Σ (a + b) - 2 Σ ab / (a + b). The first sum is the same for every reference point, and
    the second, the overlap, needs only the bins that the query point fills. So the overlap is searched, in single
    precision, and χ² is computed in full for the points that come near its maximum.

    `overlap` is scratch, with room for each reference point, each bin and two more. `bits` is the same memory as
    integers, which lie in the same order as the numbers and are quicker to find the greatest of.
    """
    count, candidates = query.shape[1], reference.shape[1]
    # The query is scaled to the reference's counts, and the result from there.
    weight, unit = (candidates / count, 1 / candidates) if normalize else (1.0, 1.0)
    filled = bits[candidates + 1 :]
    total = 0.0
    for i in range(count):
        used = 0
        for k in range(len(query)):
            filled[used] = k
            used += query[k, i] > 0
        for j in range(candidates):
            overlap[j] = 0
        for pair in range(0, used, 2):
            # Two bins share a division. An odd one out is taken twice at half weight.
            k, m = uintp(filled[pair]), uintp(filled[pair + 1 if pair + 1 < used else pair])
            a, c = np.float32(query[k, i] * weight), np.float32(query[m, i] * weight)
            share = np.float32(0.5 if k == m else 1)
            for j in range(uintp(candidates)):
                b, d = reference[k, j], reference[m, j]
                overlap[j] += (share * a * b * (c + d) + share * c * d * (a + b)) / ((a + b) * (c + d))
        greatest = np.int32(0)
        for j in range(candidates):
            greatest = bits[j] if bits[j] > greatest else greatest
        bits[candidates] = greatest
        enough, least = overlap[candidates] * _NEARLY, np.inf
        for j in range(candidates):
            if overlap[j] >= enough:
                cost = 0.0
                for row in range(len(query)):
                    x, y = query[row, i] * weight, np.float64(reference[row, j])
                    cost += (x - y) * (x - y) / (x + y + 1e-300)
                least = cost if cost < least else least
        total += 0.5 * unit * least
        if total > bound:
            return total * (count / (i + 1))
    return total
