import math
import sys
import time

import numpy as np
import pytest
from PIL import Image

import visiontest as vt
from visiontest.tasks.superpixels.metrics import superpixel_scores

quality = vt.evaluate.superpixel_quality


def test_a_perfect_algorithm_passes_gates_that_the_grid_fails(mosaics, by_color):
    result = quality({"perfect": by_color, "box": vt.algorithms.box()}, mosaics)
    assert set(result.metrics) == {
        *("boundary_recall", "undersegmentation_error", "achievable_accuracy", "explained_variation"),
        *("compactness", "segments", "boundary_density", "seconds"),
    }
    assert list(result.axes()) == ["algorithm"]
    vt.assert_at_least(result.select(algorithm="perfect"), "boundary_recall", 1)
    vt.assert_at_most(result.select(algorithm="perfect"), "undersegmentation_error", 0)
    with pytest.raises(AssertionError, match="algorithm=box"):
        vt.assert_at_most(result, "undersegmentation_error", 0.01)


def test_each_item_has_the_scores_of_its_label_map_and_the_real_count(mosaics):
    box = vt.algorithms.box()
    result = quality(box, mosaics, n_segments=[50, 12], metrics="all", tolerance=1)
    assert result.curve("segments", over="n_segments") == {12: 12, 50: 48}
    item = mosaics["b"]
    expected = superpixel_scores(box(item.image, 50), image=item.image, metrics="all", tolerance=1, **item.truth)
    assert {name: result.per_item(name, n_segments=50)["b"] for name in expected} == expected


def test_drawn_boundaries_are_joined_and_preferred_to_those_of_the_segmentations():
    columns = np.tile(np.arange(30), (10, 1))
    truth = {"boundaries": [[columns == 5, columns == 20]], "segmentations": [[columns > 12]]}
    dataset = vt.datasets.from_arrays([columns / 30], truth=truth)
    assert quality(lambda image: columns > 7, dataset).score("boundary_recall") == 0.5


def test_an_image_without_a_true_boundary_is_noted(squares):
    dataset = vt.datasets.from_arrays([np.eye(30)], truth={"segmentations": [[np.zeros((30, 30))]]})
    assert "'0' has no boundary" in quality(squares, dataset).notes[0]


def test_metrics_without_truth_run_on_any_images(squares):
    dataset = vt.datasets.from_arrays([np.eye(30)], ids=["plain"])
    result = quality(squares, dataset, metrics=["compactness"])
    assert result.score("compactness") == pytest.approx(math.pi / 4)
    assert list(result.metrics) == ["compactness", "segments", "boundary_density"]
    assert [picture.caption for picture in result.views[-1].rows[0].pictures] == ["9 segments", "9 mean colors"]
    with pytest.raises(vt.InputError, match="no segmentations of item 'plain'"):
        quality(squares, dataset)


class TestGaming:
    def test_250_strips_recall_everything_and_fail_the_gate(self, strips):
        truth = np.indices((321, 481)).sum(axis=0) // 90
        dataset = vt.datasets.from_arrays([truth / 10], truth={"segmentations": [[truth]]})
        result = quality(strips, dataset, n_segments=250)
        assert (result.score("boundary_recall"), result.score("segments")) == (1, 250)
        assert result.score("boundary_density") == 249 / 481
        with pytest.raises(AssertionError, match=r"over 5 times that of a square grid.*max_density_ratio"):
            vt.assert_at_least(result, "boundary_recall", 0.9)
        lenient = quality(strips, dataset, n_segments=250, max_density_ratio=math.inf, max_coverage=1)
        vt.assert_at_least(lenient, "boundary_recall", 0.9)

    def test_a_label_for_each_pixel_fails_without_a_requested_count(self, mosaics, squares):
        with pytest.raises(AssertionError, match="over 99% of all pixels"):
            vt.assert_at_least(quality(lambda image: squares(image, 1), mosaics), "boundary_recall", 0.9)

    @pytest.mark.parametrize("metric", ["boundary_recall", "achievable_accuracy"])
    def test_a_count_far_from_the_request_fails_only_there(self, mosaics, squares, metric):
        def always_48(image, n_segments):
            return squares(image)

        result = quality(always_48, mosaics, n_segments=[10, 50, 100])
        vt.assert_at_least(result.select(n_segments=50), metric, 0.1)
        for far in (10, 100):
            with pytest.raises(AssertionError, match="mean count is 48 segments"):
                vt.assert_at_least(result.select(n_segments=far), metric, 0.1)
        vt.assert_at_least(quality(always_48, mosaics, n_segments=10, max_count_ratio=5), metric, 0.1)

    def test_no_boundary_scores_zero_and_is_flagged(self, mosaics):
        result = quality(lambda image: np.zeros(image.shape[:2]), mosaics)
        assert result.score("boundary_recall") == 0
        assert [(flag.reason, flag.items) for flag in result.flags] == [
            ("there is no boundary at all", ("a", "b", "c"))
        ]


