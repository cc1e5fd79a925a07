"""Classifiers under image degradations."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, unknown
from visiontest.core.arrays import Array
from visiontest.core.builder import ResultBuilder
from visiontest.core.confusion import confusion_matrix
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.evidence import worst_gallery
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.result import Result
from visiontest.core.views import Curve, Table, View
from visiontest.core.where import Where, axis_value
from visiontest.degradations.choosing import users_own
from visiontest.degradations.condition import CLEAN
from visiontest.degradations.corruptions.published import is_published
from visiontest.engine.case import Case
from visiontest.engine.cells import add_rows
from visiontest.engine.plan import Plan, make_plan
from visiontest.engine.search_space import ImageSpace
from visiontest.engine.sweep import Sweep
from visiontest.engine.views import curve_views, summary_views
from visiontest.runner.runner import Runner
from visiontest.tasks.classification.answers import (
    ANSWER,
    FAILED,
    LAST_PLACE,
    SPECIAL_ANSWERS,
    Answer,
    Classification,
    check_answers,
    code_of,
    make_reader,
    warn_of_spellings,
)
from visiontest.tasks.classification.calibration import CALIBRATION_ERROR, calibration_rows, confidences
from visiontest.tasks.classification.class_names import as_text
from visiontest.tasks.classification.pipelines import adapting_pipelines

Confusion = dict[str, dict[str, Counter[str]]]
_MOST_CLASSES_DRAWN = 30
_TOP = Metric(
    better="higher",
    rate=True,
    reduction="robustness.top",
    cutoff=True,
    description="The share of images whose own label is among the k best scores. A tie counts against it.",
)


def image_recognition(
    classifiers: Any,
    dataset: Dataset,
    /,
    *,
    degradations: Any = None,
    severities: float | Sequence[float] | None = None,
    strengths: Sequence[float] | Mapping[str, Sequence[float]] | None = None,
    classes: Iterable[Any] | None = None,
    logits: bool = False,
    rival: str | None = None,
    repeats: int = 1,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Score `classifier(image)`, which returns a label or a score for each class, on degraded images.

    Labels are compared as text, and True is 1. The highest score is the answer. A tie is wrong, as is None, which means
    "no answer".

    Parameters
    ----------
    classifiers : callable, Algorithm or dict of str to them
        One classifier, or several by name. A transformers pipeline is one as it is.
    dataset : Dataset
        The images, either all with a label or all without. Those of `vt.datasets.imagenet_c` are not degraded again,
        and the axes are then their `corruption` and `severity`.
    degradations : optional
        In any of `sweep`'s spellings, such as `["fog", "jpeg"]` or `{"fog": [0, 0.2]}`. By default all built-in ones.
    severities : float or sequence of float, optional
        The steps on each degradation's own scale to try. By default all: from 0, which is clean, to 5 for the
        built-in ones.
    strengths : sequence of float, or dict of str to them, optional
        Instead of `severities`: the strengths to try, in each degradation's unit, as one list or a list for each name.
    classes : sequence or dict, optional
        The class of each score, in order; or a dict from index to class, or from class to index. It is needed where a
        classifier returns scores and the dataset has labels.
    logits : bool
        Scores that are not probabilities are logits, whose softmax gives the confidence for `calibration_error`.
    rival : str, optional
        The name of one of the classifiers, which the others' errors are compared with.
    repeats : int
        How many random draws of each degradation are averaged.
    seed : int, optional
        Decides every random choice, and seeds the global generators before each call. By default the run's seed.
    jobs : int, optional
        The number of worker processes: 1 stays in this process, and -1 uses every core. By default the run's setting;
        without one, workers start only where they save time.

    Returns
    -------
    Result
        Its axes are `algorithm`, `degradation` and `severity`, or `strength` where strengths were given. Its metrics
        are:

        - `recognition_rate`, the share of right answers. Where the dataset has no labels it is `agreement` instead,
          the share of images that get the same answer as when clean;
        - `recognition_rate_area` or `agreement_area`, the area under each degradation's curve, divided by its width;
        - `top@k`, as in `"top@5"`, for classifiers that give scores: how often the label is among the k best;
        - `calibration_error`, for classifiers that give probabilities, or logits with `logits=True`: the expected
          calibration error of the best class, in 15 bins of equal width. Baselines hold it only where it is named;
        - `relative_error`, with a `rival`: a classifier's errors at all degraded levels, over the rival's;
        - `corruption_error` for each corruption of `vt.degradations.imagenet_c()`, and `mean_corruption_error` or
          `mean_corruption_error_without_frost` for them all: errors at the five severities, over AlexNet's;
        - `seconds`, the median time of one call.

        With labels, `details["confusion"][classifier][degradation or "clean"][label][answer]` counts the answers.

    Examples
    --------
    Brightened by half the range, night passes for day:

    >>> images = [np.zeros((8, 8), np.uint8), np.full((8, 8), 200, np.uint8)]
    >>> dataset = vt.datasets.from_arrays(images, labels=["night", "day"])
    >>> def classify(image):
    ...     return "day" if image.mean() > 100 else "night"
    >>> result = vt.evaluate.image_recognition(classify, dataset, degradations={"brightness": [0, 0.5]})
    >>> result.curve("recognition_rate", over="strength")
    {0: 1.0, 0.5: 0.5}
    >>> result.details["confusion"]["classify"]["brightness"]["night"]["day"]
    1
    """
    dataset, runner = as_dataset(dataset), Runner(adapting_pipelines(classifiers), seed=seed, jobs=jobs)
    plan = _plan_for(dataset, degradations, severities, strengths)
    reader = make_reader(dataset, classes)
    task = Classification(reader) if plan.curves else _OfPublishedFiles(reader)
    _check_rival(rival, list(runner.algorithms), plan)
    relative = Metric(
        better="lower",
        bounds=(0, np.inf),
        reduction="robustness.error_ratio",
        description=f"Misses over all degraded levels, divided by those of {rival!r}. A count of 0 is taken as 0.5.",
    )
    of_scores = {
        "rank": Metric(reader.rank, better=None),
        # Like timings, these are not held against a worker's: the same weights at another address change last bits.
        "confidences": Metric(confidences, better=None, timing=True),
        "scores": Metric(_count_of_scores, better=None),
    }
    extras = ANSWER | (of_scores if reader.labelled else {})
    sweep = Sweep(task, runner, dataset, plan, repeats=repeats, extras=extras)
    plan = sweep.plan
    recipe = {"degradations": users_own(plan.degradations), "repeats": repeats, "rival": rival}
    builder = sweep.record(recipe, {"top@k": _TOP, "calibration_error": CALIBRATION_ERROR, "relative_error": relative})
    confusion: dict[str, Confusion] = {classifier: {} for classifier in runner.algorithms}
    clean_codes, known = _clean_codes(sweep), [*dataset.classes, *(reader.positions or ())]
    for group, clean in zip(sweep.groups, clean_codes, strict=True):
        codes = sweep.values(group, "answer")[..., 0]
        check_answers(builder, reader, group.items, clean, group.where)
        if reader.labelled:
            ranks, scores = (sweep.values(group, name)[..., 0] for name in ("rank", "scores"))
            if (scores > 0).any() and not (ranks == 0).any():
                sweep.add_cells(builder, group, "top@k", np.nan_to_num(ranks, nan=LAST_PLACE))
                # Each place is as likely as any other.
                places = len(reader.positions or ()) or max(int(np.nanmax(scores)), len(dataset.classes))
                builder.add_control("chance", "top@k", [sweep.dataset[0].id], [np.arange(places) + 1])
            wrong = (facts["answer"] for found in group.findings for facts in found.facts.values())
            warn_of_spellings(group.entrant.algorithm, wrong, list(map(as_text, known)))
            _count_answers(confusion[group.entrant.algorithm], plan, known, group.items, codes)
    if reader.labelled:
        _add_calibration(builder, sweep, logits)
    if rival is not None:
        _add_relative_errors(builder, sweep, task.rate, rival)
    if not reader.labelled:
        builder.note(
            "The dataset has no labels, so this is agreement with the clean answer, which may itself be wrong."
        )

    def views(result: Result) -> list[View]:
        by_class = _class_views(confusion) if reader.labelled else []
        curves = (
            curve_views(result, plan, [task.rate])
            if plan.curves
            else [*summary_views(result), Curve(task.rate, "severity")]
        )
        return [*curves, *by_class, worst_gallery(result, task.rate)]

    builder._study = replace(builder._study, answers=partial(_answers_given, sweep, known))
    return sweep.build(builder, views, {"confusion": confusion} if reader.labelled else {})


