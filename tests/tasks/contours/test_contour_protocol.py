import functools
import time
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import visiontest as vt
from visiontest.evaluate import contour_query

RATE = "recognition_rate"
LEVELS = [0.05, 0.2, 0.6]
recognize = functools.partial(vt.evaluate.contour_recognition, retained=LEVELS, jobs=1)


def centered(query, reference):
    return cdist(query[::2] - query.mean(axis=0), reference[::4] - reference.mean(axis=0)).min(axis=1).mean()


def every_other(points, retained, *, rng):
    return points[:: round(1 / retained)]


def outcomes(result, **where):
    cells = result.select(**where).cells(RATE)
    return {(cell.where["degradation"], cell.where["retained"]): cell.per_item for cell in cells}


def test_equals_a_plain_loop(few):
    references = {item.id: vt.degradations.contour_of(item) for item in few}

    def is_right(item, *condition, **options):
        query = contour_query(item, *condition, seed=3, **options)
        distances = {name: centered(query, reference) for name, reference in references.items()}
        return distances.pop(item.id) < min(distances.values())

    measured = outcomes(recognize(centered, few, repeats=2, seed=3))
    for (degradation, level), per_item in measured.items():
        sides = ["left", "right"] if degradation == "occlusion" else [None]
        for item in few:
            tries = [is_right(item, degradation, level, side=side, repeat=r) for side in sides for r in (0, 1)]
            assert per_item[item.id] == np.mean(tries)
    assert {value for per_item in measured.values() for value in per_item.values()} >= {0, 0.5, 1}


def test_default_levels_are_the_papers(few):
    result = vt.evaluate.contour_recognition(lambda a, b: abs(len(a) - len(b)), few[:2], jobs=1)
    usual = [percent / 100 for percent in [*range(5, 90, 5), 100]]
    levels = {name: result.select(degradation=name).axes()["retained"] for name in result.axes()["degradation"]}
    assert levels == {"deletion": usual, "occlusion": usual, "depletion": [0.02, 0.03, 0.04, *usual]}


def test_levels_are_nested_and_repeats_differ(few, contour_degradation):
    def kept(level, repeat=0):
        return set(map(tuple, contour_query(few[1], contour_degradation, level, aligned=True, repeat=repeat)))

    assert kept(0.1) < kept(0.15) < kept(0.85)
    assert (kept(0.5) == kept(0.5, repeat=1)) == (contour_degradation is vt.degradations.occlusion)


def test_queries_depend_on_the_seed_and_not_on_other_items(few):
    def queries(dataset, seed):
        seen = set()
        recognize(lambda q, r: seen.add(q.tobytes()) or 1, dataset, retained=0.3, seed=seed)
        return seen - {vt.degradations.contour_of(item).tobytes() for item in dataset}

    assert queries(few[1:3], 0) < queries(few, 0)
    assert not queries(few, 1) & queries(few, 0)


@pytest.mark.parametrize("queries", ["own", "class"])
@pytest.mark.parametrize("make", [vt.algorithms.shape_context, vt.algorithms.distance_multiset])
def test_bounds_change_no_verdict(silhouettes, make, queries):
    shapes = silhouettes.subset(f"{label}-{k}" for label in ("horse", "dog", "fork", "spoon") for k in (1, 2))
    bounded = make()
    curt = replace(bounded, distance=lambda a, b, bound: d if (d := bounded.distance(a, b)) <= bound else np.inf)
    algorithms = {"bounded": bounded, "curt": curt, "full": replace(bounded, bounded=False)}
    result = recognize(algorithms, shapes, diameter=24, queries=queries)
    full = outcomes(result, algorithm="full")
    assert outcomes(result, algorithm="bounded") == outcomes(result, algorithm="curt") == full
    assert {0, 1} <= {value for per_item in full.values() for value in per_item.values()}


@pytest.mark.parametrize("unit", [1e-14, 1, 1e14])
def test_ties_are_misses_in_any_unit(ring, few, unit):
    dog = vt.degradations.contour_of(few["dog-1"])
    shapes = vt.datasets.from_arrays(truth={"points": [ring, vt.Transform.rotation(20)(ring), dog]}, ids="abc")
    multiset = vt.algorithms.distance_multiset()
    scaled = replace(multiset, distance=lambda a, b, bound: unit * multiset.distance(a, b, bound / unit))
    result = recognize(scaled, shapes, degradations="depletion", retained=0.2, diameter=None)
    assert result.per_item(RATE) == {"a": 0, "b": 0, "c": 1}


