"""Cameras and 3D lines from matched segments, by Levenberg-Marquardt on Taylor and Kriegman's objective."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv
from scipy.sparse import csr_array

from visiontest.core.arrays import Floats, Indices
from visiontest.tasks.motion.line_objective import Model, Observations, cross, dot, unit
from visiontest.tasks.motion.motion_errors import turn_angles

_MAX_STEPS = 100
_MAX_RESTARTS = 3
# The mirrored solution is tried where it lies within this many degrees of the rough rotations.
_MIRROR_REACH = 40
_SUSPECT_SHARE = 0.3
_TOLERANCE = 1e-7
# Images fix a scene up to a rotation, a translation and a scale.
_GAUGE = 7


class Solution(NamedTuple):
    """`residual` is the root mean square distance in pixels. `problem` says why the model is not to be used."""

    model: Model
    residual: float
    problem: str | None


def solve(seen: Observations, rough_rotations: Floats) -> Solution:
    """The best of several descents: a local minimum looks converged, so each result gives new starts."""
    with np.errstate(all="ignore"):
        system = _System(seen)
        best = system.descend(first_guess(seen, rough_rotations))
        for _ in range(_MAX_RESTARTS):
            before = best.residual
            best = min([best, *map(system.descend, _restarts(seen, best, rough_rotations))], key=_preference)
            if not best.residual < before * (1 - 1e-4) - 1e-9:
                break
        if best.problem is None and not system.fixes_cameras(best.model):
            return best._replace(problem="the matched lines do not fix every camera")
        return best._replace(model=_in_front(seen, best.model))


def _preference(solution: Solution) -> float:
    """The lower cost wins; of two that are about equal, the one that has settled."""
    return solution.residual * (1.01 if solution.problem else 1)


def _restarts(seen: Observations, last: Solution, rough_rotations: Floats) -> Iterator[Model]:
    rotations = last.model.rotations
    # This frees a line that is caught on the wrong side of a camera.
    yield triangulated(seen, rotations, last.model.centers)
    # One such line may also have pulled the cameras so far that it is triangulated where it was.
    costs = np.bincount(seen.lines, np.square(seen.residuals(last.model)).sum(axis=1))
    suspect = last.residual > 1e-9 and costs.max() > _SUSPECT_SHARE * costs.sum()
    if suspect:
        freed = _System(seen.discounting(int(costs.argmax()))).descend(last.model).model
        yield triangulated(seen, freed.rotations, freed.centers)
    if suspect or last.problem:
        yield first_guess(seen, rotations)
    # A scene mirrored in depth and turned the other way gives almost the same images.
    flip = np.diag([1.0, 1, -1])
    mirrored = flip @ rotations @ rotations[0].T @ flip @ rough_rotations[0]
    if turn_angles(mirrored @ rough_rotations.transpose(0, 2, 1)).max() < _MIRROR_REACH:
        yield first_guess(seen, mirrored)


def first_guess(seen: Observations, rotations: Floats) -> Model:
    """Each camera one unit behind the origin along its mean ray, and the lines triangulated from there."""
    rays = seen.rays @ rotations[seen.views]
    mean_rays = _summing(seen.views, seen.view_count) @ (rays.sum(axis=1) * seen.lengths[:, None])
    return triangulated(seen, rotations, -unit(mean_rays))


def triangulated(seen: Observations, rotations: Floats, centers: Floats) -> Model:
    """Each line as the least squares intersection of the planes through its segments and their cameras."""
    rays = seen.rays @ rotations[seen.views]
    normals = cross(rays[:, 0], rays[:, 1])  # longer for longer segments, which weighs them
    by_line = _summing(seen.lines, seen.line_count)
    scatter = (by_line @ (normals[:, :, None] * normals[:, None]).reshape(-1, 9)).reshape(-1, 3, 3)
    pull = by_line @ (normals * dot(normals, centers[seen.views])[:, None])
    strengths, axes = np.linalg.eigh(scatter)
    # The weakest axis runs along the line. Where the planes nearly coincide, the line stays near the origin.
    across = axes[:, :, 1:].transpose(0, 2, 1)
    places = dot(across, pull[:, None]) / (strengths[:, 1:] + 1e-3 * strengths[:, 2:])
    return Model(rotations, centers, axes[:, :, 0], (places[:, None] @ across)[:, 0])


def extents(seen: Observations, model: Model) -> Floats:
    """`(L, 2, 3)` endpoints: on each line, the median over its views of where the detections begin and end."""
    along, _ = _meetings(seen, model)
    ends = np.full((2, seen.view_count, seen.line_count), np.nan)
    np.fmin.at(ends[0], (seen.views, seen.lines), along.min(axis=1))
    np.fmax.at(ends[1], (seen.views, seen.lines), along.max(axis=1))
    return model.points[:, None] + np.nanmedian(ends, axis=1).T[..., None] * model.directions[:, None]


def _meetings(seen: Observations, model: Model) -> tuple[Floats, Floats]:
    """Where each endpoint's ray passes its line most closely: how far along the line, and how far along the ray."""
    rays = unit(seen.rays @ model.rotations[seen.views])
    directions = model.directions[seen.lines][:, None]
    offsets = (model.points[seen.lines] - model.centers[seen.views])[:, None]
    cosines = dot(rays, directions)
    depths = (dot(offsets, rays) - cosines * dot(offsets, directions)) / np.maximum(1 - cosines**2, 1e-12)
    return depths * cosines - dot(offsets, directions), depths


