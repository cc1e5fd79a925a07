"""The ROC framework. Expected values are worked out in the tests."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

import visiontest as vt
from visiontest.core.views import Gallery, Plot, Table
from visiontest.tasks.edges.grid_search import refine_partition
from visiontest.tasks.edges.roc_curve import RocScorer, miss_area
from visiontest.tasks.edges.truth import EdgeTruth

USF = {"edge": 0, "no_edge": 128, "dont_count": 255}
clouds = st.lists(st.tuples(st.integers(0, 40).map(lambda n: n / 400), st.integers(0, 20).map(lambda n: n / 20)))


def above(image, threshold):
    return image > threshold


THRESHOLDED = vt.Algorithm(above, parameters={"threshold": vt.Range(0, 1)})


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        ([(0, 0)], 0),
        ([(0, 1)], 1),
        ([(1, 0)], 0.975),
        ([(0, 0.4)], 0.4),
        ([(0.01, 0.2)], (0.01 * 0.6 + 0.04 * 0.2) / 0.05),
        ([(0.01, 0.2), (0.02, 0.9), (0.01, 0.5)], 0.28),
        ([(0, 0.5), (0.1, 0.1)], 0.4),
        ([(0.05, 0.6), (0.05, 0.2)], 0.6),
    ],
)
def test_area_of_worked_clouds(points, expected):
    assert miss_area(points, 0.05) == pytest.approx(expected)


def test_the_convex_hull_passes_under_a_dent():
    dented = [(0, 0.5), (0.025, 0.45), (0.05, 0.1)]
    assert miss_area(dented, 0.05) == pytest.approx(0.375)
    assert miss_area(dented, 0.05, convex=True) == pytest.approx(0.3)


@given(clouds, clouds)
def test_more_settings_never_raise_the_area_under_the_hull(points, more):
    both = miss_area(points + more, 0.05, convex=True)
    assert 0 <= both <= miss_area(points, 0.05, convex=True) + 1e-12 <= miss_area(points, 0.05) + 2e-12


def test_a_point_counts_misses_and_unmatched_detections(columns):
    truth = EdgeTruth([columns({10: 1, 20: 1}) > 0], columns({}) > 0)
    detected = columns({9: 1, 11: 1, 23: 1}) > 0
    assert RocScorer(truth, 2)(detected) == pytest.approx((60 / 1140, 0.5))
    assert RocScorer(truth, 3)(detected) == pytest.approx((30 / 1140, 0))


def test_dont_count_regions_excuse_unmatched_detections_and_keep_matched_ones(columns):
    truth = EdgeTruth([columns({10: 1}) > 0], columns({9: 1, 30: 1}) > 0)
    assert RocScorer(truth, 2)(columns({9: 1, 30: 1}) > 0) == (0, 0)
    assert RocScorer(truth, 2)(columns({9: 1, 12: 1}) > 0) == pytest.approx((30 / 1110, 0))


def test_with_several_annotators_any_match_excuses_a_detection(columns):
    truth = EdgeTruth([columns({10: 1}) > 0, columns({10: 1, 20: 1, 25: 1}) > 0], columns({}) > 0)
    assert RocScorer(truth, 2)(columns({10: 1, 20: 1, 35: 1}) > 0) == pytest.approx((30 / 1110, 1 / 4))


def search(parameters, cost, **options):
    calls = []
    options = {"initial_values": 4, "min_gain": 0.05, "max_settings": 1000, **options}
    kept = refine_partition(parameters, lambda setting: calls.append(setting) or setting, cost, **options)
    assert len({tuple(call.values()) for call in calls}) == len(calls) == kept.tried
    return kept, calls


def by_sizes(costs):
    return lambda settings: costs[tuple(len({setting[name] for setting in settings}) for name in "ab")]


def test_the_search_follows_the_better_branch_until_it_gains_under_five_percent():
    costs = {(4, 4): 1, (7, 4): 0.9, (4, 7): 0.5, (7, 7): 0.4, (4, 13): 0.45, (13, 7): 0.39, (7, 13): 0.41}
    kept, calls = search({"a": vt.Range(0, 1), "b": vt.Range(3, 6)}, by_sizes(costs))
    assert (kept.sizes, kept.cost, kept.tried) == ({"a": 13, "b": 7}, 0.39, 13 * 7 + 7 * 13 - 7 * 7)
    assert calls[:5] == [*({"a": 0, "b": b} for b in (3, 4, 5, 6)), {"a": pytest.approx(1 / 3), "b": 3}]


def test_a_finer_grid_that_is_no_better_is_not_kept():
    kept, _ = search({"a": vt.Range(0, 1), "b": vt.Range(0, 1)}, by_sizes({(4, 4): 0.5, (7, 4): 0.6, (4, 7): 0.5}))
    assert (kept.sizes, kept.cost) == ({"a": 4, "b": 4}, 0.5)


@pytest.mark.parametrize("log", [False, True])
def test_an_integer_range_is_searched_to_its_end(log):
    _, calls = search({"n": vt.Range(1, 9, integer=True, log=log)}, lambda settings: 1 / len(settings))
    assert sorted(call["n"] for call in calls) == list(range(1, 10))
    assert {type(call["n"]) for call in calls} == {int}


def test_a_logarithmic_range_is_halved_geometrically():
    _, calls = search({"a": vt.Range(1, 64, log=True)}, lambda settings: 1)
    assert [call["a"] for call in calls] == [1, 4, 16, 64, 2, 8, 32]


def test_a_search_that_keeps_gaining_stops_at_its_limit():
    kept, _ = search({"a": vt.Range(0, 1)}, lambda settings: 1 / len(settings), max_settings=30)
    assert (kept.tried, kept.cut_short) == (25, True)
    with pytest.raises(vt.InputError, match="has 16 settings"):
        search({"a": vt.Range(0, 1), "b": vt.Range(0, 1)}, len, max_settings=10)


def test_the_search_finds_the_threshold_that_the_first_grid_misses(columns, one_image):
    result = vt.evaluate.edge_roc(THRESHOLDED, one_image(columns({10: 0.6, 30: 0.4}), columns({10: 1})), jobs=1)
    assert (result.score("miss_area"), result.score("settings_tried")) == (0, 7)
    assert result.details["searches"][0]["best"] == {"threshold": 0.5}


def test_three_valued_truth(columns, one_image):
    gray = (128 + columns({10: -128, 30: 127})).astype(np.uint8)
    dataset = one_image(columns({10: 1, 30: 1}), gray)
    assert vt.evaluate.edge_roc(lambda image: image, dataset, truth_values=USF).score("miss_area") == 0
    with pytest.raises(vt.InputError, match=r"'wall' is not binary.*truth_values="):
        vt.evaluate.edge_roc(THRESHOLDED, dataset)
    with pytest.raises(vt.InputError, match=r"'wall' holds 128"):
        vt.evaluate.edge_roc(THRESHOLDED, dataset, truth_values={**USF, "no_edge": 127})


def test_detecting_nothing_or_everything_fails_a_gate(columns, one_image):
    detectors = {"nothing": np.zeros_like, "everything": np.ones_like, "line": lambda image: image}
    result = vt.evaluate.edge_roc(detectors, one_image(columns({10: 1}), columns({10: 1})), jobs=1)
    assert list(result.curve("miss_area", over="algorithm").values()) == pytest.approx([1, 0.975, 0])
    with pytest.raises(AssertionError, match="everything"):
        vt.assert_at_most(result, "miss_area", 0.5)


def test_one_failed_call_gives_the_image_the_worst_area(columns, one_image):
    fragile = vt.Algorithm(lambda image, t: image > 0.5 if t < 1 else 1 / 0, parameters={"t": vt.Range(0, 1)})
    dataset = one_image(columns({10: 1}), columns({10: 1}))
    result = vt.evaluate.edge_roc(vt.Algorithm(fragile, on_error="count"), dataset)
    assert result.score("miss_area") == 1
    assert "t=1" in result.failures[0].reason
    assert len(result.views[-1].rows[0].pictures) == 1
    with pytest.raises(vt.AlgorithmError, match=r"'wall' \(t=1\)"):
        vt.evaluate.edge_roc(fragile, dataset)


def test_bad_input_names_the_image(columns, one_image):
    with pytest.raises(vt.AlgorithmError, match=r"'wall'.*strengths.*threshold"):
        vt.evaluate.edge_roc(lambda image: image, one_image(columns({10: 0.5}), columns({10: 1})))
    with pytest.raises(vt.InputError, match="'wall' has no edge pixel"):
        vt.evaluate.edge_roc(THRESHOLDED, one_image(columns({}), columns({})))


@pytest.mark.parametrize(
    "option", [{"max_distance": -1}, {"max_false_positives": 5}, {"initial_values": 1}, {"min_gain": 5}], ids=str
)
def test_a_bad_option_is_named(columns, one_image, option):
    with pytest.raises(vt.InputError, match=next(iter(option))):
        vt.evaluate.edge_roc(THRESHOLDED, one_image(columns({}), columns({10: 1})), **option)


@pytest.fixture(scope="module")
def scenes():
    return vt.degradations.at_resolutions(vt.datasets.block_scenes(2, resolution=64), [40, 50])


def test_views_show_each_setting_and_the_ranking(scenes):
    result = vt.evaluate.edge_roc({"sobel": vt.algorithms.sobel(), "gray": gray_above()}, scenes, jobs=1)
    cloud = next(view for view in result.views if isinstance(view, Plot) and view.title.startswith("Settings"))
    points, line = cloud.series[:2]
    assert len(points.labels) == len(points.x) > 0
    assert points.labels[0].startswith("threshold=")
    area = result.per_item("miss_area", algorithm="sobel", resolution=40)[scenes.ids[0]]
    assert np.trapezoid(line.y, line.x) / 0.05 == pytest.approx(area)
    assert next(view for view in result.views if isinstance(view, Table)).rows[0] == ["sobel", 2, 0, 0]
    worst = next(view for view in result.views if isinstance(view, Gallery)).rows[0]
    assert len(worst.pictures) == 2
    assert len(eval(worst.rebuild, {"vt": vt})) in (40, 50)


def gray_above():
    return vt.Algorithm(lambda image, level: image[..., 0] > level, parameters={"level": vt.Range(0, 255)})


@pytest.mark.slow
def test_workers_give_the_same_numbers(scenes):
    for protocol, metric in ((vt.evaluate.edge_roc, "miss_area"), (vt.evaluate.edge_precision_recall, "ods")):
        alone, shared = (protocol(vt.algorithms.canny(), scenes, jobs=jobs) for jobs in (1, 2))
        assert alone.curve(metric, over="resolution") == shared.curve(metric, over="resolution")
