"""Images as people have them. Each is written here from a known array, which must come back."""

import logging
import struct
import zlib
from functools import partial

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

import visiontest as vt
from visiontest.formats.images import exif_orientation, read_image, read_map, read_palette, upright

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


DEEP = np.random.default_rng(1).integers(0, 2**16, (6, 8, 3), dtype=np.uint16)
DEEP_GRAY, GRAY = DEEP[..., 0], COLOR[..., 0]
LABELS = GRAY % 4
PALETTE = np.array([[0, 0, 0], [128, 0, 0], [0, 128, 0], [224, 224, 192]], np.uint8)


def same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


def png(path, pixels, bits=None, **chunks):
    """A PNG file as the specification lays it out, for what Pillow cannot write."""
    pixels, bits = np.atleast_3d(pixels), bits or 8 * pixels.itemsize
    height, width, bands = pixels.shape
    digits = pixels.reshape(height, -1, 1) >> np.arange(bits)[::-1] & 1
    rows = np.packbits(digits.reshape(height, -1), axis=1)
    header = struct.pack(">IIBBBBB", width, height, bits, {1: 0, 2: 4, 3: 2, 4: 6}[bands], 0, 0, 0)
    parts = {"IHDR": header, **chunks, "IDAT": zlib.compress(np.pad(rows, ((0, 0), (1, 0))).tobytes()), "IEND": b""}
    with path.open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for name, data in parts.items():
            named = name.encode() + data
            file.write(struct.pack(">I", len(data)) + named + struct.pack(">I", zlib.crc32(named)))
    return path


def netpbm(path, numbers, maximum, plain=False):
    magic = 2 + (numbers.ndim == 3) + (0 if plain else 3)
    header = f"P{magic}\n# 1 2 3\n{numbers.shape[1]} {numbers.shape[0]}\n{maximum}\n".encode()
    text = " ".join(map(str, numbers.flat)).replace(" ", " # 7\n", 1).encode()
    path.write_bytes(header + (text if plain else numbers.astype(">u2" if maximum > 255 else "u1").tobytes()))
    return path


@pytest.fixture
def tiff(tmp_path):
    def write(pixels, **options):
        tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
        return tmp_path / "a.tif"

    return write


def by_pillow(path, mode=None):
    with Image.open(path) as image:
        return np.array(image.convert(mode) if mode else image)


class TestDepth:
    @pytest.mark.parametrize("write", [png, partial(netpbm, maximum=65535), partial(netpbm, maximum=65535, plain=True)])
    def test_16_bit_color_is_cut_only_in_an_image_and_only_by_default(self, tmp_path, write):
        path = write(tmp_path / "a.img", DEEP)
        same(read_image(path, depth="stored"), DEEP)
        same(read_map(path), DEEP)
        same(read_image(path), by_pillow(path))

    def test_16_bit_gray_with_alpha(self, tmp_path):
        path = png(tmp_path / "a.png", np.dstack([DEEP_GRAY, SHAPE * np.uint16(257)]))
        same(read_image(path, depth="stored"), DEEP_GRAY * (SHAPE > 0))
        same(read_image(path), by_pillow(path)[..., :3] * (SHAPE > 0)[..., None])

    def test_8_bits_stay_8(self, tmp_path):
        same(read_image(save(tmp_path / "a.png", COLOR), depth="stored"), COLOR)

    @pytest.mark.parametrize("maximum", [1, 3, 100, 255, 256, 1023, 65535])
    @pytest.mark.parametrize("plain", [False, True])
    def test_a_pgm_is_stretched_as_by_pillow_but_its_labels_are_not(self, tmp_path, maximum, plain):
        numbers = DEEP_GRAY.astype(int) % (maximum + 1)
        path = netpbm(tmp_path / "a.pgm", numbers, maximum, plain)
        assert read_image(path).tolist() == by_pillow(path).tolist()
        assert read_map(path, indices=True).tolist() == numbers.tolist()
        assert read_map(path).tolist() == (numbers if maximum < 255 else by_pillow(path)).tolist()

    def test_labels_in_a_png_of_4_bits(self, tmp_path):
        path = png(tmp_path / "a.png", LABELS, bits=4)
        same(read_map(path, indices=True), LABELS)
        same(read_image(path), LABELS * 17)

    @pytest.mark.parametrize("write", [png, partial(netpbm, maximum=65535), partial(netpbm, maximum=65535, plain=True)])
    def test_a_cut_off_file(self, tmp_path, write):
        path = write(tmp_path / "cut.img", DEEP)
        path.write_bytes(path.read_bytes()[:-60])
        with pytest.raises(vt.InputError, match=r"cut\.img cannot be read"):
            read_map(path)


