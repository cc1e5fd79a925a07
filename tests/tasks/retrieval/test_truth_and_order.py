"""Which row is which item, levels and classes, and runs that do not fit their truth."""

import numpy as np
import pytest
from PIL import Image

import visiontest as vt

retrieval = vt.evaluate.retrieval

# By position the labels are a a a b b c; by id they are b a c a b a.
SHUFFLED = "PSB 1\n4 6\nthing 0 0\na thing 3\n10\n2\n4\nb thing 2\n5\n1\nc 0 1\n3\n"
BY_POSITION, BY_ID = ["10", "2", "4", "5", "1", "3"], ["1", "2", "3", "4", "5", "10"]
PLACE = {"10": 0, "2": 1, "4": 2.5, "5": 10, "1": 11, "3": 30}


def perfect(rows, columns=None):
    return np.array([[abs(PLACE[row] - PLACE[column]) for column in columns or rows] for row in rows], float)


@pytest.fixture
def shuffled(write):
    return write("truth.cla", SHUFFLED)


def test_where_position_and_id_differ_the_order_is_asked_for(shuffled):
    with pytest.raises(vt.InputError, match=r"truth\.cla.*row_order='position'.*row_order='id'"):
        retrieval(vt.Distances(perfect(BY_ID)), shuffled)
    for order, ids, other in (("position", BY_POSITION, "id"), ("id", BY_ID, "position")):
        assert retrieval(vt.Distances(perfect(ids)), shuffled, row_order=order).score("average_precision") == 1
        assert retrieval(vt.Distances(perfect(ids)), shuffled, row_order=other).score("average_precision") < 0.7


def test_names_or_the_psb_convention_settle_the_order(shuffled, write):
    pandas = pytest.importorskip("pandas")
    rows = "".join(f"m{i}.off {' '.join(map(str, row))}\n" for i, row in zip(BY_ID, perfect(BY_ID), strict=True))
    runs = {
        "ids": vt.Distances(perfect(BY_ID), ids=BY_ID),
        "a file of ids": vt.Distances(perfect(BY_ID), ids=write("ids.txt", "\n".join(BY_ID))),
        "both": vt.Distances(perfect(BY_POSITION[::-1], BY_ID), ids=BY_ID, query_ids=BY_POSITION[::-1]),
        "frame": vt.Distances(pandas.DataFrame(perfect(BY_ID, BY_POSITION), BY_ID, BY_POSITION)),
        "named rows with a zero diagonal": write("rows.txt", rows),
        "vectors": vt.Embeddings([[PLACE[i]] for i in BY_ID], ids=BY_ID),
    }
    assert [cell.score for cell in retrieval(runs, shuffled).cells("average_precision")] == [1] * 6
    assert retrieval(vt.Distances(perfect(BY_POSITION)), shuffled, convention="psb").score("ndcg") == 1


def test_floating_point_lists_may_answer_a_few_queries(shuffled, write):
    result = retrieval(write("one.txt", "5.obj 1 9 20 7.5 0 10\n"), shuffled, row_order="id")
    assert result.per_item("average_precision") == {"5": 1}
    assert "one.txt answers 1 of the 6 possible queries." in result.notes


def test_levels_and_classes_of_a_hierarchy(shuffled):
    run = vt.Distances(perfect(BY_ID), ids=BY_ID)
    result = retrieval(run, shuffled, level="all")
    assert result.axes()["level"] == ["base", 1]
    assert result.curve("cg", over="level") == {"base": (3 * 2 + 2 * 1) / 5, 1: 4}
    assert result.mean(over="level").score("precision@2") == pytest.approx((0.8 + 1) / 2)
    assert retrieval(run, shuffled, classes="b").ids == ("5", "1")
    assert retrieval(run, shuffled, classes=["thing"], level=1).score("cg", label="thing") == 4
    with pytest.raises(vt.InputError, match="Did you mean 'thing'"):
        retrieval(run, shuffled, classes=["thnig"])
    with pytest.raises(vt.InputError, match=r"Unknown level.*'base', 1"):
        retrieval(run, shuffled, level=7)


