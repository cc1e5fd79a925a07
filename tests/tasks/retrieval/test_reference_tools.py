"""Real runs against the scores that psbtable, trec_eval, pytrec_eval, ranx and the SHREC organizers' code gave."""

import csv
import re
from collections import defaultdict

import numpy as np
import pytest

import visiontest as vt

OURS = {
    "map": "average_precision",
    "Rprec": "first_tier",
    "recip_rank": "reciprocal_rank",
    "ndcg": "ndcg",
    "num_rel_ret": "cg",
    "NN": "nearest_neighbor",
    "FT": "first_tier",
    "ST": "second_tier",
    "E32": "f_measure@32",
    "DCG": "ndcg",
}
AT_CUTOFF = {
    "P": "precision",
    "recall": "recall",
    "ndcg_cut": "ndcg",
    "f1": "f_measure",
    "map_cut": "average_precision",
}
PSB_RUNS = [(run, level) for run in ("formulaA", "shapedist") for level in ("base", "coarse1")]


def our_name(measure):
    name, _, cutoff = measure.rpartition("_")
    return f"{AT_CUTOFF[name]}@{cutoff}" if name in AT_CUTOFF and cutoff.isdigit() else OURS.get(measure)


def assert_equals_peer(result, theirs, tolerance, *, at_least):
    compared = {measure: value for measure, value in theirs.items() if our_name(measure)}
    assert len(compared) >= at_least
    assert {measure: result.score(our_name(measure)) for measure in compared} == pytest.approx(compared, abs=tolerance)


def precision_recall(result):
    (curve,) = result.views[0].series
    return {f"iprec_at_recall_{recall:.2f}": precision for recall, precision in zip(curve.x, curve.y, strict=True)}


@pytest.fixture(scope="module")
def files(reference_data):
    return reference_data("retrieval")


@pytest.fixture(scope="module")
def expected(files):
    table = defaultdict(dict)
    with (files / "expected.csv").open() as lines:
        for row in csv.DictReader(lines):
            table[row["file"], row["peer"]][row["measure"]] = float(row["value"])
    return dict(table)


def psb_case(files, run, level):
    """The run, its truth, and the expected values' key. The coarse file lists the models in another order."""
    matrix = files / f"psb/{run}_test.matrix"
    if level == "base":
        return matrix, files / "psb/test.cla", f"psb/{matrix.name}+psb/test.cla"
    named = vt.Distances(matrix, ids=files / "psb/test.cla")
    return named, files / "psb/coarse1Test.cla", f"psb/{matrix.name}(reordered by id)+psb/coarse1Test.cla"


@pytest.mark.parametrize(("run", "level"), PSB_RUNS)
@pytest.mark.parametrize(("over", "ending"), [("queries", "_micro"), ("classes", "_macro")])
def test_equals_psbtable(files, expected, run, level, over, ending):
    matrix, truth, key = psb_case(files, run, level)
    theirs = {name.removesuffix(ending): value for name, value in expected[key, "psbtable"].items()}
    assert_equals_peer(vt.evaluate.retrieval(matrix, truth, convention="psb", over=over), theirs, 1e-5, at_least=5)


@pytest.mark.parametrize("run", ["formulaA", "shapedist"])
def test_equals_psbtable_for_each_model_and_class(files, run):
    result = vt.evaluate.retrieval(*psb_case(files, run, "base")[:2], convention="psb")
    with (files / f"psb/detail/{run}_test_per_model.csv").open() as lines:
        models = list(csv.DictReader(lines))
    with (files / f"psb/detail/{run}_test_per_class.csv").open() as lines:
        classes = list(csv.DictReader(lines))
    for column in ("NN", "FT", "ST", "E32", "DCG"):
        assert result.per_item(OURS[column]) == pytest.approx({m["id"]: float(m[column]) for m in models}, abs=1e-5)
    for row in classes[::9]:
        label = row["class"].rpartition("___")[2]
        assert result.score("first_tier", label=label) == pytest.approx(float(row["FT"]), abs=1e-5)
    table = next(view for view in result.views if view.title == "Scores by class")
    shown = {row[0]: row[table.columns.index("ndcg")] for row in table.rows}
    assert shown == pytest.approx({row["class"].rpartition("___")[2]: float(row["DCG"]) for row in classes}, abs=1e-5)


@pytest.mark.parametrize(("run", "level"), PSB_RUNS)
def test_psb_runs_equal_pytrec_eval_and_ranx(files, expected, run, level):
    matrix, truth, key = psb_case(files, run, level)
    result = vt.evaluate.retrieval(matrix, truth, row_order="position", ties="column")
    assert_equals_peer(result, expected[key, "pytrec_eval"], 1e-6, at_least=9)
    assert_equals_peer(result, expected[key, "ranx"], 1e-6, at_least=10)


def test_the_psb_dataset_scores_all_levels_from_one_matrix(files, expected, real_data):
    for level in ("base", "coarse1"):
        models = vt.datasets.psb(real_data("psb"), level=level)
        result = vt.evaluate.retrieval(files / "psb/shapedist_test.matrix", models, level="all", convention="psb")
        for scored in ("base", "coarse1"):
            theirs = expected[psb_case(files, "shapedist", scored)[2], "psbtable"]
            assert result.score("first_tier", level=scored) == pytest.approx(theirs["FT_micro"], abs=1e-5)
        assert (len(models), len(models.classes)) == (907, {"base": 92, "coarse1": 38}[level])


