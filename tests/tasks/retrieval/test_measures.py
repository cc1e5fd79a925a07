"""The measures against cases worked out here, and against a slow, plain implementation of their definitions."""

import math

import numpy as np
import pytest
from hypothesis import assume, given, settings, strategies as st

import visiontest as vt
from visiontest.tasks.retrieval import matrix_runs, ranks, scoring, vector_distances

retrieval = vt.evaluate.retrieval


def plain_measures(grades, all_grades, targets, k, *, beta=1.0, psb=False, most_relevant, own=False):
    """One query, from the grades of its list in order of rank and the grades of all that is relevant."""
    ideal = sorted(all_grades, reverse=True)
    total = len(ideal)
    found = [rank for rank, grade in enumerate(grades, 1) if grade > 0]

    def hits(depth):
        return sum(rank <= depth for rank in found)

    def dcg(listed):
        if psb:
            return sum(grade / (math.log2(rank) if rank > 1 else 1) for rank, grade in enumerate(listed, 1))
        return sum(grade / math.log2(rank + 1) for rank, grade in enumerate(listed, 1))

    precision, recall = hits(k) / k, hits(k) / total
    f = (1 + beta**2) * precision * recall / (beta**2 * precision + recall) if hits(k) else 0
    window = min(4 * total, 2 * most_relevant)
    average_rank = (sum(r for r in found if r <= window) + 1.25 * window * (total - hits(window))) / total
    with_query = [1, *grades] if own and grades else grades
    size = total + own
    others = targets - total
    return {
        "nearest_neighbor": 1 in found,
        "second_neighbor": 2 in found,
        "first_tier": hits(total) / total,
        "second_tier": hits(2 * total) / total,
        "last_place": 0 if len(found) < total else 1 - (found[-1] - total) / others if others else 1,
        "average_precision": sum(hits(rank) / rank for rank in found) / total,
        "reciprocal_rank": 1 / found[0] if found else 0,
        "average_dynamic_recall": sum(sum(g >= ideal[i - 1] for g in grades[:i]) / i for i in range(1, total + 1))
        / total,
        "cg": sum(grades),
        "dcg": dcg(grades),
        "ndcg": dcg(grades) / dcg(ideal),
        "bulls_eye": sum(grade > 0 for grade in with_query[: 2 * size]) / size,
        "anmrr": (average_rank - 0.5 * (1 + total)) / (1.25 * window - 0.5 * (1 + total)),
        f"average_precision@{k}": sum(hits(rank) / rank for rank in found if rank <= k) / total,
        f"precision@{k}": precision,
        f"recall@{k}": recall,
        f"f_measure@{k}": f,
        f"e_measure@{k}": 1 - f,
        f"fallout@{k}": sum(grade == 0 for grade in grades[:k]) / others if others else 0,
        f"cg@{k}": sum(grades[:k]),
        f"dcg@{k}": dcg(grades[:k]),
        f"ndcg@{k}": dcg(grades[:k]) / dcg(ideal[:k]),
    }


def plain_order(entries, ties):
    """The grades of (distance, grade, column, id) entries in order of rank."""
    if ties == "id":
        entries = sorted(entries, key=lambda entry: entry[3], reverse=True)
    tie_key = {"worst": lambda e: e[1], "best": lambda e: -e[1], "column": lambda e: e[2], "id": lambda e: 0}[ties]
    return [entry[1] for entry in sorted(entries, key=lambda entry: (entry[0], tie_key(entry)))]


def assert_same(result, expected, skip=()):
    for name in next(iter(expected.values())):
        if name.partition("@")[0] not in skip:
            wanted = {query: float(values[name]) for query, values in expected.items()}
            assert result.per_item(name) == pytest.approx(wanted, abs=1e-12), name


TIES = st.sampled_from(["worst", "best", "column", "id"])


