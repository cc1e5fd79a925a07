"""A homography from matches of which some are wrong: Fischler and Bolles's RANSAC, refined by least squares."""

import numpy as np

from visiontest.core.arrays import Floats
from visiontest.core.seeds import rng_for

_THRESHOLD = 3.0
_BATCH, _MOST_SAMPLES = 32, 4096
# Sampling stops once a sample of four right matches has been missed with no more than this chance.
_RISK = 1e-4
_REFINEMENTS = 4


def transfer_errors(matrices: Floats, matches: Floats) -> Floats:
    """How far each match's second point lies from where a homography, or each of a stack, takes its first."""
    return np.sqrt(_squared_errors(matrices, matches))


def fit_homography(matches: Floats) -> Floats | None:
    """None where no four matches define one. The same matches give the same answer, in any order."""
    matches = matches[np.lexsort(matches.T)]
    matches = matches[np.diff(matches, axis=0, prepend=np.nan).any(axis=1)]  # without repeats
    if len(matches) < 4:
        return None
    rng, best, least_cost, inliers = rng_for(0, "ransac"), None, np.inf, 0
    for drawn in range(0, _MOST_SAMPLES, _BATCH):
        # Of very few matches, most samples repeat one.
        chance = np.prod(np.maximum(inliers - np.arange(4), 0) / len(matches))
        if (1 - chance) ** drawn < _RISK:
            break
        candidates = _through_four(matches[rng.integers(len(matches), size=(_BATCH, 4))])
        if not len(candidates):
            continue
        # Four noisy points say little, so each batch's best is refined before it is compared.
        refined = _refined(candidates[_costs(candidates, matches).argmin()], matches)
        if (cost := _costs(refined, matches)) < least_cost:
            best, least_cost = refined, float(cost)
            inliers = int(np.count_nonzero(transfer_errors(best, matches) <= _THRESHOLD))
    return best


def _refined(matrix: Floats, matches: Floats) -> Floats:
    fitted = np.zeros(len(matches), bool)
    for _ in range(_REFINEMENTS):
        kept = transfer_errors(matrix, matches) <= _THRESHOLD
        if kept.sum() <= 4 or np.array_equal(kept, fitted):
            break
        matrix, fitted = _least_squares(matches[kept]), kept
    return matrix


def _squared_errors(matrices: Floats, matches: Floats) -> Floats:
    with np.errstate(all="ignore"):
        x, y, depth = np.moveaxis(matrices @ _homogeneous(matches[:, :2]).T, -2, 0)
        # A point that goes to infinity gives NaN.
        return np.fmin((x / depth - matches[:, 2]) ** 2 + (y / depth - matches[:, 3]) ** 2, np.inf)


def _costs(matrices: Floats, matches: Floats) -> Floats:
    """Torr and Zisserman's: an inlier costs its squared error, and an outlier the threshold's."""
    return np.minimum(_squared_errors(matrices, matches), _THRESHOLD**2).sum(axis=-1)


def _through_four(samples: Floats) -> Floats:
    """The homography of each sample that has no three points in a line, and is not folded over."""
    source, target = _homogeneous(samples[..., :2]), _homogeneous(samples[..., 2:])
    # Each row is the line through two of the first three points.
    source_lines, target_lines = (np.cross(p[:, [1, 2, 0]], p[:, [2, 0, 1]]) for p in (source, target))
    source_areas, target_areas = source_lines @ source[:, 3, :, None], target_lines @ target[:, 3, :, None]
    last_areas = (source_lines[:, 0] * source[:, 0]).sum(axis=1) * (target_lines[:, 0] * target[:, 0]).sum(axis=1)
    usable = ((source_areas * target_areas)[..., 0] * np.sign(last_areas)[:, None] > 1e-6).all(axis=1)
    weighted = target[usable, :3] * target_areas[usable] / source_areas[usable]
    return weighted.swapaxes(1, 2) @ source_lines[usable]


def _least_squares(matches: Floats) -> Floats:
    """Hartley's normalized direct linear transform."""
    first, second = _normalizing(matches[:, :2]), _normalizing(matches[:, 2:])
    source, target = _homogeneous(matches[:, :2]) @ first.T, _homogeneous(matches[:, 2:]) @ second.T
    zeros = np.zeros_like(source)
    equations = np.block([[source, zeros, -target[:, :1] * source], [zeros, source, -target[:, 1:2] * source]])
    solution = np.linalg.eigh(equations.T @ equations)[1][:, 0]
    return np.linalg.inv(second) @ solution.reshape(3, 3) @ first


def _normalizing(points: Floats) -> Floats:
    center = points.mean(axis=0)
    scale = 1 / (float(np.std(points - center)) or 1)
    return np.array([[scale, 0, -scale * center[0]], [0, scale, -scale * center[1]], [0, 0, 1]])


def _homogeneous(points: Floats) -> Floats:
    return np.concatenate([points, np.ones((*points.shape[:-1], 1))], axis=-1)