class TestColor:
    @pytest.mark.parametrize("stored", [GRAY, COLOR, SHAPE > 0], ids=["gray", "rgb", "one bit"])
    @pytest.mark.parametrize(("color", "mode"), [("rgb", "RGB"), ("gray", "L")])
    def test_conversion_agrees_with_pillow(self, tmp_path, stored, color, mode):
        path = save(tmp_path / "a.png", stored)
        same(read_image(path, color=color), by_pillow(path, mode))

    @pytest.mark.parametrize(("dtype", "top"), [(np.uint16, 65535), (np.float32, 1)])
    def test_gray_keeps_the_depth_and_white(self, tiff, dtype, top):
        path = tiff(np.array([[[1, 1, 1], [1, 0, 0], [0, 0, 1]]], dtype) * top, photometric="rgb")
        gray = read_image(path, color="gray")
        assert (gray.dtype, gray[0, 0]) == (dtype, top)
        assert gray[0, 1:] / top == pytest.approx([0.299, 0.114], abs=2e-5)

    @pytest.mark.parametrize("option", [{"color": "grey"}, {"depth": 16}])
    def test_unknown_options(self, tmp_path, option):
        with pytest.raises(vt.InputError, match=r"Unknown (color|depth).*Choose from"):
            read_image(save(tmp_path / "a.png"), **option)


class TestPalette:
    @pytest.mark.parametrize("suffix", ["png", "tif", "bmp", "gif"])
    def test_indices_and_colors(self, tmp_path, suffix):
        path = save(tmp_path / f"a.{suffix}", with_palette(LABELS, PALETTE))
        same(read_map(path), LABELS)
        same(read_palette(path)[:4], PALETTE)
        same(read_image(path), PALETTE[LABELS])

    @pytest.mark.parametrize("suffix", ["png", "tif"])
    def test_a_gray_palette_gives_indices_when_asked(self, tmp_path, suffix):
        path = save(tmp_path / f"a.{suffix}", with_palette(LABELS, np.repeat([90, 60, 30, 0], 3)))
        same(read_map(path, indices=True), LABELS)
        same(read_map(path), 90 - 30 * LABELS)

    @pytest.mark.parametrize("scale", [1, 256, 257])
    def test_the_scales_of_a_tiffs_table(self, tiff, scale):
        table = np.pad(PALETTE.T.astype(np.uint16) * scale, ((0, 0), (0, 252)))
        same(read_image(tiff(LABELS, photometric="palette", colormap=table)), PALETTE[LABELS])

    def test_other_files_have_none(self, tmp_path):
        np.save(tmp_path / "a.npy", LABELS)
        assert read_palette(tmp_path / "a.npy") is None
        assert read_palette(save(tmp_path / "a.png", COLOR)) is None


