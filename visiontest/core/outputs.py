"""Outputs as algorithms give them: arrays and tensors, in any containers."""

import copy
import dataclasses
import math
import sys
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from PIL import Image

from visiontest.core.arrays import Array


class FormerTensor(np.ndarray[Any, Any]):
    """An array that a metric may still unwrap as the tensor that it was, with `.detach().cpu().numpy()`."""

    def detach(self) -> Self:
        return self

    cpu = detach

    def numpy(self) -> Array:
        return np.asarray(self)


def as_array(value: Any) -> Any:
    """A PyTorch or JAX array as NumPy's, without importing either library. Anything else stays as it is."""
    if not isinstance(value, np.ndarray) and hasattr(value, "detach") and hasattr(value, "cpu"):
        value = value.detach().cpu()
        return np.asarray((value.float() if _is_narrow_float(value.dtype) else value).numpy())
    if (jax := sys.modules.get("jax")) and isinstance(value, jax.Array):
        value = np.asarray(value)
    return (
        value.astype(np.float32)
        if isinstance(value, np.ndarray | np.generic) and _is_narrow_float(value.dtype)
        else value
    )


def _is_narrow_float(dtype: Any) -> bool:
    """bfloat16 and float8, which NumPy cannot compute with."""
    return getattr(dtype, "kind", "V") == "V" and any(name in str(dtype) for name in ("bfloat", "float8"))


def parts_of(value: Any) -> dict[Any, Any] | None:
    """What a container holds, by key, position or field; None for anything else."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if isinstance(value, np.ndarray):
        return dict(np.ndenumerate(value)) if value.dtype == object else None
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return dict(vars(value)) if isinstance(value, SimpleNamespace) else None


def refilled(container: Any, parts: Mapping[Any, Any]) -> Any:
    """A container of the same type with these parts."""
    if isinstance(container, tuple):
        return getattr(container, "_make", type(container))(
            parts.values() if type(container) is tuple else [*parts.values()]
        )
    if isinstance(container, Mapping) and (type(container) is dict or not isinstance(container, MutableMapping)):
        return dict(parts)
    twin = copy.copy(container)
    if isinstance(twin, list):
        twin[:] = parts.values()
    elif isinstance(twin, MutableMapping | np.ndarray):
        for key, part in parts.items():
            twin[key] = part
    else:
        for name, part in parts.items():
            object.__setattr__(twin, name, part)
    return twin


def as_plain_output(output: Any, _tensor: Callable[[Array], Array] = np.asarray) -> Any:
    """A copy with NumPy's arrays throughout. The algorithm may fill the same buffers again."""
    if isinstance(output, str | int | float):
        return output
    if (parts := parts_of(output)) is not None:
        tensor = _tensor if type(output) in (list, tuple, dict) else lambda array: array.view(FormerTensor)
        return refilled(output, {key: as_plain_output(part, tensor) for key, part in parts.items()})
    array = as_array(output)
    if isinstance(array, np.ndarray):
        return array.copy() if isinstance(output, np.ndarray) else _tensor(array.copy())
    return array.copy() if isinstance(array, Image.Image) else array


def leaves(output: Any) -> Iterator[Any]:
    """All that is no container."""
    if (parts := None if isinstance(output, str | int | float) else parts_of(output)) is None:
        yield output
    for part in (parts or {}).values():
        yield from leaves(part)


def holds_nan(output: Any) -> bool:
    return any(
        leaf.dtype.kind in "fc" and bool(np.isnan(leaf).any())
        if isinstance(leaf, np.ndarray | np.generic)
        else isinstance(leaf, float) and math.isnan(leaf)
        for leaf in leaves(output)
    )


def contents(output: Any) -> list[Array]:
    """Copies of the numbers and text in an output, for `alike`. Other objects have no equality to rely on."""
    values = (getattr(leaf, "pt", leaf) for leaf in leaves(output))  # OpenCV's keypoints
    return [
        np.array(v) for v in values if isinstance(v, np.ndarray | np.generic | str | int | float | tuple | Image.Image)
    ]


def alike(first: list[Array], second: list[Array]) -> bool:
    """Equal but for what a GPU's rounding changes between calls: last digits, and one value in a thousand."""
    if [(part.shape, part.dtype.kind) for part in first] != [(part.shape, part.dtype.kind) for part in second]:
        return False
    for old, new in zip(first, second, strict=True):
        same = old == new
        if old.dtype.kind in "fc" and not np.all(same):
            same = np.isclose(old, new, rtol=1e-3, atol=1e-4 * np.abs(old[np.isfinite(old)]).max(initial=0))
        if old.size - np.count_nonzero(same) > old.size // 1000:
            return False
    return True
