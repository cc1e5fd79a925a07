"""What the three tasks share: degrading a pair, saved outputs, workers, baselines, evidence and searches."""

import numpy as np
import pytest
from scipy import ndimage

import visiontest as vt
from visiontest.tasks.correspondence.by_metric import pair_task_for

D = vt.degradations
TRUTH = np.array([[1, 0, 4.0], [0, 1, -2], [0, 0, 1]])


def shift_between(first, second):
    """Of the one blob that each image shows."""
    return np.subtract(*(ndimage.center_of_mass((image - 0.2).clip(0)) for image in (second, first)))[::-1]


PROTOCOLS = {
    "optical_flow": (lambda *pair: np.full((40, 48, 2), shift_between(*pair)), "endpoint_error"),
    "stereo": (lambda *pair: np.where(pair[0] > 0.9, np.nan, abs(shift_between(*pair)[0])), "mean_error"),
    "feature_matching": (lambda *pair: np.c_[np.eye(2), shift_between(*pair)], "corner_error"),
}


@pytest.fixture(params=PROTOCOLS)
def setup(request):
    """A protocol, an algorithm that follows a blob, pairs in which the blob moves, and the main error."""
    rows, columns = np.indices((40, 48))
    u, v = (-4, 0) if request.param == "stereo" else (-4, 2)
    firsts, seconds = (
        [np.exp(-((columns - x - du) ** 2 + (rows - 19 - dv) ** 2) / 18) for x in (22, 24, 26, 28)]
        for du, dv in ((0, 0), (u, v))
    )
    truth = {
        "optical_flow": {"flow": [np.full((40, 48, 2), [u, v])] * 4},
        "stereo": {"disparity": [np.full((40, 48), -u)] * 4},
        "feature_matching": {"homography": [vt.Transform.translation(u, v).matrix] * 4},
    }
    dataset = vt.datasets.from_arrays(firsts, second_images=seconds, truth=truth[request.param])
    algorithm, metric = PROTOCOLS[request.param]
    return getattr(vt.evaluate, request.param), algorithm, dataset, metric


def spying(algorithm, seen):
    def spy(first, second):
        seen.append((first, second))
        return algorithm(first, second)

    return spy


@pytest.mark.parametrize("degrade", ["both", "second"])
@pytest.mark.parametrize(
    "degradation",
    ["gaussian_noise", "shift", D.compose(D.shear, D.gaussian_noise)],
    ids=["noise", "shift", "composed"],
)
def test_the_rebuild_line_gives_what_the_algorithm_saw(degradation, degrade, small_pairs):
    seen, dataset = [], small_pairs[:1]
    spy = spying(lambda first, second: np.zeros((*first.shape[:2], 2)), seen)
    result = vt.evaluate.optical_flow(spy, dataset, degradations=degradation, severities=2, degrade=degrade)
    line = result._study.rebuild("cat", result.cells("endpoint_error")[0].where)
    assert np.array_equal(eval(line, {"vt": vt, "dataset": dataset}), seen[0])
    assert np.array_equal(seen[0][0], dataset[0].image) == (degrade == "second")
    assert not np.array_equal(seen[0][1], dataset[0].second_image)


def test_a_change_of_the_second_image_alone_counts_as_one(setup):
    protocol, algorithm, dataset, metric = setup
    vt.assert_at_most(protocol(algorithm, dataset, degradations={"gamma": [1.1]}, degrade="second"), metric, 1)
    with pytest.raises(AssertionError, match="changed no pixel"):
        vt.assert_at_most(protocol(algorithm, dataset, degradations={"saturation": [1]}, degrade="second"), metric, 1)


