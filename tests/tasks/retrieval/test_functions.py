"""Distance functions and matchers, run on a dataset."""

import numpy as np
import pytest

import visiontest as vt

retrieval = vt.evaluate.retrieval


@pytest.fixture(scope="module")
def grays():
    """Four classes of three flat images, told apart by their gray level."""
    levels = [40 + 50 * label + 3 * member**2 for label in range(4) for member in range(3)]
    images = [np.full((8, 8), level, np.uint8) for level in levels]
    return vt.datasets.from_arrays(images, labels=[level // 40 for level in levels[::3] for _ in range(3)])


def gray_difference(query, target):
    return abs(query.mean() - target.mean())


def test_a_function_scores_as_its_matrix_does(grays):
    def directed(query, target):
        return float((7 * int(query[0, 0]) + 3 * int(target[0, 0])) % 11) if query[0, 0] != target[0, 0] else 0.0

    matrix = [[directed(query.image, target.image) for target in grays] for query in grays]
    result = retrieval({"function": directed, "matrix": vt.Distances(matrix)}, grays, ties="column", jobs=1)
    assert result.per_item("dcg", algorithm="function") == result.per_item("dcg", algorithm="matrix")
    assert result.score("average_precision", algorithm="function") < 0.6


@pytest.mark.usefixtures("no_repeated_calls")
def test_a_matcher_describes_each_item_once_and_not_class_by_class(grays):
    described, compared = [], []

    def describe(image):
        described.append(int(image[0, 0]))
        return described[-1]

    def distance(query, target, *, bound):
        compared.append(target)
        return min(bound, abs(query - target))

    result = retrieval(vt.Matcher(describe=describe, distance=distance, bounded=True), grays, jobs=1)
    assert result.score("bulls_eye") == 1
    assert result.views
    assert (len(described), len(compared)) == (12, 144)
    assert compared[:12] != sorted(compared[:12])


def test_queries_drawn_from_the_targets_do_not_retrieve_themselves(grays):
    assert retrieval(gray_difference, grays, queries=grays.one_per_class(), jobs=1).score("cg") == 2
    others = vt.datasets.from_arrays([np.full((8, 8), 41, np.uint8)], labels=[1], ids=[grays.ids[0]])
    assert retrieval(gray_difference, grays, queries=others, jobs=1).score("cg") == 3


def test_degraded_queries_make_an_axis_and_fail_a_fragile_function(grays):
    result = retrieval(gray_difference, grays, degradations={"brightness": [0, 0.45]}, jobs=1)
    vt.assert_at_least(result.select(strength=0), "bulls_eye", 1)
    # The darkest class is brightened past the second, so that not even a query's own item is in its top six.
    assert result.score("bulls_eye", strength=0.45, label=1) == 0
    with pytest.raises(AssertionError, match=r"at brightness 0\.45"):
        vt.assert_at_least(result, "nearest_neighbor", 0.9)


@pytest.mark.parametrize("degradations", [{"gaussian_noise": 0.2}, {"deletion": [0.5]}])
@pytest.mark.usefixtures("no_repeated_calls")
def test_the_rebuilding_line_gives_the_query_that_was_seen(degradations):
    shapes, seen = vt.datasets.silhouettes()[18:22], []

    def describe(data):
        seen.append(data.copy())
        return data.mean()

    result = retrieval(
        vt.Matcher(describe=describe, distance=gray_difference), shapes, degradations=degradations, jobs=1
    )
    queries = seen[4:]
    gallery = next(view for view in result.views if "worst" in view.title)
    for row in gallery.rows:
        assert sum(np.array_equal(eval(row.rebuild), query) for query in queries) == 1
        assert sorted(str(picture.verdict) for picture in row.pictures) == ["None", "right", "wrong", "wrong"]


def test_a_function_may_take_anything_of_the_item(grays):
    result = retrieval(lambda a, b: abs(a[0] - b[0]), grays, input=lambda item: [int(item.image[0, 0])], jobs=1)
    assert result.score("average_precision") == 1


def test_a_function_that_changes_its_inputs_harms_no_other_pair(grays):
    def careless(query, target):
        difference = gray_difference(query, target)
        query[:] = target[:] = 0
        return difference

    assert retrieval(careless, grays, jobs=1).score("average_precision") == 1


def test_bgr_reaches_queries_and_targets_alike():
    images = [np.full((4, 4, 3), (9, 0, blue), np.uint8) for blue in (10, 20, 200, 210)]
    by_first_channel = vt.Algorithm(lambda a, b: gray_difference(a[..., 0], b[..., 0]), channels="bgr")
    assert retrieval(by_first_channel, vt.datasets.from_arrays(images, labels=list("aabb")), jobs=1).score("ndcg") == 1


def fails_on_darkest(query, target):
    return 1 / (int(query[0, 0]) - 40) * 0 + gray_difference(query, target)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (fails_on_darkest, "On item '0'.*ZeroDivisionError"),
        (lambda a, b: float("nan"), "returned NaN for the target"),
        (lambda a, b: a - b, "Return one number"),
        (lambda a, b: None, "returned None"),
        (vt.Matcher(describe=lambda a: 1 / (int(a[0, 0]) - 43), distance=max), "describe the target '1'"),
        (vt.algorithms.hu_moments(), "pass input='points'"),
    ],
)
def test_a_misbehaving_function_is_blamed(grays, function, message):
    with pytest.raises(vt.AlgorithmError, match=message):
        retrieval(function, grays, jobs=1)


