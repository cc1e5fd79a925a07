"""Rendered piles of blocks, with truth from their geometry."""

import itertools
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array, Floats, Mask
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.datasets.block_controls import Arrangement, Place, read_control, whole_number
from visiontest.formats.cache import cached
from visiontest.kinds.class_map import CLASS_NAMES, OVERLAP_TRUTH
from visiontest.scenes import shapes
from visiontest.scenes.arrangements import painted, random_arrangement
from visiontest.scenes.blocks import Scene, Solid
from visiontest.scenes.camera import Camera, on_orbit
from visiontest.scenes.visibility import draw_segments, scene_edges, visible_pieces

# Raise it with any change to pixels or truth: caches and baselines go by it.
_VERSION = 1
_TARGET = np.array([0.0, 0.0, 0.7])
_VIEW = 30.0
_CAMERA_ELEVATION, _CAMERA_DISTANCE = 32.0, 7.6
_LIGHT_ELEVATION, _LIGHT_DISTANCE = 48.0, 12.0
_DEFAULT_COUNT = 8


def block_scenes(
    count: int = _DEFAULT_COUNT,
    *,
    resolution: Any = 250,
    light: Any = 50,
    reflectivity: Any = 0.0,
    aperture: Any = 0.0,
    oversampling: Any = 16,
    camera: Any = 0,
    arrangement: Any = 0,
) -> Dataset:
    """Rendered scenes of textured blocks on a textured ground, with shadows and exact truth.

    Each scene is rendered when read, and cached. Every keyword is a control. A list or range for any control makes it
    an axis, with the same scenes at each value; a dict also names the values.

    Parameters
    ----------
    count : int
        The number of scenes.
    resolution : int
        The side of the square image, in pixels, from 8 up.
    light, camera : float or tuple of float
        An azimuth in degrees, or a position as a tuple (x, y, z). The ground is z = 0, and the blocks lie within two
        units of the z axis.
    reflectivity : float
        The share of light that every surface mirrors, from 0 to 1.
    aperture : float
        The diameter of the lens, in scene units, up to 4; 0 is a pinhole, and 0.5 blurs plainly.
    oversampling : int
        The rays for each pixel. An aperture needs more than one.
    arrangement : int or list of array-like
        A whole number that picks the blocks and their places, or your own blocks as a list of (N, 3) arrays of corners.
        They may touch, but not overlap.

    Returns
    -------
    Dataset
        The 8-bit RGB items `scene-0`, `scene-1` and so on. Their truth is `boundaries` and `segmentations` (a list of
        one map each), `objects`, `mask`, `class_map`, `instances`, `lines`, `lines_3d`, and `camera`, the 3 × 4 matrix
        that takes `lines_3d` to `lines`. A block's class is its shape; `metadata["class_names"]` names each number.

    Examples
    --------
    >>> scenes = vt.datasets.block_scenes(2, resolution=64, light={"left": -60, "right": 60})
    >>> scenes.ids, len(scenes)
    (['scene-0', 'scene-1'], 4)
    >>> scenes.find("scene-1", light="left").metadata["light"]
    -60
    """
    count = whole_number("count", count, 1, 1_000_000)
    given = {
        "resolution": resolution,
        "light": light,
        "reflectivity": reflectivity,
        "aperture": aperture,
        "oversampling": oversampling,
        "camera": camera,
        "arrangement": arrangement,
    }
    controls = [read_control(name, value) for name, value in given.items()]
    items = []
    for number, *chosen in itertools.product(range(count), *(control.values.items() for control in controls)):
        shot = _Shot(number, **{control.name: value for control, (_, value) in zip(controls, chosen, strict=True)})
        axes = {control.name: label for control, (label, _) in zip(controls, chosen, strict=True) if control.is_axis}
        items.append(shot.item(axes))
    defaults = block_scenes.__kwdefaults__ or {}
    arguments = [str(count)] * (count != _DEFAULT_COUNT)
    arguments += [f"{c.name}={c.source}" for c in controls if c.source != repr(defaults[c.name])]
    return Dataset(items, name="block_scenes", expression=f"vt.datasets.block_scenes({', '.join(arguments)})")


@lru_cache(maxsize=16)
def _scene(number: int, arrangement: Arrangement) -> Scene:
    blocks = random_arrangement(number, arrangement) if isinstance(arrangement, int) else arrangement
    return painted(number, [Solid.around(corners) for corners in blocks])


