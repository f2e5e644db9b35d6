"""What is known of each photo besides its pixels, one array a column."""

import json
import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from eigenphrase.arrays import Indices

Column: TypeAlias = NDArray[Any]
"""Text is an object array of `str`, with "" for a missing value. Numbers with gaps are floats, with NaN."""
Columns: TypeAlias = Mapping[str, Column]

_EXACT = 2**53  # a float holds whole numbers exactly up to here


def text_column(values: Sequence[str]) -> Column:
    return np.fromiter(values, object, len(values))


def as_column(values: Sequence[Any]) -> Column:
    """Python's values as numbers, truth values or text. None is a missing value."""
    values = [value.tolist() if isinstance(value, np.generic | np.ndarray) else value for value in values]
    kinds = set(map(type, values))
    if kinds == {bool}:
        return np.array(values, bool)
    if kinds <= {bool, int, float, Decimal, type(None)} and kinds != {type(None)}:
        largest = max((abs(value) for value in values if isinstance(value, int)), default=0)
        if kinds == {int} and largest < 2**63:
            return np.array(values, np.int64)
        if largest <= _EXACT:
            return np.array([math.nan if value is None else value for value in values], float)
    return text_column(values if kinds == {str} else list(map(as_text, values)))


def as_text(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list | tuple) and not any(isinstance(one, list | tuple | dict) for one in value):
        return ", ".join(map(as_text, value))
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def columns_of(records: Sequence[Mapping[str, Any]]) -> dict[str, Column]:
    """One column for each key that some record has."""
    names = dict.fromkeys(name for record in records for name in record)
    return {name: as_column([record.get(name) for record in records]) for name in names}


def take(columns: Columns, rows: Indices) -> dict[str, Column]:
    return {name: column[rows] for name, column in columns.items()}


def stack(parts: Sequence[Columns], lengths: Sequence[int]) -> dict[str, Column]:
    """The rows of several tables, one after another. A column that a table lacks is missing in its rows."""
    if len(parts) == 1:
        return dict(parts[0])
    stacked = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        if all(name in part for part in parts) and len({part[name].dtype for part in parts}) == 1:
            stacked[name] = np.concatenate([part[name] for part in parts])
        else:
            cells = (
                p[name].tolist() if name in p else [None] * n for p, n in zip(parts, lengths, strict=True)
            )
            stacked[name] = as_column([cell for part in cells for cell in part])
    return stacked


def fill_in(columns: Columns, defaults: Columns) -> dict[str, Column]:
    """`columns`, with those of `defaults` that it lacks."""
    return {**columns, **{name: column for name, column in defaults.items() if name not in columns}}


def beside(table: Mapping[str, Any], columns: Columns) -> dict[str, Any]:
    """`table`, followed by a data set's `columns`. One whose name is taken, say `label`, is `given_label`."""
    whole = dict(table)
    for name, column in columns.items():
        while name in whole:
            name = f"given_{name}"
        whole[name] = column
    return whole
