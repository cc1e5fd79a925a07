"""Unpacking a zip or tar file, all of it or not at all, and only into its own folder."""

import errno
import os
import shutil
import tarfile
import zipfile
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import IO

from visiontest.base.errors import InputError
from visiontest.base.limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_MEMBERS

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_FULL_OR_READ_ONLY = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM)


def unpack(archive: Path, folder: Path) -> None:
    """A fault of the archive is an `InputError`, and one of the folder an `OSError`."""
    try:
        if archive.suffix.lower() == ".zip":
            _unzip(archive, folder)
        else:
            _untar(archive, folder)
    except Exception as error:  # each decompressor has its own exception types
        if isinstance(error, InputError) or (isinstance(error, OSError) and error.errno in _FULL_OR_READ_ONLY):
            raise
        raise InputError(f"{archive} cannot be unpacked ({error}). Fetch it again, or unpack it yourself.") from None


def _unzip(archive: Path, folder: Path) -> None:
    try:
        # macOS and Linux write UTF-8 without setting the flag for it.
        zipped = zipfile.ZipFile(archive, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        zipped = zipfile.ZipFile(archive)
    with zipped:
        members = zipped.infolist()
        names = [member.filename.replace("\\", "/") for member in members]
        _check_members(archive, names, sum(member.file_size for member in members))
        # One wrong length in the list of files makes the following entries part of a comment.
        if any(b"PK\1\2" in member.comment for member in members):
            raise zipfile.BadZipFile("its list of files is damaged")
        for member, name in zip(members, names, strict=True):
            with zipped.open(member) as content:
                if name.endswith("/"):
                    (folder / name).mkdir(parents=True, exist_ok=True)
                else:
                    _write(content, folder / name)


def _untar(archive: Path, folder: Path) -> None:
    """`extractall` is safe only with its `filter=`, which Python has from 3.11.4."""
    with tarfile.open(archive) as tarred:
        members = tarred.getmembers()
        _check_members(archive, [member.name for member in members], sum(member.size for member in members))
        _check_end(tarred)
        links: dict[Path, tarfile.TarInfo] = {}
        for member in members:
            path = folder / member.name
            if member.islnk() and folder / member.linkname == path:  # a file that was packed twice
                continue
            links.pop(path, None)
            (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
            if member.issym() or member.islnk():
                links[path] = member
            elif not member.isdir():
                if (content := tarred.extractfile(member)) is None:
                    raise tarfile.ReadError(f"{member.name!r} is not a file, a folder or a link")
                _write(content, path)
    _make_links(archive, folder, links)


def _check_end(tarred: tarfile.TarFile) -> None:
    """tarfile takes a cut-off or damaged header for the end, and stops before the compression's checksum."""
    stream = tarred.fileobj
    assert stream is not None
    stream.seek(tarred.offset)
    zeros = 0
    while block := stream.read(2**20):
        if block.strip(b"\0"):
            raise tarfile.ReadError(f"it is damaged or cut off after entry {len(tarred.getmembers()):,}")
        zeros += len(block)
    if zeros < tarfile.BLOCKSIZE:
        raise tarfile.ReadError(f"it is cut off after entry {len(tarred.getmembers()):,}")


def _make_links(archive: Path, folder: Path, links: dict[Path, tarfile.TarInfo]) -> None:
    """They come after every file and folder, so that nothing is written through one."""
    for path, member in links.items():
        path.unlink(missing_ok=True)
        if member.issym():
            path.symlink_to(member.linkname)
    for path, member in links.items():
        target = Path(os.path.realpath(path if member.issym() else folder / member.linkname))
        if not target.is_relative_to(folder.resolve()):
            raise InputError(
                f"{archive} holds {member.name!r}, a link to {member.linkname!r} outside its folder. "
                "Pack it again with the files themselves (tar -h)."
            )
        if member.islnk():
            path.hardlink_to(target)


def _write(content: IO[bytes], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)


def _check_members(archive: Path, names: Sequence[str], size: int) -> None:
    if size > MAX_ARCHIVE_BYTES or len(names) > MAX_ARCHIVE_MEMBERS:
        raise InputError(
            f"{archive} holds {len(names):,} files of {size / 2**30:.1f} GiB, over the limit of "
            f"{MAX_ARCHIVE_MEMBERS:,} files or {MAX_ARCHIVE_BYTES // 2**30} GiB. Unpack it and pass the folder."
        )
    for name in names:
        if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
            raise InputError(
                f"{archive} holds {name!r}, which lies outside its folder. Pack it again with relative paths."
            )
