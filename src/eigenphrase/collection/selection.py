"""What to read from a data set, and which of its rows to keep."""

import math
import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from eigenphrase.arrays import Indices, Mask
from eigenphrase.collection.columns import Column, Columns, as_text
from eigenphrase.collection.numbers import parse_cells
from eigenphrase.errors import InputError

_CONDITION = re.compile(r"\s*(.+?)\s*(!=|<=|>=|==?|<|>)\s*(.*?)\s*", re.DOTALL)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MOST_SHOWN = 12


@dataclass(frozen=True, eq=False)
class Collection:
    """Photos, with how to read them. Every verb takes one in place of the photos."""

    photos: Any
    _: KW_ONLY
    path_column: str | None = None
    """The column of a table that holds the photos or their paths."""
    boxes: bool | str | Sequence[str] = False
    """Take each box of a detection set as a photo: True or "all", or the classes to take."""
    frames_every: float | None = None
    """The seconds between the frames taken from a video; 1 if it is not given."""
    where: str | Sequence[str] | Mapping[str, Any] = ()
    """Keep rows that meet each condition: "split=train", "label!=cat,dog", "age>=18" or {"label": "cat"}."""

    def __post_init__(self) -> None:
        if self.frames_every is not None and not 0 < self.frames_every < math.inf:
            raise InputError(f"`frames_every` must be a positive number of seconds, not {self.frames_every}")
        _conditions(self.where)

    def __str__(self) -> str:
        """Such as "pets/ (split=train)", which tells two selections from one set apart."""
        chosen = [f"{name}{sign}{','.join(values)}" for name, sign, values in _conditions(self.where)]
        chosen += [f"{','.join(self.classes) or 'all'} boxes"] if self.boxes else []
        is_path = isinstance(self.photos, str) or hasattr(self.photos, "__fspath__")
        name = str(self.photos) if is_path else "photos"
        return f"{name} ({', '.join(chosen)})" if chosen else name

    @property
    def classes(self) -> list[str]:
        """The classes of the boxes to take; empty for all."""
        if isinstance(self.boxes, bool) or self.boxes == "all":
            return []
        return [self.boxes] if isinstance(self.boxes, str) else list(map(str, self.boxes))

    def rows(self, columns: Columns) -> Indices | None:
        """The rows to keep, of which there is at least one; None if there is no condition."""
        conditions = _conditions(self.where) + ([("label", "=", self.classes)] if self.classes else [])
        if not conditions:
            return None
        kept = [meeting(columns, *condition) for condition in conditions]
        if not len(rows := np.flatnonzero(np.logical_and.reduce(kept))):
            raise InputError(f"no photo is left in {self}")
        return rows


def column_named(name: str, names: Iterable[str], of: object = "the data set") -> str:
    """The one of `names` that the user means by `name`, whatever its letter case."""
    if not isinstance(name, str | int):
        raise InputError(f"a column is given by its name, not as {type(name).__name__}: put it in the table")
    names = list(names)
    if len(alike := [n for n in names if n == name] or [n for n in names if _key(n) == _key(name)]) == 1:
        return alike[0]
    has = f"it has {_listed(names)}" if names else "it has none; folders such as train/cat/ give some"
    raise InputError(f"{of} has no column {name!r}: {has}")


def _conditions(where: str | Sequence[str] | Mapping[str, Any]) -> list[tuple[str, str, list[str]]]:
    if isinstance(where, Mapping):
        lists = {n: v if isinstance(v, list | tuple | set) else [v] for n, v in where.items()}
        return [(name, "=", [as_text(value) for value in values]) for name, values in lists.items()]
    conditions = []
    for text in [where] if isinstance(where, str) else where:
        if not (match := _CONDITION.fullmatch(text)):
            raise InputError(f"`where` takes a condition such as split=train or age>=18, not {text!r}")
        conditions.append((match[1], match[2].replace("==", "="), [match[3]]))
    return conditions


def meeting(columns: Columns, name: str, sign: str, typed: Sequence[str]) -> Mask:
    """The rows that meet one condition, such as `"age", ">=", ["18"]`."""
    column = columns[name := column_named(name, columns)]
    if sign in _ORDERS:
        limit = typed[0] if column.dtype == object else _number(typed[0], name)
        # Text is in alphabetical order, which suits ISO dates. It would put "10" before "9".
        if column.dtype == object and not isinstance(parse_cells(typed)[0], str):
            raise InputError(f"{name!r} holds text, so it cannot be compared with the number {typed[0]}")
        return np.asarray(_ORDERS[sign](column, limit) & (column != "" if column.dtype == object else True))
    matches = np.logical_or.reduce([_equal(column, name, text) for text in typed])
    return np.asarray(matches if sign == "=" else ~matches)


def _equal(column: Column, name: str, typed: str) -> Mask:
    """Commas part several values, unless the column holds one with that very comma."""
    if column.dtype != object:
        numbers = [_number(text, name) for text in typed.split(",") if text.strip()]
        return np.isin(column, numbers) if numbers else np.isnan(column)
    known = dict.fromkeys(column.tolist())
    wanted = set()
    for text in [typed] if typed in known else map(str.strip, typed.split(",")):
        if not (alike := [text] if text in known else [one for one in known if _key(one) == _key(text)]):
            raise InputError(f"no {name} is {text!r}: there are {_listed(known)}")
        wanted.update(alike)
    return np.fromiter(map(wanted.__contains__, column.tolist()), bool, len(column))


def _number(text: str, name: str) -> float:
    number: float | str = parse_cells([text.strip()])[0]
    if isinstance(number, str):
        raise InputError(f"{name!r} holds numbers or truth values, and {text!r} is neither")
    return number


def _key(text: str) -> str:
    return " ".join(text.casefold().split())


def _listed(names: Iterable[str]) -> str:
    shown = [repr(name) for name in names]
    more = f" and {len(shown) - _MOST_SHOWN:,} more" if len(shown) > _MOST_SHOWN else ""
    return ", ".join(shown[:_MOST_SHOWN]) + more
