"""Expected values come from NumPy's turns and flips, SciPy's interpolation and worked cases."""

import pickle

import numpy as np
import pytest
from scipy import ndimage

import visiontest as vt

T = vt.Transform
GENERAL = T.rotation(23, center=(30, 20)) @ T.scale(1.2, 0.8) @ T.shear(0.1) @ T.translation(1.3, -2.6)


@pytest.mark.parametrize(
    ("transform", "expected", "words"),
    [
        (T.identity(), (3, 1), "identity"),
        (T.translation(2, -1), (5, 0), "translation by (2, -1)"),
        (T.rotation(90), (1, -3), "rotation by 90°"),
        (T.rotation(180, center=(1, 1)), (-1, 1), "rotation by 180° about (1, 1)"),
        (T.scale(2), (6, 2), "scaling by 2"),
        (T.scale(2, 3), (6, 3), "scaling by (2, 3)"),
        (T.shear(0.5), (3.5, 1), "shear by 0.5"),
        (T.reflection(), (-3, 1), "left-right flip"),
        (T.reflection(0), (3, -1), "top-bottom flip"),
        (T.reflection(45), (-1, -3), "reflection in the line at 45°"),
        (T.scale(2) @ T.translation(1, 0), (8, 2), "translation by (1, 0), then scaling by 2"),
        (T([[1, 0, 0], [0, 1, 0], [1, 0, 1]]), (0.75, 0.25), "perspective transform"),
    ],
)
def test_points_and_words(transform, expected, words):
    assert transform([[3, 1]]).tolist() == [list(expected)]
    assert str(transform) == words


@pytest.mark.parametrize(
    "transform",
    [GENERAL, GENERAL.inverse(), T.shear(1 / 3) @ GENERAL, GENERAL.centered((5, 8)), GENERAL.enclosing((5, 8, 3))[0]],
)
def test_repr_and_pickle_give_the_same_matrix(transform):
    assert eval(repr(transform)) == transform == pickle.loads(pickle.dumps(transform))
    assert hash(T(transform.matrix)) == hash(transform)
    assert transform != T.identity()


def test_inverse_undoes():
    points = np.random.default_rng(0).uniform(-50, 50, (20, 2))
    np.testing.assert_allclose(GENERAL.inverse()(GENERAL(points)), points, atol=1e-10)


def test_the_matrix_cannot_be_changed_from_outside():
    source = np.eye(3)
    transform = T(source)
    source[0, 2] = transform.matrix[1, 2] = 5
    assert transform == T.identity()


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        (T.rotation(90), np.rot90),
        (T.rotation(-90), lambda image: np.rot90(image, -1)),
        (T.rotation(30) @ T.rotation(150), lambda image: np.rot90(image, 2)),
        (T.reflection(), np.fliplr),
        (T.reflection(0), np.flipud),
    ],
)
@pytest.mark.parametrize("shape", [(5, 8), (4, 4, 3), (1, 1)])
def test_turns_and_flips_are_exact(transform, expected, shape):
    image = np.random.default_rng(0).random(shape)
    framed, frame = transform.enclosing(shape)
    assert np.array_equal(framed.warp(image, frame), expected(image))
    assert np.array_equal(framed.warp_labels(image, frame), expected(image))


def test_a_whole_shift_is_exact_and_its_fill_is_not_valid(cat):
    shift = T.translation(3, -2)
    moved, valid = shift.warp(cat, fill=7), shift.valid(cat.shape)
    assert np.array_equal(moved[:-2, 3:], cat[2:, :-3])
    assert valid[:-2, 3:].all()
    assert valid.sum() == (64 - 2) * (80 - 3)
    assert (moved[~valid] == 7).all()


def test_warps_equal_scipy(cat):
    image, frame = cat[..., 0] / 255, (70, 90)
    swapped = GENERAL.inverse().matrix[[1, 0, 2]][:, [1, 0, 2]]
    valid = GENERAL.valid(image.shape, frame)
    assert 0.3 < valid.mean() < 0.9
    for order, warp in enumerate([GENERAL.warp_labels, GENERAL.warp]):
        expected = ndimage.affine_transform(image, swapped, output_shape=frame, order=order, mode="nearest")
        np.testing.assert_allclose(warp(image, frame), expected * valid, atol=1e-12)


def test_the_enclosing_frame_holds_the_whole_image():
    framed, frame = T.rotation(45).enclosing((100, 100))
    assert frame == (142, 142)
    assert framed.valid((100, 100), frame).sum() == pytest.approx(10_000, rel=0.02)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: T.scale(0), "invertible"),
        (lambda: T(np.eye(2)), "3×3"),
        (lambda: T.rotation(float("nan")), "not finite"),
        (lambda: T.identity()(np.zeros((4, 4))), "warp"),
        (lambda: T.identity().warp(np.zeros(4)), "no image's shape"),
        (lambda: T.scale(1e6).enclosing((100, 100)), "no image's shape"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(vt.InputError, match=message):
        call()
