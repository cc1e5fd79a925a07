"""Gating a shape descriptor on its bull's-eye score, on MPEG-7's 1,400 shapes and on the built-in silhouettes."""

import math

import numpy as np
import pytest

import visiontest as vt


def fourier_descriptor(contour, harmonics=12):
    """The spectrum of the distance to the centroid, which does not change with place, size or angle."""
    radii = np.hypot(*(contour - contour.mean(axis=0)).T)
    spectrum = np.abs(np.fft.rfft(radii))
    return tuple(np.sqrt(spectrum[1 : harmonics + 1] / spectrum[0]).tolist())


fourier = vt.Matcher(describe=fourier_descriptor, distance=math.dist, name="Fourier")
elongation = vt.Matcher(describe=lambda contour: fourier_descriptor(contour, 2), distance=math.dist, name="elongation")


def test_bulls_eye_on_mpeg7(real_data):
    shapes = vt.datasets.mpeg7(real_data("mpeg7"))
    result = vt.evaluate.retrieval({"Fourier": fourier, "elongation": elongation}, shapes, input="points")

    vt.assert_at_least(result.select(algorithm="Fourier"), "bulls_eye", 0.65)
    vt.assert_outperforms(result, "bulls_eye", better="Fourier", worse="elongation")
    with pytest.raises(AssertionError, match="bulls_eye"):
        vt.assert_at_least(result.select(algorithm="elongation"), "bulls_eye", 0.65)


def test_queries_with_missing_contour(silhouettes):
    result = vt.evaluate.retrieval(
        fourier, silhouettes, queries=silhouettes.sample(60), degradations={"depletion": [1, 0.75, 0.5, 0.25]}
    )

    vt.assert_at_least(result.select(retained=1), "precision@10", 0.9)
    vt.assert_monotonic(result, "average_precision", over="retained", increasing=True)
