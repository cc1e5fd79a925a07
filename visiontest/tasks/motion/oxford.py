"""The multi-view sequences of Oxford's Visual Geometry Group, such as Model House and Merton College."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from visiontest.base.errors import InputError, counted, listing
from visiontest.core.arrays import Floats
from visiontest.core.dataset import Dataset
from visiontest.core.fingerprints import WholeRecipe
from visiontest.core.item import Item
from visiontest.datasets.locate import call_expression, locate
from visiontest.formats.files import file_digest, list_files
from visiontest.formats.images import IMAGE_SUFFIXES
from visiontest.formats.text import read_table
from visiontest.tasks.motion.sequences import sequence


def vgg_multiview(root: str | Path | None = None) -> Dataset:
    """The multi-view sequences of Oxford's Visual Geometry Group, for `vt.evaluate.structure_from_motion`.

    A sequence's folder holds, at any depth, its images, a `.P` camera and a `.lines` file with the name of each image,
    and one `l3d` and one `nview-lines` file. The true segments are the published 2D lines.

    Parameters
    ----------
    root : str or Path, optional
        A folder or archive with one sequence or several. By default `vgg_multiview/` in the data folder, which
        `--vision-data` or `VISIONTEST_DATA` names.

    Returns
    -------
    Dataset
        An item for each sequence, as `vt.datasets.sequence` makes it. It is named after its folder, which is also its
        scene.

    Raises
    ------
    MissingData
        If the data is not there. The message says where to get it; it is never downloaded.
    """
    top = locate("vgg_multiview", root, lambda folder: bool(_sequence_folders(folder)))
    items = [
        _read(folder.relative_to(top).as_posix() if folder != top else top.name, folder)
        for folder in _sequence_folders(top)
    ]
    return Dataset(items, name="vgg_multiview", expression=call_expression("vgg_multiview", root))


def _sequence_folders(top: Path) -> list[Path]:
    """The folders that hold a sequence's geometry, themselves or in their `2D` and `3D`."""
    marks = [path.parent for path in list_files(top) if _is(path, "l3d") or _is(path, "nview-lines")]
    folders = [folder.parent if folder.name.upper() in ("2D", "3D") and folder != top else folder for folder in marks]
    return list(dict.fromkeys(folders))


def _is(path: Path, kind: str) -> bool:
    return path.name.lower().removesuffix(".txt").rpartition(".")[2] == kind


def _read(name: str, folder: Path) -> Item:
    files = list_files(folder)
    images = [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES]
    cameras, line_files = (_one_for_each(name, images, files, suffix) for suffix in (".P", ".lines"))
    lines_file, matches_file = (_only(name, files, kind) for kind in ("l3d", "nview-lines"))
    lines = _numbers(name, lines_file, 6, "x0 y0 z0 x1 y1 z1")
    segments = _matched_segments(name, matches_file, line_files)
    if segments.shape[1] != len(lines):
        raise InputError(
            f"Sequence {name!r} has {counted(len(lines), 'line')} in {lines_file.name} but "
            f"{counted(segments.shape[1], 'row')} in {matches_file.name}. Give one row of matches for each line."
        )
    return sequence(
        name,
        images,
        cameras=[_camera(name, path) for path in cameras],
        lines=lines,
        segments=segments,
        scene=name,
        sources=[*images, *cameras, *line_files, lines_file, WholeRecipe(file_digest(matches_file))],
    )


def _one_for_each(name: str, images: Sequence[Path], files: Sequence[Path], suffix: str) -> list[Path]:
    found = [path for path in files if path.suffix.lower() == suffix.lower()]
    by_stem, stems = {path.stem: path for path in found}, [image.stem for image in images]
    if not images or sorted(path.stem for path in found) != sorted(stems):
        lacking = [stem + suffix for stem in stems if stem not in by_stem]
        lacking += [f"the image {stem}" for stem in by_stem if stem not in stems]
        raise InputError(
            f"Sequence {name!r} has {counted(len(images), 'image')} and {counted(len(found), f'{suffix} file')}"
            f"{f'; it lacks {listing(lacking, 4)}' if lacking else ''}. Give each frame one of each, with one name."
        )
    return [by_stem[stem] for stem in stems]


def _only(name: str, files: Sequence[Path], kind: str) -> Path:
    found = [path for path in files if _is(path, kind)]
    if len(found) != 1:
        raise InputError(f"Sequence {name!r} has {counted(len(found), f'{kind} file')}. Put one in its folder.")
    return found[0]


def _numbers(name: str, path: Path, columns: int, layout: str) -> Floats:
    table = read_table(path)
    rows = table.split_numbers()[1]
    for row in rows:
        if len(row.cells) < columns or len(row.cells) != len(rows[0].cells):
            raise table.error(row, f"{counted(len(row.cells), 'value')} in sequence {name!r}. Write {layout}.")
    return np.array([[table.number(row, cell) for cell in row.cells[:columns]] for row in rows]).reshape(-1, columns)


def _camera(name: str, path: Path) -> Floats:
    layout = "a camera as 3 rows of 4 numbers"
    camera = _numbers(name, path, 4, layout)
    if len(camera) != 3:
        raise InputError(f"In sequence {name!r}, {path} has {counted(len(camera), 'row')}. Write {layout}.")
    return camera


def _matched_segments(name: str, path: Path, line_files: Sequence[Path]) -> Floats:
    table = read_table(path)
    rows = table.split_numbers()[1]
    detected = [_numbers(name, file, 4, "x0 y0 x1 y1") for file in line_files]
    segments = np.full((len(line_files), len(rows), 4), np.nan)
    for line, row in enumerate(rows):
        if len(row.cells) != len(line_files):
            raise table.error(
                row,
                f"{counted(len(row.cells), 'column')}, but sequence {name!r} has {counted(len(line_files), 'frame')}. "
                "Give one for each frame, with * where the line is not seen.",
            )
        for view, cell in enumerate(row.cells):
            if cell.isdecimal() and int(cell) < len(detected[view]):
                segments[view, line] = detected[view][int(cell)]
            elif cell != "*":
                raise table.error(
                    row,
                    f"{cell!r} is not a row of {line_files[view].name} in sequence {name!r}. "
                    f"Give a number from 0 to {len(detected[view]) - 1}, or *.",
                )
    return segments
