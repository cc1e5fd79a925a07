"""Expected values are worked by hand from the toy protocol: item i at level k is right if i + k >= 10."""

import dataclasses
import math
import re
from pathlib import Path

import numpy as np
import pytest
import toy

import visiontest as vt
from visiontest.report.export import read_run

FORMATS = Path(__file__).parents[2] / "fixtures" / "formats"


@pytest.fixture(scope="module")
def result():
    return toy.run({"bright": toy.brightness, "dim": toy.dimmer})


def test_scores_curves_and_items(result):
    assert result.score("recognition_rate", algorithm="dim", level=5) == 0.6
    assert result.select(algorithm="bright").curve("recognition_rate", over="level") == {0: 0.5, 5: 0.75, 10: 1}
    assert result.per_item("recognition_rate", algorithm="bright", level=5, item=["s4", "s5"]) == {"s4": 0, "s5": 1}
    assert result.mean(over="level").score("recognition_rate", algorithm="bright") == pytest.approx(0.75)


def test_selection_by_range_label_and_metadata(result):
    bright = result.select(algorithm="bright")
    assert bright.select(level=vt.between(5, 10)).axes()["level"] == [5, 10]
    assert bright.score("recognition_rate", level=5, label="odd") == 0.8
    assert bright.score("recognition_rate", level=5, size=0) == 0.5
    assert bright.score("recognition_rate", level=5, size=0, label="even") == 0.4


def test_floats_match_with_tolerance(from_values):
    result = from_values({"a": {0.1 + 0.2: [1], 0.7: [2]}})
    assert result.score("m", level=0.3) == 1
    assert result.score("m", level=vt.between(np.float32(0.7), 0.1 * 7)) == 2


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda r: r.score("recognition_rate"), "algorithm: 'bright', 'dim'; level: 0, 5, 10"),
        (lambda r: r.score("recognition_rte"), "Did you mean 'recognition_rate'"),
        (lambda r: r.select(levl=5), "Did you mean 'level'"),
        (lambda r: r.select(level=[5, 6]), "Unknown level 6"),
        (lambda r: r.select(level=[]), "selects nothing"),
        (lambda r: r.select(level=vt.between(1, 4)), "Choose from: 0, 5, 10"),
        (lambda r: r.select(item="s1", label="even"), "Nothing was measured"),
        (lambda r: r.mean(over="levels"), "Unknown axis"),
        (lambda r: r.curve("error", over="level"), "algorithm: 'bright', 'dim'"),
    ],
)
def test_a_slip_is_an_error(result, ask, message):
    with pytest.raises(vt.InputError, match=message):
        ask(result)


def test_a_result_cannot_be_changed(result):
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.flags = ()
    with pytest.raises(ValueError, match="read-only"):
        result.cells("error")[0].rows[0] = 1


def test_a_pooled_score_is_not_a_mean_of_items(from_values):
    ratio = vt.Metric(better="higher", reduction="ratio")
    result = from_values({"a": {0: [[1, 1], [1, 9]], 1: [[0, 1], [3, 3]]}}, ratio)
    assert result.score("m", level=0) == 0.2
    assert result.per_item("m", level=0) == {"s0": 1, "s1": pytest.approx(1 / 9)}
    assert result.mean(over="level").score("m") == pytest.approx((0.2 + 0.75) / 2)


def test_own_reduction(from_values, tmp_path):
    vt.register_reduction("root mean square", lambda rows: math.sqrt((rows**2).mean()))
    from_values({"a": {0: [1, 7]}}, vt.Metric(better="lower", reduction="root mean square")).save(tmp_path / "r.json")
    assert vt.load_result(tmp_path / "r.json").score("m") == 5
    with pytest.raises(vt.InputError, match="register_reduction"):
        vt.Metric(better="lower", reduction="unheard of")


def test_repeats_are_averaged_within_their_item():
    dataset = toy.squares(2)
    builder = vt.ResultBuilder("p", dataset, {"m": vt.Metric(better="higher", rate=True)}, seed=0)
    for item, value in [("s0", 1), ("s0", 0), ("s0", 0), ("s0", 0), ("s1", 1)]:
        builder.add("m", item, value, algorithm="a")
    assert builder.build().per_item("m") == {"s0": 0.25, "s1": 1}


@pytest.mark.parametrize(("value", "message"), [(math.nan, "is nan for item 's1'"), (1.5, r"must lie in \[0, 1\]")])
def test_impossible_values_are_refused(from_values, value, message):
    with pytest.raises(vt.InputError, match=message):
        from_values({"a": {0: [1, value]}}, vt.Metric(better="higher", rate=True))


def test_saving_loses_nothing(result, tmp_path, from_values):
    result.save(tmp_path / "r.json")
    loaded = vt.load_result(tmp_path / "r.json")
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "r.json").read_bytes()
    assert loaded.to_pandas(per_item=True).equals(result.to_pandas(per_item=True))
    one = {"algorithm": "dim", "level": 5}
    assert loaded.select(**one).interval("recognition_rate") == result.select(**one).interval("recognition_rate")
    from_values({"a": {0: [math.inf, 1 / 3]}}).save(tmp_path / "inf.json")
    assert vt.load_result(tmp_path / "inf.json").per_item("m") == {"s0": math.inf, "s1": 1 / 3}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:500], "line .* not valid JSON"),
        (lambda text: re.sub(r'"version": \d+', '"version": 99', text), "Upgrade visiontest"),
        (lambda text: text.replace('"cells"', '"sells"'), "is damaged"),
        (lambda text: "[]", "not a visiontest-result"),
    ],
)
def test_a_spoilt_file_is_named(result, tmp_path, spoil, message):
    result.save(path := tmp_path / "r.json")
    path.write_text(spoil(path.read_text("utf-8")), "utf-8")
    with pytest.raises(vt.InputError, match=f"r.json.*{message}"):
        vt.load_result(path)


def test_files_of_format_version_1_open_whole():
    saved = vt.load_result(FORMATS / "run-1" / "test_sample.test_gates.toy" / "result.json")
    assert saved.score("recognition_rate", algorithm="dim", level=5, label="odd") == 1 / 3
    assert [type(view).__name__ for view in saved.views] == ["Curve", "Curve", "Curve", "Gallery"]
    vt.assert_no_regression(toy.run(dataset=toy.squares(12)), path=FORMATS / "baseline-1.json")
    run = read_run(FORMATS / "run-1")
    assert run.headline == "1 of 2 gates failed"
    assert run.failed[0].outcome.evidence[0].pictures[0].caption == "clean"


@pytest.mark.parametrize("name", ["result-2.json", "baseline-2.json"])
def test_samples_of_version_2_open(name):
    """Image k has k pixels of gray 40 k, which `brightness` lifts by 51."""
    vt.register_reduction("mean_of_all", lambda rows: float(np.concatenate([[[0]], *rows[:, 0]]).mean()))
    saved = vt.load_result(FORMATS / name)
    assert saved.select(degradation="brightness").curve("level", over="strength") == {0: 200 / 4, 0.2: 353 / 4}
    assert saved.per_item("count", degradation="gamma", strength=1) == {"0": 0, "1": 1, "2": 2}


def test_text_and_notebook_views(from_values):
    result = from_values({"<b>a</b>": {0: [1, 2]}})
    assert str(result).splitlines()[-1].split() == ["<b>a</b>", "0", "1.5"]
    assert "&lt;b&gt;a&lt;/b&gt;" in result._repr_html_()
    assert "<b>a</b>" not in result._repr_html_()
