"""MATLAB files in the layout of Berkeley's `groundTruth`: a cell for each annotator, with a field for each map."""

from pathlib import Path

import numpy as np

from visiontest.base.errors import InputError
from visiontest.core.arrays import Array

_FIELDS = {"boundaries": "Boundaries", "segmentations": "Segmentation"}


def is_berkeley_truth(path: Path) -> bool:
    from scipy.io import whosmat

    try:
        return path.suffix.lower() == ".mat" and any(
            name == "groundTruth" and kind in ("cell", "struct") for name, _, kind in whosmat(path)
        )
    except Exception:  # the reader of other MATLAB files says what is wrong with it
        return False


def read_berkeley_truth(path: Path, key: str, dtype: type[np.generic] | None = None) -> list[Array]:
    """Each annotator's `boundaries` or `segmentations`."""
    from scipy.io import loadmat

    try:
        people = loadmat(path)["groundTruth"]
        structs = people.flat if people.dtype.names else (struct for cell in people.flat for struct in cell.flat)
        maps = [np.ascontiguousarray(struct[_FIELDS[key]], dtype) for struct in structs]
    except Exception as error:  # SciPy's reader has many exception types
        problem = repr(error)
    else:
        if maps and all(own.ndim == 2 and own.dtype.kind in "biuf" for own in maps):
            return maps
        problem = "it holds no full H×W maps"
    raise InputError(
        f"{path} cannot be read as Berkeley's groundTruth with {_FIELDS[key]} ({problem}). "
        "If it is damaged, replace it; else save a cell for each annotator, with a struct that has that field."
    )
