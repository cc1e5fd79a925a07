"""Any task under image degradations, scored by ready metrics or the user's own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.evidence import worst_gallery
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.result import Result
from visiontest.core.views import View
from visiontest.core.where import Where
from visiontest.degradations.contour import check_count
from visiontest.engine import tallies
from visiontest.engine.levels import Plan, Probe, degradation_recipe, make_plan
from visiontest.engine.ready_metrics import metric_recipe, named_metrics
from visiontest.engine.showing import Witness, curve_views
from visiontest.engine.trials import Findings, Request, Scorer, Trials
from visiontest.runner.caller import Check
from visiontest.runner.runner import Runner

METHOD = (
    "Each image is degraded once for all algorithms, with random numbers that depend only on the seed, the item, "
    "the degradation and the repeat. Severity 0 is the clean image. Geometric degradations move the truth too."
)


def sweep(
    algorithms: Any,
    dataset: Dataset,
    /,
    *,
    metrics: str | Sequence[str | Metric] | Mapping[str, str | Metric],
    degradations: Any = None,
    severities: float | Sequence[float] | None = None,
    strengths: Sequence[float] | Mapping[str, Sequence[float]] | None = None,
    repeats: int = 1,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Score `algorithm(image)` on degraded images.

    metrics: names of ready metrics (`iou`, `dice`, `iou_with_clean`, `psnr`, `ssim`, `repeatability`,
        `box_precision`, `box_recall`, `box_f1`), or `{name: vt.Metric(fn, better=...)}` with `fn(output, case)`.
    degradations: names, `Degradation`s, functions or Albumentations transforms; by default all built-in ones.
    severities: the axis `severity`; by default 0, which is clean, to 5.
    strengths: the axis `strength` instead, in each degradation's unit: one list, or a dict of lists by name.
    repeats: how many random draws of each degradation are averaged.

    Each metric also gives `<name>_area`, the area under its curve for each degradation.
    """
    dataset, named = as_dataset(dataset), named_metrics(metrics)
    runner, plan = Runner(algorithms, seed=seed, jobs=jobs), make_plan(degradations, severities, strengths)
    recipe = {
        "degradations": degradation_recipe(plan.degradations),
        "repeats": repeats,
        "metrics": metric_recipe(named),
    }
    builder = ResultBuilder("sweep", dataset, tallies.with_areas(named), seed=runner.seed, recipe=recipe, method=METHOD)
    swept = Swept.run(runner, dataset, plan, named, repeats)
    swept.add_to(builder)

    def views(result: Result) -> list[View]:
        judged = [name for name in named if name in result.metrics and named[name].better]
        return [*curve_views(result, plan, list(named)), *(worst_gallery(result, name) for name in judged[:1])]

    return builder.build(views=views, pictures=swept.witness.pictures, rebuild=swept.witness.rebuild)


@dataclass(frozen=True)
class Swept:
    """Every item's findings at every level of a plan."""

    runner: Runner
    dataset: Dataset
    plan: Plan
    metrics: Mapping[str, Metric]
    trials: Trials
    findings: list[dict[str, Findings]]

    @classmethod
    def run(
        cls,
        runner: Runner,
        dataset: Dataset,
        plan: Plan,
        metrics: Mapping[str, Metric],
        repeats: int,
        *,
        check: Check | None = None,
        extras: Mapping[str, Scorer] | None = None,
    ) -> "Swept":
        check_count("repeats", repeats)
        tallies.condition_groups(dataset)  # any clash of names is reported before the long run
        scorers = {name: metric.fn for name, metric in metrics.items() if metric.fn} | dict(extras or {})
        trials = Trials(plan.degradations, scorers, runner.seed, repeats, check)
        probes = dict.fromkeys(plan.probes, tuple(runner.algorithms))
        findings = trials.run(runner, [Request(item, probes) for item in dataset], "degrading")
        return cls(runner, dataset, plan, metrics, trials, findings)

    def groups(self) -> list[tuple[str, list[Item], list[Findings]]]:
        """Each algorithm, with each set of items that share their conditions."""
        return [
            (name, [self.dataset[index] for index in group], [self.findings[index][name] for index in group])
            for group in tallies.condition_groups(self.dataset)
            for name in self.runner.algorithms
        ]

    def add_to(self, builder: ResultBuilder, *, flag_constant: bool = True) -> None:
        for name, items, findings in self.groups():
            tallies.add_curves(builder, self.plan, self.metrics, items, findings, name, self.trials.repeats)
            if flag_constant:
                tallies.flag_constant(builder, findings, {"algorithm": name, **items[0].conditions})

    @property
    def witness(self) -> Witness:
        return Witness(self.runner, self.dataset, self.trials, self._worst_repeat)

    def _worst_repeat(self, item: Item, where: Where) -> tuple[Probe, int]:
        probe, (name, metric) = self.plan.probe_at(where), next(iter(self.metrics.items()))
        values = self.findings[self.dataset.index(item)][str(where["algorithm"])].values.get(name)
        if values is None:
            return probe, 0
        return probe, int(np.argmin(metric.sign * values[self.plan.probes.index(probe), :, 0]))
