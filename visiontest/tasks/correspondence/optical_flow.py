"""Dense optical flow, scored as Middlebury and KITTI do."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from visiontest.core.arrays import Array, Shape
from visiontest.core.dataset import Dataset
from visiontest.core.metric import Metric
from visiontest.core.result import Result
from visiontest.core.views import Picture
from visiontest.datasets.pair_files import PAIR_TRUTHS
from visiontest.engine.case import Case
from visiontest.kinds import flow
from visiontest.kinds.checking import WrongForm
from visiontest.runner.caller import Check
from visiontest.tasks.correspondence.pair_task import PairSweep, PairTask, for_kernel, nothing_to_score

METRICS = {
    "endpoint_error": Metric(
        better="lower",
        bounds=(0, math.inf),
        unit="px",
        description="The mean distance between the found and the true vector, averaged over the pairs.",
    ),
    "outlier_rate": Metric(
        better="lower",
        bounds=(0, 1),
        reduction="ratio",
        description="KITTI's Fl: the share of all pairs' pixels that are off by more than 3 px and more than 5%.",
    ),
    "angular_error": Metric(
        better="lower",
        bounds=(0, 180),
        unit="°",
        description="Barron's: the mean angle between the found and the true (u, v, 1), averaged over the pairs.",
    ),
}


def optical_flow(
    algorithms: Any,
    dataset: Dataset,
    /,
    *,
    degradations: Any = None,
    severities: float | Sequence[float] | None = None,
    strengths: Sequence[float] | Mapping[str, Sequence[float]] | None = None,
    degrade: str = "both",
    repeats: int = 1,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Score `algorithm(first, second)`, which returns the flow from the first image to the second.

    Pixels count where the truth is known and is not among `ignored_pixels`. The control is zero flow.

    Parameters
    ----------
    algorithms : callable, Algorithm, Precomputed or dict of str to them
        Each gives `(u, v)`, rightwards and downwards in pixels, as H×W×2 or 2×H×W. Saved outputs may be `.flo`, KITTI's
        PNG, PFM or `.npy`.
    dataset : Dataset
        Pairs with the truth `flow`, such as `vt.datasets.warped_pairs(photographs)`.
    degradations : optional
        In any of `sweep`'s spellings. By default all built-in ones. Geometric ones carry the truth along.
    severities : float or sequence of float, optional
        The steps on each degradation's own scale; by default 0 to 5. With 0 alone and no `degradations`, only the clean
        pairs are scored, as they are with `vt.Precomputed`.
    strengths : sequence of float, or dict of str to them, optional
        Instead of `severities`: the strengths to try, in each degradation's unit.
    degrade : {"both", "second"}
        Degrade both images, with separate noise and the same movement; or only the second, as by another exposure.
    repeats : int
        How many random draws of each degradation are averaged.
    seed : int, optional
        Decides every random choice. By default the run's seed.
    jobs : int, optional
        The number of worker processes, as for `sweep`.

    Returns
    -------
    Result
        With `sweep`'s axes, and the metrics `endpoint_error` in pixels, KITTI's `outlier_rate`, `angular_error` in
        degrees, `<name>_area` for each, and `seconds`.

    Examples
    --------
    >>> frames, truth = [np.zeros((4, 6), np.uint8)], [np.full((4, 6, 2), [3, 4])]
    >>> pairs = vt.datasets.from_arrays(frames, second_images=frames, truth={"flow": truth})
    >>> result = vt.evaluate.optical_flow(lambda first, second: np.full((4, 6, 2), [3, 2]), pairs, severities=0)
    >>> result.score("endpoint_error"), result.score("outlier_rate")
    (2.0, 0.0)
    """
    task = OpticalFlow(degrade=degrade)
    return PairSweep(task, algorithms, dataset, (degradations, severities, strengths), repeats, seed, jobs).result()


class OpticalFlow(PairTask):
    truth, files, charted = "flow", PAIR_TRUTHS["flow"], tuple(METRICS)

    def __init__(self, *, degrade: str = "both") -> None:
        method = "Flow is scored where its truth is known."
        super().__init__("optical_flow", METRICS, {"zero flow": _zero_flow}, method, degrade=degrade)

    def measure(self, output: Array, case: Case) -> dict[str, Any]:
        from visiontest.tasks.correspondence.kernels import flow_sums

        found, truth = (for_kernel(field).ravel() for field in (output, case.truth["flow"]))
        tangents = np.empty(case.valid.size, np.float32)
        pixels, outliers, total = flow_sums(found, truth, for_kernel(case.valid, bool).ravel(), flow.LARGEST, tangents)
        if not pixels:
            raise nothing_to_score(case, "flow")
        half_angles = np.arctan(tangents, out=tangents).sum(dtype=float)
        return {
            "endpoint_error": total / pixels,
            "outlier_rate": (outliers, pixels),
            "angular_error": min(math.degrees(2 * half_angles / pixels), 180),
        }

    def draw(self, output: Array, case: Case) -> list[Picture]:
        return self._draw_dense(flow, output, case)

    def _check(self, case: Case) -> Check:
        return partial(_dense_flow, shape=case.image.shape)


def _dense_flow(output: Any, shape: Shape) -> Array:
    field = flow.check(output, shape)
    if not -flow.LARGEST <= field.min() <= field.max() <= flow.LARGEST:
        raise WrongForm("a flow field with infinite or unknown vectors. Give one for every pixel, if only (0, 0).")
    return field


def _zero_flow(case: Case) -> Array:
    return np.zeros((*case.image.shape[:2], 2), np.float32)
