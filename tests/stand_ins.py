"""The interfaces of PyTorch 2.14, torchvision 0.29 and Hugging Face's datasets 5.2, as far as they are used."""

import copy
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import PIL.Image


class Tensor:
    def __init__(self, values):
        self._values = np.asarray(values)
        self.dtype, self.ndim = str(self._values.dtype), self._values.ndim

    def detach(self):
        return self

    cpu = detach

    def numpy(self):
        return self._values

    def __array__(self, dtype=None, copy=None):
        return self._values

    def __iter__(self):
        return map(Tensor, self._values)


def to_tensor(image):
    return Tensor(np.moveaxis(np.atleast_3d(image), 2, 0).astype(np.float32) / 255)


def default_loader(path):
    with PIL.Image.open(path) as image:
        return image.convert("RGB")


class ImageFolder:
    def __init__(self, root, transform=None, target_transform=None, loader=default_loader):
        self.root, self.transform, self.target_transform, self.loader = root, transform, target_transform, loader
        self.classes = sorted(folder.name for folder in Path(root).iterdir())
        self.class_to_idx = {name: index for index, name in enumerate(self.classes)}
        self.samples = [(str(file), self.class_to_idx[file.parent.name]) for file in sorted(Path(root).glob("*/*"))]

    def __len__(self):
        return len(self.samples)

    def __getitem__(self, index):
        file, target = self.samples[index]
        image = self.loader(file)
        return (
            self.transform(image) if self.transform else image,
            self.target_transform(target) if self.target_transform else target,
        )


@dataclass
class Subset:
    dataset: object
    indices: list

    def __len__(self):
        return len(self.indices)

    def __getitem__(self, index):
        return self.dataset[self.indices[index]]


@dataclass
class Image:
    decode: bool = True


@dataclass
class ClassLabel:
    names: list

    def int2str(self, number):
        return self.names[number]


class HuggingFace:
    """An image column holds paths."""

    def __init__(self, columns, features):
        self.columns, self.features, self.decoded = columns, dict.fromkeys(columns) | features, []
        self.info, self.split, self.format = SimpleNamespace(dataset_name="pets"), "test", {"type": None}

    def __len__(self):
        return len(next(iter(self.columns.values())))

    def __getitem__(self, key):
        if isinstance(key, str):
            return [self._cell(key, row) for row in range(len(self))]
        return {column: self._cell(column, key) for column in self.columns}

    def _cell(self, column, row):
        value = self.columns[column][row]
        if not isinstance(self.features[column], Image):
            return value
        self.decoded.append(row)
        with PIL.Image.open(value) as image:
            return image.copy()

    def with_format(self, kind):
        return copy.copy(self)

    def select_columns(self, names):
        return HuggingFace({name: self.columns[name] for name in names}, {name: self.features[name] for name in names})

    def cast_column(self, name, feature):
        return HuggingFace(self.columns, {**self.features, name: feature})

    def flatten(self):
        plain = [name for name, feature in self.features.items() if feature == Image(decode=False)]
        return HuggingFace({f"{name}.path": list(map(str, self.columns[name])) for name in plain}, {})
