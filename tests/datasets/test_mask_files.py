"""Masks and class maps as tools save them. Each is written here from a known map, which must come back."""

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat
from scipy.ndimage import gaussian_filter

import visiontest as vt

pytestmark = pytest.mark.filterwarnings("error:.*disagree")

Y, X = np.mgrid[:48, :64]
DISC = np.hypot(X - 30, Y - 23) < 16
CLASSES = (DISC * (1 + (X > 30))).astype(np.uint8)
RIM = ~DISC & (np.hypot(X - 30, Y - 23) < 19)
COLORS = [(0, 0, 0), (128, 0, 0), (0, 128, 64)]
PAINTED = np.array(COLORS, np.uint8)[CLASSES]
WHITE = DISC * np.uint8(255)


def with_palette(indices, colors):
    picture = Image.fromarray(indices.astype(np.uint8))
    picture.putpalette(np.ravel(colors).tolist())
    return picture


@pytest.fixture
def dataset(tmp_path):
    def make(stored, suffix="png", key="mask", **options):
        (tmp_path / "truth").mkdir(exist_ok=True)
        Image.fromarray(WHITE).save(tmp_path / "a.png")
        if suffix == "npy":
            np.save(tmp_path / "truth/a.npy", stored)
        else:
            picture = stored if isinstance(stored, Image.Image) else Image.fromarray(stored)
            picture.save(tmp_path / f"truth/a.{suffix}")
        return vt.datasets.folder(tmp_path, truth={key: tmp_path / "truth"}, **options)

    return make


@pytest.mark.parametrize("key", ["mask", "class_map"])
@pytest.mark.parametrize(
    ("stored", "suffix", "classes"),
    [
        (CLASSES, "png", None),
        (CLASSES.astype(np.uint16), "png", None),
        (CLASSES, "npy", ["ground", "left", "right"]),
        (np.dstack([CLASSES] * 3), "png", None),
        (with_palette(CLASSES, COLORS), "png", None),
        (with_palette(CLASSES, COLORS), "tif", None),
        (with_palette(2 - CLASSES, COLORS[::-1]), "png", COLORS),
        (PAINTED, "png", COLORS),
        (PAINTED, "png", np.array(COLORS)),
        (PAINTED, "png", dict(zip(["ground", "left", "right"], COLORS, strict=True))),
        (PAINTED, "png", {COLORS[2]: 2, COLORS[0]: 0, COLORS[1]: 1}),
        (PAINTED, "tif", {2: COLORS[2], 0: COLORS[0], 1: COLORS[1]}),
        (np.array([200, 0, 90], np.uint8)[CLASSES], "png", [200, 0, 90]),
        (np.array([200, 0, 90], np.uint8)[CLASSES], "png", [(200,) * 3, (0,) * 3, (90,) * 3]),
    ],
)
def test_classes_are_kept(dataset, key, stored, suffix, classes):
    truth = dataset(stored, suffix, key, classes=classes)[0].truth
    np.testing.assert_array_equal(truth["class_map"], CLASSES)
    if key == "mask":
        np.testing.assert_array_equal(truth["mask"], DISC, strict=True)


