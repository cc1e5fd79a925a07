"""Which true line each detected segment shows: section 3.1 of Shin, Goldgof and Bowyer."""

import numpy as np

from visiontest.core.arrays import Floats, Indices

_ROUNDING = 1e-9


def match_segments(detected: Floats, true: Floats, *, max_distance: float, min_overlap: float) -> Indices:
    """For each of the `(N, 2, 2)` detections its row of `true`, or -1 where it matches none or several.

    A row of NaN is a hidden line. One true line may be matched by several fragments.
    """
    along = detected[:, 1] - detected[:, 0]
    normals = along[:, ::-1] * [1, -1] / np.linalg.norm(along, axis=1, keepdims=True)
    offsets = (normals * detected[:, 0]).sum(axis=1, keepdims=True)
    distances = np.abs(normals @ true[:, 0].T - offsets) + np.abs(normals @ true[:, 1].T - offsets)
    found, line = np.nonzero(distances < max_distance)
    low, high = _span(detected[found], on=true[line])
    inside = (low >= -_ROUNDING) & (high <= 1 + _ROUNDING)
    overlap = np.minimum(_covered(low, high), _covered(*_span(true[line], on=detected[found])))
    kept = inside | (overlap >= min_overlap - _ROUNDING)
    found, line = found[kept], line[kept]
    matches = np.full(len(detected), -1)
    matches[found] = line
    matches[np.bincount(found, minlength=len(detected)) > 1] = -1
    return matches


def _span(segments: Floats, *, on: Floats) -> tuple[Floats, Floats]:
    """The ends of each segment's projection, where `on` runs from 0 to 1."""
    along = on[:, 1:] - on[:, :1]
    places = ((segments - on[:, :1]) * along).sum(axis=2) / (along * along).sum(axis=2)
    return places.min(axis=1), places.max(axis=1)


def _covered(low: Floats, high: Floats) -> Floats:
    return np.minimum(high, 1) - np.maximum(low, 0)