@settings(max_examples=250)
@given(st.data(), TIES, st.booleans(), st.booleans(), st.integers(1, 25), st.none() | st.integers(1, 12))
def test_matrices_equal_the_plain_implementation(data, ties, square, psb, k, depth):
    labels = data.draw(st.lists(st.integers(0, 3), min_size=2, max_size=20))
    asking = labels if square else data.draw(st.lists(st.integers(0, 4), min_size=1, max_size=6))
    rng = np.random.default_rng(data.draw(st.integers(0, 999)))
    values = data.draw(st.sampled_from([[0, 1], [-np.inf, -0.0, 0, 1, np.inf], range(7), range(1000)]))
    distances = rng.choice(list(values), (len(asking), len(labels))).astype(data.draw(st.sampled_from(["f4", "f8"])))
    if square:
        np.fill_diagonal(distances, data.draw(st.sampled_from([-np.inf, np.inf])))
    counts = [labels.count(label) - square for label in asking]
    expected = {}
    for query, label in enumerate(asking):
        if counts[query] and not (psb and labels.count(label) <= 2):
            others = [t for t in range(len(labels)) if not (square and t == query)]
            grades = plain_order([(distances[query, t], int(labels[t] == label), t, str(t)) for t in others], ties)
            expected[str(query)] = plain_measures(
                grades[:depth],
                [1] * counts[query],
                len(others),
                k,
                beta=2,
                psb=psb,
                most_relevant=max(counts),
                own=square,
            )
    assume(expected)
    run = vt.Similarities(-distances) if data.draw(st.booleans()) else vt.Distances(distances)
    options = {"ties": ties, "depth": depth, "beta": 2, "convention": "psb" if psb else "standard"}
    with pytest.MonkeyPatch.context() as patch:
        if data.draw(st.booleans()):  # the ways of a large run: several blocks
            patch.setattr(matrix_runs, "_CACHED_VALUES", 1)
            patch.setattr(matrix_runs, "MOST_VALUES", 3 * len(labels))
            patch.setattr(ranks, "_CACHED_COMPARISONS", 2 * len(labels))
        for limit in ("_COUNTING_BEATS_SORTING", "_COUNTING_BEATS_STABLE_SORTING"):
            patch.setattr(ranks, limit, data.draw(st.sampled_from([0, 99])))
        assert_same(retrieval(run, labels, queries=None if square else asking, **options), expected)


@settings(max_examples=100)
@given(data=st.data(), ties=TIES, k=st.integers(1, 15))
def test_graded_lists_equal_the_plain_implementation(tmp_path_factory, data, ties, k):
    targets = st.sampled_from([f"d{number}" for number in range(12)])
    judged = st.dictionaries(targets, st.integers(-1, 3), min_size=1).filter(lambda grades: max(grades.values()) > 0)
    qrels = dict(zip("abc", data.draw(st.lists(judged, min_size=1, max_size=3)), strict=False))
    run = {query: data.draw(st.dictionaries(targets, st.integers(0, 3))) for query in qrels}
    assume(any(run.values()))
    folder = tmp_path_factory.mktemp("graded")
    (folder / "truth").write_text("".join(f"{q} 0 {t} {g}\n" for q in qrels for t, g in qrels[q].items()))
    (folder / "run").write_text("".join(f"{q} Q0 {t} 1 {s} mine\n" for q in run for t, s in run[q].items()))
    relevant = {query: [grade for grade in grades.values() if grade > 0] for query, grades in qrels.items()}
    expected = {}
    for query, scores in run.items():
        entries = [(-s, max(0, qrels[query].get(t, 0)), column, t) for column, (t, s) in enumerate(scores.items())]
        most = max(map(len, relevant.values()))
        expected[query] = plain_measures(plain_order(entries, ties), relevant[query], 99, k, most_relevant=most)
    assert_same(retrieval(folder / "run", folder / "truth", ties=ties), expected, skip=("last_place", "fallout"))


def test_the_papers_binary_list_worked_out(write):
    result = retrieval(write("table1.txt", "1.obj 110010 6 3\n"))
    dcg = 1 + 1 / math.log2(3) + 1 / math.log2(6)
    worked = {
        "nearest_neighbor": 1,
        "second_neighbor": 1,
        "first_tier": 2 / 3,
        "second_tier": 1,
        "last_place": 1 - (5 - 3) / (6 - 3),
        "average_precision": (1 + 1 + 3 / 5) / 3,
        "average_dynamic_recall": (1 + 1 + 2 / 3) / 3,
        "cg": 3,
        "dcg": dcg,
        "ndcg": dcg / (1 + 1 / math.log2(3) + 1 / 2),
        "anmrr": (8 / 3 - 2) / (1.25 * 6 - 2),
        "fallout@4": 2 / 3,
        "f_measure@4": 2 * (1 / 2) * (2 / 3) / (1 / 2 + 2 / 3),
        "e_measure@4": 3 / 7,
    }
    assert {name: result.score(name) for name in worked} == pytest.approx(worked)


def test_dynamic_recall_worked_out_with_grades(write):
    qrels = write("qrels", "q 0 a 2\nq 0 b 2\nq 0 c 1\nq 0 x 0\n")
    run = write("run", "q Q0 c 1 4 t\nq Q0 a 2 3 t\nq Q0 x 3 2 t\nq Q0 b 4 1 t\n")
    # The ideal grades are 2, 2, 1. The top 1 has no 2; the top 2 has one; the top 3 has two of at least 1.
    assert retrieval(run, qrels).score("average_dynamic_recall") == pytest.approx((0 + 1 / 2 + 2 / 3) / 3)


def test_bulls_eye_worked_out():
    places = np.array([0, 10, 1, 2, 3, 4.0])
    result = retrieval(vt.Distances(abs(places - places[:, None])), list("aabbcc"))
    # The four nearest to each `a`, itself included, miss the other `a`.
    assert list(result.per_item("bulls_eye").values()) == [0.5, 0.5, 1, 1, 1, 1]


