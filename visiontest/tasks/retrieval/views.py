"""The paper's seven views, its table of scalars, the classes' scores and the tier image."""

from collections.abc import Sequence

import numpy as np

from visiontest.core.evidence import evidence_for
from visiontest.core.result import Result
from visiontest.core.tabulate import show
from visiontest.core.views import Curve, Evidence, Gallery, Picture, Plot, Series, Table, View
from visiontest.core.where import in_words, without
from visiontest.tasks.retrieval.collection import Collection
from visiontest.tasks.retrieval.definitions import WHOLE_LIST
from visiontest.tasks.retrieval.pictures import SHOWN_RANKS, by_class, evenly, has_thumbnails, tier_image
from visiontest.tasks.retrieval.reductions import STATISTICS, summarize
from visiontest.tasks.retrieval.scoring import RunScores
from visiontest.tasks.retrieval.tally import RECALL_STEPS

_WORST_QUERIES = 4
_SCATTER_QUERIES, _SCATTER_POINTS = 40, 3000
_TABLE_CUTOFFS = (10, 32)
_CLASS_COLUMNS = ("nearest_neighbor", "first_tier", "second_tier", "average_precision", "ndcg", "bulls_eye")
_BY_RANK = {"precision": "Precision", "recall": "Recall", "f_measure": "F-measure", "e_measure": "E-measure"}


def retrieval_views(everything: Sequence[RunScores], result: Result) -> list[View]:
    """Where there are several levels or degradations, the first is shown in full, and the others in brief."""
    panels: dict[str, list[RunScores]] = {}
    for scores in everything:
        panels.setdefault(in_words(without(scores.where, "algorithm")), []).append(scores)
    condition, first = next(iter(panels.items()))
    suffix = f" ({condition})" if condition else ""
    truth = first[0].source.truth
    views: list[View] = [Curve("average_precision", axis) for axis in ("retained", "strength") if axis in result.axes()]
    levels = {
        f" ({name})" if name else "": runs
        for name, runs in panels.items()
        if without(runs[0].where, "level") == without(first[0].where, "level")
    }
    views += [_precision_recall(runs, ending) for ending, runs in levels.items()]
    views += [_by_rank(first, measure, suffix) for measure in _BY_RANK]
    views += [_scatter(first, suffix), _worst_queries(everything, result)]
    views += [_scalars(runs, result, ending) for ending, runs in levels.items()]
    views += [_hits(runs, ending) for ending, runs in levels.items()]
    if truth.targets is not None:
        views += [*(_per_class(runs, ending) for ending, runs in levels.items()), _tiers(first, suffix)]
    return views


def _precision_recall(runs: Sequence[RunScores], suffix: str) -> Plot:
    recalls = np.linspace(0, 1, RECALL_STEPS + 1).round(6).tolist()
    return Plot(
        f"Precision and recall{suffix}",
        [Series(run.algorithm, recalls, run.tally.precision_at_recall.tolist(), mark="line+points") for run in runs],
        x_label="recall",
        y_label="precision",
        x_domain=(0, 1),
        y_domain=(0, 1),
        caption="Precision at a recall is the best at or beyond it. Curves are means over the queries.",
    )


def _by_rank(runs: Sequence[RunScores], measure: str, suffix: str) -> Plot:
    series = []
    for run in runs:
        values = 1 - run.tally.curves["f_measure"] if measure == "e_measure" else run.tally.curves[measure]
        series.append(Series(run.algorithm, run.tally.cutoffs.tolist(), values.tolist()))
    title = f"{_BY_RANK[measure]} by rank{suffix}"
    return Plot(title, series, x_label="rank", y_label=_BY_RANK[measure], y_domain=(0, 1), log_x=True)


