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
        """The run's name in results, unless a dict gives another: that of its file, or of its class in lower case."""
        return Path(self.values).name if isinstance(self.values, str | Path) else type(self).__name__.lower()

    def __repr__(self) -> str:
        content = repr(str(self.values)) if isinstance(self.values, str | Path) else "..."
        return f"{type(self).__name__}({content})"


class Distances(FinishedRun):
    """A finished run for `vt.evaluate.retrieval`, as a matrix in which smaller is nearer.

    Parameters
    ----------
    values : array-like or path
        A row for each query and a column for each target. A file is text, `.npy`, or Princeton's binary `.matrix`.
        `inf` ranks a target last, and NaN is refused. An item's distance to itself is never scored.
    ids : list, Dataset or path, optional
        The targets' ids, which name the columns, and the rows too unless `query_ids` does. A dataset or a truth file
        stands for its ids, in its order. By default the names in the file or data frame are used. Without any, rows
        and columns follow the truth; see `row_order` of `vt.evaluate.retrieval`.
    query_ids : list, Dataset or path, optional
        The queries' ids, which name the rows.

    Examples
    --------
    `ids` says that the second row and column are the dog's, whatever the truth's order:

    >>> run = vt.Distances([[0, 5, 1], [5, 0, 4], [1, 4, 0]], ids=["tom", "rex", "kitty"])
    >>> vt.evaluate.retrieval(run, {"tom": "cat", "kitty": "cat", "rex": "dog"}).per_item("nearest_neighbor")
    {'tom': 1.0, 'kitty': 1.0}
    """


class Similarities(FinishedRun):
    """A finished run for `vt.evaluate.retrieval`, as a matrix in which larger is nearer.

    Parameters
    ----------
    values : array-like or path
        A row for each query and a column for each target. A file is text, `.npy`, or Princeton's binary `.matrix`.
        `-inf` ranks a target last, and NaN is refused. An item's similarity to itself is never scored.
    ids : list, Dataset or path, optional
        The targets' ids, which name the columns, and the rows too unless `query_ids` does. A dataset or a truth file
        stands for its ids, in its order. By default the names in the file or data frame are used. Without any, rows
        and columns follow the truth; see `row_order` of `vt.evaluate.retrieval`.
    query_ids : list, Dataset or path, optional
        The queries' ids, which name the rows.

    Examples
    --------
    One query, a cat, whose only relevant target is the second most similar:

    >>> run = vt.Similarities([[0.9, 0.7, 0.1]])
    >>> vt.evaluate.retrieval(run, ["dog", "cat", "dog"], queries=["cat"]).score("reciprocal_rank")
    0.5
    """


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Embeddings(FinishedRun):
    """A finished run for `vt.evaluate.retrieval`, as a vector for each item.

    Parameters
    ----------
    values : array-like or path
        A row of finite numbers for each target. A file is text, `.npy`, or a binary `.matrix`.
    ids : list, Dataset or path, optional
        The targets' ids, which name the rows of `values`. A dataset or a truth file stands for its ids, in its order.
        By default the names in the file or data frame are used. Without any, rows follow the truth; see `row_order`
        of `vt.evaluate.retrieval`.
    query_ids : list, Dataset or path, optional
        The same for the rows of `queries`.
    queries : array-like or path, optional
        The queries' vectors, where they are other items; give their labels to `retrieval` as `queries=`. By default
        each target is also a query.
    distance : {"euclidean", "cosine", "dot"}
        How vectors are compared. `"dot"` is the inner product, where larger is nearer.

    Examples
    --------
    The query points the way of the cat's vector, but lies nearer to the dog's:

    >>> for distance in ("cosine", "euclidean"):
    ...     run = vt.Embeddings([[9, 0], [0, 1]], queries=[[1, 0]], distance=distance)
    ...     print(distance, vt.evaluate.retrieval(run, ["cat", "dog"], queries=["cat"]).score("nearest_neighbor"))
    cosine 1.0
    euclidean 0.0
    """

    queries: ArrayLike | str | Path | None = None
    distance: Literal["euclidean", "cosine", "dot"] = "euclidean"

    def __post_init__(self) -> None:
        if self.distance not in (known := ("euclidean", "cosine", "dot")):
            raise unknown("distance", self.distance, known)
