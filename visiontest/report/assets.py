"""The page's styles and pictures: inside it, or in files beside it, which a strict content policy still allows."""

import base64
import re
from pathlib import Path
from urllib.parse import quote

from visiontest.core.recipes import short_digest
from visiontest.core.views import Picture
from visiontest.formats.atomic import write_atomically

# The characters of large pictures that one page may hold. The first failures get them.
_ROOM_FOR_DETAIL = 24_000_000
_OUR_FILES = re.compile(r"[0-9a-f]{16}\.(css|webp|png|jpeg)")


class Assets:
    """With the path of a `page`, files go into a folder of its own under `assets`. Otherwise there are none."""

    def __init__(self, page: Path | None = None) -> None:
        self._page = page
        self._files: dict[str, bytes] = {}
        self._room = _ROOM_FOR_DETAIL

    @property
    def are_files(self) -> bool:
        return self._page is not None

    def picture(self, data: str) -> str:
        """The address of a picture that is given in base64."""
        kind = {"UklG": "webp", "/9j/": "jpeg"}.get(data[:4], "png")
        return self.file(base64.b64decode(data), kind) if self.are_files else f"data:image/{kind};base64,{data}"

    def large(self, picture: Picture) -> str:
        """The address of its large form, if it has one and there is room."""
        if not picture.large or len(picture.large) > self._room:
            return ""
        self._room -= 0 if self.are_files else len(picture.large)
        return self.picture(picture.large)

    def file(self, content: bytes, suffix: str) -> str:
        name = f"{short_digest(content)}.{suffix}"
        self._files[name] = content
        return quote(f"{self._folder}/{name}", errors="surrogateescape")

    def write(self) -> None:
        """Also removes the files of the page that this one replaces."""
        if self._page is None:
            return
        folder = self._page.parent / self._folder
        for name, content in self._files.items():
            write_atomically(folder / name, content)
        for old in list(folder.iterdir()):
            if _OUR_FILES.fullmatch(old.name) and old.name not in self._files:
                old.unlink()

    @property
    def _folder(self) -> str:
        assert self._page is not None
        return f"assets/visiontest-{self._page.stem}"
