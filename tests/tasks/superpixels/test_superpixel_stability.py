import base64
import io

import numpy as np
import pytest
from PIL import Image

import visiontest as vt

stability = vt.evaluate.superpixel_stability


def scores(result, metric="f_measure"):
    return {(cell.where["degradation"], cell.where["strength"]): cell.score for cell in result.cells(metric)}


def recording(algorithm):
    seen = []
    return (
        seen,
        lambda image, *count, **options: seen.append((image.copy(), count, options)) or algorithm(image, **options),
    )


@pytest.mark.parametrize("shape", [(60, 80), (59, 80), (60, 47), (41, 41)])
def test_an_equivariant_algorithm_scores_exactly_one_without_tolerance(mosaics, by_color, shape):
    dataset = vt.datasets.from_arrays([mosaics[0].image[: shape[0], : shape[1]]])
    exact = {"shift": [0, 1, -7, 200], "rotation": [90, 180, 270, -90], "flip": vt.Transform.reflection()}
    result = stability(by_color, dataset, degradations=exact, tolerance=0)
    for metric in ("f_measure", "precision", "recall"):
        assert list(scores(result, metric).values()) == [1] * 9
    vt.assert_at_least(result, "f_measure", 1)


def test_the_default_transforms_are_undone(mosaics, by_color):
    result = stability(by_color, mosaics[:1])
    assert result.axes()["degradation"] == ["shift", "rotation", "scale", "shear"]
    # Resampling darkens the image's rim; were that scored, precision would fall far below this.
    assert min(scores(result).values()) > 0.99


def test_a_grid_scores_what_is_worked_out_by_hand(mosaics):
    def bands(image):
        return np.indices(image.shape[:2])[1] // 10

    result = stability(bands, mosaics, degradations={"shift": [0, 2, 5, 10]})
    # The lines are 10 apart: within the tolerance of 2 at a shift of 2, midway at 5, and back in place at 10.
    assert scores(result) == {("shift", 0): 1, ("shift", 2): 1, ("shift", 5): 0, ("shift", 10): 1}
    with pytest.raises(AssertionError, match="at shift 5"):
        vt.assert_at_least(result, "f_measure", 0.5)


def test_only_the_images_own_area_is_scored(mosaics, by_color):
    rng = np.random.default_rng(0)

    def wild_in_the_padding(image):
        return np.where(image.any(axis=2), by_color(image), rng.integers(10, 1000, image.shape[:2]))

    result = stability(wild_in_the_padding, mosaics, degradations={"shift": 3}, jobs=1)
    assert result.score("f_measure") == 1
    assert result.score("segments") <= 6


@pytest.mark.usefixtures("no_repeated_calls")
def test_the_unchanged_image_is_segmented_once_and_the_request_covers_the_padding(mosaics, squares):
    seen, spy = recording(squares)
    stability(spy, mosaics[:1], n_segments=48, degradations={"shift": [0, 4], "scale": [1, 1.25]})
    (padded, count, _), *changed, _control = seen
    shifted, enlarged = sorted(changed, key=lambda call: np.count_nonzero(call[0]))
    assert count == shifted[1] == enlarged[1] == (round(48 * len(padded) ** 2 / (60 * 80)),)
    assert np.array_equal(padded[padded.any(axis=2)], mosaics[0].image.reshape(-1, 3))
    assert np.array_equal(shifted[0], np.roll(padded, 4, axis=1))


def test_the_wanted_count_lands_on_the_image(mosaics):
    result = stability(vt.algorithms.box(), mosaics, n_segments=100, degradations={"shift": 0})
    assert 100 <= result.score("segments") <= 130  # cells that the image's edge cuts count too


@pytest.mark.usefixtures("no_repeated_calls")
def test_a_count_parameter_is_searched_on_the_image_and_then_held(mosaics, squares):
    seen, spy = recording(squares)
    algorithm = vt.Algorithm(spy, parameters={"side": vt.CountRange(2, 60, log=True)})
    result = stability(algorithm, mosaics[:1], n_segments=48, degradations={"shift": [0, 3, 4]})
    assert result.score("segments", strength=0) == pytest.approx(48, rel=0.1)
    (found,) = result.details["count_search"]
    assert [options for _, _, options in seen[-2:]] == [{"side": found["side"]}] * 2


