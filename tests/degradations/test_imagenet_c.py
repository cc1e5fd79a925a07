"""The corruptions against runs of the original code and of imagecorruptions, and against plain readings."""

import csv
import importlib.util
import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, stats
from skimage import color

import visiontest as vt
from visiontest.core.recipes import describe

PLAIN = vt.degradations.imagenet_c(jpeg=False)
PACKAGE_ELASTIC = vt.degradations.imagenet_c(jpeg=False, elastic="imagecorruptions")["elastic_transform"]
RANDOM = ["gaussian_noise", "shot_noise", "impulse_noise", "glass_blur", "motion_blur", "snow", "fog"]
SEVERITIES = range(1, 6)


class Legacy(np.random.Generator):
    """The numbers that follow `np.random.seed(seed)`, with which the reference runs were made."""

    def __init__(self, seed):
        super().__init__(np.random.PCG64(seed))
        state = np.random.RandomState(seed)
        self.uniform, self.integers = state.uniform, state.randint
        self.standard_normal = lambda shape, dtype: state.standard_normal(shape).astype(dtype)


@pytest.fixture(scope="module")
def reference(reference_data):
    """The input, and `expected(name, severity, source)`: the mean change, mean and deviation of its output."""
    folder = reference_data("imagenet_c")
    table = csv.DictReader((folder / "expected.csv").read_text("utf-8").splitlines())
    rows = {(row["corruption"], int(row["severity"])): row for row in table}

    def expected(name, severity, source="original"):
        return [float(rows[name, severity][f"{source}_{figure}"]) for figure in ("mean_change", "mean", "std")]

    return np.array(Image.open(folder / "input_224.png")), expected


@pytest.fixture(scope="module")
def published_frost():
    if (package := importlib.util.find_spec("imagecorruptions")) is None:
        pytest.skip("needs the photographs of frost that come with imagecorruptions-imaug")
    return Path(package.origin).with_name("frost")


def figures(output, image):
    return [np.abs(output - 1.0 * image).mean(), output.mean(), output.std()]


def check_replayed(corruption, reference, source="original"):
    image, expected = reference
    for severity in SEVERITIES:
        found = figures(corruption(image, severity, rng=Legacy(severity)), image)
        assert found[0] == pytest.approx(expected(corruption.name, severity, source)[0], abs=0.005)
        assert found == pytest.approx(expected(corruption.name, severity, source), abs=0.05)


# The original's impulse noise cannot be seeded, and our shot noise has another sampler.
@pytest.mark.parametrize("name", [name for name in PLAIN if name not in ("impulse_noise", "shot_noise")])
def test_with_the_originals_random_numbers_it_gives_the_originals_figures(name, reference):
    check_replayed(PLAIN[name], reference)


def test_the_other_elastic_transform_gives_the_packages_figures(reference):
    check_replayed(PACKAGE_ELASTIC, reference, "package")


def test_frost_gives_the_originals_figures(reference, published_frost):
    frost = vt.degradations.imagenet_c(jpeg=False, frost=published_frost)["frost"]
    check_replayed(frost, reference)
    assert frost.fn.photographs.are_published


@pytest.mark.slow
@pytest.mark.parametrize("name", [*RANDOM, "elastic_transform"])
def test_the_originals_run_is_like_one_of_ours(name, reference):
    """Each of its 15 figures is within four deviations of ours over 60 seeds."""
    image, expected = reference
    for severity in SEVERITIES:
        ours = np.array([figures(PLAIN[name](image, severity, rng=seed), image) for seed in range(60)])
        assert (np.abs(expected(name, severity) - ours.mean(axis=0)) < 4 * ours.std(axis=0)).all()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name", ["gaussian_noise", "shot_noise", "impulse_noise", "glass_blur", "motion_blur", "fog", "elastic_transform"]
)
def test_at_another_size_the_change_is_distributed_as_the_packages(name, cat):
    """Kolmogorov-Smirnov, 100 seeds a side, at 1% over the 35 tests. The package's snow is not quite the original."""
    package = pytest.importorskip("imagecorruptions")
    ours = PACKAGE_ELASTIC if name == "elastic_transform" else PLAIN[name]
    for severity in SEVERITIES:
        changes = []
        for seed in range(100):
            np.random.seed(seed)  # noqa: NPY002
            options = {"seed": seed} if name in ("impulse_noise", "glass_blur") else {}
            theirs = np.uint8(package.corruption_dict[name](Image.fromarray(cat), severity, **options))
            changes.append([figures(output, cat)[0] for output in (ours(cat, severity, rng=seed), theirs)])
        assert stats.ks_2samp(*np.transpose(changes)).pvalue > 0.01 / 35


def assert_nearly_same(found, levels):
    difference = np.abs(found - np.floor(np.clip(levels, 0, 255) + 1e-6))
    assert difference.max() <= 1
    assert difference.mean() < 0.02


@pytest.mark.parametrize(("severity", "photons", "hit"), [(1, 60, 3), (2, 25, 6), (3, 12, 9), (4, 5, 17), (5, 3, 27)])
def test_shot_and_impulse_noise_have_their_distributions(severity, photons, hit):
    """Each output's share is within 0.004 of its chance, which is over three deviations at the most."""
    for level in (0, 3, 128, 255):
        flat, chances = np.full((400, 400), level, np.uint8), np.zeros((2, 256))
        counts = np.arange(200)
        np.add.at(
            chances[0],
            np.uint8(np.minimum(counts / photons, 1) * 255),
            stats.poisson.pmf(counts, level / 255 * photons),
        )
        np.add.at(chances[1], [0, level, 255], [hit / 200, 1 - hit / 100, hit / 200])
        for name, expected in zip(("shot_noise", "impulse_noise"), chances, strict=True):
            shares = np.bincount(PLAIN[name](flat, severity, rng=0).ravel(), minlength=256) / flat.size
            assert shares == pytest.approx(expected, abs=0.004)


