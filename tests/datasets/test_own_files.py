"""Files as people have them. Each is written here from a known array or table, which must come back."""

import dataclasses
import functools
import hashlib
import http.server
import shutil
import struct
import tarfile
import threading
import zipfile
import zlib

import numpy as np
import pytest
import tifffile
from hypothesis import given, strategies as st
from PIL import Image, ImageOps

import visiontest as vt
from visiontest.datasets import locate
from visiontest.formats.images import read_image, read_map, upright
from visiontest.formats.text import read_numbers

SHAPE = np.zeros((6, 8), np.uint8)
SHAPE[1:4, 2:7] = SHAPE[4, 2] = 255
COLOR = np.random.default_rng(0).integers(0, 256, (6, 8, 3), dtype=np.uint8)


def save(path, pixels=SHAPE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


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


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_agrees_with_pillow(tmp_path, orientation):
    with Image.open(save(tmp_path / "a.png", COLOR, exif=turned(orientation))) as image:
        expected = np.array(ImageOps.exif_transpose(image))
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), expected)
    np.testing.assert_array_equal(upright(COLOR, orientation), expected)


@pytest.mark.parametrize("mask", [SHAPE, np.rot90(SHAPE, -1)], ids=["as stored", "as shown"])
def test_truth_stays_aligned_with_a_turned_photograph(tmp_path, mask):
    save(tmp_path / "images/a.png", exif=turned(6)), save(tmp_path / "masks/a.png", mask)
    item = vt.datasets.folder(tmp_path / "images", truth={"mask": tmp_path / "masks"})[0]
    np.testing.assert_array_equal(item.truth["mask"], item.image > 0)


def test_truth_whose_alignment_cannot_be_told_is_refused(tmp_path):
    save(tmp_path / "images/a.png", exif=turned(3)), save(tmp_path / "masks/a.png")
    with pytest.raises(vt.InputError, match="orientation 3"):
        vt.datasets.folder(tmp_path / "images", truth={"mask": tmp_path / "masks"})[0].truth["mask"]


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


@pytest.fixture
def pets(tmp_path):
    for name in ("cat/10.png", "cat/2.PNG", "hund ö/e\u0301.png"):
        save(tmp_path / "pets" / name, format="PNG")
    for litter in ("Thumbs.db", "cat/.DS_Store", "cat/._2.PNG", "__MACOSX/cat/2.PNG"):
        (tmp_path / "pets" / litter).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "pets" / litter).write_bytes(b"\0\5\26\7")
    return tmp_path / "pets"


@pytest.mark.parametrize("kind", [None, "zip", "gztar"])
def test_a_folder_and_its_archives_are_one_dataset(pets, own_cache, kind):
    path = shutil.make_archive(pets.parent / "packed", kind, pets.parent, "pets") if kind else pets
    dataset = vt.datasets.folder(path)
    assert [(item.id, item.label) for item in dataset] == [("cat/2", "cat"), ("cat/10", "cat"), ("hund ö/é", "hund ö")]
    assert [item.fingerprint for item in dataset] == [item.fingerprint for item in vt.datasets.folder(pets)]
    np.testing.assert_array_equal(eval(dataset.expression_for("cat/10")).image, SHAPE)


def test_a_damaged_unpacked_archive_is_unpacked_again(pets, own_cache):
    archive = shutil.make_archive(pets.parent / "packed", "zip", pets)
    vt.datasets.folder(archive)
    next(own_cache.rglob("10.png")).unlink()
    assert len(vt.datasets.folder(archive)) == 3


def test_archives_stay_inside_their_folder(tmp_path, own_cache):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../../../outside.png", b"")
    with tarfile.open(tmp_path / "b.tar", "w") as archive:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        archive.addfile(link)
    (tmp_path / "c.zip").write_bytes((tmp_path / "a.zip").read_bytes()[:40])
    for name in ("a.zip", "b.tar", "c.zip"):
        with pytest.raises(vt.InputError, match=name):
            vt.datasets.folder(tmp_path / name)
    assert not list(tmp_path.rglob("outside.png"))


def test_an_archive_over_the_limit_is_refused(pets, own_cache, monkeypatch):
    monkeypatch.setattr("visiontest.formats.files.MAX_ARCHIVE_BYTES", 100)
    with pytest.raises(vt.InputError, match="over the limit"):
        vt.datasets.folder(shutil.make_archive(pets.parent / "packed", "zip", pets))


LABELS = "file,label\n007.png,café\n7.png,sea lion\nb.png,01\n"


@pytest.fixture
def labelled(tmp_path):
    for name in ("007", "7", "b"):
        save(tmp_path / f"{name}.png")

    def read(content):
        (tmp_path / "labels.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return {item.id: item.label for item in vt.datasets.folder(tmp_path)}

    return read


@pytest.mark.parametrize(
    "content",
    [
        LABELS,
        LABELS.replace("\n", "\r\n"),
        LABELS.replace("\n", "\r"),
        *(LABELS.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(LABELS.replace(",", delimiter) for delimiter in ("\t", ";", ", ", "|")),
        "sep=;\n" + LABELS.replace(",", ";"),
        "My labels; final\n\n" + LABELS.replace("\n", "\n\n") + ",\n",
        LABELS.replace("file,label", " File Name , CLASS "),
        LABELS.replace("file,label\n", ""),
        LABELS.replace(".png", ""),
        'label,note,id\ncafé,"a, b",007\n"sea lion",,7\n01,,b',
    ],
    ids=lambda content: ascii(content)[:30],
)
def test_label_tables(labelled, content):
    assert labelled(content) == {"007": "café", "7": "sea lion", "b": "01"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LABELS.replace("007.png", "7"), "line 3: '7.png' is labelled both"),
        (LABELS.replace("b.png", "c.png"), "line 4: there is no file 'c.png'"),
        (LABELS.replace("b.png,01\n", ""), "no label for 'b'"),
        (LABELS.replace(",01", ","), "line 4: the label is missing"),
        (LABELS.replace("sea lion", "lion, sea"), "line 3: 3 cells under 2 headings"),
        (LABELS.replace("file,label", "a,b"), "no header row"),
        ("", "is empty"),
    ],
)
def test_ambiguous_label_tables(labelled, content, message):
    with pytest.raises(vt.InputError, match=f"labels.csv.*{message}"):
        labelled(content)


