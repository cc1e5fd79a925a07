"""What another library's dataset can tell about its samples without decoding an image.

The libraries are known by their interfaces, and never imported.
"""

import dataclasses
import unicodedata
from collections.abc import Sequence
from pathlib import PurePath, PureWindowsPath
from typing import Any

Key = str | int


class Catalog:
    """Of any dataset with a length and an index. `label_keys` are the parts that it declares to be classes."""

    label_keys: Sequence[Key] = ()

    def __init__(self, dataset: Any) -> None:
        self.dataset, self.name = dataset, type(dataset).__name__

    def ids(self, image_key: object) -> list[str]:
        return [str(index) for index in range(len(self.dataset))]

    def column(self, key: object) -> Sequence[Any] | None:
        """This part of every sample, or None where only reading them tells."""
        return None

    def named(self, key: object, value: Any) -> Any:
        """The class's name, where this part of a sample is the number of one."""
        names = getattr(self.dataset, "classes", None)
        if key != 1 or getattr(self.dataset, "target_transform", None) or not isinstance(names, list | tuple):
            return value
        is_named = type(value) is int and 0 <= value < len(names) and isinstance(names[value], str)
        return names[value] if is_named else value

    def expression(self) -> str | None:
        """Python code that makes the dataset again."""
        return None


class _ImageFolder(Catalog):
    """torchvision's, whose `samples` are pairs of a file and the number of its class."""

    def __init__(self, dataset: Any) -> None:
        super().__init__(dataset)
        self._root = PurePath(dataset.root)
        self.name = self._root.name or self.name

    def ids(self, image_key: object) -> list[str]:
        files = (PurePath(file) for file, _ in self.dataset.samples)
        below = (file.relative_to(self._root) if file.is_relative_to(self._root) else file for file in files)
        return _distinct([file.with_suffix("").as_posix() for file in below]) or super().ids(image_key)

    def column(self, key: object) -> Sequence[Any] | None:
        is_listed = key == 1 and not getattr(self.dataset, "target_transform", None)
        return [target for _, target in self.dataset.samples] if is_listed else None

    def expression(self) -> str | None:
        dataset = self.dataset
        is_plain = not (getattr(dataset, "transform", None) or getattr(dataset, "target_transform", None))
        if type(dataset).__name__ == "ImageFolder" and is_plain and dataset.loader.__name__ == "default_loader":
            return f"torchvision.datasets.ImageFolder({str(dataset.root)!r})"
        return None


class _Subset(Catalog):
    """PyTorch's, as from `random_split`. A sample keeps the id that it has in the whole."""

    def __init__(self, dataset: Any) -> None:
        super().__init__(dataset)
        self._whole, self._indices = catalog_of(dataset.dataset), [int(index) for index in dataset.indices]
        self.name, self.label_keys = self._whole.name, self._whole.label_keys

    def ids(self, image_key: object) -> list[str]:
        ids = self._whole.ids(image_key)
        return _distinct([ids[index] for index in self._indices]) or super().ids(image_key)

    def column(self, key: object) -> Sequence[Any] | None:
        column = self._whole.column(key)
        return None if column is None else [column[index] for index in self._indices]

    def named(self, key: object, value: Any) -> Any:
        return self._whole.named(key, value)


class _HuggingFace(Catalog):
    def __init__(self, dataset: Any) -> None:
        super().__init__(dataset)
        self._features = dict(dataset.features)
        self.name = " ".join(str(part) for part in (dataset.info.dataset_name, dataset.split) if part) or "dataset"
        self._table = dataset.with_format(None)
        self.label_keys = [key for key, feature in self._features.items() if hasattr(feature, "int2str")]

    def ids(self, image_key: object) -> list[str]:
        """A file's name, behind its folder where that is its class. The rest of its path differs between machines."""
        stored = [key for key, feature in self._features.items() if hasattr(feature, "decode")]
        # A transform may give the only image another key.
        if (image_key := stored[0] if len(stored) == 1 else image_key) not in stored:
            return super().ids(image_key)
        feature = self._features[image_key]
        files = self._table.select_columns([image_key]).cast_column(
            image_key, dataclasses.replace(feature, decode=False)
        )
        # A Windows path may have either kind of slash.
        paths = [PureWindowsPath(path or "") for path in files.flatten()[f"{image_key}.path"][:]]
        classes = {name for key in self.label_keys for name in self._features[key].names}
        ids = [f"{path.parent.name}/{path.stem}" if path.parent.name in classes else path.stem for path in paths]
        return _distinct(ids) or super().ids(image_key)

    def column(self, key: object) -> Sequence[Any] | None:
        is_stored = key in self._features and self.dataset.format["type"] != "custom"
        return self._table[key][:] if is_stored else None

    def named(self, key: object, value: Any) -> Any:
        names = getattr(self._features.get(key), "names", None)
        if names is None or type(value) is not int or value >= len(names):
            return value
        # A test split marks its withheld labels with -1.
        return None if value < 0 else names[value]


def catalog_of(dataset: Any) -> Catalog:
    if hasattr(dataset, "features") and hasattr(dataset, "cast_column"):
        return _HuggingFace(dataset)
    if type(dataset).__name__ == "Subset" and hasattr(dataset, "indices"):
        return _Subset(dataset)
    is_folder = all(hasattr(dataset, name) for name in ("root", "samples", "class_to_idx", "loader"))
    return _ImageFolder(dataset) if is_folder and len(dataset.samples) == len(dataset) else Catalog(dataset)


def _distinct(ids: list[str]) -> list[str] | None:
    """File systems spell accents in two ways."""
    ids = [unicodedata.normalize("NFC", name) for name in ids]
    return ids if all(ids) and len(set(ids)) == len(ids) else None
