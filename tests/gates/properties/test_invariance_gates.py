"""Expected messages are worked by hand on the smallest shape, the triangle (0, 0), (10, 0), (0, 20)."""

import dataclasses
from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import visiontest as vt

TRIANGLE = "a = [(0, 0), (10, 0), (0, 20)]"
descriptor = partial(vt.assert_isometry_invariant, kind="descriptor", max_examples=40)
of_images = partial(descriptor, input="images", max_examples=15)


def width(points):
    return np.ptp(points[:, 0])


def diameter(points):
    return pdist(points).max()


def diameter_gap(a, b):
    return abs(diameter(a) - diameter(b))


def test_a_failure_gives_the_transform_both_values_and_the_shape(disproof):
    lines = disproof(descriptor, width).splitlines()
    assert lines[0] == "width is unchanged by rotation, reflection and translation: Disproved by rotation by 90°."
    assert lines[1].startswith("  f(a) = 10, but f(φ(a)) = 20;")
    assert lines[2] == f"  {TRIANGLE}"
    assert lines[3].endswith("example={'transform': vt.Transform.rotation(90), 'a': [[0, 0], [10, 0], [0, 20]]})")


def test_the_example_passes_once_the_fault_is_mended():
    example = {"transform": vt.Transform.rotation(90), "a": [[0, 0], [10, 0], [0, 20]]}
    with pytest.raises(AssertionError, match="rotation by 90°"):
        descriptor(width, example=example)
    descriptor(diameter, example=example)


def test_the_distance_multiset_has_both_properties(silhouettes, outcomes):
    for gate in (vt.assert_isometry_invariant, vt.assert_subset_invariant):
        gate(vt.algorithms.distance_multiset(), max_examples=40)
        gate(vt.algorithms.distance_multiset(), silhouettes, max_examples=4)
    assert [outcome.passed for outcome in outcomes] == [True] * 4


def test_shape_context_ignores_translations_and_not_rotations(disproof, silhouettes):
    context = vt.algorithms.shape_context()
    vt.assert_isometry_invariant(context, rotation=False, reflection=False)
    vt.assert_isometry_invariant(context, silhouettes, transforms=vt.Transform.translation(1 / 3, 0), max_examples=5)
    assert "Disproved by rotation by 90°" in disproof(vt.assert_isometry_invariant, context)
    assert "a = item 'hammer-1'" in disproof(vt.assert_isometry_invariant, context, silhouettes)


