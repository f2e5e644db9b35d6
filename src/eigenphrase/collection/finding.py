"""Turn what a user typed (a folder, a glob, a photo or a list) into the paths of photos."""

import fnmatch
import functools
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath

from eigenphrase.collection.tables import read_paths
from eigenphrase.errors import InputError
from eigenphrase.media.formats import FORMAT_NAMES, SIGNATURE_LENGTH, has_photo_extension, photo_format

LISTS = (".csv", ".tsv", ".txt")
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})
# Camera raw files begin like a TIFF and .thm files like a JPEG, but all they would give is a tiny preview.
_NEVER_PHOTOS = (
    *(".xmp", ".aae", ".json", ".xml", ".thm"),
    *(".dng", ".cr2", ".nef", ".nrw", ".arw", ".sr2", ".srw", ".pef", ".3fr", ".erf", ".iiq"),
)
_DIGITS = re.compile(r"([0-9]+)")
_WILDCARD = re.compile(r"[*?\[]")

# A path, and whether it is a symbolic link: a folder's listing tells that without a call for each file.
_Found = tuple[str, bool]


def is_url(photos: object) -> bool:
    return isinstance(photos, str) and bool(re.match(r"[A-Za-z][A-Za-z0-9]+://", photos))


def find_photos(source: str | os.PathLike[str]) -> list[str]:
    """The photos that `source` names, each once: in natural order, or a list's own order.

    `source` is a folder (searched recursively), a glob, one photo, or a .csv, .tsv or .txt list of paths.
    Broken photos, missing listed files and unreadable folders are kept, so that they get reported.
    """
    typed = os.fspath(source)
    path = typed if os.path.lexists(typed) else os.path.expanduser(typed)
    if os.path.isdir(path):
        if visible_entries(path) is None:
            raise InputError(f"cannot read the folder {typed}: check its permissions")
        found = _in_natural_order(_photos_under([path]))
    elif os.path.isfile(path) and path.lower().endswith(LISTS) and not _begins_like_photo(path):
        found = [(listed, os.path.islink(listed)) for listed in read_paths(path)]
    elif os.path.exists(path):
        if not (os.path.isfile(path) and _is_photo(path)):
            raise InputError(
                f"{typed} is not a photo ({FORMAT_NAMES}), a folder, or a .csv, .tsv or .txt list of paths"
            )
        return [path]
    elif _WILDCARD.search(path):
        found = _in_natural_order(_photos_matching(path))
    else:
        raise InputError(f"no such file or folder: {typed or repr(typed)}")
    if not found:
        raise InputError(f"no photos found in {typed}: looked for {FORMAT_NAMES} files")
    return _without_repeats(found)


def find_among(paths: Sequence[str]) -> list[str]:
    """The photos among `paths` and in those that are folders, as if a glob had matched them all."""
    if missing := next((path for path in paths if not os.path.lexists(path)), None):
        raise InputError(f"no such file or folder: {missing}")
    if not (found := _in_natural_order(_photos_among(paths))):
        raise InputError(f"no photos found in {paths[0]} and the rest: looked for {FORMAT_NAMES} files")
    return _without_repeats(found)


def natural_key(path: str) -> tuple[str, str]:
    """A sort key that puts frame2 before frame10, ignores case first, and ties only on equal strings."""
    pieces = _DIGITS.split(path.casefold().replace(os.sep, "\0"))
    # A number sorts by its length, then by its digits.
    pieces[1::2] = ["0" + chr(len(digits := run.lstrip("0"))) + digits for run in pieces[1::2]]
    return "".join(pieces), path


def _in_natural_order(found: Iterable[_Found]) -> list[_Found]:
    return sorted(found, key=lambda item: natural_key(item[0]))


def _photos_under(roots: Iterable[str]) -> Iterator[_Found]:
    for folder, entries in _walk(roots):
        if entries is None:
            yield folder, False
        for entry in entries or ():
            path = entry.path if folder else entry.name
            is_file = _is_file_or_dead_link(path) if entry.is_symlink() else entry.is_file()
            if is_file and _is_photo(path):
                yield path, entry.is_symlink()


def _photos_matching(pattern: str) -> Iterator[_Found]:
    """Photos that match `pattern`, and those in folders that match it."""
    # The standard library's `**` goes round symbolic link cycles, so patterns are expanded here.
    matches = [os.curdir + os.sep if pattern.startswith(os.curdir + os.sep) else ""]
    for part in PurePath(pattern).parts:
        matches = [match for folder in matches for match in _expand(folder, part)]
    return _photos_among(matches)


def _photos_among(matches: Iterable[str]) -> Iterator[_Found]:
    folders = []
    for match in matches:
        if os.path.isdir(match or os.curdir):
            folders.append(match)
        elif _is_file_or_dead_link(match) and _is_photo(match):
            yield match, os.path.islink(match)
    yield from _photos_under(folders)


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
            return [e for e in entries if not e.name.startswith(".") and e.name not in _SYSTEM_FOLDERS]
    except OSError:
        return None


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


def _is_file_or_dead_link(path: str) -> bool:
    return os.path.isfile(path) or not os.path.exists(path)


def _is_photo(path: str) -> bool:
    return has_photo_extension(path) or (
        not path.lower().endswith(_NEVER_PHOTOS) and _begins_like_photo(path)
    )


def _begins_like_photo(path: str) -> bool:
    try:
        with open(path, "rb", buffering=0) as file:
            return photo_format(file.read(SIGNATURE_LENGTH)) is not None
    except OSError:
        return False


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
