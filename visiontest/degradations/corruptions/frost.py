"""The user's photographs of frost. ImageNet-C's own have no known terms, so none come with the package."""

import functools
import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array, Shape
from visiontest.degradations.pixels import Rng, as_bytes
from visiontest.formats.files import as_folder, file_digest, list_files
from visiontest.formats.images import IMAGE_SUFFIXES, read_image

# ImageNet-C comes with six, and draws from the first five.
_USED = 5
# The height, width and mean level of those five, which another decoder or file format would not change.
_PUBLISHED = [(600, 900, 131), (315, 560, 207), (315, 560, 207), (350, 527, 152), (495, 660, 123)]


@dataclass(frozen=True)
class FrostPhotographs:
    """`folder` is as the user gave it. Baselines hold only the `digests`, so the folder may move."""

    digests: tuple[str, ...]
    files: tuple[Path, ...] = field(compare=False)
    folder: str = field(compare=False)

    @classmethod
    def read(cls, folder: str | Path) -> "FrostPhotographs":
        if not isinstance(folder, str | Path):
            raise InputError(f"frost={folder!r:.60} is not a path. Give a folder with photographs of frost.")
        if not (files := list_files(as_folder(folder), IMAGE_SUFFIXES)[:_USED]):
            raise InputError(f"frost={str(folder)!r} holds no images. Give a folder with photographs of frost.")
        found = cls(tuple(file_digest(file)[:16] for file in files), tuple(files), str(folder))
        found._pictures()  # a damaged file is better named now than in the middle of a sweep
        return found

    @property
    def are_published(self) -> bool:
        return [(*picture.shape[:2], round(picture.mean())) for picture in self._pictures()] == _PUBLISHED

    def part(self, shape: Shape, rng: Rng) -> Array:
        """RGB bytes of this height and width. A photograph that is too small is enlarged until it covers them."""
        picture, (height, width) = self._pictures()[rng.integers(len(self.files))], shape[:2]
        if (growth := max(height / picture.shape[0], width / picture.shape[1])) > 1:
            size = math.ceil(growth * picture.shape[1]), math.ceil(growth * picture.shape[0])
            picture = np.asarray(Image.fromarray(picture).resize(size, Image.Resampling.BICUBIC))
        top, left = (rng.integers(max(spare, 1)) for spare in (picture.shape[0] - height, picture.shape[1] - width))
        return picture[top : top + height, left : left + width]

    def _pictures(self) -> list[Array]:
        return list(map(_picture, self.files, self.digests))


@functools.lru_cache(maxsize=2 * _USED)
def _picture(file: Path, digest: str) -> Array:
    """`digest` keeps a file that has changed from being taken out of the cache."""
    return as_bytes(read_image(file, color="rgb"))
