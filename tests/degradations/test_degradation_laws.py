"""What holds for every registered degradation."""

import itertools
import pickle

import numpy as np
import pytest

import visiontest as vt

DTYPES = ["uint8", "uint16", "int16", "float32", "float64"]
CHANNELS = [(), (1,), (3,), (4,)]
SEEDED = {"motion_blur", "color_cast", "fog", "occluding_patches", "shift", "perspective", "elastic_warp"}
GEOMETRIC = {"shift", "rotation", "scale", "shear", "perspective", "elastic_warp"}


def stored_as(values, dtype):
    if dtype.startswith("float"):
        return values.astype(dtype)
    limits = np.iinfo(dtype)
    return np.rint(values * (limits.max - limits.min) + limits.min).astype(dtype)


def test_the_fixture_and_the_exports_are_the_registry():
    known = vt.degradations.image_degradations()
    assert len(known) == 26
    assert all(getattr(vt.degradations, name) is entry is eval(repr(entry)) for name, entry in known.items())
    assert pickle.loads(pickle.dumps(known)) == known
    assert all(len(entry.severities) == 5 and entry.unit and entry.__doc__ for entry in known.values())


def test_dtype_and_shape_are_kept_from_one_pixel_up(image_degradation):
    rng = np.random.default_rng(0)
    for dtype, channels, size in itertools.product(DTYPES, CHANNELS, [(1, 1), (1, 5), (3, 1), (9, 14)]):
        image = stored_as(rng.random(size + channels), dtype)
        before = image.copy()
        output = image_degradation(image, image_degradation.strength(5), rng=1)
        assert (output.dtype, output.shape) == (image.dtype, image.shape)
        assert output.dtype.kind != "f" or 0 <= output.min() <= output.max() <= 1
        assert np.array_equal(image, before)
        assert output.flags.writeable
        for nothing in (0, image_degradation.strength(0)):
            same = image_degradation(image, nothing, rng=1)
            assert np.array_equal(same, image)
            assert not np.shares_memory(same, image)


def test_every_dtype_gets_the_same_picture(image_degradation, cat):
    strength = image_degradation.strength(3)
    expected = image_degradation(cat, strength, rng=0) / 255
    for dtype in DTYPES[1:]:
        output = image_degradation(stored_as(cat / 255, dtype), strength, rng=0).astype(float)
        if "int" in dtype:
            output = (output - np.iinfo(dtype).min) / 65535
        assert np.abs(output - expected).max() <= 1.5 / 255


def test_only_the_seed_decides(image_degradation, cat):
    def made(seed, global_seed=0, image=cat):
        np.random.seed(global_seed)  # noqa: NPY002
        return image_degradation(image, image_degradation.strength(3), rng=np.random.default_rng(seed))

    first = made(0)
    assert np.array_equal(first, made(0, global_seed=1, image=np.asfortranarray(cat)))
    varies = any(not np.array_equal(first, made(seed)) for seed in range(1, 4))
    assert varies == (image_degradation.name in SEEDED or "noise" in image_degradation.name)


def test_each_severity_does_more_harm(image_degradation, cat):
    harm = [np.mean((image_degradation(cat, image_degradation.strength(s), rng=0) - 1.0 * cat) ** 2) for s in range(6)]
    assert harm[0] == 0
    assert (np.diff(harm) > 0).all()


def test_alpha_only_ever_moves(image_degradation, cat):
    rgba = np.dstack([cat, cat[::-1, :, 0]])
    image, transform, _ = image_degradation.apply(rgba, image_degradation.strength(3), rng=0)
    assert np.array_equal(image[..., :3], image_degradation(cat, image_degradation.strength(3), rng=0))
    assert np.array_equal(image[..., 3], transform.warp(rgba[..., 3]))
    assert (transform != vt.Transform.identity()) == (image_degradation.name in GEOMETRIC)


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.full((4, 4), 255.0), "floats from 255 to 255. Scale them"),
        (np.full((4, 4), np.nan), "floats from nan"),
        (np.zeros((4, 4), np.int64), "int64, whose white is not known"),
        (np.zeros((3, 8, 8), np.uint8), r"shape \(3, 8, 8\)"),
        (np.zeros((0, 4), np.uint8), r"shape \(0, 4\)"),
    ],
    ids=["255", "nan", "int64", "channels first", "empty"],
)
def test_unusable_images_are_refused_at_any_strength(image, message):
    for degradation, severity in itertools.product(vt.degradations.image_degradations().values(), (0, 1)):
        with pytest.raises(vt.InputError, match=f"{degradation.name} is .*{message}"):
            degradation(image, degradation.strength(severity))


def test_a_strength_must_be_a_number(image_degradation, cat):
    for strength in (float("nan"), float("inf"), "2", None):
        with pytest.raises(vt.InputError, match="has no strength"):
            image_degradation(cat, strength)
