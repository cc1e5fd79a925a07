"""Finding each image's truth files, and reading them when they are needed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from visiontest.base.errors import InputError, MissingData, listing, unknown
from visiontest.core.arrays import Array
from visiontest.datasets.berkeley_truth import is_berkeley_truth, read_berkeley_truth
from visiontest.datasets.class_coding import ClassCoding
from visiontest.datasets.coordinate_tables import COLUMNS, read_coordinates
from visiontest.datasets.mask_files import read_regions
from visiontest.datasets.pair_files import PAIR_TRUTHS
from visiontest.formats.files import file_id, list_files
from visiontest.formats.images import IMAGE_SUFFIXES, MAP_SUFFIXES, exif_orientation, read_image, read_map, upright
from visiontest.kinds.class_map import IGNORED_PIXELS

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt"})
_BY_ANNOTATOR = ("boundaries", "segmentations")
_KEYS = ("mask", "class_map", "instances", *_BY_ANNOTATOR, *COLUMNS, *PAIR_TRUTHS)
_SUFFIXES = dict.fromkeys(COLUMNS, TABLE_SUFFIXES) | {key: files.suffixes for key, files in PAIR_TRUTHS.items()}


def find_truth_files(key: str, place: Path, ids: Sequence[str]) -> dict[str, list[Path]]:
    if key not in _KEYS:
        raise unknown("truth", key, _KEYS)
    return _files_by_id(key, place, ids, _SUFFIXES.get(key, MAP_SUFFIXES), "truth file")


def find_second_images(place: Path, ids: Sequence[str]) -> dict[str, Path]:
    found = _files_by_id("second image", place, ids, IMAGE_SUFFIXES, "second image")
    return {item_id: found[item_id][0] for item_id in ids}


def _files_by_id(
    key: str, place: Path, ids: Sequence[str], suffixes: Collection[str], noun: str
) -> dict[str, list[Path]]:
    known, found = set(ids), dict[str, list[Path]]()
    for path in list_files(place, suffixes):
        name = file_id(path, place)
        found.setdefault(name if name in known else name.rpartition("/")[0], []).append(path)
    if missing := [item_id for item_id in ids if item_id not in found]:
        empty = " An image without boxes has an empty one." if key == "boxes" else ""
        spare = [path.name for name, paths in found.items() if name not in known for path in paths]
        unused = f" No image goes with {listing(spare, 3)}." if spare else ""
        raise MissingData(
            f"{place} has no {key} for {listing(missing, 5)}. Name each {noun} after its image.{empty}{unused}"
        )
    if key not in _BY_ANNOTATOR and (double := [i for i in ids if len(found[i]) > 1]):
        raise InputError(f"{place} has several {key} files for {listing(double, 5)}. Keep one for each image.")
    return found


def truth_loaders(
    files: Mapping[str, Sequence[Path]], image: Path, coding: ClassCoding
) -> dict[str, Callable[[], Any]]:
    """From one image's files by key. `coding` is that of the class map, or of the mask where there is no other."""
    loaders: dict[str, Callable[[], Any]] = {}
    coded = "class_map" if "class_map" in files else "mask"
    for key, paths in files.items():
        if key in COLUMNS:
            loaders[key] = partial(read_coordinates, paths[0], key)
        elif key in PAIR_TRUTHS:
            loaders[key] = partial(PAIR_TRUTHS[key].read, paths[0])
        elif key in _BY_ANNOTATOR:
            loaders[key] = partial(_annotations, key, paths, image)
        elif key == "instances":
            loaders[key] = partial(_numbered_objects, paths[0], image)
        else:
            part = partial(_regions, paths[0], image, coding if key == coded else ClassCoding(), key == "class_map")
            loaders[key] = partial(part, key)
            if key == coded:
                loaders["class_map"] = partial(part, "class_map")
            if key == coded and coding.is_stated:
                loaders[IGNORED_PIXELS] = partial(part, "ignored")
    return loaders


def _regions(path: Path, image: Path, coding: ClassCoding, is_class_map: bool, part: str) -> Array:
    return _aligned(getattr(read_regions(path, coding, is_class_map=is_class_map), part), path, image)


def _numbered_objects(path: Path, image: Path) -> Array:
    return _aligned(read_map(path, indices=True), path, image)


def _annotations(key: str, paths: Sequence[Path], image: Path) -> list[Array]:
    def maps_in(path: Path) -> list[Array]:
        if is_berkeley_truth(path):
            return read_berkeley_truth(path, key)
        return [read_map(path, indices=key == "segmentations")]

    return [_aligned(truth, path, image) for path in paths for truth in maps_in(path)]


def _aligned(truth: Array, path: Path, image: Path) -> Array:
    """Where only the photograph has an EXIF orientation, truth of the photograph's stored shape turns with it."""
    orientation = exif_orientation(image)
    if orientation == 1 or exif_orientation(path) != 1:
        return truth
    height, width = read_image(image).shape[:2]
    if orientation >= 5 and height != width:
        return truth if truth.shape[:2] == (height, width) else upright(truth, orientation)
    raise InputError(
        f"{image} has EXIF orientation {orientation} and {path} has none, and their sizes do not tell whether the "
        "truth was drawn before or after turning. Save the image upright without the tag (PIL.ImageOps.exif_transpose)."
    )