class TestCountSearch:
    def test_the_marked_parameter_is_searched_and_reported(self, mosaics, squares):
        algorithm = vt.Algorithm(squares, parameters={"side": vt.CountRange(2, 60, integer=True, log=True)})
        result = quality(algorithm, mosaics[:1], n_segments=[12, 48])
        assert result.curve("segments", over="n_segments") == {12: 12, 48: 48}
        for row in result.details["count_search"]:
            assert len(np.unique(squares(mosaics[0].image, row["side"]))) == row["n_segments"]

    def test_a_range_that_cannot_reach_the_count_is_flagged(self, mosaics, squares):
        algorithm = vt.Algorithm(squares, parameters={"side": vt.CountRange(20, 40)})
        assert "widen the CountRange" in quality(algorithm, mosaics, n_segments=100).flags[0].reason

    def test_two_marked_parameters_are_refused(self, mosaics, squares):
        algorithm = vt.Algorithm(squares, parameters={"side": vt.CountRange(2, 9), "gap": vt.CountRange(2, 9)})
        with pytest.raises(vt.InputError, match="Keep one"):
            quality(algorithm, mosaics, n_segments=10)


class TestTuning:
    @pytest.fixture
    def thresholded(self):
        """Only levels from 58 to 201 find the cells, and the default is not among them."""
        return vt.Algorithm(lambda image, level=52: (image > level) @ [1, 2, 4], parameters={"level": vt.Range(0, 255)})

    @pytest.mark.filterwarnings("error")
    def test_parameters_are_chosen_on_other_images(self, mosaics, other_mosaics, thresholded):
        assert quality(thresholded, mosaics).score("undersegmentation_error") > 0
        result = quality({"mine": thresholded, "box": vt.algorithms.box()}, mosaics, tune_on=other_mosaics)
        (tuned,) = result.details["tuned"]
        assert 58 <= tuned["parameters"]["level"] < 202
        assert result.score("undersegmentation_error", algorithm="mine") == 0
        assert "Tuned parameters" in [view.title for view in result.views]

    def test_tuning_on_scored_items_warns(self, mosaics, thresholded):
        with pytest.warns(UserWarning, match=r"tuned on 1 item that the scores also cover \('b'\)"):
            result = quality(thresholded, mosaics, tune_on=mosaics[1:2])
        assert "too good" in result.notes[0]

    def test_the_count_is_searched_inside_each_trial_and_strips_are_not_chosen(self, mosaics, other_mosaics):
        def cells(image, area, stretch):
            rows, columns = np.indices(image.shape[:2])
            return rows // math.sqrt(area * stretch) * 1000 + columns // math.sqrt(area / stretch)

        ranges = {"area": vt.CountRange(10, 2000, log=True), "stretch": vt.Range(1, 200, log=True)}
        algorithm, options = vt.Algorithm(cells, parameters=ranges), {"n_segments": 30, "tune_for": "boundary_recall"}
        result = quality(algorithm, mosaics, tune_on=other_mosaics, max_coverage=0.8, **options)
        assert result.score("segments") == pytest.approx(30, rel=0.2)
        assert result.score("boundary_recall") < 0.9
        assert not result.flags
        assert (
            quality(algorithm, mosaics, tune_on=other_mosaics, max_coverage=1, **options).score("boundary_recall") == 1
        )

    def test_nothing_to_tune_and_a_metric_without_direction_are_refused(self, mosaics, other_mosaics, thresholded):
        with pytest.raises(vt.InputError, match="no algorithm has a parameter"):
            quality(vt.algorithms.box(), mosaics, tune_on=other_mosaics)
        with pytest.raises(vt.InputError, match="metric to tune for 'segments'"):
            quality(thresholded, mosaics, tune_on=other_mosaics, tune_for="segments")


