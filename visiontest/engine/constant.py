"""An algorithm that gives one output whatever it sees has a flat curve, and agrees with itself perfectly."""

import pickle
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from visiontest.core.builder import ResultBuilder
from visiontest.core.recipes import short_digest

BLANK = "blank"


def flag_constant(
    builder: ResultBuilder,
    outputs: Sequence[Collection[object]],
    inputs: str,
    where: Mapping[str, Any],
    *,
    metrics: Iterable[str] = (),
    output: str = "",
) -> None:
    """Flag these scores if no collection of `outputs` varies, though each is for `inputs` that differ."""
    if outputs and all(len(set(some)) == 1 for some in outputs):
        builder.flag(
            f"it gives the same output{f' ({output})' if output else ''} for {inputs}, so its score shows nothing. "
            "Mend the algorithm, add inputs on which it should differ, or select the other algorithms for the gate",
            metrics=metrics,
            where=where,
        )


def digest(output: Any, otherwise: str) -> str:
    """The same for equal outputs, and `BLANK` for uniform or empty ones of any size."""
    if isinstance(output, list | tuple) and not output:
        return BLANK
    if isinstance(output, np.ndarray) and output.size != 1 and (output == output.flat[:1]).all():
        return BLANK
    try:
        return short_digest(pickle.dumps(output))
    except Exception:  # as with OpenCV's keypoints; such an output is taken to differ from the others
        return otherwise
