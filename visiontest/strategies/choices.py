"""Even choices: of a whole number, of an item, of an order.

Every strategy of this package draws only integers below 100. Hypothesis spreads those evenly, and into larger
ones it mixes constants from whichever modules are loaded, so that the same seed would give other examples under `-k`.
"""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from hypothesis import strategies as st

from visiontest.base.errors import InputError
from visiontest.core.dataset import as_dataset
from visiontest.core.item import Item

T = TypeVar("T")


def whole(draw: st.DrawFn, low: int, high: int) -> int:
    """A whole number, both ends included, that shrinks toward `low`."""
    span = high - low
    if span < 100:
        return low + draw(st.integers(0, span))
    hundreds = whole(draw, 0, span // 100)
    # Folding the overhang back onto the whole range, and not onto its start, keeps the spread even.
    value = 100 * hundreds + draw(st.integers(0, 99))
    return low + (value if value <= span else (value * 7919 + draw(st.integers(0, 99))) % (span + 1))


def generator(draw: st.DrawFn) -> np.random.Generator:
    """For bulk that nobody reads number by number."""
    return np.random.default_rng(whole(draw, 0, 9999))


@st.composite
def among(draw: st.DrawFn, values: Sequence[T]) -> T:
    return values[whole(draw, 0, len(values) - 1)]


def items(dataset: Any, /) -> st.SearchStrategy[Item]:
    """A Hypothesis strategy for the items of a dataset.

    Parameters
    ----------
    dataset : Dataset or list of Item
        What to draw from. Nothing is loaded until an item's image is read.

    Returns
    -------
    SearchStrategy of Item
        It shrinks toward the first item.

    Examples
    --------
    >>> from hypothesis import find
    >>> pets = vt.datasets.from_arrays(ids=["tom", "rex", "fido"], labels=["cat", "dog", "dog"])
    >>> find(vt.strategies.items(pets), lambda item: item.label == "dog")
    Item('rex', label='dog')
    """
    return among(as_dataset(dataset))


@st.composite
def orders(draw: st.DrawFn, count: int, *, cyclic: bool = False) -> list[int]:
    """Permutations that shrink toward one swap. `cyclic` ones only move a loop's start and turn it round."""
    order = list(range(count))
    style = draw(st.integers(int(cyclic), 2 if cyclic else 4))
    if count < 2:
        return order
    first, step = whole(draw, 0, count - 1), whole(draw, 1, count - 1)
    if style == 0:
        second = (first + step) % count
        order[first], order[second] = second, first
        return order
    if style == 1:
        return order[step:] + order[:step]
    if style == 2:
        return (order[first:] + order[:first])[::-1]
    return generator(draw).permutation(count).tolist()


def check_range(what: str, low: object, high: object, least: int) -> None:
    """`what` is the noun in the options `min_<what>` and `max_<what>`."""
    if not (isinstance(low, int | np.integer) and isinstance(high, int | np.integer) and least <= low <= high):
        raise InputError(
            f"min_{what}={low!r} and max_{what}={high!r} leave nothing to draw. "
            f"Give whole numbers from {least} up, the lower first."
        )
