"""Files as people have them. Each is written here from a known array or table, which must come back."""

import dataclasses
import functools
import hashlib
import http.server
import shutil
import threading

import numpy as np
import pytest
from PIL import Image

import visiontest as vt
from visiontest.datasets import locate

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


def test_files_that_do_not_pair_up_are_named(tmp_path):
    for name in ("images/a.png", "masks/a_mask.png"):
        (tmp_path / name).parent.mkdir()
        Image.new("L", (4, 4)).save(tmp_path / name)
    with pytest.raises(vt.MissingData, match=r"No image goes with 'a_mask\.png'"):
        vt.datasets.folder(tmp_path / "images", truth={"mask": tmp_path / "masks"})
    Image.new("L", (4, 4)).save(tmp_path / "images/a.jpg")
    with pytest.raises(vt.InputError, match=r"'a\.jpg', 'a\.png', which would share the id 'a'"):
        vt.datasets.folder(tmp_path / "images")
