"""The inputs and outputs behind a failed gate, at full size, for the export."""

import base64
import dataclasses
import io
import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from PIL import Image

from visiontest.core.arrays import Array
from visiontest.core.views import Attachment
from visiontest.core.where import choices
from visiontest.gates.outcome import Outcome

# An attachment is text, and only text crosses from an xdist worker. The export decodes those that end so.
ENCODED = ".base64"
_MOST_NUMBERS_IN_JSON = 1000


def failing_files(outcome: Outcome) -> Iterator[Attachment]:
    """For each piece of evidence, the algorithm is called again."""
    if outcome.result is None or (replay := outcome.result._study.values) is None:
        return
    for row in (row for row in outcome.evidence if row.case):
        where = {key: choices(value)[-1] for key, value in row.case.items()}
        item_id = where.pop("item")
        name = ".".join([item_id[-60:], *(f"{axis}={value}" for axis, value in where.items())]).replace("/", "-")
        try:
            files = _as_files(replay(item_id, where))
        except Exception as error:  # it must not hide the verdict
            files = {"error.txt": f"{type(error).__name__}: {error}\n".encode(errors="replace")}
        for file, content in files.items():
            yield Attachment(f"failures/{name}/{file}{ENCODED}", base64.b64encode(content).decode())


def is_encoded(view: object) -> bool:
    return isinstance(view, Attachment) and view.name.startswith("failures/") and view.name.endswith(ENCODED)


def _as_files(values: Mapping[str, Any]) -> dict[str, bytes]:
    """An array is a file. Anything else is JSON, which names the files of the larger arrays that it holds."""
    files: dict[str, bytes] = {}
    for name, value in values.items():
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            _add_array(name, value, files)
        else:
            files[f"{name}.json"] = json.dumps(_plain(name, value, files)).encode()
    return files


def _add_array(name: str, value: Array, files: dict[str, bytes]) -> str:
    """As PNG where that holds the values."""
    buffer = io.BytesIO()
    is_gray = value.ndim == 2 and value.dtype in (bool, np.uint8, np.uint16)
    if value.size and (is_gray or (value.dtype == np.uint8 and value.shape[2:] in ((3,), (4,)))):
        Image.fromarray(np.ascontiguousarray(value)).save(buffer, "PNG")
        name += ".png"
    else:
        np.save(buffer, value)
        name += ".npy"
    files[name] = buffer.getvalue()
    return name


def _plain(name: str, value: Any, files: dict[str, bytes]) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.size > _MOST_NUMBERS_IN_JSON:
        return _add_array(f"{name}-{len(files)}", value, files)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    elif dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): _plain(name, part, files) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(name, part, files) for part in value]
    return value if value is None or isinstance(value, str | int | float) else repr(value)
