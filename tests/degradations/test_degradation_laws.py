"""What holds for every built-in degradation: the default ones, a camera's, and ImageNet-C's."""

import itertools
import pickle

import numpy as np
import pytest

import visiontest as vt

DTYPES = ["uint8", "uint16", "int16", "float32", "float64"]
CHANNELS = [(), (1,), (3,), (4,)]
SEEDED = {"motion_blur", "color_cast", "fog", "occluding_patches", "shift", "perspective", "elastic_warp"}
SEEDED |= {"low_light", "glare", "cast_shadow", "lens_drops", "lens_dirt", "rolling_shutter", "air_turbulence"}
SEEDED |= {"glass_blur", "snow", "frost", "elastic_transform"}
GEOMETRIC = {"shift", "rotation", "scale", "shear", "perspective", "elastic_warp"}
GEOMETRIC |= {"lens_distortion", "rolling_shutter", "air_turbulence", "elastic_transform"}
OWN = {**vt.degradations.image_degradations(), **vt.degradations.camera()}
CORRUPTIONS = [f"ImageNet-C {name}" for name in [*vt.degradations.imagenet_c(), "frost"]]


@pytest.fixture(params=[*OWN, *CORRUPTIONS])
def built_in(request, frost_folder):
    return OWN.get(request.param) or vt.degradations.imagenet_c(frost=frost_folder)[request.param.split()[1]]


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


def test_it_can_be_sent_to_a_worker_and_written_as_code(built_in):
    assert pickle.loads(pickle.dumps(built_in)) == built_in == eval(repr(built_in))
    assert len(built_in.severities) == 5
    assert built_in.unit
    assert built_in.__doc__ != vt.degradations.Degradation.__doc__


def test_dtype_and_shape_are_kept_from_one_pixel_up(built_in):
    rng = np.random.default_rng(0)
    for dtype, channels, size in itertools.product(DTYPES, CHANNELS, [(1, 1), (1, 5), (3, 1), (9, 14)]):
        image = stored_as(rng.random(size + channels), dtype)
        before = image.copy()
        output = built_in(image, built_in.strength(5), rng=1)
        assert (output.dtype, output.shape) == (image.dtype, image.shape)
        assert output.dtype.kind != "f" or 0 <= output.min() <= output.max() <= 1
        assert np.array_equal(image, before)
        assert output.flags.writeable
        for nothing in (0, built_in.strength(0)):
            same = built_in(image, nothing, rng=1)
            assert np.array_equal(same, image)
            assert not np.shares_memory(same, image)


def test_every_dtype_gets_the_same_picture(built_in, cat):
    strength = built_in.strength(3)
    expected = built_in(cat, strength, rng=0) / 255
    for dtype in DTYPES[1:]:
        output = built_in(stored_as(cat / 255, dtype), strength, rng=0).astype(float)
        if "int" in dtype:
            output = (output - np.iinfo(dtype).min) / 65535
        assert np.abs(output - expected).max() <= 1.5 / 255


def test_only_the_seed_decides(built_in, cat):
    def made(seed, global_seed=0, image=cat):
        np.random.seed(global_seed)  # noqa: NPY002
        return built_in(image, built_in.strength(3), rng=np.random.default_rng(seed))

    first = made(0)
    assert np.array_equal(first, made(0, global_seed=1, image=np.asfortranarray(cat)))
    varies = any(not np.array_equal(first, made(seed)) for seed in range(1, 4))
    assert varies == (built_in.name in SEEDED or "noise" in built_in.name)


# ImageNet-C's published steps do not always grow.
@pytest.mark.parametrize("built_in", OWN, indirect=True)
def test_each_severity_does_more_harm(built_in, cat):
    harm = [np.mean((built_in(cat, built_in.strength(s), rng=0) - 1.0 * cat) ** 2) for s in range(6)]
    assert harm[0] == 0
    assert (np.diff(harm) > 0).all()


def test_alpha_only_ever_moves(built_in, cat):
    rgba = np.dstack([cat, cat[::-1, :, 0]])
    image, transform, _ = built_in.apply(rgba, built_in.strength(3), rng=0)
    assert np.array_equal(image[..., :3], built_in(cat, built_in.strength(3), rng=0))
    assert np.array_equal(image[..., 3], transform.warp(rgba[..., 3]))
    assert (transform != vt.Transform.identity()) == (built_in.name in GEOMETRIC)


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


def test_a_strength_must_be_a_number(built_in, cat):
    for strength in (float("nan"), float("inf"), "2", None):
        with pytest.raises(vt.InputError, match="has no strength"):
            built_in(cat, strength)