@dataclass(frozen=True)
class _Shot:
    """One scene at one value of each control. Its `repr` names all that the pixels depend on."""

    number: int
    resolution: int
    light: Place
    reflectivity: float
    aperture: float
    oversampling: int
    camera: Place
    arrangement: Arrangement

    def item(self, conditions: dict[str, Any]) -> Item:
        for name, place in (("camera", self.camera), ("light", self.light)):
            if isinstance(place, tuple) and any(solid.contains(np.array(place)) for solid in self.scene().solids):
                raise InputError(f"{name}={place} lies inside a block of scene {self.number}. Move it farther out.")
        if self.camera == tuple(_TARGET):
            raise InputError(f"camera={self.camera} is the point that the camera looks at. Move it farther out.")
        if self.aperture and self.oversampling == 1:
            raise InputError(f"aperture={self.aperture:g} cannot blur with one ray for each pixel. Raise oversampling.")
        truth = ("boundaries", "segmentations", "objects", "mask", "class_map", "instances", "lines", "lines_3d")
        controls = {control.name: getattr(self, control.name) for control in fields(self)[1:]}
        classes = shapes.CLASS_NAMES[:-1] if isinstance(self.arrangement, int) else shapes.CLASS_NAMES
        return Item(
            f"scene-{self.number}",
            image=self.image,
            truth={key: getattr(self, key) for key in truth} | {"camera": self.camera_matrix},
            metadata={**controls, CLASS_NAMES: dict(enumerate(classes)), OVERLAP_TRUTH: ["mask"]},
            conditions=conditions,
            sources=[self.recipe()],
        )

    def recipe(self) -> str:
        return f"block_scenes {_VERSION} {self!r}"

    def scene(self) -> Scene:
        return _scene(self.number, self.arrangement)

    def view(self) -> Camera:
        position = _position(self.camera, _CAMERA_ELEVATION, _CAMERA_DISTANCE)
        return Camera.looking_at(_TARGET, position, width=self.resolution, height=self.resolution, view=_VIEW)

    def image(self) -> NDArray[np.uint8]:
        def compute() -> NDArray[np.uint8]:
            from visiontest.scenes.render import render

            light = _position(self.light, _LIGHT_ELEVATION, _LIGHT_DISTANCE)
            return render(
                self.scene(),
                self.view(),
                light,
                samples=self.oversampling,
                reflectivity=self.reflectivity,
                aperture=self.aperture,
            )

        return cached("block_scenes", self.recipe(), compute)

    def camera_matrix(self) -> Floats:
        return self.view().matrix

    def lines_3d(self) -> Floats:
        return visible_pieces(scene_edges(self.scene()), self.scene(), self.view())[0]

    def lines(self) -> Floats:
        return self.view().project(self.lines_3d())

    def boundaries(self) -> list[Mask]:
        return [draw_segments(self.lines(), self.resolution, self.resolution)]

    def segmentations(self) -> list[NDArray[np.int32]]:
        from visiontest.scenes.render import face_labels

        return [face_labels(self.scene(), self.view())]

    def objects(self) -> NDArray[np.int32]:
        from visiontest.scenes.render import solid_of_face

        return solid_of_face(self.scene())[self.segmentations()[0]]

    def mask(self) -> Mask:
        return self.segmentations()[0] > 0

    def class_map(self) -> NDArray[np.uint8]:
        return self._classes()[self.objects()]

    def instances(self) -> dict[str, Array]:
        """Of the blocks that show. Boxes count from the image's corner, so pixel (0, 0) has the box (0, 0, 1, 1)."""
        from scipy.ndimage import find_objects

        objects = self.objects()
        extents = {number: extent for number, extent in enumerate(find_objects(objects), 1) if extent}
        boxes = [(across.start, down.start, across.stop, down.stop) for down, across in extents.values()]
        shown = np.array(list(extents), np.intp)
        return {
            "boxes": np.array(boxes, float).reshape(-1, 4),
            "labels": self._classes()[shown].astype(np.int64),
            "masks": objects == shown[:, None, None],
        }

    def _classes(self) -> NDArray[np.uint8]:
        """For each value of `objects`."""
        return np.array([0, *map(shapes.class_of, self.scene().solids)], np.uint8)


def _position(place: Place, elevation: float, distance: float) -> Floats:
    return np.array(place) if isinstance(place, tuple) else _TARGET + on_orbit(place, elevation, distance)
