"""The protocol's front door: options, metrics, and what goes into the result."""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset, as_dataset
from visiontest.core.result import Result
from visiontest.runner.runner import Runner
from visiontest.search.narrowing import Schedule
from visiontest.tasks.motion.motion_errors import turn_angles
from visiontest.tasks.motion.pictures import TrialPictures
from visiontest.tasks.motion.pipeline import Geometry, TrialOptions, reconstruct, true_matches
from visiontest.tasks.motion.scores import METRICS, TrialScores
from visiontest.tasks.motion.training import train, transfer
from visiontest.tasks.motion.trials import Trials
from visiontest.tasks.motion.views import views

_METHOD = (
    "Each frame's edges are linked, split into straight pieces and matched to the true lines. Cameras and lines are "
    "then solved from rough rotations with Taylor and Kriegman's objective, and compared with the truth. After Shin, "
    "Goldgof and Bowyer, An Objective Comparison Methodology of Edge Detection Algorithms Using a Structure from "
    "Motion Task."
)
_TRAINING = (
    " Parameters are trained on each sequence, once for motion and once for structure (stage train), and tried on the "
    "other sequences of its scene (stage test). Stage common holds the tests on which every detector converged."
)


def structure_from_motion(
    algorithms: Any,
    dataset: Dataset | Any,
    /,
    *,
    quick: bool = False,
    max_turn: float = 90.0,
    max_deviation: float = 5.0,
    min_length: float = 50.0,
    max_distance: float = 5.0,
    min_overlap: float = 0.8,
    min_views: int = 3,
    min_coverage: float = 0.5,
    rotation_noise: float = 3.0,
    grid: int = 5,
    min_refinements: int = 2,
    max_refinements: int = 8,
    min_gain: float = 0.05,
    seed: int | None = None,
    jobs: int | None = None,
) -> Result:
    """Judge edge detectors by the cameras and 3D lines that can be recovered from their edges.

    A detector takes a frame and returns a thin binary edge map, or an `(N, 4)` array of segments. Where any
    has `parameters`, they are trained and tested, and the result has the axis `stage`.

    quick: search nothing, and score each detector once with its own defaults.
    max_turn, max_deviation: chains are split at a sharper turn, in degrees, and this far from their chord.
    min_length: shorter segments are dropped.
    max_distance: the limit on the summed distance from a true segment's ends to the detected line.
    min_overlap: how much of each other the two must cover, unless the detection lies inside the true segment.
    min_views: a line must be matched in this many frames.
    min_coverage: the `line_coverage` that a setting needs to be chosen, and that errors need to pass a gate.
    rotation_noise: how far off, in degrees, the rotations are that the solver starts from.
    grid, min_refinements, max_refinements, min_gain: as in `search.best_parameters`.
    """
    dataset = as_dataset(dataset)
    limits = TrialOptions(
        max_turn=max_turn,
        max_deviation=max_deviation,
        min_length=min_length,
        max_distance=max_distance,
        min_overlap=min_overlap,
        min_views=min_views,
        min_coverage=min_coverage,
        rotation_noise=rotation_noise,
    )
    schedule = Schedule(grid, min_refinements, max_refinements, min_gain)
    runner = Runner(algorithms, seed=seed, jobs=jobs, precomputed=True)
    searching = not quick and any(algorithm.parameters for algorithm in runner.algorithms.values())
    trials = Trials(runner, dataset, limits)
    with runner:
        details = {"sequences": {item.id: _facts(Geometry(item, limits, runner.seed), limits) for item in dataset}}
        builder = ResultBuilder(
            "structure_from_motion",
            dataset,
            METRICS,
            seed=runner.seed,
            recipe=asdict(limits) | (asdict(schedule) if searching else {}),
            method=_METHOD + _TRAINING * searching,
        )
        scores = TrialScores(builder, trials)
        if searching:
            searches = train(trials, schedule)
            details |= {"training": scores.add_training(searches)}
            details |= {"testing": scores.add_tests(transfer(trials, searches))}
        else:
            scores.add_fixed()
    pictures = TrialPictures(trials, scores.shown)
    return builder.build(
        views=partial(views, pictures=pictures),
        pictures=pictures,
        rebuild=lambda item_id, where: dataset.expression_for(item_id),
        details=details,
    )


def _facts(geometry: Geometry, limits: TrialOptions) -> dict[str, Any]:
    """The paper's Table 1, and the errors that the true segments themselves give."""
    visible = np.isfinite(geometry.lengths)
    lines = int(visible.any(axis=0).sum())
    steps = geometry.rotations[1:] @ geometry.rotations[:-1].transpose(0, 2, 1)
    return {
        "scene": geometry.item.label,
        "frames": len(geometry.rotations),
        "total_rotation": turn_angles(steps).sum(),
        "lines": lines,
        "views_per_line": visible.sum() / lines,
        "mean_length": geometry.lengths[visible].mean(),
        "from_true_segments": reconstruct(true_matches(geometry), geometry, limits).trial.errors,
    }
