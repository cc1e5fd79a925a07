"""The line of Python that makes one contour query again."""

import functools
from typing import Any

from visiontest.core.algorithm import name_of
from visiontest.degradations.contour import fixture_cases
from visiontest.tasks.contours.queries import Query, QuerySetup


def query_expression(item_expression: str, trial: Query, setup: QuerySetup, seed: int) -> str:
    """A user's own degradation is named as in their file, so the line runs there."""
    function, usual = setup.degradations[trial.degradation], vars(QuerySetup())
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
