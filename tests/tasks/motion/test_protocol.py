"""The protocol, with detectors whose faults are known."""

import numpy as np
import pytest

import visiontest as vt
from visiontest.core.views import Gallery, Plot, Table
from visiontest.report.page import write_page
from visiontest.tasks.motion.sequences import shortened

ERRORS = ("motion_error", "rotation_error", "structure_error")
GRID_ONLY = {"max_refinements": 0}


def evaluate(algorithms, dataset, **options):
    return vt.evaluate.structure_from_motion(algorithms, dataset, **{"jobs": 1, **options})


def test_exact_segments_pass_and_noisy_ones_fail_a_gate(told, read):
    result = evaluate({"exact": read, "noisy": lambda frame: read(frame, 1.5)}, told())
    assert "stage" not in result.axes()
    for metric in ERRORS:
        vt.assert_at_most(result.select(algorithm="exact"), metric, 1e-6)
        with pytest.raises(AssertionError, match="noisy"):
            vt.assert_at_most(result, metric, 1e-3)
    assert result.score("line_coverage", algorithm="exact") == 1
    assert result.details["sequences"]["s"]["total_rotation"] == pytest.approx(160)
    assert result.details["sequences"]["s"]["from_true_segments"]["motion_error"] < 1e-6


@pytest.mark.parametrize("detector", [lambda f: np.zeros(f.shape, bool), lambda f: np.ones(f.shape), lambda f: []])
def test_no_gate_on_the_errors_passes_without_convergence(told, detector):
    result = evaluate(detector, told(views=3))
    assert result.score("convergence_rate") == result.score("line_coverage") == 0
    for metric in ERRORS:
        with pytest.raises(AssertionError, match="no convergence: 0 lines matched"):
            vt.assert_at_most(result, metric, 0.99 * result.metrics[metric].worst)
    assert result.views


def test_a_frame_without_lines_is_not_left_out(told, read):
    sequence = told()
    result = evaluate(lambda f: read(f, keep=0.07 if (f == sequence.truth["frame_4"]).all() else 1), sequence)
    assert result.score("line_coverage") == 1
    with pytest.raises(AssertionError, match="frame 4 has 1 matched line,"):
        vt.assert_at_most(result, "motion_error", 1)


def test_keeping_only_easy_lines_is_flagged(told, read):
    result = evaluate(lambda frame: read(frame, keep=0.4), told())
    assert result.score("line_coverage") == pytest.approx(0.4)
    assert result.score("motion_error") < 1e-6
    with pytest.raises(AssertionError, match="dropping hard lines"):
        vt.assert_at_most(result, "motion_error", 0.01)


def test_a_line_needs_three_distinct_views_however_many_fragments(told, read):
    sequence = told(views=4, turn=40)
    showing = [sequence.truth[f"frame_{view}"].tobytes() for view in (0, 1)]

    def detector(frame):
        segments = read(frame)
        return np.vstack([segments, segments[:1]]) if frame.tobytes() in showing else segments[1:]

    everything = evaluate(read, sequence, min_length=1).score("line_coverage")
    assert (everything, evaluate(detector, sequence, min_length=1).score("line_coverage")) == (1, 29 / 30)


@pytest.fixture(scope="module")
def sequences(told):
    sizes = {"a": 20, "b": 21, "c": 22}
    return [told(id, scene="x", seed=lines, views=5, lines=lines) for id, lines in sizes.items()] + [
        told("alone", scene="y", views=5, lines=23)
    ]


@pytest.fixture(scope="module")
def study(sequences, read):
    def steady(frame, dial, idle):
        return read(frame, 0.05 + 0.2 * abs(dial - 0.5))

    def fussy(frame, dial):
        """Best at 0 on a, at 0.5 on b and at 1 on c, and blind a whole unit from there."""
        miss = abs(dial - (len(frame) - 20) / 2)
        return [] if miss >= 1 else read(frame, 0.01 + 0.2 * miss)

    algorithms = {
        "steady": vt.Algorithm(steady, parameters={"dial": vt.Range(0, 1), "idle": vt.Range(0, 1)}),
        "fussy": vt.Algorithm(fussy, parameters={"dial": vt.Range(0, 1)}),
    }
    return evaluate(algorithms, sequences, grid=3, **GRID_ONLY), algorithms


