"""A dataset from arrays in memory."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from visiontest.base.errors import InputError
from visiontest.core.dataset import Dataset
from visiontest.core.fingerprints import WholeRecipe, is_foreign_array
from visiontest.core.item import Item
from visiontest.datasets.in_memory import own_copy, plain_value
from visiontest.formats.images import check_image_options


def from_arrays(
    images: Iterable[ArrayLike] | None = None,
    *,
    second_images: Iterable[ArrayLike] | None = None,
    labels: Iterable[Any] | None = None,
    ids: Iterable[object] | None = None,
    truth: Mapping[str, Iterable[Any]] | None = None,
    metadata: Mapping[str, Iterable[Any]] | None = None,
    name: str = "arrays",
    fingerprint: str | None = None,
    color: str | None = None,
) -> Dataset:
    """Make a dataset from arrays in memory, with one label, id, truth and metadata value for each item.

    For shapes given as points, leave out the images and pass `truth={"points": [...]}`.

    Parameters
    ----------
    images : iterable of array-like or PIL image, optional
        Each H×W or H×W×C with 1, 3 or 4 channels, as integers or as floats in [0, 1]. A tensor may also be C×H×W. They
        are copied.
    second_images : iterable of array-like or PIL image, optional
        The other image of each pair, for optical flow, stereo and feature matching.
    labels : iterable of str or number, optional
        Each item's class. They may be a tensor.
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
        may differ between machines, name their recipe here instead, and change it when they or the truth change.
    color : {"rgb", "gray"}, optional
        Convert every image to this. By default each stays as it is.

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
    check_image_options(color, None)
    given = {"images": images, "second_images": second_images, "labels": labels, "ids": ids}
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
                image=own_copy(row["images"], item_id, color) if "images" in row else None,
                second_image=own_copy(row["second_images"], item_id, color) if "second_images" in row else None,
                label=plain_value(row.get("labels")),
                truth={key: _own_storage(row[f"truth[{key!r}]"]) for key in truth or {}},
                metadata={key: _plain_metadata(row[f"metadata[{key!r}]"]) for key in metadata or {}},
                sources=None if fingerprint is None else [WholeRecipe(fingerprint), item_id, *filter(None, [color])],
            )
        )
    return Dataset(items, name=name)


def _plain_metadata(value: Any) -> Any:
    return plain_value(value) if getattr(value, "ndim", None) == 0 and is_foreign_array(value) else value


def _own_storage(value: Any) -> Any:
    """Each copy of a row of a PyTorch tensor would be one of the whole tensor."""
    return value.detach().clone() if hasattr(value, "detach") and hasattr(value, "clone") else value