@pytest.mark.slow
def test_bins_without_rounding_are_caught_by_a_fractional_shift(disproof):
    def offsets(points):
        return np.bincount((np.abs(points[:, :1] - points[:, 0]) // 10).astype(int).ravel(), minlength=12)

    descriptor(offsets, rotation=False, reflection=False, lossless=True)
    assert "translation" in disproof(descriptor, offsets, rotation=False, reflection=False, max_examples=100)


def test_each_argument_of_a_distance_is_moved(disproof):
    assert "d(φ(a), b)" in disproof(vt.assert_isometry_invariant, lambda a, b: width(a) + diameter(b))
    assert "d(a, φ(b))" in disproof(vt.assert_isometry_invariant, lambda a, b: diameter(a) + width(b))
    assert "d(π(a), b)" in disproof(vt.assert_order_invariant, lambda a, b: a[0, 0] + diameter(b))
    assert "d(b, π(a))" in disproof(vt.assert_order_invariant, lambda a, b: diameter(a) + b[0, 0])


def test_options_choose_the_group(disproof):
    descriptor(width, rotation=False)
    assert "Disproved by scaling by 2." in disproof(descriptor, diameter, scale=True)
    descriptor(lambda points: pdist(points) / diameter(points), scale=(0.1, 10))
    descriptor(lambda points: np.ptp(points, axis=0).sum(), lossless=True)
    assert "scaling by (" in disproof(descriptor, diameter, transforms=vt.strategies.affine_transforms(scale=(1, 1)))


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_verdict_does_not_depend_on_the_unit(disproof, planted, unit):
    vt.assert_isometry_invariant(lambda a, b: unit * diameter_gap(a, b), max_examples=40)
    vt.assert_subset_invariant(lambda a, b: unit * planted.missing_distances(a, b), max_examples=20)
    assert "rotation by 90°" in disproof(descriptor, lambda points: unit * planted.depends_on_angle(points))


def test_the_tolerance_is_a_share_of_the_value(planted):
    descriptor(planted.depends_on_angle, tolerance=0.03)
    with pytest.raises(AssertionError):
        descriptor(planted.depends_on_angle, tolerance=0.003)


def test_a_single_shape_is_measured_against_an_altered_one(disproof):
    shape = [[0, 0], [3, 1], [1, 7], [5, 5]]
    vt.assert_isometry_invariant(diameter_gap, [shape], max_examples=20)
    assert "(5, 5)" in disproof(vt.assert_isometry_invariant, lambda a, b: abs(width(a) - width(b)), [shape])


def test_nested_outputs_are_compared_part_by_part(disproof):
    @dataclasses.dataclass
    class Description:
        name: str
        sizes: dict

    def describe(points, second):
        return Description("shape", {"both": (diameter(points), np.array([1e-5 * second(points)]))})

    descriptor(partial(describe, second=diameter))
    assert "f(a).sizes['both'][1][0] = 0.0001, but" in disproof(descriptor, partial(describe, second=width))
    assert "f(a).shape = (2,), but f(φ(a)).shape = (3,)" in disproof(
        descriptor, lambda points: np.ones(2 + (width(points) > 15))
    )


def test_a_classifiers_labels_must_be_equal(disproof):
    classifier = partial(descriptor, kind="classifier")
    classifier(lambda points: "large" if len(points) > 6 else "small")
    assert "f(a) = 'tall', but f(φ(a)) = 'wide'" in disproof(classifier, lambda p: "wide" if width(p) > 15 else "tall")
    assert "1000000, but f(φ(a)) = 1000001" in disproof(classifier, lambda p: 10**6 + int(width(p) > 15))


def test_a_matcher_and_a_fitted_model_take_one_input(disproof):
    class Model:
        def predict(self, shapes):
            return [int(width(shape) > 15) for shape in shapes]

    assert "f(a) = 0, but f(φ(a)) = 1" in disproof(descriptor, Model(), kind="classifier")
    assert "f(a) = 10, but" in disproof(descriptor, vt.Matcher(describe=width, distance=min))


@pytest.mark.parametrize(
    "gate",
    [vt.assert_isometry_invariant, vt.assert_subset_invariant, vt.assert_order_invariant],
    ids=lambda g: g.__name__,
)
def test_a_constant_proves_nothing(gate):
    with pytest.raises(AssertionError, match=r"returned 0\.0 for every input"):
        gate(lambda a, b: 0, max_examples=10)


def test_a_constant_passes_where_it_is_allowed_or_right(silhouettes, outcomes):
    descriptor(lambda points: 1, allow_constant=True, max_examples=5)
    descriptor(lambda points: "hammer", silhouettes[:3], kind="classifier", max_examples=5)
    assert [outcome.passed for outcome in outcomes] == [True, True]


def test_image_descriptors_see_the_whole_image_before_and_after(photos, disproof):
    small = [item.image[::8, ::8] for item in photos]
    of_images(np.mean, small)
    of_images(lambda image: (image < 128).sum(), [255 - i.image for i in vt.datasets.silhouettes()[::200]])
    assert "Disproved by rotation by 90°" in disproof(of_images, lambda image: image.mean(axis=0).std(), small)
    assert "'a': 'npy:" in disproof(of_images, lambda image: image.mean(axis=0).std())


@pytest.mark.slow
def test_resampled_images_have_their_own_tolerance(disproof):
    def energy(image):
        return (image.astype(float) ** 2).sum()

    of_images(energy, tolerance=1e-12)
    of_images(energy, lossless=True, resampled_tolerance=0)
    assert "Disproved" in disproof(of_images, energy, resampled_tolerance=1e-4)


def test_without_padding_images_keep_their_size():
    shapes = set()
    of_images(lambda image: shapes.add(image.shape) or image.mean(), pad=False, rotation=False, translation=False)
    assert shapes == {(96, 128)}


@pytest.mark.slow
def test_the_seventh_hu_moment_changes_sign_in_a_mirror(planted, disproof):
    of_images(planted.hu_of_image, reflection=False)
    assert "left-right flip.\n  f(a)[6] = " in disproof(of_images, planted.hu_of_image, max_examples=50)


def test_both_cases_of_the_subset_proposition_are_tried(planted, disproof):
    def with_penalty(a, b, moved):
        return planted.missing_distances(a, b) + ((a, b)[moved].min() < 0)

    assert "(case 1)" in disproof(vt.assert_subset_invariant, partial(with_penalty, moved=1))
    assert "(case 2)" in disproof(vt.assert_subset_invariant, partial(with_penalty, moved=0))


def test_a_subset_may_stay_in_place(disproof):
    def nearest(part, whole):
        return np.linalg.norm(part[:, None] - whole, axis=2).min(axis=1).max()

    in_place = partial(vt.assert_subset_invariant, rotation=False, reflection=False, translation=False, max_examples=40)
    in_place(nearest)
    assert "keeping 3 of a's 4 points as c." in disproof(in_place, lambda part, whole: nearest(whole, part))
    assert "keeping 1 of a's 3 points" in disproof(in_place, lambda part, whole: nearest(whole, part), min_points=1)


def test_a_contours_order_is_its_start_and_direction(disproof):
    def area(contour):
        x, y = contour.T
        return (y @ np.roll(x, -1) - x @ np.roll(y, -1)) / 2

    order = partial(vt.assert_order_invariant, kind="descriptor", max_examples=40)
    order(lambda contour: abs(area(contour)), input="contours")
    assert "f(a) = 5000, but f(π(a)) = -5000" in disproof(order, area, input="contours")
    assert "swapping points" in disproof(order, lambda contour: abs(area(contour)))


def test_items_given_as_points_are_used_as_they_are(disproof):
    dataset = vt.datasets.from_arrays(truth={"points": [[[0, 0], [0.5, 0], [0, 0.25]]] * 2}, ids=["it's", "b"])
    assert "f(a) = 0.5, but f(φ(a)) = 0.25" in disproof(descriptor, width, dataset)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: descriptor(width, kind="descripter"), "Did you mean 'descriptor'"),
        (lambda: descriptor(width, input="pixels"), "Unknown input"),
        (lambda: descriptor({"a": width}), "one algorithm, not a dict"),
        (lambda: descriptor(width, []), "is empty"),
        (lambda: descriptor(width, np.zeros((5, 2))), "Put it in a list"),
        (lambda: descriptor(width, [np.zeros((8, 8))]), "input='images'"),
        (lambda: descriptor(width, [[[0, np.nan]]]), "NaN or infinity"),
        (lambda: descriptor(width, vt.strategies.images()), "input='images'"),
        (lambda: descriptor(width, rotation=False, reflection=False, translation=False), "nothing would be tested"),
        (lambda: descriptor(width, rotation=False, reflection=False, max_shift=0), "nothing would be tested"),
        (lambda: descriptor(width, scale=True, lossless=True), "No scaling is lossless"),
        (lambda: descriptor(width, transforms=[]), "Give a vt.Transform"),
        (lambda: descriptor(width, tolerance=float("nan")), "tolerance=nan"),
        (lambda: descriptor(width, max_examples=0), "would try nothing"),
        (lambda: descriptor(width, example={"a": [[0, 0]]}), "keys 'transform', 'a'"),
        (lambda: descriptor(width, example={"a": "cat", "transform": vt.Transform.identity()}), "no dataset"),
        (lambda: descriptor(width, example={"a": "npy:eNqb7B", "transform": vt.Transform.identity()}), "whole text"),
        (lambda: vt.assert_order_invariant(width, input="images"), "Images have no orders"),
        (lambda: vt.assert_order_invariant(width, kind="descriptor", example={"a": [[0, 0]], "order": [1]}), "indices"),
    ],
)
def test_bad_arguments_are_explained(call, words):
    with pytest.raises(vt.InputError, match=words):
        call()