def shrec21(files, run, track, **options):
    folder = files / "shrec21_ch"
    return vt.evaluate.retrieval(
        folder / run, folder / f"dataset{track}.cla", queries=folder / f"query{track}.cla", **options
    )


@pytest.mark.parametrize(
    ("run", "track"),
    [
        ("RVN.run4.txt", "Culture"),
        ("SE3D.run1.txt", "Culture"),
        ("MVCNN.run1.txt", "Culture"),
        ("shape_NPC.run1.txt", "Shape"),
    ],
)
def test_shrec21_submissions(files, expected, run, track):
    result = shrec21(files, run, track, row_order="id", ties="column")
    key = f"shrec21_ch/{run}+query{track}.cla+dataset{track}.cla"
    peers = [peer for file, peer in expected if file == key]
    assert len(peers) >= 2
    for peer in peers:
        assert_equals_peer(result, expected[key, peer], 1e-6, at_least=3)
    assert not result.flags


def test_a_submission_with_ties_scores_by_column_order_only_when_asked(files, expected):
    theirs = expected["shrec21_ch/MVCNN.run1.txt+queryCulture.cla+datasetCulture.cla", "pytrec_eval"]
    folder = files / "shrec21_ch"
    matrix = np.loadtxt(folder / "MVCNN.run1.txt")
    mirrored = vt.Distances(matrix[:, ::-1], ids=range(447, -1, -1))
    truth = {"queries": folder / "queryCulture.cla", "row_order": "id"}
    last_first = vt.evaluate.retrieval(mirrored, folder / "datasetCulture.cla", ties="column", **truth)
    ending = "_ties_last_column_first"
    assert_equals_peer(
        last_first, {m.removesuffix(ending): v for m, v in theirs.items() if ending in m}, 1e-6, at_least=9
    )
    usual = shrec21(files, "MVCNN.run1.txt", "Culture", row_order="id")
    either_way = vt.evaluate.retrieval(mirrored, folder / "datasetCulture.cla", **truth)
    assert either_way.per_item("average_precision") == usual.per_item("average_precision")
    (spread,) = usual.details["ties"].values()
    assert spread["worst"] <= theirs["map"] < theirs[f"map{ending}"] <= spread["best"]
    assert any("Ties matter" in note for note in usual.notes)


def test_an_unsettled_row_order_is_asked_for(files):
    with pytest.raises(vt.InputError, match=r"row_order='position'.*row_order='id'"):
        shrec21(files, "shape_NPC.run1.txt", "Shape")
    mixed_up = shrec21(files, "shape_NPC.run1.txt", "Shape", row_order="position")
    assert mixed_up.score("average_precision") == pytest.approx(0.17, abs=0.01)


def test_shrec17_lists(files, expected):
    folder = files / "shrec17_rgbd"
    result = vt.evaluate.retrieval(folder / "runs", folder / "targets.csv", queries=folder / "queries.csv", depth=1000)
    for path in (folder / "runs").iterdir():
        key, one = f"shrec17_rgbd/runs/{path.name}(first 1000 lines in file order)", result.select(item=path.name)
        theirs, length = expected[key, "pytrec_eval"], min(1000, len(path.read_text().split()) // 2)
        whole = {
            f"{name}_{length}": theirs[of] for name, of in (("P", "set_P"), ("recall", "set_recall"), ("f1", "set_F"))
        }
        assert_equals_peer(one, theirs | whole, 1e-6, at_least=6)
        assert_equals_peer(one, expected[key, "shrec17_track_tool"], 1e-6, at_least=1)
    assert any(re.search(r"empty list.*1,2\d\d queries", note) for note in result.notes)


def trec_eval_output(path):
    table = defaultdict(dict)
    for measure, query, value in map(str.split, path.read_text().splitlines()):
        if our_name(measure) and measure != "num_rel_ret":
            table[query][measure] = float(value)
    return table


@pytest.mark.parametrize(
    ("run", "qrels", "output"),
    [
        ("results.test", "qrels.test", "out.test.aq"),
        ("results.test", "qrels.test.with-comments", "out.test.aq"),
        ("results.trunc", "qrels.test", "out.test.aqc"),
    ],
)
def test_equals_trec_eval(files, run, qrels, output):
    result = vt.evaluate.retrieval(files / "trec" / run, files / "trec" / qrels, convention="trec")
    for query, theirs in trec_eval_output(files / "trec" / output).items():
        # trec_eval prints four decimals.
        assert_equals_peer(result if query == "all" else result.select(item=query), theirs, 5.1e-5, at_least=30)


def test_graded_ndcg_equals_trec_eval(files):
    result = vt.evaluate.retrieval(files / "trec/results.test", files / "trec/qrels.rel_level", convention="trec")
    for query, theirs in trec_eval_output(files / "trec/out.test.aql").items():
        graded = {measure: value for measure, value in theirs.items() if "ndcg" in measure}
        assert_equals_peer(result if query == "all" else result.select(item=query), graded, 5.1e-5, at_least=10)


@pytest.mark.parametrize(("run", "level"), PSB_RUNS)
def test_the_precision_recall_curve_equals_pytrec_eval(files, expected, run, level):
    matrix, truth, key = psb_case(files, run, level)
    curve = precision_recall(
        vt.evaluate.retrieval(matrix, truth, row_order="position", convention="trec", ties="column")
    )
    theirs = {measure: value for measure, value in expected[key, "pytrec_eval"].items() if measure in curve}
    assert len(theirs) == 11
    assert {measure: curve[measure] for measure in theirs} == pytest.approx(theirs, abs=1e-6)
