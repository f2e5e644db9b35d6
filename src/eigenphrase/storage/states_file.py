"""The `.states` file: a NumPy `.npz` archive of plain arrays, with a JSON header."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from eigenphrase.errors import InputError
from eigenphrase.files import StrPath
from eigenphrase.outputs import write_output
from eigenphrase.storage.headers import folder_beside, folder_from, too_new

VERSION = 3

T = TypeVar("T")
Arrays = Mapping[str, NDArray[Any]]
_DAMAGE = (
    OSError,
    zipfile.BadZipFile,
    zlib.error,
    LookupError,
    ValueError,
    TypeError,
    EOFError,
    RuntimeError,
)


def write_states(path: StrPath, header: Mapping[str, Any], arrays: Arrays) -> None:
    text = json.dumps({"version": VERSION, **header, "folder": folder_from(path, header["folder"])})
    members: dict[str, Any] = {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
    with write_output(path, "states") as temporary, temporary.open("wb") as file:
        np.savez(file, **members)


def read_states(path: StrPath, unpack: Callable[[Mapping[str, Any], Arrays], T]) -> T:
    """What `unpack` makes of the header and the arrays. If it fails, the file counts as damaged."""
    path = os.path.expanduser(path)
    if os.path.isdir(path):
        raise InputError(
            f"{path} is a folder: in its place, give the .states file that eigenphrase learn wrote"
        )
    try:
        file = open(path, "rb")  # noqa: SIM115 - an OSError after this means damage, not a missing file
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            header = json.loads(_array(archive, "header.npy").tobytes())
            if (version := header["version"]) <= VERSION:
                arrays = {name.removesuffix(".npy"): _array(archive, name) for name in archive.namelist()}
                return unpack(header | {"folder": folder_beside(path, header["folder"])}, arrays)
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged, or was not written by eigenphrase learn") from error
    raise too_new(path, version)


def _array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    # Read whole, so that the checksum is tested before NumPy believes the array's header.
    return np.asarray(npy.read_array(io.BytesIO(archive.read(name)), allow_pickle=False))
