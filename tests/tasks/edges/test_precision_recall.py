"""Berkeley's benchmark, on worked cases, against a plain second implementation, and against Berkeley's own results."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from scipy.io import savemat
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from skimage import morphology

import visiontest as vt
from visiontest.core.views import Attachment, Gallery, Plot
from visiontest.tasks.edges import boundary_counts

TWO_PIXELS = 2 / 50


def itself(image):
    return image


def benchmark(detectors, dataset, **options):
    return vt.evaluate.edge_precision_recall(detectors, dataset, **{"max_distance": TWO_PIXELS, "jobs": 1, **options})


def test_recall_sums_over_annotators_and_precision_takes_any(columns, one_image):
    detected = columns({5: 1, 21: 1, 35: 1})
    result = benchmark(itself, one_image(detected, columns({5: 1}), columns({6: 1, 20: 1, 28: 1})))
    assert result.score("ods_recall") == pytest.approx(3 / 4)
    assert result.score("ods_precision") == pytest.approx(2 / 3)
    for metric in ("ods", "ois", "best_f"):
        assert result.score(metric) == pytest.approx(12 / 17)


def test_a_double_response_is_matched_once(columns, one_image):
    result = benchmark(itself, one_image(columns({9: 1, 11: 1}), columns({10: 1})))
    assert (result.score("ods_recall"), result.score("ods_precision")) == (1, 0.5)
    assert result.score("figure_of_merit") == pytest.approx(0.9)


@pytest.mark.parametrize(("column", "expected"), [(12, 1), (13, 0)])
def test_the_distance_is_a_fraction_of_the_diagonal_with_its_end_included(columns, one_image, column, expected):
    assert benchmark(itself, one_image(columns({column: 1}), columns({10: 1}))).score("ods") == expected


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_pixel_exactly_at_the_threshold_is_kept(columns, one_image, dtype):
    result = benchmark(itself, one_image(columns({10: 0.7, 30: 0.695}).astype(dtype), columns({10: 1})))
    assert result.score("ods") == 1
    assert result.score("ods_threshold") == pytest.approx(0.7)
    assert "figure_of_merit" not in result.metrics


def test_ods_interpolates_between_thresholds(columns, one_image):
    detected = columns({4: 0.9, 12: 0.4, 20: 0.4, 28: 0.4})
    result = benchmark(itself, one_image(detected, columns({4: 1, 12: 1})), thresholds=2)
    # (R, P) is (1, 1/2) and then (1/2, 1): F is 2/3 at both, and 3/4 halfway.
    assert result.score("ois") == pytest.approx(2 / 3)
    assert result.score("ods") == result.score("best_f") == pytest.approx(3 / 4, abs=1e-4)
    assert result.score("average_precision") == pytest.approx(51 * 0.75 / 100)


@pytest.fixture(scope="module")
def noisy():
    rng, images, truths = np.random.default_rng(1), [], []
    for gain in (0.4, 0.7, 1.0):
        field = ndimage.gaussian_filter(rng.normal(size=(30, 40)), 4)
        truth = morphology.thin(ndimage.binary_dilation(field > 0) & (field <= 0))
        strengths = ndimage.gaussian_filter(np.roll(truth, 1, 0) * rng.random(truth.shape) + rng.random(truth.shape), 1)
        images.append(gain * (strengths - strengths.min()) / np.ptp(strengths))
        truths.append([truth])
    return vt.datasets.from_arrays(images, truth={"boundaries": truths})


def plain_scores(dataset, n):
    counts = np.zeros((len(dataset), n, 3))
    for i, item in enumerate(dataset):
        for k in range(n):
            found = np.argwhere(morphology.thin(item.image >= (k + 1) / (n + 1)))
            far = cdist(found, np.argwhere(item.truth["boundaries"][0])) > 2
            counts[i, k] = (~far[linear_sum_assignment(far)]).sum(), far.shape[1], len(found)

    def rates(count):
        return np.array([count[0] / count[1], count[0] / max(count[2], 1)])

    def f(point):
        return 2 * point[0] * point[1] / (point.sum() or 1)

    def best(curve):
        return max(f(rates(curve[k]) * (1 - t) + rates(curve[k + 1]) * t) for k in range(n - 1) for t in between)

    between = np.linspace(0, 1, 100)
    precision_at = dict(map(rates, counts.sum(axis=0)))
    recalls = sorted(precision_at)
    inside = [r / 100 for r in range(101) if recalls[0] <= r / 100 <= recalls[-1]]
    return {
        "ods": best(counts.sum(axis=0)),
        "ois": f(rates(sum(max(curve, key=lambda count: f(rates(count))) for curve in counts))),
        "best_f": np.mean([best(curve) for curve in counts]),
        "average_precision": np.interp(inside, recalls, [precision_at[r] for r in recalls]).sum() / 100,
    }


def test_scores_equal_a_plain_implementation(noisy):
    result, expected = benchmark(itself, noisy, thresholds=19), plain_scores(noisy, 19)
    assert {metric: result.score(metric) for metric in expected} == pytest.approx(expected)
    assert expected["ois"] > expected["ods"] > 0.3


def test_large_images_take_thresholds_in_groups_with_the_same_counts(noisy, monkeypatch):
    whole = benchmark(itself, noisy).cells("ods")[0].rows
    monkeypatch.setattr(boundary_counts, "_MOST_PAIRS", 300)
    assert np.array_equal(benchmark(itself, noisy).cells("ods")[0].rows, whole)


def test_a_saved_result_keeps_its_pooled_scores(noisy, tmp_path):
    result = benchmark(itself, noisy, thresholds=9)
    result.save(tmp_path / "edges.json")
    loaded = vt.load_result(tmp_path / "edges.json").select(item=["0", "2"])
    assert loaded.score("ois") == benchmark(itself, noisy.subset(["0", "2"]), thresholds=9).score("ois")


def test_suppression_finds_the_crest_that_thinning_misses(columns, one_image):
    lopsided = columns({9: 0.4, 10: 0.8, 11: 0.7, 12: 0.6, 13: 0.5, 14: 0.4, 15: 0.35, 16: 0.3, 17: 0.26})
    dataset, options = one_image(lopsided, columns({10: 1})), {"thresholds": 1, "max_distance": 0}
    assert benchmark(itself, dataset, suppress=True, **options).score("ods") == 1
    assert benchmark(itself, dataset, **options).score("ods") < 0.1
    assert benchmark(itself, dataset, thin=False, **options).score("ods_precision") == 1 / 4


def save_ucm2(path, strengths):
    doubled = np.zeros((61, 81))
    doubled[2::2, 2::2] = strengths
    savemat(path.with_suffix(".mat"), {"ucm2": doubled})


def save_png(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path.with_suffix(".png"))


@pytest.mark.parametrize(
    "save",
    [
        lambda path, s: save_png(path, np.rint(s * 255).astype(np.uint8)),
        lambda path, s: save_png(path, np.rint(np.dstack([s, s, s, s * 0 + 1]) * 255).astype(np.uint8)),
        lambda path, s: save_png(path, np.rint(s * 65535).astype(np.uint16)),
        lambda path, s: np.save(path, s[None].astype(np.float32)),
        save_ucm2,
    ],
    ids=["8-bit", "rgba", "16-bit", "npy with a batch axis", "ucm2"],
)
def test_saved_maps_and_a_folder_of_truth(tmp_path, columns, save):
    save_png(tmp_path / "images/wall", np.zeros((30, 40), np.uint8))
    save_png(tmp_path / "truth/wall/first", columns({10: 255}).astype(np.uint8))
    save_png(tmp_path / "truth/wall/second", columns({11: 1}) > 0)
    (tmp_path / "maps").mkdir()
    save(tmp_path / "maps/wall", columns({10: 0.6, 30: 0.2}))
    dataset = vt.datasets.folder(tmp_path / "images", truth={"boundaries": tmp_path / "truth"})
    result = benchmark(vt.Precomputed(tmp_path / "maps"), dataset)
    assert (result.score("ods"), result.score("ods_threshold")) == pytest.approx((1, 0.21))
    gallery = next(view for view in benchmark(np.zeros_like, dataset).views if isinstance(view, Gallery))
    assert eval(gallery.rows[0].rebuild, {"vt": vt}).shape == (30, 40)


@pytest.mark.parametrize(("dtype", "value"), [(bool, 1), (np.uint8, 1), (np.uint8, 255), (int, 1), (float, 1)])
def test_every_kind_of_binary_map(columns, one_image, dtype, value):
    result = benchmark(lambda image: (image * value).astype(dtype), one_image(columns({10: 1}), columns({10: 1})))
    assert result.score("ods") == result.score("figure_of_merit") == 1


def test_an_empty_detection_scores_zero_with_a_note(columns, one_image):
    result = benchmark(np.zeros_like, one_image(columns({}), columns({10: 1})))
    assert {result.score(metric) for metric in result.metrics if metric not in ("ods_threshold", "seconds")} == {0}
    assert "detects nothing in 'wall'" in result.notes[0]


def test_truth_without_edges_fails_any_gate(columns, one_image):
    with pytest.raises(AssertionError, match="nothing to find"):
        vt.assert_at_least(benchmark(itself, one_image(columns({3: 1}), columns({}))), "ods", 0.01)


def test_a_counted_failure_detects_nothing(columns, one_image):
    result = benchmark(vt.Algorithm(lambda image: 1 / 0, on_error="count"), one_image(columns({}), columns({10: 1})))
    assert result.score("ods") == 0
    assert [failure.item for failure in result.failures] == ["wall"]


@pytest.mark.parametrize(
    ("detector", "message"),
    [
        (lambda image: image.T, "a 40×30 map for a 30×40 image"),
        (lambda image: image * 255, "from 0 to 255, outside"),
        (lambda image: image - 0.5, "from -0.5 to 0.5, outside"),
        (lambda image: np.where(image, np.inf, 0), "outside"),
        (lambda image: None, "not an edge map"),
        (lambda image: (127, image), "a tuple, not an edge map"),
    ],
)
def test_a_bad_map_names_the_image(columns, one_image, detector, message):
    with pytest.raises(vt.AlgorithmError, match=f"'wall'.*{message}"):
        benchmark(detector, one_image(columns({10: 1}), columns({10: 1})))


def test_a_missing_or_bad_saved_map_names_the_image(columns, one_image, tmp_path):
    dataset = one_image(columns({}), columns({10: 1}))
    np.save(tmp_path / "other", columns({}))
    with pytest.raises(vt.MissingData, match="'wall'"):
        benchmark(vt.Precomputed(tmp_path), dataset)
    np.save(tmp_path / "wall", np.zeros((3, 4)))
    with pytest.raises(vt.InputError, match=r"'wall' is a 3×4 map"):
        benchmark(vt.Precomputed(tmp_path), dataset)
    with pytest.raises(vt.InputError, match="saved outputs cannot follow"):
        benchmark(vt.Precomputed(tmp_path), vt.degradations.at_resolutions(dataset, [20, 30]))


def test_bad_truth_names_the_image(columns, one_image):
    line = columns({10: 1})
    for truth, message in [
        (columns({10: 1, 11: 0.5}), "not binary"),
        (line * np.nan, "not binary"),
        (line[:20], "20×40 and not 30×40"),
        (np.dstack([line] * 3), "one gray H×W map"),
        (1 - line, "black on white"),
    ]:
        with pytest.raises(vt.InputError, match=f"'wall'.*{message}"):
            benchmark(itself, one_image(line, truth))
    assert benchmark(itself, one_image(line, 1 - line), truth_values={"edge": 0, "no_edge": 1}).score("ods") == 1


@pytest.mark.parametrize(
    "option",
    [{"thresholds": 0}, {"thresholds": [0.5]}, {"max_distance": 2}, {"truth_values": {"edge": 0, "no_edge": 0}}],
    ids=str,
)
def test_a_bad_option_is_named(noisy, option):
    with pytest.raises(vt.InputError, match=next(iter(option))):
        benchmark(itself, noisy, **option)


def test_views_hold_the_curve_the_pictures_and_berkeleys_files(noisy):
    result = benchmark({"a/b": itself, "a b": np.sqrt}, noisy, thresholds=9)
    plot, gallery = (next(view for view in result.views if isinstance(view, kind)) for kind in (Plot, Gallery))
    guides = [(np.array(series.x), np.array(series.y)) for series in plot.series if series.mark == "guide"]
    for tenths, (r, p) in zip(range(1, 10), guides, strict=True):
        assert 2 * r * p / (r + p) == pytest.approx(tenths / 10)
    assert [len(row.pictures) for row in gallery.rows] == [2] * 6
    files = {view.name: np.loadtxt(view.text.splitlines()) for view in result.views if isinstance(view, Attachment)}
    assert len(files) == 6
    first = result.select(algorithm="a/b")
    metrics = ["ods_threshold", "ods_recall", "ods_precision", "ods", "ois", "average_precision"]
    assert files["1-a-b_eval_bdry.txt"][[0, 1, 2, 3, 6, 7]] == pytest.approx(list(map(first.score, metrics)), abs=1e-6)
    assert files["1-a-b_eval_bdry_img.txt"][:, 4] == pytest.approx(list(first.per_item("best_f").values()), abs=1e-6)
    assert files["1-a-b_eval_bdry_thr.txt"].shape == (9, 4)


def test_published_ucm2_files_score_like_their_png_copies(real_data, reference_data):
    folder = reference_data("gpb")
    dataset = vt.datasets.bsds500(real_data("bsds500")).subset([min((folder / "ucm2").glob("*.mat")).stem])
    maps = {kind: vt.Precomputed(folder / kind) for kind in ("ucm2", "png16")}
    result = vt.evaluate.edge_precision_recall(maps, dataset, jobs=1)
    assert result.score("ods", algorithm="ucm2") == pytest.approx(result.score("ods", algorithm="png16"), abs=1e-4)


@pytest.mark.slow
def test_gpb_gets_berkeleys_published_scores(real_data, reference_data):
    folder = reference_data("gpb")
    maps, dataset = vt.Precomputed(folder / "png16"), vt.datasets.bsds500(real_data("bsds500"))
    result = vt.evaluate.edge_precision_recall(maps, dataset, published={"Berkeley's": folder})
    assert result.published["Berkeley's"].caveat == ""
    published = {"ods": 0.72625, "ois": 0.75951, "average_precision": 0.72663}
    assert {metric: result.score(metric) for metric in published} == pytest.approx(published, abs=0.0005)
    curve = next(view for view in result.views if isinstance(view, Attachment) and view.name == "eval_bdry_thr.txt")
    assert np.loadtxt(curve.text.splitlines()) == pytest.approx(np.loadtxt(folder / "eval_bdry_thr.txt"), abs=0.002)
