"""Files as people have them. Each is written here from a known array or table, which must come back."""

import dataclasses
import functools
import hashlib
import http.server
import shutil
import threading

import numpy as np
import pytest
from hypothesis import given, strategies as st
from PIL import Image

import visiontest as vt
from visiontest.datasets import locate
from visiontest.formats.text import read_numbers

SHAPE = np.zeros((6, 8), np.uint8)
SHAPE[1:4, 2:7] = SHAPE[4, 2] = 255


def save(path, pixels=SHAPE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


@pytest.mark.parametrize("mask", [SHAPE, np.rot90(SHAPE, -1)], ids=["as stored", "as shown"])
def test_truth_stays_aligned_with_a_turned_photograph(tmp_path, mask):
    save(tmp_path / "images/a.png", exif=turned(6)), save(tmp_path / "masks/a.png", mask)
    item = vt.datasets.folder(tmp_path / "images", truth={"mask": tmp_path / "masks"})[0]
    np.testing.assert_array_equal(item.truth["mask"], item.image > 0)


def test_truth_whose_alignment_cannot_be_told_is_refused(tmp_path):
    save(tmp_path / "images/a.png", exif=turned(3)), save(tmp_path / "masks/a.png")
    with pytest.raises(vt.InputError, match="orientation 3"):
        vt.datasets.folder(tmp_path / "images", truth={"mask": tmp_path / "masks"})[0].truth["mask"]


@pytest.fixture
def pets(tmp_path):
    for name in ("cat/10.png", "cat/2.PNG", "hund ö/e\u0301.png"):
        save(tmp_path / "pets" / name, format="PNG")
    for litter in ("Thumbs.db", "cat/.DS_Store", "cat/._2.PNG", "__MACOSX/cat/2.PNG"):
        (tmp_path / "pets" / litter).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "pets" / litter).write_bytes(b"\0\5\26\7")
    return tmp_path / "pets"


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
