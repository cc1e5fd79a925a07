"""Where unpacked archives are kept, and whether one is still as it was unpacked."""

import atexit
import functools
import hashlib
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from visiontest.base.errors import InputError
from visiontest.base.settings import cache_dir
from visiontest.formats.archives import unpack

_MANIFEST = ".unpacked"
# The places in the cache that this process has failed to fill.
_unusable: set[Path] = set()


def unpacked(archive: Path, digest: str) -> Path:
    """The archive's files: in the cache or, if that is read-only or full, in a folder that goes with this process."""
    if (place := cache_dir() / "archives" / digest) not in _unusable:
        try:
            return _whole(archive, place)
        except OSError:
            _unusable.add(place)
    try:
        return _whole(archive, _temporary_folder() / digest)
    except OSError as error:
        raise InputError(
            f"{archive} cannot be unpacked into {cache_dir()} or a temporary folder ({error}). "
            "Set VISIONTEST_CACHE to a writable folder with room, or unpack it yourself."
        ) from None


@functools.cache
def _temporary_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="visiontest-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _whole(archive: Path, target: Path) -> Path:
    if _is_whole(target):
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        fresh = Path(scratch) / "files"
        fresh.mkdir()
        unpack(archive, fresh)
        (fresh / _MANIFEST).unlink(missing_ok=True)
        (fresh / _MANIFEST).write_bytes(_checksum(fresh))
        if _is_whole(target):  # another run was quicker
            return target
        with suppress(FileNotFoundError):
            target.rename(Path(scratch) / "damaged")
        try:
            fresh.rename(target)
        except OSError:
            if not _is_whole(target):
                raise
    return target


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / _MANIFEST).read_bytes() == _checksum(folder)
    except OSError:
        return False


def _checksum(folder: Path) -> bytes:
    """Of the names and contents. Hidden files, which a file manager may add, are never read and do not count."""
    total = hashlib.sha256()
    for path in sorted(folder.rglob("[!.]*")):
        total.update(ascii(path.relative_to(folder).as_posix()).encode())
        if path.is_symlink():
            total.update(ascii(path.readlink().as_posix()).encode())
        elif path.is_file():
            with path.open("rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest().encode()