class ClassifierSpace(ImageSpace):
    """For a classifier's breaking point."""

    def __init__(self, task: Classification, runner: Runner, dataset: Dataset, *options: Any) -> None:
        runner = Runner(adapting_pipelines(runner.algorithms), seed=runner.seed, jobs=runner._jobs)
        super().__init__(task, runner, dataset, task.rate, *options, extras=ANSWER)  # type: ignore[misc]
        self._reader = task.reader

    def _judge_outputs(self, builder: ResultBuilder, items: Sequence[Item], where: Where) -> None:
        # The scan starts with the clean image.
        answers = [self.scanned[item, str(where["algorithm"])].values.get("answer") for item in items]
        codes = np.array([np.nan if own is None else own[0, 0, 0] for own in answers])
        check_answers(builder, self._reader, items, codes, where)


class _OfPublishedFiles(Classification):
    def _condition_of(self, case: Case) -> str:
        """They are not degraded here, and yet not clean."""
        return "{corruption} {severity}".format(**case.item.conditions)


def _plan_for(dataset: Dataset, degradations: Any, severities: Any, strengths: Any) -> Plan:
    if not is_published(dataset):
        return make_plan(degradations, severities, strengths, clean_first=True)
    if any(option is not None for option in (degradations, severities, strengths)):
        raise InputError(
            f"The images of {dataset.name} are corrupted already. Leave out degradations=, severities= and strengths=, "
            "and choose among its files with vt.datasets.imagenet_c(corruptions=..., severities=...)."
        )
    return Plan()


