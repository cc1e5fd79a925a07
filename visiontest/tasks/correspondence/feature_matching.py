"""Matches between two views of a plane, scored as is usual on HPatches."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from visiontest.core import sampling
from visiontest.core.arrays import Array, Floats
from visiontest.core.dataset import Dataset
from visiontest.core.metric import Metric
from visiontest.core.result import Result
from visiontest.core.transform import Transform
from visiontest.core.views import Picture, Plot, Series, View
from visiontest.core.where import check_count, in_words, without
from visiontest.datasets.pair_files import PAIR_TRUTHS, read_matches
from visiontest.degradations.pairs import DegradedPair
from visiontest.engine.case import Case
from visiontest.engine.findings import over_repeats
from visiontest.kinds import homography, matches
from visiontest.runner.caller import Check
from visiontest.tasks.correspondence.homography_fit import fit_homography, transfer_errors
from visiontest.tasks.correspondence.pair_task import PairSweep, PairTask
from visiontest.tasks.correspondence.reductions import ACCURACY_THRESHOLDS

# A homography stands for its matches at this many points along each side.
_GRID = 16
_ACCURACY = Metric(
    better="higher",
    bounds=(0, 1),
    description="The share of a pair's matches whose second point lies within the threshold of its true place, "
    "averaged over the pairs. Too few matches lower it in proportion.",
)
_AUC = Metric(
    better="higher",
    bounds=(0, 1),
    reduction="correspondence.corner_auc",
    columns=1,
    description="The area under the share of pairs against corner_error, up to the threshold, as in glue-factory.",
)
_AT_ANY_THRESHOLD = {
    "matching_accuracy@k": replace(_ACCURACY, reduction="correspondence.accuracy", cutoff=True),
    "corner_auc@k": replace(_AUC, cutoff=True),
}
_CORNER_ERROR = Metric(
    better="lower",
    bounds=(0, math.inf),
    reduction="median",
    unit="px",
    description="How far the homography takes the first image's corners from their true places, on average; the median "
    "over the pairs. It is at most the second image's diagonal, which is also what no homography scores.",
)


def feature_matching(
    algorithms: Any,
    dataset: Dataset,
    /,
    *,
    min_matches: int = 20,
    degradations: Any = None,
    severities: float | Sequence[float] | None = None,
    strengths: Sequence[float] | Mapping[str, Sequence[float]] | None = None,
    degrade: str = "both",
    repeats: int = 1,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Score `algorithm(first, second)`, which returns matched points or a homography.

    To matches, a homography is fitted by RANSAC at 3 pixels. A homography is also scored as the matches that it gives
    on a 16×16 grid, where the images overlap. The control is the identity.

    Parameters
    ----------
    algorithms : callable, Algorithm, Precomputed or dict of str to them
        Each gives N×4 rows `(x1, y1, x2, y2)`; two lists of points or of OpenCV's keypoints, in the same order; the
        3×3 homography from the first image to the second; or None, for no match. Saved outputs are tables or `.npy`.
    dataset : Dataset
        Pairs with the truth `homography`, such as `vt.datasets.warped_pairs(photographs)`. The sizes may differ.
    min_matches : int
        A pair with fewer matches, at different pixels, loses accuracy in proportion, so that a lucky few cannot pass.
        With 1 it is the plain share, as in papers.
    degradations : optional
        In any of `sweep`'s spellings. By default all built-in ones but `elastic_warp`, which no homography follows.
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
        With `sweep`'s axes. Its metrics are:

        - `matching_accuracy@k`, for k from 1 to 10 pixels;
        - `matches`, their mean number, and `correct_matches`, that of the pixels with a match within 3;
        - `corner_error`, the median over the pairs, and `corner_auc@k` for any whole k;
        - `matching_accuracy@3_area`, `correct_matches_area` and `seconds`.

        Tables and baselines hold k = 3, unless others are named.

    Examples
    --------
    The second image lies 5 pixels to the right. Three of four matches are right:

    >>> views = [np.zeros((40, 40), np.uint8)]
    >>> truth = {"homography": [[[1, 0, 5], [0, 1, 0], [0, 0, 1]]]}
    >>> pairs = vt.datasets.from_arrays(views, second_images=views, truth=truth)
    >>> found = [[0, 0, 5, 0], [9, 0, 14, 0], [0, 9, 5, 9], [9, 9, 30, 30]]
    >>> result = vt.evaluate.feature_matching(lambda first, second: found, pairs, severities=0, min_matches=4)
    >>> result.score("matching_accuracy@1"), result.score("matches")
    (0.75, 4.0)
    """
    task, levels = FeatureMatching(min_matches=min_matches, degrade=degrade), (degradations, severities, strengths)
    sweep = PairSweep(task, algorithms, dataset, levels, repeats, seed, jobs, _AT_ANY_THRESHOLD)
    for group in sweep.groups:
        for name, metric in _AT_ANY_THRESHOLD.items():
            sweep.add_cells(sweep.builder, group, name, over_repeats(sweep.values(group, name), metric))
    return sweep.result(_accuracy_chart)


