"""Making one query again."""

from typing import Any, Literal

from visiontest.base.errors import InputError
from visiontest.base.run import resolve_seed
from visiontest.core.arrays import Floats
from visiontest.core.item import Item
from visiontest.core.where import axis_value
from visiontest.degradations.contour import GAPS, check_retained
from visiontest.tasks.contours.extraction import ContourKind, Polarity
from visiontest.tasks.contours.queries import QuerySetup, contour_choices


def contour_query(
    item: Item,
    degradation: Any,
    retained: float,
    /,
    *,
    seed: int | None = None,
    repeat: int = 0,
    side: Literal["left", "right"] | None = None,
    diameter: float | None = 76,
    gaps: int = GAPS,
    aligned: bool = False,
    isometry: Literal["references", "queries"] | None = None,
    contour: ContourKind = "auto",
    polarity: Polarity = "auto",
    suppression: float = 0.0,
) -> Floats:
    """Exactly the points that `contour_recognition`, with the same options, gives an algorithm for this item.

    Use it to look into a query that was missed.

    Parameters
    ----------
    item : Item
        One item of the dataset, such as `dataset["bat-1"]`.
    degradation : str, callable, Transform or dict
        One contour degradation: a name, a function, a `vt.Transform`, or `{name: function}`. Use the name that it has
        in the result, since the random numbers depend on it.
    retained : float
        The share of the contour to keep.
    seed : int, optional
        That of the result. By default the run's seed.
    repeat : int
        Which of the `repeats`, from 0.
    side : {"left", "right"}, optional
        The side that is hidden, for occlusion alone. By default the left.
    diameter : float or None
        The size that the contour is redrawn at, in pixels. None leaves it at its own.
    gaps : int
        The number of runs that deletion removes.
    aligned : bool
        Leave the query in place. Otherwise it is shifted at random.
    isometry : {"references", "queries"}, optional
        With `"queries"`, it is also rotated at random, and reflected half of the time.
    contour, polarity, suppression : str, str, float
        How the contour is found; see `vt.degradations.contour_of`.

    Returns
    -------
    ndarray
        `(N, 2)` points `(x, y)`.

    Examples
    --------
    >>> row = vt.Item("row", truth={"points": [[0, 0], [1, 0], [2, 0], [3, 0]]})
    >>> query = vt.evaluate.contour_query(row, "occlusion", 0.5, side="left", diameter=None, aligned=True)
    >>> sorted(query.tolist())
    [[2.0, 0.0], [3.0, 0.0]]
    """
    if not isinstance(item, Item):
        raise InputError(f"contour_query got a {type(item).__name__}. Pass one item, such as dataset['bat-1'].")
    named = {name: choice.degrade for name, choice in contour_choices(degradation).items()}
    if len(named) != 1:
        raise InputError(f"contour_query got {len(named)} degradations, and makes one query. Pass one.")
    setup = QuerySetup(
        degradations=named,
        diameter=diameter,
        gaps=gaps,
        aligned=aligned,
        isometry=isometry,
        contour=contour,
        polarity=polarity,
        suppression=suppression,
    )
    trial = setup.trials(item.id, next(iter(named)), float(axis_value("retained", check_retained(retained))))[0]
    if side is not None and trial.side is None:
        raise InputError(f"side={side!r} means nothing to {trial.degradation!r}. Give it for occlusion alone.")
    trial = trial._replace(repeat=repeat, side=side or trial.side)
    return setup.query(trial, setup.extract(item)[0], resolve_seed(seed))