def test_further_columns_of_a_table_are_levels(write):
    table = write("truth.csv", "id,kind,category\n1,x,a\n2,x,a\n3,y,a\n4,y,a\n5,z,b\n6,z,b\n")
    result = retrieval(vt.Embeddings(np.arange(6.0)[:, None]), table, level="all")
    assert result.curve("cg", over="level") == {"category": pytest.approx(14 / 6), "kind": 1}


def test_queries_and_targets_may_name_their_label_column_differently(write):
    targets = write("targets.csv", "id,category,subcategory\n1,7,x\n2,8,y\n")
    assert retrieval(vt.Distances([[2, 1]]), targets, queries=[8]).score("nearest_neighbor") == 1


@pytest.fixture
def princeton(write):
    write("psb/benchmark/classification/v1/base/test.cla", SHUFFLED)
    write("psb/benchmark/classification/v1/coarse1/coarse1Test.cla", "PSB 1\n2 6\ny 0 3\n3\n1\n5\nx 0 3\n2\n4\n10\n")
    mesh = write("psb/benchmark/db/0/m10/m10.off", "OFF\n")
    Image.new("L", (8, 6), 200).save(mesh.with_name("m10_thumb.jpg"))
    return mesh.parents[4]


def test_psb_aligns_its_levels_by_id_and_offers_thumbnails_and_meshes(princeton):
    models = vt.datasets.psb(princeton, level="coarse1")
    assert [(item.id, item.label) for item in models] == list(zip(BY_POSITION, "xxxyyy", strict=True))
    assert (models["10"].image.shape, models["10"].metadata["mesh"].name) == ((6, 8), "m10.off")
    assert not models["2"].has_image
    assert eval(models.expression_for("3")).label == "y"
    result = retrieval(vt.Distances(perfect(BY_POSITION)), models, level="all", classes=["a"])
    assert result.curve("average_precision", over="level") == {"coarse1": 1, "base": 1}
    assert len(next(view for view in result.views if "worst" in view.title).rows[0].pictures) == 6


def test_psb_names_what_is_missing(princeton, write):
    with pytest.raises(vt.MissingData, match=r"coarse2Test\.cla does not exist"):
        vt.datasets.psb(princeton, level="coarse2")
    with pytest.raises(vt.InputError, match="Did you mean 'coarse1'"):
        vt.datasets.psb(princeton, level="coarse_1")
    write("psb/benchmark/classification/v1/coarse2/coarse2Test.cla", "PSB 1\n1 1\ny 0 1\n3\n")
    with pytest.raises(vt.InputError, match="differ in the models"):
        vt.datasets.psb(princeton)


def test_a_named_matrix_is_scored_against_qrels(sample):
    assert retrieval(sample("csv"), sample("qrels")).score("average_precision") == pytest.approx(7 / 8)
    with pytest.raises(vt.InputError, match="does not name its rows and columns"):
        retrieval(sample("matrix"), sample("qrels"))


def test_embeddings_are_scored_against_qrels(write):
    qrels = write("qrels", "q 0 far 2\nq 0 near 1\nq 0 lost 1\n")
    run = vt.Embeddings([[9], [1], [2]], ids=["far", "near", "other"], queries=[[0]], query_ids=["q"])
    assert retrieval(run, qrels).score("dcg") == 1 + 2 / 2
    among_themselves = vt.Embeddings([[0], [9], [1], [2]], ids=["q", "far", "near", "other"])
    with pytest.raises(vt.InputError, match="the id 'far' is not in"):
        retrieval(among_themselves, qrels)


def test_a_query_that_the_qrels_lack_is_an_error_except_under_trec(write):
    run, qrels = write("run", "a Q0 x 1 2 t\nb Q0 x 1 2 t\n"), write("qrels", "a 0 x 1\nc 0 x 1\n")
    with pytest.raises(vt.InputError, match="run, line 2: the id 'b' is not in"):
        retrieval(run, qrels)
    result = retrieval(run, qrels, convention="trec")
    assert result.per_item("average_precision") == {"a": 1, "c": 0}
    assert any("not scored: 'b'" in note for note in result.notes)
    assert any("empty list" in note and "'c'" in note for note in result.notes)


