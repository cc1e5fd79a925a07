"""Rendered turntable sequences, after Table 1 of Shin, Goldgof and Bowyer's comparison of edge detectors."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from visiontest.core.arrays import Floats
from visiontest.core.dataset import Dataset
from visiontest.core.fingerprints import WholeRecipe
from visiontest.core.item import Item
from visiontest.core.seeds import rng_for
from visiontest.formats.cache import cached
from visiontest.scenes.camera import Camera, on_orbit
from visiontest.scenes.models import TurntableObject, brick_house, plain_blocks
from visiontest.scenes.visibility import scene_edges, visible_pieces
from visiontest.tasks.motion.sequences import MIN_VIEWS, sequence, shortened

# Raise it with any change to pixels or truth: caches and baselines go by it.
_VERSION = 1
_WIDTH, _HEIGHT = 640, 480
_SAMPLES = 4
_NOISE_GRAY_LEVELS = 1.5
_LIGHT_AZIMUTH, _LIGHT_ELEVATION, _LIGHT_DISTANCE = 32.0, 42.0, 20.0
_SHORTEST_LINE = 0.4
_SHORTEST_SEGMENT_PIXELS = 10.0
# For each scene: the height that the camera looks at, its distance, and the degrees that it sees from top to bottom.
_FRAMING = {"house": (1.3, 12.0, 24.0), "blocks": (0.75, 10.5, 21.0)}


@dataclass(frozen=True)
class _Take:
    """One original sequence. `derived` gives the frames and the degrees of each shorter one."""

    scene: str
    variant: int
    frames: int
    degrees: float
    start: float
    elevation: float
    derived: tuple[tuple[int, float], ...]

    @property
    def id(self) -> str:
        return f"{self.scene}-{self.variant + 1}"

    @property
    def recipe(self) -> str:
        return f"turntable_sequences {_VERSION} {self!r}"

    def azimuth(self, frame: int) -> float:
        return self.start + self.degrees * frame / (self.frames - 1)

    def camera(self, frame: int) -> Camera:
        height, distance, view = _FRAMING[self.scene]
        target = np.array([0.0, 0.0, height])
        position = target + on_orbit(self.azimuth(frame), self.elevation, distance)
        return Camera.looking_at(target, position, width=_WIDTH, height=_HEIGHT, view=view)


_TAKES = (
    _Take("house", 0, 18, 160, 12, 24, ((12, 160), (9, 160))),
    _Take("house", 1, 19, 355, 28, 28, ((13, 355), (10, 355))),
    _Take("house", 2, 20, 190, -35, 21, ((14, 190), (10, 180))),
    _Take("blocks", 0, 18, 170, -42, 25, ((9, 160), (12, 160))),
    _Take("blocks", 1, 28, 275, -33, 29, ((14, 265), (17, 275))),
    _Take("blocks", 2, 30, 285, 8, 32, ((15, 270), (10, 260))),
)


def turntable_sequences() -> Dataset:
    """Eighteen rendered gray sequences at 640 × 480, with their cameras and true lines.

    They are for `vt.evaluate.structure_from_motion`, and nothing is downloaded. A frame is rendered when read, and
    cached.

    Returns
    -------
    Dataset
        An item for each sequence, as `vt.datasets.sequence` makes it. `house-1` to `house-3` show a house of bricks,
        and `blocks-1` to `blocks-3` a few plain blocks; the label is the scene, `house` or `blocks`. Each is followed
        by two shorter sequences of its frames, such as `house-1.a` and `house-1.b`.
    """
    items = [item for take in _TAKES for item in _items(take)]
    return Dataset(items, name="turntable_sequences", expression="vt.datasets.turntable_sequences()")


def _items(take: _Take) -> list[Item]:
    lines, segments = cached("turntable", take.recipe, partial(_true_lines, take))
    original = sequence(
        take.id,
        [partial(_frame, take, frame) for frame in range(take.frames)],
        cameras=[take.camera(frame).matrix for frame in range(take.frames)],
        lines=lines,
        segments=segments,
        scene=take.scene,
        sources=[WholeRecipe(take.recipe)],
    )
    items = [original]
    for letter, (frames, degrees) in zip("ab", take.derived, strict=True):
        last = round((take.frames - 1) * degrees / take.degrees)
        items.append(shortened(original, f"{take.id}.{letter}", [round(f) for f in np.linspace(0, last, frames)]))
    return items


@cache
def _model(scene: str, variant: int) -> TurntableObject:
    return brick_house(variant) if scene == "house" else plain_blocks(variant)


def _true_lines(take: _Take) -> tuple[Floats, Floats]:
    """The lines that show in enough frames, and the longest visible piece of each in each frame."""
    scene = _model(take.scene, take.variant).outline
    lines = scene_edges(scene)
    lines = lines[_lengths(lines) >= _SHORTEST_LINE]
    segments = np.full((take.frames, len(lines), 2, 2), np.nan)
    for frame in range(take.frames):
        camera = take.camera(frame)
        pieces, owners = visible_pieces(lines, scene, camera)
        seen = camera.project(pieces)
        lengths = _lengths(seen)
        for piece in np.argsort(lengths, kind="stable"):
            if lengths[piece] >= _SHORTEST_SEGMENT_PIXELS:
                segments[frame, owners[piece]] = seen[piece]
    kept = np.isfinite(segments[:, :, 0, 0]).sum(axis=0) >= MIN_VIEWS
    return lines[kept], segments[:, kept]


def _lengths(segments: Floats) -> Floats:
    return np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1)


def _frame(take: _Take, frame: int) -> NDArray[np.uint8]:
    def compute() -> NDArray[np.uint8]:
        from visiontest.scenes.render import render

        # The table turns under a fixed lamp, so in the table's world the lamp goes round with the camera.
        light = on_orbit(take.azimuth(frame) + _LIGHT_AZIMUTH, _LIGHT_ELEVATION, _LIGHT_DISTANCE)
        gray = render(_model(take.scene, take.variant).detailed, take.camera(frame), light, samples=_SAMPLES)[..., 1]
        noise = rng_for(0, "sensor", take.id, frame).normal(0, _NOISE_GRAY_LEVELS, gray.shape)
        return np.clip(np.rint(gray + noise), 0, 255).astype(np.uint8)

    return cached("turntable", f"{take.recipe} frame {frame}", compute)
