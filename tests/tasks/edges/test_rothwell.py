"""Rothwell's steps, against worked cases and a plain second implementation."""

import numpy as np
import pytest
from scipy import ndimage

import visiontest as vt
from visiontest.tasks.edges.algorithms.rothwell import nearest_seeds, thin_weakest_first, threshold_surface

EIGHT = np.ones((3, 3), dtype=bool)
Y, X = np.mgrid[:60, :80]


def plainly_thinned(region, strength):
    """Remove each pixel whose removal leaves the counts of parts and holes in its 3×3 window as they are."""
    region = region.copy()

    def removable(y, x):
        around = region[y - 1 : y + 2, x - 1 : x + 2].copy()
        around[1, 1] = False
        outside = ~around
        outside[1, 1] = False
        beside = set(ndimage.label(outside)[0][[0, 1, 1, 2], [1, 0, 2, 1]]) - {0}
        return around.sum() > 1 and ndimage.label(around, EIGHT)[1] == 1 and len(beside) == 1

    before = None
    while before != region.sum():
        before = region.sum()
        for pixel in sorted(map(tuple, np.argwhere(region)), key=lambda pixel: strength[pixel]):
            region[pixel] = not removable(*pixel)
    return region


@pytest.mark.parametrize("seed", range(5))
def test_thinning_equals_plain_rounds_from_the_weakest_pixel_up(seed):
    rng = np.random.default_rng(seed)
    region, strength = np.pad(rng.random((11, 13)) < 0.7 + seed / 15, 1), rng.integers(0, 40, (13, 15)) / 4
    thinned = thin_weakest_first(region, strength, first_of_ties=region)
    assert thinned.sum() < 0.8 * region.sum()
    assert np.array_equal(thinned, plainly_thinned(region, strength))


def test_the_surface_is_linear_between_the_levels_of_the_seeds_on_either_side():
    seeds = np.zeros((12, 12))
    seeds[5, 2], seeds[5, 8], seeds[5, 11] = 12, 80, 999
    # Half of 12 is under the threshold, so the first level is 10. The third seed is never the nearest.
    surface = threshold_surface(nearest_seeds(seeds), threshold=10, alpha=0.5)
    assert surface[5, :9] == pytest.approx([10, 10, 10, 15, 20, 25, 30, 35, 40])
    near, far = 4 + 3, 4 + 3 * 3
    assert surface[6, 4] == pytest.approx((10 * far + 40 * near) / (near + far))


def test_the_threshold_is_a_floor():
    """Steps of 60 and 25 gray levels have gradients of 38 and 16. The South Florida program marks only the first."""
    steps = (50 + 60 * (X >= 30) + 25 * (X >= 60)).astype(np.uint8)
    detector = vt.algorithms.rothwell(sigma=1, alpha=0.3)
    assert np.flatnonzero(detector(steps, threshold=25)[30]).tolist() == [30]
    assert np.flatnonzero(detector(steps, threshold=15)[30]).tolist() == [30, 60]


def test_the_three_arms_of_a_junction_are_joined():
    junction = np.where(Y < 30, 220, np.where(X < 40, 40, 90)).astype(np.uint8)
    edges = vt.algorithms.rothwell(sigma=2, threshold=5, alpha=0.6)(junction)
    ends = np.argwhere(edges & (ndimage.convolve(edges.astype(int), EIGHT) == 2))
    assert ndimage.label(edges, EIGHT)[1] == 1
    near = np.abs(ends[:, None] - [(29.5, 1), (29.5, 78), (58, 39.5)]).max(axis=2) < 3
    assert near.any(axis=0).all(), "every arm reaches the border"
    assert near.any(axis=1).all(), "no spur ends anywhere else"
