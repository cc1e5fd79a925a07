"""Built-in pairs are held to what their images show, and the readers to small copies of the publishers' layouts."""

import shutil

import numpy as np
import pytest
from imagecodecs import png_encode
from PIL import Image
from scipy import ndimage

import visiontest as vt


def test_warped_flow_and_homography_lead_to_the_same_gray(cat):
    smooth = ndimage.gaussian_filter(cat[..., 1] / 255, 2)
    (item,) = vt.datasets.warped_pairs(vt.datasets.from_arrays([smooth], labels=["cat"]), motion=0.15)
    starts = np.argwhere(~item.truth["ignored_pixels"])
    ends = starts[:, ::-1] + item.truth["flow"][*starts.T]
    assert ends == pytest.approx(vt.Transform(item.truth["homography"])(starts[:, ::-1]), abs=1e-4)
    seen = ndimage.map_coordinates(item.second_image, ends.T[::-1], order=1, mode="nearest")
    assert np.abs(seen - item.image[*starts.T]).mean() < 0.002 < 0.02 < np.abs(item.second_image - item.image).mean()
    assert (item.label, item.image.shape) == ("cat", (46, 62))


@pytest.mark.parametrize("motion", [0.02, 0.15])
def test_warped_pairs_have_no_blank_border_and_move_no_further_than_asked(motion):
    white = vt.datasets.from_arrays([np.full((50, 70), 255, np.uint8)] * 20)
    for item in vt.datasets.warped_pairs(white, motion=motion):
        assert item.second_image.min() == 255
        assert np.abs(item.truth["flow"][~item.truth["ignored_pixels"]]).max() <= 1.2 * 50 * motion


def test_warped_pairs_are_rebuilt_by_their_expression_and_differ_by_their_options():
    photos = vt.datasets.photos().subset("coins").resized(40)
    pairs = vt.datasets.warped_pairs(photos, seed=3)
    assert np.array_equal(eval(pairs.expression_for("coins")).second_image, pairs[0].second_image)
    others = [vt.datasets.warped_pairs(photos), vt.datasets.warped_pairs(photos, motion=0.1, seed=3)]
    assert len({own[0].fingerprint for own in (pairs, *others)}) == 3
    assert not np.array_equal(others[0][0].second_image, pairs[0].second_image)


def test_impossible_warped_pairs_are_refused():
    tiny = vt.datasets.from_arrays([np.zeros((9, 9))], ids=["dot"])
    with pytest.raises(vt.InputError, match="motion=8 is no share"):
        vt.datasets.warped_pairs(tiny, motion=8)
    with pytest.raises(vt.InputError, match=r"'dot' is 9×9, so motion=0\.05 is less than a pixel"):
        vt.datasets.warped_pairs(tiny)[0].loaded()
    with pytest.raises(vt.InputError, match="'0' has no image"):
        vt.datasets.warped_pairs(vt.datasets.from_arrays(ids=[0]))


def test_the_motorcycles_disparities_lead_leftwards_to_the_same_color():
    (item,) = vt.datasets.motorcycle()
    truth = item.truth["disparity"]
    rows, columns = np.nonzero(truth < np.arange(741))
    partners = item.second_image[rows, np.rint(columns - truth[rows, columns]).astype(int)]
    assert np.median(np.abs(item.image[rows, columns].astype(int) - partners)) <= 3


def gray(level):
    return Image.new("L", (3, 2), level)


FLO = b"PIEH" + np.int32([3, 2]).tobytes() + np.full(12, 1.5, "<f4").tobytes()
PFM = b"Pf\n3 2\n-1\n" + np.full(6, 1.5, "<f4").tobytes()
MATRIX = b"1.5 0 0\n0 1 0\n0 0 1\n"
KITTI = {
    "training/image_2/000010_10.png": gray(1),
    "training/image_2/000010_11.png": gray(2),
    "training/image_3/000010_10.png": gray(3),
    "training/flow_occ/000010_10.png": png_encode(np.full((2, 3, 3), [2**15 + 96, 2**15, 1], np.uint16)),
    "training/disp_noc_0/000010_10.png": png_encode(np.full((2, 3), 384, np.uint16)),
}
LAYOUTS = {
    "flow": (
        vt.datasets.middlebury_flow,
        {"other-data/Venus/frame10.png": gray(1), "other-data/Venus/frame11.png": gray(2)}
        | {"other-gt-flow/Venus/flow10.flo": FLO, "other-data/Beanbags/frame10.png": gray(9)},
        ("Venus", 2, "flow"),
    ),
    "kitti flow": (vt.datasets.kitti2015, KITTI, ("000010_10", 2, "flow")),
    "kitti stereo": (
        lambda root: vt.datasets.kitti2015(root, "disparity", pixels="nonocc"),
        KITTI,
        ("000010_10", 3, "disparity"),
    ),
    "stereo": (
        lambda root: vt.datasets.middlebury_stereo(root, "trainingH"),
        {f"MiddEval3/trainingH/Teddy/{name}": gray(n) for name, n in [("im0.png", 1), ("im1.png", 2)]}
        | {"MiddEval3/trainingH/Teddy/disp0GT.pfm": PFM, "MiddEval3/trainingH/Teddy/calib.txt": b"ndisp=128\n"}
        | {"MiddEval3/trainingH/Teddy/mask0nocc.png": gray(255)},
        ("Teddy", 2, "disparity"),
    ),
    "stereo, version 2": (
        lambda root: vt.datasets.middlebury_stereo(root, "v2"),
        {f"cones/{name}.png": gray(n) for name, n in [("imL", 1), ("imR", 2), ("groundtruth", 6), ("nonocc", 255)]}
        | {"cones/info.txt": b"4\r\n59"},
        ("cones", 2, "disparity"),
    ),
    "hpatches": (
        vt.datasets.hpatches,
        {"release/i_ajuntament/1.ppm": gray(1), "release/i_ajuntament/4.ppm": gray(2)}
        | {"release/i_ajuntament/H_1_4": MATRIX},
        ("i_ajuntament/1to4", 2, "homography"),
    ),
    "oxford": (
        vt.datasets.oxford_affine,
        {"boat/img1.pgm": gray(1), "boat/img6.pgm": gray(2), "boat/H1to6p": MATRIX},
        ("boat/1to6", 2, "homography"),
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_publishers_layout(layout, tmp_path, own_cache):
    read, files, (item_id, second, key) = LAYOUTS[layout]
    root = tmp_path / "data"
    with pytest.raises(vt.MissingData, match="Get it from https://"):
        read(root)
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content) if isinstance(content, bytes) else content.save(root / name)
    for dataset in read(root), read(shutil.make_archive(tmp_path / "packed", "zip", root)):
        item = eval(dataset.expression_for(item_id))
        assert dataset.ids == [item_id]
        assert (item.image.max(), item.second_image.max(), item.truth[key].flat[0]) == (1, second, 1.5)
    (root / next(iter(files))).unlink()
    with pytest.raises(vt.MissingData, match=f"The pair '{item_id}' lacks"):
        read(root)


def test_unknown_options_are_refused():
    with pytest.raises(vt.InputError, match="Choose from: 'flow', 'disparity'"):
        vt.datasets.kitti2015(truth="stereo")
    with pytest.raises(vt.InputError, match="Choose from: 'nonocc', 'all'"):
        vt.datasets.middlebury_stereo(pixels="disc")
