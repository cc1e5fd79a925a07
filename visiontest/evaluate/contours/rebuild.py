"""Making one query again, and the line of Python that does so."""

import functools
from typing import Any, Literal

from visiontest.base.errors import InputError
from visiontest.base.run import resolve_seed
from visiontest.core.algorithm import name_of
from visiontest.core.item import Item
from visiontest.core.where import axis_value
from visiontest.degradations.contour import GAPS, check_retained, fixture_cases
from visiontest.degradations.contour_queries import Degradations, Setup, Trial, named_degradations
from visiontest.degradations.outline import ContourKind, Polarity
from visiontest.degradations.outline_points import Points


def contour_query(
    item: Item,
    degradation: Degradations,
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
) -> Points:
    """Exactly the points that `contour_recognition`, with the same options, gives an algorithm for this item.

    `degradation` is a name, a function, or `{name: function}`. For occlusion, `side` is the left unless given.
    """
    if not isinstance(item, Item):
        raise InputError(f"contour_query got a {type(item).__name__}. Pass one item, such as dataset['bat-1'].")
    named = named_degradations(degradation)
    if len(named) != 1:
        raise InputError(f"contour_query got {len(named)} degradations, and makes one query. Pass one.")
    setup = Setup(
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


def query_expression(item_expression: str, trial: Trial, setup: Setup, seed: int) -> str:
    """A user's own degradation is named as in their file, so the line runs there."""
    function, usual = setup.degradations[trial.degradation], vars(Setup())
    is_built_in = fixture_cases().get(trial.degradation) is function
    degradation = repr(trial.degradation) if is_built_in else f"{{{trial.degradation!r}: {_code_for(function)}}}"
    options = {"seed": seed, **trial.where, **{k: v for k, v in vars(setup).items() if v != usual[k]}}
    keywords = (f"{k}={v!r}" for k, v in options.items() if k not in ("degradation", "degradations", "retained"))
    return f"vt.evaluate.contour_query({item_expression}, {degradation}, {trial.retained!r}, {', '.join(keywords)})"


def _code_for(function: Any) -> str:
    if isinstance(function, functools.partial):
        arguments = [*map(repr, function.args), *(f"{k}={v!r}" for k, v in function.keywords.items())]
        return f"functools.partial({', '.join([_code_for(function.func), *arguments])})"
    if function in fixture_cases().values():
        return f"vt.degradations.{function.__name__}"
    return "your_function" if (name := name_of(function)) == "algorithm" else name
