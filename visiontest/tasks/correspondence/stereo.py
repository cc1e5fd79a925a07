"""Disparities of a rectified pair, scored as Middlebury and KITTI do."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from visiontest.base.errors import unknown
from visiontest.core.arrays import Array
from visiontest.core.dataset import Dataset
from visiontest.core.metric import Metric
from visiontest.core.outputs import as_array
from visiontest.core.result import Result
from visiontest.core.views import Picture
from visiontest.datasets.pair_files import PAIR_TRUTHS, read_disparity
from visiontest.degradations.pairs import DegradedPair
from visiontest.engine.case import Case
from visiontest.kinds import disparity
from visiontest.kinds.checking import UnusableOutput
from visiontest.kinds.homography import matrix_of
from visiontest.runner.caller import Call, Caller, Check
from visiontest.tasks.correspondence.pair_task import PairSweep, PairTask, for_kernel, nothing_to_score

_THRESHOLDS = {f"bad@{pixels:g}": pixels for pixels in (2, 0.5, 1, 3, 4)}
# So many pixels are enough for a median.
_SAMPLED = 20_000
_RATE = partial(Metric, bounds=(0, 1))
METRICS = {
    **{
        name: _RATE(better="lower", description=f"Middlebury's: the share of pixels off by more than {pixels:g} px.")
        for name, pixels in _THRESHOLDS.items()
    },
    "outlier_rate": _RATE(
        better="lower",
        reduction="ratio",
        description="KITTI's D1: the share of all pairs' pixels that are off by more than 3 px and more than 5%.",
    ),
    "mean_error": Metric(better="lower", bounds=(0, math.inf), unit="px", description="The mean absolute error."),
    "density": _RATE(better="higher", description="The share of the scored pixels that are not holes."),
}
_HOLES = {
    "bad": "A hole is bad at every threshold, and its error is the image's width.",
    "middlebury": "As in Middlebury's evaldisp, a hole is not bad and has no error, and answers are clipped to ndisp.",
    "kitti": "As on KITTI's server, holes are filled with the background beside them.",
}


def stereo(
    algorithms: Any,
    dataset: Dataset,
    /,
    *,
    holes: str = "bad",
    degradations: Any = None,
    severities: float | Sequence[float] | None = None,
    strengths: Sequence[float] | Mapping[str, Sequence[float]] | None = None,
    degrade: str = "both",
    repeats: int = 1,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Score `algorithm(left, right)`, which returns the disparity of each pixel of the left image.

    Pixels count where the truth is known and is not among `ignored_pixels`. The control is a constant disparity.

    Parameters
    ----------
    algorithms : callable, Algorithm, Precomputed or dict of str to them
        Each gives an H×W map in pixels. NaN, infinity or a negative value is a hole. Saved outputs may be PFM, KITTI's
        PNG, `.npy` or a TIFF of floats.
    dataset : Dataset
        Rectified pairs with the truth `disparity`, such as `vt.datasets.motorcycle()`.
    holes : {"bad", "middlebury", "kitti"}
        With `"bad"` a hole never helps: it is bad at every threshold, and its error is the image's width. With
        `"middlebury"` it is not bad and is left out of the mean. With `"kitti"` it is filled with the background.
    degradations : optional
        In any of `sweep`'s spellings. By default all built-in ones that keep the pair rectified; others are refused.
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
        With `sweep`'s axes, and the metrics `bad@0.5`, `bad@1`, `bad@2`, `bad@3`, `bad@4`, KITTI's `outlier_rate`,
        `mean_error` in pixels, `density`, `bad@2_area`, `density_area` and `seconds`.

    Examples
    --------
    >>> views = [np.zeros((1, 4), np.uint8)]
    >>> pairs = vt.datasets.from_arrays(views, second_images=views, truth={"disparity": [[[1, 1, 2, 2]]]})
    >>> result = vt.evaluate.stereo(lambda left, right: np.array([[np.nan, 1, 2, 3.5]]), pairs, severities=0)
    >>> result.score("bad@1"), result.score("bad@2"), result.score("density")
    (0.5, 0.25, 0.75)
    """
    task = Stereo(holes=holes, degrade=degrade)
    sweep = PairSweep(task, algorithms, dataset, (degradations, severities, strengths), repeats, seed, jobs)
    if holes == "bad" and any((sweep.values(group, "density") < 1).any() for group in sweep.groups):
        sweep.builder.note(
            "In mean_error, a hole is off by the image's width. holes='middlebury' gives the mean over the answers."
        )
    return sweep.result()


def _read_saved(path: Path) -> Array:
    return np.nan_to_num(read_disparity(path), nan=-1)


