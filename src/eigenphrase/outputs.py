"""The one rule for every file that a user asks for: it never replaces a file of another kind, nor an input.

A forgotten name is enough to need it: `learn -o *.mp4` makes the first video the output. Kinds are told by
content, so a user's own `.npz` or Parquet file is of another kind than one that `embed` wrote.
"""

import os
import re
import stat
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from eigenphrase.errors import InputError
from eigenphrase.files import StrPath, atomic_write, file_stamp
from eigenphrase.media.formats import has_photo_extension

Kind = Literal["report", "plot", "table", "states", "embeddings"]

_NAMES = {
    "report": "an HTML page",
    "plot": "an SVG picture",
    "table": "a CSV table",
    "states": "the output of learn",
    "embeddings": "the output of embed",
}
_MEMBERS = {"states": "header.npy", "embeddings": "fingerprint.npy"}
_BEGINNINGS = {
    "report": rb"(?i)\s*<(!doctype html|html)",
    "plot": rb"\s*(<[?!][^>]*>\s*)*<svg",
    # CSV has no signature. Under another name than .csv, it must have the header of one of our tables.
    "table": rb"(?=[^\n]*,)([^\n]*,)?(path|state,start)[,\r]",
}

# The stamps of the files that this process has read as input, and of those that it has written.
_read: set[str] = set()
_written: set[str] = set()


def note_input(path: StrPath) -> None:
    """Protect a table or list that is being read: a result's own table would be a file of the same kind."""
    with suppress(OSError, ValueError):
        _read.add(file_stamp(os.stat(os.path.expanduser(path))))


def forget_files() -> None:
    """Begin a new command."""
    _read.clear()
    _written.clear()


def check_output(path: StrPath, kind: Kind) -> None:
    """Refuse an output before minutes of work are spent on its contents."""
    if has_photo_extension(os.fspath(path)):
        raise InputError(f"cannot write {path}: that is a photo's name, and this is {_NAMES[kind]}")
    status = check_writable(path)
    if status is None or not stat.S_ISREG(status.st_mode) or status.st_size == 0:
        return
    # A notebook may write a table, read it, and run the first cell again.
    if file_stamp(status) in _read - _written:
        raise InputError(f"writing {path} would overwrite an input: choose another name")
    if not _is_of_kind(Path(path), kind):
        raise InputError(
            f"writing {path} would overwrite a file that is not {_NAMES[kind]}: choose another name"
        )


@contextmanager
def write_output(path: StrPath, kind: Kind) -> Iterator[Path]:
    """`atomic_write`, under the rule."""
    check_output(path, kind)
    with atomic_write(path) as temporary:
        yield temporary
    with suppress(OSError):
        _written.add(file_stamp(os.stat(path)))


def check_writable(path: StrPath) -> os.stat_result | None:
    """The status of the file that writing `path` would replace, if there is one."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        status = None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from error
    if status and stat.S_ISDIR(status.st_mode):
        raise InputError(f"cannot write {path}: it is a folder")
    if status and not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    if not status or stat.S_ISREG(status.st_mode):  # a device or a pipe is written in place
        folder = Path(os.path.realpath(path) if os.path.islink(path) else path).parent
        if not folder.is_dir():
            raise InputError(f"cannot write {path}: the folder {folder} does not exist")
        if not os.access(folder, os.W_OK):
            raise InputError(f"cannot write {path}: the folder {folder} is read-only")
    return status


def _is_of_kind(path: Path, kind: Kind) -> bool:
    try:
        with path.open("rb") as file:
            head = file.read(4096).removeprefix(b"\xef\xbb\xbf")
        if kind == "embeddings" and head.startswith(b"PAR1"):
            import pyarrow.parquet

            return b"eigenphrase" in (pyarrow.parquet.read_metadata(path).metadata or {})
        if kind in _MEMBERS:
            with zipfile.ZipFile(path) as archive:
                return _MEMBERS[kind] in archive.namelist()
    except (OSError, ValueError, zipfile.BadZipFile):
        return False
    if kind == "table" and path.resolve().suffix.lower() == ".csv":
        return b"\0" not in head or head.startswith((b"\xff\xfe", b"\xfe\xff"))
    return re.match(_BEGINNINGS[kind], head) is not None
