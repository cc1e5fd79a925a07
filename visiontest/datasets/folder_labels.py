"""Where the labels and the splits of a folder's items come from."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from visiontest.base.errors import InputError, listing, unknown
from visiontest.datasets.label_tables import LabelTable
from visiontest.formats.files import file_id
from visiontest.formats.text import heading

Labels = str | Path | Callable[[str], Any] | None

# In order of precedence.
TABLE_NAMES = ("labels.csv", "labels.tsv", "labels.txt", "_classes.csv", "metadata.csv", "metadata.jsonl")
_SPLITS = ("train", "training", "val", "valid", "validation", "test", "testing")
_CAPTION_HEADINGS = ("text", "caption", "prompt")
_CAMERA_PREFIX = re.compile(r"_?(img|image|dsc[nf]?|pxl|dji|gopr|frame|photo|screenshot)([-_ ]*\d.*)?", re.IGNORECASE)
_SOURCES = {"subfolder": "the subfolders", "filename": "the file names"}


class Labelling(NamedTuple):
    """By id. `source` follows the words "labels from". With `by_path`, the labels were found in the ids unasked."""

    labels: Mapping[str, Any]
    source: str | None = None
    facts: Mapping[str, Mapping[str, Any]] = {}
    by_path: bool = False


def find_splits(ids: Sequence[str]) -> dict[str, str]:
    """The split of each id that has one. A lone `train` beside `bus` and `car` is a class."""
    folders = _subfolders(ids, {})
    names = set(filter(None, folders.values()))
    splits = {name for name in names if name.casefold() in _SPLITS}
    if len(splits) == 1 and len(names) > 1:
        return {}
    return {item_id: name for item_id, name in folders.items() if name and name in splits}


def find_labels(labels: Labels, top: Path, ids: Sequence[str], splits: Mapping[str, str]) -> Labelling:
    if labels is None:
        return Labelling({})
    if callable(labels):
        return Labelling({item_id: labels(item_id) for item_id in ids}, "a function")
    if labels == "auto":
        return _found_unasked(top, ids, splits)
    if isinstance(labels, str) and labels in _SOURCES:
        found = _subfolders(ids, splits) if labels == "subfolder" else _name_prefixes(ids)
        if missing := [item_id for item_id, label in found.items() if label is None]:
            why = " (train, val and test are splits)" if labels == "subfolder" and missing[0] in splits else ""
            raise InputError(
                f"The {labels} gives no class for {listing(missing, 5)}{why}. Move or rename them, or use a table."
            )
        return Labelling(found, _SOURCES[labels])
    if isinstance(labels, str) and not Path(labels).suffix and not Path(labels).exists():
        raise unknown("labels", labels, ["auto", *_SOURCES, "the path of a table"])
    table = LabelTable(Path(labels).expanduser(), ids)
    return Labelling(table.labels(), table.path.name, table.facts() if _is_metadata(table) else {})


def first_release_labels(ids: Sequence[str]) -> Mapping[str, str | None]:
    """What version 0.1.0 found in the ids, splits and camera prefixes included. Its baselines hold a hash of these."""
    if any((folders := _subfolders(ids, {})).values()):
        return folders
    return prefixes if all((prefixes := _name_prefixes(ids)).values()) else {}


def _found_unasked(top: Path, ids: Sequence[str], splits: Mapping[str, str]) -> Labelling:
    folders, prefixes = _subfolders(ids, splits), _name_prefixes(ids)
    has_class_folders = len(set(folders.values()) - {None}) > 1
    stated = _from_tables(top, ids, splits, has_class_folders)
    if stated.labels:
        return stated
    if any(folders.values()):
        return Labelling(folders, _SOURCES["subfolder"], stated.facts, by_path=True)
    # A prefix that all files share tells none from another.
    names = set(prefixes.values())
    if len(names) > 1 and all(name and not _CAMERA_PREFIX.fullmatch(name) for name in names):
        return Labelling(prefixes, _SOURCES["filename"], stated.facts, by_path=True)
    return stated._replace(by_path=True)


def _from_tables(top: Path, ids: Sequence[str], splits: Mapping[str, str], has_class_folders: bool) -> Labelling:
    """From tables in the folder, and then in each split's, which name the files from there."""
    labels: dict[str, str] = {}
    facts: dict[str, Mapping[str, Any]] = {}
    used: dict[str, None] = {}
    for place in [top, *(top / split for split in dict.fromkeys(splits.values()))]:
        prefix = "" if place == top else f"{file_id(place, top)}/"
        own = [item_id.removeprefix(prefix) for item_id in ids if item_id.startswith(prefix)]
        present = {path.name.lower(): path for path in place.iterdir() if not path.is_dir()}
        for name in filter(present.__contains__, TABLE_NAMES):
            table = LabelTable(present[name], own)
            if _is_metadata(table):
                facts |= {prefix + item_id: cells for item_id, cells in table.facts().items()}
            if prefix + own[0] not in labels and _holds_labels(table, has_class_folders):
                labels |= {prefix + item_id: label for item_id, label in table.labels().items()}
                used[table.path.name] = None
    return Labelling(labels, " and ".join(used) or None, facts)


def _is_metadata(table: LabelTable) -> bool:
    return table.path.stem.lower() == "metadata"


def _holds_labels(table: LabelTable, has_class_folders: bool) -> bool:
    """Files of these names also hold the names of the classes, or captions."""
    if _is_metadata(table):
        is_captions = any(heading(cell) in _CAPTION_HEADINGS for cell in table.headings)
        is_pair = table.width == 2 and not is_captions and not has_class_folders
        return (table.names_files or table.is_empty) if table.has_label_heading else (table.names_files and is_pair)
    if table.path.suffix.lower() == ".txt":
        return table.names_files or bool(table.headings)
    return not table.lists_other_names


def _subfolders(ids: Sequence[str], splits: Mapping[str, str]) -> dict[str, str | None]:
    folders = {item_id: item_id.split("/")[item_id in splits : -1] for item_id in ids}
    return {item_id: names[0] if names else None for item_id, names in folders.items()}


def _name_prefixes(ids: Sequence[str]) -> dict[str, str | None]:
    return {item_id: _prefix(item_id.rpartition("/")[2]) for item_id in ids}


def _prefix(name: str) -> str | None:
    """`bat` for `bat-12`, `Bone` for `Bone01`, `obj3` for `obj3__10`."""
    numbered = re.fullmatch(r"(.*?[^-_ .])[-_ .]*\(?[0-9]+\)?", name)
    return numbered[1] if numbered and not re.fullmatch(r"[0-9]+", name) else None
