"""Finding a named dataset on disk, or fetching it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from visiontest.base.errors import InputError, MissingData
from visiontest.base.run import current_run
from visiontest.formats.files import as_folder, is_archive


@dataclass(frozen=True)
class Publisher:
    """Where a dataset comes from. Without a known hash there is no automatic download."""

    title: str
    address: str
    sha256: str | None = None
    # Its function in `vt.datasets`, where that is not named as its folder.
    reader: str | None = None


PUBLISHERS = {
    "mpeg7": Publisher(
        "MPEG-7 CE-Shape-1",
        "https://dabi.temple.edu/external/shape/MPEG7/MPEG7dataset.zip",
        "ce8d87409d1b87b07352ebf6e0eafb8884bea6e4027cb7a23c228e7a3685bd0d",
    ),
    "coil20": Publisher(
        "COIL-20",
        "https://www.cs.columbia.edu/CAVE/databases/SLAM_coil-20_coil-100/coil-20/coil-20-proc.zip",
        "517c5594820eb40066ba0ff6842e7f09392bf7fde849bf9cb9c28445b0f29e88",
    ),
    "kimia99": Publisher("Kimia-99", "http://vision.lems.brown.edu/"),
    "kimia216": Publisher("Kimia-216", "http://vision.lems.brown.edu/"),
    "bsds500": Publisher(
        "BSDS500",
        "https://www2.eecs.berkeley.edu/Research/Projects/CS/vision/grouping/BSR/BSR_bsds500.tgz",
        "97e49d31764f3912f0c4122707d53062ac9e783ba0f095e447a4d53c1a41af8e",
    ),
    "coco": Publisher("COCO", "https://cocodataset.org/#download"),
    "voc2012": Publisher("PASCAL VOC", "http://host.robots.ox.ac.uk/pascal/VOC/", reader="voc"),
    "cityscapes": Publisher("Cityscapes", "https://www.cityscapes-dataset.com/"),
    "psb": Publisher("The Princeton Shape Benchmark", "https://shape.cs.princeton.edu/benchmark/"),
    "vgg_multiview": Publisher("Oxford's multi-view data", "https://www.robots.ox.ac.uk/~vgg/data/mview/"),
    "middlebury_flow": Publisher("Middlebury's optical flow data", "https://vision.middlebury.edu/flow/data/"),
    "kitti2015": Publisher("KITTI 2015", "https://www.cvlibs.net/datasets/kitti/eval_scene_flow.php"),
    "middlebury_stereo": Publisher("Middlebury's stereo data", "https://vision.middlebury.edu/stereo/"),
    "hpatches": Publisher("HPatches' sequences", "https://github.com/hpatches/hpatches-dataset"),
    "oxford_affine": Publisher("Oxford's affine data", "https://www.robots.ox.ac.uk/~vgg/research/affine/"),
}


def locate(name: str, root: str | Path | None, holds: Callable[[Path], bool]) -> Path:
    """The folder at or below `root` for which `holds` is true, unpacking an archive where that is all there is."""
    source, settings = PUBLISHERS[name], current_run().settings
    place = Path(root).expanduser().absolute() if root is not None else settings.data_dir.absolute() / name
    if place.exists() and (found := _search(place, holds)):
        return found
    may_fetch = settings.download and source.sha256 and not place.is_file()
    if may_fetch and (found := _search(fetch(name, place), holds)):
        return found
    state = "does not hold it in its publisher's layout" if place.exists() else "does not exist"
    download = " Or run pytest with --vision-download." if source.sha256 else ""
    raise MissingData(
        f"{source.title} was not found: {place} {state}. Get it from {source.address} and put the folder or its "
        f"archive there, or name the folder that holds {name}/ with --vision-data or VISIONTEST_DATA.{download}"
    )


def fetch(name: str, folder: Path) -> Path:
    """Download a dataset's archive into `folder` and check its hash."""
    import pooch

    source = PUBLISHERS[name]
    by_hand = f"Get it from {source.address} yourself and put it in {folder}."
    if source.sha256 is None:
        raise MissingData(f"{source.title} has no known hash, so it is not downloaded. {by_hand}")
    try:
        return Path(
            pooch.retrieve(source.address, f"sha256:{source.sha256}", source.address.rpartition("/")[2], folder)
        )
    except ValueError as error:
        raise InputError(f"The download of {source.title} is not the published archive: {error} {by_hand}") from None
    except OSError as error:
        raise MissingData(f"{source.title} could not be downloaded ({error}). {by_hand}") from None


def call_expression(function: str, root: str | Path | None, **options: object) -> str:
    """Python code that reads the same dataset again, for `Dataset(expression=...)`."""
    if root is None and current_run().settings.data:
        root = current_run().settings.data_dir / function
    arguments = [] if root is None else [repr(str(root))]
    return f"vt.datasets.{function}({', '.join([*arguments, *(f'{k}={v!r}' for k, v in options.items())])})"


def _search(place: Path, holds: Callable[[Path], bool]) -> Path | None:
    level, archives = [as_folder(place)], []
    for _ in range(5):
        for folder in level:
            if holds(folder):
                return folder
        entries = [path for folder in level for path in sorted(folder.iterdir()) if path.name[0] not in "._"]
        archives += [path for path in entries if is_archive(path)]
        level = [path for path in entries if path.is_dir()]
    return next(filter(None, (_search(archive, holds) for archive in archives if place.is_dir())), None)
