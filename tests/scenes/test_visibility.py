"""Geometric truth, against worked cases and against plain ray casting."""

import itertools

import numpy as np
import pytest

from visiontest.scenes.arrangements import painted, random_arrangement
from visiontest.scenes.blocks import Solid, box, placed, roof
from visiontest.scenes.camera import Camera, on_orbit
from visiontest.scenes.models import brick_house, plain_blocks
from visiontest.scenes.visibility import draw_segments, scene_edges, visible_pieces


def scene_of(*blocks):
    return painted(0, [Solid.around(corners) for corners in blocks])


def camera_at(position, view=40):
    return Camera.looking_at((0, 0, 0.5), position, width=120, height=90, view=view)


def as_set(segments):
    return {frozenset(map(tuple, np.round(segment, 5))) for segment in segments}


@pytest.mark.parametrize(("position", "count"), [((5, -6, 4), 9), ((0, -8, 4), 7), ((0, -8, 0.5), 4), ((0, 0, 9), 4)])
def test_a_cube_shows_the_edges_of_the_faces_that_it_turns_to_the_camera(position, count):
    scene = scene_of(box((-0.5, -0.5, 0), (0.5, 0.5, 1)))
    pieces, _ = visible_pieces(scene_edges(scene), scene, camera_at(position))
    assert np.linalg.norm(pieces[:, 1] - pieces[:, 0], axis=1) == pytest.approx([1] * count, abs=1e-5)


def test_a_post_cuts_a_beam_behind_it_where_similar_triangles_say():
    scene = scene_of(box((-2, 0, 0), (2, 1, 1)), box((-0.25, -4, 0), (0.25, -3.5, 3)))
    top = np.array([[(-2.0, 0, 1), (2, 0, 1)]])
    pieces, owners = visible_pieces(top, scene, camera_at((0, -8, 2)))
    # The post's near face is half as far away as the beam, so it hides twice its width.
    assert as_set(pieces) == as_set([[(-2, 0, 1), (-0.5, 0, 1)], [(0.5, 0, 1), (2, 0, 1)]])
    assert owners.tolist() == [0, 0]


def test_edges_that_coincide_or_continue_one_another_are_one_line():
    # Two cubes side by side: the twelve edges of the whole, and four around the seam.
    edges = scene_edges(scene_of(box((0, 0, 0), (1, 1, 1)), box((1, 0, 0), (2, 1, 1))))
    assert sorted(np.linalg.norm(edges[:, 1] - edges[:, 0], axis=1)) == pytest.approx([1] * 12 + [2] * 4)
    assert len(scene_edges(scene_of(box((0, 0, 0), (1, 1, 1)), box((1.5, 0, 0), (2, 1, 1))))) == 24


SCENES = {
    **{f"piles {n}": lambda n=n: scene_of(*random_arrangement(n, 0)) for n in range(4)},
    "house": lambda: brick_house(0).outline,
    "arch": lambda: plain_blocks(1).outline,
}


@pytest.mark.parametrize("name", SCENES)
@pytest.mark.parametrize(("position", "view"), [(on_orbit(20, 30, 8), 40), (on_orbit(137, 9, 4.5), 25)])
def test_visible_pieces_agree_with_ray_casting(name, position, view, cast):
    scene, camera = SCENES[name](), camera_at(position, view)
    edges = scene_edges(scene)
    pieces, owners = visible_pieces(edges, scene, camera)
    fractions = np.random.default_rng(0).uniform(size=(len(edges), 12, 1))
    points = edges[:, :1] + fractions * (edges[:, 1:] - edges[:, :1])
    claimed = np.zeros(points.shape[:2], dtype=bool)
    for (start, end), owner in zip(pieces, owners, strict=True):
        claimed[owner] |= ((points[owner] - start) * (points[owner] - end)).sum(axis=1) < 0
    points = points.reshape(-1, 3)
    framed = (np.abs(camera.project(points) - (59.5, 44.5)) < (60, 45)).all(axis=1)
    seen = framed & (cast(scene, camera.position, points - camera.position)[0] > 1 - 1e-7)
    assert 20 < seen.sum() < len(seen) - 20
    assert np.array_equal(claimed.ravel(), seen)


def test_a_segment_is_drawn_through_its_nearest_pixels():
    drawn = draw_segments(np.array([[(0.2, 0.0), (4.2, 1.6)], [(6.0, 9.0), (6.0, -3.0)]]), 3, 7)
    assert drawn.astype(int).tolist() == [[1, 1, 0, 0, 0, 0, 1], [0, 0, 1, 1, 0, 0, 1], [0, 0, 0, 0, 1, 0, 1]]


def test_a_hull_has_whole_faces_and_no_diagonals():
    with_extra_points = np.vstack([box((0, 0, 0), (2, 2, 2)), [(1, 1, 1), (1, 0, 0), (1, 1, 2)]])
    for corners, faces, edges in ((with_extra_points, 6, 12), (roof(2, 1, 1), 5, 9)):
        solid = Solid.around(placed(corners, (0.3, 0.1, 0), 17))
        assert (len(solid.planes), len(solid.edges)) == (faces, edges)


def test_solids_overlap_only_where_they_share_volume():
    cube = box((-1, -1, 0), (1, 1, 1))
    # Turned by 45°, the second cube reaches √2 toward the first.
    verdicts = [Solid.around(cube).overlaps(Solid.around(placed(cube, (x, 0, 0), 45))) for x in (2.41, 2.42)]
    assert verdicts == [True, False]
    assert not Solid.around(cube).overlaps(Solid.around(placed(cube, (0, 0, 1), 10)))


def test_built_in_solids_never_overlap():
    scenes = [scene_of(*random_arrangement(n, 1)) for n in range(8)] + [plain_blocks(n).outline for n in range(3)]
    for scene in [*scenes, brick_house(2).outline]:
        assert not any(one.overlaps(other) for one, other in itertools.combinations(scene.solids, 2))
