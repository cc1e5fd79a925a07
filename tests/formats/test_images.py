"""Images as people have them. Each is written here from a known array, which must come back."""

import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

import visiontest as vt
from visiontest.formats.images import read_image, read_map, upright

SHAPE = np.zeros((6, 8), np.uint8)
SHAPE[1:4, 2:7] = SHAPE[4, 2] = 255
COLOR = np.random.default_rng(0).integers(0, 256, (6, 8, 3), dtype=np.uint8)


def save(path, pixels=SHAPE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def with_palette(indices, colors):
    image = Image.fromarray(indices).convert("P")
    image.putpalette(np.ravel(colors).tolist())
    return image


@pytest.mark.parametrize(
    ("name", "stored", "expected"),
    [
        ("gray.png", SHAPE, SHAPE),
        ("reversed palette.gif", with_palette(1 - SHAPE // 255, [[255] * 3, [0] * 3]), SHAPE),
        ("one bit.png", SHAPE > 0, SHAPE),
        ("one bit.tif", SHAPE > 0, SHAPE),
        ("alpha only.png", np.dstack([0 * SHAPE] * 3 + [SHAPE]), SHAPE),
        ("gray and alpha.png", np.dstack([0 * SHAPE + 9, SHAPE]), SHAPE),
        ("opaque.png", np.dstack([COLOR, 0 * SHAPE + 255]), COLOR),
        ("cut out.png", np.dstack([COLOR, SHAPE]), COLOR * (SHAPE > 0)[..., None]),
        ("deep.png", SHAPE * np.uint16(200), SHAPE * np.uint16(200)),
        ("deep.pgm", SHAPE * np.uint16(257), SHAPE * np.uint16(257)),
        ("float.TIF", SHAPE / np.float32(510), SHAPE / np.float32(510)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_image_kinds(tmp_path, name, stored, expected):
    np.testing.assert_array_equal(read_image(save(tmp_path / name, stored)), expected, strict=True)


@pytest.mark.parametrize("expected", [COLOR * np.uint16(251), COLOR / 255, SHAPE / 255], ids=["16", "float", "double"])
def test_deep_tiffs_keep_their_depth(tmp_path, expected):
    tifffile.imwrite(tmp_path / "a.tif", expected, photometric="rgb" if expected.ndim == 3 else None)
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), expected, strict=True)


def test_cmyk_jpeg(tmp_path):
    path = save(tmp_path / "a.JPG", Image.new("RGB", (8, 8), (200, 30, 90)).convert("CMYK"), quality=100)
    np.testing.assert_allclose(read_image(path)[4, 4], [200, 30, 90], atol=2)


def test_a_colored_palette_holds_labels(tmp_path):
    path = save(tmp_path / "a.png", with_palette(SHAPE // 255, [[0, 0, 0], [128, 0, 0]]))
    np.testing.assert_array_equal(read_map(path), SHAPE // 255)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_agrees_with_pillow(tmp_path, orientation):
    with Image.open(save(tmp_path / "a.png", COLOR, exif=turned(orientation))) as image:
        expected = np.array(ImageOps.exif_transpose(image))
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), expected)
    np.testing.assert_array_equal(upright(COLOR, orientation), expected)


@pytest.mark.parametrize("suffix", ["png", "jpg", "gif", "tif", "bmp"])
def test_a_cut_off_image_is_named(tmp_path, suffix):
    path = save(tmp_path / f"cut.{suffix}", np.random.default_rng(0).integers(0, 256, (64, 64), dtype=np.uint8))
    path.write_bytes(path.read_bytes()[:-1200])
    with pytest.raises(vt.InputError, match=f"cut.{suffix} cannot be read"):
        _ = vt.datasets.folder(tmp_path)[0].image


@pytest.mark.parametrize("side", [13_100, 100_000])
def test_a_header_that_claims_too_many_pixels_is_refused(tmp_path, side):
    data = bytearray(save(tmp_path / "a.png").read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(vt.InputError, match="smaller copy"):
        read_image(tmp_path / "a.png")


def test_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}], dtype=object), allow_pickle=True)
    with pytest.raises(vt.InputError, match="plain numeric array"):
        vt.Precomputed(tmp_path).read("a")
