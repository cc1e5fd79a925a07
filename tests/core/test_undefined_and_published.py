"""The two things that a result holds besides measurements, through a protocol of the user's own."""

import math
from pathlib import Path

import pytest

import visiontest as vt
from visiontest.report.leaderboard import leaderboard

SAMPLE = Path(__file__).parents[2] / "fixtures" / "formats" / "result-3.json"


def builder():
    metrics = {"error": vt.Metric(better="lower", bounds=(0, 10)), "gap": vt.Metric(better="lower")}
    return vt.ResultBuilder("demo", vt.datasets.from_arrays(ids=["a", "b"]), metrics, seed=0)


def with_rivals():
    made = builder()
    made.add_cell("error", ["a", "b"], [2, 4], algorithm="mine")
    made.mark_undefined("gap", "nothing was found", algorithm="mine")
    made.add_published("weak", {"error": 5, "gap": None})
    made.add_published("strong", {"error": 1, "gap": 7})
    made.add_published("elsewhere", {"error": 0.5}, caveat="it had other images")
    return made.build()


def with_a_gap():
    made = builder()
    for level, values in {1: [1, 1], 2: [2, 2], 3: [3, 3]}.items():
        made.add_cell("error", ["a", "b"], [value + 4 for value in values], algorithm="whole", level=level)
        if level != 2:
            made.add_cell("error", ["a", "b"], values, algorithm="holed", level=level)
    made.mark_undefined("error", "nothing was found", algorithm="holed", level=2)
    return made.build()


def rows_of(table):
    return [line.strip("| ").split(" | ") for line in table.markdown().splitlines()[2:] if line.startswith("|")]


@pytest.mark.parametrize("make", [with_rivals, lambda: vt.load_result(SAMPLE)], ids=["made", "version 3"])
def test_published_rows_compete_only_where_they_can_and_get_no_interval(make):
    result = make()
    mine, *others = rows_of(result.table(decimals=1, intervals=True))
    assert (mine[1][:6], mine[2]) == ("3.0 \\[", "not defined")
    assert others == [
        ["weak (published)", "5.0", "not defined"],
        ["strong (published)", "**1.0**", "7.0"],
        ["elsewhere (published, not comparable)", "0.5"],
    ]
    assert "Not comparable: it had other images." in result.table().caption
    board = leaderboard(result)
    assert [row.algorithm.split()[0] for row in board.rows] == ["strong", "mine", "weak", "elsewhere"]
    assert [row.standings["error"].best for row in board.rows] == [True, False, False, False]
    assert [row.standings["error"].interval is not None for row in board.rows] == [False, True, False, False]
    assert "strong (published)" in str(result)
    assert result.algorithms == ["mine"]


def test_a_selection_names_rivals_and_fewer_items_are_not_comparable():
    result = with_rivals()
    assert list(result.select(algorithm=["mine", "weak"]).published) == ["weak"]
    assert not result.select(item=["a", "b"]).published["strong"].caveat
    assert ["strong (published, not comparable)", "1.000"] in rows_of(result.select(item="a").table("error"))


@pytest.mark.parametrize(
    "use",
    [
        lambda result: result.select(algorithm="weak"),
        lambda result: result.difference("error", "mine", "weak"),
        lambda result: vt.assert_outperforms(result, "error", better="mine", worse="weak"),
    ],
)
def test_a_published_rival_gets_no_paired_test(use):
    with pytest.raises(vt.InputError, match="'weak' has only published figures"):
        use(with_rivals())


def test_a_baseline_holds_neither(tmp_path):
    vt.save_baseline(with_rivals(), tmp_path / "baseline.json")
    assert "strong" not in (tmp_path / "baseline.json").read_text("utf-8")
    vt.assert_no_regression(with_rivals(), path=tmp_path / "baseline.json")


def test_a_mean_over_a_gap_is_not_defined():
    result = with_a_gap()
    assert rows_of(result.table(decimals=0)) == [["whole", "6"], ["holed", "not defined"]]
    assert rows_of(result.table(across="level", decimals=0))[1] == ["holed", "**1**", "not defined", "**3**"]
    assert math.isnan(result.mean(over="level").score("error", algorithm="holed"))
    assert result.select(level=[1, 3]).mean(over="level").score("error", algorithm="holed") == 2
    assert [row.standings["error"].score for row in leaderboard(result).rows] == [6, None]


@pytest.mark.parametrize(
    "gate",
    [
        lambda result: vt.assert_at_most(result, "error", 9),
        lambda result: vt.assert_monotonic(result, "error", over="level", increasing=True),
        lambda result: vt.assert_ranking_consistent(result, "error", across="level"),
        lambda result: vt.assert_outperforms(result, "error", better="holed", worse="whole"),
    ],
)
def test_every_gate_fails_on_a_gap_and_passes_without_it(gate):
    gate(with_a_gap().select(level=[1, 3]))
    with pytest.raises(AssertionError, match="not defined at algorithm=holed, level=2: nothing was found"):
        gate(with_a_gap())


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda made: made.add_published("theirs", {"eror": 1}), "Did you mean 'error'"),
        (lambda made: made.add_published("theirs", {"error": 78.8}), r"Give a number in \[0, 10\]"),
        (lambda made: made.add_published("mine", {"error": 1}), "both measured and published"),
        (lambda made: made.mark_undefined("error", "why", algorithm="mine"), "so it is defined"),
    ],
)
def test_a_protocols_mistake_is_named(mistake, message):
    made = builder()
    made.add("error", "a", 1, algorithm="mine")
    with pytest.raises(vt.InputError, match=message):
        mistake(made) or made.build()
