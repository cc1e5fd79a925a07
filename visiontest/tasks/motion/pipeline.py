"""One trial: a detector's output for each frame, through matched lines and the solver, to the errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from visiontest.base.errors import InputError, counted
from visiontest.core.arrays import Array, Floats, Indices, Shape
from visiontest.core.item import Item
from visiontest.core.seeds import rng_for
from visiontest.core.where import is_number
from visiontest.kinds import lines as line_kind, mask
from visiontest.kinds.checking import WrongForm, numbers, size
from visiontest.runner.caller import Call, Caller
from visiontest.tasks.motion import motion_errors
from visiontest.tasks.motion.line_matching import match_segments
from visiontest.tasks.motion.line_objective import Model, Observations, unit
from visiontest.tasks.motion.line_solver import solve
from visiontest.tasks.motion.sequences import MIN_LINES, MIN_VIEWS

# A camera has six unknowns, and a line gives two equations.
_MIN_LINES_IN_VIEW = 3


@dataclass(frozen=True, kw_only=True)
class TrialOptions:
    """The options that bear on one trial; `structure_from_motion` describes them."""

    max_turn: float
    max_deviation: float
    min_length: float
    max_distance: float
    min_overlap: float
    min_views: int
    min_coverage: float
    rotation_noise: float

    def __post_init__(self) -> None:
        allowed = {
            "max_turn": (0, 180),
            "max_deviation": (1, np.inf),
            "max_distance": (1e-9, np.inf),
            "min_overlap": (0, 1),
            "min_views": (MIN_VIEWS, np.inf),
            "min_coverage": (0, 1),
            "rotation_noise": (0, 90),
        }
        for option in fields(self):
            value, (low, high) = getattr(self, option.name), allowed.get(option.name, (0, np.inf))
            if not (is_number(value) and np.isfinite(value) and low <= value <= high):
                wish = f"of {low:g} or more" if high == np.inf else f"from {low:g} to {high:g}"
                hint = " Write 80% as 0.8." * (high == 1)
                raise InputError(f"{option.name}={value!r} is out of range. Give a number {wish}.{hint}")


class Geometry:
    """A sequence's truth, and the rough rotations that every detector's solver starts from."""

    def __init__(self, item: Item, limits: TrialOptions, seed: int) -> None:
        if "frame_numbers" not in item.truth:
            raise InputError(
                f"Item {item.id!r} is not a sequence with cameras and true lines. "
                "Use vt.datasets.turntable_sequences(), vgg_multiview() or sequence()."
            )
        self.item = item
        self.frame_numbers: list[int] = item.truth["frame_numbers"].tolist()
        self.intrinsics, self.rotations = item.truth["intrinsics"], item.truth["rotations"]
        self.lines, self.segments = item.truth["lines"], item.truth["segments"]
        self.lengths = np.linalg.norm(self.segments[:, :, 1] - self.segments[:, :, 0], axis=2)
        self.findable = (self.lengths >= limits.min_length).sum(axis=0) >= limits.min_views
        if (count := int(self.findable.sum())) < MIN_LINES:
            raise InputError(
                f"Sequence {item.id!r} has {counted(count, 'line')} of {limits.min_length:g} px or more in "
                f"{limits.min_views} of its {len(self.rotations)} frames, and the solver needs {MIN_LINES}. "
                "Add lines or frames, or lower min_length or min_views."
            )
        if not motion_errors.scored_frames(self.rotations).any():
            raise InputError(
                f"Sequence {item.id!r} never turns {motion_errors.MIN_TURN:g}° from its first frame, so it has no "
                "motion error. Add frames that turn further."
            )
        axes = unit(rng_for(seed, item.id, "rough rotations").normal(size=(len(self.rotations), 3)))
        self.rough = Rotation.from_rotvec(axes * limits.rotation_noise, degrees=True).as_matrix() @ self.rotations


class Matches(NamedTuple):
    """One frame's segments, and the true line of each, or -1."""

    segments: Floats
    lines: Indices

    def without_strays(self) -> "Matches":
        return Matches(self.segments[self.lines >= 0], self.lines[self.lines >= 0])


class Trial(NamedTuple):
    """`errors` is empty where the solver did not converge, and `problem` then says why."""

    coverage: float
    errors: dict[str, float]
    problem: str | None = None
    # Where the detector itself went wrong, under on_error="count".
    call_failed: bool = False