def test_identical_references_are_noted(few):
    twins = vt.datasets.from_arrays([few[0].image, few[0].image, few[1].image])
    result = recognize(centered, twins, degradations="depletion", retained=1)
    assert result.per_item(RATE) == {"0": 0, "1": 0, "2": 1}
    assert "'0', '1' have the same contour" in result.notes[0]


def test_mixed_kinds_of_contour_are_noted(few):
    shaded = (few[1].image * np.linspace(0.3, 1, 160)).astype(np.uint8)
    result = recognize(centered, vt.datasets.from_arrays([few[0].image, shaded]), retained=1)
    assert "outline for 1 item and edges for 1 item" in result.notes[0]


def test_positional_distances_need_aligned(few):
    algorithms = {"chamfer": vt.algorithms.chamfer(), "hausdorff": vt.algorithms.hausdorff()}
    vt.assert_recognition_rate(recognize(algorithms, few, aligned=True), 1)
    assert recognize(algorithms, few).mean(over=["algorithm", "degradation", "retained"]).score(RATE) < 0.4


@pytest.mark.parametrize("isometry", ["references", "queries"])
def test_isometries_hurt_shape_context_and_not_the_multiset(few, isometry):
    algorithms = {"multiset": vt.algorithms.distance_multiset(), "context": vt.algorithms.shape_context()}
    plain, moved = (recognize(algorithms, few, retained=[0.1, 0.5], isometry=option) for option in (None, isometry))
    assert outcomes(moved, algorithm="multiset") == outcomes(plain, algorithm="multiset")
    before, after = (r.mean(over=["degradation", "retained"]).score(RATE, algorithm="context") for r in (plain, moved))
    assert after < before - 0.15


def test_isometries_include_reflections(few):
    def area(points):
        x, y = points.T
        return x @ np.roll(y, 1) - y @ np.roll(x, 1)

    moved = [area(contour_query(few[2], "depletion", 1, isometry="queries", repeat=r)) for r in range(12)]
    assert set(np.round(np.array(moved) / area(vt.degradations.contour_of(few[2])), 9)) == {-1, 1}


def test_class_queries_come_from_other_members(silhouettes):
    shapes = silhouettes.subset(["star-1", "star-2", "star-3", "spoon-1", "spoon-2", "mug-1"])
    result = recognize(vt.algorithms.shape_context(), shapes, queries="class", degradations="depletion", retained=0.5)
    assert result.per_item(RATE) == {"star-2": 1, "star-3": 1, "spoon-2": 1}


def test_a_list_of_diameters_is_an_axis(few):
    sizes = set()

    def noting(query, reference):
        sizes.add(round(cdist(reference, reference).max() / 10))
        return centered(query, reference)

    both = recognize(noting, few[:3], diameter=[20, 50], retained=0.2)
    assert (both.axes()["diameter"], sizes) == ([20, 50], {2, 5})
    alone = recognize(centered, few[:3], diameter=50, retained=0.2)
    assert outcomes(both, diameter=50) == outcomes(alone)
    assert "diameter" not in alone.axes()


class Nearest:
    def fit(self, contours, labels):
        self.known = list(zip(contours, labels, strict=True))

    def predict(self, contours):
        return [min(self.known, key=lambda pair: centered(query, pair[0]))[1] for query in contours]


def test_a_model_scores_like_its_distance_and_is_left_unfitted(few):
    model = Nearest()
    result = recognize({"model": model, "distance": centered}, few)
    assert outcomes(result, algorithm="model") == outcomes(result, algorithm="distance")
    assert not vars(model)


@pytest.mark.usefixtures("no_repeated_calls")
def test_each_shape_is_described_once(few):
    described = []
    matcher = vt.Matcher(describe=lambda points: described.append(1) or points, distance=centered)
    recognize(matcher, few, degradations="depletion")
    assert len(described) == len(few) * (1 + len(LEVELS))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"degradations": "occlusion", "repeats": 2, "isometry": "queries", "seed": 8},
        {"degradations": "deletion", "gaps": 2, "diameter": [30, 40], "aligned": True, "contour": "boundaries"},
        {"degradations": [every_other, functools.partial(vt.degradations.deletion, gaps=1)]},
        {"degradations": {"sparse": "depletion"}},
    ],
)
def test_the_gallery_rebuilds_queries_that_were_missed(few, options):
    missed = set()

    def longest(query, reference):
        missed.add(query.tobytes())
        return -len(reference)

    gallery = recognize(longest, few, retained=0.2, **options).views[-1]
    assert len(gallery.rows) == 4
    for row in gallery.rows:
        assert eval(row.rebuild).tobytes() in missed
        assert [picture.verdict for picture in row.pictures] == [None, "right", "wrong"]
        assert row.pictures[2].caption == "taken for dog-1"


