"""`edge_roc`: from the searches to a `Result`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.metric import Metric
from visiontest.core.result import Result
from visiontest.runner.runner import Runner
from visiontest.tasks.edges.roc_search import RocOptions, SearchJob, search
from visiontest.tasks.edges.roc_views import RocViews


def edge_roc(
    algorithms: Any,
    dataset: Dataset,
    /,
    *,
    max_distance: float = 2.0,
    max_false_positives: float = 0.05,
    truth_values: Mapping[str, float] | None = None,
    convex: bool = False,
    initial_values: int = 4,
    min_gain: float = 0.05,
    max_settings: int = 10_000,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Search each detector's parameters on each image, and give the area under its ROC curve as `miss_area`.

    Each setting gives a point: the fraction of non-edge pixels marked, and the fraction of edge pixels missed. The
    curve is the points' lower envelope. The search starts with a grid, and halves the step of one parameter at a time.
    It is the evaluation that Forbes and Draper examine in "Inconsistencies in Edge Detector Evaluation".

    Parameters
    ----------
    algorithms : callable, Algorithm or dict of str to them
        One detector, or several by name. Each is `fn(image, **setting)` and returns a binary map of the image's size.
        `vt.Algorithm(fn, parameters=...)` gives the ranges to search; without any, the detector gives one point.
    dataset : Dataset
        Images with the truth `boundaries`: one map, or one for each annotator.
    max_distance : float
        How many pixels a detection may lie from the edge pixel that it matches. Pixels match one to one.
    max_false_positives : float
        The area is taken from 0 to this fraction of non-edge pixels marked.
    truth_values : dict of str to float, optional
        The gray values of `"edge"`, `"no_edge"` and, if there is one, `"dont_count"`. By default the truth is binary,
        with 0 for no edge.
    convex : bool
        Take the points' convex hull for their envelope, so that a further setting can never raise the area.
    initial_values : int
        How many values of each parameter the first grid has, from 2 up.
    min_gain : float
        The search stops once a finer grid lowers the area by less than this fraction of it.
    max_settings : int
        It also stops, with a note, before it would try more settings than this on one image.
    seed : int, optional
        Decides every random choice, and seeds the global generators before each call. By default the run's seed.
    jobs : int, optional
        The number of worker processes: 1 stays in this process, and -1 uses every core. By default the run's setting;
        without one, workers start only where they save time.

    Returns
    -------
    Result
        Its axes are `algorithm` and any conditions of the items, such as a resolution. Its metrics are means over the
        images:

        - `miss_area`, the mean fraction of edge pixels missed along the curve: 0 is perfect, and 1 the worst;
        - `settings_tried`, how many settings the search ran on an image.

        `details["searches"]` has a dict for each item and detector: the `item`, `where` it lies on the axes, the
        `grid` as the number of values of each parameter, and the `best` setting, nearest the plot's perfect corner.

    Examples
    --------
    The image shows only the upper half of a true edge, so every threshold misses half of it or more:

    >>> truth, image = np.zeros((20, 20), bool), np.zeros((20, 20), np.uint8)
    >>> truth[:, 10], image[:10, 10] = True, 200
    >>> dataset = vt.datasets.from_arrays([image], truth={"boundaries": [truth]})
    >>> bright = vt.Algorithm(lambda image, level: image > level, parameters={"level": vt.Range(0, 255)})
    >>> round(vt.evaluate.edge_roc(bright, dataset).score("miss_area"), 3)
    0.5
    """
    options = RocOptions(
        max_distance=max_distance,
        max_false_positives=max_false_positives,
        truth_values=truth_values,
        convex=convex,
        initial_values=initial_values,
        min_gain=min_gain,
        max_settings=max_settings,
    )
    dataset = as_dataset(dataset)
    runner = Runner(algorithms, seed=seed, jobs=jobs, precomputed=not any(item.conditions for item in dataset))
    ends = (0, len(dataset) - 1)
    tasks = [SearchJob(item, name, index in ends) for index, item in enumerate(dataset) for name in runner.algorithms]
    answers = runner.map(partial(search, options), tasks, description="searching parameters")

    builder = ResultBuilder(
        "edge_roc", dataset, _metrics(options), seed=runner.seed, recipe=vars(options), method=_method(options)
    )
    # Marking a share of the pixels at random finds that share of the edges.
    builder.add_control("chance", "miss_area", [dataset[0].id], [1 - max_false_positives / 2])
    searches, finds = [], []
    for (item, name, _), found in zip(tasks, answers, strict=True):
        if isinstance(found, str):
            builder.add_failure(["miss_area"], item, found, algorithm=name)
            continue
        builder.add("miss_area", item, found.area, algorithm=name)
        builder.add("settings_tried", item, found.tried, algorithm=name)
        if found.cut_short:
            builder.note(f"A search for {name} was still gaining when it reached max_settings={max_settings}.")
        finds.append((item, name, found))
        where = {"algorithm": name, **item.conditions}
        searches.append({"item": item.id, "where": where, "grid": found.sizes, "best": found.best})
    exhibits = RocViews(dataset, runner, options, finds)
    return builder.build(
        views=exhibits.views, pictures=exhibits.pictures, rebuild=exhibits.rebuild, details={"searches": searches}
    )


def _metrics(options: RocOptions) -> dict[str, Metric]:
    return {
        "miss_area": Metric(
            better="lower",
            bounds=(0, 1),
            description="The mean fraction of edge pixels missed along the ROC curve, while the fraction of "
            f"non-edge pixels marked runs from 0 to {options.max_false_positives:g}.",
        ),
        "settings_tried": Metric(
            better=None, bounds=(0, float("inf")), description="How many settings the search ran on an image."
        ),
    }


def _method(options: RocOptions) -> str:
    return (
        f"Detected pixels match true edge pixels one to one within {options.max_distance:g} px. Each parameter "
        "setting gives a point: the fraction of non-edge pixels marked, and the fraction of edge pixels missed. "
        f"The ROC curve is the points' lower {'convex hull' if options.convex else 'envelope'}, from (0, 1). On each "
        f"image the search starts with {options.initial_values} values of each parameter, halves the step of the "
        f"one that lowers the area most, and stops when that gains less than {options.min_gain * 100:g}%."
    )