class Reconstruction(NamedTuple):
    """`lines` are the true lines that the model's stand for."""

    trial: Trial
    lines: Indices
    seen: Observations | None = None
    model: Model | None = None


def detect(caller: Caller, frame: Array, geometry: Geometry, view: int, parameters: Mapping[str, float]) -> Call:
    # Named after the original, so that a frame gets the same seed in every sequence that holds it.
    name = f"{geometry.item.metadata['original']}/{geometry.frame_numbers[view]}"
    return caller(frame, item=name, parameters=parameters, check=partial(_edges_or_segments, frame.shape[:2]))


def _edges_or_segments(shape: Shape, output: Any) -> Array:
    """A boolean map of the frame's size, or `(N, 2, 2)` floats."""
    try:
        found = numbers(output, "an edge map", "")
        if shape in (found.shape[:2], found.shape[1:]):
            return mask.check(output, shape, noun="an edge map")
        return line_kind.check(found)
    except WrongForm as problem:
        raise WrongForm(f"{problem} Return a binary {size(shape)} edge map, or segments.") from None


def match_frame(output: Array, true_segments: Floats, limits: TrialOptions) -> Matches:
    if output.dtype == bool:
        from visiontest.tasks.motion.line_linking import line_segments

        segments = line_segments(
            output, max_turn=limits.max_turn, max_deviation=limits.max_deviation, min_length=limits.min_length
        )
    else:
        lengths = np.linalg.norm(output[:, 1] - output[:, 0], axis=1)
        segments = output[(lengths >= limits.min_length) & (lengths > 0)]
    lines = match_segments(segments, true_segments, max_distance=limits.max_distance, min_overlap=limits.min_overlap)
    return Matches(segments, lines)


def true_matches(geometry: Geometry) -> list[Matches]:
    """What a detector would give that found the true segments, and matching that made no mistake."""
    visible = [np.flatnonzero(np.isfinite(lengths)) for lengths in geometry.lengths]
    return [Matches(segments[lines], lines) for segments, lines in zip(geometry.segments, visible, strict=True)]


def reconstruct(frames: Sequence[Matches], geometry: Geometry, limits: TrialOptions) -> Reconstruction:
    frames = [frame.without_strays() for frame in frames]
    views = np.repeat(np.arange(len(frames)), [len(frame.lines) for frame in frames])
    lines = np.concatenate([frame.lines for frame in frames])
    shown = np.zeros(geometry.lengths.shape, bool)
    shown[views, lines] = True
    enough = shown.sum(axis=0) >= limits.min_views
    used, coverage = np.flatnonzero(enough), float(enough[geometry.findable].mean())
    in_view = shown[:, used].sum(axis=1)

    def failure(problem: str) -> Reconstruction:
        return Reconstruction(Trial(coverage, {}, problem), used)

    if len(used) < MIN_LINES:
        return failure(f"{counted(len(used), 'line')} matched in {limits.min_views} views, of {MIN_LINES} needed")
    if in_view.min() < _MIN_LINES_IN_VIEW:
        lacking = f"frame {in_view.argmin()} has {counted(int(in_view.min()), 'matched line')}"
        return failure(f"{lacking}, of {_MIN_LINES_IN_VIEW} needed")
    kept = enough[lines]
    segments = np.concatenate([frame.segments for frame in frames])[kept]
    seen = Observations(views[kept], np.searchsorted(used, lines[kept]), segments, geometry.intrinsics)
    model, residual, problem = solve(seen, geometry.rough)
    if problem is None and residual > limits.max_distance:
        problem = f"the solver stopped {residual:.1f} px from the lines"
    if problem is not None:
        return failure(problem)
    true_directions = geometry.lines[used, 1] - geometry.lines[used, 0]
    errors = {
        "motion_error": motion_errors.motion_error(model.rotations, geometry.rotations),
        "rotation_error": motion_errors.rotation_error(model.rotations, geometry.rotations),
        "structure_error": motion_errors.structure_error(
            model.directions @ model.rotations[0].T, true_directions @ geometry.rotations[0].T
        ),
    }
    return Reconstruction(Trial(coverage, errors), used, seen, model)
