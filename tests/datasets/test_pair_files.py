"""The user's own pairs, and files that are written here byte by byte as their formats describe them."""

import numpy as np
import pytest
import tifffile
from imagecodecs import png_encode
from PIL import Image

import visiontest as vt

FLOW = np.arange(12.0).reshape(2, 3, 2) / 4 - 1
FLOW[1, 2] = np.nan
DISPARITY = np.array([[0.5, 1, 200.25], [3, 4, np.nan]])
MATRIX = np.array([[1, 0.5, 3], [0, 2, -4], [0.001, 0, 1]])


def flo(values):
    return np.float32(202021.25).tobytes() + np.int32([3, 2]).tobytes() + np.float32(values).tobytes()


def pfm(values, header=b"Pf\n3 2\n-0.003922\n", dtype="<f4"):
    return header + np.nan_to_num(values[::-1], nan=np.inf).astype(dtype).tobytes()


KITTI_FLOW = np.dstack([np.nan_to_num(FLOW) * 64 + 2**15, ~np.isnan(FLOW[..., 0])]).astype(np.uint16)


@pytest.fixture
def truth_from(tmp_path):
    def read(key, suffix, content):
        for name, level in ("left", 10), ("right", 20):
            (tmp_path / name).mkdir()
            Image.new("L", (3, 2), level).save(tmp_path / name / "road.png")
        (tmp_path / key).mkdir()
        path = tmp_path / key / f"road{suffix}"
        path.write_bytes(content) if isinstance(content, bytes) else content(path)
        dataset = vt.datasets.folder(tmp_path / "left", second_images=tmp_path / "right", truth={key: tmp_path / key})
        return dataset["road"].truth[key]

    return read


GOOD = {
    "flo": ("flow", ".flo", flo(np.nan_to_num(FLOW, nan=1e10))),
    "KITTI's flow": ("flow", ".png", png_encode(KITTI_FLOW)),
    "flow in PFM": ("flow", ".pfm", pfm(np.dstack([FLOW, np.zeros((2, 3))]), b"PF\n3 2\n-1.0\n")),
    "flow, channels first": ("flow", ".npy", lambda path: np.save(path, np.moveaxis(FLOW, 2, 0))),
    "PFM": ("disparity", ".pfm", pfm(DISPARITY)),
    "big-endian PFM": ("disparity", ".PFM", pfm(DISPARITY, b"Pf\n3 2\n1\n", ">f4")),
    "PFM from Windows": ("disparity", ".pfm", pfm(DISPARITY, b"Pf\r\n3 2\r\n-1.000000e+00\r\n")),
    "KITTI's disparity": ("disparity", ".png", png_encode(np.uint16(np.nan_to_num(DISPARITY) * 256))),
    "TIFF": ("disparity", ".tif", lambda path: tifffile.imwrite(path, np.float32(DISPARITY))),
    "negative holes": ("disparity", ".npy", lambda path: np.save(path, np.nan_to_num(DISPARITY, nan=-1))),
    "text": ("homography", ".txt", lambda path: np.savetxt(path, MATRIX)),
    "no suffix": ("homography", "", lambda path: np.savetxt(path, MATRIX)),
    "decimal commas": ("homography", ".csv", b"1;0,5;3\r\n0;2;-4\r\n0,001;0;1\r\n"),
}
BAD = {
    "cut-off flo": ("flow", ".flo", flo(FLOW)[:-5], "is cut off: its header claims 2×3 pixels, which take 48 bytes"),
    "long flo": ("flow", ".flo", flo(FLOW) + b"more", "is damaged"),
    "huge flo": ("flow", ".flo", b"PIEH" + np.int32([2**31 - 1] * 2).tobytes(), "is cut off"),
    "empty flo": ("flow", ".flo", b"", "is not a .flo file"),
    "flow in colors": ("flow", ".png", png_encode(np.uint8(KITTI_FLOW)), "is not a 16-bit color image"),
    "OpenCV's order": ("flow", ".png", png_encode(KITTI_FLOW[..., ::-1].copy()), "has its channels in reverse"),
    "cut-off PFM": ("disparity", ".pfm", pfm(DISPARITY)[:-1], "is cut off"),
    "cut-off header": ("disparity", ".pfm", b"Pf\n3 2\n", "is not a PFM file"),
    "8 bits": ("disparity", ".png", png_encode(np.ones((2, 3), np.uint8)), "holds uint8, and does not say by what"),
    "singular": ("homography", ".txt", b"1 2 3\n2 4 6\n0 0 1\n", "is a singular homography"),
    "two rows": ("homography", ".txt", b"1 0 3\n0 1 6\n", "has two rows, so it may be cut off"),
    "one row": ("homography", ".txt", b"1 0 0 0 1 0 0 0 1\n", "is a 1×9 array"),
}


@pytest.mark.parametrize("name", GOOD)
def test_truth_is_read_with_unknown_values_as_nan(name, truth_from):
    expected = {"flow": FLOW, "disparity": DISPARITY, "homography": MATRIX}[GOOD[name][0]]
    np.testing.assert_array_equal(truth_from(*GOOD[name]), expected)


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named_with_the_cause(name, truth_from):
    *file, words = BAD[name]
    with pytest.raises(vt.InputError, match=rf"road\S* {words}"):
        truth_from(*file)


def test_two_folders_pair_by_name(tmp_path):
    right = tmp_path / "right"
    right.mkdir()
    for name, level in ("a", 1), ("b", 2):
        Image.new("L", (3, 2), level).save(tmp_path / f"{name}.png")
        Image.new("L", (3, 2), level + 10).save(right / f"{name}.bmp")
    dataset = vt.datasets.folder(tmp_path, second_images=right, color="rgb")
    assert dataset.ids == ["a", "b"]
    assert eval(dataset.expression_for("b")).second_image[0, 0].tolist() == [12, 12, 12]
    before = [item.fingerprint for item in dataset]
    Image.new("L", (3, 2), 99).save(right / "b.bmp")
    after = [item.fingerprint for item in vt.datasets.folder(tmp_path, second_images=right, color="rgb")]
    assert [old == new for old, new in zip(before, after, strict=True)] == [True, False]
    (right / "a.bmp").unlink()
    with pytest.raises(vt.MissingData, match="has no second image for 'a'"):
        vt.datasets.folder(tmp_path, second_images=right)
    with pytest.raises(vt.InputError, match="paired with itself"):
        vt.datasets.folder(right, second_images=right)


def test_a_second_image_in_memory_is_copied_and_counts_for_baselines():
    first, second = np.zeros((2, 3), np.uint8), np.ones((2, 3), np.uint8)
    items = [vt.datasets.from_arrays([first], second_images=own)[0] for own in (None, [first], [second])]
    second[:] = items[2].second_image[:] = 9
    assert [item.is_pair for item in items] == [False, True, True]
    assert (items[2].loaded().second_image.max(), len({item.fingerprint for item in items})) == (1, 3)
    with pytest.raises(vt.InputError, match="1 images, 2 second_images"):
        vt.datasets.from_arrays([first], second_images=[first, first])