def test_baselines_intervals_and_pictures(setup, tmp_path):
    protocol, algorithm, dataset, metric = setup
    options = {"degradations": {"gaussian_noise": [0, 0.03]}, "repeats": 2}
    result = protocol({"mine": algorithm}, dataset, **options)
    low, high = result.select(strength=0.03).interval(metric)
    assert low < result.score(metric, strength=0.03) < high
    result.save(tmp_path / "result.json")
    assert str(vt.load_result(tmp_path / "result.json")) == str(result)
    baselines = [tmp_path / f"{use}.json" for use in range(3)]
    for baseline in baselines:
        vt.save_baseline(result, baseline)
    vt.assert_no_regression(protocol({"mine": algorithm}, dataset, **options), path=baselines[0])
    worse = protocol({"mine": lambda first, second: algorithm(first, np.roll(second, 1, axis=1))}, dataset, **options)
    with pytest.raises(AssertionError, match="regressed"):
        vt.assert_no_regression(worse, path=baselines[1])
    with pytest.raises(AssertionError, match="option degrade was"):
        vt.assert_no_regression(protocol({"mine": algorithm}, dataset, degrade="second", **options), path=baselines[2])
    captions = [picture.caption for picture in worse._study.pictures("0", worse.cells(metric)[1].where)]
    assert len(captions) == (2 if metric == "corner_error" else 10)
    assert "Gaussian noise σ 0.03" in captions[len(captions) // 2]


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_workers_and_isolation_give_the_same_numbers(setup):
    protocol, algorithm, dataset, _ = setup
    runs = [(algorithm, 1), (algorithm, 2), (vt.Algorithm(algorithm, timeout=60), 1)]
    results = [protocol({"a": own}, dataset, degradations="fog", severities=[0, 1], jobs=jobs) for own, jobs in runs]
    for name in (name for name in results[0].metrics if name != "seconds"):
        name = name.replace("@k", "@5")
        assert len({tuple(cell.score for cell in result.cells(name)) for result in results}) == 1


def test_saved_outputs_score_as_the_function_does(setup, tmp_path):
    protocol, algorithm, dataset, metric = setup
    for item in dataset:
        np.save(tmp_path / f"{item.id}.npy", algorithm(item.image, item.second_image))
    result = protocol({"saved": vt.Precomputed(tmp_path), "live": algorithm}, dataset)
    assert result.per_item(metric, algorithm="saved") == result.per_item(metric, algorithm="live")
    with pytest.raises(vt.InputError, match="saved outputs cannot follow a degradation"):
        protocol(vt.Precomputed(tmp_path), dataset, degradations="fog")
    (tmp_path / "2.npy").unlink()
    with pytest.raises(vt.MissingData, match=r"no output for item '2'. Save it there as 2\.(flo|pfm|txt) or"):
        protocol(vt.Precomputed(tmp_path), dataset)


@pytest.mark.parametrize(
    ("text", "count"),
    [("", 0), ("x1,y1,x2,y2\n", 0), ("1 5 5 3\n2 5 6 3\n", 2), ("X1,X2,Y1,Y2,score\n1,5,5,3,0.9\n2,6,7,5,0.8\n", 2)],
)
def test_saved_tables_of_matches(text, count, tmp_path, pairs_with):
    (tmp_path / "0.csv").write_text(text)
    result = vt.evaluate.feature_matching(vt.Precomputed(tmp_path), pairs_with("homography", TRUTH, shape=(9, 9)))
    assert result.score("correct_matches") == count


def test_the_breaking_point_is_where_the_curve_crosses_the_limit(setup):
    protocol, algorithm, dataset, metric = setup
    task, dataset = pair_task_for(metric, dataset), dataset[:2]
    options = {"limit": 1.5, "up_to": {"gaussian_noise": 0.4}, "steps": 4}
    (search,) = vt.evaluate.breaking_point(algorithm, dataset, task=task, metric=metric, **options).details["searches"]
    around = protocol(algorithm, dataset, degradations={"gaussian_noise": [search["holds_at"], search["misses_at"]]})
    held, missed = around.curve(metric, over="strength").values()
    assert held <= 1.5 < missed


@pytest.mark.parametrize(("metric", "limit"), [("matching_accuracy@1", 0.9), ("corner_auc@5", 0.8)])
@pytest.mark.parametrize("setup", ["feature_matching"], indirect=True)
def test_a_metric_with_a_threshold_can_be_searched_and_gated(setup, metric, limit):
    _, algorithm, dataset, _ = setup
    options = {"task": pair_task_for(metric, dataset), "metric": metric, "up_to": {"gaussian_noise": 0.4}, "steps": 2}
    result = vt.evaluate.breaking_point(algorithm, dataset[:2], limit=limit, **options)
    vt.assert_at_least(result, "breaking_point", 0.05)
    with pytest.raises(AssertionError):
        vt.assert_at_least(result, "breaking_point", 0.3)


def test_a_metrics_name_and_the_truth_choose_the_task(small_pairs, stereo_pair, pairs_with):
    assert pair_task_for("outlier_rate", small_pairs).name == "optical_flow"
    assert pair_task_for("outlier_rate", stereo_pair).name == pair_task_for("bad@0.5", small_pairs).name == "stereo"
    assert pair_task_for("iou", small_pairs) is None
    with pytest.raises(vt.InputError, match="could be of either"):
        pair_task_for("outlier_rate", pairs_with("disparity", [[1]], truth={"flow": [[[[1, 0]]]]}))


def test_only_matching_takes_images_of_two_sizes(setup):
    protocol, _, dataset, metric = setup
    uneven = vt.Item("odd", image=dataset[0].image, second_image=np.zeros((30, 48)), truth=dataset[0].truth)
    if metric == "corner_error":
        assert protocol(lambda *pair: uneven.truth["homography"], uneven, severities=0).score(metric) == 0
    else:
        with pytest.raises(vt.InputError, match=r"item 'odd' are 40×48 and 30×48, and \w+ needs one size"):
            protocol(lambda *pair: 1 / 0, uneven, severities=0)


def test_bad_input_is_named_before_any_call(setup):
    protocol, _, dataset, _ = setup
    image = dataset[0].image
    for items, options, words in [
        (vt.Item("one", image=image), {}, "'one' has no second image"),
        (vt.Item("bare", image=image, second_image=image), {}, "'bare' has no truth"),
        (dataset, {"degrade": "right"}, "Unknown degrade= 'right'"),
        (dataset, {"strengths": [1, 2]}, "strengths= has no unit"),
    ]:
        with pytest.raises(vt.InputError, match=words):
            protocol(lambda *pair: 1 / 0, items, **options)
    with pytest.raises(vt.InputError, match="one pair at a time"):
        protocol(vt.Algorithm(lambda *pair: 1 / 0, batch_size=2), dataset, severities=0)


USER_TESTS = """
import numpy as np
import visiontest as vt

PAIRS = vt.datasets.warped_pairs(vt.datasets.photos()[:2].resized(60))

def test_matches():
    def told(first, second):
        return next(item.truth["homography"] for item in PAIRS if item.image.ndim == first.ndim)
    result = vt.evaluate.feature_matching(told, PAIRS, degradations="fog")
    vt.assert_at_least(result, "matching_accuracy@1", 0.9)
    vt.assert_no_regression(result)

def test_flow():
    result = vt.evaluate.optical_flow(lambda a, b: np.zeros((54, 54, 2)), PAIRS, degradations={"shift": [3]})
    vt.assert_at_most(result, "endpoint_error", 0.1)
"""


@pytest.mark.slow
def test_in_a_pytest_run(pytester, xdist):
    pytester.makepyfile(USER_TESTS)
    pytester.runpytest_subprocess("--vision-update-baselines", "-k", "matches", *xdist).assert_outcomes(passed=1)
    outcome = pytester.runpytest_subprocess("--html=report.html", "--self-contained-html", *xdist)
    outcome.assert_outcomes(passed=1, failed=1)
    outcome.stdout.fnmatch_lines(["*(vt.degradations.shift(vt.datasets.warped_pairs(*.second_image, 3, rng=*"])
    assert "error: white up to 1 px" in (pytester.path / "report.html").read_text(encoding="utf-8")


def test_a_task_of_ones_own_gets_both_images_degraded(pairs_with):
    gap = vt.Metric(lambda level, case: level, better="lower")
    task = vt.Task("change", metrics={"gap": gap}, inputs=lambda case: (case.image, case.second_image))
    dataset = pairs_with("mask", np.zeros((4, 4), bool))
    result = vt.evaluate.sweep(lambda first, second: second.max(), dataset, task=task, strengths={"brightness": [0.2]})
    assert result.score("gap") == 51
