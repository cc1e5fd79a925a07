"""`Dataset.resized` and `Dataset.where`. Pixels are held to Pillow, and coordinates to worked cases."""

import numpy as np
import pytest
from PIL import Image

import visiontest as vt


@pytest.mark.parametrize(
    ("size", "crop", "scaled", "box"),
    # The sizes and corners that torchvision's Resize and CenterCrop take for 64×80 pixels, as Pillow wants them.
    [
        (30, None, (37, 30), (0, 0, 37, 30)),
        (30, 24, (37, 30), (6, 3, 30, 27)),
        ((100, 50), (99, 47), (50, 100), (2, 0, 49, 99)),
    ],
)
def test_pixels_are_pillows(cat, size, crop, scaled, box):
    expected = Image.fromarray(cat).resize(scaled, Image.Resampling.BILINEAR).crop(box)
    assert np.array_equal(vt.datasets.from_arrays([cat]).resized(size, crop=crop)[0].image, expected)


@pytest.mark.parametrize(("dtype", "white"), [(np.uint16, 65535), (np.float64, 1), (np.float32, 1)])
def test_other_depths_are_kept(cat, dtype, white):
    deep, plain = vt.datasets.from_arrays([(cat / 255 * white).astype(dtype), cat]).resized(20, crop=16)
    assert deep.image.dtype == dtype
    np.testing.assert_allclose(deep.image / white * 255, plain.image, atol=1.01)


def test_truth_follows(squares):
    """Halved to 20×24, the rectangle covers rows 5 to 10 and columns 4 to 11. The crop starts at row 2, column 4."""
    item = squares.resized(20, crop=16)[0]
    assert np.array_equal(np.argwhere(item.truth["mask"])[[0, -1]], [[3, 0], [8, 7]])
    assert np.array_equal(item.truth["mask"], item.image > 127)
    np.testing.assert_allclose(item.truth["boxes"], [[-0.5, 2.5, 7.5, 8.5]])


def test_a_crop_from_the_very_corner_cuts_the_truth_too(squares):
    item = squares.resized(40, crop=(39, 47))[0]
    assert np.array_equal(item.truth["mask"], squares[0].truth["mask"][:39, :47])


def test_no_truth_is_dropped():
    truth = {"flow": [np.ones((8, 8, 2))], "depth": [np.full((8, 8), 7)], "count": [3], "pose": [np.zeros(6)]}
    item = vt.datasets.from_arrays([np.zeros((8, 8))], truth=truth).resized((4, 16))[0]
    assert (item.truth["flow"][0, 0].tolist(), item.truth["count"]) == ([2, 0.5], 3)
    assert np.array_equal(item.truth["depth"], np.full((4, 16), 7))
    with pytest.raises(vt.InputError, match=r"'0' cannot be resized\. The truth 'pose'"):
        item.truth["pose"]


def test_resizing_reads_nothing_until_asked():
    def unread():
        raise AssertionError

    assert vt.Dataset([vt.Item("a", image=unread, label=unread)]).resized(8).ids == ["a"]


def test_each_size_and_crop_has_its_own_fingerprint(squares):
    ways = [squares, squares.resized(20), squares.resized((20, 20)), squares.resized(20, crop=16), squares.resized(21)]
    assert len({dataset[0].fingerprint for dataset in ways}) == len(ways)


@pytest.mark.parametrize(
    ("size", "crop", "message"),
    [
        (0, None, "size=0 is no size"),
        (0.5, None, "size=0.5 is no size"),
        ((8, 8, 3), None, "is no size"),
        (8, "8", "crop='8' is no size"),
        (20, 21, "'0' is 20×24 once resized, too small for a crop of 21×21"),
    ],
)
def test_bad_sizes_are_named(squares, size, crop, message):
    with pytest.raises(vt.InputError, match=message):
        squares.resized(size, crop=crop)[0].image  # noqa: B018


def test_where(grays):
    assert grays.where(label="light").ids == ["150", "200"]
    assert grays.where(label=["dark", "light"], site="b").ids == ["100", "120", "200"]
    sizes = vt.degradations.at_resolutions(grays[:1], [4, 6, 16]).where(resolution=vt.between(0, 8))
    assert [len(item.image) for item in sizes] == [4, 6]


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ({"label": ["dark", "lihgt"]}, "Did you mean 'light'"),
        ({"sight": "a"}, "Unknown key .* Choose from: 'label', 'site'"),
        ({"label": []}, "selects nothing"),
        ({"label": "light", "site": "a"}, "No item .* label='light' and site='a' together"),
    ],
)
def test_where_refuses_what_matches_nothing(grays, wanted, message):
    with pytest.raises(vt.InputError, match=message):
        grays.subset(["20", "200"]).where(**wanted)


def test_the_expression_rebuilds_the_dataset():
    shapes = vt.datasets.silhouettes().where(label=np.array(["horse", "duck"])).resized((32, 40), crop=np.int64(30))
    scenes = vt.datasets.block_scenes(1, resolution=[32, 48], oversampling=1).where(resolution=vt.between(40, np.inf))
    for dataset in (shapes, scenes):
        again = eval(dataset.expression, {"vt": vt})
        assert [item.fingerprint for item in again] == [item.fingerprint for item in dataset]