def test_training_finds_each_sequences_best(study):
    result, _ = study
    found = result.details["training"]
    assert [found["fussy"][id]["structure"]["parameters"]["dial"] for id in "abc"] == [0, 0.5, 1]
    assert found["steady"]["a"]["motion"]["parameters"] == {"dial": 0.5, "idle": 0}
    best = result.score("motion_error", algorithm="steady", stage="train", item="a")
    assert best == pytest.approx(found["steady"]["a"]["motion"]["best"])


def test_mean_and_sensitivity_follow_from_fixed_runs(study, sequences):
    result, algorithms = study
    fixed = [algorithms["steady"].bind(dial=dial, idle=0) for dial in (0, 0.5, 1)]
    errors = [evaluate(algorithm, sequences[0]).score("motion_error") for algorithm in fixed]
    found = result.details["training"]["steady"]["a"]["motion"]
    assert found["mean"] == pytest.approx(np.mean(errors))
    assert found["sensitivity"] == {"dial": pytest.approx(np.std(errors, ddof=1)), "idle": 0}


def test_parameters_are_tested_on_the_others_of_the_scene(study, sequences):
    result, algorithms = study
    assert result.per_item("convergence_rate", algorithm="fussy", stage="test") == {"a": 0.5, "b": 1, "c": 0.5}
    on_b = [evaluate(algorithms["fussy"].bind(dial=dial), sequences[1]).score("structure_error") for dial in (0, 1)]
    assert result.score("structure_error", algorithm="fussy", stage="test", item="b") == pytest.approx(np.mean(on_b))
    assert result.details["testing"]["steady"]["a"]["motion"] == {"tests": 2, "converged": 2, "common": 1}
    assert "'alone'" in result.notes[0]


def test_failed_tests_fail_gates_on_the_errors_that_leave_them_out(study):
    result, _ = study
    vt.assert_at_most(result.select(algorithm="steady", stage="test"), "motion_error", 0.05)
    vt.assert_at_most(result.select(stage="common", item="b"), "motion_error", 0.05)
    for algorithm, stage, reason in [("fussy", "test", "no convergence"), ("steady", "common", "left out")]:
        part = result.select(algorithm=algorithm, stage=stage)
        assert part.score("motion_error") < 0.05
        with pytest.raises(AssertionError, match=reason):
            vt.assert_at_most(part, "motion_error", 0.05)


def test_the_report_has_the_papers_charts_and_survives_saving(study, tmp_path):
    result, _ = study
    result.save(tmp_path / "study.json")
    views = {view.title: view for view in vt.load_result(tmp_path / "study.json").views}
    assert all(isinstance(views[f"{s}: {g}"], Plot) for s in ("Train", "Test") for g in ("motion", "structure"))
    assert all(isinstance(views[title], Table) for title in ("Parameter sensitivity", "Sequences"))
    assert ["fussy", "x", 12, pytest.approx(2 / 3), pytest.approx(2 / 3), 8] in views["Test: convergence"].rows
    write_page([result], tmp_path / "study.html")
    assert "Parameter sensitivity" in (tmp_path / "study.html").read_text(encoding="utf-8")
    gallery = views["Matched lines and recovered structure"]
    assert isinstance(gallery, Gallery)
    assert gallery.rows[0].pictures[-1].caption.startswith("recovered structure")


def test_a_setting_must_reach_the_coverage(told, read):
    algorithm = vt.Algorithm(lambda frame, keep: read(frame, keep**4, keep), parameters={"keep": vt.Range(0, 1)})

    def chosen(coverage):
        result = evaluate({"d": algorithm}, told(views=5), min_coverage=coverage, **GRID_ONLY)
        return result.details["training"]["d"]["s"]["structure"]["parameters"]["keep"]

    assert (chosen(0.4), chosen(0.6)) == (0.5, 0.75)


