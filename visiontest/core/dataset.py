"""A sequence of items."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from keyword import iskeyword
from typing import Any, overload

import numpy as np

from visiontest.base import wiring
from visiontest.base.errors import InputError, counted, listing, unknown
from visiontest.base.run import current_run, resolve_seed
from visiontest.core.item import Item
from visiontest.core.seeds import stable_hash
from visiontest.core.where import AxisValue, Where, agrees, as_code, choices, matching, where_key


class Dataset(Sequence[Item]):
    """A sequence of items, reached by position or by id. A slice is a dataset too.

    `vt.datasets` makes one from a folder, from arrays or by name.

    Parameters
    ----------
    items : iterable of Item
        At least one. Several may share an id where their `conditions` differ.
    name : str
        Its name in results and messages.
    expression : str
        Python code that makes the dataset again; failures quote it. Without it, they quote `vt.item_from`.

    Examples
    --------
    >>> pets = vt.Dataset([vt.Item("tom", label="cat"), vt.Item("kit", label="cat"), vt.Item("rex", label="dog")])
    >>> pets["rex"].label, pets[0].id, pets[1:].ids, pets.classes
    ('dog', 'tom', ['kit', 'rex'], ['cat', 'dog'])
    """

    def __init__(self, items: Iterable[Item], *, name: str = "dataset", expression: str = "dataset") -> None:
        self._items = tuple(items)
        self.name = name
        self.expression = expression
        self._label_source: str | None = None
        if not self._items:
            raise InputError(f"The dataset {name!r} is empty, so nothing would be tested. Give it at least one item.")
        if len(self.ids) < len(self._items):
            counts = Counter((item.id, where_key(item.conditions)) for item in self._items)
            if repeated := [item_id for (item_id, _), count in counts.items() if count > 1]:
                raise InputError(f"The dataset {name!r} repeats the ids {listing(repeated)}. Give each item its own.")

    @cached_property
    def _by_id(self) -> dict[str, list[Item]]:
        groups: dict[str, list[Item]] = {}
        for item in self._items:
            groups.setdefault(item.id, []).append(item)
        return groups

    @property
    def ids(self) -> list[str]:
        """Each id once, in order."""
        return list(self._by_id)

    @property
    def classes(self) -> list[AxisValue]:
        """Each label once, in order."""
        return list(dict.fromkeys(item.label for item in self._items if item.label is not None))

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items)

    @overload
    def __getitem__(self, key: int | str) -> Item: ...
    @overload
    def __getitem__(self, key: slice) -> "Dataset": ...
    def __getitem__(self, key: int | str | slice) -> "Item | Dataset":
        if isinstance(key, slice):
            return self._with(self._items[key])
        return self.find(key) if isinstance(key, str) else self._items[key]

    def find(self, item_id: str, /, **where: Any) -> Item:
        """The item with this id, under these conditions where it has several.

        Parameters
        ----------
        item_id : str
            The item's id.
        **where
            Values of its `conditions`, enough to leave one item. Other keywords are ignored.

        Returns
        -------
        Item
            The one that matches.

        Examples
        --------
        >>> views = vt.Dataset([vt.Item("cup", conditions={"angle": angle}) for angle in (0, 30)])
        >>> views.find("cup", angle=30)
        Item('cup', angle=30)
        """
        if item_id not in self._by_id:
            raise unknown(f"item of {self.name}", item_id, self._by_id)
        found = [item for item in self._by_id[item_id] if agrees(item.conditions, where)]
        if len(found) != 1:
            offered = listing(dict(item.conditions) for item in self._by_id[item_id])
            raise InputError(f"Item {item_id!r} exists under the conditions {offered}. Pass one of them to find().")
        return found[0]

    def expression_for(self, item_id: str, where: Where | None = None) -> str:
        """Write the Python code that gives one item, for a failure to quote.

        Parameters
        ----------
        item_id : str
            The item's id.
        where : dict, optional
            Its conditions, where several items have this id.

        Returns
        -------
        str
            An expression that starts with the dataset's own. In a test, `vt.item_from` stands in where it has none.

        Examples
        --------
        >>> vt.Dataset([vt.Item("tom")], expression="load_pets()").expression_for("tom")
        "load_pets()['tom']"
        """
        item, test = self.find(item_id, **(where or {})), current_run().test
        if self.expression == "dataset" and test is not None and test.id is not None:
            test.quoted[item_id, item.fingerprint[:8]] = item
            seed = f", seed={resolve_seed(None)}" if resolve_seed(None) else ""
            return f"vt.item_from({test.id!r}, {item_id!r}, {item.fingerprint[:8]!r}{seed})"
        conditions = item.conditions
        if len(self._by_id[item_id]) == 1:
            return f"{self.expression}[{item_id!r}]"
        return f"{self.expression}.find({item_id!r}, {', '.join(f'{k}={v!r}' for k, v in conditions.items())})"

    def one_per_class(self) -> "Dataset":
        """The first item of each class. Every item must have a label.

        Returns
        -------
        Dataset
            One id for each label, under all its conditions.

        Examples
        --------
        >>> vt.datasets.from_arrays(ids=["tom", "kit", "rex"], labels=["cat", "cat", "dog"]).one_per_class().ids
        ['tom', 'rex']
        """
        if unlabelled := [item.id for item in self._items if item.label is None]:
            raise InputError(f"The items {listing(unlabelled, 3)} have no label. Give labels, or use sample(n).")
        first: dict[object, str] = {}
        for item in self._items:
            first.setdefault(item.label, item.id)
        return self.subset(first.values())

    def sample(self, n: int, *, seed: int | None = None) -> "Dataset":
        """Draw `n` ids at random. With one seed, a larger sample contains a smaller one.

        Parameters
        ----------
        n : int
            How many, from 1 to the number of ids.
        seed : int, optional
            By default the run's seed.

        Returns
        -------
        Dataset
            The items with those ids, in the dataset's order.

        Examples
        --------
        >>> dataset = vt.datasets.from_arrays(ids=range(100))
        >>> set(dataset.sample(5).ids) < set(dataset.sample(20).ids)
        True
        """
        if not 1 <= n <= len(self._by_id):
            raise InputError(f"sample({n}) of {self.name} is impossible. Ask for 1 to {len(self._by_id)} items.")
        seed = resolve_seed(seed)
        drawn = set(sorted(self._by_id, key=lambda item_id: stable_hash(seed, "sample", item_id))[:n])
        return self._with(item for item in self._items if item.id in drawn)

    def subset(self, ids: Iterable[str]) -> "Dataset":
        """The items with these ids.

        Parameters
        ----------
        ids : str or iterable of str
            One id or several. Each must be in the dataset.

        Returns
        -------
        Dataset
            The items in the order given.

        Examples
        --------
        >>> vt.datasets.from_arrays(ids=["tom", "kit", "rex"]).subset(["rex", "tom"]).ids
        ['rex', 'tom']
        """
        wanted = [ids] if isinstance(ids, str) else [str(item_id) for item_id in ids]
        for item_id in wanted:
            if item_id not in self._by_id:
                raise unknown(f"item of {self.name}", item_id, self._by_id)
        return self._with(item for item_id in wanted for item in self._by_id[item_id])

    def where(self, **wanted: Any) -> "Dataset":
        """The items with this label, metadata or conditions.

        Parameters
        ----------
        **wanted
            `label=`, or a key of the items' metadata or conditions, each with a value, a list, or
            `vt.between(low, high)`. Every value must match some item.

        Returns
        -------
        Dataset
            The items that match all keywords, in the dataset's order.

        Examples
        --------
        >>> pets = vt.datasets.from_arrays(labels=["cat", "cat", "dog"], metadata={"age": [1, 9, 2]})
        >>> pets.where(label="cat").ids, pets.where(age=vt.between(0, 5)).ids
        (['0', '1'], ['0', '2'])
        """
        facts = [{**item.metadata, **item.conditions} for item in self._items]
        kept, code = set(range(len(self))), []
        for key, value in wanted.items():
            if key != "label" and not any(key in own for own in facts):
                raise unknown(f"key of {self.name}", key, ["label", *dict.fromkeys(k for own in facts for k in own)])
            values = [item.label for item in self._items] if key == "label" else [own.get(key) for own in facts]
            offered = list(dict.fromkeys(own for own in values if np.isscalar(own)))
            found = set(matching(key, asked := choices(value), offered))
            kept &= {index for index, own in enumerate(values) if np.isscalar(own) and own in found}
            text = as_code(asked if len(asked) > 1 else asked[0])
            code.append(f"{key}={text}" if key.isidentifier() and not iskeyword(key) else f"**{{{key!r}: {text}}}")
        if not kept:
            raise InputError(f"No item of {self.name} has {' and '.join(code)} together. Ask for less.")
        return self._with(self._items[index] for index in sorted(kept))._after(f"where({', '.join(code)})")

    def resized(self, size: int | tuple[int, int], *, crop: int | tuple[int, int] | None = None) -> "Dataset":
        """Every image at one size, so that a blur in pixels means the same on each. The truth follows.

        The pixels are those of torchvision's `Resize` and `CenterCrop` on a PIL image: bilinear, and smoothed where
        they shrink. An item is resized when it is read.

        Parameters
        ----------
        size : int or (int, int)
            The length of the shorter side, which keeps the aspect ratio; or the height and width.
        crop : int or (int, int), optional
            Then keep only the center: a square of this side, or this height and width.

        Returns
        -------
        Dataset
            With the same ids, labels and metadata. Truth moves as under a geometric degradation.

        Examples
        --------
        >>> wide = vt.datasets.from_arrays([np.zeros((40, 80), np.uint8)], truth={"points": [[[39.5, 19.5]]]})
        >>> wide.resized(20)[0].image.shape, wide.resized((10, 10))[0].image.shape
        ((20, 40), (10, 10))
        >>> wide.resized(20, crop=16)[0].truth["points"].tolist()
        [[7.5, 7.5]]
        """
        made = self._with(wiring.resized_items(self._items, size, crop))
        return made._after(f"resized({as_code(size)}{'' if crop is None else f', crop={as_code(crop)}'})")

    def _after(self, call: str) -> "Dataset":
        """Add a call to the expression. The default one stands for whichever dataset the test holds, so it stays."""
        if self.expression != "dataset":
            self.expression += f".{call}"
        return self

    def _with(self, items: Iterable[Item]) -> "Dataset":
        return Dataset(items, name=self.name, expression=self.expression)._labelled_from(self._label_source)

    def _labelled_from(self, source: str | None) -> "Dataset":
        """Say where the labels came from, for the `repr` and the report."""
        self._label_source = source
        return self

    def __repr__(self) -> str:
        classes = f", {counted(len(self.classes), 'class', 'classes')}" if self.classes else ""
        source = f", labels from {self._label_source}" if self._label_source else ""
        return f"<Dataset {self.name}: {counted(len(self), 'item')}{classes}{source}>"


def as_dataset(dataset: object) -> Dataset:
    """A protocol's second argument, checked."""
    if isinstance(dataset, Item):
        dataset = [dataset]
    if isinstance(dataset, list | tuple) and all(isinstance(item, Item) for item in dataset):
        dataset = Dataset(dataset)
    if isinstance(dataset, Dataset):
        if (sought := current_run().sought) is not None:
            sought(dataset)
        return dataset
    raise InputError(
        f"A {type(dataset).__name__} is not a dataset. "
        "Use vt.datasets.folder(path), vt.datasets.from_arrays(images), one of the named sets, "
        "or vt.datasets.wrap(dataset) for PyTorch's and Hugging Face's."
    )
