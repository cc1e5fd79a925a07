"""Outputs that an algorithm wrote earlier."""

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
        becomes the algorithm's.

    Examples
    --------
    >>> from pathlib import Path
    >>> Path("outputs").mkdir()
    >>> np.save("outputs/cat.npy", [[0, 1], [1, 0]])
    >>> vt.Precomputed("outputs").read("cat").tolist()
    [[0, 1], [1, 0]]
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = as_folder(folder)
        self.name = Path(folder).absolute().name

    @cached_property
    def _files(self) -> dict[str, list[Path]]:
        files, top = list_files(self.folder, MAP_SUFFIXES), self.folder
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
                f"{self.folder} has no output for item {item_id!r}. Save it there as {item_id}.png or .npy."
            )
        if len(paths) > 1:
            raise InputError(
                f"Item {item_id!r} has the outputs {listing(p.name for p in paths)} in {self.folder}. Keep one."
            )
        return read_map(paths[0])

    def __repr__(self) -> str:
        return f"Precomputed({str(self.folder)!r})"