def _in_front(seen: Observations, model: Model) -> Model:
    """A scene mirrored through the origin, which lies behind its cameras, has the same images."""
    if np.median(_meetings(seen, model)[1]) < 0:
        return model._replace(centers=-model.centers, points=-model.points)
    return model


def _summing(groups: Indices, count: int) -> csr_array:
    """The matrix that adds up the rows of each group."""
    starts = np.concatenate([[0], np.cumsum(np.bincount(groups, minlength=count))])
    return csr_array((np.ones(len(groups)), np.argsort(groups, kind="stable"), starts), shape=(count, len(groups)))


class _Blocks(NamedTuple):
    """The normal equations: each camera's 6×6 block, each line's 4×4, their `(L, 4, 6F)` coupling, and gradients."""

    cameras: Floats
    lines: Floats
    coupling: Floats
    camera_gradient: Floats
    line_gradient: Floats

    def reduced(self, damping: float) -> tuple[Floats, Floats, Floats]:
        """The Schur complement, with the lines eliminated; and the lines' inverse blocks, alone and times coupling."""
        inverses = np.asarray(np.linalg.inv(_damped(self.lines, damping)), np.float64)
        eliminated = (inverses @ self.coupling).reshape(-1, self.coupling.shape[2])
        complement = -self.coupling.reshape(eliminated.shape).T @ eliminated
        count = len(self.cameras)
        complement.reshape(count, 6, count, 6)[np.arange(count), :, np.arange(count)] += _damped(self.cameras, damping)
        return complement, inverses, eliminated

    def steps(self, damping: float) -> tuple[Floats, Floats] | None:
        complement, inverses, eliminated = self.reduced(damping)
        _, camera_steps, failed = dposv(
            complement, self.line_gradient.ravel() @ eliminated - self.camera_gradient.ravel()
        )
        line_steps = -dot(inverses, self.line_gradient[:, None]) - (eliminated @ camera_steps).reshape(-1, 4)
        return None if failed or not np.isfinite(line_steps).all() else (camera_steps.reshape(-1, 6), line_steps)


def _damped(blocks: Floats, damping: float) -> Floats:
    # The same in every direction, since angles and distances are both of order one here.
    size = blocks.shape[1]
    return blocks + (damping / size) * np.trace(blocks, axis1=1, axis2=2)[:, None, None] * np.eye(size)


class _System:
    def __init__(self, seen: Observations) -> None:
        self._seen = seen
        self._by_view = _summing(seen.views, seen.view_count)
        self._by_line = _summing(seen.lines, seen.line_count)
        self._by_pair = _summing(seen.lines * seen.view_count + seen.views, seen.line_count * seen.view_count)

    def descend(self, model: Model) -> Solution:
        total_length = self._seen.lengths.sum()
        cost, damping = self._cost(model), 1e-4
        problem: str | None = f"the solver did not settle in {_MAX_STEPS} steps"
        blocks = None
        for _ in range(_MAX_STEPS if np.isfinite(cost) else 0):
            if blocks is None:
                across = model.across()
                blocks = self._blocks(model, across)
            try:
                steps = blocks.steps(damping)
            except np.linalg.LinAlgError:
                steps = None
            moved = model if steps is None else model.moved(*steps, across)
            gain = np.nan if steps is None else cost - self._cost(moved)
            if gain > 0:
                model, cost, blocks, damping = moved, cost - gain, None, max(damping / 10, 1e-11)
            else:
                damping *= 10
            if abs(gain) <= _TOLERANCE * cost + 1e-20 * total_length:
                problem = None
                break
        cost = self._cost(model)
        return Solution(model, float(np.sqrt(cost / total_length)) if np.isfinite(cost) else np.inf, problem)

    def fixes_cameras(self, model: Model) -> bool:
        """Whether every motion of the cameras, but for the seven that no image shows, raises the cost."""
        blocks = self._blocks(model, model.across())
        scale = np.repeat(np.trace(blocks.cameras, axis1=1, axis2=2) ** -0.5, 6)
        complement = blocks.reduced(1e-13)[0] * scale * scale[:, None]
        return bool(np.isfinite(complement).all() and np.linalg.eigvalsh(complement)[_GAUGE] > 1e-10)

    def _cost(self, model: Model) -> float:
        return float(np.square(self._seen.residuals(model)).sum())

    def _blocks(self, model: Model, across: Floats) -> _Blocks:
        residuals, jacobian = self._seen.linearized(model, across)
        count, views = len(residuals), self._seen.view_count
        products = jacobian.transpose(0, 2, 1) @ np.concatenate([jacobian, residuals[..., None]], axis=2)
        cameras = (self._by_view @ products[:, :6].reshape(count, -1)).reshape(-1, 6, 11)
        lines = (self._by_line @ products[:, 6:, 6:].reshape(count, -1)).reshape(-1, 4, 5)
        pairs = (self._by_pair @ products[:, 6:, :6].reshape(count, -1)).reshape(-1, views, 4, 6)
        coupling = pairs.transpose(0, 2, 1, 3).reshape(-1, 4, 6 * views)
        return _Blocks(cameras[..., :6], lines[..., :4], coupling, cameras[..., 10], lines[..., 4])
