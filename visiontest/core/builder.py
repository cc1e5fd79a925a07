"""Collecting measurements into a `Result`. Built-in protocols and users' own use this alike."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError, listing, unknown
from visiontest.base.run import current_run, take_cautions
from visiontest.core.cell import Cell
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.fingerprints import fingerprint_of
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.provenance import provenance
from visiontest.core.published import OTHER_ITEMS, Published, with_caveat
from visiontest.core.recipes import describe
from visiontest.core.result import Result
from visiontest.core.study import Failure, Flag, ItemRecord, Study
from visiontest.core.undefined import Undefined, set_aside
from visiontest.core.views import Picture, View
from visiontest.core.where import AxisValue, Where, agrees, axis_value, in_words, is_number, where_key
from visiontest.stats.rows import Rows, as_rows, differing, holds_nan, over_repeats

NO_WORST = "a call failed, and the metric has no worst value to give it"
_RESERVED_AXES = ("item", "label", "metric")
_NUMBERS = (int, float, np.number, np.bool_)


class ResultBuilder:
    """Collects a protocol's measurements into a `Result`.

    It takes values one at a time or a cell at a time, and refuses NaN. A cell is one metric of one algorithm under one
    condition, with a value for each item.

    Parameters
    ----------
    protocol : str
        The protocol's name in results and baselines.
    dataset : Dataset
        The items that are measured.
    metrics : dict of str to Metric
        What is measured. A metric with `cutoff=True` is named like `"precision@k"`.
    seed : int
        The seed that the measurements were made with, such as `Runner.seed`.
    version : int
        Raise it whenever the protocol's numbers change; older baselines then fail as not comparable.
    recipe : dict, optional
        Every option that bears on the numbers and is not an axis. A baseline with another recipe is not comparable.
    method : str
        A few sentences for the report.

    Examples
    --------
    >>> dataset = vt.datasets.from_arrays(ids=["a", "b"])
    >>> builder = vt.ResultBuilder("demo", dataset, {"error": vt.Metric(better="lower", bounds=(0, 10))}, seed=0)
    >>> builder.add("error", "a", 1, algorithm="mine", noise=5)
    >>> builder.add("error", "b", 3, algorithm="mine", noise=5)
    >>> builder.build().score("error", noise=5)
    2.0
    """

    def __init__(
        self,
        protocol: str,
        dataset: Dataset,
        metrics: Mapping[str, Metric],
        *,
        seed: int,
        version: int = 1,
        recipe: Mapping[str, Any] | None = None,
        method: str = "",
    ) -> None:
        self._metrics = {name: replace(metric, fn=None) for name, metric in metrics.items()}
        self._study = Study(
            protocol=protocol,
            version=version,
            dataset=dataset.name,
            seed=seed,
            recipe=describe(recipe or {}),
            items=_records(as_dataset(dataset)),
            provenance={"labels from": dataset._label_source} if dataset._label_source else {},
            method=method,
        )
        self._dataset = dataset
        self._entries: dict[str, dict[object, Cell | tuple[Where, dict[str, list[Rows]]]]] = {n: {} for n in metrics}
        self._controls: dict[str, dict[str, dict[object, Cell]]] = {}
        # Many metrics may be given the same tables, which are checked once.
        self._sound_tables: dict[int, Rows] = {}
        self._flags: list[Flag] = []
        self._failures: list[Failure] = []
        self._published: dict[str, Published] = {}
        self._undefined: list[Undefined] = []
        self._notes: dict[str, None] = {}

    def add(self, metric: str, item: Item | str, value: ArrayLike, /, *, algorithm: str, **where: Any) -> None:
        """Add one item's value. Values added again are repeats, and are averaged.

        Parameters
        ----------
        metric : str
            The metric's name.
        item : Item or str
            The item, or its id. An `Item` brings its own `conditions` as axes.
        value : float or array-like
            A number, or the row of statistics that the metric's reduction pools. For a metric with `columns` it is a
            table, and repeats are joined.
        algorithm : str
            The algorithm's name.
        **where : str or number
            The condition. Each keyword becomes an axis, and may have any name but `item`, `label` and `metric`.

        Examples
        --------
        >>> dataset = vt.datasets.from_arrays(ids=["a", "b"])
        >>> builder = vt.ResultBuilder("demo", dataset, {"error": vt.Metric(better="lower", bounds=(0, 10))}, seed=0)
        >>> builder.add("error", "a", 1, algorithm="mine")
        >>> builder.add("error", "a", 2, algorithm="mine")
        >>> builder.build().per_item("error")
        {'a': 1.5}
        """
        item_id, condition = self._locate(item, algorithm, where)
        row = self._checked(metric, [item_id], [value], condition)
        entry = self._entries[metric].setdefault(where_key(condition), (condition, {}))
        if isinstance(entry, Cell):
            raise InputError(
                f"The cell ({in_words(condition)}) of {metric!r} is already complete. Add to it one way only."
            )
        entry[1].setdefault(item_id, []).append(row[0])

    def add_cell(self, metric: str, ids: Sequence[str], values: ArrayLike, /, *, algorithm: str, **where: Any) -> None:
        """Add every item of one cell at once. Nothing more can be added to that cell.

        Parameters
        ----------
        metric : str
            The metric's name.
        ids : sequence of str
            The items' ids.
        values : array-like
            For each id, a value as `add` takes it. An array given to several metrics is saved once.
        algorithm : str
            The algorithm's name.
        **where : str or number
            The condition. Each keyword becomes an axis, and may have any name but `item`, `label` and `metric`.

        Examples
        --------
        >>> dataset = vt.datasets.from_arrays(ids=["a", "b"])
        >>> builder = vt.ResultBuilder("demo", dataset, {"error": vt.Metric(better="lower", bounds=(0, 10))}, seed=0)
        >>> builder.add_cell("error", ["a", "b"], [1, 3], algorithm="mine")
        >>> builder.build().per_item("error")
        {'a': 1.0, 'b': 3.0}
        """
        condition = _condition(algorithm, where)
        rows = self._checked(metric, ids, values, condition)
        if where_key(condition) in self._entries[metric]:
            raise InputError(
                f"The cell ({in_words(condition)}) of {metric!r} was added twice. Give each condition once."
            )
        self._entries[metric][where_key(condition)] = Cell(self._metrics[metric], condition, tuple(ids), rows)

    def add_failure(
        self, metrics: Iterable[str], item: Item | str, reason: str, /, *, algorithm: str, **where: Any
    ) -> None:
        """List a call that went wrong, and give it the worst value of each of these metrics.

        A metric that has no worst value is flagged instead, so that leaving the item out rewards nobody.

        Parameters
        ----------
        metrics : iterable of str
            The names of the metrics that the call should have given.
        item : Item or str
            The item, or its id.
        reason : str
            What went wrong, such as `Call.error`.
        algorithm : str
            The algorithm's name.
        **where : str or number
            The condition. Each keyword becomes an axis, and may have any name but `item`, `label` and `metric`.

        Examples
        --------
        >>> dataset = vt.datasets.from_arrays(ids=["a", "b"])
        >>> builder = vt.ResultBuilder("demo", dataset, {"error": vt.Metric(better="lower", bounds=(0, 10))}, seed=0)
        >>> builder.add("error", "a", 1, algorithm="mine")
        >>> builder.add_failure(["error"], "b", "returned NaN", algorithm="mine")
        >>> builder.build().per_item("error")
        {'a': 1.0, 'b': 10.0}
        """
        item_id, condition = self._locate(item, algorithm, where)
        self._failures.append(Failure(item_id, condition, reason))
        for name in metrics:
            metric = self._metrics[name]
            if metric.has_worst:
                self.add(name, item, metric.worst, algorithm=algorithm, **where)
            else:
                self._flags.append(Flag(NO_WORST, (name,), condition, (item_id,)))

    def flag(
        self, reason: str, /, *, metrics: Iterable[str] = (), items: Iterable[str] = (), where: Where | None = None
    ) -> None:
        """Mark scores as not to be trusted, so that any gate on them fails with this reason.

        Parameters
        ----------
        reason : str
            Why, such as "the output is blank".
        metrics : iterable of str
            The names of the metrics concerned. By default all.
        items : iterable of str
            The ids of the items concerned. By default all.
        where : dict, optional
            The values of the axes that matter, such as `{"algorithm": "mine"}`. By default every condition.
        """
        condition = {axis: axis_value(axis, value) for axis, value in (where or {}).items()}
        self._flags.append(Flag(reason, tuple(metrics), condition, tuple(items)))

    def mark_clean(self, **where: Any) -> None:
        """Say that a place on the axes holds the one run on clean input.

        All such places can be selected, but they are stored and counted once. Add the same values at each of them.

        Parameters
        ----------
        **where : str or number
            The place, such as `degradation="fog", severity=0`.
        """
        place = {axis: axis_value(axis, value) for axis, value in where.items()}
        self._study = replace(self._study, clean=(*self._study.clean, place))

    def mark_unchanged(self, **where: Any) -> None:
        """Say that a degradation left every input as it was. A gate on nothing but such places, and clean ones, fails.

        Parameters
        ----------
        **where : str or number
            The place, such as `degradation="saturation", severity=5`.
        """
        place = {axis: axis_value(axis, value) for axis, value in where.items()}
        self._study = replace(self._study, unchanged=(*self._study.unchanged, place))

    def add_control(self, control: str, metric: str, ids: Sequence[str], values: Any, /, **where: Any) -> None:
        """Add what a trivial algorithm scores. One that is no better passes no gate in its favor.

        Parameters
        ----------
        control : str
            Its name, such as `"chance"`.
        metric, ids, values
            As for `add_cell`.
        **where : str or number
            Only those axes that its score depends on. Adding a place again replaces it.
        """
        place = {axis: axis_value(axis, value) for axis, value in where.items()}
        cell = Cell(self._metrics[metric], place, tuple(ids), self._checked(metric, ids, values, place))
        self._controls.setdefault(control, {}).setdefault(metric, {})[where_key(place)] = cell

    def mark_undefined(self, metric: str, reason: str, /, *, algorithm: str, **where: Any) -> None:
        """Say that a cell has no score, in place of adding its values. Tables show that, and no gate passes on it.

        Parameters
        ----------
        metric : str
            The metric's name.
        reason : str
            Words that can follow "not defined where", such as "nothing was detected".
        algorithm : str
            The algorithm's name.
        **where : str or number
            The condition.

        Examples
        --------
        >>> builder = vt.ResultBuilder("demo", vt.Dataset([vt.Item("a")]), {"error": vt.Metric(better="lower")}, seed=0)
        >>> builder.add("error", "a", 2, algorithm="mine")
        >>> builder.mark_undefined("error", "nothing was detected", algorithm="blind")
        >>> print(*builder.build().undefined)
        error is not defined at algorithm=blind: nothing was detected
        """
        if metric not in self._metrics:
            raise unknown("metric", metric, self._metrics)
        self._undefined.append(Undefined(metric, _condition(algorithm, where), reason, self._metrics[metric]))

    def add_published(self, algorithm: str, scores: Mapping[str, float | None], /, *, caveat: str = "") -> None:
        """Add a rival's figures from a paper. Tables mark them as published; gates and baselines leave them out.

        Parameters
        ----------
        algorithm : str
            Its name, which no measured algorithm may have.
        scores : dict of str to float
            By metric. None stands for a score that is not defined.
        caveat : str
            Why they cannot be set against this run, such as "they are for other images". They are then never the best.
            A selection of items, a partial run and a result with conditions get one by themselves.

        Examples
        --------
        >>> builder = vt.ResultBuilder("demo", vt.Dataset([vt.Item("a")]), {"error": vt.Metric(better="lower")}, seed=0)
        >>> builder.add("error", "a", 2, algorithm="mine")
        >>> builder.add_published("theirs", {"error": 1.5})
        >>> builder.build().published["theirs"].scores
        {'error': 1.5}
        """
        if not isinstance(algorithm, str) or not algorithm or algorithm in self._published:
            raise InputError(f"{algorithm!r} cannot name a published rival. Give each its own text as a name.")
        for name, score in scores.items():
            if (metric := self._metrics.get(name, self._metrics.get(f"{name.partition('@')[0]}@k"))) is None:
                raise unknown("metric", name, self._metrics)
            low, high = metric.bounds
            if score is not None and not (is_number(score) and math.isfinite(score) and low <= score <= high):
                raise InputError(f"The {name} of {algorithm!r} is {score!r}. Give a number in [{low:g}, {high:g}].")
        figures = {name: None if score is None else float(score) for name, score in scores.items()}
        self._published[algorithm] = Published(algorithm, figures, caveat)

    def note(self, text: str) -> None:
        """Tell the reader something, without failing any gate.

        Parameters
        ----------
        text : str
            A sentence for `Result.notes` and the report. One that is given twice is kept once.
        """
        self._notes[text] = None

    def build(
        self,
        *,
        views: Sequence[View] | Callable[[Result], Sequence[View]] | None = None,
        pictures: Callable[[str, Where], Sequence[Picture]] | None = None,
        rebuild: Callable[[str, Where], str] | None = None,
        details: Mapping[str, Any] | None = None,
    ) -> Result:
        """Finish, and hand the result to the current run's report.

        Parameters
        ----------
        views : list or callable, optional
            What to draw, from `vt.views`. As a function of the result, it costs nothing until the views are needed, as
            for a report. By default, each metric along its longest axis, and the worst items if there are `pictures`.
        pictures : callable, optional
            `pictures(item_id, where)` draws one item in one cell as a list of `vt.views.Picture`, such as clean,
            degraded and output.
        rebuild : callable, optional
            `rebuild(item_id, where)` is one line of Python that makes that input again. Failures quote it.
        details : dict, optional
            Findings that are not scores, as plain data.

        Returns
        -------
        Result
            Ready for any gate.
        """
        cells = {
            name: own
            for name, entries in self._entries.items()
            if (own := tuple(cell for entry in entries.values() if (cell := self._cell(name, entry)).defined))
        }
        if not cells:
            cause = f" The first call failed: {self._failures[0].reason}" if self._failures else " Check its options."
            raise InputError(f"{self._study.protocol} measured nothing.{cause}")
        for name, own in cells.items():
            self._check_infinities(name, own)
            self._check_clean(name, own)
        self._flag_dead_algorithms(cells)
        study = replace(
            self._study,
            provenance={**self._study.provenance, **provenance()},
            controls={name: {m: tuple(own.values()) for m, own in by.items()} for name, by in self._controls.items()},
            cautions=take_cautions({cell.where["algorithm"] for own in cells.values() for cell in own}),
            notes=tuple(self._notes),
            details=describe(details or {}),
            views=views,
            pictures=pictures,
            rebuild=rebuild,
        )
        scored, undefined = set_aside(cells)
        result = Result(
            study,
            scored,
            _merged(self._flags),
            tuple(self._failures),
            undefined=(*self._checked_undefined(), *undefined),
            published=self._checked_published(cells),
            _dataset=self._dataset,
        )
        current_run().recorder.result(result)
        return result

    def _checked_undefined(self) -> list[Undefined]:
        for gap in self._undefined:
            if where_key(gap.where) in self._entries[gap.metric]:
                raise InputError(
                    f"{gap.metric!r} has values at {in_words(gap.where)}, so it is defined. Give only one."
                )
        return self._undefined

    def _checked_published(self, cells: Mapping[str, Sequence[Cell]]) -> dict[str, Published]:
        places = [cell.where for own in cells.values() for cell in own] if self._published else []
        if both := {place["algorithm"] for place in places} & self._published.keys():
            raise InputError(f"{listing(sorted(both))} is both measured and published. Rename one of the two.")
        if any(len(place) > 1 for place in places):
            return with_caveat(self._published, "published figures are for one condition, and this run has its own")
        if (part := self._study.part) is not None and len(part.items) > len(self._study.items):
            return with_caveat(self._published, OTHER_ITEMS)
        return self._published

    def _locate(self, item: Item | str, algorithm: str, where: Mapping[str, Any]) -> tuple[str, Where]:
        if isinstance(item, Item):
            return item.id, _condition(algorithm, {**item.conditions, **where})
        return item, _condition(algorithm, where)

    def _checked(self, name: str, ids: Sequence[str], values: Any, where: Where) -> Rows:
        if name not in self._metrics:
            raise unknown("metric", name, self._metrics)
        if not len(ids) or len(values) != len(ids):
            raise InputError(
                f"{name!r} got {len(values)} values for {len(ids)} items. Give one for each, and at least one."
            )
        if strangers := set(ids).difference(self._study.items) if len(ids) > 1 else {*ids} - self._study.items.keys():
            raise InputError(f"The items {listing(sorted(strangers))} are not in the dataset. Use its own ids.")
        metric = self._metrics[name]
        rows = as_rows(values, metric.columns)
        # The caller may fill its array again, unless it has made it read-only.
        if isinstance(values, np.ndarray) and values.flags.writeable and np.may_share_memory(rows, values):
            rows = rows.copy()
        if metric.columns and id(rows) in self._sound_tables:
            return rows
        bad, problem = holds_nan(rows), "Make the algorithm and the metric give a number for every item."
        if metric.reduction == "mean" and not bad.any():
            if rows.shape[1] != 1:
                raise InputError(f"{name!r} got {rows.shape[1]} values for item {ids[0]!r}. Give one number.")
            low, high = metric.bounds
            bad, problem = (rows < low - 1e-9) | (rows > high + 1e-9), f"It must lie in [{low:g}, {high:g}]."
        if bad.any():
            row, column = np.argwhere(bad)[0]
            value = np.max(rows[row, column])
            raise InputError(f"{name!r} is {value:g} for item {ids[row]!r} ({in_words(where)}). {problem}")
        if metric.columns:
            self._sound_tables[id(rows)] = rows
        return rows

    def _flag_dead_algorithms(self, cells: Mapping[str, Sequence[Cell]]) -> None:
        """A score of nothing but failures would be flat, and would never regress."""
        failed: dict[tuple[AxisValue, str], list[Where]] = {}
        for call in self._failures:
            failed.setdefault((call.where["algorithm"], call.item), []).append(call.where)
        for algorithm in dict.fromkeys(algorithm for algorithm, _ in failed):
            own = (cell for some in cells.values() for cell in some if cell.where["algorithm"] == algorithm)
            if all(
                any(agrees(w, cell.where) for w in failed.get((algorithm, i), ())) for cell in own for i in cell.ids
            ):
                self._flags.append(Flag("a call failed for every item and condition", where={"algorithm": algorithm}))

    def _check_infinities(self, name: str, cells: Sequence[Cell]) -> None:
        """One infinitely good item would make a mean pass any gate, whatever the others score."""
        for cell in cells if self._metrics[name].reduction == "mean" else ():
            best = cell.rows[:, 0] == cell.metric.sign * math.inf
            if not best.any() or best.all():
                continue
            if np.isinf(cell.rows[~best]).any():
                raise InputError(
                    f"{name!r} is both +inf and -inf at {in_words(cell.where)}, so it has no mean. Cap it."
                )
            reason = "an infinite value hides the other items in the mean. Cap the metric"
            self._flags.append(Flag(reason, (name,), dict(cell.where), tuple(np.array(cell.ids)[best].tolist())))

    def _check_clean(self, name: str, cells: Sequence[Cell]) -> None:
        """Only one of them is stored and gated, which would hide a difference."""
        first: dict[object, Cell] = {}
        for cell in cells:
            if (key := self._study.clean_key(cell.where)) is not None:
                other = first.setdefault(key, cell)
                if other.ids != cell.ids or differing(other.rows, cell.rows).any():
                    places = f"({in_words(other.where)}) and ({in_words(cell.where)})"
                    raise InputError(f"{name!r} differs at {places}, which are both marked clean. Unmark one.")

    def _cell(self, name: str, entry: Cell | tuple[Where, dict[str, list[Rows]]]) -> Cell:
        if isinstance(entry, Cell):
            return entry
        where, repeats = entry
        ids = tuple(item_id for item_id in self._study.items if item_id in repeats)
        rows = [repeats[i][0] if len(repeats[i]) == 1 else over_repeats(np.array(repeats[i])) for i in ids]
        return Cell(self._metrics[name], where, ids, np.array(rows))


def _condition(algorithm: str, where: Mapping[str, Any]) -> dict[str, AxisValue]:
    for axis in _RESERVED_AXES:
        if axis in where:
            raise InputError(f"{axis!r} cannot name an axis, because selections use it. Choose another name.")
    return {"algorithm": algorithm, **{axis: axis_value(axis, value) for axis, value in where.items()}}


def _records(dataset: Dataset) -> dict[str, ItemRecord]:
    records: dict[str, ItemRecord] = {}
    for item in dataset:
        fingerprint = item.fingerprint
        if item.id in records:
            fingerprint = fingerprint_of(records[item.id].fingerprint + fingerprint)
        records[item.id] = ItemRecord(item.label, fingerprint, selectable(item.metadata) if item.metadata else {})
    return records


def selectable(metadata: Mapping[str, Any]) -> dict[str, AxisValue]:
    return {
        key: axis_value(key, value)
        for key, value in metadata.items()
        if isinstance(value, str) or (isinstance(value, _NUMBERS) and math.isfinite(value))
    }


def _merged(flags: Sequence[Flag]) -> tuple[Flag, ...]:
    """One flag for each reason and condition, with all its items."""
    groups: dict[object, list[Flag]] = {}
    for flag in flags:
        groups.setdefault((flag.reason, flag.metrics, where_key(flag.where), not flag.items), []).append(flag)
    return tuple(
        replace(group[0], items=tuple(dict.fromkeys(item for flag in group for item in flag.items)))
        for group in groups.values()
    )
