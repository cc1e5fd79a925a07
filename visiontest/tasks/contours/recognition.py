"""The protocol of Ghosh and Petkov, "A cognitive evaluation procedure for contour based shape descriptors".

References are complete contours, and each query is one of them with a part removed. A query is recognized only if
its own reference is the one nearest; a tie is a miss. The metric is `recognition_rate`, over the axes `degradation`
and `retained`.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal

from visiontest.base.errors import InputError, counted, listing
from visiontest.base.run import resolve_seed
from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import as_dataset
from visiontest.core.result import Result
from visiontest.core.where import axis_value, check_count, choices
from visiontest.degradations.choosing import users_own
from visiontest.degradations.contour import GAPS, Moved, check_retained, depletion
from visiontest.engine.narrowing import Narrowing
from visiontest.tasks.contours.extraction import ContourKind, Polarity
from visiontest.tasks.contours.misses import METRIC, RATE, Misses
from visiontest.tasks.contours.queries import Query, QuerySetup, contour_choices
from visiontest.tasks.contours.quiz import ContourQuiz, Recognition

_LEVELS = (*(percent / 100 for percent in range(5, 90, 5)), 1.0)
_DEPLETION_LEVELS = (0.02, 0.03, 0.04, *_LEVELS)


def contour_recognition(
    algorithms: Any,
    dataset: Any,
    /,
    *,
    degradations: Any = ("deletion", "occlusion", "depletion"),
    retained: float | Iterable[float] | None = None,
    repeats: int = 1,
    diameter: float | Iterable[float] | None = 76,
    gaps: int = GAPS,
    queries: Literal["own", "class"] = "own",
    aligned: bool = False,
    isometry: Literal["references", "queries"] | None = None,
    contour: ContourKind = "auto",
    polarity: Polarity = "auto",
    suppression: float = 0.0,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Measure how much of a contour each algorithm needs to recognize it.

    References are complete contours, and each query is a contour with a part removed. A query is recognized only if
    the right reference is the one nearest; a tie is a miss. It follows Ghosh and Petkov, "A cognitive evaluation
    procedure for contour based shape descriptors".

    Parameters
    ----------
    algorithms : callable, Matcher, Algorithm or dict of str to them
        One algorithm, or several by name. Each is a `distance(query_points, reference_points)` of two `(N, 2)` arrays,
        a `vt.Matcher`, or an object with `fit(contours, labels)` and `predict(contours)`. One call, for a `timeout`,
        is one query against all references.
    dataset : Dataset
        Two shapes or more: images, or items with the truth `mask` or `points`.
    degradations : optional
        One, a list or a dict, in any of `sweep`'s spellings; strengths are shares retained. The built-in ones are:

        - `"deletion"`, which removes `gaps` runs of the contour;
        - `"occlusion"`, which hides one side; its score is the mean of hiding the left and hiding the right;
        - `"depletion"`, which removes single points at random.

        Your own is a function `fn(points, retained, *, rng)` that returns the points left. A `vt.Transform` moves the
        whole contour about its center.
    retained : float or iterable of float, optional
        The shares of the contour to keep, unless `degradations` lists them. By default the paper's: 0.05 to 0.85 in
        steps of 0.05, and 1; for depletion also 0.02, 0.03 and 0.04.
    repeats : int
        How many random queries each item gives at each condition.
    diameter : float, iterable of float or None
        The size that every contour is redrawn at, in pixels. A list makes it an axis; None leaves contours at their
        own size.
    gaps : int
        The number of runs that deletion removes.
    queries : {"own", "class"}
        `"own"` degrades the references themselves. `"class"` takes the first item of each class as its reference, and
        degrades the other members.
    aligned : bool
        Leave each query in place. Otherwise it is shifted, so that its coordinates do not name its reference.
    isometry : {"references", "queries"}, optional
        Also rotate each of these at random, and reflect it half of the time. By default nothing is turned.
    contour, polarity, suppression : str, str, float
        How contours are found; see `vt.degradations.contour_of`.
    seed : int, optional
        Decides every random choice, and seeds the global generators before each call. By default the run's seed.
    jobs : int, optional
        The number of worker processes: 1 stays in this process, and -1 uses every core. By default the run's setting;
        without one, workers start only where they save time.

    Returns
    -------
    Result
        Its metric is `recognition_rate`, the share of queries that are recognized. Its axes are `algorithm`,
        `degradation`, `retained`, and `diameter` where that is a list.

    Examples
    --------
    A query that is left in place lies on its own reference, however little of it remains. A count of points is right
    for whole contours, but takes every small part for the shortest one:

    >>> shapes = vt.datasets.from_arrays(truth={"points": [[[0, 0], [9, 0], [0, 9]], [[0, 0], [9, 0], [9, 9], [0, 9]]]})
    >>> algorithms = {"chamfer": vt.algorithms.chamfer(), "count": lambda query, other: abs(len(query) - len(other))}
    >>> result = vt.evaluate.contour_recognition(algorithms, shapes, degradations={"depletion": [0.2, 1]}, aligned=True)
    >>> result.select(algorithm="chamfer").curve("recognition_rate", over="retained")
    {0.2: 1.0, 1.0: 1.0}
    >>> result.select(algorithm="count").curve("recognition_rate", over="retained")
    {0.2: 0.5, 1.0: 1.0}
    """
    dataset, seed, chosen = as_dataset(dataset), resolve_seed(seed), contour_choices(degradations)
    named = {name: choice.degrade for name, choice in chosen.items()}
    check_count("repeats", repeats)
    if retained is not None and any(
        choice.strengths and not isinstance(choice.degrade, Moved) for choice in chosen.values()
    ):
        raise InputError("degradations= gives the shares to retain, and so does retained=. Leave one out.")
    levels = None if retained is None else _distinct("retained", map(check_retained, choices(retained)))
    setup = QuerySetup(
        degradations=named,
        gaps=gaps,
        aligned=aligned,
        isometry=isometry,
        contour=contour,
        polarity=polarity,
        suppression=suppression,
    )
    is_axis = isinstance(diameter, Iterable)
    diameters = [None] if diameter is None else _distinct("diameter", choices(diameter))
    setups = [replace(setup, diameter=size) for size in diameters]
    recipe = {**vars(setups[0]), "repeats": repeats, "queries": queries}
    recipe["degradations"] = users_own(named)
    if is_axis:
        del recipe["diameter"]
    method = _method(setup, queries, repeats)
    builder = ResultBuilder("contour_recognition", dataset, {METRIC: RATE}, seed=seed, recipe=recipe, method=method)
    misses = Misses(dataset)
    places: list[Any] = [
        {"degradation": name, "retained": level}
        for name, (degrade, own) in chosen.items()
        for level in _distinct("retained", own or levels or (_DEPLETION_LEVELS if degrade is depletion else _LEVELS))
    ]
    for sized in setups:
        bench = ContourQuiz(algorithms, dataset, setup=sized, queries=queries, seed=seed, jobs=jobs)
        # A partial run has fewer queries, and all the references.
        part = Narrowing(dataset.subset(bench.answers), seed, places)
        part.mark(builder, bench.runner.algorithms)
        trials = [
            trial
            for place in part.places
            for item_id in part.dataset.ids
            for trial in sized.trials(item_id, place["degradation"], place["retained"], repeats)
        ]
        verdicts = bench.run(trials, description="contour recognition")
        axes: dict[str, Any] = {"diameter": sized.diameter} if is_axis else {}
        misses.add(axes.get("diameter"), bench, trials, verdicts)
        for name in bench.runner.algorithms:
            own = [by_algorithm[name] for by_algorithm in verdicts]
            _record(builder, trials, own, {"algorithm": name, **axes})
            misses.finish(builder, {"algorithm": name, **axes})
        _note_doubtful_contours(builder, bench)
    return builder.build(views=misses.views, pictures=misses.pictures, rebuild=misses.rebuild)


