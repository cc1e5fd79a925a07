"""The retrieval protocol."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any, Literal

from visiontest.base.errors import InputError, unknown
from visiontest.base.run import resolve_seed
from visiontest.base.settings import check_jobs
from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset
from visiontest.core.result import Result
from visiontest.core.where import Where, agrees
from visiontest.degradations.choosing import Choice, parse_degradations
from visiontest.tasks.retrieval import function_runs, list_runs, opening
from visiontest.tasks.retrieval.conventions import Rules, make_rules
from visiontest.tasks.retrieval.definitions import NEED_TARGET_COUNT, method_in_words, retrieval_metrics
from visiontest.tasks.retrieval.pictures import ranked_pictures
from visiontest.tasks.retrieval.query_conditions import Input, QueryCondition, choose_input, query_conditions
from visiontest.tasks.retrieval.ranked_runs import ScoredQueries
from visiontest.tasks.retrieval.scoring import RunScores, record, score_run, scored_queries
from visiontest.tasks.retrieval.truth import RetrievalTruth, make_truth
from visiontest.tasks.retrieval.views import retrieval_views

_VERSION = 1


def retrieval(
    runs: Any,
    dataset: Any = None,
    /,
    *,
    queries: Any = None,
    row_order: Literal["position", "id"] | None = None,
    level: Any = None,
    classes: Any = None,
    convention: Literal["standard", "psb", "trec"] = "standard",
    ties: Literal["worst", "best", "column", "id"] | None = None,
    depth: int | None = None,
    beta: float = 1.0,
    over: Literal["queries", "classes"] = "queries",
    statistic: Literal["mean", "minimum", "maximum"] = "mean",
    input: Input | None = None,
    degradations: Any = None,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Score how well each run ranks the targets that are relevant to each query.

    A target is relevant if it has the query's label, or a grade above 0 in qrels. By default every item is a query
    against all the others; its own item is removed from its list.

    Parameters
    ----------
    runs : run or dict of str to run
        One run, or several by name. A finished run is `vt.Distances`, `vt.Similarities`, `vt.Embeddings`, or the path
        of a distance matrix or of ranked lists; a list of these is named after its files. A function
        `distance(query, target)` or a `vt.Matcher` is run on the dataset's items.
    dataset : Dataset, list, dict or path, optional
        The targets: a labelled dataset, a list of labels, a mapping from id to label, or the path of a `.cla` file,
        a table or qrels. Binary ranked lists need none.
    queries : Dataset, list, dict or path, optional
        The same, where the queries are other items than the targets.
    row_order : {"position", "id"}, optional
        Whether rows and columns without names follow the truth from top to bottom, or its ascending ids. By default
        by position; a truth file in which the two differ is refused, except under `convention="psb"`.
    level : str, int or list, optional
        The level of a hierarchy of classes. A list of several, or `"all"`, makes it an axis. By default the truth's
        first level, or a dataset's own labels.
    classes : str or list, optional
        Only the members of these classes are queries. Every item stays a target. By default all are queries.
    convention : {"standard", "psb", "trec"}
        `"psb"` equals Princeton's psbtable, and `"trec"` equals trec_eval 9, which reads scores as float32. A query
        with nothing relevant is left out, with a note; under `"trec"` it scores zero.
    ties : {"worst", "best", "column", "id"}, optional
        Among equal distances the relevant targets come last (`"worst"`) or first (`"best"`), or the targets go by
        `"column"` or by descending `"id"`. By default `"worst"`; under `"psb"` `"column"`, and under `"trec"` `"id"`.
    depth : int, optional
        Each list ends after this many targets. By default lists are whole.
    beta : float
        How many times more recall weighs than precision in `f_measure` and `e_measure`.
    over : {"queries", "classes"}
        Whether the `statistic` is taken over the queries' values, or over each class's mean.
    statistic : {"mean", "minimum", "maximum"}
        How those values become a score.
    input : {"image", "points"} or callable, optional
        What a function gets of each item: its image, the points of its contour, or `input(item)`. By default the
        image; but the points under built-in contour degradations, and for items that have points and no image.
    degradations : optional
        Of a function's queries, in any of `sweep`'s spellings: `{"gaussian_noise": [0, 0.1]}`, or a name for the usual
        strengths. For points they are those of `contour_recognition`, by default at 1, 0.8, 0.6, 0.4 and 0.2 retained.
        The targets stay clean. By default nothing is degraded.
    seed : int, optional
        Decides every random choice, and seeds the global generators before each call. By default the run's seed.
    jobs : int, optional
        The number of worker processes: 1 stays in this process, and -1 uses every core. By default the run's setting;
        without one, workers start only where they save time.

    Returns
    -------
    Result
        Its items are the queries. Its axes are `algorithm`; `level`, if there are several; and with degradations,
        `degradation` and `strength`, or `retained` for the built-in contour ones. Where R targets are relevant, the
        metrics are:

        - `average_precision`, whose mean is the mAP, and `reciprocal_rank`;
        - `nearest_neighbor` and `second_neighbor`: whether rank 1, or rank 2, is relevant;
        - `first_tier` and `second_tier`: the hits in the top R, or top 2R, over R;
        - `ndcg`, `dcg`, `cg`, `bulls_eye`, `anmrr`, `last_place` and `average_dynamic_recall`;
        - at any cut-off, as in `"precision@10"`: `precision`, `recall`, `f_measure`, `e_measure`, `fallout`, `ndcg`,
          `dcg`, `cg` and `average_precision`, which is divided by R and not by the cut-off, as trec_eval's `map_cut`.

        Lower is better for `anmrr`, `e_measure` and `fallout`. Qrels give no `last_place` and no `fallout`.
        `result.metrics[name].description` defines each. `details["hits_at_each_rank"]` counts, for each run, the
        queries with a relevant target at rank 1, 2 and so on, up to R or 20. Where there are any, `details["queries"]`
        lists by reason the queries that were left out or scored zero, and `details["ties"]` gives the worst and best
        mAP of each run in which ties matter.

    Examples
    --------
    Four items on a line. The dog at 3 is nearer to both cats than to the other dog, which it finds at rank 3:

    >>> result = vt.evaluate.retrieval(vt.Embeddings([[0], [1], [3], [9]]), ["cat", "cat", "dog", "dog"])
    >>> result.score("nearest_neighbor"), result.score("recall@3")
    (0.75, 1.0)
    >>> [round(value, 2) for value in result.per_item("average_precision").values()]
    [1.0, 1.0, 0.33, 1.0]
    """
    check_jobs(jobs)
    if row_order not in (None, "position", "id"):
        raise unknown("row_order", row_order, ["position", "id"])
    rules, seed = make_rules(convention, ties, depth, beta, over, statistic), resolve_seed(seed)
    named, chosen = opening.named_runs(runs), {} if degradations is None else parse_degradations(degradations)
    if dataset is None:
        if any(option is not None for option in (queries, level, classes)):
            raise InputError("queries=, level= and classes= need a truth. Pass one as the second argument.")
        binary = opening.read_binary_lists(named)
        truth = list_runs.binary_truth(binary)
    else:
        binary, truth = {}, make_truth(dataset, queries, level, classes)
    if over == "classes" and truth.targets is None:
        raise InputError(f"{truth.queries.origin} has no classes. Leave out over='classes'.")
    kind = _input_kind(named, truth, input, chosen)
    conditions = query_conditions(chosen, kind)
    metrics = retrieval_metrics(rules, graded=truth.levels[truth.first_level].graded)
    recipe = {**asdict(rules), "levels": list(truth.levels), "targets": truth.digest()}
    if kind is not None:
        recipe |= {"input": kind, "degradations": {c.where["degradation"]: c.degrade for c in conditions if c.degrade}}
    builder = ResultBuilder(
        "retrieval",
        truth.queries.as_dataset(None if truth.targets is None else truth.first_level),
        metrics,
        seed=seed,
        version=_VERSION,
        recipe=recipe,
        method=method_in_words(rules, removes_query=bool((truth.own >= 0).any())),
    )
    if truth.targets is None and not binary:
        builder.note("Qrels do not say how many targets there are, so last_place and fallout are not measured.")
        metrics = {name: metric for name, metric in metrics.items() if name not in NEED_TARGET_COUNT}
    details: dict[str, Any] = {}
    scored = scored_queries(truth, rules, builder, details)
    row_order = row_order or ("position" if convention == "psb" else None)
    everything: list[RunScores] = []
    for name, run in named.items():
        if binary:
            everything += score_run(list_runs.binary_source(binary[run], truth, rules), scored, {"algorithm": name})
        elif opening.is_finished(run):
            everything += score_run(opening.open_run(name, run, truth, rules, row_order), scored, {"algorithm": name})
        else:
            assert kind is not None
            everything += _score_function(name, run, kind, conditions, truth, rules, scored, seed, jobs)
    for scores in everything:
        record(scores, metrics, builder, details)
    shown = truth.queries.dataset
    for name in chosen if shown and kind else ():
        degraded = [c for c in conditions if c.where["degradation"] == name and c.condition.steps]
        idle = [c.where for c in degraded if c.changes_nothing(shown, kind, seed)]  # type: ignore[arg-type]
        for place in [{"degradation": name}] if idle and len(idle) == len(degraded) else idle:
            builder.mark_unchanged(**place)
    return builder.build(
        views=partial(retrieval_views, everything),
        pictures=partial(ranked_pictures, everything, conditions, kind, seed),
        rebuild=None if shown is None else partial(_rebuild, shown, conditions, kind, seed),
        details=details,
    )