def _scatter(runs: Sequence[RunScores], suffix: str) -> Plot:
    tally = runs[0].tally
    queries = evenly(by_class(tally.queries, tally.relevance.query_classes), _SCATTER_QUERIES)
    most = max(2, _SCATTER_POINTS // (len(queries) * len(runs)))
    series = []
    for number, run in enumerate(runs):
        row_of = {query: row for row, query in enumerate(run.tally.queries.tolist())}
        points = [
            (rank, round(place + 0.6 * number / len(runs), 3), name)
            for place, (query, name) in enumerate(zip(queries.tolist(), run.ids(queries), strict=True), 1)
            if query in row_of
            for rank in evenly(run.tally.kept_ranks(row_of[query]), most).tolist()
        ]
        ranks, places, names = zip(*points, strict=True) if points else ((), (), ())
        series.append(Series(run.algorithm, ranks, places, mark="points", labels=names))
    sampled = f" {len(queries)} of {len(tally.queries):,} queries are shown." * (len(queries) < len(tally.queries))
    thinned = f" A row has at most {most} marks." * bool(tally.relevance.counts[queries].max() > most)
    return Plot(
        f"Relevance{suffix}",
        series,
        x_label="rank",
        y_label="query",
        y_domain=(len(queries) + 1, 0),
        log_x=True,
        caption=f"A row for each query and a mark for each relevant target.{sampled}{thinned}",
    )


def _worst_queries(everything: Sequence[RunScores], result: Result) -> View:
    """Of each algorithm, under the condition that it does worst at."""
    hardest: dict[str, RunScores] = {}
    for scores in sorted(everything, key=lambda scores: scores.tally.values["average_precision"].mean()):
        hardest.setdefault(scores.algorithm, scores)
    worst = [
        (run, int(run.tally.queries[row]), float(run.tally.values["average_precision"][row]))
        for run in map(hardest.__getitem__, result.algorithms)
        for row in _shown_rows(run)
    ]
    truth = everything[0].source.truth
    ids, title = truth.queries.ids, "Ranked lists, worst first"
    caption = "The worst queries, the median one and the best."
    if has_thumbnails(truth):
        rows = [
            evidence_for(result, "average_precision", ids[q], run.where, f"average_precision {show(v)}", pictures=True)
            for run, q, v in worst
        ]
        return Gallery(title, rows, caption=f"{caption} The first relevant target is shown at whatever rank.")
    return Table(
        title,
        ["run", "query", "average_precision", *(f"rank {rank + 1}" for rank in range(SHOWN_RANKS))],
        [
            [run.name, _name(truth.queries, query, run), value, *_marked_names(run, query)]
            for run, query, value in worst
        ],
        caption=f"{caption} ✓ is relevant and ✗ is not. With a dataset of images, these are thumbnails.",
    )


def _shown_rows(run: RunScores) -> list[int]:
    """The worst queries, the median one and the best. An empty list shows nothing, and a note names it."""
    rows = np.argsort(run.tally.values["average_precision"], kind="stable")
    rows = rows[run.tally.listed[rows] > 0].tolist()
    return list(dict.fromkeys([*rows[:_WORST_QUERIES], *rows[len(rows) // 2 :][:1], *rows[-1:]]))


def _name(items: Collection, index: int, run: RunScores) -> str:
    return f"{items.ids[index]} ({items.labels(run.level)[index]})" if items.levels else items.ids[index]


def _marked_names(run: RunScores, query: int) -> list[str]:
    known = run.source.truth.targets
    targets, grades = (column[:SHOWN_RANKS].tolist() for column in run.source.ranking(query, run.level))
    names = [_name(known, target, run) for target in targets] if known else targets
    marked = [f"{'✓' if grade else '✗'} {name}".strip() for name, grade in zip(names, grades, strict=True)]
    return marked + [""] * (SHOWN_RANKS - len(marked))


def _scalars(runs: Sequence[RunScores], result: Result, suffix: str) -> Table:
    groups = ("queries", "classes") if runs[0].source.truth.targets else ("queries",)
    summaries = [{"over": over, "statistic": statistic} for over in groups for statistic in STATISTICS]
    names = [name for name in WHOLE_LIST if name in result.metrics]
    names += [name[:-1] + str(k) for name in result.metrics if name.endswith("@k") for k in _TABLE_CUTOFFS]
    rows = []
    for name in names:
        for run in runs:
            values = next(cell for cell in result.cells(name) if cell.where == run.where).sample.values
            rows.append([name, run.algorithm, *(summarize(values, run.tally.classes, **how) for how in summaries)])
    columns = ["measure", "algorithm", *(f"{how['statistic']} over {how['over']}" for how in summaries)]
    return Table(f"Mean, minimum and maximum{suffix}", columns, rows)


def _hits(runs: Sequence[RunScores], suffix: str) -> Table:
    counts = [run.tally.hits_at_each_rank() for run in runs]
    return Table(
        f"Hits at each rank{suffix}",
        ["algorithm", "queries", *(str(rank + 1) for rank in range(len(counts[0]))), "total"],
        [[run.algorithm, len(run.tally.queries), *hits, sum(hits)] for run, hits in zip(runs, counts, strict=True)],
        caption="How many queries have a relevant target at each rank, as results on Kimia's shapes are reported.",
    )


def _per_class(runs: Sequence[RunScores], suffix: str) -> Table:
    rows = []
    for run in runs:
        numbers, members, sizes = np.unique(run.tally.classes, return_inverse=True, return_counts=True)
        means = np.transpose([np.bincount(members, run.tally.values[name]) / sizes for name in _CLASS_COLUMNS])
        for number, size, values in zip(numbers.tolist(), sizes.tolist(), means.tolist(), strict=True):
            rows.append([run.tally.relevance.class_names[int(number)], run.algorithm, size, *values])
    rows.sort(key=lambda row: row[0])
    return Table(f"Scores by class{suffix}", ["class", "algorithm", "queries", *_CLASS_COLUMNS], rows)


def _tiers(runs: Sequence[RunScores], suffix: str) -> Gallery:
    return Gallery(
        f"Tier image{suffix}",
        [Evidence(run.algorithm, [Picture.of(tier_image(run), size=1000)]) for run in runs],
        caption=(
            "A row for each query and a column for each target, both by class. Black is the nearest neighbor, orange "
            "the first tier and blue the second. A good run keeps its colors in the gray blocks, the queries' classes."
        ),
    )
