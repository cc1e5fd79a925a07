"""The Princeton Shape Benchmark (Shilane, Min, Kazhdan and Funkhouser 2004)."""

from functools import partial
from pathlib import Path

from visiontest.base.errors import InputError, MissingData, listing, unknown
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.datasets.locate import call_expression, locate
from visiontest.formats.images import read_image
from visiontest.formats.text import read_table
from visiontest.tasks.retrieval.formats.classifications import Classification, parse_cla

_LEVELS = ("base", "coarse1", "coarse2", "coarse3")
_SPLITS = ("test", "train")


def psb(root: str | Path | None = None, split: str = "test", level: str = "base") -> Dataset:
    """The 3D models of one split of the Princeton Shape Benchmark, labelled at one level.

    It is by Shilane, Min, Kazhdan and Funkhouser, "The Princeton Shape Benchmark". The classification files alone are
    enough to score a finished run.

    Parameters
    ----------
    root : str or Path, optional
        The publisher's folder or archive. By default `psb/` in the data folder, which `--vision-data` or
        `VISIONTEST_DATA` names.
    split : {"test", "train"}
        Which part to read.
    level : {"base", "coarse1", "coarse2", "coarse3"}
        The classification that gives the labels, from the finest to the coarsest.

    Returns
    -------
    Dataset
        At every level the models come in the order of the base level's file, which is the order of a PSB matrix.
        Where the archive has them, an item's image is its thumbnail and `metadata["mesh"]` the path of its mesh.
        `metadata["levels"]` gives its class at each level that is present.

    Raises
    ------
    MissingData
        If the data is not there. The message says where to get it; it is never downloaded.
    """
    for option, value, known in (("split", split, _SPLITS), ("level", level, _LEVELS)):
        if value not in known:
            raise unknown(option, value, known)
    top = locate("psb", root, lambda folder: _file(folder, split, "base").is_file())
    if not _file(top, split, level).is_file():
        raise MissingData(f"{_file(top, split, level)} does not exist. Unpack the whole archive, or use level='base'.")
    present = [name for name in _LEVELS if _file(top, split, name).is_file()]
    lineages = {name: _lineages(parse_cla(read_table(_file(top, split, name)))) for name in present}
    for name in present:
        if differing := sorted(lineages[name].keys() ^ lineages["base"].keys()):
            raise InputError(
                f"{_file(top, split, name)} and the base level differ in the models {listing(differing, 5)}. "
                "Take both from one version of the archive."
            )
    items = [_item(top, model, level, {name: lineages[name][model] for name in present}) for model in lineages["base"]]
    return Dataset(items, name=f"psb-{split}", expression=call_expression("psb", root, split=split, level=level))


def _file(top: Path, split: str, level: str) -> Path:
    name = split if level == "base" else f"{level}{split.title()}"
    return top / "classification" / "v1" / level / f"{name}.cla"


def _lineages(classification: Classification) -> dict[str, tuple[str, ...]]:
    return dict(zip(classification.ids or (), map(tuple, classification.lineages or ()), strict=True))


def _item(top: Path, model: str, level: str, lineages: dict[str, tuple[str, ...]]) -> Item:
    folder = top / "db" / (str(int(model) // 100) if model.isdigit() else "") / f"m{model}"
    mesh, thumbnail = folder / f"m{model}.off", folder / f"m{model}_thumb.jpg"
    metadata = {
        "levels": {name: lineage[-1] for name, lineage in lineages.items()},
        "lineage": tuple(dict.fromkeys(name for lineage in lineages.values() for name in lineage)),
    }
    return Item(
        model,
        image=partial(read_image, thumbnail) if thumbnail.is_file() else None,
        label=lineages[level][-1],
        metadata={**metadata, "mesh": mesh} if mesh.is_file() else metadata,
        # A baseline made beside the meshes must hold on a machine that has the classification alone.
        sources=[f"PSB v1 model {model}"],
    )
