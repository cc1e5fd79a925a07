import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def frost_folder(tmp_path_factory):
    """Two stand-ins for photographs of frost."""
    folder = tmp_path_factory.mktemp("frost")
    for number, shape in enumerate([(90, 120, 3), (40, 50, 3)]):
        Image.fromarray(np.random.default_rng(number).integers(0, 256, shape, np.uint8)).save(folder / f"{number}.png")
    return folder
