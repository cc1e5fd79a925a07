"""The k-means of VLFeat's SLIC. Sums are float32 and in reading order, since they decide when it stops."""

import numpy as np

from visiontest.core.arrays import Array
from visiontest.core.kernels import kernel

_MOST_ROUNDS = 100
# Of all that the energy has fallen so far.
_SETTLED = 1e-5


@kernel()
def _assign(colors: Array, centers: Array, side: int, weight: float, labels: Array) -> float:
    """Give each pixel the nearest center of the four tiles around it. Returns the sum of their distances."""
    rows, columns = centers.shape[:2]
    tiles_left = (2 * np.arange(labels.shape[1]) - side) // (2 * side)
    energy = np.float32(0)
    for y in range(labels.shape[0]):
        tile_above = (2 * y - side) // (2 * side)
        for x in range(labels.shape[1]):
            least, nearest = np.float32(np.inf), 0
            for row in range(max(tile_above, 0), min(tile_above + 2, rows)):
                for column in range(max(tiles_left[x], 0), min(tiles_left[x] + 2, columns)):
                    dx, dy = np.float32(x) - centers[row, column, 0], np.float32(y) - centers[row, column, 1]
                    light, a = colors[y, x, 0] - centers[row, column, 2], colors[y, x, 1] - centers[row, column, 3]
                    b = colors[y, x, 2] - centers[row, column, 4]
                    distance = light * light + a * a + b * b + weight * (dx * dx + dy * dy)
                    if distance < least:
                        least, nearest = distance, row * columns + column
            labels[y, x] = nearest
            energy += least
    return float(energy)


@kernel()
def _move_to_means(colors: Array, labels: Array, centers: Array) -> None:
    sums, sizes = np.zeros((centers.size // 5, 5), np.float32), np.zeros(centers.size // 5, np.int64)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            sizes[label] += 1
            sums[label, 0] += np.float32(x)
            sums[label, 1] += np.float32(y)
            for channel in range(3):
                sums[label, 2 + channel] += colors[y, x, channel]
    for label in range(len(sizes)):
        row, column = divmod(label, centers.shape[1])
        for feature in range(5):
            centers[row, column, feature] = sums[label, feature] / np.float32(max(sizes[label], 1))


def local_k_means(colors: Array, centers: Array, side: int, weight: np.float32) -> Array:
    """Each pixel's tile. `weight` multiplies squared distances in the image."""
    labels, energies = np.empty(colors.shape[:2], np.int32), list[float]()
    for _ in range(_MOST_ROUNDS):
        energies.append(_assign(colors, centers, side, weight, labels))
        if len(energies) > 1 and energies[-2] - energies[-1] < _SETTLED * (energies[0] - energies[-1]):
            break
        _move_to_means(colors, labels, centers)
    return labels