def _distinct(option: str, values: Iterable[Any]) -> list[Any]:
    found = list(dict.fromkeys(axis_value(option, value) for value in values))
    if not found:
        raise InputError(f"{option}= is empty, so nothing would be tested. Give at least one value.")
    return found


def _record(
    builder: ResultBuilder, trials: Sequence[Query], verdicts: Sequence[Recognition], axes: dict[str, Any]
) -> None:
    for trial, verdict in zip(trials, verdicts, strict=True):
        where = {**axes, "degradation": trial.degradation, "retained": trial.retained}
        if verdict.error is None:
            builder.add(METRIC, trial.item_id, verdict.right, **where)
        else:
            builder.add_failure([METRIC], trial.item_id, verdict.error, **where)


def _note_doubtful_contours(builder: ResultBuilder, bench: ContourQuiz) -> None:
    kinds = Counter(bench.kinds.values())
    if len(kinds) > 1:
        found = " and ".join(f"{kind} for {counted(count, 'item')}" for kind, count in kinds.items())
        builder.note(f"The contours are of different kinds: {found}. Pass contour= to treat all alike.")
    twins: dict[bytes, list[str]] = {}
    for item_id in bench.references:
        twins.setdefault(bench.contours[item_id].tobytes(), []).append(item_id)
    for ids in twins.values():
        if len(ids) > 1:
            builder.note(f"The references {listing(ids)} have the same contour, so no distance can tell them apart.")


def _method(setup: QuerySetup, queries: str, repeats: int) -> str:
    source = (
        "Every item's complete contour is a reference, and each query is one of them"
        if queries == "own"
        else "The first item of each class is its reference, and each query is another member's contour"
    )
    place = "left in place" if setup.aligned else "shifted at random"
    turned = f" The {setup.isometry} are rotated, and half of them reflected, at random." if setup.isometry else ""
    return (
        f"After Ghosh and Petkov. {source}, degraded and {place}.{turned} A query is recognized only if the right "
        f"reference is the one nearest; a tie is a miss. Each item is tried {counted(repeats, 'time')} at each "
        "condition, and under occlusion from both sides."
    )
