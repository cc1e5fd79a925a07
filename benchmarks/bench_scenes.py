"""The renderer against Mitsuba, and the reference edge detectors against scikit-image's Canny."""

import os
import tempfile
from functools import partial
from unittest import mock

import numpy as np
from ratios import Ratio, cpu_seconds, show
from scipy.spatial import ConvexHull

import visiontest as vt
from visiontest.scenes.arrangements import painted, random_arrangement
from visiontest.scenes.blocks import Scene, Solid
from visiontest.scenes.camera import Camera, on_orbit
from visiontest.scenes.render import render

TARGET = np.array([0.0, 0.0, 0.7])
EYE, LIGHT = TARGET + on_orbit(0, 32, 7.6), TARGET + on_orbit(50, 48, 12)
SIDE, SAMPLES, VIEW = 250, 16, 30


def mitsuba_scene(scene: Scene):
    """The same solids, camera and lamp, with direct light alone and no textures, which spares the peer some work."""
    import mitsuba as mi

    mi.set_variant("scalar_rgb")
    transform = mi.ScalarTransform4f
    parts = {
        "type": "scene",
        "integrator": {"type": "direct", "bsdf_samples": 0},
        "lamp": {"type": "point", "position": LIGHT.tolist(), "intensity": 400.0},
        "ground": {"type": "rectangle", "to_world": transform().scale(100)},
        "sensor": {
            "type": "perspective",
            "fov": VIEW,
            "to_world": transform().look_at(EYE.tolist(), TARGET.tolist(), [0, 0, 1]),
            "film": {"type": "hdrfilm", "width": SIDE, "height": SIDE, "rfilter": {"type": "box"}},
        },
    }
    for number, solid in enumerate(scene.solids):
        hull = ConvexHull(np.unique(solid.corners, axis=0))
        a, b, c = hull.points[hull.simplices].transpose(1, 0, 2)
        outward = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(axis=1, keepdims=True) > 0
        mesh = parts[f"block{number}"] = mi.Mesh("block", len(hull.points), len(hull.simplices))
        buffers = mi.traverse(mesh)
        buffers["vertex_positions"] = hull.points.ravel().astype(np.float32)
        buffers["faces"] = np.where(outward, hull.simplices, hull.simplices[:, ::-1]).ravel().astype(np.uint32)
        buffers.update()
    return partial(mi.render, mi.load_dict(parts), spp=SAMPLES)


def rendering() -> Ratio:
    name = f"Mitsuba's time over the renderer's, {SIDE} × {SIDE} with {SAMPLES} samples"
    scene = painted(0, [Solid.around(corners) for corners in random_arrangement(0, 0)])
    camera = Camera.looking_at(TARGET, EYE, width=SIDE, height=SIDE, view=VIEW)
    ours = cpu_seconds(lambda: render(scene, camera, LIGHT, samples=SAMPLES, threads=1), 6)
    try:
        peer = cpu_seconds(mitsuba_scene(scene))
    except ImportError:
        return Ratio(name, None, note=f"needs mitsuba; the renderer took {ours:.3f} s")
    return Ratio(name, peer / ours, note=f"{peer:.2f} s and {ours:.3f} s")


def scene_counts() -> Ratio:
    def read(count: int) -> None:
        with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, VISIONTEST_CACHE=empty):
            for item in vt.datasets.block_scenes(count, resolution=80):
                _ = item.image, item.truth["boundaries"]

    # Both counts exceed the number of scenes whose geometry is kept in memory.
    few, many = (cpu_seconds(partial(read, count), repeats) for count, repeats in ((20, 2), (200, 1)))
    return Ratio("block_scenes: time for ten times the scenes", many / few, at_most=13)


def detection() -> list[Ratio]:
    from skimage import color, feature

    image = vt.datasets.block_scenes(1)[0].image
    peer = cpu_seconds(lambda: feature.canny(color.rgb2gray(image), 1.5), 9)
    ratios = []
    for name in ("canny", "rothwell", "susan", "bergholm", "sarkar", "zero_crossing", "sobel"):
        make = getattr(vt.algorithms, name)
        seconds = cpu_seconds(lambda make=make: make()(image), 9)
        ratios.append(Ratio(f"{name}: time over scikit-image's Canny", seconds / peer, note=f"{seconds * 1e3:.1f} ms"))
    canny = vt.algorithms.canny()
    again = cpu_seconds(lambda: [canny(image, high=high) for high in np.linspace(0, 1, 50)]) / 50
    name = "canny, a further setting at the same σ: time over scikit-image's Canny"
    return [*ratios, Ratio(name, again / peer, note=f"{again * 1e3:.2f} ms")]


def measure() -> list[Ratio]:
    return [rendering(), scene_counts(), *detection()]


if __name__ == "__main__":
    show(measure())
