"""Choosing each algorithm's parameters on other images than those that are scored."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from visiontest.base.errors import InputError, unknown
from visiontest.core.algorithm import Algorithm
from visiontest.core.result import Result
from visiontest.search.refine import best_parameters
from visiontest.tasks.superpixels.count_range import CountRange
from visiontest.tasks.superpixels.metrics import METRICS
from visiontest.tasks.superpixels.segmenting import Count, Setting


def tuned_settings(
    algorithms: Mapping[str, Algorithm], counts: Sequence[Count], metric: str, measure: Callable[..., Result]
) -> dict[str, dict[Count, Setting]]:
    """The best setting for each algorithm and count, by `measure(algorithms, n_segments=, metrics=)`."""
    if metric not in (judged := [name for name, known in METRICS.items() if known.better]):
        raise unknown("metric to tune for", metric, judged)
    ranges = {
        name: {key: values for key, values in algorithm.parameters.items() if not isinstance(values, CountRange)}
        for name, algorithm in algorithms.items()
    }
    if not any(ranges.values()):
        raise InputError(
            "tune_on is given, but no algorithm has a parameter to tune. "
            "Pass vt.Algorithm(fn, parameters={'compactness': vt.Range(1, 40)}), or leave tune_on out."
        )

    def trial(name: str, count: Count, bound: Algorithm) -> Result:
        left = {key: values for key, values in algorithms[name].parameters.items() if key not in ranges[name]}
        result = measure({name: replace(bound, parameters=left)}, n_segments=count, metrics=metric)
        return result.mean(over=[axis for axis in result.axes() if axis != "algorithm"])

    def best(name: str, count: Count) -> Setting:
        tunable = replace(algorithms[name], parameters=ranges[name], name=name)
        return best_parameters(tunable, partial(trial, name, count), metric).parameters

    return {name: {count: best(name, count) if ranges[name] else {} for count in counts} for name in algorithms}
