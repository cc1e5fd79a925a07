"""Finished retrieval runs, as arrays or as the paths of files."""

from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Literal

from numpy.typing import ArrayLike

from visiontest.base.errors import unknown

Ids = Collection[Any] | str | Path | None


@dataclass(frozen=True, eq=False, repr=False)
class FinishedRun:
    values: ArrayLike | str | Path
    _: KW_ONLY
    ids: Ids = None
    query_ids: Ids = None

    @property
    def name(self) -> str:
        return Path(self.values).name if isinstance(self.values, str | Path) else type(self).__name__.lower()

    def __repr__(self) -> str:
        content = repr(str(self.values)) if isinstance(self.values, str | Path) else "..."
        return f"{type(self).__name__}({content})"


class Distances(FinishedRun):
    """A row for each query and a column for each target; smaller is nearer.

    `ids` names the columns, and the rows too unless `query_ids` does. Each is a list, a dataset, or a truth
    file whose order they follow. Without names, rows and columns follow the truth; see `row_order`.
    """


class Similarities(FinishedRun):
    """As `Distances`, but larger is nearer."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Embeddings(FinishedRun):
    """A vector for each target. `queries` holds the queries' vectors, where they are other items.

    distance: `"euclidean"`, `"cosine"`, or `"dot"` for the inner product, where larger is nearer.
    """

    queries: ArrayLike | str | Path | None = None
    distance: Literal["euclidean", "cosine", "dot"] = "euclidean"

    def __post_init__(self) -> None:
        if self.distance not in (known := ("euclidean", "cosine", "dot")):
            raise unknown("distance", self.distance, known)
