"""What every stored format records: its version, and where its photos' paths start."""

import os
from pathlib import Path

from eigenphrase.errors import InputError
from eigenphrase.files import StrPath


def check_version(found: int, newest: int, path: StrPath) -> None:
    if found > newest:
        raise too_new(path, found)


def too_new(path: StrPath, version: int) -> InputError:
    return InputError(f"{path} is in format {version}, from a newer eigenphrase: upgrade to read it")


def folder_from(file: StrPath, folder: str) -> str:
    """`folder` as seen from beside `file`, so that the two can be moved together."""
    try:
        return os.path.relpath(folder or os.curdir, Path(file).absolute().parent)
    except ValueError:  # another drive
        return os.path.abspath(folder)


def folder_beside(file: StrPath, recorded: str) -> str:
    """The folder that `folder_from` recorded, wherever `file` lies now."""
    return os.path.normpath(Path(file).absolute().parent / recorded)
