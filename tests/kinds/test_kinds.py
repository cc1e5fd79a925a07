"""Each kind checks, moves and draws. Movement is held to what the moved images themselves show."""

from operator import itemgetter

import numpy as np
import pytest
from scipy import ndimage

import visiontest as vt
from visiontest.kinds.by_name import KINDS
from visiontest.kinds.checking import WrongForm

D = vt.degradations
IMAGE = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
MASK = IMAGE[..., 0] > 200
SAMPLES = {
    "image": IMAGE,
    "mask": MASK,
    "class_map": IMAGE[..., 0] // 64,
    "label_map": IMAGE[..., 0] // 64,
    "boundaries": MASK,
    "points": [[3.0, 4.0]],
    "lines": [[[1.0, 2.0], [9.0, 7.0]]],
    "boxes": [[2.0, 3.0, 8.0, 9.0]],
    "instances": {"masks": [MASK & (np.arange(16) < 5)], "labels": ["cat"]},
    "flow": IMAGE[..., :2] / 64,
    "disparity": IMAGE[..., 0] / 64,
    "homography": [[1, 0.1, 2], [0, 1, 1], [0, 0, 1]],
}


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_checks_moves_and_draws(name):
    kind, flip = KINDS[name], vt.Transform.reflection().centered(IMAGE.shape)
    value = kind.check(SAMPLES[name], IMAGE.shape)
    once = kind.move(value, flip, IMAGE.shape, IMAGE.shape)
    twice = kind.move(once, flip, IMAGE.shape, IMAGE.shape)
    for part in [itemgetter("boxes"), itemgetter("masks")] if name == "instances" else [np.asarray]:
        assert not np.allclose(part(once), part(value))
        assert np.allclose(part(twice), part(value))
    assert kind.draw(IMAGE, value, value, "a") != kind.draw(IMAGE, once, value, "a")
    assert kind.draw(IMAGE, value, None, "a")[0].caption.startswith("a")
    for wrong in (None, "text", (127, MASK), np.zeros((5, 5, 5, 5)), np.ones((3, 3))):
        with pytest.raises(WrongForm):
            kind.check(wrong, IMAGE.shape)


def blob(x, y):
    rows, columns = np.indices((160, 200))
    return np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 6)


def seen_at(degradation, x, y, **truth):
    image, _, moved = degradation.apply(blob(x, y), degradation.strength(4), rng=2, truth=truth)
    return np.array(ndimage.center_of_mass(image)[::-1]), moved


@pytest.mark.parametrize(
    "degradation",
    [D.shift, D.rotation, D.scale, D.shear, D.perspective, D.elastic_warp, D.compose(D.rotation, D.scale)],
    ids=lambda degradation: degradation.name,
)
def test_flow_and_disparity_lead_to_the_same_thing_in_the_moved_second_image(degradation):
    start, moved = seen_at(degradation, 110, 70, flow=np.full((160, 200, 2), [9, -5]), disparity=np.full((160, 200), 8))
    column, row = np.rint(start).astype(int)
    assert moved["flow"][row, column] == pytest.approx(seen_at(degradation, 119, 65)[0] - start, abs=0.4)
    assert moved["disparity"][row, column] == pytest.approx(
        np.hypot(*seen_at(degradation, 102, 70)[0] - start), abs=0.4
    )


def test_a_quarter_turn_makes_rightward_flow_go_up_and_keeps_what_is_unknown():
    flow = np.full((9, 9, 3), [5.0, 0.0, 1.0])
    flow[0, 0, :2], flow[0, 8, :2] = np.nan, 1e10
    moved = D.rotation.apply(np.zeros((9, 9)), 90, truth={"flow": flow}).truth["flow"]
    assert moved[4, 4].tolist() == [0, -5, 1]
    assert moved[0, 0].tolist() == [1e10, 1e10, 1]
    assert np.isnan(moved[8, 0, :2]).all()


def test_they_scale_with_the_resolution():
    truth = {"flow": [np.full((20, 40, 2), [4, -2])], "disparity": [np.full((20, 40), 6)]}
    (item,) = D.at_resolutions(vt.datasets.from_arrays([np.zeros((20, 40))], truth=truth), [20])
    assert np.array_equal(item.truth["flow"], np.full((10, 20, 2), [2, -1]))
    assert np.array_equal(item.truth["disparity"], np.full((10, 20), 3))