def _clean_codes(sweep: Sweep) -> list[Array]:
    """For each group, the answers that show whether its classifier has only one."""
    codes = [sweep.values(group, "answer")[:, 0, 0, 0] for group in sweep.groups]
    if sweep.plan.curves:
        return codes
    # The published files have no clean images, and under one heavy corruption a sound classifier may have one answer.
    given: dict[str, set[float]] = {}
    for group, own in zip(sweep.groups, codes, strict=True):
        given.setdefault(group.entrant.algorithm, set()).update(np.unique(own).tolist())
    return [np.array(list(given[group.entrant.algorithm])) for group in sweep.groups]


def _check_rival(rival: str | None, names: Sequence[str], plan: Plan) -> None:
    if rival is None:
        return
    if rival not in names:
        raise unknown("rival", rival, names)
    if len(names) < 2 or list(plan.rows) == [CLEAN]:
        raise InputError(f"rival={rival!r} has nothing to be compared in. Pass a second classifier, and degrade.")


def _count_of_scores(answer: Answer, case: Case) -> int:
    return 0 if answer.scores is None else len(answer.scores)


def _add_calibration(builder: ResultBuilder, sweep: Sweep, logits: bool) -> None:
    lacking = []
    for group in sweep.groups:
        gives_scores = (sweep.values(group, "scores") > 0).any()
        right = sweep.values(group, "recognition_rate")[..., 0] == 1
        rows = calibration_rows(sweep.values(group, "confidences"), right, logits) if gives_scores else None
        if rows is not None:
            sweep.add_cells(builder, group, "calibration_error", rows)
            continue
        lacking.append(group.where)
        if gives_scores:
            builder.note(
                f"{group.entrant.algorithm!r} has no calibration_error, since its scores are not probabilities that "
                "add up to 1. Return those, or logits with logits=True."
            )
    # A gate on the whole result would pass on the others alone.
    for where in lacking if len(lacking) < len(sweep.groups) else ():
        reason = "it gives no probabilities, so it has no calibration_error. Select the other classifiers for the gate"
        builder.flag(reason, metrics=["calibration_error"], where=where)