class TestKindsOfAlgorithm:
    def test_saved_palette_images_are_read_by_index_and_are_not_timed(self, mosaics, by_color, tmp_path):
        for item in mosaics:
            picture = Image.fromarray(by_color(item.image).astype(np.uint8))
            picture.putpalette([200, 0, 0, 0, 90, 0] * 4)
            picture.save(tmp_path / f"{item.id}.png")
        result = quality(vt.Precomputed(tmp_path), mosaics, n_segments=6)
        assert (result.score("boundary_recall"), result.score("undersegmentation_error")) == (1, 0)
        assert "seconds" not in result.metrics
        with pytest.raises(vt.InputError, match="cannot follow several n_segments"):
            quality(vt.Precomputed(tmp_path), mosaics, n_segments=[6, 12])

    def test_a_program_gets_the_count(self, mosaics):
        code = (
            "import sys; row = ' '.join(str(x * int(sys.argv[2]) // 80) for x in range(80)); "
            "print(*[row] * 60, sep='\\n', file=open(sys.argv[3], 'w'), flush=True)"
        )
        command = vt.Command([sys.executable, "-c", code, "{input}", "{input2}", "{output}"], output_suffix=".txt")
        assert quality(command, mosaics[:1], n_segments=4).score("segments") == 4

    def test_a_batched_model_gets_the_count(self, mosaics, strips):
        batched = vt.Algorithm(lambda images, n_segments: [strips(one, n_segments) for one in images], batch_size=2)
        assert quality(batched, mosaics, n_segments=4).score("segments") == 4

    def test_seconds_leave_out_the_first_call(self, mosaics, squares, monkeypatch):
        costs, clock = iter([100, 1, 1, 1]), [0]

        def compiles_first(image):
            clock[0] += next(costs)
            return squares(image)

        monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
        assert quality(compiles_first, mosaics, jobs=1).score("seconds") == 1


@pytest.mark.parametrize("protocol", [quality, vt.evaluate.superpixel_stability])
class TestBadInput:
    @pytest.mark.parametrize(
        ("broken", "words"),
        [
            (lambda image: np.zeros((3, 4), int), "a 3×4 map for a"),
            (lambda image: image, "×3 map for a"),
            (lambda image: image[..., 0] / 7, "fractions"),
            (lambda image: image[..., 0] * np.nan, "NaN"),
            (lambda image: image[..., 0] + np.inf, "infinity"),
            (lambda image: None, "None, not a label map"),
            (lambda image: (image[..., 0], 3), "tuple, not a label map"),
        ],
    )
    def test_a_bad_label_map_names_the_algorithm_and_the_image(self, mosaics, protocol, broken, words):
        with pytest.raises(vt.AlgorithmError, match=f"item 'b'.*'mine' returned .*{words}"):
            protocol({"mine": broken}, mosaics[1:2])

    @pytest.mark.parametrize(
        "options",
        [
            *({"n_segments": bad} for bad in (0, 2.5, [], "250", True, math.nan)),
            {"tolerance": math.nan},
            {"max_count_ratio": 0.5},
            {"max_coverage": 99},
        ],
    )
    def test_a_bad_option_is_named(self, mosaics, protocol, options):
        with pytest.raises(vt.InputError, match=f"{next(iter(options))}="):
            protocol(vt.algorithms.box(), mosaics, **options)


@pytest.mark.parametrize("parameters", [{}, {"side": vt.CountRange(2, 40)}])
def test_counted_failures_score_the_worst(mosaics, squares, parameters):
    first = mosaics[0].image

    def fails_once(image, n_segments=None, side=10):
        assert not np.array_equal(image, first)
        return squares(image, side)

    result = quality(vt.Algorithm(fails_once, parameters=parameters, on_error="count"), mosaics, n_segments=[40, 50])
    assert {failure.item for failure in result.failures} == {"a"}
    assert result.per_item("undersegmentation_error", n_segments=50)["a"] == 1
    assert result.per_item("boundary_recall", n_segments=50)["a"] == 0
    assert any("No picture" in row.caption for row in result.views[-2].rows)


def test_views_are_the_papers_figures_with_evidence(mosaics):
    result = quality(vt.algorithms.box(), mosaics, n_segments=[12, 48], metrics="all")
    curves = {view.metric: view for view in result.views if isinstance(view, vt.views.Curve)}
    assert {curves[name].x_metric for name in ("boundary_recall", "undersegmentation_error", "seconds")} == {"segments"}
    assert curves["seconds"].log_y
    recalls, errors, gallery, worst = result.views[len(curves) :]
    assert recalls.rows[0][2] == result.score("boundary_recall", n_segments=12)
    assert (len(recalls.columns), len(errors.columns)) == (2 + 4, 2 + 5)
    assert [len(row.pictures) for row in gallery.rows] == [1, 4]
    row = worst.rows[0]
    assert [picture.caption.split()[0] for picture in row.pictures] == ["12", "leaked", "true"]
    assert np.array_equal(eval(row.rebuild, {"vt": vt}), mosaics[row.caption[0]].image)


def test_a_baseline_holds_until_the_algorithm_gets_worse(mosaics, squares, by_color, tmp_path):
    for name in ("same.json", "worse.json"):
        vt.save_baseline(quality({"mine": by_color}, mosaics), tmp_path / name)
    vt.assert_no_regression(quality({"mine": by_color}, mosaics), path=tmp_path / "same.json")
    with pytest.raises(AssertionError, match="boundary_recall"):
        vt.assert_no_regression(quality({"mine": squares}, mosaics), path=tmp_path / "worse.json")
