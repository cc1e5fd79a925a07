"""An image sequence with its cameras and its true lines, held as one `Item`.

The item's `image` is the first frame and its `label` the scene. Its truth, for F frames and L lines:

    frame_0, frame_1, ...   each frame, loaded when read
    intrinsics              (F, 3, 3)
    rotations               (F, 3, 3); a world point X is at `rotation @ X + translation`, x right, y down, z ahead
    translations            (F, 3)
    lines                   (L, 2, 3), the endpoints in the world
    segments                (F, L, 2, 2), the visible part of each line in each frame; NaN where there is none
    frame_numbers           (F,), each frame's place in the sequence that `metadata["original"]` names
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from visiontest.base.errors import InputError, counted
from visiontest.core.arrays import Array, Floats
from visiontest.core.fingerprints import WholeRecipe
from visiontest.core.item import Item
from visiontest.core.recipes import describe
from visiontest.datasets.in_memory import own_copy
from visiontest.formats.images import read_image

Frame = Array | Callable[[], Array] | str | Path

# What Taylor and Kriegman's method needs.
MIN_VIEWS = 3
MIN_LINES = 6


def sequence(
    id: str,
    frames: Iterable[Frame],
    *,
    cameras: ArrayLike,
    lines: ArrayLike,
    segments: ArrayLike | None = None,
    scene: str | None = None,
    sources: Sequence[Path | str] | None = None,
) -> Item:
    """Make one sequence for `vt.evaluate.structure_from_motion`, which takes an item or a list of them.

    It needs F ≥ 3 frames, and L ≥ 6 lines that are each visible in 3 frames or more.

    Parameters
    ----------
    id : str
        The sequence's name in results.
    frames : iterable
        Arrays, paths of image files, or functions that load one.
    cameras : array-like
        A 3×4 projection matrix for each frame, at any scale and of either sign.
    lines : array-like
        The true lines' endpoints in the world, `(L, 2, 3)` or `(L, 6)`.
    segments : array-like, optional
        Each line's visible part in each frame, in pixels: `(F, L, 2, 2)` or `(F, L, 4)`, NaN where it is hidden.
        By default every line counts as wholly visible in every frame.
    scene : str, optional
        Parameters trained on a sequence are tested on the others of its scene. Those without one count as one scene.
    sources : sequence of Path or str, optional
        Files, and text that names a recipe, which stand for the frames in a baseline. The geometry counts beside them.

    Returns
    -------
    Item
        Its `image` is the first frame, and its `label` the scene. Its truth has `frame_0`, `frame_1` and so on;
        `frame_numbers`; each camera's `intrinsics`, `rotations` and `translations`; and the `lines` and `segments`.

    Examples
    --------
    A camera with a focal length of 100 pixels steps sideways, 10 units in front of six upright lines. Each step moves
    a line by 10 pixels:

    >>> cameras = [[[100, 0, 0, 100 * step], [0, 100, 0, 0], [0, 0, 1, 0]] for step in range(3)]
    >>> lines = [[x, 0, 10, x, 5, 10] for x in range(6)]
    >>> item = vt.datasets.sequence("fence", np.zeros((3, 80, 80), np.uint8), cameras=cameras, lines=lines)
    >>> item.truth["segments"][:, 0].reshape(3, 4).tolist()
    [[0.0, 0.0, 0.0, 50.0], [10.0, 0.0, 10.0, 50.0], [20.0, 0.0, 20.0, 50.0]]
    """
    given = [Path(frame).expanduser().absolute() if isinstance(frame, str | Path) else frame for frame in frames]
    if len(given) < MIN_VIEWS:
        raise InputError(f"Sequence {id!r} has {counted(len(given), 'frame')}. Give it at least {MIN_VIEWS}.")
    projections = _shaped(id, "cameras", cameras, (3, 4))
    world = _shaped(id, "lines", lines, (2, 3))
    if len(projections) != len(given):
        raise InputError(
            f"Sequence {id!r} has {len(given)} frames but {counted(len(projections), 'camera')}. Give one for each."
        )
    if not (np.isfinite(projections).all() and np.isfinite(world).all()):
        raise InputError(f"Sequence {id!r} has NaN or infinity in its cameras or lines. Give finite numbers.")
    if len(points := np.flatnonzero((world[:, 0] == world[:, 1]).all(axis=1))):
        raise InputError(f"Line {points[0]} of sequence {id!r} has no length. Give two different endpoints.")
    seen = project(projections, world) if segments is None else _segments(id, segments, len(given), len(world))
    _require_lines(id, seen)
    intrinsics, rotations, translations, world = _decomposed(id, projections, world)
    loaders = [_loader(frame, f"{id}, frame {index}") for index, frame in enumerate(given)]
    if sources is None and not any(map(callable, given)):
        # What was given, since the last bits of what is derived from it differ between machines.
        geometry = describe([projections, np.array(lines, float), None if segments is None else seen])
        sources = [*(f if isinstance(f, Path) else str(describe(np.asarray(f))) for f in given), WholeRecipe(geometry)]
    truth = {
        "intrinsics": intrinsics,
        "rotations": rotations,
        "translations": translations,
        "lines": world,
        "segments": seen,
        "frame_numbers": np.arange(len(given)),
    }
    return _item(id, loaders, truth, scene, original=id, sources=sources)


def shortened(item: Item, id: str, frames: Sequence[int]) -> Item:
    """A sequence of some of another's frames. A protocol that is given both detects edges in each frame once."""
    kept = list(frames)
    truth = {key: item.truth[key][kept] for key in ("intrinsics", "rotations", "translations", "segments")}
    truth |= {"frame_numbers": item.truth["frame_numbers"][kept], "lines": item.truth["lines"]}
    _require_lines(id, truth["segments"])
    loaders = [item.truth._entries[f"frame_{index}"] for index in kept]
    sources = None if item._sources is None else [*item._sources, f"frames {kept}"]
    return _item(id, loaders, truth, item.label, original=item.metadata["original"], sources=sources)