@pytest.mark.parametrize("values", [[0, 100, 200, 255], [0, 140, 145, 150], [0, 1000, 26001, 26002]])
def test_bright_or_thin_classes_are_not_taken_for_smooth_edges(dataset, values):
    for layout in (X // 16, (X % 4 == 0) * (1 + X // 22)):
        stored = np.array(values, np.uint8 if max(values) < 256 else np.uint16)[layout]
        np.testing.assert_array_equal(dataset(stored)[0].truth["class_map"], stored)


def test_a_gray_class_in_a_palette_of_colors_keeps_its_index(dataset):
    palette = [*COLORS, (128, 128, 128)]
    np.testing.assert_array_equal(dataset(with_palette(DISC * 3, palette))[0].truth["class_map"], DISC * 3)
    white = with_palette(DISC * 3, [*COLORS, (255, 255, 255)])
    np.testing.assert_array_equal(dataset(white)[0].truth["class_map"], WHITE)


SMOOTH = gaussian_filter(DISC.astype(float), 1.5)
FINE = np.hypot(*(np.mgrid[:96, :128] / 2 - [[[23]], [[30]]])) < 16
SUPERSAMPLED = FINE.reshape(48, 2, 64, 2).mean(axis=(1, 3))


@pytest.mark.parametrize("cover", [SMOOTH, SUPERSAMPLED], ids=["blurred", "supersampled"])
@pytest.mark.parametrize(
    ("store", "suffix"),
    [
        (lambda gray: gray, "png"),
        (lambda gray: gray, "gif"),
        (lambda gray: gray * np.uint16(257), "png"),
        (lambda gray: gray / 255, "npy"),
        (lambda gray: np.dstack([gray, 0 * gray, 0 * gray]), "png"),
        (lambda gray: np.dstack([0 * gray + 255] * 3 + [gray]), "png"),
    ],
)
def test_smooth_edges_are_cut_at_half(dataset, cover, store, suffix):
    gray = np.rint(cover * 255).astype(np.uint8)
    np.testing.assert_array_equal(dataset(store(gray), suffix)[0].truth["mask"], gray > 127)


@pytest.mark.parametrize("stored", [WHITE, WHITE // 2, np.dstack([WHITE] * 3), 0 * WHITE])
def test_a_jpeg_mask_is_cut_at_half(dataset, stored):
    np.testing.assert_array_equal(dataset(stored, "jpg")[0].truth["mask"], DISC & stored.any())


def test_a_jpeg_mask_that_was_saved_again_as_png(dataset, tmp_path):
    Image.fromarray(WHITE).save(path := tmp_path / ".lossy.jpg")
    with Image.open(path) as lossy:
        np.testing.assert_array_equal(dataset(np.array(lossy))[0].truth["mask"], DISC)


@pytest.mark.parametrize("key", ["mask", "class_map"])
@pytest.mark.parametrize(
    ("stored", "options"),
    [
        (np.where(RIM, 255, CLASSES).astype(np.uint8), {"ignore": 255}),
        (np.where(RIM, 8 + Y % 2, CLASSES).astype(np.uint8), {"ignore": [8, 9]}),
        (np.where(RIM, 3, CLASSES).astype(np.uint8), {"ignore": "rim", "classes": ["a", "b", "c", "rim"]}),
        (with_palette(CLASSES + 3 * RIM, [*COLORS, (9, 9, 0)]), {"ignore": (9, 9, 0)}),
        (PAINTED + RIM[..., None] * np.uint8([9, 9, 0]), {"ignore": (9, 9, 0), "classes": COLORS}),
        (PAINTED + RIM[..., None] * np.uint8([9, 9, 0]), {"ignore": 3, "classes": [*COLORS, (9, 9, 0)]}),
    ],
)
def test_ignored_pixels(dataset, key, stored, options):
    made = dataset(stored, key=key, **options)
    for truth in (made[0].truth, eval(made.expression_for("a")).truth, made[0].loaded().truth):
        np.testing.assert_array_equal(truth["ignored_pixels"], RIM)
        np.testing.assert_array_equal(truth["class_map"][~RIM], CLASSES[~RIM])
        np.testing.assert_array_equal(truth.get("mask", DISC), DISC)


def test_a_palette_whose_colors_and_indices_disagree_is_told(dataset):
    reversed_ = with_palette(~DISC, [(255, 255, 255), (0, 0, 0)])
    with pytest.warns(UserWarning, match=r"a\.png.*disagree.*every color but black"):
        np.testing.assert_array_equal(dataset(reversed_)[0].truth["mask"], DISC)
    with pytest.warns(UserWarning, match="disagree.*every index but 0"):
        np.testing.assert_array_equal(dataset(with_palette(~DISC, COLORS[1::-1]))[0].truth["mask"], ~DISC)
    np.testing.assert_array_equal(dataset(reversed_, classes=[0, 1])[0].truth["mask"], ~DISC)
    np.testing.assert_array_equal(dataset(reversed_, classes=[(0, 0, 0), (255, 255, 255)])[0].truth["mask"], DISC)
    np.testing.assert_array_equal(dataset(with_palette(DISC, [(255, 255, 255), (200, 0, 0)]))[0].truth["mask"], DISC)


@pytest.mark.parametrize(
    ("stored", "suffix", "options", "message"),
    [
        (PAINTED, "png", {"key": "class_map"}, r"a\.png is in color.*classes="),
        (PAINTED, "png", {"ignore": 255}, r"a\.png is in color.*classes="),
        (PAINTED, "png", {"classes": COLORS[:2]}, r"a\.png holds the color \(0, 128, 64\), which classes= does not"),
        (CLASSES, "png", {"classes": ["ground", "left"]}, r"a\.png holds the value 2"),
        (CLASSES, "png", {"ignore": (0, 1, 255)}, "gives a color.*put them in a list"),
        (CLASSES, "jpg", {"key": "class_map"}, r"a\.jpg is a JPEG file"),
        (np.uint8([0, 85, 255])[X // 22], "jpg", {}, r"a\.jpg holds several classes"),
        (CLASSES, "png", {"classes": [COLORS[0], COLORS[0]]}, r"lists the color \(0, 0, 0\) twice"),
        (CLASSES, "png", {"classes": [COLORS[0], 1]}, "colors for some classes only"),
        (CLASSES, "png", {"classes": {1: 2}}, r"entry \(1, 2\) of classes= is not understood"),
        (CLASSES, "png", {"classes": "cat"}, "is no list of classes"),
        (CLASSES, "png", {"classes": ["void"], "ignore": "viod"}, "Did you mean 'void'"),
        (CLASSES, "png", {"ignore": 0.5}, "ignore= holds 0.5"),
        (CLASSES, "png", {"key": "boundaries", "ignore": 255}, "and there are none"),
        (CLASSES, "png", {"color": "grey"}, "Did you mean 'gray'"),
    ],
)
def test_what_cannot_be_read_is_named(dataset, stored, suffix, options, message):
    with pytest.raises(vt.InputError, match=message):
        dataset(stored, suffix, **options)[0].truth["class_map"]


def test_each_option_that_changes_an_item_changes_its_fingerprint(dataset):
    changes = [{}, {"key": "class_map"}, {"ignore": 1}, {"ignore": 2}, {"classes": [0, 1, 2]}, {"classes": [0, 2, 1]}]
    changes += [{"color": "rgb"}, {"color": "gray"}, {"depth": "stored"}]
    assert len({dataset(CLASSES, **options)[0].fingerprint for options in changes}) == len(changes)
    assert dataset(CLASSES, ignore=[])[0].fingerprint == dataset(CLASSES)[0].fingerprint
    assert eval(dataset(CLASSES, color="rgb").expression_for("a")).image.shape == (48, 64, 3)


def test_berkeleys_layout(tmp_path):
    people = [{"Segmentation": CLASSES + np.uint16(n), "Boundaries": (n == X).astype(np.uint8)} for n in (1, 2)]
    Image.fromarray(WHITE).save(tmp_path / "a.png")
    savemat(tmp_path / "a.mat", {"groundTruth": np.array([people], object)})
    (tmp_path / "truth").mkdir()
    path = (tmp_path / "a.mat").rename(tmp_path / "truth/a.mat")
    truth = vt.datasets.folder(tmp_path, truth=dict.fromkeys(["boundaries", "segmentations"], path.parent))[0].truth
    np.testing.assert_array_equal(truth["boundaries"], [X == 1, X == 2])
    np.testing.assert_array_equal(truth["segmentations"], [CLASSES + 1, CLASSES + 2])
    savemat(path, {"groundTruth": {"Boundaries": X == 3}})
    np.testing.assert_array_equal(truth["boundaries"], [X == 3])
    with pytest.raises(vt.InputError, match=r"a\.mat cannot be read as Berkeley's groundTruth with Segmentation"):
        truth["segmentations"]
    savemat(path, {"groundTruth": X == 4})
    np.testing.assert_array_equal(truth["boundaries"], [X == 4])
