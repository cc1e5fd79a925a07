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

    Each frame's edges are linked, split into straight segments and matched to the true lines. Cameras and lines are
    then solved from rough rotations, and compared with the truth. It follows Shin, Goldgof and Bowyer, "An Objective
    Comparison Methodology of Edge Detection Algorithms Using a Structure from Motion Task".

    Where any detector has `parameters`, they are trained on each sequence, once for motion and once for structure, and
    tested on the other sequences of its scene. That takes many reconstructions; start with `quick=True`.

    Parameters
    ----------
    algorithms : callable, Algorithm, Precomputed or dict of str to them
        One detector, or several by name. Each takes a frame and returns a thin binary edge map, or an `(N, 4)` array
        of segments `(x0, y0, x1, y1)`.
    dataset : Dataset, Item or list of Item
        Sequences, from `vt.datasets.turntable_sequences`, `vgg_multiview` or `sequence`.
    quick : bool
        Search nothing, and score each detector once with its own defaults.
    max_turn : float
        Chains of edge pixels are split at a sharper turn than this, in degrees.
    max_deviation : float
        They are also split where they stray this many pixels from their chord.
    min_length : float
        Segments of fewer pixels are dropped.
    max_distance : float
        The limit, in pixels, on the summed distance from a true segment's ends to the detected line. A solver that
        stops further than this from the lines has not converged.
    min_overlap : float
        The share of each other that the two must cover, unless the detection lies inside the true segment.
    min_views : int
        A line must be matched in this many frames, from 3 up.
    min_coverage : float
        The `line_coverage` that a setting needs to be chosen, and that errors need to pass a gate.
    rotation_noise : float
        How far off, in degrees, the rotations are that the solver starts from.
    grid : int
        How many values of each parameter are tried first. This and the next three are as in
        `vt.search.best_parameters`.
    min_refinements, max_refinements : int
        The least and the most times that the grid is refined around the best setting.
    min_gain : float
        Between those, the fraction by which a refinement must lower the error for another to follow.
    seed : int, optional
        Decides every random choice, and seeds the global generators before each call. By default the run's seed.
    jobs : int, optional
        The number of worker processes: 1 stays in this process, and -1 uses every core. By default the run's setting;
        without one, workers start only where they save time.

    Returns
    -------
    Result
        Its items are the sequences, and it has the axis `algorithm`. With training it also has `stage`: `"train"`,
        `"test"`, and `"common"` for the tests on which every detector converged. Its metrics are:

        - `motion_error`, how far a probe point, turned from the first view, ends from its true place, as a fraction
          of how far it truly moves;
        - `rotation_error`, the angle between the solved and the true rotation from the first view, in degrees;
        - `structure_error`, the error of the angle between two recovered lines, in degrees;
        - `convergence_rate`, the share of trials with enough matched lines and a settled solver. A trial that does
          not converge flags the errors, so that gates on them fail;
        - `line_coverage`, the share of the findable true lines that are matched in `min_views` frames;
        - `runtime`, the detector's time for one frame, in seconds.

        `details["sequences"]` describes each sequence, with the errors that its true segments give. With training,
        `details["training"][detector][sequence][goal]` has the chosen `parameters` for the goal `"motion"` or
        `"structure"`, and `details["testing"]` counts the tests in the same layout.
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
