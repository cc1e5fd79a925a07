"""The ray tracer, against worked cases and against plain ray casting."""

import numpy as np
import pytest
from scipy import ndimage

from visiontest.scenes.arrangements import painted, random_arrangement
from visiontest.scenes.blocks import Material, Scene, Solid, box
from visiontest.scenes.camera import Camera, on_orbit
from visiontest.scenes.models import brick_house
from visiontest.scenes.render import face_labels, render, solid_of_face

PILES = painted(1, [Solid.around(corners) for corners in random_arrangement(1, 0)])
CAMERA = Camera.looking_at((0, 0, 0.7), on_orbit(25, 35, 8), width=90, height=70, view=30)
LIGHT = on_orbit(80, 40, 12)
BLACK, WHITE = Material((0.0, 0.0, 0.0)), Material((1.0, 1.0, 1.0))


def pixel_rays(camera):
    y, x = np.mgrid[: camera.height, : camera.width]
    return np.linalg.solve(camera.matrix[:, :3], np.array([x.ravel(), y.ravel(), np.ones(x.size)])).T


def linear(picture):
    return (picture / 255) ** 2


def test_object_labels_agree_with_ray_casting(cast):
    expected = cast(PILES, CAMERA.position, pixel_rays(CAMERA))[1]
    assert len(set(expected)) > 4
    assert np.array_equal(solid_of_face(PILES)[face_labels(PILES, CAMERA)].ravel(), expected)


def test_the_ground_is_lit_by_lamberts_law_except_where_ray_casting_finds_a_shadow(cast):
    scene = Scene(PILES.solids, PILES.materials, Material((0.8, 0.4, 0.2)))
    rays = pixel_rays(CAMERA)
    on_ground = cast(scene, CAMERA.position, rays)[1] == 0
    from_light = (CAMERA.position - rays * CAMERA.position[2] / rays[:, 2:] - LIGHT)[on_ground]
    lit = cast(scene, LIGHT, from_light)[0] > 1
    assert 100 < lit.sum() < len(lit) - 100
    brightness = 0.3 + 0.75 * lit * LIGHT[2] / np.linalg.norm(from_light, axis=1)
    expected = 255 * np.sqrt(np.outer(brightness, (0.8, 0.4, 0.2)))
    assert np.abs(render(scene, CAMERA, LIGHT, samples=1).reshape(-1, 3)[on_ground] - expected).max() < 0.501


def step_profile(height, focus_height, **options):
    """Looking down from 10 units at a black slab's edge over white ground: the share of each pixel that is ground."""
    scene = Scene([Solid.around(box((0.013, -9, 0), (9, 9, height)))], [BLACK], WHITE)
    camera = Camera.looking_at((0, 0, focus_height), (0, 0, 10), width=41, height=41, view=10)
    row = linear(render(scene, camera, np.array([-1e6, 0, 1e6]), **options))[20, :, 0]
    return row / row[0], camera


@pytest.mark.parametrize("samples", [4, 16, 50])
def test_oversampling_puts_an_edge_where_the_camera_projects_it(samples):
    profile, camera = step_profile(0.01, 0, samples=samples)
    edge = camera.project(np.array([0.013, 0, 0.01]))[0]
    assert profile.sum() - 0.5 == pytest.approx(edge, abs=0.5 / samples + 0.01)


def test_the_lens_blurs_by_the_thin_lens_formula_and_moves_nothing():
    sharp, _ = step_profile(0.01, 0, samples=256, aperture=0.8)
    blurred, camera = step_profile(0.01, 5, samples=256, aperture=0.8)
    diameter = camera.intrinsics[0, 0] * 0.8 * (1 / 5 - 1 / 10)
    spread, places = -np.diff(blurred), np.arange(40) + 0.5
    center = spread @ places
    assert ((sharp > 0.02) & (sharp < 0.98)).sum() <= 1
    assert center == pytest.approx(sharp.sum() - 0.5, abs=0.1)
    # Along any axis, a disc has a standard deviation of a quarter of its diameter.
    assert np.sqrt(spread @ (places - center) ** 2) == pytest.approx(diameter / 4, rel=0.02)


def test_a_reflecting_ground_shows_a_block_at_its_mirrored_place():
    scene = Scene([Solid.around(box((-0.5, -0.5, 0), (0.5, 0.5, 1)))], [Material((1.0, 0.0, 0.0))], BLACK)
    camera = Camera.looking_at((0, 0, 0), (0, -8, 3), width=81, height=81, view=30)
    x, y = np.rint(camera.project(np.array([(0, -0.5, z) for z in (0.9, -0.9, -1.1)]))).astype(int).T
    dull, shiny = (linear(render(scene, camera, LIGHT, reflectivity=r))[y, x] @ (1, -1, 0) for r in (0, 0.25))
    assert dull[0] > 0.2
    assert not dull[1:].any()
    assert shiny == pytest.approx(dull[0] * np.array([0.75, 0.75 * 0.25, 0]), abs=0.005)


def test_the_horizon_is_no_edge():
    scene = Scene([Solid.around(box((0, -20, 0), (1, -19, 1)))], [BLACK], BLACK)
    camera = Camera.looking_at((0, 0, 1), (0, -8, 1), width=8, height=200, view=30)
    column = render(scene, camera, LIGHT)[:, 4, 0].astype(int)
    assert column[0] - column[-1] > 150
    assert np.abs(np.diff(column)).max() < 8


def test_any_number_of_threads_gives_the_same_bits():
    first, *others = (
        render(PILES, CAMERA, LIGHT, samples=3, aperture=0.3, reflectivity=0.2, threads=n) for n in (1, 2, 5)
    )
    assert all(np.array_equal(first, other) for other in others)


def test_the_bricks_fill_the_outline_that_the_true_lines_come_from():
    house = brick_house(2)
    camera = Camera.looking_at((0, 0, 1.3), on_orbit(33, 25, 12), width=160, height=120, view=24)
    planes = []
    for scene in (house.detailed, house.outline):
        table = np.vstack([np.zeros(4), *(solid.planes for solid in scene.solids)])
        planes.append(table[face_labels(scene, camera)])
    assert len(house.detailed.solids) > 5 * len(house.outline.solids)
    assert ndimage.label(planes[1].any(axis=2))[1] == 1
    assert np.allclose(*planes)