GOOD = perfect(BY_POSITION)


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (vt.Distances(np.where(GOOD == 29, np.nan, GOOD)), "NaN in row 1, column 5"),
        (vt.Distances(GOOD[:5]), "5 queries and 6 targets.*6 and 6.*cut off"),
        (vt.Distances(GOOD[:5, :5]), "Use the truth that it was made for"),
        (vt.Distances(GOOD[0]), r"shape \(6,\)"),
        (vt.Distances([[1, 2], [3]]), "different lengths"),
        (vt.Distances(GOOD.astype(str)), "table of numbers"),
        (vt.Distances(np.ma.masked_equal(GOOD, 1)), "masked"),
        (vt.Distances(1 / (1 + GOOD)), r"looks like similarities.*vt\.Similarities"),
        (vt.Similarities(GOOD), r"looks like distances.*vt\.Distances"),
        (vt.Distances(GOOD, ids=[*BY_ID[:5], "010"]), "the id '010' is not in"),
        (vt.Distances(GOOD, ids=[*BY_ID[:5], "1"]), "the id '1' repeats"),
        (vt.Distances(GOOD, ids=BY_ID[:5]), "6 columns but 5 ids"),
        (vt.Embeddings([[1.0]] * 5 + [[np.inf]]), "infinite value in row 5"),
        (vt.Embeddings(GOOD[:, :1], distance="cosine"), "Row 0.*all zeros"),
        (vt.Embeddings(GOOD, queries=GOOD), "their labels, as queries="),
        (GOOD, "bare array"),
        (lambda a, b: 0, "needs items to run on"),
    ],
)
def test_a_bad_run_is_refused_with_its_cause(shuffled, run, message):
    with pytest.raises(vt.InputError, match=message):
        retrieval(run, shuffled, row_order="position")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ties": "random"}, "Unknown ties"),
        ({"convention": "PSB"}, "Unknown convention"),
        ({"row_order": "ids"}, "Did you mean 'id'"),
        ({"over": "class"}, "Did you mean 'classes'"),
        ({"statistic": "min"}, "Unknown statistic"),
        ({"depth": 0}, "depth=0"),
        ({"beta": float("nan")}, "beta=nan"),
        ({"classes": []}, "selects no query"),
        ({"level": []}, "selects no level"),
        ({"degradations": "jpeg"}, "finished run"),
        ({"input": "points"}, "input= is for distance functions"),
        ({"queries": list("zzzzzz")}, "none has a relevant target"),
        ({"queries": ["a", None]}, "Entry 1 of the query labels"),
        ({"queries": []}, "empty"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(vt.InputError, match=message):
        retrieval(vt.Distances(GOOD), list("aaabbc"), **options)


def test_similarities_without_a_diagonal_are_flagged_when_taken_for_distances():
    rng = np.random.default_rng(0)
    labels = np.arange(40) % 4
    similarities = (labels[:20, None] == labels) + rng.random((20, 40))
    with pytest.raises(AssertionError, match="later than by chance"):
        vt.assert_at_least(retrieval(vt.Distances(similarities), labels, queries=labels[:20]), "ndcg", 0.01)
    assert not retrieval(vt.Similarities(similarities), labels, queries=labels[:20]).flags
    assert not retrieval(vt.Distances(rng.random((20, 40))), labels, queries=labels[:20]).flags


def test_a_memory_mapped_matrix_is_read_and_left_as_it_was(tmp_path):
    np.save(tmp_path / "run.npy", np.zeros((6, 6)))
    for mode in ("c", "r+"):
        mapped = np.load(tmp_path / "run.npy", mmap_mode=mode)
        mapped[:] = GOOD
        assert retrieval(vt.Distances(mapped), list("aaabbc")).score("average_precision") == 1
        assert np.array_equal(mapped, GOOD)


def test_a_baseline_catches_a_worse_run_and_another_truth(tmp_path):
    def scored(matrix, targets="aaabbc"):
        return retrieval(vt.Distances(matrix), list(targets), queries=list("aaabb"))

    def gate(result, name):
        vt.save_baseline(scored(GOOD[:5]), tmp_path / name)
        vt.assert_no_regression(result, path=tmp_path / name)

    gate(scored(GOOD[:5] * 2), "same.json")
    with pytest.raises(AssertionError, match="average_precision"):
        gate(scored(GOOD[[0, 1, 3, 2, 4]]), "worse.json")
    with pytest.raises(AssertionError, match="not comparable"):
        gate(scored(GOOD[:5], "aaabbb"), "other.json")
