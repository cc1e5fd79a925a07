"""The inner loops of the shape context."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Values = NDArray[np.float64]

_STEPS_PER_PIXEL = 1e6
_ROOT_3 = 3**0.5


@njit(cache=True)
def count_into_bins(points: Values, diameter: float, counts: Values) -> None:
    """Sectors run from the x axis toward the y axis. A bin holds its first side and its inner edge."""
    innermost = (diameter * _STEPS_PER_PIXEL / 16) ** 2
    for i in range(len(points)):
        for j in range(i):
            # Pixels lie exactly on the edges of bins, and a shift by 1/3 would tip them over by a rounding error.
            x = np.rint((points[j, 0] - points[i, 0]) * _STEPS_PER_PIXEL)
            y = np.rint((points[j, 1] - points[i, 1]) * _STEPS_PER_PIXEL)
            squared = x * x + y * y
            ring = 0
            for factor in (1.0, 4.0, 16.0, 64.0):
                ring += squared >= innermost * factor
            sector = 0
            if y < 0 or (y == 0 and x < 0):
                x, y, sector = -x, -y, 6
            if x <= 0:
                x, y, sector = y, -x, sector + 3
            sector += (y * _ROOT_3 > x) + (y > x * _ROOT_3)
            counts[12 * ring + sector, i] += 1
            counts[12 * ring + (sector + 6) % 12 if squared else sector, j] += 1


@njit(cache=True, error_model="numpy")
def shape_cost(query: Values, reference: Values, bound: float) -> float:
    """The sum of each query column's least χ² to a reference column. Past `bound`, an estimate of it.

    ½ Σ (a - b)² / (a + b) = ½ Σ (a + b) - 2 Σ ab / (a + b). The first sum is the same for every reference point, and
    the second needs only the bins that the query point fills, so it is the second that is searched.
    """
    count, candidates = query.shape[1], reference.shape[1]
    overlap = np.empty(candidates)
    total = 0.0
    for i in range(count):
        for j in range(candidates):
            overlap[j] = 0.0
        for k in range(len(query)):
            a = query[k, i]
            if a > 0:
                for j in range(candidates):
                    overlap[j] += a * reference[k, j] / (a + reference[k, j])
        best, most = 0, overlap[0]
        for j in range(candidates):
            if overlap[j] > most:
                best, most = j, overlap[j]
        for k in range(len(query)):
            a, b = query[k, i], reference[k, best]
            total += 0.5 * (a - b) * (a - b) / (a + b + 1e-300)
        if total > bound:
            return total * (count / (i + 1))
    return total
