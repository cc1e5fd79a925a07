"""The lists in COCO's JSON files, read a column at a time, with errors that name the file and the entry."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array, Floats, Shape
from visiontest.formats.text import read_text
from visiontest.kinds import object_masks
from visiontest.kinds.checking import WrongForm
from visiontest.kinds.object_masks import DamagedRuns, ObjectMasks


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}). "
            "If it is cut off, write or copy it again."
        ) from None


class Entries:
    """One list of a file, such as its `annotations`."""

    def __init__(self, path: Path, name: str, entries: Any) -> None:
        self.path, self.name, self.entries = path, name, entries
        if not isinstance(entries, list):
            raise InputError(f"{path} has no list of {name}. Give a file in COCO's format.")
        if set(map(type, entries)) - {dict}:
            index = next(index for index, entry in enumerate(entries) if not isinstance(entry, dict))
            raise self.error(index, f"is {entries[index]!r:.40}, and not a JSON object. Give COCO's format.")

    def __len__(self) -> int:
        return len(self.entries)

    def place(self, index: int) -> str:
        entry = self.entries[index] if self.entries else None
        own = f" (id {entry['id']!r})" if isinstance(entry, dict) and "id" in entry else ""
        return f"{self.path}, {self.name}[{index}]{own}"

    def error(self, index: int, problem: str) -> InputError:
        return InputError(f"{self.place(index)} {problem}")

    def column(self, key: str) -> list[Any]:
        try:
            return [entry[key] for entry in self.entries]
        except KeyError:
            index = next(index for index, entry in enumerate(self.entries) if key not in entry)
            raise self.error(index, f"has no {key!r}. Add it.") from None

    def ids(self, key: str) -> list[Any]:
        values = self.column(key)
        if not set(map(type, values)) <= {int, str, float}:
            index = next(index for index, value in enumerate(values) if type(value) not in (int, str, float))
            raise self.error(index, f"has the {key} {values[index]!r:.40}. Give a number or a name.")
        return values

    def numbers(self, key: str, width: int = 0, *, values: Sequence[Any] | None = None, whole: bool = False) -> Floats:
        """Finite ones: one for each entry, or a row of `width`."""
        values = self.column(key) if values is None else values
        shape = (width,) if width else ()
        if (numbers := _as_numbers(values, (len(values), *shape), whole)) is not None:
            return numbers
        index = next(index for index, value in enumerate(values) if _as_numbers(value, shape, whole) is None)
        wanted = f"{width} finite numbers" if width else "a whole number" if whole else "a finite number"
        raise self.error(index, f"has the {key} {values[index]!r:.60}. Give {wanted}.")

    def boxes(self) -> Floats:
        """As (x0, y0, x1, y1)."""
        boxes = self.numbers("bbox", 4)
        if len(negative := np.flatnonzero((boxes[:, 2:] < 0).any(axis=1))):
            box = self.entries[negative[0]]["bbox"]
            raise self.error(int(negative[0]), f"has the bbox {box}, of negative size. Give (x, y, width, height).")
        boxes[:, 2:] += boxes[:, :2]
        return boxes

    def positions(self, key: str, known: Mapping[Any, int], remedy: str) -> Array:
        """Where the id that each entry gives is `known` to stand."""
        values = self.ids(key)
        try:
            return np.array([known[value] for value in values], np.int64)
        except KeyError as error:
            raise self.error(values.index(error.args[0]), f"has the {key} {error.args[0]!r}, {remedy}") from None

    def masks(self, groups: Sequence[Array], shapes: Sequence[Shape]) -> tuple[list[ObjectMasks], Array]:
        """The masks of each image, from the indices of its entries; and those indices, end to end."""
        images = []
        for indices, shape in zip(groups, shapes, strict=True):
            own: list[object_masks.Entry] = []
            try:
                for index in indices.tolist():
                    own.append(object_masks.from_coco(self.entries[index].get("segmentation"), shape))
            except WrongForm as problem:
                raise self.error(index, f"has {problem}") from None
            images.append(ObjectMasks(own, shape))
        return images, np.concatenate(groups)

    def measured(self, images: Sequence[ObjectMasks], indices: Array) -> Floats:
        """Each mask's box and area. `indices` are their entries', end to end."""
        sizes = np.repeat(np.reshape([masks.size for masks in images], (-1, 2)), list(map(len, images)), axis=0)
        try:
            return object_masks.measured(*object_masks.run_lengths(images), sizes)
        except DamagedRuns as problem:
            raise self.error(int(indices[problem.index]), f"has {problem}") from None


def grouped(positions: Array, count: int) -> list[Array]:
    """For each position, the indices that have it, in order."""
    return np.split(np.argsort(positions, kind="stable"), np.cumsum(np.bincount(positions, minlength=count))[:-1])


def _as_numbers(values: Any, shape: tuple[int, ...], whole: bool) -> Floats | None:
    try:
        numbers = np.array(values, float)
    except (ValueError, TypeError, OverflowError):
        return None
    numbers = numbers.reshape(shape) if shape[:1] == (0,) else numbers
    is_fit = numbers.shape == shape and np.isfinite(numbers).all() and not (whole and (numbers % 1).any())
    return numbers if is_fit else None
