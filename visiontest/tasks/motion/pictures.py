"""Drawing one trial: matched lines over the frames, and the recovered structure beside the true one."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from visiontest.core.arrays import Array, Floats
from visiontest.core.views import Picture
from visiontest.core.where import Where, in_words
from visiontest.kinds.sheet import SIDE, Color, Sheet
from visiontest.tasks.motion.line_solver import extents
from visiontest.tasks.motion.pipeline import Geometry, Matches, Reconstruction, detect, match_frame, reconstruct
from visiontest.tasks.motion.sequences import frame_of
from visiontest.tasks.motion.trials import TrialKey, Trials

LEGEND = "Blue: detections that match a true line. Orange: those that match none. White: true lines that were missed."
_BLUE, _ORANGE, _WHITE, _PALE, _DARK = (40, 170, 255), (255, 150, 0), (255, 255, 255), (205, 205, 205), (30, 30, 30)
# From where a camera stood, any reconstruction looks right, so the structure is shown from elsewhere.
_VIEWPOINT = Rotation.from_euler("yx", [20, 15], degrees=True).as_matrix()


class Drawn(NamedTuple):
    setting: str
    lines_in_frame: list[int]
    pictures: list[Picture]


class TrialPictures:
    """Runs a trial again to draw it, as no edge map is kept."""

    def __init__(self, trials: Trials, shown: Mapping[tuple[str, str, str | None], TrialKey]) -> None:
        self._trials, self._shown = trials, shown
        self._drawn: dict[TrialKey, Drawn] = {}

    def __call__(self, item_id: str, where: Where) -> list[Picture]:
        return self.drawn(item_id, where).pictures

    def drawn(self, item_id: str, where: Where) -> Drawn:
        name, stage = str(where["algorithm"]), str(where["stage"]) if "stage" in where else None
        key = next(self._shown[name, item_id, s] for s in (stage, "train") if (name, item_id, s) in self._shown)
        if key not in self._drawn:
            self._drawn[key] = self._draw(key)
        return self._drawn[key]

    def _draw(self, key: TrialKey) -> Drawn:
        runner, limits, parameters = self._trials.runner, self._trials.limits, self._trials.parameters(key)
        geometry = Geometry(self._trials.dataset[key.sequence], limits, runner.seed)
        frames = []
        with runner:
            for view, true in enumerate(geometry.segments):
                call = detect(runner.callers[key.algorithm], frame_of(geometry.item, view), geometry, view, parameters)
                frames.append(match_frame(np.empty((0, 2, 2)) if call.error else call.output, true, limits))
            solved = reconstruct(frames, geometry, limits)
        counts = [len(set(frame.without_strays().lines)) for frame in frames]
        fewest, last = int(np.argmin(counts)), len(frames) - 1
        pictures = [
            _overlay(frame_of(geometry.item, view), frames[view], geometry.segments[view]).picture(
                f"frame {view}: {counts[view]} lines matched" + ", the fewest" * (view == fewest)
            )
            for view in sorted({0, last // 2 if fewest in (0, last) else fewest, last})
        ]
        setting = in_words(parameters) if parameters else ""
        problem = self._trials.outcomes[key].problem
        return Drawn(setting, counts, pictures + _structures(solved, geometry, setting, problem))


def _overlay(frame: Array, matches: Matches, true: Floats) -> Sheet:
    missed = np.isfinite(true[:, 0, 0])
    missed[matches.lines[matches.lines >= 0]] = False
    sheet = Sheet(frame, tone="dim").strokes(true[missed], _WHITE, width=1)
    return sheet.strokes(matches.segments[matches.lines < 0], _ORANGE).strokes(
        matches.segments[matches.lines >= 0], _BLUE
    )


def _structures(solved: Reconstruction, geometry: Geometry, setting: str, problem: str | None) -> list[Picture]:
    basis = (_VIEWPOINT @ geometry.rotations[0])[:2].T
    flat = geometry.lines @ basis
    low, high = flat.min(axis=(0, 1)), flat.max(axis=(0, 1))
    size = np.array([640, 480])

    def wireframe(*layers: tuple[Floats, Color]) -> Sheet:
        sheet = Sheet.white((480, 640), side=640)
        for lines, color in layers:
            sheet.strokes((lines @ basis - (low + high) / 2) * (0.85 * size / (high - low)).min() + size / 2, color, 3)
        return sheet

    true = wireframe((geometry.lines, _PALE), (geometry.lines[solved.lines], _DARK))
    pictures = [true.picture("true structure; pale lines were not matched", side=SIDE)]
    ending = f" ({setting})" if setting else ""
    if solved.model is None:
        return [*pictures, wireframe().picture(f"no structure: {problem}{ending}", "wrong", side=SIDE)]
    recovered = wireframe((_in_true_frame(solved, geometry), _DARK))
    return [*pictures, recovered.picture(f"recovered structure{ending}", side=SIDE)]


def _in_true_frame(solved: Reconstruction, geometry: Geometry) -> Floats:
    """The recovered lines, turned as the first camera says, and scaled and shifted as all the cameras say."""
    assert solved.model is not None
    assert solved.seen is not None
    turn = solved.model.rotations[0].T @ geometry.rotations[0]
    found = solved.model.centers @ turn
    true = -np.einsum("fji,fj->fi", geometry.rotations, geometry.item.truth["translations"])
    scale = np.linalg.norm(true - true.mean(axis=0)) / np.linalg.norm(found - found.mean(axis=0))
    return (extents(solved.seen, solved.model) @ turn - found.mean(axis=0)) * scale + true.mean(axis=0)
