"""Turn what a user typed (a folder, a glob, a photo or a list) into the paths of files."""

import fnmatch
import functools
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

import bracex

from eigenphrase.collection.tables import read_paths
from eigenphrase.errors import InputError
from eigenphrase.media.formats import (
    FORMAT_NAMES,
    SIGNATURE_LENGTH,
    has_photo_extension,
    looks_like_picture,
    photo_format,
)

LISTS = (".csv", ".tsv", ".txt")
# The bins, thumbnails and snapshots of macOS, Windows, Linux, Synology, QNAP and NetApp.
_SYSTEM_FOLDERS = frozenset(
    {
        *("__macosx", "network trash folder", "temporary items", "lost+found", "~snapshot"),
        *("$recycle.bin", "recycler", "system volume information"),
        *("#recycle", "#snapshot", "@eadir", "@tmp", "@sharebin", "@sharesnap"),
        *("@recycle", "@recently-snapshot", "@__thumb", "@transcode"),
    }
)
# A .thm file is a camera's tiny preview of a video, in JPEG. The rest are too many to open one by one.
_NEVER_PHOTOS = (".thm", ".xmp", ".aae", ".json", ".xml", ".cls")
_DIGITS = re.compile(r"([0-9]+)")
_WILDCARD = re.compile(r"[*?\[]")
_BRACES = re.compile(r"\{[^{}]*(\.\.|,)[^{}]*\}")
_MOST_EXPANDED = 100_000

# A path, and whether it is a symbolic link: a folder's listing tells that without a call for each file.
_Found = tuple[str, bool]


class Files(NamedTuple):
    """Each file once, in natural order. Broken photos and unreadable folders are among the photos."""

    photos: list[str]
    others: list[str]


def is_url(photos: object) -> bool:
    return isinstance(photos, str) and bool(re.match(r"[A-Za-z][A-Za-z0-9]+://", photos))


def expanded(source: str | os.PathLike[str]) -> str:
    """With ~ for the home folder, unless a file has that very name."""
    return os.fspath(source) if os.path.lexists(source) else os.path.expanduser(source)


def find_photos(source: str | os.PathLike[str]) -> list[str]:
    """The photo files that `source` names, each once: in natural order, or a list's own order.

    `source` is a folder (searched recursively), a glob, one photo, or a .csv, .tsv or .txt list of paths.
    Broken photos, missing listed files and unreadable folders are kept, so that they get reported.
    """
    if is_list(path := expanded(source)):
        photos = _without_repeats([(listed, os.path.islink(listed)) for listed in read_paths(path)])
    else:
        photos = find_files(source).photos
        if not photos and os.path.exists(path) and not os.path.isdir(path):
            raise InputError(
                f"{source} is not a photo ({FORMAT_NAMES}), a folder, or a .csv, .tsv or .txt list of paths"
            )
    if not photos:
        raise InputError(f"no photos found in {source}: looked for {FORMAT_NAMES} files")
    return photos


def find_files(source: str | os.PathLike[str]) -> Files:
    """The files in a folder, or those that a glob or a range such as shard-{000..099}.tar names."""
    path = expanded(source)
    if os.path.isdir(path) and visible_entries(path) is None:
        raise InputError(f"cannot read the folder {source}: check its permissions")
    if os.path.exists(path):
        return _sorted_out(_files_among([path]))
    if _BRACES.search(path):
        try:
            paths = bracex.expand(path, keep_escapes=True, limit=_MOST_EXPANDED)
        except bracex.ExpansionLimitException as error:
            raise InputError(f"{source} stands for over {_MOST_EXPANDED:,} names") from error
        if not _WILDCARD.search(path):
            return find_among(paths)
        return _sorted_out(_files_among(match for pattern in paths for match in _matching(pattern)))
    if _WILDCARD.search(path):
        return _sorted_out(_files_among(_matching(path)))
    raise InputError(f"no such file or folder: {os.fspath(source) or repr('')}")


def find_among(paths: Sequence[str]) -> Files:
    """The files among `paths` and in those that are folders, as if a glob had matched them all."""
    if missing := next((path for path in paths if not os.path.lexists(path)), None):
        raise InputError(f"no such file or folder: {missing}")
    return _sorted_out(_files_among(paths))


def is_list(path: str) -> bool:
    return path.lower().endswith(LISTS) and os.path.isfile(path) and not is_photo(path)


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name.casefold() in _SYSTEM_FOLDERS


