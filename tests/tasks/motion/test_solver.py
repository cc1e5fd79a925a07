"""The solver against numerical integration, finite differences, SciPy's minimum and the true geometry."""

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from visiontest.tasks.motion.line_objective import Model, Observations, unit
from visiontest.tasks.motion.line_solver import extents, solve
from visiontest.tasks.motion.motion_errors import motion_error, rotation_error, structure_error


def observe(truth, noise=0.0, seed=0, visible=None):
    views, lines = np.nonzero(np.ones(truth.segments.shape[:2]) if visible is None else visible)
    segments = truth.segments + np.random.default_rng(seed).normal(0, noise, truth.segments.shape)
    return Observations(views, lines, segments[views, lines], truth.intrinsics), segments


def rough(truth, degrees=3, seed=0):
    axes = unit(np.random.default_rng(seed).normal(size=(len(truth.rotations), 3)))
    return Rotation.from_rotvec(axes * degrees, degrees=True).as_matrix() @ truth.rotations


def true_model(truth):
    directions = unit(truth.lines[:, 1] - truth.lines[:, 0])
    return Model(truth.rotations, -4 * truth.rotations[:, 2], directions, truth.lines[:, 0])


def errors(model, truth):
    directions = model.directions @ model.rotations[0].T, true_model(truth).directions @ truth.rotations[0].T
    rotations = model.rotations, truth.rotations
    return motion_error(*rotations), rotation_error(*rotations), structure_error(*directions)


def residuals_by_steps(seen, model):
    across, split = model.across(), 6 * seen.view_count
    return lambda x: seen.residuals(model.moved(x[:split].reshape(-1, 6), x[split:].reshape(-1, 4), across)).ravel()


def test_the_objective_is_the_integral_of_the_squared_distance(turntable):
    truth = turntable(views=3, lines=6)
    seen, noisy = observe(truth, noise=2)
    integral = 0.0
    for (a, b), (p, q) in zip(truth.segments.reshape(-1, 2, 2), noisy.reshape(-1, 2, 2), strict=True):
        normal = np.array([a[1] - b[1], b[0] - a[0]]) / np.linalg.norm(b - a)
        integral += np.trapezoid(((np.linspace(p, q, 2001) - a) @ normal) ** 2, dx=np.linalg.norm(q - p) / 2000)
    assert np.square(seen.residuals(true_model(truth))).sum() == pytest.approx(integral, rel=1e-6)


def test_derivatives_equal_finite_differences(turntable):
    truth = turntable(views=3, lines=6)
    seen, model = observe(truth, noise=5)[0], true_model(truth)
    step = np.random.default_rng(0).normal(size=3 * 6 + 6 * 4)
    moved = residuals_by_steps(seen, model)
    own = np.hstack([step[:18].reshape(3, 6)[seen.views], step[18:].reshape(6, 4)[seen.lines]])
    analytic = seen.linearized(model, model.across())[1] @ own[..., None]
    assert analytic.ravel() == pytest.approx((moved(1e-6 * step) - moved(-1e-6 * step)) / 2e-6, rel=1e-5, abs=1e-3)


def test_the_minimum_is_scipys(turntable):
    truth = turntable(views=5, lines=10)
    seen, _ = observe(truth, noise=0.5)
    peer = least_squares(residuals_by_steps(seen, true_model(truth)), np.zeros(5 * 6 + 10 * 4), x_scale="jac")
    assert np.square(seen.residuals(solve(seen, rough(truth)).model)).sum() == pytest.approx(2 * peer.cost, rel=1e-5)


@pytest.mark.parametrize(("views", "lines", "turn"), [(12, 30, 160), (19, 20, 355), (3, 12, 60)])
def test_exact_segments_give_no_error(turntable, views, lines, turn):
    truth = turntable(views=views, lines=lines, turn=turn)
    solution = solve(observe(truth)[0], rough(truth))
    assert solution.problem is None
    assert max(errors(solution.model, truth)) < 1e-6


def test_half_a_pixel_of_noise(turntable):
    passed = 0
    for seed in range(20):
        truth = turntable(seed)
        solution = solve(observe(truth, 0.5, seed)[0], rough(truth, seed=seed))
        motion, _, structure = errors(solution.model, truth)
        passed += solution.problem is None and 1e-4 < motion < 0.01 and structure < 0.5
    assert passed >= 19


@pytest.mark.parametrize("seed", range(12))
def test_lines_that_are_seen_briefly_leave_no_local_minimum(turntable, seed):
    truth = turntable(seed, views=12, lines=40)
    visible = (np.arange(12)[:, None] - np.arange(40)) % 12 < 4
    solution = solve(observe(truth, visible=visible)[0], rough(truth, 5, seed))
    assert max(errors(solution.model, truth)) < 1e-6


def test_a_start_at_the_mirrored_solution_is_left(turntable):
    truth = turntable(views=4, turn=15)
    flip = np.diag([1, 1, -1])
    mirrored = flip @ truth.rotations @ truth.rotations[0].T @ flip @ truth.rotations[0]
    assert max(errors(solve(observe(truth)[0], mirrored).model, truth)) < 1e-6


def test_two_halves_that_share_no_line_are_not_a_solution(turntable):
    truth = turntable()
    visible = (np.arange(12)[:, None] < 6) == (np.arange(30) < 15)
    assert "do not fix" in solve(observe(truth, 0.3, visible=visible)[0], rough(truth)).problem


def test_extents_are_the_true_segments_up_to_scale(turntable):
    truth = turntable()
    seen, _ = observe(truth)
    ends = extents(seen, solve(seen, rough(truth)).model)
    ratios = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) / np.linalg.norm(
        np.diff(truth.lines, axis=1)[:, 0], axis=1
    )
    assert ratios == pytest.approx(ratios[0])
