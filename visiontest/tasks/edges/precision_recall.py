"""`edge_precision_recall`: from each image's counts to a `Result`."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from visiontest.base.errors import listing
from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.result import Result
from visiontest.core.where import where_key
from visiontest.runner.runner import Runner
from visiontest.tasks.edges.old_scoring import Options, Scored, score
from visiontest.tasks.edges.precision_recall_views import Exhibits
from visiontest.tasks.edges.reductions import split_counts

_FROM_COUNTS = {
    "ods": "The best F of the pooled counts at one threshold for all images.",
    "ois": "F of the counts pooled at each image's own best threshold.",
    "average_precision": "The area under the pooled precision-recall curve, with zero outside the observed recall.",
    "best_f": "The mean of each image's own best F.",
    "ods_precision": "The share of predicted pixels that match any annotator, at the threshold of ODS.",
    "ods_recall": "The share of the annotators' pixels that are matched, at the threshold of ODS.",
    "ods_threshold": "The threshold at which ODS is reached.",
}
METRICS = {
    name: Metric(
        better=None if name == "ods_threshold" else "higher", bounds=(0, 1), reduction=f"edges.{name}", description=text
    )
    for name, text in _FROM_COUNTS.items()
} | {
    "figure_of_merit": Metric(
        better="higher", bounds=(0, 1), description="Pratt's, with α = 1/9, as a mean over annotators and images."
    )
}


def edge_precision_recall(
    algorithms: Any,
    dataset: Dataset,
    /,
    *,
    thresholds: int = 99,
    max_distance: float = 0.0075,
    thin: bool = True,
    suppress: bool = False,
    truth_values: Mapping[str, float] | None = None,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Berkeley's boundary benchmark: `ods`, `ois`, `average_precision` and more, against the truth `boundaries`.

    A detector is `fn(image)` or `vt.Precomputed(folder)`, and gives a binary map or strengths: floats in [0, 1],
    or uint8 or uint16 over their whole range.

    thresholds: how many; they are k / (thresholds + 1).
    max_distance: how far a predicted pixel may lie from the true one that it matches, as a fraction of the diagonal.
    thin: thin each thresholded map to lines.
    suppress: suppress non-maxima first, for thick outputs such as a network's.
    truth_values: the gray values of `"edge"` and `"no_edge"`. By default 0 is no edge.
    """
    options = Options(
        thresholds=thresholds, max_distance=max_distance, thin=thin, suppress=suppress, truth_values=truth_values
    )
    dataset = as_dataset(dataset)
    runner = Runner(algorithms, seed=seed, jobs=jobs, precomputed=not any(item.conditions for item in dataset))
    tasks = [(item, name) for name in runner.algorithms for item in dataset]
    answers = runner.map(partial(score, options), tasks, description="matching boundaries")
    scores = dict(zip(tasks, answers, strict=True))

    builder = ResultBuilder(
        "edge_precision_recall", dataset, METRICS, seed=runner.seed, recipe=vars(options), method=_method(options)
    )
    cells: dict[tuple[str, object], list[tuple[Item, Scored]]] = {}
    for (item, name), scored in scores.items():
        cells.setdefault((name, where_key(item.conditions)), []).append((item, scored))
    for (name, _), entries in cells.items():
        _add_cell(builder, name, entries)
    exhibits = Exhibits(dataset, runner, options, scores)
    return builder.build(views=exhibits.views, pictures=exhibits.pictures, rebuild=exhibits.rebuild)


def _add_cell(builder: ResultBuilder, name: str, entries: Sequence[tuple[Item, Scored]]) -> None:
    ids, where = [item.id for item, _ in entries], {"algorithm": name, **entries[0][0].conditions}
    rows = np.array([scored.counts for _, scored in entries])
    for metric in _FROM_COUNTS:
        builder.add_cell(metric, ids, rows, **where)  # type: ignore[arg-type]
    for item, scored in entries:
        if scored.error is not None:
            builder.add_failure([], item, scored.error, algorithm=name)
    _, true, _, predicted = split_counts(rows)
    if not true.any():
        builder.flag("the truth has no edge pixel, so there was nothing to find", where=where)
    if empty := [item_id for item_id, counts in zip(ids, predicted, strict=True) if not counts.any()]:
        builder.note(f"{name} detects nothing in {listing(empty, 5)}; precision, recall and F are 0 there.")
    merits = [scored.merit for _, scored in entries if scored.merit is not None]
    if len(merits) == len(ids):
        builder.add_cell("figure_of_merit", ids, merits, **where)  # type: ignore[arg-type]
        builder.note(f"{name} gives binary maps: its curve is one point, so its average precision is 0.")


def _method(options: Options) -> str:
    return (
        "Non-maxima are suppressed first. "
        * options.suppress
        + f"Each map is cut at {options.thresholds} thresholds{' and thinned' * options.thin}. Its pixels match each "
        f"annotator's one to one within {options.max_distance:g} of the diagonal: as many pairs as possible, then the "
        "least total distance. Recall sums matched and true pixels over annotators. Precision counts the predicted "
        "pixels that match any annotator."
    )
