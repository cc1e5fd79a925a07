"""What a protocol returns."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from visiontest.base.errors import InputError
from visiontest.core.default_views import default_views
from visiontest.core.difference import Difference, one_difference
from visiontest.core.measurements import Measurements
from visiontest.core.ranking import Ranking, rank
from visiontest.core.result_file import VERSIONS, decode_measurements, result_text
from visiontest.core.score_table import ScoreTable, score_table
from visiontest.core.tabulate import as_html, as_text, judged_metrics, long_table
from visiontest.core.views import Gallery, View
from visiontest.core.weak_groups import WeakGroup, weak_table, weakest
from visiontest.formats.atomic import write_atomically
from visiontest.formats.documents import read_document


class Result(Measurements):
    """What a protocol returns: the scores of algorithms on items under conditions.

    Print it for a table. It is immutable: `select` and `mean` give new results. To make one, use `vt.ResultBuilder`.

    An axis is something that varies, such as `algorithm` or `severity`. A cell is one metric at one value of each axis;
    it has a value for each item, and a score over them all. Wherever `**where` appears it takes `algorithm=`, any axis,
    `label=`, `item=` or a key of the items' metadata, each with a value, a list, or `vt.between(low, high)`.

    Attributes
    ----------
    flags : tuple of Flag
        Reasons not to trust some scores, each with `reason`, `metrics`, `where` and `items`. A gate on those scores
        fails.
    failures : tuple of Failure
        The calls that went wrong under `on_error="count"`, each with `item`, `where` and `reason`.
    undefined : tuple of Undefined
        The places at which a metric has no score, each with `metric`, `where` and `reason`. A gate on one fails.
    published : dict of str to Published
        Rivals' figures from papers, by name, each with `scores`, and a `caveat` if they cannot be compared.

    Examples
    --------
    >>> dataset = vt.datasets.from_arrays(ids=["a", "b"])
    >>> builder = vt.ResultBuilder("demo", dataset, {"error": vt.Metric(better="lower")}, seed=0)
    >>> builder.add_cell("error", ["a", "b"], [1, 3], algorithm="mine", noise=0)
    >>> builder.add_cell("error", ["a", "b"], [4, 8], algorithm="mine", noise=5)
    >>> result = builder.build()
    >>> result.axes()
    {'algorithm': ['mine'], 'noise': [0, 5]}
    >>> result.score("error", noise=5), result.per_item("error", noise=5)
    (6.0, {'a': 4.0, 'b': 8.0})
    >>> result.select(item="a").curve("error", over="noise")
    {0: 1.0, 5: 4.0}
    >>> result.mean(over="noise").score("error")
    4.0
    """

    def difference(
        self, metric: str, /, first: str, second: str, *, confidence: float = 0.95, **where: Any
    ) -> Difference:
        """One algorithm's score minus another's, with the interval and p of a paired comparison over items.

        Parameters
        ----------
        metric : str
            The metric's name, with its cut-off if it needs one, as in `"precision@10"`.
        first, second : str
            The two algorithms' names.
        confidence : float
            The level of the interval, from 0.5 to below 1.
        **where
            As for `select`. It must leave one condition.

        Returns
        -------
        Difference
            With `value`, which is `first` minus `second` whichever direction is better, its two-sided `interval` and
            `p`, and `flags`, the reasons not to trust either score. Print it for a sentence.

        Examples
        --------
        >>> dataset = vt.datasets.from_arrays(ids=range(30))
        >>> builder = vt.ResultBuilder("demo", dataset, {"right": vt.Metric(better="higher", rate=True)}, seed=0)
        >>> builder.add_cell("right", dataset.ids, [0] + [1] * 29, algorithm="new")
        >>> builder.add_cell("right", dataset.ids, [1] * 17 + [0] * 13, algorithm="old")
        >>> print(builder.build().difference("right", "new", "old"))
        new − old in right: 0.4 (95% interval 0.1313 to 0.608, two-sided p = 0.0018, 30 items)
        """
        return one_difference(self.select(**where), metric, first, second, confidence)

    def table(
        self,
        metrics: str | Sequence[str] | None = None,
        *,
        across: str | None = None,
        decimals: int | Mapping[str, int] = 3,
        percent: bool = False,
        intervals: bool = False,
    ) -> ScoreTable:
        """A paper's table: algorithms by metrics or by conditions, with fixed decimals and the best in bold.

        Axes that are not shown are averaged, as in the report's leaderboard, and the caption names them. Where an
        axis's values are not alike, each gets its own rows.

        Parameters
        ----------
        metrics : str or list of str, optional
            By default, all that say how good an algorithm is; with `across`, the first of them.
        across : str, optional
            An axis, whose values become the columns. Clean input then has a column of its own, and is in no other.
        decimals : int or dict of str to int
            The digits after the point, for all metrics or by metric. Scores that look the same are equally bold.
        percent : bool
            Show the metrics that lie between 0 and 1 as percentages.
        intervals : bool
            Add each score's 95% interval over items.

        Returns
        -------
        ScoreTable
            Print it for text, or call its `markdown()` or `latex()`. The latter needs the booktabs package.

        Examples
        --------
        >>> builder = vt.ResultBuilder("demo", vt.Dataset([vt.Item("a")]), {"error": vt.Metric(better="lower")}, seed=0)
        >>> for noise in (0, 10):
        ...     builder.add("error", "a", noise, algorithm="sharp", noise=noise)
        ...     builder.add("error", "a", 7, algorithm="steady", noise=noise)
        >>> print(builder.build().table(across="noise", decimals=1).markdown())
        | algorithm | 0 | 10 |
        | :-- | --: | --: |
        | sharp | **0.0** | 10.0 |
        | steady | 7.0 | **7.0** |
        ...
        """
        return score_table(self, metrics, across=across, decimals=decimals, percent=percent, intervals=intervals)

    def ranking(self, metric: str, /, *, across: str, confidence: float = 0.95) -> Ranking:
        """How the algorithms' order changes from one value of an axis to the next.

        It needs two algorithms or more, and a selection in which no other axis varies.

        Parameters
        ----------
        metric : str
            The metric to rank by. It must have a better direction.
        across : str
            The axis to follow.
        confidence : float
            The level of the paired test that tells a real change of order from noise, from 0.5 to below 1.

        Returns
        -------
        Ranking
            With `ranks`, `order`, `changed_at`, `flips`, `kendall_w` and more. Print it for a summary.

        Examples
        --------
        >>> builder = vt.ResultBuilder("demo", vt.Dataset([vt.Item("a")]), {"error": vt.Metric(better="lower")}, seed=0)
        >>> for noise in (0, 5, 10):
        ...     builder.add("error", "a", noise, algorithm="sharp", noise=noise)
        ...     builder.add("error", "a", 7, algorithm="steady", noise=noise)
        >>> ranking = builder.build().ranking("error", across="noise")
        >>> ranking.ranks["sharp"], ranking.changed_at
        ({0: 1, 5: 1, 10: 2}, [10])
        """
        return rank(self, metric, across=across, confidence=confidence)

    def weakest(self, metric: str, /, *, baseline: "Result | None" = None, confidence: float = 0.95) -> list[WeakGroup]:
        """The groups of items that score worse than the others, or fell further, by more than chance explains.

        It tries each label, each value of the metadata (or a number's lowest and highest quarter), and the darkest,
        brightest, blurriest, sharpest, smallest and largest quarter of the images. A loaded result has no images. Each
        item counts with its mean over the selected conditions; a group needs five items.

        Parameters
        ----------
        metric : str
            The metric's name. It must have a better direction.
        baseline : Result, optional
            An earlier result, as from `vt.load_result`. Groups are then judged by how far they fell from it.
        confidence : float
            The chance that scores which have nothing to do with any group give no finding at all.

        Returns
        -------
        list of WeakGroup
            The clearest first. Each has `algorithm`, `by`, `name`, `items` and a corrected `p`, and these means of the
            items' own values: `score`, `others` for the items outside it, and `before` for the baseline.

        Examples
        --------
        >>> dataset = vt.datasets.from_arrays(ids=range(30), labels=["cat"] * 10 + ["dog"] * 20)
        >>> builder = vt.ResultBuilder("demo", dataset, {"right": vt.Metric(better="higher", rate=True)}, seed=0)
        >>> builder.add_cell("right", dataset.ids, [0] * 8 + [1] * 22, algorithm="mine")
        >>> print(*builder.build().weakest("right"))
        class cat: 0.20 against 1.00 for the others, in 10 items
        """
        if not isinstance(baseline, Result | None):
            raise InputError(f"baseline={baseline!r:.60} is not a Result. Pass vt.load_result(path).")
        return weakest(self, metric, baseline, confidence)

    @cached_property
    def views(self) -> tuple[View, ...]:
        """The charts, tables and galleries of the whole run. They are made when first asked for."""
        if isinstance(self._whole, Result):
            return self._whole.views
        views = default_views if self._study.views is None else self._study.views
        shown = list(views(self) if callable(views) else views)
        # A loaded result has this table among its saved views.
        for metric in judged_metrics(self)[:1] if self._dataset is not None else ():
            at = next((position for position, view in enumerate(shown) if isinstance(view, Gallery)), len(shown))
            shown[at:at] = weak_table(self, metric)
        return tuple(shown)

    def save(self, path: str | Path) -> None:
        """Write the result, with its views, as versioned JSON that `vt.load_result` reads.

        Parameters
        ----------
        path : str or Path
            The file. One that exists is replaced.
        """
        write_atomically(Path(path), result_text(self, self.views))

    def to_pandas(self, *, per_item: bool = False) -> Any:
        """The scores as a data frame. It needs pandas.

        Metrics that need a cut-off, such as `"precision@k"`, are left out.

        Parameters
        ----------
        per_item : bool
            Give a row for each item too, and not only for each metric and cell.

        Returns
        -------
        pandas.DataFrame
            Its columns are `metric`, the axes, `items` (their number) and `score`. With `per_item`, `item`, `label` and
            `value` replace the last two.
        """
        try:
            import pandas
        except ImportError:
            raise ImportError("Result.to_pandas needs pandas. Install it with: pip install pandas") from None
        table = long_table(self, per_item=per_item, not_defined=math.nan)
        return pandas.DataFrame(table.rows, columns=table.columns)

    def __str__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return as_html(self)


def load_result(path: str | Path) -> Result:
    """Read a saved result, or a baseline.

    Parameters
    ----------
    path : str or Path
        A file from `Result.save`, from an export, or a baseline.

    Returns
    -------
    Result
        Scores, intervals, gates and reports all work on it.

    Examples
    --------
    >>> builder = vt.ResultBuilder("demo", vt.Dataset([vt.Item("a")]), {"error": vt.Metric(better="lower")}, seed=0)
    >>> builder.add("error", "a", 1.5, algorithm="mine")
    >>> builder.build().save("result.json")
    >>> vt.load_result("result.json").score("error")
    1.5
    """
    document = read_document(Path(path), VERSIONS)
    try:
        return decode_measurements(document, Result)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        raise InputError(
            f"{path} is damaged ({type(error).__name__}: {error}). Restore it, or write it again."
        ) from None
