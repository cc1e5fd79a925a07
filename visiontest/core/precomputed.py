"""Outputs that an algorithm wrote earlier."""

from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path

from visiontest.base.errors import InputError, MissingData, listing
from visiontest.core.arrays import Array
from visiontest.formats.files import as_folder, file_id, list_files
from visiontest.formats.images import MAP_SUFFIXES, read_map


class Precomputed:
    """Outputs that an algorithm saved earlier, to score in its place.

    It suits only protocols whose inputs and parameters never vary.

    Parameters
    ----------
    folder : str or Path
        A folder or archive with one image, `.npy` or `.mat` file for each item, named by the item's id. Its name
        becomes the algorithm's. Optical flow, stereo and feature matching also read their own fields' formats.
        For `object_detection` it may be a COCO results file.

    Examples
    --------
    >>> from pathlib import Path
    >>> Path("outputs").mkdir()
    >>> np.save("outputs/cat.npy", [[0, 1], [1, 0]])
    >>> vt.Precomputed("outputs").read("cat").tolist()
    [[0, 1], [1, 0]]
    """

    def __init__(self, folder: str | Path) -> None:
        path = Path(folder).expanduser().absolute()
        self.file = path if path.suffix.lower() == ".json" and path.is_file() else None
        self.folder = as_folder(path) if self.file is None else path
        self.name = path.name if self.file is None else path.stem
        self._suffixes: Collection[str] = MAP_SUFFIXES
        self._reader: Callable[[Path], Array] = read_map
        self._usual = ".png or .npy"

    def _read_by(self, reader: Callable[[Path], Array], suffixes: Collection[str], usual: str) -> "Precomputed":
        """The same folder in a task's own formats. `usual` names some suffixes, for a message."""
        twin = Precomputed(self.folder)
        twin.name, twin._suffixes, twin._reader, twin._usual = self.name, suffixes, reader, usual
        return twin

    @cached_property
    def _files(self) -> dict[str, list[Path]]:
        if self.file is not None:
            raise InputError(f"{self.file} can hold only detections. For this protocol, save a file for each item.")
        files, top = list_files(self.folder, self._suffixes), self.folder
        found: dict[str, list[Path]] = {}
        for path in files:
            found.setdefault(file_id(path, top), []).append(path)
        # An archive usually wraps its files in one folder.
        if len({path.parent for path in files}) == 1 and files[0].parent != top:
            for path in files:
                found.setdefault(file_id(path, path.parent), []).append(path)
        return found

    def read(self, item_id: str) -> Array:
        """Read one item's saved output.

        Parameters
        ----------
        item_id : str
            The file's path below the folder, without its suffix.

        Returns
        -------
        ndarray
            The output, with its values as stored.

        Raises
        ------
        MissingData
            If the item has no file.
        InputError
            If it has several.
        """
        paths = self._files.get(item_id, [])
        if not paths:
            raise MissingData(
                f"{self.folder} has no output for item {item_id!r}. Save it there as {item_id}{self._usual}."
            )
        if len(paths) > 1:
            raise InputError(
                f"Item {item_id!r} has the outputs {listing(p.name for p in paths)} in {self.folder}. Keep one."
            )
        return self._reader(paths[0])

    def __repr__(self) -> str:
        return f"Precomputed({str(self.folder)!r})"
