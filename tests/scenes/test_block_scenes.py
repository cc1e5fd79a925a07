import pickle

import numpy as np
import pytest
from scipy import ndimage

import visiontest as vt
from visiontest.scenes import render as renderer
from visiontest.scenes.blocks import box, placed, roof, upright

CUBE = box((-0.5, -0.5, 0), (0.5, 0.5, 1))


def one(**controls):
    return vt.datasets.block_scenes(1, **{"resolution": 48, "oversampling": 4, **controls})[0]


def label_changes(labels):
    return ndimage.maximum_filter(labels, 3) != ndimage.minimum_filter(labels, 3)


@pytest.mark.parametrize("number", range(3))
def test_the_edge_map_and_the_face_labels_agree(number):
    truth = vt.datasets.block_scenes(3, resolution=200)[number].truth
    (edges,), (faces,) = truth["boundaries"], truth["segmentations"]
    assert edges.dtype == bool
    assert ndimage.distance_transform_edt(~edges)[label_changes(faces)].max() <= 2
    # A face that is seen edge on may have no pixel of its own.
    assert label_changes(faces)[edges].mean() > 0.99
    assert np.array_equal(truth["mask"], truth["objects"] > 0)
    assert all(len(np.unique(truth["objects"][faces == face])) == 1 for face in np.unique(faces))


def test_lines_are_the_projections_of_the_lines_in_space():
    truth = one().truth
    seen = np.pad(truth["lines_3d"], ((0, 0), (0, 0), (0, 1)), constant_values=1) @ truth["camera"].T
    assert len(seen) > 30
    assert np.allclose(seen[..., :2] / seen[..., 2:], truth["lines"])


def test_resolution_rescales_one_scene():
    small, large = vt.datasets.block_scenes(1, resolution=[50, 100])
    assert np.allclose((small.truth["lines"] + 0.5) * 2, large.truth["lines"] + 0.5)
    averaged = np.sqrt((large.image.reshape(50, 2, 50, 2, 3) ** 2.0).mean(axis=(1, 3)))
    assert np.abs(averaged - small.image).mean() < 0.6


@pytest.mark.parametrize(
    ("control", "values", "moves_edges"),
    [
        ("light", [50, -60], False),
        ("light", [(4, -4, 6), (-4, -4, 6)], False),
        ("reflectivity", [0, 0.3], False),
        ("aperture", [0, 0.8], False),
        ("oversampling", [1, 9], False),
        ("camera", [0, 15], True),
        ("camera", [(0, -8, 4), (0, -8, 2)], True),
        ("arrangement", [0, 1], True),
        ("arrangement", [[CUBE], [CUBE, np.add(CUBE, (0.2, 0, 1))]], True),
    ],
)
def test_a_list_makes_an_axis_and_only_geometry_moves_the_truth(control, values, moves_edges):
    scenes = vt.datasets.block_scenes(2, **{"resolution": 48, "oversampling": 4, control: values})
    first, second = scenes.subset(["scene-1"])
    assert (scenes.ids, len(scenes)) == (["scene-0", "scene-1"], 4)
    assert list(first.conditions) == [control]
    assert first.fingerprint != second.fingerprint
    assert not np.array_equal(first.image, second.image)
    assert np.array_equal(first.truth["boundaries"], second.truth["boundaries"]) != moves_edges
    rebuilt = eval(scenes.expression_for(second.id, second.conditions), {"vt": vt})
    assert (rebuilt.fingerprint, rebuilt.conditions) == (second.fingerprint, second.conditions)


def test_axes_combine_and_a_dict_names_its_values():
    scenes = vt.datasets.block_scenes(1, resolution=range(20, 22), light={"left": -40, "above": (0, 0, 9)})
    assert [tuple(item.conditions.values()) for item in scenes] == [
        (20, "left"),
        (20, "above"),
        (21, "left"),
        (21, "above"),
    ]
    assert scenes[3].metadata["light"] == (0, 0, 9)
    assert eval(scenes.expression, {"vt": vt})[3].fingerprint == scenes[3].fingerprint


def test_a_scene_does_not_depend_on_the_others_or_on_how_a_value_is_written():
    listed = vt.datasets.block_scenes(5, resolution=np.array([30.0, 48.0]), oversampling=4, light=50.0, aperture=0)
    assert listed.find("scene-0", resolution=48).fingerprint == one().fingerprint
    assert one().conditions == {}
    assert vt.datasets.block_scenes().expression == "vt.datasets.block_scenes()"


def test_one_block_of_your_own():
    truth = one(arrangement=[CUBE], camera=(5, -6, 4)).truth
    assert (len(truth["lines"]), len(np.unique(truth["segmentations"])), truth["objects"].max()) == (9, 4, 1)


