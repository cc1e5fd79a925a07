"""Expected tables are worked by hand, from the numbers in each test."""

import shutil
import subprocess

import numpy as np
import pytest
import toy

import visiontest as vt
from visiontest.report.export import export_results
from visiontest.report.leaderboard import leaderboard

METRICS = {"iou": vt.Metric(better="higher", bounds=(0, 1)), "error": vt.Metric(better="lower", unit="px")}
AWKWARD = ["[a]_b & 50% #1 {x} $y$ \\z ~^|<>", "*--`?` naïve Dollár ß ą ð", "中文 λ=2 σ 😀 Ж", "two\nlines\x1b <b>"]


def result_of(scores, flagged=None):
    builder = vt.ResultBuilder("demo", vt.datasets.from_arrays(ids=["a"], name="set"), METRICS, seed=0)
    for name, values in scores.items():
        for metric, value in zip(METRICS, values, strict=False):
            builder.add(metric, "a", value, algorithm=name)
    if flagged:
        builder.flag("strips", metrics=["iou"], where={"algorithm": flagged})
    return builder.build()


def rows(table):
    return [line.strip("| ").split(" | ") for line in table.markdown().splitlines() if line.startswith("| ")][2:]


def test_one_table_in_three_forms():
    table = result_of({"mine": (0.5, -1.25), "old": (0.75, 12)}).table(decimals={"error": 2})
    assert str(table).splitlines() == [
        "algorithm   IoU ↑  error (px) ↓",
        "mine        0.500        *−1.25",
        "old        *0.750         12.00",
        "Scores on set; 1 item. * marks the best.",
    ]
    assert rows(table) == [["mine", "0.500", "**−1.25**"], ["old", "**0.750**", "12.00"]]
    assert r"mine & 0.500 & \textbf{$-$1.25} \\" in table.latex()
    assert "<td><b>0.750</b></td>" in table._repr_html_()


def test_scores_that_look_the_same_are_equally_bold():
    table = result_of({"a": (0.7504,), "b": (0.7496,), "c": (0.7494,)}).table(percent=True, decimals=1)
    assert rows(table) == [["a", "**75.0**"], ["b", "**75.0**"], ["c", "74.9"]]
    assert table.columns == ["algorithm", "IoU (%) ↑"]


def test_neither_a_flagged_score_nor_a_lone_one_is_the_best():
    table = result_of({"cheat": (0.9, 1), "fair": (0.5,)}, flagged="cheat").table(decimals=1)
    assert rows(table) == [["cheat", "0.9 †", "1.0"], ["fair", "**0.5**"]]
    assert "† is flagged" in table.caption


def test_intervals_are_the_results_own():
    result = toy.run().select(level=0)
    low, high = result.interval("recognition_rate")
    assert rows(result.table("recognition_rate", intervals=True))[0][1] == rf"0.500 \[{low:.3f}, {high:.3f}\]"


@pytest.fixture(scope="module")
def swept():
    images = vt.datasets.from_arrays(np.random.default_rng(0).integers(0, 256, (4, 8, 8), np.uint8))
    value = {"value": vt.Metric(lambda output, case: output, better="higher")}
    return vt.evaluate.sweep(
        {"mean": np.mean, "spread": np.std},
        images,
        metrics=value,
        degradations=["jpeg", "brightness"],
        severities=[0, 1, 2],
    )


def test_clean_input_has_its_own_column_and_is_in_no_other(swept):
    table = swept.table(across="degradation", decimals=6)
    assert table.columns == ["algorithm", "clean", "jpeg", "brightness"]
    own = swept.select(algorithm="spread")
    expected = [own.score("value", degradation="jpeg", severity=0)]
    expected += [np.mean([own.score("value", degradation=d, severity=s) for s in (1, 2)]) for d in table.columns[2:]]
    assert rows(table)[1][1:] == [f"{score:.6f}" for score in expected]
    assert "means over severity" in table.caption


def test_means_are_those_of_the_leaderboard(swept):
    expected = {row.algorithm: f"{row.standings['value'].score:.6f}" for row in leaderboard(swept).rows}
    assert {name: text.strip("*") for name, text in rows(swept.table("value", decimals=6))} == expected


def test_values_that_are_not_alike_are_not_averaged():
    metrics = {"m": vt.Metric(better="higher", separate=("level",))}
    builder = vt.ResultBuilder("demo", vt.datasets.from_arrays(ids=["a"]), metrics, seed=0)
    for level, name, value in [("fine", "x", 1), ("fine", "y", 2), ("coarse", "x", 9), ("coarse", "y", 8)]:
        builder.add("m", "a", value, algorithm=name, level=level)
    expected = [["fine", "x", "1"], ["fine", "y", "**2**"], ["coarse", "x", "**9**"], ["coarse", "y", "8"]]
    assert rows(builder.build().table(decimals=0)) == expected


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"metrics": "oiu"}, "Unknown metric"),
        ({"metrics": []}, "no metric"),
        ({"across": "noise"}, "noise"),
        ({"decimals": -1}, "from 0 to 15"),
        ({"decimals": {"oiu": 2}}, "oiu"),
    ],
)
def test_bad_arguments_are_named(options, words):
    with pytest.raises(vt.InputError, match=words):
        result_of({"mine": (0.5, 1)}).table(**options)


def test_users_text_stays_text():
    table = result_of(dict.fromkeys(AWKWARD, (0.5, np.inf))).table()
    assert len(rows(table)) == len(AWKWARD) == len(str(table).splitlines()) - 2
    assert "\x1b" not in str(table) + table.markdown() + table.latex()
    assert "&lt;b&gt;" in table._repr_html_()


def test_the_export_has_the_tables(swept, tmp_path):
    export_results([swept], tmp_path)
    folder = tmp_path / "sweep" / "tables"
    assert (folder / "metrics.tex").read_text("utf-8") == swept.table().latex()
    assert (folder / "by-severity.md").read_text("utf-8") == swept.table(across="severity").markdown()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_every_exported_table_compiles(tmp_path):
    export_results([result_of(dict.fromkeys(AWKWARD, (0.5, np.inf)), flagged=AWKWARD[0])], tmp_path)
    tables = [f"\\input{{{path.relative_to(tmp_path).as_posix()}}}\n\n" for path in sorted(tmp_path.rglob("*.tex"))]
    assert len(tables) == 3
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}" + "".join(tables) + r"\end{document}"
    (tmp_path / "paper.tex").write_text(paper, "utf-8")
    run = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, input=b"")
    assert run.returncode == 0, run.stdout.decode(errors="replace")[-2000:]