def test_gates_reject_a_broken_algorithm(few):
    context = vt.algorithms.shape_context()
    algorithms = {
        "sound": context,
        "swapped axes": lambda query, reference: centered(query[:, ::-1], reference),
        "fails when whole": lambda q, r: centered(q, r) + 99 * (len(q) == len(r)),
    }
    result = recognize(algorithms, few, degradations="depletion", retained=[0.3, 0.6, 1])
    vt.assert_recognition_rate(result.select(algorithm="sound"), 1)
    with pytest.raises(AssertionError, match="contour_query"):
        vt.assert_recognition_rate(result.select(algorithm="swapped axes"), 0.9)
    with pytest.raises(AssertionError, match="retained"):
        vt.assert_monotonic(result.select(algorithm="fails when whole"), RATE, over="retained", increasing=True)
    with pytest.raises(AssertionError, match="sound"):
        vt.assert_outperforms(result, RATE, better="swapped axes", worse="sound")


def test_one_answer_to_everything_is_flagged(few):
    result = recognize(lambda query, reference: len(reference), few)
    with pytest.raises(AssertionError, match="same output"):
        vt.assert_monotonic(result, RATE, over="retained", increasing=True)


def center_in_place(points, *others):
    points -= points.mean(axis=0)
    return 0.0


class Talkative(Nearest):
    def predict(self, contours):
        return ["a dog"]


@pytest.mark.parametrize(
    ("algorithm", "words"),
    [
        (lambda a, b: float("nan"), "returned NaN against the reference '"),
        (lambda a, b: a[0], "Return one number"),
        (lambda a, b: None, "returned None"),
        (lambda a, b: 1 // 0, "raised ZeroDivisionError"),
        (center_in_place, "changed its input"),
        (lambda a, b: center_in_place(b), "changed its input"),
        (vt.Matcher(describe=center_in_place, distance=max), "changed its input"),
        (vt.Matcher(describe=np.array, distance=center_in_place), "changed a descriptor"),
        (Talkative(), "labels given to fit"),
    ],
)
def test_misbehavior_is_blamed(few, algorithm, words):
    with pytest.raises(vt.AlgorithmError, match=r"On item '.*' \(degradation=.*retained=.*'mine'") as caught:
        recognize({"mine": algorithm}, few)
    assert words in str(caught.value)


def test_errors_can_be_counted_as_misses(few):
    fragile = vt.Algorithm(lambda a, b: centered(a, b) + 0 * a[40, 0], on_error="count")
    result = recognize(fragile, few, degradations="depletion", retained=[0.05, 1])
    assert result.curve(RATE, over="retained") == {0.05: 0, 1: 1}
    assert len(result.failures) == len(few)


@pytest.mark.slow
def test_a_timeout_covers_describing_the_references(few):
    stuck = vt.Matcher(describe=lambda points: time.sleep(60), distance=max)
    with pytest.raises(vt.AlgorithmError, match="passed its timeout"):
        recognize(vt.Algorithm(stuck, timeout=0.5), few)


@pytest.mark.slow
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_workers_and_isolation_change_no_number(few):
    noisy = lambda a, b: centered(a, b) + 3 * np.random.random()  # noqa: E731, NPY002
    context = vt.algorithms.shape_context()
    here = recognize({"noisy": noisy, "context": context}, few)
    away = recognize({"noisy": noisy, "context": vt.Algorithm(context, isolate=True)}, few, jobs=2)
    for name in here.algorithms:
        assert outcomes(away, algorithm=name) == outcomes(here, algorithm=name)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"degradations": "oclusion"}, "Did you mean 'occlusion'"),
        ({"degradations": []}, "degradations= is empty"),
        ({"degradations": [lambda p, r, rng: p, lambda p, r, rng: p]}, "Pass a dict"),
        ({"degradations": {"all": lambda p, r, rng: p[:0]}}, "What 'all' left of item"),
        ({"retained": []}, "retained= is empty"),
        ({"retained": [10, 50]}, "pass 0.25"),
        ({"repeats": 0}, "repeats=0"),
        ({"diameter": [76, 1]}, "diameter=1 "),
        ({"isometry": "query"}, "Did you mean 'queries'"),
        ({"queries": "class"}, "without one_per_class"),
        ({"queries": "others"}, "Unknown queries"),
    ],
)
def test_bad_options_are_explained(few, options, words):
    with pytest.raises(vt.InputError, match=words):
        recognize(centered, few, **options)


def test_a_single_reference_is_refused(few):
    with pytest.raises(vt.InputError, match="any algorithm would be right"):
        recognize(centered, few[:1])
