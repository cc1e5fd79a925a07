"""Fingerprints: a hash of what something is made from, and one of any truth that the first does not cover.

Release 0.1.0 recorded only the first, so the two are kept apart and its baselines still match.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from visiontest.core.outputs import as_array, parts_of
from visiontest.core.recipes import describe, short_digest, without_code

_TRUTH_PART = re.compile(r"\+truth:[0-9a-f]{16}")
# Computed coordinates differ between machines in their last bits.
_DECIMALS = 6


class WholeRecipe(str):
    """A source that stands for the truth in memory too, which is then not hashed."""


def fingerprint_of(text: str, truth: Mapping[str, Any] | None = None) -> str:
    """Of text that may hold other fingerprints, whose truth then counts too."""
    described = [(key, without_code(describe(_rounded(value)))) for key, value in sorted((truth or {}).items())]
    whole = text + repr(described) if truth else text
    first = without_truth(text)
    return short_digest(first) + ("" if whole == first else f"+truth:{short_digest(whole)}")


def without_truth(fingerprint: str) -> str:
    return _TRUTH_PART.sub("", fingerprint)


def still_holds(recorded: Any, now: Any) -> bool:
    """Whether what a baseline recorded is unchanged, as far as it can tell."""
    return bool(recorded == now) or (isinstance(now, str) and recorded == without_truth(now))


def is_foreign_array(value: Any) -> bool:
    """A tensor or a PIL image, of which `describe` sees only the type."""
    is_array = hasattr(value, "__array__") or hasattr(value, "__array_interface__")
    return is_array and not isinstance(value, np.ndarray | np.generic)


def _rounded(value: Any) -> Any:
    value = np.asarray(as_array(value)) if is_foreign_array(value) else value
    if (parts := parts_of(value)) is not None:
        return {key: _rounded(part) for key, part in parts.items()}
    if isinstance(value, float | np.ndarray | np.generic) and np.asarray(value).dtype.kind == "f":
        # Adding zero makes -0.0 into 0.0. The sign of NaN depends on the processor.
        return np.where(np.isnan(value), np.nan, np.round(np.asarray(value, float), _DECIMALS) + 0.0)
    return value