def test_a_score_does_not_depend_on_the_other_conditions_unless_the_recipe_says_so(mosaics):
    box = vt.algorithms.box()
    alone = stability(box, mosaics[:1], n_segments=20, degradations={"shift": 5})
    among = stability(box, mosaics[:1], n_segments=20)
    assert alone.score("f_measure") == among.score("f_measure", degradation="shift", strength=5)
    assert alone.provenance["options"] == among.provenance["options"]
    grown = stability(box, mosaics[:1], n_segments=20, degradations={"shift": 5, "scale": 3})
    assert grown.provenance["options"]["canvas grown for"] == ["vt.Transform.scale(3)"]


def test_noise_and_color_changes_are_seeded_and_spare_the_padding(mosaics, by_color):
    seen, spy = recording(by_color)
    changes = {"gaussian_noise": [0, 0.01, 0.3], "brightness": [0.1, 0.4], "color_cast": None}
    result = stability(spy, mosaics[:1], degradations=changes)
    found = scores(result)
    assert found["gaussian_noise", 0.01] == found["brightness", 0.1] == 1
    assert found["gaussian_noise", 0.3] < 0.6
    assert found["brightness", 0.4] == 0  # every channel passes the threshold
    assert len(result.select(degradation="color_cast").axes()["strength"]) == 6
    assert not any(image[~seen[0][0].any(axis=2)].any() for image, _, _ in seen)
    assert scores(stability(by_color, mosaics[:1], degradations=changes)) == found
    assert scores(stability(by_color, mosaics[:1], degradations=changes, seed=5)) != found


def test_strips_are_perfectly_stable_and_fail_the_gate(mosaics, strips):
    result = stability(strips, mosaics, n_segments=20, degradations={"shift": 5, "rotation": 30})
    assert min(scores(result).values()) > 0.99
    with pytest.raises(AssertionError, match="boundary_density"):
        vt.assert_at_least(result.select(degradation="shift"), "f_measure", 0.9)


@pytest.mark.parametrize("degradations", [{"gaussian_noise": 0.01}, {"shift": [1, 2]}, {"shift": 0}], ids=str)
def test_a_grid_is_scored_but_fails_the_gate_that_an_unmoved_algorithm_passes(mosaics, by_color, squares, degradations):
    result = stability({"grid": squares, "good": by_color}, mosaics, degradations=degradations)
    assert min(cell.score for cell in result.cells("f_measure")) > 0.9
    vt.assert_at_least(result.select(algorithm="good"), "f_measure", 0.9)
    with pytest.raises(AssertionError, match="same output for an image and all its changes"):
        vt.assert_at_least(result.select(algorithm="grid"), "f_measure", 0.9)


def test_blank_images_neither_accuse_nor_excuse(mosaics):
    black = np.zeros_like(mosaics[0].image)
    algorithms = {"box": vt.algorithms.box(), "slic": vt.algorithms.slic()}
    for images, flagged in ([black], []), ([black, black + 1, mosaics[0].image], ["box"]):
        result = stability(algorithms, vt.datasets.from_arrays(images), n_segments=20, degradations={"shift": 1})
        assert [flag.where["algorithm"] for flag in result.flags] == flagged


def test_a_count_far_from_the_request_fails_the_gate(mosaics, by_color):
    result = stability(lambda image, n: by_color(image), mosaics, n_segments=250, degradations={"shift": 5})
    assert result.score("f_measure") == 1
    with pytest.raises(AssertionError, match="off the request"):
        vt.assert_at_least(result, "f_measure", 0.9)


@pytest.mark.parametrize(("share", "flagged"), [(0.9, False), (1.5, True)])
def test_all_that_was_asked_for_may_land_on_the_image_but_no_more(mosaics, share, flagged):
    def spares_the_padding(image, n_segments):
        labels, inside = np.zeros(image.shape[:2]), image.any(axis=2)
        labels[inside] = vt.algorithms.box()(np.empty((60, 80)), round(share * n_segments)).ravel()
        return labels

    result = stability(spares_the_padding, mosaics, n_segments=10, degradations={"shift": 5})
    assert result.score("segments") > 2 * 10
    assert bool(result.flags) == flagged


def test_dense_boundaries_on_the_changed_image_alone_spoil_recall(mosaics, by_color):
    result = stability(by_color, mosaics, degradations={"gaussian_noise": [0.01, 1]})
    vt.assert_at_least(result.select(strength=0.01), "recall", 0.99)
    with pytest.raises(AssertionError, match="boundary_density"):
        vt.assert_at_least(result.select(strength=1), "recall", 0.99)


def test_no_boundary_scores_zero_even_for_the_identity(mosaics):
    result = stability(lambda image: np.zeros(image.shape[:2]), mosaics, degradations={"shift": [0, 1]})
    assert set(scores(result).values()) == {0}