def test_float64_keeps_its_precision():
    result = retrieval(vt.Distances([[1, 1 + 1e-9, 2]]), list("abb"), queries=["a"])
    assert result.score("nearest_neighbor") == 1
    assert not result.notes


@pytest.mark.parametrize("length", [63, 64, 65, 128, 200])
def test_ties_by_column_hold_across_words_of_bits(length):
    """Against a stable sort."""
    distances, labels = np.random.default_rng(length).integers(3, size=(length, length)), np.arange(length) % 30
    np.fill_diagonal(distances, -1)
    hits = labels[np.argsort(distances, kind="stable")[:, 1:]] == labels[:, None]
    expected = (hits * hits.cumsum(axis=1) / np.arange(1, length)).sum(axis=1) / hits.sum(axis=1)
    result = retrieval(vt.Distances(distances), labels, ties="column")
    assert list(result.per_item("average_precision").values()) == pytest.approx(expected)


@pytest.mark.parametrize("form", ["lists", "matrix with qrels", "matrix", "function"])
@pytest.mark.parametrize(("near", "far"), [(1, 1 + 1e-9), (1e39, 1e40)])
def test_trec_scores_tie_as_float32(write, form, near, far):
    """pytrec_eval 0.5 gives 0.5: the scores are equal as float32, and then the greater id comes first."""
    qrels, truth = write("qrels", "q 0 a 1\n"), {"a": "x", "b": "y", "c": "y"}
    scores = {"a": near, "b": far, "c": np.inf}
    matrix = vt.Distances([[near, far, np.inf]], ids=list(scores), query_ids=["q"])
    items = vt.Dataset([vt.Item(name, label=label) for name, label in truth.items()])
    asking = {"queries": vt.Dataset([vt.Item("q", label="x")]), "input": lambda item: item.id}
    run, against, options = {
        "lists": (write("run", f"q Q0 a 1 {-near!r} t\nq Q0 b 2 {-far!r} t\n"), qrels, {}),
        "matrix with qrels": (matrix, qrels, {}),
        "matrix": (matrix, truth, {"queries": {"q": "x"}}),
        "function": (lambda query, target: scores[target], items, asking),
    }[form]
    rank = 3 if near > 1 and form != "lists" else 2  # beyond float32, they tie with infinity too
    assert retrieval(run, against, convention="trec", **options).score("reciprocal_rank") == 1 / rank
    assert retrieval(run, against, ties="id", **options).score("reciprocal_rank") == 1


def test_average_precision_at_a_cut_off_can_be_gated():
    """The hits are at ranks 1 and 3, of three relevant targets."""
    result = retrieval(vt.Distances([range(9)]), list("ababbabbb"), queries=["a"])
    vt.assert_at_least(result, "average_precision@3", (1 + 2 / 3) / 3 - 1e-9)
    with pytest.raises(AssertionError, match="average_precision@3"):
        vt.assert_at_least(result, "average_precision@3", 0.56)


def test_hits_at_each_rank_worked_out():
    # The two nearest to each item are: ab, ab, bb for the `a`s, and aa, ba, ba for the `b`s.
    places = np.array([0, 1, 4.5, 2.5, 7, 9])[:, None]
    result = retrieval({"line": vt.Embeddings(places)}, list("aaabbb"))
    assert result.details["hits_at_each_rank"] == {"line": [4, 0]}
    table = next(view for view in result.views if view.title == "Hits at each rank")
    assert (table.columns, table.rows) == (["algorithm", "queries", "1", "2", "total"], [["line", 6, 4, 0, 4]])


def test_the_query_is_removed_by_index_and_not_by_distance():
    twins = np.array([[0, 0, 5, 6], [0, 0, 5, 6], [5, 5, 0, 1], [6, 6, 1, 0]])
    assert retrieval(vt.Distances(twins), list("aabb")).score("average_precision") == 1
    assert retrieval(vt.Distances(twins), list("abab")).score("nearest_neighbor") == 0


def test_ties_count_against_the_run_and_are_told():
    run, truth = vt.Distances([[1, 1, 1, 2]]), {"queries": ["a"]}
    scores = {
        t: retrieval(run, list("babb"), ties=t, **truth).score("reciprocal_rank") for t in (None, "column", "best")
    }
    assert scores == {None: 1 / 3, "column": 1 / 2, "best": 1}
    assert "between 0.333 and 1.000" in retrieval(run, list("babb"), **truth).notes[0]


@pytest.mark.parametrize("ties", ["worst", "best", "column"])
def test_a_constant_run_fails_any_gate(ties):
    result = retrieval(vt.Distances(1 - np.eye(6)), list("aaabbb"), ties=ties)
    with pytest.raises(AssertionError, match="same distance"):
        vt.assert_at_least(result, "average_precision", 0.01)


