"""Structure from motion: the solver against SciPy, and the steps after detection against scikit-image's Canny."""

import numpy as np
from ratios import Ratio, cpu_seconds, show
from scipy.spatial.transform import Rotation

import visiontest as vt
from visiontest.tasks.motion.line_objective import Observations, unit
from visiontest.tasks.motion.line_solver import first_guess, solve
from visiontest.tasks.motion.motion_errors import motion_error, structure_error
from visiontest.tasks.motion.pipeline import Geometry, TrialOptions, match_frame, reconstruct
from visiontest.tasks.motion.sequences import frame_of, project

INTRINSICS = np.array([[800.0, 0, 320], [0, 800, 240], [0, 0, 1]])


def random_turntable(rng, views=12, lines=30):
    middles, halves = rng.uniform(-0.6, 0.6, (lines, 3)), 0.4 * unit(rng.normal(size=(lines, 3)))
    rotations = Rotation.from_euler("yx", [[a, 25] for a in np.linspace(0, 160, views)], degrees=True).as_matrix()
    cameras = np.array([INTRINSICS @ np.column_stack([rotation, [0, 0, 4]]) for rotation in rotations])
    return rotations, cameras, np.stack([middles - halves, middles + halves], axis=1)


def noisy_problem(seed):
    rng = np.random.default_rng(seed)
    rotations, cameras, world = random_turntable(rng)
    views, lines = np.nonzero(np.ones((12, 30)))
    segments = project(cameras, world)[views, lines] + rng.normal(0, 0.5, (360, 2, 2))
    seen = Observations(views, lines, segments, np.array([INTRINSICS] * 12))
    rough = Rotation.from_rotvec(3 * unit(rng.normal(size=(12, 3))), degrees=True).as_matrix() @ rotations
    return seen, rough, rotations, world


def accuracy_under_noise() -> Ratio:
    errors = []
    for seed in range(20):
        seen, rough, rotations, world = noisy_problem(seed)
        model = solve(seen, rough).model
        directions = model.directions @ model.rotations[0].T, (world[:, 1] - world[:, 0]) @ rotations[0].T
        errors.append([motion_error(model.rotations, rotations), structure_error(*directions)])
    passed = int((np.array(errors) < [0.01, 0.5]).all(axis=1).sum())
    note = "medians {:.2%} and {:.2f}°".format(*np.median(errors, axis=0))
    return Ratio("motion: seeds of 20 under 1% and 0.5° at 0.5 px of noise", passed, at_least=19, note=note)


def solver_against_scipy() -> Ratio:
    """The same residuals from the same start. The solver's time includes its restarts; SciPy descends once."""
    from scipy.optimize import least_squares

    seen, rough, _, _ = noisy_problem(0)
    start = first_guess(seen, rough)
    across, costs = start.across(), []

    def residuals(x):
        return seen.residuals(start.moved(x[:72].reshape(-1, 6), x[72:].reshape(-1, 4), across)).ravel()

    peer = cpu_seconds(lambda: costs.append(2 * least_squares(residuals, np.zeros(192)).cost), 2)
    own = cpu_seconds(lambda: solve(seen, rough), 10)
    cost = np.square(seen.residuals(solve(seen, rough).model)).sum()
    note = f"{own * 1000:.1f} ms against {peer * 1000:.0f} ms; cost {cost:.2f} against {costs[0]:.2f}"
    return Ratio("motion: SciPy's least_squares / solver, 12 views of 30 lines", peer / own, at_least=30, note=note)


def after_detection(item) -> Ratio:
    from skimage.feature import canny

    options = vt.evaluate.structure_from_motion.__kwdefaults__
    limits = TrialOptions(**{name: options[name] for name in TrialOptions.__dataclass_fields__})
    frames = [frame_of(item, view) for view in range(len(item.truth["rotations"]))]
    edges = [canny(frame, 1, 5, 10) for frame in frames]

    def rest():
        geometry = Geometry(item, limits, 0)
        matches = [match_frame(found, true, limits) for found, true in zip(edges, geometry.segments, strict=True)]
        return reconstruct(matches, geometry, limits).trial

    own, peer = cpu_seconds(rest), cpu_seconds(lambda: [canny(frame, 1, 5, 10) for frame in frames], 2)
    note = f"{own * 1000:.0f} ms against {peer * 1000:.0f} ms; line coverage {rest().coverage:.2f}"
    return Ratio(
        f"motion: link, match, solve, score / scikit-image's Canny, {item.id}", own / peer, at_most=1, note=note
    )


def ten_times_the_sequences() -> Ratio:
    _, cameras, world = random_turntable(np.random.default_rng(0))
    frames = [np.pad(view.reshape(-1, 4) / 1024, ((0, 0), (0, 1))).clip(0, 1) for view in project(cameras, world)]
    items = [vt.datasets.sequence(str(n), frames, cameras=cameras, lines=world) for n in range(20)]

    def seconds(count):
        return cpu_seconds(lambda: vt.evaluate.structure_from_motion(lambda f: f[:, :4] * 1024, items[:count], jobs=1))

    return Ratio("motion: time for 20 sequences / time for 2", seconds(20) / seconds(2), at_most=13)


def measure() -> list[Ratio]:
    sequences = vt.datasets.turntable_sequences()
    rendered = [after_detection(sequences[name]) for name in ("house-1", "blocks-1")]
    return [accuracy_under_noise(), solver_against_scipy(), *rendered, ten_times_the_sequences()]


if __name__ == "__main__":
    show(measure())