def test_a_failure_on_a_changed_image_is_counted_there(mosaics, by_color):
    def fears_white(image):
        assert image.max() < 255
        return by_color(image)

    result = stability(vt.Algorithm(fears_white, on_error="count"), mosaics, degradations={"brightness": [0.1, 0.2]})
    assert list(scores(result).values()) == [1, 0]
    assert len(result.failures) == 3


@pytest.mark.parametrize("degradations", [{"rotation": 30}, {"gaussian_noise": 0.2}, vt.Transform.shear(0.2)], ids=str)
def test_the_evidence_rebuilds_the_very_input(mosaics, by_color, degradations):
    seen, spy = recording(by_color)
    result = stability(spy, mosaics[:1], degradations=degradations, tolerance=0, seed=3)
    (row,) = result.views[-1].rows
    assert len(row.pictures) == 3
    assert np.array_equal(eval(row.rebuild, {"vt": vt, "dataset": mosaics}), seen[1][0])


def test_small_pictures_are_enlarged_and_lost_boundaries_are_blue_as_missed_edges_are(mosaics, by_color):
    # Every channel passes the threshold, so all boundaries are lost and none is new.
    picture = stability(by_color, mosaics[:1], degradations={"brightness": 0.4}).views[-1].rows[0].pictures[-1]
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(picture.data)))).astype(int)
    assert pixels.shape == (240, 320, 3)
    blueness = pixels[..., 2] - pixels[..., 0]
    assert blueness.max() > 150
    assert blueness.min() > -50


def test_there_is_a_curve_for_each_degradation(mosaics, by_color):
    curves = stability(by_color, mosaics[:1]).views[:-1]
    assert [curve.x_label for curve in curves] == [
        "shift (pixels)",
        "rotation (degrees)",
        "scale (factor)",
        "shear (slope)",
    ]


@pytest.mark.parametrize(
    ("degradations", "words"),
    [
        ("rotaton", "Did you mean 'rotation'"),
        ([], "is empty"),
        ({"shift": []}, "strengths of 'shift'"),
        ({"shift": [float("nan")]}, "strengths of 'shift'"),
        ({"scale": 0}, "leaves no image"),
        ({"scale": 1000}, "needs a canvas"),
        ({"gaussian_noise": -1}, "no strength -1"),
        ({"shift": vt.Transform.rotation(3)}, "rename your transform"),
        ([vt.Transform([[1, 0, 1], [0, 1, 0]]), vt.Transform([[1, 0, 2], [0, 1, 0]])], "Two degradations"),
    ],
)
def test_bad_degradations_are_named(mosaics, squares, degradations, words):
    with pytest.raises(vt.InputError, match=words):
        stability(squares, mosaics, degradations=degradations)


def test_saved_outputs_are_refused(mosaics, tmp_path):
    with pytest.raises(vt.InputError, match="Precomputed"):
        stability(vt.Precomputed(tmp_path), mosaics)


@pytest.mark.slow
@pytest.mark.filterwarnings("error:visiontest runs this test in one process")
def test_workers_give_the_same_numbers(mosaics):
    algorithms = {"slic": vt.algorithms.slic(), "felzenszwalb": vt.algorithms.felzenszwalb()}
    for protocol, options in (
        (stability, {"degradations": {"rotation": 20, "gaussian_noise": 0.05}}),
        (vt.evaluate.superpixel_quality, {}),
    ):
        one, two = (protocol(algorithms, mosaics, n_segments=20, jobs=jobs, **options) for jobs in (1, 2))
        for metric in one.metrics.keys() - {"seconds"}:
            assert [cell.per_item for cell in one.cells(metric)] == [cell.per_item for cell in two.cells(metric)]


@pytest.mark.parametrize("name", ["lens_distortion", "rolling_shutter", "air_turbulence", "elastic_warp"])
def test_a_warp_within_the_frame_is_undone(name):
    """A threshold follows the content, and fixed stripes do not."""
    image = np.pad(np.full((40, 40), 200, np.uint8), 30)
    algorithms = {"threshold": lambda im: im > 100, "stripes": lambda im: np.indices(im.shape)[1] // 15}
    warp = {**vt.degradations.camera(), "elastic_warp": vt.degradations.elastic_warp}[name]
    result = vt.evaluate.superpixel_stability(
        algorithms, vt.datasets.from_arrays([image]), degradations={warp: [warp.strength(5)]}, jobs=1
    )
    assert result.score("f_measure", algorithm="threshold") == 1
    assert result.score("f_measure", algorithm="stripes") < 0.9
