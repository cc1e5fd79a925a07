import numpy as np
import pytest
from scipy import ndimage
from skimage import draw, morphology

import visiontest as vt
from visiontest.degradations import at_resolutions

CENTER, RADIUS = np.array([27, 45]), 20


@pytest.fixture(scope="module")
def disc():
    mask, outline = np.zeros((2, 60, 80), bool)
    mask[draw.disk(CENTER, RADIUS)] = outline[draw.circle_perimeter(*CENTER, RADIUS)] = True
    truth = {
        "boundaries": [[outline]],
        "segmentations": [[mask * 6 + 1]],
        "mask": [mask],
        "points": [CENTER[None, ::-1]],
        "depth": [mask * 1.0],
    }
    return vt.datasets.from_arrays([mask.astype(np.uint16) * 65535], ids=["disc"], labels=["round"], truth=truth)


@pytest.mark.parametrize("size", [20, 44, 80, 108, 320])
def test_image_and_truth_stay_aligned(disc, size):
    item, scale = at_resolutions(disc, [size])[0], size / 80
    center = (CENTER + 0.5) * scale - 0.5
    assert (item.label, item.conditions) == ("round", {"resolution": size})
    assert (item.image.shape, item.image.dtype, item.image.max()) == ((size * 3 // 4, size), np.uint16, 65535)
    assert ndimage.center_of_mass(item.image) == pytest.approx(center, abs=0.05)
    assert ndimage.center_of_mass(item.truth["mask"]) == pytest.approx(center, abs=0.3)
    assert item.truth["points"][0] == pytest.approx(center[::-1])
    assert np.array_equal(item.truth["segmentations"][0], item.truth["mask"] * 6 + 1)
    assert "depth" not in item.truth

    [outline] = item.truth["boundaries"]
    assert np.array_equal(outline, morphology.thin(outline))
    assert ndimage.label(~outline)[1] == 2, "the outline is closed, and has no small loops"
    assert np.hypot(*(np.argwhere(outline) - center).T) == pytest.approx(RADIUS * scale, abs=0.75 + 0.5 * scale)


def test_fine_stripes_do_not_alias():
    stripes = vt.datasets.from_arrays([np.tile([0.0, 1.0], (90, 45))])
    assert at_resolutions(stripes, [30])[0].image[:, 2:-2] == pytest.approx(0.5, abs=0.02)


def test_three_valued_truth_keeps_its_values(columns, one_image):
    gray = (128 + columns({10: -128, **dict.fromkeys(range(30, 40), 127)})).astype(np.uint8)
    dataset = one_image(columns({}), gray)
    [truth] = at_resolutions(dataset, [20], edge_value=0)[0].truth["boundaries"]
    assert truth.tolist() == [[128] * 5 + [0] + [128] * 9 + [255] * 5] * 15
    with pytest.raises(vt.InputError, match=r"'wall'.*edge_value="):
        at_resolutions(dataset, [20])[0].truth["boundaries"]


def test_each_resolution_has_its_own_fingerprint(disc):
    assert len({item.fingerprint for item in at_resolutions(disc, range(20, 23))}) == 3


@pytest.mark.parametrize("sizes", [[], [0.5], [40, 40], ["40"], [10**9]], ids=str)
def test_bad_resolutions_are_refused(disc, sizes):
    with pytest.raises(vt.InputError, match="longer side in pixels"):
        at_resolutions(disc, sizes)


def test_truth_of_another_size_is_not_stretched_to_fit(columns, one_image):
    with pytest.raises(vt.InputError, match=r"'wall' have shape \(10, 40\)"):
        at_resolutions(one_image(columns({}), columns({3: 1})[:10]), [20])[0].truth["boundaries"]


def test_rescaling_twice_is_refused(disc):
    with pytest.raises(vt.InputError, match="has a resolution already"):
        at_resolutions(at_resolutions(disc, [40]), [20])