def test_zoom_blur_is_the_mean_of_scipys_zooms(cat):
    layers = [cat]
    for zoom in 1 + 0.03 * np.arange(11):
        rows, columns = (int(np.ceil(side / zoom)) for side in (64, 80))
        middle = cat[(64 - rows) // 2 :, (80 - columns) // 2 :][:rows, :columns]
        layers.append(ndimage.zoom(1.0 * middle, (zoom, zoom, 1), order=1, mode="nearest")[:64, :80])
    assert_nearly_same(PLAIN["zoom_blur"](cat, 5), np.mean(layers, axis=0))


def test_brightness_adds_to_the_value_of_scikit_images_hsv(cat):
    image = np.vstack([cat, np.zeros_like(cat[:1])])
    assert_nearly_same(
        PLAIN["brightness"](image, 3), 255 * color.hsv2rgb(np.minimum(color.rgb2hsv(image) + np.array([0, 0, 0.3]), 1))
    )


def test_the_elastic_transform_is_scipys_warp_by_scipys_smoothed_noise(cat):
    noise = np.random.default_rng(0).uniform(-0.005 * 64, 0.005 * 64, (2, 64, 80))
    dx, dy = (30 * ndimage.gaussian_filter(part, (0.64, 0.8), truncate=3) for part in noise)
    places = np.indices((64, 80)) + np.array([dy, dx])
    planes = [ndimage.map_coordinates(1.0 * plane, places, order=1, mode="reflect") for plane in np.moveaxis(cat, 2, 0)]
    made = PACKAGE_ELASTIC.apply(cat, 5, rng=0, truth={"points": [[3, 4]]})
    assert_nearly_same(made.image, np.dstack(planes))
    assert made.truth["points"] == [[3, 4]]


def test_where_the_original_elastic_transform_folds_a_point_lands_on_a_place_that_shows_it():
    points = np.random.default_rng(0).uniform(30, 190, (500, 2))
    warp = PLAIN["elastic_transform"].apply(np.zeros((224, 224)), 5, rng=0).transform
    x, y = warp(points).T
    shown = [ndimage.map_coordinates(warp.warp(1.0 * axis), [y, x], order=1) for axis in np.indices((224, 224))[::-1]]
    assert np.quantile(np.hypot(*(shown - points.T)), 0.99) < 0.1


@pytest.mark.parametrize("name", ["glass_blur", "motion_blur", "zoom_blur", "contrast", "elastic_transform"])
def test_truncating_does_not_darken_a_flat_image(name):
    for level in (1, 77, 200, 255):
        assert (PLAIN[name](np.full((40, 40), level, np.uint8), 4) == level).all()


def test_the_last_step_is_pillows_jpeg_of_quality_85(cat):
    Image.fromarray(PLAIN["snow"](cat, 2, rng=0)).save(file := io.BytesIO(), "JPEG", quality=85, optimize=True)
    assert np.array_equal(vt.degradations.imagenet_c()["snow"](cat, 2, rng=0), Image.open(file))


def test_frost_adds_one_of_the_first_five_photographs_at_any_size(tmp_path):
    for number in range(1, 7):
        Image.new("L", (30, 20), 20 * number).save(tmp_path / f"frost{number}.png")
    frost = vt.degradations.imagenet_c(frost=tmp_path, jpeg=False)["frost"]
    outputs = [frost(np.full((50, 9, 3), 100, np.uint8), 5, rng=seed) for seed in range(40)]
    assert np.unique(outputs).tolist() == [0.6 * 100 + 0.75 * level for level in (20, 40, 60, 80, 100)]


def test_the_recipe_holds_the_options_and_the_photographs_but_not_their_place(frost_folder, tmp_path):
    def recipe(**options):
        return describe(vt.degradations.imagenet_c(**options))

    assert recipe()["elastic_transform"] == {
        "function": {"imagenet_c": "elastic_transform", "version": 1, "jpeg": True, "elastic": "original"},
        "severities": [1, 2, 3, 4, 5],
    }
    assert recipe(jpeg=False) != recipe() != recipe(elastic="imagecorruptions")
    copy = shutil.copytree(frost_folder, tmp_path / "it's elsewhere")
    assert recipe(frost=copy) == recipe(frost=frost_folder)
    Image.new("RGB", (9, 9)).save(copy / "1.png")
    assert recipe(frost=copy) != recipe(frost=frost_folder)
    suite = vt.degradations.imagenet_c(frost=copy, jpeg=False, elastic="imagecorruptions")
    assert [eval(repr(corruption)) for corruption in suite.values()] == list(suite.values())


def test_bad_options_are_named(tmp_path):
    for options, message in [
        ({"elastic": "package"}, "Choose from: 'original', 'imagecorruptions'"),
        ({"jpeg": 90}, "jpeg=90 is not True or False"),
        ({"frost": True}, "frost=True is not a path"),
        ({"frost": tmp_path}, "holds no images"),
    ]:
        with pytest.raises(vt.InputError, match=message):
            vt.degradations.imagenet_c(**options)
    with pytest.raises(vt.MissingData, match="nowhere does not exist"):
        vt.degradations.imagenet_c(frost=tmp_path / "nowhere")
    (tmp_path / "ice.png").write_text("not a picture")
    with pytest.raises(vt.InputError, match=r"ice\.png"):
        vt.degradations.imagenet_c(frost=tmp_path)
    with pytest.raises(vt.InputError, match="whole number from 0 to 5"):
        PLAIN["fog"](np.zeros((4, 4)), 0.5)