@given(
    points=st.lists(st.tuples(*[st.floats(-1e6, 1e6)] * 2), min_size=3, max_size=6),
    style=st.sampled_from([(",", "."), (" ", "."), ("\t", "."), (";", ","), ("\t", ","), (" ", ","), (" \t", ".")]),
    heading=st.sampled_from(["", "x{}y\n", "Outline of a leaf\n\nX{}Y\n", "# made by hand\n"]),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_tables_of_numbers(tmp_path_factory, points, style, heading, newline, encoding):
    delimiter, decimal = style
    body = "\n".join(delimiter.join(repr(value).replace(".", decimal) for value in point) for point in points)
    path = tmp_path_factory.getbasetemp() / "points.txt"
    path.write_bytes((heading.format(delimiter) + body).replace("\n", newline).encode(encoding))
    np.testing.assert_array_equal(read_numbers(path), points)


@given(st.binary(max_size=60) | st.text('01.,;\t \n"e-x', max_size=40).map(str.encode))
def test_any_bytes_give_finite_numbers_or_a_message(tmp_path_factory, content):
    (path := tmp_path_factory.getbasetemp() / "any.txt").write_bytes(content)
    try:
        answer = bool(np.isfinite(read_numbers(path)).all())
    except vt.InputError as error:
        answer = "any.txt" in str(error)
    assert answer


@pytest.mark.parametrize("content", ["y,x\n2,1\n4,3\n", "X;Y;note\n1;2;tip\n3;4;\n"])
def test_points_are_read_by_their_headings(tmp_path, content):
    (tmp_path / "leaf.csv").write_text(content)
    assert vt.datasets.folder(tmp_path)[0].truth["points"].tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("header", ["", "x,y\n", "u,v\n"])
@pytest.mark.parametrize("cell", ["n/a", "", "about 1"])
def test_a_slip_in_the_first_row_is_not_taken_for_a_title(tmp_path, header, cell):
    (tmp_path / "leaf.csv").write_text(f"{header}{cell},2\n3,4\n5,6\n")
    with pytest.raises(vt.InputError, match=f"leaf.csv, line {1 + bool(header)}"):
        vt.datasets.folder(tmp_path)[0].truth["points"]


def test_a_quoted_line_break_is_kept(labelled):
    assert labelled(LABELS.replace("sea lion", '"sea\nlion"'))["7"] == "sea\nlion"


def test_sampling_goes_by_id():
    dataset = vt.datasets.from_arrays([SHAPE] * 30, labels=[i % 3 for i in range(30)])
    assert set(dataset.sample(5).ids) < set(dataset[::-1].sample(9).ids)
    assert dataset.sample(5, seed=1).ids != dataset.sample(5).ids
    assert dataset.one_per_class().ids == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"images": []}, "is empty"),
        ({"images": [SHAPE], "labels": [1, 2]}, "1 images, 2 labels"),
        ({"images": [SHAPE] * 2, "ids": "aa"}, "repeats the ids 'a'"),
        ({"images": [SHAPE * 1.0]}, r"Scale them to \[0, 1\]"),
        ({"images": [np.zeros((3, 6, 8))]}, "channels last"),
    ],
)
def test_bad_arrays(arguments, message):
    with pytest.raises(vt.InputError, match=message):
        vt.datasets.from_arrays(**arguments)


class TestDownload:
    @pytest.fixture
    def publish(self, pets, tmp_path, own_cache, monkeypatch):
        archive = shutil.make_archive(tmp_path / "pets", "zip", tmp_path, "pets")
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        with http.server.HTTPServer(("127.0.0.1", 0), handler) as server, open(archive, "rb") as file:  # noqa: PTH123
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            address = f"http://127.0.0.1:{server.server_port}/pets.zip"
            source = locate.Publisher("Pets", address, hashlib.sha256(file.read()).hexdigest())
            yield lambda **changes: monkeypatch.setitem(
                locate.PUBLISHERS, "pets", dataclasses.replace(source, **changes)
            )
            server.shutdown()

    @staticmethod
    def find(tmp_path, download):
        with vt.configure(data=tmp_path / "data", download=download):
            return locate.locate("pets", None, lambda folder: (folder / "cat").is_dir())

    def test_only_when_asked_and_only_once(self, publish, tmp_path):
        publish()
        with pytest.raises(vt.MissingData, match="--vision-download"):
            self.find(tmp_path, False)
        assert (self.find(tmp_path, True) / "cat/10.png").is_file()
        assert (self.find(tmp_path, False) / "cat/10.png").is_file()

    def test_a_wrong_hash_leaves_nothing(self, publish, tmp_path):
        publish(sha256="0" * 64)
        with pytest.raises(vt.InputError, match="not the published archive"):
            self.find(tmp_path, True)
        assert not list((tmp_path / "data/pets").iterdir())
