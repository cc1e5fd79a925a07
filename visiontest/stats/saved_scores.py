"""A stand-in for a user's reduction, where a file is opened without the code that registers it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from visiontest.base.errors import InputError
from visiontest.stats import reductions
from visiontest.stats.rows import Rows, content_of


class NotSaved(InputError):
    """A score was asked of other items than the file has one for, as when they are resampled."""


class _SavedScores:
    """Knows the score of each saved cell, and of each of its items alone, by their statistics."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.scores: dict[bytes, float] = {}

    def __call__(self, rows: Rows, **options: Any) -> float:
        if (key := _key(rows, options)) not in self.scores:
            raise NotSaved(
                f"This needs the reduction {self.name!r} itself, of which the file has only some scores. Call "
                "vt.register_reduction first, or give the visiontest command the module that does, with --import."
            )
        return self.scores[key]


def is_users(name: str) -> bool:
    return name not in reductions._BUILT_IN and "." not in name


def is_only_saved(name: str) -> bool:
    return isinstance(reductions.find_reduction(name).pool, _SavedScores)


def stand_in_for(name: str) -> None:
    """Unless it is registered. Registering it later replaces the stand-in."""
    if name not in reductions._registered:
        reductions.register_reduction(name, _SavedScores(name))


def remember(name: str, options: Mapping[str, Any], rows: Rows, score: float, own: Sequence[float]) -> None:
    if isinstance(saved := reductions.find_reduction(name).pool, _SavedScores):
        saved.scores.update((_key(rows[i : i + 1], options), value) for i, value in enumerate(own))
        saved.scores[_key(rows, options)] = score


def _key(rows: Rows, options: Mapping[str, Any]) -> bytes:
    """The same in any order of the items."""
    digest = hashlib.sha256(json.dumps(options, sort_keys=True).encode())
    for content in sorted(content_of(row) for row in rows):
        digest.update(content + b"\n")
    return digest.digest()
