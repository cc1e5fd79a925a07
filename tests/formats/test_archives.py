"""Folders and archives. Each is packed here from known files, which must come back."""

import shutil
import tarfile
import zipfile

import numpy as np
import pytest
from PIL import Image

import visiontest as vt

SHAPE = np.eye(6, 8, dtype=np.uint8) * 255


def save(path, pixels=SHAPE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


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