def frame_of(item: Item, index: int) -> Array:
    return item.truth[f"frame_{index}"]


def project(cameras: Floats, lines: Floats) -> Floats:
    """Every line's endpoints in every frame, `(F, L, 2, 2)`."""
    points = np.einsum("fij,lej->flei", cameras[:, :, :3], lines) + cameras[:, None, None, :, 3]
    return points[..., :2] / points[..., 2:]


def _item(id: str, loaders: list[Any], truth: dict[str, Any], scene: Any, *, original: str, sources: Any) -> Item:
    frames = {f"frame_{index}": loader for index, loader in enumerate(loaders)}
    metadata = {"original": original}
    return Item(id, image=loaders[0], label=scene, truth=truth | frames, metadata=metadata, sources=sources)


def _loader(frame: Frame, name: str) -> Any:
    if isinstance(frame, str | Path):
        if not Path(frame).is_file():
            raise InputError(f"Sequence {name}: {frame} does not exist. Check the path.")
        return partial(read_image, Path(frame))
    return frame if callable(frame) else own_copy(frame, name)


def _shaped(id: str, what: str, values: ArrayLike, shape: tuple[int, int]) -> Floats:
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"The {what} of sequence {id!r} are not an array of numbers. Give each one shape.") from None
    if array.shape[1:] not in (shape, (shape[0] * shape[1],)):
        raise InputError(
            f"The {what} of sequence {id!r} have shape {array.shape}. Give shape (n, {shape[0]}, {shape[1]})."
        )
    return array.reshape(-1, *shape)


def _segments(id: str, segments: ArrayLike, frames: int, lines: int) -> Floats:
    remedy = f"for {frames} frames and {lines} lines. Give shape ({frames}, {lines}, 2, 2), with NaN for a hidden line."
    try:
        array = np.array(segments, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"Sequence {id!r} has segments that are not one array of numbers, {remedy}") from None
    if array.shape not in ((frames, lines, 2, 2), (frames, lines, 4)):
        raise InputError(f"Sequence {id!r} has segments of shape {array.shape} {remedy}")
    array = array.reshape(frames, lines, 2, 2)
    array[~np.isfinite(array).all(axis=(2, 3)) | (array[:, :, 0] == array[:, :, 1]).all(axis=2)] = np.nan
    return array


def _require_lines(id: str, segments: Floats) -> None:
    usable = int((np.isfinite(segments[:, :, 0, 0]).sum(axis=0) >= MIN_VIEWS).sum())
    if usable < MIN_LINES:
        raise InputError(
            f"Sequence {id!r} has {counted(usable, 'line')} visible in {MIN_VIEWS} frames or more, and the solver "
            f"needs {MIN_LINES}. Add lines or frames."
        )


def _decomposed(id: str, cameras: Floats, lines: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Intrinsics, proper rotations and translations, with the lines, in a world that lies in front of the cameras."""
    from scipy.linalg import rq

    if len(flat := np.flatnonzero(np.linalg.cond(cameras[:, :, :3]) > 1e12)):
        raise InputError(f"Camera {flat[0]} of sequence {id!r} is singular. Give perspective cameras, K [R | t].")
    cameras = cameras * np.sign(np.linalg.det(cameras[:, :, :3]))[:, None, None]
    behind = cameras[:, 2, :3] @ lines.mean(axis=(0, 1)) + cameras[:, 2, 3] < 0
    if behind.all():
        # A reconstruction may use a left-handed world. Turning it through the origin changes no image and no angle.
        cameras, lines = cameras * [1, 1, 1, -1], -lines
    elif behind.any():
        raise InputError(
            f"In sequence {id!r} the lines lie behind camera {np.argmax(behind)} and in front of camera "
            f"{np.argmin(behind)}. Give cameras and lines in one world frame."
        )
    intrinsics, rotations, translations = [], [], []
    for camera in cameras:
        upper, rotation = rq(camera[:, :3])
        signs = np.sign(np.diag(upper))
        upper, rotation = upper * signs, rotation * signs[:, None]
        intrinsics.append(upper / upper[2, 2])
        rotations.append(rotation)
        translations.append(np.linalg.solve(upper, camera[:, 3]))
    return np.array(intrinsics), np.array(rotations), np.array(translations), lines