def test_training_that_finds_nothing_is_flagged(sequences):
    result = evaluate(vt.Algorithm(lambda frame, dial: [], parameters={"dial": vt.Range(0, 1)}), sequences[:2])
    assert result.score("convergence_rate", stage="test") == 0
    with pytest.raises(AssertionError, match="training found no setting"):
        vt.assert_at_most(result.select(stage="train"), "structure_error", 179)
    assert result.views


@pytest.mark.usefixtures("no_repeated_calls")
def test_goals_and_shortened_sequences_share_detections(told, read):
    calls = []

    def detector(frame, dial=0.3):
        calls.append((frame.tobytes(), dial))
        return read(frame, 0.1 + dial)

    whole = told(views=6, lines=15)
    algorithm = vt.Algorithm(detector, parameters={"dial": vt.Range(0, 1)})
    dataset = [whole, shortened(whole, "short", [0, 2, 5])]
    evaluate(algorithm, dataset, **GRID_ONLY)
    assert len(calls) == len(set(calls)) == 6 * 5
    calls.clear()
    evaluate(algorithm, dataset, quick=True)
    assert [dial for _, dial in calls] == [0.3] * 6


def test_a_sequence_scores_the_same_in_any_company(told, read):
    def jittery(frame):
        return read(frame) + np.random.normal(0, 0.3, (len(frame), 4))  # noqa: NPY002

    whole = told(views=6)
    short = shortened(whole, "short", [0, 2, 5])
    assert evaluate(jittery, short).score("motion_error") == evaluate(jittery, [whole, short]).score(
        "motion_error", item="short"
    )


@pytest.mark.slow
def test_workers_give_the_same_numbers(study, sequences, recwarn):
    result, algorithms = study
    assert evaluate(algorithms, sequences, grid=3, jobs=2, **GRID_ONLY).details == result.details
    assert not recwarn.list


def test_saved_outputs_stand_in(told, read, tmp_path):
    sequence = told(views=3)
    (tmp_path / "s").mkdir()
    for view in range(3):
        np.save(tmp_path / "s" / f"{view}.npy", read(sequence.truth[f"frame_{view}"]))
    assert evaluate(vt.Precomputed(tmp_path), sequence).score("structure_error") < 1e-6


@pytest.mark.parametrize(
    ("detector", "message"),
    [
        (lambda frame: frame, "several strengths"),
        (lambda frame: frame[1:] > 0, "shape"),
        (lambda frame: None, "None"),
        (lambda frame: (127, frame > 0), "a tuple, not an edge map"),
        (lambda frame: [[0, 0, np.inf, 0]], "infinity"),
        (lambda frame: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_misbehaving_detector_is_blamed_with_its_frame(told, detector, message):
    with pytest.raises(vt.AlgorithmError, match=rf"(?s)'s/0'.*'mine'.*{message}"):
        evaluate({"mine": detector}, told(views=3))
    result = evaluate(vt.Algorithm(detector, on_error="count"), told(views=3))
    assert message in result.failures[0].reason
    assert result.score("convergence_rate") == 0
    assert result.flags


@pytest.mark.parametrize(
    ("sequence", "options", "message"),
    [
        ({"turn": 9}, {}, "'s' never turns 10°"),
        ({}, {"min_length": 900}, "'s' has 0 lines"),
        ({}, {"min_overlap": 80}, "Write 80% as 0.8"),
        ({}, {"min_views": 2}, "min_views=2"),
    ],
)
def test_bad_input(told, read, sequence, options, message):
    with pytest.raises(vt.InputError, match=message):
        evaluate(read, told(**sequence), **options)


def test_plain_images_are_refused(read):
    with pytest.raises(vt.InputError, match="not a sequence"):
        evaluate(read, vt.datasets.from_arrays([np.zeros((4, 4))]))