class FeatureMatching(PairTask):
    """`within` is the threshold in pixels of its `matching_accuracy@…` and `corner_auc@…`."""

    truth, files = "homography", PAIR_TRUTHS["homography"]._replace(read=read_matches)
    uncontrolled, left_out, needs_one_size = ("correct_matches",), ("elastic_warp",), False

    def __init__(self, *, within: int = 3, min_matches: int = 20, degrade: str = "both") -> None:
        check_count("min_matches", min_matches)
        self._within, self._min_matches = within, min_matches
        self.charted = (f"matching_accuracy@{within}", "correct_matches")
        counts = Metric(better=None, bounds=(0, math.inf), description="The mean number of matches.")
        correct = "The mean number of the first image's pixels that have a match within 3 px."
        metrics = {
            f"matching_accuracy@{within}": _ACCURACY,
            "matches": counts,
            "correct_matches": replace(counts, better="higher", description=correct),
            "corner_error": _CORNER_ERROR,
            f"corner_auc@{within}": _AUC.at(within),
        }
        method = (
            f"A pair with fewer than {min_matches} matches loses accuracy in proportion. To matches, a homography is "
            f"fitted by RANSAC at 3 px. A homography stands for its matches on a {_GRID}×{_GRID} grid."
        )
        controls = {"identity": lambda case: np.eye(3)}
        super().__init__("feature_matching", metrics, controls, method, degrade=degrade, min_matches=min_matches)

    def if_failed(self, case: Case) -> Array:
        return np.empty((0, 4))

    def measure(self, output: Array, case: Case) -> dict[str, Any]:
        truth, rows, is_homography = case.truth["homography"], _as_matches(output, case), output.shape == (3, 3)
        errors, pixels = transfer_errors(truth, rows), np.rint(rows[:, :2]) @ [1, 1j]
        enough = 1 if is_homography else min(len(np.unique(pixels)) / self._min_matches, 1)
        accuracies = enough * (errors[:, None] <= [self._within, *ACCURACY_THRESHOLDS]).sum(axis=0) / max(len(rows), 1)
        corner_error = math.hypot(*case.second_image.shape[:2])
        if (found := output if is_homography else fit_homography(rows)) is not None:
            corners = homography.corners(case.image.shape)
            distances = transfer_errors(found, np.hstack([corners, Transform(truth)(corners)]))
            corner_error = min(float(distances.mean()), corner_error)
        return {
            f"matching_accuracy@{self._within}": accuracies[0],
            "matching_accuracy@k": accuracies[1:].tolist(),
            "matches": len(rows),
            "correct_matches": len(np.unique(pixels[errors <= 3])),
            "corner_error": corner_error,
            **dict.fromkeys([f"corner_auc@{self._within}", "corner_auc@k"], (corner_error,)),
        }

    def draw(self, output: Array, case: Case) -> list[Picture]:
        rows = _as_matches(output, case)
        is_right = transfer_errors(case.truth["homography"], rows) <= self._within
        return matches.draw(case.image, case.second_image, rows, is_right, f"{case._condition}, at {self._within} px")

    def _check(self, case: Case) -> Check:
        return _matches_or_homography

    def _unsuited(self, pair: DegradedPair) -> str | None:
        is_bent = any(homography.matrix_of(warp) is None for warp in (pair.transform, pair.second_transform))
        return "moves the images in a way that no homography follows" if is_bent else None


def _matches_or_homography(output: Any) -> Floats:
    if output is None:  # as from cv2.findHomography
        return np.empty((0, 4))
    is_rows_of_three = isinstance(output, list) and all(np.shape(row) == (3,) and np.isscalar(row[0]) for row in output)
    is_matrix = isinstance(output, Transform) or getattr(output, "shape", ())[-2:] in ((3, 3), (2, 3))
    return homography.check(output) if is_matrix or (is_rows_of_three and output) else matches.check(output)


def _as_matches(output: Floats, case: Case) -> Floats:
    if output.shape != (3, 3):
        return output
    steps = (np.arange(_GRID) + 0.5) / _GRID
    grid = np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2) * case.image.shape[1::-1] - 0.5
    overlap = sampling.inside(case.second_image.shape, *Transform(case.truth["homography"])(grid).T)
    grid = grid[overlap] if overlap.any() else grid
    return np.hstack([grid, np.nan_to_num(Transform(output)(grid))])


def _accuracy_chart(result: Result) -> list[View]:
    """For the clean pairs."""
    lines: dict[str, list[float]] = {}
    for limit in ACCURACY_THRESHOLDS:
        for cell in result._once(result.cells(f"matching_accuracy@{limit}")):
            if "degradation" not in cell.where or result._study.clean_key(cell.where) is not None:
                name = in_words(without(cell.where, "degradation", "severity", "strength")).removeprefix("algorithm=")
                lines.setdefault(name, []).append(cell.score)
    series = [Series(name, ACCURACY_THRESHOLDS, scores, mark="line+points") for name, scores in lines.items()]
    title = "Matching accuracy on the clean pairs"
    return [Plot(title, series, x_label="threshold in px", y_label="accuracy", y_domain=(0, 1))] if series else []