def _input_kind(
    runs: Mapping[str, Any], truth: RetrievalTruth, kind: Input | None, chosen: dict[str, Choice]
) -> Input | None:
    """What the functions among the runs are given; None where there are none."""
    finished = [name for name, run in runs.items() if opening.is_finished(run)]
    if finished and chosen:
        raise InputError(f"{finished[0]!r} is a finished run, so its queries cannot be degraded. Pass a function.")
    if len(finished) == len(runs):
        if kind is not None:
            raise InputError("input= is for distance functions, and all the runs are finished. Leave it out.")
        return None
    if truth.targets is None or truth.targets.dataset is None or truth.queries.dataset is None:
        raise InputError("A distance function needs items to run on. Pass datasets, not labels or a truth file.")
    return choose_input(kind, chosen, truth.targets.dataset)


def _score_function(
    name: str,
    function: Any,
    kind: Input,
    conditions: list[QueryCondition],
    truth: RetrievalTruth,
    rules: Rules,
    scored: ScoredQueries,
    seed: int,
    jobs: int | None,
) -> Iterator[RunScores]:
    with function_runs.function_runner(name, function, truth, kind, seed, jobs) as runner:
        for condition in conditions:
            keep = condition is conditions[0]
            source = function_runs.function_source(runner, condition, kind, truth, rules, keep=keep)
            yield from score_run(source, scored, {"algorithm": name, **condition.where})


def _rebuild(
    queries: Dataset, conditions: list[QueryCondition], kind: Input | None, seed: int, item_id: str, where: Where
) -> str:
    if kind is None:
        return queries.expression_for(item_id)
    return next(c for c in conditions if agrees(c.where, where)).expression(queries, item_id, kind, seed)
