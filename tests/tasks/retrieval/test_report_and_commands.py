"""The views of a retrieval result, and the `retrieval` and `template` commands."""

import base64
import io
import sys
import zipfile

import numpy as np
import pytest
from PIL import Image

import visiontest as vt
from visiontest.cli import main
from visiontest.report.leaderboard import leaderboard
from visiontest.report.page import write_page
from visiontest.tasks.retrieval.formats.templates import TEMPLATES

retrieval = vt.evaluate.retrieval


def views_of(result):
    return {view.title: view for view in result.views}


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["visiontest", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, "".join(capsys.readouterr())

    return run


def test_curves_by_rank_equal_the_measures_at_those_cutoffs():
    rng = np.random.default_rng(0)
    runs = {name: vt.Embeddings(rng.normal(size=(50, 3))) for name in ("one", "two")}
    result = retrieval(runs, rng.integers(4, size=50), beta=2)
    for title in ("Precision", "Recall", "F-measure", "E-measure"):
        series = views_of(result)[f"{title} by rank"].series
        assert [(line.name, line.x[0], line.x[-1]) for line in series] == [("one", 1, 49), ("two", 1, 49)]
        name = title.lower().replace("-", "_")
        assert series[1].y == pytest.approx([result.score(f"{name}@{k:.0f}", algorithm="two") for k in series[1].x])


def test_the_views_of_the_sample_run_worked_out(sample):
    views = views_of(retrieval(sample("csv"), sample("labels")))
    # Three queries find their second target at rank 3, and one of those its first at rank 2.
    assert views["Precision and recall"].series[0].y == pytest.approx([17 / 18] * 11 + [5 / 6] * 10)
    scatter = views["Relevance"].series[0]
    assert [rank for rank, name in zip(scatter.x, scatter.labels, strict=True) if name == "3.obj"] == [2, 3]
    worst = views["Ranked lists, worst first"].rows[0]
    assert worst[1:5] == ["3.obj (chair)", pytest.approx(7 / 12), "✗ 4.obj (table)", "✓ 2.obj (chair)"]
    scalars = views["Mean, minimum and maximum"].rows[0]
    assert scalars[2:] == pytest.approx([7 / 8, 7 / 12, 1, 7 / 8, 29 / 36, 17 / 18])
    tiers = np.array(Image.open(io.BytesIO(base64.b64decode(views["Tier image"].rows[0].pictures[0].data))))
    second, first, nearest, own_class, nothing = [86, 180, 233], [213, 94, 0], [0] * 3, [226] * 3, [255] * 3
    assert tiers[250, 50::100].tolist() == [second, first, own_class, nearest, nothing, second]


@pytest.mark.parametrize(("run", "truth"), [("brl", None), ("trec", "qrels"), ("trec", "cla"), ("fprl", "labels")])
def test_every_kind_of_run_has_views_that_survive_saving(sample, run, truth, tmp_path):
    retrieval(sample(run), truth and sample(truth)).save(tmp_path / "result.json")
    loaded = vt.load_result(tmp_path / "result.json")
    assert loaded.score("precision@2") == 0.75
    assert views_of(loaded)["Ranked lists, worst first"].rows[0][3][0] == "✗"


@pytest.mark.slow
def test_levels_that_score_different_queries_make_a_page(write, tmp_path):
    truth = write("truth.csv", "id,label,group\n1,<b>,x\n2,<b>,x\n3,c,x\n4,d,y\n5,d,y\n")
    result = retrieval(vt.Embeddings(np.arange(5.0)[:, None] ** 2), truth, level="all")
    write_page([result], tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "1 query left out at level label" in page
    assert "&lt;b&gt;" in page


def test_the_template_command_prints_each_sample(command):
    assert command("template", "BRL") == (0, TEMPLATES["brl"].text)
    assert [line.split()[0] for line in command("template")[1].splitlines()] == list(TEMPLATES)
    status, output = command("template", "qrel")
    assert (status, "Did you mean 'qrels'" in output) == (2, True)


def test_the_retrieval_command_prints_scores(command, sample):
    status, output = command("retrieval", sample("matrix"), sample("trec"), "--truth", sample("cla"))
    assert (status, output.splitlines()[1].split()) == (0, ["average_precision", "0.875000", "0.875000"])
    options = ["--level", "1", "--class", "chair", "--depth", "4", "--measure", "recall@9"]
    output = command("retrieval", sample("matrix"), "--truth", sample("cla"), *options)[1]
    assert output.splitlines()[1].split() == ["recall@9", "0.800000"]


def test_the_retrieval_command_takes_vectors_similarities_and_a_folder(command, write, tmp_path):
    for name in ("a/1", "a/2", "b/3", "b/4"):
        Image.new("L", (4, 4)).save(write(f"images/{name}.png", b""))
    truth = ["--truth", tmp_path / "images", "--measure", "ndcg"]
    vectors = write("vectors.txt", "1 0\n9 1\n0 1\n1 9\n")
    assert command("retrieval", vectors, "--embeddings", "cosine", *truth)[1].split()[-1] == "1.000000"
    alike = write("alike.txt", "9 8 1 2\n8 9 2 1\n1 2 9 8\n2 1 8 9\n")
    assert command("retrieval", alike, "--similarities", *truth)[1].split()[-1] == "1.000000"
    status, output = command("retrieval", alike, *truth)
    assert (status, "looks like similarities" in output) == (2, True)
    status, output = command("retrieval", write("flat.txt", "1 1 1 1\n" * 4), *truth)
    assert (status, "Flagged" in output) == (1, True)


@pytest.mark.slow
def test_the_retrieval_command_writes_a_page_an_archive_and_a_result(command, sample, tmp_path):
    page, archive, saved = tmp_path / "page.html", tmp_path / "all.zip", tmp_path / "result.json"
    assert command("retrieval", sample("brl"), "--html", page, "--export", archive, "--save", saved)[0] == 0
    assert "E-measure by rank" in page.read_text(encoding="utf-8")
    with zipfile.ZipFile(archive) as files:
        assert "0.875" in files.read("retrieval/scores.csv").decode()
    assert vt.load_result(saved).score("first_tier") == 0.75


def test_a_truth_of_one_class_is_flagged(command, write):
    vectors = write("vectors.txt", "1 0\n9 1\n0 1\n1 9\n")
    truth = write("truth.csv", "id,label,group\n1,a,x\n2,a,x\n3,b,x\n4,b,x\n")
    result = retrieval(vt.Embeddings(vectors, distance="cosine"), truth, level="all")
    vt.assert_at_least(result.select(level="label"), "average_precision", 1)
    with pytest.raises(AssertionError, match="any ranking is right"):
        vt.assert_at_least(result.select(level="group"), "average_precision", 1)
    status, output = command("retrieval", vectors, "--embeddings", "cosine", "--truth", truth, "--level", "group")
    assert (status, "any ranking is right" in output) == (1, True)


def test_the_leaderboard_keeps_levels_apart(write):
    truth = write("truth.csv", "id,label,group\n1,a,x\n2,a,x\n3,b,x\n4,b,x\n5,c,y\n6,c,y\n")
    board = leaderboard(retrieval(vt.Embeddings(np.arange(6.0)[:, None] ** 2), truth, level="all"))
    assert (list(board.axes), len(board.rows)) == (["level"], 2)


def test_the_retrieval_command_says_what_to_do_with_numpy_files(command, sample, tmp_path):
    np.save(tmp_path / "vectors.npy", np.eye(6, 4))
    np.savez(tmp_path / "both.npz", np.eye(6))
    for name, options, advice in [
        ("vectors.npy", [], "--embeddings"),
        ("both.npz", [], "as .npy"),
        ("both.npz", ["--embeddings", "dot"], "as .npy"),
    ]:
        status, output = command("retrieval", tmp_path / name, "--truth", sample("labels"), *options)
        assert (status, advice in output) == (2, True)