class Stereo(PairTask):
    truth, files, charted = "disparity", PAIR_TRUTHS["disparity"]._replace(read=_read_saved), ("bad@2", "density")

    def __init__(self, *, holes: str = "bad", degrade: str = "both") -> None:
        if holes not in _HOLES:
            raise unknown("holes=", holes, _HOLES)
        self._holes = holes
        # A constant has no holes, so a good sparse matcher would lose to it on these.
        self.uncontrolled = ["density", *(["mean_error"] if holes == "bad" else [])]
        self.left_out = ["rotation", "perspective", "elastic_warp"]
        self.left_out += ["shift", "scale", "shear"] if degrade == "second" else []
        method = f"Disparities are scored where their truth is known. {_HOLES[holes]}"
        super().__init__("stereo", METRICS, {"constant disparity": _constant}, method, degrade=degrade, holes=holes)

    def call(self, caller: Caller, cases: Sequence[Case]) -> list[Call]:
        # The runner refuses NaN, which here is an answer. Any protocol that is given this task comes this way.
        if _without_nan not in caller.algorithm._adapters:
            caller.algorithm = caller.algorithm.adapt(_without_nan)
        return super().call(caller, cases)

    def if_failed(self, case: Case) -> Array:
        return np.full(case.image.shape[:2], -1, np.float32)

    def measure(self, output: Array, case: Case) -> dict[str, Any]:
        from visiontest.tasks.correspondence.kernels import disparity_sums, fill_with_background

        truth, width = case.truth["disparity"], output.shape[1]
        rest = for_kernel(truth).ravel(), for_kernel(case.valid, bool).ravel()
        errors, most = np.empty(truth.size, np.float32), math.inf
        if self._holes == "middlebury" and "ndisp" in case.item.metadata:
            # An enlarged pair has outgrown its range.
            most = float(max(case.item.metadata["ndisp"], truth.max(initial=0, where=disparity.is_known(truth))))
        sums = disparity_sums(for_kernel(output).ravel(), *rest, 0.0, most, errors)
        pixels, answers, outliers, sixteenfold = sums
        if not pixels:
            raise nothing_to_score(case, "disparity")
        if 2 * sixteenfold > answers:
            raise UnusableOutput(
                "Its disparities are 16 times too large, as in the fixed point of OpenCV's StereoSGBM and StereoBM. "
                "Divide them by 16."
            )
        if self._holes == "kitti":
            filled = np.where(disparity.is_known(output), output, -1).astype(np.float32, order="C")
            fill_with_background(filled)
            # What is still a hole is read as -1.
            outliers = disparity_sums(for_kernel(filled).ravel(), *rest, -1.0, most, errors)[2]
        missing = pixels - answers if self._holes == "bad" else 0
        bad = {name: (np.count_nonzero(errors > limit) + missing) / pixels for name, limit in _THRESHOLDS.items()}
        # No answer may cost more than a hole, or a hole in its place would help.
        total = float((np.minimum(errors, width, out=errors) if self._holes == "bad" else errors).sum(dtype=float))
        counted = answers if self._holes == "middlebury" else pixels
        return {
            **bad,
            "outlier_rate": (outliers + missing, pixels),
            "mean_error": (total + missing * width) / counted if counted else width,
            "density": answers / pixels,
        }

    def score(self, name: str, output: Any, case: Case) -> Any:
        if self._holes == "middlebury" and name != "density" and super().score("density", output, case) < 0.5:
            case.flag("most pixels are holes, which holes='middlebury' does not count as bad. Use holes='bad'")
        return super().score(name, output, case)

    def draw(self, output: Array, case: Case) -> list[Picture]:
        return self._draw_dense(disparity, output, case)

    def _check(self, case: Case) -> Check:
        return partial(disparity.check, shape=case.image.shape)

    def _unsuited(self, pair: DegradedPair) -> str | None:
        """Rows must stay rows, the same in both images, and left must stay left."""
        matrix = matrix_of(pair.transform) if pair.transform == pair.second_transform else None
        if matrix is None or matrix[1, 0] or matrix[2, :2].any() or matrix[0, 0] / matrix[2, 2] < 0:
            return "would undo the pair's rectification"
        return None


def _without_nan(algorithm: Callable[..., Any]) -> Callable[..., Any]:
    def with_negative_holes(*views: Array, **parameters: Any) -> Any:
        output = as_array(algorithm(*views, **parameters))
        has_nan = isinstance(output, np.ndarray) and output.dtype.kind == "f" and np.isnan(output).any()
        return np.where(np.isnan(output), -1, output) if has_nan else output

    return with_negative_holes


def _constant(case: Case) -> Array:
    """The median of the truth, which is the best constant by mean error."""
    truth = case.truth["disparity"]
    known = truth[disparity.is_known(truth) & case.valid]
    level = np.median(known[:: len(known) // _SAMPLED + 1]) if len(known) else 0
    return np.full(truth.shape, level, np.float32)