def _degraded_columns(plan: Plan) -> dict[str, list[int]]:
    columns = {name: [plan.rows[own] for own in curve.values() if own != CLEAN] for name, curve in plan.curves.items()}
    return {name: own for name, own in columns.items() if own}


def _add_relative_errors(builder: ResultBuilder, sweep: Sweep, metric: str, rival: str) -> None:
    groups = [(g.entrant.algorithm, g.items, sweep.values(g, metric)[..., 0] != 1) for g in sweep.groups]
    theirs = {items[0]: missed for name, items, missed in groups if name == rival}
    for name, items, missed in groups:
        for degradation, columns in _degraded_columns(sweep.plan).items() if name != rival else ():
            if not sweep.ran_whole(degradation):
                continue
            rows = np.column_stack([table[:, columns].sum(axis=(1, 2)) for table in (missed, theirs[items[0]])])
            add_rows(builder, "relative_error", items, rows, algorithm=name, degradation=degradation)


def _count_answers(confusion: Confusion, plan: Plan, known: Iterable[Any], items: Sequence[Item], codes: Array) -> None:
    names = {code_of(as_text(label)): as_text(label) for label in known}
    names |= SPECIAL_ANSWERS
    codes = np.nan_to_num(codes, nan=FAILED).astype(np.int64)
    parts = {"clean": codes[:, :1, :1]} | {name: codes[:, own] for name, own in _degraded_columns(plan).items()}
    if not plan.curves:
        parts = {str(items[0].conditions["corruption"]): codes}
    for part, table in parts.items():
        for item, answers in zip(items, table, strict=True):
            counts = confusion.setdefault(part, {}).setdefault(as_text(item.label), Counter())
            counts.update(names.get(code, "(other)") for code in answers.ravel().tolist())


def _answers_given(sweep: Sweep, known: Iterable[Any]) -> list[dict[str, Any]]:
    """Where repeats differ, each answer once."""
    others = (facts["answer"] for group in sweep.groups for found in group.findings for facts in found.facts.values())
    names = {code_of(text): text for text in {*map(as_text, known), *others}} | SPECIAL_ANSWERS
    groups = []
    for group in sweep.groups:
        codes = np.nan_to_num(sweep.values(group, "answer")[..., 0], nan=FAILED).astype(np.int64)
        cells = []
        for place, condition in sweep.plan.places():
            repeats = codes[:, sweep.plan.rows[condition]].tolist()
            texts = [" | ".join(names.get(code, "(other)") for code in dict.fromkeys(own)) for own in repeats]
            where = {axis: axis_value(axis, value) for axis, value in {**group.where, **place}.items()}
            cells.append({"where": where, "answers": texts})
        groups.append({"items": [item.id for item in group.items], "cells": cells})
    return groups


def _class_views(confusions: Mapping[str, Confusion]) -> list[View]:
    rows: list[list[Any]] = []
    matrices: list[View] = []
    for classifier, confusion in confusions.items():
        clean, parts = confusion.get("clean"), [part for name, part in confusion.items() if name != "clean"]
        tables = parts or [confusion["clean"]]
        pooled = {label: sum((part.get(label, Counter()) for part in tables), Counter[str]()) for label in tables[0]}
        rates = {label: counts[label] / counts.total() for label, counts in pooled.items()}
        worst = sorted(rates, key=rates.__getitem__)[:_MOST_CLASSES_DRAWN]
        for label in worst[:10]:
            mistake = next((answer for answer, _ in pooled[label].most_common(2) if answer != label), "")
            images = (clean or pooled)[label].total()
            rows.append([classifier, label, images, clean and clean[label][label] / images, rates[label], mistake])
        shown = [label for label in pooled if label in worst]
        matrices.append(
            confusion_matrix(
                f"Confusion: {classifier}",
                pooled,
                shown,
                labels=("label", "answer"),
                caption=f"Shares of each label's {'degraded' if parts else 'clean'} images"
                + f", for the {len(shown)} hardest labels" * (len(shown) < len(pooled)),
            )
        )
    headings = ["classifier", "label", "images", "rate, clean", "rate, degraded", "most often taken for"]
    return [Table("Hardest classes", headings, rows), *matrices]
