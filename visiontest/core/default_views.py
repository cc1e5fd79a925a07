"""The views of a result whose protocol describes none."""

from visiontest.core.evidence import worst_gallery
from visiontest.core.measurements import Measurements
from visiontest.core.tabulate import judged_metrics, plain_metrics
from visiontest.core.views import Curve, View
from visiontest.core.where import is_number


def default_views(result: Measurements) -> list[View]:
    """Each metric along its longest axis, a numeric one if there is any; then the worst items."""
    views: list[View] = []
    names = plain_metrics(result)
    for name in names:
        varying = {
            axis: values for axis, values in result.axes(name).items() if axis != "algorithm" and len(values) > 1
        }
        if varying:
            ranks = {axis: (all(map(is_number, values)), len(values)) for axis, values in varying.items()}
            views.append(Curve(name, max(ranks, key=ranks.__getitem__)))
    judged = judged_metrics(result)
    if judged and result._study.pictures is not None:
        views.append(worst_gallery(result, judged[0]))
    return views