def _head(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(SIGNATURE_LENGTH)
    except OSError:
        return b""


def is_photo(path: str, head: Callable[[str], bytes] = _head) -> bool:
    """By its extension, or else by its first bytes. A camera's raw file begins like a TIFF, but is none."""
    if has_photo_extension(path):
        return True
    is_ruled_out = path.lower().endswith(_NEVER_PHOTOS) or looks_like_picture(path)
    return not is_ruled_out and photo_format(head(path)) is not None


def natural_key(path: str) -> tuple[str, str]:
    """A sort key that puts frame2 before frame10, ignores case first, and ties only on equal strings.

    natsort's order for paths takes ten times as long, which is 18 seconds more for a million photos.
    """
    pieces = _DIGITS.split(path.casefold().replace(os.sep, "\0"))
    # A number is written as its length and then its digits, so that a longer one sorts later.
    pieces[1::2] = ["0" + chr(len(digits := run.lstrip("0"))) + digits for run in pieces[1::2]]
    return "".join(pieces), path


def _sorted_out(found: Iterable[_Found]) -> Files:
    photos: list[_Found] = []
    others: list[_Found] = []
    for file in sorted(found, key=lambda file: natural_key(file[0])):
        (photos if is_photo(file[0]) or os.path.isdir(file[0]) else others).append(file)
    return Files(_without_repeats(photos), _without_repeats(others))


def _files_among(paths: Iterable[str]) -> Iterator[_Found]:
    folders = []
    for path in paths:
        if os.path.isdir(path or os.curdir):
            folders.append(path)
        elif _is_file_or_dead_link(path):
            yield path, os.path.islink(path)
    for folder, entries in _walk(folders):
        if entries is None:
            yield folder, False
        for entry in entries or ():
            path = entry.path if folder else entry.name
            if _is_file_or_dead_link(path) if entry.is_symlink() else entry.is_file():
                yield path, entry.is_symlink()


def _matching(pattern: str) -> list[str]:
    # Where a link leads back to a folder above it, `glob` and wcmatch both give every photo 41 times.
    # They also pass over an unreadable folder in silence.
    matches = [os.curdir + os.sep if pattern.startswith(os.curdir + os.sep) else ""]
    for part in PurePath(pattern).parts:
        matches = [match for folder in matches for match in _expand(folder, part)]
    return matches


def _expand(folder: str, part: str) -> list[str]:
    """What one component of a glob matches in `folder`; an unreadable folder stands for its contents."""
    if not os.path.isdir(folder or os.curdir):
        return []
    if part == "**":
        return [below for below, _ in _walk([folder])]
    literal = os.path.join(folder, part)
    if os.path.lexists(literal):
        return [literal]
    entries = visible_entries(folder) if _WILDCARD.search(part) else []
    if entries is None:
        return [folder]
    return [os.path.join(folder, name) for name in fnmatch.filter([entry.name for entry in entries], part)]


def _walk(roots: Iterable[str]) -> Iterator[tuple[str, list[os.DirEntry[str]] | None]]:
    """Each folder once, with its entries (None if unreadable); linked folders come after real ones."""
    pending: deque[str] = deque()
    linked: deque[str] = deque()
    for root in sorted(roots, key=natural_key):
        (linked if os.path.islink(root) else pending).append(root)
    seen = set()
    while pending or linked:
        folder = (pending or linked).popleft()
        real = os.path.realpath(folder)
        if real in seen:
            continue
        seen.add(real)
        entries = visible_entries(folder)
        yield folder, entries
        for entry in sorted(filter(_is_folder, entries or ()), key=lambda entry: natural_key(entry.name)):
            below = os.path.join(folder, entry.name)
            if not entry.is_symlink():
                pending.append(below)
            elif not PurePath(real).is_relative_to(os.path.realpath(below)):
                linked.append(below)


def visible_entries(folder: str) -> list[os.DirEntry[str]] | None:
    try:
        with os.scandir(folder or os.curdir) as entries:
            return [entry for entry in entries if not is_hidden(entry.name)]
    except OSError:
        return None


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


def _is_file_or_dead_link(path: str) -> bool:
    return os.path.isfile(path) or not os.path.exists(path)


def _without_repeats(found: list[_Found]) -> list[str]:
    """One path for each file, in order: the first of those that pass through the fewest links."""
    real_folder = functools.cache(os.path.realpath)

    @functools.cache
    def links_in(folder: str) -> int:
        return sum(map(os.path.islink, [PurePath(folder), *PurePath(folder).parents]))

    best: dict[tuple[str, str], tuple[int, int]] = {}
    for position, (path, is_link) in enumerate(found):
        folder, name = os.path.split(path)
        file = os.path.split(os.path.realpath(path)) if is_link else (real_folder(folder), name)
        rank = (is_link + links_in(folder), position)
        best[file] = min(rank, best.get(file, rank))
    return [found[position][0] for position in sorted(position for _, position in best.values())]