def test_a_camera_that_sees_no_block_has_empty_truth():
    truth = one(arrangement=[np.add(CUBE, (30, 0, 0))]).truth
    assert truth["lines"].shape == (0, 2, 2)
    assert not truth["boundaries"][0].any()
    assert [part.shape for part in truth["instances"].values()] == [(0, 4), (0,), (0, 48, 48)]


@pytest.mark.parametrize(
    ("name", "corners"),
    [
        ("box", placed(CUBE, (0, 0, 0), 20)),
        ("prism", upright([(-1, 0), (1, 0), (0, 1)], 1)),
        ("prism", upright([(-1, 0), (1, 0), (0.5, 1), (-0.5, 1)], 1)),
        ("roof", roof(1, 1, 1)),
        ("roof", roof(1, 1, 1, ridge=1)),
        ("pyramid", [*CUBE[::2], (0, 0, 1)]),
        ("pyramid", [*CUBE[:6:2], (0, 0, 1)]),
        ("other", [*CUBE, (0, 0, 1.5)]),
    ],
)
def test_the_class_of_a_block_is_its_shape(name, corners):
    item = one(arrangement=[corners])
    assert [item.metadata["class_names"][n] for n in np.unique(item.truth["class_map"])] == ["background", name]


def test_instances_make_up_the_class_map_and_have_tight_boxes():
    seen = set()
    for item in vt.datasets.block_scenes(resolution=64):
        found, classes = item.truth["instances"], item.truth["class_map"]
        assert np.array_equal(found["masks"].sum(axis=0), item.truth["mask"])
        assert np.array_equal(np.tensordot(found["labels"], found["masks"], 1), classes)
        for own, mask in zip(found["boxes"], found["masks"], strict=True):
            y, x = np.nonzero(mask)
            assert own.tolist() == [x.min(), y.min(), x.max() + 1, y.max() + 1]
        seen |= set(classes.flat)
    assert seen == set(item.metadata["class_names"]) == {0, 1, 2, 3, 4}


def test_a_sweep_scores_numbered_regions_against_the_mask():
    item = one()
    result = vt.evaluate.sweep(lambda image: item.truth["objects"], item, metrics="iou", degradations="fog")
    assert result.score("iou", severity=0) == 1
    assert "scored by class" not in result._study.recipe


def test_a_picture_is_rendered_once_and_again_if_the_cache_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("VISIONTEST_CACHE", str(tmp_path))
    calls, render = [], renderer.render
    monkeypatch.setattr(renderer, "render", lambda *a, **k: calls.append(1) or render(*a, **k))
    item = pickle.loads(pickle.dumps(one()))
    assert not calls
    first = item.image
    assert np.array_equal(one().image, first)
    assert len(calls) == 1
    (entry,) = tmp_path.rglob("*.npz")
    entry.write_bytes(entry.read_bytes()[:100])
    assert np.array_equal(one().image, first)
    assert len(calls) == 2


@pytest.mark.parametrize(
    ("controls", "message"),
    [
        ({"count": 0}, "count=0.*whole number"),
        ({"resolution": 50.5}, "resolution=50.5.*whole number"),
        ({"resolution": "250"}, "resolution='250'"),
        ({"resolution": 10**6}, "resolution=1000000"),
        ({"resolution": []}, "empty"),
        ({"resolution": [50, 50]}, "repeats"),
        ({"reflectivity": 30}, "reflectivity=30.*0 to 1"),
        ({"aperture": float("nan")}, "aperture=nan"),
        ({"aperture": 0.5, "oversampling": 1}, "Raise oversampling"),
        ({"light": (10, 20)}, "For several, use a list"),
        ({"light": None}, "light=None"),
        ({"camera": (0, -8, -1)}, "ground"),
        ({"camera": (0, 0, 0.5), "arrangement": [CUBE]}, "inside a block"),
        ({"camera": (0, 0, 0.7), "arrangement": [np.add(CUBE, (2, 0, 0))]}, "looks at"),
        ({"arrangement": "tower"}, "list of blocks"),
        ({"arrangement": CUBE}, "list of blocks"),
        ({"arrangement": [CUBE, CUBE + 0.5]}, "Blocks 0 and 1.*overlap"),
        ({"arrangement": [CUBE, CUBE[:4]]}, "Block 1.*no volume"),
        ({"arrangement": [CUBE[:, :2]]}, "Block 0.*no volume"),
        ({"arrangement": [CUBE - 0.5]}, "below the ground"),
    ],
)
def test_a_bad_control_is_named_with_its_remedy(controls, message):
    with pytest.raises(vt.InputError, match=message):
        vt.datasets.block_scenes(**controls)