class TestTransparency:
    @staticmethod
    def sign(color):
        return ((SHAPE > 0)[..., None] * [*color, 255]).astype(np.uint8)

    @pytest.mark.parametrize("color", [(255, 0, 0), (128, 128, 128)])
    def test_a_sign_keeps_its_color_but_is_a_mask_as_a_map(self, tmp_path, color):
        path = save(tmp_path / "a.png", self.sign(color))
        same(read_image(path), self.sign(color)[..., :3])
        same(read_map(path), SHAPE)

    @pytest.mark.parametrize("shade", [0, 255])
    def test_a_black_or_white_silhouette_is_its_alpha(self, tmp_path, shade):
        soft = SHAPE // (1 + GRAY % 2)
        same(read_image(save(tmp_path / "a.png", np.dstack([np.where(soft, shade, GRAY)] * 3 + [soft]))), soft)

    def test_an_empty_white_silhouette_is_empty(self, tmp_path):
        same(read_map(save(tmp_path / "a.png", Image.new("RGBA", (8, 6), (255, 255, 255, 0)))), 0 * SHAPE)

    def test_an_unused_alpha_channel_hides_nothing(self, tmp_path):
        same(read_image(save(tmp_path / "a.png", np.dstack([COLOR, 0 * SHAPE]))), COLOR)

    @pytest.mark.parametrize(
        ("pixels", "bits"), [(GRAY, 8), (COLOR, 8), (DEEP_GRAY, 16), (DEEP, 16), (LABELS, 2)], ids=range(5)
    )
    def test_a_transparent_color_lies_over_black(self, tmp_path, pixels, bits):
        key = pixels[SHAPE == 0].max(axis=0)
        stored = pixels.copy()
        stored[SHAPE == 0] = key
        expected = stored * (np.atleast_3d(stored) != key).any(axis=2).reshape(6, 8, *[1] * (pixels.ndim - 2))
        path = png(tmp_path / "a.png", stored, bits, tRNS=np.array(key, ">u2").tobytes())
        same(read_image(path, depth="stored"), expected * (85 if bits == 2 else 1))

    @pytest.mark.parametrize(("suffix", "options"), [("png", {}), ("gif", {"optimize": False})])
    def test_a_silhouette_on_a_transparent_color(self, tmp_path, suffix, options):
        path = save(tmp_path / f"a.{suffix}", 255 - SHAPE, transparency=255, **options)
        same(read_image(path), SHAPE)
        same(read_map(path), SHAPE)

    @pytest.mark.parametrize(("labels", "key"), [(LABELS, 3), (SHAPE // 85, 0)], ids=["a class", "the ground"])
    def test_a_transparent_label_keeps_its_number(self, tmp_path, labels, key):
        path = save(tmp_path / "a.png", labels, transparency=key)
        same(read_map(path), labels)
        same(read_map(path, indices=True), labels)


class TestTiff:
    @pytest.mark.parametrize("compression", ["lzw", "zlib", "packbits", "zstd"])
    @pytest.mark.parametrize("pixels", [GRAY, DEEP, (COLOR / 255).astype("f4")], ids=["8", "16", "float"])
    def test_compressions(self, tiff, pixels, compression):
        model = "rgb" if pixels.ndim == 3 else "minisblack"
        same(read_image(tiff(pixels, photometric=model, compression=compression, byteorder=">")), pixels)

    def test_lzw_from_opencv(self, tmp_path):
        pytest.importorskip("cv2").imwrite(str(tmp_path / "a.tif"), DEEP[..., ::-1])
        same(read_image(tmp_path / "a.tif"), DEEP)

    @pytest.mark.parametrize(
        ("mode", "compression", "orientation"),
        [("1", "group4", 1), ("1", "group4", 6), ("RGB", "jpeg", 6), ("CMYK", "tiff_lzw", 1), ("YCbCr", "tiff_lzw", 1)],
    )
    def test_agreement_with_pillow(self, tmp_path, mode, compression, orientation):
        image = (
            Image.frombytes("CMYK", (8, 6), DEEP.tobytes()).convert("CMYK" if mode == "CMYK" else "RGB").convert(mode)
        )
        expected = by_pillow(save(tmp_path / "a.tif", image, compression=compression), "L" if mode == "1" else "RGB")
        path = save(tmp_path / "b.tif", image, compression=compression, tiffinfo={274: orientation})
        same(read_image(path), np.rot90(expected, -1 if orientation == 6 else 0))

    @pytest.mark.parametrize("orientation", range(9))
    @pytest.mark.parametrize("pixels", [GRAY, DEEP_GRAY, GRAY / 255], ids=["8", "16", "double"])
    def test_orientation(self, tiff, pixels, orientation):
        """Where the first row and column belong, from the TIFF 6.0 specification. 0 is no orientation."""
        turns = [pixels, pixels, pixels[:, ::-1], pixels[::-1, ::-1], pixels[::-1]]
        turns += [pixels.T, np.rot90(pixels, -1), pixels[::-1, ::-1].T, np.rot90(pixels)]
        path = tiff(pixels, extratags=[(274, "H", 1, orientation, True)])
        same(read_image(path), turns[orientation])
        same(read_map(path), turns[orientation])
        assert exif_orientation(path) == max(orientation, 1)

    def test_12_bits_reach_white(self, tiff):
        """Two samples, 0xFFF and 0x333, are packed by hand into a file of three bytes."""
        path = tiff(np.array([[0xFF, 0xF3, 0x33]], np.uint8), metadata=None)
        with tifffile.TiffFile(path, mode="r+b") as file:
            file.pages.first.tags["BitsPerSample"].overwrite(12)
            file.pages.first.tags["ImageWidth"].overwrite(2)
        assert read_image(path).tolist() == [[65535, 65535 // 5]]
        assert read_map(path, indices=True).tolist() == [[0xFFF, 0x333]]

    def test_bands_in_planes(self, tiff):
        same(read_image(tiff(np.moveaxis(DEEP, 2, 0), photometric="rgb", planarconfig="separate")), DEEP)

    def test_16_bit_cmyk(self, tiff):
        """No ink is white, cyan takes red away, and a fifth of black leaves four fifths."""
        inks = np.array([[[0, 0, 0, 0], [65535, 0, 0, 0], [0, 65535, 0, 13107]]], np.uint16)
        expected = [[[65535, 65535, 65535], [0, 65535, 65535], [52428, 0, 52428]]]
        assert read_image(tiff(inks, photometric="separated")).tolist() == expected

    @pytest.mark.parametrize(("pixels", "top"), [(GRAY, 255), (DEEP_GRAY, 65535), (GRAY / np.float32(256), 1)])
    def test_min_is_white(self, tiff, pixels, top):
        path = tiff(pixels, photometric="miniswhite")
        same(read_image(path), top - pixels)
        same(read_map(path, indices=True), pixels)

    @pytest.mark.parametrize("colors", [COLOR, DEEP], ids=["8", "16"])
    def test_a_fourth_band_is_what_the_file_says(self, tiff, colors):
        top = np.iinfo(colors.dtype).max
        fourth = np.where(SHAPE, top // 3, 0).astype(colors.dtype)
        over_black = (np.rint(colors / 3) * (SHAPE > 0)[..., None]).astype(colors.dtype)
        same(read_image(tiff(np.dstack([colors, fourth]), extrasamples=["unspecified"])), colors)
        same(read_image(tiff(np.dstack([colors, fourth]), extrasamples=["unassalpha"])), over_black)
        same(read_image(tiff(np.dstack([over_black, fourth]), extrasamples=["assocalpha"])), over_black)

    @pytest.mark.parametrize("count", [2, 4, 5])
    def test_bands_without_a_meaning_are_a_map_but_no_image(self, tiff, count):
        bands = np.dstack([DEEP_GRAY] * 3 + [DEEP])[..., -count:]
        path = tiff(bands, photometric="minisblack", planarconfig="contig")
        same(read_map(path), bands)
        with pytest.raises(vt.InputError, match=f"a.tif has {count} bands"):
            read_image(path)

    @pytest.mark.parametrize("second", [GRAY, COLOR, GRAY[1:]], ids=["alike", "color", "smaller"])
    def test_appended_pages_are_refused(self, tiff, second):
        tiff(GRAY)
        with pytest.raises(vt.InputError, match=r"a\.tif is a stack of 2 images"):
            read_image(tiff(second, append=True))

    @pytest.mark.parametrize("options", [{}, {"imagej": True, "truncate": True}], ids=["pages", "one page"])
    def test_a_stack_is_refused(self, tiff, options):
        with pytest.raises(vt.InputError, match="stack of 5 images"):
            read_map(tiff(np.array([GRAY] * 5), **options))

    @pytest.mark.parametrize(("preview", "options"), [(GRAY[1:], {"subfiletype": 1}), (GRAY[::2, ::2], {})])
    def test_a_preview_is_no_second_image(self, tiff, preview, options):
        tiff(GRAY)
        same(read_image(tiff(preview, append=True, **options)), GRAY)

    def test_a_strip_with_too_few_pixels_is_never_filled_up(self, tiff):
        path = tiff(np.tile(DEEP_GRAY, (4, 2)), rowsperstrip=6, compression="lzw")
        with tifffile.TiffFile(path, mode="r+b") as file:
            sizes = file.pages.first.tags["StripByteCounts"]
            sizes.overwrite((sizes.value[0] // 2, *sizes.value[1:]))
        with pytest.raises(vt.InputError, match=r"a\.tif"):
            read_image(path)

    @pytest.mark.parametrize("options", [{}, {"compression": "lzw"}, {"compression": "packbits", "tile": (16, 16)}])
    def test_a_cut_off_file_is_never_filled_up(self, tiff, options, monkeypatch):
        monkeypatch.setattr(logging.getLogger("tifffile"), "disabled", True)
        pixels = np.tile(DEEP_GRAY, (4, 2))
        content = (path := tiff(pixels, rowsperstrip=6, **options)).read_bytes()
        for length in range(0, len(content) - 2, 11):
            path.write_bytes(content[:length])
            with pytest.raises(vt.InputError, match=r"a\.tif"):
                read_image(path)


def test_the_content_decides_the_format(tmp_path, tiff):
    same(read_image(save(tmp_path / "png.tif", COLOR, format="PNG")), COLOR)
    same(read_image(tiff(DEEP).rename(tmp_path / "tiff.png")), DEEP)
