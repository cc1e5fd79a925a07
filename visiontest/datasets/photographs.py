"""Photographs that scikit-image ships in its wheel, so that nothing is downloaded."""

from functools import partial
from importlib.resources import files
from pathlib import Path

from visiontest.base.errors import MissingData
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.formats.images import read_image

# Credits and terms are as scikit-image's documentation gives them.
_CREDITS = {
    "astronaut.png": "NASA; public domain",
    "camera.png": "Lav Varshney; CC0",
    "chelsea.png": "Stefan van der Walt; CC0",
    "coffee.png": "Rachel Michetti; CC0",
    "coins.png": "Brooklyn Museum Collection; no known copyright restrictions",
    "rocket.jpg": "SpaceX; public domain",
    "ihc.png": "Center for Microscopy and Molecular Imaging; no known copyright restrictions",
    "brick.png": "CC0Textures; CC0",
}


def photos() -> Dataset:
    """Eight photographs, five in color and three gray, of 300 to 640 pixels a side.

    They come with scikit-image, so nothing is downloaded.

    Returns
    -------
    Dataset
        The items have no labels and no truth. Each item's metadata has its `credit`.

    Examples
    --------
    >>> cat = vt.datasets.photos()["chelsea"]
    >>> cat.image.shape, cat.metadata["credit"]
    ((300, 451, 3), 'Stefan van der Walt; CC0')
    """
    folder = Path(str(files("skimage"))) / "data"
    items = []
    for name, credit in _CREDITS.items():
        path = folder / name
        if not path.is_file():
            raise MissingData(f"{path} is missing from this copy of scikit-image. Install its wheel again with pip.")
        items.append(Item(path.stem, image=partial(read_image, path), metadata={"credit": credit}, sources=[path]))
    return Dataset(items, name="photos", expression="vt.datasets.photos()")
