"""What went wrong in a run, for the report and for failing gates."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from visiontest.base.errors import listing
from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset
from visiontest.core.evidence import worst_gallery
from visiontest.core.metric import Metric
from visiontest.core.result import Result
from visiontest.core.views import Curve, Picture, Table, View
from visiontest.core.where import Where
from visiontest.engine.constant import flag_constant
from visiontest.tasks.contours.queries import Query
from visiontest.tasks.contours.quiz import ContourQuiz, Recognition

METRIC = "recognition_rate"
RATE = Metric(
    better="higher",
    rate=True,
    description="The share of incomplete contours whose right reference is the one nearest. A tie is a miss.",
)
_CONFUSIONS_SHOWN = 3


class Misses:
    """The first miss of each item in each cell, so that showing it calls no algorithm again."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._benches: dict[object, ContourQuiz] = {}
        self._first: dict[tuple[Any, ...], tuple[Query, Recognition]] = {}
        self._tallies: dict[str, Counter[str]] = {}
        self._confusions: dict[str, Counter[str]] = {}
        self._asked: set[str] = set()
        self._answers: dict[tuple[object, object], set[tuple[str, ...]]] = {}

    def add(
        self,
        diameter: object,
        bench: ContourQuiz,
        trials: Sequence[Query],
        verdicts: Sequence[Mapping[str, Recognition]],
    ) -> None:
        """`diameter` is the value of that axis, or None where it is no axis."""
        self._benches[diameter] = bench
        self._asked = {bench.answers[trial.item_id] for trial in trials}
        for name in bench.runner.algorithms:
            tally, confusions = self._tallies.setdefault(name, Counter()), self._confusions.setdefault(name, Counter())
            tally["queries"] += len(trials)
            answers = (by_algorithm[name].taken_for for by_algorithm in verdicts if by_algorithm[name].error is None)
            self._answers.setdefault((name, diameter), set()).update(answers)
            for trial, by_algorithm in zip(trials, verdicts, strict=True):
                if not (verdict := by_algorithm[name]).right:
                    key = (name, diameter, trial.item_id, trial.degradation, trial.retained)
                    self._first.setdefault(key, (trial, verdict))
                    tally["missed"] += 1
                    tally["tied"] += len(verdict.taken_for) > 1
                    if len(verdict.taken_for) == 1:
                        confusions[f"{bench.answers[trial.item_id]} for {verdict.taken_for[0]}"] += 1

    def finish(self, builder: ResultBuilder, where: Where) -> None:
        """Add the control, and flag one answer to everything, which is right for one item at every level."""
        quiz = self._benches[where.get("diameter")]
        builder.add_control("chance", METRIC, list(quiz.answers), [1 / len(quiz.references)] * len(quiz.answers))
        given = self._answers[where["algorithm"], where.get("diameter")]
        taken_for = next(iter(given), ())
        answer = f"a tie between {listing(taken_for, 3)}" if len(taken_for) > 1 else listing(taken_for)
        if len(self._asked) > 1:
            flag_constant(builder, [given], "every query", where, output=answer)

    def pictures(self, item_id: str, where: Where) -> list[Picture]:
        bench, trial, verdict = self._find(item_id, where)
        return bench.pictures(trial, verdict)

    def rebuild(self, item_id: str, where: Where) -> str:
        bench, trial, _ = self._find(item_id, where)
        return bench.setup.expression(self._dataset.expression_for(item_id), trial, bench.seed)

    def views(self, result: Result) -> list[View]:
        axes = result.axes()
        over = next((axis for axis in ("retained", "diameter") if len(axes.get(axis, ())) > 1), "degradation")
        label = "share of the contour retained" if over == "retained" else ""
        rows = [
            [name, tally["queries"], tally["missed"], tally["tied"], self._commonest(name)]
            for name, tally in self._tallies.items()
        ]
        views: list[View] = [
            Curve(METRIC, over, title="Recognition rate", x_label=label),
            Table(
                "Misses over all conditions", ["algorithm", "queries", "missed", "by a tie", "most often took"], rows
            ),
        ]
        gallery = worst_gallery(result, METRIC, title="Shapes that were missed")
        return [*views, gallery] if gallery.rows else views

    def _commonest(self, name: str) -> str:
        return "; ".join(f"{pair} ({count}×)" for pair, count in self._confusions[name].most_common(_CONFUSIONS_SHOWN))

    def _find(self, item_id: str, where: Where) -> tuple[ContourQuiz, Query, Recognition]:
        diameter, degradation, retained = where.get("diameter"), str(where["degradation"]), float(where["retained"])
        bench = self._benches[diameter]
        recognized = bench.setup.trials(item_id, degradation, retained)[0], Recognition(True, (bench.answers[item_id],))
        return bench, *self._first.get((where["algorithm"], diameter, item_id, degradation, retained), recognized)
