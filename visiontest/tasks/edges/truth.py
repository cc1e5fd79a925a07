"""Checking what a detector returns, and what it is scored against."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from visiontest.base.errors import InputError, listing, unknown
from visiontest.core.arrays import Array, Mask
from visiontest.core.item import Item
from visiontest.core.where import in_words, is_number
from visiontest.kinds import boundaries
from visiontest.kinds.checking import WrongForm, size
from visiontest.kinds.label_map import each_map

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
    maps = each_map(item.truth["boundaries"])
    subject = f"The truth of {item_in_words(item)}"
    shape = shape or maps[0].shape
    edges, ignored = [], np.zeros(shape, bool)
    for truth in maps:
        if truth.ndim != 2 or truth.dtype.kind not in "biuf":
            raise InputError(f"{subject} has shape {truth.shape}. Give one gray H×W map, or a list of them.")
        if truth.shape != shape:
            raise InputError(f"{subject} is {size(truth.shape)} and not {size(shape)}. Save it at the image's size.")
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


def as_binary(output: Any, shape: tuple[int, ...]) -> Mask:
    pixels = boundaries.check(output, shape)
    if pixels.dtype != bool:
        raise WrongForm(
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