def test_a_counted_failure_scores_zero_even_with_ties_in_its_favor(grays):
    result = retrieval(vt.Algorithm(fails_on_darkest, on_error="count"), grays, ties="best", jobs=1)
    assert [failure.item for failure in result.failures] == ["0"]
    assert (result.score("average_precision"), result.per_item("bulls_eye")["0"]) == (pytest.approx(11 / 12), 0)
    assert not result.flags


def test_a_function_that_returns_a_similarity_is_flagged():
    images = [np.full((4, 4), 60 * (i // 10) + i % 10, np.uint8) for i in range(30)]
    dataset = vt.datasets.from_arrays(images, labels=np.arange(30) // 10)
    assert "later than by chance" in retrieval(lambda a, b: -gray_difference(a, b), dataset, jobs=1).flags[0].reason


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"degradations": "gausian_noise"}, "Did you mean 'gaussian_noise'"),
        ({"degradations": {"deletion": [50]}}, "retained=50"),
        ({"degradations": {"jpeg": []}}, "strengths of 'jpeg'"),
        ({"degradations": ["jpeg", "deletion"]}, "do not take"),
        ({"input": "pixels"}, "Unknown input"),
    ],
)
def test_bad_degradations_are_refused(grays, options, message):
    with pytest.raises(vt.InputError, match=message):
        retrieval(gray_difference, grays, **options)


@pytest.mark.usefixtures("no_repeated_calls")
def test_a_cache_key_spares_the_calls_until_the_targets_change(grays, tmp_path, monkeypatch):
    monkeypatch.setenv("VISIONTEST_CACHE", str(tmp_path))
    calls = []
    counting = vt.Algorithm(lambda a, b: calls.append(1) or gray_difference(a, b), cache_key="1")
    # The second run repeats three of the twelve queries, as a check.
    for dataset, total in ((grays, 144), (grays, 144 + 36), (grays[:6], 180 + 36)):
        assert retrieval(counting, dataset, jobs=1).score("ndcg") == 1
        assert len(calls) == total


@pytest.mark.slow
def test_workers_and_isolation_change_no_number(grays):
    def noisy(image):
        return image.mean() + np.random.normal(scale=30)  # noqa: NPY002

    matcher = vt.Matcher(describe=noisy, distance=gray_difference)
    options = {"degradations": {"gaussian_noise": 0.3}, "seed": 3}
    alone = retrieval(matcher, grays, jobs=1, **options).per_item("dcg")
    assert len(set(alone.values())) > 3
    assert retrieval(matcher, grays, jobs=2, **options).per_item("dcg") == alone
    assert retrieval(vt.Algorithm(matcher, isolate=True), grays, jobs=1, **options).per_item("dcg") == alone
