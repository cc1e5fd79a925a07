"""Finding the files of a dataset in a folder or an archive."""

import hashlib
import re
import shutil
import tarfile
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath

from visiontest.base.errors import InputError, MissingData
from visiontest.base.limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_MEMBERS
from visiontest.base.settings import cache_dir

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "__pycache__"}
_MANIFEST = ".unpacked"


def natural_key(text: str) -> list[tuple[int, str]]:
    """A sort key under which `bat-2` comes before `bat-10`, the same on every system."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [(int(p), "") if i % 2 else (-1, p) for i, p in enumerate(parts)] + [(-2, text)]


def list_files(folder: Path, suffixes: Collection[str] | None = None) -> list[Path]:
    """The files below `folder` in natural order, without hidden files and what systems leave behind."""
    found: list[Path] = []

    def visit(directory: Path, above: frozenset[Path]) -> None:
        for path in directory.iterdir():
            if path.name.startswith(".") or path.name.casefold() in _LITTER:
                continue
            if not path.is_dir():
                if suffixes is None or path.suffix.lower() in suffixes:
                    found.append(path)
            elif (target := path.resolve()) not in above:
                visit(path, above | {target})

    visit(folder, frozenset({folder.resolve()}))
    return sorted(found, key=lambda path: natural_key(file_id(path, folder) + " " + path.suffix))


def file_id(path: Path, folder: Path) -> str:
    """A file's item id: its path below `folder`, without suffix. macOS stores accents decomposed."""
    return unicodedata.normalize("NFC", path.relative_to(folder).with_suffix("").as_posix())


def file_digest(path: Path) -> str:
    """A table's line ends do not count, because git changes them from one system to the next."""
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_file(path: Path) -> None:
    if not path.is_file():
        raise MissingData(f"{path} does not exist. Put the file back, or leave its item out.")


def is_archive(path: Path) -> bool:
    return path.is_file() and path.name.lower().endswith(ARCHIVE_SUFFIXES)


def as_folder(path: str | Path) -> Path:
    """`path` itself, or, for an archive, the folder in the cache where it is unpacked."""
    path = Path(path).expanduser().absolute()
    if path.is_dir():
        return path
    if not path.exists():
        raise MissingData(f"{path} does not exist. Check the path; a folder or its archive will do.")
    if not is_archive(path):
        raise InputError(f"{path} is not a folder or an archive. Pass a folder, or {', '.join(ARCHIVE_SUFFIXES)}.")
    target = cache_dir() / "archives" / file_digest(path)[:32]
    if not _is_whole(target):
        _unpack_into_cache(path, target)
    return target


def _inventory(folder: Path) -> str:
    return "\n".join(f"{p.stat().st_size} {p.relative_to(folder).as_posix()!a}" for p in list_files(folder))


def _is_whole(folder: Path) -> bool:
    manifest = folder / _MANIFEST
    return manifest.is_file() and manifest.read_bytes() == _inventory(folder).encode()


def _unpack_into_cache(archive: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        fresh = Path(scratch) / "files"
        fresh.mkdir()
        try:
            _extract(archive, fresh)
        except (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error, RuntimeError) as error:
            raise InputError(
                f"{archive} cannot be unpacked ({error}). Fetch it again, or unpack it yourself."
            ) from None
        (fresh / _MANIFEST).write_bytes(_inventory(fresh).encode())
        if _is_whole(target):  # another run was quicker
            return
        shutil.rmtree(target, ignore_errors=True)
        try:
            fresh.rename(target)
        except OSError:
            if not _is_whole(target):
                raise


def _extract(archive: Path, folder: Path) -> None:
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            _check_members(archive, [(member.filename, member.file_size) for member in zipped.infolist()])
            zipped.extractall(folder)
    else:
        with tarfile.open(archive) as tarred:
            _check_members(archive, [(member.name, member.size) for member in tarred])
            tarred.extractall(folder, filter="data")


def _check_members(archive: Path, members: Sequence[tuple[str, int]]) -> None:
    size = sum(size for _, size in members)
    if size > MAX_ARCHIVE_BYTES or len(members) > MAX_ARCHIVE_MEMBERS:
        raise InputError(
            f"{archive} holds {len(members):,} files of {size / 2**30:.1f} GiB, over the limit of "
            f"{MAX_ARCHIVE_MEMBERS:,} files or {MAX_ARCHIVE_BYTES // 2**30} GiB. Unpack it and pass the folder."
        )
    for name, _ in members:
        if PurePosixPath(name).is_absolute() or PureWindowsPath(name).drive or ".." in PureWindowsPath(name).parts:
            raise InputError(
                f"{archive} holds {name!r}, which lies outside its folder. Pack it again with relative paths."
            )
