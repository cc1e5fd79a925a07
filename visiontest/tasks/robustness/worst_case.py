"""Any task at its worst within the conditions that it must bear."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.result import Result
from visiontest.core.where import Where
from visiontest.engine.case import Case
from visiontest.engine.envelope import Envelope
from visiontest.engine.findings import Findings
from visiontest.engine.task import Task
from visiontest.engine.worst import WorstCase
from visiontest.engine.worst_loop import HINT
from visiontest.runner.runner import Runner
from visiontest.tasks.classification.answers import (
    ANSWER,
    Answer,
    AnswerReader,
    Classification,
    check_answers,
)
from visiontest.tasks.classification.class_names import as_text
from visiontest.tasks.classification.pipelines import adapting_pipelines
from visiontest.tasks.robustness.named_tasks import NOTHING_TO_IGNORE, prepared, task_for

# Below any probability that has not been rounded to 0.
_TINY = 1e-300


def worst_case(
    algorithms: Any,
    dataset: Dataset,
    /,
    *,
    within: Mapping[Any, tuple[float, float]],
    metric: str | Metric | Mapping[str, str | Metric] = "recognition_rate",
    task: Task | None = None,
    budget: int = 60,
    limit: float | None = None,
    classes: Iterable[Any] | None = None,
    ignore: int | Sequence[int] | None = None,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Search for each item's worst combination of degradations, and shrink it to the mildest that still fails.

    The score is the worst that was found: a longer search may find worse. A baseline keeps each item's combination,
    which is tried again in every later run.

    Parameters
    ----------
    algorithms : callable, Algorithm or dict of str to them
        One algorithm, or several by name. They are called as by `image_recognition` for the two rates below, and as
        by `sweep` for any other metric. A classifier that returns scores lets the search follow its margin.
    dataset : Dataset
        The images, with the labels or truth that the metric needs.
    within : dict
        `{degradation: (mildest, strongest)}`, in each degradation's unit. A key is a built-in one's name, or a
        degradation of your own as `sweep` takes it. They are applied in this order, each off or within its range. A
        range may lie on both sides of no change, as in `{"rotation": (-10, 10)}`.
    metric : str, Metric or dict
        `"recognition_rate"`; `"agreement"` with the answer for the clean image, which needs no labels; or one metric
        as `sweep` takes it. With `task`, it is the name of one of the task's metrics, if it has several. A metric that
        is pooled over the items is searched by each item's own value.
    task : Task, optional
        A `vt.Task`, as for `sweep`.
    budget : int
        The most calls of each algorithm for each item. Only inputs that were already tried come on top: to
        draw a picture, to check a worker, or to find the culprit in a failed batch.
    limit : float, optional
        An item fails where its own value is worse than this. By default it fails where it has lost 90% of the most
        that it was seen to lose, which for a classifier is a wrong answer.
    classes : sequence, optional
        The class of each score that a classifier returns, as for `image_recognition`.
    ignore : int or sequence of int, optional
        Values of the truth whose pixels are not scored, as for `sweep`.
    seed : int, optional
        Decides every random choice, and seeds the global generators before each call. By default the run's seed.
    jobs : int, optional
        The number of worker processes: 1 stays in this process, and -1 uses every core. By default the run's setting;
        without one, workers start only where they save time.

    Returns
    -------
    Result
        Over the axis `algorithm`, and any conditions of the items, its metrics are:

        - the metric itself, with each item at the worst combination found for it;
        - `clean_<metric>`, the same on clean input;
        - `seconds`, the median time of one call.

        `details["counterexamples"]` maps each failed item's id to its shrunk `{degradation: strength}`, which is empty
        if clean input fails too. Of several algorithms it has the mildest. `details["item_searches"]` has a dict for
        each algorithm and item, with `where`, `item`, the `worst` combination, and the `counterexample` or None.

    Examples
    --------
    Black passes for day once it is brightened past 100 of 255, or 0.39. Blur has no part in that:

    >>> images = [np.zeros((8, 8), np.uint8), np.full((8, 8), 200, np.uint8)]
    >>> dataset = vt.datasets.from_arrays(images, ids=["cave", "beach"], labels=["night", "day"])
    >>> def classify(image):
    ...     return "day" if image.mean() > 100 else "night"
    >>> result = vt.evaluate.worst_case(classify, dataset, within={"gaussian_blur": (0, 2), "brightness": (0, 0.8)})
    >>> result.score("clean_recognition_rate"), result.score("recognition_rate")
    (1.0, 0.5)
    >>> result.details["counterexamples"]
    {'cave': {'brightness': 0.4}}
    """
    dataset, envelope = as_dataset(dataset), Envelope.of(within)
    task, name = task_for(metric, task, dataset, classes, ignore)
    search = partial(WorstCase, task, name, envelope=envelope, budget=budget, limit=limit)
    if isinstance(task, Classification):
        if ignore is not None:
            raise InputError(NOTHING_TO_IGNORE)
        # Like a timing, the margin is not held against a worker's, whose last bits may differ.
        extras = {**ANSWER, HINT: Metric(partial(_margin, task.reader), better=None, timing=True)}
        runner = Runner(adapting_pipelines(algorithms), seed=seed, jobs=jobs)
        return search(runner, dataset, extras=extras, judge=partial(_check_answers, task.reader)).run()
    with Runner(algorithms, seed=seed, jobs=jobs) as runner:
        dataset, stated = prepared(task, runner, dataset, ignore)
        return search(runner, dataset, recipe=stated).run()


def _margin(reader: AnswerReader, answer: Answer, case: Case) -> float:
    """How far the right class leads the next; 0 where the scores do not tell."""
    if answer.scores is None:
        return 0
    label = as_text(case.item.label) if reader.labelled else case.clean_output.label
    names = answer.names or reader.positions or map(str, range(len(answer.scores)))
    is_right, scores = np.array([name == label for name in names]), answer.scores.astype(float)
    if is_right.all() or not is_right.any():
        return 0
    own, rival = float(scores[is_right].max()), float(scores[~is_right].max())
    # Probabilities near 1 differ too little to be told apart, but their ratio does not.
    if scores.min() >= 0 and abs(scores.sum() - 1) < 1e-3:
        return float(np.log(max(own, _TINY) / max(rival, _TINY)))
    return 0 if own == rival else own - rival


def _check_answers(
    reader: AnswerReader, builder: ResultBuilder, items: Sequence[Item], findings: Sequence[Findings], where: Where
) -> None:
    codes = [found.values["answer"].item() if "answer" in found.values else np.nan for found in findings]
    check_answers(builder, reader, items, np.array(codes), where)
