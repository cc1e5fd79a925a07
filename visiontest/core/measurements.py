"""The scores of algorithms × items × conditions, and selecting among them."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, Self, TypeVar

from visiontest.base.errors import InputError, counted, listing, unknown
from visiontest.base.run import NotRun
from visiontest.core.cell import Cell, mean_cell
from visiontest.core.dataset import Dataset
from visiontest.core.image_properties import image_properties
from visiontest.core.metric import Metric
from visiontest.core.published import OTHER_ITEMS, Published, split_names, with_caveat
from visiontest.core.selection import Selection, of_partial_run
from visiontest.core.study import Failure, Flag, Study
from visiontest.core.undefined import Undefined, averaged_gaps, set_aside
from visiontest.core.where import AxisValue, in_words, is_number, where_key, without
from visiontest.stats import intervals
from visiontest.stats.rows import content_of

# The control that every metric has: its worst possible value.
WORST = "worst"
T = TypeVar("T", bound=Cell | Failure | Flag | Undefined)


@dataclass(frozen=True, eq=False, repr=False)
class Measurements:
    """All of a `Result` that tables, rankings and files are made from."""

    _study: Study
    _cells: Mapping[str, tuple[Cell, ...]]
    flags: tuple[Flag, ...] = ()
    failures: tuple[Failure, ...] = ()
    undefined: tuple[Undefined, ...] = ()
    published: Mapping[str, Published] = field(default_factory=dict)
    # How this result came from the protocol's own.
    _whole: Self | None = None
    _before_mean: Self | None = None
    _steps: tuple[str, ...] = ()
    # A call on clean input is listed once in `failures`, and here at the start of every degradation's curve.
    _every_failure: tuple[Failure, ...] = ()
    _controls_off: tuple[str, ...] = ()
    # Only a result that was made in this process has it.
    _dataset: Dataset | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "_every_failure", self._every_failure or self.failures)
        object.__setattr__(self, "failures", self._once(self._every_failure))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_dataset": None}

    @property
    def protocol(self) -> str:
        """The name of the protocol that made the result."""
        return self._study.protocol

    @property
    def notes(self) -> tuple[str, ...]:
        """What the protocol wants a reader to know. Unlike `flags`, notes fail no gate."""
        return self._study.notes

    @property
    def details(self) -> Mapping[str, Any]:
        """The protocol's findings that are not scores, such as the parameters that a search chose."""
        return MappingProxyType(self._study.details)

    @property
    def provenance(self) -> dict[str, Any]:
        """How the result was made: protocol, version, dataset, seed, degradations, options and software."""
        study = self._study
        measured = {"protocol": study.protocol, "protocol version": study.version, "dataset": study.dataset}
        # The options describe only the user's own, since the others may change without spoiling a baseline.
        used = self._root.axes().get("degradation")
        measured |= {"seed": study.seed, **({"degradations": used} if used else {})}
        return {**measured, "options": dict(study.recipe), **study.provenance}

    @property
    def metrics(self) -> dict[str, Metric]:
        """Each metric by name. One that needs a cut-off is listed as `"precision@k"`."""
        return {name: cells[0].metric for name, cells in self._cells.items()}

    @property
    def algorithms(self) -> list[str]:
        """The names of the algorithms that were measured."""
        return [str(name) for name in self.axes().get("algorithm", [])]

    @cached_property
    def ids(self) -> tuple[str, ...]:
        """The ids of the items that were measured, in the dataset's order."""
        groups = {id(cell.ids): cell.ids for cells in self._cells.values() for cell in cells}
        measured = set().union(*groups.values())
        return tuple(item_id for item_id in self._study.items if item_id in measured)

    def axes(self, metric: str | None = None, /) -> dict[str, list[AxisValue]]:
        """The values of each axis, of one metric or of all.

        Parameters
        ----------
        metric : str, optional
            The metric whose axes are wanted. By default, those of all metrics together.

        Returns
        -------
        dict of str to list
            For each axis, `algorithm` included, its values. Numbers are sorted; other values keep their order.
        """
        found: dict[str, dict[AxisValue, None]] = {}
        every: list[Sequence[Cell | Undefined]] = [*self._cells.values(), self.undefined]
        for cells in every if metric is None else [self._places(metric)]:
            for cell in cells:
                for axis, value in cell.where.items():
                    found.setdefault(axis, {})[value] = None
        return {axis: sorted(values) if all(map(is_number, values)) else list(values) for axis, values in found.items()}

    def cells(self, metric: str, /) -> tuple[Cell, ...]:
        """Each condition that the metric was measured under.

        Parameters
        ----------
        metric : str
            The metric's name, with its cut-off if it needs one, as in `"precision@10"`.

        Returns
        -------
        tuple of Cell
            Each has `where`, its value on each axis, and its `score` and `per_item`.
        """
        name, _, cutoff = str(metric).partition("@")
        if metric in self._cells and cutoff != "k":
            return self._cells[metric]
        if f"{name}@k" in self._cells:
            if not (cutoff.isascii() and cutoff.isdigit() and int(cutoff) > 0):
                raise InputError(f"The metric {metric!r} needs a whole cut-off of 1 or more, as in '{name}@10'.")
            return tuple(replace(cell, metric=cell.metric.at(int(cutoff))) for cell in self._cells[f"{name}@k"])
        self._refuse_gaps(metric)
        if (part := self._study.part) is not None and (part.may_lack(metric) or not self._cells):
            raise NotRun(f"The part that ran has no {metric or 'score'}{''.join(f' at {s}' for s in self._steps)}.")
        if metric in self._root._cells:
            raise InputError(f"{metric!r} was not measured at {'; '.join(self._steps)}. Widen the selection.")
        raise unknown("metric", metric, self._cells)

    def select(self, **where: Any) -> Self:
        """The part of the result at these conditions.

        Parameters
        ----------
        **where
            `algorithm=`, any axis, `label=`, `item=` or a key of the items' metadata, each with a value, a list, or
            `vt.between(low, high)`. Every value must match something. A metric that lacks one of the axes is not
            narrowed by it. Where scores are made class by class, `category=` keeps a class, by name or number, and
            becomes an axis.

        Returns
        -------
        Result
            With only those cells and items, and the flags and failures that concern them.

        Examples
        --------
        >>> dataset = vt.datasets.from_arrays(ids=["a", "b"])
        >>> builder = vt.ResultBuilder("demo", dataset, {"error": vt.Metric(better="lower")}, seed=0)
        >>> builder.add_cell("error", ["a", "b"], [1, 3], algorithm="mine", noise=0)
        >>> builder.add_cell("error", ["a", "b"], [4, 8], algorithm="mine", noise=5)
        >>> result = builder.build()
        >>> result.select(noise=5, item="b").score("error")
        8.0
        """
        if not where:
            return self
        steps = (*self._steps, in_words(where))
        where, published = split_names(where, self.published)
        items = {item_id: self._study.items[item_id] for item_id in self.ids}
        every = [cell for own in self._cells.values() for cell in own]
        if (part := self._study.part) is None:
            selection = Selection(where, self.axes(), items, every)
        else:
            selection = of_partial_run(where, self._root.axes() if not every else self.axes(), part, every)
        kept = {name: chosen for name, cells in self._cells.items() if (chosen := selection.cells(cells))}
        undefined = tuple(gap for gap in self.undefined if selection.covers(gap.where))
        if selection.categories or (selection.ids is not None and len(selection.ids) < len(items)):
            kept, lost = set_aside(kept)
            undefined, published = (*undefined, *lost), with_caveat(published, OTHER_ITEMS)
        if not (kept or undefined) and part is None:
            raise selection.empty()
        return replace(
            self,
            _cells=kept,
            flags=selection.flags(self.flags),
            failures=selection.failures(self._every_failure),
            undefined=undefined,
            published=published,
            _every_failure=(),
            _whole=self._root,
            _steps=steps,
        )

    def without_controls(self, *names: str) -> Self:
        """The same result, with gates no longer holding its algorithms to these trivial ones.

        Parameters
        ----------
        *names : str
            As a failing gate names them, such as `"blank"`, `"commonest class"` or `"worst"`.

        Returns
        -------
        Result
            A new one; this one stays as it is.
        """
        known = [*self._study.controls, WORST]
        for name in names or [None]:
            if name not in known:
                raise unknown("control", name, known)
        return replace(self, _whole=self._root, _controls_off=(*self._controls_off, *names))

    def mean(self, *, over: str | Sequence[str]) -> Self:
        """The result with these axes averaged away; every cell weighs the same.

        Parameters
        ----------
        over : str or list of str
            One axis or several. The cells that are averaged must hold the same items.

        Returns
        -------
        Result
            Without those axes.

        Examples
        --------
        >>> dataset = vt.datasets.from_arrays(ids=["a", "b"])
        >>> builder = vt.ResultBuilder("demo", dataset, {"error": vt.Metric(better="lower")}, seed=0)
        >>> builder.add_cell("error", ["a", "b"], [1, 3], algorithm="mine", noise=0)
        >>> builder.add_cell("error", ["a", "b"], [4, 8], algorithm="mine", noise=5)
        >>> result = builder.build()
        >>> result.mean(over="noise").per_item("error")
        {'a': 2.5, 'b': 5.5}
        """
        if not (self._cells or self.undefined):  # a selection outside a partial run
            return self
        axes = [over] if isinstance(over, str) else list(over)
        for axis in axes:
            if axis not in self.axes():
                raise unknown("axis", axis, self.axes())
        averaged, gaps = {}, averaged_gaps(self.undefined, axes)
        for name, cells in self._cells.items():
            groups: dict[object, list[Cell]] = {}
            for cell in cells:
                groups.setdefault(where_key(without(cell.where, *axes)), []).append(cell)
            if whole := [group for key, group in groups.items() if (name, key) not in gaps]:
                averaged[name] = tuple(mean_cell(group, without(group[0].where, *axes)) for group in whole)
        return replace(
            self,
            _cells=averaged,
            undefined=tuple(gaps.values()),
            published={} if "algorithm" in axes else self.published,
            _whole=self._root,
            _before_mean=self._before_mean or self,
            _steps=(*self._steps, f"mean over {', '.join(axes)}"),
        )

    def score(self, metric: str, /, **where: Any) -> float:
        """The metric's value at one condition.

        Parameters
        ----------
        metric : str
            The metric's name, with its cut-off if it needs one, as in `"precision@10"`.
        **where
            As for `select`. It must leave one cell.

        Returns
        -------
        float
            The mean over the items, or whatever the metric's reduction makes of them. NaN where it is not defined.

        Examples
        --------
        >>> dataset = vt.datasets.from_arrays(ids=["a", "b"])
        >>> builder = vt.ResultBuilder("demo", dataset, {"error": vt.Metric(better="lower")}, seed=0)
        >>> builder.add_cell("error", ["a", "b"], [1, 3], algorithm="mine", noise=0)
        >>> builder.add_cell("error", ["a", "b"], [4, 8], algorithm="mine", noise=5)
        >>> result = builder.build()
        >>> result.score("error", noise=5)
        6.0
        """
        cell = self._one_place(metric, where)
        return math.nan if isinstance(cell, Undefined) else cell.score

    def per_item(self, metric: str, /, **where: Any) -> dict[str, float]:
        """Each item's own value at one condition.

        Parameters
        ----------
        metric : str
            The metric's name, with its cut-off if it needs one, as in `"precision@10"`.
        **where
            As for `select`. It must leave one cell.

        Returns
        -------
        dict of str to float
            The values by item id.

        Examples
        --------
        >>> dataset = vt.datasets.from_arrays(ids=["a", "b"])
        >>> builder = vt.ResultBuilder("demo", dataset, {"error": vt.Metric(better="lower")}, seed=0)
        >>> builder.add_cell("error", ["a", "b"], [1, 3], algorithm="mine", noise=0)
        >>> builder.add_cell("error", ["a", "b"], [4, 8], algorithm="mine", noise=5)
        >>> result = builder.build()
        >>> result.per_item("error", noise=5)
        {'a': 4.0, 'b': 8.0}
        """
        cell = self._one_place(metric, where)
        return dict.fromkeys(self.select(**where).ids, math.nan) if isinstance(cell, Undefined) else cell.per_item

    def interval(self, metric: str, /, *, confidence: float = 0.95) -> intervals.Interval:
        """The two-sided confidence interval over items, of a selection with one cell.

        A rate gets the exact Clopper-Pearson interval. Other scores get the wider of Student's bound and a seeded
        bootstrap's, or Student's alone for a mean of 2,000 items or more.

        Parameters
        ----------
        metric : str
            The metric's name, with its cut-off if it needs one, as in `"precision@10"`.
        confidence : float
            The level, from 0.5 to below 1.

        Returns
        -------
        Interval
            The named tuple `(low, high)`, in the metric's unit.

        Examples
        --------
        Ten right of ten leave a rate as low as `0.025 ** (1 / 10)`:

        >>> dataset = vt.datasets.from_arrays(ids=range(10))
        >>> builder = vt.ResultBuilder("demo", dataset, {"right": vt.Metric(better="higher", rate=True)}, seed=0)
        >>> builder.add_cell("right", dataset.ids, [1] * 10, algorithm="mine")
        >>> [round(end, 2) for end in builder.build().interval("right")]
        [0.69, 1.0]
        """
        if isinstance(cell := self._one_place(metric, {}), Undefined):
            return intervals.Interval(math.nan, math.nan)
        return intervals.interval(cell.sample, confidence)

    def curve(self, metric: str, /, *, over: str) -> dict[AxisValue, float]:
        """The score at each value of one axis, of a selection in which no other axis varies.

        Parameters
        ----------
        metric : str
            The metric's name, with its cut-off if it needs one, as in `"precision@10"`.
        over : str
            The axis.

        Returns
        -------
        dict
            The scores by the axis's values, in order.

        Examples
        --------
        >>> dataset = vt.datasets.from_arrays(ids=["a", "b"])
        >>> builder = vt.ResultBuilder("demo", dataset, {"error": vt.Metric(better="lower")}, seed=0)
        >>> builder.add_cell("error", ["a", "b"], [1, 3], algorithm="mine", noise=0)
        >>> builder.add_cell("error", ["a", "b"], [4, 8], algorithm="mine", noise=5)
        >>> result = builder.build()
        >>> result.curve("error", over="noise")
        {0: 2.0, 5: 6.0}
        """
        axes = self.axes(metric)
        if over not in axes:
            raise unknown(f"axis of {metric}", over, axes)
        _refuse_open(metric, {axis: values for axis, values in axes.items() if axis != over})
        scores = {
            cell.where[over]: math.nan if isinstance(cell, Undefined) else cell.score
            for cell in self._places(metric)
            if over in cell.where
        }
        return {value: scores[value] for value in axes[over]}

    @property
    def _root(self) -> Self:
        return self._whole or self

    @cached_property
    def _image_properties(self) -> dict[str, dict[str, float]]:
        return {} if self._dataset is None else image_properties(self._dataset)

    @cached_property
    def _key(self) -> str:
        """The same for equal measurements, as when each xdist worker runs one shared fixture."""
        study = self._study
        digest = hashlib.sha256(repr((study.protocol, study.dataset, study.seed, study.recipe)).encode())
        digest.update(repr([record.fingerprint for record in study.items.values()]).encode())
        for entry in (*self.undefined, *self.published.values()):
            digest.update(str(entry).encode())
        contents: dict[int, bytes] = {}
        for name, cells in self._cells.items():
            for cell in cells:
                if id(cell.rows) not in contents:  # metrics may share their rows
                    contents[id(cell.rows)] = hashlib.sha256(content_of(cell.rows)).digest()
                digest.update(repr((name, dict(cell.where))).encode())
                digest.update(b"" if cell.metric.timing else contents[id(cell.rows)])
        return digest.hexdigest()[:16]

    def _once(self, entries: Iterable[T]) -> tuple[T, ...]:
        """Without the repeats of the clean condition, which each degradation's curve starts with."""
        first: dict[object, T] = {}
        for position, entry in enumerate(entries):
            clean = self._study.clean_key(entry.where)
            rest = None if clean is None or isinstance(entry, Cell) else repr(replace(entry, where={}))
            first.setdefault(position if clean is None else (clean, rest), entry)
        return tuple(first.values())

    def _places(self, metric: str) -> tuple[Cell | Undefined, ...]:
        """Its cells, and the gaps where it has no score."""
        gaps = tuple(gap for gap in self.undefined if gap.covers(metric))
        if gaps and not any(name in self._cells for name in (metric, gaps[0].metric)):
            return gaps
        return (*self.cells(metric), *gaps)

    def _refuse_gaps(self, metric: str) -> None:
        for gap in self.undefined:
            if gap.covers(metric):
                raise InputError(f"{gap}. Use another metric, or select what has a score.")

    def _one_place(self, metric: str, where: Mapping[str, Any]) -> Cell | Undefined:
        own_axes = self.axes(metric)
        for axis in where:
            if axis not in own_axes and axis in self.axes():
                raise InputError(f"The metric {metric!r} has no axis {axis!r}. Its axes are {listing(own_axes)}.")
        selected = self.select(**where)
        cells = selected._places(metric)
        if len(cells) > 1:
            selected._refuse_gaps(metric)
            _refuse_open(metric, selected.axes(metric))
            raise InputError(f"{metric!r} has {len(cells)} cells here. Choose one from result.cells({metric!r}).")
        return cells[0]

    def __repr__(self) -> str:
        parts = [self._study.dataset, counted(len(self.ids), "item"), listing(self.algorithms, 4), *self._steps]
        return f"<Result of {self.protocol}: {'; '.join(parts)}>"


def _refuse_open(metric: str, axes: Mapping[str, Sequence[AxisValue]]) -> None:
    if left_open := {axis: values for axis, values in axes.items() if len(values) > 1}:
        offered = "; ".join(f"{axis}: {listing(values, 25)}" for axis, values in left_open.items())
        raise InputError(f"{metric!r} has several values here. Choose one of each, or take mean(over=...). {offered}.")
