"""What is known of each photo besides its pixels, one array a column."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Column: TypeAlias = NDArray[Any]
"""Text is an object array of `str`, with "" for a missing value. Numbers with gaps are floats, with NaN."""
Columns: TypeAlias = Mapping[str, Column]

_SPLIT = re.compile(
    r"(\w+[_-])?(train(ing)?|test(ing)?|val(id|idation)?|trainval|dev|eval)([ _-]?(set|data|images|\d+))?",
    re.IGNORECASE,
)
# Folders that say what kind of file they hold, and nothing of what it shows.
_PLAIN_FOLDERS = frozenset({"images", "image", "imgs", "img", "jpegimages"})
_SEPARATOR = re.compile(f"[/{re.escape(os.sep)}]")


def text_column(values: Sequence[str]) -> Column:
    return np.fromiter(values, object, len(values))


def folder_columns(paths: Sequence[str]) -> dict[str, Column]:
    """`split` and `label`, where the folders in which `paths` differ give them, as in train/cat/1.jpg."""
    numbers: dict[str, int] = {}
    rows = [numbers.setdefault(p[: max(p.rfind("/"), p.rfind(os.sep), 0)], len(numbers)) for p in paths]
    folders = _below_shared([[n for n in _SEPARATOR.split(f) if n not in ("", ".")] for f in numbers])
    level = _split_level(folders)
    splits = ["".join(names[level : level + 1]) if level is not None else "" for names in folders]
    if level is not None:
        folders = [
            _telling(names[level + 1 :], split) or names[:level]
            for names, split in zip(folders, splits, strict=True)
        ]
    labels = ["".join(names[:1]) for names in folders]
    return {
        name: text_column(values)[rows]
        for name, values in (("split", splits), ("label", labels))
        if any(values)
    }


def _below_shared(folders: list[list[str]]) -> list[list[str]]:
    shared = len(os.path.commonprefix(folders))  # noqa: RUF071 - compares whole names, as these are lists
    return [names[shared:] for names in folders]


def _split_level(folders: Sequence[Sequence[str]]) -> int | None:
    """How deep the split folders lie. One "train" among "car" and "bus" is a label."""
    for level in range(max(map(len, folders), default=0)):
        names = {folder[level] for folder in folders if len(folder) > level}
        kinds = {match[2].casefold() for name in names if (match := _SPLIT.fullmatch(name))}
        if len(kinds) > 1 or all(map(_SPLIT.fullmatch, names)):
            return level
    return None


def _telling(names: Sequence[str], split: str) -> list[str]:
    return [name for name in names if name != split and name.casefold() not in _PLAIN_FOLDERS]
