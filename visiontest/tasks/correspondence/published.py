"""The public datasets of flow, stereo and matching, in their publishers' layouts."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from visiontest.base.errors import InputError, MissingData, unknown
from visiontest.core.arrays import Array, Mask
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.datasets.locate import call_expression, locate
from visiontest.datasets.pair_files import PAIR_TRUTHS, read_disparity, read_flow, read_homography
from visiontest.formats.files import natural_key
from visiontest.formats.images import read_image
from visiontest.formats.text import read_text
from visiontest.kinds.class_map import IGNORED_PIXELS

_STEREO_SPLITS = ("trainingQ", "trainingH", "trainingF", "v2")


def middlebury_flow(root: str | Path | None = None) -> Dataset:
    """The pairs of Middlebury's optical flow benchmark whose truth is public.

    It is by Baker et al., "A Database and Evaluation Methodology for Optical Flow".

    Parameters
    ----------
    root : str or Path, optional
        The folder that holds `other-data` and `other-gt-flow`. By default `middlebury_flow/` in the data folder.

    Returns
    -------
    Dataset
        Frames 10 and 11 of each scene, with the truth `flow`.
    """
    items = []
    for truth in _found("middlebury_flow", root, "other-gt-flow/*/flow10.flo"):
        scene = truth.parent.name
        frames = truth.parents[2] / "other-data" / scene
        items.append(_pair(scene, frames / "frame10.png", frames / "frame11.png", {"flow": (read_flow, truth)}))
    return _dataset("middlebury_flow", root, items)


def kitti2015(root: str | Path | None = None, truth: str = "flow", *, pixels: str = "all") -> Dataset:
    """The training pairs of KITTI 2015, for flow or for stereo.

    It is by Menze and Geiger, "Object Scene Flow for Autonomous Vehicles".

    Parameters
    ----------
    root : str or Path, optional
        The publisher's folder or archive. By default `kitti2015/` in the data folder.
    truth : {"flow", "disparity"}
        With the first, the second image is the next frame; with the other, it is the right view.
    pixels : {"all", "nonocc"}
        Score all pixels that have truth, as KITTI's ranking does, or only those that both images show.

    Returns
    -------
    Dataset
        Its ids are the names that KITTI wants for results, such as `000010_10`.
    """
    _choose("truth of KITTI", truth, ["flow", "disparity"])
    _choose("pixels of KITTI", pixels, ["all", "nonocc"])
    folder = ("flow_{}" if truth == "flow" else "disp_{}_0").format("occ" if pixels == "all" else "noc")
    items = []
    for path in _found("kitti2015", root, f"{folder}/*_10.png"):
        second = f"image_2/{path.name.replace('_10.', '_11.')}" if truth == "flow" else f"image_3/{path.name}"
        images = path.parents[1] / "image_2" / path.name, path.parents[1] / second
        items.append(_pair(path.stem, *images, {truth: (PAIR_TRUTHS[truth].read, path)}))
    return _dataset("kitti2015", root, items, truth=truth, pixels=pixels)


def middlebury_stereo(root: str | Path | None = None, split: str = "trainingQ", *, pixels: str = "nonocc") -> Dataset:
    """The pairs of Middlebury's stereo benchmark whose truth is public.

    It is by Scharstein et al., "High-Resolution Stereo Datasets with Subpixel-Accurate Ground Truth".

    Parameters
    ----------
    root : str or Path, optional
        The publisher's folder, with the images and the truth together. By default `middlebury_stereo/` in the data
        folder.
    split : {"trainingQ", "trainingH", "trainingF", "v2"}
        Version 3 at quarter, half or full size; or version 2, with Tsukuba.
    pixels : {"nonocc", "all", "disc"}
        Score those that both images show, as Middlebury's table does; all that have truth; or, in version 2, those near
        a jump in depth.

    Returns
    -------
    Dataset
        With the truths `disparity` and `ignored_pixels`. In version 3, `metadata["ndisp"]` bounds the disparities.
    """
    _choose("split of Middlebury's stereo data", split, _STEREO_SPLITS)
    _choose(f"pixels of the split {split}", pixels, ["nonocc", "all", *(["disc"] if split == "v2" else [])])
    pattern, make = ("*/groundtruth.png", _version_2) if split == "v2" else (f"{split}/*/disp0GT.pfm", _version_3)
    items = [make(path.parent, pixels) for path in _found("middlebury_stereo", root, pattern)]
    return _dataset("middlebury_stereo", root, items, split=split, pixels=pixels)


def hpatches(root: str | Path | None = None) -> Dataset:
    """The full image sequences of HPatches, as pairs of the first image and each other.

    It is by Balntas, Lenc, Vedaldi and Mikolajczyk, "HPatches: A Benchmark and Evaluation of Handcrafted and Learned
    Local Descriptors".

    Parameters
    ----------
    root : str or Path, optional
        The publisher's folder or archive. By default `hpatches/` in the data folder.

    Returns
    -------
    Dataset
        With ids such as `v_dogman/1to2`, and the truth `homography`. The metadata has the `sequence`, and its `change`:
        `"viewpoint"` or `"illumination"`.
    """
    items = []
    for path in _found("hpatches", root, "[iv]_*/H_1_[2-6]"):
        change = "viewpoint" if path.parent.name[0] == "v" else "illumination"
        items.append(_of_sequence(path, path.name[-1], "{}.ppm", change=change))
    return _dataset("hpatches", root, items)


def oxford_affine(root: str | Path | None = None) -> Dataset:
    """Oxford's sequences of planar scenes, as pairs of the first image and each other.

    It is by Mikolajczyk et al., "A Comparison of Affine Region Detectors".

    Parameters
    ----------
    root : str or Path, optional
        A folder with one for each sequence, such as `graf`. By default `oxford_affine/` in the data folder.

    Returns
    -------
    Dataset
        With ids such as `graf/1to3`, the truth `homography`, and `metadata["sequence"]`.
    """
    items = [
        _of_sequence(path, path.name[-2], "img{}.pgm" if path.with_name("img1.pgm").exists() else "img{}.ppm")
        for path in _found("oxford_affine", root, "*/H1to[2-6]p")
    ]
    return _dataset("oxford_affine", root, items)


def _choose(option: str, value: str, known: Iterable[str]) -> None:
    if value not in known:
        raise unknown(option, value, known)


def _found(name: str, root: str | Path | None, pattern: str) -> list[Path]:
    """The truth files. Each stands for a pair."""

    def truth_files(folder: Path) -> list[Path]:
        paths = (path for path in folder.glob(pattern) if path.name[0] != ".")
        return sorted(paths, key=lambda path: natural_key(path.as_posix()))

    try:
        return truth_files(locate(name, root, lambda folder: bool(truth_files(folder))))
    except MissingData as error:
        raise MissingData(f"{error} Its truth was looked for as {pattern}.") from None


def _pair(
    item_id: str, first: Path, second: Path, truth: Mapping[str, tuple[Callable[[Path], Any], Path]], **metadata: Any
) -> Item:
    paths = [first, second, *(path for _, path in truth.values())]
    if missing := [path for path in paths if not path.is_file()]:
        raise MissingData(f"The pair {item_id!r} lacks {missing[0]}. Unpack all of the publisher's archives there.")
    return Item(
        item_id,
        image=partial(read_image, first),
        second_image=partial(read_image, second),
        truth={key: partial(read, path) for key, (read, path) in truth.items()},
        metadata=metadata,
        sources=paths,
    )


def _dataset(name: str, root: str | Path | None, items: list[Item], **options: str) -> Dataset:
    return Dataset(items, name=" ".join([name, *options.values()]), expression=call_expression(name, root, **options))


def _of_sequence(truth: Path, number: str, image_name: str, **metadata: str) -> Item:
    images, sequence = (truth.with_name(image_name.format(own)) for own in (1, number)), truth.parent.name
    entries = {"homography": (read_homography, truth)}
    return _pair(f"{sequence}/1to{number}", next(images), next(images), entries, sequence=sequence, **metadata)


def _version_3(scene: Path, pixels: str) -> Item:
    truth = {"disparity": (read_disparity, scene / "disp0GT.pfm")}
    if pixels == "nonocc":
        truth[IGNORED_PIXELS] = (_not_white, scene / "mask0nocc.png")
    ndisp = _stated(scene / "calib.txt", r"\bndisp\s*=\s*(\d+)", "ndisp")
    return _pair(scene.name, scene / "im0.png", scene / "im1.png", truth, ndisp=ndisp)


def _version_2(scene: Path, pixels: str) -> Item:
    scale = _stated(scene / "info.txt", r"\A\s*([1-9]\d*)\s", "the scale of the disparities")
    truth: dict[str, Any] = {
        "disparity": (partial(_scaled, scale), scene / "groundtruth.png"),
        IGNORED_PIXELS: (_not_white, scene / f"{pixels}.png"),
    }
    return _pair(scene.name, scene / "imL.png", scene / "imR.png", truth)


def _stated(path: Path, pattern: str, what: str) -> int:
    if not (found := re.search(pattern, read_text(path) + "\n")):
        raise InputError(f"{path} does not state {what}. Put the publisher's file back.")
    return int(found[1])


def _not_white(path: Path) -> Mask:
    return read_image(path, color="gray") != 255


def _scaled(scale: int, path: Path) -> Array:
    stored = read_image(path, color="gray")
    return np.where(stored > 0, stored / np.float32(scale), np.nan)
