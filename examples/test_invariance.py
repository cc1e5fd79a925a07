"""Invariances, each stated in a line. Add --html=report.html --self-contained-html to see the counterexamples."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import ndimage
from scipy.spatial.distance import pdist

import visiontest as vt


def distance_quantiles(points):
    return np.quantile(pdist(points), [0.1, 0.5, 0.9])


def gradient_magnitude(image):
    return ndimage.gaussian_gradient_magnitude(np.atleast_3d(image).mean(axis=2), sigma=1.5)


def test_my_descriptor_ignores_where_a_shape_lies():
    vt.assert_isometry_invariant(distance_quantiles, kind="descriptor")


def test_distance_multiset_knows_a_moved_part(silhouettes):
    vt.assert_subset_invariant(vt.algorithms.distance_multiset(), silhouettes, max_examples=25)


def test_gradients_move_with_the_image(photos):
    vt.assert_equivariant(gradient_magnitude, photos, max_examples=15)


@vt.checks(
    {"distance multiset": vt.algorithms.distance_multiset(), "shape context": vt.algorithms.shape_context()},
    include=["subset"],
    expected_failures={
        "shape context": {
            "rotation": "its angles are measured from the x axis",
            "reflection": "its angles run one way round",
            "subset": "every point's histogram counts all the other points",
        }
    },
)
def test_shape_distances(check):
    check()


@pytest.mark.xfail(reason="a forward difference lies half a pixel to one side", raises=AssertionError, strict=True)
def test_forward_differences_move_with_the_image():
    vt.assert_equivariant(lambda image: np.diff(image > 127, axis=1, append=False), rotation=False)


@settings(deadline=None, max_examples=25)
@given(data=st.data(), transform=vt.strategies.similarities())
def test_a_property_of_my_own(silhouettes, data, transform):
    contour = vt.degradations.contour_of(data.draw(vt.strategies.items(silhouettes)))
    ratios = distance_quantiles(transform(contour)) / distance_quantiles(contour)
    assert ratios == pytest.approx(ratios[0])
