import numpy as np
import pytest

import visiontest as vt


def _mosaics(seed, count=3, shape=(60, 80)):
    """Slightly noisy Voronoi cells of distinct colors, with the cells as truth."""
    rng = np.random.default_rng(seed)
    pixels = np.moveaxis(np.indices(shape), 0, -1)
    palette = np.array([[r, g, b] for r in (50, 210) for g in (50, 210) for b in (50, 210)])
    images, truths = [], []
    for _ in range(count):
        sites = rng.uniform((0, 0), shape, (6, 2))
        cells = np.linalg.norm(pixels[:, :, None] - sites, axis=-1).argmin(axis=-1)
        images.append((rng.permutation(palette)[cells] + rng.integers(-8, 9, (*shape, 3))).astype(np.uint8))
        truths.append([cells])
    return vt.datasets.from_arrays(images, ids="abcdefgh"[:count], truth={"segmentations": truths})


@pytest.fixture(scope="session")
def mosaics():
    return _mosaics(0)


@pytest.fixture(scope="session")
def other_mosaics():
    return _mosaics(1, count=2)


@pytest.fixture(scope="session")
def by_color():
    """Finds the mosaics' cells exactly, from each pixel alone, so it follows any rearrangement of pixels."""
    return lambda image: (image > 128) @ np.array([1, 2, 4])


@pytest.fixture(scope="session")
def strips():
    def vertical_strips(image, n_segments):
        height, width = image.shape[:2]
        return np.tile(np.arange(width) * n_segments // width, (height, 1))

    return vertical_strips


@pytest.fixture(scope="session")
def squares():
    """Takes no count: `side` controls it."""

    def tiles(image, side=10):
        rows, columns = np.indices(image.shape[:2]) // side
        return rows * 1000 + columns

    return tiles
