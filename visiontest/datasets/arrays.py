"""A dataset from arrays in memory."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array
from visiontest.core.dataset import Dataset
from visiontest.core.fingerprints import WholeRecipe
from visiontest.core.item import Item
from visiontest.kinds import image as image_kind
from visiontest.kinds.checking import checked


def from_arrays(
    images: Iterable[ArrayLike] | None = None,
    *,
    labels: Iterable[Any] | None = None,
    ids: Iterable[object] | None = None,
    truth: Mapping[str, Iterable[Any]] | None = None,
    metadata: Mapping[str, Iterable[Any]] | None = None,
    name: str = "arrays",
    fingerprint: str | None = None,
) -> Dataset:
    """Make a dataset from arrays in memory, with one label, id, truth and metadata value for each item.

    For shapes given as points, leave out the images and pass `truth={"points": [...]}`.

    Parameters
    ----------
    images : iterable of array-like, optional
        Each H×W or H×W×C with 1, 3 or 4 channels, as integers or as floats in [0, 1]. They are copied.
    labels : iterable of str or number, optional
        Each item's class.
    ids : iterable, optional
        Each item's id, which is turned into text. By default `"0"`, `"1"` and so on.
    truth : dict of str to iterable, optional
        For each key, such as `"mask"`, each item's truth.
    metadata : dict of str to iterable, optional
        For each key, each item's value. `Result.select` can choose items by it.
    name : str
        The dataset's name in results and messages.
    fingerprint : str, optional
        By default a baseline notices when the arrays change by hashing them. If they are computed, and their last bits
        may differ between machines, name their recipe here instead, and change it when they change.

    Returns
    -------
    Dataset
        The items, in the order given.

    Examples
    --------
    >>> images = [np.zeros((8, 8), np.uint8), np.full((8, 8), 255, np.uint8)]
    >>> dataset = vt.datasets.from_arrays(images, labels=["night", "day"], truth={"level": [0, 255]})
    >>> dataset.ids, dataset["1"].label, dataset["1"].truth["level"]
    (['0', '1'], 'day', 255)
    """
    given = {"images": images, "labels": labels, "ids": ids}
    given |= {f"truth[{key!r}]": values for key, values in (truth or {}).items()}
    given |= {f"metadata[{key!r}]": values for key, values in (metadata or {}).items()}
    columns: dict[str, Sequence[Any]] = {key: list(values) for key, values in given.items() if values is not None}
    lengths = {len(values) for values in columns.values()}
    if len(lengths) > 1:
        sizes = ", ".join(f"{len(values)} {key}" for key, values in columns.items())
        raise InputError(f"from_arrays got {sizes}. Give one of each for every item.")
    items = []
    for index in range(max(lengths, default=0)):
        row = {key: values[index] for key, values in columns.items()}
        item_id = str(row.get("ids", index))
        items.append(
            Item(
                item_id,
                image=own_copy(row["images"], item_id) if "images" in row else None,
                label=row.get("labels"),
                truth={key: row[f"truth[{key!r}]"] for key in truth or {}},
                metadata={key: row[f"metadata[{key!r}]"] for key in metadata or {}},
                sources=None if fingerprint is None else [WholeRecipe(fingerprint), item_id],
            )
        )
    return Dataset(items, name=name)


def own_copy(image: ArrayLike, item_id: str) -> Array:
    return checked(f"Image {item_id!r}", image_kind.check, image, any_integers=True).copy()
