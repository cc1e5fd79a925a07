"""Every form of one segmentation scores alike, and what is none gets a message."""

import numpy as np
import pytest
from PIL import Image
from scipy import sparse
from scipy.io import savemat

import visiontest as vt

TRUTH = np.array([[1, 1, 2, 2, 2], [1, 1, 2, 2, 2], [3, 3, 3, 2, 2]])
FOUND = np.array([[1, 1, 1, 2, 2], [1, 1, 2, 2, 2], [3, 3, 3, 3, 3]])
# The true regions of 4, 8 and 3 pixels have these IoUs.
COVERING = (4 * 4 / 5 + 8 * 5 / 8 + 3 * 3 / 5) / 15


def cell(*maps):
    held = np.empty((1, len(maps)), object)
    for index, own in enumerate(maps):
        held[0, index] = own
    return held


def saved(folder, images=None):
    dataset = vt.datasets.from_arrays(images, ids=["a"], truth={"segmentations": [[TRUTH]]})
    return vt.evaluate.region_quality(vt.Precomputed(folder), dataset)


def test_the_forms_of_an_output(scored, ucm2):
    stack = np.array([0 * FOUND, FOUND])
    maps = [FOUND, FOUND.tolist(), FOUND[..., None], FOUND[None], FOUND * -1.0, stack, list(stack), tuple(stack)]
    contours = [ucm2(FOUND, 0.3), ucm2(FOUND) > 0, ucm2(FOUND, 90).astype("u1"), ucm2(FOUND, 0.5).astype("f4")[None]]
    for output in [*maps, *contours]:
        assert scored([output], [[TRUTH]]).score("covering_ods") == pytest.approx(COVERING)


@pytest.mark.parametrize(
    ("output", "words"),
    [
        (FOUND.T, r"a 5×3 map for a 3×5 image\. Give a 3×5 label map, a list of them, or a 7×11 contour map"),
        (np.dstack([FOUND] * 3), "a 3×5×3 map for a 3×5 image"),
        ([FOUND, FOUND[1:]], "a 2×5 map for a 3×5 image"),
        (FOUND / 4, r"strengths from 0 to 1, not labels.*at 7×11 \(ucm2\)"),
        (FOUND * 1.5, "with fractions"),
        ([n == FOUND for n in (1, 2, 3)], "3 masks, which could be the regions of one map or as many levels"),
        (np.full((7, 11), 0.5), "not 0 at the pixels themselves"),
        (np.pad(np.zeros((5, 9)), 1, constant_values=7.5), r"outside \[0, 1\]"),
        ((FOUND, 3), "a tuple, not a label map"),
        ([], "a 0 map for a 3×5 image"),
        ("regions", "not a label map"),
    ],
)
def test_what_is_no_segmentation_is_refused(output, words, scored):
    with pytest.raises(vt.AlgorithmError, match=words):
        scored([output], [[TRUTH]])


def test_bad_truth_and_options_are_refused(scored, grays):
    with pytest.raises(vt.InputError, match="no truth 'segmentations'"):
        vt.evaluate.region_quality(np.asarray, grays)
    with pytest.raises(vt.InputError, match="The truth 'segmentations' of item '0' is a 2×5 map"):
        scored([FOUND], [[TRUTH, TRUTH[1:]]])
    with pytest.raises(vt.InputError, match="thresholds"):
        scored([FOUND], [[TRUTH]], thresholds=0)


def test_uneven_levels_fail_a_gate_at_ods_and_not_at_ois(scored):
    result = scored([[FOUND], [FOUND, TRUTH]], [[TRUTH], [TRUTH]])
    with pytest.raises(AssertionError, match="from 1 to 2 levels"):
        vt.assert_at_least(result, "covering_ods", 0.6)
    vt.assert_at_least(result, "covering_ois", (COVERING + 1) / 2 - 1e-9)


@pytest.mark.parametrize("images", [None, [np.zeros((3, 5), np.uint8)]], ids=["truth alone", "with images"])
def test_the_forms_of_a_saved_output(images, ucm2, tmp_path):
    colored = Image.fromarray(FOUND.astype("u1"))
    colored.putpalette([0, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0, 255])
    writers = [
        lambda path: savemat(f"{path}.mat", {"segs": cell(0.0 * FOUND, FOUND.astype("u2")), "seconds": 3}),
        lambda path: savemat(f"{path}.mat", {"segs": cell(FOUND).T}),
        lambda path: savemat(f"{path}.mat", {"labels": FOUND}),
        lambda path: savemat(f"{path}.mat", {"ucm2": ucm2(FOUND, 0.3), "gPb": FOUND / 4}),
        lambda path: Image.fromarray(ucm2(FOUND, 20000).astype("u2")).save(f"{path}.png"),
        lambda path: Image.fromarray(ucm2(FOUND, 90).astype("u1")).convert("RGB").save(f"{path}.bmp"),
        lambda path: Image.fromarray(FOUND.astype("u2") * 1000).save(f"{path}.png"),
        lambda path: colored.save(f"{path}.png"),
        lambda path: np.save(path, [0 * FOUND, FOUND]),
    ]
    for number, write in enumerate(writers):
        (folder := tmp_path / str(number)).mkdir()
        write(folder / "a")
        result = saved(folder, images)
        assert result.score("covering_ods") == pytest.approx(COVERING)
    assert len(result.views[-1].rows[0].pictures) == 2


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"segs": cell(FOUND), "ucm2": np.zeros((7, 11))}, "Save either 'segs'"),
        ({"a": FOUND, "b": FOUND}, "Save either 'segs'"),
        ({"segs": cell(FOUND, FOUND.T)}, "differ in size"),
        ({"segs": cell()}, "no full array of numbers"),
        ({"segs": cell("text")}, "no full array of numbers"),
        ({"ucm2": sparse.csc_array(np.eye(7, 11))}, "no full array of numbers"),
        ({"ucm2": FOUND / 4}, "The saved output of .* is strengths from 0 to 1"),
    ],
)
def test_a_file_that_holds_none_is_refused(variables, words, tmp_path):
    savemat(tmp_path / "a.mat", variables)
    with pytest.raises(vt.InputError, match=words):
        saved(tmp_path)
