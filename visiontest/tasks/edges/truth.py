"""Checking what a detector returns, and what it is scored against."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from visiontest.base.errors import InputError, listing, unknown
from visiontest.core.arrays import Array, Mask
from visiontest.core.item import Item
from visiontest.core.where import in_words, is_number
from visiontest.kinds.checking import TUPLE_REMEDY, array_of

TruthValues = Mapping[str, float] | None

_TRUTH_KINDS = ("edge", "no_edge", "dont_count")


class EdgeTruth(NamedTuple):
    """`edges` has a map for each annotator. `ignored` is where any of them says "don't count"."""

    edges: list[Mask]
    ignored: Mask


def check_truth_values(values: TruthValues) -> None:
    if values is None:
        return
    if isinstance(values, Mapping):
        for kind in values:
            if kind not in _TRUTH_KINDS:
                raise unknown("key of truth_values", kind, _TRUTH_KINDS)
        distinct = all(map(is_number, values.values())) and len(set(values.values())) == len(values)
        if distinct and "edge" in values and "no_edge" in values:
            return
    raise InputError(
        f"truth_values={values!r} does not give each kind of pixel its own gray value. "
        "Write it like {'edge': 0, 'no_edge': 128, 'dont_count': 255}; 'dont_count' is optional."
    )


def edge_truth(item: Item, shape: tuple[int, ...] | None, values: TruthValues) -> EdgeTruth:
    """The item's `boundaries`, checked against the image's height and width where there is an image."""
    stored = item.truth["boundaries"]
    maps = [np.asarray(part) for part in stored] if len(stored) and np.ndim(stored[0]) >= 2 else [np.asarray(stored)]
    subject = f"The truth of {item_in_words(item)}"
    shape = shape or maps[0].shape
    edges, ignored = [], np.zeros(shape, bool)
    for truth in maps:
        if truth.ndim != 2 or truth.dtype.kind not in "biuf":
            raise InputError(f"{subject} has shape {truth.shape}. Give one gray H×W map, or a list of them.")
        if truth.shape != shape:
            raise InputError(f"{subject} is {_size(truth.shape)} and not {_size(shape)}. Save it at the image's size.")
        if values is None:
            edges.append(_two_valued(truth, subject))
            continue
        if (strange := ~np.isin(truth, list(values.values()))).any():
            raise InputError(
                f"{subject} holds {listing(np.unique(truth[strange]).tolist(), 5)}, which truth_values does not name. "
                "Correct truth_values, or save the map without smoothing or JPEG compression."
            )
        edges.append(truth == values["edge"])
        if "dont_count" in values:
            ignored |= truth == values["dont_count"]
    return EdgeTruth(edges, ignored)


def item_in_words(item: Item) -> str:
    return f"item {item.id!r}" + (f" ({in_words(item.conditions)})" if item.conditions else "")


def as_strengths(output: Any, shape: tuple[int, ...]) -> Array:
    """A detector's output as floats in [0, 1], or as Booleans where it is binary. Errors follow "returned"."""
    if isinstance(output, tuple):
        raise ValueError(f"a tuple, not an edge map. {TUPLE_REMEDY}")
    pixels = array_of(output)
    if pixels.dtype.kind not in "biuf" or pixels.ndim < 2:
        raise ValueError(f"{output!r:.60}, which is no edge map. Give an H×W array.")
    if pixels.shape != shape:
        if pixels.squeeze().shape != shape:
            raise ValueError(f"a {_size(pixels.shape)} map for a {_size(shape)} image. Give one of the image's size.")
        pixels = pixels.squeeze()
    if pixels.dtype == bool:
        return pixels
    least, most = pixels.min(), pixels.max()
    full = np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" and pixels.itemsize <= 2 else 1
    if not (least >= 0 and most <= full):
        raise ValueError(
            f"a map of {pixels.dtype} from {least:.9g} to {most:.9g}, outside [0, 1]. "
            "Scale or clip it to [0, 1], or give uint8, uint16 or Booleans."
        )
    marked = pixels != 0
    if most in (0, 1, full) and np.array_equal(marked, pixels == (most or 1)):
        return marked
    return pixels if pixels.dtype.kind == "f" else pixels / full


def as_binary(output: Any, shape: tuple[int, ...]) -> Mask:
    pixels = as_strengths(output, shape)
    if pixels.dtype != bool:
        raise ValueError(
            "a map of strengths, where a binary one is needed. Give the detector a threshold to search, as in "
            "vt.Algorithm(fn, parameters={'threshold': vt.Range(0, 1)}), or use edge_precision_recall."
        )
    return pixels


def _two_valued(truth: Array, subject: str) -> Mask:
    edges = truth != 0
    if truth.dtype != bool and (len(levels := np.unique(truth[edges])) > 1 or not (levels > 0).all()):
        raise InputError(
            f"{subject} is not binary: it holds {listing(np.unique(truth).tolist(), 5)}. Save it with 0 for no edge "
            "and one value for edges, or name its gray values with truth_values=."
        )
    if 2 * np.count_nonzero(edges) > edges.size:
        raise InputError(
            f"{subject} marks {edges.mean():.0%} of the pixels as edges. "
            "If its edges are black on white, pass truth_values={'edge': 0, 'no_edge': 255}."
        )
    return edges


def _size(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape))
