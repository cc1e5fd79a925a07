"""Folders and archives. Each is packed here from known files, which must come back."""

import errno
import io
import shutil
import tarfile
import zipfile

import numpy as np
import pytest
from PIL import Image

import visiontest as vt
from visiontest.formats.files import as_folder, list_files

pytestmark = pytest.mark.usefixtures("own_cache")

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
    monkeypatch.setattr("visiontest.formats.archives.MAX_ARCHIVE_BYTES", 100)
    with pytest.raises(vt.InputError, match="over the limit"):
        vt.datasets.folder(shutil.make_archive(pets.parent / "packed", "zip", pets))


FILES = {f"cat/{number}.png": bytes([65 + number]) * 40 for number in range(3)}


def tar(path, files=FILES, links=()):
    with tarfile.open(path, f"w:{path.name.partition('.tar')[2][1:]}", format=tarfile.USTAR_FORMAT) as archive:
        for name, kind, target in links:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = kind, target
            archive.addfile(link)
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0
            archive.addfile(member, io.BytesIO(content))
    return path


def zipped(path, files=FILES):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def contents(archive):
    folder = as_folder(archive)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in list_files(folder)}


def outcomes(path, damaged):
    """For each damaged content, "refused", "whole" or "wrong"."""
    found = []
    for content in damaged:
        path.write_bytes(content)
        try:
            found.append("whole" if contents(path) == FILES else "wrong")
        except vt.InputError as error:
            found.append("refused" if f"{path} cannot be unpacked (" in str(error) else str(error))
    return found


def flipped(content, places):
    return (content[:at] + bytes([content[at] ^ 1 << at % 8]) + content[at + 1 :] for at in places)


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz", "a.tar.bz2", "a.tar.xz"])
def test_a_cut_or_a_flipped_bit_never_loses_or_changes_a_file(tmp_path, name):
    path = (zipped if name == "a.zip" else tar)(tmp_path / name)
    content = path.read_bytes()
    assert set(outcomes(path, (content[:length] for length in range(0, len(content), 3)))) == {"refused"}
    assert set(outcomes(path, flipped(content, range(len(content))))) - {"whole"} == {"refused"}


def test_a_plain_tar_is_checked_by_its_headers_and_its_end(tmp_path):
    """Each entry here takes 1,024 bytes, of which the first 512 are its header."""
    content = (path := tar(tmp_path / "a.tar")).read_bytes()
    damaged = [content[:length] for length in range(0, 3 * 1024 + 1, 256)]
    damaged += [*flipped(content, [0, 1024 + 5, 2048 + 130]), content[:1024] + bytes(1024) + content[2048:]]
    assert set(outcomes(path, damaged)) == {"refused"}


def test_a_zip_whose_list_hides_entries_in_a_comment(tmp_path):
    content = bytearray((path := zipped(tmp_path / "a.zip")).read_bytes())
    content[content.index(b"PK\1\2") + 33] = 1
    assert outcomes(path, [content]) == ["refused"]


def test_tar_needs_no_filter_and_takes_no_permissions(tmp_path, monkeypatch):
    monkeypatch.setattr(tarfile.TarFile, "extractall", lambda self, path=".", members=None: None)
    assert contents(tar(tmp_path / "a.tar")) == FILES
    assert (as_folder(tmp_path / "a.tar") / "cat/0.png").stat().st_mode & 0o400


def test_links_inside_a_tar(tmp_path):
    links = [("hard.png", tarfile.LNKTYPE, "cat/0.png"), ("pet/soft.png", tarfile.SYMTYPE, "../cat/1.png")]
    found = contents(
        tar(tmp_path / "a.tar", {"cat/0.png": b"0", "cat/1.png": b"1"}, [*links, ("all", tarfile.SYMTYPE, "pet")])
    )
    assert found == {"cat/0.png": b"0", "cat/1.png": b"1", "hard.png": b"0", "pet/soft.png": b"1", "all/soft.png": b"1"}


@pytest.mark.parametrize(
    "links",
    [
        [("cat", tarfile.SYMTYPE, "../../../..")],
        [("up", tarfile.SYMTYPE, "here/.."), ("here", tarfile.SYMTYPE, ".")],
        [("hard", tarfile.LNKTYPE, "../../../../a.tar")],
        [("pipe", tarfile.FIFOTYPE, "")],
    ],
    ids=["written through", "in two steps", "hard", "pipe"],
)
def test_a_tar_with_more_than_its_own_files_is_refused(tmp_path, links):
    with pytest.raises(vt.InputError, match=r"a\.tar"):
        as_folder(tar(tmp_path / "a.tar", links=links))
    assert not list(tmp_path.rglob("*.png"))


def test_zip_names_with_backslashes(tmp_path):
    assert contents(zipped(tmp_path / "a.zip", {"cat\\": b"", "cat\\1.png": b"1"})) == {"cat/1.png": b"1"}
    with pytest.raises(vt.InputError, match="outside its folder"):
        as_folder(zipped(tmp_path / "b.zip", {"\\cat\\1.png": b"1"}))


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_zip_names_without_the_flag_for_utf_8(tmp_path, encoding):
    name = "bär".encode(encoding)
    path = zipped(tmp_path / "a.zip", {f"{'X' * len(name)}/1.png": b"1"})
    path.write_bytes(path.read_bytes().replace(b"X" * len(name), name))
    assert contents(path) == {"bär/1.png": b"1"}


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "cat/1.png").write_bytes(bytes(40)),
        lambda folder: (folder / "cat/9.png").write_bytes(b""),
        lambda folder: (folder / "cat/9.png").symlink_to("nowhere"),
        lambda folder: (folder / ".unpacked").write_bytes(b"\xff"),
        lambda folder: (shutil.rmtree(folder), folder.write_bytes(b"")),
    ],
    ids=["same size", "added", "link", "manifest", "file for folder"],
)
def test_any_damage_in_the_cache_is_mended_there(tmp_path, damage):
    damage(folder := as_folder(zipped(tmp_path / "a.zip")))
    assert contents(tmp_path / "a.zip") == FILES
    assert list(folder.parent.iterdir()) == [folder] == [as_folder(tmp_path / "a.zip")]


def test_an_archive_is_unpacked_once(tmp_path, monkeypatch):
    (as_folder(zipped(tmp_path / "a.zip")) / ".DS_Store").write_bytes(b"")
    monkeypatch.setattr("visiontest.formats.unpacked.unpack", None)
    assert contents(tmp_path / "a.zip") == FILES


def test_an_archive_opens_without_a_cache(tmp_path, own_cache):
    own_cache.write_bytes(b"")  # nobody, not even root, can make a folder in a file
    assert contents(zipped(tmp_path / "a.zip")) == FILES


def test_no_room_anywhere_is_explained(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfileobj", full)
    with pytest.raises(vt.InputError, match=r"a\.zip cannot be unpacked.*No space left.*VISIONTEST_CACHE"):
        as_folder(zipped(tmp_path / "a.zip", {"new.png": b"1"}))


@pytest.mark.parametrize(("name", "target"), [("eel", "not mounted"), ("1.png", "gone.png"), ("loop", "loop")])
def test_a_dangling_link_is_named(tmp_path, name, target):
    (tmp_path / name).symlink_to(target)
    with pytest.raises(vt.MissingData, match=f"{name} is a link to {target}, which does not exist"):
        list_files(tmp_path, {".png"})
