"""The `split` and `label` that folder names give, as in train/cat/1.jpg."""

import os
import re
from collections.abc import Collection, Sequence

from eigenphrase.collection.archives import SUFFIX
from eigenphrase.collection.columns import Column, text_column
from eigenphrase.collection.parts import split_member

_KINDS = r"trainval|train(?:ing)?|test(?:ing)?|val(?:idation|id)?|dev|eval"
_SPLIT_FOLDER = re.compile(rf"(?:\w+[_-])?({_KINDS})(?:[ _-]?(?:set|data|images|\d+))?", re.IGNORECASE)
_SPLIT_WORD = re.compile(rf"(?<![a-z])({_KINDS})(?![a-z])", re.IGNORECASE)
# Folders that say what kind of file they hold, and nothing of what it shows.
_PLAIN_FOLDERS = frozenset({"images", "image", "imgs", "img", "jpegimages"})
_SEPARATOR = re.compile(f"[/{re.escape(os.sep)}]")


def folder_columns(ids: Sequence[str]) -> dict[str, Column]:
    """Only the folders in which `ids` differ count, so it does not matter where the set lies."""
    numbers: dict[tuple[str, str], int] = {}
    rows = [numbers.setdefault(_home(id), len(numbers)) for id in ids]
    folders = _below_shared([_names(*home) for home in numbers])
    splits = [""] * len(folders)
    if (level := _split_level(folders)) is not None:
        splits = ["".join(names[level : level + 1]) for names in folders]
        folders = [
            [name for name in names[level + 1 :] if name != split and _is_telling(name)] or names[:level]
            for names, split in zip(folders, splits, strict=True)
        ]
    labels = [next(filter(_is_telling, names), "") for names in folders]
    return {name: text_column(of)[rows] for name, of in (("split", splits), ("label", labels)) if any(of)}


def are_splits(folders: Collection[str]) -> bool:
    """True of train, test and extra. One "train" among "car" and "bus" is a label."""
    splits = [match[1].casefold() for name in folders if (match := _SPLIT_FOLDER.fullmatch(name))]
    return len(splits) == len(folders) or (len(set(splits)) > 1 and 2 * len(splits) >= len(folders))


def split_in(name: str) -> str | None:
    """The split that a file's name gives, as train-00000-of-00002.parquet and instances_val2017.json do."""
    match = _SPLIT_WORD.search(os.path.basename(name))
    return match and match[1]


def _home(id: str) -> tuple[str, str]:
    """The archive that a photo is in, if any, and its folder."""
    archive, name = split_member(id) or ("", id)
    return archive, name[: max(name.rfind("/"), name.rfind(os.sep), 0)]


def _names(archive: str, folder: str) -> list[str]:
    """An archive counts as a folder. A shard, which is only a number, counts as the split that it names."""
    above, file = os.path.split(archive)
    stem = re.sub(f"{SUFFIX}$", "", file, flags=re.IGNORECASE)
    if re.search(r"(^|[^n\d])\d+$", stem):  # n01440764.tar is one of ImageNet's classes
        stem = split_in(stem) or ""
    inside = _SEPARATOR.split(folder)
    names = [*_SEPARATOR.split(above), stem if stem != inside[0] else "", *inside]
    return [name for name in names if name not in ("", ".")]


def _below_shared(folders: list[list[str]]) -> list[list[str]]:
    shared = len(os.path.commonprefix(folders))  # noqa: RUF071 - compares whole names, as these are lists
    return [names[shared:] for names in folders]


def _split_level(folders: Sequence[Sequence[str]]) -> int | None:
    """How deep the split folders lie."""
    for level in range(max(map(len, folders), default=0)):
        if are_splits({folder[level] for folder in folders if len(folder) > level}):
            return level
    return None


def _is_telling(folder: str) -> bool:
    return folder.casefold() not in _PLAIN_FOLDERS
