"""Finding the files of a dataset in a folder or an archive."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from visiontest.base.errors import InputError, MissingData
from visiontest.formats.archives import ARCHIVE_SUFFIXES
from visiontest.formats.unpacked import unpacked

_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "__pycache__"}


@contextmanager
def explaining_permissions() -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise InputError(
            f"{error.filename} cannot be opened ({error.strerror}). Give this user the right to read it."
        ) from None


def natural_key(text: str) -> list[tuple[int, str]]:
    """A sort key under which `bat-2` comes before `bat-10`, the same on every system."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [(int(p), "") if i % 2 else (-1, p) for i, p in enumerate(parts)] + [(-2, text)]


@explaining_permissions()
def list_files(folder: Path, suffixes: Collection[str] | None = None) -> list[Path]:
    """The files below `folder` in natural order, without hidden files and what systems leave behind."""
    found: list[Path] = []

    def visit(directory: Path, above: frozenset[Path]) -> None:
        for path in directory.iterdir():
            if path.name.startswith(".") or path.name.casefold() in _LITTER:
                continue
            if not path.is_dir():
                if path.is_symlink() and not path.exists():
                    raise MissingData(
                        f"{path} is a link to {path.readlink()}, which does not exist. "
                        "Mount or fetch what it points to, or remove the link."
                    )
                if suffixes is None or path.suffix.lower() in suffixes:
                    found.append(path)
            elif (target := path.resolve()) not in above:
                visit(path, above | {target})

    visit(folder, frozenset({folder.resolve()}))
    return sorted(found, key=lambda path: natural_key(file_id(path, folder) + " " + path.suffix))


def file_id(path: Path, folder: Path) -> str:
    """A file's item id: its path below `folder`, without suffix. macOS stores accents decomposed."""
    return unicodedata.normalize("NFC", path.relative_to(folder).with_suffix("").as_posix())


@explaining_permissions()
def file_digest(path: Path) -> str:
    """A table's line ends do not count, because git changes them from one system to the next."""
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@explaining_permissions()
def require_file(path: Path) -> None:
    if not path.is_file():
        raise MissingData(f"{path} does not exist. Put the file back, or leave its item out.")


def is_archive(path: Path) -> bool:
    return path.is_file() and path.name.lower().endswith(ARCHIVE_SUFFIXES)


@explaining_permissions()
def as_folder(path: str | Path) -> Path:
    """`path` itself, or, for an archive, the folder where it is unpacked."""
    path = Path(path).expanduser().absolute()
    if path.is_dir():
        return path
    if not path.exists():
        raise MissingData(f"{path} does not exist. Check the path; a folder or its archive will do.")
    if not is_archive(path):
        raise InputError(f"{path} is not a folder or an archive. Pass a folder, or {', '.join(ARCHIVE_SUFFIXES)}.")
    return unpacked(path, file_digest(path)[:32])