def test_psb_keeps_small_classes_and_class_minus_one_as_targets_only():
    labels = ["a", "a", "a", "two", "two", "one", -1, -1, -1]
    places = np.array([0, 2, 3, 1, 20, 30, 40, 41, 42.0])
    result = retrieval(vt.Distances(abs(places - places[:, None])), labels, convention="psb")
    assert result.per_item("nearest_neighbor") == {"0": 0, "1": 1, "2": 1}
    assert sorted(map(len, result.details["queries"].values())) == [1, 5]


def test_a_query_with_nothing_relevant_is_reported_and_under_trec_scores_zero():
    run, labels = vt.Distances([[0, 1, 2], [1, 0, 2], [2, 1, 0]]), list("aab")
    usual, trec = retrieval(run, labels), retrieval(run, labels, convention="trec")
    assert (usual.score("average_precision"), trec.score("average_precision")) == (1, 2 / 3)
    assert usual.notes == ("1 query left out, as nothing is relevant: '2'.",)
    assert "1 query scored zero" in trec.notes[0]
    for name, metric in trec.metrics.items():
        if name != "fallout@k":
            assert trec.per_item(name.replace("@k", "@2"))["2"] == metric.worst


@pytest.mark.parametrize("name", ["average_precision", "precision@3"])
@pytest.mark.parametrize(("statistic", "plain"), [("mean", np.mean), ("minimum", min), ("maximum", max)])
def test_statistics_over_queries_and_classes(name, statistic, plain, tmp_path):
    labels = list("aaaaaabbbcc")
    run = vt.Embeddings(np.random.default_rng(1).normal(size=(11, 3)))
    values = list(retrieval(run, labels).per_item(name).values())
    means = [np.mean(values[:6]), np.mean(values[6:9]), np.mean(values[9:])]
    assert retrieval(run, labels, statistic=statistic).score(name) == pytest.approx(plain(values))
    retrieval(run, labels, over="classes", statistic=statistic).save(tmp_path / "result.json")
    loaded = vt.load_result(tmp_path / "result.json")
    assert loaded.score(name) == pytest.approx(plain(means))
    assert loaded.score(name, label="b") == pytest.approx(means[1])


@pytest.mark.parametrize("distance", ["euclidean", "cosine", "dot"])
@pytest.mark.parametrize("large", [False, True])
def test_embeddings_equal_the_matrix_that_scipy_makes(distance, large, monkeypatch):
    from scipy.spatial.distance import cdist

    if large:
        monkeypatch.setattr(vector_distances, "_HELD_VALUES", 0)
        monkeypatch.setattr(vector_distances, "_TILE_VALUES", 35)
    rng = np.random.default_rng(0)
    targets, queries, labels = rng.normal(size=(60, 5)), rng.normal(size=(9, 5)), rng.integers(4, size=69)
    matrix = -queries @ targets.T if distance == "dot" else cdist(queries, targets, distance)
    ours = retrieval(vt.Embeddings(targets, queries=queries, distance=distance), labels[9:], queries=labels[:9])
    assert ours.per_item("dcg") == retrieval(vt.Distances(matrix), labels[9:], queries=labels[:9]).per_item("dcg")


@pytest.mark.parametrize("kind", ["far from the origin", "binary codes", "duplicates"])
def test_rounding_makes_and_breaks_no_ties_between_embeddings(kind):
    from scipy.spatial.distance import cdist

    rng = np.random.default_rng(0)
    vectors = {
        "far from the origin": rng.normal(size=(67, 8)) + 1e9,
        "binary codes": rng.integers(2, size=(67, 8)).astype(bool),
        "duplicates": rng.normal(size=(5, 131))[rng.integers(5, size=67)],
    }[kind]
    labels = rng.integers(4, size=67)
    expected = retrieval(vt.Distances(cdist(vectors, vectors)), labels).per_item("dcg")
    assert retrieval(vt.Embeddings(vectors), labels).per_item("dcg") == expected


def test_a_huge_run_keeps_its_first_ranks_and_refuses_cutoffs_beyond_them(monkeypatch):
    run, labels = vt.Embeddings(np.random.default_rng(0).normal(size=(90, 4))), np.arange(90) % 2
    whole = retrieval(run, labels)
    monkeypatch.setattr(scoring, "_MOST_KEPT_RANKS", 1)
    monkeypatch.setattr(scoring, "_FEWEST_KEPT_RANKS", 10)
    lean = retrieval(run, labels)
    for name in ("average_precision", "last_place", "precision@10", "ndcg@10"):
        assert lean.per_item(name) == whole.per_item(name)
    with pytest.raises(vt.InputError, match=r"recall@80 lies beyond.*at most"):
        lean.score("recall@80")
