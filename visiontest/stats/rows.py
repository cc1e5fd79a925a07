"""Per-item statistics: an array with a row for each item.

The entries are numbers. Where an item's statistics vary in length, as its detections do, the array holds objects,
and an entry is a table with a fixed number of columns. Selecting, resampling and swapping rows work alike on both.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from visiontest.base.errors import InputError

Rows = NDArray[np.float64]


def as_rows(values: Any, columns: int | None = None) -> Rows:
    """From one value for each item: a number or a row of them, or, with `columns`, a table."""
    if columns is None:
        return np.asarray(values, dtype=float).reshape(len(values), -1)
    if isinstance(values, np.ndarray) and values.dtype == object and values.ndim == 2:
        return values
    return np.fromiter((as_table(value, columns) for value in values), object, len(values))[:, None]


def as_table(value: Any, columns: int) -> Rows:
    table = np.asarray(value, dtype=float)
    if table.size and table.shape[1:] != (columns,) and (table.ndim, columns) != (1, 1):
        raise InputError(f"A metric with columns={columns} got shape {table.shape}. Give an N×{columns} table.")
    return table.reshape(-1, columns)


def holds_nan(rows: Rows) -> NDArray[np.bool_]:
    """For each entry."""
    if rows.dtype != object:
        return np.isnan(rows)
    # The sum of squares is NaN just where a value is, and is the quickest to find.
    squares = np.fromiter((np.vdot(entry, entry) for entry in rows.flat), float, rows.size)
    return np.isnan(squares).reshape(rows.shape)


def differing(first: Rows, second: Rows) -> NDArray[np.bool_]:
    """For each item."""
    if first is second:
        return np.zeros(len(first), bool)
    if first.dtype != object:
        return (first != second).any(axis=1)
    return ~np.vectorize(np.array_equal, otypes=[bool])(first, second).all(axis=1)


def over_repeats(values: Rows) -> Rows:
    """Without the last axis but one. Numbers are averaged, and tables are joined; NaN stays."""
    if values.dtype != object:
        return values.mean(axis=-2)
    repeats = np.moveaxis(values, -2, -1).reshape(-1, values.shape[-2])
    joined = (np.nan if holds_nan(tables).any() else np.concatenate(tables) for tables in repeats)
    return np.fromiter(joined, object, len(repeats)).reshape(*values.shape[:-2], -1)


def content_of(rows: Rows) -> bytes:
    return rows.tobytes() if rows.dtype != object else b"|".join(np.asarray(entry).tobytes() for entry in rows.flat)
